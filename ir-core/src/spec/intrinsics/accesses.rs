//! The memory that target-independent intrinsics read and write through their arguments.

use super::Intrinsic::{self, *};

/// What an intrinsic accesses. Each number is the position of an argument, in the form of LLVM 22.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accesses {
    /// It writes as many units as argument 2 says, at argument 0. Argument 3 says whether that is volatile, or for an
    /// atomic one, how many bytes each access has.
    Block { source: BlockSource, is_atomic: bool },
    /// It loads its result, or stores argument 0, in the lanes that are on.
    Lanes { is_store: bool, address: usize, mask: usize, length: Option<usize>, spacing: Spacing },
}

/// What argument 1 of an intrinsic that writes a block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockSource {
    /// The address of bytes that do not overlap the target, unless they are the same.
    Disjoint,
    /// The address of bytes that may overlap it.
    Overlapping,
    /// The byte to write everywhere.
    Byte,
    /// The value to write everywhere. The length counts values, and not bytes.
    Pattern,
}

/// Where the lanes are in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spacing {
    Consecutive,
    Packed,
    Scattered,
    /// The argument after the address is the distance between them.
    Strided,
}

impl Intrinsic {
    pub(crate) const fn accesses(self) -> Option<Accesses> {
        use BlockSource::*;
        use Spacing::*;
        const fn block(source: BlockSource, is_atomic: bool) -> Accesses {
            Accesses::Block { source, is_atomic }
        }
        const fn load(mask: usize, length: Option<usize>, spacing: Spacing) -> Accesses {
            Accesses::Lanes { is_store: false, address: 0, mask, length, spacing }
        }
        const fn store(mask: usize, length: Option<usize>, spacing: Spacing) -> Accesses {
            Accesses::Lanes { is_store: true, address: 1, mask, length, spacing }
        }
        Some(match self {
            Memcpy | MemcpyInline => block(Disjoint, false),
            Memmove => block(Overlapping, false),
            Memset | MemsetInline => block(Byte, false),
            ExperimentalMemsetPattern => block(Pattern, false),
            MemcpyElementUnorderedAtomic => block(Disjoint, true),
            MemmoveElementUnorderedAtomic => block(Overlapping, true),
            MemsetElementUnorderedAtomic => block(Byte, true),
            MaskedLoad => load(1, None, Consecutive),
            MaskedStore => store(2, None, Consecutive),
            MaskedGather => load(1, None, Scattered),
            MaskedScatter => store(2, None, Scattered),
            MaskedExpandload => load(1, None, Packed),
            MaskedCompressstore => store(2, None, Packed),
            VpLoad => load(1, Some(2), Consecutive),
            VpStore => store(2, Some(3), Consecutive),
            VpGather => load(1, Some(2), Scattered),
            VpScatter => store(2, Some(3), Scattered),
            ExperimentalVpStridedLoad => load(2, Some(3), Strided),
            ExperimentalVpStridedStore => store(3, Some(4), Strided),
            _ => return None,
        })
    }
}
