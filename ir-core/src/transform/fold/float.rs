//! Folding floating-point arithmetic, under the function's denormal mode.

use rustc_apfloat::Float;

use self::Operation::*;
use super::parts::{Known, assemble, per_lane};
use crate::edit::FunctionMut;
use crate::ir::{
    AttrKind, AttrSlot, Constant, DenormalKind, DenormalMode, FloatKind, FunctionId, Module, Type, TypeId, Value,
};

operations!(FAdd, FSub, FMul, FDiv, FRem);

/// The kind of a float type, or of a vector's lanes.
pub(super) fn kind_of(module: &Module, ty: TypeId) -> Option<FloatKind> {
    if let Type::Float(kind) = module.ty(module.scalar_type(ty)) { Some(*kind) } else { None }
}

/// The number with these bits. `None` for a non-canonical `x86_fp80`, on which processors disagree.
pub(super) fn decode<F: Float>(bits: u128) -> Option<F> {
    Some(F::from_bits(bits)).filter(|number| number.to_bits() == bits)
}

/// Flushes a denormal as the mode says. `None` if the mode is dynamic.
fn flush<F: Float>(kind: DenormalKind, number: F) -> Option<F> {
    match if number.is_denormal() { kind } else { DenormalKind::Ieee } {
        DenormalKind::Ieee => Some(number),
        DenormalKind::PreserveSign => Some(F::ZERO.copy_sign(number)),
        DenormalKind::PositiveZero => Some(F::ZERO),
        DenormalKind::Dynamic => None,
    }
}

/// A function's floating-point environment for one kind of float.
#[derive(Clone, Copy)]
pub(super) struct Environment(DenormalMode);

impl Environment {
    /// `None` under `strictfp`, where the rounding mode is unknown and exceptions are observable.
    pub fn of(module: &Module, function: FunctionId, kind: FloatKind) -> Option<Self> {
        let attrs = module.function(function).attrs(AttrSlot::Function);
        (!attrs.has(AttrKind::StrictFp)).then(|| Self(attrs.denormal_mode(kind)))
    }

    pub fn keeps_denormals(self) -> bool {
        self.0 == DenormalMode::IEEE
    }

    pub fn read<F: Float>(self, operand: Known<'_>) -> Option<F> {
        flush(self.0.input, decode(operand.float_bits()?)?)
    }
}

/// The float with these bits, in every lane of `ty`.
fn constant(module: &mut Module, ty: TypeId, bits: u128) -> Value {
    let scalar = module.scalar_type(ty);
    let lane = module.intern_constant(scalar, Constant::Float(bits));
    if scalar == ty { lane } else { assemble(module, ty, &[lane]) }
}

/// `fneg` only flips a bit, so no environment matters.
pub(super) fn negate(module: &mut Module, value: Value) -> Option<Value> {
    module.constant(value)?;
    per_lane(module, module.type_of(value), [value], |module, ty, [value]| match Known::of(module, value) {
        Known::Poison | Known::Undef => Some(value),
        known => {
            let kind = kind_of(module, ty).filter(|&kind| kind != FloatKind::PpcFp128)?;
            let bits = known.float_bits()? ^ 1 << (kind.bits() - 1);
            Some(constant(module, ty, bits))
        }
    })
}

pub(super) fn binary(
    function: &mut FunctionMut<'_>,
    opcode: Operation,
    operands: [Value; 2],
    ty: TypeId,
) -> Option<Value> {
    let id = function.id();
    let kind = kind_of(function.module(), ty)?;
    let environment = |module: &Module| Environment::of(module, id, kind);
    let fold_lane =
        |module: &mut Module, ty, pair| with_format!(kind, F => lane::<F>(module, ty, opcode, pair, environment));
    per_lane(function.module_mut(), ty, operands, fold_lane)
}

/// The environment is looked up last, as most operations turn out not to need it.
fn lane<F: Float>(
    module: &mut Module,
    ty: TypeId,
    opcode: Operation,
    [lhs, rhs]: [Value; 2],
    environment: impl Fn(&Module) -> Option<Environment>,
) -> Option<Value> {
    let keeps_denormals = || environment(module).is_some_and(Environment::keeps_denormals);
    let result = match (Known::of(module, lhs), Known::of(module, rhs)) {
        (Known::Poison, _) | (_, Known::Poison) => return Some(module.const_poison(ty)),
        (Known::Undef, Known::Undef) => return Some(module.const_undef(ty)),
        (left, Known::Undef) if opcode == FSub && is_identity::<F>(FAdd, left) => return Some(rhs),
        (Known::Unknown | Known::Undef, right) if is_identity::<F>(opcode, right) && keeps_denormals() => {
            return Some(lhs);
        }
        (left, Known::Unknown | Known::Undef)
            if matches!(opcode, FAdd | FMul) && is_identity::<F>(opcode, left) && keeps_denormals() =>
        {
            return Some(rhs);
        }
        // `undef` may be chosen to be a NaN, and then the result is one.
        (Known::Undef, _) | (_, Known::Undef) => F::NAN,
        (Known::Unknown, _) | (_, Known::Unknown) => return None,
        (left, right) => {
            let environment = environment(module)?;
            let left: F = environment.read(left)?;
            let right: F = environment.read(right)?;
            let result = match opcode {
                FAdd => left + right,
                FSub => left - right,
                FMul => left * right,
                FDiv => left / right,
                FRem => left.c_fmod(right),
            };
            flush(environment.0.output, result.value)?
        }
    };
    Some(constant(module, ty, result.to_bits()))
}

/// Whether `operand` is a right identity of the operation. For `fadd` that is -0, since -0 + +0 is +0.
fn is_identity<F: Float>(opcode: Operation, operand: Known<'_>) -> bool {
    operand.float_bits().is_some_and(|bits| match opcode {
        FAdd => bits == (-F::ZERO).to_bits(),
        FSub => bits == 0,
        FMul | FDiv => bits == F::from_u128(1).value.to_bits(),
        FRem => false,
    })
}
