//! ThinLTO summaries, with Rust alone: when there is none, and what the hash follows.

use ir_core::Module;
use ir_core::bitcode::WriteError;

fn thin(text: &str) -> Result<Vec<u8>, WriteError> {
    Module::parse(text).unwrap().to_thin_lto_bitcode()
}

#[test]
fn a_module_that_needs_more_than_is_written_gets_no_summary() {
    let flag = |key, value| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{key}\", i32 {value}}}\n");
    let typed = "@v = constant i8 0, !type !{i64 0, !\"T\"}";
    let calling = |call| format!("declare i1 @llvm.type.test(ptr, metadata)\ndefine void @f() {{ {call}\n ret void }}");
    let relative = "@v = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @w to i64), i64 ptrtoint (ptr @v to i64)) to i32), !type !{i64 0, !\"T\"}\n@w = global i8 0";
    for (text, reason) in [
        (flag("ThinLTO", 0), "full LTO"),
        (flag("EnableSplitLTOUnit", 1) + typed, "split"),
        (calling("call i1 @llvm.type.test(ptr null, metadata !\"T\")"), "type tests"),
        (calling("call void @f(), !callsite !{i64 1}"), "memory profile"),
        (relative.into(), "relative vtables"),
        ("module asm \"label:\"\ndeclare void @label()".into(), "assembly"),
        ("@0 = global i8 0".into(), "no name"),
    ] {
        assert!(matches!(thin(&text), Err(WriteError::NoSummary(why)) if why.contains(reason)), "{text}");
    }
    assert!(thin(&(flag("EnableSplitLTOUnit", 0) + typed + "\n" + &calling(""))).is_ok());
}

#[test]
fn locals_get_names_and_stale_identities_go() {
    let file = thin("@0 = private global i8 0\n@anon = global ptr @0, !guid !{i64 7}").unwrap();
    let text = Module::from_bitcode(file).unwrap().to_string();
    assert_eq!(text, "source_filename = \"<unknown>\"\n\n@anon.1 = private global i8 0\n@anon = global ptr @anon.1\n");
}
