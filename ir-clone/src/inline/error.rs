//! Why a call is not inlined.

use crate::budget::Limit;

/// Why a call cannot be inlined. The module is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum InlineError {
    /// The result would be wrong, or no valid IR.
    #[error(transparent)]
    Illegal(#[from] Illegal),
    /// A rule that [`InlineOptions::ignore`](super::InlineOptions::ignore) lifts.
    #[error(transparent)]
    Policy(#[from] Policy),
    /// The callee is too large, or [`inline_calls`](super::inline_calls) has no budget left for it.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// [`flatten`](super::flatten()) met a call of a function that it is still inlining.
    #[error("the call is recursive")]
    Recursive,
}

macro_rules! reasons {
    ($(#[$doc:meta])* pub enum $name:ident { $($variant:ident as $word:literal => $message:tt,)* }) => {
        reasons! { $(#[$doc])* pub enum $name { $($variant => $message,)* } }

        #[cfg(feature = "cli")]
        impl $name {
            /// Each with its word on the command line, and its message.
            pub(crate) const ALL: &[(Self, &str, &str)] = &[$((Self::$variant, $word, $message)),*];
        }
    };
    ($(#[$doc:meta])* pub enum $name:ident { $($variant:ident => $message:tt,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("Because ", $message, ".")] #[error($message)] $variant,)*
        }
    };
}

reasons! {
    /// What makes inlining wrong, whatever the options.
    pub enum Illegal {
        NotACall => "the instruction is no `call` or `invoke`, and has no `CallBase`",
        Indirect => "the call is indirect",
        Declaration => "the callee is a declaration",
        SignatureMismatch => "the call assumes another signature or calling convention than the callee has",
        Personality => "caller and callee handle exceptions in different ways",
        GarbageCollector => "caller and callee have different garbage collectors",
        UnknownBundle => "the call has an operand bundle whose meaning would be lost",
        MissingConvergenceToken => "the callee needs a convergence token, and the call gives none",
        MixedConvergence => "only one of caller and callee controls its convergent calls with tokens",
        VaStart => "the callee reads its variadic arguments with `va_start`",
        BlockAddress => "the callee has an `indirectbr`, or the address of one of its blocks is taken",
        FrameEscapes => "the callee lets other functions reach into its frame",
        ReturnsTwice => "the callee calls a function that returns twice",
        Naked => "the callee is naked, or must stay a function for `llvm.icall.branch.funnel`",
        UnsplitCoroutine => "the callee is a coroutine that is not split yet",
        UsesComdatLocal => "the callee uses a local symbol of its comdat, which the linker may discard",
        ByVal => "no stack slot can hold the copy of a `byval` argument",
        PadInFunclet => "the personality does not allow the callee's handlers inside the funclet of the call",
        DynamicAllocaInFunclets => "funclets cannot give back the stack of the callee's dynamic `alloca`s on unwinding",
        UncatchableUnwind => "the callee has a custom instruction that may unwind, and cannot be made an `invoke`",
        DynamicAllocaInCoroutine => "the callee has a dynamic `alloca`, which the frame of a coroutine cannot hold",
        DataLayout => "the module's data layout is not valid",
        UnknownExit => "the callee has a custom terminator with no successor that says neither `returns` nor `no_return`",
        MissingGlue => "a custom call or return may do more than LLVM's, and has no `glue` that keeps it; add that, or `effects()` if it does no more",
    }
}

reasons! {
    /// A reason not to inline that the user may override.
    pub enum Policy {
        Interposable as "interposable" => "the linker may replace the callee with another definition",
        NoInline as "noinline" => "the callee or the call is `noinline`",
        NoIpa as "noipa" => "the callee is `noipa`",
        TargetFeatures as "target-features" => "the callee is built for other target features than the caller",
        Instrumentation as "instrumentation" => "caller and callee differ in their sanitizers, profiling or return-address signing",
        FloatEnvironment as "float-environment" => "the callee is `strictfp` and the caller is not, or they treat denormals differently",
        NoDuplicate as "noduplicate" => "the callee has a `noduplicate` call, and this is not its only use",
        AttributeAssumptions as "attribute-assumptions" => "the caller's attributes assume what the callee's do not allow, and are not to be merged",
        Builtins as "builtins" => "the callee must not become calls of library routines, and the caller may",
        ProcessorState as "processor-state" => "the call switches streaming mode, or turns on or saves ZA state, and the callee needs that",
        OptimizeNone as "optnone" => "the caller is `optnone`",
        Prologue as "prologue" => "the callee has prologue data that runs as code",
        StackSize as "stack-size" => "the caller is recursive, and the callee's frame is over 1 KiB",
        PendingInstrumentation as "pending-instrumentation" => "LLVM has yet to add entry hooks, profile counters or gcov's, which would then count otherwise",
        ReturnAddress as "return-address" => "the callee reads its return address or its caller's frame",
    }
}
