//! The bitstream container: nested blocks of records, which abbreviations make short. It knows nothing of IR.

pub mod read;
pub mod write;

/// The ids that every block has, before those of its abbreviations.
mod id {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE_ABBREV: u64 = 2;
    pub const UNABBREVIATED: u64 = 3;
    pub const FIRST_ABBREV: u64 = 4;
}

/// How the definition of an abbreviation names each encoding.
mod encoding {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

/// The block that defines abbreviations for all blocks with some id.
pub const BLOCK_INFO: u32 = 0;
/// Its record that says which id the next ones are for.
const SET_BLOCK_ID: u32 = 1;
/// The width of an id outside any block.
const TOP_WIDTH: u32 = 2;
/// The widest fixed number, chunk or id.
const MAX_WIDTH: u32 = 32;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation stores one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Not at all: it is always this.
    Literal(u64),
    Fixed(u32),
    /// In chunks of this width, whose top bit says that another follows.
    Vbr(u32),
    /// As its place among the letters, the digits, `.` and `_`.
    Char6,
}

/// What follows the scalars of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    None,
    Array(Scalar),
    Blob,
}

/// The form of some records.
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

/// A signed number with its sign in the lowest bit, so that a small one is short.
#[inline]
pub fn from_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// The inverse of [`from_signed`], in which minus zero is the least number.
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
