//! Exception handling, by landing pads and by funclets.

use super::rules::{Checked, first_class, require, token, value_type};
use crate::ir::{FunctionRef, Type, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{Field, OpCode, Operands, RemapClone, Successor};

/// Receives the exception of an `invoke`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "landingpad", effects(reads, writes, pinned), pad, result = type_of(ty), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct LandingPad {
    /// The type of what the personality hands over.
    pub ty: TypeId,
    /// It is entered for every exception.
    #[inst(default)]
    pub cleanup: bool,
    /// The exceptions that it is entered for.
    pub clauses: List<Clause, 2>,
}

/// A clause of a landing pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum Clause {
    /// Exceptions of this type.
    Catch(Value),
    /// Exceptions of none of the types in this array.
    Filter(Value),
}

impl LandingPad {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        first_class(function.module(), self.ty)?;
        require(self.cleanup || !self.clauses.is_empty(), "it needs a clause or `cleanup`")?;
        self.clauses.iter().try_for_each(|clause| match *clause {
            Clause::Catch(ty) => require(
                ty.is_constant() && matches!(value_type(function, ty), Type::Ptr(_)),
                "`catch` takes a constant pointer",
            ),
            Clause::Filter(types) => require(
                types.is_constant() && matches!(value_type(function, types), Type::Array { .. }),
                "`filter` takes a constant array",
            ),
        })
    }
}

/// Goes on unwinding from a landing pad.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "resume", class = terminator, no_return, effects(unwinds, pinned), syntax = "{exception}")]
#[inst(bitcode = operands(39))]
#[non_exhaustive]
pub struct Resume {
    /// What the landing pad gave.
    pub exception: Value,
}

/// Picks among `catchpad`s.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchswitch", class = terminator, effects(unwinds, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchSwitch {
    /// The pad that it is within, or `none`.
    pub parent: Value,
    /// The blocks of the `catchpad`s.
    pub handlers: List<Successor>,
    /// Where an exception goes on to; the caller, where there is none.
    #[inst(unwind)]
    pub unwind: Option<Successor>,
}

/// Starts a handler.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchpad", effects(reads, writes, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchPad {
    /// Its `catchswitch`.
    pub parent: Value,
    /// What the personality needs to match it.
    pub args: List<Value>,
}

/// Starts a cleanup.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "cleanuppad", effects(reads, writes, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CleanupPad {
    /// The pad that it is within, or `none`.
    pub parent: Value,
    /// What the personality needs to run it.
    pub args: List<Value>,
}

/// Ends a handler, and the exception.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchret", class = terminator, effects(reads, writes, pinned), check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchRet {
    /// The `catchpad`.
    pub pad: Value,
    /// Where to go on.
    pub target: Successor,
}

/// Ends a cleanup, and goes on unwinding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "cleanupret", class = terminator, effects(unwinds, pinned), check = in_pad, syntax = custom)]
#[non_exhaustive]
pub struct CleanupRet {
    /// The `cleanuppad`.
    pub pad: Value,
    /// Where an exception goes on to; the caller, where there is none.
    #[inst(unwind)]
    pub unwind: Option<Successor>,
}

fn in_pad(inst: &impl Operands, function: FunctionRef<'_>) -> Checked {
    token(function, inst.operand(0).expect("a funclet instruction names its pad first"))
}
