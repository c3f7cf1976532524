//! Comparisons.

use super::FastMathFlags;
use super::rules::{Checked, float_operands, lane_type, require, same_type, value_type, with_lanes_of};
use crate::ir::{FunctionRef, Type, TypeId, Value};
use crate::traits::{OpCode, Operands, RemapClone, ResultType, TypeError};

keyword_enum! {
    /// How `icmp` compares.
    pub enum IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

impl IntPredicate {
    /// Whether it reads its operands as signed numbers.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }
}

keyword_enum! {
    /// How `fcmp` compares. With a NaN, those with `o` are false and those with `u` are true.
    pub enum FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

/// Compares integers or pointers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "icmp", class = compare, pure, result = computed_by(truth_per_lane), check = Self::rules)]
#[inst(syntax = "{samesign} {predicate} {lhs}, {rhs:lhs}")]
#[non_exhaustive]
pub struct ICmp {
    /// Promises that the operands have the same sign.
    #[inst(flags)]
    pub samesign: bool,
    /// The comparison.
    pub predicate: IntPredicate,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl ICmp {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        same_type(function, self.lhs, self.rhs)?;
        require(
            matches!(lane_type(function, self.lhs), Type::Int(_) | Type::Ptr(_)),
            "the operands must be integers or pointers",
        )
    }
}

/// Compares floating-point numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fcmp", class = compare, pure, result = computed_by(truth_per_lane), check = Self::rules)]
#[inst(syntax = "{flags} {predicate} {lhs}, {rhs:lhs}")]
#[non_exhaustive]
pub struct FCmp {
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The comparison.
    pub predicate: FloatPredicate,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl FCmp {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        same_type(function, self.lhs, self.rhs)?;
        float_operands(self, function)
    }
}

fn truth_per_lane(compare: &impl Operands, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
    Ok(with_lanes_of(value_type(function, compare.operand(0).expect("a comparison has operands")), TypeId::I1))
}
