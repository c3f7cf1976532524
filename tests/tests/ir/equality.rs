//! Structural equality: what it overlooks, and what it notices.

use ir_core::analysis::{
    Aspect, Difference, DifferenceSite, compare_functions, compare_without_debug_info, structural_hash,
};
use ir_core::prelude::*;
use ir_core::{Item, MdKind};

const SAMPLE: &str = r#"
%pair = type { i32, [2 x i8] }
@table = global i32 0
@other = global i32 0
@0 = global i32 0
@1 = global i32 0
declare i32 @callee(i32, metadata)
declare i32 @personality(...)

define i32 @f(i32 noundef %x, i32 %y) nounwind "key"="value" section "hot" personality ptr @personality !dbg !3 {
entry:
  %slot = alloca %pair, align 4, !mark !10
  store ptr getelementptr (i8, ptr @table, i64 4), ptr %slot, !mark !11
  store ptr blockaddress(@f, %exit), ptr @0
  store ptr @f, ptr @1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(i32 %i, !5, !DIExpression(), !6)
  %next = add nsw i32 %i, %x, !dbg !6
  %call = call zeroext i32 @callee(i32 %next, metadata i32 %y) [ "tag"(i32 7) ], !dbg !7
  %done = icmp eq i32 %call, 9
  br i1 %done, label %exit, label %loop, !llvm.loop !8
exit:
  ret i32 %next
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "counter", scope: !3, file: !1, line: 2)
!6 = !DILocation(line: 3, column: 5, scope: !3)
!7 = !DILocation(line: 4, scope: !3)
!8 = distinct !{!8, !9}
!9 = !{!"llvm.loop.mustprogress"}
!10 = distinct !{}
!11 = distinct !{}
"#;

fn compare_with(changed: &str) -> Result<(), Difference> {
    // What comes first shifts every id of the second module.
    let shift = "@shift = global { i7, ptr } { i7 5, ptr @shift }, section \"shift\", !shift !{!\"shift\"}\n";
    let modules = [SAMPLE, &(shift.to_owned() + changed)].map(|text| Module::parse(text).unwrap());
    let [left, right] = modules.each_ref().map(|module| module.function(module.definitions()[0]));
    let aspect = |result: &Result<(), Difference>| result.as_ref().err().map(|difference| difference.aspect);
    let result = compare_functions(left, right);
    assert_eq!(aspect(&result), aspect(&compare_functions(right, left)));
    result
}

#[track_caller]
fn replaced(old: &str, new: &str) -> String {
    assert!(SAMPLE.contains(old), "{old}");
    SAMPLE.replace(old, new)
}

#[test]
fn ids_names_linkage_and_the_order_of_sets_do_not_count() {
    for (old, new) in [
        ("%next", "%renamed"),
        ("%pair", "%couple"),
        ("@f", "@g"),
        ("exit", "out"),
        ("name: \"f\"", "name: \"g\", linkageName: \"_Z1g\""),
        ("define i32", "define internal i32"),
        ("nounwind \"key\"=\"value\"", "\"key\"=\"value\" nounwind"),
        ("emissionKind: FullDebug", "emissionKind: FullDebug, retainedTypes: !{!4}"),
        ("!10", "!70"),
    ] {
        assert_eq!(compare_with(&replaced(old, new)), Ok(()), "{new}");
    }
}

#[test]
fn every_other_change_is_noticed_as_what_it_is() {
    for (old, new, aspect) in [
        ("noundef %x", "%x", Aspect::Attribute),
        ("\"value\"", "\"other\"", Aspect::Attribute),
        ("zeroext", "signext", Aspect::Attribute),
        ("\"hot\"", "\"cold\"", Aspect::Field),
        ("define i32", "define fastcc i32", Aspect::Field),
        (" personality ptr @personality", "", Aspect::Operand),
        ("%x, i32 %y)", "%x, i32 %y, ...)", Aspect::Type),
        ("[2 x i8]", "[3 x i8]", Aspect::Type),
        ("align 4", "align 8", Aspect::Field),
        ("add nsw", "add", Aspect::Field),
        ("icmp eq", "icmp ne", Aspect::Field),
        ("\"tag\"", "\"gat\"", Aspect::Field),
        ("add nsw", "sub nsw", Aspect::Opcode),
        ("%i, %x", "%x, %i", Aspect::Operand),
        ("%i, %x", "%i, %y", Aspect::Operand),
        ("(i32 7)", "(i32 8)", Aspect::Operand),
        ("(i32 7)", "(i64 7)", Aspect::Operand),
        ("ptr @table, i64", "ptr @other, i64", Aspect::Operand),
        ("@f, ptr @1", "@f, ptr @0", Aspect::Operand),
        ("(@f, %exit)", "(@f, %loop)", Aspect::Operand),
        ("metadata i32 %y", "metadata i32 %x", Aspect::Operand),
        ("label %exit, label %loop", "label %loop, label %exit", Aspect::Block),
        ("#dbg_value(i32 %i", "#dbg_value(i32 %x", Aspect::Operand),
        ("    #dbg_value(i32 %i, !5, !DIExpression(), !6)\n", "", Aspect::Opcode),
        ("\"counter\"", "\"index\"", Aspect::Metadata),
        ("column: 5", "column: 6", Aspect::Metadata),
        ("%x, !dbg !6", "%x", Aspect::Metadata),
        ("\"a.c\"", "\"b.c\"", Aspect::Metadata),
        ("mustprogress", "unroll.disable", Aspect::Metadata),
        ("!mark !11", "!mark !10", Aspect::Metadata),
        ("!mark !11", "!kram !11", Aspect::Metadata),
        ("!11 = distinct", "!11 =", Aspect::Metadata),
        ("ret i32 %next\n", "ret i32 %next\nmore:\n  unreachable\n", Aspect::Length),
    ] {
        assert_eq!(compare_with(&replaced(old, new)).map_err(|difference| difference.aspect), Err(aspect), "{new}");
    }
}

#[test]
fn a_difference_says_where_it_is() {
    let difference =
        compare_with(&replaced("%call, 9", "%call, 10").replace("ret i32 %next", "ret i32 0")).unwrap_err();
    assert_eq!(
        difference.to_string(),
        "`%done = icmp eq i32 %call, 9` in %loop of @f and `%done = icmp eq i32 %call, 10` in %loop of @f differ in an operand"
    );
    let module = Module::parse(SAMPLE).unwrap();
    let done = module.function(module.definitions()[0]).find_value("done").unwrap().as_inst().unwrap();
    assert_eq!(difference.left, DifferenceSite::Item(Item::Inst(done)));
}

#[test]
fn a_copy_that_still_points_into_its_original_differs() {
    let mut module = Module::parse(SAMPLE).unwrap();
    let original = module.definitions()[0];
    let copy = ir_clone::clone_function(&mut module, original, "copy").unwrap().function;
    let aspect = |module: &Module| {
        compare_functions(module.function(original), module.function(copy)).err().map(|found| found.aspect)
    };
    assert_eq!(aspect(&module), None);

    let nth = |function: FunctionId, number: usize| module.function(function).insts().nth(number).unwrap();
    let (mut stale_location, mut stale_address) = (module.clone(), module.clone());
    stale_location.edit(copy).set_location(nth(copy, 6), module.function(original).location(nth(original, 6)));
    assert_eq!(aspect(&stale_location), Some(Aspect::Metadata));
    stale_address.edit(copy).set_operand(
        nth(copy, 2),
        0,
        module.function(original).inst(nth(original, 2)).operand(0).unwrap(),
    );
    assert_eq!(aspect(&stale_address), Some(Aspect::Operand));
}

#[test]
fn a_long_chain_of_metadata_needs_no_stack() {
    let chained = |end: i32| {
        let mut module = Module::parse("define void @f() {\n  ret void\n}").unwrap();
        let (id, end) = (module.definitions()[0], module.const_int(TypeId::I32, end));
        let end = module.intern_tuple([end]);
        let head = (0..100_000).fold(end, |next, _| module.distinct_node(MdKind::Tuple, &[next.into()]));
        module.set_global_attachment(id, "chain", Some(head));
        (module, id)
    };
    let modules = [1, 1, 2].map(chained);
    let [first, same, other] = modules.each_ref().map(|(module, id)| module.function(*id));
    assert_eq!(compare_functions(first, same), Ok(()));
    assert_eq!(compare_functions(first, other).unwrap_err().left, DifferenceSite::Header);
}

#[test]
fn debug_info_can_be_left_out_of_a_comparison_and_of_the_hash() {
    let mut compared = 0;
    for text in ir_tests::case_names().iter().map(|name| ir_tests::case_text(name)).chain([SAMPLE.into()]) {
        let module = Module::parse(text).unwrap();
        let mut stripped = module.clone();
        if !stripped.clear_debug_info() {
            continue;
        }
        for id in module.definitions().into_iter().filter(|&id| module.function(id).subprogram().is_some()) {
            let (with, without) = (module.function(id), stripped.function(id));
            assert!(compare_functions(with, without).is_err());
            assert_eq!(compare_without_debug_info(with, without), Ok(()));
            assert_eq!(structural_hash(with), structural_hash(without));
            compared += 1;
        }
    }
    assert!(compared > 5, "{compared}");
}

#[test]
fn code_and_the_hints_of_loops_count_without_debug_info() {
    let body = |callee: &str, step: u8, hints: &str| {
        format!("(i8 %x) {{ br label %l  l: %y = add i8 %x, {step}  call void @{callee}(i8 %y)  br label %l{hints} }}")
    };
    let bodies = [
        body("f0", 1, ""),
        body("f1", 1, ""),
        body("f0", 1, ", !llvm.loop !0"),
        body("f0", 2, ""),
        body("f0", 1, ", !llvm.loop !1"),
    ];
    let text: String =
        bodies.iter().enumerate().map(|(index, body)| format!("define void @f{index}{body}\n")).collect();
    let module =
        Module::parse(text + r#"!0 = distinct !{!0}  !1 = distinct !{!1, !{!"llvm.loop.mustprogress"}}"#).unwrap();
    let functions: Vec<_> = module.functions().collect();
    let likeness = |&other| {
        (
            compare_without_debug_info(functions[0], other).is_ok(),
            structural_hash(functions[0]) == structural_hash(other),
        )
    };
    let expected = [(true, true), (true, true), (true, true), (false, false), (false, true)];
    assert_eq!(functions.iter().map(likeness).collect::<Vec<_>>(), expected);
}
