//! Small facts that globals and instructions share.

use std::num::NonZeroU8;

use crate::traits::{Data, Shape};

/// The number of an address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddrSpace(pub u32);

impl AddrSpace {
    /// Address space 0.
    pub const DEFAULT: Self = Self(0);
}

plain_field!(AddrSpace, Shape::Unsigned(32), |space| Data::Int(space.0.into()), Data::Int(number) => number.try_into().ok().map(Self));

/// An alignment: a power of two, of at most 2<sup>32</sup> bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(NonZeroU8);

impl Align {
    /// One byte.
    pub const ONE: Self = Self(NonZeroU8::MIN);

    /// The alignment of this many bytes, if there is one.
    #[inline]
    pub const fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 {
            Some(Self(NonZeroU8::MIN.saturating_add(bytes.trailing_zeros() as u8)))
        } else {
            None
        }
    }

    /// In bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << (self.0.get() - 1)
    }

    /// The alignment of an address that is `offset` bytes after one with this alignment.
    #[inline]
    #[doc(alias = "commonAlignment")]
    pub fn at_offset(self, offset: u64) -> Self {
        Self::new(1 << (self.bytes() | offset).trailing_zeros()).unwrap_or(self)
    }
}

plain_field!(Align, Shape::Unsigned(64), |align| Data::Int(align.bytes().into()), Data::Int(bytes) => Self::new(bytes.try_into().ok()?));

/// A calling convention, by LLVM's number for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConv(pub u16);

impl CallingConv {
    /// `ccc`, the default.
    pub const C: Self = Self(0);
    /// `fastcc`
    pub const FAST: Self = Self(8);
    /// `coldcc`
    pub const COLD: Self = Self(9);
    /// `tailcc`
    pub const TAIL: Self = Self(18);
    /// `swifttailcc`
    pub const SWIFT_TAIL: Self = Self(20);
    /// `ptx_kernel`
    pub const PTX_KERNEL: Self = Self(71);
    /// `spir_func`
    pub const SPIR_FUNC: Self = Self(75);
    /// `spir_kernel`
    pub const SPIR_KERNEL: Self = Self(76);
    /// `amdgpu_kernel`
    pub const AMDGPU_KERNEL: Self = Self(91);
}

plain_field!(CallingConv, Shape::Unsigned(16), |conv| Data::Int(conv.0.into()), Data::Int(number) => number.try_into().ok().map(Self));
