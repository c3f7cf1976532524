//! Entry counts and call counts, which move with the code.

use ir_core::{Body, FunctionId, FunctionMut, InstId, MdField, MdId, MdKind, MdValue, Module, Node};

use super::site::InlineSite;
use crate::map::ValueMap;

/// The count of a target that has been promoted already, which is a marker and must not be scaled.
const PROMOTED: u64 = u64::MAX;

fn entry_count(module: &Module, function: FunctionId) -> Option<(MdId, u64)> {
    let profile = module.node(module.global(function).attachment("prof")?);
    let count = profile.operand_u64(1).filter(|&count| profile.has_tag("function_entry_count") && count != u64::MAX)?;
    Some((profile.id(), count))
}

fn call_count(profile: Node<'_>) -> Option<u64> {
    if profile.has_tag("VP") {
        return profile.operand_u64(2);
    }
    // Weights that `llvm.expect` made up have a second string, and count nothing.
    let weights = (1..profile.fields().len()).map(|index| profile.operand_u64(index));
    weights.filter(|_| profile.has_tag("branch_weights")).reduce(|sum, weight| Some(sum?.saturating_add(weight?)))?
}

/// A node like `profile`, with `change` applied to the integers at the positions that `is_count` picks.
fn with_counts(
    module: &mut Module,
    profile: MdId,
    is_count: impl Fn(usize) -> bool,
    change: impl Fn(u64) -> u64,
) -> MdId {
    let mut fields: Vec<MdField> = module.node(profile).fields().collect();
    for (_, field) in fields.iter_mut().enumerate().filter(|(index, _)| is_count(*index)) {
        if let MdValue::Constant(old) = field.value
            && let Some(integer) = module.integer(old)
            && let Some(count) = integer.to_u64().filter(|&count| count != PROMOTED)
        {
            let most = u64::MAX >> 64u32.saturating_sub(integer.bits());
            field.value = module.const_int(module.type_of(old), change(count).min(most)).into();
        }
    }
    module.intern_node(MdKind::Tuple, &fields)
}

/// Multiplies the counts of a call by `part / whole`.
fn scale_call(function: &mut FunctionMut<'_>, call: InstId, part: u64, whole: u64) {
    let has_count = |&profile: &MdId| call_count(function.module().node(profile)).is_some();
    let Some(profile) = function.attachment(call, "prof").filter(has_count) else { return };
    // A value profile is its kind, its total, and pairs of a value and its count.
    let is_value_profile = function.module().node(profile).has_tag("VP");
    let scale = |count| u64::try_from(u128::from(count) * u128::from(part) / u128::from(whole)).unwrap_or(PROMOTED - 1);
    let scaled = with_counts(function.module_mut(), profile, |index| !is_value_profile || index % 2 == 0, scale);
    function.set_attachment(call, "prof", Some(scaled));
}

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
