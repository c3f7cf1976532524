//! Folding integer arithmetic, shifts and logic.

use self::Operation::*;
use super::number::{MAX_BITS, Number, at_width};
use super::parts::{Known, per_lane};
use crate::ir::{Constant, Integer, Module, Type, TypeId, Value};

operations!(Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor);

pub(super) fn binary(module: &mut Module, opcode: Operation, operands: [Value; 2], ty: TypeId) -> Option<Value> {
    per_lane(module, ty, operands, |module, ty, [lhs, rhs]| {
        if let (Some(left), Some(right)) = (module.integer(lhs), module.integer(rhs))
            && let Some(result) = at_width!(left.bits(), evaluate(opcode, left, right))
        {
            return Some(module.intern_constant(ty, result));
        }
        simplify(module, ty, opcode, [lhs, rhs])
    })
}

/// An operation with undefined behaviour folds to poison, which is a refinement.
fn evaluate<N: Number>(opcode: Operation, lhs: &Integer, rhs: &Integer) -> Option<Constant> {
    let bits = lhs.bits();
    let left = N::signed(lhs)?;
    let right = N::signed(rhs)?;
    let result = match opcode {
        Add => left + right,
        Sub => left - right,
        Mul => left * right,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        UDiv | URem | SDiv | SRem if rhs.is_zero() => return Some(Constant::Poison),
        SDiv | SRem if bits > 1 && rhs.is_all_ones() && !(-left.clone()).fits_signed(bits) => {
            return Some(Constant::Poison);
        }
        UDiv => N::unsigned(lhs)? / N::unsigned(rhs)?,
        URem => N::unsigned(lhs)? % N::unsigned(rhs)?,
        SDiv => left / right,
        SRem => left % right,
        Shl | LShr | AShr => match rhs.to_u64().filter(|&amount| amount < bits.into()).map(|amount| amount as u32) {
            None => return Some(Constant::Poison),
            Some(amount) if opcode == LShr => N::unsigned(lhs)? >> amount,
            Some(amount) if opcode == AShr => left >> amount,
            Some(amount) => (amount <= MAX_BITS).then(|| left << amount)?,
        },
    };
    Some(Constant::Int(result.wrap(bits)))
}

/// The identities for when an operand is not an integer constant.
fn simplify(module: &mut Module, ty: TypeId, opcode: Operation, [mut lhs, mut rhs]: [Value; 2]) -> Option<Value> {
    let mut left = Known::of(module, lhs);
    let mut right = Known::of(module, rhs);
    if (right == Known::Undef || right == Known::Unknown)
        && left != Known::Unknown
        && matches!(opcode, Add | Mul | And | Or | Xor)
    {
        (lhs, rhs, left, right) = (rhs, lhs, right, left);
    }
    let Type::Int(bits) = *module.ty(module.scalar_type(ty)) else { return None };
    let is_odd =
        |integer: &Integer| integer.to_i64().unwrap_or_else(|| integer.to_signed_bytes_le()[0].into()) & 1 == 1;
    Some(match (opcode, left, right) {
        (_, Known::Poison, _) | (_, _, Known::Poison) => module.const_poison(ty),
        (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Known::Zero) => lhs,
        (Mul | UDiv | SDiv, ..) if right.is_one() => lhs,
        (And, ..) if right.is_all_ones() => lhs,
        (Or, ..) if right.is_all_ones() => rhs,
        (And | Or, ..) if lhs == rhs => lhs,
        (UDiv | SDiv | URem | SRem, _, Known::Zero | Known::Undef) | (Shl | LShr | AShr, _, Known::Undef) => {
            module.const_poison(ty)
        }

        // The result is `undef` only if some choice of the operand gives each value of the type.
        (Xor, Known::Undef, Known::Undef) => module.const_zero(ty),
        (Add | Sub | Xor, Known::Undef, _) | (Add | Sub | Xor, _, Known::Undef) | (Mul, Known::Undef, Known::Undef) => {
            module.const_undef(ty)
        }
        (Mul, Known::Undef, Known::Int(factor)) if is_odd(factor) => lhs,
        (Or, Known::Undef, _) | (Or, _, Known::Undef) => module.const_int(ty, -1),
        (And | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr, Known::Undef, _) | (And | Mul, _, Known::Undef) => {
            module.const_zero(ty)
        }

        (Shl | LShr | AShr, ..) if right.is_at_least(bits) => module.const_poison(ty),
        (And | Mul, _, Known::Zero) => rhs,
        (Shl | LShr | AShr | UDiv | SDiv | URem | SRem, Known::Zero, _) => lhs,
        (AShr, ..) if left.is_all_ones() => lhs,
        (Sub | Xor | URem | SRem, ..) if lhs == rhs => module.const_zero(ty),
        (UDiv | SDiv, ..) if lhs == rhs => module.const_int(ty, 1),
        (URem | SRem, ..) if right.is_one() => module.const_zero(ty),
        (SRem, ..) if right.is_all_ones() => module.const_zero(ty),
        _ => return None,
    })
}
