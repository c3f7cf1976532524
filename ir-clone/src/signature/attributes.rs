//! The attributes of a function or a call, once a change is made.

use ir_core::spec::attributes as rules;
use ir_core::{AttrListId, AttrSet, AttrSetId, AttrSlot, Module};

use super::Change;
use crate::abi::params::attributes::{shifted, without_strings};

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

/// The new list of the function or of a call, given its old one.
pub(super) fn changed(module: &mut Module, change: &Change<'_>, old: AttrListId) -> AttrListId {
    let mut list = old;
    if old != AttrListId::EMPTY {
        list = shifted(module, &change.param_map(), list);
        // A variant of the function would not run the hooks, even where no parameter moves.
        list = without_strings(module, list, rules::Change::Signature);
    }
    let fresh = change.params.iter().enumerate().filter_map(|(position, param)| {
        let set = param.fresh.as_ref()?.attrs;
        (set != AttrSetId::EMPTY).then_some((AttrSlot::Param(position), set))
    });
    if fresh.clone().next().is_none() {
        return list;
    }
    let slots: Vec<_> = module.attr_slots(list).chain(fresh).collect();
    module.intern_attr_list(slots)
}
