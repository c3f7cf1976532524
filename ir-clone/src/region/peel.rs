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

use ir_core::analysis::{DomTree, LoopId, Loops};
use ir_core::spec::attachments::{AttachmentKind, LoopProperty};
use ir_core::{BlockId, Edge, FunctionMut, FunctionRef, InstId};

use super::blocks::{PhiEntry, retain_phi_entries};
use super::iteration::{
    CopySize, IterationCopier, Room, analyse, back_edges, mend_direct_calls, prepare, replace_trivial_phis,
};
use super::properties::{LoopProperties, id_holders};
use super::{Region, RegionError, check, may_have_loops};
use crate::budget::Budget;
use crate::error::CloneError;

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
    if !may_have_loops(function) {
        return PeelReport::default();
    }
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
    let id = loops.headed_by(header).ok_or(RegionError::NotAHeader(header))?;
    let mut report = peel_disjoint(function, &[id], tree, loops, options.count, budget);
    report.peeled.pop().ok_or_else(|| report.refusals.remove(0).1)
}

fn peel_disjoint(
    function: &mut FunctionMut<'_>,
    ids: &[LoopId],
    tree: DomTree,
    loops: Loops,
    count: usize,
    budget: &mut Budget,
) -> PeelReport {
    let mut report = PeelReport::default();
    let mut admitted = Vec::new();
    let mut room = Room::new(function.view(), budget);
    for &id in ids {
        let region = Region::new(loops.blocks(id));
        match admit(function.view(), &region, count, &mut room) {
            Ok(()) if count == 0 => report.peeled.push(PeeledLoop { header: loops.header(id), blocks: Vec::new() }),
            Ok(()) => admitted.push((id, region, id_holders(function.view(), &loops, id))),
            Err(reason) => report.refusals.push((loops.header(id), reason)),
        }
    }
    if admitted.is_empty() {
        return report;
    }
    prepare(function, &admitted.iter().map(|&(id, ..)| id).collect::<Vec<_>>(), tree, loops);

    let mut copier = IterationCopier::default();
    for (_, region, holders) in &admitted {
        let header = region.blocks[0];
        let entries = PhiEntry::leaving(function, region, |block| block == header || !region.contains(block));
        let blocks = (0..count).flat_map(|_| peel_once(function, region, &entries, &mut copier).blocks).collect();
        lower_estimated_trip_count(function, holders, count);
        report.peeled.push(PeeledLoop { header, blocks });
    }
    mend_direct_calls(function);
    room.charge(function.view(), budget);
    report
}

/// Checks that a loop can be peeled `count` times, and takes the room for its copies.
fn admit(function: FunctionRef<'_>, region: &Region, count: usize, room: &mut Room) -> Result<(), RegionError> {
    if function.awaits_gcov() {
        return Err(CloneError::Gcov.into());
    }
    check::can_copy_and_merge(function, region)?;
    room.take(CopySize::of(function, &region.blocks), count)
}

/// Peels one iteration off a loop in LCSSA form. `entries` are the phi entries for its back edges and exit edges.
fn peel_once(
    function: &mut FunctionMut<'_>,
    region: &Region,
    entries: &[PhiEntry],
    copier: &mut IterationCopier,
) -> Region {
    let header = region.blocks[0];
    let entering: Vec<Edge> =
        function.edges_to(header).filter(|edge| !region.contains(function.block_of(edge.terminator))).collect();
    let (copies, _) = copier.copy(function, region, entries, b".peel", function.prev_block(header));
    let start = copies.blocks[0];

    for edge in back_edges(function, &copies) {
        function.set_successor(edge, header);
        function.set_attachment(edge.terminator, AttachmentKind::Loop, None);
    }
    entering.iter().for_each(|&edge| function.set_successor(edge, start));
    retain_phi_entries(function, start, |from| !copies.contains(from));
    retain_phi_entries(function, header, |from| region.contains(from) || copies.contains(from));
    if entering.len() == 1 {
        replace_trivial_phis(function, start);
    }
    copies
}

fn lower_estimated_trip_count(function: &mut FunctionMut<'_>, holders: &[InstId], peeled: usize) {
    let mut properties = LoopProperties::of(function.view(), holders);
    if let Some(trips) = properties.number(function.module(), LoopProperty::EstimatedTripCount) {
        let left = trips.saturating_sub(peeled as u64).try_into().unwrap_or(u32::MAX);
        properties.set(function.module_mut(), LoopProperty::EstimatedTripCount, Some(left));
        properties.attach(function, holders);
    }
}
