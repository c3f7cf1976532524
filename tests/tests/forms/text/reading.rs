//! Good text gives the right module.

use ir_core::prelude::*;
use ir_core::{GlobalOperand, Module};
use ir_tests::{case_names, case_text, fixtures};

use super::{parse, reprint};

#[test]
fn printed_text_comes_back_byte_for_byte() {
    for (name, text) in [fixtures("inst"), fixtures("printed"), fixtures("old")].concat() {
        assert_eq!(reprint(&text), text, "{name}");
    }
}

#[test]
fn typed_text_is_stable_once_printed() {
    let cases = case_names().into_iter().map(|name| (name.clone(), case_text(&name)));
    for (name, text) in fixtures("typed").into_iter().chain(cases) {
        let printed = reprint(&text);
        assert_eq!(reprint(&printed), printed, "{name}");
    }
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for (name, text) in fixtures("inst") {
        let commented =
            text.lines().flat_map(|line| [line.as_bytes(), b" ; caf\xE9 \"\0\n"]).collect::<Vec<_>>().concat();
        let variants = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', " ; old Mac\r").into_bytes(),
            format!("\u{FEFF}{text}").into_bytes(),
            text.replace("  ", "\t").replace(" = ", "\t=\t").into_bytes(),
            text.trim_end().into(),
            text.replace('\n', " ").into_bytes(),
            commented,
        ];
        variants.iter().for_each(|variant| assert_eq!(reprint(variant), text, "{name}"));
    }
    assert_eq!(reprint(""), "");
}

#[test]
fn names_and_strings_are_bytes() {
    let module = parse(b"@\"caf\xE9\\FF\" = global [4 x i8] c\"\xC3\r\n\\\"");
    let global = module.global(module.find_global(b"caf\xE9\xFF").unwrap());
    let bytes = module.constant(global.operand(GlobalOperand::Target).unwrap());
    assert_eq!(bytes, Some(&Constant::Bytes(b"\xC3\r\n\\".as_slice().into())));
    assert_eq!(module.to_string(), "@\"caf\\E9\\FF\" = global [4 x i8] c\"\\C3\\0D\\0A\\\\\"\n");
}

#[test]
fn literals_have_exactly_their_bits() {
    let mut module = Module::new();
    let floats = [
        ("half", "0x7FF4000000000000", 0x7D00),
        ("bfloat", "-2.0", 0xC000),
        ("float", "0xFFF0000020000000", 0xFF80_0001),
        ("float", "0x36A0000000000000", 1),
        ("double", "0.1", 0x3FB9_9999_9999_999A),
        ("x86_fp80", "0xK3FFF8000000000000001", 0x3FFF_8000_0000_0000_0001),
        ("fp128", "0xL00000000000000013FFF000000000000", 0x3FFF << 112 | 1),
    ];
    for (ty, text, bits) in floats {
        let ty = module.parse_type(ty).unwrap();
        let value = module.parse_constant(ty, text).unwrap();
        assert_eq!(module.constant(value), Some(&Constant::Float(bits)), "{text}");
    }
    let integers = [
        ("i8", "255", "-1"),
        ("i8", "300", "44"),
        ("i16", "u0xFF", "255"),
        ("i16", "s0x0F", "-1"),
        ("i1", "1", "true"),
    ];
    for (ty, text, printed) in integers.into_iter().chain([("i65", "18446744073709551616", "-18446744073709551616")]) {
        let ty = module.parse_type(ty).unwrap();
        let value = module.parse_constant(ty, text).unwrap();
        assert_eq!(module.display_constant(value).to_string(), printed);
    }
}

#[test]
fn a_label_is_not_the_keyword_that_it_is_spelled_like() {
    let text = "define void @f() {\n  unreachable\n\nuselistorder:\n  br label %cold\n\ncold:\n  ret void\n}\n";
    assert_eq!(reprint(text), text);
}

#[test]
fn groups_and_inline_attributes_make_equal_lists() {
    let module = parse(
        "declare void @a() #0  declare void @b() cold nounwind  declare void @c() cold #1 #2 #3
         define void @d() { call void @a() #0  ret void }
         attributes #0 = { cold nounwind }  attributes #1 = { cold }  attributes #2 = { nounwind }",
    );
    let lists = ["a", "b", "c"].map(|name| module.global(module.find_global(name).unwrap()).attrs);
    let caller = module.function(module.find_function("d").unwrap());
    assert_eq!(lists, [caller.insts_of::<Call>().next().unwrap().1.attrs; 3]);
    assert!(module.attrs(lists[0], AttrSlot::Function).has(AttrKind::NoUnwind));
}

#[test]
fn equal_expressions_share_a_node() {
    let module = parse("!n = !{!DIExpression(DW_OP_deref), !DIExpression( DW_OP_deref /*)*/ ), !DIExpression()}");
    let &[first, second, third] = module.named_metadata("n") else { panic!() };
    assert!(first == second && first != third);
}

#[test]
fn use_list_orders_are_dropped_and_a_summary_is_worked_out_again() {
    let text = "define void @f(i1 %c) {\n  br i1 %c, label %a, label %a\n\na:\n  ret void\n}\n";
    let full = text.replace('}', "uselistorder label %a, { 1, 0 } }")
        + "uselistorder ptr @f, { 1, 0 } uselistorder_bb @f, %a, { 1, 0 }
           ^0 = module: (path: \"a).o\", hash: (0, 0, 0, 0, 0)) ^1 = flags: 8";
    let summary = "
^0 = module: (path: \"\", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: \"f\", summaries: (function: (module: ^0, flags: (linkage: external, visibility: default, \
    notEligibleToImport: 0, live: 0, dsoLocal: 0, canAutoHide: 0), insts: 2))) ; guid = 14740650423002898831
^2 = blockcount: 0
";
    assert_eq!(reprint(full), text.to_owned() + summary);
}

#[test]
fn a_fragment_names_what_its_module_has_and_adds_nothing() {
    let mut module = parse("%0 = type {}\n%pair = type { i8, ptr }\n@0 = global i8 0\n@g = global i8 0");
    let before = module.to_string();
    let ty = module.parse_type(" { %pair, %0, ptr } ").unwrap();
    let text = "{ %pair { i8 1, ptr @g }, %0 undef, ptr @0 }";
    let value = module.parse_constant(ty, text).unwrap();
    assert_eq!(module.display_constant(value).to_string(), text);
    assert_eq!(module.parse_type("%other").unwrap_err().message(), "`%other` is no type of the module");
    assert_eq!(module.parse_constant(TypeId::PTR, "@h").unwrap_err().message(), "`@h` is no global of the module");
    assert_eq!(module.parse_constant(TypeId::I8, "1 2").unwrap_err().message(), "expected nothing more, found `2`");
    assert_eq!(module.to_string(), before);
}
