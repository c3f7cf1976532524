//! The error of a refused edit.

use crate::ir::{BlockId, FunctionRef, InstId, Value, ValueKind};
use crate::traits::TypeError;

/// Why an edit was refused. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// Another global has this name.
    #[error("the name @{0} is taken")]
    NameTaken(String),
    /// The function or variable with this name has another type than the one asked for.
    #[error("@{0} already has another type")]
    OtherType(String),
    /// A global to be erased, or to lose its definition, is needed by one that stays.
    #[error("@{global} is still used by @{user}")]
    #[non_exhaustive]
    GlobalInUse {
        /// The name of the one to be erased.
        global: String,
        /// The name of its user.
        user: String,
    },
    /// A result or a parameter to be removed is used by an instruction that stays.
    #[error("{message}")]
    #[non_exhaustive]
    ValueInUse {
        /// What was to be removed.
        value: Value,
        /// Its user.
        user: InstId,
        /// The error's text, which names the value, the user and their function.
        message: String,
    },
    /// A block to be erased is a successor of a block that stays, or its address is in use.
    #[error("{message}")]
    #[non_exhaustive]
    BlockInUse {
        /// What was to be erased.
        block: BlockId,
        /// The error's text, which names the block and its function.
        message: String,
    },
    /// An edge cannot take a block: it leads to an exception pad, or leaves an `indirectbr`.
    #[error("an edge to an exception pad or from an `indirectbr` cannot be split")]
    UnsplittableEdge,
    /// The function has something with which the edit would not be right. The text says what.
    #[error("{0}")]
    Unsupported(&'static str),
    /// An instruction breaks a rule of its own.
    #[error(transparent)]
    Type(#[from] TypeError),
}

impl EditError {
    /// The error for a value that an instruction of this function uses.
    #[cold]
    pub fn value_in_use(function: FunctionRef<'_>, value: Value, user: InstId) -> Self {
        let [used, using] = [value, user.into()].map(|value| describe(function, value));
        let message = format!("{used} is still used by {using} in @{}; replace its uses first", function.name());
        Self::ValueInUse { value, user, message }
    }

    #[cold]
    pub(crate) fn block_in_use(function: FunctionRef<'_>, block: BlockId) -> Self {
        let name = function.block_name(block);
        let which = if name.is_empty() { format!("an unnamed block ({block:?})") } else { format!("%{name}") };
        let message =
            format!("{which} in @{} is still a successor of another block, or its address is in use", function.name());
        Self::BlockInUse { block, message }
    }
}

/// An unnamed value is shown by its id. Its number would take a walk of the function, and a pass may try to erase
/// every instruction.
fn describe(function: FunctionRef<'_>, value: Value) -> String {
    match value.kind() {
        _ if !function.name_of(value).is_empty() => format!("%{}", function.name_of(value)),
        ValueKind::Inst(inst) if function.has_inst(inst) => {
            format!("the `{}` ({inst:?})", function.inst(inst).opcode())
        }
        _ => format!("an unnamed value ({value:?})"),
    }
}
