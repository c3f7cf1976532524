//! Programs with changed signatures, built and run.
#![cfg(feature = "llvm")]

use ir_clone::signature::{Change, RebuiltCall, Rewriter};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, named, read, text_of};
use ir_tests::llvm::{build_and_run, normalize, tool};
use ir_tests::signature::*;

#[track_caller]
fn assert_prints(module: &Module, wanted: &str) {
    for level in ["-O0", "-O2"] {
        assert_eq!(build_and_run(&[&checked_text(module)], level), wanted, "at {level}");
    }
}

/// Makes changes to `results.ll`, which must go on printing the same.
#[track_caller]
fn assert_same_results(changes: impl FnOnce(&mut Module) -> Vec<Change<'static>>, header: &str) {
    let mut module = fixture("results");
    let changes = changes(&mut module);
    Rewriter::new(&module).plan(&mut module, changes).apply().unwrap();
    assert_holds(&module.to_string(), &[header]);
    assert_prints(&module, "1000 4000000 21 42\n");
}

fn thread_everywhere(module: &mut Module, whole_program: bool) {
    let (rewriter, functions) = (Rewriter::new(module).whole_program(whole_program), module.definitions());
    let report = rewriter.plan_thread_param(module, &functions, "ctx", TypeId::I64, |_, _| 7i64).apply_accepted();
    assert!(!report.rewritten.is_empty());
}

#[test]
fn a_threaded_value_arrives_three_calls_deep() {
    let mut module = fixture("threaded");
    let [root, leaf] = ["root", "leaf"].map(|name| named(&module, name));
    let seed = module.function(root).params()[0];
    let from_outside = |caller: &mut Builder<'_>, call: &RebuiltCall| match call.callee() == root {
        true => call.arg(seed),
        false => caller.module_mut().const_int(TypeId::I64, u8::from(call.in_forwarder())),
    };
    let rewriter = Rewriter::new(&module);
    let done = rewriter.plan_thread_param(&mut module, &[root], "ctx", TypeId::I64, from_outside).apply().unwrap();
    assert_eq!(done.len(), 4);
    let ctx = done.iter().find(|done| done.function == leaf).unwrap().added[0].param;
    let shown = module.function(leaf).find_value("shown").unwrap();
    module.edit(leaf).replace_all_uses(shown, ctx);
    assert_holds(&text_of(&module, "guarded"), &["@guarded.body(i64 1)"]);
    assert_prints(&module, "11\n22\n0\n");
}

#[test]
fn a_parameter_is_removed() {
    let changes = |module: &mut Module| {
        let (mut change, [unused, _, _]) = change_of(module, "scale");
        change.remove(unused);
        vec![change]
    };
    assert_same_results(changes, "noundef i32 @scale.body(i32 %x, i8 zeroext %by)");
}

#[test]
fn parameters_are_reordered_and_retyped() {
    let changes = |module: &mut Module| {
        let (mut change, [_, x, by]) = change_of(module, "scale");
        let real = change.retype(
            module,
            x,
            TypeId::DOUBLE,
            move |caller, call| caller.sitofp(call.arg(x), TypeId::DOUBLE),
            |body, real| body.fptosi(real, TypeId::I32),
        );
        change.reorder(&[by, real]);
        vec![change]
    };
    assert_same_results(changes, "@scale.body(i8 zeroext %by, double %x.value, i32 %unused)");
}

#[test]
fn the_return_type_changes_also_along_a_musttail_chain() {
    let as_double = |module: &Module, name| {
        let mut change = Change::new(module.function(named(module, name)));
        change.convert_result(
            TypeId::DOUBLE,
            |body, old| Some(body.sitofp(old.unwrap(), TypeId::DOUBLE).into()),
            |caller, _, new| Some(caller.fptosi(new.unwrap(), TypeId::I32).into()),
        );
        change
    };
    let changes = |module: &mut Module| ["scale", "even", "odd"].map(|name| as_double(module, name)).into();
    assert_same_results(changes, "musttail call double @odd(");
}

/// The call in the loop runs four million times, so a slot made on each turn would overflow the stack.
#[test]
fn the_result_goes_through_a_slot_of_the_caller() {
    let changes = |module: &mut Module| {
        let (mut change, [_, _, _]) = change_of(module, "scale");
        let out = change.add(module, "out", TypeId::PTR, |caller, _| caller.alloca(TypeId::I32));
        change.convert_result(
            TypeId::VOID,
            move |body, old| {
                body.store(old.unwrap(), out);
                None
            },
            move |caller, call, _| Some(caller.load(TypeId::I32, call.arg(out)).into()),
        );
        vec![change]
    };
    assert_same_results(changes, "invoke void @scale.body(");
}

#[test]
fn a_program_links_when_its_comdats_are_discarded() {
    let mut module = fixture("comdats");
    let first = module.to_string().replace("@use(", "@unused(")
        + "declare i32 @use()
        define i32 @main() {
          %sum = call i32 @use()
          %status = sub i32 %sum, 111
          ret i32 %status
        }";
    thread_everywhere(&mut module, false);
    let text = checked_text(&module);
    assert_holds(&text, &["call i32 @open.body(i64 %ctx)", "call i32 @closed()", "call i32 @jumps()"]);
    build_and_run(&[&first, &text], "-O0");
    build_and_run(&[&text, &first], "-O0");
}

#[test]
fn llvm_accepts_every_fixture_after_each_change() {
    for name in ["refusals", "outside", "positions", "slots", "funclet"] {
        for whole_program in [false, true] {
            let mut module = fixture(name);
            let (rewriter, functions) = (Rewriter::new(&module).whole_program(whole_program), module.definitions());
            rewriter.plan_undo_byval(&mut module, &functions).apply_accepted();
            thread_everywhere(&mut module, whole_program);
            normalize(&checked_text(&module));
        }
    }
}

#[test]
fn opencl_kernels_lose_every_byval() {
    let source = std::fs::read_to_string(fixtures_folder().join("kernels.cl")).unwrap();
    for level in ["-O0", "-O2"] {
        let args =
            ["-target", "spir64", "-x", "cl", "-cl-kernel-arg-info", "-g", level, "-S", "-emit-llvm", "-o-", "-"];
        let text = tool("clang-22", &args, &source);
        assert!(text.lines().any(|line| line.contains("spir_kernel") && line.contains("byval(")));
        for whole_program in [true, false] {
            let mut module = read(&text);
            let (rewriter, functions) = (Rewriter::new(&module).whole_program(whole_program), module.definitions());
            rewriter.plan_undo_byval(&mut module, &functions).apply_accepted();
            let result = checked_text(&module);
            tool("llvm-as-22", &["--disable-output"], &result);
            assert_eq!(result.contains("byval("), !whole_program, "{result}");
            assert_holds(&result, &["spir_kernel void @fill(", "spir_kernel void @fill_twice("]);
        }
    }
}

#[test]
fn coroutines_and_exceptions_survive() {
    let source = std::fs::read_to_string(fixtures_folder().join("coroutine.cpp")).unwrap();
    let args =
        ["-x", "c++", "-std=c++20", "-g", "-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o-", "-"];
    let mut module = read(&tool("clang++-22", &args, &source));
    assert_holds(&module.to_string(), &["presplitcoroutine", "byval("]);
    let functions = module.definitions();
    Rewriter::new(&module).plan_undo_byval(&mut module, &functions).apply_accepted();
    thread_everywhere(&mut module, false);
    assert_prints(&module, "1 2 3 caught 6\n");
}
