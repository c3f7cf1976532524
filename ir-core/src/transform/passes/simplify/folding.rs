//! Folding instructions, phis and branches until none is left to fold. A pruned copy is finished by this too.

use hashbrown::{HashMap, HashSet};

use crate::edit::FunctionMut;
use crate::inst::{Br, Branch, Inst, Phi, Unreachable};
use crate::ir::{AttachmentsId, BlockId, Constant, Edge, InstId, Module, Position, Value};
use crate::spec::attachments::AttachmentKind;
use crate::traits::Operands;
use crate::transform::fold::fold;

#[derive(Debug, Default)]
pub struct Folded {
    /// What took the place of each instruction, which may have been replaced or erased in turn.
    pub replaced: HashMap<InstId, Value>,
    pub branches: usize,
}

struct Folder<'f, 'm, R> {
    function: &'f mut FunctionMut<'m>,
    rank: R,
    /// A stack, and the same as a set.
    pending: Vec<InstId>,
    queued: HashSet<InstId>,
    folded: Folded,
    lost_edges: bool,
    /// Dead blocks that wait to be erased, and lead only to themselves.
    cut_off: HashSet<BlockId>,
}

/// Folds `insts`, and all that follows from them, and takes what can then no longer run out of `blocks`.
///
/// `blocks` starts with their entry, which has the lowest `rank`. It is fastest if `insts` and the ranks are in reverse
/// post-order, as a chain of replacements then moves each use once.
pub fn fold_all(
    function: &mut FunctionMut<'_>,
    blocks: &mut Vec<BlockId>,
    mut insts: Vec<InstId>,
    rank: impl Fn(BlockId) -> usize,
) -> Folded {
    let function = &mut *function.keep_attrs();
    insts.reverse();
    let (queued, folded, cut_off) = (insts.iter().copied().collect(), Folded::default(), HashSet::new());
    let mut folder = Folder { function, rank, pending: insts, queued, folded, lost_edges: false, cut_off };
    loop {
        while let Some(inst) = folder.pending.pop() {
            folder.queued.remove(&inst);
            folder.revisit(inst);
        }
        if !std::mem::take(&mut folder.lost_edges) {
            return folder.folded;
        }
        let phis = drop_unreachable(folder.function, blocks);
        folder.queue(phis);
    }
}

/// The value that picks the successor of a `br` or a `switch`.
pub fn selector(terminator: &Inst) -> Option<Value> {
    if matches!(terminator, Inst::Br(_) | Inst::Switch(_)) { terminator.operand(0) } else { None }
}

/// The one block that a `br` or a `switch` goes to when its selector is `value`, a value of `module`.
/// `case_is` says whether one of its cases is that value.
pub fn decided_target(
    module: &Module,
    terminator: &Inst,
    value: Value,
    case_is: impl Fn(Value) -> bool,
) -> Option<BlockId> {
    let Constant::Int(number) = module.constant(value)? else { return None };
    match terminator {
        Inst::Br(br) => match br.branch {
            Branch::If { if_true, if_false, .. } => Some(if number.is_zero() { if_false.0 } else { if_true.0 }),
            Branch::Always(target) => Some(target.0),
        },
        Inst::Switch(switch) => {
            Some(switch.cases.iter().find(|case| case_is(case.value)).map_or(switch.default, |case| case.target).0)
        }
        _ => None,
    }
}

/// The block that a conditional `br` or a `switch` goes to whatever its selector is.
pub(super) fn only_target(terminator: &Inst) -> Option<BlockId> {
    let first = selector(terminator).and(terminator.successors().next())?;
    terminator.successors().all(|other| other == first).then_some(first)
}

/// The one value that a phi has besides itself.
fn only_value(id: InstId, phi: &Phi) -> Option<Value> {
    let mut values = phi.incoming.iter().map(|entry| entry.value).filter(|&value| value != id);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// Makes a terminator a `br` to one of its successors. Returns the phis that lost an entry.
pub(super) fn branch_to(
    function: &mut FunctionMut<'_>,
    id: InstId,
    target: BlockId,
    is_back_edge: bool,
) -> Vec<InstId> {
    let phis = remove_entries(function, function.block_of(id), Some(target));
    let kind = AttachmentKind::Loop.keyword();
    let loop_id = function.view().attachment(id, kind).filter(|_| is_back_edge);
    function.replace(id, Br::to(target));
    // Weights and the like spoke of the edges that are gone.
    function.set_attachments(id, AttachmentsId::EMPTY);
    if loop_id.is_some() {
        function.set_attachment(id, kind, loop_id);
    }
    phis
}

/// Takes a block out of all phis, but for one entry in each of `target`'s. Returns those that lost an entry.
fn remove_entries(function: &mut FunctionMut<'_>, from: BlockId, target: Option<BlockId>) -> Vec<InstId> {
    let mut kept = HashSet::new();
    let mut entries: Vec<_> = function.phi_entries_from(from).collect();
    // From the back, since removing an entry moves the last one into its place.
    entries.sort_unstable_by(|left, right| right.cmp(left));
    entries.retain(|&(phi, _)| Some(function.block_of(phi)) != target || !kept.insert(phi));
    entries.iter().for_each(|&(phi, index)| function.swap_remove_incoming(phi, index));
    entries.into_iter().map(|(phi, _)| phi).collect()
}

/// Erases those of `blocks` that the first does not lead to. Returns the phis that lost an entry.
///
/// One whose address is in use stays as an `unreachable`, so that nothing outside the function changes.
pub(super) fn drop_unreachable(function: &mut FunctionMut<'_>, blocks: &mut Vec<BlockId>) -> Vec<InstId> {
    let (mut pending, mut reached) = (vec![blocks[0]], HashSet::new());
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    let mut dead = Vec::new();
    blocks.retain(|&block| {
        if reached.contains(&block) {
            return true;
        }
        if !function.view().is_address_taken(block) {
            dead.push(block);
            return false;
        }
        if function.block_insts(block).any(|inst| function.get::<Unreachable>(inst).is_none()) {
            dead.push(function.split_off(Position::Start(block), ""));
            function.insert(Position::End(block), Unreachable::new());
        }
        true
    });
    let phis = dead.iter().flat_map(|&block| function.phi_entries_from(block)).map(|(phi, _)| phi).collect();
    function.erase_blocks(&dead).expect("only unreachable code uses unreachable code");
    phis
}

impl<R: Fn(BlockId) -> usize> Folder<'_, '_, R> {
    fn queue(&mut self, insts: Vec<InstId>) {
        self.pending.extend(insts.into_iter().filter(|&inst| self.queued.insert(inst)));
    }

    fn revisit(&mut self, id: InstId) {
        if !self.function.has_inst(id) {
            return;
        }
        let value = match self.function.inst(id) {
            Inst::Phi(phi) => only_value(id, phi),
            inst if inst.opcode().is_terminator() => return self.fold_terminator(id),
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

    fn fold_terminator(&mut self, id: InstId) {
        let (inst, module) = (self.function.inst(id), self.function.module());
        let decided = match inst {
            Inst::Custom(_) => inst.clone().fold_successor(self.function.module_mut()),
            Inst::IndirectBr(jump) => match module.constant(jump.address) {
                Some(&Constant::BlockAddress { function, block }) if function == self.function.id() => {
                    inst.successors().find(|&listed| listed == block)
                }
                _ => None,
            },
            _ => selector(inst)
                .and_then(|value| decided_target(module, inst, value, |case| case == value))
                .or_else(|| only_target(inst)),
        };
        let Some(target) = decided else { return };
        let from = self.function.block_of(id);
        let is_later = |to| (self.rank)(to) > (self.rank)(from);
        let left = self.function.successors(from).filter(|&to| to != target && is_later(to)).collect();
        let phis = branch_to(self.function, id, target, !is_later(target));
        self.queue(phis);
        self.folded.branches += 1;
        self.lost_edges = true;
        self.cut_off_dead(left);
    }

    /// Takes away the edges of blocks that have just died, so that folding goes on without a sweep of all blocks
    /// for each branch.
    fn cut_off_dead(&mut self, mut suspects: Vec<BlockId>) {
        while let Some(suspect) = suspects.pop() {
            for block in self.dead_with(suspect).unwrap_or_default() {
                self.cut_off.insert(block);
                let phis = remove_entries(self.function, block, None);
                self.queue(phis);
                let terminator = self.function.terminator(block).expect("a block ends with a terminator");
                let successors: Vec<BlockId> = self.function.successors(block).collect();
                for (index, to) in successors.into_iter().enumerate() {
                    self.function.set_successor(Edge { terminator, index }, block);
                    suspects.extend(((self.rank)(to) > (self.rank)(suspect)).then_some(to));
                }
            }
        }
    }

    /// A block and all that lead to it, if they are newly dead. The search gives up at a block of a lower rank. What
    /// it misses in an irreducible loop is left for the sweep.
    fn dead_with(&self, suspect: BlockId) -> Option<Vec<BlockId>> {
        if self.cut_off.contains(&suspect) {
            return None;
        }
        let (mut region, mut seen, mut next) = (vec![suspect], HashSet::<_>::from([suspect]), 0);
        while let Some(&block) = region.get(next) {
            for from in self.function.predecessors(block) {
                if (self.rank)(from) < (self.rank)(suspect) {
                    return None;
                }
                region.extend(seen.insert(from).then_some(from));
            }
            next += 1;
        }
        Some(region)
    }
}
