//! Converting a constant to another type by its value.

use rustc_apfloat::{Float, FloatConvert, Status};

use super::float::decode;
use crate::ir::{Constant, FloatKind, Integer, Type};

impl Constant {
    /// Converts an integer to another integer type, or a float to another float type, if that keeps the value exactly.
    /// An integer is signed, except that `true` is 1. A NaN keeps its sign and its payload, and must be quiet.
    pub fn convert_exactly(&self, from: &Type, to: &Type) -> Option<Self> {
        match (self, from, to) {
            (Self::Int(integer), _, &Type::Int(bits)) => same_integer(integer, bits).map(Self::Int),
            (&Self::Float(raw), &Type::Float(from), &Type::Float(to)) => same_float(raw, from, to).map(Self::Float),
            _ => None,
        }
    }

    /// Like [`convert_exactly`](Self::convert_exactly), but a finite float is rounded to the nearest of the new type.
    /// `None` if that is infinite, or is zero where the old one was not.
    pub fn convert_rounding(&self, from: &Type, to: &Type) -> Option<Self> {
        self.convert_exactly(from, to).or_else(|| match (self, from, to) {
            (_, Type::Float(FloatKind::PpcFp128), _) | (_, _, Type::Float(FloatKind::PpcFp128)) => None,
            (&Self::Float(raw), &Type::Float(from), &Type::Float(to)) => nearest_float(raw, from, to).map(Self::Float),
            _ => None,
        })
    }
}

fn resized(integer: &Integer, bits: u32) -> Integer {
    if integer.bits() == 1 {
        return Integer::new(bits, i128::from(!integer.is_zero()));
    }
    Integer::from_signed_bytes_le(bits, &integer.to_signed_bytes_le())
}

fn same_integer(integer: &Integer, bits: u32) -> Option<Integer> {
    let new = resized(integer, bits);
    (resized(&new, integer.bits()) == *integer).then_some(new)
}

/// A `ppc_fp128` is the sum of two doubles, with the larger in the low 64 bits. It is converted only if the
/// smaller is zero.
fn same_float(raw: u128, from: FloatKind, to: FloatKind) -> Option<u128> {
    match (from, to) {
        _ if from == to => Some(raw),
        (FloatKind::PpcFp128, _) if ((raw >> 64) as u64) << 1 != 0 => None,
        (FloatKind::PpcFp128, _) => same_float(u128::from(raw as u64), FloatKind::Double, to),
        (_, FloatKind::PpcFp128) => same_float(raw, from, FloatKind::Double),
        _ => with_format!(from, F => with_format!(to, G => exactly::<F, G>(decode(raw)?))),
    }
}

fn exactly<F: FloatConvert<G>, G: Float>(float: F) -> Option<u128> {
    let mut loses_info = false;
    let converted = float.convert(&mut loses_info);
    let is_exact = converted.status == Status::OK && !loses_info && !float.is_signaling();
    is_exact.then(|| converted.value.to_bits())
}

fn nearest_float(raw: u128, from: FloatKind, to: FloatKind) -> Option<u128> {
    with_format!(from, F => with_format!(to, G => nearest::<F, G>(decode(raw)?)))
}

fn nearest<F: FloatConvert<G>, G: Float>(float: F) -> Option<u128> {
    let rounded = float.convert(&mut false).value;
    rounded.is_finite_non_zero().then(|| rounded.to_bits())
}
