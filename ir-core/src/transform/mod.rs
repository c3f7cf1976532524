//! What is built on editing: folding, casts, constant expressions, patterns, the passes, and lowering users' instructions.

mod casts;
mod const_exprs;
pub(crate) mod fold;
pub mod lower;
pub mod passes;
pub mod pattern;
mod ranges;
