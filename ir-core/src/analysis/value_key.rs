//! What makes two instructions the same computation.

use crate::inst::Inst;
use crate::ir::{Attachment, AttrKind, AttrSlot, FunctionRef, InstId, TypeId};
use crate::spec::attachments::{AttachmentInfo, Merge};
use crate::traits::Operands;

/// The identity of a pure instruction, for a hash map: its opcode, result type and fields, less its poison flags,
/// with commutative operands in a fixed order. All of that comes from annotations, so users' instructions have one too.
///
/// Of two instructions in one function with equal keys, one can stand for the other where it dominates it, once it
/// has dropped the flags and the metadata that the other lacks. The attributes and bundles of a call are fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueKey {
    inst: Inst,
    ty: TypeId,
    /// Metadata in form only, which decides the result: BPF's access intrinsics have it.
    identity: Option<Attachment>,
}

impl ValueKey {
    /// The key of an instruction that has no [`Effects`](crate::inst::Effects) and a result that is no token.
    ///
    /// Two kinds of pure call have none: one that returns a `noalias` pointer, which is new each time, and any in a
    /// coroutine that is not split yet, which may go on in another thread and so see another thread's identity.
    #[track_caller]
    pub fn of(function: FunctionRef<'_>, id: InstId) -> Option<Self> {
        let inst = function.inst(id);
        let ty = function.result_type(id);
        let module = function.module();
        let opcode = inst.opcode();
        let is_structural = ty == TypeId::VOID || ty == TypeId::TOKEN || opcode.is_terminator() || opcode.is_pad();
        if is_structural || !inst.effects(module).is_empty() {
            return None;
        }
        if let Some(call) = inst.call_site()
            && (call.attr(module, AttrSlot::Return, AttrKind::NoAlias).is_some() || function.is_presplit_coroutine())
        {
            return None;
        }
        let mut inst = inst.clone();
        inst.clear_flags();
        if opcode.is_commutative()
            && let Some(binary) = inst.binary()
            && binary.lhs > binary.rhs
        {
            *inst.operand_mut(0)? = binary.rhs;
            *inst.operand_mut(1)? = binary.lhs;
        }
        let mut attachments = module.attachments(function.attachments(id)).iter().copied();
        let identity =
            attachments.find(|attachment| AttachmentInfo::of(module.symbol(attachment.kind)).merge == Merge::Identity);
        Some(Self { inst, ty, identity })
    }
}

impl FunctionRef<'_> {
    /// What to key a value-numbering table on: see [`ValueKey::of`]. Opcode and operands are not enough, as they
    /// leave out data such as a predicate.
    #[doc(alias("isIdenticalTo", "isSameOperationAs"))]
    #[track_caller]
    pub fn value_key(self, inst: InstId) -> Option<ValueKey> {
        ValueKey::of(self, inst)
    }
}
