//! Facts worked out from a function or a module.

pub mod assembly;
mod call_graph;
mod cfg;
mod comdat_locals;
mod constant_data;
pub(crate) mod data_layout;
mod dead;
mod dominators;
mod equality;
mod funclets;
pub(crate) mod graph;
mod induction;
mod instrumentation;
mod loops;
pub(crate) mod memory;
mod operands;
mod pointers;
mod post_dominators;
pub mod references;
mod subtarget;
mod tree;
mod use_dominance;
mod value_key;

pub use call_graph::CallGraph;
pub use cfg::Cfg;
pub use constant_data::GlobalAnnotation;
pub use data_layout::{DataLayout, DataLayoutError, LayoutError, TypeLayout};
pub use dominators::DomTree;
pub(crate) use dominators::DominatorSearch;
pub use equality::{
    Aspect, Difference, DifferenceSite, compare_functions, compare_without_debug_info, structural_hash,
};
pub use funclets::UnwindDests;
pub use induction::{CountedExit, Induction, InductionVariable, TripCount};
pub use loops::{LoopId, Loops};
pub use memory::{AccessSize, LaneAddresses, Lanes, MemoryAccess};
pub use post_dominators::PostDomTree;
// It edits, but users know it by this path.
pub use crate::edit::SsaUpdater;
pub use subtarget::Subtarget;
pub use use_dominance::UseDominance;
pub use value_key::ValueKey;
