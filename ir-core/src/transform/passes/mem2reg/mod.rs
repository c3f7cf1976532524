//! mem2reg: promotes `alloca`s to SSA values.
//!
//! **Terms.** A *slot* is an `alloca`, and an *access* is a load, store, cast or lifetime marker of it. A block's
//! *number* is its index in a preorder of the dominator tree. A slot's *floor* is the depth of the nearest common
//! dominator of its accesses.
//!
//! **Phases.**
//! 1. `slots` walks the function once. A slot is promotable if its accesses account for every use of its address.
//! 2. `reaching` solves each slot alone. A load after a store in its block, or under the only storing block, takes the
//!    stored value. Otherwise phis go in the iterated dominance frontier of the stores (`frontiers`), where they reach
//!    a load. The search stays below the floor, and starts again from the entry if the slot is live at the floor.
//! 3. Phis of one value are dropped, `debug` describes the source variables, and one sweep erases the accesses and
//!    replaces the loads, so no use index is built.
//!
//! **Cost.** A round is linear in the function, plus O(log n) for each access and for each edge into a slot's frontier.
//! Unlike LLVM's renaming walk, a slot pays nothing for the blocks between its accesses.

mod debug;
mod frontiers;
mod reaching;
mod slots;

use frontiers::PreorderTree;
use reaching::{NewPhi, Solution};
use slots::{AccessKind, Slots};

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
/// becomes a `#dbg_value`, at line 0, at each store and phi. A slot stays if any other instruction, built in or
/// custom, has its address, or if it is written after a call such as `setjmp`.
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
    let Some(tree) = &tree_if_has_slots(function.view()) else { return 0 };
    let mut promoted = 0;
    for _ in 0..MAX_ROUNDS {
        let Some(mut slots) = Slots::find(function.view(), tree) else { break };
        promoted += slots.promotable().count();
        promote(function, &mut slots, tree);
        if !slots.held_an_address() {
            break;
        }
    }
    promoted
}

/// The `alloca`s that [`promote_allocas`] would erase in its first round. That leaves out an `alloca` whose address
/// is stored in one of them.
#[doc(alias = "isAllocaPromotable")]
pub fn promotable_allocas(function: FunctionRef<'_>) -> Vec<InstId> {
    let slots = tree_if_has_slots(function).and_then(|tree| Slots::find(function, &tree));
    slots.map_or_else(Vec::new, |slots| slots.promotable().map(|slot| slot.alloca).collect())
}

/// `None` for a function with no `alloca`, or whose loads and stores gcov needs for their lines.
fn tree_if_has_slots(function: FunctionRef<'_>) -> Option<PreorderTree> {
    if function.awaits_gcov() {
        return None;
    }
    // Counting, unlike `any`, loads every row into the cache in order, which is faster than the CFG walk's order.
    let count = function.rows().filter(|(_, row)| matches!(row, Row::Inst(Inst::Alloca(_)))).count();
    (std::hint::black_box(count) > 0).then(|| PreorderTree::new(function.body()))
}

fn promote(function: &mut FunctionMut<'_>, slots: &mut Slots, tree: &PreorderTree) {
    let mut to_erase: Vec<InstId> = slots.accesses.iter().map(|access| access.inst).collect();
    slots.group_accesses(|access| access.kind != AccessKind::Other && tree.number(access.block).is_some());
    let Solution { mut values, mut phis } = reaching::solve(function, slots, tree);

    // Dominators first, so that most entries have their final values when a phi is tested for being trivial.
    phis.sort_by_key(|phi| (phi.block, std::cmp::Reverse(phi.slot)));
    phis.retain_mut(|phi| {
        let replacement = trivial_value(function.view(), phi, tree, &mut values);
        let inst = Phi::new(function.result_type(phi.id), std::mem::take(&mut phi.entries));
        function.define(phi.id, Position::Start(tree.block(phi.block)), inst);
        function.set_value_symbol(phi.id, function.value_symbol(slots.all[phi.slot].alloca));
        if let Some(value) = replacement {
            values.insert(phi.id, value);
            to_erase.push(phi.id);
        }
        replacement.is_none()
    });
    debug::describe_values(function, slots, &phis, &mut to_erase);
    function.sweep(&to_erase, |old| Some(resolve(&mut values, old.into())).filter(|&new| new != old));
}

/// Follows a chain of replacements to its end, with path compression.
fn resolve(values: &mut SideTable<InstId, Value>, first: Value) -> Value {
    let next = |value: &Value| values.get(value.as_inst()?).copied();
    let last = std::iter::successors(Some(first), next).last().unwrap_or(first);
    let mut link = first;
    while let Some(next) = link.as_inst().and_then(|inst| values.get_mut(inst)) {
        link = std::mem::replace(next, last);
    }
    last
}

/// The value that can replace a new phi, if all its entries are that value, `undef` or the phi itself.
fn trivial_value(
    function: FunctionRef<'_>,
    phi: &NewPhi,
    tree: &PreorderTree,
    values: &mut SideTable<InstId, Value>,
) -> Option<Value> {
    let mut only = None;
    let mut has_undef = false;
    for entry in phi.entries.iter().filter(|entry| tree.number(entry.block.0).is_some()) {
        let value = resolve(values, entry.value);
        if function.module().constant(value) == Some(&Constant::Undef) {
            has_undef = true;
        } else if value != phi.id && *only.get_or_insert(value) != value {
            return None;
        }
    }
    // A value that replaces `undef` must dominate the phi and must not be poison, as a static `alloca` surely is not.
    let is_static_alloca = |inst| {
        function.has_inst(inst) && function.get::<Alloca>(inst).is_some() && function.block_of(inst) == function.entry()
    };
    only.filter(|value| !has_undef || value.as_inst().is_some_and(is_static_alloca))
}
