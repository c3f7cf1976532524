//! The spellings of floats that came with LLVM 23, for the parser and the printer.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, Round, Status};

use crate::ir::FloatKind;

/// An infinity or a NaN, without its sign.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Special {
    Infinity,
    /// With the payload, which excludes the quiet bit.
    QuietNan(u128),
    SignalingNan(u128),
}

/// The bits of a special value. As in LLVM, the payload is truncated to fit, and that of a signalling NaN is never 0.
pub(super) fn special_bits(kind: FloatKind, is_negative: bool, special: Special) -> u128 {
    fn bits<F: Float>(is_negative: bool, special: Special) -> u128 {
        let infinity = if is_negative { -F::INFINITY } else { F::INFINITY };
        let quiet = 1 << (F::PRECISION - 2);
        infinity.to_bits()
            | match special {
                Special::Infinity => 0,
                Special::QuietNan(payload) => quiet | (payload % quiet),
                Special::SignalingNan(payload) if payload % quiet == 0 => quiet >> 1,
                Special::SignalingNan(payload) => payload % quiet,
            }
    }
    // Of the two doubles of a `ppc_fp128`, only the first is ever an infinity or a NaN.
    with_format!(kind, F => bits::<F>(is_negative, special), else bits::<Double>(is_negative, special))
}

/// The inverse of [`special_bits`]: whether the value is negative, and which special value it is.
pub(super) fn as_special(kind: FloatKind, bits: u128) -> Option<(bool, Special)> {
    // LLVM does not read back the payload of a `ppc_fp128`.
    let payload = with_format!(kind, F => bits % (1 << (F::PRECISION - 2)), else 0);
    let specials = [Special::Infinity, Special::QuietNan(payload), Special::SignalingNan(payload)];
    let specials = specials.into_iter().filter(|&special| special != Special::SignalingNan(0));
    let mut signed = specials.flat_map(|special| [(false, special), (true, special)]);
    signed.find(|&(is_negative, special)| special_bits(kind, is_negative, special) == bits)
}

/// Rounds a decimal literal, or a hexadecimal one with a point, to nearest. `None` on overflow, and on underflow to
/// zero.
pub(super) fn nearest(kind: FloatKind, literal: &str) -> Option<u128> {
    fn bits<F: Float>(literal: &str) -> Option<u128> {
        let rounded = F::from_str_r(literal, Round::NearestTiesToEven).ok()?;
        let is_lost = rounded.value.is_zero() && rounded.status != Status::OK;
        (rounded.value.is_finite() && !is_lost).then(|| rounded.value.to_bits())
    }
    with_format!(kind, F => bits::<F>(literal), else bits::<DoubleDouble>(literal))
}

/// A number with six decimal digits, if they parse back to the same bits. APFloat makes the digits, since it rounds
/// differently from Rust.
pub(super) fn decimal(kind: FloatKind, bits: u128) -> Option<String> {
    fn digits<F: Float>(bits: u128) -> Option<String> {
        let number = F::from_bits(bits);
        number.is_finite().then(|| format!("{number:#0$.6}", 0))
    }
    let digits = with_format!(kind, F => digits::<F>(bits), else digits::<DoubleDouble>(bits))?;
    let read_back = match kind {
        FloatKind::Float => digits.parse::<f32>().ok()?.to_bits().into(),
        FloatKind::Double => digits.parse::<f64>().ok()?.to_bits().into(),
        _ => nearest(kind, &digits)?,
    };
    (read_back == bits).then_some(digits)
}

/// A double as a number of a narrower kind, if nothing is lost.
pub(super) fn narrowed(kind: FloatKind, double: u64) -> Option<u128> {
    fn narrow<F: Float>(bits: u128) -> Option<u128>
    where
        Double: rustc_apfloat::FloatConvert<F>,
    {
        let double = Double::from_bits(bits);
        if double.is_nan() {
            // By hand, since a conversion would make a signalling NaN quiet.
            let payload = bits & ((1 << 52) - 1);
            let dropped = Double::PRECISION - F::PRECISION;
            let narrow = bits >> 63 << (F::BITS - 1) | F::INFINITY.to_bits() | payload >> dropped;
            return (payload.trailing_zeros() as usize >= dropped).then_some(narrow);
        }
        let mut loses = false;
        let narrow = rustc_apfloat::FloatConvert::convert(double, &mut loses).value;
        (!loses).then(|| narrow.to_bits())
    }
    match kind {
        FloatKind::Half => narrow::<Half>(double.into()),
        FloatKind::BFloat => narrow::<BFloat>(double.into()),
        FloatKind::Float => narrow::<Single>(double.into()),
        FloatKind::Double => Some(double.into()),
        FloatKind::X86Fp80 | FloatKind::Fp128 | FloatKind::PpcFp128 => None,
    }
}
