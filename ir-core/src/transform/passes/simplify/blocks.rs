//! Doing without blocks: those that follow one other, and those that only branch.

use super::folding::{branch_to, only_target};
use crate::analysis::Cfg;
use crate::edit::FunctionMut;
use crate::inst::{Br, Branch, Inst, Phi};
use crate::ir::{AttachmentsId, BlockId, Body, Edge, InstId, Item, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::storage::side_table::IdSet;
use crate::traits::Operands;

/// Each edge that is led past a block takes an entry in each phi of the next, so there may be this many at most.
const MAX_PHIS: usize = 32;

/// The unconditional `br` that ends a block, and its target.
fn jump(body: &Body, block: BlockId) -> Option<(InstId, BlockId)> {
    let terminator = body.terminator(block)?;
    let Branch::Always(target) = body.get::<Br>(terminator)?.branch else { return None };
    Some((terminator, target.0))
}

/// Joins each block that only one `br` leads to to the block of that. With `order` in reverse post-order a chain is
/// joined from its head, so that phis after it are changed once.
pub(super) fn join_chains(function: &mut FunctionMut<'_>, order: &[BlockId]) {
    // A `convergence.loop` must stay the first convergent call of its block.
    let hearts = function.module().intrinsic_declarations(Intrinsic::ExperimentalConvergenceLoop);
    let with_heart: IdSet<BlockId> =
        hearts.flat_map(|heart| function.users(heart)).map(|call| function.block_of(call)).collect();
    for &block in order {
        while let Some((branch, next)) = function.has_block(block).then(|| jump(function, block)).flatten()
            && function.edges_to(next).nth(1).is_none()
            && function.phis(next).next().is_none()
            && !with_heart.contains(next)
            && !function.view().is_address_taken(next)
        {
            function.erase(branch).expect("a `br` has no result");
            function.merge_blocks(block, next).expect("its only edge is gone");
        }
    }
}

/// Leads edges past the blocks that hold only a `br`. Returns how many branches this left with one target.
pub(super) fn bypass_empty(function: &mut FunctionMut<'_>) -> usize {
    let (cfg, mut folded) = (Cfg::new(function), 0);
    let order = cfg.reverse_post_order();
    let is_entered_again =
        |&block: &BlockId| cfg.predecessors(block).iter().any(|&from| cfg.rpo_index(from) >= cfg.rpo_index(block));
    let headers: IdSet<BlockId> = order.iter().copied().filter(is_entered_again).collect();
    // Successors first, so that each edge moves once, and a nest of empty branches goes from the inside out.
    for &block in order.iter().rev() {
        let terminator = function.terminator(block).expect("a block ends with a terminator");
        if let Some(target) = only_target(function.inst(terminator)) {
            let condition = function.inst(terminator).operand(0);
            branch_to(function, terminator, target, headers.contains(target));
            erase_if_dead(function, condition);
            folded += 1;
        }
        // Loops keep their headers and latches, which their metadata and the convergence of threads go by.
        if let Some((branch, next)) = jump(function, block)
            && function.block_items(block).next() == Some(Item::Inst(branch))
            && function.attachments(branch) == AttachmentsId::EMPTY
            && block != order[0]
            && !headers.contains(block)
            && !headers.contains(next)
            && !function.view().is_address_taken(block)
        {
            bypass(function, block, next);
        }
    }
    folded
}

fn erase_if_dead(function: &mut FunctionMut<'_>, value: Option<Value>) {
    let mut pending = Vec::from_iter(value);
    while let Some(value) = pending.pop() {
        if let Some(inst) = value.as_inst().filter(|&it| function.has_inst(it) && function.view().is_trivially_dead(it))
        {
            pending.extend(function.erase(inst).expect("nothing uses it").operands());
        }
    }
}

/// Erases an empty block, if all its edges can go to `next` instead.
fn bypass(function: &mut FunctionMut<'_>, block: BlockId, next: BlockId) {
    // Nothing says what else another terminator asks of its successors.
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
