//! Patterns for constants. The patterns for numbers also match a splat of the number.

use super::combine::{any, either};
use super::generated::{insertelement, shufflevector};
use super::{Pattern, from_fn};
use crate::edit::float_bits;
use crate::ir::{Constant, FunctionRef, Integer, Module, Type, TypeId, Value};

fn scalar(module: &Module, value: Value) -> Value {
    module.splat_lane(value).unwrap_or(value)
}

fn is_constant(test: impl Fn(&Constant) -> bool) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        let module = function.module();
        module.constant(scalar(module, *value)).is_some_and(&test) && rest()
    })
}

fn integer_as<T>(read: impl Fn(&Integer) -> Option<T>, pattern: impl Pattern<T>) -> impl Pattern {
    integer(from_fn(move |function, integer, rest| {
        read(integer).is_some_and(|number| pattern.try_match(function, &number, rest))
    }))
}

/// Matches any constant, a global too.
#[doc(alias = "m_Constant")]
pub fn constant(pattern: impl Pattern) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| value.is_constant() && pattern.try_match(function, value, rest))
}

/// Matches an integer of any width: `integer(satisfies(Integer::is_all_ones))`.
#[doc(alias = "m_APInt")]
pub fn integer(pattern: impl Pattern<Integer>) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        let module = function.module();
        module.integer(scalar(module, *value)).is_some_and(|integer| pattern.try_match(function, integer, rest))
    })
}

/// Matches an integer by its signed value, if that fits an `i64`.
#[doc(alias = "m_ConstantInt")]
pub fn signed(pattern: impl Pattern<i64>) -> impl Pattern {
    integer_as(Integer::to_i64, pattern)
}

/// Matches an integer by its unsigned value, if that fits a `u64`.
pub fn unsigned(pattern: impl Pattern<u64>) -> impl Pattern {
    integer_as(Integer::to_u64, pattern)
}

/// Matches an integer that has one bit set, by the index of that bit.
#[doc(alias = "m_Power2")]
pub fn power_of_two(exponent: impl Pattern<u32>) -> impl Pattern {
    integer_as(Integer::exact_log2, exponent)
}

/// Matches `0`, `0.0`, `null` and `zeroinitializer`, but not `-0.0`.
#[doc(alias = "m_Zero")]
pub fn zero() -> impl Pattern {
    is_constant(|constant| match constant {
        Constant::Int(bits) | Constant::Byte(bits) => bits.is_zero(),
        other => matches!(other, Constant::Float(0) | Constant::Null | Constant::Zero),
    })
}

/// Matches `poison`.
pub fn poison() -> impl Pattern {
    is_constant(|constant| *constant == Constant::Poison)
}

/// Matches `undef`, and not `poison`.
pub fn undef() -> impl Pattern {
    is_constant(|constant| *constant == Constant::Undef)
}

/// Matches a splat by its lane: a constant in any spelling, or a `shufflevector` that broadcasts lane 0 of an
/// `insertelement`.
#[doc(alias = "getSplatValue")]
pub fn splat(lane: impl Pattern) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        let lane = || from_fn(|function, value, rest| lane.try_match(function, value, rest));
        let repeated = from_fn(|function, value: &Value, rest| {
            function.module().splat_lane(*value).is_some_and(|value| lane().try_match(function, &value, rest))
        });
        let spread = shufflevector(insertelement(any(), lane(), zero()), any(), zero());
        either(repeated, spread).try_match(function, value, rest)
    })
}

macro_rules! integer_literals {
    ($($ty:ty),*) => {$(
        /// Matches an integer of any width that has this signed or unsigned value.
        impl Pattern for $ty {
            #[inline]
            fn try_match(&self, function: FunctionRef<'_>, value: &Value, rest: &mut dyn FnMut() -> bool) -> bool {
                is_number(function.module(), *value, (*self).into()) && rest()
            }
        }
    )*};
}

integer_literals!(i32, u32, i64, u64, i128);

fn is_number(module: &Module, value: Value, number: i128) -> bool {
    module.integer(scalar(module, value)).is_some_and(|integer| {
        let wrapped = 1u128.checked_shl(integer.bits()).filter(|_| number > 0);
        let wrapped = wrapped.and_then(|range| number.checked_sub_unsigned(range));
        integer.to_i128().is_some_and(|found| found == number || found < 0 && Some(found) == wrapped)
    })
}

/// Matches `i1 true` or `i1 false`.
impl Pattern for bool {
    fn try_match(&self, function: FunctionRef<'_>, value: &Value, rest: &mut dyn FnMut() -> bool) -> bool {
        let module = function.module();
        is_number(module, *value, (*self).into()) && module.scalar_type(module.type_of(*value)) == TypeId::I1 && rest()
    }
}

/// Matches the constant that [`Module::const_float`] makes of this number, bit for bit.
impl Pattern for f64 {
    fn try_match(&self, function: FunctionRef<'_>, value: &Value, rest: &mut dyn FnMut() -> bool) -> bool {
        let module = function.module();
        let value = scalar(function.module(), *value);
        let Some(&Constant::Float(bits)) = module.constant(value) else { return false };
        matches!(*module.ty(module.type_of(value)), Type::Float(kind) if float_bits(kind, *self) == bits) && rest()
    }
}
