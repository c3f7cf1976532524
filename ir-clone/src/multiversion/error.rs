//! Why a function gets no versions.

use ir_core::FunctionId;

use crate::CloneError;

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
    /// It is variadic, and cannot be an ifunc.
    #[error("it is variadic, and its dispatcher cannot be an ifunc")]
    Variadic,
    /// With the new features, a vector or a float would travel in other registers than its callers, or a function that
    /// it calls and that is not copied, expect.
    #[error("it takes, returns or passes a vector or a float that the new features move to other registers")]
    Registers,
}
