//! The columns that lay a node out as a record of bitcode.

/// The record of one kind of node. Its first operand has `distinct` in bit 0.
#[derive(Debug)]
pub struct RecordSpec {
    /// The record's code in the metadata block.
    pub code: u32,
    /// The bits of the first operand that tell this layout from those before LLVM 14.
    pub version: u64,
    /// The numbers of operands that it may have, rising. A release refuses more than it knows, so the fewest that hold
    /// the node are written.
    pub lengths: &'static [usize],
}

impl RecordSpec {
    /// The bit of the first operand that makes each `Size` field metadata, where it would be a number.
    pub const fn sizes_are_metadata(&self) -> u64 {
        (self.version | 1) + 1
    }
}

/// Where a field is among the operands. Metadata is stored as one more than its number, and `null` as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// This operand. For `Operands`, all from this one on.
    At(usize),
    /// A part of an operand: its first bit, and how many.
    Bits(usize, u32, u32),
    /// Metadata, stored as its number.
    NeverNull(usize),
    /// One more than the number, or 0 for none.
    PlusOne(usize),
    /// The number, or this many ones for none.
    OrOnes(usize, u32),
    /// The operand, if its top bit is set.
    Marked(usize),
    /// The operand, if its top bit is clear.
    Unmarked(usize),
}

impl Slot {
    const MARK: u64 = 1 << 63;

    /// Which operand.
    #[inline]
    pub const fn index(self) -> usize {
        let (Self::At(index)
        | Self::Bits(index, ..)
        | Self::NeverNull(index)
        | Self::PlusOne(index)
        | Self::OrOnes(index, _)
        | Self::Marked(index)
        | Self::Unmarked(index)) = self;
        index
    }

    /// The field in its operand, unless it has no value.
    #[inline]
    pub fn get(self, operand: u64) -> Option<u64> {
        match self {
            Self::At(_) => Some(operand),
            Self::Bits(_, first, count) => Some(operand >> first & ones(count)),
            Self::NeverNull(_) => Some(operand.saturating_add(1)),
            Self::PlusOne(_) => operand.checked_sub(1),
            Self::OrOnes(_, count) => (operand != ones(count)).then_some(operand),
            Self::Marked(_) => (operand & Self::MARK != 0).then_some(operand & !Self::MARK),
            Self::Unmarked(_) => (operand & Self::MARK == 0).then_some(operand),
        }
    }

    /// The operand with the field set, if the value fits.
    #[inline]
    pub fn with(self, operand: u64, value: u64) -> Option<u64> {
        match self {
            Self::At(_) | Self::OrOnes(..) | Self::Unmarked(_) => Some(value),
            Self::Bits(_, first, count) => {
                (value <= ones(count)).then(|| operand & !(ones(count) << first) | value << first)
            }
            Self::NeverNull(_) => value.checked_sub(1),
            Self::PlusOne(_) => value.checked_add(1),
            Self::Marked(_) => Some(value | Self::MARK),
        }
    }

    /// Its operand where the field has no value.
    pub const fn unset(self) -> u64 {
        if let Self::OrOnes(_, count) = self { ones(count) } else { 0 }
    }
}

const fn ones(count: u32) -> u64 {
    u64::MAX >> (u64::BITS - count)
}
