//! Containers that know nothing of IR.

pub(crate) mod column;
pub(crate) mod intern;
pub(crate) mod list;
pub(crate) mod order;
pub(crate) mod side_table;

/// Moves the items to a vector with no room to spare, and leaves `items` its capacity to be filled again.
pub(crate) fn take_exact<T>(items: &mut Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(items.len());
    exact.append(items);
    exact
}
