//! The attributes of a function or a call, under a new signature.

use ir_core::spec::attributes::{Change, Rules};
use ir_core::{Access, AttrKind, AttrListId, AttrSlot, Attribute, MemoryEffects, MemoryLocation, Module, Type, TypeId};

use super::Moves;

/// The rules of the attributes of a function or a call as a whole.
pub(crate) fn function_rules(module: &Module, list: AttrListId) -> impl Iterator<Item = Rules> {
    module.attrs(list, AttrSlot::Function).known().iter().map(|attribute| module.attr_rules(attribute))
}

/// `list`, without the attributes anywhere in it whose rules `goes` picks.
pub(crate) fn without(module: &mut Module, list: AttrListId, goes: impl Fn(Rules) -> bool) -> AttrListId {
    let slots: Vec<_> = module.attr_slots(list).map(|(slot, _)| slot).collect();
    slots.into_iter().fold(list, |list, slot| {
        module.without_attrs_if(list, slot, |module, attribute| goes(module.attr_rules(attribute)))
    })
}

/// `list`, without the function's string attributes that have this rule.
pub(crate) fn without_strings(module: &mut Module, list: AttrListId, rule: Change) -> AttrListId {
    module.without_attrs_if(list, AttrSlot::Function, |module, attribute| {
        attribute.kind().is_none() && module.attr_rules(attribute).change == rule
    })
}

/// The old list of a function or of a call, with each set moved along with its parameter or variadic argument,
/// and without what has stopped being true.
pub(crate) fn shifted(module: &mut Module, moves: &Moves, old: AttrListId) -> AttrListId {
    let (old_count, same_result) = (moves.places.len(), moves.same_result);
    let is_reshaped = !same_result || moves.shifts_any();
    if old == AttrListId::EMPTY || !is_reshaped && moves.places.iter().all(Option::is_some) {
        return old;
    }
    let slots = module.attr_slots(old).filter_map(|(slot, set)| match slot {
        AttrSlot::Param(position) if position < old_count => Some((AttrSlot::Param(moves.place_of(position)?), set)),
        AttrSlot::Param(position) => Some((AttrSlot::Param(position - old_count + moves.count), set)),
        _ => (same_result || slot != AttrSlot::Return).then_some((slot, set)),
    });
    let mut list = module.intern_attr_list(slots.collect::<Vec<_>>());

    if let Some(&Attribute::AllocSize(size, count)) = module.attrs(old, AttrSlot::Function).get(AttrKind::AllocSize) {
        let moved = |position: u32| u32::try_from(moves.place_of(position as usize)?).ok();
        list = match (moved(size), count.map(moved)) {
            (Some(size), count @ (None | Some(Some(_)))) if same_result => {
                module.with_attr(list, AttrSlot::Function, Attribute::AllocSize(size, count.flatten()))
            }
            _ => module.without_attr(list, AttrSlot::Function, AttrKind::AllocSize),
        };
    }

    let loses_allocator_param = moves.places.iter().enumerate().any(|(position, moved)| {
        let mut set = module.attrs(old, AttrSlot::Param(position)).as_slice().iter();
        moved.is_none() && set.any(|attribute| module.attr_rules(attribute).change == Change::Allocator)
    });
    if loses_allocator_param || !same_result {
        list = without(module, list, |rules| {
            rules.change == Change::Allocator || !same_result && rules.change == Change::Result
        });
    }
    if is_reshaped { without_strings(module, list, Change::Signature) } else { list }
}

/// What the parameters that are gone take with them of what `memory(...)` allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loss {
    Nothing,
    /// What was done to the memory behind arguments may now be done to any.
    Pointer,
    /// That, and the call no longer makes the copy, which even `memory(none)` allowed.
    ByVal,
}

impl Loss {
    /// That of a function with these attributes and parameters.
    pub fn of(module: &Module, attrs: AttrListId, params: &[TypeId], moves: &Moves) -> Self {
        let gone = params.iter().enumerate().filter(|&(position, _)| moves.places[position].is_none());
        let losses = gone.map(|(position, &ty)| match module.ty(module.scalar_type(ty)) {
            Type::Ptr(_) if module.attrs(attrs, AttrSlot::Param(position)).has(AttrKind::ByVal) => Self::ByVal,
            Type::Ptr(_) => Self::Pointer,
            _ => Self::Nothing,
        });
        losses.max().unwrap_or(Self::Nothing)
    }

    /// The list of the function or of a call, weakened to match.
    pub fn weaken(self, module: &mut Module, list: AttrListId) -> AttrListId {
        let through_pointers =
            MemoryEffects::beyond_arguments(module.attrs(list, AttrSlot::Function).memory().get(MemoryLocation::Arg));
        match self {
            Self::Nothing => list,
            Self::Pointer => module.with_memory_allowed(list, through_pointers),
            Self::ByVal => {
                module.with_memory_allowed(list, through_pointers.union(MemoryEffects::beyond_arguments(Access::Read)))
            }
        }
    }
}
