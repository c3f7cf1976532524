//! What can only be folded once all edges are known: the phis of loops, and all that follows from them.

use hashbrown::{HashMap, HashSet};
use ir_core::inst::{Br, Phi};
use ir_core::{AttachmentsId, BlockId, Edge, FunctionMut, Inst, InstId, Module, Operands, Value};

use super::{decided_target, selector};
use crate::{ClonedCode, ValueMap, fold};

/// A copy as the walk leaves it.
pub(crate) struct RawCopy {
    pub(super) blocks: Vec<BlockId>,
    pub(super) phis: Vec<InstId>,
    pub(super) simplified: Vec<InstId>,
}

struct Cleanup<'m> {
    function: FunctionMut<'m>,
    pending: Vec<InstId>,
    replaced: HashMap<InstId, Value>,
    lost_edges: bool,
    /// Dead blocks that wait to be erased, and lead only to themselves.
    cut_off: HashSet<BlockId>,
}

impl RawCopy {
    pub fn clean_up(self, module: &mut Module, map: &mut ValueMap) -> ClonedCode {
        let Self { mut blocks, mut phis, mut simplified } = self;
        // First to last, so that a chain of phis moves each use once.
        phis.reverse();
        let mut cleanup = Cleanup {
            function: module.edit(map.destination()),
            pending: phis,
            replaced: HashMap::new(),
            lost_edges: false,
            cut_off: HashSet::new(),
        };
        loop {
            while let Some(inst) = cleanup.pending.pop() {
                cleanup.revisit(inst);
            }
            if !std::mem::take(&mut cleanup.lost_edges) {
                break;
            }
            cleanup.drop_unreachable(&mut blocks);
        }
        let Cleanup { function, mut replaced, .. } = cleanup;
        if !replaced.is_empty() {
            let value = |old: Value, new: Value| {
                let latest = latest(&mut replaced, new);
                simplified.extend(old.as_inst().filter(|_| latest != new));
                latest.as_inst().is_none_or(|inst| function.has_inst(inst)).then_some(latest)
            };
            map.revise(value, |block| function.has_block(block).then_some(block));
        }
        simplified.sort_unstable();
        ClonedCode::of(function.view(), blocks).with_simplified(simplified)
    }
}

/// The end of a chain of replacements, which is shortened for the next query.
fn latest(replaced: &mut HashMap<InstId, Value>, first: Value) -> Value {
    let chain: Vec<Value> =
        std::iter::successors(Some(first), |value| replaced.get(&value.as_inst()?).copied()).collect();
    let (&end, links) = chain.split_last().expect("it starts with the first");
    replaced.extend(links.iter().filter_map(|link| Some((link.as_inst()?, end))));
    end
}

/// The one value that a phi has besides itself.
fn only_value(id: InstId, phi: &Phi) -> Option<Value> {
    let mut values = phi.operands().filter(|&value| value != id);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

impl Cleanup<'_> {
    fn revisit(&mut self, id: InstId) {
        if !self.function.has_inst(id) {
            return;
        }
        let value = match self.function.inst(id) {
            Inst::Phi(phi) => only_value(id, phi),
            inst if inst.opcode().is_terminator() => return self.fold_terminator(id),
            inst => {
                let inst = inst.clone();
                fold(&mut self.function, &inst)
            }
        };
        // Code that has just become unreachable may fold to itself.
        if let Some(value) = value.filter(|&value| value != id) {
            self.pending.extend(self.function.users(id));
            self.function.replace_and_erase(id, value);
            self.replaced.insert(id, value);
        }
    }

    fn fold_terminator(&mut self, id: InstId) {
        let inst = self.function.inst(id);
        let decided = match inst {
            Inst::Custom(_) => inst.clone().fold_successor(self.function.module_mut()),
            _ => selector(inst)
                .and_then(|value| decided_target(self.function.module(), inst, value, |case| case == value)),
        };
        let Some(target) = decided else { return };
        let from = self.function.block_of(id);
        let left = self.function.successors(from).filter(|&to| to != target && to.index() > from.index()).collect();
        self.remove_entries(from, Some(target));
        self.function.replace(id, Br::to(target));
        self.function.set_attachments(id, AttachmentsId::EMPTY);
        self.lost_edges = true;
        self.cut_off_dead(left);
    }

    /// Takes a block out of all phis, but for one entry in each of `target`'s.
    fn remove_entries(&mut self, from: BlockId, target: Option<BlockId>) {
        let mut kept = HashSet::new();
        let mut entries: Vec<_> = self.function.phi_entries_from(from).collect();
        // From the back, since removing an entry moves the last one into its place.
        entries.sort_unstable_by(|left, right| right.cmp(left));
        for (phi, index) in entries {
            if Some(self.function.block_of(phi)) != target || !kept.insert(phi) {
                self.function.swap_remove_incoming(phi, index);
                self.pending.push(phi);
            }
        }
    }

    /// Takes away the edges of blocks that have just died, so that folding goes on without a sweep of the whole copy
    /// for each branch.
    fn cut_off_dead(&mut self, mut suspects: Vec<BlockId>) {
        while let Some(suspect) = suspects.pop() {
            for block in self.dead_with(suspect).unwrap_or_default() {
                self.cut_off.insert(block);
                self.remove_entries(block, None);
                let terminator = self.function.terminator(block).expect("a block ends with a terminator");
                let successors: Vec<BlockId> = self.function.successors(block).collect();
                for (index, to) in successors.into_iter().enumerate() {
                    self.function.set_successor(Edge { terminator, index }, block);
                    suspects.extend((to.index() > suspect.index()).then_some(to));
                }
            }
        }
    }

    /// A block and all that lead to it, if they are newly dead. The walk made blocks in reverse post-order, so the
    /// search gives up at an older one. What it misses in an irreducible loop is left for the sweep.
    fn dead_with(&self, suspect: BlockId) -> Option<Vec<BlockId>> {
        if self.cut_off.contains(&suspect) {
            return None;
        }
        let (mut region, mut seen, mut next) = (vec![suspect], HashSet::<_>::from([suspect]), 0);
        while let Some(&block) = region.get(next) {
            if self.function.view().is_address_taken(block) {
                return None;
            }
            for from in self.function.predecessors(block) {
                if from.index() < suspect.index() {
                    return None;
                }
                region.extend(seen.insert(from).then_some(from));
            }
            next += 1;
        }
        Some(region)
    }

    fn drop_unreachable(&mut self, blocks: &mut Vec<BlockId>) {
        let mut pending = self.function.view().address_taken_blocks();
        pending.push(blocks[0]);
        let mut reached = HashSet::new();
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(self.function.successors(block));
            }
        }
        let dead: Vec<BlockId> = blocks.extract_if(.., |block| !reached.contains(block)).collect();
        self.pending.extend(dead.iter().flat_map(|&block| self.function.phi_entries_from(block)).map(|(phi, _)| phi));
        self.function.erase_blocks(&dead).expect("only unreachable code uses unreachable code");
    }
}
