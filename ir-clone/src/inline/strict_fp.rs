//! Ordinary floating-point code in a `strictfp` caller, where every operation must be a constrained intrinsic.

use ir_core::Intrinsic::{self, *};
use ir_core::inst::FloatPredicate;
use ir_core::spec::attachments::Carriers;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{AttrKind, AttrSlot, FunctionRef, Inst, InstId, MdOperand, Operands, TypeId, Value};

use super::Inlining;
use crate::abi::params::metadata;

/// The constrained form of what an instruction does, and its operands.
fn operation(function: FunctionRef<'_>, inst: &Inst) -> Option<((Intrinsic, IntrinsicInfo), Vec<Value>)> {
    let (name, operands) = match inst {
        Inst::Call(call) => (inst.intrinsic(function.module())?.name(), call.args.to_vec()),
        // The instruction `trunc` is not `llvm.trunc`, and a custom mnemonic means nothing to LLVM.
        Inst::Trunc(_) | Inst::Custom(_) => return None,
        Inst::FCmp(test) if matches!(test.predicate, FloatPredicate::False | FloatPredicate::True) => return None,
        _ => (inst.opcode().mnemonic(), inst.operands().collect()),
    };
    Some((IntrinsicInfo::constrained(name)?, operands))
}

impl Inlining<'_> {
    /// The callee assumed the default environment, so its operations round to nearest and ignore exceptions.
    pub(super) fn constrain_floats(&mut self) {
        let module = self.function.module();
        let is_strict = |function| module.function(function).attrs(AttrSlot::Function).has(AttrKind::StrictFp);
        if !module.may_have_attr(AttrKind::StrictFp) || !is_strict(self.site.caller) || is_strict(self.site.callee) {
            return;
        }
        for id in self.insts() {
            self.constrain(id);
            if self.function.inst(id).call_site().is_some() {
                self.function.add_call_attr(id, AttrSlot::Function, AttrKind::StrictFp);
            }
        }
    }

    fn constrain(&mut self, id: InstId) {
        let function = &mut self.function;
        let Some(((constrained, info), mut args)) = operation(function.view(), function.inst(id)) else { return };
        let (inst, result) = (function.inst(id), function.result_type(id));
        let types: Vec<TypeId> = args.iter().map(|&arg| function.type_of(arg)).collect();
        let overloads = match constrained {
            ExperimentalConstrainedFcmp => vec![types[0]],
            ExperimentalConstrainedLdexp => vec![result, types[1]],
            // These have a constrained form for one exponent only, or for scalars only.
            ExperimentalConstrainedPowi if types[1] != TypeId::I32 => return,
            ExperimentalConstrainedLrint
            | ExperimentalConstrainedLlrint
            | ExperimentalConstrainedLround
            | ExperimentalConstrainedLlround
                if function.module().ty(result).vector_len().is_some() =>
            {
                return;
            }
            _ if result != types[0] => vec![result, types[0]],
            _ => vec![result],
        };
        let predicate = if let Inst::FCmp(test) = inst { Some(test.predicate.keyword()) } else { None };
        let rounds = predicate.is_none() && info.metadata_params() == 2;
        for word in predicate.into_iter().chain(rounds.then_some("round.tonearest")).chain(["fpexcept.ignore"]) {
            let word = function.module_mut().intern_symbol(word);
            args.push(function.add_md_operand(MdOperand::String(word)).into());
        }
        let call =
            function.module_mut().intrinsic_call(constrained, &overloads, args).expect("the operation has these types");
        function.replace(id, call);
        metadata::retain_on_inst(function, id, |info| info.on.contains(Carriers::CALL));
    }
}
