//! Which instructions are there only for their results.

use crate::inst::{Effects, Inst, TailKind};
use crate::ir::{Constant, FunctionRef, InstId, TypeId};
use crate::spec::intrinsics::{Intrinsic, WhenUnused};

impl FunctionRef<'_> {
    /// Whether an instruction can be erased as it stands: no other instruction uses it, and it
    /// [is removable](Self::is_removable).
    ///
    /// ```
    /// let module = ir_core::Module::parse(
    ///     "define void @f(ptr %p) { %x = load i8, ptr %p  %y = add i8 %x, 1  load volatile i8, ptr %p  ret void }",
    /// )?;
    /// let function = module.functions().next().unwrap();
    /// assert!(function.insts().map(|inst| function.is_trivially_dead(inst)).eq([false, true, false, false]));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    #[doc(alias = "isInstructionTriviallyDead")]
    #[track_caller]
    pub fn is_trivially_dead(self, inst: InstId) -> bool {
        self.is_removable(inst) && self.users(inst).all(|user| user == inst)
    }

    /// Whether an instruction could be erased if nothing used its result.
    ///
    /// That is so if its [`Effects`] say that it does not write, throw or diverge, which holds for a user's
    /// instruction too. These stay all the same: terminators, pads, `llvm.dbg.*` calls, `musttail` calls, calls with
    /// bundles, what makes a token, and what has no result and is pinned, convergent or not to be duplicated. So
    /// does a call that [a profile](Self::has_profile_counters) or [a hook](Self::has_entry_hooks) is to count.
    #[doc(alias = "wouldInstructionBeTriviallyDead")]
    #[track_caller]
    pub fn is_removable(self, id: InstId) -> bool {
        let inst = self.body.inst(id);
        let ty = self.result_type(id);
        let module = self.module;
        if inst.opcode().is_terminator() || inst.opcode().is_pad() || ty == TypeId::TOKEN {
            return false;
        }
        if let Some(call) = inst.call_site() {
            if !call.bundles.is_empty() || matches!(inst, Inst::Call(call) if call.tail == Some(TailKind::MustTail)) {
                return false;
            }
            let intrinsic = inst.intrinsic(module).filter(|_| matches!(inst, Inst::Call(_)));
            let last = || module.constant(*call.args.last()?);
            match intrinsic.and_then(Intrinsic::when_unused) {
                Some(WhenUnused::Stays) => return false,
                Some(WhenUnused::Goes) => return true,
                Some(WhenUnused::GoesIfTrue) => return matches!(last(), Some(Constant::Int(test)) if !test.is_zero()),
                Some(WhenUnused::GoesIfUndefined) => return matches!(last(), Some(Constant::Undef | Constant::Poison)),
                None => {}
            }
        }
        let of_its_result = Effects::PINNED | Effects::CONVERGENT | Effects::NO_DUPLICATE;
        let harmless = if ty == TypeId::VOID { Effects::READS } else { Effects::READS | of_its_result };
        harmless.contains(inst.effects(module)) && !self.is_counted_call(id)
    }
}
