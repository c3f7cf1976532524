//! The globals that copied code needs: which they are, and making them in the destination.
//!
//! A `Plan` is made by reading alone, and is where a copy is refused. Carrying it out declares every global
//! first and defines them afterwards, so nothing follows the call graph by recursion.

pub(crate) mod assembly;
mod carry_out;
mod compatible;
mod debug_info;
mod flags;
mod global_index;
mod import;
pub(crate) mod lists;
mod plan;
pub(crate) mod references;
mod tables;

pub(crate) use references::Extent;
