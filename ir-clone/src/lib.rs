//! Copy, specialise and inline LLVM functions, and change their signatures.
//!
//! Every transform takes a module that passes `ir_core::verify`, and checks before it edits: a refusal is a
//! typed error, and leaves the module as it was.

mod check;
mod error;
mod fold;
mod function;
mod info;
pub mod inline;
mod into;
mod intrinsics;
mod link;
mod map;
mod module;
mod params;
mod prune;
mod region;
pub mod signature;
mod specialize;

pub use error::CloneError;
pub use fold::fold;
pub use function::{ClonedFunction, clone_function, redirect_calls};
pub use info::ClonedCode;
pub use map::{Cloner, GlobalPolicy, Hooks, MetadataPolicy, Unmapped, ValueMap};
pub use module::{ClonedModule, GlobalMap, Split, clone_module, clone_module_filtered};
pub use region::{
    ClonedLoop, DuplicatedEdge, PeelOptions, PeelReport, PeeledLoop, RegionError, RenewedScopes, SourceAtoms, Span,
    clone_loop_with_preheader, declared_scopes, duplicate_onto_edge, extend_exit_phis, peel_innermost_loops, peel_loop,
    renew_scopes,
};
pub use specialize::{Specialized, check_bindable, clone_function_bound, specialize};
