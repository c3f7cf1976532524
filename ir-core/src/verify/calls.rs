//! Calls: their arguments, attributes and operand bundles.

use super::attributes::AttrKinds;
use super::body::{BodyContext, DeferredChecks};
use super::casts::strip_casts;
use super::{Verifier, inline_asm, musttail};
use crate::inst::rules::{Checked, require};
use crate::inst::{Alloca, Bundle, CallSite, Inst, TailKind};
use crate::ir::AttrKind::{ElementType, ImmArg, InAlloca, NoReturn, Preallocated, Speculatable, StructRet, SwiftError};
use crate::ir::intrinsic::Form;
use crate::ir::{AttrSlot, Constant, FunctionRef, FunctionType, InstId, Type, TypeId, Value};
use crate::spec::bundles::{BundleOperands, BundleTag};
use crate::spec::intrinsics::Intrinsic;

/// The functions of the Objective-C runtime that a `"clang.arc.attachedcall"` bundle may name, with their intrinsics.
const ATTACHED_CALLS: [(&str, Intrinsic); 3] = [
    ("objc_retainAutoreleasedReturnValue", Intrinsic::ObjcRetainAutoreleasedReturnValue),
    ("objc_claimAutoreleasedReturnValue", Intrinsic::ObjcClaimAutoreleasedReturnValue),
    ("objc_unsafeClaimAutoreleasedReturnValue", Intrinsic::ObjcUnsafeClaimAutoreleasedReturnValue),
];

impl Verifier<'_> {
    /// The call has passed its own type rules.
    pub(super) fn check_call(
        &mut self,
        context: &BodyContext<'_>,
        id: InstId,
        call: CallSite<'_>,
        deferred: &mut DeferredChecks,
    ) {
        let module = self.module;
        let function = context.function;
        let Some(signature) = module.ty(call.function_type).as_function() else { return };
        let extra: Vec<TypeId> = call.args[signature.params.len()..].iter().map(|&arg| function.type_of(arg)).collect();
        let inst = function.inst(id);
        // LLVM takes any attributes on a `callbr`.
        if !matches!(inst, Inst::CallBr(_)) {
            self.check_attrs(call.attrs, call.function_type, &extra);
        }

        let intrinsic = call.callee.as_global().map(|id| module.global(id)).filter(|it| it.recognized().is_some());
        if let Some(intrinsic) = intrinsic {
            let checked = self.check_intrinsic_call(context, id, call, intrinsic);
            self.report(checked);
            deferred.convergence_tokens |= inst.intrinsic(module).is_some_and(Intrinsic::is_convergence_control);
        } else if let Some(Constant::InlineAsm(asm)) = module.constant(call.callee) {
            self.report(
                inline_asm::check(function, inst, call, asm).and_then(|()| self.check_indirect_signature(signature)),
            );
        } else {
            self.expect(!matches!(inst, Inst::CallBr(_)), "`callbr` can only call inline assembly");
            self.expect(
                !self.limits(call.function_type).is_overaligned,
                "no call can pass or return a vector above 4 GiB",
            );
            // A function's own signature is checked with the function.
            if call.called_function(module).is_none() {
                self.report(self.check_indirect_signature(signature));
            }
            self.check_inlinable_call(function, id, call);
        }

        self.report(call.args.iter().try_for_each(|&arg| self.check_has_address(arg)));
        let is_musttail = matches!(inst, Inst::Call(call) if call.tail == Some(TailKind::MustTail));
        let own = self.kinds_in(call.attrs);
        let declared =
            call.called_function(module).map_or(AttrKinds::NONE, |it| self.kinds_in(module.global(it).attrs));
        if own.has_any([ElementType, ImmArg, Preallocated, Speculatable]) || own.has(StructRet) && signature.variadic {
            self.report(check_against_callee(function, inst, call, signature));
        }
        if [own, declared].iter().any(|kinds| kinds.has_any([SwiftError, InAlloca, Preallocated])) {
            self.report(check_argument_sources(context, call, signature, is_musttail));
        }
        if !call.bundles.is_empty() {
            self.report(self.check_bundles(function, call, signature));
            deferred.convergence_tokens |= call.bundle(module, "convergencectrl").is_some();
        }
        if is_musttail {
            self.report(musttail::check(function, id, call, intrinsic.is_some()));
        }
    }

    fn check_indirect_signature(&self, signature: &FunctionType) -> Checked {
        let is_special = |&ty: &TypeId| matches!(ty, TypeId::METADATA | TypeId::TOKEN);
        require(
            !matches!(self.module.ty(signature.ret), Type::Token | Type::X86Amx)
                && !signature.params.iter().any(is_special),
            "only an intrinsic can take `metadata` or `token`, or return `token` or `x86_amx`",
        )
    }

    fn check_bundles(&self, function: FunctionRef<'_>, call: CallSite<'_>, signature: &FunctionType) -> Checked {
        let mut seen = [false; BundleTag::ALL.len()];
        for bundle in call.bundles {
            let tag = BundleTag::from_keyword(self.module.symbol(bundle.tag));
            if let Some(tag) = tag {
                ensure!(!std::mem::replace(&mut seen[tag as usize], true), "a call has at most one \"{tag}\" bundle");
                ensure!(
                    self.bundle_fits(function, call, signature, tag, bundle),
                    "the \"{tag}\" bundle does not suit this call, or has the wrong operands"
                );
            }
            if tag.map(BundleTag::operands) != Some(BundleOperands::Callees) {
                bundle.operands.iter().try_for_each(|&value| self.check_has_address(value))?;
            }
        }
        Ok(())
    }

    fn bundle_fits(
        &self,
        function: FunctionRef<'_>,
        call: CallSite<'_>,
        signature: &FunctionType,
        tag: BundleTag,
        bundle: &Bundle,
    ) -> bool {
        let module = self.module;
        let is_i32_literal = |value: Value| module.integer(value).is_some_and(|number| number.bits() == 32);
        let definition = |value: Value| value.as_inst().map(|inst| function.body().inst(inst));
        match (tag.operands(), &*bundle.operands) {
            (BundleOperands::Any, _) | (BundleOperands::One, [_]) => true,
            (BundleOperands::Token, &[token]) if tag == BundleTag::Preallocated => {
                definition(token).and_then(|setup| setup.intrinsic(module)) == Some(Intrinsic::CallPreallocatedSetup)
            }
            (BundleOperands::Token, &[token]) => function.type_of(token) == TypeId::TOKEN,
            (BundleOperands::Pad, &[pad]) => matches!(definition(pad), Some(Inst::CatchPad(_) | Inst::CleanupPad(_))),
            (BundleOperands::Hash, &[hash]) => is_i32_literal(hash),
            (BundleOperands::KeyAndDiscriminator, &[key, discriminator]) => {
                is_i32_literal(key)
                    && function.type_of(discriminator) == TypeId::I64
                    && call.called_function(module).is_none()
            }
            // LLVM drops an empty bundle, which older releases wrote, from bitcode.
            (BundleOperands::Callees, []) => !self.applies_current_rules(),
            (BundleOperands::Callees, &[callee]) => {
                let gives_object = matches!(module.ty(signature.ret), Type::Ptr(_))
                    || signature.ret == TypeId::VOID && call.has_attr(module, NoReturn);
                let callee = module.as_function(strip_casts(function, callee)).map(|id| module.function(id));
                let is_attachable = |callee: FunctionRef<'_>| {
                    ATTACHED_CALLS.iter().any(|&(name, id)| callee.name() == name || callee.intrinsic() == Some(id))
                };
                gives_object && callee.is_some_and(is_attachable)
            }
            _ => false,
        }
    }
}

/// The attributes that a call may have only for some callees.
fn check_against_callee(
    function: FunctionRef<'_>,
    inst: &Inst,
    call: CallSite<'_>,
    signature: &FunctionType,
) -> Checked {
    let module = function.module();
    let callee = module.as_function(strip_casts(function, call.callee)).map(|id| module.global(id));
    let form = callee.and_then(|callee| callee.recognized()).map(|recognized| recognized.form);
    let has = |slot, kind| module.attrs(call.attrs, slot).has(kind);
    // The table has no attributes for an old form or an unknown intrinsic, and LLVM may.
    let is_declared = |slot, kind| {
        form.is_some_and(|form| form != Form::Current)
            || callee.is_some_and(|callee| module.attrs(callee.effective_attrs(), slot).has(kind))
    };
    require(
        !has(AttrSlot::Function, Speculatable) || is_declared(AttrSlot::Function, Speculatable),
        "a call is `speculatable` only if its callee is",
    )?;
    require(
        !has(AttrSlot::Function, Preallocated) || inst.intrinsic(module) == Some(Intrinsic::CallPreallocatedArg),
        "only a call of `llvm.call.preallocated.arg` can be `preallocated` as a whole",
    )?;
    let takes_element_types = form.is_some() || matches!(module.constant(call.callee), Some(Constant::InlineAsm(_)));
    for slot in (0..signature.params.len()).map(AttrSlot::Param) {
        require(!has(slot, ImmArg) || is_declared(slot, ImmArg), "an argument is `immarg` only if its parameter is")?;
        require(!has(slot, ElementType) || takes_element_types, "`elementtype` is for intrinsics and inline assembly")?;
    }
    // The variadic arguments of a statepoint are the fixed ones of the call that it wraps.
    let is_statepoint = inst.intrinsic(module) == Some(Intrinsic::ExperimentalGcStatepoint);
    let mut variadic = (signature.params.len()..call.args.len()).map(AttrSlot::Param);
    require(is_statepoint || !variadic.any(|slot| has(slot, StructRet)), "`sret` must be on a fixed parameter")
}

/// The attributes that say where an argument must come from.
fn check_argument_sources(
    context: &BodyContext<'_>,
    call: CallSite<'_>,
    signature: &FunctionType,
    is_musttail: bool,
) -> Checked {
    let function = context.function;
    let module = function.module();
    for (index, &arg) in call.args[..signature.params.len()].iter().enumerate() {
        let has = |kind| call.attr(module, AttrSlot::Param(index), kind).is_some();
        let inst = arg.as_inst().map(|inst| function.inst(inst));
        // LLVM looks through casts and offsets, so only what is plainly wrong is refused.
        let is_slot = context.is_swift_error(arg) || inst.and_then(Inst::pointer_base).is_some();
        require(!has(SwiftError) || is_slot, "a `swifterror` argument must be a `swifterror` slot")?;
        let slot = strip_casts(function, arg).as_inst().and_then(|slot| function.get::<Alloca>(slot));
        require(
            !has(InAlloca) || slot.is_none_or(|slot| slot.inalloca),
            "an `inalloca` argument needs an `alloca inalloca`",
        )?;
        require(
            !has(Preallocated) || call.bundle(module, "preallocated").is_some() != is_musttail,
            "a `preallocated` argument needs either a \"preallocated\" bundle or a `musttail` call",
        )?;
    }
    Ok(())
}
