//! Choosing the loops of one round, and the count of each. Nothing here changes the function.

use ir_core::analysis::{CountedExit, DomTree, Induction, LoopId, Loops, TripCount};
use ir_core::{BlockId, FunctionRef, InstId};

use super::options::{Request, UnrollOptions};
use crate::budget::Budget;
use crate::error::CloneError;
use crate::region::iteration::{CopySize, Room};
use crate::region::properties::{LoopProperties, id_holders};
use crate::region::{Region, RegionError, check};

/// `llvm.loop.unroll.enable` removes a loop whose copies have at most this size, and else gives it this count.
const MAX_ENABLED_SIZE: u64 = 16 * 1024;
const ENABLED_COUNT: usize = 8;

/// A loop that has been admitted.
pub(super) struct Planned {
    pub id: LoopId,
    pub count: usize,
    /// Whether the loop cannot run more than `count` iterations.
    pub removes: bool,
    /// Its blocks. Only the header is listed if the count is 1, as nothing is copied then.
    pub region: Region,
    pub exits: Vec<CountedExit>,
    /// The terminators that hold its id.
    pub holders: Vec<InstId>,
}

pub(super) struct Plan {
    /// None of those that are copied is around another.
    pub loops: Vec<Planned>,
    pub refusals: Vec<(BlockId, RegionError)>,
    pub has_postponed: bool,
    pub room: Room,
}

/// What is known of a loop together with those inside it. Handing it outwards spares each level of a deep nest a look
/// at all the levels below.
#[derive(Clone, Default)]
struct Nest {
    size: CopySize,
    /// Whether one of the loops changes in this round.
    is_changing: bool,
    /// Why one of them cannot be copied.
    obstacle: Option<RegionError>,
    convergent: Option<InstId>,
}

impl Nest {
    fn include(&mut self, inner: Self) {
        self.size += inner.size;
        self.is_changing |= inner.is_changing;
        self.obstacle = self.obstacle.take().or(inner.obstacle);
        self.convergent = self.convergent.or(inner.convergent);
    }
}

pub(super) struct Planner<'a> {
    function: FunctionRef<'a>,
    loops: &'a Loops,
    induction: Induction<'a>,
    options: &'a UnrollOptions,
    room: Room,
    /// Whether a loop may wait for the trip count that the removal of a loop around it may give it.
    pub may_postpone: bool,
    /// Whether the rounds have run out, so that this plan only gives the reasons.
    pub is_too_late: bool,
}

impl<'a> Planner<'a> {
    pub fn new(
        function: FunctionRef<'a>,
        tree: &'a DomTree,
        loops: &'a Loops,
        options: &'a UnrollOptions,
        budget: &Budget,
    ) -> Self {
        let induction = Induction::new(function, tree, loops);
        let room = Room::new(function, budget);
        Self { function, loops, induction, options, room, may_postpone: false, is_too_late: false }
    }

    pub fn plan_one(mut self, id: LoopId) -> Result<(Planned, Room), RegionError> {
        let request = self.request(id)?.ok_or(RegionError::NoUnrollHint)?;
        let blocks: Vec<BlockId> = self.loops.blocks(id).collect();
        let mut nest = Nest { size: CopySize::of(self.function, &blocks), ..Nest::default() };
        let exits = self.induction.counted_exits(id);
        Ok((self.admit(id, request, exits, &mut nest)?, self.room))
    }

    pub fn plan_all(mut self) -> Plan {
        let loops = self.loops;
        let takes_only_innermost = matches!(self.options.request, Some(Request::Count(_)));
        let mut requests = Vec::with_capacity(loops.len());
        // For each loop, whether something is asked of it or of a loop around it.
        let mut is_wanted = vec![false; loops.len()];
        for id in loops.iter().filter(|&id| !takes_only_innermost || loops.children(id).next().is_none()) {
            let request = self.request(id);
            let is_inside_wanted = loops.parent(id).is_some_and(|parent| is_wanted[parent.index()]);
            is_wanted[id.index()] = is_inside_wanted || matches!(request, Ok(Some(_)));
            requests.push((id, request, is_inside_wanted));
        }
        // Inner loops come first, and among equals the budget goes to the earlier.
        requests.sort_by_key(|&(id, ..)| std::cmp::Reverse(loops.depth(id)));

        let (mut planned, mut refusals, mut has_postponed) = (Vec::new(), Vec::new(), false);
        let mut nests = vec![Nest::default(); loops.len()];
        for (id, request, is_inside_wanted) in requests {
            let mut nest = std::mem::take(&mut nests[id.index()]);
            if is_wanted[id.index()] {
                nest.size += CopySize::of(self.function, loops.own_blocks(id));
            }
            match request {
                Ok(Some(request)) => {
                    let exits = self.induction.counted_exits(id);
                    if request == Request::Enable && exits.is_empty() && is_inside_wanted && self.may_postpone {
                        has_postponed = true;
                    } else if !nest.is_changing || exits.iter().any(|exit| exit.iteration == 0) {
                        match self.admit(id, request, exits, &mut nest) {
                            Ok(admitted) => planned.push(admitted),
                            Err(reason) => refusals.push((loops.header(id), reason)),
                        }
                    }
                }
                Ok(None) => {}
                Err(reason) => refusals.push((loops.header(id), reason)),
            }
            if let Some(parent) = loops.parent(id) {
                nests[parent.index()].include(nest);
            }
        }
        Plan { loops: planned, refusals, has_postponed, room: self.room }
    }

    fn request(&self, id: LoopId) -> Result<Option<Request>, RegionError> {
        let properties = LoopProperties::of(self.function, &id_holders(self.function, self.loops, id));
        self.options.request(self.function.module(), &properties)
    }

    fn admit(
        &mut self,
        id: LoopId,
        request: Request,
        exits: Vec<CountedExit>,
        nest: &mut Nest,
    ) -> Result<Planned, RegionError> {
        let last_iteration = exits.iter().map(|exit| exit.iteration).min();
        let trips = last_iteration.map(|last| usize::try_from(last).unwrap_or(usize::MAX).saturating_add(1));
        let count = self.count_for(request, trips, nest.size)?;
        let removes = Some(count) == trips;
        if self.function.awaits_gcov() {
            return Err(CloneError::Gcov.into());
        }
        if self.is_too_late {
            return Err(RegionError::TooDeep);
        }
        let mut region = Region::new([self.loops.header(id)]);
        if count > 1 {
            self.room.check(nest.size, count - 1)?;
            region = self.copyable_region(id, count, removes, nest)?;
            self.room.take(nest.size, count - 1)?;
        }
        nest.is_changing = true;
        Ok(Planned { id, count, removes, region, exits, holders: id_holders(self.function, self.loops, id) })
    }

    fn count_for(&self, request: Request, trips: Option<usize>, size: CopySize) -> Result<usize, RegionError> {
        let capped = |count: usize| trips.map_or(count, |trips| trips.min(count));
        let full = match (trips, self.options.max_trip_count) {
            (Some(trips), Some(limit)) if trips > limit.max(1) => Err(RegionError::TooManyTrips(limit)),
            _ => trips.ok_or(RegionError::NoTripCount),
        };
        match request {
            Request::Count(count) => Ok(capped(count)),
            Request::Full => full,
            Request::Enable => {
                let is_small = |&trips: &usize| size.cost(trips - 1) <= MAX_ENABLED_SIZE;
                Ok(full.ok().filter(is_small).unwrap_or(capped(ENABLED_COUNT)))
            }
        }
    }

    /// The blocks of a loop, if they can be copied.
    fn copyable_region(&self, id: LoopId, count: usize, removes: bool, nest: &mut Nest) -> Result<Region, RegionError> {
        // LLVM's rule: a convergent operation may be unrolled only if no iterations are left over.
        let check_convergence = |convergent: Option<InstId>| {
            let Some(inst) = convergent.filter(|_| !removes) else { return Ok(()) };
            match self.induction.trip_count(id) {
                Some(TripCount::Exact(trips)) if trips % count as u128 == 0 => Ok(()),
                _ => Err(RegionError::Convergent(inst)),
            }
        };
        nest.obstacle.clone().map_or(Ok(()), Err)?;
        check_convergence(nest.convergent)?;
        let region = Region::new(self.loops.blocks(id));
        let checked = check::can_repeat(self.function, &region);
        nest.convergent = checked.inspect_err(|reason| nest.obstacle = Some(reason.clone()))?;
        check_convergence(nest.convergent)?;
        Ok(region)
    }
}
