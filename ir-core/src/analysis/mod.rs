//! Facts worked out from a function or a module.

pub mod assembly;
mod call_graph;
mod cfg;
mod comdat_locals;
mod data_layout;
mod dead;
mod dominators;
mod equality;
pub(crate) mod graph;
mod instrumentation;
mod loops;
mod pointers;
pub mod references;
mod subtarget;
mod tree;
mod use_dominance;
mod value_key;

pub use call_graph::CallGraph;
pub use cfg::Cfg;
pub use data_layout::{DataLayout, DataLayoutError, LayoutError, TypeLayout};
pub use dominators::DomTree;
pub use equality::{Aspect, Difference, DifferenceSite, compare_functions};
pub use loops::{LoopId, Loops};
// It edits, but users know it by this path.
pub use crate::edit::SsaUpdater;
pub use subtarget::Subtarget;
pub use use_dominance::UseDominance;
pub use value_key::ValueKey;
