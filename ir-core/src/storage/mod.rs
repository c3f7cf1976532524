//! Containers that know nothing of IR.

pub(crate) mod intern;
pub(crate) mod list;
pub(crate) mod order;
pub(crate) mod side_table;
