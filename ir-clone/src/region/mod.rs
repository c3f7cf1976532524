//! Copying part of a function: blocks, the start of a block onto an edge, loops and their iterations.
//!
//! | To | Use |
//! |---|---|
//! | Peel loops | [`peel_loop`], [`peel_innermost_loops`] |
//! | Unroll loops | [`unroll_loop`], [`unroll_loops`] |
//! | Have two versions of loops | [`version_loops`]; [`clone_loop_with_preheader`] for one, with your analyses kept right |
//! | Copy the start of a block onto an edge | [`duplicate_onto_edge`] |
//! | Copy any blocks, and connect them yourself | [`Cloner::clone_blocks`](crate::Cloner::clone_blocks), [`extend_exit_phis`], [`SourceAtoms`] |
//! | Give new alias scopes to code that you copied yourself | [`declared_scopes`], [`RenewedScopes`] |
//!
//! A transform that connects its copy first puts the region in LCSSA form: values leave it only through phis in its
//! exit blocks. Each copy then needs one more entry in each of those phis, and no other SSA repair.

mod atoms;
mod blocks;
mod check;
mod edge;
mod error;
mod iteration;
mod loops;
mod peel;
mod properties;
mod renew;
mod scopes;
mod unroll;
mod version;

use hashbrown::HashSet;
use ir_core::{BlockId, Body, InstId};

pub use atoms::SourceAtoms;
pub use blocks::extend_exit_phis;
pub use edge::{DuplicatedEdge, duplicate_onto_edge};
pub use error::RegionError;
pub(crate) use iteration::may_have_loops;
pub use loops::{ClonedLoop, clone_loop_with_preheader};
pub use peel::{PeelOptions, PeelReport, PeeledLoop, peel_innermost_loops, peel_loop};
pub(crate) use scopes::new_alias_node;
pub use scopes::{RenewedScopes, Span, declared_scopes};
pub use unroll::{UnrollOptions, UnrollReport, UnrolledLoop, unroll_loop, unroll_loops};
pub use version::{VersionReport, VersionedLoop, version_loops};

/// An ordered set of blocks of one function. A loop's header comes first.
struct Region {
    blocks: Vec<BlockId>,
    members: HashSet<BlockId>,
}

impl Region {
    fn new(blocks: impl IntoIterator<Item = BlockId>) -> Self {
        let mut members = HashSet::new();
        Self { blocks: blocks.into_iter().filter(|&block| members.insert(block)).collect(), members }
    }

    fn contains(&self, block: BlockId) -> bool {
        self.members.contains(&block)
    }

    fn insts<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = InstId> + Clone {
        self.blocks.iter().flat_map(|&block| body.block_insts(block))
    }
}
