//! A variable stays one variable and gets constructed, and code keeps the module assembly that it needs.

use ir_clone::{CloneError, Cloner, GlobalPolicy, ModuleSplit};
use ir_core::Module;
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, checked, named, read};

use super::{copy_f_into, imported, refusal};

const GET: &str = "
@v = internal global i32 0
define i32 @f() { %x = load i32, ptr @v  ret i32 %x }
";
const SET: &str = "define void @set(i32 %x) { store i32 %x, ptr @v  ret void }\n";
const OTHER: &str = "define void @other() { ret void }\n";

/// `llvm.global_ctors` with these priorities and functions.
fn constructors(entries: &[(u32, &str)]) -> String {
    let entry =
        |(priority, name): &(u32, &str)| format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr @{name}, ptr null }}");
    let listed: Vec<_> = entries.iter().map(entry).collect();
    format!("@llvm.global_ctors = appending global [{} x {{ i32, ptr, ptr }}] [{}]\n", listed.len(), listed.join(", "))
}

fn list_in(text: &str) -> &str {
    text.lines().find(|line| line.starts_with("@llvm.global_ctors")).expect("there are constructors")
}

#[test]
fn a_shared_variable_is_refused_unless_its_users_come_together_or_a_copy_is_asked_for() {
    let text = format!("{GET}{SET}");
    assert_eq!(refusal("", &text), "it would get a second @v, a variable that @set also uses");

    let source = read(&text);
    let [f, set] = ["f", "set"].map(|name| named(&source, name).global());
    let mut module = Module::new();
    Cloner::importing(&source).import_globals(&mut module, &[f, set]).unwrap();
    assert_eq!(checked(&module).matches("internal global").count(), 1);

    let mut module = Module::new();
    Cloner::importing(&source).copy_state(true).import_globals(&mut module, &[f]).unwrap();
    let second_step = Cloner::importing(&source).import_globals(&mut module, &[set]);
    assert!(matches!(second_step, Err(CloneError::SharedVariable { user, .. }) if user == "@f"));
}

#[test]
fn every_way_to_a_variable_counts() {
    for (left_behind, user) in [
        ("@p = global ptr @v", "@p"),
        ("@a = alias i32, ptr @v", "@a"),
        ("declare void @keep(ptr)  define void @g() { call void @keep(ptr @v)  ret void }", "@g"),
        ("@p = internal constant ptr @v  define ptr @g() { %p = load ptr, ptr @p  ret ptr %p }", "@g"),
        ("define void @g() { call void asm sideeffect \"incl v\", \"\"()  ret void }", "@g"),
        ("module asm \"incl v\"", "the module's assembly"),
    ] {
        assert_holds(&refusal("", &format!("{left_behind}{GET}{OTHER}")), &[&format!("that {user} also uses")]);
    }
}

#[test]
fn a_copy_into_another_function_leaves_the_original_behind_if_that_is_still_called() {
    let source = read("@v = internal global i32 0  define void @f() { store i32 1, ptr @v  ret void }");
    let copy = |destination| copy_f_into(&mut Cloner::importing(&source), &source, &mut read(destination), "a");
    assert_eq!(copy("declare void @a()"), Ok(()));
    assert!(matches!(copy("declare void @a()  declare void @f()"), Err(CloneError::SharedVariable { .. })));
}

#[test]
fn a_variable_whose_copy_cannot_be_told_apart_is_copied() {
    let reader = "define i32 @g() { %x = load i32, ptr @v  ret i32 %x }";
    let dead_writer = SET.replace("define", "define internal");
    for rest in [reader, &dead_writer] {
        assert_holds(&imported("", &format!("{GET}{OTHER}{rest}"), &["f"]), &["@v = internal global"]);
    }
    for (linkage, result) in [("linkonce_odr", "@v = linkonce_odr global"), ("", "@v = external global")] {
        assert_holds(&imported("", &format!("{}{SET}", GET.replace("internal", linkage)), &["f"]), &[result]);
    }
}

#[test]
fn a_constant_that_is_recognised_by_its_address_is_shared() {
    let source = "@none = internal constant i8 0
        define ptr @f() { ret ptr @none }
        define i1 @is_none(ptr %p) { %is = icmp eq ptr %p, @none  ret i1 %is }";
    assert_holds(&refusal("", source), &["a second @none"]);
}

const TWO_VARIABLES: &str = "
@v = internal global i32 0
@w = internal global i32 0
define i32 @f() { %x = load i32, ptr @v  ret i32 %x }
define i32 @g() { %x = load i32, ptr @w  ret i32 %x }
define internal void @set_v() { store i32 1, ptr @v  ret void }
define internal void @set_w() { store i32 2, ptr @w  ret void }
define void @other() { ret void }
";

#[test]
fn constructors_keep_their_priority_and_order_over_two_imports() {
    let source = constructors(&[(300, "set_v"), (200, "set_w")]) + TWO_VARIABLES;
    let destination = constructors(&[(300, "own")]) + "define internal void @own() { ret void }";
    assert_lacks(&imported(&destination, &source, &["g"]), &["set_v"]);
    let text = imported(&destination, &source, &["g", "f", "g"]);
    assert_in_order(list_in(&text), &["[3 x", "i32 300, ptr @set_v", "i32 200, ptr @set_w", "ptr @own"]);
}

#[test]
fn a_constructor_runs_once_if_its_whole_list_comes_later() {
    let all = "define internal void @all() { call void @set_v()  call void @set_w()  ret void }";
    let source = read(&(constructors(&[(1, "all")]) + TWO_VARIABLES + all));
    let (mut module, mut cloner) = (Module::new(), Cloner::importing(&source).copy_state(true));
    cloner.import_function(&mut module, named(&source, "f")).unwrap();
    assert_in_order(list_in(&checked(&module)), &["[1 x", "@set_v"]);
    cloner.import_globals(&mut module, &[source.find_global("llvm.global_ctors").unwrap()]).unwrap();
    assert_in_order(list_in(&checked(&module)), &["[1 x", "@all"]);
}

#[test]
fn a_constructor_that_would_do_something_twice_is_refused() {
    for (code, effect) in [
        ("call void @report()", "calls @report"),
        ("store i32 1, ptr @exported", "uses @exported"),
        ("%callee = load ptr, ptr @hook  call void %callee()", "makes an indirect call in @init"),
        ("store volatile i32 1, ptr inttoptr (i64 64 to ptr)", "makes a volatile store in @init"),
    ] {
        let alone = format!(
            "{}{GET}@exported = linkonce_odr global i32 0  @hook = external constant ptr  declare void @report()
             define internal void @init() {{ store i32 1, ptr @v  {code}  ret void }}\n",
            constructors(&[(1, "init")])
        );
        assert_holds(&refusal("", &format!("{alone}{OTHER}")), &["@v needs", "@init", effect]);
        assert_holds(list_in(&imported("", &alone, &["f"])), &["@init"]);
    }
}

const RUST_CONSTRUCTOR: &str = r#"
@INIT = internal constant ptr @init, section ".init_array.00099"
@llvm.used = appending global [1 x ptr] [ptr @INIT], section "llvm.metadata"
define internal void @init() { store i32 1, ptr @v  ret void }
"#;

#[test]
fn a_pointer_in_a_start_up_section_is_a_constructor() {
    let source = format!("{GET}{OTHER}{RUST_CONSTRUCTOR}");
    let extracted = ModuleSplit::recursive(&read(&source), |global| global.name() == "f").picked().module;
    for text in [imported("", &source, &["f"]), checked(&extracted)] {
        assert_holds(&text, &["ptr @init, section \".init_array.00099\"", "[ptr @INIT]", "define internal void @init"]);
    }
}

#[test]
fn a_recursive_split_picks_the_constructors_only_for_their_variables() {
    let source = read(&(constructors(&[(1, "set_v")]) + TWO_VARIABLES));
    let picked = |name: &str| checked(&ModuleSplit::recursive(&source, |global| global.name() == name).picked().module);
    assert_holds(list_in(&picked("f")), &["@set_v"]);
    assert_lacks(&picked("g"), &["global_ctors"]);
}

const CALLS_STUB: &str = "declare void @stub()  define void @f() { call void @stub()  ret void }\n";

#[test]
fn module_assembly_comes_only_for_what_cannot_be_linked() {
    let local =
        format!("module asm \"stub: jmp helper\"\n{CALLS_STUB}{OTHER}define internal void @helper() {{ ret void }}");
    let text = imported("", &local, &["f", "other", "f"]);
    assert_eq!(text.matches("stub: jmp helper").count(), 1);
    assert_holds(&text, &["define internal void @helper"]);
    assert_lacks(&imported("", &local, &["other"]), &["module asm"]);
    assert_holds(&refusal("module asm \"stub: ret\"", &local), &["defines `stub`"]);

    let exported = format!("module asm \".globl stub; stub: ret\"\n{CALLS_STUB}{OTHER}");
    assert_lacks(&imported("", &exported, &["f"]), &["module asm"]);
    let (source, mut module) = (read(&exported), Module::new());
    Cloner::importing(&source)
        .globals(GlobalPolicy::CopyAll)
        .import_function(&mut module, named(&source, "f"))
        .unwrap();
    assert_eq!(module.assembly.len(), 1);

    let mixed = format!("module asm \".globl entry; entry: stub: ret\"\n{CALLS_STUB}{OTHER}");
    assert_holds(&refusal("", &mixed), &["`stub`", "in both modules"]);
}

#[test]
fn a_symbol_keeps_its_version() {
    let source =
        format!("module asm \".symver stub, stub@V1\"\nmodule asm \".symver other, other@@V2\"\n{CALLS_STUB}{OTHER}");
    let text = imported("", &source, &["f"]);
    assert_holds(&text, &[".symver stub, stub@V1"]);
    assert_lacks(&text, &["V2"]);
    let same = imported("module asm \".symver stub,stub@V1\"\ndeclare void @stub()", &source, &["f"]);
    assert_eq!(same.matches("@V1").count(), 1);
    for assembly in ["", "module asm \".symver stub, stub@V3\"\n"] {
        assert_holds(&refusal(&format!("{assembly}declare void @stub()"), &source), &["different versions"]);
    }
}
