//! What keeps part of a function from being copied within it.

use ir_core::inst::Effects;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{Edge, FunctionRef, Inst, InstId, Intrinsic, TypeId};

use super::{Region, RegionError};

/// Checks that an instruction may be duplicated into another block.
pub(super) fn can_copy_inst(function: FunctionRef<'_>, id: InstId) -> Result<(), RegionError> {
    let (module, inst) = (function.module(), function.inst(id));
    let (effects, intrinsic) = (inst.effects(module), inst.intrinsic(module));
    let is_controlled = inst.call_site().is_some_and(|call| call.bundle(module, "convergencectrl").is_some());
    // LLVM marks these `noduplicate` only once its coroutine passes have started.
    let is_final =
        || inst.call_site().and_then(|call| module.integer(*call.args.last()?)).is_none_or(|flag| !flag.is_zero());
    let is_unique = intrinsic.is_some_and(|intrinsic| {
        IntrinsicInfo::is_once_per_coroutine(intrinsic) || intrinsic == Intrinsic::CoroSuspend && is_final()
    });
    let is_entry_alloca = matches!(inst, Inst::Alloca(_)) && function.block_of(id) == function.entry();
    if effects.contains(Effects::NO_DUPLICATE) || is_unique {
        Err(RegionError::NoDuplicate(id))
    } else if effects.contains(Effects::CONVERGENT) || is_controlled {
        Err(RegionError::Convergent(id))
    } else if is_entry_alloca || intrinsic == Some(Intrinsic::Localescape) {
        Err(RegionError::EntryOnly(id))
    } else {
        Ok(())
    }
}

/// Checks that a `preallocated` call is copied only along with its setup, which serves one call.
pub(super) fn can_copy_preallocated(
    function: FunctionRef<'_>,
    id: InstId,
    is_copied: impl Fn(InstId) -> bool,
) -> Result<(), RegionError> {
    let bundle = function.inst(id).call_site().and_then(|call| call.bundle(function.module(), "preallocated"));
    let setup = bundle.and_then(|bundle| bundle.operands.first()?.as_inst());
    if setup.is_none_or(is_copied) { Ok(()) } else { Err(RegionError::Inseparable(id)) }
}

/// Checks that blocks can be copied, whatever the copy is then connected to.
pub(super) fn can_copy(function: FunctionRef<'_>, region: &Region) -> Result<(), RegionError> {
    refuse_convergent(can_copy_if_converged(function, region)?)
}

/// Checks that blocks can be copied, and that phis can merge their live-out values with the copies'.
pub(super) fn can_copy_and_merge(function: FunctionRef<'_>, region: &Region) -> Result<(), RegionError> {
    refuse_convergent(can_repeat(function, region)?)
}

/// Checks that a loop can be copied, and that a guard can choose between it and the copy.
pub(super) fn can_version(function: FunctionRef<'_>, region: &Region) -> Result<(), RegionError> {
    can_copy_and_merge(function, region)?;
    let header = region.blocks[0];
    if function.pad_of(header).is_some() { Err(RegionError::ExceptionPad(header)) } else { Ok(()) }
}

fn refuse_convergent(convergent: Option<InstId>) -> Result<(), RegionError> {
    convergent.map_or(Ok(()), |inst| Err(RegionError::Convergent(inst)))
}

/// Like [`can_copy`], but returns the first convergent operation for the caller to judge.
fn can_copy_if_converged(function: FunctionRef<'_>, region: &Region) -> Result<Option<InstId>, RegionError> {
    let mut convergent = None;
    for inst in region.insts(&function) {
        match can_copy_inst(function, inst) {
            Err(RegionError::Convergent(_)) => convergent = convergent.or(Some(inst)),
            other => other?,
        }
        can_copy_preallocated(function, inst, |setup| region.contains(function.block_of(setup)))?;
    }
    let is_indirect = |edge: Edge| function.inst(edge.terminator).jumps_by_address(function.module());
    let target = region.blocks.iter().find(|&&block| function.edges_to(block).any(is_indirect));
    target.map_or(Ok(convergent), |&block| Err(RegionError::AddressTaken(block)))
}

/// Like [`can_copy_and_merge`], but returns the first convergent operation for the caller to judge.
pub(super) fn can_repeat(function: FunctionRef<'_>, region: &Region) -> Result<Option<InstId>, RegionError> {
    let convergent = can_copy_if_converged(function, region)?;
    let is_outside = |block| !region.contains(block);
    // `llvm.experimental.gc.relocate` finds its statepoint through a token-typed pad, so only one `invoke` may lead there.
    let names_its_invoke = |pad: InstId| {
        matches!(function.inst(pad), Inst::LandingPad(pad) if pad.ty == TypeId::TOKEN) && function.is_used(pad)
    };
    let escapes = |id: InstId| {
        let unwind = function.inst(id).unwind_successor().filter(|&unwind| is_outside(unwind));
        unwind.and_then(|unwind| function.first_non_phi(unwind)).is_some_and(names_its_invoke)
            || !function.is_mergeable(id)
                && function.uses(id).filter_map(|site| function.use_block(site)).any(is_outside)
    };
    region.insts(&function).find(|&id| escapes(id)).map_or(Ok(convergent), |id| Err(RegionError::Unmergeable(id)))
}
