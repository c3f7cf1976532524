//! The program goes through each transform, and all of them in a row. It is then expanded, built and run.

use app::{assert_valid, parse};
use ir_clone::inline::{InlineOptions, inline_call, inline_calls};
use ir_clone::outline::{OutlineOptions, outline_loops};
use ir_clone::region::{PeelOptions, UnrollOptions, peel_innermost_loops, unroll_loops};
use ir_clone::signature::{Change, Rewriter};
use ir_clone::{Budget, Cloner, ModuleSplit, clone_function, clone_module, redirect_calls, specialize};
use ir_core::lower::expand;
use ir_core::passes::eliminate_common_subexpressions;
use ir_core::prelude::*;

use crate::{PROGRAM, assert_holds, find, text_of};

/// The module is valid before and after it is expanded and, where LLVM is there to build it, prints what it must.
#[track_caller]
fn assert_behaves(module: &Module) {
    assert_valid(module);
    let mut expanded = parse(&module.to_string());
    expand(&mut expanded).require_all().unwrap();
    assert_valid(&expanded);
    // 13 calls start, of which `@positive` and `@weigh` throw once each. Objects of small weight are destroyed.
    #[cfg(feature = "llvm")]
    assert_eq!(build_and_run(&expanded), "77\n15\n-1\n144\n77\n20\n40\n77\n1311\n", "{module}");
}

#[cfg(feature = "llvm")]
fn build_and_run(module: &Module) -> String {
    use std::process::Command;
    let test = std::thread::current().name().unwrap().replace(':', "_");
    let program = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    let source = program.with_extension("ll");
    std::fs::write(&source, module.to_string()).unwrap();
    let built = Command::new("clang++-22").arg("-Wno-override-module").arg(source).arg("-o").arg(&program).output();
    let built = built.expect("cannot run clang++-22");
    assert!(built.status.success() && built.stderr.is_empty(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(program).output().unwrap();
    assert!(ran.status.success(), "{}\n{module}", ran.status);
    String::from_utf8(ran.stdout).unwrap()
}

#[track_caller]
fn after(transform: impl FnOnce(&mut Module)) -> Module {
    let mut module = parse(PROGRAM);
    transform(&mut module);
    assert_behaves(&module);
    module
}

/// Each transform is a test, and a step of the last test.
macro_rules! transforms {
    ($($transform:ident),*) => {
        mod alone {
            $(#[test] fn $transform() { super::after(super::$transform); })*
        }

        #[test]
        fn all_in_a_row() {
            let mut module = parse(PROGRAM);
            assert_behaves(&module);
            for transform in [$($transform),*] {
                transform(&mut module);
                assert_behaves(&module);
            }
        }
    };
}

transforms!(
    store_and_load,
    copy_module,
    split_and_import,
    merge_equal_values,
    peel,
    unroll,
    undo_byval,
    change_signatures,
    specialise,
    duplicate,
    inline_from_the_top,
    outline
);

fn store_and_load(module: &mut Module) {
    let (mut json, text) = (Vec::new(), module.to_string());
    module.write_json(&mut json).unwrap();
    *module = Module::from_json_with(&json, &rt::inst_set()).unwrap();
    assert_eq!(module.to_string(), text);
}

fn copy_module(module: &mut Module) {
    *module = clone_module(module);
}

fn split_and_import(module: &mut Module) {
    let split = ModuleSplit::new(module, |global| global.name() == "weigh");
    let (picked, mut rest) = (split.picked().module, split.rest().module);
    assert_valid(&picked);
    assert_holds(&picked.to_string(), &["declare void @destroy", "@calls = external global i32"]);
    Cloner::importing(&picked).import_function(&mut rest, find(&picked, "weigh")).unwrap();
    *module = rest;
}

/// The two sums merge. The maximum has their opcode and their operands, and stays.
fn merge_equal_values(module: &mut Module) {
    assert_eq!(eliminate_common_subexpressions(&mut module.edit(find(module, "weigh"))), 1);
    assert_holds(&text_of(module, "weigh"), &["%all = rt.reduce sum i32 %sum, [i32 %max, i32 %sum]"]);
}

fn peel(module: &mut Module) {
    let peeled = peel_innermost_loops(
        &mut module.edit(find(module, "main")),
        &PeelOptions::new().count(2),
        &mut Budget::of_size(10_000),
    )
    .peeled;
    assert_eq!((peeled.len(), text_of(module, "main").matches("rt.invoke").count()), (1, 3));
}

fn unroll(module: &mut Module) {
    let invokes = |module: &Module| text_of(module, "main").matches("rt.invoke").count();
    let before = invokes(module);
    unroll_loops(&mut module.edit(find(module, "main")), &UnrollOptions::count(3), &mut Budget::of_size(10_000));
    assert_eq!(invokes(module), before + 2);
}

fn outline(module: &mut Module) {
    let report = outline_loops(module, find(module, "main"), &OutlineOptions::new().name("rounds"));
    assert_eq!((report.outlined.len(), report.refusals), (1, Vec::new()));
    assert_holds(&text_of(module, "rounds"), &["rt.bounds", "landingpad"]);
}

fn undo_byval(module: &mut Module) {
    let weigh = find(module, "weigh");
    Rewriter::new(module).whole_program(true).plan_undo_byval(module, &[weigh]).apply().unwrap();
    assert!(!module.to_string().contains("byval"));
}

fn change_signatures(module: &mut Module) {
    let at = module.function(find(module, "at"));
    let (unused, mut change) = (at.params()[1], Change::new(at));
    change.remove(unused);
    change.add(module, "context", TypeId::I8, |_, _| 3i8);
    Rewriter::new(module).whole_program(true).apply(module, change).unwrap();

    let mut change = Change::new(module.function(find(module, "weigh")));
    change.convert_result(
        TypeId::I64,
        |exit, result| Some(exit.sext(result?, TypeId::I64).into()),
        |caller, _, result| Some(caller.trunc(result?, TypeId::I32).into()),
    );
    Rewriter::new(module).whole_program(true).apply(module, change).unwrap();
    assert_holds(&module.to_string(), &["rt.call i32 @at(i32 2, i8 3)", "rt.invoke i64 @weigh", "rt.return i64"]);
}

fn specialise(module: &mut Module) {
    let at = find(module, "at");
    let binding = (module.function(at).params()[0], module.const_int(TypeId::I32, 2));
    let copy = specialize(module, at, &[binding], "at.2", &Default::default()).unwrap();
    assert_eq!(copy.redirect_calls(module), 1);
    let text = text_of(module, "at.2");
    assert!(!text.contains("rt.bounds") && !text.contains("rt.abort"), "{text}");
    assert_eq!(module.function(copy.function).block_count(), 1);
}

fn duplicate(module: &mut Module) {
    for name in ["weigh", "positive"] {
        let original = find(module, name);
        let copy = clone_function(module, original, format!("{name}.copy")).unwrap().function;
        assert!(redirect_calls(module, original, copy).unwrap() > 0);
    }
    assert_holds(&text_of(module, "main"), &["@weigh.copy("]);
}

/// Inlines each call of a function with a body, and then the calls that this brings in.
fn inline_all(module: &mut Module, caller: &str) {
    let caller = find(module, caller);
    let mut calls: Vec<_> = module.function(caller).calls().map(|(call, _)| call).collect();
    while let Some(call) = calls.pop() {
        if module.function(caller).callee(call).is_some_and(|callee| !module.function(callee).is_declaration()) {
            calls.extend(inline_call(module, caller, call, &InlineOptions::new()).unwrap().call_sites);
            assert_valid(module);
        }
    }
}

fn inline_from_the_top(module: &mut Module) {
    let others = |module: &Module| ["weigh", "at"].map(|name| text_of(module, name));
    let before = others(module);
    inline_all(module, "main");
    let main = text_of(module, "main");
    assert!(["rt.call", "rt.invoke", "rt.return"].iter().all(|gone| !main.contains(gone)), "{main}");
    assert_holds(&main, &["rt.release", "rt.reduce", "rt.abort"]);
    assert_eq!(others(module), before);
}

#[test]
fn inline_in_one_batch() {
    let module = after(|module| {
        let direct = |f: FunctionRef<'_>, call| {
            f.callee(call).is_some_and(|callee| !f.module().function(callee).is_declaration())
        };
        let calls = module
            .functions()
            .flat_map(|f| f.insts().filter(|&call| direct(f, call)).map(|call| (f.id(), call)).collect::<Vec<_>>());
        let (calls, mut budget) = (calls.collect::<Vec<_>>(), Budget::new(module));
        let report = inline_calls(module, calls.clone(), &InlineOptions::new(), None, &mut budget);
        assert_eq!((report.inlined, report.skipped), (calls.len(), Vec::new()));
    });
    let main = text_of(&module, "main");
    assert!(["@weigh", "@at", "@positive"].iter().all(|gone| !main.contains(gone)), "{main}");
}

#[test]
fn inline_from_the_bottom() {
    after(|module| ["weigh", "main"].into_iter().for_each(|caller| inline_all(module, caller)));
}

#[test]
fn a_check_folds_once_the_phi_of_a_loop_does() {
    let text = "define i32 @f(i32 %n, i1 %again) {
                entry:
                  br label %loop
                loop:
                  %i = phi i32 [ %n, %entry ], [ %i, %inside ]
                  rt.bounds i32 %i below 4, label %inside, label %outside
                inside:
                  br i1 %again, label %loop, label %done
                outside:
                  rt.abort
                done:
                  ret i32 %i
                }";
    for (n, has_abort) in [(3, false), (4, true)] {
        let mut module = parse(text);
        let f = find(&module, "f");
        let binding = (module.function(f).params()[0], module.const_int(TypeId::I32, n));
        specialize(&mut module, f, &[binding], "g", &Default::default()).unwrap();
        assert_valid(&module);
        let copy = text_of(&module, "g");
        assert_eq!(
            ["rt.bounds", "rt.abort", "ret i32"].map(|word| copy.contains(word)),
            [false, has_abort, !has_abort]
        );
    }
}
