//! Returns and branches.

use super::rules::{Checked, pointer, require, value_type};
use crate::ir::{BlockId, FunctionRef, Type, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{Field, OpCode, Operands, RemapClone, Successor};

/// Returns to the caller.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "ret", class = terminator, returns(value), effects(pinned), syntax = custom)]
#[non_exhaustive]
pub struct Ret {
    /// The result, unless the function returns `void`.
    pub value: Option<Value>,
}

/// Goes to one block, or to one of two.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "br", class = terminator, effects(pinned), check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct Br {
    /// Where to.
    pub branch: Branch,
}

/// The forms of `br`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum Branch {
    /// Unconditional.
    Always(Successor),
    /// Conditional.
    If {
        /// An `i1`.
        condition: Value,
        /// Where to go if it is true.
        if_true: Successor,
        /// Where to go if it is false.
        if_false: Successor,
    },
}

impl Br {
    /// An unconditional branch.
    #[inline]
    pub fn to(block: BlockId) -> Self {
        Self::new(Branch::Always(Successor(block)))
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        require(
            self.operands().all(|condition| function.type_of(condition) == TypeId::I1),
            "the condition must be an `i1`",
        )
    }
}

/// Goes to the block that belongs to an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "switch", class = terminator, effects(pinned), check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct Switch {
    /// The integer.
    pub value: Value,
    /// Where to go if no case has it.
    pub default: Successor,
    /// The cases, no two with one value.
    pub cases: List<Case, 2>,
}

/// A case of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct Case {
    /// An integer constant.
    pub value: Value,
    /// Where to go.
    pub target: Successor,
}

impl Case {
    /// `value, label target`
    #[inline]
    pub fn new(value: Value, target: BlockId) -> Self {
        Self { value, target: Successor(target) }
    }
}

impl Switch {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        require(matches!(value_type(function, self.value), Type::Int(_)), "the value must be an integer")?;
        let mut values: Vec<Value> = self.cases.iter().map(|case| case.value).collect();
        let fits = |&case: &Value| {
            function.module().integer(case).is_some() && function.type_of(case) == function.type_of(self.value)
        };
        require(values.iter().all(fits), "every case must be a constant of the value's type")?;
        values.sort_unstable();
        require(values.windows(2).all(|pair| pair[0] != pair[1]), "two cases have the same value")
    }
}

/// Goes to the block that a `blockaddress` names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "indirectbr", class = terminator, effects(pinned), check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct IndirectBr {
    /// The address.
    pub address: Value,
    /// Every block that it may name.
    pub targets: List<Successor>,
}

impl IndirectBr {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        pointer(function, self.address)
    }
}

/// Is never reached.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "unreachable", class = terminator, no_return, effects(pinned), syntax = "")]
#[inst(bitcode = operands(15))]
#[non_exhaustive]
pub struct Unreachable {}
