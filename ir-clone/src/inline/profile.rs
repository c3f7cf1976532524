//! Entry counts and call counts, which move with the code.

use ir_core::{Body, FunctionId, Module};

use super::site::InlineSite;
use crate::abi::call_counts::{call_count, entry_count, scale_call, with_counts};
use crate::map::ValueMap;

/// Changes a function's entry count by `delta`, not below zero, and scales the counts of its calls to match.
///
/// With the map of a copy of its body, what the function loses goes to the copied calls, and a call that was
/// pruned from the copy keeps its count. Branch weights are ratios, so they stay.
#[doc(alias = "updateProfileCallee")]
pub fn update_profile_callee(module: &mut Module, callee: FunctionId, delta: i64, copy: Option<&ValueMap>) {
    let body = module.shared_body(callee);
    update(module, callee, &body, delta.into(), copy);
}

fn update(module: &mut Module, callee: FunctionId, body: &Body, delta: i128, copy: Option<&ValueMap>) {
    let Some((profile, before)) = entry_count(module, callee) else { return };
    let after = (i128::from(before) + delta).clamp(0, (u64::MAX - 1).into()) as u64;
    let profile = with_counts(module, profile, |index| index == 1, |_| after);
    module.set_global_attachment(callee, "prof", Some(profile));
    for call in body.insts().filter(|&inst| before > 0 && body.inst(inst).call_site().is_some()) {
        // `body` may be an earlier state of a recursive callee, with calls that are gone and counts that have shrunk.
        let current = Some(module.function(callee)).filter(|callee| callee.has_inst(call));
        let current = current.map(|callee| callee.attachment(call, "prof"));
        if let Some(map) = copy {
            let Some(copied) = map.inst(call) else { continue };
            let mut caller = module.edit(map.destination());
            if let Some(counts @ Some(_)) = current {
                caller.set_attachment(copied, "prof", counts);
            }
            scale_call(&mut caller, copied, before.saturating_sub(after), before);
        }
        if current.is_some() {
            scale_call(&mut module.edit(callee), call, after, before);
        }
    }
}

pub(super) fn move_counts(module: &mut Module, site: &InlineSite, body: &Body, map: &ValueMap, given: Option<u64>) {
    let own = || call_count(module.node(module.function(site.caller).attachment(site.call, "prof")?));
    if let Some(count) = given.or_else(own) {
        update(module, site.callee, body, -i128::from(count), Some(map));
    }
}
