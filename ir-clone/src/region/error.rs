//! Why part of a function is not copied.

use ir_core::{BlockId, InstId};

use crate::budget::Limit;
use crate::error::CloneError;

/// Why blocks, an edge or a loop were refused. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegionError {
    /// The map lacks an entry or has one of the wrong type, or the function cannot be changed.
    #[error(transparent)]
    Clone(#[from] CloneError),
    /// This instruction must not be copied.
    #[error("it has a `noduplicate` call")]
    NoDuplicate(InstId),
    /// Threads that run this instruction together would diverge between it and its copy.
    #[error("it has a `convergent` operation, which a copy would put under a new condition")]
    Convergent(InstId),
    /// This `alloca` or call of `llvm.localescape` is part of the frame only while it is in the entry block.
    #[error("it sets up the frame, which only the entry block can do")]
    EntryOnly(InstId),
    /// This call must stay with its `ret` (`musttail`, `llvm.experimental.deoptimize`) or its `preallocated` setup.
    #[error("it has a call that cannot be separated from its `ret` or its `preallocated` setup")]
    Inseparable(InstId),
    /// An `indirectbr` or assembly jumps to the address of this block, which no copy shares.
    #[error("one of its blocks is jumped to by its address, which would not lead to a copy")]
    AddressTaken(BlockId),
    /// This result is used beyond the copied code, and no phi can merge it with its copy: a token, or an
    /// `alloca` that its users must name directly.
    #[error("a token or a special `alloca` is used after it, where no phi can merge it with its copy")]
    Unmergeable(InstId),
    /// This block is an exception pad, so no other block can be put on the edges to it.
    #[error("it starts at an exception pad, which only unwinding may enter")]
    ExceptionPad(BlockId),
    /// The instruction to stop at is a phi, or is not in the block that the edge leads to.
    #[error("the copy must stop at an instruction of the edge's target, after its phis")]
    BadStop(InstId),
    /// No other edge that can be taken leads to this block, so the original would be dead.
    #[error("no other edge leads to the block, so there is nothing to keep the original for")]
    OnlyEdge(BlockId),
    /// The condition that chooses between a loop and its copy is not an `i1`, or is not computed before the loop.
    #[error("the condition must be an `i1` that is known before the loop")]
    BadCondition,
    /// This block is not the header of a loop.
    #[error("the block is not the header of a loop")]
    NotAHeader(BlockId),
    /// The loop is inside another that the same request takes.
    #[error("it is inside another loop that was asked for")]
    Nested,
    /// The loop cannot be unrolled fully, as no constant bounds its trip count.
    #[error("no constant bounds its trip count")]
    NoTripCount,
    /// The loop's header may run more often than this, which is the limit that the options set.
    #[error("its trip count may be over {0}")]
    TooManyTrips(usize),
    /// The loop's `!llvm.loop` forbids unrolling. LLVM also marks a loop so when it has unrolled or vectorised it.
    #[error("its `!llvm.loop` forbids unrolling")]
    UnrollDisabled,
    /// The options leave it to the loop's `!llvm.loop` to ask for unrolling, and that does not.
    #[error("it has no hint to unroll")]
    NoUnrollHint,
    /// So many levels of the nest have been unrolled that the rest is left for another call.
    #[error("too many levels of its nest have been unrolled in one run")]
    TooDeep,
    /// The copies would have more instructions than a function can hold.
    #[error("so many copies would not fit in one function")]
    TooLarge,
    /// There is no budget left for the copies.
    #[error(transparent)]
    Limit(#[from] Limit),
}
