//! Folding `select` and `freeze`.

use super::parts::{Known, per_lane};
use crate::edit::FunctionMut;
use crate::inst::Select;
use crate::ir::{Constant, Module, TypeId, Value};

#[inline]
pub(super) fn select(function: &mut FunctionMut<'_>, select: &Select) -> Option<Value> {
    let operands = [select.condition, select.if_true, select.if_false];
    if !select.condition.is_constant() && !super::may_fold(select.if_true, select.if_false) {
        return None;
    }
    let condition_type = function.type_of(select.condition);
    let ty = function.type_of(select.if_true);
    let module = function.module_mut();
    if condition_type == ty
        && !select.condition.is_constant()
        && Known::of(module, select.if_true).is_one()
        && Known::of(module, select.if_false) == Known::Zero
    {
        return Some(select.condition);
    }
    if condition_type == TypeId::I1 { choose(module, ty, operands) } else { per_lane(module, ty, operands, choose) }
}

fn choose(module: &mut Module, ty: TypeId, operands: [Value; 3]) -> Option<Value> {
    let [_, if_true, if_false] = operands;
    Some(match operands.map(|value| Known::of(module, value)) {
        [Known::Poison, ..] => module.const_poison(ty),
        [Known::Int(_), ..] | [Known::Undef, Known::Undef | Known::Poison, _] => if_true,
        [Known::Zero | Known::Undef, ..] | [_, Known::Poison, _] => if_false,
        [_, _, Known::Poison] => if_true,
        // `undef` may be any value, but not poison.
        [_, Known::Undef, _] if is_defined(module, if_false) => if_false,
        [_, _, Known::Undef] if is_defined(module, if_true) => if_true,
        _ if if_true == if_false => if_true,
        _ => return None,
    })
}

pub(super) fn freeze(module: &Module, value: Value) -> Option<Value> {
    is_defined(module, value).then_some(value)
}

/// Whether a value is a constant with no `undef` or poison in it. Only the outermost members are looked at.
fn is_defined(module: &Module, value: Value) -> bool {
    let is_plain = |value: Value| {
        value.as_global().is_some()
            || matches!(
                module.constant(value),
                Some(Constant::Int(_) | Constant::Float(_) | Constant::Null | Constant::Zero | Constant::Bytes(_))
            )
    };
    match module.constant(value) {
        Some(Constant::Aggregate(members)) => members.iter().copied().all(is_plain),
        Some(Constant::Splat(lane)) => is_plain(*lane),
        _ => is_plain(value),
    }
}
