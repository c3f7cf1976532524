//! What must follow when parameters move or go, in a copy of a function or under a new signature.

pub(crate) mod attributes;
pub(crate) mod convention;
pub(crate) mod metadata;

use ir_core::inst::{Call, TailKind};
use ir_core::{FunctionRef, InstId};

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

    fn place_of(&self, old: usize) -> Option<usize> {
        *self.places.get(old)?
    }
}

/// Whether it is a call whose prototype must stay that of its caller.
pub(crate) fn is_musttail(function: FunctionRef<'_>, inst: InstId) -> bool {
    function.get::<Call>(inst).is_some_and(|call| call.tail == Some(TailKind::MustTail))
}
