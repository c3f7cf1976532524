//! What every type becomes, and the sizes of both.

use hashbrown::HashMap;
use ir_core::analysis::{DataLayout, TypeLayout};
use ir_core::{Align, Module, Type, TypeId};

use super::padding::translate_all;
use crate::map::Translator;

/// A size or an offset in bytes, before the change and after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bytes {
    pub old: u64,
    pub new: u64,
}

impl Bytes {
    /// It saturates, as no type is that large.
    pub fn plus(self, other: Self) -> Self {
        Self { old: self.old.saturating_add(other.old), new: self.new.saturating_add(other.new) }
    }

    pub fn times(self, count: u64) -> Self {
        Self { old: self.old.saturating_mul(count), new: self.new.saturating_mul(count) }
    }
}

#[derive(Clone, Copy)]
struct Row {
    new: TypeId,
    is_reshaped: bool,
    holds_pointer: bool,
    size: Option<Bytes>,
}

/// A row for each type that the module had before the change.
pub(super) struct TypeMap {
    rows: Vec<Row>,
    pub layout: DataLayout,
    /// For new aggregates, the greatest natural alignment of anything in them, even if they are packed.
    inner_aligns: HashMap<TypeId, Align>,
    /// Whether a packed struct now puts a field, or the next element of an array, off its natural alignment.
    pub has_misaligned_fields: bool,
}

impl TypeMap {
    pub fn new(translator: &mut Translator<'_, '_>) -> Self {
        let pairs = translate_all(translator);
        let module = &*translator.module;
        let layout = DataLayout::of(module).unwrap_or_default();
        let mut map = Self {
            rows: Vec::with_capacity(pairs.len()),
            layout,
            inner_aligns: HashMap::new(),
            has_misaligned_fields: false,
        };
        // Asking for the layout of a type that has none is not remembered, and would walk all its parts each time.
        let is_unsized = contains(module, |ty| match module.ty(ty) {
            Type::Identified { body: None, .. } => true,
            other => !other.is_aggregate() && map.layout.type_layout(module, ty).is_err(),
        });
        let holds_pointer = contains(module, |ty| matches!(module.ty(ty), Type::Ptr(_)));
        for (old, new) in pairs {
            let size_of = |ty: TypeId| {
                let facts = if is_unsized[ty.index()] { None } else { map.facts(module, ty) };
                facts.filter(|facts| !facts.is_scalable()).map(|facts| facts.alloc_size())
            };
            let size = size_of(old).zip(size_of(new)).map(|(old, new)| Bytes { old, new });
            let is_reshaped = translator.is_reshaped(old);
            if is_reshaped && size.is_some() {
                map.note_alignment(module, new);
            }
            map.rows.push(Row { new, is_reshaped, holds_pointer: holds_pointer[old.index()], size });
        }
        map
    }

    /// Parts first, without recursion.
    fn note_alignment(&mut self, module: &Module, root: TypeId) {
        let mut pending = vec![(root, false)];
        while let Some((ty, parts_done)) = pending.pop() {
            let parts = || module.ty(ty).children();
            if parts_done {
                let Some(facts) = self.facts(module, ty) else { continue };
                let align = parts().map(|part| self.object_align(module, part)).fold(facts.abi_align(), Align::max);
                let is_off =
                    |(field, offset): (TypeId, &u64)| !offset.is_multiple_of(self.object_align(module, field).bytes());
                self.has_misaligned_fields |=
                    parts().zip(facts.field_offsets()).any(is_off) || !facts.alloc_size().is_multiple_of(align.bytes());
                self.inner_aligns.insert(ty, align);
            } else if module.ty(ty).is_aggregate() && self.inner_aligns.try_insert(ty, Align::ONE).is_ok() {
                pending.push((ty, true));
                pending.extend(parts().map(|part| (part, false)));
            }
        }
    }

    /// The alignment of an object of a new type at which all that is in it has its own.
    pub fn object_align(&self, module: &Module, new: TypeId) -> Align {
        self.inner_aligns.get(&new).copied().unwrap_or_else(|| self.abi_align(module, new))
    }

    /// The `align` of a slot or a variable of a new type, which was `old`.
    pub fn raised_align(&self, module: &Module, new: TypeId, old: Option<Align>) -> Option<Align> {
        let needed = self.object_align(module, new);
        old.map(|old| old.max(needed)).or((needed > self.abi_align(module, new)).then_some(needed))
    }

    /// A type that was made after the map stands for itself.
    #[inline]
    pub fn get(&self, old: TypeId) -> TypeId {
        self.rows.get(old.index()).map_or(old, |row| row.new)
    }

    #[inline]
    pub fn changes(&self, old: TypeId) -> bool {
        self.get(old) != old
    }

    /// Whether it changes in more than the names of structs.
    #[inline]
    pub fn is_reshaped(&self, old: TypeId) -> bool {
        self.rows.get(old.index()).is_some_and(|row| row.is_reshaped)
    }

    #[inline]
    pub fn holds_pointer(&self, old: TypeId) -> bool {
        self.rows.get(old.index()).is_some_and(|row| row.holds_pointer)
    }

    /// The bytes from one element of an array to the next, if both types have a fixed size.
    pub fn size(&self, old: TypeId) -> Option<Bytes> {
        self.rows.get(old.index())?.size
    }

    pub fn facts(&self, module: &Module, ty: TypeId) -> Option<TypeLayout> {
        self.layout.type_layout(module, ty).ok()
    }

    pub fn abi_align(&self, module: &Module, ty: TypeId) -> Align {
        self.facts(module, ty).map_or(Align::ONE, |facts| facts.abi_align())
    }

    /// The old types, in the order of their ids.
    pub fn old_types(&self, module: &Module) -> impl Iterator<Item = TypeId> + use<> {
        module.types().take(self.rows.len())
    }

    /// Whether the user replaced it as a whole, so that it is not just rebuilt from what its parts become.
    pub fn is_chosen(&self, module: &Module, old: TypeId) -> bool {
        let (before, after) = (module.ty(old), module.ty(self.get(old)));
        let is_rebuilt =
            before.children().next().is_some() && before.children().map(|part| self.get(part)).eq(after.children());
        self.changes(old) && !is_rebuilt
    }
}

/// For each type, whether it is one that `is_wanted` picks, or a value of it holds one at any depth.
fn contains(module: &Module, is_wanted: impl Fn(TypeId) -> bool) -> Vec<bool> {
    let mut holders = vec![Vec::new(); module.types().len()];
    for ty in module.types().filter(|&ty| module.ty(ty).is_aggregate() || module.ty(ty).vector_len().is_some()) {
        module.ty(ty).children().for_each(|part| holders[part.index()].push(ty));
    }
    let mut found = vec![false; holders.len()];
    let mut pending: Vec<TypeId> = module.types().filter(|&ty| is_wanted(ty)).collect();
    while let Some(ty) = pending.pop() {
        found[ty.index()] = true;
        pending.append(&mut holders[ty.index()]);
    }
    found
}
