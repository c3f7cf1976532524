//! Induction variables with a constant step, and the trip counts that follow from them.
//!
//! A value is read as `start + k * step` in iteration `k`, modulo its width. A test against a constant holds on a range
//! of numbers, so the iteration that leaves the loop is the least `k` that puts the value in that range, and Euclid's
//! algorithm finds it. A question about a loop looks only at the blocks that are in no deeper loop, so asking about
//! every loop of a function takes linear time.

mod exits;
mod linear;
mod wrapping;

use std::cell::OnceCell;

use self::exits::ExitCounter;
use self::linear::{Linear, width_of};
use self::wrapping::Width;
use super::{DomTree, LoopId, Loops};
use crate::inst::Phi;
use crate::ir::{Edge, FunctionRef, InstId, Integer, Value};

/// A phi of a loop's header that every back edge changes by the same constant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("InductionDescriptor", "SCEVAddRecExpr"))]
pub struct InductionVariable {
    /// The phi, which is an integer or a pointer.
    pub phi: InstId,
    /// Its value in the first iteration.
    pub start: Value,
    /// What an iteration adds to it, with wrapping. For a pointer, it is a number of bytes.
    pub step: Integer,
}

/// A `br` or a `switch` that runs in every iteration of a loop, and that leaves it in a known one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "getExitCount")]
pub struct CountedExit {
    /// The edge that leaves the loop.
    pub edge: Edge,
    /// A value of the terminator's condition that takes this edge.
    pub condition: Integer,
    /// The iteration that takes it, counted from 0, unless the loop has ended before.
    pub iteration: u128,
    /// Whether the terminator stays in the loop until then. It may not if the test is one operand of an `and` or an `or`.
    pub is_exact: bool,
}

/// How often the header of a loop runs each time that the loop is entered. A loop that tests before its body, as
/// clang writes a `for`, runs its header once more than its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("getSmallConstantTripCount", "getSmallConstantMaxTripCount"))]
pub enum TripCount {
    /// This often, unless a call unwinds out of the function or never returns.
    Exact(u128),
    /// At most this often: another exit may be taken first.
    AtMost(u128),
}

impl TripCount {
    /// The most times that the header runs.
    pub fn max(self) -> u128 {
        let (Self::Exact(count) | Self::AtMost(count)) = self;
        count
    }
}

/// The induction variables and trip counts of a function's loops, for integers of up to 128 bits and for pointers.
///
/// Arithmetic wraps. Where a flag such as `nsw` makes a value poison, an answer may take it to be any number.
///
/// ```
/// use ir_core::analysis::{Cfg, DomTree, Induction, Loops, TripCount};
///
/// let module = ir_core::Module::parse(
///     "define void @f() {
///      entry:
///        br label %loop
///      loop:
///        %i = phi i8 [ 0, %entry ], [ %next, %loop ]
///        %next = add i8 %i, 3
///        %more = icmp ne i8 %next, 1
///        br i1 %more, label %loop, label %done
///      done:
///        ret void
///      }",
/// )?;
/// let function = module.functions().next().unwrap();
/// let cfg = Cfg::new(&function);
/// let tree = DomTree::new(&cfg);
/// let loops = Loops::new(&cfg, &tree);
/// let induction = Induction::new(function, &tree, &loops);
///
/// let id = loops.outermost().next().unwrap();
/// assert_eq!(induction.variables(id)[0].step.to_i64(), Some(3));
/// assert_eq!(induction.trip_count(id), Some(TripCount::Exact(171))); // 171 * 3 = 2 * 256 + 1
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "ScalarEvolution")]
pub struct Induction<'a> {
    function: FunctionRef<'a>,
    tree: &'a DomTree,
    loops: &'a Loops,
    /// How many edges leave each loop.
    exit_edges: OnceCell<Vec<isize>>,
}

impl<'a> Induction<'a> {
    /// It works nothing out until it is asked.
    pub fn new(function: FunctionRef<'a>, tree: &'a DomTree, loops: &'a Loops) -> Self {
        Self { function, tree, loops, exit_edges: OnceCell::new() }
    }

    /// The induction variables of a loop, in the order of its phis.
    pub fn variables(&self, id: LoopId) -> Vec<InductionVariable> {
        let variable = |(phi, _): (InstId, &Phi)| {
            let width = width_of(self.function, phi.into())?;
            let (start, step) = self.start_and_step(id, phi, width)?;
            Some(InductionVariable { phi, start, step: Integer::new(width.bits(), step.offset.cast_signed()) })
        };
        self.function.phis(self.loops.header(id)).filter_map(variable).collect()
    }

    /// The exits of a loop that are taken in a known iteration. One that some iterations pass by is never among them,
    /// nor is one in a deeper loop.
    pub fn counted_exits(&self, id: LoopId) -> Vec<CountedExit> {
        // A block dominates every latch if its span in the tree has the first and the last of them.
        let latches = self.function.predecessors(self.loops.header(id)).filter(|&from| self.loops.contains(id, from));
        let numbers = latches.map(|latch| self.tree.span(latch).0);
        let (first, last) = numbers.fold((u32::MAX, 0), |(first, last), it| (first.min(it), last.max(it)));
        let mut counter = ExitCounter::new(self, id);
        let mut exits = Vec::new();
        for &block in self.loops.own_blocks(id) {
            let (start, end) = self.tree.span(block);
            if start <= first && last <= end {
                exits.extend(self.function.terminator(block).and_then(|terminator| counter.count(terminator)));
            }
        }
        exits
    }

    /// The trip count of a loop, if it has a [counted exit](Self::counted_exits) and the count is under 2^128.
    pub fn trip_count(&self, id: LoopId) -> Option<TripCount> {
        let exits = self.counted_exits(id);
        let count = exits.iter().map(|exit| exit.iteration).min()?.checked_add(1)?;
        let exact_blocks = exits.iter().filter(|it| it.is_exact).map(|it| self.function.block_of(it.edge.terminator));
        let targets = exact_blocks.flat_map(|block| self.function.body().successors(block));
        let counted = targets.filter(|&to| !self.loops.contains(id, to)).count();
        let all = self.exit_edges.get_or_init(|| self.count_exit_edges())[id.index()];
        Some(if count == 1 || counted as isize == all { TripCount::Exact(count) } else { TripCount::AtMost(count) })
    }

    /// An edge leaves the loops from that of its source up to the first that has its target. So it adds one to the
    /// former and takes one from the latter, and a loop's number is the sum over its nest.
    fn count_exit_edges(&self) -> Vec<isize> {
        let loops = self.loops;
        let mut counts = vec![0; loops.len()];
        for id in loops.iter().collect::<Vec<_>>().into_iter().rev() {
            for &from in loops.own_blocks(id) {
                for to in self.function.successors(from) {
                    counts[id.index()] += 1;
                    let target = loops.loop_of(to);
                    let around = target.and_then(|it| if loops.contains(it, from) { target } else { loops.parent(it) });
                    if let Some(around) = around {
                        counts[around.index()] -= 1;
                    }
                }
            }
            if let Some(parent) = loops.parent(id) {
                counts[parent.index()] += counts[id.index()];
            }
        }
        counts
    }

    /// The one value that a phi of the header has on entry, and the one sum with itself that it has on the back edges.
    fn start_and_step(&self, id: LoopId, phi: InstId, width: Width) -> Option<(Value, Linear)> {
        let function = self.function;
        let entries = &function.get::<Phi>(phi).filter(|_| function.block_of(phi) == self.loops.header(id))?.incoming;
        let (mut start, mut step) = (None, None);
        for entry in entries.iter().filter(|entry| self.tree.is_reachable(entry.block.0)) {
            if !self.loops.contains(id, entry.block.0) {
                if *start.get_or_insert(entry.value) != entry.value {
                    return None;
                }
                continue;
            }
            let next = Linear::of(function, entry.value, width);
            let step = step.get_or_insert(next);
            if next.root != Some(phi.into()) || next.scale != 1 || next.offset != step.offset {
                return None;
            }
            if next.exact_offset != step.exact_offset {
                step.exact_offset = None;
            }
        }
        start.zip(step)
    }
}
