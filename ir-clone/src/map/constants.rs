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
        self.try_translate_constant(root).unwrap_or_else(|| {
            let ty = self.ty(self.source().type_of(root));
            self.module.const_poison(ty)
        })
    }

    /// `None` if it names a foreign global that the destination has no need of, as only metadata can.
    pub(super) fn try_translate_constant(&mut self, root: Value) -> Option<Value> {
        if let Some(known) = self.known_constant(root) {
            return Some(known);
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
                // In the order of the text, so that the hooks are asked in that order.
                pending[waiting..].reverse();
            }
            let aliasee = self.forwarded(value);
            pending.extend(aliasee.filter(|&aliasee| self.known_constant(aliasee).is_none()));
            if pending.len() == waiting {
                let translated = match (aliasee, value.as_global()) {
                    (Some(aliasee), _) => self.known_constant(aliasee)?,
                    (None, Some(global)) => self.translate_global(global)?,
                    (None, None) => self.rebuild_constant(value)?,
                };
                // What is built around a global may depend on what this copy's map says of that global.
                let for_good = self.cloner.foreign.is_some() && !value.names_global();
                let memo = if for_good { &mut self.cloner.known.imported } else { &mut *self.memo };
                memo.constants.insert(value, translated);
            }
        }
        self.known_constant(root)
    }

    fn rebuild_constant(&mut self, value: Value) -> Option<Value> {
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
            // These wrap nothing but a global, so another constant takes the place of the whole.
            (&(Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global)), _)
                if self.known_constant(global.into())?.as_global().is_none() =>
            {
                return self.known_constant(global.into());
            }
            _ => old.remap_clone(self),
        };
        Some(self.module.intern_constant(ty, new))
    }
}
