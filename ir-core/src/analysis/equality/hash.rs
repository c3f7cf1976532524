//! A hash that agrees with the comparison of functions.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashMap;

use super::{DebugInfo, positions};
use crate::ir::{Constant, FunctionRef, GlobalRef, Module, Type, TypeId, Value};
use crate::traits::{Operands, Reference};

/// A hash of a function's code, without its debug info and the names of its values.
///
/// Functions that [`compare_without_debug_info`](super::compare_without_debug_info) finds equal have the same hash, in
/// one module or in two, so group by it and then compare. It is the same in every run of a program, and may change with
/// this crate or with Rust.
#[doc(alias("StructuralHash", "functionHash"))]
pub fn structural_hash(function: FunctionRef<'_>) -> u64 {
    let module = function.module();
    let mut state = DefaultHasher::new();
    let positions = positions(function, DebugInfo::Ignored);
    let block_numbers: HashMap<_, usize> = function.blocks().zip(0..).collect();
    for &ty in [&function.signature().ret].into_iter().chain(&function.signature().params) {
        hash_type(module, ty, &mut state);
    }
    for id in function.insts().filter(|&id| !function.inst(id).is_debug_call(module)) {
        let inst = function.inst(id);
        inst.opcode().mnemonic().hash(&mut state);
        hash_type(module, function.result_type(id), &mut state);
        inst.visit(&mut |reference| match reference {
            Reference::Value(value) if value.is_constant() => hash_constant(function, value, &mut state),
            Reference::Value(value) => positions.get(&value).hash(&mut state),
            Reference::Successor(block) | Reference::Incoming(block) => block_numbers.get(&block).hash(&mut state),
            _ => {}
        });
    }
    state.finish()
}

fn hash_type(module: &Module, ty: TypeId, state: &mut impl Hasher) {
    let ty: &Type = module.ty(ty);
    (std::mem::discriminant(ty), ty.scalar_bits()).hash(state);
}

fn hash_constant(function: FunctionRef<'_>, value: Value, state: &mut impl Hasher) {
    let module = function.module();
    // Two functions match where each names itself, so a name counts only if it cannot be the function's own.
    let may_be_itself = |global: GlobalRef<'_>| {
        global.as_function().is_some_and(|other| module.function(other).params().len() == function.params().len())
    };
    match (value.as_global().map(|id| module.global(id)), module.constant(value)) {
        (Some(global), _) if !may_be_itself(global) => global.name().as_bytes().hash(state),
        (_, Some(Constant::Int(integer))) => integer.hash(state),
        (_, Some(Constant::Float(bits))) => bits.hash(state),
        _ => {}
    }
}
