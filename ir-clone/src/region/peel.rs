//! Running the first iterations of a loop in copies of its body.

use ir_core::analysis::{Cfg, DomTree, LoopId, Loops};
use ir_core::inst::Phi;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{BlockId, Edge, FunctionMut, InstId};

use super::blocks::{PhiEntry, retain_entries};
use super::lcssa::{dominated_exits, form_lcssa};
use super::loops::ensure_preheader;
use super::{Region, RegionError, SourceAtoms, check};
use crate::budget::{Budget, Mark, blocks_size, parts_size};
use crate::error::CloneError;
use crate::map::{Cloner, ValueMap};

/// Half of the ids that a function has, which leaves room for the phis.
const MAX_ITEMS: usize = 1 << 28;

/// How loops are peeled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeelOptions {
    count: usize,
}

impl Default for PeelOptions {
    fn default() -> Self {
        Self { count: 1 }
    }
}

impl PeelOptions {
    /// The default options, which peel one iteration.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how many iterations come off each loop.
    #[must_use]
    pub fn count(self, count: usize) -> Self {
        Self { count }
    }
}

/// A loop whose first iterations run in copies of its body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeeledLoop {
    /// The header of the loop, which runs the iterations that are left.
    pub header: BlockId,
    /// The copies, one iteration after the other. Each starts with its copy of the header.
    pub blocks: Vec<BlockId>,
}

/// What became of the loops of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeelReport {
    /// Those that were peeled.
    pub peeled: Vec<PeeledLoop>,
    /// The headers of those that are as they were, and why.
    pub refusals: Vec<(BlockId, RegionError)>,
}

/// Peels each loop that has no other inside it. The time follows the size of the function and of the copies,
/// however many loops there are.
///
/// ```
/// let mut module = ir_core::Module::parse(
///     "define i32 @f(i32 %n) {
///      entry:
///        br label %loop
///      loop:
///        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
///        %next = add i32 %i, 3
///        %more = icmp ult i32 %next, %n
///        br i1 %more, label %loop, label %done
///      done:
///        ret i32 %next
///      }",
/// )?;
/// let f = module.find_function("f").unwrap();
/// let report = ir_clone::region::peel_innermost_loops(&mut module.edit(f), &Default::default());
/// assert_eq!((report.peeled.len(), report.refusals.len()), (1, 0));
/// assert!(module.to_string().contains("%next.peel = add i32 0, 3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn peel_innermost_loops(function: &mut FunctionMut<'_>, options: &PeelOptions) -> PeelReport {
    peel_innermost_loops_within(function, options, &mut Budget::of_size(u64::MAX))
}

/// Like [`peel_innermost_loops`], but refuses each loop whose copies do not fit in what is left of a budget.
pub fn peel_innermost_loops_within(
    function: &mut FunctionMut<'_>,
    options: &PeelOptions,
    budget: &mut Budget,
) -> PeelReport {
    let function = &mut *function.keep_attrs();
    let (tree, loops) = analyse(function);
    let innermost: Vec<LoopId> = loops.iter().filter(|&id| loops.children(id).next().is_none()).collect();
    peel_disjoint(function, &innermost, tree, loops, options.count, budget)
}

/// Peels the loop that has this header, with all the loops inside it. Each call analyses the whole function.
///
/// # Errors
/// If the block is no header, or the loop has code that cannot be copied.
pub fn peel_loop(
    function: &mut FunctionMut<'_>,
    header: BlockId,
    options: &PeelOptions,
) -> Result<PeeledLoop, RegionError> {
    let function = &mut *function.keep_attrs();
    let (tree, loops) = analyse(function);
    let id = loops.loop_of(header).filter(|&id| loops.header(id) == header).ok_or(RegionError::NotAHeader(header))?;
    let mut report = peel_disjoint(function, &[id], tree, loops, options.count, &mut Budget::of_size(u64::MAX));
    report.peeled.pop().ok_or_else(|| report.refusals.remove(0).1)
}

/// Closes every loop before it copies any, as closing needs the dominator tree and copying does not.
fn peel_disjoint(
    function: &mut FunctionMut<'_>,
    ids: &[LoopId],
    mut tree: DomTree,
    mut loops: Loops,
    count: usize,
    budget: &mut Budget,
) -> PeelReport {
    let (mut refusals, mut regions) = (Vec::new(), Vec::new());
    let mut room = MAX_ITEMS.saturating_sub(function.inst_capacity());
    let (mut planned, mark) = (budget.clone(), Mark::of(function.module(), Some(function.id())));
    for &id in ids {
        if function.view().awaits_gcov() {
            refusals.push((loops.header(id), CloneError::Gcov.into()));
            continue;
        }
        let region = Region::new(loops.blocks(id));
        let size: usize = region.blocks.iter().map(|&block| function.block_items(block).count()).sum();
        let left = room.checked_sub(size.saturating_mul(count)).ok_or(RegionError::TooLarge);
        let cost = iteration_size(function, &region).saturating_mul(count as u64);
        match check::can_copy_and_merge(function.view(), &region).and(planned.admit(cost).map_err(Into::into)).and(left)
        {
            Ok(left) => {
                planned.spend(cost);
                room = left;
                regions.push((id, region));
            }
            Err(reason) => refusals.push((loops.header(id), reason)),
        }
    }
    if regions.is_empty() || count == 0 {
        let whole = |&(id, _): &(LoopId, Region)| PeeledLoop { header: loops.header(id), blocks: Vec::new() };
        return PeelReport { peeled: regions.iter().map(whole).collect(), refusals };
    }

    // A preheader keeps the exit phis of one loop out of the next, where they would need exit phis in turn.
    for &(id, _) in &regions {
        if !check::is_pad(function.view(), loops.header(id)) {
            ensure_preheader(function, id, &mut tree, &mut loops);
        }
    }
    let preorder = Preorder::new(&tree, function.block_capacity());
    // A pad has no preheader, so it is closed after the loops above it.
    regions.sort_by_key(|(_, region)| preorder.first(region.blocks[0]));
    for (_, region) in &regions {
        let mut exits = dominated_exits(&tree, region);
        exits.sort_unstable_by_key(|&exit| preorder.first(exit));
        form_lcssa(function, &tree, region, |block| preorder.dominator_among(&exits, block));
    }
    let mut atoms = SourceAtoms::new(function.view());
    let peel = |(_, region): &(LoopId, Region)| {
        let (header, mut blocks) = (region.blocks[0], Vec::new());
        let entries = PhiEntry::leaving(function, region, |block| block == header || !region.contains(block));
        for _ in 0..count {
            let copies = peel_once(function, region, &entries);
            atoms.renew(function, &copies.blocks);
            blocks.extend(copies.blocks);
        }
        PeeledLoop { header, blocks }
    };
    let peeled = regions.iter().map(peel).collect();
    budget.spend_since(function.module(), function.id(), mark);
    // That misses the entries that old phis have gained, where the plan misses new phis and metadata.
    budget.spend(budget.left().saturating_sub(planned.left()));
    PeelReport { peeled, refusals }
}

/// The size of one copy of a loop, with the entries that it gives the phis of its exits.
fn iteration_size(function: &FunctionMut<'_>, region: &Region) -> u64 {
    let entries: usize = region.blocks.iter().map(|&block| function.phi_entries_from(block).count()).sum();
    blocks_size(function.module(), function, region.blocks.iter().copied()) + parts_size(entries as u64)
}

fn analyse(function: &FunctionMut<'_>) -> (DomTree, Loops) {
    let cfg = Cfg::new(function);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    (tree, loops)
}

/// For each reachable block, the first and the last preorder number of what it dominates.
struct Preorder(Vec<(usize, usize)>);

impl Preorder {
    fn new(tree: &DomTree, capacity: usize) -> Self {
        let (order, mut spans) = (tree.preorder().collect::<Vec<_>>(), vec![(0, 0); capacity]);
        for (number, &block) in order.iter().enumerate().rev() {
            spans[block.index()] = (number, tree.children(block).last().map_or(number, |child| spans[child.index()].1));
        }
        Self(spans)
    }

    fn first(&self, block: BlockId) -> usize {
        self.0[block.index()].0
    }

    /// `candidates` are in preorder, and none dominates another.
    fn dominator_among(&self, candidates: &[BlockId], block: BlockId) -> Option<BlockId> {
        let number = self.first(block);
        let before = &candidates[..candidates.partition_point(|&candidate| self.first(candidate) <= number)];
        before.last().copied().filter(|candidate| number <= self.0[candidate.index()].1)
    }
}

/// Sends the edges that enter a closed loop to a copy of it, whose back edges enter the loop in their place.
/// `entries` are those of the phis on its back edges and its exits.
fn peel_once(function: &mut FunctionMut<'_>, region: &Region, entries: &[PhiEntry]) -> Region {
    let header = region.blocks[0];
    let entering: Vec<Edge> =
        function.edges_to(header).filter(|edge| !region.contains(function.block_of(edge.terminator))).collect();
    let (mut map, before) = (ValueMap::new(function.id(), function.id()), function.prev_block(header));
    let copies = Region::new(Cloner::new().name_suffix(".peel").copy_region(function, &mut map, region, before));
    let start = copies.blocks[0];

    for edge in function.edges_to(start).collect::<Vec<_>>() {
        function.set_successor(edge, header);
        function.set_attachment(edge.terminator, AttachmentKind::Loop.keyword(), None);
    }
    entering.iter().for_each(|&edge| function.set_successor(edge, start));
    // Only dead code enters a loop from the side, and it does not enter the copy.
    copies
        .blocks
        .iter()
        .for_each(|&copy| retain_entries(function, copy, |from| copies.contains(from) != (copy == start)));
    retain_entries(function, header, |from| region.contains(from));
    entries.iter().for_each(|entry| entry.add_copy(function, &map));

    // The result of an `invoke` is there on its edge, and so in a block that only that edge enters.
    if entering.len() == 1 {
        for phi in function.phis(start).map(|(phi, _)| phi).collect::<Vec<InstId>>() {
            let value = function.get::<Phi>(phi).expect("it was listed as one").incoming[0].value;
            function.replace_and_erase(phi, value);
        }
    }
    copies
}
