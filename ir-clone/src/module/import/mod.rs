//! Importing: copying definitions, or code, with the globals that they need.
//!
//! The *source* is the module that is copied from, and the *destination* the one that is copied into; they may be one.
//! A source global's *twin* is the destination's global with the same symbol. A *table* is a variable that holds the
//! addresses of a function's blocks.
//!
//! 1. `plan` follows the references from what was asked for. From each global's `Need`, the policy and its twin, it
//!    decides an `Action`. It only reads, so this is where a copy is refused.
//! 2. `materialize` hands the plan to the mover, and makes local the copies that stay in one module.
//!
//! The cost follows what is copied. The first import of a cloner also checks the targets and flags of the two modules,
//! and indexes the source's comdats and lists.

mod definitions;
mod materialize;
mod plan;
mod source_index;
mod tables;
