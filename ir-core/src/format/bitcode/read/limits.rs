//! Limits against decompression bombs. A record can refer to a large entity in a few bits, any number of times. These
//! limits keep time and memory proportional to the file, and the module within what the printer and transforms can
//! walk.

use crate::format::bitcode::error::{Read, fail, require};
use crate::ir::MAX_NESTING;

/// How many items may be copied: so many per byte of the file, plus a base. Compilers' files need under one per byte.
const COPIES: (usize, usize) = (16, 1 << 20);
/// The same for the parts of one type or constant.
const PARTS: (usize, usize) = (64, 1 << 24);

#[derive(Clone)]
pub struct Limits {
    copies_left: usize,
    max_parts: usize,
}

/// The nesting depth and the number of parts of a type or a constant, when it is printed.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    depth: u32,
    parts: u32,
}

impl Limits {
    pub fn new(file_len: usize) -> Self {
        let allowance = |(per_byte, base)| file_len.saturating_mul(per_byte).saturating_add(base);
        Self { copies_left: allowance(COPIES), max_parts: allowance(PARTS).min(u32::MAX as usize - 1) }
    }

    pub fn copies_left(&self) -> usize {
        self.copies_left
    }

    /// Charges for items that are copied from an earlier record, and so cost the file no bits.
    #[inline]
    pub fn spend(&mut self, items: usize) -> Read<()> {
        require(items <= self.copies_left, "the records repeat far more than a file of this size can hold")?;
        self.copies_left -= items;
        Ok(())
    }

    /// Checks the extent of a type or a constant, once all its members have been added.
    pub fn check(&self, extent: Extent, what: &str) -> Read<Extent> {
        if extent.depth > MAX_NESTING {
            return fail(format_args!("a {what} is nested over {MAX_NESTING} levels deep"));
        }
        if extent.parts as usize > self.max_parts {
            return fail(format_args!("a {what} would have over {} parts when written out", self.max_parts));
        }
        Ok(extent)
    }
}

impl Extent {
    #[inline]
    pub fn with(self, member: Self) -> Self {
        Self { depth: self.depth.max(member.depth + 1), parts: self.parts.saturating_add(member.parts + 1) }
    }
}
