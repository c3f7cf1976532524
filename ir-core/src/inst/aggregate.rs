//! Operations on the members of structs and arrays.

use super::rules::{Checked, require};
use crate::ir::{FunctionRef, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{OpCode, Operands, RemapClone, ResultType, TypeError};

/// Reads one member.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "extractvalue", class = aggregate, pure, result = computed_by(Self::result), syntax = custom)]
#[non_exhaustive]
pub struct ExtractValue {
    /// The struct or array.
    pub aggregate: Value,
    /// The path to the member.
    pub indices: List<u32>,
}

impl ExtractValue {
    fn result(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        member_type(function, self.aggregate, &self.indices).map(ResultType::Known)
    }
}

/// Replaces one member.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "insertvalue", class = aggregate, pure, result = type_of(aggregate), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct InsertValue {
    /// The struct or array.
    pub aggregate: Value,
    /// The new value of the member.
    pub element: Value,
    /// The path to the member.
    pub indices: List<u32>,
}

impl InsertValue {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        let wanted = member_type(function, self.aggregate, &self.indices)?;
        require(wanted == function.type_of(self.element), "the element must have the type of the member")
    }
}

fn member_type(function: FunctionRef<'_>, aggregate: Value, indices: &[u32]) -> Result<TypeId, TypeError> {
    require(!indices.is_empty(), "there must be an index")?;
    let step = |ty, index: &u32| Some(function.module().ty(ty)).filter(|ty| ty.is_aggregate())?.member((*index).into());
    indices
        .iter()
        .try_fold(function.type_of(aggregate), step)
        .ok_or_else(|| TypeError::new("the indices name no member of the aggregate"))
}
