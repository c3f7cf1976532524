//! Finds the definition that reaches each load, and the phis that are needed for it.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::frontiers::{BlockNumber, Depth, Frontiers, PreorderTree, ShortVec};
use super::scope::{InstMap, Scope};
use super::slots::{Access, AccessKind, Slots};
use crate::edit::FunctionMut;
use crate::inst::Incoming;
use crate::ir::{Constant, InstId, TypeId, Value};
use crate::storage::list::List;

pub(super) struct Solution {
    /// The value that each reachable load reads, which may be another of these loads.
    pub values: InstMap<Value>,
    pub phis: Vec<NewPhi>,
}

/// A phi that has an id, and is in no block yet.
pub(super) struct NewPhi {
    pub id: InstId,
    pub slot: usize,
    pub block: BlockNumber,
    pub entries: List<Incoming, 2>,
}

/// A slot that some block reads before it writes it.
struct LiveInSlot {
    slot: usize,
    ty: TypeId,
    /// The last store of each block that has one, sorted by block.
    stores: SmallVec<[(BlockNumber, Value); 3]>,
    /// The upward-exposed loads: those that come before any store of their block.
    loads: SmallVec<[(BlockNumber, InstId); 4]>,
    /// Phis are only looked for deeper than this.
    floor: Depth,
}

#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Stored(Value),
    /// The phi at this index of the frontier.
    Phi(usize),
    /// What the slot holds above the floor. With a floor of 0, that is `undef`.
    AboveFloor,
}

/// A round makes its own `Frontiers` only if it has an access for this many blocks.
const BLOCKS_PER_ACCESS: usize = 8;

/// The accesses must be reachable, and sorted by slot and then by block number. `kept` holds the frontiers from one
/// round to the next.
pub(super) fn solve<'t>(
    function: &mut FunctionMut<'_>,
    slots: &Slots,
    tree: &'t PreorderTree,
    scope: &Scope,
    kept: &mut Option<Frontiers<'t>>,
) -> Solution {
    let mut solution = Solution { values: scope.new_map(function), phis: Vec::new() };
    let mut live_in_slots = Vec::with_capacity(slots.all.len());
    let mut stores = Vec::with_capacity(16);
    let mut loads = Vec::with_capacity(16);
    for accesses in slots.accesses.chunk_by(|left, right| left.slot == right.slot) {
        let slot = accesses[0].slot;
        let Some(ty) = slots.all[slot].ty else { continue };
        let number_of = |access: &Access| tree.number(access.block).expect("it is reachable");
        stores.clear();
        loads.clear();
        for access in accesses {
            let number = number_of(access);
            let stored_in_block = stores.pop_if(|&mut (last, _)| last == number).map(|(_, value)| value);
            let stored = match (access.kind, stored_in_block) {
                (AccessKind::Store(value), _) => Some(value),
                (AccessKind::DynamicAlloca, _) => Some(function.module_mut().intern_constant(ty, Constant::Undef)),
                (AccessKind::Load, Some(value)) => {
                    solution.values.insert(access.inst, value);
                    stored_in_block
                }
                (AccessKind::Load, None) => {
                    loads.push((number, access.inst));
                    None
                }
                (AccessKind::Other, _) => stored_in_block,
            };
            stores.extend(stored.map(|value| (number, value)));
        }
        // Most slots are written in one block, which dominates the loads of all others.
        if let [(store_block, value)] = stores[..]
            && loads.iter().all(|&(number, _)| number != store_block && tree.dominated(store_block).contains(&number))
        {
            solution.values.extend(loads.iter().map(|&(_, load)| (load, value)));
        } else if !loads.is_empty() {
            let floor = tree.common_depth(number_of(&accesses[0]), number_of(&accesses[accesses.len() - 1]));
            let stores = SmallVec::from_slice(&stores);
            let loads = SmallVec::from_slice(&loads);
            live_in_slots.push(LiveInSlot { slot, ty, stores, loads, floor });
        }
    }
    if live_in_slots.is_empty() {
        return solution;
    }

    solution.phis.reserve(2 * live_in_slots.len());
    // Most slots are written before they are read within the smallest subtree that has all their accesses. Such a slot
    // needs no phi outside that subtree, so a variable of an inner loop costs nothing in the enclosing loops.
    // Frontiers that have been used serve only a floor of 0.
    let frontiers = match kept {
        Some(used) if slots.accesses.len() * BLOCKS_PER_ACCESS < tree.block_count() => used,
        _ => {
            let fresh = kept.insert(Frontiers::new(tree));
            live_in_slots.sort_by_key(|live_in| Reverse(live_in.floor));
            live_in_slots.retain(|live_in| !solution.try_add(function, tree, fresh, live_in));
            fresh
        }
    };
    for live_in in live_in_slots {
        solution.try_add(function, tree, frontiers, &LiveInSlot { floor: 0, ..live_in });
    }
    solution
}

impl Solution {
    /// Solves one slot. Returns false, and does nothing, if a load may read what comes from above the floor.
    fn try_add(
        &mut self,
        function: &mut FunctionMut<'_>,
        tree: &PreorderTree,
        frontiers: &mut Frontiers<'_>,
        live_in: &LiveInSlot,
    ) -> bool {
        let &LiveInSlot { slot, ty, ref stores, ref loads, floor } = live_in;
        let frontier = frontiers.iterated(stores.iter().map(|&(number, _)| number), floor);
        let reaching = ReachingDefs::new(tree, stores, &frontier);
        let predecessors = |index: usize| tree.cfg.predecessors(tree.block(frontier[index])).iter().copied();

        // Pruned SSA: a block of the frontier gets its phi only if that reaches a load, perhaps through other phis.
        let mut is_needed = ShortVec::from_elem(false, frontier.len());
        let load_defs: ShortVec<Definition> = loads.iter().map(|&(number, _)| reaching.at_start(number)).collect();
        let mut pending = ShortVec::from_slice(&load_defs);
        while let Some(definition) = pending.pop() {
            match definition {
                Definition::AboveFloor if floor > 0 => return false,
                Definition::Phi(index) if !std::mem::replace(&mut is_needed[index], true) => {
                    pending.extend(predecessors(index).filter_map(|from| Some(reaching.at_end(tree.number(from)?))));
                }
                Definition::AboveFloor | Definition::Phi(_) | Definition::Stored(_) => {}
            }
        }

        let phis: ShortVec<_> =
            is_needed.into_iter().map(|is_needed| is_needed.then(|| function.reserve(ty))).collect();
        // `None` is for an edge from an unreachable block.
        let mut value_of = |definition| match definition {
            Some(Definition::Stored(value)) => value,
            Some(Definition::Phi(index)) => phis[index].expect("it was found to be needed").into(),
            Some(Definition::AboveFloor) => function.module_mut().intern_constant(ty, Constant::Undef),
            None => function.module_mut().const_poison(ty),
        };
        self.values
            .extend(loads.iter().zip(&load_defs).map(|(&(_, load), &definition)| (load, value_of(Some(definition)))));
        for (index, &phi) in phis.iter().enumerate() {
            let Some(id) = phi else { continue };
            let entry = |from| Incoming::new(value_of(tree.number(from).map(|number| reaching.at_end(number))), from);
            let entries = predecessors(index).map(entry).collect();
            self.phis.push(NewPhi { id, slot, block: frontier[index], entries });
        }
        true
    }
}

/// The definition of one slot that reaches each block: the nearest store or phi up the dominator tree.
struct ReachingDefs<'a> {
    tree: &'a PreorderTree,
    frontier: &'a [BlockNumber],
    /// The blocks from each number up to the next entry's end with this definition. Of equal numbers, the last counts.
    runs: ShortVec<(BlockNumber, Definition)>,
}

impl<'a> ReachingDefs<'a> {
    fn new(tree: &'a PreorderTree, stores: &[(BlockNumber, Value)], frontier: &'a [BlockNumber]) -> Self {
        let phis = frontier.iter().enumerate().map(|(index, &number)| (number, Definition::Phi(index)));
        let mut definitions: ShortVec<_> =
            phis.chain(stores.iter().map(|&(number, value)| (number, Definition::Stored(value)))).collect();
        // The sort is stable, so a block's store comes after its phi.
        definitions.sort_by_key(|&(number, _)| number);
        let mut runs = ShortVec::with_capacity(2 * definitions.len() + 1);
        // The definitions whose subtrees enclose the current block, each with the end of its subtree.
        let mut open = ShortVec::<(BlockNumber, Definition)>::new();
        runs.push((0, Definition::AboveFloor));
        for next in definitions.iter().copied().map(Some).chain([None]) {
            while let Some(&(end, _)) = open.last()
                && next.is_none_or(|(number, _)| end <= number)
            {
                open.pop();
                runs.push((end, open.last().map_or(Definition::AboveFloor, |&(_, outer)| outer)));
            }
            if let Some((number, definition)) = next {
                open.push((tree.dominated(number).end, definition));
                runs.push((number, definition));
            }
        }
        Self { tree, frontier, runs }
    }

    fn at_end(&self, number: BlockNumber) -> Definition {
        self.runs[self.runs.partition_point(|&(start, _)| start <= number) - 1].1
    }

    fn at_start(&self, number: BlockNumber) -> Definition {
        let inherited = |_| self.tree.idom(number).map_or(Definition::AboveFloor, |idom| self.at_end(idom));
        self.frontier.binary_search(&number).map_or_else(inherited, Definition::Phi)
    }
}
