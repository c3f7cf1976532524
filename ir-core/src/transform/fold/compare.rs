//! Folding comparisons. Each rule narrows the operands' order to two possibilities, and folds if both give one result.

use std::cmp::Ordering;

use super::float::{Environment, kind_of};
use super::number::{Number, at_width};
use super::parts::{Known, per_lane};
use crate::edit::FunctionMut;
use crate::inst::{FCmp, FloatPredicate, ICmp, IntPredicate};
use crate::ir::{AddrSpace, AttrKind, AttrSlot, FunctionId, GlobalKind, Integer, Linkage, Module, TypeId, Value};
use crate::traits::OpCode;

fn result_type(function: &mut FunctionMut<'_>, test: &impl OpCode) -> Option<TypeId> {
    Some(test.result_type(function.view()).ok()?.intern(function.module_mut()))
}

pub(super) fn integers(function: &mut FunctionMut<'_>, test: &ICmp) -> Option<Value> {
    let id = function.id();
    let ty = result_type(function, test)?;
    let predicate = test.predicate;
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    per_lane(function.module_mut(), ty, [test.lhs, test.rhs], |module, ty, [lhs, rhs]| {
        let orders = match (Known::of(module, lhs), Known::of(module, rhs)) {
            (Known::Poison, _) | (_, Known::Poison) => return Some(module.const_poison(ty)),
            (Known::Undef, Known::Undef) => return Some(module.const_undef(ty)),
            (Known::Undef, _) | (_, Known::Undef) if is_equality => return Some(module.const_undef(ty)),
            // `undef` may be chosen equal to the other operand.
            (Known::Undef, _) | (_, Known::Undef) => [Ordering::Equal; 2],
            _ if lhs == rhs => [Ordering::Equal; 2],
            (left, right) => match (module.integer(lhs), module.integer(rhs)) {
                (Some(left), Some(right)) => [at_width!(left.bits(), order(left, right, predicate.is_signed()))?; 2],
                _ if predicate.is_signed() => return None,
                _ => unsigned_orders(module, id, lhs, right)
                    .or_else(|| Some(unsigned_orders(module, id, rhs, left)?.map(Ordering::reverse)))?,
            },
        };
        let [first, second] = orders.map(|order| holds(predicate, order));
        (first == second).then(|| module.const_int(ty, first))
    })
}

fn order<N: Number>(lhs: &Integer, rhs: &Integer, signed: bool) -> Option<Ordering> {
    let left = N::signed(lhs)?;
    let right = N::signed(rhs)?;
    let order = left.cmp(&right);
    Some(if signed || left.is_negative() == right.is_negative() { order } else { order.reverse() })
}

/// The possible orders of a value and `bound`, if `bound` is the unsigned minimum or maximum.
fn unsigned_orders(module: &Module, function: FunctionId, value: Value, bound: Known<'_>) -> Option<[Ordering; 2]> {
    match bound {
        Known::Zero if is_never_null(module, function, value) => Some([Ordering::Greater; 2]),
        Known::Zero => Some([Ordering::Greater, Ordering::Equal]),
        _ => bound.is_all_ones().then_some([Ordering::Less, Ordering::Equal]),
    }
}

fn is_never_null(module: &Module, function: FunctionId, value: Value) -> bool {
    value.as_global().map(|global| module.global(global)).is_some_and(|global| {
        matches!(global.kind(), GlobalKind::Variable | GlobalKind::Function)
            && global.linkage != Linkage::ExternWeak
            && global.addr_space() == AddrSpace::DEFAULT
            && global.attachment("absolute_symbol").is_none()
            && !module.function(function).attrs(AttrSlot::Function).has(AttrKind::NullPointerIsValid)
    })
}

fn holds(predicate: IntPredicate, order: Ordering) -> bool {
    match predicate {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ugt | IntPredicate::Sgt => order.is_gt(),
        IntPredicate::Uge | IntPredicate::Sge => order.is_ge(),
        IntPredicate::Ult | IntPredicate::Slt => order.is_lt(),
        IntPredicate::Ule | IntPredicate::Sle => order.is_le(),
        IntPredicate::Ne => order.is_ne(),
    }
}

pub(super) fn floats(function: &mut FunctionMut<'_>, test: &FCmp) -> Option<Value> {
    let is_fixed = matches!(test.predicate, FloatPredicate::False | FloatPredicate::True);
    if !is_fixed && !super::may_fold(test.lhs, test.rhs) {
        return None;
    }
    let id = function.id();
    let ty = result_type(function, test)?;
    let kind = kind_of(function.module(), function.type_of(test.lhs))?;
    per_lane(function.module_mut(), ty, [test.lhs, test.rhs], |module, ty, [lhs, rhs]| {
        let orders = match (Known::of(module, lhs), Known::of(module, rhs)) {
            _ if is_fixed => [None; 2],
            (Known::Poison, _) | (_, Known::Poison) => return Some(module.const_poison(ty)),
            // `undef` may be chosen to be a NaN.
            (Known::Undef, _) | (_, Known::Undef) => [None; 2],
            (Known::Unknown, _) if lhs == rhs => {
                Environment::of(module, id, kind).map(|_| [None, Some(Ordering::Equal)])?
            }
            (Known::Unknown, _) | (_, Known::Unknown) => return None,
            (left, right) => {
                let environment = Environment::of(module, id, kind)?;
                with_format!(kind, F => Some([environment.read::<F>(left)?.partial_cmp(&environment.read(right)?); 2]))?
            }
        };
        let [first, second] = orders.map(|order| holds_of_floats(test.predicate, order));
        (first == second).then(|| module.const_int(ty, first))
    })
}

fn holds_of_floats(predicate: FloatPredicate, order: Option<Ordering>) -> bool {
    use FloatPredicate::*;
    predicate == True
        || match order {
            None => matches!(predicate, Uno | Ueq | Ugt | Uge | Ult | Ule | Une),
            Some(Ordering::Less) => matches!(predicate, Ord | Olt | Ole | One | Ult | Ule | Une),
            Some(Ordering::Equal) => matches!(predicate, Ord | Oeq | Oge | Ole | Ueq | Uge | Ule),
            Some(Ordering::Greater) => matches!(predicate, Ord | Ogt | Oge | One | Ugt | Uge | Une),
        }
}
