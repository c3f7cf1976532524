//! Small passes over one function.

mod cse;
mod unreachable;

pub use cse::eliminate_common_subexpressions;
pub use unreachable::remove_unreachable_blocks;
