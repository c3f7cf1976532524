//! Specialising functions for the constants that their calls pass, within a budget.

use hashbrown::HashMap;
use ir_core::analysis::references::{DependencyKind, ReferenceWalk};
use ir_core::{AttrKind, AttrSlot, FunctionId, FunctionRef, InstId, Module, ParamId, Value};

use super::{Original, SpecializeOptions, can_bind, specialize_checked};
use crate::abi::params::is_musttail;
use crate::budget::{Budget, Limit, Mark, body_size};
use crate::error::CloneError;
use crate::function::prune::Template;

type Bindings = Vec<(ParamId, Value)>;
/// A call, by its function and instruction.
type Site = (FunctionId, InstId);

/// What came of [`specialize_calls`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializeReport {
    /// The new functions.
    pub copies: Vec<FunctionId>,
    /// For each copy, its original and the constants that it got.
    pub origins: Vec<(FunctionId, Vec<(ParamId, Value)>)>,
    /// How many calls now go to them.
    pub redirected_calls: usize,
    /// The functions that some call still passes constants to, in the order in which they were given, and why.
    pub skipped: Vec<(FunctionId, CloneError)>,
}

/// Makes an internal copy of each of these functions for each set of constant arguments that a direct call passes it,
/// and sends those calls to the copy, for as long as the budget lasts. The copies are named `NAME.specialized`.
///
/// The function with the fewest instructions goes first, and one of over `max_size` is skipped. Only the calls that the
/// module has at the start ask for copies.
///
/// ```
/// use ir_clone::{Budget, SpecializeOptions, specialize_calls};
///
/// let mut module = ir_core::Module::parse(
///     "define i32 @twice(i32 %x) { %r = shl i32 %x, 1  ret i32 %r }
///      define i32 @main() { %r = call i32 @twice(i32 21)  ret i32 %r }",
/// )?;
/// let (functions, mut budget) = (module.definitions(), Budget::new(&module));
///
/// let report = specialize_calls(&mut module, &functions, &SpecializeOptions::new(), None, &mut budget);
/// assert!(module.function(report.copies[0]).to_string().contains("@twice.specialized() {\n  ret i32 42\n}"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias = "FunctionSpecializer")]
pub fn specialize_calls(
    module: &mut Module,
    functions: &[FunctionId],
    options: &SpecializeOptions,
    max_size: Option<usize>,
    budget: &mut Budget,
) -> SpecializeReport {
    let mut calls = calls_with_constants(module);
    let mut order: Vec<(usize, FunctionId)> = functions.iter().copied().enumerate().collect();
    order.sort_by_key(|&(_, function)| module.function(function).inst_count());

    let (mut report, mut skipped) = (SpecializeReport::default(), Vec::new());
    for (index, function) in order {
        let is_too_large = |&most: &usize| module.function(function).inst_count() > most;
        let outcome = match (calls.remove(&function), max_size.filter(is_too_large)) {
            _ if module.function(function).is_declaration() => Err(CloneError::Declaration),
            (None, _) => Ok(()),
            (Some(_), Some(most)) => Err(Limit::MaxSize(most).into()),
            (Some(calls), None) => specialize_for(module, function, calls, options, budget, &mut report),
        };
        skipped.extend(outcome.err().map(|reason| (index, (function, reason))));
    }
    skipped.sort_unstable_by_key(|&(index, _)| index);
    SpecializeReport { skipped: skipped.into_iter().map(|(_, skipped)| skipped).collect(), ..report }
}

fn specialize_for(
    module: &mut Module,
    function: FunctionId,
    calls: Vec<(Bindings, Site)>,
    options: &SpecializeOptions,
    budget: &mut Budget,
    report: &mut SpecializeReport,
) -> Result<(), CloneError> {
    let original = Original::check(module, function, Template::for_many_copies(module, function))?;
    let size = body_size(module, &original.template.body);
    let stem = module.global(function).name().with_suffix(".specialized");
    for (bindings, sites) in by_bindings(calls) {
        budget.admit(size)?;
        let mark = Mark::of(module, None);
        let name = module.unused_name(&stem);
        let copy = specialize_checked(module, &original, &bindings, &name, true, options)?;
        budget.spend_since(module, copy.function, mark);
        report.copies.push(copy.function);
        report.origins.push((function, bindings));
        report.redirected_calls +=
            sites.into_iter().filter(|&(caller, call)| copy.redirect_call(module, caller, call)).count();
    }
    Ok(())
}

fn calls_with_constants(module: &Module) -> HashMap<FunctionId, Vec<(Bindings, Site)>> {
    let mut calls = HashMap::<_, Vec<_>>::new();
    for caller in module.functions() {
        for call in caller.insts() {
            if let Some((callee, bindings)) = constant_arguments(caller, call) {
                calls.entry(callee).or_default().push((bindings, (caller.id(), call)));
            }
        }
    }
    calls
}

/// The calls that share each set of bindings, in the order in which the sets first occur.
fn by_bindings(calls: Vec<(Bindings, Site)>) -> Vec<(Bindings, Vec<Site>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for (bindings, site) in calls {
        let index = *positions.entry(bindings).or_insert_with_key(|bindings| {
            groups.push((bindings.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(site);
    }
    groups
}

/// The definition that an instruction calls, and those of its arguments that can be bound in a copy.
fn constant_arguments(caller: FunctionRef<'_>, call: InstId) -> Option<(FunctionId, Bindings)> {
    let module = caller.module();
    let site = caller.inst(call).call_site().filter(|_| !is_musttail(caller, call))?;
    let callee = module.function(site.called_function(module)?);
    if callee.is_declaration() || callee.attrs(AttrSlot::Function).has(AttrKind::NoIpa) {
        return None;
    }
    let bindable = |&(param, arg): &(ParamId, Value)| {
        arg.is_constant() && can_move_to_callee(module, arg) && can_bind(callee, param).is_ok()
    };
    let bindings: Bindings = callee.params().iter().copied().zip(site.args.iter().copied()).filter(bindable).collect();
    (!bindings.is_empty()).then_some((callee.id(), bindings))
}

/// Whether a constant can move from the caller to another function. A thread-local variable, a block address, and a
/// local symbol that the linker may discard with its comdat cannot.
fn can_move_to_callee(module: &Module, constant: Value) -> bool {
    ReferenceWalk::new().constant(module, constant).iter().all(|edge| {
        let global = module.global(edge.global);
        edge.kind != DependencyKind::Body && global.thread_local.is_none() && module.discarded_with(global).is_none()
    })
}
