//! Which constructors and destructors belong to which variables.
//!
//! Nothing in the IR says so. A *structor* belongs to each written variable that it leads to, since even a load may
//! give it a pointer to write through.
//!
//! Finding the structors takes one look at each global. Relating them to variables needs the [`UsageGraph`].

use hashbrown::{HashMap, HashSet};
use ir_core::spec::startup::{self, STREAM_INITIALIZER};
use ir_core::{CallingConv, GlobalId, GlobalRef, Inst, Module, TypeId};

use super::lists;
use super::usage::{UsageGraph, is_structor_pointer};

/// The smallest part of a module's start-up or exit code that can be registered alone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Structor {
    /// The function, or the variable that points to it from a section such as `.init_array`.
    pub global: GlobalId,
    /// `None` for a variable.
    pub entry: Option<ListEntry>,
}

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
#[derive(Clone, Copy, Debug)]
pub(super) struct ListEntry {
    pub list: GlobalId,
    pub index: usize,
    /// The structor's own function, or one that only calls it and others in turn.
    pub function: GlobalId,
    /// The associated data.
    pub key: Option<GlobalId>,
}

impl Structor {
    /// Whether the linker keeps one for the whole program, as of those that register a sanitizer's sections.
    pub fn is_its_own_key(&self) -> bool {
        self.entry.is_some_and(|entry| entry.key == Some(self.global))
    }

    /// The global without which it does not run.
    pub fn holder(&self) -> GlobalId {
        self.entry.map_or(self.global, |entry| entry.list)
    }
}

/// The structors of a module: those of each list in its order, then the variables in theirs.
pub(super) fn structors(module: &Module) -> Vec<Structor> {
    let mut structors = Vec::new();
    for name in lists::STRUCTORS {
        let Some(list) = module.find_global(name) else { continue };
        for (index, &value) in lists::entries(module, list).iter().enumerate() {
            let Some(function) = lists::structor_function(module, value) else { continue };
            let key = lists::key(module, value);
            let entry = Some(ListEntry { list, index, function, key });
            // Destructors run in the reverse order of their entries, so theirs stay whole.
            let parts = if name == lists::STRUCTORS[0] && key.is_none() { sequence(module, function) } else { None };
            structors.extend(parts.unwrap_or(vec![function]).into_iter().map(|global| Structor { global, entry }));
        }
    }
    let pointers = module.globals().filter(|&global| is_structor_pointer(module, global));
    structors.extend(pointers.map(|pointer| Structor { global: pointer.id(), entry: None }));
    structors
}

/// The callees of a function that does nothing but call local procedures in turn, as `_GLOBAL__sub_I_*` does at `-O0`.
fn sequence(module: &Module, function: GlobalId) -> Option<Vec<GlobalId>> {
    let function = module.function(module.as_function(function)?);
    if !function.global().linkage.is_local() || function.block_count() != 1 {
        return None;
    }
    let mut callees = Vec::new();
    for inst in function.insts().map(|inst| function.body().inst(inst)).filter(|inst| !matches!(inst, Inst::Ret(_))) {
        let call =
            inst.call_site().filter(|call| call.args.is_empty() && call.calling_conv == CallingConv::default())?;
        let callee = module.function(call.called_function(module)?);
        if !callee.global().linkage.is_local() || callee.signature().ret != TypeId::VOID {
            return None;
        }
        callees.push(callee.id().global());
    }
    Some(callees)
}

/// The structors of a module, and what they lead to.
pub(super) struct Constructors {
    pub structors: Vec<Structor>,
    pub graph: UsageGraph,
    /// The positions among `structors` of each [`Structor::global`].
    positions: HashMap<GlobalId, Vec<usize>>,
    reached: HashSet<GlobalId>,
}

/// The globals that a search from variables back to their structors has been through. So it finds each structor once,
/// and is linear however many variables it starts from.
#[derive(Default)]
pub(super) struct StructorSearch {
    variables: HashSet<GlobalId>,
    users: HashSet<GlobalId>,
}

impl Constructors {
    /// It reads all the module's code.
    pub fn new(module: &Module, structors: Vec<Structor>) -> Self {
        let graph = UsageGraph::of(module);
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, structor) in structors.iter().enumerate() {
            positions.entry(structor.global).or_default().push(position);
        }
        let mut reached = HashSet::new();
        let mut pending: Vec<_> = structors.iter().map(|structor| structor.global).collect();
        while let Some(global) = pending.pop() {
            if reached.insert(global) {
                pending.extend(graph.uses(global).iter().map(|&(used, _)| used));
            }
        }
        Self { structors, graph, positions, reached }
    }

    /// The positions of the structors that are this global.
    pub fn positions(&self, global: GlobalId) -> &[usize] {
        self.positions.get(&global).map_or(&[], Vec::as_slice)
    }

    /// The positions of the structors of a variable that `search` has not found yet. It looks only through the globals
    /// that `passes`.
    pub fn of_variable(
        &self,
        module: &Module,
        variable: GlobalRef<'_>,
        search: &mut StructorSearch,
        passes: impl Fn(GlobalRef<'_>) -> bool,
    ) -> Vec<usize> {
        let mut pending = Vec::new();
        if variable.is_declaration() {
            if startup::is_standard_stream(&variable.name()) {
                pending.extend(module.find_global(STREAM_INITIALIZER));
            }
        } else if self.graph.is_written(variable) && search.variables.insert(variable.id()) {
            pending.extend(self.graph.users(variable.id()).iter().map(|&(user, _)| user));
        }
        let mut found = Vec::new();
        while let Some(global) = pending.pop() {
            if !self.reached.contains(&global) || !search.users.insert(global) {
                continue;
            }
            found.extend(self.positions(global));
            if passes(module.global(global)) {
                pending.extend(self.graph.users(global).iter().map(|&(user, _)| user));
            }
        }
        found.sort_unstable();
        found
    }
}
