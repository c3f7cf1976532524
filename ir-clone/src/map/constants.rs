//! Constants: rebuilt around what their globals and types become.

use ir_core::{Constant, Integer, Mapper, RemapClone, Type, Value};

use super::Translator;

impl Translator<'_, '_> {
    fn known_constant(&self, value: Value) -> Option<Value> {
        if self.plain && !value.names_global() {
            return Some(value);
        }
        self.memo.constants.get(&value).or_else(|| self.cloner.known.imported.constants.get(&value)).copied()
    }

    pub(super) fn translate_constant(&mut self, root: Value) -> Value {
        if let Some(known) = self.known_constant(root) {
            return known;
        }
        // Parts first, without recursion.
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            if self.known_constant(value).is_some() {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            if let Some(constant) = self.source().constant(value) {
                constant.for_each_operand(|part| pending.extend(self.known_constant(part).is_none().then_some(part)));
                // In the order of the text, so that globals are declared in that order.
                pending[waiting..].reverse();
            }
            if pending.len() == waiting {
                let translated = match value.as_global() {
                    Some(global) => self.translate_global(global),
                    None => self.rebuild_constant(value),
                };
                // What is built around a global may depend on what this copy's map says of that global.
                let for_good = self.cloner.foreign.is_some() && (value.as_global().is_some() || !value.names_global());
                let memo = if for_good { &mut self.cloner.known.imported } else { &mut *self.memo };
                memo.constants.insert(value, translated);
            }
        }
        self.known_constant(root).expect("the root is translated last")
    }

    fn rebuild_constant(&mut self, value: Value) -> Value {
        let ty = self.source().type_of(value);
        let ty = self.ty(ty);
        let old = self.source().constant(value).expect("a constant that is no global").clone();
        let new = match (&old, self.module.ty(ty)) {
            (Constant::Int(integer), &Type::Int(bits)) if bits != integer.bits() => {
                // `true` is 1 in a wider type, and every other number keeps its sign.
                let bytes =
                    if integer.bits() == 1 { vec![u8::from(!integer.is_zero())] } else { integer.to_signed_bytes_le() };
                Constant::Int(Integer::from_signed_bytes_le(bits, &bytes))
            }
            (&Constant::BlockAddress { function, block }, _) if self.cloner.foreign.is_some() => {
                return self.import_block_address(ty, function, block);
            }
            _ => old.remap_clone(self),
        };
        self.module.intern_constant(ty, new)
    }
}
