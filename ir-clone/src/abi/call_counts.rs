//! The counts that a profile gives a function and a call.

use ir_core::{FunctionId, FunctionMut, InstId, MdField, MdId, MdKind, MdValue, Module, Node};

/// The count of a target that has been promoted already, which is a marker and must not be scaled.
const PROMOTED: u64 = u64::MAX;

/// How often a function was called, with the node that says so.
pub(crate) fn entry_count(module: &Module, function: FunctionId) -> Option<(MdId, u64)> {
    let profile = module.node(module.global(function).attachment("prof")?);
    let count = profile.operand_u64(1).filter(|&count| profile.has_tag("function_entry_count") && count != u64::MAX)?;
    Some((profile.id(), count))
}

pub(crate) fn call_count(profile: Node<'_>) -> Option<u64> {
    if profile.has_tag("VP") {
        return profile.operand_u64(2);
    }
    // Weights that `llvm.expect` made up have a second string, and count nothing.
    let weights = (1..profile.fields().len()).map(|index| profile.operand_u64(index));
    weights.filter(|_| profile.has_tag("branch_weights")).reduce(|sum, weight| Some(sum?.saturating_add(weight?)))?
}

/// A node like `profile`, with `change` applied to the integers at the positions that `is_count` picks.
pub(crate) fn with_counts(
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
pub(crate) fn scale_call(function: &mut FunctionMut<'_>, call: InstId, part: u64, whole: u64) {
    let has_count = |&profile: &MdId| call_count(function.module().node(profile)).is_some();
    let Some(profile) = function.attachment(call, "prof").filter(has_count) else { return };
    // A value profile is its kind, its total, and pairs of a value and its count.
    let is_value_profile = function.module().node(profile).has_tag("VP");
    let scale = |count| u64::try_from(u128::from(count) * u128::from(part) / u128::from(whole)).unwrap_or(PROMOTED - 1);
    let scaled = with_counts(function.module_mut(), profile, |index| !is_value_profile || index % 2 == 0, scale);
    function.set_attachment(call, "prof", Some(scaled));
}
