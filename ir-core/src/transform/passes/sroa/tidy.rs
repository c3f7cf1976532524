//! Folds the conversions that splitting wrote, once promotion has shown their operands.

use crate::edit::FunctionMut;
use crate::inst::{BitCast, ExtractValue, InsertValue, Inst};
use crate::ir::{Body, BodyMark, InstId, Value};
use crate::transform::fold::fold;

/// How many `insertvalue`s are searched for a member: as many as splitting writes for one load.
const MAX_INSERTS: usize = 256;

pub(super) fn fold_since(function: &mut FunctionMut<'_>, start: BodyMark) {
    let new: Vec<InstId> =
        function.insts_since(start).filter(|&id| !matches!(function.inst(id), Inst::Phi(_))).collect();
    for &id in &new {
        let inst = function.inst(id).clone();
        if let Some(value) = undone(function, &inst).or_else(|| fold(function, &inst)) {
            function.replace_and_erase(id, value);
        }
    }
    // Other unused conversions stay, as they may be all that gives a variable its value.
    for &id in new.iter().rev() {
        if function.has_inst(id) && function.get::<InsertValue>(id).is_some() && !function.is_used(id) {
            function.erase(id).expect("it is not used");
        }
    }
}

/// The value that an instruction recovers from those before it.
fn undone(function: &FunctionMut<'_>, inst: &Inst) -> Option<Value> {
    match inst {
        Inst::BitCast(cast) => {
            let first: &BitCast = function.get(cast.value.as_inst()?)?;
            (function.type_of(first.value) == cast.to).then_some(first.value)
        }
        Inst::ExtractValue(read) => inserted_member(function, read),
        _ => None,
    }
}

fn inserted_member(body: &Body, read: &ExtractValue) -> Option<Value> {
    let insert = |value: Value| body.get::<InsertValue>(value.as_inst()?);
    let mut inserts = std::iter::successors(insert(read.aggregate), |later| insert(later.aggregate)).take(MAX_INSERTS);
    let last = inserts.find(|write| write.indices.iter().zip(&read.indices).all(|(left, right)| left == right))?;
    (last.indices.len() == read.indices.len()).then_some(last.element)
}
