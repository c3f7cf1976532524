//! Small passes that clean up or lower a function or a module, and the steps of [`simplify`] for use in other passes.

mod cse;
mod dce;
mod dead_globals;
mod internalize;
mod lower_switch;
mod mem2reg;
mod memory_intrinsics;
mod reg2mem;
mod rewrite;
mod simplify;
mod sroa;
mod strip_debug;
mod unreachable;

pub use cse::eliminate_common_subexpressions;
pub use dce::eliminate_dead_code;
pub use dead_globals::{Erasable, eliminate_dead_globals};
pub use internalize::internalize;
pub use lower_switch::lower_switches;
pub use mem2reg::{promotable_allocas, promote_allocas};
pub use memory_intrinsics::{lower_memory_intrinsic, lower_memory_intrinsics};
pub use reg2mem::{Demoted, demote_to_stack};
pub use rewrite::{RewriteError, rewrite, rewrite_within};
pub use simplify::{
    FoldedRegion, Simplified, can_merge_into_predecessor, fold_region, fold_terminator, merge_chains, simplify,
    trim_folded_branch,
};
pub use sroa::{Scalarized, scalar_replace_aggregates};
pub use strip_debug::{StripError, strip_debug_info, strip_to_line_tables};
pub use unreachable::remove_unreachable_blocks;
