//! Loop unrolling: running several iterations, or all, in consecutive copies of a loop's body.
//!
//! A function is unrolled in *rounds*, each of which takes disjoint loops, the deepest first:
//!
//! 1. `plan` decides on a count for each loop, from the options, its hints and its trip count, and admits those whose
//!    code can be duplicated and whose copies fit in the budget.
//! 2. The loops get preheaders and LCSSA form, as for peeling.
//! 3. `chain` makes each loop a ring of `count` iterations, of which the original is the first. An exit that is taken
//!    in a known iteration keeps its test in only one of them.
//! 4. If the ring has as many iterations as the loop can run, the last is made to take its exit. Folding then finds that
//!    the back edge is dead, and the induction variables become constants.
//!
//! A round is near-linear in the size of the function and of the copies, and the number of rounds has a fixed bound.

mod chain;
mod discriminators;
mod options;
mod plan;
mod profile;

use ir_core::analysis::{Cfg, DomTree, LoopId, Loops};
use ir_core::passes::{fold_region, merge_chains};
use ir_core::{BlockId, FunctionMut, IdSet, InstId, Symbol};

use self::chain::Ring;
use self::options::Request;
pub use self::options::UnrollOptions;
use self::plan::{Planned, Planner};
use super::RegionError;
use super::iteration::{IterationCopier, analyse, may_have_loops, mend_direct_calls, prepare};
use super::scopes::confine_scopes;
use crate::budget::Budget;

/// Each round goes one level up a nest. A nest whose loops all run twice has outgrown any function before this.
const MAX_ROUNDS: usize = 32;

/// A loop that was unrolled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnrolledLoop {
    /// Its header, which starts the first iteration. The removal of this loop or of another may have erased the block.
    pub header: BlockId,
    /// The name that the header had.
    pub name: Option<Symbol>,
    /// How many iterations now follow one another.
    pub count: usize,
    /// Whether those are all that it can run, so that it is no longer a loop.
    pub is_removed: bool,
}

/// What became of the loops of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnrollReport {
    /// The loops that were unrolled.
    pub unrolled: Vec<UnrolledLoop>,
    /// The header of each loop that the options take but that was left a loop as it was, and why.
    pub refusals: Vec<(BlockId, RegionError)>,
}

/// Unrolls the loops that the options take, as far as their copies fit in what is left of the budget.
///
/// ```
/// use ir_clone::region::{UnrollOptions, unroll_loops};
///
/// let mut module = ir_core::Module::parse(
///     "define i32 @f() {
///      entry:
///        br label %loop
///      loop:
///        %i = phi i32 [ 1, %entry ], [ %next, %loop ]
///        %product = phi i32 [ 1, %entry ], [ %times, %loop ]
///        %times = mul i32 %product, %i
///        %next = add i32 %i, 1
///        %more = icmp ule i32 %next, 5
///        br i1 %more, label %loop, label %done
///      done:
///        ret i32 %times
///      }",
/// )?;
/// let f = module.find_function("f").unwrap();
/// let mut budget = ir_clone::Budget::new(&module);
/// let report = unroll_loops(&mut module.edit(f), &UnrollOptions::full(), &mut budget);
/// assert_eq!((report.unrolled[0].count, report.refusals.len()), (5, 0));
/// assert!(module.to_string().contains("ret i32 120"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("LoopUnrollPass", "LoopFullUnrollPass"))]
pub fn unroll_loops(function: &mut FunctionMut<'_>, options: &UnrollOptions, budget: &mut Budget) -> UnrollReport {
    let function = &mut *function.keep_attrs();
    let mut report = UnrollReport::default();
    let mut may_postpone = true;
    for round in 0..=MAX_ROUNDS {
        report.refusals.clear();
        if !may_have_loops(function) {
            break;
        }
        let (tree, loops) = analyse(function);
        let mut planner = Planner::new(function.view(), &tree, &loops, options, budget);
        planner.may_postpone = may_postpone;
        planner.is_too_late = round == MAX_ROUNDS;
        let plan = planner.plan_all();
        report.refusals = plan.refusals;
        if plan.loops.is_empty() {
            if !plan.has_postponed {
                break;
            }
            may_postpone = false;
            continue;
        }
        report.unrolled.extend(unroll_disjoint(function, &plan.loops, tree, loops));
        plan.room.charge(function.view(), budget);
        // With a count, only the loops that were innermost at the start are taken.
        if matches!(options.request, Some(Request::Count(_))) {
            break;
        }
    }
    report.refusals.retain(|&(header, _)| function.has_block(header));
    report
}

/// Unrolls the loop that has this header, with copies of the loops inside it. Each call analyses the whole function,
/// so [`unroll_loops`] is the way to take many.
///
/// # Errors
/// If the block is not a header, the loop's hints or its trip count do not allow what the options ask for, it has code
/// that cannot be copied, or the copies do not fit in the budget.
#[doc(alias = "UnrollLoop")]
pub fn unroll_loop(
    function: &mut FunctionMut<'_>,
    header: BlockId,
    options: &UnrollOptions,
    budget: &mut Budget,
) -> Result<UnrolledLoop, RegionError> {
    let function = &mut *function.keep_attrs();
    let (tree, loops) = analyse(function);
    let id = loops.headed_by(header).ok_or(RegionError::NotAHeader(header))?;
    let (planned, room) = Planner::new(function.view(), &tree, &loops, options, budget).plan_one(id)?;
    let unrolled = unroll_disjoint(function, &[planned], tree, loops).remove(0);
    room.charge(function.view(), budget);
    Ok(unrolled)
}

fn unroll_disjoint(function: &mut FunctionMut<'_>, plan: &[Planned], tree: DomTree, loops: Loops) -> Vec<UnrolledLoop> {
    let describe = |planned: &Planned| {
        let header = loops.header(planned.id);
        UnrolledLoop { header, name: function.block_symbol(header), count: planned.count, is_removed: planned.removes }
    };
    let unrolled = plan.iter().map(describe).collect();
    let copied = || plan.iter().filter(|planned| planned.count > 1);
    prepare(function, &copied().map(|planned| planned.id).collect::<Vec<LoopId>>(), tree, loops);
    confine_scopes(function, copied().map(|planned| &planned.region));

    let mut copier = IterationCopier::default();
    let changing = plan.iter().filter(|planned| planned.count > 1 || planned.removes);
    let rings: Vec<Ring> = changing.map(|planned| Ring::build(function, planned, &mut copier)).collect();
    let undecided: Vec<InstId> = rings.iter().flat_map(|ring| &ring.undecided).copied().collect();
    if !undecided.is_empty() {
        let cfg = Cfg::new(function);
        let unreachable = function.blocks().filter(|&block| !cfg.is_reachable(block));
        let blocks: Vec<BlockId> = cfg.reverse_post_order().iter().copied().chain(unreachable).collect();
        fold_region(function, &blocks, undecided, &IdSet::new());
    }
    for ring in &rings {
        merge_chains(function, &ring.blocks, &IdSet::new(), |_, _| {});
        ring.counted_calls.iter().for_each(|copies| profile::share_call_counts(function, copies));
    }
    mend_direct_calls(function);
    unrolled
}
