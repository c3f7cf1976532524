//! The mapper of a function's own values and blocks, and copying with it an item at a time.

use bumpalo::Bump;
use bumpalo::collections::Vec as Scratch;
use ir_core::{
    AttachmentsId, AttrListId, BlockId, Body, Constant, DebugRecord, FunctionId, FunctionMut, Inst, InstDetails,
    InstId, Item, Mapper, MdId, MdOperand, Module, Position, RecordId, RemapClone, Symbol, TypeId, Value, ValueKind,
};

use super::value_map::Locals;
use super::{Cloner, Translator, Unmapped, ValueMap};

/// Copies instructions and records into the destination of a map.
///
/// It cannot fail, so whoever makes one has checked that every operand will be mapped. What only debug info
/// uses may be left out, and becomes `poison`.
pub(crate) struct Copier<'t, 'a> {
    pub translator: Translator<'t, 'a>,
    locals: &'t mut Locals,
    /// The source, or `None` where that is the destination as it changes.
    body: Option<&'t Body>,
    pub source: FunctionId,
    destination: FunctionId,
    /// Whether a value has become `poison` because the map lacks it, since this was last cleared.
    pub missed: bool,
}

impl<'t, 'a> Copier<'t, 'a> {
    /// `body` is the source's, from `Module::shared_body`. Pass `None` for a copy within one function, where
    /// holding the body would make the first edit copy all of it.
    pub fn new(
        module: &'t mut Module,
        cloner: &'t mut Cloner<'a>,
        map: &'t mut ValueMap,
        body: Option<&'t Body>,
    ) -> Self {
        let (source, destination) = (map.source(), map.destination());
        let translator = Translator::new(module, cloner, &mut map.memo);
        Self { translator, locals: &mut map.locals, body, source, destination, missed: false }
    }

    /// The function that is copied into.
    #[inline]
    pub fn destination(&mut self) -> FunctionMut<'_> {
        self.translator.module.edit(self.destination)
    }

    /// The body that is copied from.
    #[inline]
    pub fn source(&self) -> &Body {
        self.body.unwrap_or_else(|| self.translator.source().function(self.source).body())
    }

    #[inline]
    pub fn bind(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        self.locals.insert(old.into(), new.into());
    }

    /// The instruction that one of the source is bound to, if any.
    #[inline]
    pub fn bound(&self, old: InstId) -> Option<InstId> {
        self.locals.value(old.into())?.as_inst()
    }

    #[inline]
    pub fn bind_block(&mut self, old: BlockId, new: BlockId) {
        self.locals.insert_block(old, new);
    }

    /// Makes the address of a source block stand for that of the block that it is bound to.
    pub fn bind_block_address(&mut self, address: Value, old: BlockId) {
        let constant = Constant::BlockAddress { function: self.destination, block: self.block(old) };
        let module = &mut *self.translator.module;
        let new = module.intern_constant(module.type_of(self.destination), constant);
        self.translator.memo.constants.insert(address, new);
    }

    #[inline]
    fn name(&mut self, name: Symbol) -> Symbol {
        let translator = &mut self.translator;
        if translator.cloner.suffix.is_empty() { translator.symbol(name) } else { self.with_suffix(name) }
    }

    fn with_suffix(&mut self, name: Symbol) -> Symbol {
        let translator = &mut self.translator;
        let name = translator.source().symbol(name).with_suffix(&translator.cloner.suffix);
        translator.module.intern_symbol(name)
    }

    /// Adds an empty block with the name of a source block, and binds that to it.
    pub fn add_block(&mut self, old: BlockId, after: Option<BlockId>) -> BlockId {
        let new = self.destination().insert_block_after(after, "");
        if let Some(name) = self.source().block_symbol(old) {
            let name = self.name(name);
            self.destination().set_block_symbol(new, Some(name));
        }
        self.bind_block(old, new);
        new
    }

    /// An id for the copy of an instruction, which is bound to it.
    #[inline]
    pub fn reserve(&mut self, old: InstId) -> InstId {
        let ty = self.source().result_type(old);
        let ty = self.ty(ty);
        let new = self.destination().reserve(ty);
        self.bind(old, new);
        new
    }

    /// An instruction of the source, with every id mapped.
    #[inline(always)]
    pub fn remap_inst(&mut self, old: InstId) -> Inst {
        match self.body {
            Some(body) => body.inst(old).remap_clone(self),
            None => self.remap_own_inst(old),
        }
    }

    fn remap_own_inst(&mut self, old: InstId) -> Inst {
        self.source().inst(old).clone().remap_clone(self)
    }

    #[inline(always)]
    fn details(&mut self, old: InstId) -> InstDetails {
        let mut details = self.source().details(old);
        details.name = details.name.map(|name| self.name(name));
        details.location = details.location.map(|location| self.node(location));
        details.attachments = self.attachments(details.attachments);
        details
    }

    /// Places `inst` as the copy of `old`, with its name, location and attachments.
    #[inline]
    pub fn define(&mut self, old: InstId, new: InstId, position: Position, inst: Inst) {
        let details = self.details(old);
        let mut function = self.destination();
        function.define(new, position, inst);
        if details != InstDetails::default() {
            function.set_details(new, details);
        }
    }

    /// [`reserve`](Self::reserve) and [`define`](Self::define) in one.
    #[inline(always)]
    pub fn insert(&mut self, old: InstId, position: Position, inst: Inst) -> InstId {
        let ty = self.ty(self.source().result_type(old));
        let details = self.details(old);
        let new = self.destination().insert_copy(position, inst, ty, details);
        self.bind(old, new);
        new
    }

    /// A record of the source, with every id mapped.
    pub fn remap_record(&mut self, old: RecordId) -> DebugRecord {
        let was_refused = self.translator.is_refused();
        let record = match self.body {
            Some(body) => body.record(old).remap_clone(self),
            None => self.source().record(old).clone().remap_clone(self),
        };
        self.translator.refuse_only_if(was_refused);
        record
    }

    /// Copies a debug record.
    pub fn copy_record(&mut self, old: RecordId, position: Position) -> RecordId {
        let record = self.remap_record(old);
        let location = self.source().location(old).expect("a record has a location");
        let location = self.node(location);
        self.destination().insert_record(position, record, location)
    }

    /// Copies blocks to just after `after`, and returns the copies. Every id exists before any operand is
    /// mapped, since layout is not dominance order. `addresses` are those that follow their blocks.
    pub fn copy_blocks(
        &mut self,
        blocks: &[BlockId],
        mut after: Option<BlockId>,
        addresses: &[(Value, BlockId)],
    ) -> Vec<BlockId> {
        let mut copies = Vec::with_capacity(blocks.len());
        for &old in blocks {
            let copy = self.add_block(old, after);
            copies.push(copy);
            after = Some(copy);
        }
        addresses.iter().for_each(|&(address, block)| self.bind_block_address(address, block));
        let source = self.source();
        let scratch = Bump::new();
        let items =
            blocks.iter().zip(&copies).flat_map(|(&old, &new)| source.block_items(old).map(move |item| (item, new)));
        let items = Scratch::from_iter_in(items, &scratch);
        let insts = items.iter().filter_map(|(item, _)| if let Item::Inst(inst) = item { Some(*inst) } else { None });
        let mut reserved = Scratch::from_iter_in(insts.map(|old| self.reserve(old)), &scratch).into_iter();
        for (item, block) in items {
            match item {
                Item::Record(old) => _ = self.copy_record(old, Position::End(block)),
                Item::Inst(old) => {
                    let inst = self.remap_inst(old);
                    self.define(old, reserved.next().expect("each was reserved"), Position::End(block), inst);
                }
            }
        }
        copies
    }

    #[cold]
    fn unmapped(&mut self, value: Value) -> Value {
        let ty = match value.kind() {
            ValueKind::Metadata(operand) => {
                let was_refused = self.translator.is_refused();
                let operand: MdOperand = self.source().md_operand(operand).clone().remap_clone(self);
                self.translator.refuse_only_if(was_refused);
                return self.destination().add_md_operand(operand).into();
            }
            _ if self.translator.cloner.unmapped == Unmapped::Keep && self.source == self.destination => return value,
            ValueKind::Inst(inst) => self.source().result_type(inst),
            ValueKind::Param(param) => self.source().param_type(param),
            _ => unreachable!("a constant needs no entry"),
        };
        self.missed = true;
        let ty = self.ty(ty);
        self.translator.module.const_poison(ty)
    }
}

impl Mapper for Copier<'_, '_> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if value.is_constant() {
            self.translator.value(value)
        } else {
            self.locals.value(value).unwrap_or_else(|| self.unmapped(value))
        }
    }

    #[inline]
    fn block(&mut self, block: BlockId) -> BlockId {
        self.locals.block(block).unwrap_or_else(|| {
            assert!(self.body.is_none(), "{block:?} is of another function, and was not copied");
            block
        })
    }

    forward!(translator; ty: TypeId, attrs: AttrListId, node: MdId, attachments: AttachmentsId, symbol: Symbol);
}

/// Maps all but blocks, for looking at a terminator whose successors are not copied yet.
pub(crate) struct KeepBlocks<'c, 't, 'a>(pub &'c mut Copier<'t, 'a>);

impl Mapper for KeepBlocks<'_, '_, '_> {
    fn value(&mut self, value: Value) -> Value {
        self.0.value(value)
    }

    forward!(0; ty: TypeId, attrs: AttrListId, node: MdId, attachments: AttachmentsId, symbol: Symbol);
}
