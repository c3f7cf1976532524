//! `musttail` calls, whose two ends must go on having one prototype.

use hashbrown::HashMap;
use ir_core::{AttrSet, AttrSlot, Attribute, FunctionId, FunctionRef, Module, TypeId};

use super::check::{CheckedChange, Site};
use super::{Change, attributes};
use crate::abi::params::{is_musttail, pops_own_arguments};

/// What the caller and the callee of a `musttail` call must agree on.
#[derive(PartialEq)]
struct Prototype<'m> {
    converts_result_to: Option<TypeId>,
    params: Vec<(TypeId, Vec<&'m Attribute>)>,
}

impl<'m> Prototype<'m> {
    /// The prototype of a function after a change, or its current one.
    fn of(function: FunctionRef<'m>, change: Option<&Change<'_>>) -> Self {
        let with_abi_attrs = |(param, set): (_, AttrSet<'m>)| (function.param_type(param), set.placement_attributes());
        let params = match change {
            _ if pops_own_arguments(function.global().calling_conv) => Vec::new(),
            Some(change) => {
                let sets = attributes::param_sets(function.module(), change, function.global().attrs);
                change.params().zip(sets).map(with_abi_attrs).collect()
            }
            None => {
                let sets = (0..).map(|position| function.attrs(AttrSlot::Param(position)));
                function.params().iter().copied().zip(sets).map(with_abi_attrs).collect()
            }
        };
        Self { converts_result_to: change.and_then(|change| Some(change.result.as_ref()?.ty)), params }
    }
}

/// For each change, whether a `musttail` call forbids it. Refusing one change can break others, up to a fixed point.
pub(super) fn broken(module: &Module, changes: &[CheckedChange<'_>]) -> Vec<bool> {
    // For each call, the changes of its caller and of its callee.
    let mut ends: HashMap<Site, [Option<usize>; 2]> = HashMap::new();
    let mut links: Vec<Vec<Site>> = vec![Vec::new(); changes.len()];
    for (index, checked) in changes.iter().enumerate().filter(|(_, checked)| !checked.change.keeps_signature()) {
        let function = module.function(checked.change.function);
        let made = function.body().insts().map(|inst| (0, (function.id(), inst)));
        for (end, site) in made.chain(checked.calls.iter().map(|&site| (1, site))) {
            if is_musttail(module.function(site.0), site.1) {
                ends.entry(site).or_default()[end] = Some(index);
                links[index].push(site);
            }
        }
    }
    let mut broken = vec![false; changes.len()];
    let mut worklist: Vec<Site> = links.concat();
    while let Some(site) = worklist.pop() {
        let live = ends[&site].map(|end| end.filter(|&index| !broken[index]));
        // An end that does not change has the prototype that the caller has now.
        let [caller, callee] = live.map(|end| {
            let change = end.map(|index| &changes[index].change);
            let function: FunctionId = change.map_or(site.0, |change| change.function);
            Prototype::of(module.function(function), change)
        });
        if caller != callee {
            for index in live.into_iter().flatten() {
                broken[index] = true;
                worklist.extend(&links[index]);
            }
        }
    }
    broken
}
