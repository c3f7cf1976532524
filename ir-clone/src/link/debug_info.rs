//! What it takes for the debug info of two modules to be valid in one.

use ir_core::{FunctionId, GlobalUse, InstId, Item, Location, Module};

use crate::CloneError;

const INTRINSICS: [&str; 5] =
    ["llvm.dbg.value", "llvm.dbg.declare", "llvm.dbg.addr", "llvm.dbg.assign", "llvm.dbg.label"];

fn has_records(module: &Module) -> bool {
    module.functions().any(|function| {
        function
            .blocks()
            .flat_map(|block| function.body().block_items(block))
            .any(|item| matches!(item, Item::Record(_)))
    })
}

fn calls_intrinsics(module: &Module) -> bool {
    INTRINSICS.iter().filter_map(|name| module.find_global(name)).any(|callee| !module.global_uses(callee).is_empty())
}

/// LLVM reads debug records and the intrinsics that came before them, but not both in one module.
pub(super) fn check_formats(source: &Module, destination: &Module) -> Result<(), CloneError> {
    let mixes = |old, new| calls_intrinsics(old) && has_records(new);
    if mixes(source, destination) || mixes(destination, source) { Err(CloneError::DebugFormatsDiffer) } else { Ok(()) }
}

/// A call between two definitions that have debug info needs a location, which it did not while one of them was
/// a declaration. Gives line 0 to such calls in `callers`, and to those of `callees`.
pub(super) fn locate_calls(module: &mut Module, callers: &[FunctionId], callees: &[FunctionId]) {
    let is_described = |function: FunctionId| {
        let function = module.function(function);
        !function.is_declaration() && function.subprogram().is_some()
    };
    let mut calls: Vec<(FunctionId, InstId)> = Vec::new();
    for caller in callers.iter().filter(|&&caller| is_described(caller)).map(|&caller| module.function(caller)) {
        let callee = |inst| caller.inst(inst).call_site()?.called_function(module);
        calls.extend(
            caller.insts().filter(|&inst| callee(inst).is_some_and(is_described)).map(|inst| (caller.id(), inst)),
        );
    }
    for site in callees.iter().filter(|&&callee| is_described(callee)).flat_map(|&callee| module.global_uses(callee)) {
        if let GlobalUse::Call { function, inst } = site {
            calls.push((function, inst));
        }
    }
    for (function, call) in calls {
        let caller = module.function(function);
        if let (Some(scope), None) = (caller.subprogram(), caller.location(call)) {
            let location = module.intern_location(Location::new(0, 0, scope));
            module.edit(function).set_location(call, Some(location));
        }
    }
}
