//! Shifts and logic.

use super::WrapFlags;
use super::rules::integer_operands;
use crate::ir::Value;
use crate::traits::{OpCode, Operands, RemapClone};

/// A shift to the left.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "shl", class = binary(bitwise), pure, check = integer_operands)]
#[inst(syntax = "{flags} {lhs}, {rhs:lhs}", bitcode = binary(7))]
#[non_exhaustive]
pub struct Shl {
    /// `nuw` and `nsw`.
    #[inst(flags)]
    pub flags: WrapFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// A shift to the right that brings in zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "lshr", class = binary(bitwise), pure, check = integer_operands)]
#[inst(syntax = "{exact} {lhs}, {rhs:lhs}", bitcode = binary(8))]
#[non_exhaustive]
pub struct LShr {
    /// Promises that nothing is rounded off.
    #[inst(flags)]
    pub exact: bool,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// A shift to the right that repeats the sign bit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "ashr", class = binary(bitwise), pure, check = integer_operands)]
#[inst(syntax = "{exact} {lhs}, {rhs:lhs}", bitcode = binary(9))]
#[non_exhaustive]
pub struct AShr {
    /// Promises that nothing is rounded off.
    #[inst(flags)]
    pub exact: bool,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Bitwise and.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "and", class = binary(bitwise), commutative, pure, check = integer_operands)]
#[inst(syntax = "{lhs}, {rhs:lhs}", bitcode = binary(10))]
#[non_exhaustive]
pub struct And {
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Bitwise or.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "or", class = binary(bitwise), commutative, pure, check = integer_operands)]
#[inst(syntax = "{disjoint} {lhs}, {rhs:lhs}", bitcode = binary(11))]
#[non_exhaustive]
pub struct Or {
    /// Promises that no bit is set in both operands.
    #[inst(flags)]
    pub disjoint: bool,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Bitwise exclusive or.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "xor", class = binary(bitwise), commutative, pure, check = integer_operands)]
#[inst(syntax = "{lhs}, {rhs:lhs}", bitcode = binary(12))]
#[non_exhaustive]
pub struct Xor {
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}
