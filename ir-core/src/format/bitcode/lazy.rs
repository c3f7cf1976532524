//! Lazy loading: decoding only the function bodies that are needed.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::container::Member;
use super::error::BitcodeError;
use super::read::Reader;
use super::stream::read::Record;
use crate::analysis::references::{ComdatMembers, Extent, ReferenceWalk};
use crate::ir::{
    AttachmentsId, Body, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, MdId, Module,
    Symbol, Type, Value,
};

/// A module of bitcode whose function bodies are decoded on request. [`Member::open`] makes one.
///
/// ```
/// use ir_core::{Module, bitcode};
///
/// let file = Module::parse("define void @f() { ret void }\ndefine void @g() { ret void }")?.to_bitcode()?;
/// let library = bitcode::member(&file, None)?.open()?;
/// let f = library.module().find_function("f").unwrap();
/// assert!(library.is_definition(f));
///
/// let module = library.extract([f.global()])?;
/// assert_eq!(module.definitions(), [f]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "getLazyBitcodeModule")]
pub struct LazyModule<'a> {
    reader: Reader<'a>,
    record: Record<'a>,
}

impl<'a> Member<'a> {
    /// Reads the whole module.
    ///
    /// # Errors
    /// If it is damaged, too old, or has a record that is not known.
    pub fn read(&self) -> Result<Module, BitcodeError> {
        self.open()?.into_module()
    }

    /// Reads all but the bodies of its functions.
    ///
    /// # Errors
    /// As [`read`](Self::read), for the module-level blocks.
    pub fn open(&self) -> Result<LazyModule<'a>, BitcodeError> {
        Ok(LazyModule { reader: Reader::open(self)?, record: Record::default() })
    }
}

impl LazyModule<'_> {
    /// The module so far. It has every global under its final id, but a function has neither blocks nor metadata
    /// until it is loaded, so the module may not be valid.
    pub fn module(&self) -> &Module {
        &self.reader.module
    }

    /// Whether the file defines a global, even if its body is not loaded yet.
    pub fn is_definition(&self, global: impl Into<GlobalId>) -> bool {
        let global = self.module().global(global);
        !global.is_declaration() || global.as_function().is_some_and(|id| self.reader.bodies.contains_key(&id))
    }

    /// Whether the file has a summary for ThinLTO. [`Module::has_lto_summary`] counts one for full LTO too.
    pub fn has_thin_lto_summary(&self) -> bool {
        self.reader.has_thin_lto_summary
    }

    /// Decodes the body of a function, unless it has none or is loaded already.
    ///
    /// # Errors
    /// If the body is damaged, or has a record that is not known. The others can still be loaded.
    #[doc(alias = "materialize")]
    pub fn load(&mut self, function: FunctionId) -> Result<(), BitcodeError> {
        self.reader.load(function, &mut self.record)
    }

    /// Like [`load`](Self::load) on each function, and on several threads if that pays.
    ///
    /// # Errors
    /// As `load`, for the first body that is damaged.
    pub fn load_all(&mut self, functions: impl IntoIterator<Item = FunctionId>) -> Result<(), BitcodeError> {
        let mut seen = HashSet::new();
        let is_new = |function: &FunctionId| self.reader.bodies.contains_key(function) && seen.insert(*function);
        let functions: Vec<_> = functions.into_iter().filter(is_new).collect();
        if functions.is_empty() { Ok(()) } else { self.reader.load_all(&functions, &mut self.record) }
    }

    /// The whole module.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    #[doc(alias = "materializeAll")]
    pub fn into_module(mut self) -> Result<Module, BitcodeError> {
        self.reader.load_all(&self.unloaded(), &mut self.record)?;
        Ok(self.reader.finish())
    }

    /// The module with the bodies of `roots`, of the functions loaded so far, and of all that they reference,
    /// transitively. The other functions become external declarations, unless an alias, `llvm.global_ctors` or the like
    /// needs them.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn extract(mut self, roots: impl IntoIterator<Item = GlobalId>) -> Result<Module, BitcodeError> {
        let mut search = DefinitionSearch::new(self.module());
        search.pending.extend(roots);
        while let Some(global) = search.next(self.module()) {
            if let Some(function) = self.module().as_function(global) {
                self.load(function)?;
            }
            search.follow(self.module(), global);
        }
        Ok(self.declare_the_rest())
    }

    /// The module with the bodies that were loaded, and those whose block addresses it holds. The other functions
    /// become external declarations, and so do their aliases and ifuncs.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn into_loaded(mut self) -> Result<Module, BitcodeError> {
        // Loading a body adds constants.
        let mut next = 0;
        while let Some((_, constant)) = self.module().constants.items().get(next) {
            next += 1;
            if let Constant::BlockAddress { function, .. } = *constant {
                self.load(function)?;
            }
        }
        let module = self.module();
        let lacks_body = |id: GlobalId| module.as_function(id).is_some_and(|id| self.reader.bodies.contains_key(&id));
        let orphans = orphaned_aliases(module, lacks_body);
        orphans.into_iter().for_each(|alias| declare_alias(&mut self.reader.module, alias));
        Ok(self.declare_the_rest())
    }

    fn declare_the_rest(mut self) -> Module {
        for function in self.unloaded() {
            let row = self.reader.module.global_row_mut(function.global());
            (row.props.linkage, row.props.comdat) = (Linkage::External, None);
            row.operands = Default::default();
            row.attachments = AttachmentsId::EMPTY;
        }
        self.reader.finish()
    }

    /// In the module's order, so that no id depends on hash order.
    fn unloaded(&self) -> Vec<FunctionId> {
        let functions = self.module().functions().map(|function| function.id());
        functions.filter(|id| self.reader.bodies.contains_key(id)).collect()
    }
}

impl std::fmt::Debug for LazyModule<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("LazyModule").field("unloaded", &self.reader.bodies.len()).finish_non_exhaustive()
    }
}

/// The aliases and ifuncs that lead to a function without its body.
fn orphaned_aliases(module: &Module, lacks_body: impl Fn(GlobalId) -> bool) -> Vec<GlobalId> {
    let mut users = HashMap::<_, Vec<_>>::new();
    for alias in module.globals().filter(|global| matches!(global.kind(), GlobalKind::Alias | GlobalKind::IFunc)) {
        for edge in ReferenceWalk::new().global(module, alias.id(), Extent::Header) {
            users.entry(edge.global).or_default().push(alias.id());
        }
    }
    let mut pending: Vec<_> = module.globals().map(GlobalRef::id).filter(|id| users.contains_key(id)).collect();
    pending.retain(|&target| lacks_body(target));
    let mut orphans = Vec::new();
    while let Some(target) = pending.pop() {
        let aliases = users.remove(&target).unwrap_or_default();
        pending.extend(&aliases);
        orphans.extend(aliases);
    }
    orphans
}

/// Makes an alias or an ifunc a plain declaration, under the same id.
fn declare_alias(module: &mut Module, alias: GlobalId) {
    let signature = module.ty(module.global(alias).value_type()).as_function();
    let body = signature.map(|signature| Arc::new(Body::with_params(&signature.params)));
    let calling_conv = module.aliasee_object(alias).filter(|_| body.is_some()).map(|object| object.calling_conv);
    let row = module.global_row_mut(alias);
    row.kind = if body.is_some() { GlobalKind::Function } else { GlobalKind::Variable };
    row.body = body;
    row.props.linkage = Linkage::External;
    row.props.calling_conv = calling_conv.unwrap_or_default();
    row.operands = Default::default();
}

/// A search for the globals that must keep their definitions.
struct DefinitionSearch {
    walk: ReferenceWalk,
    members: ComdatMembers,
    pending: Vec<GlobalId>,
    reached: HashSet<GlobalId>,
    reached_comdats: HashSet<Symbol>,
    /// How many nodes and constants have been scanned. Loading a body adds more.
    nodes_done: usize,
    constants_done: usize,
}

impl DefinitionSearch {
    fn new(module: &Module) -> Self {
        let mut walk = ReferenceWalk::with_metadata();
        let mut pending: Vec<_> = module.globals().filter(|&it| is_root(module, it)).map(GlobalRef::id).collect();
        pending.extend(walk.module_assembly(module).iter().map(|edge| edge.global));
        let (reached, reached_comdats) = Default::default();
        let members = ComdatMembers::new(module);
        Self { walk, members, pending, reached, reached_comdats, nodes_done: 0, constants_done: 0 }
    }

    fn next(&mut self, module: &Module) -> Option<GlobalId> {
        self.scan_new_constants_and_nodes(module);
        std::iter::from_fn(|| self.pending.pop()).find(|&global| self.reached.insert(global))
    }

    /// A block address needs its function's body wherever it stands.
    fn scan_new_constants_and_nodes(&mut self, module: &Module) {
        let constants = module.constants.items();
        for (_, constant) in &constants[self.constants_done..] {
            if let &Constant::BlockAddress { function, .. } = constant {
                self.pending.push(function.into());
            }
        }
        for node in (self.nodes_done..module.node_capacity()).map(|index| module.node(MdId::new(index))) {
            node.fields()
                .filter_map(|field| field.value.as_constant())
                .for_each(|value| self.keep_locals(module, value));
        }
        self.constants_done = constants.len();
        self.nodes_done = module.node_capacity();
    }

    /// A local function must not turn into an external declaration, even if only debug info names it.
    fn keep_locals(&mut self, module: &Module, value: Value) {
        if value.names_global() && value.as_global().is_none_or(|global| module.global(global).linkage.is_local()) {
            self.pending.extend(self.walk.constant(module, value).iter().map(|edge| edge.global));
        }
    }

    fn follow(&mut self, module: &Module, id: GlobalId) {
        self.pending.extend(self.walk.global(module, id, Extent::Whole).iter().map(|edge| edge.global));
        if let Some(comdat) = module.global(id).comdat
            && self.reached_comdats.insert(comdat)
        {
            self.pending.extend(self.members.of(comdat));
        }
        if let Some(function) = module.as_function(id) {
            module.function(function).for_each_operand(|value| self.keep_locals(module, value));
        }
    }
}

/// Whether a global is kept even if nothing references it. A list of plain pointers, such as `llvm.used`, is not a
/// root.
fn is_root(module: &Module, global: GlobalRef<'_>) -> bool {
    match global.kind() {
        GlobalKind::Alias | GlobalKind::IFunc => true,
        GlobalKind::Function => !global.is_declaration(),
        GlobalKind::Variable => {
            let is_marking = |entry| matches!(module.ty(entry), Type::Ptr(_));
            let is_list = global.linkage == Linkage::Appending && global.operand(GlobalOperand::Target).is_some();
            is_list && !module.ty(global.value_type()).children().all(is_marking)
        }
    }
}
