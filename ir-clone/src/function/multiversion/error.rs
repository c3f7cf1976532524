//! Why a function gets no versions.

use ir_core::FunctionId;

use crate::error::CloneError;

/// Why nothing was done. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MultiversionError {
    /// A set is empty, or has a word that does not turn a feature on.
    #[error("`{0}` is no list of features to turn on, such as `+avx2,+fma`")]
    BadSet(String),
    /// The built-in test does not know this feature.
    #[error("there is no test for the feature `{0}`; there is one for {known}", known = super::cpuid::known_features())]
    UnknownFeature(String),
    /// One of the functions cannot have versions.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// A function that cannot have versions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot multiversion @{name}: {obstacle}")]
#[non_exhaustive]
pub struct Refusal {
    /// The function.
    pub function: FunctionId,
    /// Its name, for messages.
    pub name: String,
    /// Why not.
    pub obstacle: Obstacle,
}

/// What keeps a function from having versions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// The module's triple is not x86-64, and no test was given.
    #[error("the built-in test for features needs a module whose triple is x86-64")]
    NoTest,
    /// It cannot be copied.
    #[error(transparent)]
    Copy(#[from] CloneError),
    /// It is `available_externally`.
    #[error("its definition is another module's")]
    DefinedElsewhere,
    /// It is naked, a kernel, a handler of interrupts or a coroutine, returns twice, takes a convergence token, or has
    /// its arguments laid out by its callers.
    #[error("it is entered in a way that a dispatcher cannot pass on")]
    SpecialEntry,
    /// It is variadic and not an ifunc, and its dispatcher cannot jump to a version: the target is not x86-64, it has a
    /// `byval` parameter, or MemorySanitizer is to instrument it.
    #[error(
        "it is variadic, and a dispatcher passes such arguments on only for x86-64, with no `byval` and no MemorySanitizer"
    )]
    Variadic,
    /// With the new features, a vector or a float would travel in other registers than its callers, or a function that
    /// it calls and that is not copied, expect. Or one of those calls would keep other registers, as under
    /// `preserve_allcc`.
    #[error("it takes, returns, passes or saves a vector or a float that the new features move to other registers")]
    Registers,
    /// `llvm.returnaddress` or its kin would see the dispatcher: that cannot jump to a version, as the function has a
    /// `byval` parameter or the target is neither x86-64 nor AArch64. Or the function is `alwaysinline`.
    #[error("its return address or its caller's frame is read, and a dispatcher would change that")]
    ReturnAddress,
    /// Its profile record is still to be made, and would have the address of a version.
    #[error("its profile counters are not lowered yet, and value profiling would not know its dispatcher's address")]
    ValueProfile,
}
