//! The releases of LLVM.

use std::fmt;

/// A major release of LLVM whose IR this crate reads. It displays as `LLVM 22`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "version")]
pub struct LlvmRelease(u8);

impl LlvmRelease {
    /// The oldest that is read.
    pub const OLDEST: Self = Self(14);
    /// That of a module that is built from nothing.
    pub const DEFAULT: Self = Self(22);
    /// The newest that is read.
    pub const NEWEST: Self = Self(23);

    /// The release with this major number, if it is one that is read.
    pub const fn new(number: u32) -> Option<Self> {
        if Self::OLDEST.number() <= number && number <= Self::NEWEST.number() { Some(Self(number as u8)) } else { None }
    }

    /// For tables, where a wrong number does not compile.
    pub(crate) const fn of(number: u32) -> Self {
        Self::new(number).expect("a release that is read")
    }

    /// Its major number.
    #[inline]
    pub const fn number(self) -> u32 {
        self.0 as u32
    }
}

impl fmt::Display for LlvmRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "LLVM {}", self.0)
    }
}

/// The releases from `oldest` to `newest`, with both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    pub oldest: LlvmRelease,
    pub newest: LlvmRelease,
}

impl Releases {
    pub(crate) const fn since(oldest: u32) -> Self {
        Self { oldest: LlvmRelease::of(oldest), newest: LlvmRelease::NEWEST }
    }

    pub(crate) const fn between(oldest: u32, newest: u32) -> Self {
        Self { oldest: LlvmRelease::of(oldest), newest: LlvmRelease::of(newest) }
    }

    #[inline]
    pub fn contains(self, release: LlvmRelease) -> bool {
        self.oldest <= release && release <= self.newest
    }
}
