//! Which release of LLVM a module is for, and what follows from that.

use ir_core::prelude::*;
use ir_core::{Intrinsic, IntrinsicError, LlvmRelease, verify};

/// As clang 23 prints it.
const LLVM_23: &str = include_str!("../../fixtures/llvm23/language.ll");

fn release(number: u32) -> LlvmRelease {
    LlvmRelease::new(number).unwrap()
}

fn parse(text: &str) -> Module {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

fn range(module: &Module) -> [u32; 2] {
    [module.llvm_releases().start().number(), module.llvm_releases().end().number()]
}

fn reloaded(module: &Module) -> Module {
    let mut json = Vec::new();
    module.write_json(&mut json).unwrap();
    Module::from_json(json).unwrap()
}

fn in_function(inst: &str) -> String {
    format!("define void @f(i8 %x, ptr %p) {{\n  %r = {inst}\n  ret void\n}}")
}

#[test]
fn the_language_of_23_verifies_and_comes_back_from_text_and_snapshots() {
    let module = parse(LLVM_23);
    verify(&module).unwrap();
    assert_eq!(range(&module), [23, 23]);
    for printed in [module.to_string(), reloaded(&module).to_string()] {
        let lines = |text: &str| text.lines().filter(|line| !line.is_empty()).map(String::from).collect::<Vec<_>>();
        assert_eq!(lines(&printed), lines(LLVM_23));
    }
}

#[test]
fn the_releases_are_inferred_and_stored() {
    assert_eq!(range(&Module::new()), [22, 22]);
    for (text, wanted, likeliest) in [
        ("@g = global double 1.0", [14, 23], 22),
        ("@g = global float 0x3FB99999A0000000", [14, 22], 22),
        ("@g = global float 0.1", [23, 23], 23),
        ("@g = global half 1.000000e+00", [14, 23], 23),
        ("@g = global half 1.0", [14, 23], 22),
        ("@g = global i8* null", [14, 16], 16),
        ("@g = global <2 x i8> splat (i8 1)", [18, 23], 22),
        ("module asm \"\"", [14, 22], 22),
        ("module asm\n    \"\"", [23, 23], 23),
        ("declare void @f(ptr nocapture) memory(none)", [16, 20], 20),
        ("declare void @f(ptr nocapture dead_on_return)", [21, 21], 21),
        ("declare ptr @llvm.stacksave()", [14, 17], 17),
        ("declare ptr @llvm.stacksave.p0()", [18, 23], 22),
        ("declare void @llvm.lifetime.end.p0(i64, ptr)", [14, 21], 21),
        ("declare void @llvm.lifetime.end.p0(ptr)", [22, 23], 22),
        ("declare void @llvm.memset.p0.i8(ptr, i8, i8, i1)", [14, 23], 22),
        ("declare void @llvm.dbg.label(metadata)", [14, 18], 18),
        ("!n = !{!DILocation(scope: !{}, atomGroup: 1)}", [21, 23], 22),
        (&in_function("icmp samesign eq i8 %x, 0"), [20, 23], 22),
        (&in_function("sitofp nnan i8 %x to float"), [23, 23], 23),
    ] {
        let module = parse(text);
        for module in [reloaded(&module), module] {
            assert_eq!((range(&module), module.llvm_release()), (wanted, release(likeliest)), "{text}");
        }
    }
}

#[test]
fn setting_the_release_respells_floats_and_keeps_their_bits() {
    let old = "@g = global { half, float, float, x86_fp80, fp128 } { half 0xH3C00, float 0x3FB99999A0000000, \
        float 0x7FF0000020000000, x86_fp80 0xK3FFF0000000000000001, fp128 0xL00000000000000007FFF000000000000 }\n";
    let new = "@g = global { half, float, float, x86_fp80, fp128 } { half 1.000000e+00, float 1.000000e-01, \
        float +snan(0x1), x86_fp80 f0x3FFF0000000000000001, fp128 +inf }\n";
    for (from, number, to) in [(old, 23, new), (new, 22, old), (new, 14, old)] {
        let mut module = parse(from);
        assert_eq!(module.to_string(), from);
        module.set_llvm_release(release(number)).unwrap();
        assert_eq!((module.to_string(), range(&module)), (to.into(), [number; 2]));
    }
}

#[test]
fn where_only_a_decimal_half_hints_at_23_what_is_added_is_read_by_22() {
    let mut module = parse("@g = global half 1.000000e+00");
    let tenth = module.parse_constant(TypeId::HALF, "0.1").unwrap();
    module.add_variable("h", TypeId::HALF, Some(tenth)).unwrap();
    assert_eq!(module.to_string(), "@g = global half 1.000000e+00\n@h = global half 0xH2E66\n");
}

#[test]
fn a_release_that_lacks_something_is_refused_with_its_name() {
    let unit = "!llvm.dbg.cu = !{!0}\n!1 = !DIFile(filename: \"\", directory: \"\")\n\
        !0 = distinct !DICompileUnit(language: DW_LANG_Zig, file: !1, imports: !{!2})\n\
        !2 = !DIImportedEntity(tag: 58, scope: !DILexicalBlock(scope: !1))";
    for (text, number, message) in [
        ("declare void @f() noipa", 22, "LLVM 22 cannot read the attribute `noipa` in @f, which needs LLVM 23"),
        ("@g = global [1 x b8] undef", 22, "a byte type in @g"),
        ("declare void @f(ptr dead_on_return(4))", 22, "`dead_on_return` with a size"),
        ("module asm(target_cpu: \"a\") \"\"", 22, "`module asm` with a CPU"),
        ("declare i8 @llvm.pdep.i8(i8, i8)", 22, "the intrinsic declared in @llvm.pdep.i8"),
        ("declare void @llvm.lifetime.end.p0(ptr)", 21, "needs LLVM 22 or later"),
        ("declare preserve_nonecc void @f()", 18, "calling convention"),
        ("@g = global i64 mul (i64 ptrtoint (ptr @g to i64), i64 2)", 21, "`mul` as a constant expression"),
        ("declare void @f(x86_mmx)", 22, "needs LLVM 19 or earlier"),
        ("!n = !{!DIBasicType(line: 1)}", 22, "the field `line` of a `DIBasicType`"),
        ("!n = !{!DISubprogram(spFlags: 0)}", 23, "a `DISubprogram` with no `type`"),
        (unit, 15, "`DW_LANG_Zig`"),
        (unit, 23, "in the lists of a compile unit"),
        (&in_function("or disjoint i8 %x, 1"), 17, "`or disjoint` in @f"),
    ] {
        let mut module = parse(text);
        let before = (module.to_string(), range(&module));
        let error = module.set_llvm_release(release(number)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!((module.to_string(), range(&module)), before);
    }
}

#[test]
fn what_was_removed_does_not_count() {
    let mut module = parse("declare void @f() noipa");
    let f = module.find_function("f").unwrap();
    module.global_mut(f).attrs = Default::default();
    module.set_llvm_release(release(14)).unwrap();
}

#[test]
fn what_is_added_is_read_by_each_release_that_may_have_written_the_module() {
    let build = |mut module: Module| {
        for len in [2, 100] {
            let ty = module.vector_type(len, TypeId::I8);
            let ones = module.const_int(ty, 1);
            module.add_variable(format!("ones{len}"), ty, Some(ones)).unwrap();
        }
        module.declare_intrinsic(Intrinsic::Stacksave, &[TypeId::PTR]).unwrap();
        module.declare_intrinsic(Intrinsic::LifetimeEnd, &[TypeId::PTR]).unwrap();
        let text = module.to_string();
        assert!(parse(&text).llvm_releases().start() <= module.llvm_releases().start());
        text
    };
    let (undecided, default) = (build(parse("")), build(Module::new()));
    for wanted in ["<i8 1, i8 1>", "<100 x i8> shufflevector (", "@llvm.stacksave()", "end.p0(i64, ptr)"] {
        assert!(undecided.contains(wanted), "{undecided}");
    }
    for wanted in ["<2 x i8> splat (i8 1)", "@llvm.stacksave.p0()", "end.p0(ptr)"] {
        assert!(default.contains(wanted), "{default}");
    }
}

#[test]
fn intrinsics_are_those_of_the_release() {
    let mut module = Module::new();
    assert!(matches!(module.declare_intrinsic(Intrinsic::Pdep, &[TypeId::I32]), Err(IntrinsicError::TooNew(..))));
    let resume = module.declare_intrinsic(Intrinsic::CoroAsyncResume, &[]).unwrap();
    let call = Inst::from(Call::new(module.global(resume).value_type(), resume.into(), Default::default()));
    assert!(!call.effects(&module).contains(Effects::NO_DUPLICATE));

    module.set_llvm_release(release(23)).unwrap();
    module.declare_intrinsic(Intrinsic::Pdep, &[TypeId::I32]).unwrap();
    module.declare_intrinsic(Intrinsic::Returnaddress, &[TypeId::PTR]).unwrap();
    assert!(call.effects(&module).contains(Effects::NO_DUPLICATE));
}

#[test]
fn an_unknown_word_may_be_from_a_newer_release() {
    let hint = "it may be from a newer LLVM, and the newest that can be read is LLVM 23";
    for text in ["declare void @f() noway", "@g = global f8 0", "!0 = !DIFile(colour: 1)", "!0 = !DIColour()"] {
        assert!(Module::parse(text).unwrap_err().to_string().contains(hint), "{text}");
    }
    assert!(Module::parse(in_function("frob i8 %x")).unwrap_err().to_string().contains(hint));
    assert!(verify(&parse("!n = !{!DIBasicType(encoding: DW_ATE_new)}")).unwrap_err().to_string().contains(hint));
    assert!(!Module::parse("@g = global i8 )").unwrap_err().to_string().contains(hint));
}

#[test]
fn the_new_forms_have_their_rules() {
    for (text, fault) in [
        (in_function("atomicrmw elementwise add ptr %p, i8 %x monotonic"), "needs a vector"),
        (in_function("atomicrmw elementwise add ptr %p, <2 x i8> undef seq_cst"), "cannot be `seq_cst`"),
        (in_function("atomicrmw xchg ptr %p, <2 x i8> undef monotonic"), "does not take"),
        (in_function("add b8 1, 2"), "integer"),
        (in_function("bitcast b8 1 to i16"), "same number of bits"),
        ("declare void @f(ptr dead_on_return(0))".into(), "a number above 0"),
        ("@g = global float 1.0e50".into(), "range of `float`"),
        ("@g = global half 1.0e-50".into(), "range of `half`"),
        ("@g = global float f0x1".into(), "8 hexadecimal digits"),
        ("@g = global float +nan(5)".into(), "payload in hexadecimal"),
        (format!("@g = global float 0.{}", "1".repeat(20_000)), "which is the limit"),
    ] {
        let error =
            Module::parse(&text).map_or_else(|error| error.to_string(), |ok| verify(&ok).unwrap_err().to_string());
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn a_line_of_assembly_keeps_its_target_when_another_is_removed() {
    let mut module = parse(r#"module asm "a"  module asm(target_cpu: "one") "b"  module asm(target_cpu: "two") "c""#);
    module.assembly.remove(1);
    let expected = "module asm\n    \"a\"\nmodule asm(target_cpu: \"two\")\n    \"c\"\n";
    for module in [&module, &reloaded(&module)] {
        assert!(module.to_string().contains(expected), "{module}");
    }
}
