//! Which functions call which.

use hashbrown::{HashMap, HashSet};

use super::graph::Graph;
use crate::ir::{Constant, FunctionId, GlobalId, Module};
use crate::storage::order::Slot;
use crate::storage::side_table::IdSet;

/// The calls between functions as they were when it was made, and the cycles that they form. It borrows nothing.
///
/// ```
/// use ir_core::{Module, analysis::CallGraph};
///
/// let module = Module::parse(
///     "define void @main() { call void @even()  ret void }
///      define void @even() { call void @odd()  ret void }
///      define void @odd() { call void @even()  call void @log()  ret void }
///      declare void @log()",
/// )?;
/// let [main, even, odd, log] = ["main", "even", "odd", "log"].map(|name| module.find_function(name).unwrap());
/// let graph = CallGraph::new(&module);
///
/// assert!(graph.callers(even).eq([main, odd]));
/// assert!(graph.bottom_up().eq([&[log][..], &[even, odd], &[main]]));
/// assert!(graph.is_recursive(odd) && !graph.is_recursive(main));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("LazyCallGraph", "scc_iterator"))]
pub struct CallGraph {
    nodes: HashMap<FunctionId, Slot>,
    /// The function of each node.
    functions: Vec<FunctionId>,
    /// The component of each node.
    components: Vec<usize>,
    graph: Graph<Slot>,
    /// The functions, sorted by their components.
    members: Vec<FunctionId>,
    with_unknown_callee: IdSet<FunctionId>,
}

impl CallGraph {
    /// The graph of every function of a module, declarations too.
    ///
    /// Each [call of any kind](crate::Body::calls), a user's too, is an edge if it names a function or an alias of
    /// one. For the other calls, see [`has_unknown_callee`](Self::has_unknown_callee).
    pub fn new(module: &Module) -> Self {
        let (mut calls, mut with_unknown_callee) = (Vec::new(), IdSet::new());
        let function_behind = |name: GlobalId| module.aliasee_object(name)?.as_function();
        for caller in module.functions() {
            for (_, call) in caller.calls() {
                match module.base_global(call.callee).and_then(function_behind) {
                    Some(callee) => calls.push((caller.id(), callee)),
                    None if matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))) => {}
                    None => _ = with_unknown_callee.insert(caller.id()),
                }
            }
        }
        Self { with_unknown_callee, ..Self::build(module.functions().map(|function| function.id()), calls) }
    }

    /// The graph of just these pairs of a caller and a callee. Its cost follows their number.
    pub fn of_calls(calls: impl IntoIterator<Item = (FunctionId, FunctionId)>) -> Self {
        Self::build([], calls)
    }

    fn build(
        first: impl IntoIterator<Item = FunctionId>,
        calls: impl IntoIterator<Item = (FunctionId, FunctionId)>,
    ) -> Self {
        let mut nodes = HashMap::new();
        let mut functions = Vec::new();
        let mut seen = HashSet::new();
        let mut node = |function| {
            *nodes.entry(function).or_insert_with(|| {
                functions.push(function);
                Slot::new(functions.len() - 1)
            })
        };
        first.into_iter().for_each(|function| _ = node(function));
        let calls = calls.into_iter().filter(|&call| seen.insert(call));
        let edges: Vec<_> = calls.map(|(caller, callee)| (node(caller), node(callee))).collect();
        let graph = Graph::new(functions.len(), &edges);
        let components = graph.strongly_connected_components();
        let mut members = functions.clone();
        members.sort_by_cached_key(|function| components[nodes[function].index()]);
        Self { nodes, functions, components, graph, members, with_unknown_callee: IdSet::new() }
    }

    /// The functions that a function calls, each once, in the order of their first calls.
    pub fn callees(&self, caller: FunctionId) -> impl Iterator<Item = FunctionId> + Clone {
        let nodes = self.nodes.get(&caller).map_or(&[][..], |&node| self.graph.successors.of(node));
        nodes.iter().map(|node| self.functions[node.index()])
    }

    /// The functions that call a function, each once.
    pub fn callers(&self, callee: FunctionId) -> impl Iterator<Item = FunctionId> + Clone {
        let nodes = self.nodes.get(&callee).map_or(&[][..], |&node| self.graph.predecessors.of(node));
        nodes.iter().map(|node| self.functions[node.index()])
    }

    /// Whether a function calls through a pointer or an ifunc. Such a call, like the code behind a declaration, may
    /// lead anywhere, and no edge shows that.
    pub fn has_unknown_callee(&self, caller: FunctionId) -> bool {
        self.with_unknown_callee.contains(caller)
    }

    /// The strongly connected components, each after all that it calls. A component's functions reach each other.
    #[doc(alias("scc_begin", "postorder_ref_sccs"))]
    pub fn bottom_up(&self) -> impl DoubleEndedIterator<Item = &[FunctionId]> {
        self.members.chunk_by(|&left, &right| self.component(left) == self.component(right))
    }

    /// The index of a function's component in [`bottom_up`](Self::bottom_up); `None` if the graph lacks the function.
    pub fn component(&self, function: FunctionId) -> Option<usize> {
        self.nodes.get(&function).map(|node| self.components[node.index()])
    }

    /// Whether edges lead from a function back to it.
    pub fn is_recursive(&self, function: FunctionId) -> bool {
        let own = self.component(function);
        self.callees(function).any(|callee| self.component(callee) == own)
    }
}
