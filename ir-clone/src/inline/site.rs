//! A call that has passed the checks, with all that the later steps need of it.

use ir_core::__private::ModuleShortCuts;
use ir_core::analysis::DataLayout;
use ir_core::inst::{Bundle, Call, CallSite, Invoke, TailKind};
use ir_core::{
    AttrKind, AttrListId, AttrSlot, Attribute, BlockId, Constant, FunctionId, FunctionRef, GlobalOperand, Inst, InstId,
    Module, TypeId, Value,
};

use super::survey::Survey;
use super::{Illegal, InlineError, InlineOptions, policy};
use crate::intrinsics::ByValCopy;

pub(super) struct Site {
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
    /// Each `byval` argument's position and copy.
    pub byval: Vec<(usize, ByValCopy)>,
    /// Only read where the callee has dynamic allocas.
    pub layout: Option<Box<DataLayout>>,
    /// The callee's only copy moves to the caller.
    pub consumes_callee: bool,
    pub has_vector_calls: bool,
}

fn require(holds: bool, otherwise: Illegal) -> Result<(), Illegal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The function that a `call` or an `invoke` names.
pub(super) fn direct_callee(module: &Module, caller: FunctionId, call: InstId) -> Result<FunctionId, Illegal> {
    let inst = module.function(caller).body().inst(call);
    let site = inst.call_site().filter(|_| matches!(inst, Inst::Call(_) | Inst::Invoke(_))).ok_or(Illegal::NotACall)?;
    module.as_function(site.callee).ok_or(Illegal::Indirect)
}

impl Site {
    /// `survey` is that of the [`direct_callee`].
    pub fn check(
        module: &Module,
        caller: FunctionId,
        call: InstId,
        survey: &Survey,
        options: &InlineOptions,
    ) -> Result<Self, InlineError> {
        let (callee, caller) = (module.function(direct_callee(module, caller, call)?), module.function(caller));
        let tail = caller.get::<Call>(call).and_then(|call| call.tail);
        let successors = caller.get::<Invoke>(call).map(|invoke| [invoke.normal.0, invoke.unwind.0]);
        let site = caller.inst(call).call_site().expect("it is a call");
        check_call(caller, callee, site, survey)?;

        let is_nounwind = site.has_attr(module, AttrKind::NoUnwind);
        survey.obstacle.map_or(Ok(()), Err)?;
        check_convergence(caller, site, survey)?;
        check_exceptions(caller, site, successors.map(|[_, unwind]| unwind).filter(|_| !is_nounwind), survey)?;

        let byval_type = |position| match site.attr(module, AttrSlot::Param(position), AttrKind::ByVal)? {
            Attribute::Type(_, ty) => Some((position, *ty)),
            _ => None,
        };
        let params = if module.may_have_attr(AttrKind::ByVal) { callee.params().len() } else { 0 };
        let byval_types: Vec<(usize, TypeId)> = (0..params).filter_map(byval_type).collect();
        let needs_layout = survey.has_dynamic_allocas || !byval_types.is_empty();
        let layout =
            needs_layout.then(|| DataLayout::of(module).map(Box::new)).transpose().map_err(|_| Illegal::DataLayout)?;
        let plan = |(position, ty): (usize, TypeId)| {
            let slot = AttrSlot::Param(position);
            let align = callee.attrs(slot).align().max(module.attrs(site.attrs, slot).align());
            Some((position, ByValCopy::plan(module, layout.as_ref()?, caller.type_of(site.args[position]), ty, align)?))
        };
        let byval = byval_types.into_iter().map(plan).collect::<Option<_>>().ok_or(Illegal::ByVal)?;

        let consumes_callee = survey.must_move && caller.id() != callee.id();
        policy::check(caller, callee, site, survey, consumes_callee, options)?;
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
            byval,
            layout,
            consumes_callee,
            has_vector_calls: survey.has_vector_calls,
        })
    }

    /// The operands of the call's bundle with this tag.
    pub fn bundle(&self, module: &Module, tag: &str) -> Option<&Bundle> {
        self.bundles.iter().find(|bundle| module.symbol(bundle.tag) == tag)
    }
}

fn check_call(
    caller: FunctionRef<'_>,
    callee: FunctionRef<'_>,
    site: CallSite<'_>,
    survey: &Survey,
) -> Result<(), Illegal> {
    let (module, outer, inner) = (caller.module(), caller.global(), callee.global());
    require(!callee.is_declaration(), Illegal::Declaration)?;
    require(
        site.function_type == inner.value_type() && site.calling_conv == inner.calling_conv,
        Illegal::SignatureMismatch,
    )?;
    let is_known =
        |tag: &[u8]| matches!(tag, b"deopt" | b"funclet" | b"kcfi" | b"convergencectrl" | b"clang.arc.attachedcall");
    require(site.bundles.iter().all(|bundle| is_known(&module.symbol(bundle.tag))), Illegal::UnknownBundle)?;

    let [outer_personality, inner_personality] =
        [outer, inner].map(|function| Some(strip_casts(module, function.operand(GlobalOperand::Personality)?)));
    require(
        outer_personality.zip(inner_personality).is_none_or(|(outer, inner)| outer == inner),
        Illegal::Personality,
    )?;
    require(outer.gc.zip(inner.gc).is_none_or(|(outer, inner)| outer == inner), Illegal::GarbageCollector)?;

    let attrs = callee.attrs(AttrSlot::Function);
    require(!attrs.has(AttrKind::Naked), Illegal::Naked)?;
    require(
        !attrs.has(AttrKind::PresplitCoroutine) && attrs.string("coroutine.presplit").is_none(),
        Illegal::UnsplitCoroutine,
    )?;
    require(outer.comdat == inner.comdat || !survey.uses_comdat_local, Illegal::UsesComdatLocal)
}

/// With typed pointers, a personality comes inside a cast.
fn strip_casts(module: &Module, mut value: Value) -> Value {
    while let Some(Constant::Expr(expr)) = module.constant(value)
        && let Inst::BitCast(cast) = &expr.inst
    {
        value = cast.value;
    }
    value
}

fn check_convergence(caller: FunctionRef<'_>, site: CallSite<'_>, survey: &Survey) -> Result<(), Illegal> {
    let module = caller.module();
    let has_token = site.bundle(module, "convergencectrl").is_some();
    require(has_token || !survey.has_convergence_entry, Illegal::MissingConvergenceToken)?;
    let is_mixed = if survey.has_controlled_convergence {
        !has_token && Survey::of(caller).has_uncontrolled_convergence
    } else {
        let is_used = |name| {
            module
                .find_function(format!("llvm.experimental.convergence.{name}"))
                .is_some_and(|token| caller.is_used(token))
        };
        survey.has_uncontrolled_convergence && (has_token || is_used("entry") || is_used("anchor"))
    };
    require(!is_mixed, Illegal::MixedConvergence)
}

/// `handler` is where an exception of the callee goes, if to a block of the caller.
fn check_exceptions(
    caller: FunctionRef<'_>,
    site: CallSite<'_>,
    handler: Option<BlockId>,
    survey: &Survey,
) -> Result<(), Illegal> {
    let module = caller.module();
    let pad_of =
        |block| caller.first_non_phi(block).map(|first| caller.inst(first)).filter(|first| first.opcode().is_pad());
    if let Some(handler) = handler {
        require(!survey.has_unwinding_custom, Illegal::UncatchableUnwind)?;
        require(
            !survey.has_dynamic_allocas || matches!(pad_of(handler), Some(Inst::LandingPad(_))),
            Illegal::DynamicAllocaInFunclets,
        )?;
    }
    let personality =
        caller.global().operand(GlobalOperand::Personality).map(|personality| strip_casts(module, personality));
    let Some(personality) = personality.filter(|_| survey.has_funclets || survey.exception_type.is_some()) else {
        return Ok(());
    };

    // All pads of a function are of one family, and its landing pads of one type, so the first speaks for all.
    let exception_type = |block| match (pad_of(block), caller.inst(caller.terminator(block)?)) {
        (Some(Inst::LandingPad(pad)), _) => Some(Some(pad.ty)),
        (_, Inst::Resume(resume)) => Some(Some(caller.type_of(resume.exception))),
        (pad, _) => pad.map(|_| None),
    };
    let theirs = handler.into_iter().chain(caller.blocks()).find_map(exception_type);
    require(theirs.is_none_or(|theirs| theirs == survey.exception_type), Illegal::Personality)?;

    let Some(funclet) = site.bundle(module, "funclet").and_then(|bundle| bundle.operands.first()?.as_inst()) else {
        return Ok(());
    };
    let is_allowed = match caller.name_of(personality).as_bytes() {
        b"__CxxFrameHandler3" => !(survey.has_catch_switch && matches!(caller.inst(funclet), Inst::CleanupPad(_))),
        b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4" => !survey.has_funclets,
        _ => true,
    };
    require(is_allowed, Illegal::PadInFunclet)
}
