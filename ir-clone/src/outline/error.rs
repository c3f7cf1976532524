//! Why a region is not outlined.

use ir_core::{BlockId, InstId, Value};

/// Why blocks or a loop were refused. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutlineError {
    /// The list of blocks is empty.
    #[error("no block was given")]
    Empty,
    /// No path from the function's entry leads to this block.
    #[error("one of its blocks can never run")]
    Unreachable(BlockId),
    /// An edge from outside leads to this block, which is not the header.
    #[error("it has more than one entry")]
    SecondEntry(BlockId),
    /// The header is an exception pad.
    #[error("it starts at an exception pad, which only unwinding may enter")]
    ExceptionPad(BlockId),
    /// The address of this block is taken, or its terminator jumps to an address.
    #[error("it has a block whose address is taken, or a jump to an address, and those cannot cross functions")]
    BlockAddress(BlockId),
    /// The function has this attribute, such as `naked` or `presplitcoroutine`.
    #[error("its function is `{0}`, so its code must stay in it")]
    Attribute(String),
    /// The function has a `gc` strategy.
    #[error("its function has a garbage collector, which would not find the pointers that cross to a new frame")]
    GarbageCollector,
    /// The function will be instrumented by gcov's pass.
    #[error("gcov has yet to instrument its function, and would count other lines")]
    Gcov,
    /// The record of the function's profile counters would be wrong if another function held some of them.
    #[error("its function has profile counters that no other function can hold")]
    ProfileCounters,
    /// The target has no calls from this function, or none under a convention that a new function can have.
    #[error("its function cannot call an ordinary function on this target")]
    NoCalls,
    /// This instruction works on its function's own frame, arguments or registers.
    #[error("it has {what}, which must stay in its own frame")]
    NeedsFrame {
        /// The instruction.
        inst: InstId,
        /// What it is, as in "a `musttail` call".
        what: String,
    },
    /// This `alloca` may be in use after the region, or this call of `llvm.stacksave` or `llvm.stackrestore` has its
    /// partner outside.
    #[error("it changes the stack pointer, and does not restore it on every way out")]
    Stack(InstId),
    /// This instruction is a funclet's pad or leads to one, or may fault into one.
    #[error("it has funclets or unwinds to one, and those share their function's frame")]
    Funclet(InstId),
    /// This `landingpad` is entered for a cleanup, and the code that resumes the exception may be outside the region.
    #[error("an exception that lands in it for a cleanup may be resumed outside it, which no frame can do for another")]
    ExceptionInFlight(InstId),
    /// This `landingpad` does not give the usual pair of a pointer and a selector.
    #[error("it has or unwinds to a `landingpad` whose result is not a pointer and a selector")]
    LandingPadType(InstId),
    /// This operation is convergent, in a function that has convergence tokens.
    #[error("it has a convergent operation that is under the control of a token")]
    Convergence(InstId),
    /// This value would cross the boundary, and cannot be passed or returned: a token, or a `swifterror` slot.
    #[error("a value that cannot be passed or returned, such as a token, is used across its boundary")]
    CannotCross(Value),
    /// This value would cross the boundary in memory, and its type cannot be a field of a struct there.
    #[error("a value that cannot be stored in a struct, such as a scalable vector, would cross its boundary in one")]
    CannotStore(Value),
    /// This inline assembly needs a constant, and has an operand that becomes one only through optimisation.
    #[error("it has inline assembly that needs a constant, which would become a parameter")]
    Immediate(InstId),
    /// This terminator of yours declares neither `returns` nor `no_return`.
    #[error("it has a terminator that may or may not return")]
    UnknownExit(InstId),
}
