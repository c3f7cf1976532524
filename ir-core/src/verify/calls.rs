//! Calls: their arguments, attributes and operand bundles.

use super::attributes::Kinds;
use super::body::{Found, Scope};
use super::{Verifier, inline_asm, intrinsics, is_intrinsic, musttail};
use crate::inst::rules::{Checked, require};
use crate::inst::{Alloca, Bundle, CallSite, Inst, TailKind};
use crate::ir::intrinsic::{Form, Recognized};
use crate::ir::{AttrKind, AttrSlot, Constant, FunctionRef, GlobalRef, InstId, TypeId, Value};
use crate::spec::bundles::{BundleOperands, BundleTag};
use crate::spec::intrinsics::{Intrinsic, can_be_invoked};

impl Verifier<'_> {
    /// The call has passed its own type rules.
    pub(super) fn check_call(&mut self, scope: &Scope<'_>, id: InstId, call: CallSite<'_>, found: &mut Found) {
        let (module, function) = (self.module, scope.function);
        let Some(signature) = module.ty(call.function_type).as_function() else { return };
        let extra: Vec<TypeId> = call.args[signature.params.len()..].iter().map(|&arg| function.type_of(arg)).collect();
        let inst = function.inst(id);
        // LLVM takes any attributes on a `callbr`.
        if !matches!(inst, Inst::CallBr(_)) {
            self.check_attrs(call.attrs, call.function_type, &extra);
        }

        let intrinsic = call.callee.as_global().map(|id| module.global(id)).filter(|&callee| is_intrinsic(callee));
        if let Some(intrinsic) = intrinsic {
            if self.report(self.check_intrinsic_call(inst, call, intrinsic)) {
                self.check_metadata_intrinsic(function, id, call, inst.intrinsic(module));
                if let Some(Recognized { id: Some(known), form: Form::Current, .. }) = intrinsic.recognized() {
                    self.report(intrinsics::check(function, known, call, signature.ret));
                }
            }
            found.convergence_tokens |= inst.intrinsic(module).is_some_and(Intrinsic::is_convergence_control);
        } else if let Some(Constant::InlineAsm(asm)) = module.constant(call.callee) {
            self.report(inline_asm::check(function, inst, call, asm));
        } else {
            self.expect(!matches!(inst, Inst::CallBr(_)), "`callbr` can only call inline assembly");
            self.expect(
                !self.kinds_in(call.attrs).has(AttrKind::ElementType) || signature.variadic,
                "`elementtype` is for intrinsics and inline assembly",
            );
            // A function's own signature is checked with the function.
            if call.called_function(module).is_none() {
                self.report(self.check_plain_signature(signature));
            }
            self.check_inlinable_call(function, id, call);
        }

        self.report(call.args.iter().try_for_each(|&arg| self.check_has_address(arg)));
        self.report(self.check_passing(scope, call));
        if !call.bundles.is_empty() {
            self.report(self.check_bundles(function, call));
            found.convergence_tokens |= call.bundle(module, "convergencectrl").is_some();
        }
        if matches!(inst, Inst::Call(call) if call.tail == Some(TailKind::MustTail)) {
            self.report(musttail::check(function, id, call, intrinsic.is_some()));
        }
    }

    fn check_intrinsic_call(&self, inst: &Inst, call: CallSite<'_>, intrinsic: GlobalRef<'_>) -> Checked {
        require(intrinsic.value_type() == call.function_type, "an intrinsic must be called with its own signature")?;
        let (name, form) = (intrinsic.name(), intrinsic.recognized().map(|known| known.form));
        ensure!(form != Some(Form::Wrong), "`@{name}` is declared with a signature that this intrinsic does not have");
        ensure!(
            inst.unwind_index().is_none() || form == Some(Form::Unknown) || can_be_invoked(&name),
            "`@{name}` is an intrinsic that cannot be invoked"
        );
        for (index, &arg) in call.args.iter().enumerate() {
            if self.module.attrs(intrinsic.effective_attrs(), AttrSlot::Param(index)).has(AttrKind::ImmArg) {
                // An expression may fold to a number as LLVM reads it.
                let is_immediate = !arg.names_global()
                    && !matches!(self.module.constant(arg), None | Some(Constant::Undef | Constant::Poison));
                ensure!(is_immediate, "argument {index} is `immarg`, so it must be a literal number");
            }
        }
        Ok(())
    }

    /// The attributes that say where an argument must come from.
    fn check_passing(&self, scope: &Scope<'_>, call: CallSite<'_>) -> Checked {
        let module = self.module;
        let callee = call.called_function(module).map(|callee| module.global(callee));
        let (own, declared) =
            (self.kinds_in(call.attrs), callee.map_or(Kinds::NONE, |callee| self.kinds_in(callee.attrs)));
        require(
            !own.has(AttrKind::Speculatable)
                || declared.has(AttrKind::Speculatable)
                || callee.is_some_and(is_intrinsic),
            "a call is `speculatable` only if its callee is",
        )?;
        if ![AttrKind::SwiftError, AttrKind::InAlloca].iter().any(|&kind| own.has(kind) || declared.has(kind)) {
            return Ok(());
        }
        call.args.iter().enumerate().try_for_each(|(index, &arg)| {
            let has = |kind| call.attr(module, AttrSlot::Param(index), kind).is_some();
            let inst = arg.as_inst().map(|inst| scope.function.inst(inst));
            // LLVM looks through casts and offsets, so only what is plainly wrong is refused.
            let is_derived = matches!(inst, Some(Inst::BitCast(_) | Inst::GetElementPtr(_) | Inst::AddrSpaceCast(_)));
            let is_slot = scope.is_swift_error(arg) || is_derived;
            require(!has(AttrKind::SwiftError) || is_slot, "a `swifterror` argument must be a `swifterror` slot")?;
            let is_plain_alloca = inst.and_then(Inst::get::<Alloca>).is_some_and(|alloca| !alloca.inalloca);
            require(!(has(AttrKind::InAlloca) && is_plain_alloca), "an `inalloca` argument needs an `alloca inalloca`")
        })
    }

    fn check_bundles(&self, function: FunctionRef<'_>, call: CallSite<'_>) -> Checked {
        let mut seen = [false; BundleTag::ALL.len()];
        for bundle in call.bundles {
            let tag = BundleTag::from_keyword(self.module.symbol(bundle.tag));
            if let Some(tag) = tag {
                ensure!(!std::mem::replace(&mut seen[tag as usize], true), "a call has at most one \"{tag}\" bundle");
                ensure!(
                    bundle_fits(function, call, tag.operands(), bundle),
                    "the \"{tag}\" bundle does not suit this call, or has the wrong operands"
                );
            }
            if tag.map(BundleTag::operands) != Some(BundleOperands::Callees) {
                bundle.operands.iter().try_for_each(|&value| self.check_has_address(value))?;
            }
        }
        Ok(())
    }
}

fn bundle_fits(function: FunctionRef<'_>, call: CallSite<'_>, wanted: BundleOperands, bundle: &Bundle) -> bool {
    let module = function.module();
    let is_i32_literal = |value: Value| module.integer(value).is_some_and(|number| number.bits() == 32);
    let is_pad = |pad: Value| {
        matches!(pad.as_inst().map(|pad| function.inst(pad)), Some(Inst::CatchPad(_) | Inst::CleanupPad(_)))
    };
    let operands = &*bundle.operands;
    match wanted {
        BundleOperands::Any | BundleOperands::Callees => true,
        BundleOperands::One => operands.len() == 1,
        BundleOperands::Token => matches!(*operands, [token] if function.type_of(token) == TypeId::TOKEN),
        BundleOperands::Pad => matches!(*operands, [pad] if is_pad(pad)),
        BundleOperands::Hash => matches!(*operands, [hash] if is_i32_literal(hash)),
        BundleOperands::KeyAndDiscriminator => {
            matches!(*operands, [key, discriminator] if is_i32_literal(key) && function.type_of(discriminator) == TypeId::I64)
                && call.called_function(module).is_none()
        }
    }
}
