//! What LLVM defines, as tables. Each fact stands here once, and nothing here imports from the rest of the crate.
//!
//! Every column of a table is mandatory, so an incomplete entry does not compile.
