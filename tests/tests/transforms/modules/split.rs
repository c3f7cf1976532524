//! Copying a whole module, and cutting one in two.

use ir_clone::{ModuleSplit, clone_module};
use ir_core::{GlobalRef, Module};
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};
use ir_tests::{case_names, case_text, llvm};

use super::main_expecting;

/// The texts of both halves, each from a split of its own. With `@main` in the whole, they must link and run.
#[track_caller]
fn halves_by(whole: &Module, pick: impl Fn(GlobalRef<'_>) -> bool) -> [String; 2] {
    let halves = [ModuleSplit::new(whole, &pick).picked(), ModuleSplit::new(whole, &pick).rest()];
    for global in whole.globals().filter(|global| !global.is_declaration() && !global.name().ends_with(b".used")) {
        let defines = |half: &&ir_clone::ModulePartition| {
            half.global(global.id()).is_some_and(|new| !half.module.global(new).is_declaration())
        };
        assert_eq!(halves.iter().filter(defines).count(), 1, "@{}", global.name());
    }
    let texts = halves.map(|half| {
        ir_core::verify(&half.module).unwrap_or_else(|errors| panic!("{errors}\n{}", half.module));
        half.module.to_string()
    });
    if cfg!(feature = "llvm") && whole.find_function("main").is_some() {
        llvm::build_and_run(&[&texts[0], &texts[1]], "-O2");
    }
    texts
}

#[track_caller]
fn halves(whole: &str, name: &str) -> [String; 2] {
    halves_by(&read(whole), |global| global.name() == name)
}

#[test]
fn a_copy_is_exact_and_shares_nothing() {
    for name in case_names() {
        let source = read(&case_text(&name));
        let mut copy = clone_module(&source);
        assert_eq!(copy.to_string(), source.to_string());
        for function in source.functions().map(|function| function.id()) {
            assert_eq!(copy.function(function).name(), source.function(function).name());
            assert!(!std::ptr::eq(source.function(function).body(), copy.function(function).body()));
        }
        let main = named(&source, "main");
        copy.edit(main).set_block_name(source.function(main).entry(), "edited");
        assert!(copy.to_string().contains("edited:") && !source.to_string().contains("edited:"));
    }
    checked(&clone_module(&read(&case_text("blockaddress_table"))));
}

#[test]
fn the_halves_of_each_case_link_and_run() {
    for name in case_names() {
        let whole = read(&case_text(&name));
        halves_by(&whole, |global| global.name() == if whole.find_global("f").is_some() { "f" } else { "main" });
    }
}

#[test]
fn any_one_definition_of_these_cases_can_be_cut_out() {
    for name in ["alias_ifunc", "comdat_group", "split_shared_state", "blockaddress_table"] {
        let whole = read(&case_text(name));
        for picked in whole.globals().filter(|global| !global.is_declaration()) {
            halves_by(&whole, |global| global.id() == picked.id());
        }
    }
}

#[test]
fn a_filter_that_keeps_all_loses_nothing() {
    let source = read(&case_text("split_shared_state"));
    assert_eq!(ModuleSplit::new(&source, |_| true).picked().module.to_string(), source.to_string());
}

#[test]
fn shared_state_is_defined_once_and_exported() {
    let [picked, rest] = halves(&case_text("split_shared_state"), "f");
    assert_holds(&picked, &["define hidden void @f.split.", "@llvm.used", "= external hidden thread_local global"]);
    assert_holds(&rest, &["module asm", "@llvm.global_ctors", "define internal void @setup", "@unnamed.2.split."]);
    assert_lacks(&picked, &["module asm", "@llvm.global_ctors", "@setup"]);
    assert_lacks(&rest, &["@llvm.used"]);
}

#[test]
fn two_modules_export_their_locals_under_different_names() {
    let whole = case_text("split_shared_state");
    let exported =
        |whole: &str| halves(whole, "f")[0].lines().find(|line| line.starts_with("@count")).unwrap().to_owned();
    assert_ne!(exported(&whole), exported(&whole.replace("@setup", "@prepare")));
}

#[test]
fn aliases_ifuncs_comdats_and_tables_stay_with_their_owners() {
    let [picked, rest] = halves(&case_text("alias_ifunc"), "f");
    assert_holds(&picked, &["@far = alias", "@middle = external global i32", "declare i32 @picked(i32)"]);
    assert_holds(&rest, &["@picked = ifunc", "declare i32 @near(i32)", "declare i32 @far(i32)"]);

    let [picked, rest] = halves(&case_text("comdat_group"), "f");
    assert_holds(&picked, &["@f.calls = weak_odr hidden global i32 0, comdat($f)", "define weak_odr hidden i32 @f"]);
    assert_holds(&rest, &["$solo = comdat nodeduplicate", "@f.calls = external hidden global i32\n"]);
    assert_lacks(&picked, &["$solo"]);
    assert_lacks(&rest, &["$f"]);

    let [picked, rest] = halves(&case_text("blockaddress_table"), "f");
    assert_holds(&picked, &["@targets = internal constant"]);
    assert_lacks(&rest, &["@targets", "@llvm.abs"]);
}

#[test]
fn a_declaration_keeps_nothing_of_its_definition() {
    let [_, rest] = halves(&case_text("prefix_prologue_personality"), "f");
    assert_lacks(&rest, &[" personality ", " prefix ", " prologue "]);

    let whole = "%only = type { i8 }\ndeclare void @unused()\ndefine void @f() {\n %p = alloca %only\n ret void\n}";
    assert_lacks(&halves(whole, "f")[1], &["%only", "@unused", "@f"]);
}

#[test]
fn a_variable_is_described_where_it_is_defined() {
    let [picked, rest] = halves(&case_text("debug_static_local_types"), "f");
    assert_lacks(&picked, &["DIGlobalVariable", "name: \"main\""]);
    assert_holds(&rest, &["DIGlobalVariable(name: \"total\"", "!llvm.dbg.cu", "\"Debug Info Version\""]);
}

#[test]
fn a_constructor_stays_with_its_associated_data() {
    let whole = "
        $value = comdat any
        @value = linkonce_odr global i32 0, comdat
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr @value }]
        define internal void @init() comdat($value) {
          store volatile i32 5, ptr @value
          ret void
        }
        define i32 @get() {
          %v = load i32, ptr @value
          ret i32 %v
        }";
    let [picked, _] = halves(&(whole.to_owned() + &main_expecting(&[("@get()", 5)])), "init");
    assert_holds(&picked, &["@llvm.global_ctors", "@value = weak_odr global"]);
}

#[test]
fn assembly_stays_with_what_only_its_own_object_file_can_name() {
    let whole = "
        module asm \".pushsection .rodata; secret: .long 3; .popsection\"
        @named = internal global i32 4
        @secret = external dso_local constant i32
        @llvm.used = appending global [1 x ptr] [ptr @named], section \"llvm.metadata\"
        define i32 @by_label() {
          %v = load i32, ptr @secret
          ret i32 %v
        }
        define i32 @by_name() {
          %v = call i32 asm \"movl named(%rip), $0\", \"=r\"()
          ret i32 %v
        }"
    .to_owned()
        + &main_expecting(&[("@by_label()", 3), ("@by_name()", 4)]);
    assert_holds(&halves(&whole, "by_label")[0], &["module asm"]);
    assert_holds(&halves(&whole, "by_name")[0], &["@named = internal global", "@llvm.used"]);
}

#[test]
fn what_the_assembler_computes_is_not_cut() {
    let whole = "
        @a = internal global i32 0
        @b = internal global i32 0
        @gap = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))
        @relative = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @relative to i64))
        @note = global i8 0, section \"notes\", !associated !0
        !0 = !{ptr @b}";
    let [picked, rest] = halves(whole, "gap");
    assert_holds(&picked, &["@b = internal global", "@note = global"]);
    assert_holds(&rest, &["@relative = global"]);
}

#[test]
fn metadata_does_not_reach_across_the_cut() {
    let whole = "
        define internal void @f() {
          ret void
        }
        define void @g() {
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 5, !\"CG Profile\", !{!{ptr @g, ptr @f, i64 1}}}";
    let [picked, rest] = halves(whole, "f");
    assert_lacks(&picked, &["@g", "i64 1"]);
    assert_holds(&rest, &["!{ptr @g, null, i64 1}"]);
}

#[test]
fn assembly_keeps_locals_whose_names_are_not_plain_words() {
    for (name, spelled) in [("a$b", "a$$b"), ("a$b", "$$a$$b"), ("$a", "$$a"), ("a b", "\\22a b\\22")] {
        let whole = format!(
            r#"@"{name}" = internal global i32 0
               define void @f() {{ call void asm "incl {spelled}", ""()  ret void }}"#
        );
        let [picked, _] = halves(&whole, "f");
        assert_holds(&picked, &["= internal global i32 0"]);
    }
}
