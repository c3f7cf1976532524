//! A function's interface to its callers, the linker and the target, which several transforms must preserve.

pub(crate) mod byval_copy;
pub(crate) mod call_counts;
pub(crate) mod caller_frame;
pub(crate) mod counters;
pub(crate) mod entry_point;
pub(crate) mod identity;
pub(crate) mod params;
pub(crate) mod target;
pub(crate) mod weaken;
