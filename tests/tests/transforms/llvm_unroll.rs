//! Unrolled code, as LLVM reads and runs it.
#![cfg(feature = "llvm")]

use ir_clone::Budget;
use ir_clone::region::{UnrollOptions, unroll_loops};
use ir_core::Module;
use ir_tests::case_text;
use ir_tests::checked::{assert_holds, checked, read};
use ir_tests::llvm::{tool, try_tool};

#[track_caller]
fn unrolled(text: &str, options: &UnrollOptions) -> Module {
    let mut module = read(text);
    let mut budget = Budget::new(&module);
    let mut count = 0;
    for id in module.definitions() {
        count += unroll_loops(&mut module.edit(id), options, &mut budget).unrolled.len();
    }
    assert!(count > 0);
    module
}

#[test]
fn unrolled_loops_do_the_same() {
    for name in ["loop_live_out", "loop_nested", "noalias_scope_loop", "split_edge_phi_swap"] {
        checked(&unrolled(&case_text(name), &UnrollOptions::count(3).ignore_disable(true)));
    }
}

/// Both loops run three times. The first catches in a funclet, and the second starts at its landing pad.
#[test]
fn loops_with_pads_stay_valid() {
    let text = r#"
        define void @funclets() personality ptr @__CxxFrameHandler3 {
        entry: br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %latch ]
          invoke void @g(i32 %i) to label %latch unwind label %dispatch
        dispatch: %switch = catchswitch within none [label %catch] unwind label %cleanup
        catch:
          %pad = catchpad within %switch [ptr null, i32 64, ptr null]
          call void @g(i32 %i) [ "funclet"(token %pad) ]
          catchret from %pad to label %latch
        latch:
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, 3
          br i1 %more, label %loop, label %done
        cleanup:
          %outer = cleanuppad within none []
          call void @g(i32 %i) [ "funclet"(token %outer) ]
          cleanupret from %outer unwind to caller
        done: ret void
        }
        define i32 @retries() personality ptr @__gxx_personality_v0 {
        entry: invoke void @g(i32 0) to label %done unwind label %loop
        loop:
          %i = phi i32 [ 1, %entry ], [ %next, %retry ]
          %caught = landingpad { ptr, i32 } catch ptr null
          %more = icmp ult i32 %i, 3
          br i1 %more, label %retry, label %done
        retry:
          %next = add i32 %i, 1
          %slot = alloca i32
          invoke void @g(i32 %i) to label %done unwind label %loop
        done:
          %tries = phi i32 [ 0, %entry ], [ -1, %loop ], [ %i, %retry ]
          ret i32 %tries
        }
        declare void @g(i32)
        declare i32 @__CxxFrameHandler3(...)
        declare i32 @__gxx_personality_v0(...)"#;
    for (options, copies) in [(UnrollOptions::count(2), 2), (UnrollOptions::full(), 3)] {
        let text = checked(&unrolled(text, &options));
        assert_eq!(["= catchswitch", "= landingpad"].map(|part| text.matches(part).count()), [copies; 2]);
    }
}

/// How many calls LLVM expects for each run of the function.
fn call_frequency(module: &Module) -> f64 {
    let text = module.to_string();
    let output = try_tool("opt-22", &["-disable-output", "-passes=print<block-freq>"], &text);
    let function = module.functions().next().unwrap();
    let mut total = 0.0;
    for line in String::from_utf8(output.stderr).unwrap().lines() {
        let Some((name, rest)) = line.trim_start_matches([' ', '-']).split_once(": float = ") else { continue };
        let insts = function.block_insts(function.find_block(name).unwrap());
        let calls = insts.filter(|&inst| function.inst(inst).call_site().is_some()).count();
        total += calls as f64 * rest.split(',').next().unwrap().parse::<f64>().unwrap();
    }
    total
}

#[test]
fn llvm_expects_as_many_iterations_as_before() {
    for (bound, stays) in [("%n", 10), ("11", 10), ("11", 7), ("12", 11)] {
        let text = format!(
            r#"define void @f(i32 %n) {{
               entry: br label %loop
               loop:
                 %i = phi i32 [ 0, %entry ], [ %next, %loop ]
                 call void @g()
                 %next = add i32 %i, 1
                 %last = icmp eq i32 %next, {bound}
                 br i1 %last, label %done, label %loop, !prof !{{!"branch_weights", i32 1, i32 {stays}}}
               done: ret void
               }}
               declare void @g()"#
        );
        let frequency = call_frequency(&unrolled(&text, &UnrollOptions::count(4)));
        assert!((frequency - f64::from(stays + 1)).abs() < 0.01, "{frequency} for {bound} and {stays}");
    }
}

#[test]
fn duplication_factors_are_those_of_llvm() {
    let stores: String = [0, 2, 9, 196, 1026, 7, 15, 16321]
        .map(|number| {
            let scope = format!("!DILexicalBlockFile(scope: !3, file: !1, discriminator: {number})");
            format!("store volatile i8 0, ptr %p, !dbg !DILocation(line: 2, scope: {scope})\n")
        })
        .concat();
    let text = format!(
        r#"define void @f(ptr %p, i1 %c) !dbg !3 {{
           entry: br label %loop
           loop: {stores} br i1 %c, label %loop, label %done, !llvm.loop !4
           done: ret void
           }}
           !llvm.dbg.cu = !{{!0}}
           !llvm.module.flags = !{{!2}}
           !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, debugInfoForProfiling: true)
           !1 = !DIFile(filename: "f.c", directory: "")
           !2 = !{{i32 2, !"Debug Info Version", i32 3}}
           !3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
           !4 = distinct !{{!4, !{{!"llvm.loop.unroll.count", i32 5}}}}"#
    );
    let discriminators = |text: &str| -> Vec<String> {
        text.split("discriminator: ").skip(1).map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
    };
    let ours = tool("opt-22", &["-S"], &unrolled(&text, &UnrollOptions::hinted()).to_string());
    assert_holds(&ours, &["discriminator: 21)"]);
    let (mut ours, mut theirs) =
        (discriminators(&ours), discriminators(&tool("opt-22", &["-S", "-passes=loop-unroll"], &text)));
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs);
}
