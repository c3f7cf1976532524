//! The new function's entry count, and the weights of the branch on its result.

use ir_core::attachments::BranchWeights;
use ir_core::{BlockId, Body, FunctionId, FunctionMut, FunctionRef, InstId, MdValue, Module, SideTable, TypeId};

use super::plan::Plan;
use super::survey::Survey;
use crate::abi::call_counts::entry_count;

/// The sum of the weights of a branch that no entry count scales.
const TOTAL_WEIGHT: f64 = (1 << 20) as f64;

pub(super) struct Profile {
    entry_count: Option<u64>,
    /// How often each edge is taken in one call.
    frequencies: SideTable<BlockId, Vec<f64>>,
}

impl Profile {
    /// `None` if there is neither an entry count nor a weight on a branch that picks an exit.
    pub fn of(function: FunctionRef<'_>, plans: &[Plan<'_>]) -> Option<Self> {
        let entry_count = entry_count(function.module(), function.id()).map(|(_, count)| count);
        let has_weights = plans.iter().any(|plan| plan.ways_out() > 1 && has_exit_weights(function, plan));
        (has_weights || entry_count.is_some()).then(|| Self { entry_count, frequencies: function.edge_frequencies() })
    }

    fn edges_from(&self, block: BlockId) -> &[f64] {
        self.frequencies.get(block).map_or(&[], Vec::as_slice)
    }
}

fn has_exit_weights(function: FunctionRef<'_>, plan: &Plan<'_>) -> bool {
    let mut edges = plan.exits.iter().flat_map(|exit| &exit.edges);
    edges.any(|edge| function.attachment(edge.terminator, "prof").is_some())
}

pub(super) fn set_entry_count(module: &mut Module, plan: &Plan<'_>, survey: &Survey<'_>, callee: FunctionId) {
    let Some(profile @ &Profile { entry_count: Some(calls), .. }) = survey.profile.as_ref() else { return };
    let (body, header) = (module.function(survey.function).body(), plan.region.header);
    // The header's edges sum to how often it runs, unless it has none. What does not come from the region enters it.
    let mut entered: f64 = profile.edges_from(header).iter().sum();
    for &block in &plan.region.blocks {
        let edges = body.successors(block).zip(profile.edges_from(block));
        entered -= edges.filter(|&(to, _)| to == header).map(|(_, frequency)| frequency).sum::<f64>();
    }
    let count = module.const_int(TypeId::I64, ((entered * calls as f64).round() as u64).min(u64::MAX - 1));
    let tag = MdValue::String(module.intern_symbol("function_entry_count"));
    let node = module.intern_tuple([tag, count.into()]);
    module.set_global_attachment(callee, "prof", Some(node));
}

/// A weight for each way out, if there is an entry count, or a branch that leaves the region has weights.
pub(super) fn exit_weights(function: &FunctionMut<'_>, plan: &Plan<'_>, survey: &Survey<'_>) -> Option<Vec<u64>> {
    let profile = survey.profile.as_ref().filter(|_| plan.ways_out() > 1)?;
    if profile.entry_count.is_none() && !has_exit_weights(function.view(), plan) {
        return None;
    }
    let body: &Body = function;
    let mut frequencies = vec![0.0; plan.ways_out()];
    for (frequency, exit) in frequencies.iter_mut().zip(&plan.exits) {
        let edges =
            exit.edges.iter().filter_map(|edge| profile.edges_from(body.block_of(edge.terminator)).get(edge.index));
        *frequency = edges.sum();
    }
    let total: f64 = frequencies.iter().sum();
    let counted = profile.entry_count.map(|calls| calls as f64).filter(|&calls| calls * total < f64::from(u32::MAX));
    let scale = counted.unwrap_or(TOTAL_WEIGHT / total);
    let weights: Vec<u64> = frequencies.iter().map(|frequency| (frequency * scale).round() as u64).collect();
    weights.iter().any(|&weight| weight > 0).then_some(weights)
}

pub(super) fn set_weights(function: &mut FunctionMut<'_>, branch: InstId, weights: Option<Vec<u64>>) {
    let Some(mut weights) = weights else { return };
    // A `br` has the exit with the number 1 first.
    if weights.len() == 2 {
        weights.reverse();
    }
    function.attach(branch, BranchWeights::new(weights));
}
