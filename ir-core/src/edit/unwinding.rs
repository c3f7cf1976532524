//! Catching what a function throws, and finding every point at which it is left.

use super::FunctionMut;
use crate::analysis::UnwindDests;
use crate::inst::{Call, CallBase, CatchSwitch, CleanupRet, Effects, Inst, LandingPad, Resume};
use crate::ir::{AttrKind, AttrSlot, BlockId, Constant, EditError, GlobalOperand, InstId, Position, TypeId, Value};
use crate::spec::attachments::{AttachmentInfo, Carriers};
use crate::spec::intrinsics::can_be_invoked;
use crate::spec::personalities::Personality;
use crate::spec::targets::Triple;
use crate::storage::list::List;
use crate::traits::{IntoField, Successor};

/// A point at which a function is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExitPoint {
    /// The last position at which code can run.
    pub position: Position,
    /// Whether an exception leaves the function here.
    pub unwinds: bool,
}

impl FunctionMut<'_> {
    /// Makes a call an `invoke` that unwinds to `handler`, and returns the new block with the code that followed it. The
    /// `invoke` has the call's id. `incoming` has the value on the new edge for each phi of the handler, or is `()`.
    ///
    /// A user's call is [made plain](Self::make_plain) first, and the `invoke` is then the last instruction of the block
    /// before the one that is returned.
    ///
    /// # Errors
    /// If it is `musttail`, calls an intrinsic that cannot be invoked, or is a user's call with no plain form.
    ///
    /// # Panics
    /// If it is no call or is a terminator, or the values do not fit the phis.
    #[track_caller]
    #[doc(alias("changeToInvoke", "changeToInvokeAndSplitBasicBlock"))]
    pub fn change_to_invoke(
        &mut self,
        call: InstId,
        handler: BlockId,
        incoming: impl IntoField<Vec<Value>>,
    ) -> Result<BlockId, EditError> {
        let incoming = incoming.into_field(self.module);
        let phis: Vec<InstId> = self.phis(handler).map(|(phi, _)| phi).collect();
        assert_in!(
            self,
            phis.len() == incoming.len(),
            "the handler has {} phis, and {} values are given",
            phis.len(),
            incoming.len()
        );
        self.check_can_invoke(call)?;
        let call = self.make_plain(call).unwrap_or(call);
        let plain = CallBase::from(self.get::<Call>(call).expect("it was made plain").clone());
        let rest = self.split_off(Position::after(call), "");
        self.replace(call, plain.to_invoke(rest, handler));
        self.retain_attachments(call, |module, it| {
            AttachmentInfo::of(module.symbol(it.kind)).on.contains(Carriers::INVOKE)
        });
        let from = self.block_of(call);
        phis.into_iter().zip(incoming).for_each(|(phi, value)| self.add_incoming(phi, value, from));
        Ok(rest)
    }

    #[track_caller]
    fn check_can_invoke(&self, call: InstId) -> Result<(), EditError> {
        let (inst, module) = (self.inst(call), self.module());
        let Some(site) = inst.call_site().filter(|_| !inst.is_terminator()) else {
            panic_in!(self, "{call:?} is not a call in the middle of a block")
        };
        let is_invokable =
            || site.callee.as_global().is_some_and(|callee| can_be_invoked(&module.global(callee).name()));
        let reason = if inst.must_precede_return(module) {
            "a call that its `ret` must follow cannot become an `invoke`"
        } else if inst.is_intrinsic_call(module) && !is_invokable() {
            "this intrinsic cannot be invoked"
        } else if matches!(inst, Inst::Custom(_)) && !inst.has_plain_form(module) {
            "a user's call that has effects of its own needs `glue` to become an `invoke`"
        } else {
            return Ok(());
        };
        Err(EditError::Unsupported(reason))
    }

    /// Every point at which the function is left, by a return or by an exception. Code at all of them runs once for each
    /// time that the function is entered, unless the program ends or calls `longjmp`.
    ///
    /// Unless the function is `nounwind`, this first adds a cleanup that every exception on its way out passes, with a
    /// landing pad or a funclet as the personality has it. A function with no personality gets its module's, or else its
    /// target's. The point for a `musttail` call is before that call.
    ///
    /// ```
    /// let mut module = ir_core::Module::parse(
    ///     "declare void @leave() nounwind  declare void @g()  define void @f() { call void @g()  ret void }",
    /// )?;
    /// let [leave, f] = ["leave", "f"].map(|name| module.find_function(name).unwrap());
    /// let mut function = module.edit(f);
    /// for exit in function.exit_points()? {
    ///     function.at(exit.position).call_function(leave, ());
    /// }
    /// assert!(module.to_string().contains("cleanup\n  call void @leave()\n  resume"));
    /// # ir_core::verify(&module)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// For a naked function and a coroutine that is not split yet, and if a user's instruction may leave in a way that
    /// cannot be followed.
    #[doc(alias = "EscapeEnumerator")]
    pub fn exit_points(&mut self) -> Result<Vec<ExitPoint>, EditError> {
        let throwing = self.throwing_to_caller()?;
        let function = &mut *self.keep_attrs();
        let mut exits = Vec::new();
        if !function.attrs(AttrSlot::Function).has(AttrKind::NoUnwind) {
            function.enter_all_landing_pads();
        }
        if !throwing.is_empty() {
            let last = function.add_cleanup(&throwing)?;
            exits.extend(
                function.get::<CleanupRet>(last).map(|_| ExitPoint { position: Position::before(last), unwinds: true }),
            );
        }
        for last in function.blocks().filter_map(|block| function.terminator(block)) {
            if function.inst(last).is_return() {
                let position = Position::before(function.call_before_return(last).unwrap_or(last));
                exits.push(ExitPoint { position, unwinds: false });
            } else if function.get::<Resume>(last).is_some() {
                exits.push(ExitPoint { position: Position::before(last), unwinds: true });
            }
        }
        Ok(exits)
    }

    /// The calls, `catchswitch`es and `cleanupret`s from which an exception goes straight to the caller.
    fn throwing_to_caller(&self) -> Result<Vec<InstId>, EditError> {
        let refuse = |reason| Err(EditError::Unsupported(reason));
        let (function, module) = (self.view(), self.module());
        if self.attrs(AttrSlot::Function).has(AttrKind::Naked) {
            return refuse("a naked function is left by its assembly");
        }
        if self.is_presplit_coroutine() {
            return refuse("a coroutine that is not split yet is left and entered again at each suspension");
        }
        let may_unwind = !self.attrs(AttrSlot::Function).has(AttrKind::NoUnwind);
        let dests = (may_unwind && self.has_funclets).then(|| UnwindDests::new(function, self.blocks(), None));
        let mut found = Vec::new();
        for id in self.insts() {
            let inst = self.inst(id);
            if inst.opcode().has_unknown_exit() {
                return refuse("a user's terminator says neither `returns` nor `no_return`");
            }
            if !may_unwind || inst.unwind_successor().is_some() || inst.must_precede_return(module) {
                continue;
            }
            let is_throwing_call = inst.is_throwing_call(module) && !matches!(inst, Inst::CallBr(_));
            if is_throwing_call && !inst.is_terminator() {
                self.check_can_invoke(id)?;
            }
            let throws_itself = matches!(inst, Inst::Custom(_)) && inst.own_effects(module).contains(Effects::UNWINDS);
            if throws_itself || is_throwing_call && inst.is_terminator() {
                return refuse(
                    "a user's instruction may throw to the caller, and no `invoke` can catch that; expand it first",
                );
            }
            if (is_throwing_call || inst.unwinds_funclet_to_caller())
                && dests.as_ref().is_none_or(|it| !it.is_caught(function, id))
            {
                found.push(id);
            }
        }
        Ok(found)
    }

    /// The unwinder skips a landing pad that only catches other exceptions. Its code can take any, as inlining relies on.
    fn enter_all_landing_pads(&mut self) {
        let skipped = self.blocks().filter_map(|block| self.first_non_phi(block));
        let skipped: Vec<InstId> =
            skipped.filter(|&it| self.get::<LandingPad>(it).is_some_and(|pad| !pad.cleanup)).collect();
        for pad in skipped {
            self.edit(pad, |pad: &mut LandingPad| pad.cleanup = true);
        }
    }

    /// Sends the exceptions of these instructions through a new cleanup, and returns its terminator.
    fn add_cleanup(&mut self, throwing: &[InstId]) -> Result<InstId, EditError> {
        let pad_type = self.blocks().find_map(|block| Some(self.pad_of(block)?.get::<LandingPad>()?.ty));
        let has_funclets = self.has_pads_in_funclets() || pad_type.is_none() && self.ensure_personality()?;
        let cleanup = self.append_block("");
        let mut builder = self.at(Position::End(cleanup));
        let last = if has_funclets {
            let outermost = builder.module_mut().intern_constant(TypeId::TOKEN, Constant::None);
            let pad = builder.cleanuppad(outermost, ());
            builder.insert(CleanupRet::new(pad.into(), None))
        } else {
            let ty = pad_type.or_else(|| builder.resumed_type());
            let ty = ty.unwrap_or_else(|| builder.module_mut().struct_type(&[TypeId::PTR, TypeId::I32]));
            let pad = builder.insert(LandingPad::new(ty, List::new()).with_cleanup(true));
            builder.resume(pad)
        };
        let unwind = Some(Successor(cleanup));
        for &id in throwing {
            let is_call = self.edit(id, |switch: &mut CatchSwitch| switch.unwind = unwind).is_none()
                && self.edit(id, |ret: &mut CleanupRet| ret.unwind = unwind).is_none();
            if is_call {
                self.change_to_invoke(id, cleanup, ()).expect("each call was checked");
            }
        }
        Ok(last)
    }

    fn has_pads_in_funclets(&self) -> bool {
        self.has_funclets
            && self.blocks().any(|block| matches!(self.pad_of(block), Some(Inst::CatchPad(_) | Inst::CleanupPad(_))))
    }

    fn resumed_type(&self) -> Option<TypeId> {
        self.blocks().find_map(|block| Some(self.type_of(self.get::<Resume>(self.terminator(block)?)?.exception)))
    }

    /// Gives the function a personality if it has none. Returns whether its handlers are funclets.
    fn ensure_personality(&mut self) -> Result<bool, EditError> {
        let module = self.module();
        if let Some(own) = self.global().operand(GlobalOperand::Personality) {
            let known = module.base_global(own).and_then(|own| Personality::named(&module.global(own).name()));
            return Ok(known.is_some_and(|known| known.has_funclets));
        }
        // Functions with different personalities cannot be inlined into each other.
        let shared = Personality::general().find(|known| module.find_function(known.name).is_some());
        let triple = Triple::new(&module.target_triple);
        let chosen =
            shared.unwrap_or_else(|| Personality::default_for(triple, self.has_target_feature("exception-handling")));
        let routine = match module.find_function(chosen.name) {
            Some(declared) => declared,
            None => {
                let signature = self.module.variadic_function_type(TypeId::I32, &[]);
                self.module.add_function(chosen.name, signature)?
            }
        };
        self.module.set_global_operand(self.id, GlobalOperand::Personality, Some(routine.into()));
        Ok(chosen.has_funclets)
    }
}
