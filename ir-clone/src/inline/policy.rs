//! The checks behind each [`Policy`], which the user may override.

use ir_core::inst::CallSite;
use ir_core::{AttrKind, AttrSet, AttrSlot, DenormalKind, FloatKind, FunctionRef};

use super::attributes::{AttrMismatch, differences};
use super::callee_info::CalleeInfo;
use super::{InlineOptions, Policy, subtarget};
use crate::abi::counters;
use crate::abi::entry_point::has_prologue_code;

/// Each level of a recursion would hold the frame, where without inlining only the deepest does.
const MAX_FRAME_IN_RECURSION: u64 = 1024;

pub(super) fn check<'m>(
    caller: FunctionRef<'m>,
    callee: FunctionRef<'m>,
    site: CallSite<'_>,
    info: &CalleeInfo,
    consumes_callee: bool,
    options: &InlineOptions,
) -> Result<(), Policy> {
    let rule = |policy, is_broken: &dyn Fn() -> bool| {
        if options.enforces(policy) && is_broken() { Err(policy) } else { Ok(()) }
    };
    let module = caller.module();
    let [outer, inner] = [caller, callee].map(|function| function.attrs(AttrSlot::Function));
    let own = module.attrs(site.attrs, AttrSlot::Function);
    let is_forced = own.has(AttrKind::AlwaysInline) || inner.has(AttrKind::AlwaysInline);
    rule(Policy::Interposable, &|| callee.global().is_interposable())?;
    rule(Policy::NoDuplicate, &|| info.has_no_duplicate && !consumes_callee)?;
    rule(Policy::NoInline, &|| own.has(AttrKind::NoInline) || !is_forced && inner.has(AttrKind::NoInline))?;
    rule(Policy::NoIpa, &|| !is_forced && inner.has(AttrKind::NoIpa))?;
    // At -O0 clang marks every function both `noinline` and `optnone`, so ignoring the first lifts the second.
    rule(Policy::OptimizeNone, &|| {
        outer.has(AttrKind::OptimizeNone) && !is_forced && options.enforces(Policy::NoInline)
    })?;
    rule(Policy::Prologue, &|| has_prologue_code(callee))?;
    // LLVM adds these before it inlines anything, even what is `alwaysinline`.
    rule(Policy::PendingInstrumentation, &|| {
        info.has_entry_hooks
            || info.has_profile_counters && !counters::can_move(callee, caller)
            || callee.awaits_gcov()
            || caller.awaits_gcov()
    })?;
    // With `alwaysinline`, the author expects to get the caller's return address.
    rule(Policy::ReturnAddress, &|| info.observes_caller_frame && !is_forced)?;
    rule(Policy::StackSize, &|| {
        let calls_itself = || caller.users(caller.id()).any(|user| caller.callee(user) == Some(caller.id()));
        info.frame_size > MAX_FRAME_IN_RECURSION && !is_forced && calls_itself()
    })?;

    let differences = differences(module, outer, inner);
    let strings_differ = differences.iter().any(AttrMismatch::needs_own_check);
    rule(Policy::TargetFeatures, &|| strings_differ && !subtarget::has_features_of(caller, callee, info))?;
    rule(Policy::ProcessorState, &|| subtarget::needs_sme_transition(outer, inner, strings_differ, info))?;
    rule(Policy::FloatEnvironment, &|| {
        let states_modes = outer.has(AttrKind::DenormalFpEnv) || inner.has(AttrKind::DenormalFpEnv);
        let modes_may_differ = strings_differ || caller.global().calling_conv != callee.global().calling_conv;
        inner.has(AttrKind::StrictFp) && !outer.has(AttrKind::StrictFp)
            || (!differences.is_empty() || states_modes) && !has_denormal_mode_of(outer, inner)
            || modes_may_differ && !subtarget::has_mode_register_of(caller, callee)
    })?;
    let mut objections =
        differences.iter().filter_map(|difference| difference.objection(outer, options.merge_attributes));
    objections.find(|&policy| options.enforces(policy)).map_or(Ok(()), Err)
}

/// Whether the callee treats denormals as the caller does, or takes the mode from its caller.
fn has_denormal_mode_of(caller: AttrSet<'_>, callee: AttrSet<'_>) -> bool {
    let fits = |outer, inner| outer == inner || inner == DenormalKind::Dynamic;
    [FloatKind::Float, FloatKind::Double].into_iter().all(|kind| {
        let [outer, inner] = [caller, callee].map(|attrs| attrs.denormal_mode(kind));
        fits(outer.output, inner.output) && fits(outer.input, inner.input)
    })
}
