//! Attributes: the columns of their two tables.

mod keywords;
mod strings;

pub use keywords::{AttrKind, EXCLUSIVE_ON_FUNCTIONS, EXCLUSIVE_ON_VALUES, KeywordInfo, NOT_INSTRUMENTED};
pub use strings::{StringAttr, StringInfo, StringValue};

/// What follows a keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Nothing.
    None,
    /// A power of two.
    Alignment,
    /// A number above 0.
    Bytes,
    /// A number above 0, or nothing.
    MayBytes,
    /// A type.
    Type,
    /// Something with its own syntax, and its own variant of `Attribute`.
    Own,
    /// Something with its own syntax, or nothing.
    OwnOrNone,
}

/// Where an attribute may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Positions {
    /// On a function or a call.
    pub function: bool,
    /// On a result.
    pub result: bool,
    /// On a parameter or an argument.
    pub param: bool,
    /// Whether only one parameter of a signature may have it.
    pub unique: bool,
}

impl Positions {
    const F: Self = Self { function: true, result: false, param: false, unique: false };
    const P: Self = Self { function: false, param: true, ..Self::F };
    const P1: Self = Self { unique: true, ..Self::P };
    const RP: Self = Self { result: true, ..Self::P };
    const FP: Self = Self { function: true, ..Self::P };
    const FRP: Self = Self { function: true, ..Self::RP };
}

/// The types of the parameters and results that may have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// Any type.
    Any,
    /// Any type but `void`.
    NonVoid,
    /// An integer or a byte type.
    Int,
    /// A pointer.
    Ptr,
    /// A pointer, or a vector of them.
    Ptrs,
    /// A float, or a vector or an aggregate of them.
    Floats,
}

/// Whether it changes how values are passed, so that a call must agree with its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// It does not.
    No,
    /// It changes what registers hold. A `musttail` call may differ from its caller in it.
    Register,
    /// It changes which registers a call preserves.
    Saved,
    /// It decides where an argument is. A `musttail` call must agree with its caller on it.
    Location,
    /// As `Location`, and the conventions that guarantee tail calls cannot move such an argument.
    Fixed,
    /// As `Location` on a parameter that has `byval` or `byref`, and otherwise as `No`.
    OfPointee,
}

/// What the transforms do with an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// What inlining does.
    pub inline: Inline,
    /// Which copies of a function have it.
    pub owner: Owner,
    /// What a change of the signature or of the code does.
    pub change: Change,
    /// What outlining a part of the function does.
    pub outline: Outline,
}

impl Rules {
    /// The rules of a string attribute that has no row: it stays where it is, and is copied.
    pub const UNKNOWN: Self =
        Self { inline: Inline::Vanishes, owner: Owner::All, change: Change::Keep, outline: Outline::Both };
}

/// What inlining does with an attribute of the caller or the callee. A string attribute counts as set if its value is
/// `true`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inline {
    /// The callee's is dropped, and the caller's stays.
    Vanishes,
    /// Caller and callee must agree on it.
    Same,
    /// If the callee has it, the caller must.
    CallerToo,
    /// It holds afterwards if it held for both.
    And,
    /// As `And`, and the callee's code is wrong under a caller that keeps it.
    Assumes,
    /// It holds afterwards if it held for either.
    Or,
    /// As `Or`, and the callee's code is wrong under a caller that lacks it.
    Permits,
    /// A caller that has no value takes the callee's.
    Adopt,
    /// The caller takes the smaller number.
    Least,
    /// The caller takes the larger number. A missing attribute counts as unbounded.
    VectorWidth,
    /// A stack protector of this strength. A caller that has one takes the stronger.
    Protector(u8),
    /// It stands for these entries of `"target-features"`, where the back end has them.
    Feature(&'static str),
    /// It asks for a call that LLVM adds before it inlines. Inlining any earlier would lose that.
    Hook,
    /// It has a check of its own in the inliner.
    Own,
}

/// Which functions have an attribute after a copy, or after a split into a forwarder and a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Every copy, the forwarder and the body.
    All,
    /// It describes the code: copies and the body.
    Code,
    /// It is about calls by the name: copies and the forwarder.
    Symbol,
    /// It makes a kernel: the forwarder, and the copies that are not local.
    Kernel,
    /// It says how a kernel is launched, and goes where `Kernel` does.
    Launch,
    /// It makes an entry point that only one function can be: the forwarder.
    Export,
}

/// What a change of the signature, or of the code, does with an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It stays, or moves with its parameter.
    Keep,
    /// It names parameters by their positions, which follow them.
    Positions,
    /// It is part of the description of an allocator, which goes as a whole.
    Allocator,
    /// It is dropped if the result changes.
    Result,
    /// It describes the old signature, or names a function that shares it, and is dropped.
    Signature,
    /// It says what memory is touched, and is weakened.
    Memory,
    /// It rules out something, and is dropped if new code may do that.
    Promise,
    /// The signature cannot change.
    Forbids,
}

/// What outlining does with an attribute of the function that the code comes from, which keeps it in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outline {
    /// It says how code is compiled, or is a promise that holds for any part, so the new function has it too.
    Both,
    /// It is about the symbol, the signature or a whole call.
    Stays,
    /// No code may leave the function.
    Bars,
}
