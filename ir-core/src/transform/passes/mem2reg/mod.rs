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
//! 4. A slot whose address was stored in a promoted one may now be promotable. Each further round looks only at the
//!    uses of such slots (`scope`).
//!
//! **Cost.** A round is linear in its scope, plus O(log n) for each access and for each edge into a slot's frontier.
//! Unlike LLVM's renaming walk, a slot pays nothing for the blocks between its accesses.

pub(super) mod debug;
mod frontiers;
mod reaching;
mod scope;
mod slots;

use frontiers::Frontiers;
pub(super) use frontiers::PreorderTree;
use hashbrown::HashMap;
use reaching::{NewPhi, Solution};
use scope::Ranks;
pub(super) use scope::{InstMap, Scope};
use slots::{AccessKind, Slots, after_calls_that_return_twice};

use crate::edit::FunctionMut;
use crate::inst::{Alloca, Inst, Phi};
use crate::ir::body::Row;
use crate::ir::{Body, Constant, FunctionRef, InstId, Position, Value};
use crate::storage::side_table::IdSet;

/// How often later rounds look at one slot. Without a bound, a slot with many uses could be searched once for each link
/// of a long chain.
const MAX_VISITS: usize = 16;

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
    let mut rounds = Rounds::new(tree);
    let mut promoted = rounds.promote(function, &Scope::Function);
    while let Some(allocas) = rounds.take_exposed(function) {
        let scope = rounds.scope_of(function, &allocas);
        promoted += rounds.promote(function, &scope);
    }
    promoted
}

/// The `alloca`s that [`promote_allocas`] would erase in its first round. That leaves out an `alloca` whose address
/// is stored in one of them.
#[doc(alias = "isAllocaPromotable")]
pub fn promotable_allocas(function: FunctionRef<'_>) -> Vec<InstId> {
    let slots = tree_if_has_slots(function)
        .and_then(|tree| Slots::find(function, &tree, &Scope::Function, &after_calls_that_return_twice(function)));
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

/// What the rounds of promotion in one function share. No edge may change between them.
pub(super) struct Rounds<'t> {
    tree: &'t PreorderTree,
    frontiers: Option<Frontiers<'t>>,
    ranks: Ranks,
    /// The slots whose addresses were stored in those that the last round promoted.
    exposed: Vec<InstId>,
    visits: HashMap<InstId, usize>,
    count: usize,
    /// Whether the function may call `setjmp`. Each round then searches all of it.
    may_return_twice: bool,
}

impl<'t> Rounds<'t> {
    pub fn new(tree: &'t PreorderTree) -> Self {
        Self {
            tree,
            frontiers: None,
            ranks: Ranks::default(),
            exposed: Vec::new(),
            visits: HashMap::new(),
            count: 0,
            may_return_twice: true,
        }
    }

    /// The slots for the next round, if there is to be one.
    pub fn take_exposed(&mut self, body: &Body) -> Option<Vec<InstId>> {
        let mut allocas = std::mem::take(&mut self.exposed);
        allocas.sort_unstable();
        allocas.dedup();
        allocas.retain(|&alloca| {
            let visits = self.visits.entry(alloca).or_default();
            *visits += 1;
            *visits <= MAX_VISITS && body.has_inst(alloca)
        });
        let is_too_costly = self.may_return_twice && self.count >= MAX_VISITS;
        (!allocas.is_empty() && !is_too_costly).then_some(allocas)
    }

    pub fn scope_of(&mut self, body: &Body, allocas: &[InstId]) -> Scope {
        Scope::of_slots(body, allocas, self.tree, &mut self.ranks)
    }

    /// Promotes the slots of a scope that allow it, and returns how many they were.
    pub fn promote(&mut self, function: &mut FunctionMut<'_>, scope: &Scope) -> usize {
        let tree = self.tree;
        self.count += 1;
        let after_setjmp =
            if self.may_return_twice { after_calls_that_return_twice(function.view()) } else { IdSet::new() };
        self.may_return_twice = !after_setjmp.is_empty();
        let Some(mut slots) = Slots::find(function.view(), tree, scope, &after_setjmp) else { return 0 };
        self.exposed.extend(slots.held_allocas(function.view()));

        let mut to_erase: Vec<InstId> = slots.accesses.iter().map(|access| access.inst).collect();
        slots.group_accesses(|access| access.kind != AccessKind::Other && tree.number(access.block).is_some());
        let Solution { mut values, mut phis } = reaching::solve(function, &slots, tree, scope, &mut self.frontiers);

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
        debug::describe_values(function, &slots, &phis, &mut to_erase);
        scope.erase(function, &to_erase, |old| Some(resolve(&mut values, old.into())).filter(|&new| new != old));
        slots.promotable().count()
    }
}

/// Follows a chain of replacements to its end, with path compression.
fn resolve(values: &mut InstMap<Value>, first: Value) -> Value {
    let next = |value: &Value| values.get(value.as_inst()?);
    let last = std::iter::successors(Some(first), next).last().unwrap_or(first);
    let mut link = first;
    while let Some(inst) = link.as_inst().filter(|_| link != last) {
        link = values.insert(inst, last).unwrap_or(last);
    }
    last
}

/// The value that can replace a new phi, if all its entries are that value, `undef` or the phi itself.
fn trivial_value(
    function: FunctionRef<'_>,
    phi: &NewPhi,
    tree: &PreorderTree,
    values: &mut InstMap<Value>,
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
