//! Operations on the lanes of vectors.

use super::rules::{Checked, require, same_type, value_type};
use crate::ir::{Constant, FunctionRef, Type, TypeId, Value, VectorLen};
use crate::traits::{OpCode, Operands, RemapClone, ResultType, TypeError};

/// Reads one lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "extractelement", class = vector, pure, result = computed_by(Self::result))]
#[inst(syntax = "{vector}, {index}", bitcode = operands(6))]
#[non_exhaustive]
pub struct ExtractElement {
    /// The vector.
    pub vector: Value,
    /// Which lane.
    pub index: Value,
}

impl ExtractElement {
    fn result(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        indexed_lane(function, self.vector, self.index).map(ResultType::Known)
    }
}

/// Replaces one lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "insertelement", class = vector, pure, result = type_of(vector), check = Self::rules)]
#[inst(syntax = "{vector}, {element}, {index}")]
#[non_exhaustive]
pub struct InsertElement {
    /// The vector.
    pub vector: Value,
    /// The new value of the lane.
    pub element: Value,
    /// Which lane.
    pub index: Value,
}

impl InsertElement {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        require(
            indexed_lane(function, self.vector, self.index)? == function.type_of(self.element),
            "the element must have the type of a lane",
        )
    }
}

/// Picks lanes from two vectors.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "shufflevector", class = vector, pure, result = computed_by(Self::result), check = Self::rules)]
#[inst(syntax = "{lhs}, {rhs}, {mask}")]
#[non_exhaustive]
pub struct ShuffleVector {
    /// The lanes that the mask numbers first.
    pub lhs: Value,
    /// The lanes that it numbers after those.
    pub rhs: Value,
    /// A constant vector of `i32`: where each lane of the result comes from.
    pub mask: Value,
}

impl ShuffleVector {
    fn result(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        Ok(Type::Vector { len: lanes(function, self.mask)?.0, element: lanes(function, self.lhs)?.1 }.into())
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        same_type(function, self.lhs, self.rhs)?;
        let (given, _) = lanes(function, self.lhs)?;
        let (picked, index_type) = lanes(function, self.mask)?;
        require(
            std::mem::discriminant(&given) == std::mem::discriminant(&picked),
            "the mask must be scalable exactly if the operands are",
        )?;
        let module = function.module();
        let mut in_range = true;
        let mask = module.constant(self.mask).filter(|_| index_type == TypeId::I32);
        mask.ok_or_else(|| TypeError::new("the mask must be a constant vector of `i32`"))?.for_each_operand(|index| {
            in_range &= module
                .integer(index)
                .and_then(|index| index.to_u64())
                .is_none_or(|index| index < 2 * u64::from(given.min()));
        });
        let is_uniform = match mask {
            Some(Constant::Splat(lane)) => module.integer(*lane).is_none_or(|index| index.is_zero()),
            _ => true,
        };
        require(
            is_uniform || matches!(picked, VectorLen::Fixed(_)),
            "a scalable mask must be zero, `undef` or `poison`",
        )?;
        require(in_range, "the mask names a lane that the operands do not have")
    }
}

fn lanes(function: FunctionRef<'_>, vector: Value) -> Result<(VectorLen, TypeId), TypeError> {
    match value_type(function, vector) {
        Type::Vector { len, element } => Ok((*len, *element)),
        _ => Err(TypeError::new("the operand must be a vector")),
    }
}

fn indexed_lane(function: FunctionRef<'_>, vector: Value, index: Value) -> Result<TypeId, TypeError> {
    require(matches!(value_type(function, index), Type::Int(_)), "the index must be an integer")?;
    Ok(lanes(function, vector)?.1)
}
