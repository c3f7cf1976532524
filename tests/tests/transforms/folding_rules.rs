//! `simplify` and pruning fold terminators and merge blocks by the same rules, so each case here goes through both.

use ir_clone::{Cloner, SpecializeOptions, ValueMap, specialize};
use ir_core::analysis::compare_functions;
use ir_core::passes::simplify;
use ir_core::prelude::*;
use ir_tests::checked::*;

const NODES: &str = r#"
    declare void @use(i32)
    declare token @llvm.experimental.convergence.anchor()
    declare token @llvm.experimental.convergence.loop()
    !0 = distinct !{!0, !1}
    !1 = !{!"llvm.loop.unroll.disable"}
    !2 = !{!"branch_weights", i32 1, i32 9}
    !3 = !{!"remark"}
    !4 = !{}"#;

/// A user's conditional branch.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "test.choose", class = terminator, pure, fold = Self::fold, syntax = "{condition}, {yes}, {no}")]
struct Choose {
    condition: Value,
    yes: Successor,
    no: Successor,
}

impl Choose {
    fn fold(&self, module: &mut Module) -> Option<Successor> {
        Some(if module.integer(self.condition)?.is_zero() { self.no } else { self.yes })
    }
}

/// Binds the first parameter of `@f`, once with pruning and once without but followed by `simplify`.
fn pruned_and_simplified(text: &str, constant: &str) -> [Module; 2] {
    let mut insts = InstSet::new();
    insts.add(Opcode::of::<Choose>()).unwrap();
    [true, false].map(|prunes| {
        let mut module = Module::parse_with(format!("{text}\n{NODES}"), &insts).unwrap();
        let f = named(&module, "f");
        let param = module.function(f).params()[0];
        let value = module.parse_constant(module.function(f).param_type(param), constant).unwrap();
        specialize(&mut module, f, &[(param, value)], "g", &SpecializeOptions::new().prune(prunes)).unwrap();
        ir_core::verify(&module).unwrap();
        if !prunes {
            let g = named(&module, "g");
            simplify(&mut module.edit(g));
        }
        // LLVM cannot read the user's terminator that the original may have.
        module.erase_globals(&[f.into()]).unwrap();
        checked(&module);
        module
    })
}

/// The text that both ways give.
#[track_caller]
fn folded(text: &str, constant: &str) -> String {
    let modules = pruned_and_simplified(text, constant);
    let [pruned, simplified] = modules.each_ref().map(|module| module.function(named(module, "g")));
    if let Err(difference) = compare_functions(pruned, simplified) {
        panic!("{difference}\n{}\n{}", text_of(&modules[0], "g"), text_of(&modules[1], "g"));
    }
    text_of(&modules[0], "g")
}

/// A loop with this latch. The condition is `%c` at once, or `%late` only once the loop's phi has folded.
fn spin(latch: &str) -> String {
    format!(
        "define void @f(i1 %c) {{
         entry: br label %loop
         loop: %late = phi i1 [ %c, %entry ], [ %late, %loop ]
           call void @use(i32 0)
           {latch}, !llvm.loop !0, !prof !2, !annotation !3, !unpredictable !4, !own !4
         exit: ret void }}"
    )
}

const LATCHES: [&str; 6] = [
    "br i1 %c, label %loop, label %exit",
    "br i1 %late, label %loop, label %exit",
    "switch i1 %c, label %exit [ i1 true, label %loop ]",
    "switch i1 %late, label %exit [ i1 true, label %loop ]",
    "test.choose i1 %c, label %loop, label %exit",
    "test.choose i1 %late, label %loop, label %exit",
];

#[test]
fn a_folded_latch_keeps_its_hints_and_annotations_and_nothing_else() {
    for latch in LATCHES {
        let text = folded(&spin(latch), "true");
        assert_holds(&text, &["br label %loop, !", "!llvm.loop", "!annotation"]);
        assert_lacks(&text, &["!prof", "!unpredictable", "!own", "exit:", "phi"]);
    }
}

#[test]
fn a_loop_that_never_repeats_becomes_one_block() {
    for latch in LATCHES {
        assert_holds(&folded(&spin(latch), "false"), &["entry:\n  call void @use(i32 0)\n  ret void\n}"]);
    }
}

#[test]
fn a_branch_out_of_a_loop_has_no_hints() {
    let text = "define void @f(i1 %c, i1 %skip) {
        entry: br i1 %skip, label %exit, label %loop
        loop: call void @use(i32 0)\n br i1 %c, label %loop, label %exit, !llvm.loop !0, !annotation !3
        exit: ret void }";
    let text = folded(text, "false");
    assert_holds(&text, &["br label %exit, !annotation"]);
    assert_lacks(&text, &["!llvm.loop"]);
}

#[test]
fn a_block_whose_address_is_taken_is_not_mistaken_for_a_header() {
    let text = "define ptr @f(i1 %c, i1 %skip) {
        entry: br i1 %skip, label %exit, label %loop
        loop: %late = phi i1 [ %c, %entry ], [ %late, %loop ]
          call void @use(i32 0)\n br i1 %late, label %loop, label %exit, !llvm.loop !0
        exit: ret ptr blockaddress(@f, %exit) }";
    assert_lacks(&folded(text, "false"), &["!llvm.loop", "phi"]);
}

#[test]
fn a_terminator_with_one_target_folds_on_any_condition() {
    for terminator in ["br i1 %x, label %next, label %next", "switch i1 %x, label %next [ i1 true, label %next ]"] {
        let text = format!(
            "define i32 @f(i32 %n, i1 %x) {{ entry: {terminator}
             next: %r = phi i32 [ %n, %entry ], [ %n, %entry ]\n ret i32 %r }}"
        );
        assert_holds(&folded(&text, "7"), &["entry:\n  ret i32 7\n}"]);
    }
}

#[test]
fn a_phi_keeps_one_entry_for_the_parallel_edges_of_a_folded_switch() {
    let text = "define i32 @f(i32 %n, i1 %x) {
        entry: br i1 %x, label %pick, label %join
        pick: call void @use(i32 0)\n switch i32 %n, label %join [ i32 1, label %join  i32 2, label %other ]
        other: ret i32 9
        join: %r = phi i32 [ 0, %entry ], [ 1, %pick ], [ 1, %pick ]\n ret i32 %r }";
    assert_holds(&folded(text, "1"), &["%r = phi i32 [ 0, %entry ], [ 1, %pick ]\n"]);
}

#[test]
fn an_undefined_condition_decides_nothing() {
    for constant in ["undef", "poison"] {
        for latch in &LATCHES[..4] {
            assert_holds(&folded(&spin(latch), constant), &[constant, "exit:", "!prof", "!llvm.loop"]);
        }
    }
}

#[test]
fn an_indirectbr_to_a_known_block_folds() {
    let text = "define i32 @f(i1 %c) {
        entry: %to = select i1 %c, ptr blockaddress(@f, %one), ptr blockaddress(@f, %two)
          indirectbr ptr %to, [label %one, label %two]
        one: ret i32 1
        two: ret i32 2 }";
    for module in pruned_and_simplified(text, "true") {
        assert_holds(&text_of(&module, "g"), &["ret i32 1"]);
        assert_lacks(&text_of(&module, "g"), &["indirectbr", "ret i32 2"]);
    }
}

#[test]
fn a_block_with_an_address_or_a_convergence_heart_is_not_merged() {
    let address = "define ptr @f(i1 %c) { entry: br i1 %c, label %next, label %other
        next: ret ptr blockaddress(@f, %next)\n other: ret ptr null }";
    assert_holds(&folded(address, "true"), &["br label %next"]);
    let heart = r#"define void @f(i1 %c) convergent {
        entry: %outer = call token @llvm.experimental.convergence.anchor()
          br label %loop
        loop: %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
          br i1 %c, label %loop, label %exit
        exit: ret void }"#;
    assert_holds(&folded(heart, "false"), &["br label %loop"]);
}

#[test]
fn a_folded_branch_keeps_its_location_and_a_merged_block_its_records() {
    let text = r#"define void @f(i1 %c, i32 %n) !dbg !12 {
        entry:
          #dbg_value(i32 %n, !13, !DIExpression(), !14)
          br i1 %c, label %next, label %exit, !dbg !14
        next: br label %loop, !dbg !14
        loop: br i1 %c, label %loop, label %exit, !dbg !14
        exit: ret void }
        !llvm.dbg.cu = !{!10}
        !llvm.module.flags = !{!15}
        !10 = distinct !DICompileUnit(language: DW_LANG_C99, file: !11, emissionKind: FullDebug)
        !11 = !DIFile(filename: "a.c", directory: "/")
        !12 = distinct !DISubprogram(name: "f", file: !11, type: !16, spFlags: DISPFlagDefinition, unit: !10)
        !13 = !DILocalVariable(name: "n", scope: !12)
        !14 = !DILocation(line: 3, scope: !12)
        !15 = !{i32 2, !"Debug Info Version", i32 3}
        !16 = !DISubroutineType(types: !4)"#;
    let parts = ["entry:", "#dbg_value(i32 %n", "br label %loop, !dbg", "loop:", "br label %loop, !dbg"];
    assert_in_order(&folded(text, "true"), &parts);
}

#[test]
fn an_authenticated_call_stays_indirect() {
    let text = r#"define void @f(ptr %p) { call void %p(i32 0) [ "ptrauth"(i32 0, i64 0) ]  ret void }"#;
    assert_holds(&folded(text, "@use"), &["bitcast ptr @use to ptr"]);
}

#[test]
fn the_map_follows_a_block_that_is_merged_late() {
    let mut module = read(&format!("{}\n{NODES}", spin(LATCHES[1])));
    let f = named(&module, "f");
    let bound = (module.function(f).params()[0], module.const_int(TypeId::I1, 0));
    let copy = specialize(&mut module, f, &[bound], "g", &SpecializeOptions::new()).unwrap();
    let entry = module.function(named(&module, "g")).entry();
    assert_eq!(copy.code.blocks, [entry]);
    assert!(module.function(f).blocks().all(|block| copy.map.block(block) == Some(entry)));
}

#[test]
fn a_dead_block_stays_for_a_table_that_is_imported_after_the_code() {
    let source = read(
        "@table = internal constant [1 x ptr] [ptr blockaddress(@f, %exit)]
         define ptr @f(i1 %c) {
         entry: br label %loop
         loop: %late = phi i1 [ %c, %entry ], [ %late, %loop ]\n br i1 %late, label %loop, label %exit
         exit: ret ptr @table }",
    );
    let mut module = read("declare ptr @g()");
    let mut map = ValueMap::new(named(&source, "f"), named(&module, "g"));
    map.insert(source.function(map.source()).params()[0], module.const_int(TypeId::I1, 1));
    Cloner::importing(&source).prune_function_into(&mut module, &mut map).unwrap();
    assert_holds(&checked(&module), &["blockaddress(@g, %exit)", "  unreachable"]);
}
