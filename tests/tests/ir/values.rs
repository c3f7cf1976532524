//! Casts, strings, offsets, constant expressions, annotations, locations and LLVM's lists.

use ir_core::analysis::DataLayout;
use ir_core::prelude::*;
use ir_core::{AddrSpace, GlobalOperand, LlvmRelease};
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, checked, named, read};

#[test]
fn a_cast_is_chosen_by_the_types() {
    let mut module = read("define void @f(i16 %x, <2 x i8> %v, half %h, ptr %p, float %y) { ret void }");
    let [far, lanes, bfloat] = ["ptr addrspace(1)", "<2 x i32>", "bfloat"].map(|ty| module.parse_type(ty).unwrap());
    let mut builder = module.cursor(named(&module, "f"));
    let &[x, v, h, p, y] = builder.params() else { panic!() };

    assert_eq!(builder.sext_or_trunc(x, TypeId::I16), x);
    assert_eq!(builder.pointer_cast(p, TypeId::PTR), p);
    let [unsigned, signed] = [builder.zext_or_trunc(-1i8, TypeId::I32), builder.sext_or_trunc(-1i8, TypeId::I32)];
    assert_eq!([unsigned, signed].map(|it| builder.module().integer(it).unwrap().to_i64()), [Some(255), Some(-1)]);
    builder.zext_or_trunc(x, TypeId::I8);
    builder.sext_or_trunc(v, lanes);
    builder.fpext_or_trunc(h, bfloat);
    builder.pointer_cast(p, far);
    builder.pointer_cast(p, TypeId::I32);
    builder.pointer_cast(x, TypeId::PTR);
    builder.pointer_cast(y, TypeId::I32);
    let casts = [
        "trunc i16 %x to i8",
        "sext <2 x i8> %v to <2 x i32>",
        "fpext half %h to float",
        "fptrunc float %3 to bfloat",
        "addrspacecast ptr %p to ptr addrspace(1)",
        "ptrtoint ptr %p to i32",
        "inttoptr i16 %x to ptr",
        "bitcast float %y to i32",
    ];
    assert_in_order(&checked(&module), &casts);
}

#[test]
fn a_string_is_read_only_where_it_cannot_change() {
    let mut module = read(
        r#"@plain = constant [6 x i8] c"hello\00"
        @padded = constant <{ i8, [2 x i8], [97 x i8] }> <{ i8 97, [2 x i8] c"bc", [97 x i8] zeroinitializer }>
        @names = constant [2 x [4 x i8]] [[4 x i8] c"one\00", [4 x i8] c"two\00"]
        @empty = constant [1 x i8] zeroinitializer
        @alias = alias i8, getelementptr (i8, ptr @plain, i64 3)
        @rust = constant <{ [2 x i8] }> <{ [2 x i8] c"hi" }>
        @mutable = global [2 x i8] c"a\00"
        @weak = weak constant [2 x i8] c"a\00"
        @loaded = externally_initialized constant [2 x i8] c"a\00"
        @wide = constant [2 x i16] [i16 97, i16 0]
        define ptr @f() { %p = getelementptr [2 x [4 x i8]], ptr @names, i64 0, i64 1, i64 1  ret ptr %p }"#,
    );
    let cases = [
        ("@plain", Some("hello")),
        ("@padded", Some("abc")),
        ("getelementptr ([4 x i8], ptr @names, i64 1)", Some("two")),
        ("@empty", Some("")),
        ("@alias", Some("lo")),
        ("getelementptr (i8, ptr @plain, i64 6)", None),
        ("getelementptr (i8, ptr @plain, i64 -1)", None),
        ("@rust", None),
        ("@mutable", None),
        ("@weak", None),
        ("@loaded", None),
        ("@wide", None),
        ("@f", None),
        ("null", None),
    ];
    for (pointer, expected) in cases {
        let constant = module.parse_constant(TypeId::PTR, pointer).unwrap();
        assert_eq!(module.constant_string(constant).as_deref(), expected.map(str::as_bytes), "{pointer}");
    }
    let rust = module.find_global("rust").unwrap();
    assert_eq!([2, 3].map(|len| module.constant_bytes(rust, len)), [Some(b"hi".to_vec()), None]);
    let function = module.function(named(&module, "f"));
    assert_eq!(function.constant_string(function.find_value("p").unwrap()).unwrap(), b"wo");
}

#[test]
fn an_offset_wraps_as_addresses_do_and_stops_where_it_is_not_known() {
    let module = read(
        r#"target datalayout = "p:32:32"
        @g = global [8 x i32] zeroinitializer
        @replaceable = weak alias i32, ptr @g
        define void @f(ptr %p, i32 %i) {
          %back = getelementptr i8, ptr %p, i64 4294967292
          %both = getelementptr i32, ptr getelementptr (i32, ptr @g, i32 2), i32 1
          %unknown = getelementptr i8, ptr %p, i32 %i
          %after = getelementptr i16, ptr %unknown, i32 -3
          %scaled = getelementptr <vscale x 2 x i8>, ptr %p, i32 1
          %far = addrspacecast ptr %back to ptr addrspace(1)
          %weak = getelementptr i8, ptr @replaceable, i32 1
          ret void
        }"#,
    );
    let (function, layout) = (module.function(named(&module, "f")), DataLayout::of(&module).unwrap());
    let split = |name| {
        let (base, offset) = function.base_and_offset(&layout, function.find_value(name).unwrap());
        format!("{} {offset}", function.name_of(base))
    };
    let found = ["back", "both", "after", "scaled", "far", "weak"].map(split);
    assert_eq!(found, ["p -4", "g 12", "unknown -6", "scaled 0", "far 0", "replaceable 1"]);
}

#[test]
fn a_constant_expression_is_checked_folded_and_held_to_the_release() {
    let mut module = read("@g = global i8 0  define void @f(i64 %x) { ret void }");
    let global = Value::from(module.find_global("g").unwrap());
    let address = module.const_expr(PtrToInt::new(global, TypeId::I64)).unwrap();
    let [two, four] = [2, 4].map(|number| module.const_int(TypeId::I64, number));
    let param = module.function(named(&module, "f")).params()[0].into();

    assert_eq!(module.const_expr(Mul::new(two, two)), Ok(four));
    let mut refusal = |inst: Inst| module.const_expr(inst).unwrap_err().to_string();
    assert_holds(&refusal(Mul::new(address, two).into()), &["a constant `mul`", "has no such expression"]);
    assert_holds(&refusal(Add::new(address, param).into()), &["must be a constant"]);
    assert_holds(&refusal(Add::new(address, global).into()), &["a constant `add`"]);
    assert_holds(&refusal(Load::new(TypeId::I8, global).into()), &["no such expression"]);
    module.set_llvm_release(LlvmRelease::new(18).unwrap()).unwrap();
    assert!(module.const_expr(Mul::new(address, two)).is_ok());
}

const EXPRESSIONS: &str = r#"
@g = global [4 x i32] zeroinitializer
@other = global i8 0
declare i32 @personality(...)
declare void @use({ ptr, i32, ptr }, <2 x i64>)
define i64 @f(i32 %x) personality ptr @personality {
entry:
  switch i32 %x, label %call [ i32 0, label %join  i32 1, label %join ]
call:
  call void asm "", "i"(ptr getelementptr (i8, ptr @g, i64 1))
  invoke void @use({ ptr, i32, ptr } { ptr @g, i32 7, ptr getelementptr (i8, ptr @other, i64 1) }, <2 x i64> splat (i64 ptrtoint (ptr @g to i64)))
      to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr getelementptr (i8, ptr @g, i64 2)
  br label %join
join:
  %r = phi i64 [ ptrtoint (ptr getelementptr (i8, ptr @g, i64 4) to i64), %entry ],
               [ ptrtoint (ptr getelementptr (i8, ptr @g, i64 4) to i64), %entry ],
               [ ptrtoint (ptr @other to i64), %call ], [ 0, %pad ]
  ret i64 %r
}"#;

#[test]
fn constant_expressions_become_instructions_except_where_a_constant_is_needed() {
    let mut module = read(EXPRESSIONS);
    assert_eq!(module.edit(named(&module, "f")).expand_const_exprs(), 5);
    let text = checked(&module);
    assert_eq!(text.matches("getelementptr (").count(), 2, "{text}");
    assert_holds(
        &text,
        &[r#""i"(ptr getelementptr (i8"#, "catch ptr getelementptr (i8", "insertvalue", "shufflevector"],
    );
    assert_lacks(&text, &["ptrtoint ("]);
}

#[test]
fn the_uses_of_one_global_become_operands_of_instructions() {
    let mut module = read(EXPRESSIONS);
    let global = module.find_global("g").unwrap();
    assert_eq!(module.expand_constants_around(global), 4);
    let is_wrapped = |site: &GlobalUse| matches!(*site, GlobalUse::Operand { holds, .. } if holds != global);
    assert_eq!(module.global_uses(global).into_iter().filter(is_wrapped).count(), 2);
    assert_holds(&checked(&module), &["ptrtoint (ptr @other to i64)", "ptr @g, 0"]);
}

#[test]
fn annotations_are_read_with_their_arguments() {
    let module = read(
        r#"@text = private constant [4 x i8] c"fla\00"
        @file = private constant [4 x i8] c"a.c\00"
        @args = private constant { i32, ptr } { i32 3, ptr @file }
        @zeros = private constant { i16 } zeroinitializer
        @v = addrspace(1) global i8 0
        @llvm.global.annotations = appending global [3 x { ptr, ptr, ptr, i32, ptr }] [
          { ptr, ptr, ptr, i32, ptr } { ptr @f, ptr @text, ptr @file, i32 4, ptr null },
          { ptr, ptr, ptr, i32, ptr } { ptr addrspacecast (ptr addrspace(1) @v to ptr), ptr @text, ptr @file, i32 5, ptr @args },
          { ptr, ptr, ptr, i32, ptr } { ptr @f, ptr @file, ptr @file, i32 6, ptr @zeros }], section "llvm.metadata"
        define void @f() { ret void }"#,
    );
    let show = |it: ir_core::analysis::GlobalAnnotation| {
        let args: Vec<String> = it.args.iter().map(|&arg| module.display_constant(arg).to_string()).collect();
        let [text, file] = [it.text, it.file].map(|bytes| String::from_utf8(bytes).unwrap());
        format!("{} {text} {args:?} {file}:{}", module.global(it.global).name(), it.line)
    };
    let found: Vec<String> = module.global_annotations().into_iter().map(show).collect();
    assert_eq!(found, ["f fla [] a.c:4", r#"v fla ["3", "@file"] a.c:5"#, r#"f a.c ["0"] a.c:6"#]);
}

#[test]
fn a_location_is_shown_with_the_calls_that_it_was_inlined_at() {
    let module = read(
        r#"define void @f() !dbg !3 { fence acquire  fence release, !dbg !6  ret void, !dbg !7 }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!8}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "a.c", directory: "/src")
        !2 = !DIFile(filename: "a.h", directory: "/src")
        !3 = distinct !DISubprogram(name: "f", file: !1, unit: !0)
        !4 = distinct !DISubprogram(name: "g", file: !2, unit: !0)
        !6 = !DILocation(line: 3, column: 9, scope: !4, inlinedAt: !7)
        !7 = !DILocation(line: 12, scope: !3)
        !8 = !{i32 2, !"Debug Info Version", i32 3}"#,
    );
    let function = module.function(named(&module, "f"));
    let found: Vec<_> = function.insts().map(|inst| function.location_text(inst)).collect();
    assert_eq!(found, [None, Some("a.h:3:9 @[ a.c:12 ]".into()), Some("a.c:12".into())]);
}

#[test]
fn a_list_grows_in_place_and_takes_associated_data() {
    let mut module = read("define void @f() { ret void }  @a = global i8 0  @b = addrspace(1) global i8 0");
    let (f, [a, b]) = (named(&module, "f"), ["a", "b"].map(|name| module.find_global(name).unwrap()));
    module.mark_compiler_used([a]);
    let initializer = |module: &Module| {
        module.global(module.find_global("llvm.compiler.used").unwrap()).operand(GlobalOperand::Target)
    };
    let first = initializer(&module);
    module.mark_compiler_used([b, a, f.into()]);
    module.add_constructor_for(a, f, 1);
    module.add_constructor_for(a, f, 1);
    module.add_destructor_for(b, f, 2);

    assert_eq!(initializer(&module), first);
    assert_eq!(module.global_uses(f).len(), 3);
    let text = checked(&module);
    let lists = [
        "@llvm.compiler.used = appending global [3 x ptr] [ptr @a, ptr addrspacecast (ptr addrspace(1) @b to ptr), ptr @f], section \"llvm.metadata\"",
        "@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr @a }, {",
        "{ i32 2, ptr @f, ptr addrspacecast (ptr addrspace(1) @b to ptr) }]",
    ];
    assert_holds(&text, &lists);
    assert_eq!(checked(&Module::read(module.to_bitcode().unwrap()).unwrap()).matches("appending").count(), 3);
    assert_eq!(module.global(b).addr_space(), AddrSpace(1));
}

#[test]
fn a_list_that_grows_leaves_its_copies_and_undone_states_alone() {
    let mut module = read("@a = global i8 0  @b = global i8 0  @c = global i8 0");
    let [a, b, c] = ["a", "b", "c"].map(|name| module.find_global(name).unwrap());
    module.mark_used([a]);
    let (before, copy) = (checked(&module), module.clone());
    let undone = module.transaction(|module| {
        module.mark_used([b]);
        module.mark_used([c]);
        Err::<(), ()>(())
    });
    assert!(undone.is_err() && checked(&module) == before);

    let entries = module.global(module.find_global("llvm.used").unwrap()).operand(GlobalOperand::Target).unwrap();
    module.add_variable("snapshot", module.type_of(entries), Some(entries)).unwrap();
    module.mark_used([c]);
    assert_holds(&checked(&module), &["[2 x ptr] [ptr @a, ptr @c]", "@snapshot = global [1 x ptr] [ptr @a]"]);
    assert_eq!(checked(&copy), before);
}
