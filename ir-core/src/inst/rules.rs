//! Type rules that several instructions share.

use super::FastMathFlags;
use crate::ir::{FunctionRef, Module, Type, TypeId, Value};
use crate::traits::{Operands, ResultType, TypeError};

pub(crate) type Checked = Result<(), TypeError>;

#[inline]
pub(crate) fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(TypeError::new(rule)) }
}

/// The type of a value.
#[inline]
pub(crate) fn value_type<'m>(function: FunctionRef<'m>, value: Value) -> &'m Type {
    function.module().ty(function.type_of(value))
}

/// The type of a value, or of each of its lanes.
#[inline]
pub(crate) fn lane_type<'m>(function: FunctionRef<'m>, value: Value) -> &'m Type {
    function.module().ty(function.module().scalar_type(function.type_of(value)))
}

/// `element`, in as many lanes as `shape` has.
#[inline]
pub(crate) fn with_lanes_of(shape: &Type, element: TypeId) -> ResultType {
    shape.vector_len().map_or(element.into(), |len| Type::Vector { len, element }.into())
}

#[inline]
pub(crate) fn same_type(function: FunctionRef<'_>, left: Value, right: Value) -> Checked {
    require(function.type_of(left) == function.type_of(right), "both operands must have the same type")
}

pub(crate) fn integer_operands(inst: &impl Operands, function: FunctionRef<'_>) -> Checked {
    let holds = inst.operands().all(|value| matches!(lane_type(function, value), Type::Int(_)));
    require(holds, "the operands must be integers, or vectors of them")
}

pub(crate) fn float_operands(inst: &impl Operands, function: FunctionRef<'_>) -> Checked {
    let holds = inst.operands().all(|value| matches!(lane_type(function, value), Type::Float(_)));
    require(holds, "the operands must be floating-point numbers, or vectors of them")
}

#[inline]
pub(crate) fn pointer(function: FunctionRef<'_>, address: Value) -> Checked {
    require(matches!(value_type(function, address), Type::Ptr(_)), "the address must be a pointer")
}

pub(crate) fn token(function: FunctionRef<'_>, pad: Value) -> Checked {
    require(function.type_of(pad) == TypeId::TOKEN, "the pad must be a token")
}

/// A result can have any type but these.
pub(crate) fn first_class(module: &Module, ty: TypeId) -> Checked {
    require(!matches!(module.ty(ty), Type::Void | Type::Function(_) | Type::Metadata), "no value can have this type")
}

/// `phi`, `select` and `call` take fast-math flags only with a result that is made of floats.
pub(crate) fn fast_math_result(module: &Module, flags: FastMathFlags, ty: TypeId) -> Checked {
    require(flags.is_empty() || is_float_like(module, ty), "fast-math flags need a floating-point result")
}

/// Whether a type is a float or a vector of them: alone, in arrays, or as every field of a struct.
pub(crate) fn is_float_like(module: &Module, mut ty: TypeId) -> bool {
    if let Type::Struct(body) = module.ty(ty)
        && let [first, rest @ ..] = &*body.fields
        && rest.iter().all(|field| field == first)
    {
        ty = *first;
    } else {
        while let Type::Array { element, .. } = module.ty(ty) {
            ty = *element;
        }
    }
    matches!(module.ty(module.scalar_type(ty)), Type::Float(_))
}

/// An atomic access moves a whole number of bytes that is a power of two. Pointers are taken to be such.
pub(crate) fn atomic_width(module: &Module, ty: TypeId) -> Checked {
    let lane_bits = module.ty(module.scalar_type(ty)).scalar_bits().unwrap_or(8);
    let bits = u64::from(lane_bits) * module.ty(ty).vector_len().map_or(1, |len| len.min().into());
    require(bits >= 8 && bits.is_power_of_two(), "the size of an atomic access must be a power of two bytes")
}
