//! The errors for a value or a block that is still in use.

use super::EditError;
use crate::ir::{BlockId, FunctionRef, InstId, Value, ValueKind};

/// The error for a value that an instruction of this function uses.
#[cold]
pub fn value_in_use(function: FunctionRef<'_>, value: Value, user: InstId) -> EditError {
    let [used, using] = [value, user.into()].map(|value| describe(function, value));
    let message = format!("{used} is still used by {using} in @{}; replace its uses first", function.name());
    EditError::ValueInUse { value, user, message }
}

#[cold]
pub(super) fn block_in_use(function: FunctionRef<'_>, block: BlockId) -> EditError {
    let name = function.block_name(block);
    let which = if name.is_empty() { format!("an unnamed block ({block:?})") } else { format!("%{name}") };
    let message =
        format!("{which} in @{} is still a successor of another block, or its address is in use", function.name());
    EditError::BlockInUse { block, message }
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
