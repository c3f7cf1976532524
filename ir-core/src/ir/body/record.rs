//! Metadata that can hold a function's own values, and so lives in its body.

use crate::ir::{MdId, Symbol, Value};
use crate::storage::list::ThinList;
use crate::traits::{Field, RemapClone};

/// Metadata as an operand of a call or of a debug record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field, RemapClone)]
#[non_exhaustive]
pub enum MdOperand {
    /// `!0`
    Node(MdId),
    /// `!"text"`
    String(Symbol),
    /// `i32 %x`
    Value(Value),
    /// `!DIArgList(i32 %x, i32 %y)`
    ArgList(ThinList<Value>),
}

keyword_enum! {
    /// What a [`DebugRecord::Variable`] says of its variable.
    pub enum RecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        DeclareValue = "dbg_declare_value",
    }
}

/// A debug record. It sits between instructions and is not one: it never keeps a value alive.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field, RemapClone)]
#[non_exhaustive]
pub enum DebugRecord {
    /// `#dbg_value`, `#dbg_declare` or `#dbg_declare_value`.
    #[non_exhaustive]
    Variable {
        /// Which of them.
        kind: RecordKind,
        /// The value or the address.
        value: MdOperand,
        /// The `DILocalVariable`.
        variable: MdId,
        /// The `DIExpression`.
        expression: MdId,
    },
    /// `#dbg_assign`
    Assign(Box<DebugAssignment>),
    /// `#dbg_label`, with its `DILabel`.
    Label(MdId),
}

impl DebugRecord {
    /// A [`Variable`](Self::Variable) record.
    pub fn variable(kind: RecordKind, value: MdOperand, variable: MdId, expression: MdId) -> Self {
        Self::Variable { kind, value, variable, expression }
    }
}

/// The operands of `#dbg_assign`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct DebugAssignment {
    /// The value assigned.
    pub value: MdOperand,
    /// The `DILocalVariable`.
    pub variable: MdId,
    /// The `DIExpression` of the value.
    pub expression: MdId,
    /// The `DIAssignID` that it shares with the store.
    pub id: MdId,
    /// The address stored to.
    pub address: MdOperand,
    /// The `DIExpression` of the address.
    pub address_expression: MdId,
}

impl DebugAssignment {
    /// An assignment to `variable` by the store with this `DIAssignID`. The value and the address each come with
    /// their `DIExpression`.
    pub fn new(variable: MdId, id: MdId, value: (MdOperand, MdId), address: (MdOperand, MdId)) -> Self {
        Self { value: value.0, variable, expression: value.1, id, address: address.0, address_expression: address.1 }
    }
}
