//! Folding the instructions on aggregates and vectors, and `getelementptr`.

use super::parts::{Known, assemble, members, repeated_lane};
use crate::edit::FunctionMut;
use crate::inst::{ExtractElement, ExtractValue, GetElementPtr, InsertElement, InsertValue, ShuffleVector};
use crate::ir::{Module, TypeId, Value, VectorLen};
use crate::traits::OpCode;

#[inline]
pub(super) fn get_element_ptr(function: &mut FunctionMut<'_>, address: &GetElementPtr) -> Option<Value> {
    let module = function.module();
    let has_no_offset = address.indices.iter().rev().all(|&index| Known::of(module, index) == Known::Zero);
    // A vector index makes the result a vector of pointers, which is not the base.
    (has_no_offset && address.result_type(function.view()).ok()?.is(function.type_of(address.base), module))
        .then_some(address.base)
}

pub(super) fn extract_value(module: &mut Module, read: &ExtractValue) -> Option<Value> {
    read.indices.iter().try_fold(read.aggregate, |whole, &index| module.const_member(whole, index.into()))
}

pub(super) fn insert_value(module: &mut Module, write: &InsertValue) -> Option<Value> {
    if !write.aggregate.is_constant() || !write.element.is_constant() {
        return (Known::of(module, write.element) == Known::Poison).then_some(write.aggregate);
    }
    let (mut path, mut whole) = (Vec::new(), write.aggregate);
    for &index in &write.indices {
        let ty = module.type_of(whole);
        let siblings = members(module, whole)?;
        whole = *siblings.get(index as usize)?;
        path.push((ty, siblings, index as usize));
    }
    Some(path.into_iter().rfold(write.element, |new, (ty, mut siblings, index)| {
        siblings[index] = new;
        assemble(module, ty, &siblings)
    }))
}

/// Whether an index makes the result poison, since it may be out of bounds.
fn may_be_out_of_bounds(module: &Module, vector: TypeId, index: Value) -> bool {
    let index = Known::of(module, index);
    matches!(index, Known::Poison | Known::Undef)
        || matches!(module.ty(vector).vector_len(), Some(VectorLen::Fixed(len)) if index.is_at_least(len))
}

pub(super) fn extract_element(function: &mut FunctionMut<'_>, read: &ExtractElement) -> Option<Value> {
    let ty = function.type_of(read.vector);
    let module = function.module_mut();
    if may_be_out_of_bounds(module, ty, read.index) {
        return Some(module.const_poison(module.scalar_type(ty)));
    }
    repeated_lane(module, read.vector)
        .or_else(|| module.const_member(read.vector, module.integer(read.index)?.to_u64()?))
}

pub(super) fn insert_element(function: &mut FunctionMut<'_>, write: &InsertElement) -> Option<Value> {
    let ty = function.type_of(write.vector);
    let module = function.module_mut();
    if may_be_out_of_bounds(module, ty, write.index) {
        return Some(module.const_poison(ty));
    }
    if write.element.is_constant()
        && let Some(index) = module.integer(write.index).and_then(|index| index.to_u64())
        && let Some(mut lanes) = members(module, write.vector)
    {
        lanes[index as usize] = write.element;
        return Some(assemble(module, ty, &lanes));
    }
    (Known::of(module, write.element) == Known::Poison).then_some(write.vector)
}

pub(super) fn shuffle(function: &mut FunctionMut<'_>, shuffle: &ShuffleVector) -> Option<Value> {
    if !shuffle.lhs.is_constant() && !shuffle.rhs.is_constant() {
        return None;
    }
    let len = u64::from(function.module().ty(function.type_of(shuffle.lhs)).vector_len()?.min());
    let ty = shuffle.result_type(function.view()).ok()?.intern(function.module_mut());
    let module = function.module_mut();
    let mask =
        repeated_lane(module, shuffle.mask).map(|index| vec![index]).or_else(|| members(module, shuffle.mask))?;
    let lanes = mask.into_iter().map(|index| match Known::of(module, index) {
        Known::Poison | Known::Undef => Some(module.const_poison(module.scalar_type(ty))),
        index => {
            let index = index.to_u64()?;
            module.const_member(if index < len { shuffle.lhs } else { shuffle.rhs }, index % len)
        }
    });
    let lanes: Vec<Value> = lanes.collect::<Option<_>>()?;
    Some(assemble(module, ty, &lanes))
}
