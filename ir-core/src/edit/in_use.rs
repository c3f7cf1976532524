//! Saying what still uses a value or a block.
//!
//! `EditError::ValueInUse` and `BlockInUse` hold only ids, and code matches on them field by field, so they can gain
//! none. Each thread therefore keeps the words for its latest such error. Any other is shown by its ids.

use std::cell::RefCell;
use std::fmt;

use super::EditError;
use crate::ir::{BlockId, FunctionRef, InstId, Value, ValueKind};

thread_local! {
    static LATEST: RefCell<Option<(EditError, String)>> = const { RefCell::new(None) };
}

fn remembered(error: EditError, words: String) -> EditError {
    LATEST.set(Some((error.clone(), words)));
    error
}

fn show(error: &EditError, by_ids: fmt::Arguments<'_>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let words = LATEST.try_with(|latest| latest.borrow().clone()).ok().flatten();
    match words.filter(|(latest, _)| latest == error) {
        Some((_, words)) => formatter.write_str(&words),
        None => formatter.write_fmt(by_ids),
    }
}

pub(super) fn show_value(&value: &Value, &user: &InstId, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let by_ids = format_args!("{value:?} is still used by {user:?}; replace its uses first");
    show(&EditError::ValueInUse { value, user }, by_ids, formatter)
}

pub(super) fn show_block(&block: &BlockId, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let by_ids = format_args!("{block:?} is still a successor of another block, or its address is in use");
    show(&EditError::BlockInUse(block), by_ids, formatter)
}

/// The error for a value that an instruction of this function uses.
#[cold]
pub fn value_in_use(function: FunctionRef<'_>, value: Value, user: InstId) -> EditError {
    let [used, using] = [value, user.into()].map(|value| value_words(function, value));
    let words = format!("{used} is still used by {using} in @{}; replace its uses first", function.name());
    remembered(EditError::ValueInUse { value, user }, words)
}

#[cold]
pub(super) fn block_in_use(function: FunctionRef<'_>, block: BlockId) -> EditError {
    let (name, place) = (function.block_name(block), function.name());
    let which = if name.is_empty() { format!("an unnamed block ({block:?})") } else { format!("%{name}") };
    let words = format!("{which} in @{place} is still a successor of another block, or its address is in use");
    remembered(EditError::BlockInUse(block), words)
}

/// It gives no number to what has no name. That takes a pass over the function, and a pass may try to erase everything.
fn value_words(function: FunctionRef<'_>, value: Value) -> String {
    match value.kind() {
        _ if !function.name_of(value).is_empty() => format!("%{}", function.name_of(value)),
        ValueKind::Inst(inst) if function.has_inst(inst) => {
            format!("the `{}` ({inst:?})", function.inst(inst).opcode())
        }
        _ => format!("an unnamed value ({value:?})"),
    }
}
