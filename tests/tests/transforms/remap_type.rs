//! A copy whose types a hook remaps keeps every value, or is refused.

use ir_clone::{CloneError, Cloner, Hooks, ValueMap};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read, text_of};

/// Maps one type, by its text, to another. The third field is the source, where that is not the destination.
struct Swap(&'static str, &'static str, Option<&'static Module>);

fn parse_type(module: &mut Module, text: &str) -> TypeId {
    let other = Module::parse(format!("@x = external global {text}")).unwrap();
    match *other.ty(other.global(other.find_global("x").unwrap()).value_type()) {
        Type::Vector { len, element } => {
            let element = module.intern_type(other.ty(element).clone());
            module.intern_type(Type::Vector { len, element })
        }
        ref scalar => module.intern_type(scalar.clone()),
    }
}

impl Hooks for Swap {
    fn remap_type(&mut self, destination: &mut Module, ty: TypeId) -> Option<TypeId> {
        let is_it = self.2.unwrap_or(destination).display_type(ty).to_string() == self.0;
        is_it.then(|| parse_type(destination, self.1))
    }
}

/// Copies `void @f(ptr)` within its module and into another, which must agree. Gives the text of each copy.
#[track_caller]
fn copies(from: &'static str, to: &'static str, text: &str) -> Result<[String; 2], CloneError> {
    let mut module = read(&format!("{text}\ndeclare void @copy(ptr)"));
    let [f, copy] = ["f", "copy"].map(|name| named(&module, name));
    let source: &Module = Box::leak(Box::new(module.clone()));
    let mut map = ValueMap::new(f, copy);
    map.insert(module.function(f).params()[0], module.function(copy).params()[0]);
    let within = Cloner::new().hooks(&mut Swap(from, to, None)).clone_function_into(&mut module, &mut map);
    let mut other = Module::new();
    let imported = Cloner::importing(source).hooks(&mut Swap(from, to, Some(source))).import_function(&mut other, f);
    assert_eq!(within.is_ok(), imported.is_ok(), "{within:?} {imported:?}");
    if let Err(error) = within {
        assert_eq!((module.to_string(), other.to_string()), (source.to_string(), Module::new().to_string()));
        assert_eq!(map.block(source.function(f).entry()), None);
        return Err(error);
    }
    ir_core::verify(&module).unwrap_or_else(|errors| panic!("{errors}"));
    ir_core::verify(&other).unwrap_or_else(|errors| panic!("{errors}"));
    Ok([text_of(&module, "copy"), other.to_string()])
}

fn function(body: &str) -> String {
    format!("define void @f(ptr %p) {{\n{body}\nret void\n}}\n")
}

/// Each case is the two types, a constant, and what it becomes.
const CONSTANTS: &[(&str, &str, &str, &str)] = &[
    ("float", "double", "float 1.5", "double 1.5"),
    ("float", "double", "float -0.0", "double -0.0"),
    ("float", "double", "float 0x36A0000000000000", "double 0x36A0000000000000"),
    ("float", "double", "float 0xFFF8000020000000", "double 0xFFF8000020000000"),
    ("double", "half", "double 0x7FF0000000000000", "half 0xH7C00"),
    ("double", "float", "double 0x7FF8000000000000", "float 0x7FF8000000000000"),
    ("half", "bfloat", "half 1.5", "bfloat 1.5"),
    ("double", "x86_fp80", "double 1.5", "x86_fp80 0xK3FFFC000000000000000"),
    ("x86_fp80", "fp128", "x86_fp80 0xK3FFFC000000000000000", "fp128 0xL00000000000000003FFF800000000000"),
    ("float", "ppc_fp128", "float 1.5", "ppc_fp128 0xM3FF80000000000000000000000000000"),
    ("ppc_fp128", "float", "ppc_fp128 0xM3FF80000000000000000000000000000", "float 1.5"),
    ("float", "double", "<2 x float> splat (float 1.5)", "<2 x double> splat (double 1.5)"),
    (
        "<2 x float>",
        "<2 x double>",
        "<2 x float> <float 1.5, float poison>",
        "<2 x double> <double 1.5, double poison>",
    ),
    (
        "float",
        "double",
        "{ i8, [1 x float] } { i8 1, [1 x float] [float 2.5] }",
        "{ i8, [1 x double] } { i8 1, [1 x double] [double 2.5] }",
    ),
    ("i8", "i32", r#"[2 x i8] c"a\FF""#, "[2 x i32] [i32 97, i32 -1]"),
    ("i64", "i16", "i64 -32768", "i16 -32768"),
    ("i1", "i8", "i1 true", "i8 1"),
    ("i8", "i1", "i8 1", "i1 true"),
    ("i64", "i256", "i64 -2", "i256 -2"),
    ("float", "i32", "float 0.0", "i32 0"),
    ("i32", "float", "i32 0", "float 0.0"),
    ("float", "i32", "[2 x float] zeroinitializer", "[2 x i32] zeroinitializer"),
];

#[test]
fn a_constant_keeps_its_value() {
    for &(from, to, old, new) in CONSTANTS {
        let store = |constant| function(&format!("store {constant}, ptr %p"));
        let wanted = text_of(&read(&store(new)), "f");
        let wanted = wanted.lines().find(|line| line.contains("store")).unwrap().trim_end_matches("%p");
        for text in copies(from, to, &store(old)).unwrap_or_else(|error| panic!("{old}: {error}")) {
            assert_holds(&text, &[wanted]);
        }
    }
}

#[test]
fn a_constant_with_no_equal_refuses_the_copy() {
    for (from, to, constant) in [
        ("double", "float", "double 0.1"),
        ("double", "half", "double 1.0e10"),
        ("double", "float", "double 0x7FF8000000000001"),
        ("float", "double", "float 0x7FF4000000000000"),
        ("ppc_fp128", "double", "ppc_fp128 0xM3FF00000000000003C00000000000000"),
        ("float", "i32", "float 1.5"),
        ("i32", "float", "i32 1"),
        ("i32", "i8", "i32 128"),
        ("i8", "i1", "i8 2"),
        ("double", "float", "%pair { i8 1, double 0.1 }"),
        ("<2 x float>", "<4 x float>", "<2 x float> <float 1.0, float 2.0>"),
    ] {
        let text = format!(
            "target triple = \"x86_64-unknown-linux-gnu\"\n%pair = type {{ i8, double }}\n{}{}",
            function(&format!("store {constant}, ptr %p")),
            "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", i32 4}"
        );
        assert!(matches!(copies(from, to, &text), Err(CloneError::UnfitConstant { .. })), "{constant}");
    }
}

#[test]
fn code_that_would_be_wrong_refuses_the_copy() {
    for (from, to, body) in [
        ("i32", "i8", "%x = load i32, ptr %p\nswitch i32 %x, label %end [i32 1, label %end i32 257, label %end]\nend:"),
        ("float", "double", "%x = bitcast float 1.5 to i32"),
        ("float", "i32", "%x = load float, ptr %p\n%y = fneg float %x"),
        ("float", "i32", "%x = load float, ptr %p\n%y = call float @llvm.fabs.f32(float %x)"),
        ("i8", "i32", "%x = zext i8 -1 to i32"),
        ("i64", "i32", "%x = load i64, ptr %p\n%y = lshr i64 %x, 40"),
        ("float", "double", "%x = alloca [2 x float]\n%y = getelementptr i8, ptr %x, i64 4"),
        ("float", "double", "%x = alloca float\ncall void @llvm.memset.p0.i64(ptr %x, i8 0, i64 4, i1 false)"),
    ] {
        let declared = "declare float @llvm.fabs.f32(float)\ndeclare void @llvm.memset.p0.i64(ptr, i8, i64, i1)";
        assert!(copies(from, to, &(function(body) + declared)).is_err(), "{body}");
    }
}

#[test]
fn a_global_that_keeps_the_old_type_cannot_be_used_with_the_new() {
    for body in ["%x = load float, ptr @cell", "call void @take(float 1.0)"] {
        let mut module =
            read(&(function(body) + "@cell = global float 1.0 declare void @take(float) declare void @g()"));
        let mut map = ValueMap::new(named(&module, "f"), named(&module, "g"));
        let result = Cloner::new().hooks(&mut Swap("float", "double", None)).clone_function_into(&mut module, &mut map);
        assert!(matches!(result, Err(CloneError::UnfitInstruction { .. })), "{body}");
    }
}

#[test]
fn intrinsics_casts_and_alignments_follow_the_types() {
    let body = "%x = load double, ptr %p, align 8
        %y = call nofpclass(inf) double @llvm.fabs.f64(double %x)
        %z = fptrunc double %y to float
        %w = call float @llvm.fabs.f32(float %z)
        store atomic double %y, ptr %p release, align 8";
    let text = function(body) + "declare double @llvm.fabs.f64(double) declare float @llvm.fabs.f32(float)";
    for text in copies("double", "float", &text).unwrap() {
        assert_holds(&text, &["%y = call float @llvm.fabs.f32(float %x)", "%z = bitcast float %y to float"]);
        assert_lacks(&text, &["align 8", "f64", "nofpclass"]);
    }
    for text in copies("float", "fp128", &text).unwrap() {
        assert_holds(&text, &["%z = fpext double %y to fp128", "@llvm.fabs.f128(fp128 %z)"]);
        assert_lacks(&text, &["f32"]);
    }
}

#[test]
fn numbers_that_are_no_values_keep_their_types_and_ranges_go() {
    let body = "%field = getelementptr { i8, i32 }, ptr %p, i32 0, i32 1
        %x = load i32, ptr %field, !range !0
        %y = call range(i32 0, 33) i32 @llvm.ctpop.i32(i32 %x)
        %v = shufflevector <2 x i32> <i32 5, i32 6>, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
        switch i32 %y, label %end [i32 -1, label %end], !prof !1
        end:";
    let rest = r#"declare i32 @llvm.ctpop.i32(i32)
        !llvm.module.flags = !{!2}
        !0 = !{i32 0, i32 -2147483648}
        !1 = !{!"branch_weights", i32 -1, i32 1}
        !2 = !{i32 1, !"wchar_size", i32 4}"#;
    let [within, imported] = copies("i32", "i64", &(function(body) + rest)).unwrap();
    for text in [&within, &imported] {
        assert_holds(text, &["i64 0, i32 1", "<2 x i32> <i32 1, i32 0>", "i64 -1, label", "@llvm.ctpop.i64"]);
        assert_lacks(text, &["range"]);
    }
    assert_holds(&checked(&read(&imported)), &[r#""branch_weights", i32 -1, i32 1"#, r#"i32 1, !"wchar_size", i32 4"#]);
}

#[test]
fn a_debug_record_loses_a_value_that_would_refuse_code() {
    let source = |code: &str| {
        format!(
            r#"define void @f(ptr %p) !dbg !3 {{
              #dbg_value(double 0.1, !4, !DIExpression(), !5)
              #dbg_value(double 0.5, !4, !DIExpression(), !5)
              {code}
              ret void
            }}
            !llvm.dbg.cu = !{{!1}}
            !llvm.module.flags = !{{!0}}
            !0 = !{{i32 2, !"Debug Info Version", i32 3}}
            !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
            !2 = !DIFile(filename: "a.c", directory: "/")
            !3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
            !4 = !DILocalVariable(name: "x", scope: !3)
            !5 = !DILocation(line: 1, scope: !3)"#
        )
    };
    for text in copies("double", "float", &source("")).unwrap() {
        assert_holds(&text, &["#dbg_value(float poison", "#dbg_value(float 5.000000e-01"]);
    }
    assert!(copies("double", "float", &source("store double 0.1, ptr %p")).is_err());
}

#[test]
fn a_hook_may_supply_the_constant_and_a_refused_cloner_can_be_used_again() {
    struct Round {
        tenth: Value,
    }
    impl Hooks for Round {
        fn remap_type(&mut self, _: &mut Module, ty: TypeId) -> Option<TypeId> {
            (ty == TypeId::DOUBLE).then_some(TypeId::FLOAT)
        }

        fn materialize(&mut self, destination: &mut Module, value: Value) -> Option<Value> {
            (value == self.tenth).then(|| destination.const_float(TypeId::FLOAT, 0.1))
        }
    }

    let mut source = read(
        "@half = internal global double 0.5
        define double @bad() { %x = load double, ptr @half  %y = fadd double %x, 0.3  ret double %y }
        define double @good() { %x = load double, ptr @half  %y = fadd double %x, 0.1  ret double %y }",
    );
    let mut hooks = Round { tenth: source.const_float(TypeId::DOUBLE, 0.1) };
    let mut module = Module::new();
    let mut cloner = Cloner::importing(&source).hooks(&mut hooks);
    let error = cloner.import_function(&mut module, named(&source, "bad")).unwrap_err();
    assert_eq!(error.to_string(), "the constant `double 3.000000e-01` has no equal of type `float`");
    cloner.import_function(&mut module, named(&source, "good")).unwrap();
    assert_holds(&checked(&module), &["@half = internal global float 5.000000e-01", "%x, 0x3FB99999A0000000"]);
}

#[test]
fn objects_are_aligned_for_their_new_types_and_pointers_promise_no_old_size() {
    let source: &Module = Box::leak(Box::new(read(
        "@cell = internal global float 1.0, align 4
        define void @f(ptr align 16 dereferenceable(16) %p, ptr byval(float) align 16 %q) {
          %slot = alloca float, align 4
          call void @f(ptr dereferenceable(4) @cell, ptr byval(float) align 16 %slot)
          ret void
        }",
    )));
    let (mut module, mut hooks) = (Module::new(), Swap("float", "double", Some(source)));
    Cloner::importing(source).hooks(&mut hooks).import_function(&mut module, named(source, "f")).unwrap();
    let text = checked(&module);
    assert_holds(
        &text,
        &["1.000000e+00, align 8", "alloca double, align 8", "(ptr %p, ptr byval(double) align 16 %q)"],
    );
    assert_lacks(&text, &["dereferenceable"]);
}
