//! The columns of a field's row.

use super::Kinds;
use super::record::Slot;
use super::table::MdKey;
use crate::spec::dwarf::{self, Vocabulary};
use crate::spec::release::LlvmRelease;

/// A field of one kind of node.
#[derive(Debug)]
pub struct FieldSpec {
    /// Its name.
    pub key: MdKey,
    /// What it holds.
    pub ty: FieldType,
    /// What it means that a node lacks it.
    pub absent: Absent,
    /// When LLVM prints it.
    pub printed: Printed,
    /// The first release that has it.
    pub since: LlvmRelease,
    /// Where it is in the node's bitcode record.
    pub slot: Slot,
}

/// What a field holds. Where it takes a node it takes `null` too, unless it is [`Absent::NonNull`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// A number from 0 to this.
    Unsigned(u64),
    /// A number of this many bits.
    Signed(u32),
    /// A number of any width.
    AnyInteger,
    /// `true` or `false`.
    Bool,
    /// A string, written with no `!`.
    Text,
    /// A keyword, or its number.
    Word(Vocabulary),
    /// Keywords and numbers, joined by `|`.
    Flags(Vocabulary),
    /// A node of one of these kinds.
    Node(Kinds),
    /// A tuple of nodes of these kinds.
    List(Kinds),
    /// Any node, string or constant.
    Metadata,
    /// An unsigned number of 64 bits, or any metadata.
    Size,
    /// A signed number of 64 bits, a constant, or a node of one of these kinds.
    Bound(Kinds),
    /// `{...}` around any metadata.
    Operands,
}

/// What it means that a node lacks the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    /// The same as 0, `false`, `""` or `null`.
    Zero,
    /// The same as this number; 1 is `true`.
    Number(u32),
    /// It has no value, which is not the same as 0 or `""`.
    Unset,
    /// As `Zero`, and it must be absent if this other field is.
    Beside(MdKey),
    /// A fault.
    Required,
    /// A fault, as `null` is.
    NonNull,
    /// As `NonNull` from this release on, and as `Zero` before.
    NonNullFrom(u32),
    /// As `Unset`, and a node has exactly one of it and this other field.
    Unless(MdKey),
}

/// When LLVM prints the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Printed {
    /// Even if it holds its default.
    Always,
    /// As `Always` from this release on, and as `NonDefault` before.
    AlwaysFrom(u32),
    /// Unless it holds what its absence means. For a required field that is 0, `""` or `null`.
    NonDefault,
    /// As `Always` in a `DW_TAG_LLVM_ptrauth_type`, and else never.
    IfPtrAuth,
    /// As `Always` in a rational fixed-point type, and else never.
    IfRational,
    /// As `Always` in a virtual subprogram, and else as `NonDefault`.
    IfVirtual,
    /// An older form, which is only read.
    Never,
}

impl FieldSpec {
    /// Whether a release prints it. `number_of` gives the number in another field of the node, or 0.
    pub fn is_printed(&self, is_default: bool, release: LlvmRelease, number_of: impl FnOnce(MdKey) -> u64) -> bool {
        match self.printed {
            _ if release < self.since => false,
            Printed::Always => true,
            Printed::AlwaysFrom(first) => !is_default || release.number() >= first,
            Printed::NonDefault => !is_default,
            Printed::IfPtrAuth => number_of(MdKey::Tag) == u64::from(dwarf::TAG_PTRAUTH_TYPE),
            Printed::IfRational => number_of(MdKey::Kind) == u64::from(dwarf::FIXED_POINT_RATIONAL),
            Printed::IfVirtual => !is_default || number_of(MdKey::SpFlags) & u64::from(dwarf::SP_FLAGS_VIRTUALITY) != 0,
            Printed::Never => false,
        }
    }
}

impl FieldType {
    /// Whether a node holds it as a run of fields with one key.
    #[inline]
    pub fn is_run(self) -> bool {
        matches!(self, Self::Flags(_) | Self::Operands)
    }
}
