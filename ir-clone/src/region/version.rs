//! Versioning many loops at once, under conditions that a closure computes in their preheaders.
//!
//! 1. Admit the loops, and give each a *guard* and, after that, an empty preheader.
//! 2. Let the closure write each condition in its guard. It may add blocks, so the function is then analysed anew.
//! 3. Put every loop in LCSSA form, then copy each with its preheader, and send the guard's true edge to the copy.
//!
//! The function is analysed twice, however many loops there are, so the cost is near-linear.

use ir_core::analysis::{Cfg, DomTree, LoopId, Loops, UseDominance};
use ir_core::inst::{Br, Branch};
use ir_core::{BlockId, Builder, Edge, FunctionMut, FunctionRef, IdSet, InstId, Position, Successor, TypeId, Value};

use super::blocks::PhiEntry;
use super::iteration::{CopySize, IterationCopier, Room, analyse};
use super::{Region, RegionError, check};
use crate::budget::Budget;
use crate::error::CloneError;
use crate::map::ValueMap;

/// A loop that has a second version.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VersionedLoop {
    /// The header of the original, which runs where the condition is false.
    pub header: BlockId,
    /// The block that branches to one version or the other.
    pub guard: BlockId,
    /// The copy, which runs where the condition is true: its preheader, its header, then the other blocks.
    pub blocks: Vec<BlockId>,
    /// What each value, block and renewed node of the original became.
    pub map: ValueMap,
}

/// What became of the loops that were to be versioned.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VersionReport {
    /// The loops that have a copy, in the order in which they were given.
    pub versioned: Vec<VersionedLoop>,
    /// The header of each loop that was left unchanged, and why.
    pub refusals: Vec<(BlockId, RegionError)>,
}

/// Copies the loops that have these headers, each with the loops inside it, and runs a copy instead of its original
/// where a condition is true. The copies' names end in `suffix`.
///
/// `condition` is called for each loop that is not refused, with its header and a builder at the end of its preheader.
/// It may add blocks, as with [`if_then_else`](Builder::if_then_else). A loop inside another of the list is refused.
///
/// ```
/// use ir_clone::region::{RegionError, version_loops};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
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
/// let mut budget = ir_clone::Budget::new(&module);
/// let mut function = module.edit(module.find_function("f").unwrap());
/// let (header, n) = (function.find_block("loop").unwrap(), function.params()[0]);
///
/// version_loops(&mut function, &[header], ".short", &mut budget, |builder, _| {
///     Ok::<_, RegionError>(builder.icmp(IntPredicate::Ult, n, 100).into())
/// })?;
/// assert!(module.to_string().contains("phi i32 [ %next, %loop ], [ %next.short, %loop.short ]"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `condition` fails, or gives what is not an `i1` that is known before its loop. The module and the budget are then
/// as they were, and so they are if it panics.
#[doc(alias("LoopVersioning", "versionLoop"))]
pub fn version_loops<E: From<RegionError>>(
    function: &mut FunctionMut<'_>,
    headers: &[BlockId],
    suffix: impl AsRef<[u8]>,
    budget: &mut Budget,
    mut condition: impl FnMut(&mut Builder<'_>, BlockId) -> Result<Value, E>,
) -> Result<VersionReport, E> {
    let (tree, loops) = analyse(function);
    let mut room = Room::new(function.view(), budget);
    let (admitted, refusals) = admit_all(function.view(), &loops, headers, &mut room);
    if admitted.is_empty() {
        return Ok(VersionReport { versioned: Vec::new(), refusals });
    }
    let id = function.id();
    let versioned = function.module_mut().transaction(|module| {
        let function = &mut module.edit(id);
        let guards = add_guards(&mut function.keep_attrs(), &admitted, tree, loops);
        let mut conditions = Vec::with_capacity(guards.len());
        for guard in &guards {
            conditions.push(condition(&mut function.at(Position::before(guard.branch)), guard.header)?);
        }
        Ok::<_, E>(copy_all(&mut function.keep_attrs(), &guards, &conditions, suffix.as_ref())?)
    })?;
    room.charge(function.view(), budget);
    Ok(VersionReport { versioned, refusals })
}

fn admit_all(
    function: FunctionRef<'_>,
    loops: &Loops,
    headers: &[BlockId],
    room: &mut Room,
) -> (Vec<LoopId>, Vec<(BlockId, RegionError)>) {
    let listed: IdSet<BlockId> = headers.iter().copied().collect();
    let mut is_nested = vec![false; loops.len()];
    for id in loops.iter() {
        let covers = |parent: LoopId| is_nested[parent.index()] || listed.contains(loops.header(parent));
        is_nested[id.index()] = loops.parent(id).is_some_and(covers);
    }
    let mut admit = |header: BlockId| {
        let id = loops.headed_by(header).ok_or(RegionError::NotAHeader(header))?;
        if is_nested[id.index()] {
            return Err(RegionError::Nested);
        }
        if function.awaits_gcov() {
            return Err(CloneError::Gcov.into());
        }
        let region = Region::new(loops.blocks(id));
        check::can_version(function, &region)?;
        room.take(CopySize::of(function, &region.blocks), 1)?;
        Ok(id)
    };
    let (mut admitted, mut refusals, mut seen) = (Vec::new(), Vec::new(), IdSet::new());
    for &header in headers.iter().filter(|&&header| seen.insert(header)) {
        match admit(header) {
            Ok(id) => admitted.push(id),
            Err(reason) => refusals.push((header, reason)),
        }
    }
    (admitted, refusals)
}

/// The way into a loop: a branch to an empty preheader.
struct Guard {
    branch: InstId,
    preheader: BlockId,
    header: BlockId,
}

fn add_guards(function: &mut FunctionMut<'_>, ids: &[LoopId], mut tree: DomTree, mut loops: Loops) -> Vec<Guard> {
    let mut ensure = |&id| function.ensure_preheader(id, &mut tree, &mut loops).expect("the header was checked");
    let blocks: Vec<BlockId> = ids.iter().map(&mut ensure).collect();
    let split = |(&id, block): (&LoopId, BlockId)| {
        let header = loops.header(id);
        let end = Position::before(function.terminator(block).expect("a preheader ends in a branch"));
        let preheader = function.split_block(end, function.derived_block_name(header, ".ph"));
        Guard { branch: function.terminator(block).expect("the split ended it with a branch"), preheader, header }
    };
    ids.iter().zip(blocks).map(split).collect()
}

fn copy_all(
    function: &mut FunctionMut<'_>,
    guards: &[Guard],
    conditions: &[Value],
    suffix: &[u8],
) -> Result<Vec<VersionedLoop>, RegionError> {
    let cfg = Cfg::new(function);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    let dominance = UseDominance::new(function, &cfg, &tree);
    let mut regions = Vec::with_capacity(guards.len());
    for (guard, &condition) in guards.iter().zip(conditions) {
        let is_known = |inst| function.has_inst(inst) && dominance.dominates(inst, guard.branch);
        if !condition.as_inst().is_none_or(is_known) || function.type_of(condition) != TypeId::I1 {
            return Err(RegionError::BadCondition);
        }
        // The closure has had the whole function to edit.
        let is_entered = |&id: &LoopId| loops.preheader(function, id) == Some(guard.preheader);
        let id = loops.headed_by(guard.header).filter(is_entered).ok_or(RegionError::NotAHeader(guard.header))?;
        let region = Region::new([guard.preheader].into_iter().chain(loops.blocks(id)));
        check::can_copy_and_merge(function.view(), &region)?;
        regions.push(region);
    }

    // A condition may come from an earlier loop, so it must be in use before that loop gets its exit phis.
    for (guard, &condition) in guards.iter().zip(conditions) {
        let preheader = Successor(guard.preheader);
        function.replace(guard.branch, Br::new(Branch::If { condition, if_true: preheader, if_false: preheader }));
    }
    regions.iter().for_each(|region| function.form_lcssa(&tree, region.blocks.iter().copied()));

    let mut copier = IterationCopier::default();
    let copy = |(guard, region): (&Guard, Region)| {
        let leaving = PhiEntry::leaving(function, &region, |block| !region.contains(block));
        let block = function.block_of(guard.branch);
        let (copies, map) = copier.copy(function, &region, &leaving, suffix, Some(block));
        function.set_successor(Edge { terminator: guard.branch, index: 0 }, copies.blocks[0]);
        VersionedLoop { header: guard.header, guard: block, blocks: copies.blocks, map }
    };
    Ok(guards.iter().zip(regions).map(copy).collect())
}
