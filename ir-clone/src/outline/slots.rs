//! The caller's `alloca`s: which move with a region, and what becomes of the lifetime markers of the others.
//!
//! A marker must name an `alloca` of its own function, so it cannot follow its slot's uses into the new one. Moving it
//! to the call would be wrong: a `llvm.lifetime.start` there forgets what the slot holds, and leaving out some markers
//! lets the back end give the slot's memory to another. So a slot that stays loses all its markers, and lives as long
//! as the frame.

use hashbrown::{HashMap, HashSet};
use ir_core::{BlockId, FunctionMut, FunctionRef, Inst, InstId, Intrinsic, SideTable, Use};

use super::survey::Region;

/// How many instructions the search for live ranges may visit in a region, for each that it has.
const STEPS_PER_INST: usize = 32;

/// The `alloca` that a lifetime marker is about. Before LLVM 22 it can take any pointer, and then that may be `None`.
/// The outer `None` is for a constant, which marks nothing.
pub(super) fn marked_by(function: FunctionRef<'_>, marker: InstId) -> Option<Option<InstId>> {
    let pointer = *function.inst(marker).call_site()?.args.last().filter(|pointer| !pointer.is_constant())?;
    Some(pointer.as_inst().filter(|&slot| matches!(function.inst(slot), Inst::Alloca(_))))
}

/// What a use does with the address of a slot, the most harmless first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    /// It reads, writes or marks the slot.
    Direct,
    /// It gives an address within the slot.
    Offset,
    Escape,
}

impl Access {
    pub fn of(function: FunctionRef<'_>, site: Use, pointer: InstId) -> Self {
        let Some(user) = site.user.as_inst() else { return Self::Direct };
        let only_accesses = |intrinsic: Intrinsic| {
            intrinsic.is_lifetime_marker()
                || matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
        };
        match function.inst(user) {
            Inst::Load(_) => Self::Direct,
            Inst::Store(store) if store.value != pointer => Self::Direct,
            Inst::GetElementPtr(_) if site.index == 0 => Self::Offset,
            other if other.intrinsic(function.module()).is_some_and(only_accesses) => Self::Direct,
            _ => Self::Escape,
        }
    }
}

#[derive(Default)]
pub(super) struct Slots {
    /// The markers of each slot, by [`marked_by`].
    markers: HashMap<Option<InstId>, Vec<InstId>>,
    /// For each slot that is used, the one region that has all its uses and the worst of those, if there is such a region.
    homes: SideTable<InstId, Option<(usize, Access)>>,
}

impl Slots {
    pub fn add_marker(&mut self, function: FunctionRef<'_>, marker: InstId) {
        if let Some(slot) = marked_by(function, marker) {
            self.markers.entry(slot).or_default().push(marker);
        }
    }

    #[inline]
    pub fn add_use(&mut self, slot: InstId, region: Option<usize>, access: impl FnOnce() -> Access) {
        let home = self.homes.get_or_insert_with(slot, || region.map(|region| (region, Access::Direct)));
        *home = home.filter(|home| Some(home.0) == region).map(|(region, worst)| (region, worst.max(access())));
    }

    /// Erases the markers of these slots. If some marker's slot is not known, it may be any, and all go.
    pub fn erase_markers(&mut self, function: &mut FunctionMut<'_>, slots: &[Option<InstId>]) {
        let mut markers: Vec<InstId> = Vec::new();
        if !slots.is_empty() && self.markers.contains_key(&None) {
            markers.extend(std::mem::take(&mut self.markers).into_values().flatten());
            markers.sort_unstable();
        }
        markers.extend(slots.iter().filter_map(|slot| self.markers.remove(slot)).flatten());
        for marker in markers {
            function.erase(marker).expect("a marker has no result");
        }
    }

    /// The static `alloca`s among these that only the region uses, and whose memory nothing needs once it is left.
    /// They are in the order of their ids.
    pub fn choose_sunk(
        &self,
        function: FunctionRef<'_>,
        region: &Region<'_>,
        may_repeat: bool,
        candidates: impl Iterator<Item = InstId>,
    ) -> Vec<InstId> {
        let with_access = |slot| Some((slot, (*self.homes.get(slot)?).filter(|home| home.0 == region.index)?.1));
        let mut own: Vec<(InstId, Access)> = candidates.filter_map(with_access).collect();
        own.sort_unstable();
        own.dedup();
        let mut steps = None;
        let mut sunk = Vec::new();
        for (slot, access) in own {
            let Inst::Alloca(alloca) = function.inst(slot) else { continue };
            let is_static = function.block_of(slot) == function.entry() && alloca.has_fixed_size(function.module());
            if !is_static || alloca.inalloca || self.markers.contains_key(&None) {
                continue;
            }
            let is_private =
                || access == Access::Direct || access == Access::Offset && is_contained(function, region, slot);
            let is_dead_outside = self.markers.get(&Some(slot)).is_some_and(|markers| {
                let steps = steps.get_or_insert_with(|| STEPS_PER_INST * code_size(function, region));
                ends_before_exits(function, region, slot, markers, steps)
            });
            // A slot keeps its address from one lifetime to the next, which it would not in a new frame.
            let can_sink = if may_repeat { is_dead_outside && is_private() } else { is_dead_outside || is_private() };
            sunk.extend(can_sink.then_some(slot));
        }
        sunk
    }
}

/// Debug info must not change what is decided, so it does not count.
fn code_size(function: FunctionRef<'_>, region: &Region<'_>) -> usize {
    let insts = region.blocks.iter().flat_map(|&block| function.body().block_insts(block));
    insts.filter(|&inst| !function.inst(inst).is_debug_call(function.module())).count()
}

/// Whether the address of a slot is used only in the region, and only to read and write the slot.
pub(super) fn is_contained(function: FunctionRef<'_>, region: &Region<'_>, slot: InstId) -> bool {
    let mut pointers = vec![slot];
    while let Some(pointer) = pointers.pop() {
        for site in function.uses(pointer) {
            let Some(user) = site.user.as_inst() else { continue };
            let access = Access::of(function, site, pointer);
            if access == Access::Escape || !region.contains(function.block_of(user)) {
                return false;
            }
            pointers.extend((access == Access::Offset).then_some(user));
        }
    }
    true
}

/// Whether a slot has a `llvm.lifetime.start`, and every path from one meets a `llvm.lifetime.end` before it leaves the
/// region. It says no once `steps` are used up.
fn ends_before_exits(
    function: FunctionRef<'_>,
    region: &Region<'_>,
    slot: InstId,
    markers: &[InstId],
    steps: &mut usize,
) -> bool {
    let module = function.module();
    let is_start = |&marker: &InstId| function.inst(marker).intrinsic(module) == Some(Intrinsic::LifetimeStart);
    let mut pending: Vec<InstId> = markers.iter().copied().filter(is_start).collect();
    let mut seen = HashSet::<BlockId>::new();
    if pending.is_empty() {
        return false;
    }
    'paths: while let Some(first) = pending.pop() {
        for inst in std::iter::successors(Some(first), |&inst| function.next_inst(inst)) {
            match function.inst(inst).intrinsic(module) {
                Some(Intrinsic::LifetimeEnd) if marked_by(function, inst) == Some(Some(slot)) => continue 'paths,
                Some(debug) if debug.is_debug_info() => {}
                _ if *steps == 0 => return false,
                _ => *steps -= 1,
            }
        }
        for next in function.successors(function.block_of(first)) {
            if !region.contains(next) {
                return false;
            }
            if seen.insert(next) {
                pending.extend(function.block_insts(next).next());
            }
        }
    }
    true
}
