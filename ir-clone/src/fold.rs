//! Folding is ir-core's.

pub use ir_core::fold;
use ir_core::{Module, Value};

pub(crate) fn member(module: &mut Module, whole: Value, index: u64) -> Option<Value> {
    module.const_member(whole, index)
}
