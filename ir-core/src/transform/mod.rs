//! What is built on editing: folding, patterns, the clean-up passes, and lowering users' instructions.

pub(crate) mod fold;
pub mod lower;
pub mod passes;
pub mod pattern;
