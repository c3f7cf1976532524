//! Which operands can be other values than they are.

use crate::inst::{Call, CallSite, GetElementPtr, Inst, TailKind};
use crate::ir::{AttrKind, AttrSlot, BlockId, Body, Constant, FunctionRef, InstId, Module, Type, Use, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::traits::Operands;

impl Body {
    /// The block in which an instruction needs an operand: its own, or for a phi, the end of the incoming block.
    /// `None` for a debug use.
    #[track_caller]
    pub fn use_block(&self, site: Use) -> Option<BlockId> {
        let user = site.user.as_inst()?;
        Some(match self.inst(user) {
            Inst::Phi(phi) => phi.incoming[site.index].block.0,
            _ => self.block_of(user),
        })
    }
}

impl Inst {
    /// Whether it is a terminator that finds its targets by their addresses, so that its edges cannot be moved.
    /// `indirectbr` does, and before LLVM 15, `callbr` did too.
    pub fn jumps_by_address(&self, module: &Module) -> bool {
        let is_address = |&arg: &Value| matches!(module.constant(arg), Some(Constant::BlockAddress { .. }));
        match self {
            Inst::CallBr(call) => call.args.iter().any(is_address),
            other => matches!(other, Inst::IndirectBr(_)),
        }
    }

    /// Whether it is a call that nothing but its `ret` may follow: a `musttail` call, or one of
    /// `llvm.experimental.deoptimize`.
    #[doc(alias("getTerminatingMustTailCall", "getTerminatingDeoptimizeCall"))]
    pub fn must_precede_return(&self, module: &Module) -> bool {
        matches!(self, Inst::Call(Call { tail: Some(TailKind::MustTail), .. }))
            || self.intrinsic(module) == Some(Intrinsic::ExperimentalDeoptimize)
    }
}

impl FunctionRef<'_> {
    /// Whether a phi or a load may stand for a result. It may not for a token, nor for an `alloca` that its users
    /// must name directly. The lifetime markers of any other must be [erased](crate::FunctionMut::erase_lifetime_markers) first.
    #[track_caller]
    pub fn is_mergeable(self, id: InstId) -> bool {
        let needs_alloca = |user| {
            matches!(self.inst(user).intrinsic(self.module), Some(Intrinsic::Gcroot | Intrinsic::Stackprotector))
        };
        match self.inst(id) {
            Inst::Alloca(alloca) => !alloca.swifterror && !self.users(id).any(needs_alloca),
            _ => !self.module.is_token_like(self.result_type(id)),
        }
    }

    /// Whether an operand that is a constant must stay one, as the case of a `switch`, the index of a field, the clause
    /// of a pad and an `immarg` must.
    #[track_caller]
    #[doc(alias = "canReplaceOperandWithVariable")]
    pub fn needs_constant(self, user: InstId, index: usize) -> bool {
        match self.inst(user) {
            Inst::Switch(_) => index > 0,
            Inst::ShuffleVector(_) => index == 2,
            Inst::Alloca(_) => self.block_of(user) == self.entry(),
            Inst::GetElementPtr(address) => index > 1 && self.indexes_struct(address, index - 1),
            inst if inst.opcode().is_pad() => true,
            inst => inst.call_site().is_some_and(|call| self.call_needs_constant(inst, call, index)),
        }
    }

    fn indexes_struct(self, address: &GetElementPtr, position: usize) -> bool {
        let step = |ty, &index: &Value| match self.module.ty(ty) {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            other => other.member(self.module.uniform_integer(index)?.to_u64()?),
        };
        let indexed = address.indices[1..position].iter().try_fold(address.source_type, step);
        indexed.is_none_or(|ty| self.module.ty(ty).struct_body().is_some())
    }

    fn call_needs_constant(self, inst: &Inst, call: CallSite<'_>, index: usize) -> bool {
        let module = self.module;
        // Any constraint of assembly may ask for an immediate.
        if matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))) {
            return true;
        }
        let Some(position) = index.checked_sub(1) else { return inst.is_intrinsic_call(module) };
        if position >= call.args.len() {
            return position - call.args.len() < call.bundles.iter().map(|bundle| bundle.operands.len()).sum();
        }
        let is_variadic = call.signature(module).is_ok_and(|signature| position >= signature.params.len());
        let reads_symbol = || {
            inst.operand(index).is_some_and(Value::names_global)
                && inst.intrinsic(module).is_some_and(Intrinsic::reads_constant_pointers)
        };
        inst.is_intrinsic_call(module)
            && (is_variadic
                || reads_symbol()
                || call.attr(module, AttrSlot::Param(position), AttrKind::ImmArg).is_some())
    }
}
