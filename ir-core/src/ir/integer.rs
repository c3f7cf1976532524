//! Integer constants of any width.

use std::fmt;

use num_bigint::BigInt;

/// An integer of a fixed width. Like LLVM's, it has no sign of its own: the reader chooses one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Integer {
    bits: u32,
    signed: Signed,
}

/// The signed reading, in the smaller form that holds it. So `i8388608 -1` takes no room.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Signed {
    Small(i64),
    Wide(Box<BigInt>),
}

impl Integer {
    /// `value`, sign-extended or truncated to `bits` bits.
    ///
    /// # Panics
    /// If `bits` is 0.
    #[inline]
    pub fn new(bits: u32, value: i128) -> Self {
        assert!(bits > 0, "an integer has at least one bit");
        let spare = 128u32.saturating_sub(bits);
        let value = (value << spare) >> spare;
        let signed = i64::try_from(value).map_or_else(|_| Signed::Wide(Box::new(value.into())), Signed::Small);
        Self { bits, signed }
    }

    /// Little-endian two's complement, sign-extended or truncated to `bits` bits.
    pub fn from_signed_bytes_le(bits: u32, bytes: &[u8]) -> Self {
        let mut bytes = bytes.to_vec();
        let len = bits.div_ceil(8) as usize;
        bytes.truncate(len);
        if bytes.len() == len
            && let Some(top) = bytes.last_mut()
        {
            let spare = len as u32 * 8 - bits;
            *top = ((*top << spare).cast_signed() >> spare).cast_unsigned();
        }
        let value = BigInt::from_signed_bytes_le(&bytes);
        i128::try_from(&value)
            .map_or_else(|_| Self { bits, signed: Signed::Wide(Box::new(value)) }, |small| Self::new(bits, small))
    }

    /// The signed reading, as the fewest bytes of little-endian two's complement.
    pub fn to_signed_bytes_le(&self) -> Vec<u8> {
        match &self.signed {
            Signed::Small(value) => BigInt::from(*value).to_signed_bytes_le(),
            Signed::Wide(value) => value.to_signed_bytes_le(),
        }
    }

    /// Its width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The signed reading, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if let Signed::Small(value) = self.signed { Some(value) } else { None }
    }

    /// The signed reading, if it fits.
    pub fn to_i128(&self) -> Option<i128> {
        match &self.signed {
            Signed::Small(value) => Some((*value).into()),
            Signed::Wide(value) => i128::try_from(&**value).ok(),
        }
    }

    /// The unsigned reading, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        let value = self.to_i128()?;
        if self.bits <= 64 { Some(value as u64 & (u64::MAX >> (64 - self.bits))) } else { value.try_into().ok() }
    }

    /// How the signed readings of two integers compare.
    #[inline]
    pub fn signed_cmp(&self, other: &Self) -> std::cmp::Ordering {
        // A wide one is beyond every small one.
        match (&self.signed, &other.signed) {
            (Signed::Small(left), Signed::Small(right)) => left.cmp(right),
            (Signed::Wide(left), Signed::Wide(right)) => left.cmp(right),
            (Signed::Wide(left), Signed::Small(_)) => (**left).cmp(&BigInt::ZERO),
            (Signed::Small(_), Signed::Wide(right)) => BigInt::ZERO.cmp(right),
        }
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.to_i64() == Some(0)
    }

    /// Which bit is set, if exactly one is.
    pub fn exact_log2(&self) -> Option<u32> {
        let (lowest, is_negative, ones) = match &self.signed {
            Signed::Small(value) => (value.trailing_zeros(), *value < 0, value.count_ones().into()),
            Signed::Wide(value) => {
                (value.trailing_zeros()? as u32, **value < BigInt::ZERO, value.magnitude().count_ones())
            }
        };
        (if is_negative { lowest == self.bits - 1 } else { ones == 1 }).then_some(lowest)
    }

    /// Whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.to_i64() == Some(-1)
    }
}

/// The signed reading, in decimal.
impl fmt::Display for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.signed {
            Signed::Small(value) => value.fmt(formatter),
            Signed::Wide(value) => value.fmt(formatter),
        }
    }
}

impl fmt::Debug for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "i{} {self}", self.bits)
    }
}
