//! Integer and floating-point arithmetic.

use super::rules::{float_operands, integer_operands};
use super::{FastMathFlags, WrapFlags};
use crate::ir::Value;
use crate::traits::{OpCode, Operands, RemapClone};

/// Floating-point negation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fneg", class = unary, pure, check = float_operands, syntax = "{flags} {value}")]
#[inst(bitcode = unary(0))]
#[non_exhaustive]
pub struct FNeg {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The operand.
    pub value: Value,
}

/// Integer addition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "add", class = binary, commutative, pure, check = integer_operands)]
#[inst(syntax = "{flags} {lhs}, {rhs:lhs}", bitcode = binary(0))]
#[non_exhaustive]
pub struct Add {
    /// `nuw` and `nsw`.
    #[inst(flags)]
    pub flags: WrapFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Floating-point addition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fadd", class = binary, commutative, pure, check = float_operands)]
#[inst(syntax = "{flags} {lhs}, {rhs:lhs}", bitcode = float_binary(0))]
#[non_exhaustive]
pub struct FAdd {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Integer subtraction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "sub", class = binary, pure, check = integer_operands, syntax = "{flags} {lhs}, {rhs:lhs}")]
#[inst(bitcode = binary(1))]
#[non_exhaustive]
pub struct Sub {
    /// `nuw` and `nsw`.
    #[inst(flags)]
    pub flags: WrapFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Floating-point subtraction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fsub", class = binary, pure, check = float_operands, syntax = "{flags} {lhs}, {rhs:lhs}")]
#[inst(bitcode = float_binary(1))]
#[non_exhaustive]
pub struct FSub {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Integer multiplication.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "mul", class = binary, commutative, pure, check = integer_operands)]
#[inst(syntax = "{flags} {lhs}, {rhs:lhs}", bitcode = binary(2))]
#[non_exhaustive]
pub struct Mul {
    /// `nuw` and `nsw`.
    #[inst(flags)]
    pub flags: WrapFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Floating-point multiplication.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fmul", class = binary, commutative, pure, check = float_operands)]
#[inst(syntax = "{flags} {lhs}, {rhs:lhs}", bitcode = float_binary(2))]
#[non_exhaustive]
pub struct FMul {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Unsigned division.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "udiv", class = binary, pure, check = integer_operands, syntax = "{exact} {lhs}, {rhs:lhs}")]
#[inst(bitcode = binary(3))]
#[non_exhaustive]
pub struct UDiv {
    /// Promises that nothing is rounded off.
    #[inst(flags)]
    pub exact: bool,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Signed division, toward zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "sdiv", class = binary, pure, check = integer_operands, syntax = "{exact} {lhs}, {rhs:lhs}")]
#[inst(bitcode = binary(4))]
#[non_exhaustive]
pub struct SDiv {
    /// Promises that nothing is rounded off.
    #[inst(flags)]
    pub exact: bool,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// Floating-point division.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fdiv", class = binary, pure, check = float_operands, syntax = "{flags} {lhs}, {rhs:lhs}")]
#[inst(bitcode = float_binary(4))]
#[non_exhaustive]
pub struct FDiv {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// The remainder of unsigned division.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "urem", class = binary, pure, check = integer_operands, syntax = "{lhs}, {rhs:lhs}")]
#[inst(bitcode = binary(5))]
#[non_exhaustive]
pub struct URem {
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// The remainder of signed division, with the sign of the left operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "srem", class = binary, pure, check = integer_operands, syntax = "{lhs}, {rhs:lhs}")]
#[inst(bitcode = binary(6))]
#[non_exhaustive]
pub struct SRem {
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

/// The floating-point remainder, as C's `fmod` gives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "frem", class = binary, pure, check = float_operands, syntax = "{flags} {lhs}, {rhs:lhs}")]
#[inst(bitcode = float_binary(6))]
#[non_exhaustive]
pub struct FRem {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}
