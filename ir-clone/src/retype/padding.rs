//! Padding that clang spells out in the type of an initialiser, as in `{ i32, [4 x i8], double }`.
//!
//! The code takes such a variable for the struct with no such field, so the two would part if `double` became `float`. The
//! field is made empty instead. If it was data after all, its value or an access to it is refused.

use hashbrown::HashSet;
use ir_core::analysis::DataLayout;
use ir_core::{GlobalKind, Mapper, Module, StructBody, Type, TypeId};

use crate::map::Translator;

/// Each type of the module, with what it becomes.
pub(super) fn translate_all(translator: &mut Translator<'_, '_>) -> Vec<(TypeId, TypeId)> {
    let layout = DataLayout::of(translator.module).unwrap_or_default();
    let suspects = literal_structs_of_variables(translator.module);
    let mut pairs = Vec::new();
    // The parts of a literal type come before it.
    for old in translator.module.types() {
        let mut new = translator.ty(old);
        if new != old
            && suspects.contains(&old)
            && let Some(unpadded) = without_padding(translator.module, &layout, old, new)
        {
            translator.choose_type(old, unpadded);
            new = unpadded;
        }
        pairs.push((old, new));
    }
    pairs
}

/// Leaves out those with the fields of a named struct, in which every field is data.
fn literal_structs_of_variables(module: &Module) -> HashSet<TypeId> {
    let named: HashSet<_> = module.identified_structs().iter().filter_map(|&ty| module.ty(ty).struct_body()).collect();
    let variables = module.globals().filter(|global| global.kind() == GlobalKind::Variable && !global.is_declaration());
    let mut pending: Vec<TypeId> = variables.map(|variable| variable.value_type()).collect();
    let mut found = HashSet::new();
    while let Some(ty) = pending.pop() {
        if matches!(module.ty(ty), Type::Array { .. } | Type::Struct(_)) && found.insert(ty) {
            pending.extend(module.ty(ty).children());
        }
    }
    found.retain(|&ty| matches!(module.ty(ty), Type::Struct(body) if !body.packed && !named.contains(body)));
    found
}

/// `None` if the old padding moves nothing in the new layout.
fn without_padding(module: &mut Module, layout: &DataLayout, old: TypeId, new: TypeId) -> Option<TypeId> {
    let empty = module.array_type(0, TypeId::I8);
    let (before, after) = (layout.type_layout(module, old).ok()?, layout.type_layout(module, new).ok()?);
    let old_fields = &module.ty(old).struct_body()?.fields;
    let Type::Struct(StructBody { fields, packed: false }) = module.ty(new) else { return None };
    let mut fields = fields.clone();
    let mut has_surplus = false;
    for index in 1..fields.len().min(old_fields.len()) {
        let &Type::Array { len, element: TypeId::I8 } = module.ty(old_fields[index]) else { continue };
        let align_after = |whole: &[TypeId], ty| {
            Some(layout.type_layout(module, *whole.get(index + 1).unwrap_or(&ty)).ok()?.abi_align().bytes())
        };
        let gap = |offset: u64, align: u64| offset.next_multiple_of(align) - offset;
        let is_padding = gap(before.field_offsets()[index], align_after(old_fields, old)?) == len;
        if is_padding && fields[index] == old_fields[index] {
            has_surplus |= gap(after.field_offsets()[index], align_after(&fields, new)?) < len;
            fields[index] = empty;
        }
    }
    has_surplus.then(|| module.struct_type(&fields))
}
