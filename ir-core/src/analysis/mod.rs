//! Facts worked out from a function or a module.

mod data_layout;

pub use data_layout::{DataLayout, DataLayoutError, LayoutError, TypeLayout};
