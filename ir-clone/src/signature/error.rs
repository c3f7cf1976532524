//! Why a signature stays as it is.

use ir_core::analysis::{DataLayoutError, LayoutError};
use ir_core::{FunctionId, FunctionRef, Opcode};

/// A function whose signature cannot change as asked. It is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot change the signature of @{name}: {reason}")]
#[non_exhaustive]
pub struct SignatureError {
    /// The function.
    pub function: FunctionId,
    /// Its name, for messages.
    pub name: String,
    /// Why not.
    pub reason: Reason,
}

impl SignatureError {
    pub(super) fn new(function: FunctionRef<'_>, reason: Reason) -> Self {
        Self { function: function.id(), name: function.name().to_string(), reason }
    }
}

/// The rule that a change would break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// There is no body to change.
    #[error("it is a declaration")]
    Declaration,
    /// Calls may reach another definition, which has the old signature.
    #[error("it is interposable: the linker may replace it with another definition")]
    Interposable,
    /// Its assembly finds the arguments where the old signature put them.
    #[error("it is naked, so its assembly depends on where its arguments are")]
    Naked,
    /// It is an interrupt handler, or its convention gives each argument a fixed meaning or register.
    #[error("its calling convention fixes its signature")]
    FixedByConvention,
    /// It is a returned-continuation or async coroutine, whose lowering reads the signature.
    #[error("its kind of coroutine fixes its signature")]
    FixedByCoroutine,
    /// It has an `inalloca` or `preallocated` parameter.
    #[error("its callers lay out its arguments in memory, with `inalloca` or `preallocated`")]
    ArgumentsInMemory,
    /// It is a coroutine that is not split yet, or returns what `llvm.experimental.deoptimize` gives.
    #[error("its returns belong to a coroutine or to a deoptimisation, so its result cannot be converted")]
    FixedResult,
    /// A forwarder could not pass on the variadic arguments.
    #[error("it is variadic, and would need a forwarder since {0}")]
    Variadic(Exposure),
    /// The second return would go to a forwarder's frame that is gone.
    #[error("it returns twice, and would need a forwarder since {0}")]
    ReturnsTwice(Exposure),
    /// A `musttail` call joins it to a function that does not change in the same way.
    #[error("it is on a `musttail` chain that cannot change together")]
    MustTail,
    /// The parameter at this position is to be removed, and has no replacement.
    #[error("parameter {0} is still used")]
    ParamInUse(usize),
    /// The parameter at this position is `swifterror`, which no other value can stand in for.
    #[error("parameter {0} is `swifterror`, and cannot be replaced")]
    SwiftError(usize),
    /// The new signature breaks the rules of `sret`.
    #[error("an `sret` parameter must be the first or second of a function that returns `void`")]
    StructRet,
    /// A new parameter or the new result has a type such as `label`, `token` or an opaque struct.
    #[error("a function cannot take or return a value of the new type")]
    BadType,
    /// The function whose calls were to be replaced cannot stand for the new parameter.
    #[error("the getter must take no arguments, and return the type of the last new parameter")]
    Getter,
    /// The signature is no longer the one that the change was made for.
    #[error("another change of its signature came first")]
    Stale,
    /// There is no `byval` to undo.
    #[error("it has no `byval` parameter")]
    NoByVal,
    /// Its `byval` arguments hold more scalars than LLVM's back ends can pass in one call.
    #[error("its `byval` arguments hold more scalars than a back end can pass in one call")]
    TooManyScalars,
    /// The target passes arguments in registers only, and has too few.
    #[error("the target cannot pass so many arguments")]
    TooManyParams,
    /// The module's data layout cannot be read.
    #[error(transparent)]
    DataLayout(#[from] DataLayoutError),
    /// The type of a `byval` parameter has no layout.
    #[error("a `byval` argument cannot be copied: {0}")]
    Layout(#[from] LayoutError),
    /// A user's terminator may return and does not say so, or has no way to return the new result.
    #[error("`{0}` cannot return the new result; give it `returns(FIELD)` with an `Option<Value>`, or `no_return`")]
    CustomReturn(Opcode),
    /// `llvm.returnaddress` or its kin would give the forwarder's address or frame, and not the caller's.
    #[error("its return address or its caller's frame is read, and it would need a forwarder since {0}")]
    ReturnAddress(Exposure),
    /// LLVM would make its profile record for the body, which has another address and comdat than the symbol.
    #[error(
        "its profile counters are not lowered yet and belong with its symbol, and it would need a forwarder since {0}"
    )]
    ProfileCounters(Exposure),
}

/// Why the old signature must remain callable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exposure {
    /// Other modules can name the function.
    Exported,
    /// The start-up code, the C library, the back end or assembly calls it by name, even in a whole program.
    EntryPoint,
    /// Something other than a call uses it.
    AddressTaken,
    /// A call assumes another type, convention or `byval` type than it has, depends on its old result, or would
    /// pass a new float or vector in other registers.
    IrregularCall,
}

impl std::fmt::Display for Exposure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Exported => "other modules can call it",
            Self::EntryPoint => "it is called by name from outside the IR",
            Self::AddressTaken => "its address is taken",
            Self::IrregularCall => "a call of it cannot be rebuilt",
        })
    }
}
