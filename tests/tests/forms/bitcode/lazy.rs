//! Decoding only some bodies.

use ir_core::bitcode::member;
use ir_core::{Module, verify};

use super::{assert_same, bitcode_of, samples};

const LIBRARY: &str = r#"
$pair = comdat any
@table = internal constant [1 x ptr] [ptr @by_table]
@unused_table = constant [1 x ptr] [ptr @unused_local]
@llvm.used = appending global [1 x ptr] [ptr @unused]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @constructor, ptr null }]
@other_name = alias void (), ptr @aliased
define void @root() {
  %f = load ptr, ptr @table
  call void @called()
  call void asm "call by_assembly", ""()
  ret void
}
define linkonce_odr void @called() comdat($pair) { ret void }
define linkonce_odr void @sibling() comdat($pair) { ret void }
define internal void @by_table() { ret void }
define internal void @by_assembly() { ret void }
define internal void @constructor() { ret void }
define internal void @aliased() { ret void }
define internal void @unused_local() personality ptr @unused { ret void }
define void @unused() { ret void }
"#;

fn defined(module: &Module) -> Vec<String> {
    module.definitions().into_iter().map(|id| module.function(id).name().to_string()).collect()
}

#[test]
fn extracting_decodes_what_the_roots_need_and_declares_the_rest() {
    let bytes = bitcode_of(LIBRARY);
    let lazy = member(&bytes, None).unwrap().open().unwrap();
    assert!(lazy.module().definitions().is_empty());
    assert!(lazy.module().functions().all(|function| lazy.is_definition(function.id())));
    let root = lazy.module().find_global("root").unwrap();
    let module = lazy.extract([root]).unwrap();
    verify(&module).unwrap();
    assert_eq!(defined(&module), ["root", "called", "sibling", "by_table", "by_assembly", "constructor", "aliased"]);
}

#[test]
fn bodies_load_in_any_order() {
    for (name, text) in samples() {
        let bytes = bitcode_of(&text);
        let mut lazy = member(&bytes, None).unwrap().open().unwrap();
        let functions: Vec<_> = lazy.module().functions().map(|function| function.id()).collect();
        functions.iter().rev().chain(&functions).for_each(|&function| lazy.load(function).unwrap());
        assert_same(&lazy.into_module().unwrap(), &Module::from_bitcode(&bytes).unwrap(), &name);
    }
}

#[test]
fn a_damaged_body_is_not_looked_at_and_spoils_no_other() {
    let adds: String = (0..200).map(|index| format!("  %v{index} = add i32 %x, %x\n")).collect();
    let text = format!("define void @big(i32 %x) {{\n{adds}  ret void\n}}\ndefine i32 @small(i32 %x) {{ ret i32 %x }}");
    let mut bytes = bitcode_of(&text);
    let middle = bytes.len() / 2;
    bytes[middle..middle + 16].fill(0);
    let mut lazy = member(&bytes, None).unwrap().open().unwrap();
    let [big, small] = ["big", "small"].map(|name| lazy.module().find_function(name).unwrap());
    assert!(lazy.load(big).unwrap_err().to_string().contains(" of @big: "));
    let module = lazy.extract([small.global()]).unwrap();
    assert_eq!(module.to_string(), "declare void @big(i32)\n\ndefine i32 @small(i32 %x) {\n  ret i32 %x\n}\n");
}
