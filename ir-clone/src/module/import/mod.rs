//! Importing: copying definitions, or code, with the globals that they need.
//!
//! The *source* is the module that is copied from, and the *destination* the one that is copied into; they may be one.
//! A source global's *twin* is the destination's global with the same symbol. A *table* is a variable that holds the
//! addresses of a function's blocks.
//!
//! 1. `plan` follows the references from what was asked for. From each global's `Need`, the policy and its twin, it
//!    decides an `Action`. It only reads, so this is where a copy is refused.
//! 2. What nothing refers to may be needed too: `structors` adds the constructors of the variables, `assembly` the
//!    module's assembly, and `profile` the records of counters. These have references in turn.
//! 3. `left_behind` refuses a plan that makes two variables of one, and `structors` one that does something twice.
//! 4. `materialize` hands the plan to the mover, and makes local the copies that stay in one module. `register` has
//!    the destination run the constructors.
//!
//! The cost follows what is copied. The first import of a cloner also checks the targets and flags of the two modules,
//! and indexes the source's comdats and lists. The first that copies a variable with state reads all the source's code.

mod assembly;
mod definitions;
mod left_behind;
mod materialize;
mod plan;
mod profile;
mod register;
mod source_index;
mod structors;
mod tables;
