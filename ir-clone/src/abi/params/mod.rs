//! What must follow when parameters move or go, in a copy of a function or under a new signature.

pub(crate) mod attributes;
pub(crate) mod metadata;

use ir_core::inst::{Call, TailKind};
use ir_core::spec::attributes::Change;
use ir_core::spec::calling_conv::{Callers, Convention, TailCalls};
use ir_core::{AttrKind, AttrSlot, CallingConv, FunctionRef, InstId};

/// Where each old parameter is in a new signature.
#[derive(Clone, Debug)]
pub(crate) struct Moves {
    /// By the old position. `None` for one that is gone, or has another type.
    pub places: Vec<Option<usize>>,
    /// How many parameters the new signature has.
    pub count: usize,
    /// Whether the result is what it was.
    pub same_result: bool,
}

impl Moves {
    /// Whether a parameter is at another position, or their number differs.
    pub fn shifts_any(&self) -> bool {
        self.count != self.places.len()
            || self.places.iter().enumerate().any(|(old, new)| new.is_some_and(|new| new != old))
    }

    pub fn place_of(&self, old: usize) -> Option<usize> {
        *self.places.get(old)?
    }
}

/// Whether the hardware, a runtime or its own assembly decides what each argument is.
pub(crate) fn has_fixed_signature(function: FunctionRef<'_>) -> bool {
    Convention::of(function.global().calling_conv.0).callers == Callers::Runtime
        || attributes::function_rules(function.module(), function.global().attrs)
            .any(|rules| rules.change == Change::Forbids)
}

/// Whether the parameter at a position is part of an area that callers lay out in memory.
pub(crate) fn is_in_argument_area(function: FunctionRef<'_>, position: usize) -> bool {
    let mut attrs = function.attrs(AttrSlot::Param(position)).as_slice().iter();
    attrs.any(|attribute| function.module().attr_rules(attribute).change == Change::Forbids)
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

/// Whether it is a call whose prototype must stay that of its caller.
pub(crate) fn is_musttail(function: FunctionRef<'_>, inst: InstId) -> bool {
    function.get::<Call>(inst).is_some_and(|call| call.tail == Some(TailKind::MustTail))
}
