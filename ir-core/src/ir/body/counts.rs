//! Use counts: how many operands name each result, and how many edges and phi entries name each block. With the counts, a search can stop at the last use, so a few
//! local edits to a large function need no index of it.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{Body, Row};
use crate::inst::Inst;
use crate::ir::{BlockId, InstId, Value, ValueKind};
use crate::storage::order::Slot;
use crate::storage::side_table::SideTable;
use crate::traits::{Operands, Reference, ReferenceMut};

/// Uses, each as a row and the index of an operand in it, in the order that a newly built index would give.
pub(super) type Sites = SmallVec<[(Slot, u32); 4]>;

#[derive(Clone, Copy)]
pub(super) enum CountChange {
    Gain = 1,
    Loss = -1,
}

/// The steps that searches have taken. Once they have cost about as much as an index would, it is built.
#[derive(Default)]
pub(super) struct SearchSteps(AtomicUsize);

impl Clone for SearchSteps {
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
    pub(super) fn count(&mut self, reference: Reference, change: CountChange) {
        let count = match reference {
            Reference::Value(value) => {
                defining_row(value).and_then(|row| self.facts.get_mut(row)).map(|row| &mut row.uses)
            }
            Reference::Successor(block) => self.blocks.get_mut(Slot::new(block.index())).map(|row| &mut row.edges),
            Reference::Incoming(block) => self.blocks.get_mut(Slot::new(block.index())).map(|row| &mut row.phi_entries),
            _ => None,
        };
        if let Some(count) = count {
            debug_assert!(
                *count > 0 || matches!(change, CountChange::Gain),
                "a use of {reference:?} was never counted"
            );
            *count = count.wrapping_add_signed(change as i32);
        }
    }

    /// Counts a row that is put in or taken out, and all that it names.
    #[inline]
    pub(super) fn count_row(&mut self, row: &Row, change: CountChange) {
        if let Row::Inst(inst) = row {
            self.count_inst(inst, change);
        }
        row.visit(&mut |reference| self.count(reference, change));
    }

    /// Counts the instruction, and not its operands.
    #[inline(always)]
    pub(super) fn count_inst(&mut self, inst: &Inst, change: CountChange) {
        self.inst_count = self.inst_count.wrapping_add_signed(change as isize);
        match inst {
            Inst::Custom(custom) => self.custom.register(custom.opcode()),
            Inst::CatchPad(_) | Inst::CleanupPad(_) => self.has_funclets = true,
            _ => {}
        }
    }

    /// Gives each candidate to `look`, which returns the steps that it took, until `wanted` uses are found.
    /// `None` if the candidates or the allowance run out first.
    #[inline]
    fn search(
        &self,
        wanted: u32,
        mut candidates: impl Iterator<Item = Slot>,
        mut look: impl FnMut(Slot, &mut Sites) -> usize,
    ) -> Option<Sites> {
        let spent = self.search_steps.0.load(Ordering::Relaxed);
        let allowance = (4 * self.rows.len() + 256).saturating_sub(spent);
        let mut steps = 0;
        let mut found = Sites::new();
        while found.len() < wanted as usize
            && steps < allowance
            && let Some(row) = candidates.next()
        {
            steps += look(row, &mut found);
        }
        debug_assert!(found.len() <= wanted as usize, "a search found more uses than were counted");
        self.search_steps.0.store(spent + steps, Ordering::Relaxed);
        found.sort_unstable_by_key(|&(row, index)| (row, std::cmp::Reverse(index)));
        (found.len() == wanted as usize).then_some(found)
    }

    /// The uses of a result, most of which are in the next few rows.
    pub(super) fn search_uses(&self, value: Value) -> Option<Sites> {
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
    pub(super) fn search_phi_entries(&self, block: BlockId) -> Option<Sites> {
        let wanted = self.blocks.get(self.owner.slot(block)).filter(|row| row.placed)?.phi_entries;
        if wanted == 0 {
            return Some(Sites::new());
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
        self.facts[self.owner.slot(inst)].uses
    }

    /// If nothing names these blocks or their results but their own rows, and the entries for them in the phis of their
    /// successors, those phis. The counts show that with no search and no index.
    pub(crate) fn phis_if_isolated(
        &self,
        blocks: &[BlockId],
        contains: impl Fn(BlockId) -> bool,
    ) -> Option<Vec<InstId>> {
        let is_inside = |value: Value| {
            let segment = value.as_inst().and_then(|inst| self.facts.get(Slot::new(inst.index()))?.segment);
            segment.is_some_and(|segment| contains(self.blocks[segment].segment_block))
        };
        let (mut counted, mut found) = (0u64, 0u64);
        let mut entries_outside = 0i64;
        let mut successors = Vec::new();
        for &block in blocks {
            let row = &self.blocks[self.owner.slot(block)];
            counted += u64::from(row.edges);
            entries_outside += i64::from(row.phi_entries);
            for slot in self.facts.iter_from(row.rows.first) {
                counted += u64::from(self.facts[slot].uses);
                self.row(slot).visit(&mut |reference| match reference {
                    Reference::Value(value) => found += u64::from(is_inside(value)),
                    Reference::Successor(to) if !contains(to) => successors.push(to),
                    Reference::Successor(_) => found += 1,
                    Reference::Incoming(from) => entries_outside -= i64::from(contains(from)),
                    _ => {}
                });
            }
        }
        // A wide phi is not read if its entries for these blocks have been taken out.
        successors.retain(|&to| entries_outside > 0 && self.has_block(to));
        successors.sort_unstable();
        successors.dedup();
        let mut phis = Vec::new();
        for (id, phi) in successors.into_iter().flat_map(|to| self.phis(to)) {
            for entry in phi.incoming.iter().filter(|entry| contains(entry.block.0)) {
                entries_outside -= 1;
                found += u64::from(is_inside(entry.value));
                phis.push(id);
            }
        }
        phis.dedup();
        (found == counted && entries_outside == 0).then_some(phis)
    }

    /// Replaces all the uses of some results in one pass. No replacement is itself replaced.
    pub(crate) fn replace_results(&mut self, replacements: &[(InstId, Value)]) {
        let mut table = SideTable::for_indices(self.rows.len());
        table.extend(replacements.iter().copied());
        let replacement = |value: Value| table.get(value.as_inst()?).copied();
        debug_assert!(replacements.iter().all(|&(_, new)| replacement(new).is_none()), "a replacement is replaced");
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

    /// Whether the counts are those that a pass over all rows gives.
    pub(super) fn has_exact_counts(&self) -> bool {
        let mut uses = vec![0; self.rows.len()];
        let mut edges = vec![0; self.blocks.len()];
        let mut phi_entries = edges.clone();
        for row in &self.rows {
            row.visit(&mut |reference| {
                let count = match reference {
                    Reference::Value(value) => defining_row(value).and_then(|row| uses.get_mut(row.index())),
                    Reference::Successor(block) => edges.get_mut(block.index()),
                    Reference::Incoming(block) => phi_entries.get_mut(block.index()),
                    _ => None,
                };
                count.into_iter().for_each(|count| *count += 1);
            });
        }
        self.facts.rows().iter().map(|row| row.uses).eq(uses)
            && self.blocks.rows().iter().map(|row| row.edges).eq(edges)
            && self.blocks.rows().iter().map(|row| row.phi_entries).eq(phi_entries)
            && self.rows.iter().filter(|row| matches!(row, Row::Inst(_))).count() == self.inst_count
    }

    #[inline]
    #[track_caller]
    pub(super) fn has_edges_to(&self, block: BlockId) -> bool {
        self.blocks.get(self.owner.slot(block)).is_some_and(|row| row.edges != 0)
    }
}
