//! Choosing among values.

use super::FastMathFlags;
use super::rules::{Checked, fast_math_result, first_class, lane_type, require, same_type, value_type};
use crate::ir::{BlockId, FunctionRef, Type, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{Field, IncomingBlock, OpCode, Operands, RemapClone};

/// The value that belongs to the edge that control came by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "phi", effects(pinned), result = type_of(ty), check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct Phi {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The type of the values.
    pub ty: TypeId,
    /// One entry per edge into the block.
    pub incoming: List<Incoming, 2>,
}

/// An entry of a phi.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct Incoming {
    /// The value.
    pub value: Value,
    /// The block that it comes from.
    pub block: IncomingBlock,
}

impl Incoming {
    /// `[ value, block ]`
    #[inline]
    pub fn new(value: impl Into<Value>, block: BlockId) -> Self {
        Self { value: value.into(), block: IncomingBlock(block) }
    }
}

impl Phi {
    /// The value that comes from a block.
    pub fn value_from(&self, block: BlockId) -> Option<Value> {
        self.incoming.iter().find(|entry| entry.block.0 == block).map(|entry| entry.value)
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        first_class(function.module(), self.ty)?;
        require(!function.module().is_token_like(self.ty), "a token cannot go through a phi")?;
        require(
            self.incoming.iter().all(|entry| function.type_of(entry.value) == self.ty),
            "every entry must have the type of the phi",
        )?;
        fast_math_result(function.module(), self.flags, self.ty)
    }
}

/// One of two values, with no branch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "select", pure, result = type_of(if_true), check = Self::rules)]
#[inst(syntax = "{flags} {condition}, {if_true}, {if_false}")]
#[non_exhaustive]
pub struct Select {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// An `i1`, or one per lane.
    pub condition: Value,
    /// The result where it is true.
    pub if_true: Value,
    /// The result where it is false.
    pub if_false: Value,
}

impl Select {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        let ty = function.type_of(self.if_true);
        let lanes = value_type(function, self.condition).vector_len();
        same_type(function, self.if_true, self.if_false)?;
        require(!function.module().is_token_like(ty), "a token cannot be selected")?;
        require(
            *lane_type(function, self.condition) == Type::Int(1),
            "the condition must be an `i1`, or a vector of them",
        )?;
        require(
            lanes.is_none() || lanes == function.module().ty(ty).vector_len(),
            "the condition must have as many lanes as the values",
        )?;
        fast_math_result(function.module(), self.flags, ty)
    }
}

/// Its operand, with any `undef` or `poison` turned into one fixed value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "freeze", pure, result = type_of(value), syntax = "{value}")]
#[inst(bitcode = operands(58))]
#[non_exhaustive]
pub struct Freeze {
    /// The operand.
    pub value: Value,
}
