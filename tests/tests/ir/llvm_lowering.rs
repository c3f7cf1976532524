//! The code that stands for memory intrinsics and for switches, run beside the originals.
#![cfg(feature = "llvm")]

use std::fmt::Write;

use ir_core::analysis::DataLayout;
use ir_core::passes::{demote_to_stack, lower_memory_intrinsics, lower_switches};
use ir_core::prelude::*;
use ir_tests::checked::{checked, named, read};
use ir_tests::llvm::build_and_run;

const PRINT: &str = r#"
@format = constant [5 x i8] c"%lx \00"
declare i32 @printf(ptr, ...)
define void @print(i64 %x) { call i32 (ptr, ...) @printf(ptr @format, i64 %x)  ret void }
"#;

/// Each intrinsic gets every overlap of a few lengths. `model` does the same with intrinsics that libc has.
#[test]
fn loops_do_what_the_memory_intrinsics_do() {
    let calls = [
        ("memmove.p0.p0.i32(ptr %to, ptr %from, i32 %n, i1 false)", None),
        ("memcpy.p0.p0.i32(ptr %to, ptr @data, i32 %n, i1 false)", None),
        ("memcpy.inline.p0.p0.i32(ptr %to, ptr @data, i32 5, i1 true)", None),
        ("memset.p0.i32(ptr %to, i8 -86, i32 %n, i1 false)", None),
        (
            "memset.element.unordered.atomic.p0.i32(ptr align 4 %to, i8 -86, i32 %n, i32 4)",
            Some("memset.p0.i32(ptr %to, i8 -86, i32 %n, i1 false)"),
        ),
        (
            "memmove.element.unordered.atomic.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 %n, i32 4)",
            Some("memmove.p0.p0.i32(ptr %to, ptr %from, i32 %n, i1 false)"),
        ),
        (
            "experimental.memset.pattern.p0.i16.i32(ptr %to, i16 771, i32 3, i1 false)",
            Some("memset.p0.i32(ptr %to, i8 3, i32 6, i1 false)"),
        ),
    ];
    let program = |use_model: bool| {
        let mut text = format!("{PRINT}@data = constant [24 x i8] c\"abcdefghijklmnopqrstuvwx\"\n");
        let mut main = String::from("define i32 @main() {\n%buffer = alloca [3 x i64]\n");
        for (index, (call, model)) in calls.iter().enumerate() {
            let call = model.filter(|_| use_model).unwrap_or(call);
            writeln!(text, "define void @f{index}(ptr %to, ptr %from, i32 %n) {{ call void @llvm.{call}  ret void }}")
                .unwrap();
            for (to, from, len) in [(0, 4, 12), (4, 0, 12), (8, 8, 4), (4, 0, 0), (12, 0, 8)] {
                let case = format!("%c{index}.{to}.{len}");
                main += &format!(
                    "{case}.data = load [3 x i64], ptr @data, align 1\nstore [3 x i64] {case}.data, ptr %buffer
                     {case}.to = getelementptr i8, ptr %buffer, i64 {to}\n{case}.from = getelementptr i8, ptr %buffer, i64 {from}
                     call void @f{index}(ptr {case}.to, ptr {case}.from, i32 {len})\n{case} = load [3 x i64], ptr %buffer\n"
                );
                (0..3).for_each(|word| {
                    writeln!(
                        main,
                        "{case}.{word} = extractvalue [3 x i64] {case}, {word}\ncall void @print(i64 {case}.{word})"
                    )
                    .unwrap()
                });
            }
        }
        read(&format!("{text}{main}ret i32 0\n}}"))
    };
    let mut module = program(false);
    let lower = |id| lower_memory_intrinsics(&mut module.edit(id), &DataLayout::default());
    assert_eq!(program(false).definitions().into_iter().map(lower).sum::<usize>(), calls.len());
    assert_eq!(build_and_run(&[&checked(&module)], "-O0"), build_and_run(&[&checked(&program(true))], "-O0"));
}

#[test]
fn the_ranges_of_a_masked_access_are_those_of_the_lanes_that_are_on() {
    let mask = "<4 x i1> <i1 1, i1 0, i1 1, i1 1>";
    let base = "ptr inttoptr (i64 256 to ptr)";
    let pointers =
        "<4 x ptr> <ptr inttoptr (i64 9 to ptr), ptr null, ptr inttoptr (i64 7 to ptr), ptr inttoptr (i64 5 to ptr)>";
    let mut module = read(&format!(
        "{PRINT}define i32 @main() {{
           call <4 x i16> @llvm.masked.load.v4i16.p0({base}, {mask}, <4 x i16> poison)
           call <4 x i16> @llvm.masked.expandload.v4i16({base}, {mask}, <4 x i16> poison)
           call <4 x i8> @llvm.masked.gather.v4i8.v4p0({pointers}, {mask}, <4 x i8> poison)
           call <4 x i32> @llvm.experimental.vp.strided.load.v4i32.p0.i32({base}, i32 -16, {mask}, i32 3)
           ret i32 0
         }}"
    ));
    let print = named(&module, "print");
    let mut cursor = module.cursor(named(&module, "main"));
    while let Some(inst) = cursor.advance() {
        for access in cursor.memory_accesses(inst, &DataLayout::default()) {
            cursor.for_each_range(&access, |builder, start, size| {
                let start = builder.pointer_cast(start, TypeId::I64);
                [start, size].map(|number| builder.call_function(print, [number]))
            });
            cursor.erase(inst).unwrap();
        }
    }
    assert_eq!(build_and_run(&[&checked(&module)], "-O0"), "100 2 104 2 106 2 100 6 9 1 7 1 5 1 100 4 e0 4 ");
}

/// Every value of an `i8` goes through switches whose cases have runs, gaps and both ends of the type.
#[test]
fn a_search_goes_where_its_switch_did() {
    let mut text = PRINT.to_owned();
    let mut calls = String::new();
    let mut random = 1u32;
    for index in 0..60 {
        let mut cases = String::new();
        let mut entries = [String::from("[ 9, %entry ]"), String::new(), String::new()];
        for value in (-128..-122).chain(-4..4).chain(122..128) {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let target = (random >> 20) as usize % (3 + index % 9);
            if let Some(entries) = entries.get_mut(target) {
                write!(cases, "i8 {value}, label %t{target} ").unwrap();
                write!(
                    entries,
                    "{}[ {}, %entry ]",
                    if entries.is_empty() { "" } else { ", " },
                    if target == 0 { 9 } else { target }
                )
                .unwrap();
            }
        }
        writeln!(text, "define void @f{index}(i8 %x) {{\nentry: switch i8 %x, label %t0 [ {cases} ]").unwrap();
        for (target, entries) in entries.iter().enumerate().filter(|(_, entries)| !entries.is_empty()) {
            writeln!(text, "t{target}: %r{target} = phi i64 {entries}\ncall void @print(i64 %r{target})\nret void")
                .unwrap();
        }
        text += "}\n";
        writeln!(calls, "call void @f{index}(i8 %i)").unwrap();
    }
    text += &format!(
        "define i32 @main() {{ entry: br label %loop
         loop: %i = phi i8 [ 0, %entry ], [ %next, %loop ]\n{calls}%next = add i8 %i, 1
         switch i8 %next, label %loop [ i8 0, label %done ]
         done: ret i32 0 }}"
    );
    let mut module = read(&text);
    for id in module.definitions() {
        lower_switches(&mut module.edit(id));
        demote_to_stack(&mut module.edit(id)).unwrap();
    }
    let lowered = checked(&module);
    assert!(!lowered.contains("switch") && !lowered.contains("= phi"));
    assert_eq!(build_and_run(&[&lowered], "-O0"), build_and_run(&[&text], "-O0"));
}
