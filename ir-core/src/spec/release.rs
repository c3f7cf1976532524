//! The releases of LLVM.

use std::fmt;

/// `(19..)` or `(14..=20)`, in a table.
macro_rules! releases {
    ($oldest:literal ..) => {
        $crate::spec::release::Releases::since($oldest)
    };
    ($oldest:literal ..= $newest:literal) => {
        $crate::spec::release::Releases::between($oldest, $newest)
    };
}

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

/// What a message says of a word that is not known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MayBeNewer;

impl fmt::Display for MayBeNewer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "it may be from a newer LLVM, and the newest that can be read is {}", LlvmRelease::NEWEST)
    }
}

/// The releases from `oldest` to `newest`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    /// The first.
    pub oldest: LlvmRelease,
    /// The last.
    pub newest: LlvmRelease,
}

impl Releases {
    /// Every release that is read.
    pub const ALL: Self = Self { oldest: LlvmRelease::OLDEST, newest: LlvmRelease::NEWEST };

    pub(crate) const fn since(oldest: u32) -> Self {
        Self { oldest: LlvmRelease::of(oldest), newest: LlvmRelease::NEWEST }
    }

    pub(crate) const fn between(oldest: u32, newest: u32) -> Self {
        Self { oldest: LlvmRelease::of(oldest), newest: LlvmRelease::of(newest) }
    }

    /// Whether a release is one of these.
    #[inline]
    pub fn contains(self, release: LlvmRelease) -> bool {
        self.oldest <= release && release <= self.newest
    }

    /// Whether all of `other` are among these.
    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.oldest <= other.oldest && other.newest <= self.newest
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { oldest, newest } = *self;
        match (oldest, newest) {
            _ if oldest == newest => write!(formatter, "{oldest}"),
            (_, LlvmRelease::NEWEST) => write!(formatter, "{oldest} or later"),
            (LlvmRelease::OLDEST, _) => write!(formatter, "{newest} or earlier"),
            _ => write!(formatter, "{oldest} to {}", newest.0),
        }
    }
}

/// Which releases have a part of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lifespan {
    pub read: Releases,
    /// A later release may still read it, and then upgrades it.
    pub written: Releases,
}

impl Lifespan {
    #[inline]
    pub const fn of(releases: Releases) -> Self {
        Self { read: releases, written: releases }
    }

    /// Of what every later release upgrades.
    #[inline]
    pub const fn upgraded(written: Releases) -> Self {
        Self { read: Releases { oldest: written.oldest, newest: LlvmRelease::NEWEST }, written }
    }
}
