//! The module, which owns everything.

use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};

use super::assembly::AssemblyLine;
use super::attribute::LongSet;
use super::comdat::Comdats;
use super::dialect::Dialect;
use super::global::GlobalRow;
use super::global_uses::LazyUserIndex;
use super::intrinsic::Declarations;
use super::metadata::NodeStore;
use super::types::common_types;
use super::undo::UndoState;
use super::weakening::WeakeningState;
use crate::analysis::data_layout::LayoutCache;
use crate::inst::InstSet;
use crate::ir::{
    Attachment, AttrSetId, Attribute, Constant, FunctionId, GlobalId, NamedMetadata, Symbol, Type, TypeId, Value,
};
use crate::spec::release::LlvmRelease;
use crate::storage::intern::{Interner, SliceInterner};
use crate::storage::order::{Ends, Order};

/// What one `.ll` file holds.
///
/// `clone` keeps every id, and shares each function body until one side changes it.
///
/// ```
/// use ir_core::Module;
///
/// let mut module = Module::parse("@counter = global i32 0\ndeclare void @tick()")?;
/// module.rename_global(module.find_global("counter").unwrap(), "ticks")?;
/// ir_core::verify(&module)?;
/// assert!(module.to_string().contains("@ticks = global i32 0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Module {
    /// `source_filename`
    pub source_filename: Option<Vec<u8>>,
    /// `target datalayout`; empty for none.
    pub data_layout: Vec<u8>,
    /// `target triple`; empty for none.
    pub target_triple: Vec<u8>,
    /// The lines of `module asm`.
    pub assembly: Vec<AssemblyLine>,

    pub(crate) dialect: Dialect,
    pub(crate) has_lto_summary: bool,
    pub(crate) symbols: SliceInterner<u8>,
    pub(crate) types: Interner<Type>,
    pub(crate) identified_structs: Vec<TypeId>,
    /// Set for the types that were found to have a size, which they never lose. Every `getelementptr` asks.
    pub(crate) sized_types: Vec<OnceLock<()>>,
    pub(crate) layout_cache: LayoutCache,
    pub(crate) constants: Interner<(TypeId, Constant)>,
    pub(crate) block_addresses: HashMap<FunctionId, Vec<Value>>,
    /// The constants that are inline assembly.
    pub(crate) inline_assembly: Vec<Value>,
    pub(crate) attr_sets: SliceInterner<Attribute>,
    /// A bit for each `AttrKind` in each set, and in any.
    pub(crate) attr_set_kinds: Vec<u128>,
    pub(crate) attr_kinds: u128,
    /// Whether any set has an attribute that not every copy of a function has.
    pub(crate) has_owned_attrs: bool,
    pub(crate) long_attr_sets: HashMap<AttrSetId, LongSet>,
    pub(crate) attr_lists: SliceInterner<AttrSetId>,
    pub(crate) nodes: NodeStore,
    pub(crate) attachment_lists: SliceInterner<Attachment>,
    pub(crate) named_metadata: Vec<NamedMetadata>,
    pub(crate) named_metadata_indices: HashMap<Symbol, usize>,
    pub(crate) comdats: Comdats,
    pub(crate) globals: Vec<GlobalRow>,
    pub(crate) global_order: Order,
    pub(crate) global_ends: Ends,
    pub(crate) global_names: HashMap<Symbol, GlobalId>,
    /// The last number that `unused_name` put after each stem.
    pub(crate) name_suffixes: HashMap<Symbol, u32>,
    pub(crate) global_users: LazyUserIndex,
    pub(crate) intrinsic_declarations: Declarations,
    /// Whether the intrinsic of a profile counter was ever declared. Every copy of a function asks, and few modules have any.
    pub(crate) may_have_profile_counters: bool,
    pub(crate) inst_set: InstSet,
    pub(crate) growing_lists: HashMap<GlobalId, GrowingList>,
    pub(crate) last_edited: Option<FunctionId>,
    pub(crate) undo: UndoState,
    pub(crate) weakening: WeakeningState,
}

/// A list such as `@llvm.used`, whose initialiser is not interned and so can grow in place.
#[derive(Clone)]
pub(crate) struct GrowingList {
    pub array: Value,
    pub members: HashSet<Value>,
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self {
            source_filename: None,
            data_layout: Vec::new(),
            target_triple: Vec::new(),
            assembly: Vec::new(),
            dialect: Dialect::of(LlvmRelease::DEFAULT),
            has_lto_summary: false,
            symbols: SliceInterner::default(),
            types: common_types(),
            identified_structs: Vec::new(),
            sized_types: Vec::new(),
            constants: Interner::default(),
            block_addresses: HashMap::new(),
            inline_assembly: Vec::new(),
            attr_sets: SliceInterner::default(),
            attr_set_kinds: vec![0],
            attr_kinds: 0,
            has_owned_attrs: false,
            long_attr_sets: HashMap::new(),
            attr_lists: SliceInterner::default(),
            nodes: NodeStore::default(),
            attachment_lists: SliceInterner::default(),
            named_metadata: Vec::new(),
            named_metadata_indices: HashMap::new(),
            comdats: Comdats::default(),
            globals: Vec::new(),
            global_order: Order::default(),
            global_ends: Ends::default(),
            global_names: HashMap::new(),
            name_suffixes: HashMap::new(),
            global_users: LazyUserIndex::default(),
            intrinsic_declarations: Declarations::new(),
            may_have_profile_counters: false,
            inst_set: InstSet::new(),
            growing_lists: HashMap::new(),
            last_edited: None,
            undo: UndoState::default(),
            layout_cache: LayoutCache::default(),
            weakening: WeakeningState::default(),
        }
    }

    /// Frees the spare capacity of the tables.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.symbols.shrink_to_fit();
        self.constants.shrink_to_fit();
        self.nodes.settle();
        self.attachment_lists.shrink_to_fit();
        self.globals.shrink_to_fit();
    }

    /// The users' instructions that it was read with or has been given since.
    pub fn inst_set(&self) -> &InstSet {
        &self.inst_set
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Module").field("globals", &self.globals().count()).finish_non_exhaustive()
    }
}
