//! Ordinary floating-point code in a `strictfp` caller, where every operation must be a constrained intrinsic.

use ir_core::__private::ModuleShortCuts;
use ir_core::inst::{Call, FloatPredicate};
use ir_core::{AttrKind, AttrSlot, FunctionRef, Inst, InstId, MdOperand, Operands, TypeId, Value};

use super::Inlining;
use crate::info::called_intrinsic;
use crate::intrinsics::{declare, mangle, signature};

/// The operations that take a rounding mode, and those that do not.
const ROUNDED: &str = "fadd fsub fmul fdiv frem fptrunc sitofp uitofp fma fmuladd sqrt pow powi ldexp sin cos tan asin acos atan \
                       atan2 sinh cosh tanh exp exp2 log log10 log2 rint nearbyint lrint llrint";
const EXACT: &str =
    "fcmp fpext fptosi fptoui maxnum minnum maximum minimum ceil floor round roundeven trunc lround llround";

/// The name of the operation that an instruction does, its operands, and whether it rounds.
fn operation(function: FunctionRef<'_>, inst: &Inst) -> Option<(&'static str, Vec<Value>, bool)> {
    let (name, operands) = match inst {
        Inst::Call(call) => {
            (called_intrinsic(function.module(), inst)?.split(|&byte| byte == b'.').next()?, call.args.to_vec())
        }
        // The instruction `trunc` is of integers, and no user's instruction is any of these.
        Inst::Trunc(_) | Inst::Custom(_) => return None,
        Inst::FCmp(test) if matches!(test.predicate, FloatPredicate::False | FloatPredicate::True) => return None,
        _ => (inst.opcode().mnemonic().as_bytes(), inst.operands().collect()),
    };
    let find = |names: &'static str| names.split_whitespace().find(|known| known.as_bytes() == name);
    find(ROUNDED)
        .map(|name| (name, true))
        .or(find(EXACT).map(|name| (name, false)))
        .map(|(name, rounds)| (name, operands, rounds))
}

impl Inlining<'_> {
    /// The callee assumed the default environment, and that is what its operations now say.
    pub(super) fn constrain_floats(&mut self) {
        let module = self.function.module();
        let is_strict = |function| module.function(function).attrs(AttrSlot::Function).has(AttrKind::StrictFp);
        if !module.may_have_attr(AttrKind::StrictFp) || !is_strict(self.site.caller) || is_strict(self.site.callee) {
            return;
        }
        for id in self.insts() {
            self.constrain(id);
            if let Some(attrs) = self.function.inst(id).call_site().map(|call| call.attrs) {
                let strict = self.function.module_mut().with_attr(attrs, AttrSlot::Function, AttrKind::StrictFp);
                self.function.edit_any(id, |inst| inst.call_site_mut().map(|call| *call.attrs = strict));
            }
        }
    }

    fn constrain(&mut self, id: InstId) {
        let function = &mut self.function;
        let Some((name, mut args, rounds)) = operation(function.view(), function.inst(id)) else { return };
        let (inst, result) = (function.inst(id), function.result_type(id));
        let types: Vec<TypeId> = args.iter().map(|&arg| function.type_of(arg)).collect();
        let overloads = match name {
            "fcmp" => vec![types[0]],
            "ldexp" => vec![result, types[1]],
            // Only this exponent has a constrained form.
            "powi" if types[1] != TypeId::I32 => return,
            _ if result != types[0] => vec![result, types[0]],
            _ => vec![result],
        };
        let predicate = if let Inst::FCmp(test) = inst { Some(test.predicate.keyword()) } else { None };
        for word in predicate.into_iter().chain(rounds.then_some("round.tonearest")).chain(["fpexcept.ignore"]) {
            let word = function.module_mut().intern_symbol(word);
            args.push(function.add_md_operand(MdOperand::String(word)).into());
        }
        let params: Vec<TypeId> = args.iter().map(|&arg| function.type_of(arg)).collect();
        let module = function.module_mut();
        let suffix: String = overloads.into_iter().map(|ty| format!(".{}", mangle(module, ty))).collect();
        let constrained =
            declare(module, &[&format!("llvm.experimental.constrained.{name}{suffix}")], || signature(result, &params));
        let call = Call::new(module.global(constrained).value_type(), constrained.into(), args.into());
        function.replace(id, call);
    }
}
