//! Inlining many calls, smallest callee first, within a budget.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::CallGraph;
use ir_core::{Body, FunctionId, Inst, InstId, Module};

use super::callee::Callee;
use super::site::{Site, direct_callee};
use super::{InlineError, InlineOptions, Inlined, glue};
use crate::budget::{Budget, Limit, Mark, body_size, parts_size};

/// What came of [`inline_calls`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineReport {
    /// How many of the given calls were inlined.
    pub inlined: usize,
    /// Those that are still there, in the order in which they were given.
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
/// A callee is analysed once for all its calls, so each costs only what its pruned copy keeps. One of over `max_size`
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
    let (mut direct, mut skipped, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (place, (caller, call)) in calls.into_iter().filter(|&call| seen.insert(call)).enumerate() {
        match direct_callee(module, caller, call) {
            Ok(callee) => direct.push((callee, Pending { caller, call, given_at: Some(place) })),
            Err(reason) => skipped.push((place, SkippedCall { caller, call, reason: reason.into() })),
        }
    }
    let mut driver = Driver {
        module,
        limits: Limits { options, max_size, budget },
        graph: CallGraph::of_calls(direct.iter().map(|&(callee, pending)| (pending.caller, callee))),
        originals: HashMap::new(),
        queue: BinaryHeap::new(),
        waiting: HashMap::new(),
        inherited: HashSet::new(),
        inlined: 0,
        skipped,
    };
    direct.into_iter().for_each(|(callee, pending)| driver.add(callee, pending));
    driver.run();

    let Driver { module, inlined, mut skipped, .. } = driver;
    skipped.sort_unstable_by_key(|&(place, _)| place);
    let skipped = skipped.into_iter().map(|(_, call)| call).filter(|call| module.has_global(call.caller));
    InlineReport { inlined, skipped: skipped.collect() }
}

#[derive(Clone, Copy)]
struct Pending {
    caller: FunctionId,
    call: InstId,
    /// Its place among the given calls; `None` for a copy of one.
    given_at: Option<usize>,
}

/// The calls of one function that get the same body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Batch {
    /// Of the callee. Among callees of one size, those lower in the call graph go first.
    component: Option<usize>,
    callee: FunctionId,
    is_recursive: bool,
}

/// A batch in the queue, with the fields in the order of their priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    is_of_copies: bool,
    /// That of the callee when the batch was queued.
    size: usize,
    batch: Batch,
}

struct Driver<'d> {
    module: &'d mut Module,
    limits: Limits<'d>,
    /// Of the given calls.
    graph: CallGraph,
    /// The functions on cycles, as they were at the start, until the calls on those cycles are done.
    originals: HashMap<FunctionId, Callee>,
    queue: BinaryHeap<Reverse<Turn>>,
    /// By the batch, and whether they are copies.
    waiting: HashMap<(Batch, bool), Vec<Pending>>,
    /// The calls whose copies are to be inlined too: all but the recursive ones and those that were refused.
    inherited: HashSet<(FunctionId, InstId)>,
    inlined: usize,
    skipped: Vec<(usize, SkippedCall)>,
}

impl Driver<'_> {
    fn add(&mut self, callee: FunctionId, pending: Pending) {
        let component = self.graph.component(callee);
        let batch = Batch { component, callee, is_recursive: self.graph.component(pending.caller) == component };
        if batch.is_recursive {
            self.originals.entry(callee).or_insert_with(|| Callee::for_many_calls(self.module, callee));
        } else {
            self.inherited.insert((pending.caller, pending.call));
        }
        let is_of_copies = pending.given_at.is_none();
        let waiting = self.waiting.entry((batch, is_of_copies)).or_default();
        if waiting.is_empty() {
            self.queue.push(Reverse(Turn { is_of_copies, size: self.module.function(callee).inst_count(), batch }));
        }
        waiting.push(pending);
    }

    fn run(&mut self) {
        while let Some(Reverse(turn @ Turn { batch, .. })) = self.queue.pop() {
            // A function with a `noduplicate` call is erased when its body moves.
            if !self.module.has_global(batch.callee) {
                continue;
            }
            let size = self.module.function(batch.callee).inst_count();
            if !batch.is_recursive && size > turn.size {
                self.queue.push(Reverse(Turn { size, ..turn }));
                continue;
            }
            let calls = self.waiting.remove(&(batch, turn.is_of_copies)).expect("a batch is in the queue once");
            let original = batch.is_recursive.then(|| self.originals.remove(&batch.callee)).flatten();
            let mut callee = original.unwrap_or_else(|| Callee::for_many_calls(self.module, batch.callee));
            // An original that is still to be copied would go on calling the erased function.
            callee.info.must_move &=
                !batch.is_recursive && calls.iter().all(|pending| !self.originals.contains_key(&pending.caller));
            let cost = Cost::of(self.module, &callee.template.body);
            for pending in calls {
                if self.module.has_global(pending.caller) {
                    let outcome = self.inline(pending, &callee, &cost);
                    self.record(pending, outcome);
                }
            }
        }
    }

    fn inline(&mut self, pending: Pending, callee: &Callee, cost: &Cost) -> Result<(), InlineError> {
        let (Pending { caller, call, .. }, body) = (pending, &callee.template.body);
        let from = direct_callee(self.module, caller, call)?;
        let inlined = self.limits.inline(self.module, caller, call, callee, cost)?;
        for (old, call) in
            inlined.map.insts().filter(|&(old, _)| body.has_inst(old) && body.inst(old).call_site().is_some())
        {
            if self.inherited.contains(&(from, old))
                && let Ok(next) = direct_callee(self.module, caller, call)
            {
                self.add(next, Pending { caller, call, given_at: None });
            }
        }
        Ok(())
    }

    fn record(&mut self, Pending { caller, call, given_at }: Pending, outcome: Result<(), InlineError>) {
        match outcome {
            Ok(()) => self.inlined += usize::from(given_at.is_some()),
            Err(reason) => {
                self.inherited.remove(&(caller, call));
                self.skipped.extend(given_at.map(|place| (place, SkippedCall { caller, call, reason })));
            }
        }
    }
}

/// What the calls of one run are held to.
pub(super) struct Limits<'l> {
    pub options: &'l InlineOptions,
    pub max_size: Option<usize>,
    pub budget: &'l mut Budget,
}

impl Limits<'_> {
    pub fn inline(
        &mut self,
        module: &mut Module,
        caller: FunctionId,
        call: InstId,
        callee: &Callee,
        cost: &Cost,
    ) -> Result<Inlined, InlineError> {
        if let Some(most) = self.max_size.filter(|&most| callee.template.body.inst_count() > most) {
            return Err(Limit::MaxSize(most).into());
        }
        let site = Site::check(module, caller, call, &callee.info, self.options)?;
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
pub(super) struct Cost {
    size: u64,
    /// How many of its instructions an `invoke` may send to its handler.
    unwind_edges: u64,
}

impl Cost {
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
fn entries_per_unwind_edge(caller: &Body, site: &Site) -> u64 {
    site.successors.map_or(0, |[_, handler]| caller.phis(handler).count() as u64)
}
