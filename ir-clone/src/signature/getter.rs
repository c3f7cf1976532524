//! Replacing the calls of a placeholder function, the *getter*, with a new parameter.

use ir_core::inst::{Br, Inst, Invoke};
use ir_core::{FunctionId, Module, Position};

use super::Change;
use super::change::Param;
use super::hook_code::HookCode;

fn last_new<'c, 'h>(change: &'c Change<'h>) -> Option<&'c Param<'h>> {
    change.params.iter().rfind(|param| param.origin.is_none())
}

pub(super) fn fits(module: &Module, getter: FunctionId, change: &Change<'_>) -> bool {
    let signature = module.function(getter).signature();
    let function = module.function(change.function);
    signature.params.is_empty() && last_new(change).is_some_and(|param| function.param_type(param.id) == signature.ret)
}

/// Returns how many calls it replaced.
pub(super) fn replace_calls(
    module: &mut Module,
    getter: FunctionId,
    change: &Change<'_>,
    code: &mut HookCode,
) -> usize {
    let param = last_new(change).expect("the getter fits");
    let mut function = module.edit(change.function);
    let is_call = |&inst: &_| {
        matches!(function.inst(inst), Inst::Call(_) | Inst::Invoke(_))
            && function.callee(inst) == Some(getter)
            && function.result_type(inst) == function.param_type(param.id)
    };
    let mut calls: Vec<_> = function.users(getter).filter(is_call).collect();
    calls.sort_unstable();
    calls.dedup();
    for &call in &calls {
        let (block, location) = (function.block_of(call), function.location(call));
        let edges = function.get::<Invoke>(call).map(|invoke| (invoke.normal.0, invoke.unwind.0));
        function.replace_and_erase(call, param.id);
        if let Some((normal, handler)) = edges {
            function.remove_predecessor(handler, block);
            let branch = function.insert(Position::End(block), Br::to(normal));
            function.set_location(branch, location);
        }
    }
    if !calls.is_empty() {
        code.note_new_param(function.view(), param);
    }
    calls.len()
}
