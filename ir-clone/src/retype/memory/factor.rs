//! What a length or an offset is known to be a multiple of.

use ir_core::{FunctionRef, Inst, Value};

/// How many instructions deep the computation of a length is read.
const MAX_FACTOR_DEPTH: usize = 6;

/// A number that an integer is a multiple of; 0 if the integer is.
pub(super) fn known_factor(function: FunctionRef<'_>, value: Value) -> u64 {
    factor_within(function, value, MAX_FACTOR_DEPTH)
}

fn factor_within(function: FunctionRef<'_>, value: Value, depth: usize) -> u64 {
    let number = |value| function.module().integer(value).and_then(|number| number.to_u64());
    let Some(inst) = value.as_inst().filter(|_| depth > 0) else { return number(value).unwrap_or(1) };
    let factor = |operand| factor_within(function, operand, depth - 1);
    match function.inst(inst) {
        Inst::Mul(product) => factor(product.lhs).checked_mul(factor(product.rhs)).unwrap_or(1),
        Inst::Shl(shift) => {
            let power = number(shift.rhs).filter(|&bits| bits < 64).map_or(1, |bits| 1 << bits);
            factor(shift.lhs).checked_mul(power).unwrap_or(1)
        }
        Inst::AShr(shift) => {
            let zeros =
                number(shift.rhs).and_then(|bits| u64::from(factor(shift.lhs).trailing_zeros()).checked_sub(bits));
            zeros.filter(|&zeros| zeros < 64).map_or(1, |zeros| 1 << zeros)
        }
        Inst::And(mask) => {
            1u64.checked_shl(factor(mask.lhs).trailing_zeros().max(factor(mask.rhs).trailing_zeros())).unwrap_or(0)
        }
        Inst::ZExt(cast) => factor(cast.value),
        Inst::SExt(cast) => factor(cast.value),
        _ => 1,
    }
}
