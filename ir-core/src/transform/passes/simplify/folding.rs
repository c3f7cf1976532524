//! Folding instructions, phis and terminators until none is left to fold.
//!
//! A worklist holds the instructions whose operands have changed. A block's *rank* is its index in reverse post-order.
//! When a terminator folds, the blocks that this kills are *cut off* at once: they leave all phis and branch only to
//! themselves, so that folding goes on without a search of the whole region. Each time the worklist is empty, one
//! *sweep* erases the unreachable blocks. Only irreducible loops need more than one sweep, so the cost is near-linear.

use hashbrown::{HashMap, HashSet};

use super::terminators::{branch_to, known_target, remove_phi_entries};
use crate::edit::FunctionMut;
use crate::inst::{Inst, Phi, Unreachable};
use crate::ir::{BlockId, Edge, InstId, Position, Value};
use crate::storage::side_table::IdSet;
use crate::transform::fold::fold;

/// A phi with more entries than this waits until nothing else is pending, so that it is not read again for each
/// entry that folds.
const WIDE_PHI: usize = 32;

/// What [`fold_region`] did.
#[derive(Clone, Debug, Default)]
pub struct FoldedRegion {
    /// The value that replaced each folded instruction. That value may have been replaced or erased in turn.
    pub(super) replaced: HashMap<InstId, Value>,
    pub(super) branches: usize,
}

impl FoldedRegion {
    /// How many instructions were replaced by a value.
    pub fn folded_insts(&self) -> usize {
        self.replaced.len()
    }

    /// How many terminators became a `br` to one block.
    pub fn folded_branches(&self) -> usize {
        self.branches
    }

    /// The value that stands for another after the folding: itself, or the end of its chain of replacements. It may
    /// have been erased with a dead block. The chain is shortened for the next query.
    pub fn replacement(&mut self, value: Value) -> Value {
        let mut end = value;
        while let Some(&next) = end.as_inst().and_then(|inst| self.replaced.get(&inst)) {
            end = next;
        }
        let mut link = value;
        while let Some(next) = link.as_inst().and_then(|inst| self.replaced.get_mut(&inst)) {
            link = std::mem::replace(next, end);
        }
        end
    }
}

struct Folder<'f, 'm> {
    function: &'f mut FunctionMut<'m>,
    blocks: &'f [BlockId],
    /// Filled when the first terminator folds.
    ranks: HashMap<BlockId, usize>,
    /// The worklist as two stacks, and as a set.
    pending: Vec<InstId>,
    wide_phis: Vec<InstId>,
    queued: HashSet<InstId>,
    folded: FoldedRegion,
    needs_sweep: bool,
    cut_off: HashSet<BlockId>,
}

/// [Folds](crate::fold()) `insts`, which may be phis and [terminators](super::fold_terminator), and then each
/// instruction whose operands that changes. Erases those of `blocks` that become unreachable.
///
/// `blocks` must be in reverse post-order, and only the first may have predecessors outside them; neither is checked.
/// It is fastest if `insts` are in that order too, as a chain of replacements then moves each use once. A dead block
/// stays as an `unreachable` if its address is in use or it is in `pinned`.
pub fn fold_region(
    function: &mut FunctionMut<'_>,
    blocks: &[BlockId],
    mut insts: Vec<InstId>,
    pinned: &IdSet<BlockId>,
) -> FoldedRegion {
    let function = &mut *function.keep_attrs();
    insts.reverse();
    let queued = insts.iter().copied().collect();
    let (ranks, wide_phis, folded, cut_off) = Default::default();
    let mut folder =
        Folder { function, blocks, ranks, pending: insts, wide_phis, queued, folded, needs_sweep: false, cut_off };
    loop {
        while let Some(inst) = folder.pending.pop().or_else(|| folder.wide_phis.pop()) {
            folder.queued.remove(&inst);
            folder.visit(inst);
        }
        if !std::mem::take(&mut folder.needs_sweep) {
            return folder.folded;
        }
        let phis = sweep(folder.function, blocks, pinned);
        folder.queue(phis);
    }
}

/// The one value that a phi has besides itself.
fn only_value(id: InstId, phi: &Phi) -> Option<Value> {
    let mut values = phi.incoming.iter().map(|entry| entry.value).filter(|&value| value != id);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// Erases those of `blocks` that the first does not lead to. Returns the phis that lost an entry.
///
/// A block whose address is in use stays as an `unreachable`, so that nothing outside the function changes.
pub(super) fn sweep(function: &mut FunctionMut<'_>, blocks: &[BlockId], pinned: &IdSet<BlockId>) -> Vec<InstId> {
    let (mut pending, mut reached) = (vec![blocks[0]], HashSet::new());
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    let mut dead = Vec::new();
    for &block in blocks {
        if reached.contains(&block) || !function.has_block(block) {
            continue;
        }
        if !pinned.contains(block) && !function.is_address_taken(block) {
            dead.push(block);
        } else if function.block_insts(block).any(|inst| function.get::<Unreachable>(inst).is_none()) {
            dead.push(function.split_off(Position::Start(block), ""));
            function.insert(Position::End(block), Unreachable::new());
        }
    }
    let phis = dead.iter().flat_map(|&block| function.phi_entries_from(block)).map(|(phi, _)| phi).collect();
    function.erase_blocks(&dead).expect("only unreachable code uses unreachable code");
    phis
}

impl Folder<'_, '_> {
    fn queue(&mut self, insts: Vec<InstId>) {
        for inst in insts.into_iter().filter(|&inst| self.queued.insert(inst)) {
            let is_wide = self.function.has_inst(inst)
                && self.function.get::<Phi>(inst).is_some_and(|phi| phi.incoming.len() > WIDE_PHI);
            if is_wide { self.wide_phis.push(inst) } else { self.pending.push(inst) }
        }
    }

    fn rank(&self, block: BlockId) -> usize {
        self.ranks.get(&block).copied().unwrap_or(usize::MAX)
    }

    fn visit(&mut self, id: InstId) {
        if !self.function.has_inst(id) {
            return;
        }
        let value = match self.function.inst(id) {
            Inst::Phi(phi) => only_value(id, phi),
            inst if inst.opcode().is_terminator() => return self.visit_terminator(id),
            inst => {
                let inst = inst.clone();
                fold(self.function, &inst)
            }
        };
        // Code that has just become unreachable may fold to itself.
        if let Some(value) = value.filter(|&value| value != id) {
            self.queue(self.function.users(id).collect());
            self.function.replace_and_erase(id, value);
            self.folded.replaced.insert(id, value);
        }
    }

    fn visit_terminator(&mut self, id: InstId) {
        let Some(target) = known_target(self.function, id) else { return };
        if self.ranks.is_empty() {
            self.ranks = self.blocks.iter().copied().zip(0..).collect();
        }
        let from = self.function.block_of(id);
        let is_forward = |to| self.rank(to) > self.rank(from);
        let abandoned = self.function.successors(from).filter(|&to| to != target && is_forward(to)).collect();
        let is_back_edge = !is_forward(target);
        let phis = branch_to(self.function, id, target, is_back_edge);
        self.queue(phis);
        self.folded.branches += 1;
        self.needs_sweep = true;
        self.cut_off_dead(abandoned);
    }

    /// Cuts off the suspects that have just died, and the blocks that die with them.
    fn cut_off_dead(&mut self, mut suspects: Vec<BlockId>) {
        while let Some(suspect) = suspects.pop() {
            for block in self.dead_with(suspect).unwrap_or_default() {
                self.cut_off.insert(block);
                let phis = remove_phi_entries(self.function, block, None);
                self.queue(phis);
                let terminator = self.function.terminator(block).expect("a block ends with a terminator");
                let successors: Vec<BlockId> = self.function.successors(block).collect();
                for (index, to) in successors.into_iter().enumerate() {
                    self.function.set_successor(Edge { terminator, index }, block);
                    if self.rank(to) > self.rank(suspect) {
                        suspects.push(to);
                    }
                }
            }
        }
    }

    /// A block and all the blocks that lead to it, if they are newly dead. The search gives up at a block of a lower
    /// rank, so the dead blocks of an irreducible loop may be left for the sweep.
    fn dead_with(&self, suspect: BlockId) -> Option<Vec<BlockId>> {
        if self.cut_off.contains(&suspect) {
            return None;
        }
        let (mut region, mut next) = (vec![suspect], 0);
        let mut seen = HashSet::<_>::from([suspect]);
        while let Some(&block) = region.get(next) {
            for from in self.function.predecessors(block) {
                if self.rank(from) < self.rank(suspect) {
                    return None;
                }
                if seen.insert(from) {
                    region.push(from);
                }
            }
            next += 1;
        }
        Some(region)
    }
}
