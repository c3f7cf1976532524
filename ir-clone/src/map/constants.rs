//! Constants: rebuilt around what their globals and types become.

use ir_core::{Constant, Inst, Mapper, Module, RemapClone, Type, TypeId, Value};

use super::fitter::restore_indices;
use super::{Cloner, Memo, Translator};
use crate::error::CloneError;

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

    /// `None` if it names a foreign global that the destination has no need of, as only metadata can, or if it
    /// has no equal in its new type.
    pub fn try_translate_constant(&mut self, root: Value) -> Option<Value> {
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
                let is_for_all_copies = self.cloner.foreign.is_some() && !value.names_global();
                let memo = if is_for_all_copies { &mut self.cloner.known.imported } else { &mut *self.memo };
                memo.constants.insert(value, translated);
            }
        }
        self.known_constant(root)
    }

    fn rebuild_constant(&mut self, value: Value) -> Option<Value> {
        let ty = self.source().type_of(value);
        let ty = self.ty(ty);
        let old = self.source().constant(value).expect("a constant that is no global").clone();
        let new = match old {
            Constant::BlockAddress { function, block } if self.cloner.foreign.is_some() => {
                return self.import_block_address(ty, function, block);
            }
            // These can only wrap a global. If that maps to another constant, so does the wrapper.
            Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global)
                if self.known_constant(global.into())?.as_global().is_none() =>
            {
                return self.known_constant(global.into());
            }
            _ => old.remap_clone(self),
        };
        if self.cloner.known.retyped.types.is_empty() {
            return Some(self.module.intern_constant(ty, new));
        }
        self.retype_constant(value, ty, new)
    }

    /// Whether a hook changes the type of a constant of the source.
    pub(super) fn changes_type_of(&mut self, constant: Value) -> bool {
        let ty = self.source().type_of(constant);
        self.ty(ty);
        self.is_retyped(ty)
    }

    /// A constant of type `ty` with the value of `old`, whose parts `new` has translated. Failing that, the copy is refused.
    #[cold]
    fn retype_constant(&mut self, old: Value, ty: TypeId, mut new: Constant) -> Option<Value> {
        if let Constant::Expr(expr) = &mut new {
            restore_indices(self.module, &mut expr.inst);
            if let Inst::AddrSpaceCast(cast) = &expr.inst
                && self.module.type_of(cast.value) == ty
            {
                return Some(cast.value);
            }
        }
        let from = self.source().ty(self.source().type_of(old)).clone();
        if let Some(converted) = convert(self.module, new, &from, ty) {
            return Some(converted);
        }
        let supplied = self.cloner.hooks.as_mut().and_then(|hooks| hooks.materialize(self.module, old));
        if let Some(supplied) = supplied.filter(|&value| value.is_constant() && self.module.type_of(value) == ty) {
            return Some(supplied);
        }
        if self.cloner.attempt.as_ref().is_some_and(|attempt| attempt.refusal.is_none()) {
            let source = self.source();
            let constant = format!("{} {}", source.display_type(source.type_of(old)), source.display_constant(old));
            let refusal = CloneError::UnfitConstant { constant, ty: self.module.display_type(ty).to_string() };
            self.cloner.attempt.get_or_insert_default().refusal = Some(refusal);
        }
        None
    }

    /// Whether the copy has met a constant that refuses it.
    #[inline]
    pub fn is_refused(&self) -> bool {
        self.cloner.attempt.as_ref().is_some_and(|attempt| attempt.refusal.is_some())
    }

    /// Withdraws a refusal that arose since `is_refused` returned `was_refused`. It is for debug info, which loses the
    /// value instead of refusing the copy.
    #[inline]
    pub fn refuse_only_if(&mut self, was_refused: bool) {
        if let Some(attempt) = self.cloner.attempt.as_mut().filter(|_| !was_refused) {
            attempt.refusal = None;
        }
    }

    /// A constant that a metadata node holds. The type of a number there belongs to the format of the node, as with
    /// branch weights and module flags, so no hook is asked about it.
    pub(super) fn translate_node_constant(&mut self, value: Value) -> Option<Value> {
        if self.cloner.hooks.is_none() || value.names_global() {
            let was_refused = self.is_refused();
            let translated = self.try_translate_constant(value);
            self.refuse_only_if(was_refused);
            return translated;
        }
        let Some(foreign) = self.cloner.foreign else { return Some(value) };
        Translator::new(self.module, &mut Cloner::importing(foreign), &mut Memo::default())
            .try_translate_constant(value)
    }
}

/// `constant`, which has the form of type `from`, as one of type `ty`.
fn convert(module: &mut Module, constant: Constant, from: &Type, ty: TypeId) -> Option<Value> {
    let is_reinterpreted = matches!((&constant, from), (Constant::Float(_), from) if from != module.ty(ty));
    if !is_reinterpreted && constant.fits(module, ty) {
        return Some(module.intern_constant(ty, constant));
    }
    let converted = match constant {
        // Zero is the one value that does not depend on whether the bits or the number are meant.
        Constant::Null | Constant::Float(0) => Constant::Zero,
        Constant::Int(integer) | Constant::Byte(integer) if integer.is_zero() => Constant::Zero,
        Constant::Int(_) | Constant::Float(_) => constant.convert_exactly(from, module.ty(ty))?,
        Constant::Splat(lane) => Constant::Splat(convert_member(module, lane, ty, 0)?),
        Constant::Aggregate(members) => convert_members(module, &members, ty)?,
        Constant::Bytes(bytes) => {
            let members: Vec<_> = bytes.iter().map(|&byte| module.const_int(TypeId::I8, byte)).collect();
            convert_members(module, &members, ty)?
        }
        _ => return None,
    };
    converted.fits(module, ty).then(|| module.intern_constant(ty, converted))
}

fn convert_members(module: &mut Module, members: &[Value], ty: TypeId) -> Option<Constant> {
    let converted = members.iter().zip(0..).map(|(&member, index)| convert_member(module, member, ty, index));
    converted.collect::<Option<_>>().map(Constant::Aggregate)
}

/// A hook may replace an aggregate type as a whole, and leave its members' types as they are. Only numbers follow
/// then, which keeps this from recursing with the depth of a constant.
fn convert_member(module: &mut Module, member: Value, whole: TypeId, index: u64) -> Option<Value> {
    let (old, new) = (module.type_of(member), module.ty(whole).member(index)?);
    if old == new {
        return Some(member);
    }
    let constant = module.constant(member).filter(|constant| !matches!(constant, Constant::Aggregate(_)))?.clone();
    convert(module, constant, &module.ty(old).clone(), new)
}
