//! Updating attributes and metadata when parameters move or are removed, in a copy of a function or under a new signature.

pub(crate) mod attributes;
pub(crate) mod metadata;

use ir_core::inst::{Call, TailKind};
use ir_core::spec::attributes::Change;
use ir_core::spec::calling_conv::{Callers, Convention, TailCalls};
use ir_core::{AttrKind, AttrSlot, CallingConv, FunctionRef, InstId};

/// Where each old parameter is in a new signature.
#[derive(Clone, Debug)]
pub(crate) struct ParamMap {
    /// The new position, indexed by the old one. `None` for a parameter that is removed or retyped.
    pub positions: Vec<Option<usize>>,
    /// How many parameters the new signature has.
    pub count: usize,
    /// Whether the result is unchanged.
    pub same_result: bool,
}

impl ParamMap {
    /// Whether a parameter is at another position, or their number differs.
    pub fn shifts_any(&self) -> bool {
        self.count != self.positions.len()
            || self.positions.iter().enumerate().any(|(old, new)| new.is_some_and(|new| new != old))
    }

    pub fn position_of(&self, old: usize) -> Option<usize> {
        *self.positions.get(old)?
    }
}

/// Whether the hardware, a runtime or its own assembly decides what each argument is.
pub(crate) fn has_fixed_signature(function: FunctionRef<'_>) -> bool {
    Convention::of(function.global().calling_conv.0).callers == Callers::Runtime
        || attributes::function_rules(function.module(), function.global().attrs)
            .any(|rules| rules.change == Change::Forbids)
}

/// Whether the parameter at a position is `inalloca` or `preallocated`, and so laid out in memory by callers.
pub(crate) fn is_in_argument_area(function: FunctionRef<'_>, position: usize) -> bool {
    let mut attrs = function.attrs(AttrSlot::Param(position)).as_slice().iter();
    attrs.any(|attribute| function.module().attr_rules(attribute).change == Change::Forbids)
}

pub(crate) fn has_argument_area(function: FunctionRef<'_>) -> bool {
    (0..function.params().len()).any(|position| is_in_argument_area(function, position))
}

/// The positions of the `byval` parameters.
pub(crate) fn byval_positions(function: FunctionRef<'_>) -> impl Iterator<Item = usize> {
    (0..function.params().len()).filter(move |&position| function.attrs(AttrSlot::Param(position)).has(AttrKind::ByVal))
}

pub(crate) fn has_byval(function: FunctionRef<'_>) -> bool {
    byval_positions(function).next().is_some()
}

/// Whether `musttail` calls may go between functions that take different parameters.
pub(crate) fn pops_own_arguments(conv: CallingConv) -> bool {
    Convention::of(conv.0).tail_calls == TailCalls::Guaranteed
}

pub(crate) fn is_musttail(function: FunctionRef<'_>, inst: InstId) -> bool {
    function.get::<Call>(inst).is_some_and(|call| call.tail == Some(TailKind::MustTail))
}
