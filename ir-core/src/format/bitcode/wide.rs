//! Integers of any width, as a run of operands: their 64-bit words from the lowest, without leading zero words.

use super::stream::{from_signed, to_signed};
use crate::ir::Integer;

/// Appends the words of an integer, and returns how many there are.
pub fn encode(integer: &Integer, operands: &mut Vec<u64>) -> u64 {
    let mut bytes = integer.to_signed_bytes_le();
    let bits = integer.bits() as usize;
    let start = operands.len();
    let is_negative = bytes.last().is_some_and(|top| top.cast_signed() < 0);
    if is_negative {
        bytes.resize(bits.div_ceil(8), 0xff);
        bytes[bits.div_ceil(8) - 1] &= 0xff >> (bits.next_multiple_of(8) - bits);
    }
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    operands.extend(bytes.as_chunks().0.iter().map(|&word| from_signed(i64::from_le_bytes(word))));
    while operands.len() > start + 1 && operands.last() == Some(&0) {
        operands.pop();
    }
    (operands.len() - start) as u64
}

/// The integer with these words. `bits` must not be 0.
pub fn decode(bits: u32, operands: &[u64]) -> Integer {
    let bytes = operands.iter().flat_map(|&operand| to_signed(operand).to_le_bytes());
    Integer::from_signed_bytes_le(bits, &bytes.chain([0]).collect::<Vec<_>>())
}
