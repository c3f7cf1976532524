//! Looking through the casts that LLVM's rules look through, and that its parser folds away in text with typed
//! pointers.

use super::MAX_CHAIN;
use crate::inst::Inst;
use crate::ir::{Constant, FunctionRef, Module, Value};

/// A pointer without the instructions and constant expressions that only cast it, as by LLVM's `stripPointerCasts`.
pub(super) fn strip_casts(function: FunctionRef<'_>, pointer: Value) -> Value {
    let module = function.module();
    let operand = |value: &Value| cast_operand(module, function.inst(value.as_inst()?));
    strip_constant_casts(
        module,
        std::iter::successors(Some(pointer), operand).take(MAX_CHAIN).last().unwrap_or(pointer),
    )
}

pub(super) fn strip_constant_casts(module: &Module, pointer: Value) -> Value {
    let operand = |&value: &Value| match module.constant(value)? {
        Constant::Expr(expr) => cast_operand(module, &expr.inst),
        _ => None,
    };
    std::iter::successors(Some(pointer), operand).take(MAX_CHAIN).last().unwrap_or(pointer)
}

fn cast_operand(module: &Module, inst: &Inst) -> Option<Value> {
    let is_zero = |&index: &Value| module.integer(index).is_some_and(|index| index.is_zero());
    match inst {
        Inst::GetElementPtr(address) if !address.indices.iter().all(is_zero) => None,
        _ => inst.pointer_base(),
    }
}
