//! The attributes of a function or a call, under the new signature.

use ir_core::{AttrKind, AttrListId, AttrSet, AttrSlot, Attribute, Module};

use super::Change;

/// String attributes that describe the old signature, or name a function that shares it.
const OF_OLD_SIGNATURE: [&str; 3] = ["alloc-variant-zeroed", "modular-format", "vector-function-abi-variant"];

/// The attributes of each new parameter, given the old list of the function or of a call.
pub(super) fn param_sets<'m>(
    module: &'m Module,
    change: &Change<'_>,
    old: AttrListId,
) -> impl Iterator<Item = AttrSet<'m>> {
    change.params.iter().map(move |param| match (&param.fresh, param.origin) {
        (Some(fresh), _) => module.attr_set(fresh.attrs),
        (None, origin) => module.attrs(old, AttrSlot::Param(origin.expect("a parameter that is kept has an origin"))),
    })
}

/// The old list of the function or of a call, with each set moved along with its parameter or variadic argument,
/// and without what has stopped being true.
pub(super) fn shifted(module: &mut Module, change: &Change<'_>, old: AttrListId) -> AttrListId {
    if old == AttrListId::EMPTY && param_sets(module, change, old).all(|set| set.as_slice().is_empty()) {
        return old;
    }
    let (old_count, new_count, same_result) = (change.old_params.len(), change.params.len(), change.result.is_none());
    let others = module.attr_slots(old).filter_map(|(slot, set)| match slot {
        AttrSlot::Function => Some((slot, set)),
        AttrSlot::Return => same_result.then_some((slot, set)),
        AttrSlot::Param(position) => Some((AttrSlot::Param(position.checked_sub(old_count)? + new_count), set)),
    });
    let params = param_sets(module, change, old).enumerate().map(|(at, set)| (AttrSlot::Param(at), set.id()));
    let slots: Vec<_> = others.chain(params).collect();
    let mut list = module.intern_attr_list(slots);

    let moves = change.moves();
    let moved = |position: u32| u32::try_from((*moves.get(position as usize)?)?).ok();
    if let Some(&Attribute::AllocSize(size, count)) = module.attrs(old, AttrSlot::Function).get(AttrKind::AllocSize) {
        list = match (moved(size), count.map(moved)) {
            (Some(size), count @ (None | Some(Some(_)))) if same_result => {
                module.with_attr(list, AttrSlot::Function, Attribute::AllocSize(size, count.flatten()))
            }
            _ => module.without_attr(list, AttrSlot::Function, AttrKind::AllocSize),
        };
    }

    let loses_allocator_param = moves.iter().enumerate().any(|(position, moved)| {
        let set = module.attrs(old, AttrSlot::Param(position));
        moved.is_none() && (set.has(AttrKind::AllocatedPointer) || set.has(AttrKind::AllocAlign))
    });
    if loses_allocator_param || !same_result {
        list = module.without_attr(list, AttrSlot::Function, AttrKind::AllocKind);
        list = without_strings(module, list, &["alloc-family"]);
        for slot in (0..new_count).map(AttrSlot::Param) {
            let stale = [AttrKind::AllocatedPointer, AttrKind::AllocAlign].into_iter();
            let stale = stale.chain((!same_result).then_some(AttrKind::Returned));
            list = stale.fold(list, |list, kind| module.without_attr(list, slot, kind));
        }
    }
    without_strings(module, list, &OF_OLD_SIGNATURE)
}

/// `list`, without the function's string attributes that have these keys.
pub(super) fn without_strings(module: &mut Module, list: AttrListId, keys: &[&str]) -> AttrListId {
    let present = keys.iter().filter(|key| module.attrs(list, AttrSlot::Function).string(key).is_some());
    let keys: Vec<_> = present.filter_map(|key| module.find_symbol(key)).collect();
    if keys.is_empty() {
        return list;
    }
    module.with_edited_attrs(list, AttrSlot::Function, |set| {
        set.retain(|attribute| !matches!(attribute, Attribute::String(key, _) if keys.contains(key)));
    })
}
