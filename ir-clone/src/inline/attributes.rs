//! What the caller takes on with the callee's code.

use ir_core::{AttrKind, AttrSet, AttrSlot, FunctionId, GlobalOperand, Module};

use super::site::Site;

/// Each holds afterwards only if it held for both.
const FLOAT_ASSUMPTIONS: [&str; 6] = [
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "unsafe-fp-math",
];
/// Each holds afterwards if it held for either.
const RESTRICTIONS: [AttrKind; 3] =
    [AttrKind::NullPointerIsValid, AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening];
const STRING_RESTRICTIONS: [&str; 2] = ["no-jump-tables", "profile-sample-accurate"];
/// From the weakest to the strongest.
const STACK_PROTECTORS: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];
const VECTOR_WIDTH: &str = "min-legal-vector-width";

fn is_true(attrs: AttrSet<'_>, key: &str) -> bool {
    attrs.string(key).is_some_and(|value| value == "true")
}

fn number(attrs: AttrSet<'_>, key: &str) -> Option<u64> {
    std::str::from_utf8(&attrs.string(key)?).ok()?.parse().ok()
}

/// Whether the callee's code would be optimised wrongly under the caller's attributes.
pub(super) fn assumes_more(caller: AttrSet<'_>, callee: AttrSet<'_>) -> bool {
    callee.has(AttrKind::NullPointerIsValid) && !caller.has(AttrKind::NullPointerIsValid)
        || FLOAT_ASSUMPTIONS.iter().any(|key| is_true(caller, key) && !is_true(callee, key))
}

/// Gives the caller the callee's personality and garbage collector, where it has none.
pub(super) fn adopt_runtime(module: &mut Module, caller: FunctionId, callee: FunctionId) {
    let [outer, inner] = [caller, callee].map(|function| module.global(function).operand(GlobalOperand::Personality));
    if outer.is_none() && inner.is_some() {
        module.set_global_operand(caller, GlobalOperand::Personality, inner);
    }
    module.global_mut(caller).gc = module.global(caller).gc.or(module.global(callee).gc);
}

enum Change {
    Add(AttrKind),
    Remove(AttrKind),
    Set(&'static str, Vec<u8>),
    Unset(&'static str),
}

fn changes(caller: AttrSet<'_>, callee: AttrSet<'_>, has_vector_calls: bool) -> Vec<Change> {
    let mut changes = Vec::new();
    if caller.has(AttrKind::MustProgress) && !callee.has(AttrKind::MustProgress) {
        changes.push(Change::Remove(AttrKind::MustProgress));
    }
    let lost = FLOAT_ASSUMPTIONS.into_iter().filter(|key| is_true(caller, key) && !is_true(callee, key));
    changes.extend(lost.map(|key| Change::Set(key, b"false".into())));
    changes.extend(RESTRICTIONS.into_iter().filter(|&kind| callee.has(kind) && !caller.has(kind)).map(Change::Add));
    let gained = STRING_RESTRICTIONS.into_iter().filter(|key| is_true(callee, key) && !is_true(caller, key));
    changes.extend(gained.map(|key| Change::Set(key, b"true".into())));

    // A caller with no protector may have turned it off on purpose, as code that sets the canary up must.
    let [outer, inner] = [caller, callee].map(|attrs| STACK_PROTECTORS.iter().rposition(|&kind| attrs.has(kind)));
    if let (Some(outer), Some(inner)) = (outer, inner)
        && inner > outer
    {
        changes.extend([Change::Remove(STACK_PROTECTORS[outer]), Change::Add(STACK_PROTECTORS[inner])]);
    }
    if let (None, Some(probe)) = (caller.string("probe-stack"), callee.string("probe-stack")) {
        changes.push(Change::Set("probe-stack", probe.to_vec()));
    }
    if let Some(inner) = number(callee, "stack-probe-size")
        .filter(|&inner| number(caller, "stack-probe-size").is_none_or(|outer| inner < outer))
    {
        changes.push(Change::Set("stack-probe-size", inner.to_string().into()));
    }
    // No width stands for any width, which only matters to calls with vectors.
    match (number(caller, VECTOR_WIDTH), number(callee, VECTOR_WIDTH)) {
        (Some(_), None) if has_vector_calls => changes.push(Change::Unset(VECTOR_WIDTH)),
        (Some(outer), Some(inner)) if inner > outer => {
            changes.push(Change::Set(VECTOR_WIDTH, inner.to_string().into()))
        }
        _ => {}
    }
    changes
}

/// Makes the caller's attributes hold for the callee's code too.
pub(super) fn merge(module: &mut Module, &Site { caller, callee, has_vector_calls, .. }: &Site) {
    let [outer, inner] = [caller, callee].map(|function| module.function(function).attrs(AttrSlot::Function));
    if outer.id() == inner.id() {
        return;
    }
    let (slot, mut attrs) = (AttrSlot::Function, module.global(caller).attrs);
    for change in changes(outer, inner, has_vector_calls) {
        attrs = match change {
            Change::Add(kind) => module.with_attr(attrs, slot, kind),
            Change::Remove(kind) => module.without_attr(attrs, slot, kind),
            Change::Set(key, value) => module.with_attr(attrs, slot, (key, value)),
            Change::Unset(key) => module.without_attr(attrs, slot, key),
        };
    }
    module.global_mut(caller).attrs = attrs;
}
