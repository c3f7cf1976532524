//! Loop peeling: running the first iterations of a loop in copies of its body.
//!
//! Disjoint loops are peeled together, in three phases:
//!
//! 1. Admit each loop whose code can be duplicated and whose copies fit in the budget.
//! 2. Give every admitted loop a preheader and LCSSA form. Only this phase needs the dominator tree, so the tree is
//!    built once and copying need not update it.
//! 3. For each iteration, copy the loop, send the entering edges to the copy, and the copy's back edges to the header.
//!
//! The cost is near-linear in the size of the function and of the copies, however many loops there are.

use ir_core::analysis::{Cfg, DomTree, LoopId, Loops};
use ir_core::inst::Phi;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{BlockId, Edge, FunctionMut, InstId};

use super::blocks::{PhiEntry, retain_phi_entries};
use super::{Region, RegionError, SourceAtoms, check};
use crate::budget::{Budget, Mark, blocks_size, parts_size};
use crate::error::CloneError;
use crate::map::{Cloner, ValueMap};

/// Half of the instruction ids that a body can have, which leaves room for new phis.
const MAX_ITEMS: usize = 1 << 27;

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
    /// The loops that were peeled.
    pub peeled: Vec<PeeledLoop>,
    /// The header of each loop that was left unchanged, and why.
    pub refusals: Vec<(BlockId, RegionError)>,
}

/// Peels each innermost loop whose copies fit in what is left of the budget.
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
/// let mut budget = ir_clone::Budget::new(&module);
/// let report = ir_clone::region::peel_innermost_loops(&mut module.edit(f), &Default::default(), &mut budget);
/// assert_eq!((report.peeled.len(), report.refusals.len()), (1, 0));
/// assert!(module.to_string().contains("%next.peel = add i32 0, 3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn peel_innermost_loops(function: &mut FunctionMut<'_>, options: &PeelOptions, budget: &mut Budget) -> PeelReport {
    let function = &mut *function.keep_attrs();
    let (tree, loops) = analyse(function);
    let innermost: Vec<LoopId> = loops.iter().filter(|&id| loops.children(id).next().is_none()).collect();
    peel_disjoint(function, &innermost, tree, loops, options.count, budget)
}

/// Peels the loop that has this header, with all the loops inside it. Each call analyses the whole function.
///
/// # Errors
/// If the block is not a header, the loop has code that cannot be copied, or the copies do not fit in the budget.
#[doc(alias = "peelLoop")]
pub fn peel_loop(
    function: &mut FunctionMut<'_>,
    header: BlockId,
    options: &PeelOptions,
    budget: &mut Budget,
) -> Result<PeeledLoop, RegionError> {
    let function = &mut *function.keep_attrs();
    let (tree, loops) = analyse(function);
    let id = loops.loop_of(header).filter(|&id| loops.header(id) == header).ok_or(RegionError::NotAHeader(header))?;
    let mut report = peel_disjoint(function, &[id], tree, loops, options.count, budget);
    report.peeled.pop().ok_or_else(|| report.refusals.remove(0).1)
}

fn peel_disjoint(
    function: &mut FunctionMut<'_>,
    ids: &[LoopId],
    mut tree: DomTree,
    mut loops: Loops,
    count: usize,
    budget: &mut Budget,
) -> PeelReport {
    let mut report = PeelReport::default();
    let mut regions = Vec::new();
    let mut free_ids = MAX_ITEMS.saturating_sub(function.mark().items_made());
    let mut estimate = budget.clone();
    let mark = Mark::of(function.module(), Some(function.id()));
    for &id in ids {
        let region = Region::new(loops.blocks(id));
        match admit(function, &region, count, &mut estimate, &mut free_ids) {
            Ok(()) if count == 0 => report.peeled.push(PeeledLoop { header: loops.header(id), blocks: Vec::new() }),
            Ok(()) => regions.push((id, region)),
            Err(reason) => report.refusals.push((loops.header(id), reason)),
        }
    }
    if regions.is_empty() {
        return report;
    }

    // A preheader keeps the exit phis of one loop out of the next, where they would need exit phis in turn.
    for &(id, _) in &regions {
        if function.pad_of(loops.header(id)).is_none() {
            function.ensure_preheader(id, &mut tree, &mut loops).expect("the edges of the header were checked");
        }
    }
    // A loop that starts at a pad has no preheader, so the loops that dominate it must get their exit phis first.
    regions.sort_by_key(|(_, region)| tree.span(region.blocks[0]));
    for (_, region) in &regions {
        function.form_lcssa(&tree, region.blocks.iter().copied());
    }

    let mut atoms = SourceAtoms::new(function.view());
    for (_, region) in &regions {
        let header = region.blocks[0];
        let entries = PhiEntry::leaving(function, region, |block| block == header || !region.contains(block));
        let mut blocks = Vec::new();
        for _ in 0..count {
            let copies = peel_once(function, region, &entries);
            atoms.renew(function, &copies.blocks);
            blocks.extend(copies.blocks);
        }
        report.peeled.push(PeeledLoop { header, blocks });
    }
    // Charge the larger of two counts: the measured one lacks new entries of old phis, and the estimate lacks new phis
    // and metadata.
    budget.spend_since(function.module(), function.id(), mark);
    budget.spend(budget.left().saturating_sub(estimate.left()));
    report
}

/// Checks that a loop can be peeled `count` times, and takes its copies out of `estimate` and `free_ids`.
fn admit(
    function: &FunctionMut<'_>,
    region: &Region,
    count: usize,
    estimate: &mut Budget,
    free_ids: &mut usize,
) -> Result<(), RegionError> {
    if function.awaits_gcov() {
        return Err(CloneError::Gcov.into());
    }
    check::can_copy_and_merge(function.view(), region)?;
    let cost = iteration_size(function, region).saturating_mul(count as u64);
    estimate.admit(cost)?;
    let items: usize = region.blocks.iter().map(|&block| function.block_items(block).count()).sum();
    *free_ids = free_ids.checked_sub(items.saturating_mul(count)).ok_or(RegionError::TooLarge)?;
    estimate.spend(cost);
    Ok(())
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

/// Peels one iteration off a loop in LCSSA form. `entries` are the phi entries for its back edges and exit edges.
fn peel_once(function: &mut FunctionMut<'_>, region: &Region, entries: &[PhiEntry]) -> Region {
    let header = region.blocks[0];
    let entering: Vec<Edge> =
        function.edges_to(header).filter(|edge| !region.contains(function.block_of(edge.terminator))).collect();
    let mut map = ValueMap::new(function.id(), function.id());
    let before = function.prev_block(header);
    let copies = Region::new(Cloner::new().name_suffix(".peel").copy_region(function, &mut map, region, before));
    let start = copies.blocks[0];

    for edge in function.edges_to(start).collect::<Vec<_>>() {
        function.set_successor(edge, header);
        function.set_attachment(edge.terminator, AttachmentKind::Loop, None);
    }
    entering.iter().for_each(|&edge| function.set_successor(edge, start));
    // Only dead code enters a loop from the side, and it does not enter the copy.
    for &copy in &copies.blocks {
        retain_phi_entries(function, copy, |from| copies.contains(from) != (copy == start));
    }
    retain_phi_entries(function, header, |from| region.contains(from));
    entries.iter().for_each(|entry| entry.add_copy(function, &map));

    // With one entering edge the phis are trivial. Even an `invoke`'s result dominates a block that only its edge enters.
    if entering.len() == 1 {
        for phi in function.phis(start).map(|(phi, _)| phi).collect::<Vec<InstId>>() {
            let value = function.get::<Phi>(phi).expect("it was listed as one").incoming[0].value;
            function.replace_and_erase(phi, value);
        }
    }
    copies
}
