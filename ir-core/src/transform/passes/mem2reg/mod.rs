//! Turning stack slots into values.
//!
//! Each slot is solved by itself, at a cost that follows its accesses and its phis and not the blocks between them.
//! The body is changed in one sweep at the end, so no use index is built.

mod debug;
mod frontiers;
mod reaching;
mod slots;

use frontiers::Nesting;
use reaching::{Join, Solution};
use slots::{Kind, Slots};

use crate::edit::FunctionMut;
use crate::inst::{Alloca, Inst, Phi};
use crate::ir::body::Row;
use crate::ir::{Constant, FunctionRef, InstId, Position, Value};
use crate::storage::side_table::SideTable;

/// A slot whose address was only kept in promoted slots is found by the next round. This bounds such a chain.
const MAX_ROUNDS: usize = 16;

/// Replaces each `alloca` that is only loaded from and stored to by the values that it holds, with phis where they
/// meet. Returns how many `alloca`s it erased.
///
/// The accesses must have one type and not be `volatile`. Lifetime markers go with their slot, and its `#dbg_declare`
/// becomes a `#dbg_value` at each store and phi. A slot stays if any other instruction has its address, a user's too,
/// or if it is written after a call such as `setjmp`.
///
/// A function that [gcov is to count](FunctionRef::awaits_gcov) stays as it is.
///
/// ```
/// use ir_core::{Module, passes::promote_allocas};
///
/// let mut module = Module::parse(
///     "define i32 @f(i1 %c) {
///      entry:
///        %x = alloca i32
///        store i32 1, ptr %x
///        br i1 %c, label %then, label %exit
///      then:
///        store i32 2, ptr %x
///        br label %exit
///      exit:
///        %r = load i32, ptr %x
///        ret i32 %r
///      }",
/// )?;
/// assert_eq!(promote_allocas(&mut module.edit(module.definitions()[0])), 1);
/// assert!(module.to_string().contains("%x = phi i32 [ 1, %entry ], [ 2, %then ]\n  ret i32 %x"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("mem2reg", "PromoteMemToReg"))]
pub fn promote_allocas(function: &mut FunctionMut<'_>) -> usize {
    let function = &mut *function.keep_attrs();
    let Some(nesting) = &nesting_for_slots(function.view()) else { return 0 };
    let mut promoted = 0;
    for _ in 0..MAX_ROUNDS {
        let Some(mut slots) = Slots::find(function.view(), nesting) else { break };
        promoted += slots.promotable().count();
        promote(function, &mut slots, nesting);
        if !slots.held_an_address() {
            break;
        }
    }
    promoted
}

/// The `alloca`s that [`promote_allocas`] would erase first. One whose address only those hold is not among them.
#[doc(alias = "isAllocaPromotable")]
pub fn promotable_allocas(function: FunctionRef<'_>) -> Vec<InstId> {
    let slots = nesting_for_slots(function).and_then(|nesting| Slots::find(function, &nesting));
    slots.map_or_else(Vec::new, |slots| slots.promotable().map(|slot| slot.alloca).collect())
}

/// `None` for a function with no `alloca`, or whose loads and stores gcov needs for their lines.
fn nesting_for_slots(function: FunctionRef<'_>) -> Option<Nesting> {
    if function.awaits_gcov() {
        return None;
    }
    // To count them brings the rows into the cache in order, which is quicker than as the edges are read.
    let count = function.rows().filter(|(_, row)| matches!(row, Row::Inst(Inst::Alloca(_)))).count();
    (std::hint::black_box(count) > 0).then(|| Nesting::new(function.body()))
}

fn promote(function: &mut FunctionMut<'_>, slots: &mut Slots, nesting: &Nesting) {
    let mut doomed: Vec<InstId> = slots.accesses.iter().map(|access| access.inst).collect();
    slots.group_accesses(|access| access.kind != Kind::Other && nesting.place(access.block).is_some());
    let Solution { mut values, mut joins } = reaching::solve(function, slots, nesting);

    // Dominators first, so that most entries are settled before a phi is judged by them.
    joins.sort_by_key(|join| (join.place, std::cmp::Reverse(join.slot)));
    joins.retain_mut(|join| {
        let only = only_value(function.view(), join, nesting, &mut values);
        let (slot, entries) = (&slots.all[join.slot], std::mem::take(&mut join.entries));
        let phi = Phi::new(function.result_type(join.phi), entries);
        function.define(join.phi, Position::Start(nesting.block(join.place)), phi);
        function.set_value_symbol(join.phi, function.value_symbol(slot.alloca));
        values.extend(only.map(|value| (join.phi, value)));
        doomed.extend(only.map(|_| join.phi));
        only.is_none()
    });
    debug::describe_values(function, slots, &joins, &mut doomed);
    function.sweep(&doomed, |old| Some(latest(&mut values, old.into())).filter(|&new| new != old));
}

/// The end of a chain of replacements, which is shortened for the next query.
fn latest(values: &mut SideTable<InstId, Value>, first: Value) -> Value {
    let next = |value: &Value| values.get(value.as_inst()?).copied();
    let (last, mut link) = (std::iter::successors(Some(first), next).last().unwrap_or(first), first);
    while let Some(next) = link.as_inst().and_then(|inst| values.get_mut(inst)) {
        link = std::mem::replace(next, last);
    }
    last
}

/// The one value that can stand for a new phi.
fn only_value(
    function: FunctionRef<'_>,
    join: &Join,
    nesting: &Nesting,
    values: &mut SideTable<InstId, Value>,
) -> Option<Value> {
    let (mut only, mut has_undef) = (None, false);
    for entry in join.entries.iter().filter(|entry| nesting.place(entry.block.0).is_some()) {
        let value = latest(values, entry.value);
        if function.module().constant(value) == Some(&Constant::Undef) {
            has_undef = true;
        } else if value != join.phi && *only.get_or_insert(value) != value {
            return None;
        }
    }
    // What takes the place of `undef` must be there on every path, and must not be poison.
    let is_in_frame = |inst| {
        function.has_inst(inst) && function.get::<Alloca>(inst).is_some() && function.block_of(inst) == function.entry()
    };
    only.filter(|value| !has_undef || value.as_inst().is_some_and(is_in_frame))
}
