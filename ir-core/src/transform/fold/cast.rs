//! Folding casts.

use num_bigint::BigInt;
use rustc_apfloat::{Float, FloatConvert};

use self::Operation::*;
use super::float::{Environment, decode, kind_of};
use super::number::{MAX_BITS, Number, at_width};
use super::parts::{Known, MAX_MEMBERS, assemble, members, per_lane};
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::inst::Inst;
use crate::ir::{Constant, FloatKind, FunctionId, Integer, Module, Type, TypeId, Value};
use crate::traits::Operands;

operations! {
    Trunc, ZExt, SExt, FPTrunc, FPExt, FPToUI, FPToSI, UIToFP, SIToFP, PtrToInt, PtrToAddr, IntToPtr, BitCast,
    AddrSpaceCast
}

/// More than the precision of any format, and less than an `i128` holds.
const KEPT_BITS: u32 = 120;

#[inline]
pub(super) fn cast(function: &mut FunctionMut<'_>, inst: &Inst, value: Value) -> Option<Value> {
    match inst {
        Inst::BitCast(cast) if function.type_of(value) == cast.to => Some(value),
        _ if value.is_constant() => cast_constant(function, inst, value),
        _ => None,
    }
}

fn cast_constant(function: &mut FunctionMut<'_>, inst: &Inst, value: Value) -> Option<Value> {
    let id = function.id();
    let opcode = Operation::of(inst.opcode())?;
    // The cloner folds a copy before checking it, and a user's hook may have changed its types.
    inst.check(function.view()).ok()?;
    let ty = inst.result_type(function.view()).ok()?.intern(function.module_mut());
    let module = function.module_mut();
    if matches!(module.ty(ty), Type::X86Amx | Type::X86Mmx) {
        return None;
    }
    let convert = |module: &mut Module, ty, [value]: [Value; 1]| match (Known::of(module, value), opcode) {
        (Known::Poison, _) => Some(module.const_poison(ty)),
        // These casts cannot produce every value of the new type, so the result is not `undef`.
        (Known::Undef, ZExt | SExt | UIToFP | SIToFP) => Some(module.const_zero(ty)),
        (
            Known::Undef,
            Trunc | FPTrunc | FPExt | FPToUI | FPToSI | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast,
        ) => Some(module.const_undef(ty)),
        // Null need not be null in another address space.
        (_, AddrSpaceCast) => None,
        (Known::Zero, _) => Some(module.const_zero(ty)),
        (_, BitCast) => reinterpret(module, value, ty),
        (_, PtrToInt | PtrToAddr | IntToPtr) => None,
        (_, ZExt | UIToFP | FPToUI | Trunc | SExt | SIToFP | FPToSI | FPTrunc | FPExt) => {
            let signed = matches!(opcode, Trunc | SExt | SIToFP | FPToSI);
            number(module, id, signed, value, ty).map(|result| module.intern_constant(ty, result))
        }
    };
    if module.ty(module.type_of(value)).vector_len() == module.ty(ty).vector_len() {
        per_lane(module, ty, [value], convert)
    } else {
        convert(module, ty, [value])
    }
}

/// Folds a `trunc`, a `zext` or a `sext` of an integer. `None` if the widths do not fit the opcode.
pub(super) fn resize_literal(module: &mut Module, inst: &Inst, ty: TypeId) -> Option<Value> {
    let opcode = Operation::of(inst.opcode())?;
    let integer = module.integer(inst.operand(0)?)?;
    let Type::Int(bits) = *module.ty(ty) else { return None };
    let fits_opcode =
        opcode == Trunc && bits < integer.bits() || matches!(opcode, ZExt | SExt) && bits > integer.bits();
    if !fits_opcode {
        return None;
    }
    let result = at_width!(integer.bits(), resize(integer, opcode != ZExt, bits))?;
    Some(module.intern_constant(ty, result))
}

fn number(module: &Module, function: FunctionId, signed: bool, value: Value, ty: TypeId) -> Option<Constant> {
    let environment = |kind| Environment::of(module, function, kind);
    match (module.constant(value)?, module.ty(ty)) {
        (Constant::Int(integer), &Type::Int(bits)) => at_width!(integer.bits(), resize(integer, signed, bits)),
        (Constant::Int(integer), &Type::Float(kind)) => {
            environment(kind)?;
            with_format!(kind, F => at_width!(integer.bits(), to_float::<F>(integer, signed)))
        }
        (&Constant::Float(raw), to) => {
            let from = kind_of(module, module.type_of(value))?;
            let source = environment(from)?;
            with_format!(from, F => {
                let float = decode::<F>(raw)?;
                match *to {
                    Type::Int(bits) => Some(at_width!(bits, to_integer::<F>(float, signed, bits))),
                    Type::Float(kind) => with_format!(kind, G => reformat::<F, G>(float, source, environment(kind)?)),
                    _ => None,
                }
            })
        }
        _ => None,
    }
}

fn read<N: Number>(integer: &Integer, signed: bool) -> Option<N> {
    if signed { N::signed(integer) } else { N::unsigned(integer) }
}

fn resize<N: Number>(integer: &Integer, signed: bool, bits: u32) -> Option<Constant> {
    Some(Constant::Int(read::<N>(integer, signed)?.wrap(bits)))
}

fn to_float<N: Number, F: Float>(integer: &Integer, signed: bool) -> Option<Constant> {
    let number = read::<N>(integer, signed)?;
    let negative = number.is_negative();
    let dropped = number.significant_bits().saturating_sub(KEPT_BITS);
    let magnitude = if negative { -number } else { number };
    let high = magnitude.clone() >> dropped;
    // A sticky bit replaces the dropped bits, which is all that rounding needs.
    let sticky = i128::from(high.clone() << dropped != magnitude);
    let float = F::from_i128(high.try_into().ok()? | sticky).value.scalbn(dropped as i32);
    Some(Constant::Float(if negative { -float } else { float }.to_bits()))
}

fn to_integer<N: Number, F: Float>(float: F, signed: bool, bits: u32) -> Constant {
    let exponent = float.ilogb().max(0).cast_unsigned();
    if !float.is_finite() || exponent >= bits {
        return Constant::Poison;
    }
    let dropped = exponent.saturating_sub(KEPT_BITS);
    let number = N::from(float.scalbn(-dropped.cast_signed()).to_i128(128).value) << dropped;
    let fits = if signed { number.fits_signed(bits) } else { number.fits_unsigned(bits) };
    if fits { Constant::Int(number.wrap(bits)) } else { Constant::Poison }
}

/// `fptrunc` and `fpext`. Whether they flush denormals depends on the target, so such a case is not folded.
fn reformat<F: FloatConvert<G>, G: Float>(float: F, from: Environment, to: Environment) -> Option<Constant> {
    let result = float.convert(&mut false).value;
    let is_sure = (from.keeps_denormals() || !float.is_denormal()) && (to.keeps_denormals() || !result.is_denormal());
    is_sure.then(|| Constant::Float(result.to_bits()))
}

/// The number of lanes of an integer or float type, and the width of each.
fn shape(module: &Module, ty: TypeId) -> Option<(u32, u32)> {
    let width = match *module.ty(module.scalar_type(ty)) {
        Type::Int(bits) => bits,
        Type::Float(kind) if kind != FloatKind::PpcFp128 => kind.bits(),
        _ => return None,
    };
    let lanes = module.ty(ty).vector_len().map_or(1, |len| len.min());
    (u64::from(lanes) <= MAX_MEMBERS && lanes.checked_mul(width)? <= MAX_BITS).then_some((lanes, width))
}

/// `bitcast`, as if through memory: the first lane is the lowest on a little-endian target. `None` if the byte order
/// matters and is not known.
fn reinterpret(module: &mut Module, value: Value, ty: TypeId) -> Option<Value> {
    let from = module.type_of(value);
    let (_, old_width) = shape(module, from)?;
    let (lanes, width) = shape(module, ty)?;
    // Lanes that keep their width are the same in either byte order.
    let big_endian = width != old_width && DataLayout::of(module).ok()?.is_big_endian();
    let mut old = if module.scalar_type(from) == from { vec![value] } else { members(module, value)? };
    if !big_endian {
        old.reverse();
    }
    let all = old.into_iter().try_fold(BigInt::ZERO, |all, lane| match module.constant(lane)? {
        Constant::Int(integer) => Some(all << old_width | BigInt::unsigned(integer)?),
        Constant::Float(bits) => Some(all << old_width | BigInt::from(*bits)),
        _ => None,
    })?;
    let element = module.scalar_type(ty);
    let mask = (BigInt::from(1) << width) - 1;
    let new = (0..lanes).map(|index| {
        let bits: BigInt = (&all >> (width * if big_endian { lanes - 1 - index } else { index })) & &mask;
        let lane = match module.ty(element) {
            Type::Int(_) => Constant::Int(bits.wrap(width)),
            // LLVM would read such an `x86_fp80` back as other bits.
            Type::Float(kind) => {
                Constant::Float(with_format!(kind, F => decode::<F>(bits.try_into().ok()?).map(Float::to_bits))?)
            }
            _ => return None,
        };
        Some(module.intern_constant(element, lane))
    });
    let new: Vec<Value> = new.collect::<Option<_>>()?;
    Some(if element == ty { new[0] } else { assemble(module, ty, &new) })
}
