//! Raw changes to a body. They keep its tables and indexes consistent, and check no rule of the IR.
//! If the body has an undo log, each change adds the step that reverses it.

use std::mem::{replace, take};

use super::counts::CountChange;
use super::undo::Undo;
use super::uses::{INCOMING, SUCCESSORS};
use super::{BlockRow, Body, InstDetails, Item, ParamRow, Row, RowFacts, missing};
use crate::inst::{Incoming, Inst};
use crate::ir::{AttachmentsId, BlockId, Edge, InstId, MdId, ParamId, Position, Symbol, TypeId, Use, Value, ValueKind};
use crate::storage::order::{Ends, Link, Slot};
use crate::storage::take_exact;
use crate::traits::{Operands, Reference};

impl Body {
    pub(crate) fn with_params(types: &[TypeId]) -> Self {
        Self {
            params: types.iter().map(|&ty| ParamRow { ty, name: None, removed: false }).collect(),
            param_order: (0..types.len()).map(ParamId::new).collect(),
            ..Self::default()
        }
    }

    /// A parameter that is not in the signature yet.
    pub(crate) fn new_param(&mut self, ty: TypeId) -> ParamId {
        self.params.push(ParamRow { ty, name: None, removed: false });
        ParamId::new(self.params.len() - 1).owned_by(self.owner)
    }

    pub(crate) fn set_params(&mut self, params: &[ParamId]) {
        self.param_order.iter().for_each(|old| self.params[old.index()].removed = true);
        params.iter().for_each(|new| self.params[new.index()].removed = false);
        self.param_order = params.into();
    }

    /// A block that is not in the layout yet.
    #[inline]
    pub(crate) fn reserve_block(&mut self, name: Option<Symbol>) -> BlockId {
        let segment = Slot::new(self.blocks.len());
        let block = self.block_id(segment);
        self.blocks.push(BlockRow {
            link: Link::NONE,
            name,
            rows: Ends::default(),
            segment,
            segment_block: block,
            edges: 0,
            phi_entries: 0,
            placed: false,
        });
        block
    }

    /// Puts a block after another, or at the start, wherever it was.
    #[inline]
    #[track_caller]
    pub(crate) fn place_block(&mut self, block: BlockId, after: Option<BlockId>) {
        if let Some(after) = after {
            self.block_row(after);
        }
        self.unplace_block(block);
        let slot = self.owner.slot(block);
        self.blocks.link(&mut self.block_ends, after.map(|after| self.owner.slot(after)), slot, slot);
        self.blocks[slot].placed = true;
        self.block_count += 1;
        self.log(|_| Undo::UnplaceBlock(block));
    }

    #[inline]
    pub(crate) fn unplace_block(&mut self, block: BlockId) {
        let slot = self.owner.slot(block);
        if take(&mut self.blocks[slot].placed) {
            self.log(|body| Undo::PlaceBlock(block, body.prev_block(block)));
            self.blocks.unlink(&mut self.block_ends, slot, slot);
            self.block_count -= 1;
        }
    }

    /// A row that is `Reserved`, and in no block.
    #[inline]
    pub(crate) fn reserve_row(&mut self, ty: TypeId) -> Slot {
        self.rows.push(Row::Reserved);
        self.facts.push(RowFacts { link: Link::NONE, segment: None, ty, uses: 0 })
    }

    /// Adds a row at the end of a block. This is how most rows are made.
    #[inline(always)]
    pub(crate) fn append_row(&mut self, block: BlockId, ty: TypeId, row: Row) -> Slot {
        let slot = self.append_facts(block, ty);
        self.count_row(&row, CountChange::Gain);
        self.rows.push(row);
        self.reindex(slot);
        slot
    }

    /// Like [`append_row`](Self::append_row). Given an instruction's own struct, it does not branch on the opcode.
    #[inline(always)]
    pub(crate) fn append_inst(&mut self, block: BlockId, ty: TypeId, inst: impl Operands + Into<Inst>) -> InstId {
        let slot = self.append_facts(block, ty);
        inst.visit(&mut |reference| self.count(reference, CountChange::Gain));
        let inst = inst.into();
        self.count_inst(&inst, CountChange::Gain);
        self.rows.push(Row::Inst(inst));
        self.reindex(slot);
        self.inst_id(slot)
    }

    #[inline(always)]
    fn append_facts(&mut self, block: BlockId, ty: TypeId) -> Slot {
        debug_assert_eq!(self.facts.len(), self.rows.len(), "each row has its facts");
        debug_assert!(self.has_own_segment(block));
        let block = &mut self.blocks[self.owner.slot(block)];
        self.facts.append(&mut block.rows, RowFacts { link: Link::NONE, segment: Some(block.segment), ty, uses: 0 })
    }

    /// Whether the segment of a block leads back to that block.
    fn has_own_segment(&self, block: BlockId) -> bool {
        self.blocks[self.blocks[self.owner.slot(block)].segment].segment_block == block
    }

    /// Adds a row at a position.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn insert_row(&mut self, position: Position, ty: TypeId, row: Row) -> Slot {
        let (block, prev) = self.resolve(position);
        let slot = self.append_row(block, ty, row);
        if self.facts.prev(slot) != prev {
            let ends = &mut self.blocks[self.owner.slot(block)].rows;
            self.facts.unlink(ends, slot, slot);
            self.facts.link(ends, prev, slot, slot);
        }
        slot
    }

    /// Replaces what a row holds, and returns what it held.
    #[inline]
    pub(crate) fn set_row(&mut self, slot: Slot, row: Row) -> Row {
        self.log_row(slot);
        self.count_row(&row, CountChange::Gain);
        let old = replace(&mut self.rows[slot.index()], row);
        self.count_row(&old, CountChange::Loss);
        self.reindex(slot);
        old
    }

    /// The block of a position, and the row before it.
    #[inline]
    #[track_caller]
    pub(crate) fn resolve(&self, position: Position) -> (BlockId, Option<Slot>) {
        match position {
            Position::Start(block) => {
                self.block_row(block);
                (block, None)
            }
            Position::End(block) => (block, self.block_row(block).rows.last),
            Position::Before(item) => (self.block_of(item), self.facts.prev(item.slot())),
            Position::After(item) => (self.block_of(item), Some(item.slot())),
        }
    }

    /// Puts a row that is in no block after `prev`, or at the start of `block`.
    #[inline]
    pub(crate) fn link_row(&mut self, slot: Slot, (block, prev): (BlockId, Option<Slot>)) {
        let row = &mut self.blocks[self.owner.slot(block)];
        debug_assert!(self.facts[slot].segment.is_none(), "the row is in a block already");
        debug_assert!(prev.is_none_or(|prev| self.facts[prev].segment == Some(row.segment)), "`prev` is elsewhere");
        self.facts.link(&mut row.rows, prev, slot, slot);
        self.facts[slot].segment = Some(row.segment);
        self.log(|_| Undo::Move { first: slot, last: slot, to: None });
    }

    #[inline]
    #[track_caller]
    pub(crate) fn unlink_row(&mut self, item: Item) {
        let block = self.block_of(item);
        let slot = item.slot();
        self.log(|body| Undo::Move { first: slot, last: slot, to: Some((block, body.facts.prev(slot))) });
        self.facts.unlink(&mut self.blocks[self.owner.slot(block)].rows, slot, slot);
        self.facts[slot].segment = None;
    }

    #[track_caller]
    pub(crate) fn erase_row(&mut self, item: Item) -> Row {
        self.unlink_row(item);
        self.log_facts(item.slot());
        let index = item.slot().index();
        self.facts[item.slot()].ty = TypeId::VOID;
        self.names.set(index, None);
        self.locations.set(index, None);
        self.attachments.set(index, None);
        self.log_row(item.slot());
        let old = replace(&mut self.rows[index], Row::Erased);
        self.count_row(&old, CountChange::Loss);
        self.reindex(item.slot());
        old
    }

    /// Erases a block and all its rows.
    pub(crate) fn erase_block(&mut self, block: BlockId) {
        while let Some(slot) = self.block_row(block).rows.first {
            let is_record = matches!(self.row(slot), Row::Record(_));
            self.erase_row(if is_record { self.record_id(slot).into() } else { self.inst_id(slot).into() });
        }
        self.unplace_block(block);
    }

    pub(crate) fn reserve_capacity(&mut self, blocks: usize, rows: usize) {
        self.blocks.reserve(blocks);
        self.rows.reserve_exact(rows);
        self.facts.reserve(rows);
    }

    /// Moves all that follows `prev` in `from` to the end of `to`, in time proportional to the smaller of
    /// what moves and what stays. Either `to` is empty or all of `from` moves.
    pub(crate) fn move_tail(&mut self, (from, prev): (BlockId, Option<Slot>), to: BlockId) {
        let [source, target] = [from, to].map(|block| *self.block_row(block));
        debug_assert!(from != to && (prev.is_none() || target.rows.first.is_none()));
        let first = prev.map_or(source.rows.first, |prev| self.facts.next(prev));
        let (Some(first), Some(last)) = (first, source.rows.last) else { return };
        self.log(|_| Undo::Move { first, last, to: Some((from, prev)) });
        self.facts.unlink(&mut self.blocks[self.owner.slot(from)].rows, first, last);
        let (stays, stays_segment) =
            if prev.is_some() { (source.rows.first, target.segment) } else { (target.rows.first, source.segment) };
        let shorter = self.facts.iter_from(Some(first)).zip(self.facts.iter_from(stays)).count();
        let (relabelled, segment) = if self.facts.iter_from(Some(first)).nth(shorter).is_none() {
            (Some(first), target.segment)
        } else {
            // The rows that move keep their segment, which goes with them to the other block.
            self.set_segment(from, target.segment);
            self.set_segment(to, source.segment);
            (stays, stays_segment)
        };
        self.facts.change_from(relabelled, |row| row.segment = Some(segment));
        self.facts.link(&mut self.blocks[self.owner.slot(to)].rows, target.rows.last, first, last);
    }

    #[inline]
    fn set_segment(&mut self, block: BlockId, segment: Slot) {
        self.blocks[self.owner.slot(block)].segment = segment;
        self.blocks[segment].segment_block = block.owned_by(self.owner);
    }

    /// Moves all the rows of a block to just after `prev` in another, or to its start.
    pub(crate) fn move_rows(&mut self, from: BlockId, (to, prev): (BlockId, Option<Slot>)) {
        let Ends { first: Some(first), last: Some(last) } = take(&mut self.blocks[self.owner.slot(from)].rows) else {
            return;
        };
        self.log(|_| Undo::Move { first, last, to: Some((from, None)) });
        let target = &mut self.blocks[self.owner.slot(to)];
        self.facts.change_from(Some(first), |row| row.segment = Some(target.segment));
        self.facts.link(&mut target.rows, prev, first, last);
    }

    #[inline(always)]
    fn recount(&mut self, old: Reference, new: Reference) {
        self.count(old, CountChange::Loss);
        self.count(new, CountChange::Gain);
    }

    fn count_entry(&mut self, entry: Incoming, change: CountChange) {
        self.count(Reference::Value(entry.value), change);
        self.count(Reference::Incoming(entry.block.0), change);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn set_use(&mut self, site: Use, value: Value) {
        let slot = self.owner.slot(site.user);
        let Some(operand) = self.rows.get_mut(slot.index()).and_then(|row| row.operand_mut(site.index)) else {
            missing(site)
        };
        let old = replace(operand, value);
        self.log_for(slot, |_| Undo::Use(site, old));
        self.recount(Reference::Value(old), Reference::Value(value));
        if let Some(lists) = self.value_uses.get_mut() {
            lists.set(slot, site.index, value);
        }
    }

    #[track_caller]
    pub(crate) fn set_successor(&mut self, edge: Edge, block: BlockId) {
        let slot = self.owner.slot(edge.terminator);
        let Some(successor) = self.rows.get_mut(slot.index()).and_then(|row| row.successor_mut(edge.index)) else {
            missing(edge)
        };
        let old = replace(successor, block);
        self.log_for(slot, |_| Undo::Successor(edge, old));
        self.recount(Reference::Successor(old), Reference::Successor(block));
        if let Some(lists) = self.edge_uses.get_mut() {
            lists[SUCCESSORS].set(slot, edge.index, block);
        }
    }

    #[track_caller]
    fn phi_entries(&mut self, phi: InstId) -> &mut crate::storage::list::List<Incoming, 2> {
        match self.rows.get_mut(self.owner.index(phi)) {
            Some(Row::Inst(Inst::Phi(phi))) => &mut phi.incoming,
            _ => panic!("{phi:?} is not a phi"),
        }
    }

    #[track_caller]
    pub(crate) fn set_incoming_block(&mut self, phi: InstId, index: usize, block: BlockId) {
        let Some(entry) = self.phi_entries(phi).get_mut(index) else { panic!("{phi:?} has no entry {index}") };
        let old = replace(&mut entry.block.0, block);
        self.log_for(self.owner.slot(phi), |_| Undo::IncomingBlock(phi, index, old));
        self.recount(Reference::Incoming(old), Reference::Incoming(block));
        if let Some(lists) = self.edge_uses.get_mut() {
            lists[INCOMING].set(self.owner.slot(phi), index, block);
        }
    }

    #[track_caller]
    pub(crate) fn push_incoming(&mut self, phi: InstId, entry: Incoming) {
        let slot = self.owner.slot(phi);
        self.log_row(slot);
        self.phi_entries(phi).push(entry);
        self.count_entry(entry, CountChange::Gain);
        if let Some(lists) = self.value_uses.get_mut() {
            lists.push(slot, entry.value);
        }
        if let Some(lists) = self.edge_uses.get_mut() {
            lists[INCOMING].push(slot, entry.block.0);
        }
    }

    #[track_caller]
    pub(crate) fn swap_remove_incoming(&mut self, phi: InstId, index: usize) {
        let slot = self.owner.slot(phi);
        self.log_row(slot);
        let entries = self.phi_entries(phi);
        assert!(index < entries.len(), "{phi:?} has no entry {index}");
        let last = entries.len() - 1;
        entries.swap(index, last);
        let removed = entries.remove(last);
        self.count_entry(removed, CountChange::Loss);
        if let Some(lists) = self.value_uses.get_mut() {
            lists.swap_remove(slot, index);
        }
        if let Some(lists) = self.edge_uses.get_mut() {
            lists[INCOMING].swap_remove(slot, index);
        }
    }

    #[track_caller]
    pub(crate) fn retain_incoming(&mut self, phi: InstId, mut keep: impl FnMut(&Incoming) -> bool) {
        self.log_row(self.owner.slot(phi));
        let (kept, removed): (_, Vec<Incoming>) = self.phi_entries(phi).iter().partition(|entry| keep(entry));
        *self.phi_entries(phi) = Vec::into(kept);
        removed.into_iter().for_each(|entry| self.count_entry(entry, CountChange::Loss));
        self.reindex(self.owner.slot(phi));
    }

    #[inline]
    pub(crate) fn set_result_type(&mut self, inst: InstId, ty: TypeId) {
        self.log_facts(self.owner.slot(inst));
        self.facts[self.owner.slot(inst)].ty = ty;
    }

    #[inline]
    #[track_caller]
    pub(crate) fn set_value_symbol(&mut self, value: Value, name: Option<Symbol>) {
        match value.kind() {
            ValueKind::Inst(inst) => {
                self.log_facts(self.owner.slot(inst));
                self.names.set(inst.index(), name);
            }
            ValueKind::Param(param) => self.params[self.owner.index(param)].name = name,
            _ => panic!("only a result or a parameter has a local name, and this is {value:?}"),
        }
    }

    #[inline]
    pub(crate) fn set_block_symbol(&mut self, block: BlockId, name: Option<Symbol>) {
        let old = replace(&mut self.blocks[self.owner.slot(block)].name, name);
        self.log(|_| Undo::BlockName(block, old));
    }

    #[inline]
    pub(crate) fn set_location(&mut self, item: Item, location: Option<MdId>) {
        self.log_facts(item.slot());
        self.locations.set(item.slot().index(), location);
    }

    /// Removes the location of every instruction.
    pub(crate) fn clear_locations(&mut self) {
        if self.undo_log.is_some() {
            let located: Vec<usize> = self.locations.iter().map(|(index, _)| index).collect();
            located.into_iter().for_each(|index| self.log_facts(Slot::new(index)));
        }
        self.locations = Default::default();
    }

    #[inline]
    pub(crate) fn set_attachments(&mut self, inst: InstId, attachments: AttachmentsId) {
        self.log_facts(self.owner.slot(inst));
        self.attachments.set(inst.index(), (attachments != AttachmentsId::EMPTY).then_some(attachments));
    }

    #[inline]
    pub(crate) fn set_details(&mut self, inst: InstId, details: InstDetails) {
        let InstDetails { name, location, attachments } = details;
        self.log_facts(self.owner.slot(inst));
        self.names.set(inst.index(), name);
        self.locations.set(inst.index(), location);
        self.attachments.set(inst.index(), (attachments != AttachmentsId::EMPTY).then_some(attachments));
    }

    /// The attributes of a call, which no index follows.
    pub(crate) fn call_attrs_mut(&mut self, call: InstId) -> &mut crate::ir::AttrListId {
        self.log_row(self.owner.slot(call));
        match &mut self.rows[self.owner.index(call)] {
            Row::Inst(inst) => inst.call_site_mut().expect("only a call has attributes").attrs,
            _ => missing(call),
        }
    }

    /// Moves everything to a body with no room to spare. This one is left empty, and keeps its capacity.
    pub(crate) fn take_exact(&mut self) -> Self {
        Self {
            owner: self.owner,
            params: take(&mut self.params),
            param_order: take(&mut self.param_order),
            blocks: self.blocks.take_exact(),
            block_ends: take(&mut self.block_ends),
            block_count: take(&mut self.block_count),
            rows: take_exact(&mut self.rows),
            facts: self.facts.take_exact(),
            names: self.names.take_exact(),
            locations: self.locations.take_exact(),
            attachments: self.attachments.take_exact(),
            inst_count: take(&mut self.inst_count),
            custom: take(&mut self.custom),
            has_funclets: take(&mut self.has_funclets),
            search_steps: take(&mut self.search_steps),
            value_uses: take(&mut self.value_uses),
            edge_uses: take(&mut self.edge_uses),
            undo_log: None,
            colors: None,
            draft: None,
        }
    }
}
