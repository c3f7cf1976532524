//! Values, and the ids of the things that are values.

use std::fmt;
use std::num::NonZeroU32;

use super::MAX_IDS;
use super::owner::{LocalId, Owner, Word};

/// Like `id_type!`, for an id that can have an [`Owner`]. Its `new` gives it none.
macro_rules! local_id {
    ($($(#[$doc:meta])* pub struct $name:ident;)*) => {$(
        id_type!($(#[$doc])* pub struct $name(Word) by Word);

        impl $name {
            #[inline(always)]
            pub(crate) const fn owned_by(self, owner: Owner) -> Self {
                Self(self.0.owned_by(owner))
            }
        }

        impl LocalId for $name {
            #[inline(always)]
            fn index_and_owner(self) -> (usize, Owner) {
                (self.index(), self.0.owner())
            }
        }
    )*};
}

local_id! {
    /// An instruction of one function. It stays valid until the instruction is erased, and is never reused.
    pub struct InstId;
    /// A parameter of one function. It stays valid when the signature changes around it.
    pub struct ParamId;
    /// A basic block of one function.
    pub struct BlockId;
    /// A debug record of one function.
    pub struct RecordId;
    /// A metadata operand of a call in one function; see [`Body::md_operand`](crate::Body::md_operand).
    pub struct MdOperandId;
}

/// A variable, function, alias or ifunc of a module. It survives renaming and signature changes.
// It is stored as its address, so that a field of this type can be borrowed as an operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(pub(crate) Value);

impl GlobalId {
    #[inline]
    pub(crate) const fn new(index: usize) -> Self {
        assert!(index < MAX_IDS, "too many of `GlobalId`");
        Self(Value::tagged(GLOBAL, index))
    }

    /// A small number that no other global of its module has.
    #[inline]
    pub const fn index(self) -> usize {
        // A field that was given another kind of value gets an index that no global has.
        (self.0.to_bits() ^ GLOBAL).rotate_right(TAG_BITS) as usize
    }
}

impl fmt::Debug for GlobalId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "GlobalId({})", self.index())
    }
}

/// A global that is a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub(crate) GlobalId);

table_key!(GlobalId);
table_key!(FunctionId);

impl FunctionId {
    #[inline]
    const fn new(index: usize) -> Self {
        Self(GlobalId::new(index))
    }

    /// The index of the function as a global.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.index()
    }

    /// The function as a global.
    #[inline]
    pub const fn global(self) -> GlobalId {
        self.0
    }
}

impl From<FunctionId> for GlobalId {
    #[inline]
    fn from(function: FunctionId) -> Self {
        function.0
    }
}

/// An operand, in one word. Equal constants are equal values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(Word);

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(InstId),
    /// A parameter.
    Param(ParamId),
    /// Metadata passed to a call.
    Metadata(MdOperandId),
    /// The address of a global.
    Global(GlobalId),
    /// Any other constant; [`Module::constant`](crate::Module::constant) reads it.
    Constant,
}

const TAG_BITS: u32 = 3;
const INST: u32 = 1;
const PARAM: u32 = 2;
const METADATA: u32 = 3;
const PLAIN_CONSTANT: u32 = 4;
const CONSTANT_WITH_GLOBAL: u32 = 5;
const GLOBAL: u32 = 6;

impl Value {
    #[inline]
    const fn tagged(tag: u32, index: usize) -> Self {
        assert!(index < MAX_IDS, "too many constants");
        Self(Word(NonZeroU32::new((index as u32) << TAG_BITS | tag).expect("no tag is zero")))
    }

    #[inline]
    pub(crate) const fn constant(index: usize, names_global: bool) -> Self {
        Self::tagged(if names_global { CONSTANT_WITH_GLOBAL } else { PLAIN_CONSTANT }, index)
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0.get() & ((1 << TAG_BITS) - 1)
    }

    /// Its index in the table of its kind.
    #[inline]
    pub(crate) const fn index(self) -> usize {
        (self.0.get() >> TAG_BITS) as usize
    }

    #[inline]
    pub(crate) const fn to_bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(Word(NonZeroU32::new(bits).expect("these bits came from a value")))
    }

    /// A constant has no owner, and stays as it is.
    #[inline(always)]
    pub(crate) const fn owned_by(self, owner: Owner) -> Self {
        if self.is_constant() { self } else { Self(self.0.owned_by(owner)) }
    }

    /// What it is.
    #[inline]
    pub const fn kind(self) -> ValueKind {
        match self.tag() {
            INST => ValueKind::Inst(InstId::new(self.index()).owned_by(self.0.owner())),
            PARAM => ValueKind::Param(ParamId::new(self.index()).owned_by(self.0.owner())),
            METADATA => ValueKind::Metadata(MdOperandId::new(self.index()).owned_by(self.0.owner())),
            GLOBAL => ValueKind::Global(GlobalId(self)),
            _ => ValueKind::Constant,
        }
    }

    /// The instruction, if it is the result of one.
    #[inline]
    pub const fn as_inst(self) -> Option<InstId> {
        if self.tag() == INST { Some(InstId::new(self.index()).owned_by(self.0.owner())) } else { None }
    }

    /// The parameter, if it is one.
    #[inline]
    pub const fn as_param(self) -> Option<ParamId> {
        if self.tag() == PARAM { Some(ParamId::new(self.index()).owned_by(self.0.owner())) } else { None }
    }

    /// The global, if it is the address of one.
    #[inline]
    pub const fn as_global(self) -> Option<GlobalId> {
        if self.tag() == GLOBAL { Some(GlobalId(self)) } else { None }
    }

    /// Whether it means the same in every function of its module. Globals do.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.tag() >= PLAIN_CONSTANT
    }

    /// Whether it is a global, or a constant with a global somewhere inside.
    #[inline]
    pub const fn names_global(self) -> bool {
        self.tag() >= CONSTANT_WITH_GLOBAL
    }
}

impl LocalId for Value {
    #[inline(always)]
    fn index_and_owner(self) -> (usize, Owner) {
        (self.index(), self.0.owner())
    }
}

macro_rules! into_value {
    ($($id:ty = $tag:ident),*) => {$(
        impl From<$id> for Value {
            #[inline]
            fn from(id: $id) -> Self {
                Self::tagged($tag, id.index()).owned_by(id.0.owner())
            }
        }

        impl PartialEq<$id> for Value {
            #[inline]
            fn eq(&self, id: &$id) -> bool {
                *self == Self::from(*id)
            }
        }
    )*};
}

into_value!(InstId = INST, ParamId = PARAM, MdOperandId = METADATA);

impl From<GlobalId> for Value {
    #[inline]
    fn from(global: GlobalId) -> Self {
        global.0
    }
}

impl PartialEq<GlobalId> for Value {
    #[inline]
    fn eq(&self, global: &GlobalId) -> bool {
        *self == global.0
    }
}

impl From<FunctionId> for Value {
    #[inline]
    fn from(function: FunctionId) -> Self {
        function.0.into()
    }
}

impl PartialEq<FunctionId> for Value {
    fn eq(&self, function: &FunctionId) -> bool {
        *self == function.0
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            ValueKind::Inst(id) => id.fmt(formatter),
            ValueKind::Param(id) => id.fmt(formatter),
            ValueKind::Metadata(id) => id.fmt(formatter),
            ValueKind::Global(id) => id.fmt(formatter),
            ValueKind::Constant => write!(formatter, "Constant({})", self.index()),
        }
    }
}
