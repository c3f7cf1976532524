//! Copying the iterations of one loop, connecting them in a ring, and deciding their exits.

use ir_core::inst::Br;
use ir_core::passes::trim_folded_branch;
use ir_core::spec::attachments::{AttachmentKind, LoopProperty};
use ir_core::{BlockId, Constant, Edge, FunctionMut, InstId, Intrinsic, Operands, Value};

use super::discriminators::multiply_duplication_factors;
use super::plan::Planned;
use super::profile;
use crate::map::ValueMap;
use crate::region::blocks::{PhiEntry, retain_phi_entries};
use crate::region::iteration::{IterationCopier, back_edges, replace_trivial_phis};
use crate::region::properties::LoopProperties;

/// The iterations of a loop, each of which leads to the next, and the last to the first.
pub(super) struct Ring {
    pub blocks: Vec<BlockId>,
    /// The terminators and phis that are to be folded, if the loop is being removed.
    pub undecided: Vec<InstId>,
    /// For each call that has a profile count, the call and its copies.
    pub counted_calls: Vec<Vec<InstId>>,
    /// The first block of each iteration.
    starts: Vec<BlockId>,
    /// For each counted exit, its terminator in each iteration.
    tests: Vec<Vec<InstId>>,
}

impl Ring {
    /// Unrolls a loop, which must be in LCSSA form if its count is over 1. With a count of 1, it must be one to remove.
    pub fn build(function: &mut FunctionMut<'_>, planned: &Planned, copier: &mut IterationCopier) -> Self {
        let mut ring = Self {
            blocks: planned.region.blocks.clone(),
            undecided: Vec::new(),
            counted_calls: Vec::new(),
            starts: vec![planned.region.blocks[0]],
            tests: planned.exits.iter().map(|exit| vec![exit.edge.terminator]).collect(),
        };
        let properties = LoopProperties::of(function.view(), &planned.holders);
        let estimate = profile::estimated_trip_count(function.view(), planned, &properties);
        // At most the last iteration keeps its latches, so no copy needs an id of its own.
        planned.holders.iter().for_each(|&holder| function.set_attachment(holder, AttachmentKind::Loop, None));
        if planned.count > 1 {
            let last = ring.add_copies(function, planned, copier);
            if !planned.removes {
                let holders: Vec<InstId> = planned.holders.iter().map(|&holder| copy_of(&last, holder)).collect();
                let estimate = estimate.map(|trips| trips.div_ceil(planned.count as u64));
                properties_after(function, properties, estimate).attach(function, &holders);
            }
        }
        ring.decide_exits(function, planned);
        if planned.removes {
            let phis = ring.starts.iter().flat_map(|&start| function.phis(start));
            ring.undecided.extend(phis.map(|(phi, _)| phi));
        } else if function.edges_to(ring.starts[1]).nth(1).is_none() {
            ring.starts[1..].iter().for_each(|&start| replace_trivial_phis(function, start));
        }
        ring
    }

    /// Makes and connects all iterations but the first. Returns the map of the last.
    fn add_copies(
        &mut self,
        function: &mut FunctionMut<'_>,
        planned: &Planned,
        copier: &mut IterationCopier,
    ) -> ValueMap {
        let region = &planned.region;
        let header = region.blocks[0];
        let back_edges = back_edges(function, region);
        let carried = PhiEntry::leaving(function, region, |block| block == header);
        let leaving = PhiEntry::leaving(function, region, |block| !region.contains(block));
        let is_heart = |&inst: &InstId| {
            function.inst(inst).intrinsic(function.module()) == Some(Intrinsic::ExperimentalConvergenceLoop)
        };
        let heart = function.block_insts(header).find(is_heart);
        self.counted_calls = profile::counted_calls(function.view(), region).map(|call| vec![call]).collect();
        multiply_duplication_factors(function, region, planned.count);

        let redirect = |function: &mut FunctionMut<'_>, iteration: &ValueMap, to: BlockId| {
            for edge in &back_edges {
                function.set_successor(Edge { terminator: copy_of(iteration, edge.terminator), ..*edge }, to);
            }
        };
        let mut after = function.block_of(back_edges[back_edges.len() - 1].terminator);
        // An empty map stands for the original, which must stay as it is until the last copy has been made.
        let original = ValueMap::new(function.id(), function.id());
        let mut previous = original.clone();
        for iteration in 1..planned.count {
            let suffix = format!(".{iteration}");
            let (copies, map) = copier.copy(function, region, &leaving, suffix.as_bytes(), Some(after));
            let start = copies.blocks[0];
            retain_phi_entries(function, start, |_| false);
            carried.iter().for_each(|entry| entry.add_to(function, copy_of(&map, entry.phi), &previous));
            if iteration > 1 {
                redirect(function, &previous, start);
            }
            // A cycle has one heart, in its header.
            if let Some(heart) = heart {
                function.replace_and_erase(copy_of(&map, heart), heart);
            }
            for copies in self.tests.iter_mut().chain(&mut self.counted_calls) {
                copies.push(copy_of(&map, copies[0]));
            }
            self.starts.push(start);
            after = copies.blocks[copies.blocks.len() - 1];
            self.blocks.extend(copies.blocks);
            previous = map;
        }
        redirect(function, &original, self.starts[1]);
        redirect(function, &previous, header);
        retain_phi_entries(function, header, |from| !region.contains(from));
        carried.iter().for_each(|entry| entry.add_to(function, entry.phi, &previous));
        previous
    }

    /// An exit that iteration `n` takes is not taken before, and iteration `n` runs in copy `n % count`.
    fn decide_exits(&mut self, function: &mut FunctionMut<'_>, planned: &Planned) {
        let count = planned.count as u128;
        for (exit, tests) in planned.exits.iter().zip(&self.tests) {
            let is_reached = !planned.removes || exit.iteration < count;
            let taken_in = is_reached.then_some((exit.iteration % count) as usize);
            // A `switch` may have several ways to stay in the loop.
            if exit.is_exact && function.get::<Br>(tests[0]).is_some() {
                for (index, &test) in tests.iter().enumerate() {
                    if Some(index) != taken_in {
                        remove_edge(function, Edge { terminator: test, ..exit.edge }, self.starts[0]);
                    } else if !planned.removes {
                        profile::reweigh_remaining_test(function, test, exit, planned.count);
                    }
                }
            }
            if let Some(test) = taken_in.filter(|_| planned.removes).map(|index| tests[index]) {
                let old = function.inst(test).operand(0).expect("it has a condition");
                let ty = function.type_of(old);
                let condition = function.module_mut().intern_constant(ty, Constant::Int(exit.condition.clone()));
                function.set_operand(test, 0, condition);
                erase_if_dead(function, old);
                self.undecided.push(test);
            }
        }
    }
}

/// The copy of an instruction in an iteration, where an empty map stands for the original.
fn copy_of(iteration: &ValueMap, inst: InstId) -> InstId {
    iteration.inst(inst).unwrap_or(inst)
}

/// The properties of a loop that has been unrolled and is still a loop.
fn properties_after(function: &mut FunctionMut<'_>, mut old: LoopProperties, estimate: Option<u64>) -> LoopProperties {
    let module = function.module_mut();
    let followups = old.followups(module, &[LoopProperty::UnrollFollowupAll, LoopProperty::UnrollFollowupUnrolled]);
    let mut new = followups.unwrap_or_else(|| {
        old.remove_with_prefix(module, LoopProperty::UNROLL_PREFIX);
        old.set(module, LoopProperty::UnrollDisable, None);
        old
    });
    if let Some(trips) = estimate {
        new.set(module, LoopProperty::EstimatedTripCount, Some(trips.try_into().unwrap_or(u32::MAX)));
    }
    new
}

/// Makes a conditional `br` always take its other edge.
fn remove_edge(function: &mut FunctionMut<'_>, edge: Edge, header: BlockId) {
    let branch = edge.terminator;
    let (abandoned, kept) = (function.edge_target(edge), function.edge_target(Edge { index: 1 - edge.index, ..edge }));
    function.remove_predecessor(abandoned, function.block_of(branch));
    let old = function.replace(branch, Br::to(kept));
    trim_folded_branch(function, branch, kept == header);
    old.operands().for_each(|condition| erase_if_dead(function, condition));
}

/// Erases a test that nothing uses, and what only that used. Phis stay, so the search stays in one iteration.
fn erase_if_dead(function: &mut FunctionMut<'_>, value: Value) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if let Some(inst) = value.as_inst().filter(|&inst| function.has_inst(inst))
            && function.inst(inst).effects(function.module()).is_empty()
            && function.is_trivially_dead(inst)
        {
            pending.extend(function.erase(inst).expect("nothing uses it").operands());
        }
    }
}
