//! What follows when a hook remaps types: which types changed, and keeping or undoing the copy.
//!
//! A hook's answers are only known as the copy is made, so a copy with hooks runs with an undo log.

use hashbrown::{HashMap, HashSet};
use ir_core::{AttrKind, AttrListId, AttrSlot, Attribute, BodyMark, FunctionId, GlobalId, Module, TypeId};

use super::fitter::Fitter;
use super::{Cloner, ValueMap};
use crate::error::CloneError;

/// What remapping has done to types in all the copies of one cloner.
#[derive(Clone, Default)]
pub(crate) struct Retyped {
    /// The types of the source that have changed, and whether each is *reshaped*: its layout or its numbers differ, not
    /// only the name of a struct.
    pub sources: HashMap<TypeId, bool>,
    /// The new types: those that replace others, or have a part that does.
    pub types: HashSet<TypeId>,
    /// The new types that are reshaped.
    pub reshaped: HashSet<TypeId>,
    /// The variables that are shared with the original, though their types are remapped to reshaped ones.
    pub shared_variables: HashSet<GlobalId>,
}

impl Retyped {
    pub fn note(&mut self, old: TypeId, new: TypeId, is_reshaped: bool) {
        self.sources.insert(old, is_reshaped);
        self.types.insert(new);
        if is_reshaped {
            self.reshaped.insert(new);
        }
    }

    /// The attributes of a function or a call of type `ty`, less the promises that were made of the old types. What is normal
    /// or finite in one format need not be in another, and any pointer may lead to an object whose size is new.
    pub fn without_old_promises(&self, module: &mut Module, mut list: AttrListId, ty: TypeId) -> AttrListId {
        let Some(signature) = module.ty(ty).as_function().cloned() else { return list };
        let params = signature.params.iter().enumerate().map(|(position, &ty)| (AttrSlot::Param(position), ty));
        for (slot, ty) in params.chain([(AttrSlot::Return, signature.ret)]) {
            let attrs = module.attrs(list, slot);
            // Beside `byval` and its like, `align` is part of the convention.
            let is_in_memory = attrs.as_slice().iter().any(|attribute| matches!(attribute, Attribute::Type(..)));
            let is_reshaped = !self.reshaped.is_empty();
            let stale = [
                (AttrKind::NoFpClass, self.types.contains(&ty)),
                (AttrKind::NonNull, self.types.contains(&ty)),
                (AttrKind::Dereferenceable, is_reshaped),
                (AttrKind::DereferenceableOrNull, is_reshaped),
                (AttrKind::Initializes, is_reshaped),
                (AttrKind::Align, is_reshaped && !is_in_memory),
            ];
            for (kind, _) in stale.into_iter().filter(|&(_, is_stale)| is_stale) {
                list = module.without_attr(list, slot, kind);
            }
        }
        list
    }
}

/// What one copy with hooks has done so far.
#[derive(Default)]
pub(crate) struct Attempt {
    /// The first reason to refuse it.
    pub refusal: Option<CloneError>,
    /// The functions that it gave whole bodies.
    pub bodies: Vec<FunctionId>,
    /// The identified structs that it rebuilt.
    pub structs: Vec<TypeId>,
}

impl Cloner<'_> {
    /// Runs a copy into the destination of `map`, or of whole globals. If a hook remaps a type so that the copy cannot
    /// be right, the module, the map and the cloner are put back as they were.
    #[inline]
    pub(crate) fn attempt<T, E: From<CloneError>>(
        &mut self,
        module: &mut Module,
        mut map: Option<&mut ValueMap>,
        copy: impl FnOnce(&mut Self, &mut Module, Option<&mut ValueMap>) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.hooks.is_none() || self.attempt.is_some() {
            return copy(self, module, map);
        }
        let old_known = self.known.clone();
        let assembly_lines = module.assembly.len();
        let old_map = map.as_deref().cloned();
        let host = map.as_ref().map(|map| (map.destination(), module.function(map.destination()).mark()));
        self.attempt = Some(Attempt::default());
        let result = module.transaction(|module| {
            let copied = copy(self, module, map.as_deref_mut())?;
            self.fit_copies(&mut module.keep_attrs(), map.as_deref_mut(), host)?;
            Ok(copied)
        });
        let attempt = self.attempt.take().expect("it was set above");
        if result.is_err() {
            module.erase_structs(&attempt.structs);
            module.assembly.truncate(assembly_lines);
            self.known = old_known;
            if let Some((map, old)) = map.zip(old_map) {
                *map = old;
            }
        }
        result
    }

    /// Like [`attempt`](Self::attempt), for a copy that has a map.
    #[inline]
    pub(crate) fn attempt_into<T, E: From<CloneError>>(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        copy: impl FnOnce(&mut Self, &mut Module, &mut ValueMap) -> Result<T, E>,
    ) -> Result<T, E> {
        self.attempt(module, Some(map), |cloner, module, map| copy(cloner, module, map.expect("it was given")))
    }

    /// `host` is the function that was copied into, with a mark from before the copy.
    fn fit_copies(
        &mut self,
        module: &mut Module,
        mut map: Option<&mut ValueMap>,
        host: Option<(FunctionId, BodyMark)>,
    ) -> Result<(), CloneError> {
        let attempt = self.attempt.as_mut().expect("a copy is being attempted");
        if let Some(refusal) = attempt.refusal.take() {
            return Err(refusal);
        }
        if self.known.retyped.types.is_empty() {
            return Ok(());
        }
        let mut fitter = Fitter::new(&self.known.retyped, module);
        for (id, mark) in attempt.bodies.iter().map(|&id| (id, BodyMark::START)).chain(host) {
            if mark.items_made() == 0 {
                let (attrs, ty) = (module.global(id).attrs, module.global(id).value_type());
                module.global_mut(id).attrs = self.known.retyped.without_old_promises(module, attrs, ty);
            }
            let mut function = module.edit(id);
            for inst in function.insts_since(mark).collect::<Vec<_>>() {
                fitter.fit(&mut function, inst).map_err(|reason| CloneError::UnfitInstruction {
                    inst: function.display_inst(inst).to_string().trim().to_owned(),
                    reason,
                })?;
            }
        }
        // An intrinsic that was imported has the new type and the old name.
        for (old, new) in fitter.misnamed {
            if module.has_global(old) && module.global_uses(old).is_empty() {
                module.erase_globals(&[old.into()]).expect("nothing uses it");
                let memos = [Some(&mut self.known.imported), map.as_deref_mut().map(|map| &mut map.memo)];
                for value in memos.into_iter().flatten().flat_map(|memo| memo.constants.values_mut()) {
                    if *value == old {
                        *value = new.into();
                    }
                }
            }
        }
        Ok(())
    }
}
