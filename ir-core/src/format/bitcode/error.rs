//! The errors of the reader and the writer.

use std::fmt;

use super::stream::read::StreamError;
use crate::format::lto::Refusal;
use crate::format::text::ParseError;
use crate::spec::release::LlvmRelease;

/// Bitcode that cannot be read, or a file that does not hold exactly one module. It displays as the position, the cause
/// and the producer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitcodeError(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    message: String,
    /// The byte offset, and the name of the block that it is in.
    position: Option<(u64, String)>,
    member: Option<String>,
    producer: Option<String>,
}

pub(super) type Read<T> = Result<T, BitcodeError>;

impl BitcodeError {
    #[cold]
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    pub(super) fn at(mut self, offset: u64, part: impl Into<String>) -> Self {
        self.0.position = Some((offset, part.into()));
        self
    }

    pub(super) fn in_member(mut self, name: Option<&str>) -> Self {
        self.0.member = name.map(str::to_owned);
        self
    }

    pub(super) fn written_by(mut self, producer: &str) -> Self {
        self.0.producer = Some(producer.to_owned()).filter(|producer| !producer.is_empty());
        self
    }

    /// What is wrong, without the position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte at which the fault was found, counted from the start of the module's bitcode.
    pub fn offset(&self) -> Option<u64> {
        self.0.position.as_ref().map(|(offset, _)| *offset)
    }

    /// The producer string, such as `LLVM22.1.8`, if reading got that far.
    pub fn producer(&self) -> Option<&str> {
        self.0.producer.as_deref()
    }
}

impl fmt::Display for BitcodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, position, member, producer } = &*self.0;
        member.iter().try_for_each(|member| write!(formatter, "in the member `{member}`: "))?;
        position.iter().try_for_each(|(offset, part)| write!(formatter, "at byte {offset}, in {part}: "))?;
        formatter.write_str(message)?;
        producer.iter().try_for_each(|producer| write!(formatter, " (written by {producer})"))
    }
}

impl std::error::Error for BitcodeError {}

impl From<StreamError> for BitcodeError {
    #[cold]
    fn from(error: StreamError) -> Self {
        Self::new(error)
    }
}

#[cold]
pub(super) fn fail<T>(message: impl fmt::Display) -> Read<T> {
    Err(BitcodeError::new(message))
}

#[inline(always)]
pub(super) fn require(holds: bool, message: &'static str) -> Read<()> {
    if holds { Ok(()) } else { fail(message) }
}

/// The error for a code or an operand that a later release may have given a meaning.
#[cold]
pub(super) fn unknown<T>(what: &str, number: impl Into<u64>) -> Read<T> {
    let (number, newest) = (number.into(), LlvmRelease::NEWEST);
    fail(format_args!("{number} is no known {what}; the file is damaged, or from a release after {newest}"))
}

/// A module that bitcode cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The module has a custom instruction.
    #[error(
        "@{function} has a `{mnemonic}`, and bitcode holds only LLVM's instructions; first expand it into those, or \
         lower it to a call with `ir_core::lower`"
    )]
    #[non_exhaustive]
    CustomInstruction {
        /// The name of the function that has it.
        function: String,
        /// The instruction's mnemonic.
        mnemonic: &'static str,
    },
    /// Something in the module has no record. Most such modules are not valid, and `verify` says where.
    #[error("{0}, which bitcode cannot hold")]
    Unrepresentable(String),
    /// The module needs an LTO summary with parts that this library does not write.
    #[error("no LTO summary can be written, since {0}")]
    NoSummary(&'static str),
}

impl From<Refusal> for Box<WriteError> {
    fn from(Refusal(reason): Refusal) -> Self {
        Self::new(WriteError::NoSummary(reason))
    }
}

pub(super) type Written<T = ()> = Result<T, Box<WriteError>>;

#[cold]
pub(super) fn unrepresentable<T>(what: impl fmt::Display) -> Written<T> {
    Err(Box::new(WriteError::Unrepresentable(what.to_string())))
}

/// Why [`Module::read`](crate::Module::read) failed. The variant is the format that it detected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// LLVM's text.
    #[error(transparent)]
    Text(#[from] ParseError),
    /// Bitcode, an object file or an archive.
    #[error(transparent)]
    Bitcode(#[from] BitcodeError),
    /// A snapshot.
    #[cfg(feature = "serde")]
    #[error(transparent)]
    Snapshot(#[from] crate::format::snapshot::SnapshotError),
}
