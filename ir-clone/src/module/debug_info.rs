//! What it takes for the debug info of two modules to be valid in one.

use ir_core::{FunctionId, FunctionRef, InstId, Intrinsic, Item, Module};

use crate::error::CloneError;

/// LLVM drops the debug info of a module that states no version of it, and warns if it has to drop a listed unit.
pub(super) fn states_version(module: &Module) -> bool {
    module.module_flag_u64("Debug Info Version").is_some()
}

fn has_records(module: &Module) -> bool {
    module.functions().any(|function| {
        function
            .blocks()
            .flat_map(|block| function.body().block_items(block))
            .any(|item| matches!(item, Item::Record(_)))
    })
}

fn calls_intrinsics(module: &Module) -> bool {
    let mut declared = module.functions().filter(|function| function.intrinsic().is_some_and(Intrinsic::is_debug_info));
    declared.any(|callee| !module.global_uses(callee.id()).is_empty())
}

/// LLVM reads debug records and the intrinsics that came before them, but not both in one module.
pub(super) fn check_formats(source: &Module, destination: &Module) -> Result<(), CloneError> {
    let mixes = |old, new| calls_intrinsics(old) && has_records(new);
    if mixes(source, destination) || mixes(destination, source) { Err(CloneError::DebugFormatsDiffer) } else { Ok(()) }
}

/// Whether [`locate_calls`] may find work in a function, now or once its callees have definitions.
pub(super) fn has_unlocated_call(function: FunctionRef<'_>) -> bool {
    let lacks_location = |inst| function.location(inst).is_none() && function.inst(inst).call_site().is_some();
    function.subprogram().is_some() && function.insts().any(lacks_location)
}

/// A call between two definitions that have debug info needs a location, though it needed none while either was a
/// declaration. Gives line 0 to such calls in `callers`, and to such calls of `callees`.
pub(super) fn locate_calls(module: &mut Module, callers: &[FunctionId], callees: &[FunctionId]) {
    for &caller in callers {
        if module.global(caller).attachment("dbg").is_none() {
            continue;
        }
        let calls: Vec<InstId> = module.function(caller).insts().collect();
        module.edit(caller).locate_calls(calls);
    }
    for (caller, call) in callees.iter().flat_map(|&callee| module.direct_calls(callee)).collect::<Vec<_>>() {
        module.edit(caller).locate_calls([call]);
    }
}
