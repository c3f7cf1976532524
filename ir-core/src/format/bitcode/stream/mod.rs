//! The bitstream container: nested blocks of records, which abbreviations make short. It knows nothing of IR.

pub mod read;
pub mod write;

/// The abbreviation IDs that every block has. Those of defined abbreviations follow.
mod id {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE_ABBREV: u64 = 2;
    pub const UNABBREVIATED: u64 = 3;
    pub const FIRST_ABBREV: u64 = 4;
}

/// The codes of operand encodings in `DEFINE_ABBREV`.
mod encoding {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

/// The ID of the `BLOCKINFO` block, which defines abbreviations for all blocks that have a given ID.
pub const BLOCK_INFO: u32 = 0;
/// The record in `BLOCKINFO` that selects the block ID for the abbreviations that follow.
const SET_BLOCK_ID: u32 = 1;
/// The width of an abbreviation ID at the top level.
const TOP_WIDTH: u32 = 2;
/// The maximum width of a fixed field, a VBR chunk or an abbreviation ID.
const MAX_WIDTH: u32 = 32;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The encoding of one scalar operand in an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// The value is in the abbreviation, and takes no bits in the record.
    Literal(u64),
    Fixed(u32),
    /// Chunks of this width. The top bit of each is the continuation bit.
    Vbr(u32),
    /// Six bits: an index into `CHAR6`.
    Char6,
}

/// What follows the scalars of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    None,
    Array(Scalar),
    Blob,
}

/// An abbreviation: the encodings of a record's code and operands.
#[derive(Clone, Debug)]
pub struct Abbrev {
    pub code: Scalar,
    pub scalars: Vec<Scalar>,
    pub tail: Tail,
}

impl Abbrev {
    pub fn new(code: u32, scalars: &[Scalar], tail: Tail) -> Self {
        Self { code: Scalar::Literal(code.into()), scalars: scalars.to_vec(), tail }
    }
}

/// Encodes a signed number with its sign in the lowest bit, so that a small one is a short VBR.
#[inline]
pub fn from_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// The inverse of [`from_signed`]. Negative zero encodes `i64::MIN`.
#[inline]
pub fn to_signed(operand: u64) -> i64 {
    match (operand >> 1).cast_signed() {
        magnitude if operand & 1 == 0 => magnitude,
        0 => i64::MIN,
        magnitude => -magnitude,
    }
}

#[cfg(test)]
mod tests;
