//! Saying why an instruction or an operand was refused.

use std::fmt::Display;

use super::FunctionMut;
use crate::inst::Inst;
use crate::ir::{Type, TypeId, Value};
use crate::traits::{Operands, TypeError};

/// How many operands are shown, and looked at for a literal.
const SHOWN: usize = 8;
/// The integer types that Rust's literals stand for.
const LITERAL_TYPES: [TypeId; 5] = [TypeId::I8, TypeId::I16, TypeId::I32, TypeId::I64, TypeId::I128];

impl FunctionMut<'_> {
    /// Adds the mnemonic and the types of the first operands to a broken rule.
    #[cold]
    pub(super) fn explain(&mut self, inst: &Inst, rule: impl Display) -> TypeError {
        let types = inst.operands().take(SHOWN).map(|value| self.module.display_type(self.type_of(value)).to_string());
        let types: Vec<_> = types.collect();
        let given = if types.is_empty() { String::new() } else { format!(" (given {})", types.join(", ")) };
        let advice = self.mistyped_literal(inst).map(|(literal, ty)| self.literal_advice(literal, ty));
        TypeError::new(format!("`{}`: {rule}{given}{}", inst.opcode(), advice.unwrap_or_default()))
    }

    /// What to add to a complaint that a value is not of type `wanted`: nothing, unless a literal may have made it.
    #[cold]
    pub(super) fn literal_advice(&self, given: Value, wanted: TypeId) -> String {
        match self.literal(given).filter(|_| matches!(self.module.ty(wanted), Type::Int(_))) {
            Some(number) => format!(
                "; a literal keeps its Rust type, so for an {} write `(ty, {number})`",
                self.module.display_type(wanted)
            ),
            None => String::new(),
        }
    }

    fn literal(&self, value: Value) -> Option<i128> {
        self.module.integer(value).filter(|_| LITERAL_TYPES.contains(&self.type_of(value)))?.to_i128()
    }

    /// An integer constant that would make the instruction valid if it had another width, and the type that it needs.
    fn mistyped_literal(&mut self, inst: &Inst) -> Option<(Value, TypeId)> {
        let is_integer = |ty: &TypeId| matches!(self.module.ty(*ty), Type::Int(_));
        if let Some(call) = inst.call_site()
            && let Some(signature) = self.module.ty(call.function_type).as_function()
            && let Some((&arg, &ty)) =
                call.args.iter().zip(&signature.params).find(|(arg, ty)| self.type_of(**arg) != **ty)
        {
            return Some((arg, ty));
        }
        let operands: Vec<Value> = inst.operands().take(SHOWN).collect();
        let computed = operands.iter().filter(|value| !value.is_constant()).map(|&value| self.type_of(value));
        let own_types = inst.fields().filter_map(|field| crate::traits::Field::from_data(field.data));
        let likely = computed.chain(own_types).chain([self.signature().ret]);
        let types: Vec<TypeId> = likely.chain(LITERAL_TYPES).filter(is_integer).collect();
        let literals: Vec<Value> = operands.into_iter().filter(|&value| self.literal(value).is_some()).collect();
        // Each literal alone, and then all those of its type.
        for together in [false, true] {
            for &ty in &types {
                for &literal in &literals {
                    let mut trial = inst.clone();
                    let old = self.type_of(literal);
                    trial.for_each_operand_mut(|value| {
                        let is_tried = *value == literal || together && self.type_of(*value) == old;
                        if let Some(number) = self.literal(*value).filter(|_| is_tried) {
                            *value = self.module.const_int(ty, number);
                        }
                    });
                    if ty != old && trial.check(self.view()).and_then(|()| trial.result_type(self.view())).is_ok() {
                        return Some((literal, ty));
                    }
                }
            }
        }
        None
    }
}
