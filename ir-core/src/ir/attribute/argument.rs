//! The arguments of those attributes that take more than a number or a type.

use crate::traits::{Data, Field};

keyword_enum! {
    /// What may be done to some memory.
    pub enum Access {
        None = "none",
        Read = "read",
        Write = "write",
        ReadWrite = "readwrite",
    }
}

impl Access {
    /// Whether it includes reading.
    pub const fn reads(self) -> bool {
        matches!(self, Self::Read | Self::ReadWrite)
    }

    /// Whether it includes writing.
    pub const fn writes(self) -> bool {
        matches!(self, Self::Write | Self::ReadWrite)
    }
}

keyword_enum! {
    /// The kinds of memory that `memory(...)` tells apart. `other` is the one that the text does not name.
    pub enum MemoryLocation {
        Arg = "argmem",
        Inaccessible = "inaccessiblemem",
        Errno = "errnomem",
        Other = "other",
        Target0 = "target_mem0",
        Target1 = "target_mem1",
    }
}

/// An [`Access`] for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// `memory(none)`
    pub const NONE: Self = Self::everywhere(Access::None);
    /// `memory(readwrite)`
    pub const ANY: Self = Self::everywhere(Access::ReadWrite);

    /// The same access to every location.
    pub const fn everywhere(access: Access) -> Self {
        Self(access as u16 * 0b0101_0101_0101)
    }

    /// The access to one location.
    pub const fn get(self, location: MemoryLocation) -> Access {
        Access::ALL[(self.0 >> (2 * location as u16) & 3) as usize]
    }

    /// With the access to one location replaced.
    #[must_use]
    pub const fn with(self, location: MemoryLocation, access: Access) -> Self {
        let shift = 2 * location as u16;
        Self(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    /// What both allow.
    #[must_use]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// What either allows.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The access to all locations together.
    pub fn overall(self) -> Access {
        Access::ALL[MemoryLocation::ALL.iter().fold(0, |bits, &location| bits | self.get(location) as usize)]
    }
}

#[derive(Field)]
struct LocationAccess {
    location: MemoryLocation,
    access: Access,
}

// A list of pairs, so that a stored one stays readable when LLVM adds a location, which was part of `other`.
plain_field!(MemoryEffects, Vec::<LocationAccess>::SHAPE,
|effects| Data::List(MemoryLocation::ALL.iter().map(|&location| LocationAccess { location, access: effects.get(location) }.to_data()).collect()),
data @ Data::List(_) => {
    let pairs = Vec::<LocationAccess>::from_data(data)?;
    let other = pairs.iter().find(|pair| pair.location == MemoryLocation::Other)?.access;
    Some(pairs.iter().fold(Self::everywhere(other), |effects, pair| effects.with(pair.location, pair.access)))
});

keyword_flags! {
    /// The parts of a pointer that may be captured.
    pub struct CaptureComponents: u8 {
        ADDRESS = 0b0011, "address";
        ADDRESS_IS_NULL = 0b0001, "address_is_null";
        PROVENANCE = 0b1100, "provenance";
        READ_PROVENANCE = 0b0100, "read_provenance";
    }
}

/// The argument of `captures(...)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct CaptureInfo {
    /// Captured in any way but through the result.
    pub other: CaptureComponents,
    /// Captured through the result.
    pub ret: CaptureComponents,
}

impl CaptureInfo {
    /// With these two parts. The default captures nothing.
    pub const fn new(other: CaptureComponents, ret: CaptureComponents) -> Self {
        Self { other, ret }
    }
}

keyword_flags! {
    /// The argument of `allockind(...)`.
    pub struct AllocKind: u8 {
        ALLOC = 1, "alloc";
        REALLOC = 2, "realloc";
        FREE = 4, "free";
        UNINITIALIZED = 8, "uninitialized";
        ZEROED = 16, "zeroed";
        ALIGNED = 32, "aligned";
    }
}

keyword_flags! {
    /// Classes of floating-point values: the argument of `nofpclass(...)`.
    pub struct FpClasses: u16 {
        ALL = 0x3ff, "all";
        NAN = 0x003, "nan";
        SNAN = 0x001, "snan";
        QNAN = 0x002, "qnan";
        INF = 0x204, "inf";
        NINF = 0x004, "ninf";
        PINF = 0x200, "pinf";
        ZERO = 0x060, "zero";
        NZERO = 0x020, "nzero";
        PZERO = 0x040, "pzero";
        SUB = 0x090, "sub";
        NSUB = 0x010, "nsub";
        PSUB = 0x080, "psub";
        NORM = 0x108, "norm";
        NNORM = 0x008, "nnorm";
        PNORM = 0x100, "pnorm";
    }
}

keyword_enum! {
    /// The argument of `uwtable`, which is `async` where the text gives none.
    pub enum UwTableKind {
        Sync = "sync",
        Async = "async",
    }
}

/// Offsets from a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
pub struct ByteRange {
    /// The first byte.
    pub start: i64,
    /// One past the last.
    pub end: i64,
}
