//! The globals that copied code needs: which they are, and making them in the destination.
//!
//! A `Plan` is made by reading alone, and is where a copy is refused. Materialising it declares every global
//! first and defines them afterwards, so nothing follows the call graph by recursion.

mod definitions;
pub(super) mod materialize;
pub(super) mod plan;
mod source_index;
mod tables;
