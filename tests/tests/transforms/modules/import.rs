//! What comes along with an imported function.

use ir_clone::{Cloner, GlobalPolicy};
use ir_core::Module;
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, checked, named, read};
use ir_tests::{case_names, case_text};

use super::{imported, main_expecting};

const LIBRARY: &str = "
    @0 = private constant i32 40
    @shared = global i32 1, section \"common_data\", align 8
    @unused = internal global i32 0
    define internal i32 @helper() {
      %a = load i32, ptr @0
      ret i32 %a
    }
    define linkonce_odr i32 @inline() {
      ret i32 1
    }
    define i32 @exported() {
      %a = load i32, ptr @shared
      ret i32 %a
    }
    define i32 @f() {
      %a = call i32 @helper()
      %b = call i32 @inline()
      %c = call i32 @exported()
      %ab = add i32 %a, %b
      %r = add i32 %ab, %c
      ret i32 %r
    }";

fn with_policy(destination: &str, source: &str, name: &str, policy: GlobalPolicy) -> String {
    let (mut module, source) = (read(destination), read(source));
    Cloner::importing(&source).globals(policy).import_function(&mut module, named(&source, name)).unwrap();
    checked(&module)
}

#[test]
fn the_policy_says_what_is_copied_and_what_declared() {
    let shared = with_policy("", LIBRARY, "f", GlobalPolicy::Share);
    assert_holds(&shared, &["declare i32 @helper()", "declare i32 @inline()", "declare i32 @exported()"]);

    let caller = format!("declare i32 @f()\n{}", main_expecting(&[("@f()", 42)]));
    let local = imported(&format!("{caller}define i32 @exported() {{\n ret i32 1\n}}"), LIBRARY, &["f"]);
    assert_holds(&local, &["@0 = private constant", "define internal i32 @helper", "define linkonce_odr i32 @inline"]);
    assert_lacks(&local, &["@unused", "@shared"]);

    let all = with_policy(&caller, LIBRARY, "f", GlobalPolicy::CopyAll);
    assert_holds(&all, &["@shared = global i32 1, section \"common_data\", align 8"]);
}

#[test]
fn each_case_runs_in_a_module_of_its_own() {
    for name in case_names() {
        let source = read(&case_text(&name));
        let (mut module, mut cloner) = (Module::new(), Cloner::importing(&source));
        module.assembly.clone_from(&source.assembly);
        let all: Vec<_> = source.globals().filter(|global| !global.is_declaration()).map(|it| it.id()).collect();
        cloner.import_globals(&mut module, &all).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(module.definitions().len(), source.definitions().len(), "{name}");
        assert_eq!(module.named_metadata("llvm.dbg.cu").len(), source.named_metadata("llvm.dbg.cu").len(), "{name}");
        checked(&module);
    }
}

#[test]
fn a_local_is_imported_once() {
    let text = imported("", LIBRARY, &["f", "helper", "f", "exported"]);
    assert_eq!(text.matches("define ").count(), 4, "{text}");
    assert_lacks(&text, &["declare"]);
}

#[test]
fn a_long_chain_of_calls_takes_no_stack() {
    let link = |n: usize| format!("define internal void @f{n}() {{\n call void @f{}()\n ret void\n}}\n", n + 1);
    let source = read(&((0..20_000).map(link).collect::<String>() + "declare void @f20000()"));
    let mut module = Module::new();
    Cloner::importing(&source).import_function(&mut module, named(&source, "f0")).unwrap();
    assert_eq!(module.definitions().len(), 20_000);
}

#[test]
fn aliases_and_ifuncs_are_declared_plainly() {
    let source = case_text("alias_ifunc").replace("@main", "@user");
    let text = imported("", &source, &["user", "f"]);
    assert_holds(&text, &["@middle = external global i32", "declare i32 @picked(i32)", "declare i32 @far(i32)"]);
}

#[test]
fn a_table_of_block_addresses_comes_with_its_function_whichever_is_met_first() {
    let source = case_text("blockaddress_table") + "define ptr @table() {\n ret ptr @targets\n}";
    for order in [["table", "f", "here", "main"], ["main", "here", "f", "table"]] {
        let text = imported("@last = global i64 0", &source, &order);
        assert_eq!(text.matches("blockaddress(@f, %").count(), 2, "{text}");
    }
}

#[test]
fn inline_assembly_gets_the_local_that_it_names() {
    let source = "
        @named = internal global i32 9
        @llvm.compiler.used = appending global [1 x ptr] [ptr @named], section \"llvm.metadata\"
        define i32 @f() {
          %v = call i32 asm \"movl named(%rip), $0\", \"=r\"()
          ret i32 %v
        }";
    let text = imported(&format!("declare i32 @f(){}", main_expecting(&[("@f()", 9)])), source, &["f"]);
    assert_holds(&text, &["@named = internal global i32 9", "[ptr @named]"]);
    assert_holds(&super::refusal("@named = global i8 0", source), &["assembly names this local"]);
}

#[test]
fn within_a_module_the_policy_gives_a_copy_its_own_locals() {
    let source = "
        @count = internal global i32 0
        @step = global i32 1
        define internal i32 @bump() {
          %old = load i32, ptr @count
          %step = load i32, ptr @step
          %new = add i32 %old, %step
          store i32 %new, ptr @count
          ret i32 %new
        }
        define i32 @f() {
          %r = call i32 @bump()
          ret i32 %r
        }
        declare i32 @g()";
    let mut module =
        read(&(source.to_owned() + &main_expecting(&[("@f()", 1), ("@f()", 2), ("@g()", 1), ("@f()", 3)])));
    let (original, mut cloner) = (module.clone(), Cloner::new().globals(GlobalPolicy::CopyLocal));
    super::copy_f_into(&mut cloner, &original, &mut module, "g").unwrap();
    let text = checked(&module);
    assert_holds(&text, &["@count.1 = internal global i32 0", "call i32 @bump.1()"]);
    assert_lacks(&text, &["@step.1"]);
}

#[test]
fn an_exported_table_is_copied_and_not_declared() {
    let text = imported("", &case_text("blockaddress_table").replace("internal constant", "constant"), &["f"]);
    assert_holds(&text, &["@targets = constant [2 x ptr] [ptr blockaddress(@f, %low)"]);
}

#[test]
fn an_associated_global_is_named_although_its_node_came_first() {
    let source = "
        @owner = internal global i32 0
        @note = internal global i8 0, section \"notes\", !associated !0
        define void @early() !remark !0 {
          ret void
        }
        define ptr @late() {
          ret ptr @note
        }
        !0 = !{ptr @owner}";
    assert_holds(&imported("", source, &["early", "late"]), &["!{null}", "!{ptr @owner}"]);
}

#[test]
fn what_was_erased_since_is_imported_again() {
    let source = read(LIBRARY);
    let (mut module, mut cloner) = (Module::new(), Cloner::importing(&source));
    let exported = cloner.import_function(&mut module, named(&source, "exported")).unwrap();
    module.erase_globals(&[exported.into()]).unwrap();
    for name in ["f", "exported"] {
        cloner.import_function(&mut module, named(&source, name)).unwrap();
    }
    assert_holds(&checked(&module), &["define i32 @exported()"]);
}

/// The destination's text once it has the source's global of this name, which is asked for twice.
fn with_list(destination: &str, source: &str, name: &str) -> Result<String, String> {
    let (mut module, source) = (read(destination), read(source));
    let (before, list, mut cloner) =
        (module.to_string(), source.find_global(name).unwrap(), Cloner::importing(&source));
    for _ in 0..2 {
        let joined = cloner.import_globals(&mut module, &[list]);
        let joined =
            joined.inspect_err(|_| assert_eq!(module.to_string(), before)).map_err(|error| error.to_string())?;
        assert_eq!(Some(joined[0]), module.find_global(name));
    }
    Ok(checked(&module))
}

#[test]
fn constructors_join_those_of_the_destination() {
    let source = "
        @count = external global i32
        @own = internal global i8 0
        @theirs = linkonce_odr global i8 0
        @llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 2, ptr @bump, ptr null },
          { i32, ptr, ptr } { i32 3, ptr @bump, ptr @own }, { i32, ptr, ptr } { i32 4, ptr @bump, ptr @theirs }]
        define internal void @bump() { atomicrmw add ptr @count, i32 1 monotonic  ret void }";
    let plain = "@count = global i32 0  @theirs = linkonce_odr global i8 0
        define i32 @f() { %v = load i32, ptr @count  ret i32 %v }";
    let with_list_of_its_own = "
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @bump, ptr null }]
        define internal void @bump() { store i32 10, ptr @count  ret void }";
    for (more, count, len) in [("", 2, "[2 x"), (with_list_of_its_own, 12, "[3 x")] {
        let destination = [plain, more, &main_expecting(&[("@f()", count)])].concat();
        let text = with_list(&destination, source, "llvm.global_ctors").unwrap();
        assert_in_order(&text, &[len, "{ i32 2, ptr @bump", "{ i32 3, ptr @bump"]);
    }
}

#[test]
fn any_appending_list_is_joined_however_it_is_spelled() {
    let joined = |into: &str, from: &str| {
        with_list(&format!("@user = global ptr @list  @list = {into}"), &format!("@list = {from}"), "list")
    };
    let text = joined("appending global [2 x i8] c\"\\01\\00\"", "appending global [1 x i8] zeroinitializer").unwrap();
    assert_holds(&text, &["@user = global ptr @list", "@list = appending global [3 x i8] [i8 1, i8 0, i8 0]"]);
    let empty = "appending global [0 x i8] zeroinitializer";
    assert_holds(&joined(empty, empty).unwrap(), &[empty]);
    for (other, reason) in [
        ("appending global [0 x i16] zeroinitializer", "another type"),
        ("appending constant [0 x i8] zeroinitializer", "being constant"),
        ("global [0 x i8] zeroinitializer", "defines @list already"),
    ] {
        assert_holds(&joined(other, empty).unwrap_err(), &[reason]);
    }

    let shared = "@a = external global i8  @llvm.used = appending global [1 x ptr] [ptr @a], section \"llvm.metadata\"";
    let source =
        "@a = external global i8  @b = internal global i8 0  @llvm.used = appending global [2 x ptr] [ptr @b, ptr @a]";
    assert_holds(&with_list(shared, source, "llvm.used").unwrap(), &["[2 x ptr] [ptr @a, ptr @b], section"]);
}
