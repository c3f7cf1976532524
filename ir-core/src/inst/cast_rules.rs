//! Which types each cast converts between.

use super::rules::{Checked, require};
use crate::ir::{FunctionRef, Module, Type, TypeId, VectorLen};
use crate::traits::{OpCode, ResultType};

/// The types that a cast converts from and to.
fn cast_types(cast: &impl OpCode, function: FunctionRef<'_>) -> [TypeId; 2] {
    match (cast.operand(0), cast.result_type(function)) {
        (Some(value), Ok(ResultType::Known(to))) => [function.type_of(value), to],
        _ => unreachable!("a cast has an operand and names its result type"),
    }
}

macro_rules! lane_rules {
    ($($name:ident: $lanes:pat $(if $guard:expr)? => $rule:literal;)*) => {$(
        pub(super) fn $name(cast: &impl OpCode, function: FunctionRef<'_>) -> Checked {
            let (module, types) = (function.module(), cast_types(cast, function));
            require(module.ty(types[0]).vector_len() == module.ty(types[1]).vector_len(), "a cast cannot change the number of lanes")?;
            require(matches!(types.map(|ty| module.ty(module.scalar_type(ty))), $lanes $(if $guard)?), $rule)
        }
    )*};
}

lane_rules! {
    narrows_integer: [Type::Int(from), Type::Int(to)] if from > to => "it converts an integer to a narrower one";
    widens_integer: [Type::Int(from), Type::Int(to)] if from < to => "it converts an integer to a wider one";
    narrows_float: [Type::Float(from), Type::Float(to)] if from.bits() > to.bits() => "it converts a float to a narrower one";
    widens_float: [Type::Float(from), Type::Float(to)] if from.bits() < to.bits() => "it converts a float to a wider one";
    float_to_integer: [Type::Float(_), Type::Int(_)] => "it converts a float to an integer";
    integer_to_float: [Type::Int(_), Type::Float(_)] => "it converts an integer to a float";
    pointer_to_integer: [Type::Ptr(_), Type::Int(_)] => "it converts a pointer to an integer";
    integer_to_pointer: [Type::Int(_), Type::Ptr(_)] => "it converts an integer to a pointer";
    changes_addr_space: [Type::Ptr(from), Type::Ptr(to)] if from != to => "it converts a pointer to another address space";
}

pub(super) fn keeps_bits(cast: &impl OpCode, function: FunctionRef<'_>) -> Checked {
    let (module, types) = (function.module(), cast_types(cast, function));
    match types.map(|ty| module.ty(module.scalar_type(ty))) {
        [Type::Ptr(from), Type::Ptr(to)] => {
            require(from == to, "only `addrspacecast` changes the address space")?;
            let [from, to] = types.map(|ty| module.ty(ty).vector_len().unwrap_or(VectorLen::Fixed(1)));
            require(from == to, "a cast of pointers cannot change the number of lanes")
        }
        // Only the data layout knows how wide a pointer is, and LLVM does not ask it.
        [Type::Ptr(_), Type::Byte(_)] | [Type::Byte(_), Type::Ptr(_)] => Ok(()),
        [Type::Ptr(_), _] | [_, Type::Ptr(_)] => require(false, "a pointer can only be bitcast to a pointer"),
        [from, to] if from.is_aggregate() || to.is_aggregate() => require(false, "an aggregate cannot be bitcast"),
        _ => {
            require(width(module, types[0]) == width(module, types[1]), "both types must have the same number of bits")
        }
    }
}

/// The number of bits, and whether it is multiplied by `vscale`.
fn width(module: &Module, ty: TypeId) -> (u64, bool) {
    let lane_bits = match module.ty(module.scalar_type(ty)) {
        Type::X86Mmx => 64,
        Type::X86Amx => 8192,
        other => other.scalar_bits().unwrap_or(0),
    };
    let lanes = module.ty(ty).vector_len().unwrap_or(VectorLen::Fixed(1));
    (u64::from(lane_bits) * u64::from(lanes.min()), matches!(lanes, VectorLen::Scalable(_)))
}
