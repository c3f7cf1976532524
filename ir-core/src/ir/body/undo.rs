//! The undo log of a body. Its cost follows the edits, where a saved copy's would follow the size of the body.

use super::{Body, ParamRow, Row, block_slot};
use crate::storage::order::Slot;
use crate::{AttachmentsId, BlockId, Edge, InstId, MdId, ParamId, Symbol, TypeId, Use, Value};

#[derive(Clone)]
pub(super) struct UndoLog {
    /// Rows from this index on are new. They are erased last, so only their moves are logged.
    old_rows: usize,
    params: smallvec::SmallVec<[ParamRow; 4]>,
    param_order: smallvec::SmallVec<[ParamId; 4]>,
    steps: Vec<Undo>,
}

/// What puts one edit back.
#[derive(Clone)]
pub(super) enum Undo {
    Row(Slot, Row),
    Facts(Slot, TypeId, Option<Symbol>, Option<MdId>, Option<AttachmentsId>),
    Use(Use, Value),
    Successor(Edge, BlockId),
    IncomingBlock(InstId, usize, BlockId),
    /// A run of rows goes back after a row of a block, or out of any block.
    Run {
        first: Slot,
        last: Slot,
        place: Option<(BlockId, Option<Slot>)>,
    },
    PlaceBlock(BlockId, Option<BlockId>),
    UnplaceBlock(BlockId),
    BlockName(BlockId, Option<Symbol>),
}

impl Body {
    pub(crate) fn start_undo_log(&mut self) {
        let (params, param_order) = (self.params.clone(), self.param_order.clone());
        self.undo_log = Some(Box::new(UndoLog { old_rows: self.rows.len(), params, param_order, steps: Vec::new() }));
    }

    pub(crate) fn drop_undo_log(&mut self) {
        self.undo_log = None;
    }

    #[inline(always)]
    pub(super) fn log(&mut self, step: impl FnOnce(&Self) -> Undo) {
        if self.undo_log.is_some() {
            self.log_slowly(None, step);
        }
    }

    /// Like `log`, for a change to what a row holds.
    #[inline(always)]
    pub(super) fn log_for(&mut self, row: Slot, step: impl FnOnce(&Self) -> Undo) {
        if self.undo_log.is_some() {
            self.log_slowly(Some(row), step);
        }
    }

    #[cold]
    #[inline(never)]
    fn log_slowly(&mut self, row: Option<Slot>, step: impl FnOnce(&Self) -> Undo) {
        let is_needed = self.undo_log.as_ref().is_some_and(|log| row.is_none_or(|row| row.index() < log.old_rows));
        if let (Some(step), Some(log)) = (is_needed.then(|| step(self)), &mut self.undo_log) {
            log.steps.push(step);
        }
    }

    #[inline(always)]
    pub(super) fn log_row(&mut self, slot: Slot) {
        self.log_for(slot, |body| Undo::Row(slot, body.rows[slot.index()].clone()));
    }

    /// Logs a row's type, name, location and attachments.
    #[inline(always)]
    pub(super) fn log_facts(&mut self, slot: Slot) {
        self.log_for(slot, |body| {
            let at = slot.index();
            Undo::Facts(slot, body.facts[slot].ty, body.names.get(at), body.locations.get(at), body.attachments.get(at))
        });
    }

    /// Puts back all that has changed since the log was started. The ids that were made since then count as erased.
    pub(crate) fn undo(&mut self) {
        let Some(log) = self.undo_log.take() else { return };
        log.steps.into_iter().rev().for_each(|step| self.undo_step(step));
        for slot in (log.old_rows..self.rows.len()).map(Slot::new) {
            self.undo_step(Undo::Run { first: slot, last: slot, place: None });
            self.undo_step(Undo::Facts(slot, TypeId::VOID, None, None, None));
            self.set_row(slot, Row::Erased);
        }
        self.params[..log.params.len()].copy_from_slice(&log.params);
        self.params[log.params.len()..].iter_mut().for_each(|new| new.removed = true);
        self.param_order = log.param_order;
    }

    fn undo_step(&mut self, step: Undo) {
        match step {
            Undo::Row(slot, row) => _ = self.set_row(slot, row),
            Undo::Facts(slot, ty, name, location, attachments) => {
                self.facts[slot].ty = ty;
                self.names.set(slot.index(), name);
                self.locations.set(slot.index(), location);
                self.attachments.set(slot.index(), attachments);
            }
            Undo::Use(site, value) => self.set_use(site, value),
            Undo::Successor(edge, block) => self.set_successor(edge, block),
            Undo::IncomingBlock(phi, index, block) => self.set_incoming_block(phi, index, block),
            Undo::Run { first, last, place } => {
                if let Some(segment) = self.facts[first].segment {
                    let block = block_slot(self.blocks[segment].segment_block);
                    self.facts.unlink(&mut self.blocks[block].rows, first, last);
                }
                let segment = place.map(|(block, _)| self.blocks[block_slot(block)].segment);
                self.facts.change_from(Some(first), |row| row.segment = segment);
                if let Some((block, prev)) = place {
                    self.facts.link(&mut self.blocks[block_slot(block)].rows, prev, first, last);
                }
            }
            Undo::PlaceBlock(block, after) => self.place_block(block, after),
            Undo::UnplaceBlock(block) => self.unplace_block(block),
            Undo::BlockName(block, name) => self.set_block_symbol(block, name),
        }
    }
}
