//! The globals that copied code needs: which they are, and making them in the destination.
//!
//! A `Plan` is made by reading alone, and is where a copy is refused. Materialising it declares every global
//! first and defines them afterwards, so nothing follows the call graph by recursion.

mod compatible;
mod debug_info;
mod flags;
mod global_index;
mod import;
mod linker;
pub(crate) mod lists;
mod materialize;
mod plan;
pub(crate) mod references;
mod resolution;
mod tables;

pub(crate) use ir_core::__private::assembly;
pub use linker::{LinkError, LinkWarning, Linked, Linker};
pub(crate) use references::Extent;
