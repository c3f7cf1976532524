//! Each transform, on a function with users' operands and a user's terminator.

use app::{assert_valid, parse};
use ir_clone::Budget;
use ir_clone::inline::{InlineOptions, inline_call};
use ir_clone::region::{PeelOptions, peel_innermost_loops};
use ir_clone::signature::{Change, Rewriter};
use ir_clone::{Cloner, ModuleSplit, clone_function, redirect_calls, specialize};
use ir_core::analysis::compare_functions;
use ir_core::passes::{eliminate_common_subexpressions, remove_unreachable_blocks};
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
        let fixed = specialize(module, filter, &[binding], "fixed", &Default::default()).unwrap();
        assert_eq!(fixed.redirect_calls(module), 1);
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
        assert_eq!(
            peel_innermost_loops(&mut module.edit(filter), &PeelOptions::new().count(2), &mut Budget::of_size(10_000))
                .peeled
                .len(),
            1
        );
    });
    assert_eq!(text_of(&module, "filter").matches("dsp.route").count(), 3);
}

#[test]
fn undo_byval() {
    let module = after(|module, filter| _ = Rewriter::new(module).plan_undo_byval(module, &[filter]).apply().unwrap());
    assert!(!module.to_string().contains("byval"));
}

#[test]
fn change_signature() {
    let module = after(|module, filter| {
        let [_, gain, _, unused] = module.function(filter).params().try_into().unwrap();
        let mut change = Change::new(module.function(filter));
        change.remove(unused);
        change.add(module, "context", TypeId::I8, |_, _| 3i8);
        change.retype(
            module,
            gain,
            TypeId::I64,
            move |caller, call| caller.sext(call.arg(gain), TypeId::I64),
            |entry, wide| {
                let narrow = entry.trunc(wide, TypeId::I32);
                dsp::DspBuilder::dsp_sat_add(entry, narrow, 0i32)
            },
        );
        change.convert_result(
            TypeId::I64,
            |exit, result| Some(exit.sext(result?, TypeId::I64).into()),
            |caller, _, result| Some(caller.trunc(result?, TypeId::I32).into()),
        );
        Rewriter::new(module).apply(module, change).unwrap();
    });
    assert_holds(&text_of(&module, "filter"), &["define internal i64 @filter(i32 %x, i64 %gain.value", "i8 %context)"]);
}

#[test]
fn extract_and_import() {
    after(|module, _| {
        let split = ModuleSplit::new(module, |global| global.name() == "filter");
        let (picked, mut rest) = (split.picked().module, split.rest().module);
        assert_valid(&picked);
        assert_eq!([&picked, &rest].map(|half| half.to_string().matches("dsp.route").count()), [1, 1]);
        Cloner::importing(&picked).import_function(&mut rest, picked.definitions()[0]).unwrap();
        *module = rest;
    });
}

#[test]
fn import_maps_the_ids_in_every_shape() {
    // A destination whose ids all differ, and which has not heard of the instructions.
    let (source, mut module) =
        (parse(PROBES), Module::parse("%t = type { i3 }\n@g = global %t { i3 1 }, !k !{!\"other\"}").unwrap());
    let copy = Cloner::importing(&source).import_function(&mut module, source.definitions()[0]).unwrap();
    assert_valid(&module);
    compare_functions(source.function(source.definitions()[0]), module.function(copy)).unwrap();
    assert_holds(&module.to_string(), &["layout = %record", "section = \"\\FF\"", "byval(%hidden)", "!\"note\"}"]);
    assert!(module.inst_set().find("guard.probe").is_some());
}

#[test]
fn split_an_edge_and_remove_unreachable_blocks() {
    let module = after(|module, filter| {
        let mut function = module.edit(filter);
        let route = function.insts_of::<dsp::Route>().next().unwrap().0;
        let edge = function.edges_to(function.block_of(route)).find(|edge| edge.terminator == route).unwrap();
        function.split_edge(edge, "again").unwrap();
        let (dead, done) = (function.append_block("dead"), function.find_block("done").unwrap());
        dsp::DspBuilder::dsp_route(&mut function.at(Position::End(dead)), 1i32, (), done);
        assert_eq!(remove_unreachable_blocks(&mut function), 1);
    });
    assert_holds(&text_of(&module, "filter"), &["{ i32 100, label %again }", "[ %next, %again ]"]);
}

/// A terminator with a result, which is there on all its edges.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "step", class = terminator, effects(writes), result = type_of(0))]
struct Step(Value, Successor, Successor);

#[test]
fn a_terminators_result_survives_peeling_and_inlining() {
    let text = "define i32 @f(i32 %x) {
                entry:
                  br label %loop
                loop:
                  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
                  %next = step i32 %i, label %loop, label %done
                done:
                  ret i32 %next
                }
                define i32 @main() {
                  %result = call i32 @f(i32 1)
                  ret i32 %result
                }";
    let mut set = InstSet::new();
    set.add(Opcode::of::<Step>()).unwrap();
    let mut module = Module::parse_with(text, &set).unwrap();
    let f = module.find_function("f").unwrap();
    assert_eq!(
        peel_innermost_loops(&mut module.edit(f), &PeelOptions::new(), &mut Budget::of_size(10_000)).peeled.len(),
        1
    );
    let (main, call) = first_call(&module, "main");
    inline_call(&mut module, main, call, &InlineOptions::new()).unwrap();
    assert_valid(&module);
    assert_eq!(module.function(main).insts_of::<Step>().count(), 2);
}
