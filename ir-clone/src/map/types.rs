//! Types: remapped by a hook, or imported from another module.

use ir_core::{RemapClone, Type, TypeId};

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
                self.rebuild_type(ty)
            } else if self.cloner.known.types.contains_key(&ty) {
                continue;
            } else if let Some(chosen) = self.cloner.hooks.as_mut().and_then(|hooks| hooks.remap_type(self.module, ty))
            {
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

    fn rebuild_type(&mut self, ty: TypeId) -> TypeId {
        let old = self.source().ty(ty).clone();
        let new = old.remap_clone(self);
        match new {
            _ if self.cloner.foreign.is_none() && new == old => ty,
            Type::Identified { name: Some(_), .. } if self.cloner.foreign.is_some() => {
                let module = &mut *self.module;
                let structs = self.cloner.known.structs.get_or_insert_with(|| {
                    module.identified_structs().iter().rev().map(|&known| (module.ty(known).clone(), known)).collect()
                });
                // One with the same name and fields is the same type; the printer renames any other.
                *structs.entry(new).or_insert_with_key(|new| module.intern_type(new.clone()))
            }
            _ => self.module.intern_type(new),
        }
    }
}
