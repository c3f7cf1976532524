//! Copying into a function of another module, where the copy has new ids.

use ir_clone::{CloneError, Cloner, GlobalPolicy, ValueMap};
use ir_core::{MdKind, TypeId};
use ir_tests::case_text;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

use super::{by_position, copy_f_into, main_expecting};

const TWO_COPIES: &str = "declare i32 @a(i32)\ndeclare i32 @b(i32)\n";

#[test]
fn each_copy_has_its_own_table_of_block_addresses() {
    let source = read(&case_text("blockaddress_table"));
    let calls = main_expecting(&[("@a(i32 0)", 10), ("@a(i32 1)", 20), ("@b(i32 1)", 20), ("@f(i32 0)", 10)]);
    let mut module = read(&format!("{TWO_COPIES}declare i32 @f(i32){calls}"));
    let mut cloner = Cloner::importing(&source).globals(GlobalPolicy::CopyAll);
    copy_f_into(&mut cloner, &source, &mut module, "a").unwrap();
    cloner.import_function(&mut module, named(&source, "f")).unwrap();
    let mut map = by_position((&source, named(&source, "f")), (&module, named(&module, "b")));
    cloner.prune_function_into(&mut module, &mut map).unwrap();
    assert_holds(&checked(&module), &["blockaddress(@a, %high)", "blockaddress(@b, %high)", "blockaddress(@f, %high)"]);
}

#[test]
fn a_table_that_another_function_hands_out_is_refused() {
    let source = read(&(case_text("blockaddress_table") + "define ptr @table() {\n ret ptr @targets\n}"));
    let mut module = read(TWO_COPIES);
    let refusal = copy_f_into(&mut Cloner::importing(&source), &source, &mut module, "a");
    assert_eq!((refusal, module.to_string()), (Err(CloneError::BlockAddressEscapes), read(TWO_COPIES).to_string()));
}

#[test]
fn two_copies_have_two_subprograms_and_share_the_rest() {
    let source = read(&case_text("debug_static_local_types"));
    let mut module = read(&format!("{TWO_COPIES}{}", main_expecting(&[("@a(i32 1)", 1), ("@b(i32 20)", 21)])));
    let mut cloner = Cloner::importing(&source).copy_state(true);
    copy_f_into(&mut cloner, &source, &mut module, "a").unwrap();
    copy_f_into(&mut cloner, &source, &mut module, "b").unwrap();
    let text = checked(&module);
    let count = |kind: &str| text.matches(&format!("!{kind}(")).count();
    let counts = ["DISubprogram", "DILocalVariable", "DICompileUnit", "DIGlobalVariable", "DICompositeType"].map(count);
    assert_eq!(counts, [2, 2, 1, 1, 1], "{text}");
    assert_holds(&text, &["!llvm.dbg.cu", "\"Debug Info Version\""]);
}

#[test]
fn a_copy_that_counts_as_inlined_leaves_no_trace_in_later_ones() {
    let source = read(&case_text("debug_static_local_types"));
    let mut module = read(&(case_text("debug_scopes").replace("@f", "@host") + TWO_COPIES));
    let (f, host) = (named(&source, "f"), named(&module, "host"));
    let mut cloner = Cloner::importing(&source).copy_state(true);
    let mut map = ValueMap::new(f, host);
    map.insert(source.function(f).params()[0], module.const_int(TypeId::I32, 1));
    let inlined = cloner.clone_function_into(&mut module, &mut map).unwrap().returns[0];
    copy_f_into(&mut cloner, &source, &mut module, "a").unwrap();
    checked(&module);

    let inlined_at = |function, inst| {
        module.node(module.function(function).location(inst).unwrap()).as_location().unwrap().inlined_at
    };
    let a = module.function(named(&module, "a"));
    assert!(inlined_at(host, inlined).is_some());
    assert_eq!(inlined_at(a.id(), a.terminator(a.entry()).unwrap()), None);
    assert_eq!(module.named_metadata("llvm.dbg.cu").len(), 2);
}

#[test]
fn the_map_comes_before_the_policy() {
    let source = read(&case_text("debug_static_local_types"));
    let mut module = read(&(case_text("debug_scopes").replace("@f", "@host") + "@mine = global i32 0\n" + TWO_COPIES));
    let mut map = by_position((&source, named(&source, "f")), (&module, named(&module, "a")));
    map.insert(source.find_global("f.total").unwrap(), module.find_global("mine").unwrap());
    let unit = module.named_metadata("llvm.dbg.cu")[0];
    map.insert_node(source.named_metadata("llvm.dbg.cu")[0], unit);
    Cloner::importing(&source).clone_function_into(&mut module, &mut map).unwrap();

    assert_lacks(&checked(&module), &["@f.total"]);
    assert_eq!(module.named_metadata("llvm.dbg.cu"), [unit]);
    let subprogram = map.node(source.function(named(&source, "f")).subprogram().unwrap()).unwrap();
    assert_eq!(module.node(subprogram).kind(), MdKind::Subprogram);
    assert_eq!(module.function(named(&module, "a")).subprogram(), Some(subprogram));
}

#[test]
fn a_recursive_function_is_not_copied_twice_into_its_own_symbol() {
    let source = read("define linkonce_odr void @f() {\n call void @f()\n ret void\n}");
    let mut module = read("declare void @f()");
    copy_f_into(&mut Cloner::importing(&source), &source, &mut module, "f").unwrap();
    assert_eq!(checked(&module).matches("call void @f()").count(), 1);
}

#[test]
fn blocks_and_attributes_bring_the_globals_that_they_need() {
    let source = read(
        "@used = internal global i32 0
         @unused = internal global i32 0
         declare i32 @handler(...)
         define void @f() personality ptr @handler {
           store i32 1, ptr @used
           ret void
         dead:
           store i32 1, ptr @unused
           ret void
         }",
    );
    let (mut module, mut cloner) = (read("declare void @a()"), Cloner::importing(&source));
    let mut map = ValueMap::new(named(&source, "f"), named(&module, "a"));
    cloner.clone_blocks(&mut module, &mut map, &[source.function(named(&source, "f")).entry()]).unwrap();
    cloner.clone_attributes_into(&mut module, &mut map).unwrap();
    let text = checked(&module);
    assert_holds(&text, &["store i32 1, ptr @used", "personality ptr @handler"]);
    assert_lacks(&text, &["@unused"]);
}
