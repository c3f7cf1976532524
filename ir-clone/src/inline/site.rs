//! A call that has passed the checks, with all that the later steps need of it.

use ir_core::analysis::DataLayout;
use ir_core::inst::{Bundle, Call, CallSite, Ret, TailKind};
use ir_core::spec::bundles::{BundleTag, OnInline};
use ir_core::{
    AttrKind, AttrListId, AttrSlot, Attribute, BlockId, FunctionId, FunctionRef, GlobalOperand, Inst, InstId,
    Intrinsic, Module, TypeId, Value,
};

use super::callee_info::{CalleeInfo, may_be_guaranteed_tail_call};
use super::glue::CustomUnwind;
use super::{Illegal, InlineError, InlineOptions, policy};
use crate::abi::byval_copy::ByValCopy;
use crate::abi::target::triple;

pub(super) struct InlineSite {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub call: InstId,
    pub args: Vec<Value>,
    pub attrs: AttrListId,
    pub bundles: Vec<Bundle>,
    pub tail: Option<TailKind>,
    /// Where an `invoke` goes on return, and on an exception.
    pub successors: Option<[BlockId; 2]>,
    pub is_nounwind: bool,
    /// The call is a custom instruction, which must first become LLVM's.
    pub is_custom: bool,
    /// Each `byval` argument's position and copy.
    pub byval: Vec<(usize, ByValCopy)>,
    /// The callee's allocas that take their stack only when the call runs.
    pub unhoisted_allocas: Vec<InstId>,
    /// Present only if there are `byval` arguments or allocas that are not hoisted.
    pub layout: Option<Box<DataLayout>>,
    /// The callee's only copy moves to the caller.
    pub consumes_callee: bool,
    /// The call is a guaranteed tail call, so the callee's `ret`s stay, to keep its own tail calls guaranteed.
    pub keeps_returns: bool,
}

fn require(holds: bool, otherwise: Illegal) -> Result<(), Illegal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The function that a `call`, an `invoke` or a user's call names.
#[track_caller]
pub(super) fn direct_callee(module: &Module, caller: FunctionId, call: InstId) -> Result<FunctionId, Illegal> {
    let inst = module.function(caller).body().inst(call);
    let site = inst.call_site().filter(|_| !matches!(inst, Inst::CallBr(_))).ok_or(Illegal::NotACall)?;
    module.as_function(site.callee).ok_or(Illegal::Indirect)
}

impl InlineSite {
    /// `info` is that of the [`direct_callee`].
    pub fn check(
        module: &Module,
        caller: FunctionId,
        call: InstId,
        info: &CalleeInfo,
        options: &InlineOptions,
    ) -> Result<Self, InlineError> {
        let callee = module.function(direct_callee(module, caller, call)?);
        let caller = module.function(caller);
        let tail = caller.get::<Call>(call).and_then(|call| call.tail);
        let inst = caller.body().inst(call);
        let successors = inst.unwind_successor().and_then(|unwind| Some([inst.normal_successors().next()?, unwind]));
        let site = inst.call_site().expect("it is a call");
        let is_custom = matches!(inst, Inst::Custom(_));
        check_call(caller, callee, site, info)?;

        require(!is_custom || inst.has_plain_form(module), Illegal::MissingGlue)?;
        let is_nounwind = site.has_attr(module, AttrKind::NoUnwind);
        info.obstacle.map_or(Ok(()), Err)?;
        check_convergence(caller, site, info)?;
        let handler = successors.map(|[_, unwind]| unwind).filter(|_| !is_nounwind);
        check_exceptions(caller, site, handler, info)?;
        let unhoisted_allocas = unhoisted_allocas(caller, handler, info)?;

        let byval_type = |position| match site.attr(module, AttrSlot::Param(position), AttrKind::ByVal)? {
            Attribute::Type(_, ty) => Some((position, *ty)),
            _ => None,
        };
        let params = if module.may_have_attr(AttrKind::ByVal) { callee.params().len() } else { 0 };
        let byval_types: Vec<(usize, TypeId)> = (0..params).filter_map(byval_type).collect();
        let needs_layout = !(info.dynamic_allocas.is_empty() && unhoisted_allocas.is_empty() && byval_types.is_empty());
        let layout =
            needs_layout.then(|| DataLayout::of(module).map(Box::new)).transpose().map_err(|_| Illegal::DataLayout)?;
        let plan = |(position, ty): (usize, TypeId)| {
            let slot = AttrSlot::Param(position);
            let align = callee.attrs(slot).align().max(module.attrs(site.attrs, slot).align());
            Some((position, ByValCopy::plan(module, layout.as_ref()?, caller.type_of(site.args[position]), ty, align)?))
        };
        let byval = byval_types.into_iter().map(plan).collect::<Option<_>>().ok_or(Illegal::ByVal)?;

        let consumes_callee = info.must_move && caller.id() != callee.id();
        policy::check(caller, callee, site, info, consumes_callee, options)?;
        Ok(Self {
            caller: caller.id(),
            callee: callee.id(),
            call,
            args: site.args.to_vec(),
            attrs: site.attrs,
            bundles: site.bundles.to_vec(),
            tail,
            successors,
            is_nounwind,
            is_custom,
            byval,
            layout,
            consumes_callee,
            unhoisted_allocas,
            keeps_returns: info.has_guaranteed_tail_call && is_guaranteed_tail_call(caller, call),
        })
    }

    /// The block of the caller that the callee's exceptions go to.
    pub fn handler(&self) -> Option<BlockId> {
        self.successors.map(|[_, unwind]| unwind).filter(|_| !self.is_nounwind)
    }

    /// The call's bundle with this tag.
    pub fn bundle(&self, module: &Module, tag: &str) -> Option<&Bundle> {
        self.bundles.iter().find(|bundle| module.symbol(bundle.tag) == tag)
    }
}

fn check_call(
    caller: FunctionRef<'_>,
    callee: FunctionRef<'_>,
    site: CallSite<'_>,
    info: &CalleeInfo,
) -> Result<(), Illegal> {
    let module = caller.module();
    let outer = caller.global();
    let inner = callee.global();
    require(!callee.is_declaration(), Illegal::Declaration)?;
    let has_same_signature = site.function_type == inner.value_type() && site.calling_conv == inner.calling_conv;
    require(has_same_signature, Illegal::SignatureMismatch)?;
    let is_known = |tag: &[u8]| BundleTag::from_keyword(tag).is_some_and(|tag| tag.on_inline() != OnInline::Refuses);
    require(site.bundles.iter().all(|bundle| is_known(&module.symbol(bundle.tag))), Illegal::UnknownBundle)?;

    let personalities = personality_of(caller).zip(personality_of(callee));
    require(personalities.is_none_or(|(outer, inner)| outer == inner), Illegal::Personality)?;
    require(outer.gc.zip(inner.gc).is_none_or(|(outer, inner)| outer == inner), Illegal::GarbageCollector)?;

    require(!callee.attrs(AttrSlot::Function).has(AttrKind::Naked), Illegal::Naked)?;
    require(!callee.is_presplit_coroutine(), Illegal::UnsplitCoroutine)?;
    require(outer.comdat == inner.comdat || !info.uses_comdat_local, Illegal::UsesComdatLocal)
}

/// The allocas that are not to move to the caller's entry block, even if their size turns out constant.
fn unhoisted_allocas(
    caller: FunctionRef<'_>,
    handler: Option<BlockId>,
    info: &CalleeInfo,
) -> Result<Vec<InstId>, Illegal> {
    if info.dynamic_allocas.is_empty() && info.large_allocas.is_empty() {
        return Ok(Vec::new());
    }
    let unwinds_to_funclet = handler.is_some_and(|block| !matches!(caller.pad_of(block), Some(Inst::LandingPad(_))));
    if !info.dynamic_allocas.is_empty() {
        require(!unwinds_to_funclet, Illegal::DynamicAllocaInFunclets)?;
        require(!caller.is_presplit_coroutine(), Illegal::DynamicAllocaInCoroutine)?;
    }
    let can_restore_stack =
        !unwinds_to_funclet && !caller.is_presplit_coroutine() && triple(caller.module()).family().has_dynamic_stack();
    Ok(if can_restore_stack { [&info.dynamic_allocas[..], &info.large_allocas].concat() } else { Vec::new() })
}

fn is_guaranteed_tail_call(caller: FunctionRef<'_>, id: InstId) -> bool {
    let returns_it = |ret: &Ret| ret.value.is_none_or(|value| value == id);
    caller.get::<Call>(id).is_some_and(|call| {
        may_be_guaranteed_tail_call(call)
            && call.calling_conv == caller.global().calling_conv
            && call.bundles.is_empty()
    }) && caller.next_inst(id).and_then(|next| caller.get::<Ret>(next)).is_some_and(returns_it)
}

/// With typed pointers, a personality comes inside a cast.
fn personality_of(function: FunctionRef<'_>) -> Option<Value> {
    let personality = function.global().operand(GlobalOperand::Personality)?;
    Some(function.module().base_global(personality).map_or(personality, Value::from))
}

fn check_convergence(caller: FunctionRef<'_>, site: CallSite<'_>, info: &CalleeInfo) -> Result<(), Illegal> {
    let module = caller.module();
    let has_token = site.bundle(module, "convergencectrl").is_some();
    require(has_token || !info.has_convergence_entry, Illegal::MissingConvergenceToken)?;
    let is_mixed = if info.has_controlled_convergence {
        !has_token && CalleeInfo::of(caller).has_uncontrolled_convergence
    } else {
        let makes_token = [Intrinsic::ExperimentalConvergenceEntry, Intrinsic::ExperimentalConvergenceAnchor];
        info.has_uncontrolled_convergence
            && (has_token || makes_token.into_iter().any(|control| caller.uses_intrinsic(control)))
    };
    require(!is_mixed, Illegal::MixedConvergence)
}

/// `handler` is where an exception of the callee goes, if to a block of the caller.
fn check_exceptions(
    caller: FunctionRef<'_>,
    site: CallSite<'_>,
    handler: Option<BlockId>,
    info: &CalleeInfo,
) -> Result<(), Illegal> {
    let module = caller.module();
    require(handler.is_none() || info.custom_unwind != CustomUnwind::Uncatchable, Illegal::UncatchableUnwind)?;
    let personality = personality_of(caller);
    let Some(personality) = personality.filter(|_| info.has_funclets || info.exception_type.is_some()) else {
        return Ok(());
    };

    // All pads of a function are of one family, and its landing pads of one type, so the first pad or `resume` decides.
    let exception_type = |block| match (caller.pad_of(block), caller.inst(caller.terminator(block)?)) {
        (Some(Inst::LandingPad(pad)), _) => Some(Some(pad.ty)),
        (_, Inst::Resume(resume)) => Some(Some(caller.type_of(resume.exception))),
        (pad, _) => pad.map(|_| None),
    };
    let in_caller = handler.into_iter().chain(caller.blocks()).find_map(exception_type);
    require(in_caller.is_none_or(|in_caller| in_caller == info.exception_type), Illegal::Personality)?;

    let Some(funclet) = site.bundle(module, "funclet").and_then(|bundle| bundle.operands.first()?.as_inst()) else {
        return Ok(());
    };
    let is_allowed = match caller.name_of(personality).as_bytes() {
        b"__CxxFrameHandler3" => !(info.has_catch_switch && matches!(caller.inst(funclet), Inst::CleanupPad(_))),
        b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4" => !info.has_funclets,
        _ => true,
    };
    require(is_allowed, Illegal::PadInFunclet)
}
