//! LTO summaries and split units, with Rust alone.

use ir_core::bitcode::{self, WriteError};
use ir_core::{AttrKind, AttrSlot, Linkage, Module, verify};

fn thin(text: &str) -> Result<Vec<u8>, WriteError> {
    Module::parse(text).unwrap().to_thin_lto_bitcode()
}

fn flag(key: &str, value: u32) -> String {
    format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{key}\", i32 {value}}}\n")
}

/// The line of the summary in text that describes a global.
fn entry_of(text: &str, name: &str) -> String {
    let mut module = Module::parse(text).unwrap();
    module.set_lto_summary(true);
    let start = format!("gv: (name: \"{name}\"");
    module.to_string().lines().find(|line| line.contains(&start)).unwrap().to_owned()
}

#[test]
fn a_module_that_needs_more_than_is_written_is_refused() {
    let jumping =
        "@v = constant ptr blockaddress(@f, %b), !type !{i64 0, !\"T\"}\ndefine void @f() { br label %b  b: ret void }";
    let aliased = "@a = alias void (), ptr @f\ndefine void @f() !type !{i64 0, !\"T\"} { ret void }";
    for (text, reason) in [
        (flag("ThinLTO", 0), "full LTO"),
        ("define void @f() { call void @f(), !callsite !{i64 1}  ret void }".into(), "memory profile"),
        ("define void @f() sanitize_memtag { ret void }".into(), "sanitize_memtag"),
        ("@0 = global i8 0".into(), "no name"),
        (flag("EnableSplitLTOUnit", 1) + jumping, "address of its block"),
        (flag("EnableSplitLTOUnit", 1) + aliased, "one release"),
    ] {
        assert!(matches!(thin(&text), Err(WriteError::NoSummary(why)) if why.contains(reason)), "{text}");
    }
}

#[test]
fn locals_get_names_and_stale_identities_go() {
    let text = "@0 = private global i8 0\n@anon = global ptr @0, !guid !{i64 7}\n@base = global i8 0, !guid !{i64 1084297779302774361}";
    let module = Module::from_bitcode(thin(text).unwrap()).unwrap();
    let has_guid = |name| module.global(module.find_global(name).unwrap()).attachment("guid").is_some();
    assert_eq!(["anon.1", "anon", "base"].map(has_guid), [false, false, true]);
}

#[test]
fn a_module_keeps_its_kind_of_summary_in_every_form() {
    for (flags, is_thin) in [(String::new(), true), (flag("ThinLTO", 0), false)] {
        let mut module = Module::parse(flags + "@g = global i8 0\n^0 = blockcount: 0").unwrap();
        let mut snapshot = Vec::new();
        module.write_json(&mut snapshot).unwrap();
        for form in [snapshot, module.to_string().into_bytes(), module.to_bitcode().unwrap()] {
            let file = Module::read(form).unwrap().to_bitcode().unwrap();
            let lazy = bitcode::member(&file, None).unwrap().open().unwrap();
            assert_eq!((lazy.module().has_lto_summary(), lazy.has_thin_lto_summary()), (true, is_thin));
        }
        module.set_lto_summary(false);
        assert!(
            !module.to_string().contains('^') && !Module::read(module.to_bitcode().unwrap()).unwrap().has_lto_summary()
        );
    }
}

#[test]
fn a_broken_module_with_a_summary_can_still_be_printed() {
    let module = Module::parse("define i8 @f() { %a = add i8 %a, 1  ret i8 %a }\n^0 = blockcount: 0").unwrap();
    assert!(module.to_string().contains("since the module is not valid"));
}

const SPLIT_UNIT: &str = r#"
    %pair = type { ptr, ptr }
    @vtable = internal constant %pair { ptr @constant, ptr @loading }, !type !{i64 0, !1}
    @other = internal constant i8 0, !type !{i64 0, !"T"}
    @llvm.used = appending global [2 x ptr] [ptr @other, ptr @unshared], section "llvm.metadata"
    define internal i32 @constant(ptr %this) { ret i32 7 }
    define internal i32 @loading(ptr %this) { %x = load i32, ptr %this  ret i32 %x }
    define internal void @unshared() { ret void }
    define i1 @test() { %is = call i1 @llvm.type.test(ptr @vtable, metadata !1)  ret i1 %is }
    !1 = distinct !{}
"#;

#[test]
fn a_split_unit_is_read_as_one_module_and_splits_the_same_way_again() {
    let file = thin(&(flag("EnableSplitLTOUnit", 1) + SPLIT_UNIT)).unwrap();
    let unit = Module::from_bitcode(&file).unwrap();
    verify(&unit).unwrap();
    assert_eq!((unit.identified_structs().len(), unit.module_flags().count()), (1, 1));
    let linkage = |stem: &str| {
        let global = unit.globals().find(|global| global.name().starts_with(stem.as_bytes())).unwrap();
        assert!(!global.is_declaration(), "{stem}");
        global.linkage
    };
    assert_eq!(["vtable.", "constant.", "loading."].map(linkage), [Linkage::External; 3]);
    assert_eq!(linkage("unshared"), Linkage::Internal);
    let text = unit.to_string();
    assert!(text.contains("@llvm.used = appending global [2 x ptr]") && !text.contains("distinct"), "{text}");
    assert_eq!(Module::from_bitcode(unit.to_bitcode().unwrap()).unwrap().to_string(), text);

    let lazy = bitcode::member(&file, None).unwrap().open().unwrap();
    let test = lazy.module().find_global("test").unwrap();
    assert_eq!(lazy.extract([test]).unwrap().definitions().len(), 3);
}

#[test]
fn a_damaged_split_unit_is_an_error_or_a_module() {
    let file = thin(&(flag("EnableSplitLTOUnit", 1) + SPLIT_UNIT)).unwrap();
    let mut refused = 0;
    for bit in 0..8 * file.len() {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        refused += usize::from(Module::from_bitcode(damaged).is_err());
    }
    assert!(refused > file.len());
}

#[test]
fn a_unit_that_exports_nothing_is_not_split_and_goes_to_full_lto_as_in_llvm() {
    let file = thin(&(flag("EnableSplitLTOUnit", 1) + "@v = weak constant i8 0, !type !{i64 0, !\"T\"}")).unwrap();
    let module = Module::from_bitcode(file).unwrap();
    assert!(module.has_lto_summary() && module.module_flag_u64("ThinLTO") == Some(0));
}

#[test]
fn the_users_of_what_assembly_may_define_are_not_offered_for_import() {
    let is_offered = |assembly: &str| {
        let text =
            format!("module asm \"{assembly}\"\ndeclare void @x()\ndefine void @f() {{ call void @x()  ret void }}");
        entry_of(&text, "f").contains("notEligibleToImport: 0")
    };
    for harmless in ["", "call x", r".globl x\0Ax:", "y: .quad x", ".symver x, x@V1"] {
        assert!(is_offered(harmless), "{harmless}");
    }
    for defining in [
        "x:",
        r"nop; x\09:",
        "_x:",
        r"\22x\22 :",
        "x = 4",
        ".lcomm x, 4",
        r".globl _x\0Ax:",
        r".if 0\0A.globl x\0A.endif\0Ax:",
        r".macro m\0A.endm\0Am x",
        r".irp n, 1\0Ay\5Cn:\0A.endr",
        r".include \22other.s\22",
    ] {
        assert!(!is_offered(defining), "{defining}");
    }
}

#[test]
fn an_alignment_in_an_attribute_group_is_the_functions_own_in_bitcode() {
    let module = Module::parse("define void @f() #0 { ret void }\nattributes #0 = { align=64 }").unwrap();
    let module = Module::from_bitcode(module.to_bitcode().unwrap()).unwrap();
    let function = module.function(module.definitions()[0]);
    assert_eq!(function.global().align.map(|align| align.bytes()), Some(64));
    assert!(!function.attrs(AttrSlot::Function).has(AttrKind::Align));
}
