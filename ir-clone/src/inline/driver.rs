//! Inlining many calls, smallest callee first, within a budget.
//!
//! The calls of one callee form a *batch*, which shares one analysis of it. Batches wait in a heap, keyed by the size
//! of the callee. A callee that has grown since it was queued is queued again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::CallGraph;
use ir_core::{Body, FunctionId, Inst, InstId, Module};

use super::callee::Callee;
use super::site::{InlineSite, direct_callee};
use super::{InlineError, InlineOptions, Inlined, glue};
use crate::budget::{Budget, Limit, Mark, body_size, parts_size};

/// What came of [`inline_calls`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineReport {
    /// How many of the given calls were inlined.
    pub inlined: usize,
    /// The calls that remain, in the order in which they were given.
    pub skipped: Vec<SkippedCall>,
}

/// A call that was not inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedCall {
    /// The function that it is in.
    pub caller: FunctionId,
    /// The instruction.
    pub call: InstId,
    /// Why not.
    pub reason: InlineError,
}

/// Inlines each of these calls that [`inline_call`](super::inline_call) would, for as long as the budget lasts.
///
/// The callee with the fewest instructions at the time goes first. If a callee still holds one of the given calls, the
/// copy of that call is inlined too, after all the given ones. So with budget enough, the order makes no difference to
/// which calls are left. A call on a cycle of the given calls gets the body that its callee had at the start, and its
/// copies stay calls: recursion is inlined by one level.
///
/// A callee is analysed once for all its calls, so each costs only what its pruned copy keeps. A callee of over `max_size`
/// instructions is skipped.
///
/// # Panics
/// If a caller or a call was erased.
///
/// ```
/// use ir_clone::Budget;
/// use ir_clone::inline::{InlineOptions, inline_calls};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define i32 @main() { %r = call i32 @outer(i32 20)  ret i32 %r }
///      define i32 @outer(i32 %x) { %r = call i32 @inner(i32 %x)  ret i32 %r }
///      define i32 @inner(i32 %x) { %y = add i32 %x, 1  %r = shl i32 %y, 1  ret i32 %r }",
/// )?;
/// let calls: Vec<_> = module.functions().flat_map(|f| f.body().insts_of::<Call>().map(move |(call, _)| (f.id(), call))).collect();
/// let mut budget = Budget::new(&module);
///
/// let report = inline_calls(&mut module, calls, &InlineOptions::new(), None, &mut budget);
/// assert_eq!((report.inlined, report.skipped.len()), (2, 0));
/// assert!(module.to_string().contains("@main() {\n  ret i32 42\n}"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias = "ModuleInlinerPass")]
#[track_caller]
pub fn inline_calls(
    module: &mut Module,
    calls: impl IntoIterator<Item = (FunctionId, InstId)>,
    options: &InlineOptions,
    max_size: Option<usize>,
    budget: &mut Budget,
) -> InlineReport {
    let mut direct = Vec::new();
    let mut skipped = Vec::new();
    let mut seen = HashSet::new();
    for (index, (caller, call)) in calls.into_iter().filter(|&call| seen.insert(call)).enumerate() {
        match direct_callee(module, caller, call) {
            Ok(callee) => direct.push((callee, PendingCall { caller, call, given_index: Some(index) })),
            Err(reason) => skipped.push((index, SkippedCall { caller, call, reason: reason.into() })),
        }
    }
    let mut worklist = Worklist {
        module,
        limits: InlineLimits { options, max_size, budget },
        graph: CallGraph::of_calls(direct.iter().map(|&(callee, pending)| (pending.caller, callee))),
        originals: HashMap::new(),
        queue: BinaryHeap::new(),
        waiting: HashMap::new(),
        inherited: HashSet::new(),
        inlined: 0,
        skipped,
    };
    direct.into_iter().for_each(|(callee, pending)| worklist.add(callee, pending));
    worklist.run();

    let Worklist { module, inlined, mut skipped, .. } = worklist;
    skipped.sort_unstable_by_key(|&(index, _)| index);
    let skipped = skipped.into_iter().map(|(_, call)| call).filter(|call| module.has_global(call.caller));
    InlineReport { inlined, skipped: skipped.collect() }
}

#[derive(Clone, Copy)]
struct PendingCall {
    caller: FunctionId,
    call: InstId,
    /// Its index among the given calls; `None` for a copy of one.
    given_index: Option<usize>,
}

/// The calls of one function that get the same body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Batch {
    /// The callee's component of the call graph. Among callees of one size, those lower in the call graph go first.
    component: Option<usize>,
    callee: FunctionId,
    is_recursive: bool,
}

/// A batch in the queue, with the fields in the order of their priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueueEntry {
    is_of_copies: bool,
    /// The size of the callee when the batch was queued.
    size: usize,
    batch: Batch,
}

struct Worklist<'d> {
    module: &'d mut Module,
    limits: InlineLimits<'d>,
    /// The call graph of the given calls.
    graph: CallGraph,
    /// The functions on cycles, as they were at the start, until the calls on those cycles are done.
    originals: HashMap<FunctionId, Callee>,
    queue: BinaryHeap<Reverse<QueueEntry>>,
    /// The calls of each queued batch. Copies of given calls form batches of their own, under `true`.
    waiting: HashMap<(Batch, bool), Vec<PendingCall>>,
    /// The calls whose copies are to be inlined too: all but the recursive ones and those that were refused.
    inherited: HashSet<(FunctionId, InstId)>,
    inlined: usize,
    skipped: Vec<(usize, SkippedCall)>,
}

impl Worklist<'_> {
    fn add(&mut self, callee: FunctionId, pending: PendingCall) {
        let component = self.graph.component(callee);
        let batch = Batch { component, callee, is_recursive: self.graph.component(pending.caller) == component };
        if batch.is_recursive {
            self.originals.entry(callee).or_insert_with(|| Callee::for_many_calls(self.module, callee));
        } else {
            self.inherited.insert((pending.caller, pending.call));
        }
        let is_of_copies = pending.given_index.is_none();
        let waiting = self.waiting.entry((batch, is_of_copies)).or_default();
        if waiting.is_empty() {
            self.queue.push(Reverse(QueueEntry {
                is_of_copies,
                size: self.module.function(callee).inst_count(),
                batch,
            }));
        }
        waiting.push(pending);
    }

    fn run(&mut self) {
        while let Some(Reverse(entry @ QueueEntry { batch, .. })) = self.queue.pop() {
            // A function with a `noduplicate` call is erased when its body moves.
            if !self.module.has_global(batch.callee) {
                continue;
            }
            let size = self.module.function(batch.callee).inst_count();
            if !batch.is_recursive && size > entry.size {
                self.queue.push(Reverse(QueueEntry { size, ..entry }));
                continue;
            }
            let calls = self.waiting.remove(&(batch, entry.is_of_copies)).expect("a batch is in the queue once");
            let original = if batch.is_recursive { self.originals.remove(&batch.callee) } else { None };
            let mut callee = original.unwrap_or_else(|| Callee::for_many_calls(self.module, batch.callee));
            // An original that is still to be copied would go on calling the erased function.
            callee.info.must_move &=
                !batch.is_recursive && calls.iter().all(|pending| !self.originals.contains_key(&pending.caller));
            let cost = CopyCost::of(self.module, &callee.template.body);
            for pending in calls {
                if self.module.has_global(pending.caller) {
                    let outcome = self.inline(pending, &callee, &cost);
                    self.record(pending, outcome);
                }
            }
        }
    }

    fn inline(&mut self, pending: PendingCall, callee: &Callee, cost: &CopyCost) -> Result<(), InlineError> {
        let PendingCall { caller, call, .. } = pending;
        let body = &callee.template.body;
        let from = direct_callee(self.module, caller, call)?;
        let inlined = self.limits.inline(self.module, caller, call, callee, cost)?;
        for (old, call) in inlined.map.insts() {
            if body.has_inst(old)
                && body.inst(old).call_site().is_some()
                && self.inherited.contains(&(from, old))
                && let Ok(next) = direct_callee(self.module, caller, call)
            {
                self.add(next, PendingCall { caller, call, given_index: None });
            }
        }
        Ok(())
    }

    fn record(&mut self, PendingCall { caller, call, given_index }: PendingCall, outcome: Result<(), InlineError>) {
        match outcome {
            Ok(()) => self.inlined += usize::from(given_index.is_some()),
            Err(reason) => {
                self.inherited.remove(&(caller, call));
                self.skipped.extend(given_index.map(|index| (index, SkippedCall { caller, call, reason })));
            }
        }
    }
}

/// The options and the limits that all calls of one run share.
pub(super) struct InlineLimits<'l> {
    pub options: &'l InlineOptions,
    pub max_size: Option<usize>,
    pub budget: &'l mut Budget,
}

impl InlineLimits<'_> {
    pub fn inline(
        &mut self,
        module: &mut Module,
        caller: FunctionId,
        call: InstId,
        callee: &Callee,
        cost: &CopyCost,
    ) -> Result<Inlined, InlineError> {
        if let Some(most) = self.max_size.filter(|&most| callee.template.body.inst_count() > most) {
            return Err(Limit::MaxSize(most).into());
        }
        let site = InlineSite::check(module, caller, call, &callee.info, self.options)?;
        let per_edge = entries_per_unwind_edge(&module.function(caller), &site);
        self.budget.admit(cost.size + parts_size(cost.unwind_edges * per_edge))?;

        let mark = Mark::of(module, Some(caller));
        let inlined = glue::inline_site(module, &site, callee, self.options)?;
        self.budget.spend_since(module, caller, mark);
        self.budget.spend(parts_size(inlined.call_sites.len() as u64 * per_edge));
        Ok(inlined)
    }
}

/// What a copy of a callee adds if nothing in it folds.
pub(super) struct CopyCost {
    size: u64,
    /// How many of its instructions an `invoke` may send to its handler.
    unwind_edges: u64,
}

impl CopyCost {
    pub fn of(module: &Module, body: &Body) -> Self {
        let (mut allocas, mut returns, mut unwind_edges) = (0, 0, 0);
        for inst in body.insts().map(|inst| body.inst(inst)) {
            allocas += u64::from(matches!(inst, Inst::Alloca(_)));
            returns += u64::from(inst.is_return());
            unwind_edges += u64::from(inst.call_site().is_some() || inst.opcode().is_pad());
        }
        // Each slot gets a lifetime marker at the start and at every return.
        Self { size: body_size(module, body) + allocas * (returns + 1), unwind_edges }
    }
}

/// How many phi entries each new edge to the handler of an `invoke` takes.
fn entries_per_unwind_edge(caller: &Body, site: &InlineSite) -> u64 {
    site.successors.map_or(0, |[_, handler]| caller.phis(handler).count() as u64)
}
