//! What a function's debug records say of its variables, whether they are records or calls of `llvm.dbg.value` and its kin.

use hashbrown::HashMap;
use ir_core::{BlockId, DebugRecord, FunctionRef, Item, MdId, MdKey, MdOperand, RecordKind, Value};
use smallvec::SmallVec;

/// How many variables that stand for one value are described in a new function. The bound keeps many regions linear.
const MAX_PER_VALUE: usize = 16;

/// A `DILocalVariable`, and the call that it was inlined at.
pub(super) type Variable = (MdId, Option<MdId>);

/// One record about a variable.
#[derive(Clone, Copy)]
pub(super) struct Description {
    pub item: Item,
    pub variable: Variable,
    pub expression: MdId,
    /// `None` if it has several, or none.
    pub value: Option<Value>,
    /// Whether `value` is the variable's address, wherever in the function the record is.
    pub is_declaration: bool,
}

impl Description {
    #[inline]
    pub fn of(function: FunctionRef<'_>, item: Item) -> Option<Self> {
        let record = match item {
            Item::Record(record) => function.body().record(record),
            Item::Inst(call) => &function.as_debug_record(call)?,
        };
        let (value, variable, expression, is_declaration) = match record {
            DebugRecord::Variable { kind, value, variable, expression, .. } => {
                (value, *variable, *expression, *kind != RecordKind::Value)
            }
            DebugRecord::Assign(assignment) => (&assignment.value, assignment.variable, assignment.expression, false),
            _ => return None,
        };
        let inlined_at = function.module().node(function.location(item)?).child(MdKey::InlinedAt).map(|call| call.id());
        let value = if let MdOperand::Value(value) = *value { Some(value) } else { None };
        Some(Self { item, variable: (variable, inlined_at), expression, value, is_declaration })
    }
}

#[derive(Default)]
pub(super) struct Variables {
    /// How many records give each variable a value.
    counts: HashMap<Variable, u32>,
    /// The records that may hold throughout a region, each with its block. `finish` moves them to `by_value`.
    candidates: Vec<(Description, BlockId)>,
    by_value: HashMap<Value, SmallVec<[u32; 2]>>,
}

impl Variables {
    #[inline]
    pub fn add(&mut self, description: Description, block: BlockId) {
        let mut is_candidate = description.is_declaration;
        if !description.is_declaration {
            let count = self.counts.entry(description.variable).or_default();
            *count += 1;
            is_candidate = *count == 1;
        }
        if is_candidate && description.value.is_some_and(|value| !value.is_constant()) {
            self.candidates.push((description, block));
        }
    }

    pub fn finish(&mut self) {
        for (index, (description, _)) in (0..).zip(&self.candidates) {
            if let Some(value) = description.value
                && (description.is_declaration || self.counts[&description.variable] == 1)
            {
                let indices = self.by_value.entry(value).or_default();
                indices.extend((indices.len() < MAX_PER_VALUE).then_some(index));
            }
        }
    }

    /// The declarations of the variables at this address, and the records of those that have no other value than this.
    pub fn standing_for(&self, value: Value) -> impl Iterator<Item = &(Description, BlockId)> {
        self.by_value.get(&value).into_iter().flatten().map(|&index| &self.candidates[index as usize])
    }

    /// How many records give a variable a value.
    pub fn count(&self, variable: Variable) -> u32 {
        self.counts.get(&variable).copied().unwrap_or(0)
    }
}
