//! Raw changes to a body. They keep its tables and indexes consistent, and check no rule of the IR.

use std::mem::take;

use super::uses::{INCOMING, SUCCESSORS};
use super::{BlockRow, Body, Item, ParamRow, Row, block_slot, missing};
use crate::inst::Incoming;
use crate::storage::order::{Ends, Slot};
use crate::storage::take_exact;
use crate::{
    AttachmentsId, BlockId, Edge, Inst, InstId, MdId, Operands, ParamId, Position, Symbol, TypeId, Use, Value,
    ValueKind,
};

impl Body {
    pub(crate) fn with_params(types: &[TypeId]) -> Self {
        let mut body = Self::default();
        body.param_order = types.iter().map(|&ty| body.new_param(ty)).collect();
        body
    }

    /// A parameter that is not in the signature yet.
    pub(crate) fn new_param(&mut self, ty: TypeId) -> ParamId {
        self.params.push(ParamRow { ty, name: None, removed: false });
        ParamId::new(self.params.len() - 1)
    }

    pub(crate) fn set_params(&mut self, params: Vec<ParamId>) {
        self.param_order.iter().for_each(|old| self.params[old.index()].removed = true);
        params.iter().for_each(|new| self.params[new.index()].removed = false);
        self.param_order = params;
    }

    /// A block that is not in the layout yet.
    #[inline]
    pub(crate) fn reserve_block(&mut self, name: Option<Symbol>) -> BlockId {
        let block = BlockId::new(self.blocks.len());
        self.blocks.push(BlockRow { name, rows: Ends::default(), segment: block_slot(block), placed: false });
        self.segment_blocks.push(block);
        self.block_order.grow();
        block
    }

    /// Puts a block after another, or at the start, wherever it was.
    #[inline]
    #[track_caller]
    pub(crate) fn place_block(&mut self, block: BlockId, after: Option<BlockId>) {
        after.map(|after| self.block_row(after));
        self.unplace_block(block);
        self.block_order.link(&mut self.block_ends, after.map(block_slot), block_slot(block), block_slot(block));
        self.blocks[block.index()].placed = true;
        self.block_count += 1;
    }

    #[inline]
    pub(crate) fn unplace_block(&mut self, block: BlockId) {
        if take(&mut self.blocks[block.index()].placed) {
            self.block_order.unlink(&mut self.block_ends, block_slot(block), block_slot(block));
            self.block_count -= 1;
        }
    }

    /// A row that is `Reserved`, and in no block.
    #[inline]
    pub(crate) fn reserve_row(&mut self, ty: TypeId) -> Slot {
        self.rows.push(Row::Reserved);
        self.order.grow();
        self.segments.push(None);
        self.types.push(ty);
        Slot::new(self.rows.len() - 1)
    }

    /// Adds a row at the end of a block, in a body that has no index yet. This is how most rows are made.
    #[inline(always)]
    pub(crate) fn append_row(&mut self, block: BlockId, ty: TypeId, row: Row) -> Slot {
        debug_assert!(self.value_uses.get().is_none() && self.edge_uses.get().is_none());
        self.count_row(&row);
        let (slot, block) = (Slot::new(self.rows.len()), &mut self.blocks[block.index()]);
        self.rows.push(row);
        self.order.append(&mut block.rows);
        self.segments.push(Some(block.segment));
        self.types.push(ty);
        slot
    }

    #[inline(always)]
    fn count_row(&mut self, row: &Row) {
        if let Row::Inst(inst) = row {
            self.inst_count += 1;
            if let Inst::Custom(custom) = inst {
                self.custom.register(custom.opcode());
            }
        }
    }

    /// Replaces what a row holds, and returns what it held.
    #[inline]
    pub(crate) fn set_row(&mut self, slot: Slot, row: Row) -> Row {
        self.count_row(&row);
        let old = std::mem::replace(&mut self.rows[slot.index()], row);
        self.inst_count -= usize::from(matches!(old, Row::Inst(_)));
        self.reindex(slot);
        old
    }

    /// The block of a position, and the row before it.
    #[inline]
    #[track_caller]
    pub(crate) fn resolve(&self, position: Position) -> (BlockId, Option<Slot>) {
        match position {
            Position::Start(block) => (block, self.block_row(block).rows.first.and(None)),
            Position::End(block) => (block, self.block_row(block).rows.last),
            Position::Before(item) => (self.block_of(item), self.order.prev(item.slot())),
            Position::After(item) => (self.block_of(item), Some(item.slot())),
        }
    }

    /// Puts a row that is in no block after `prev`, or at the start of `block`.
    #[inline]
    pub(crate) fn link_row(&mut self, slot: Slot, (block, prev): (BlockId, Option<Slot>)) {
        let row = &mut self.blocks[block.index()];
        self.order.link(&mut row.rows, prev, slot, slot);
        self.segments[slot.index()] = Some(row.segment);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn unlink_row(&mut self, item: Item) {
        let (block, slot) = (self.block_of(item), item.slot());
        self.order.unlink(&mut self.blocks[block.index()].rows, slot, slot);
        self.segments[slot.index()] = None;
    }

    #[track_caller]
    pub(crate) fn erase_row(&mut self, item: Item) -> Row {
        self.unlink_row(item);
        let index = item.slot().index();
        self.types[index] = TypeId::VOID;
        self.names.set(index, None);
        self.locations.set(index, None);
        self.attachments.set(index, None);
        self.set_row(item.slot(), Row::Erased)
    }

    /// Moves all that follows `prev` in `from` to the end of `to`, in time proportional to the smaller of
    /// what moves and what stays. Either `to` is empty or all of `from` moves.
    pub(crate) fn move_tail(&mut self, (from, prev): (BlockId, Option<Slot>), to: BlockId) {
        let [source, target] = [from, to].map(|block| *self.block_row(block));
        let (Some(first), Some(last)) =
            (prev.map_or(source.rows.first, |prev| self.order.next(prev)), source.rows.last)
        else {
            return;
        };
        self.order.unlink(&mut self.blocks[from.index()].rows, first, last);
        let (stays, stays_segment) =
            if prev.is_some() { (source.rows.first, target.segment) } else { (target.rows.first, source.segment) };
        let shorter = self.order.iter_from(Some(first)).zip(self.order.iter_from(stays)).count();
        let (relabelled, segment) = if self.order.iter_from(Some(first)).nth(shorter).is_none() {
            (Some(first), target.segment)
        } else {
            (self.blocks[from.index()].segment, self.blocks[to.index()].segment) = (target.segment, source.segment);
            self.segment_blocks.swap(source.segment.index(), target.segment.index());
            (stays, stays_segment)
        };
        self.order.iter_from(relabelled).for_each(|slot| self.segments[slot.index()] = Some(segment));
        self.order.link(&mut self.blocks[to.index()].rows, target.rows.last, first, last);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn set_use(&mut self, site: Use, value: Value) {
        let slot = site.user.slot();
        match self.rows.get_mut(slot.index()).and_then(|row| row.operand_mut(site.index)) {
            Some(place) => *place = value,
            None => missing(site),
        }
        if let Some(chains) = self.value_uses.get_mut() {
            chains.set(slot, site.index, value);
        }
    }

    #[track_caller]
    pub(crate) fn set_successor(&mut self, edge: Edge, block: BlockId) {
        match self.rows.get_mut(edge.terminator.index()).and_then(|row| row.successor_mut(edge.index)) {
            Some(place) => *place = block,
            None => missing(edge),
        }
        if let Some(chains) = self.edge_uses.get_mut() {
            chains[SUCCESSORS].set(Item::Inst(edge.terminator).slot(), edge.index, block);
        }
    }

    #[track_caller]
    fn phi_entries(&mut self, phi: InstId) -> &mut crate::List<Incoming, 2> {
        match self.rows.get_mut(phi.index()) {
            Some(Row::Inst(Inst::Phi(phi))) => &mut phi.incoming,
            _ => panic!("{phi:?} is not a phi"),
        }
    }

    #[track_caller]
    pub(crate) fn set_incoming_block(&mut self, phi: InstId, index: usize, block: BlockId) {
        let Some(entry) = self.phi_entries(phi).get_mut(index) else { panic!("{phi:?} has no entry {index}") };
        entry.block.0 = block;
        if let Some(chains) = self.edge_uses.get_mut() {
            chains[INCOMING].set(Item::Inst(phi).slot(), index, block);
        }
    }

    #[track_caller]
    pub(crate) fn push_incoming(&mut self, phi: InstId, entry: Incoming) {
        self.phi_entries(phi).push(entry);
        let slot = Item::Inst(phi).slot();
        if let Some(chains) = self.value_uses.get_mut() {
            chains.push(slot, entry.value);
        }
        if let Some(chains) = self.edge_uses.get_mut() {
            chains[INCOMING].push(slot, entry.block.0);
        }
    }

    #[track_caller]
    pub(crate) fn swap_remove_incoming(&mut self, phi: InstId, index: usize) {
        let (entries, slot) = (self.phi_entries(phi), Item::Inst(phi).slot());
        assert!(index < entries.len(), "{phi:?} has no entry {index}");
        let last = entries.len() - 1;
        entries.swap(index, last);
        entries.remove(last);
        if let Some(chains) = self.value_uses.get_mut() {
            chains.swap_remove(slot, index);
        }
        if let Some(chains) = self.edge_uses.get_mut() {
            chains[INCOMING].swap_remove(slot, index);
        }
    }

    #[track_caller]
    pub(crate) fn retain_incoming(&mut self, phi: InstId, keep: impl FnMut(&Incoming) -> bool) {
        self.phi_entries(phi).retain(keep);
        self.reindex(Item::Inst(phi).slot());
    }

    #[inline]
    pub(crate) fn set_result_type(&mut self, inst: InstId, ty: TypeId) {
        self.types[inst.index()] = ty;
    }

    #[inline]
    #[track_caller]
    pub(crate) fn set_value_symbol(&mut self, value: Value, name: Option<Symbol>) {
        match value.kind() {
            ValueKind::Inst(inst) => self.names.set(inst.index(), name),
            ValueKind::Param(param) => self.params[param.index()].name = name,
            _ => panic!("only a result or a parameter has a local name, and this is {value:?}"),
        }
    }

    #[inline]
    pub(crate) fn set_block_symbol(&mut self, block: BlockId, name: Option<Symbol>) {
        self.blocks[block.index()].name = name;
    }

    #[inline]
    pub(crate) fn set_location(&mut self, item: Item, location: Option<MdId>) {
        self.locations.set(item.slot().index(), location);
    }

    #[inline]
    pub(crate) fn set_attachments(&mut self, inst: InstId, attachments: AttachmentsId) {
        self.attachments.set(inst.index(), (attachments != AttachmentsId::EMPTY).then_some(attachments));
    }

    /// The attributes of a call, which no index follows.
    pub(crate) fn call_attrs_mut(&mut self, call: InstId) -> &mut crate::AttrListId {
        match &mut self.rows[call.index()] {
            Row::Inst(inst) => inst.call_site_mut().expect("only a call has attributes").attrs,
            _ => missing(call),
        }
    }

    /// Moves everything to a body with no room to spare. This one is left empty, and keeps its capacity.
    pub(crate) fn take_exact(&mut self) -> Self {
        Self {
            params: take_exact(&mut self.params),
            param_order: take(&mut self.param_order),
            blocks: take_exact(&mut self.blocks),
            block_order: self.block_order.take_exact(),
            block_ends: take(&mut self.block_ends),
            block_count: take(&mut self.block_count),
            segment_blocks: take_exact(&mut self.segment_blocks),
            rows: take_exact(&mut self.rows),
            order: self.order.take_exact(),
            segments: take_exact(&mut self.segments),
            types: take_exact(&mut self.types),
            names: self.names.take_exact(),
            locations: self.locations.take_exact(),
            attachments: self.attachments.take_exact(),
            inst_count: take(&mut self.inst_count),
            custom: take(&mut self.custom),
            value_uses: take(&mut self.value_uses),
            edge_uses: take(&mut self.edge_uses),
        }
    }
}
