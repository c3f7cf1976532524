//! Types: remapped by a hook, or imported from another module.

use hashbrown::HashSet;
use ir_core::{Module, RemapClone, Type, TypeId};

use super::Translator;

impl Translator<'_, '_> {
    pub(super) fn translate_type(&mut self, root: TypeId) -> TypeId {
        if let Some(&known) = self.cloner.known.types.get(&root) {
            return known;
        }
        // Parts first, without recursion: named structs nest to any depth.
        let mut pending = vec![(root, false)];
        while let Some((ty, parts_done)) = pending.pop() {
            let translated = if parts_done {
                let rebuilt = self.rebuild_type(ty);
                if self.cloner.hooks.is_some() {
                    self.note_rebuilt(ty, rebuilt);
                }
                rebuilt
            } else if self.cloner.known.types.contains_key(&ty) {
                continue;
            } else if let Some(chosen) = self.cloner.hooks.as_mut().and_then(|hooks| hooks.remap_type(self.module, ty))
            {
                self.note_chosen(ty, chosen);
                chosen
            } else {
                pending.push((ty, true));
                pending.extend(self.source().ty(ty).children().rev().map(|part| (part, false)));
                // Only a struct that contains itself, which no valid module has, ever reads this.
                TypeId::I8
            };
            self.cloner.known.types.insert(ty, translated);
        }
        self.cloner.known.types[&root]
    }

    /// Whether a hook has changed a type of the source, or a part of it. It must have been translated.
    pub(super) fn is_retyped(&self, ty: TypeId) -> bool {
        self.cloner.known.retyped.sources.contains_key(&ty)
    }

    /// Whether it is retyped, and not just to a struct of another name.
    pub fn is_reshaped(&self, ty: TypeId) -> bool {
        self.cloner.known.retyped.sources.get(&ty) == Some(&true)
    }

    /// Makes `new` stand for `old` in all that is translated from now on.
    pub fn choose_type(&mut self, old: TypeId, new: TypeId) {
        self.note_chosen(old, new);
        self.cloner.known.types.insert(old, new);
    }

    fn note_chosen(&mut self, old: TypeId, new: TypeId) {
        let is_struct = self.source().ty(old).struct_body().is_some();
        let is_reshaped = !is_alike((self.source(), old), (self.module, new));
        if is_reshaped || is_struct && (self.cloner.foreign.is_some() || old != new) {
            self.cloner.known.retyped.note(old, new, is_reshaped);
        }
    }

    fn note_rebuilt(&mut self, old: TypeId, new: TypeId) {
        let parts = || self.source().ty(old).children();
        if parts().any(|part| self.is_retyped(part)) {
            let is_reshaped = parts().any(|part| self.is_reshaped(part));
            self.cloner.known.retyped.note(old, new, is_reshaped);
        }
    }

    fn rebuild_type(&mut self, ty: TypeId) -> TypeId {
        let struct_count = self.module.identified_structs().len();
        let rebuilt = self.intern_rebuilt_type(ty);
        if let Some(attempt) = &mut self.cloner.attempt
            && self.module.identified_structs().len() > struct_count
        {
            attempt.structs.push(rebuilt);
        }
        rebuilt
    }

    fn intern_rebuilt_type(&mut self, ty: TypeId) -> TypeId {
        let old = self.source().ty(ty).clone();
        let new = old.remap_clone(self);
        match new {
            _ if self.cloner.foreign.is_none() && new == old => ty,
            Type::Identified { name: Some(_), .. } if self.cloner.foreign.is_some() => {
                let module = &mut *self.module;
                let structs = self.cloner.known.destination.structs.get_or_insert_with(|| {
                    module.identified_structs().iter().rev().map(|&known| (module.ty(known).clone(), known)).collect()
                });
                // One with the same name and fields is the same type; the printer renames any other.
                *structs.entry(new).or_insert_with_key(|new| module.intern_type(new.clone()))
            }
            _ => self.module.intern_type(new),
        }
    }
}

/// Whether two types differ at most in the names of structs.
fn is_alike((source, old): (&Module, TypeId), (destination, new): (&Module, TypeId)) -> bool {
    let mut pending = vec![(old, new)];
    let mut seen = HashSet::new();
    while let Some(pair) = pending.pop() {
        let (old, new) = (source.ty(pair.0), destination.ty(pair.1));
        let has_same_form = match (old, new) {
            (Type::Array { len, .. }, Type::Array { len: other, .. }) => len == other,
            (Type::Vector { len, .. }, Type::Vector { len: other, .. }) => len == other,
            (Type::Function(own), Type::Function(other)) => own.variadic == other.variadic,
            _ => match old.struct_body().zip(new.struct_body()) {
                Some((own, other)) => own.packed == other.packed,
                None => old == new,
            },
        };
        if !has_same_form || old.children().count() != new.children().count() {
            return false;
        }
        pending.extend(old.children().zip(new.children()).filter(|&pair| seen.insert(pair)));
    }
    true
}
