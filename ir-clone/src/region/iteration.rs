//! What peeling, unrolling and versioning share: admitting copies of loops, readying the loops, and making one copy.

use std::ops::AddAssign;

use ir_core::analysis::{Cfg, DomTree, LoopId, Loops};
use ir_core::inst::Phi;
use ir_core::{BlockId, Body, Edge, FunctionMut, FunctionRef, IdSet, InstId};

use super::blocks::{PhiEntry, retain_phi_entries};
use super::{Region, RegionError, SourceAtoms};
use crate::budget::{Budget, Mark, blocks_size, parts_size};
use crate::map::{Cloner, ValueMap};

/// Half of the instruction ids that a body can have, which leaves room for new phis.
const MAX_ITEMS: usize = 1 << 27;

/// Whether an edge leads backwards in the layout. Without one there is no loop, and no analysis need be built.
pub(crate) fn may_have_loops(body: &Body) -> bool {
    let mut passed = IdSet::new();
    body.block_count() > 1
        && body.blocks().any(|block| {
            passed.insert(block);
            body.successors(block).any(|to| passed.contains(to))
        })
}

pub(super) fn analyse(body: &Body) -> (DomTree, Loops) {
    let cfg = Cfg::new(body);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    (tree, loops)
}

/// What one copy of some blocks adds to their function.
#[derive(Clone, Copy, Default)]
pub(super) struct CopySize {
    code: u64,
    /// The entries that phis get for the copy's edges.
    entries: u64,
    items: usize,
}

impl CopySize {
    pub fn of(function: FunctionRef<'_>, blocks: &[BlockId]) -> Self {
        Self {
            code: blocks_size(function.module(), &function, blocks.iter().copied()),
            entries: blocks.iter().map(|&block| function.phi_entries_from(block).count() as u64).sum(),
            items: blocks.iter().map(|&block| function.block_items(block).count()).sum(),
        }
    }

    /// What so many copies take from a budget.
    pub fn cost(self, copies: usize) -> u64 {
        (self.code + parts_size(self.entries)).saturating_mul(copies as u64)
    }
}

impl AddAssign for CopySize {
    fn add_assign(&mut self, other: Self) {
        self.code += other.code;
        self.entries += other.entries;
        self.items += other.items;
    }
}

/// The room for copies in one function: what is left of the budget, and of the function's ids.
pub(super) struct Room {
    estimate: Budget,
    free_ids: usize,
    mark: Mark,
}

impl Room {
    pub fn new(function: FunctionRef<'_>, budget: &Budget) -> Self {
        Self {
            estimate: budget.clone(),
            free_ids: MAX_ITEMS.saturating_sub(function.mark().items_made()),
            mark: Mark::of(function.module(), Some(function.id())),
        }
    }

    pub fn check(&self, size: CopySize, copies: usize) -> Result<(), RegionError> {
        self.estimate.admit(size.cost(copies))?;
        if size.items.saturating_mul(copies) <= self.free_ids { Ok(()) } else { Err(RegionError::TooLarge) }
    }

    pub fn take(&mut self, size: CopySize, copies: usize) -> Result<(), RegionError> {
        self.check(size, copies)?;
        self.estimate.spend(size.cost(copies));
        self.free_ids -= size.items * copies;
        Ok(())
    }

    /// Charges the larger of two counts: the measured one lacks new entries of old phis, and the estimate lacks new
    /// phis and metadata.
    pub fn charge(self, function: FunctionRef<'_>, budget: &mut Budget) {
        budget.spend_since(function.module(), function.id(), self.mark);
        budget.spend(budget.left().saturating_sub(self.estimate.left()));
    }
}

/// Gives disjoint loops preheaders and LCSSA form. Copying them then needs no analysis, and so updates none.
pub(super) fn prepare(function: &mut FunctionMut<'_>, ids: &[LoopId], mut tree: DomTree, mut loops: Loops) {
    // A preheader keeps the exit phis of one loop out of the next, where they would need exit phis in turn.
    for &id in ids {
        if function.pad_of(loops.header(id)).is_none() {
            function.ensure_preheader(id, &mut tree, &mut loops).expect("the edges of the header were checked");
        }
    }
    // A loop that starts at a pad has no preheader, so the loops that dominate it must get their exit phis first.
    let mut ids = ids.to_vec();
    ids.sort_by_key(|&id| tree.span(loops.header(id)));
    for id in ids {
        function.form_lcssa(&tree, loops.blocks(id));
    }
}

/// The edges to a loop's header from within the loop.
pub(super) fn back_edges(body: &Body, region: &Region) -> Vec<Edge> {
    let mut edges: Vec<Edge> =
        body.edges_to(region.blocks[0]).filter(|edge| region.contains(body.block_of(edge.terminator))).collect();
    edges.sort_unstable();
    edges
}

/// Copies regions of one function that have one entry and are in LCSSA form.
#[derive(Default)]
pub(super) struct IterationCopier {
    /// Made for the first copy that has an atom, as that takes a look at the whole function.
    atoms: Option<SourceAtoms>,
}

impl IterationCopier {
    /// Places a copy after the block `after`, and repeats `entries` for its edges. The caller connects its first block,
    /// whose phis still have all the entries of the original's.
    pub fn copy(
        &mut self,
        function: &mut FunctionMut<'_>,
        region: &Region,
        entries: &[PhiEntry],
        suffix: &[u8],
        after: Option<BlockId>,
    ) -> (Region, ValueMap) {
        let mut map = ValueMap::new(function.id(), function.id());
        let copies = Region::new(Cloner::new().name_suffix(suffix).copy_region(function, &mut map, region, after));
        // Only dead code enters a loop from the side, and it does not enter the copy.
        for &copy in &copies.blocks[1..] {
            retain_phi_entries(function, copy, |from| copies.contains(from));
        }
        entries.iter().for_each(|entry| entry.add_copy(function, &map));

        let has_atom = |inst| function.source_location(inst).is_some_and(|location| location.atom_group != 0);
        if self.atoms.is_none() && copies.insts(function).any(has_atom) {
            self.atoms = Some(SourceAtoms::new(function.view()));
        }
        if let Some(atoms) = &mut self.atoms {
            atoms.renew(function, &copies.blocks);
        }
        (copies, map)
    }
}

/// Replaces the phis of a block that one edge enters. Even an `invoke`'s result dominates such a block.
pub(super) fn replace_trivial_phis(function: &mut FunctionMut<'_>, block: BlockId) {
    loop {
        let Some((phi, Phi { incoming, .. })) = function.phis(block).next() else { return };
        let value = incoming[0].value;
        function.replace_and_erase(phi, value);
    }
}

/// Mends the calls that have become direct because a phi was replaced by a function.
pub(super) fn mend_direct_calls(function: &mut FunctionMut<'_>) {
    let calls: Vec<InstId> = function.calls().filter(|(_, call)| !call.bundles.is_empty()).map(|(id, _)| id).collect();
    function.hide_authenticated_callees(&calls);
}
