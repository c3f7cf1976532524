//! The inliner, by the rules in docs/inlining.md.

mod calls;
mod exceptions;
mod frame;
mod metadata;
mod refusals;
mod splice;

use ir_clone::inline::{InlineError, InlineOptions, Inlined, can_inline, inline_call};
use ir_core::{FunctionId, InstId, Module};
use ir_tests::checked::*;

/// Every call of `@f`, with its caller.
fn calls_of_f(module: &Module) -> Vec<(FunctionId, InstId)> {
    let f = named(module, "f");
    let calls = |caller: ir_core::FunctionRef<'_>| {
        let calls_f = |&inst: &InstId| caller.inst(inst).call_site().is_some_and(|call| call.callee == f);
        caller.insts().filter(calls_f).map(|call| (caller.id(), call)).collect::<Vec<_>>()
    };
    module.functions().flat_map(calls).collect()
}

/// Inlines every call of `@f`, and checks the result.
#[track_caller]
fn inline_with(text: &str, options: &InlineOptions) -> (Module, Vec<Inlined>) {
    let mut module = read(text);
    let results: Vec<_> = calls_of_f(&module)
        .into_iter()
        .map(|(caller, call)| inline_call(&mut module, caller, call, options).unwrap())
        .collect();
    assert!(!results.is_empty());
    checked(&module);
    (module, results)
}

/// The text of `@g` once every call of `@f` is inlined.
#[track_caller]
fn inlined(text: &str) -> String {
    text_of(&inline_with(text, &InlineOptions::new()).0, "g")
}

/// Why the call of `@f`, or else the last call in `@g`, is refused.
/// Inlining without asking must be refused too, and change nothing.
#[track_caller]
fn refusal(text: &str, options: &InlineOptions) -> InlineError {
    let mut module = read(text);
    let (before, g) = (module.to_string(), module.function(named(&module, "g")));
    let calls = g.insts().filter(|&inst| g.inst(inst).call_site().is_some());
    let (g, call) = calls_of_f(&module).first().copied().unwrap_or((g.id(), calls.last().unwrap()));
    let refusal = can_inline(&module, g, call, options).unwrap_err();
    assert_eq!(inline_call(&mut module, g, call, options).unwrap_err(), refusal);
    assert_eq!(module.to_string(), before);
    refusal
}
