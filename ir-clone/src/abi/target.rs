//! Facts about the target of a module.

use ir_core::spec::targets::Triple;
use ir_core::{Module, Type};

pub(crate) fn triple(module: &Module) -> Triple<'_> {
    Triple::new(&module.target_triple)
}

/// The width of a scalar, where no data layout is at hand to give that of a pointer.
pub(crate) fn lane_bits(lane: &Type) -> u64 {
    lane.scalar_bits().map_or(64, u64::from)
}
