//! Names, types, targets and flags that both modules have.

use ir_clone::Cloner;
use ir_core::inst::InstSet;
use ir_core::{Module, OpCode, Opcode, Operands, RemapClone, Value};
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, named};

use super::{imported, main_expecting, refusal};

const EMPTY_F: &str = "define void @f() {\n ret void\n}\n";

fn reader(name: &str, variable: &str) -> String {
    format!("\ndefine i32 @{name}() {{\n %v = load i32, ptr @{variable}\n ret i32 %v\n}}\n")
}

#[test]
fn a_local_never_captures_nor_is_captured() {
    for (theirs, ours) in [("internal", "internal"), ("internal", ""), ("linkonce_odr", "internal")] {
        let source = format!("@x = {theirs} global i32 1{}", reader("f", "x"));
        let calls = main_expecting(&[("@f()", 1), ("@g()", 2)]);
        let destination = format!("@x = {ours} global i32 2\ndeclare i32 @f(){}{calls}", reader("g", "x"));
        let text = imported(&destination, &source, &["f"]);
        let (kept, renamed) = if theirs == "internal" { (2, 1) } else { (1, 2) };
        assert_holds(&text, &[&format!("@x.1 = internal global i32 {renamed}"), &format!("global i32 {kept}")]);
    }
    let text = imported(
        "declare i32 @f()",
        &format!("@x = global i32 1{}", reader("f", "x").replace("define", "define internal")),
        &["f"],
    );
    assert_holds(&text, &["declare i32 @f()", "define internal i32 @f.1()"]);
}

#[test]
fn a_new_name_is_none_that_a_later_import_needs() {
    let source =
        format!("@x = internal global i32 1\n@x.1 = external global i32{}{}", reader("f", "x"), reader("g", "x.1"));
    let text = imported("@x = global i32 0", &source, &["f", "g"]);
    assert_in_order(&text, &["@f()", "ptr @x.2", "@g()", "ptr @x.1\n"]);
}

#[test]
fn an_external_symbol_is_the_same_symbol() {
    let source = format!("@x = linkonce_odr global i32 1{}", reader("f", "x"));
    let text =
        imported(&format!("@x = global i32 2\ndeclare i32 @f(){}", main_expecting(&[("@f()", 2)])), &source, &["f"]);
    assert_lacks(&text, &["linkonce_odr"]);
    let text =
        imported("@x = extern_weak global i32", &format!("@x = external global i32{}", reader("f", "x")), &["f"]);
    assert_holds(&text, &["@x = external global i32"]);
}

#[test]
fn a_definition_takes_the_place_of_a_declaration_of_another_type() {
    let source = format!("@x = linkonce_odr global [2 x i32] [i32 3, i32 4]{}", reader("f", "x"));
    let calls = main_expecting(&[("@f()", 3), ("@g()", 3)]);
    let text = imported(
        &format!("@x = external global [0 x i32]\ndeclare void @f(...){}{calls}", reader("g", "x")),
        &source,
        &["f"],
    );
    assert_lacks(&text, &["declare", "external"]);
}

#[test]
fn symbols_that_cannot_be_one_are_refused() {
    let source = format!("@x = external global i32{}", reader("f", "x"));
    for (destination, reason) in [
        ("@x = addrspace(1) global i32 0", "another address space"),
        ("@x = thread_local global i32 0", "thread-local"),
        ("module asm \"jmp x\"\n@x = internal global i32 0", "which it must keep"),
        ("$x = comdat any\n@x = internal global i32 0, comdat", "which it must keep"),
        ("@f = global i32 0", "defines it as a variable"),
        (EMPTY_F, "defines @f already"),
    ] {
        assert_holds(&refusal(destination, &source), &[reason]);
    }
}

#[test]
fn a_struct_is_the_destinations_only_if_its_fields_are() {
    let source =
        "%same = type { i32 }\n%other = type { i8, %same }\ndefine void @f() {\n %p = alloca %other\n ret void\n}";
    let text = imported("%same = type { i32 }\n%other = type { i64 }\n@a = external global %other", source, &["f"]);
    assert_eq!((text.matches("= type").count(), text.matches("%same").count()), (3, 2), "{text}");
    assert_holds(&text, &["%other = type { i64 }", "alloca %other."]);
}

/// A function that uses the types whose layouts differ most.
const WIDE_F: &str = "define void @f(ptr %p, i64 %n) { ret void }";

#[test]
fn an_integer_may_become_more_aligned_as_later_releases_have_it_but_no_field_may_move() {
    let module = |layout: &str, code: &str| {
        format!(
            "target triple = \"x86_64-pc-linux-gnu\"  target datalayout = \"e-m:e-i64:64{layout}-n8:16:32:64\"  {code}"
        )
    };
    let with_slot =
        |layout, ty| module(layout, &format!("define void @f() {{ %slot = alloca {ty}, align 8  ret void }}"));
    let (old, new) = ("", "-i128:128");
    assert_holds(&imported(&module(new, ""), &with_slot(old, "i128"), &["f"]), &["alloca i128, align 8"]);
    assert_holds(&refusal(&module(new, ""), &with_slot(old, "{ i64, i128 }")), &["the type `{ i64, i128 }`"]);
    assert_holds(&refusal(&module(old, ""), &with_slot(new, "i128")), &["the type `i128`"]);
}

#[test]
fn an_import_leaves_no_promise_that_was_about_a_smaller_module() {
    let destination = "declare void @old() nocallback  define void @g() { call void @old() nocallback  ret void }";
    let source = "declare void @new() nocallback  define void @f() { call void @new() nocallback  ret void }";
    let text = imported(destination, source, &["f"]);
    assert!(text.contains("@new") && !text.contains("nocallback"), "{text}");
}

#[test]
fn imported_assembly_keeps_its_instruction_set() {
    let source = r#"target triple = "thumbv7-none-eabi"
                    module asm "helper: bx lr"
                    declare void @helper()
                    define void @f() { call void @helper()  ret void }"#;
    let text = imported(r#"target triple = "armv7-none-eabi"  module asm "nop""#, source, &["f"]);
    assert_holds(&text, &["module asm \".thumb\"\nmodule asm \"helper: bx lr\""]);
}

#[test]
fn the_functions_of_both_modules_keep_what_their_flags_and_triples_asked_for() {
    let signed =
        |code: &str| format!("{code}  !llvm.module.flags = !{{!0}}  !0 = !{{i32 8, !\"sign-return-address\", i32 1}}");
    let destination = "target triple = \"armv7-none-eabi\"  define void @g() { ret void }";
    let source = format!("target triple = \"thumbv7-none-eabi\"  {EMPTY_F}");
    let signs = "\"sign-return-address\"=\"non-leaf\"";
    let text = imported(destination, &signed(&source), &["f"]);
    assert_holds(&text, &["@g() {", "@f() #0", signs, "\"+thumb-mode\"", "armv7"]);
    let text = imported(&signed(destination), &source, &["f"]);
    assert_holds(&text, &["@g() #0", &format!("#0 = {{ {signs}"), "!\"sign-return-address\", i32 0"]);

    let [old, new] = [11, 14].map(|version| format!("target triple = \"arm64-apple-macosx{version}.0.0\"\n"));
    assert_holds(&imported(&old, &format!("{new}{EMPTY_F}"), &["f"]), &["macosx14"]);
    assert_holds(&imported(&new, &format!("{old}{EMPTY_F}"), &["f"]), &["macosx14"]);
}

#[test]
fn the_targets_must_agree() {
    let source = format!("target datalayout = \"e-p:64:64-i64:64\"\ntarget triple = \"x86_64-pc-linux-gnu\"\n{WIDE_F}");
    assert_holds(&imported("", &source, &["f"]), &["\"e-p:64:64-i64:64\"", "\"x86_64-pc-linux-gnu\""]);
    assert_holds(&imported("target triple = \"x86_64-unknown-linux-gnu\"", &source, &["f"]), &["-unknown-"]);
    assert_holds(
        &refusal("target datalayout = \"e-p:32:32\"", &source),
        &["layouts differ in the type `ptr`", "`e-p:32:32`"],
    );
    assert_holds(&imported("target datalayout = \"e-p1:32:32-i64:64\"", &source, &["f"]), &["e-p1:32:32"]);
    assert_holds(&refusal("target triple = \"x86_64-pc-windows-msvc\"", &source), &["systems differ"]);
    assert_holds(&refusal("target triple = \"aarch64-linux-gnu\"", &source), &["architectures differ"]);
}

#[test]
fn flags_are_carried_merged_or_refused() {
    let with_flags = |code: &str, flags: &[&str]| {
        let nodes: String = flags.iter().enumerate().map(|(index, flag)| format!("!{index} = !{{{flag}}}\n")).collect();
        let list: Vec<_> = (0..flags.len()).map(|index| format!("!{index}")).collect();
        format!("{code}\n!llvm.module.flags = !{{{}}}\n{nodes}", list.join(", "))
    };
    let flags = [
        "i32 1, !\"wchar_size\", i32 4",
        "i32 7, !\"Dwarf Version\", i32 5",
        "i32 7, !\"PIE Level\", i32 2",
        "i32 8, !\"cf-protection-branch\", i32 1",
        "i32 1, !\"abi\", !\"lp64\"",
    ];
    let source = with_flags(EMPTY_F, &flags);
    assert_holds(&imported("", &source, &["f"]), &flags);

    let text =
        imported(&with_flags("@x = global i8 0", &["i32 7, !\"Dwarf Version\", i32 4", flags[4]]), &source, &["f"]);
    assert_holds(&text, &flags[..2]);
    assert_lacks(&text, &flags[2..4]);
    assert_holds(&refusal(&with_flags("", &["i32 1, !\"wchar_size\", i32 2"]), &source), &["\"wchar_size\""]);
    assert_holds(&refusal(&with_flags("", &["i32 1, !\"abi\", !\"ilp32\""]), &source), &["\"abi\""]);
}

#[derive(Clone, Debug, Operands, OpCode, RemapClone)]
#[inst(name = "my.mark", result = void)]
struct Mark {
    value: Value,
}

#[derive(Clone, Debug, Operands, OpCode, RemapClone)]
#[inst(name = "my.mark", result = void)]
struct OtherMark {
    value: Value,
}

#[test]
fn instructions_with_one_mnemonic_are_refused() {
    let module_with = |opcode, name: &str| {
        let mut set = InstSet::new();
        set.add(opcode).unwrap();
        Module::parse_with(format!("define void @{name}() {{\n my.mark i32 0\n ret void\n}}"), &set).unwrap()
    };
    let source = module_with(Opcode::of::<Mark>(), "f");
    let import = |mut module: Module| Cloner::importing(&source).import_function(&mut module, named(&source, "f"));
    assert!(import(module_with(Opcode::of::<Mark>(), "g")).is_ok());
    assert_holds(&import(module_with(Opcode::of::<OtherMark>(), "g")).unwrap_err().to_string(), &["`my.mark`"]);
}

/// A module whose one function has debug info, with `!4` for a variable and `!5` for a location.
fn described(name: &str, code: &str, declaration: &str) -> String {
    format!(
        "declare void {declaration}
         define void @{name}() !dbg !3 {{
           {code}
           ret void
         }}
         !llvm.dbg.cu = !{{!0}}
         !llvm.module.flags = !{{!2}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
         !1 = !DIFile(filename: \"{name}.c\", directory: \"/\")
         !2 = !{{i32 2, !\"Debug Info Version\", i32 3}}
         !3 = distinct !DISubprogram(name: \"{name}\", file: !1, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)
         !4 = !DILocalVariable(name: \"x\", scope: !3)
         !5 = !DILocation(line: 1, scope: !3)"
    )
}

#[test]
fn calls_that_come_to_need_a_location_get_one() {
    let text = imported(&described("g", "call void @f()", "@f()"), &described("f", "call void @g()", "@g()"), &["f"]);
    assert_holds(&text, &["call void @f(), !dbg", "call void @g(), !dbg"]);
}

#[test]
fn debug_records_and_intrinsics_do_not_mix() {
    let call = "call void @llvm.dbg.value(metadata i32 0, metadata !4, metadata !DIExpression()), !dbg !5";
    let old = |name| described(name, call, "@llvm.dbg.value(metadata, metadata, metadata)");
    let new = |name| described(name, "#dbg_value(i32 0, !4, !DIExpression(), !5)", "@unused()");
    assert_holds(&refusal(&new("g"), &old("f")), &["debug records"]);
    assert_holds(&refusal(&old("g"), &new("f")), &["debug records"]);
    assert_eq!(imported(&old("g"), &old("f"), &["f"]).matches("call void @llvm.dbg.value").count(), 2);
}

#[test]
fn a_module_with_no_data_layout_has_that_of_its_triple() {
    let import = |destination: &str, source: &str| {
        let source = Module::parse(format!("{source}\n{WIDE_F}")).unwrap();
        let mut destination = Module::parse(destination).unwrap();
        Cloner::importing(&source).import_function(&mut destination, source.definitions()[0])
    };
    let linux = "target triple = \"i686-unknown-linux-gnu\"";
    // Windows aligns an `i64` to eight bytes, and Linux to four.
    let windows = "target triple = \"i686-pc-windows-msvc\"";
    let stated = "target datalayout = \"e-p:32:32-i64:64\"";
    for (destination, source) in [(linux, windows), (linux, stated), (stated, linux)] {
        assert!(matches!(import(destination, source), Err(ir_clone::CloneError::TargetsDiffer { .. })), "{source}");
    }
    for (destination, source) in [(windows, stated), (linux, ""), ("", stated)] {
        assert!(import(destination, source).is_ok(), "{source}");
    }
}
