//! Conversions.

use super::cast_rules::*;
use super::{FastMathFlags, WrapFlags};
use crate::ir::{TypeId, Value};
use crate::traits::{OpCode, Operands, RemapClone};

/// Drops the high bits of an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "trunc", class = cast, pure, result = type_of(to), check = narrows_integer)]
#[inst(syntax = "{flags} {value} to {to}", bitcode = cast(0))]
#[non_exhaustive]
pub struct Trunc {
    /// `nuw` and `nsw`.
    #[inst(flags)]
    pub flags: WrapFlags,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Widens an integer with zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "zext", class = cast, pure, result = type_of(to), check = widens_integer)]
#[inst(syntax = "{nneg} {value} to {to}", bitcode = cast(1))]
#[non_exhaustive]
pub struct ZExt {
    /// Promises that the operand is not negative.
    #[inst(flags)]
    pub nneg: bool,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Widens an integer with its sign bit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "sext", class = cast, pure, result = type_of(to), check = widens_integer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(2))]
#[non_exhaustive]
pub struct SExt {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Rounds to a narrower floating-point type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fptrunc", class = cast, pure, result = type_of(to), check = narrows_float)]
#[inst(syntax = "{flags} {value} to {to}", bitcode = cast(7))]
#[non_exhaustive]
pub struct FPTrunc {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts to a wider floating-point type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fpext", class = cast, pure, result = type_of(to), check = widens_float)]
#[inst(syntax = "{flags} {value} to {to}", bitcode = cast(8))]
#[non_exhaustive]
pub struct FPExt {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts a floating-point number to an unsigned integer, toward zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fptoui", class = cast, pure, result = type_of(to), check = float_to_integer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(3))]
#[non_exhaustive]
pub struct FPToUI {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts a floating-point number to a signed integer, toward zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fptosi", class = cast, pure, result = type_of(to), check = float_to_integer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(4))]
#[non_exhaustive]
pub struct FPToSI {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts an unsigned integer to floating point.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "uitofp", class = cast, pure, result = type_of(to), check = integer_to_float)]
#[inst(syntax = "{flags} {nneg} {value} to {to}", bitcode = cast(5))]
#[non_exhaustive]
pub struct UIToFP {
    /// The fast-math flags, from LLVM 23 on.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// Promises that the operand is not negative.
    #[inst(flags)]
    pub nneg: bool,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts a signed integer to floating point.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "sitofp", class = cast, pure, result = type_of(to), check = integer_to_float)]
#[inst(syntax = "{flags} {value} to {to}", bitcode = cast(6))]
#[non_exhaustive]
pub struct SIToFP {
    /// The fast-math flags, from LLVM 23 on.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Gives all the bits of a pointer as an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "ptrtoint", class = cast, pure, result = type_of(to), check = pointer_to_integer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(9))]
#[non_exhaustive]
pub struct PtrToInt {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Gives the address of a pointer, without capturing its provenance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "ptrtoaddr", class = cast, pure, result = type_of(to), check = pointer_to_integer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(13))]
#[non_exhaustive]
pub struct PtrToAddr {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Makes a pointer of an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "inttoptr", class = cast, pure, result = type_of(to), check = integer_to_pointer)]
#[inst(syntax = "{value} to {to}", bitcode = cast(10))]
#[non_exhaustive]
pub struct IntToPtr {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Reads the same bits as another type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "bitcast", class = cast, pure, result = type_of(to), check = keeps_bits)]
#[inst(syntax = "{value} to {to}", bitcode = cast(11))]
#[non_exhaustive]
pub struct BitCast {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}

/// Converts a pointer to another address space.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "addrspacecast", class = cast, pure, result = type_of(to), check = changes_addr_space)]
#[inst(syntax = "{value} to {to}", bitcode = cast(12))]
#[non_exhaustive]
pub struct AddrSpaceCast {
    /// The operand.
    pub value: Value,
    /// The type of the result.
    pub to: TypeId,
}
