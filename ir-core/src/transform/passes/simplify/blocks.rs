//! Merges a block into its only predecessor, and bypasses empty blocks.

use super::terminators::{branch_to, known_target};
use crate::analysis::Cfg;
use crate::edit::FunctionMut;
use crate::inst::{Br, Branch, Inst, Phi};
use crate::ir::{AttachmentsId, BlockId, Body, Edge, FunctionId, InstId, Item, Module, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::storage::side_table::IdSet;
use crate::traits::Operands;

/// The most phis that the successor of a bypassed block may have, since each moved edge adds an entry to each of them.
const MAX_PHIS: usize = 32;

/// The unconditional `br` that ends a block, and its target.
fn jump(body: &Body, block: BlockId) -> Option<(InstId, BlockId)> {
    let terminator = body.terminator(block)?;
    let Branch::Always(target) = body.get::<Br>(terminator)?.branch else { return None };
    Some((terminator, target.0))
}

/// Whether a block may be merged into its predecessor, given that an unconditional `br` is the only way into it.
///
/// It may not if its address is in use, or if it calls `llvm.experimental.convergence.loop`, which must stay the first
/// convergent call of its block. `body` is that of `function`, or a [shared](Module::shared_body) earlier state of it.
#[inline]
pub fn can_merge_into_predecessor(module: &Module, function: FunctionId, body: &Body, block: BlockId) -> bool {
    let heart = Intrinsic::ExperimentalConvergenceLoop;
    let has_heart = module.intrinsic_declarations(heart).next().is_some()
        && body.block_insts(block).any(|inst| body.inst(inst).intrinsic(module) == Some(heart));
    !has_heart && !module.function(function).is_address_taken(block)
}

/// Merges each block into its only predecessor, where that is one of `blocks` and ends with an unconditional `br`.
/// Calls `on_merge` with each erased block and the block that took its code.
///
/// A block stays if it has phis, is in `pinned` or [cannot be merged](can_merge_into_predecessor). With `blocks` in
/// reverse post-order a chain is merged from its head, so the phis after it change only once. Erased `blocks` are
/// skipped.
#[doc(alias = "MergeBlockIntoPredecessor")]
pub fn merge_chains(
    function: &mut FunctionMut<'_>,
    blocks: &[BlockId],
    pinned: &IdSet<BlockId>,
    mut on_merge: impl FnMut(BlockId, BlockId),
) {
    let function = &mut *function.keep_attrs();
    for &block in blocks {
        while function.has_block(block)
            && let Some((branch, next)) = jump(function, block)
            && next != block
            && function.edges_to(next).nth(1).is_none()
            && function.phis(next).next().is_none()
            && !pinned.contains(next)
            && can_merge_into_predecessor(function.module(), function.id(), function, next)
        {
            function.erase(branch).expect("a `br` has no result");
            function.merge_blocks(block, next).expect("its only edge is gone");
            on_merge(next, block);
        }
    }
}

/// Bypasses the blocks that hold only a `br`. Returns how many terminators this left with one target, and so folded.
pub(super) fn bypass_empty(function: &mut FunctionMut<'_>) -> usize {
    let cfg = Cfg::new(function);
    let mut folded = 0;
    let order = cfg.reverse_post_order();
    let has_back_edge =
        |&block: &BlockId| cfg.predecessors(block).iter().any(|&from| cfg.rpo_index(from) >= cfg.rpo_index(block));
    let headers: IdSet<BlockId> = order.iter().copied().filter(has_back_edge).collect();
    // Successors first, so that each edge moves once, and a nest of empty branches goes from the inside out.
    for &block in order.iter().rev() {
        let terminator = function.terminator(block).expect("a block ends with a terminator");
        if let Some(target) = known_target(function, terminator) {
            let condition = function.inst(terminator).operand(0);
            branch_to(function, terminator, target, headers.contains(target));
            erase_if_dead(function, condition);
            folded += 1;
        }
        // Loops keep their headers and latches, since loop metadata and convergence depend on them.
        if let Some((branch, next)) = jump(function, block)
            && function.block_items(block).next() == Some(Item::Inst(branch))
            && function.attachments(branch) == AttachmentsId::EMPTY
            && block != order[0]
            && !headers.contains(block)
            && !headers.contains(next)
            && !function.is_address_taken(block)
        {
            bypass(function, block, next);
        }
    }
    folded
}

fn erase_if_dead(function: &mut FunctionMut<'_>, value: Option<Value>) {
    let mut pending = Vec::from_iter(value);
    while let Some(value) = pending.pop() {
        if let Some(inst) = value.as_inst().filter(|&it| function.has_inst(it) && function.is_trivially_dead(it)) {
            pending.extend(function.erase(inst).expect("nothing uses it").operands());
        }
    }
}

/// Erases an empty block, if all its edges can go to `next` instead.
fn bypass(function: &mut FunctionMut<'_>, block: BlockId, next: BlockId) {
    // Any other terminator may have rules of its own for its successors.
    let can_move =
        |edge: Edge| matches!(function.inst(edge.terminator), Inst::Br(_) | Inst::Switch(_) | Inst::Invoke(_));
    if function.phis(next).nth(MAX_PHIS).is_some() || !function.edges_to(block).all(can_move) {
        return;
    }
    let value_at = |(phi, index): (InstId, usize)| {
        (phi, function.get::<Phi>(phi).expect("only a phi has entries").incoming[index].value)
    };
    let mut edges: Vec<Edge> = function.edges_to(block).collect();
    edges.sort_unstable();
    let entries: Vec<(InstId, usize)> = function.phi_entries_from(block).collect();
    let values: Vec<(InstId, Value)> = entries.iter().copied().map(value_at).collect();
    // A phi has one value for all the edges from one block.
    let agrees = |parallel: &[Edge]| {
        let known = function.entries_for_edge(function.block_of(parallel[0].terminator), next);
        known.into_iter().all(|entry| values.contains(&value_at(entry)))
    };
    if !entries.is_empty() && !edges.chunk_by(|left, right| left.terminator == right.terminator).all(agrees) {
        return;
    }
    for (count, &edge) in edges.iter().enumerate() {
        let from = function.block_of(edge.terminator);
        function.set_successor(edge, next);
        if count == 0 {
            entries.iter().for_each(|&(phi, index)| function.set_incoming_block(phi, index, from));
        } else {
            values.iter().for_each(|&(phi, value)| function.add_incoming(phi, value, from));
        }
    }
    function.erase_blocks(&[block]).expect("no edge leads to it");
}
