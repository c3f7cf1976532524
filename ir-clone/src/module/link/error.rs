//! What stops a link, and what does not.

use ir_core::{ParseError, ReleaseError, VerifyErrors};

use crate::error::CloneError;

/// Why modules were not linked. Each input is called by the name that it was added with.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// A symbol has two strong definitions.
    #[error("@{name} is defined in both {first} and {second}")]
    #[non_exhaustive]
    MultiplyDefined {
        /// The symbol.
        name: String,
        /// The input that defines it first.
        first: String,
        /// The later input.
        second: String,
    },
    /// Two comdats of one name break the rule of their kind.
    #[error("the comdat ${name} of {second} does not go with that of {first}: {reason}")]
    #[non_exhaustive]
    Comdat {
        /// The comdat.
        name: String,
        /// The input that has it first.
        first: String,
        /// The later input.
        second: String,
        /// The rule.
        reason: &'static str,
    },
    /// A label of an input's assembly would meet another meaning of its name in the result, whose assembly is one text.
    #[error("cannot link {input}: its assembly defines `{name}`, but {reason}")]
    #[non_exhaustive]
    Assembly {
        /// The input.
        input: String,
        /// The label.
        name: String,
        /// What it would meet.
        reason: String,
    },
    /// The target, a module flag or a symbol of an input does not go with those of the others.
    #[error("cannot link {input}: {reason}")]
    #[non_exhaustive]
    Clash {
        /// The input.
        input: String,
        /// What is in the way.
        reason: CloneError,
    },
    /// An input has an old form that the newest release among the inputs does not read, and that is not upgraded here.
    #[error("cannot link {input}: {reason}; pass its bitcode through `opt` of the newer release first")]
    #[non_exhaustive]
    TooOld {
        /// The input.
        input: String,
        /// The form.
        reason: ReleaseError,
    },
    /// A file cannot be read, or the part of it that is needed is damaged.
    #[error("cannot read {input}: {message}")]
    #[non_exhaustive]
    Unreadable {
        /// The input.
        input: String,
        /// What the system or the reader says.
        message: String,
    },
    /// A file of text does not parse.
    #[error(transparent)]
    Syntax(ParseError),
    /// The part of a file that is needed is not valid.
    #[error("{input} is not valid:\n{message}")]
    #[non_exhaustive]
    Invalid {
        /// The input.
        input: String,
        /// What the verifier says.
        message: String,
    },
    /// A member of an archive is machine code, or something else that is no bitcode.
    #[error("{input} holds machine code or other data and no bitcode, so the result would lack it")]
    #[non_exhaustive]
    MachineCode {
        /// The archive and its member.
        input: String,
    },
}

impl LinkError {
    pub(super) fn clash(input: &str, reason: CloneError) -> Self {
        Self::Clash { input: input.into(), reason }
    }

    pub(super) fn invalid(input: &str, faults: VerifyErrors) -> Self {
        Self::Invalid { input: input.into(), message: faults.to_string() }
    }

    pub(super) fn unreadable(input: &str, error: impl ToString) -> Self {
        Self::Unreadable { input: input.into(), message: error.to_string() }
    }
}

/// Something that an input states otherwise than the result does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkWarning {
    /// The input.
    pub input: String,
    /// What differs.
    pub message: String,
}

impl std::fmt::Display for LinkWarning {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.input, self.message)
    }
}
