//! Which functions get versions, which are copied along with them, and what kind each dispatcher is.

use hashbrown::HashSet;
use ir_core::inst::CallSite;
use ir_core::spec::attachments::{About, AttachmentInfo};
use ir_core::spec::attributes::{Abi, KeywordInfo};
use ir_core::spec::targets::Family;
use ir_core::{AttrKind, AttrSlot, FunctionId, FunctionRef, GlobalOperand, GlobalUse, Intrinsic, Linkage, Module};

use super::registers::{AbiCheck, changes_saved_registers};
use super::{Multiversion, MultiversionError, Obstacle, Refusal, cpuid};
use crate::abi::caller_frame::FrameObservers;
use crate::abi::target::triple;
use crate::abi::{counters, entry_point, params};
use crate::check;
use crate::function::reached_by_calls;
use crate::signature::external_uses::ExternalUses;

/// How a dispatcher gets to a version.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dispatch {
    /// By a call, which the back end may turn into a jump.
    Call,
    /// By a `musttail` call, which leaves no frame and passes variadic arguments on.
    Jump,
    Ifunc,
}

pub(super) struct Root {
    pub function: FunctionId,
    pub dispatch: Dispatch,
}

pub(super) struct VersionPlan {
    pub roots: Vec<Root>,
    pub local_callees: Vec<FunctionId>,
    pub refusals: Vec<Refusal>,
}

impl VersionPlan {
    pub fn new(module: &Module, chosen: &[FunctionId], options: &Multiversion<'_>) -> Result<Self, MultiversionError> {
        let has_own_test = options.test.is_some();
        let has_test = has_own_test || triple(module).is_x86_64();
        if has_test && !has_own_test {
            cpuid::check(&options.sets)?;
        }
        // A resolver runs while the program is loaded, when a user's test may not work yet.
        let has_ifuncs = options.ifunc && !has_own_test && triple(module).has_ifuncs();
        let outside = has_ifuncs.then(|| ExternalUses::of(module));
        let observers = FrameObservers::of(module);
        let mut registers = AbiCheck::new(&options.sets);
        let mut plan = Self { roots: Vec::new(), local_callees: Vec::new(), refusals: Vec::new() };
        let mut seen = HashSet::new();
        for function in chosen.iter().filter(|&&id| seen.insert(id)).map(|&id| module.function(id)) {
            let is_ifunc = outside.as_ref().is_some_and(|it| !it.is_entry_point(function) && can_be_ifunc(function));
            match choose_dispatch(function, is_ifunc, observers.is_call_observed(function)) {
                _ if !has_test => plan.refuse(function, Obstacle::NoTest),
                Err(obstacle) => plan.refuse(function, obstacle),
                Ok(_) if registers.breaks_entry(function) => plan.refuse(function, Obstacle::Registers),
                Ok(dispatch) => plan.roots.push(Root { function: function.id(), dispatch }),
            }
        }

        let pinned = registers.pinned(module, &plan.copies(module, &HashSet::new()));
        let refused: Vec<Root> = plan.roots.extract_if(.., |root| pinned.contains(&root.function)).collect();
        refused.iter().for_each(|root| plan.refuse(module.function(root.function), Obstacle::Registers));
        plan.local_callees = plan.copies(module, &pinned).split_off(plan.roots.len());
        Ok(plan)
    }

    fn refuse(&mut self, function: FunctionRef<'_>, obstacle: Obstacle) {
        self.refusals.push(Refusal { function: function.id(), name: function.name().to_string(), obstacle });
    }

    /// The roots, and then the local functions that they lead to by direct calls and that can be copied.
    fn copies(&self, module: &Module, pinned: &HashSet<FunctionId>) -> Vec<FunctionId> {
        reached_by_calls(module, self.roots.iter().map(|root| root.function), |callee| {
            !pinned.contains(&callee.id())
                && callee.global().linkage.is_local()
                && !entry_point::is_kernel(callee)
                && check::can_duplicate(callee).is_ok()
        })
    }
}

fn check_root(function: FunctionRef<'_>) -> Result<(), Obstacle> {
    check::can_duplicate(function)?;
    let attrs = function.attrs(AttrSlot::Function);
    if function.global().linkage == Linkage::AvailableExternally {
        Err(Obstacle::DefinedElsewhere)
    } else if attrs.has(AttrKind::Naked)
        || attrs.has(AttrKind::ReturnsTwice)
        || function.is_presplit_coroutine()
        || function.uses_intrinsic(Intrinsic::ExperimentalConvergenceEntry)
        || entry_point::is_kernel(function)
        || params::has_fixed_signature(function)
        || params::has_argument_area(function)
    {
        Err(Obstacle::SpecialEntry)
    } else if counters::records_address(function) {
        Err(Obstacle::ValueProfile)
    } else {
        Ok(())
    }
}

/// `is_call_observed` says whether a frame of the dispatcher's would show, as through `llvm.returnaddress`.
fn choose_dispatch(function: FunctionRef<'_>, is_ifunc: bool, is_call_observed: bool) -> Result<Dispatch, Obstacle> {
    check_root(function)?;
    let attrs = function.attrs(AttrSlot::Function);
    // An `alwaysinline` function expects the frame of the function that it is inlined into, and no version is inlined.
    if is_call_observed && attrs.has(AttrKind::AlwaysInline) {
        return Err(Obstacle::ReturnAddress);
    }
    if is_ifunc {
        return Ok(Dispatch::Ifunc);
    }
    let target = triple(function.module());
    // Older back ends, such as LLVM 15's, overwrite the return address as they pass a `byval` argument on.
    let can_jump = !params::has_byval(function) && (target.is_x86_64() || target.family() == Family::AArch64);
    if function.signature().variadic {
        // MemorySanitizer would take the dispatcher's call for one with no variadic arguments, and forget their state.
        let is_forwarded = can_jump && target.is_x86_64() && !attrs.has(AttrKind::SanitizeMemory);
        return if is_forwarded { Ok(Dispatch::Jump) } else { Err(Obstacle::Variadic) };
    }
    if is_call_observed && !can_jump {
        return Err(Obstacle::ReturnAddress);
    }
    // An entry hook is passed the return address, and a cycle of `musttail` calls must not grow the stack.
    let is_chained = function.insts().any(|inst| params::is_musttail(function, inst));
    let jumps = is_call_observed || is_chained || can_jump && function.has_entry_hooks();
    Ok(if jumps { Dispatch::Jump } else { Dispatch::Call })
}

/// An ifunc has no attributes, comdat, section or metadata, and linkers do not agree on what its address is.
fn can_be_ifunc(function: FunctionRef<'_>) -> bool {
    let (module, global) = (function.module(), function.global());
    let states_abi = |call: CallSite<'_>| {
        module.attr_slots(global.attrs).filter(|&(slot, _)| slot != AttrSlot::Function).all(|(slot, set)| {
            let is_abi = |kind| KeywordInfo::of(kind).abi != Abi::No;
            let mut abi = module.attr_set(set).as_slice().iter().filter(|it| it.kind().is_some_and(is_abi));
            abi.all(|attribute| module.attrs(call.attrs, slot).as_slice().contains(attribute))
        })
    };
    let is_plain_call = |found: GlobalUse| match found {
        GlobalUse::Call { function, inst } => {
            module.function(function).body().inst(inst).call_site().is_some_and(states_abi)
        }
        _ => false,
    };
    let attachments = module.attachments(global.attachments());
    matches!(global.linkage, Linkage::External | Linkage::Internal)
        && !global.name().is_empty()
        && global.addr_space() == Default::default()
        && (global.comdat, global.section, global.partition) == (None, None, None)
        && global.operands().all(|(which, _)| which == GlobalOperand::Personality)
        && !attachments.iter().any(|it| AttachmentInfo::of(module.symbol(it.kind)).about == About::Address)
        && !function.attrs(AttrSlot::Function).has(AttrKind::Convergent)
        && !changes_saved_registers(module, function.attrs(AttrSlot::Function))
        && module.global_uses(function.id()).into_iter().all(is_plain_call)
}
