//! Floating-point arithmetic, in the environment that the function says it runs in.

use ir_core::inst::BinaryOp;
use ir_core::{AttrKind, AttrSlot, Constant, FloatKind, FunctionId, FunctionMut, Module, Opcode, Type, TypeId, Value};
use rustc_apfloat::Float;

use super::parts::{Known, assemble, per_lane, undef};

/// Evaluates `$body` with `$F` as the `rustc_apfloat` type of a kind. `ppc_fp128` gives `None`: its arithmetic
/// is whatever a run-time library makes of a pair of doubles.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!($kind, $F, $body, Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $F:ident, $body:expr, $($variant:ident $format:ident),*) => {
        match $kind {
            $(ir_core::FloatKind::$variant => {
                type $F = rustc_apfloat::ieee::$format;
                $body
            })*
            _ => None,
        }
    };
}
pub(super) use with_format;

/// The kind of a float type, or of a vector's lanes.
pub(super) fn kind_of(module: &Module, ty: TypeId) -> Option<FloatKind> {
    if let Type::Float(kind) = module.ty(module.scalar_type(ty)) { Some(*kind) } else { None }
}

/// The number with these bits. `x86_fp80` has encodings that are none, on which processors disagree.
pub(super) fn decode<F: Float>(bits: u128) -> Option<F> {
    Some(F::from_bits(bits)).filter(|number| number.to_bits() == bits)
}

/// What happens to a denormal number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Denormals {
    Kept,
    SignedZero,
    PositiveZero,
    Unknown,
}

impl Denormals {
    fn named(name: &[u8]) -> Self {
        match name {
            b"" | b"ieee" => Self::Kept,
            b"preserve-sign" => Self::SignedZero,
            b"positive-zero" => Self::PositiveZero,
            _ => Self::Unknown,
        }
    }

    pub fn apply<F: Float>(self, number: F) -> Option<F> {
        match if number.is_denormal() { self } else { Self::Kept } {
            Self::Kept => Some(number),
            Self::SignedZero => Some(F::ZERO.copy_sign(number)),
            Self::PositiveZero => Some(F::ZERO),
            Self::Unknown => None,
        }
    }
}

/// How a function computes with one kind of float.
#[derive(Clone, Copy)]
pub(super) struct Environment {
    pub input: Denormals,
    pub output: Denormals,
}

impl Environment {
    /// `None` under `strictfp`, where the rounding is unknown and exceptions are seen.
    pub fn of(module: &Module, function: FunctionId, kind: FloatKind) -> Option<Self> {
        let attrs = module.function(function).attrs(AttrSlot::Function);
        if attrs.has(AttrKind::StrictFp) {
            return None;
        }
        let own = if kind == FloatKind::Float { attrs.string("denormal-fp-math-f32") } else { None };
        let text = own.or_else(|| attrs.string("denormal-fp-math"));
        let mut modes = text.iter().flat_map(|text| text.split(|&byte| byte == b',')).map(Denormals::named);
        let output = modes.next().unwrap_or(Denormals::Kept);
        Some(Self { input: modes.next().unwrap_or(output), output })
    }

    pub fn keeps_denormals(self) -> bool {
        self.input == Denormals::Kept && self.output == Denormals::Kept
    }

    pub fn read<F: Float>(self, operand: Known<'_>) -> Option<F> {
        self.input.apply(decode(operand.float_bits()?)?)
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

pub(super) fn binary(function: &mut FunctionMut<'_>, op: BinaryOp, ty: TypeId, kind: FloatKind) -> Option<Value> {
    let id = function.id();
    let environment = |module: &Module| Environment::of(module, id, kind);
    per_lane(function.module_mut(), ty, [op.lhs, op.rhs], |module, ty, [lhs, rhs]| {
        let op = BinaryOp { lhs, rhs, ..op };
        with_format!(kind, F => lane::<F>(module, ty, op, environment))
    })
}

/// The environment is looked up last, as most operations turn out not to need it.
fn lane<F: Float>(
    module: &mut Module,
    ty: TypeId,
    BinaryOp { opcode, lhs, rhs }: BinaryOp,
    environment: impl Fn(&Module) -> Option<Environment>,
) -> Option<Value> {
    let keeps_denormals = || environment(module).is_some_and(Environment::keeps_denormals);
    let result = match (Known::of(module, lhs), Known::of(module, rhs)) {
        (Known::Poison, _) | (_, Known::Poison) => return Some(module.const_poison(ty)),
        (Known::Undef, Known::Undef) => return Some(undef(module, ty)),
        (left, Known::Undef) if opcode == Opcode::FSub && is_neutral::<F>(Opcode::FAdd, left) => return Some(rhs),
        (Known::Nothing | Known::Undef, right) if is_neutral::<F>(opcode, right) && keeps_denormals() => {
            return Some(lhs);
        }
        (left, Known::Nothing | Known::Undef)
            if opcode.is_commutative() && is_neutral::<F>(opcode, left) && keeps_denormals() =>
        {
            return Some(rhs);
        }
        // It may be a NaN, and then so is the result.
        (Known::Undef, _) | (_, Known::Undef) => F::NAN,
        (Known::Nothing, _) | (_, Known::Nothing) => return None,
        (left, right) => {
            let environment = environment(module)?;
            let (left, right): (F, F) = (environment.read(left)?, environment.read(right)?);
            let result = match opcode {
                Opcode::FAdd => left + right,
                Opcode::FSub => left - right,
                Opcode::FMul => left * right,
                Opcode::FDiv => left / right,
                _ => left.c_fmod(right),
            };
            environment.output.apply(result.value)?
        }
    };
    Some(constant(module, ty, result.to_bits()))
}

/// Whether the operation gives its left operand when this is its right one. Only -0 adds nothing to -0.
fn is_neutral<F: Float>(opcode: Opcode, operand: Known<'_>) -> bool {
    operand.float_bits().is_some_and(|bits| match opcode {
        Opcode::FAdd => bits == (-F::ZERO).to_bits(),
        Opcode::FSub => bits == 0,
        Opcode::FMul | Opcode::FDiv => bits == F::from_u128(1).value.to_bits(),
        _ => false,
    })
}
