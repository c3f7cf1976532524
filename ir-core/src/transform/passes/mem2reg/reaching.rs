//! Which value each load reads, and the phis that this takes.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::frontiers::{Depth, Few, Frontiers, Nesting, Place};
use super::slots::{Access, Kind, Slots};
use crate::edit::FunctionMut;
use crate::inst::Incoming;
use crate::ir::{Constant, InstId, TypeId, Value};
use crate::storage::list::List;
use crate::storage::side_table::SideTable;

pub(super) struct Solution {
    /// What each reachable load reads, which may be another of these loads.
    pub values: SideTable<InstId, Value>,
    pub joins: Vec<Join>,
}

/// A phi that has an id, and is in no block yet.
pub(super) struct Join {
    pub phi: InstId,
    pub slot: usize,
    pub place: Place,
    pub entries: List<Incoming, 2>,
}

/// A slot that some block reads before it writes it.
struct Variable {
    slot: usize,
    ty: TypeId,
    /// What blocks leave in it, sorted.
    stores: SmallVec<[(Place, Value); 3]>,
    /// The loads that no store of their own block comes before.
    loads: SmallVec<[(Place, InstId); 4]>,
    /// Phis are only looked for deeper than this.
    floor: Depth,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Stored(Value),
    /// The phi at this index of the frontier.
    Phi(usize),
    /// What the slot holds above the floor. Above the entry, that is nothing.
    Above,
}

/// The accesses must be reachable, and sorted by slot and then by place.
pub(super) fn solve(function: &mut FunctionMut<'_>, slots: &Slots, nesting: &Nesting) -> Solution {
    let mut solution = Solution { values: SideTable::for_indices(function.inst_capacity()), joins: Vec::new() };
    let (mut variables, mut stores, mut loads) =
        (Vec::with_capacity(slots.all.len()), Vec::with_capacity(16), Vec::with_capacity(16));
    for accesses in slots.accesses.chunk_by(|left, right| left.slot == right.slot) {
        let slot = accesses[0].slot;
        let Some(ty) = slots.all[slot].ty else { continue };
        let place_of = |access: &Access| nesting.place(access.block).expect("it is reachable");
        stores.clear();
        loads.clear();
        for access in accesses {
            let place = place_of(access);
            let local = stores.pop_if(|&mut (last, _)| last == place).map(|(_, value)| value);
            let left = match (access.kind, local) {
                (Kind::Store(value), _) => Some(value),
                (Kind::Renew, _) => Some(function.module_mut().intern_constant(ty, Constant::Undef)),
                (Kind::Load, Some(value)) => {
                    solution.values.insert(access.inst, value);
                    local
                }
                (Kind::Load, None) => {
                    loads.push((place, access.inst));
                    None
                }
                (Kind::Other, _) => local,
            };
            stores.extend(left.map(|value| (place, value)));
        }
        // Most slots are written in one block, which dominates the loads of all others.
        if let [(home, value)] = stores[..]
            && loads.iter().all(|&(place, _)| place != home && nesting.dominated(home).contains(&place))
        {
            solution.values.extend(loads.iter().map(|&(_, load)| (load, value)));
        } else if !loads.is_empty() {
            let floor = nesting.common_depth(place_of(&accesses[0]), place_of(&accesses[accesses.len() - 1]));
            variables.push(Variable {
                slot,
                ty,
                stores: SmallVec::from_slice(&stores),
                loads: SmallVec::from_slice(&loads),
                floor,
            });
        }
    }
    if variables.is_empty() {
        return solution;
    }

    solution.joins.reserve(2 * variables.len());
    // Most slots are written before they are read within the smallest subtree that has all their accesses. Those need
    // no phi outside it, so a variable of an inner loop costs nothing in the loops around.
    let mut frontiers = Frontiers::new(nesting);
    variables.sort_by_key(|variable| Reverse(variable.floor));
    variables.retain(|variable| !solution.add(function, nesting, &mut frontiers, variable));
    for variable in variables {
        solution.add(function, nesting, &mut frontiers, &Variable { floor: 0, ..variable });
    }
    solution
}

impl Solution {
    /// Returns false, and does nothing, if a load may read what comes from above the floor.
    fn add(
        &mut self,
        function: &mut FunctionMut<'_>,
        nesting: &Nesting,
        frontiers: &mut Frontiers<'_>,
        variable: &Variable,
    ) -> bool {
        let &Variable { slot, ty, ref stores, ref loads, floor } = variable;
        let frontier = frontiers.iterated(stores.iter().map(|&(place, _)| place), floor);
        let sources = Sources::new(nesting, stores, &frontier);
        let predecessors = |index: usize| nesting.cfg.predecessors(nesting.block(frontier[index])).iter().copied();

        let mut is_needed = Few::from_elem(false, frontier.len());
        let read: Few<Source> = loads.iter().map(|&(place, _)| sources.at_start(place)).collect();
        let mut pending = Few::from_slice(&read);
        while let Some(source) = pending.pop() {
            match source {
                Source::Above if floor > 0 => return false,
                Source::Phi(index) if !std::mem::replace(&mut is_needed[index], true) => {
                    pending.extend(predecessors(index).filter_map(|from| Some(sources.at_end(nesting.place(from)?))));
                }
                Source::Above | Source::Phi(_) | Source::Stored(_) => {}
            }
        }

        let phis: Few<_> = is_needed.into_iter().map(|is_needed| is_needed.then(|| function.reserve(ty))).collect();
        // `None` is for an edge that is never taken.
        let mut value_of = |source| match source {
            Some(Source::Stored(value)) => value,
            Some(Source::Phi(index)) => phis[index].expect("it was found to be needed").into(),
            Some(Source::Above) => function.module_mut().intern_constant(ty, Constant::Undef),
            None => function.module_mut().const_poison(ty),
        };
        self.values.extend(loads.iter().zip(&read).map(|(&(_, load), &source)| (load, value_of(Some(source)))));
        for (index, phi) in phis.iter().enumerate().filter_map(|(index, &phi)| Some((index, phi?))) {
            let entry = |from| Incoming::new(value_of(nesting.place(from).map(|place| sources.at_end(place))), from);
            let entries = predecessors(index).map(entry).collect();
            self.joins.push(Join { phi, slot, place: frontier[index], entries });
        }
        true
    }
}

/// What one slot holds at each block: that of the nearest store or phi up the dominator tree.
struct Sources<'a> {
    nesting: &'a Nesting,
    frontier: &'a [Place],
    /// From which place on blocks end with each source. Of those with one place, the last counts.
    runs: Few<(Place, Source)>,
}

impl<'a> Sources<'a> {
    fn new(nesting: &'a Nesting, stores: &[(Place, Value)], frontier: &'a [Place]) -> Self {
        let phis = frontier.iter().enumerate().map(|(index, &place)| (place, Source::Phi(index)));
        let mut marks: Few<_> =
            phis.chain(stores.iter().map(|&(place, value)| (place, Source::Stored(value)))).collect();
        // It is stable, so a block's store comes after its phi.
        marks.sort_by_key(|&(place, _)| place);
        let (mut runs, mut open) = (Few::with_capacity(2 * marks.len() + 1), Few::<(Place, Source)>::new());
        runs.push((0, Source::Above));
        for mark in marks.iter().copied().map(Some).chain([None]) {
            while let Some(&(end, _)) = open.last().filter(|(end, _)| mark.is_none_or(|(place, _)| *end <= place)) {
                open.pop();
                runs.push((end, open.last().map_or(Source::Above, |&(_, outer)| outer)));
            }
            if let Some((place, source)) = mark {
                open.push((nesting.dominated(place).end, source));
                runs.push((place, source));
            }
        }
        Self { nesting, frontier, runs }
    }

    fn at_end(&self, place: Place) -> Source {
        self.runs[self.runs.partition_point(|&(start, _)| start <= place) - 1].1
    }

    fn at_start(&self, place: Place) -> Source {
        let inherited = |_| self.nesting.idom(place).map_or(Source::Above, |idom| self.at_end(idom));
        self.frontier.binary_search(&place).map_or_else(inherited, Source::Phi)
    }
}
