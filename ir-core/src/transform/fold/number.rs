//! Exact arithmetic on the signed or unsigned value of an integer: in `i128` up to 64 bits, and in `BigInt` beyond.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Shl, Shr, Sub};

use num_bigint::BigInt;

use crate::ir::Integer;

/// The most significant bits that a folded number may have. A type may be far wider, and one short instruction could
/// then cost megabytes and minutes.
pub(super) const MAX_BITS: u32 = 1 << 16;

/// Calls a function that is generic over [`Number`] with the type that suits a width.
macro_rules! at_width {
    ($bits:expr, $function:ident $(::<$other:ty>)? ($($argument:expr),*)) => {
        if $bits <= 64 {
            $function::<i128 $(, $other)?>($($argument),*)
        } else {
            $function::<num_bigint::BigInt $(, $other)?>($($argument),*)
        }
    };
}
pub(super) use at_width;

pub(super) trait Number:
    Clone
    + Ord
    + From<i128>
    + TryInto<i128>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The signed value, unless it has over `MAX_BITS` bits.
    fn signed(integer: &Integer) -> Option<Self>;

    /// Truncates to `bits` bits.
    fn wrap(self, bits: u32) -> Integer;

    /// The number of bits in the magnitude.
    fn significant_bits(&self) -> u32;

    /// The unsigned value, unless it has over `MAX_BITS` bits.
    fn unsigned(integer: &Integer) -> Option<Self> {
        let signed = Self::signed(integer)?;
        if !signed.is_negative() {
            return Some(signed);
        }
        (integer.bits() <= MAX_BITS).then(|| signed + (Self::from(1) << integer.bits()))
    }

    fn is_negative(&self) -> bool {
        *self < Self::from(0)
    }

    fn fits_unsigned(&self, bits: u32) -> bool {
        !self.is_negative() && self.significant_bits() <= bits
    }

    fn fits_signed(&self, bits: u32) -> bool {
        let complement = if self.is_negative() { Self::from(-1) } else { Self::from(0) };
        (self.clone() ^ complement).significant_bits() < bits
    }
}

impl Number for i128 {
    fn signed(integer: &Integer) -> Option<Self> {
        integer.to_i128()
    }

    fn wrap(self, bits: u32) -> Integer {
        Integer::new(bits, self)
    }

    fn significant_bits(&self) -> u32 {
        Self::BITS - self.unsigned_abs().leading_zeros()
    }
}

impl Number for BigInt {
    fn signed(integer: &Integer) -> Option<Self> {
        Some(Self::from_signed_bytes_le(&integer.to_signed_bytes_le()))
            .filter(|number| number.bits() <= MAX_BITS.into())
    }

    fn wrap(self, bits: u32) -> Integer {
        Integer::from_signed_bytes_le(bits, &self.to_signed_bytes_le())
    }

    fn significant_bits(&self) -> u32 {
        self.bits() as u32
    }
}
