//! The mapper of all that belongs to a module.

use hashbrown::HashMap;
use ir_core::{AttachmentsId, AttrListId, Attribute, Field, Mapper, MdId, Module, Symbol, TypeId, Value};

use super::foreign_metadata::Renewal;
use super::id_map::{IdMap, NodeMap};
use super::metadata::NodeRules;
use super::{Cloner, GlobalPolicy, MetadataPolicy};

/// What has become of the constants and metadata met so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memo {
    pub constants: HashMap<Value, Value>,
    pub nodes: NodeMap,
    /// Whether `nodes` has an entry that no copy made, which may be for any node.
    pub has_given_nodes: bool,
    pub attachments: IdMap<AttachmentsId>,
    pub renewal: Renewal,
}

/// Maps constants, types, attributes, metadata and strings into `module`, and makes there what is missing.
pub(crate) struct Translator<'t, 'a> {
    pub module: &'t mut Module,
    pub cloner: &'t mut Cloner<'a>,
    /// Of this copy alone.
    pub memo: &'t mut Memo,
    pub(super) rules: NodeRules,
    /// Within one module, with no hooks and with globals shared, which is the case that must be fastest.
    pub(super) plain: bool,
}

impl<'t, 'a> Translator<'t, 'a> {
    pub fn new(module: &'t mut Module, cloner: &'t mut Cloner<'a>, memo: &'t mut Memo) -> Self {
        let plain = cloner.foreign.is_none() && cloner.hooks.is_none() && cloner.globals == GlobalPolicy::Share;
        Self { module, cloner, memo, rules: NodeRules::default(), plain }
    }

    /// The module that is copied from.
    #[inline]
    pub fn source(&self) -> &Module {
        self.cloner.source(self.module)
    }

    /// Whether nothing but metadata can differ in the copy.
    #[inline]
    pub fn changes_only_metadata(&self) -> bool {
        self.plain && self.memo.constants.is_empty()
    }

    /// Whether every node stands for itself.
    #[inline]
    fn shares_all_metadata(&self) -> bool {
        self.cloner.metadata == MetadataPolicy::Share && self.cloner.foreign.is_none() && self.memo.nodes.is_empty()
    }

    #[cold]
    fn translate_attrs(&mut self, list: AttrListId) -> AttrListId {
        if let Some(&known) = self.cloner.known.attrs.get(&list) {
            return known;
        }
        let mut slots: Vec<_> = self.source().attr_slots(list).collect();
        for (_, set) in &mut slots {
            let mut attributes: Vec<Attribute> = self.source().attr_set(*set).as_slice().to_vec();
            // A range was worked out for the arithmetic of its own width.
            attributes.retain(|attribute| !matches!(*attribute, Attribute::Range(low, _) if self.changes_type_of(low)));
            let attributes = attributes.remap(self);
            *set = self.module.intern_attr_set(&attributes);
        }
        let translated = self.module.intern_attr_list(slots);
        self.cloner.known.attrs.insert(list, translated);
        translated
    }

    fn import_symbol(&mut self, foreign: &Module, symbol: Symbol) -> Symbol {
        self.cloner.known.symbols.get(symbol.index()).unwrap_or_else(|| {
            let new = self.module.intern_symbol(foreign.symbol(symbol));
            self.cloner.known.symbols.insert(symbol.index(), new);
            new
        })
    }
}

impl Mapper for Translator<'_, '_> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if self.plain && (self.memo.constants.is_empty() || !value.names_global()) {
            value
        } else {
            self.translate_constant(value)
        }
    }

    #[inline]
    fn ty(&mut self, ty: TypeId) -> TypeId {
        if self.plain { ty } else { self.translate_type(ty) }
    }

    #[inline]
    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        if self.plain { attrs } else { self.translate_attrs(attrs) }
    }

    #[inline]
    fn node(&mut self, node: MdId) -> MdId {
        match self.cloner.foreign {
            Some(_) => self.import_node(node),
            None if self.shares_all_metadata() => node,
            None => self.translate_operand_node(node),
        }
    }

    #[inline]
    fn attachments(&mut self, attachments: AttachmentsId) -> AttachmentsId {
        if attachments == AttachmentsId::EMPTY || self.shares_all_metadata() {
            attachments
        } else {
            self.translate_attachments(attachments)
        }
    }

    #[inline]
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.cloner.foreign.map_or(symbol, |foreign| self.import_symbol(foreign, symbol))
    }
}

/// A translator that [changes only metadata](Translator::changes_only_metadata), with the other questions compiled out.
pub(crate) struct OnlyMetadata<'o, 't, 'a>(pub &'o mut Translator<'t, 'a>);

impl Mapper for OnlyMetadata<'_, '_, '_> {
    forward!(0; node: MdId, attachments: AttachmentsId);
}

impl AsMut<Module> for OnlyMetadata<'_, '_, '_> {
    fn as_mut(&mut self) -> &mut Module {
        self.0.module
    }
}

impl AsMut<Module> for Translator<'_, '_> {
    fn as_mut(&mut self) -> &mut Module {
        self.module
    }
}

/// The mapper of an exact copy into a module in which every id means the same.
pub(crate) struct KeepIds<'m>(pub &'m mut Module);

impl Mapper for KeepIds<'_> {}

impl AsMut<Module> for KeepIds<'_> {
    fn as_mut(&mut self) -> &mut Module {
        self.0
    }
}
