//! How often each result and block is named. With the counts, a search can stop at the last use, so a few
//! local edits to a large function need no index of it.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{Body, Row, block_slot};
use crate::inst::Inst;
use crate::ir::{BlockId, InstId, Value, ValueKind};
use crate::storage::order::Slot;
use crate::storage::side_table::SideTable;
use crate::traits::{Operands, Reference, ReferenceMut};

/// Rows that hold something, each with the index at which it does, in the order that a new index gives.
pub(super) type Found = SmallVec<[(Slot, u32); 4]>;

#[derive(Clone, Copy)]
pub(super) enum Change {
    Gain = 1,
    Loss = -1,
}

/// The steps that searches have taken. Once they have cost about as much as an index would, it is built.
#[derive(Default)]
pub(super) struct Searched(AtomicUsize);

impl Clone for Searched {
    fn clone(&self) -> Self {
        Self(AtomicUsize::new(self.0.load(Ordering::Relaxed)))
    }
}

/// The row of a value that has one.
#[inline]
fn defining_row(value: Value) -> Option<Slot> {
    matches!(value.kind(), ValueKind::Inst(_) | ValueKind::Metadata(_)).then(|| Slot::new(value.index()))
}

impl Body {
    /// An id that the body does not have is not counted: the verifier reports it.
    #[inline(always)]
    pub(super) fn count(&mut self, reference: Reference, change: Change) {
        let count = match reference {
            Reference::Value(value) => {
                defining_row(value).and_then(|row| self.facts.get_mut(row)).map(|row| &mut row.uses)
            }
            Reference::Successor(block) => self.blocks.get_mut(block_slot(block)).map(|row| &mut row.edges),
            Reference::Incoming(block) => self.blocks.get_mut(block_slot(block)).map(|row| &mut row.phi_entries),
            _ => None,
        };
        if let Some(count) = count {
            *count = count.wrapping_add_signed(change as i32);
        }
    }

    /// Counts a row that is put in or taken out, and all that it names.
    #[inline]
    pub(super) fn count_row(&mut self, row: &Row, change: Change) {
        if let Row::Inst(inst) = row {
            self.count_inst(inst, change);
        }
        row.visit(&mut |reference| self.count(reference, change));
    }

    /// Counts the instruction alone.
    #[inline(always)]
    pub(super) fn count_inst(&mut self, inst: &Inst, change: Change) {
        self.inst_count = self.inst_count.wrapping_add_signed(change as isize);
        match inst {
            Inst::Custom(custom) => self.custom.register(custom.opcode()),
            Inst::CatchPad(_) | Inst::CleanupPad(_) => self.has_funclets = true,
            _ => {}
        }
    }

    /// Gives each candidate to `look`, which returns the steps that it took, until `wanted` places are found.
    /// `None` if the candidates or the allowance run out first.
    #[inline]
    fn search(
        &self,
        wanted: u32,
        mut candidates: impl Iterator<Item = Slot>,
        mut look: impl FnMut(Slot, &mut Found) -> usize,
    ) -> Option<Found> {
        let spent = self.searched.0.load(Ordering::Relaxed);
        let (allowance, mut steps, mut found) = ((4 * self.rows.len() + 256).saturating_sub(spent), 0, Found::new());
        while found.len() < wanted as usize
            && steps < allowance
            && let Some(row) = candidates.next()
        {
            steps += look(row, &mut found);
        }
        self.searched.0.store(spent + steps, Ordering::Relaxed);
        found.sort_unstable_by_key(|&(row, index)| (row, std::cmp::Reverse(index)));
        (found.len() == wanted as usize).then_some(found)
    }

    /// The uses of a result, most of which are in the next few rows.
    pub(super) fn search_uses(&self, value: Value) -> Option<Found> {
        let row = defining_row(value)?;
        let wanted = self.facts.get(row)?.uses;
        let rows = (row.index() + 1..self.rows.len()).chain((0..=row.index()).rev());
        self.search(wanted, rows.map(Slot::new), |row, found| {
            let mut index = 0;
            self.row(row).visit(&mut |reference| {
                if let Reference::Value(held) = reference {
                    if held == value {
                        found.push((row, index));
                    }
                    index += 1;
                }
            });
            1 + index as usize
        })
    }

    /// The phi entries that name a block. Outside an edit, all are in its successors.
    pub(super) fn search_phi_entries(&self, block: BlockId) -> Option<Found> {
        let wanted = self.blocks.get(block_slot(block)).filter(|row| row.placed)?.phi_entries;
        if wanted == 0 {
            return Some(Found::new());
        }
        let successors = self.successors(block).filter(|&successor| self.has_block(successor));
        // A block's first row that is no phi is a candidate too, so that each successor costs a step.
        let rows = successors.flat_map(|successor| {
            let phis = self.phis(successor).map(|(phi, _)| phi);
            phis.chain(self.first_non_phi(successor)).map(|inst| Slot::new(inst.index()))
        });
        self.search(wanted, rows, |row, found| {
            let Row::Inst(Inst::Phi(phi)) = self.row(row) else { return 1 };
            // Parallel edges lead to one phi again.
            if found.iter().all(|&(known, _)| known != row) {
                found.extend(
                    (0..).zip(&phi.incoming).filter(|(_, entry)| entry.block.0 == block).map(|(index, _)| (row, index)),
                );
            }
            1 + phi.incoming.len() + found.len()
        })
    }

    /// How many operands name a result, those of records and of metadata arguments included.
    #[inline]
    pub(crate) fn use_count(&self, inst: InstId) -> u32 {
        self.facts[Slot::new(inst.index())].uses
    }

    /// Replaces all the uses of some results in one pass. No replacement is itself replaced.
    pub(crate) fn replace_results(&mut self, replacements: &[(InstId, Value)]) {
        let mut table = SideTable::for_indices(self.rows.len());
        table.extend(replacements.iter().copied());
        let replacement = |value: Value| table.get(value.as_inst()?).copied();
        let mut replace = |reference: ReferenceMut<'_>| {
            if let ReferenceMut::Value(value) = reference {
                *value = replacement(*value).unwrap_or(*value);
            }
        };
        if self.undo_log.is_some() || self.value_uses.get().is_some() {
            for slot in (0..self.rows.len()).map(Slot::new) {
                let mut changes = false;
                self.row(slot).operands().for_each(|value| changes |= replacement(value).is_some());
                if changes {
                    let mut row = self.row(slot).clone();
                    row.visit_mut(&mut replace);
                    self.set_row(slot, row);
                }
            }
            return;
        }
        for row in &mut self.rows {
            match row {
                Row::Inst(inst) => inst.visit_mut_inline(&mut replace),
                Row::Erased => {}
                _ => row.visit_mut(&mut replace),
            }
        }
        for &(old, new) in replacements {
            let uses = std::mem::take(&mut self.facts[Slot::new(old.index())].uses);
            defining_row(new).into_iter().for_each(|row| self.facts[row].uses += uses);
        }
    }

    #[inline]
    pub(super) fn has_edges_to(&self, block: BlockId) -> bool {
        self.blocks.get(block_slot(block)).is_some_and(|row| row.edges != 0)
    }
}
