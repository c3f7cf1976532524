//! Reading only the bodies that are needed.

use hashbrown::{HashMap, HashSet};

use super::container::Member;
use super::error::BitcodeError;
use super::read::Reader;
use super::stream::read::Record;
use crate::analysis::assembly::named_globals;
use crate::ir::{
    AttachmentsId, Constant, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, MdId, Module, Symbol,
    Type, Value,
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
    /// As [`read`](Self::read), for that part.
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

    /// Whether the file defines a global, be it loaded or not.
    pub fn is_definition(&self, global: impl Into<GlobalId>) -> bool {
        let global = self.module().global(global);
        !global.is_declaration() || global.as_function().is_some_and(|id| self.reader.bodies.contains_key(&id))
    }

    /// Whether the file has a summary for ThinLTO. [`Module::has_lto_summary`] counts one for full LTO too.
    pub fn has_thin_lto_summary(&self) -> bool {
        self.reader.has_thin_lto_summary
    }

    /// Decodes the body of a function, unless it has none or that was done.
    ///
    /// # Errors
    /// If the body is damaged, or has a record that is not known. The others can still be loaded.
    #[doc(alias = "materialize")]
    pub fn load(&mut self, function: FunctionId) -> Result<(), BitcodeError> {
        self.reader.load(function, &mut self.record)
    }

    /// The whole module.
    ///
    /// # Errors
    /// Those of [`load`](Self::load).
    #[doc(alias = "materializeAll")]
    pub fn into_module(mut self) -> Result<Module, BitcodeError> {
        self.reader.load_all(&self.unloaded(), &mut self.record)?;
        Ok(self.reader.finish())
    }

    /// The module with the bodies of `roots`, of the functions loaded so far, and of all that those lead to. The other
    /// functions become external declarations, except for any that an alias, a list of constructors or the like needs.
    ///
    /// # Errors
    /// Those of [`load`](Self::load).
    pub fn extract(mut self, roots: impl IntoIterator<Item = GlobalId>) -> Result<Module, BitcodeError> {
        let mut reach = Reach::new(self.module());
        reach.pending.extend(roots.into_iter().map(Value::from));
        while let Some(global) = reach.next(self.module()) {
            self.module().as_function(global).map_or(Ok(()), |function| self.load(function))?;
            reach.follow(self.module(), global);
        }
        for function in self.unloaded() {
            let row = self.reader.module.global_row_mut(function.global());
            (row.props.linkage, row.props.comdat) = (Linkage::External, None);
            (row.operands, row.attachments) = (Default::default(), AttachmentsId::EMPTY);
        }
        Ok(self.reader.finish())
    }

    /// In the module's order, so that ids do not follow hashes.
    fn unloaded(&self) -> Vec<FunctionId> {
        self.module()
            .functions()
            .map(|function| function.id())
            .filter(|id| self.reader.bodies.contains_key(id))
            .collect()
    }
}

impl std::fmt::Debug for LazyModule<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("LazyModule").field("unloaded", &self.reader.bodies.len()).finish_non_exhaustive()
    }
}

/// A search for the globals that must keep their definitions.
struct Reach {
    pending: Vec<Value>,
    seen: HashSet<Value>,
    comdats: HashMap<Symbol, Vec<Value>>,
    /// The nodes and constants before these were looked at.
    nodes_done: usize,
    constants_done: usize,
}

impl Reach {
    fn new(module: &Module) -> Self {
        let (mut pending, mut comdats) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for global in module.globals() {
            pending.extend(is_root(module, global).then_some(Value::from(global.id())));
            global.comdat.into_iter().for_each(|name| comdats.entry(name).or_default().push(global.id().into()));
        }
        module.assembly.iter().for_each(|line| pending.extend(named_globals(module, &line.text).map(Value::from)));
        Self { pending, seen: HashSet::new(), comdats, nodes_done: 0, constants_done: 0 }
    }

    fn next(&mut self, module: &Module) -> Option<GlobalId> {
        self.look_at_new_parts(module);
        while let Some(value) = self.pending.pop() {
            match module.constant(value) {
                _ if !self.seen.insert(value) => {}
                None => return value.as_global(),
                Some(Constant::InlineAsm(asm)) => {
                    self.pending.extend(named_globals(module, &asm.template).map(Value::from))
                }
                Some(constant) => {
                    constant.for_each_operand(|part| self.pending.extend(part.names_global().then_some(part)));
                }
            }
        }
        None
    }

    /// A block address needs its function's body wherever it stands, and a local function that metadata names must not
    /// turn into a symbol.
    fn look_at_new_parts(&mut self, module: &Module) {
        let constants = module.constants.items();
        for (_, constant) in &constants[std::mem::replace(&mut self.constants_done, constants.len())..] {
            if let &Constant::BlockAddress { function, .. } = constant {
                self.pending.push(function.into());
            }
        }
        let nodes = std::mem::replace(&mut self.nodes_done, module.node_capacity())..module.node_capacity();
        let held = nodes
            .flat_map(|index| module.node(MdId::new(index)).fields())
            .filter_map(|field| field.value.as_constant());
        let is_symbol =
            |value: Value| value.as_global().is_some_and(|global| !module.global(global).linkage.is_local());
        self.pending.extend(held.filter(|&value| value.names_global() && !is_symbol(value)));
    }

    fn follow(&mut self, module: &Module, id: GlobalId) {
        let global = module.global(id);
        self.pending.extend(global.operands().map(|(_, value)| value));
        self.pending.extend(global.comdat.and_then(|name| self.comdats.remove(&name)).unwrap_or_default());
        // Such as `!associated`.
        let attached =
            module.attachments(global.attachments()).iter().flat_map(|found| module.node(found.node).fields());
        self.pending.extend(attached.filter_map(|field| field.value.as_constant()));
        if let Some(function) = global.as_function() {
            module
                .function(function)
                .for_each_operand(|value| self.pending.extend(value.is_constant().then_some(value)));
        }
    }
}

/// Whether a global keeps what it names though nothing leads to it. A list of plain pointers only marks its entries.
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
