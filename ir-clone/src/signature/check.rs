//! Checking one change, and sorting the uses of its function: calls to rebuild, and uses that need a forwarder.

use ir_core::{
    AttrKind, AttrSlot, ComdatKind, FunctionId, FunctionRef, GlobalUse, Inst, InstId, Intrinsic, Linkage, Module,
    TypeId,
};

use super::{Change, Exposure, Reason, Rewriter, attributes, vectors};
use crate::abi::target::triple;
use crate::abi::{counters, entry_point, params};

/// A call, by its function and instruction.
pub(super) type Site = (FunctionId, InstId);

/// A change that passed every check except that of `musttail` chains, which needs all the changes.
pub(super) struct CheckedChange<'h> {
    pub change: Change<'h>,
    /// The calls to rebuild.
    pub calls: Vec<Site>,
    pub forwarding: Option<Forwarding>,
    /// Whether nothing but other modules needs the old signature.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub is_only_exported: bool,
    /// The width of the widest vector among the new types.
    pub vector_bits: u64,
}

pub(super) struct Forwarding {
    /// The calls that keep the old signature, and so go to the forwarder.
    pub calls: Vec<Site>,
    pub body_keeps_comdat: bool,
}

impl Rewriter {
    pub(super) fn check<'h>(
        &self,
        module: &Module,
        change: Change<'h>,
        register_uses: &mut vectors::RegisterUseCache,
    ) -> Result<CheckedChange<'h>, Reason> {
        let function = module.function(change.function);
        check_body(function)?;
        if function.params() != change.old_params || function.global().value_type() != change.old_type {
            return Err(Reason::Stale);
        }
        let keeps_signature = change.keeps_signature();
        if !keeps_signature {
            check_function(function)?;
            check_change(function, &change)?;
        }

        let registers = register_uses.of_change(function, &change);
        let mut calls = Vec::new();
        let mut irregular = Vec::new();
        let mut address_taken = false;
        for found in module.global_uses(function.id()) {
            match found {
                GlobalUse::Call { function: caller, inst } => {
                    let regular = can_rebuild(function, &change, module.function(caller).inst(inst))
                        && registers.is_passed_alike(module.function(caller), function);
                    let list = if regular { &mut calls } else { &mut irregular };
                    list.push((caller, inst));
                }
                _ => address_taken |= !found.is_metadata() && !refers_to_frame(module, &found),
            }
        }
        let exposure_if = |whole_program| {
            self.outside_callers(function, &change, whole_program)
                .or(address_taken.then_some(Exposure::AddressTaken))
                .or((!irregular.is_empty()).then_some(Exposure::IrregularCall))
        };
        let exposure = exposure_if(self.whole_program);
        let is_only_exported = exposure.is_some() && exposure_if(true).is_none();
        let forwarding = match exposure.filter(|_| !keeps_signature) {
            None => None,
            Some(why) if function.signature().variadic => return Err(Reason::Variadic(why)),
            Some(why) if function.attrs(AttrSlot::Function).has(AttrKind::ReturnsTwice) => {
                return Err(Reason::ReturnsTwice(why));
            }
            Some(why) if self.observers.is_call_observed(function) => return Err(Reason::ReturnAddress(why)),
            Some(why) if counters::records_address(function) || !counters::can_leave_comdat(function) => {
                return Err(Reason::ProfileCounters(why));
            }
            Some(_) => Some(self.forwarding(function, &mut calls, irregular)),
        };
        Ok(CheckedChange { change, calls, forwarding, is_only_exported, vector_bits: registers.vector_bits })
    }

    fn outside_callers(&self, function: FunctionRef<'_>, change: &Change<'_>, whole_program: bool) -> Option<Exposure> {
        let global = function.global();
        let is_kernel = entry_point::is_kernel(function);
        // A kernel is launched by its name, whatever its linkage.
        let is_visible = is_kernel || !global.linkage.is_local();
        if global.linkage == Linkage::AvailableExternally
            || is_visible && !whole_program
            || self.kept.contains(&function.id())
        {
            Some(Exposure::Exported)
        } else if self.external_uses.is_entry_point(function) || is_kernel && change.result.is_some() {
            Some(Exposure::EntryPoint)
        } else {
            None
        }
    }

    /// The linker may keep another module's copy of an ODR function and discard this comdat, so a body that
    /// others call must leave it. A body that is tied to other symbols cannot, so outside calls use the forwarder.
    fn forwarding(&self, function: FunctionRef<'_>, calls: &mut Vec<Site>, mut old: Vec<Site>) -> Forwarding {
        let (module, global) = (function.module(), function.global());
        let closed = global.comdat.filter(|&comdat| self.external_uses.is_closed(comdat));
        let has_other_copies =
            matches!(global.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally);
        let tied = !global.linkage.is_local() && closed.is_some() || has_other_copies && has_shared_labels(function);
        if tied {
            old.extend(calls.extract_if(.., |&mut (caller, _)| {
                caller != function.id() && (closed.is_none() || module.global(caller).comdat != closed)
            }));
        }
        // A prologue runs once in each call, and may count on where the arguments are.
        if entry_point::has_prologue_code(function) {
            old.append(calls);
        }
        let never_replaced = global.linkage.is_local()
            || global.comdat.is_some_and(|comdat| module.comdat(comdat) == Some(ComdatKind::NoDeduplicate));
        Forwarding { calls: old, body_keeps_comdat: tied || never_replaced }
    }
}

/// Whether a table of its block addresses may be another module's, and so lead into another copy.
fn has_shared_labels(function: FunctionRef<'_>) -> bool {
    let module = function.module();
    let mut uses = module.block_addresses(function.id()).flat_map(|(address, _)| module.global_uses(address));
    uses.any(|found| matches!(found, GlobalUse::Global { user, .. } if !module.global(user).linkage.is_local()))
}

/// Whether there is a body that hooks can add code to.
fn check_body(function: FunctionRef<'_>) -> Result<(), Reason> {
    if function.is_declaration() {
        Err(Reason::Declaration)
    } else if function.attrs(AttrSlot::Function).has(AttrKind::Naked) {
        Err(Reason::Naked)
    } else {
        Ok(())
    }
}

/// The rules that hold whatever the new signature is.
pub(super) fn check_function(function: FunctionRef<'_>) -> Result<(), Reason> {
    check_body(function)?;
    if function.global().is_interposable() {
        Err(Reason::Interposable)
    } else if params::has_fixed_signature(function) {
        Err(Reason::FixedByConvention)
    } else if params::has_argument_area(function) {
        Err(Reason::ArgumentsInMemory)
    } else {
        Ok(())
    }
}

fn check_change(function: FunctionRef<'_>, change: &Change<'_>) -> Result<(), Reason> {
    let module = function.module();
    let reads_signature = [Intrinsic::CoroIdRetcon, Intrinsic::CoroIdRetconOnce, Intrinsic::CoroIdAsync];
    if reads_signature.into_iter().any(|id| function.uses_intrinsic(id)) {
        return Err(Reason::FixedByCoroutine);
    }
    if let Some(result) = &change.result {
        if function.is_presplit_coroutine() || function.uses_intrinsic(Intrinsic::ExperimentalDeoptimize) {
            return Err(Reason::FixedResult);
        }
        // Any value will do to ask whether a return can hold one.
        let value = (result.ty != TypeId::VOID).then_some(function.id().into());
        for inst in function.blocks().filter_map(|block| function.terminator(block)).map(|id| function.body().inst(id))
        {
            if inst.opcode().has_unknown_exit() || inst.is_return() && inst.with_returned_value(value).is_none() {
                return Err(Reason::CustomReturn(inst.opcode()));
            }
        }
    }

    // No target has fewer than five argument registers, so most changes need not parse the triple.
    let count = change.params.len() as u64;
    if count > 5 && triple(module).family().argument_registers().is_some_and(|most| count > most) {
        return Err(Reason::TooManyParams);
    }
    if change.new_types(function).any(|ty| !module.is_sized(ty) || *module.ty(ty) == ir_core::Type::X86Amx) {
        return Err(Reason::BadType);
    }
    for (position, (&param, moved)) in function.params().iter().zip(change.param_map().positions).enumerate() {
        if moved.is_none() && function.is_used(param) {
            if !change.replaced.contains(&param) {
                return Err(Reason::ParamInUse(position));
            } else if function.attrs(AttrSlot::Param(position)).has(AttrKind::SwiftError) {
                return Err(Reason::SwiftError(position));
            }
        }
    }
    let sets = attributes::param_sets(module, change, function.global().attrs);
    let misplaced = |position| position > 1 || change.return_type(module) != TypeId::VOID;
    if sets.enumerate().any(|(position, set)| set.has(AttrKind::StructRet) && misplaced(position)) {
        return Err(Reason::StructRet);
    }
    Ok(())
}

/// Whether a call agrees with the function on how arguments are passed, and its result can be converted if need be.
fn can_rebuild(function: FunctionRef<'_>, change: &Change<'_>, inst: &Inst) -> bool {
    let (module, global) = (function.module(), function.global());
    let Some(call) = inst.call_site() else { return false };
    let is_passed_alike = |position| {
        let slot = AttrSlot::Param(position);
        let (given, wanted) = (module.attrs(call.attrs, slot), function.attrs(slot));
        let in_memory = [AttrKind::StructRet, AttrKind::InAlloca, AttrKind::Preallocated];
        let copied = given.ty(AttrKind::ByVal).filter(|_| position < function.params().len());
        in_memory.into_iter().all(|kind| !given.has(kind) || wanted.has(kind))
            && (copied.is_none() || copied == wanted.ty(AttrKind::ByVal))
    };
    let has_one_continuation = || !inst.opcode().is_terminator() || inst.normal_successors().count() == 1;
    call.function_type == global.value_type()
        && call.calling_conv == global.calling_conv
        && (0..call.args.len()).all(is_passed_alike)
        && (change.result.is_none()
            || has_one_continuation() && call.bundle(module, "clang.arc.attachedcall").is_none())
}

/// Whether a use refers to the function's frame, and so must keep naming the body and not the forwarder.
pub(super) fn refers_to_frame(module: &Module, found: &GlobalUse) -> bool {
    let GlobalUse::Operand { function, site, .. } = *found else { return false };
    let intrinsic = site.user.as_inst().and_then(|inst| module.function(function).body().inst(inst).intrinsic(module));
    matches!(intrinsic, Some(Intrinsic::Localrecover | Intrinsic::EhRecoverfp | Intrinsic::CoroId))
}
