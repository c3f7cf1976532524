//! The undo log of a body.
//!
//! While a body has a log, each raw edit adds the step that reverses it, and `undo` runs the steps from last to first.
//! So the cost follows the edits, where that of a saved copy would follow the size of the body. Rows that are newer
//! than the log are simply erased at the end, so only their moves need steps. Ids are not given back.
//!
//! A *watched* log has steps for new rows too. `changes_since` reads them to tell a worklist what has changed.

use super::{Body, ParamRow, Row};
use crate::ir::{AttachmentsId, BlockId, Edge, InstId, MdId, ParamId, Symbol, TypeId, Use, User, Value};
use crate::storage::order::Slot;
use crate::traits::Operands;

#[derive(Clone)]
pub(super) struct UndoLog {
    /// Rows from this index on are new. They are erased last, so only their moves are logged.
    old_rows: usize,
    /// Whether all changes to new rows are logged as well, for `changes_since`.
    is_watched: bool,
    /// The numbers of instructions and of blocks at the start, which undoing must give again.
    old_counts: (usize, usize),
    params: smallvec::SmallVec<[ParamRow; 4]>,
    param_order: smallvec::SmallVec<[ParamId; 4]>,
    steps: Vec<Undo>,
    /// The log of the transaction around this one, which rests until this one ends.
    outer: Option<Box<UndoLog>>,
}

/// What puts one edit back.
#[derive(Clone)]
pub(super) enum Undo {
    Row(Slot, Row),
    Facts(Slot, TypeId, Option<Symbol>, Option<MdId>, Option<AttachmentsId>),
    Use(Use, Value),
    Successor(Edge, BlockId),
    IncomingBlock(InstId, usize, BlockId),
    /// The rows from `first` to `last` go back to a block, after a row or at its start; or out of any block.
    Move {
        first: Slot,
        last: Slot,
        to: Option<(BlockId, Option<Slot>)>,
    },
    PlaceBlock(BlockId, Option<BlockId>),
    UnplaceBlock(BlockId),
    BlockName(BlockId, Option<Symbol>),
}

impl Undo {
    /// The row whose contents it puts back, if it is such a step.
    fn changed_row(&self) -> Option<Slot> {
        match *self {
            Self::Row(slot, _) | Self::Facts(slot, ..) => Some(slot),
            Self::Use(site, _) => Some(site.user.slot()),
            Self::Successor(Edge { terminator: inst, .. }, _) | Self::IncomingBlock(inst, ..) => {
                Some(Slot::new(inst.index()))
            }
            Self::Move { .. } | Self::PlaceBlock(..) | Self::UnplaceBlock(_) | Self::BlockName(..) => None,
        }
    }
}

impl UndoLog {
    /// Whether it keeps a step that changes the contents of this row, or of none. It must have all steps of a row or
    /// none, since each is undone on the row as the next one left it.
    fn needs(&self, changed_row: Option<Slot>) -> bool {
        self.is_watched || changed_row.is_none_or(|row| row.index() < self.old_rows)
    }
}

/// A moment in the life of a watched body.
#[derive(Clone, Copy)]
pub(crate) struct ChangeMark {
    steps: usize,
    rows: usize,
}

/// What `changes_since` reports, perhaps more than once.
#[derive(Clone, Copy)]
pub(crate) enum InstChange {
    Inserted(InstId),
    /// Its fields changed, or it was erased.
    Edited(InstId),
    LostUse(Value),
}

impl Body {
    pub(crate) fn start_undo_log(&mut self) {
        let outer = self.undo_log.take();
        self.undo_log = Some(Box::new(UndoLog {
            old_rows: self.rows.len(),
            is_watched: outer.as_ref().is_some_and(|outer| outer.is_watched),
            old_counts: (self.inst_count, self.block_count),
            params: self.params.clone(),
            param_order: self.param_order.clone(),
            steps: Vec::new(),
            outer,
        }));
    }

    /// Makes the log, which a transaction has started, complete from now on.
    pub(crate) fn watch_changes(&mut self) {
        self.undo_log.as_mut().expect("a transaction is running").is_watched = true;
    }

    /// The present, for `changes_since`.
    pub(crate) fn change_mark(&self) -> ChangeMark {
        ChangeMark { steps: self.undo_log.as_ref().map_or(0, |log| log.steps.len()), rows: self.rows.len() }
    }

    /// Reports the changes to the instructions of a watched body since a mark. Names, metadata and moves do not count.
    pub(crate) fn changes_since(&self, mark: ChangeMark, mut report: impl FnMut(InstChange)) {
        let steps = self.undo_log.as_ref().and_then(|log| log.steps.get(mark.steps..)).unwrap_or_default();
        let is_old = |slot: Slot| slot.index() < mark.rows;
        for step in steps {
            match *step {
                Undo::Row(slot, Row::Inst(ref old))
                    if is_old(slot) && !matches!(self.row(slot), Row::Inst(new) if new == old) =>
                {
                    report(InstChange::Edited(self.inst_id(slot)));
                    old.operands().for_each(|value| report(InstChange::LostUse(value)));
                }
                Undo::Use(site @ Use { user: User::Inst(user), .. }, old)
                    if is_old(site.user.slot()) && self.row(site.user.slot()).operand(site.index) != Some(old) =>
                {
                    report(InstChange::Edited(user));
                    report(InstChange::LostUse(old));
                }
                Undo::Successor(Edge { terminator: inst, .. }, _) | Undo::IncomingBlock(inst, ..) => {
                    report(InstChange::Edited(inst));
                }
                _ => {}
            }
        }
        (mark.rows..self.rows.len())
            .filter_map(|row| self.inst_at(Slot::new(row)))
            .map(InstChange::Inserted)
            .for_each(report);
    }

    /// Ends the log, and passes its steps to the outer one.
    pub(crate) fn commit_undo_log(&mut self) {
        let Some(log) = self.undo_log.take() else { return };
        self.undo_log = log.outer;
        if let Some(outer) = &mut self.undo_log {
            let needed: Vec<_> = log.steps.into_iter().filter(|step| outer.needs(step.changed_row())).collect();
            outer.steps.extend(needed);
        }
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
        if self.undo_log.as_ref().is_some_and(|log| log.needs(row)) {
            let step = step(self);
            self.undo_log.as_mut().expect("it was there above").steps.push(step);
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
            self.undo_step(Undo::Move { first: slot, last: slot, to: None });
            self.undo_step(Undo::Facts(slot, TypeId::VOID, None, None, None));
            self.set_row(slot, Row::Erased);
        }
        self.params[..log.params.len()].copy_from_slice(&log.params);
        self.params[log.params.len()..].iter_mut().for_each(|new| new.removed = true);
        self.param_order = log.param_order;
        self.colors = None;
        self.undo_log = log.outer;
        debug_assert_eq!((self.inst_count, self.block_count), log.old_counts, "an edit went past the undo log");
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
            Undo::Move { first, last, to } => {
                if let Some(segment) = self.facts[first].segment {
                    let block = self.owner.slot(self.blocks[segment].segment_block);
                    self.facts.unlink(&mut self.blocks[block].rows, first, last);
                }
                let segment = to.map(|(block, _)| self.blocks[self.owner.slot(block)].segment);
                self.facts.change_from(Some(first), |row| row.segment = segment);
                if let Some((block, prev)) = to {
                    self.facts.link(&mut self.blocks[self.owner.slot(block)].rows, prev, first, last);
                }
            }
            Undo::PlaceBlock(block, after) => self.place_block(block, after),
            Undo::UnplaceBlock(block) => self.unplace_block(block),
            Undo::BlockName(block, name) => self.set_block_symbol(block, name),
        }
    }
}
