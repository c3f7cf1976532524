//! Integer literals.

use num_bigint::{BigInt, Sign};

use super::{Parsed, Parser};
use crate::format::text::spelling::ByteClass;
use crate::ir::{Align, Constant, Integer, Type, TypeId, Value};

/// More digits than this cannot be a value of the widest integer type.
const MAX_DIGITS: usize = Type::MAX_INT_BITS as usize / 3;

pub(super) enum Literal {
    Small(i128),
    Wide(BigInt),
}

impl Parser<'_> {
    /// The value of the 1 to 18 digits at `start`, and where they end.
    #[inline(always)]
    pub(super) fn short_digits(&self, start: usize) -> Option<(u64, usize)> {
        // Up to 7 digits are converted at once in one register (SWAR), since a loop over them would mispredict its
        // exit.
        const LANES: u64 = u64::from_le_bytes([1; 8]);
        let Some(block) = self.text.get(start..).and_then(<[u8]>::first_chunk) else {
            return self.digit_by_digit(start);
        };
        let digits = u64::from_le_bytes(*block) ^ (LANES * u64::from(b'0'));
        let others = (digits | digits.wrapping_add(LANES * 6)) & (LANES * 0xF0);
        let len = match others.trailing_zeros() / 8 {
            0 => return None,
            8 => return self.digit_by_digit(start),
            len => len as usize,
        };
        let twos = ((digits << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, start + len))
    }

    #[inline(never)]
    fn digit_by_digit(&self, start: usize) -> Option<(u64, usize)> {
        let (mut number, mut end) = (0u64, start);
        while let Some(digit @ 0..=9) = self.text.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        (1..=18).contains(&(end - start)).then_some((number, end))
    }

    /// Reads an integer of up to 18 digits, which nearly all are.
    #[inline(always)]
    pub(super) fn short_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (magnitude, end) = self.short_digits(self.at + usize::from(negative))?;
        if self.byte(end) == b'.' || self.byte(end) == b'x' && magnitude == 0 {
            return None;
        }
        self.advance_to(end);
        Some(if negative { -magnitude.cast_signed() } else { magnitude.cast_signed() })
    }

    pub(super) fn at_hex_integer(&self) -> bool {
        self.looking_at("u0x") || self.looking_at("s0x")
    }

    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        if let Some(number) = self.short_integer() {
            return Ok(Literal::Small(number.into()));
        }
        let word = self.peek_run(ByteClass::NAME);
        if word.len() > MAX_DIGITS {
            return self.fail("this number is too large for any integer type");
        }
        let all_digits = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
        let number = match word {
            [b'u', b'0', b'x', digits @ ..] if all_digits(digits) => BigInt::parse_bytes(digits, 16),
            // The highest bit that is set is the sign, whatever zeros stand before it.
            [b's', b'0', b'x', digits @ ..] if all_digits(digits) => BigInt::parse_bytes(digits, 16)
                .map(|bits| if bits.sign() == Sign::NoSign { bits } else { &bits - (BigInt::from(1) << bits.bits()) }),
            [b'-', digits @ ..] | digits if all_digits(digits) => BigInt::parse_bytes(word, 10),
            _ => None,
        };
        let Some(number) = number else { return self.expected("an integer") };
        self.advance_to(self.at + word.len());
        Ok(i128::try_from(&number).map_or(Literal::Wide(number), Literal::Small))
    }

    /// Reads an integer that must fit a `T`.
    #[inline]
    pub(crate) fn number<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let at = self.at;
        let number = match self.short_integer() {
            Some(number) => T::try_from(number.into()).ok(),
            None => match self.literal()? {
                Literal::Small(number) => T::try_from(number).ok(),
                Literal::Wide(_) => None,
            },
        };
        number.map_or_else(|| self.fail_token(at, "is out of range here"), Ok)
    }

    /// Reads the number after `align`.
    #[inline]
    pub(crate) fn alignment(&mut self) -> Parsed<Align> {
        let at = self.at;
        match Align::new(self.number()?) {
            Some(align) => Ok(align),
            None => self.fail_token(at, "is no alignment: it must be a power of two, of at most 4294967296"),
        }
    }

    /// Reads an integer of type `ty`. As in LLVM, it is truncated to that type.
    #[inline]
    pub(super) fn integer_constant(&mut self, ty: TypeId, bits: u32) -> Parsed<Value> {
        match self.short_integer() {
            Some(number) => Ok(self.small_constant(ty, bits, number)),
            None => self.long_constant(ty, bits),
        }
    }

    #[inline]
    pub(super) fn small_constant(&mut self, ty: TypeId, bits: u32, number: i64) -> Value {
        let intern = || self.module.intern_constant(ty, Constant::Int(Integer::new(bits, number.into())));
        self.recent.integers.get_or(Some([number.cast_unsigned(), ty.index() as u64]), intern)
    }

    #[cold]
    fn long_constant(&mut self, ty: TypeId, bits: u32) -> Parsed<Value> {
        self.integer(bits).map(|integer| self.module.intern_constant(ty, Constant::Int(integer)))
    }

    /// Reads an integer, and truncates it to `bits` bits.
    pub(super) fn integer(&mut self, bits: u32) -> Parsed<Integer> {
        Ok(match self.literal()? {
            Literal::Small(number) => Integer::new(bits, number),
            Literal::Wide(number) => Integer::from_signed_bytes_le(bits, &number.to_signed_bytes_le()),
        })
    }
}
