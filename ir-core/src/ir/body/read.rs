//! Reading a body.

use super::{BlockRow, Body, DebugRecord, InstDetails, Item, MdOperand, Row, missing};
use crate::inst::{CallSite, Inst, Phi};
use crate::ir::{
    AttachmentsId, BlockId, InstId, MdId, MdOperandId, ParamId, RecordId, Symbol, TypeId, Value, ValueKind,
};
use crate::storage::order::Slot;
use crate::traits::{OpCode, Operands};

impl Body {
    /// The parameters, in the order of the signature.
    #[inline]
    pub fn params(&self) -> &[ParamId] {
        &self.param_order
    }

    /// The type of a parameter.
    #[inline]
    #[track_caller]
    pub fn param_type(&self, param: ParamId) -> TypeId {
        match self.params.get(self.owner.index(param)) {
            Some(row) => row.ty,
            None => missing(param),
        }
    }

    /// Whether it has no blocks.
    #[inline]
    pub fn is_declaration(&self) -> bool {
        self.block_count == 0
    }

    /// The first block.
    ///
    /// # Panics
    /// If this is a declaration.
    #[inline]
    #[track_caller]
    pub fn entry(&self) -> BlockId {
        self.blocks().next().expect("a declaration has no entry block")
    }

    /// The blocks, in layout order.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.blocks.iter_from(self.block_ends.first).map(|slot| self.block_id(slot))
    }

    /// The block after this one in the layout.
    #[track_caller]
    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.next(self.owner.slot(block)).map(|slot| self.block_id(slot))
    }

    /// The block before this one in the layout.
    #[track_caller]
    pub fn prev_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.prev(self.owner.slot(block)).map(|slot| self.block_id(slot))
    }

    /// The last block of the layout.
    pub fn last_block(&self) -> Option<BlockId> {
        self.block_ends.last.map(|slot| self.block_id(slot))
    }

    /// How many blocks there are.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.block_count
    }

    /// How many instructions there are. Debug records do not count.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.inst_count
    }

    /// One more than the largest [`ParamId::index`].
    #[inline]
    pub(crate) fn param_capacity(&self) -> usize {
        self.params.len()
    }

    /// One more than the largest [`BlockId::index`].
    #[inline]
    pub(crate) fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the largest index of an instruction, a record or a metadata operand, which share one range.
    #[inline]
    pub(crate) fn inst_capacity(&self) -> usize {
        self.rows.len()
    }

    /// Whether the id names a block that has not been erased.
    #[inline]
    #[track_caller]
    pub fn has_block(&self, block: BlockId) -> bool {
        let is_placed = self.blocks.get(Slot::new(block.index())).is_some_and(|row| row.placed);
        debug_assert!(!is_placed || self.owner.may_own(block), "{block:?} belongs to another function");
        is_placed
    }

    /// Whether the id names an instruction that is defined and has not been erased.
    #[inline]
    #[track_caller]
    pub fn has_inst(&self, inst: InstId) -> bool {
        let is_defined = matches!(self.rows.get(inst.index()), Some(Row::Inst(_)));
        debug_assert!(!is_defined || self.owner.may_own(inst), "{inst:?} belongs to another function");
        is_defined
    }

    /// Whether the id names a parameter that is in the signature, or is [pending](crate::FunctionMut::new_param).
    #[inline]
    #[track_caller]
    pub fn has_param(&self, param: ParamId) -> bool {
        let is_live = self.has_local(param.into());
        debug_assert!(!is_live || self.owner.may_own(param), "{param:?} belongs to another function");
        is_live
    }

    /// Whether a value is a local one that can be an operand here. A reserved result and a pending parameter can.
    #[inline]
    pub(crate) fn has_local(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => matches!(self.rows.get(inst.index()), Some(Row::Inst(_) | Row::Reserved)),
            ValueKind::Param(param) => self.params.get(param.index()).is_some_and(|row| !row.removed),
            ValueKind::Metadata(operand) => matches!(self.rows.get(operand.index()), Some(Row::Operand(_))),
            ValueKind::Global(_) | ValueKind::Constant => false,
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn block_row(&self, block: BlockId) -> &BlockRow {
        match self.blocks.get(self.owner.slot(block)) {
            Some(row) if row.placed => row,
            _ => missing(block),
        }
    }

    #[inline]
    pub(crate) fn row(&self, slot: Slot) -> &Row {
        &self.rows[slot.index()]
    }

    /// An instruction.
    #[inline]
    #[track_caller]
    pub fn inst(&self, inst: InstId) -> &Inst {
        match self.rows.get(self.owner.index(inst)) {
            Some(Row::Inst(found)) => found,
            _ => missing(inst),
        }
    }

    /// An instruction's struct, if it is a `T`.
    #[inline]
    #[track_caller]
    pub fn get<T: OpCode>(&self, inst: InstId) -> Option<&T> {
        self.inst(inst).get()
    }

    /// The type of an instruction's result; `void` if it has none, or was erased.
    #[inline]
    #[track_caller]
    pub fn result_type(&self, inst: InstId) -> TypeId {
        match self.facts.get(self.owner.slot(inst)) {
            Some(row) => row.ty,
            None => missing(inst),
        }
    }

    /// A debug record.
    #[inline]
    #[track_caller]
    pub fn record(&self, record: RecordId) -> &DebugRecord {
        match self.rows.get(self.owner.index(record)) {
            Some(Row::Record(found)) => found,
            _ => missing(record),
        }
    }

    /// What a `metadata` argument holds.
    #[inline]
    #[track_caller]
    pub fn md_operand(&self, operand: MdOperandId) -> &MdOperand {
        match self.rows.get(self.owner.index(operand)) {
            Some(Row::Operand(found)) => found,
            _ => missing(operand),
        }
    }

    /// What a call passes as this argument, if the argument is metadata.
    #[track_caller]
    pub fn metadata_arg(&self, call: InstId, position: usize) -> Option<&MdOperand> {
        let ValueKind::Metadata(operand) = self.inst(call).call_site()?.args.get(position)?.kind() else { return None };
        Some(self.md_operand(operand))
    }

    #[inline]
    fn item_at(&self, slot: Slot) -> Item {
        match self.row(slot) {
            Row::Inst(_) => Item::Inst(self.inst_id(slot)),
            _ => Item::Record(self.record_id(slot)),
        }
    }

    #[inline]
    pub(crate) fn inst_at(&self, slot: Slot) -> Option<InstId> {
        matches!(self.row(slot), Row::Inst(_)).then(|| self.inst_id(slot))
    }

    /// The instructions and debug records of a block, in order.
    #[inline]
    #[track_caller]
    pub fn block_items(&self, block: BlockId) -> impl Iterator<Item = Item> + Clone + '_ {
        self.facts.iter_from(self.block_row(block).rows.first).map(|slot| self.item_at(slot))
    }

    /// An item and those after it in its block.
    #[inline]
    #[track_caller]
    pub fn items_from(&self, first: impl Into<Item>) -> impl Iterator<Item = Item> + Clone + '_ {
        self.facts.iter_from(Some(self.owner.slot(first.into()))).map(|slot| self.item_at(slot))
    }

    /// The instructions of a block, in order.
    #[inline]
    #[track_caller]
    pub fn block_insts(&self, block: BlockId) -> impl Iterator<Item = InstId> + Clone + '_ {
        self.facts.iter_from(self.block_row(block).rows.first).filter_map(|slot| self.inst_at(slot))
    }

    /// Every instruction, in layout order. To edit on the way, see [`FunctionMut::walk`](crate::FunctionMut::walk).
    #[inline]
    pub fn insts(&self) -> impl Iterator<Item = InstId> + Clone + '_ {
        self.blocks().flat_map(|block| self.block_insts(block))
    }

    /// Every `T`, in layout order.
    pub fn insts_of<T: OpCode>(&self) -> impl Iterator<Item = (InstId, &T)> + Clone {
        self.insts().filter_map(|inst| Some((inst, self.get(inst)?)))
    }

    /// Every `ret`, and every user's instruction that `returns`, in layout order.
    pub fn returns(&self) -> impl Iterator<Item = InstId> + Clone + '_ {
        self.blocks().filter_map(|block| self.terminator(block)).filter(|&last| self.inst(last).is_return())
    }

    /// Every `call`, `invoke` and `callbr`, and every user's instruction that has a `CallBase`, in layout order.
    pub fn calls(&self) -> impl Iterator<Item = (InstId, CallSite<'_>)> + Clone {
        self.insts().filter_map(|inst| Some((inst, self.inst(inst).call_site()?)))
    }

    /// The phis at the start of a block.
    #[inline]
    #[track_caller]
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = (InstId, &Phi)> + Clone {
        self.block_insts(block).map_while(|inst| Some((inst, self.get(inst)?)))
    }

    /// The first instruction of a block that is not a phi.
    #[track_caller]
    pub fn first_non_phi(&self, block: BlockId) -> Option<InstId> {
        self.block_insts(block).find(|&inst| !matches!(self.inst(inst), Inst::Phi(_)))
    }

    /// The exception pad that a block starts with, after its phis.
    #[track_caller]
    #[inline]
    pub fn pad_of(&self, block: BlockId) -> Option<&Inst> {
        self.first_non_phi(block).map(|first| self.inst(first)).filter(|first| first.opcode().is_pad())
    }

    /// The last instruction of a block, if it is a terminator.
    #[inline]
    #[track_caller]
    pub fn terminator(&self, block: BlockId) -> Option<InstId> {
        let last = self.inst_at(self.block_row(block).rows.last?)?;
        self.inst(last).is_terminator().then_some(last)
    }

    /// The blocks that a block may go to, once per edge.
    #[inline]
    #[track_caller]
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.terminator(block).into_iter().flat_map(|terminator| self.inst(terminator).successors())
    }

    /// The next instruction of the same block.
    #[inline]
    #[track_caller]
    pub fn next_inst(&self, inst: InstId) -> Option<InstId> {
        self.block_of(inst);
        self.facts.iter_from(self.facts.next(self.owner.slot(inst))).find_map(|slot| self.inst_at(slot))
    }

    /// The previous instruction of the same block.
    #[inline]
    #[track_caller]
    pub fn prev_inst(&self, inst: InstId) -> Option<InstId> {
        self.block_of(inst);
        let earlier = std::iter::successors(Some(self.owner.slot(inst)), |&slot| self.facts.prev(slot));
        earlier.skip(1).find_map(|slot| self.inst_at(slot))
    }

    /// The block that an instruction or a record is in.
    #[inline]
    #[track_caller]
    pub fn block_of(&self, item: impl Into<Item>) -> BlockId {
        let item = item.into();
        match self.find_block_of(item) {
            Some(block) => block,
            None => missing(item),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn find_block_of(&self, item: Item) -> Option<BlockId> {
        Some(self.blocks[self.facts.get(self.owner.slot(item))?.segment?].segment_block)
    }

    /// The `DILocation` of an instruction (its `!dbg`) or of a record.
    #[inline]
    #[track_caller]
    pub fn location(&self, item: impl Into<Item>) -> Option<MdId> {
        self.locations.get(self.owner.index(item.into()))
    }

    /// An instruction's metadata, less its location.
    #[inline]
    #[track_caller]
    pub fn attachments(&self, inst: InstId) -> AttachmentsId {
        self.attachments.get(self.owner.index(inst)).unwrap_or(AttachmentsId::EMPTY)
    }

    /// An instruction's name, location and attachments.
    #[inline]
    #[track_caller]
    pub fn details(&self, inst: InstId) -> InstDetails {
        InstDetails {
            name: self.names.get(self.owner.index(inst)),
            location: self.location(inst),
            attachments: self.attachments(inst),
        }
    }

    /// The name of a result or a parameter. Names need not be unique: the printer makes them so.
    #[inline]
    #[track_caller]
    pub fn value_symbol(&self, value: impl Into<Value>) -> Option<Symbol> {
        match value.into().kind() {
            ValueKind::Inst(inst) => self.names.get(self.owner.index(inst)),
            ValueKind::Param(param) => self.params[self.owner.index(param)].name,
            _ => None,
        }
    }

    /// The name of a block.
    #[inline]
    #[track_caller]
    pub fn block_symbol(&self, block: BlockId) -> Option<Symbol> {
        self.blocks[self.owner.slot(block)].name
    }

    /// Calls `visit` with every operand of every instruction, record and metadata operand, in no particular order.
    #[inline]
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        self.rows.iter().for_each(|row| row.operands().for_each(&mut visit));
    }

    /// Whether any instruction or record has a location.
    pub(crate) fn has_locations(&self) -> bool {
        self.locations.iter().next().is_some()
    }

    /// Every instruction and record, in no particular order. It is faster than a walk of the blocks.
    #[inline]
    pub(crate) fn unordered_items(&self) -> impl Iterator<Item = Item> + '_ {
        self.rows.iter().enumerate().filter_map(|(index, row)| match row {
            Row::Inst(_) => Some(Item::Inst(self.inst_id(Slot::new(index)))),
            Row::Record(_) => Some(Item::Record(self.record_id(Slot::new(index)))),
            _ => None,
        })
    }

    /// The opcodes of the users' instructions that it holds, or has held.
    pub fn custom_opcodes(&self) -> impl Iterator<Item = crate::inst::Opcode> + '_ {
        self.custom.opcodes()
    }
}

impl std::fmt::Debug for Body {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Body")
            .field("blocks", &self.block_count)
            .field("insts", &self.inst_count)
            .finish_non_exhaustive()
    }
}
