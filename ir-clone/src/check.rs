//! What keeps a function from being copied.

use ir_core::__private::ModuleShortCuts;
use ir_core::inst::Effects;
use ir_core::{AttrKind, BlockId, ComdatKind, FunctionRef, GlobalRef, InstId, Intrinsic, Module, Symbol, Value};

use crate::abi::counters;
use crate::error::CloneError;

/// Whether one of these instructions must not be copied.
pub(crate) fn has_no_duplicate(function: FunctionRef<'_>, mut insts: impl Iterator<Item = InstId>) -> bool {
    let module = function.module();
    let is_possible = module.may_have_attr(AttrKind::NoDuplicate) || module.inst_set().opcodes().next().is_some();
    is_possible && insts.any(|inst| function.inst(inst).effects(module).contains(Effects::NO_DUPLICATE))
}

/// The `blockaddress` constants that a copy of the function may meet.
pub(crate) fn own_block_addresses(function: FunctionRef<'_>) -> Vec<(Value, BlockId)> {
    let module = function.module();
    let is_used =
        |&(address, block): &(Value, BlockId)| function.has_block(block) && !module.global_uses(address).is_empty();
    module.block_addresses(function.id()).filter(is_used).collect()
}

/// Checks that a second body like this one can be in its module.
pub(crate) fn can_duplicate(function: FunctionRef<'_>) -> Result<(), CloneError> {
    let (module, id) = (function.module(), function.id().global());
    if function.is_declaration() {
        return Err(CloneError::Declaration);
    }
    if has_no_duplicate(function, function.insts()) {
        return Err(CloneError::NoDuplicate);
    }
    let mut holders = module.block_addresses(function.id()).flat_map(|(address, _)| module.global_uses(address));
    if holders.any(|site| !site.is_metadata() && site.owner() != Some(id)) {
        return Err(CloneError::BlockAddressEscapes);
    }
    can_leave_its_symbol(function)
}

/// Checks that a body still works under another name, and outside its comdat.
pub(crate) fn can_leave_its_symbol(function: FunctionRef<'_>) -> Result<(), CloneError> {
    if function.uses_intrinsic(Intrinsic::Localescape) {
        return Err(CloneError::FrameEscapes);
    }
    if uses_comdat_local(function) {
        return Err(CloneError::UsesComdatLocal);
    }
    if function.uses_intrinsic(Intrinsic::CoroIdAsync) {
        return Err(CloneError::AsyncCoroutine);
    }
    if !counters::can_leave_comdat(function) {
        return Err(CloneError::ProfileCounters);
    }
    Ok(())
}

/// The comdat along with which the linker may discard a local symbol, so that nothing outside it may name that.
pub(crate) fn discarded_with(module: &Module, global: GlobalRef<'_>) -> Option<Symbol> {
    let object = global.linkage.is_local().then(|| module.aliasee_object(global.id()))??;
    object.comdat.filter(|&comdat| module.comdat(comdat) != Some(ComdatKind::NoDeduplicate))
}

/// Whether the body names a local symbol that is discarded along with the function's comdat.
pub(crate) fn uses_comdat_local(function: FunctionRef<'_>) -> bool {
    let module = function.module();
    let Some(comdat) = function.global().comdat.filter(|&comdat| module.comdat_may_have_local(comdat)) else {
        return false;
    };
    let (mut found, mut pending, mut seen) = (false, Vec::new(), hashbrown::HashSet::new());
    let mut look = |value: Value, pending: &mut Vec<Value>| match value.as_global() {
        Some(global) => found |= discarded_with(module, module.global(global)) == Some(comdat),
        None if value.names_global() && seen.insert(value) => pending.push(value),
        None => {}
    };
    function.for_each_operand(|value| look(value, &mut pending));
    while let Some(constant) = pending.pop().and_then(|value| module.constant(value)) {
        constant.for_each_operand(|part| look(part, &mut pending));
    }
    found
}
