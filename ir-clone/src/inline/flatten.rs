//! Inlining all the way down into some functions.

use hashbrown::{HashMap, HashSet};
use ir_core::{FunctionId, InstId, Module};

use super::callee::Callee;
use super::driver::{CopyCost, InlineLimits, InlineReport, SkippedCall};
use super::site::direct_callee;
use super::{InlineError, InlineOptions};
use crate::budget::Budget;

enum Task {
    Inline(InstId),
    /// Every call that a copy of this function brought in has been handled.
    Leave(FunctionId),
}

/// Inlines the calls in `callers`, and the calls that this brings in, until only those are left that cannot be inlined
/// or do not fit in the budget. No other function changes.
///
/// It takes the direct calls of the definitions that `pick` accepts. A call of the caller itself, or of a function that
/// it was inlined from, is [recursive](InlineError::Recursive) and stays. The report counts the calls of every depth.
/// `max_size` is as for [`inline_calls`](super::inline_calls).
///
/// ```
/// use ir_clone::Budget;
/// use ir_clone::inline::{InlineOptions, flatten};
///
/// let mut module = ir_core::Module::parse(
///     "define i32 @main() { %r = call i32 @outer(i32 20)  ret i32 %r }
///      define i32 @outer(i32 %x) { %r = call i32 @inner(i32 %x)  ret i32 %r }
///      define i32 @inner(i32 %x) { %r = add i32 %x, 1  ret i32 %r }",
/// )?;
/// let (main, mut budget) = (module.find_function("main").unwrap(), Budget::new(&module));
///
/// let report = flatten(&mut module, &[main], |_| true, &InlineOptions::new(), None, &mut budget);
/// assert_eq!(report.inlined, 2);
/// assert!(module.to_string().contains("@main() {\n  ret i32 21\n}") && module.to_string().contains("call i32 @inner"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
pub fn flatten(
    module: &mut Module,
    callers: &[FunctionId],
    mut pick: impl FnMut(FunctionId) -> bool,
    options: &InlineOptions,
    max_size: Option<usize>,
    budget: &mut Budget,
) -> InlineReport {
    let mut report = InlineReport::default();
    let mut limits = InlineLimits { options, max_size, budget };
    let mut callees: HashMap<FunctionId, (Callee, CopyCost)> = HashMap::new();
    let mut done = HashSet::new();
    for &caller in callers.iter().filter(|&&caller| done.insert(caller)) {
        // A function with a `noduplicate` call is erased when its body moves.
        if !module.has_global(caller) {
            continue;
        }
        callees.remove(&caller);
        let mut tasks: Vec<_> = module.function(caller).calls().map(|(call, _)| Task::Inline(call)).collect();
        tasks.reverse();
        let mut path = HashSet::<_>::from([caller]);
        while let Some(task) = tasks.pop() {
            let call = match task {
                Task::Inline(call) if module.function(caller).has_inst(call) => call,
                Task::Inline(_) => continue,
                Task::Leave(callee) => {
                    path.remove(&callee);
                    continue;
                }
            };
            let callee = direct_callee(module, caller, call).ok();
            let Some(id) = callee.filter(|&id| !module.function(id).is_declaration() && pick(id)) else { continue };
            let outcome = if path.contains(&id) {
                Err(InlineError::Recursive)
            } else {
                let (callee, cost) = callees.remove(&id).unwrap_or_else(|| {
                    let callee = Callee::for_many_calls(module, id);
                    let cost = CopyCost::of(module, &callee.template.body);
                    (callee, cost)
                });
                let outcome = limits.inline(module, caller, call, &callee, &cost);
                // `must_move` depends on the number of uses, which inlining changes, so such a callee is not cached.
                callees.extend((!callee.info.must_move).then_some((id, (callee, cost))));
                outcome
            };
            match outcome {
                Ok(inlined) => {
                    report.inlined += 1;
                    path.insert(id);
                    tasks.push(Task::Leave(id));
                    tasks.extend(inlined.call_sites.into_iter().rev().map(Task::Inline));
                }
                Err(reason) => report.skipped.push(SkippedCall { caller, call, reason }),
            }
        }
    }
    report.skipped.retain(|left| module.has_global(left.caller) && module.function(left.caller).has_inst(left.call));
    report
}
