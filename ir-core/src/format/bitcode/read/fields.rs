//! A cursor over the operands of a record.

use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{Read, fail, require, unknown};
use crate::format::bitcode::stream::read::Record;

/// The operands that have not been read yet.
pub struct Fields<'r>(pub &'r [u64]);

#[cold]
fn too_short<T>() -> Read<T> {
    fail("a record has too few operands")
}

#[inline(always)]
pub fn decode<T: Encoded>(operand: u64) -> Read<T> {
    T::decode(operand).map_or_else(|| unknown(T::WHAT, operand), Ok)
}

/// An operand that must fit a narrower type.
#[inline(always)]
pub fn narrow<T: TryFrom<u64>>(operand: u64) -> Read<T> {
    operand.try_into().or_else(|_| fail("a number is too large"))
}

/// The entry of `table` for the ID in an operand.
#[inline(always)]
pub fn lookup<T: Copy>(table: &[T], operand: u64, what: &str) -> Read<T> {
    let entry = usize::try_from(operand).ok().and_then(|index| table.get(index).copied());
    entry.map_or_else(|| undefined(what, operand), Ok)
}

#[cold]
pub fn undefined<T>(what: &str, number: u64) -> Read<T> {
    fail(format_args!("{what} {number} is not defined"))
}

/// Converts operands that are one byte each to a string, in the buffer `bytes`.
#[inline]
pub fn text<'b>(operands: &[u64], bytes: &'b mut Vec<u8>) -> Read<&'b [u8]> {
    require(operands.iter().fold(0, |all, operand| all | operand) <= 0xff, "a character is no byte")?;
    bytes.clear();
    bytes.extend(operands.iter().map(|&operand| operand as u8));
    Ok(bytes)
}

pub fn owned_text(operands: &[u64]) -> Read<Vec<u8>> {
    let mut bytes = Vec::with_capacity(operands.len());
    text(operands, &mut bytes)?;
    Ok(bytes)
}

impl<'r> Fields<'r> {
    /// The operands of a record that must have this code.
    #[inline(always)]
    pub fn of(record: &'r Record<'_>, code: u32) -> Read<Self> {
        if record.code == code { Ok(Self(&record.operands)) } else { unknown("record", record.code) }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn next(&mut self) -> Read<u64> {
        self.optional().map_or_else(too_short, Ok)
    }

    /// The next operand, if the record has one.
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn decode<T: Encoded>(&mut self) -> Read<T> {
        decode(self.next()?)
    }

    #[inline(always)]
    pub fn decode_or_zero<T: Encoded>(&mut self) -> Read<T> {
        decode(self.or_zero())
    }

    pub fn take(&mut self, count: u64) -> Read<&'r [u64]> {
        self.0.split_off(..narrow(count)?).map_or_else(too_short, Ok)
    }

    /// A count, and that many operands.
    pub fn counted(&mut self) -> Read<&'r [u64]> {
        let count = self.next()?;
        self.take(count)
    }

    /// The operands up to a zero, which is skipped.
    pub fn until_zero(&mut self) -> Read<&'r [u64]> {
        let operands = self.take(self.0.iter().take_while(|&&operand| operand != 0).count() as u64)?;
        self.next().map(|_| operands)
    }

    #[inline]
    pub fn rest(&mut self) -> &'r [u64] {
        std::mem::take(&mut self.0)
    }

    /// Checks the end of a record. A release that adds an operand makes 0 its default, so trailing zeros are accepted.
    #[inline(always)]
    pub fn end(&self) -> Read<()> {
        self.0.iter().find(|&&operand| operand != 0).map_or(Ok(()), |&operand| unknown("further operand", operand))
    }
}
