//! Keeping a profile true of an unrolled loop.
//!
//! Branch weights are probabilities, so a test that every copy keeps needs no change. What does change is the weight of
//! a test that stands for several, the counts of calls, and the trip count.

use ir_core::analysis::CountedExit;
use ir_core::attachments::BranchWeights;
use ir_core::inst::Br;
use ir_core::spec::attachments::{AttachmentKind, LoopProperty};
use ir_core::{FunctionMut, FunctionRef, InstId, Operands};

use super::plan::Planned;
use crate::abi::call_counts::scale_call;
use crate::region::Region;
use crate::region::properties::LoopProperties;

/// The trip count that a loop states, or else that the weights of its one latch imply.
pub(super) fn estimated_trip_count(
    function: FunctionRef<'_>,
    planned: &Planned,
    properties: &LoopProperties,
) -> Option<u64> {
    if let Some(stated) = properties.number(function.module(), LoopProperty::EstimatedTripCount) {
        return Some(stated);
    }
    let &[latch] = &planned.holders[..] else { return None };
    let exit = function.get::<Br>(latch)?.successors().position(|to| !planned.region.contains(to))?;
    let weights: [u64; 2] = function.attached::<BranchWeights>(latch)?.weights.try_into().ok()?;
    let (leaves, stays) = (weights[exit], weights[1 - exit]);
    Some(stays.saturating_add(leaves / 2).checked_div(leaves)?.saturating_add(1))
}

/// Gives the one test that is left of `count` the weights that keep the loop's total.
///
/// The copies up to this test run each time that it does, and the later ones each time that it stays in the loop.
pub(super) fn reweigh_remaining_test(function: &mut FunctionMut<'_>, test: InstId, exit: &CountedExit, count: usize) {
    let Some(mut profile) = function.attached::<BranchWeights>(test).filter(|it| it.weights.len() == 2) else { return };
    let count = count as u128;
    let leaves = u128::from(profile.weights[exit.edge.index]);
    let stays = u128::from(profile.weights[1 - exit.edge.index]);
    let in_whole_rings = stays.saturating_sub(leaves * (exit.iteration % count));
    // Small weights would lose too much to rounding.
    let scale = if in_whole_rings % count == 0 { 1 } else { count };
    let fit = |weight: u128| u64::try_from(weight).unwrap_or(u64::MAX);
    profile.weights[exit.edge.index] = fit(leaves * scale);
    profile.weights[1 - exit.edge.index] = fit(in_whole_rings * scale / count).max(stays.min(1) as u64);
    function.attach(test, profile);
}

/// The calls that have a profile.
pub(super) fn counted_calls<'a>(function: FunctionRef<'a>, region: &'a Region) -> impl Iterator<Item = InstId> + 'a {
    region.insts(function.body()).filter(move |&inst| {
        function.inst(inst).call_site().is_some() && function.attachment(inst, AttachmentKind::Prof).is_some()
    })
}

/// Divides the counts of a call among those of its copies that are left.
pub(super) fn share_call_counts(function: &mut FunctionMut<'_>, copies: &[InstId]) {
    let left: Vec<InstId> = copies.iter().copied().filter(|&call| function.has_inst(call)).collect();
    left.iter().for_each(|&call| scale_call(function, call, 1, left.len() as u64));
}
