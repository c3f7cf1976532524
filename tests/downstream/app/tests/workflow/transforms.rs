//! Each transform, on a function with users' operands and a user's terminator.

use app::{assert_valid, parse};
use ir_clone::inline::{InlineOptions, inline_call};
use ir_clone::{Peeler, clone_function, redirect_calls, specialize};
use ir_core::passes::eliminate_common_subexpressions;
use ir_core::prelude::*;

use crate::{FILTER, PROBES, assert_holds};

/// The program after a change. It must be valid and, where LLVM is there to run it, give what it gave before.
#[track_caller]
fn after(change: impl FnOnce(&mut Module, FunctionId)) -> Module {
    let mut module = parse(FILTER);
    let filter = module.find_function("filter").unwrap();
    change(&mut module, filter);
    assert_valid(&module);
    let mut expanded = parse(&module.to_string());
    app::expand(&mut expanded);
    assert_valid(&expanded);
    #[cfg(feature = "llvm")]
    assert_eq!(crate::tool("lli-22", &[], &expanded).status.code(), Some(expected_status()), "{module}");
    module
}

/// What filter.ll computes.
#[cfg(feature = "llvm")]
fn expected_status() -> i32 {
    let mut level = 1;
    loop {
        let next = (5 * (level + 5) + 2) >> 2;
        level = match next {
            ..100 => next,
            100..500 => next + 7,
            _ => return next - (level + 5),
        };
    }
}

fn text_of(module: &Module, name: &str) -> String {
    module.function(module.find_function(name).unwrap()).to_string()
}

fn first_call(module: &Module, caller: &str) -> (FunctionId, InstId) {
    let caller = module.find_function(caller).unwrap();
    (caller, module.function(caller).body().insts_of::<Call>().next().unwrap().0)
}

#[test]
fn clone() {
    let module = after(|module, filter| {
        let copy = clone_function(module, filter, "copy").unwrap().function;
        assert_eq!(redirect_calls(module, filter, copy), Ok(1));
    });
    assert_eq!(text_of(&module, "copy"), text_of(&module, "filter").replace("@filter", "@copy"));
}

#[test]
fn clone_renews_distinct_metadata_in_a_field_and_refuses_no_duplicate() {
    let mut module = parse(PROBES);
    let probes = module.find_function("probes").unwrap();
    assert!(clone_function(&mut module, probes, "copy").is_err());

    let mut module = parse(&PROBES.replace("  loop\n", ""));
    let probes = module.find_function("probes").unwrap();
    let copy = clone_function(&mut module, probes, "copy").unwrap().function;
    assert_valid(&module);
    let [old, new] = [probes, copy]
        .map(|id| module.function(id).insts_of::<guard::Probe>().find_map(|(_, probe)| probe.note).unwrap());
    assert!(old != new && module.node(new).children().eq([new]));
}

#[test]
fn specialise() {
    let module = after(|module, filter| {
        let binding = (module.function(filter).params()[1], module.const_int(TypeId::I32, 5));
        assert_eq!(specialize(module, filter, &[binding], "fixed").unwrap().redirect_calls(module), 1);
    });
    assert_holds(&text_of(&module, "fixed"), &["exact = true, i32 %level, i32 5", "{ i32 %top, label %boost }"]);
}

#[test]
fn inline() {
    let module = after(|module, _| {
        let (main, call) = first_call(module, "main");
        inline_call(module, main, call, &InlineOptions::new()).unwrap();
    });
    let main = text_of(&module, "main");
    assert_eq!(["dsp.route", "@filter"].map(|word| main.matches(word).count()), [2, 0], "{main}");
}

#[test]
fn cse_swaps_commutative_operands_and_keeps_only_shared_flags() {
    let module = after(|module, filter| assert_eq!(eliminate_common_subexpressions(&mut module.edit(filter)), 1));
    assert_holds(&text_of(&module, "filter"), &["%a = dsp.sat_add exact = false", "samples = [i32 %a, i32 %a]"]);
}

#[test]
fn cse_leaves_what_is_pinned() {
    let mut module = parse(PROBES);
    assert_eq!(eliminate_common_subexpressions(&mut module.edit(module.find_function("probes").unwrap())), 0);
}

#[test]
fn peel() {
    let module = after(|module, filter| {
        assert_eq!(Peeler::new().count(2).peel_innermost(&mut module.edit(filter)).peeled.len(), 1);
    });
    assert_eq!(text_of(&module, "filter").matches("dsp.route").count(), 3);
}
