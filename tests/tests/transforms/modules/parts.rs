//! Cutting a module in many parts.

use std::num::NonZero;

use ir_clone::ModuleParts;
use ir_core::Module;
use ir_tests::checked::{assert_holds, assert_lacks, read};
use ir_tests::{case_names, case_text, llvm};

use super::main_expecting;

fn balanced(whole: &Module, count: usize) -> ModuleParts<'_> {
    ModuleParts::balanced(whole, NonZero::new(count).unwrap())
}

/// The text of each part, which is valid and has the definitions that the plan says.
#[track_caller]
fn texts(parts: &ModuleParts<'_>) -> Vec<String> {
    let text = |index| {
        let part = parts.part(index);
        ir_core::verify(&part.module).unwrap_or_else(|errors| panic!("{errors}\n{}", part.module));
        for &global in parts.definitions(index) {
            assert_eq!(parts.part_of(global), Some(index));
            assert!(!part.module.global(part.global(global).unwrap()).is_declaration());
        }
        part.module.to_string()
    };
    (0..parts.count()).map(text).collect()
}

#[track_caller]
fn each(whole: &str) -> Vec<String> {
    texts(&ModuleParts::per_function(&read(whole)))
}

/// With LLVM, the parts must link, and their `@main` must exit with 0.
#[track_caller]
fn run(parts: &[String]) {
    if cfg!(feature = "llvm") {
        llvm::build_and_run(&parts.iter().map(String::as_str).collect::<Vec<_>>(), "-O0");
    }
}

/// The one part that has this text.
#[track_caller]
fn holding<'p>(parts: &'p [String], text: &str) -> &'p str {
    let found: Vec<_> = parts.iter().filter(|part| part.contains(text)).collect();
    assert_eq!(found.len(), 1, "{text} in {parts:#?}");
    found[0]
}

#[test]
fn every_definition_of_each_case_has_a_part() {
    for name in case_names() {
        let whole = read(&case_text(&name));
        for parts in [balanced(&whole, 3), ModuleParts::per_function(&whole)] {
            texts(&parts);
            for global in whole.globals().filter(|global| !global.name().ends_with(b".used")) {
                assert_eq!(parts.part_of(global.id()).is_none(), global.is_declaration(), "{name}: @{}", global.name());
            }
        }
    }
}

#[test]
fn what_cannot_be_parted_still_runs_with_a_part_for_each_function() {
    for name in ["alias_ifunc", "comdat_group", "split_shared_state", "blockaddress_table", "debug_static_local_types"]
    {
        let parts = each(&case_text(name));
        assert!(parts.len() > 1, "{name}");
        run(&parts);
    }
}

#[test]
fn one_part_is_the_whole_and_spare_parts_are_empty() {
    let whole = read(&case_text("split_shared_state"));
    assert_eq!(texts(&balanced(&whole, 1)), [whole.to_string()]);

    let parts = balanced(&whole, usize::MAX);
    assert!(parts.definitions(usize::MAX - 1).is_empty());
    assert_eq!(parts.part(usize::MAX - 1).module.globals().count(), 0);
    assert_eq!(each(""), [""]);
}

#[test]
fn a_chain_of_local_callers_is_cut_evenly() {
    let mut text = "define void @f0() { ret void }\n".to_owned();
    for index in 1..400 {
        let calls = format!("call void @f{}()\n", index - 1).repeat(1 + index % 7);
        text += &format!("define internal void @f{index}() {{ {calls} ret void }}\n");
    }
    let whole = read(&text);
    let parts = balanced(&whole, 8);
    let size = |index| parts.part(index).module.functions().map(|function| function.inst_count()).sum::<usize>();
    let sizes: Vec<_> = (0..8).map(size).collect();
    assert!(sizes.iter().max().unwrap() * 3 <= sizes.iter().min().unwrap() * 4, "{sizes:?}");
}

#[test]
fn a_local_with_one_user_stays_local() {
    let whole = "
        @own = internal global i32 0
        @shared = internal thread_local global i32 0
        define ptr @f() { store i32 1, ptr @own  ret ptr @shared }
        define ptr @g() { ret ptr @shared }";
    let parts = each(whole);
    assert_holds(&parts[0], &["@own = internal global", "= external hidden thread_local global"]);
    assert_holds(&parts[2], &["@shared.split.", "= hidden thread_local global i32 0"]);
}

#[test]
fn modules_that_differ_only_in_their_contents_link_together() {
    let adding = |amount: i32| {
        format!(
            "@total = external global i32
             @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 1, ptr @add, ptr null }}]
             define internal i32 @amount() {{ ret i32 {amount} }}
             define internal void @add() {{
               %amount = call i32 @amount()
               atomicrmw add ptr @total, i32 %amount monotonic
               ret void
             }}"
        )
    };
    let [first, second] = [1, 2].map(|amount| each(&adding(amount)));
    let exported =
        |parts: &[String]| parts[0].lines().find(|line| line.starts_with("define hidden")).unwrap().to_owned();
    assert_ne!(exported(&first), exported(&second));
    let main = "@total = global i32 0  define i32 @get() { %v = load i32, ptr @total  ret i32 %v }".to_owned();
    run(&[first, second, vec![main + &main_expecting(&[("@get()", 3)])]].concat());
}

#[test]
fn constructors_keep_their_order_however_the_parts_are_linked() {
    let mut whole = "
        @digits = internal global i32 0
        @llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
          { i32, ptr, ptr } { i32 65535, ptr @add2, ptr null },
          { i32, ptr, ptr } { i32 65535, ptr @add3, ptr null },
          { i32, ptr, ptr } { i32 65535, ptr @add1, ptr null }]
        define i32 @get() { %v = load i32, ptr @digits  ret i32 %v }"
        .to_owned();
    for digit in 1..=3 {
        whole += &format!(
            "define internal void @add{digit}() {{
               %old = load i32, ptr @digits  %shifted = mul i32 %old, 10  %new = add i32 %shifted, {digit}
               store i32 %new, ptr @digits  ret void
             }}"
        );
    }
    let mut parts = each(&(whole + &main_expecting(&[("@get()", 231)])));
    assert_holds(holding(&parts, "@llvm.global_ctors"), &["[3 x"]);
    parts.reverse();
    run(&parts);
}

#[test]
fn a_label_of_inline_assembly_stays_with_all_that_names_it() {
    let whole = r#"
        @secret = external dso_local constant i32
        define void @defines() { call void asm ".pushsection .rodata; secret: .long 3; .popsection", ""()  ret void }
        define i32 @by_symbol() { %v = load i32, ptr @secret  ret i32 %v }
        define i32 @by_text() { %v = call i32 asm "movl secret(%rip), $0", "=r"()  ret i32 %v }"#;
    let parts = each(&(whole.to_owned() + &main_expecting(&[("@by_symbol()", 3), ("@by_text()", 3)])));
    assert_eq!(parts.len(), 2);
    assert_holds(&parts[0], &["define i32 @by_symbol", "define i32 @by_text"]);
    run(&parts);

    let literal = |name: &str| format!(r#"define void @{name}() {{ call void asm "ldr r0, =1", ""()  ret void }}"#);
    assert_eq!(each(&(literal("f") + &literal("g"))).len(), 2);
}

#[test]
fn a_symbol_that_assembly_makes_weak_is_used_only_beside_that_assembly() {
    let whole = r#"
        module asm ".weak absent"
        declare void @absent()
        define i32 @address() { %v = ptrtoint ptr @absent to i32  ret i32 %v }"#;
    let parts = each(&(whole.to_owned() + &main_expecting(&[("@address()", 0)])));
    assert_holds(holding(&parts, "module asm"), &["define i32 @address"]);
    run(&parts);
}

#[test]
fn a_local_routine_stays_with_the_code_that_a_back_end_makes_call_it() {
    let whole = "
        define internal double @sin(double %x) { ret double 7.0 }
        define internal i32 @log() { ret i32 1 }
        define i32 @lowered(double %x) { %y = call double @llvm.sin.f64(double %x)  %v = fptosi double %y to i32  ret i32 %v }";
    let parts = each(&(whole.to_owned() + &main_expecting(&[("@lowered(double 0.0)", 7), ("@log()", 1)])));
    assert_holds(&parts[0], &["define internal double @sin(", "define i32 @lowered"]);
    assert_holds(&parts[1], &["define hidden i32 @log.split."]);
    run(&parts);

    let whole = "
        define internal i128 @__udivti3(i128 %x, i128 %y) { ret i128 7 }
        define i128 @f(i128 %x, i128 %y) { %v = udiv i128 %x, %y  ret i128 %v }";
    assert_eq!(each(whole).len(), 1);
}

#[test]
fn a_local_that_names_its_comdat_is_never_exported() {
    let whole = "
        $key = comdat any
        define internal void @key() comdat { ret void }
        define void @f() { call void @key()  ret void }
        define void @g() { ret void }";
    let parts = each(whole);
    assert_holds(&parts[0], &["define internal void @key() comdat", "define void @f"]);
    assert_lacks(&parts[1], &["key"]);
}

#[test]
fn the_variables_of_a_section_stay_together_and_each_entry_of_a_list_goes_with_its_global() {
    let whole = r#"
        @first = internal global i32 1, section "table"
        @second = internal global i32 2, section "table"
        @llvm.used = appending global [3 x ptr] [ptr @first, ptr @g, ptr @second], section "llvm.metadata"
        define ptr @f() { ret ptr @first }
        define internal ptr @g() { ret ptr @second }"#;
    let parts = each(whole);
    assert_holds(holding(&parts, "global i32 1"), &["global i32 2", "@llvm.used = appending global [2 x ptr]"]);
    assert_holds(&parts[1], &["[1 x ptr] [ptr @g]"]);
    assert_lacks(&parts[0], &["@llvm.used"]);
}

#[test]
fn a_definition_with_no_symbol_is_copied_to_its_users() {
    let whole = "
        define available_externally i32 @inlined() alwaysinline { ret i32 4 }
        define i32 @f() { %v = call i32 @inlined()  ret i32 %v }";
    let parts = each(&(whole.to_owned() + &main_expecting(&[("@f()", 4), ("@inlined()", 4)])));
    assert_eq!(parts.len(), 3);
    parts.iter().for_each(|part| assert_holds(part, &["define available_externally i32 @inlined"]));
    run(&parts);
}

#[test]
fn a_part_describes_only_its_own_definitions() {
    let parts = each(&case_text("debug_static_local_types"));
    assert_holds(holding(&parts, "DISubprogram(name: \"main\""), &["define i32 @main", "!llvm.dbg.cu"]);
    assert_holds(holding(&parts, "DIGlobalVariable(name: \"total\""), &["globals: !"]);
}

#[test]
fn a_compile_unit_that_the_whole_does_not_list_is_listed_if_debug_info_counts() {
    let whole = r#"
        !named = !{!0}
        !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !DIFile(filename: "a.c", directory: ""))"#;
    assert_lacks(&each(whole)[0], &["!llvm.dbg.cu"]);
    let version = r#"!llvm.module.flags = !{!1}  !1 = !{i32 2, !"Debug Info Version", i32 3}"#;
    assert_holds(&each(&format!("{whole} {version}"))[0], &["!llvm.dbg.cu = !{!0}"]);
}

#[test]
fn assembly_finds_a_name_that_is_not_to_be_mangled() {
    let whole = r#"module asm ".symver f,f@@V1"  define void @g() { ret void }  define void @"\01f"() { ret void }"#;
    assert_holds(holding(&each(whole), "module asm"), &[r#"define void @"\01f""#]);
}
