//! The attributes of a function or a call, under a new signature.

use ir_core::spec::attributes::{Change, Rules};
use ir_core::{Access, AttrKind, AttrListId, AttrSlot, Attribute, MemoryEffects, MemoryLocation, Module, Type, TypeId};

use super::ParamMap;

/// The rules of the attributes of a function or a call as a whole.
pub(crate) fn function_rules(module: &Module, list: AttrListId) -> impl Iterator<Item = Rules> {
    module.attrs(list, AttrSlot::Function).known().iter().map(|attribute| module.attr_rules(attribute))
}

/// `list`, without the attributes anywhere in it whose rules `removes` accepts.
pub(crate) fn without(module: &mut Module, list: AttrListId, removes: impl Fn(Rules) -> bool) -> AttrListId {
    let slots: Vec<_> = module.attr_slots(list).map(|(slot, _)| slot).collect();
    let is_removed = |module: &Module, attribute: &Attribute| removes(module.attr_rules(attribute));
    slots.into_iter().fold(list, |list, slot| module.without_attrs_if(list, slot, is_removed))
}

/// `list`, without the function's string attributes that have this rule.
pub(crate) fn without_strings(module: &mut Module, list: AttrListId, rule: Change) -> AttrListId {
    module.without_attrs_if(list, AttrSlot::Function, |module, attribute| {
        attribute.kind().is_none() && module.attr_rules(attribute).change == rule
    })
}

/// The old list of a function or of a call, with each set moved along with its parameter or variadic argument,
/// and without what has stopped being true.
pub(crate) fn shifted(module: &mut Module, param_map: &ParamMap, old: AttrListId) -> AttrListId {
    let old_count = param_map.positions.len();
    let same_result = param_map.same_result;
    let is_reshaped = !same_result || param_map.shifts_any();
    if old == AttrListId::EMPTY || !is_reshaped && param_map.positions.iter().all(Option::is_some) {
        return old;
    }
    let slots = module.attr_slots(old).filter_map(|(slot, set)| match slot {
        AttrSlot::Param(position) if position < old_count => {
            Some((AttrSlot::Param(param_map.position_of(position)?), set))
        }
        AttrSlot::Param(position) => Some((AttrSlot::Param(position - old_count + param_map.count), set)),
        _ => (same_result || slot != AttrSlot::Return).then_some((slot, set)),
    });
    let mut list = module.intern_attr_list(slots.collect::<Vec<_>>());

    if let Some(&Attribute::AllocSize(size, count)) = module.attrs(old, AttrSlot::Function).get(AttrKind::AllocSize) {
        let moved = |position: u32| u32::try_from(param_map.position_of(position as usize)?).ok();
        list = match (moved(size), count.map(moved)) {
            (Some(size), count @ (None | Some(Some(_)))) if same_result => {
                module.with_attr(list, AttrSlot::Function, Attribute::AllocSize(size, count.flatten()))
            }
            _ => module.without_attr(list, AttrSlot::Function, AttrKind::AllocSize),
        };
    }

    let loses_allocator_param = param_map.positions.iter().enumerate().any(|(position, moved)| {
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

/// Which pointer parameters a new signature lacks. That decides how far `memory(...)` must weaken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RemovedPointers {
    Nothing,
    /// What was done to the memory behind arguments may now be done to any.
    Pointer,
    /// Also, the body reads the source of the `byval` copy, which was the call's read and not the function's.
    ByVal,
}

impl RemovedPointers {
    pub fn of(module: &Module, attrs: AttrListId, params: &[TypeId], param_map: &ParamMap) -> Self {
        let gone = params.iter().enumerate().filter(|&(position, _)| param_map.positions[position].is_none());
        let kinds = gone.map(|(position, &ty)| match module.ty(module.scalar_type(ty)) {
            Type::Ptr(_) if module.attrs(attrs, AttrSlot::Param(position)).has(AttrKind::ByVal) => Self::ByVal,
            Type::Ptr(_) => Self::Pointer,
            _ => Self::Nothing,
        });
        kinds.max().unwrap_or(Self::Nothing)
    }

    /// The list of the function or of a call, weakened to match.
    pub fn weaken(self, module: &mut Module, list: AttrListId) -> AttrListId {
        let argument_access = module.attrs(list, AttrSlot::Function).memory().get(MemoryLocation::Arg);
        let allowed = MemoryEffects::beyond_arguments(argument_access);
        let copy_read = MemoryEffects::beyond_arguments(Access::Read);
        match self {
            Self::Nothing => list,
            Self::Pointer => module.with_memory_allowed(list, allowed),
            Self::ByVal => module.with_memory_allowed(list, allowed.union(copy_read)),
        }
    }
}
