//! What keeps a function from being copied.

use ir_core::inst::Effects;
use ir_core::{AttrKind, BlockId, FunctionRef, InstId, Intrinsic, Value};

use crate::abi::counters;
use crate::error::CloneError;

/// Whether one of these instructions must not be copied.
pub(crate) fn has_no_duplicate(function: FunctionRef<'_>, mut insts: impl Iterator<Item = InstId>) -> bool {
    let module = function.module();
    let is_possible = module.may_have_attr(AttrKind::NoDuplicate) || module.inst_set().opcodes().next().is_some();
    is_possible && insts.any(|inst| function.inst(inst).effects(module).contains(Effects::NO_DUPLICATE))
}

/// The used `blockaddress` constants of the function's blocks, which a copy must remap.
pub(crate) fn own_block_addresses(function: FunctionRef<'_>) -> Vec<(Value, BlockId)> {
    let module = function.module();
    let is_used =
        |&(address, block): &(Value, BlockId)| function.has_block(block) && !module.global_uses(address).is_empty();
    module.block_addresses(function.id()).filter(is_used).collect()
}

/// Checks that the function can be copied within its module.
pub(crate) fn can_duplicate(function: FunctionRef<'_>) -> Result<(), CloneError> {
    let (module, id) = (function.module(), function.id().global());
    if function.is_declaration() {
        return Err(CloneError::Declaration);
    }
    if has_no_duplicate(function, function.insts()) {
        return Err(CloneError::NoDuplicate);
    }
    let mut address_uses = module.block_addresses(function.id()).flat_map(|(address, _)| module.global_uses(address));
    if address_uses.any(|site| !site.is_metadata() && site.owner() != Some(id)) {
        return Err(CloneError::BlockAddressEscapes);
    }
    can_leave_its_symbol(function)
}

/// Checks that a body still works under another name, and outside its comdat.
pub(crate) fn can_leave_its_symbol(function: FunctionRef<'_>) -> Result<(), CloneError> {
    if function.uses_intrinsic(Intrinsic::Localescape) {
        return Err(CloneError::FrameEscapes);
    }
    if function.uses_comdat_local() {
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
