//! Taking all the regions out of their function at once.
//!
//! One region may use the results of another, or lead straight to it. So every call is written before any use is
//! changed, and every use is changed before any block is erased.

use hashbrown::HashMap;
use ir_core::inst::{Case, Phi, Switch};
use ir_core::{BlockId, Builder, FunctionMut, IdSet, InstId, Position, Successor, TypeId, User, Value};

use super::call::{self, Site};
use super::declaration::Declared;
use super::exits::Source;
use super::pads::SplitPads;
use super::plan::{Output, Plan};
use super::profile;
use super::survey::Survey;

/// What stands in the caller for each result that is an output.
#[derive(Default)]
pub(super) struct Replacements(HashMap<InstId, Value>);

impl Replacements {
    pub fn current(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.0.get(&inst)).copied().unwrap_or(value)
    }
}

/// Returns the calls. A region must come after those that dominate it.
pub(super) fn replace_regions(
    function: &mut FunctionMut<'_>,
    survey: &Survey<'_>,
    regions: &[(Plan<'_>, Declared)],
) -> Vec<InstId> {
    let weights: Vec<_> = regions.iter().map(|(plan, _)| profile::exit_weights(function, plan, survey)).collect();
    // Left to themselves, the function's tables would double for a few new rows.
    let blocks = regions.iter().map(|(plan, _)| if plan.is_invoked() { 5 + plan.exits.len() } else { 1 }).sum();
    function.reserve_capacity(blocks, regions.iter().map(|(plan, _)| most_items(plan)).sum());
    let mut replacements = Replacements::default();
    let mut sites = Vec::with_capacity(regions.len());
    let mut doomed = Vec::new();
    for (plan, declared) in regions {
        let site = call::write_site(function, plan, survey, declared, &replacements);
        for (output, &new) in plan.outputs.iter().zip(&site.outputs) {
            if let Output::Result(old) = *output {
                replacements.0.insert(old, new);
            }
        }
        doomed.extend(plan.region.blocks.iter().map(|&it| if it == plan.region.header { site.old_header } else { it }));
        sites.push(site);
    }
    regions.iter().for_each(|(plan, _)| replace_uses(function, plan, &replacements));

    let mut pads = SplitPads::default();
    for (((plan, _), site), weights) in regions.iter().zip(&sites).zip(weights) {
        let targets = connect_exits(function, plan, site, &replacements, &mut pads);
        let mut builder = function.at(Position::End(site.last_block));
        builder.set_current_location(plan.location);
        let branch = write_dispatch(&mut builder, site.number, &targets);
        profile::set_weights(function, branch, weights);
    }
    fill_first_values(function, &sites, &doomed);
    regions.iter().for_each(|(plan, _)| cut_side_entries(function, plan));

    function.erase_blocks(&doomed).expect("all that the regions' results were used for has been replaced");
    for &slot in regions.iter().flat_map(|(plan, _)| &plan.sunk_slots) {
        function.erase(slot).expect("only its region used it");
    }
    pads.erase_unused(function);
    sites.iter().map(|site| site.call).collect()
}

/// About the most instructions and records that a call and its branch take.
fn most_items(plan: &Plan<'_>) -> usize {
    let interface = &plan.interface;
    let for_exceptions = if plan.is_invoked() { 8 + 3 * plan.exits.len() } else { 0 };
    let for_values = plan.first_values.len() + interface.results.len() + 2 * interface.fields.len();
    5 + for_exceptions + for_values + plan.contents.descriptions.len()
}

fn replace_uses(function: &mut FunctionMut<'_>, plan: &Plan<'_>, replacements: &Replacements) {
    for &(old, site) in &plan.contents.escapes {
        // A lifetime marker may have been erased.
        if matches!(site.user, User::Inst(user) if !function.has_inst(user)) {
            continue;
        }
        let ty = function.result_type(old);
        let new = replacements.0.get(&old).copied().unwrap_or_else(|| function.module_mut().const_poison(ty));
        function.set_use(site, new);
    }
}

/// Gives the phis of the exits an entry for the call, and returns the block to go to for each way out.
fn connect_exits(
    function: &mut FunctionMut<'_>,
    plan: &Plan<'_>,
    site: &Site,
    replacements: &Replacements,
    pads: &mut SplitPads,
) -> Vec<BlockId> {
    let mut targets = Vec::with_capacity(plan.ways_out());
    for exit in &plan.exits {
        targets.push(exit.landing.map_or(exit.target, |landing| pads.code_of(function, landing.pad)));
        for phi in &exit.phis {
            let value = match phi.source {
                Source::Caller(value) => pads.current_value(replacements.current(value)),
                Source::Output(index) => site.outputs[index],
            };
            function.add_incoming(pads.current(phi.phi), value, site.last_block);
        }
        if let Some((landing, exception)) = exit.landing.zip(site.exception) {
            function.add_incoming(pads.current(landing.pad), exception, site.last_block);
        }
    }
    if plan.is_invoked() {
        let block = function.insert_block_after(site.last_block, "outlined.resume");
        let mut builder = function.at(Position::End(block));
        builder.set_current_location(plan.location);
        builder.resume(site.exception.expect("an `invoke` has a pad"));
        targets.push(block);
    }
    targets
}

fn write_dispatch(builder: &mut Builder<'_>, number: Option<Value>, targets: &[BlockId]) -> InstId {
    match (targets, number) {
        ([], _) => builder.unreachable(),
        (&[first, second], Some(number)) => builder.br((number, second, first)),
        (&[first, _, _, ..], Some(number)) => {
            let case = |(index, &target)| Case::new(builder.module_mut().const_int(TypeId::I32, index as u64), target);
            let cases = targets.iter().enumerate().skip(1).map(case).collect();
            builder.insert(Switch::new(number, Successor(first), cases))
        }
        (&[only, ..], _) => builder.br(only),
    }
}

/// Gives each new phi of a header the entries of the old one that are for edges which stay.
fn fill_first_values(function: &mut FunctionMut<'_>, sites: &[Site], doomed: &[BlockId]) {
    let mut is_doomed = IdSet::new();
    doomed.iter().for_each(|&block| _ = is_doomed.insert(block));
    for &(old, new) in sites.iter().flat_map(|site| &site.first_values) {
        let incoming = function.get::<Phi>(old).expect("it is a phi").incoming.clone();
        for entry in incoming.iter().filter(|entry| !is_doomed.contains(entry.block.0)) {
            function.add_incoming(new, entry.value, entry.block.0);
        }
    }
}

/// Sends elsewhere the edges into the middle of a region, which come from blocks that never run.
fn cut_side_entries(function: &mut FunctionMut<'_>, plan: &Plan<'_>) {
    let Some(first) = plan.contents.side_entries.first() else { return };
    let end = function.insert_block_after(function.block_of(first.terminator), "unreachable");
    function.at(Position::End(end)).unreachable();
    plan.contents.side_entries.iter().for_each(|&edge| function.set_successor(edge, end));
}
