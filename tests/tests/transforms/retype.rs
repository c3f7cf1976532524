//! A change of types in a whole module is right, or is refused with the place and leaves the module as it was.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_clone::retype::{Cause, Place, RetypeError, retype, retype_with};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

const X86: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";
const AMDGCN: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// What the cases may use.
const PRELUDE: &str = "
    %S = type { i32, float, [2 x float], [4 x i8] }
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
    declare ptr @malloc(i64)
    declare ptr @calloc(i64, i64)
    declare ptr @realloc(ptr, i64)
    declare void @outside(ptr)
    declare ptr @buffer()
    declare i32 @printf(ptr, ...)
";

fn swap(from: &str, to: &str, module: &mut Module) -> impl FnMut(&mut Module, TypeId) -> Option<TypeId> + use<> {
    let [from, to] = [from, to].map(|text| module.parse_type(text).unwrap());
    move |_, ty| (ty == from).then_some(to)
}

#[track_caller]
fn retyped(from: &str, to: &str, text: &str) -> Result<String, RetypeError> {
    let mut module = read(text);
    let before = module.to_string();
    let map = swap(from, to, &mut module);
    match retype(&mut module, map) {
        Ok(_) => {
            ir_core::verify(&module).unwrap_or_else(|errors| panic!("{errors}"));
            Ok(module.to_string())
        }
        Err(error) => {
            assert_eq!(module.to_string(), before);
            Err(error)
        }
    }
}

/// A case is the body of `@f`, and after `---` any globals.
fn program(triple: &str, case: &str) -> String {
    let (body, globals) = case.split_once("---").unwrap_or((case, ""));
    format!("{triple}{PRELUDE}{globals}\ndefine void @f(ptr %p, i64 %n) {{\n{body}\nret void\n}}")
}

#[track_caller]
fn assert_follows(triple: &str, from: &str, to: &str, cases: &[(&str, &[&str])]) {
    for (case, wanted) in cases {
        let text = retyped(from, to, &program(triple, case)).unwrap_or_else(|error| panic!("{case}\n{error}"));
        assert_holds(&text, wanted);
    }
}

/// Each case has the cause, and how the message starts.
#[track_caller]
fn assert_refuses(triple: &str, from: &str, to: &str, cases: &[(&str, Cause, &str)]) {
    for (case, cause, place) in cases {
        let error = retyped(from, to, &program(triple, case)).expect_err(case);
        let is_same = std::mem::discriminant(cause) == std::mem::discriminant(&error.obstacle.cause);
        assert!(is_same && error.to_string().starts_with(place), "{case}\n{error}");
    }
}

fn any_constant() -> Cause {
    Cause::Constant(Module::new().const_poison(TypeId::I8))
}

#[test]
#[rustfmt::skip]
fn offsets_lengths_and_alignments_follow_a_known_layout() {
    assert_follows(X86, "float", "double", &[
        ("%s = alloca %S, align 4  %q = getelementptr i8, ptr %s, i64 12  %x = load float, ptr %q, align 4",
            &["alloca %S, align 8", "ptr %s, i64 24", "load double, ptr %q, align 8"]),
        ("%x = load i8, ptr getelementptr (i8, ptr @g, i64 37), align 1 --- @g = global [2 x %S] zeroinitializer, align 4",
            &["ptr @g, i64 73)", "zeroinitializer, align 8"]),
        ("--- @g = global [4 x float] zeroinitializer  @end = global ptr getelementptr (i8, ptr @g, i64 16)",
            &["ptr @g, i64 32)"]),
        ("%s = alloca [2 x %S]  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %s, ptr @g, i64 40, i1 false)
            --- @g = global [2 x %S] zeroinitializer", &["(ptr %s, ptr @g, i64 80,"]),
        ("%s = alloca %S  %a = getelementptr %S, ptr %s, i32 0, i32 2  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 8, i1 false)",
            &["i8 0, i64 16,"]),
        ("%size = mul i64 %n, 20  %h = call ptr @malloc(i64 %size)  %q = getelementptr %S, ptr %h, i64 %n",
            &["udiv i64 %size, 20", ", 40"]),
        ("%h = call ptr @calloc(i64 %n, i64 4)  %r = call ptr @realloc(ptr %h, i64 12)  store float 1.0, ptr %r",
            &["@calloc(i64 %n, i64 8)", "ptr %h, i64 24)"]),
        ("%high = shl i64 %n, 32  %at = ashr exact i64 %high, 30  %q = getelementptr i8, ptr %p, i64 %at  store float 1.0, ptr %q",
            &["sdiv i64 %at, 4", "getelementptr double, ptr %p, i64 %"]),
        // The offset is in another function, and the pointer goes through memory.
        ("%s = alloca %S  %cell = alloca ptr  store ptr %s, ptr %cell  call void @g(ptr %cell)
            --- define internal void @g(ptr %cell) { %s = load ptr, ptr %cell  %q = getelementptr i8, ptr %s, i64 16  ret void }",
            &["ptr %s, i64 32"]),
        ("%s = alloca <{ i32, float }>, align 4  %q = getelementptr <{ i32, float }>, ptr %s, i32 0, i32 1
            store float 1.0, ptr %q, align 4", &["ptr %q, align 1"]),
        ("%x = load float, ptr @g, align 4 --- @g = global <{ float, [3 x float] }> zeroinitializer, align 4",
            &["zeroinitializer, align 8", "ptr @g, align 8"]),
        ("%s = alloca { i32, <{ float }> }  %q = getelementptr i8, ptr %s, i64 4  %x = load float, ptr %q, align 4", &["ptr %q, align 1"]),
        ("%s = alloca [8 x float], align 16  %v = load <4 x float>, ptr %s, align 16", &["<4 x double>, ptr %s, align 8"]),
        ("%s = alloca float, align 4  %x = atomicrmw fadd ptr %s, float 1.0 monotonic, align 4", &["monotonic, align 8"]),
        ("%s = alloca %S  call void @g(ptr sret(%S) align 4 %s, ptr dereferenceable(20) %s)
            --- define void @g(ptr sret(%S) align 4 %r, ptr align 4 initializes((0, 4)) %q) { store i32 0, ptr %r
                %a = getelementptr %S, ptr %q, i32 0, i32 1  ret void }",
            &["@g(ptr sret(%S) align 8 %s, ptr %s)", "@g(ptr sret(%S) align 8 %r, ptr align 8 %q)"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn text_beside_numbers_may_still_go_anywhere() {
    assert_follows(X86, "float", "double", &[
        ("%x = fadd float 1.0, 2.0  %q = getelementptr i8, ptr %p, i64 %n  call void @outside(ptr %q)", &["fadd double"]),
        ("%s = alloca %S  %name = getelementptr %S, ptr %s, i32 0, i32 3  %q = getelementptr i8, ptr %name, i64 %n
            call void @outside(ptr %name)  call void @llvm.memcpy.p0.p0.i64(ptr %name, ptr %p, i64 %n, i1 false)",
            &["ptr %p, i64 %n,"]),
        ("%s = alloca { ptr, ptr }  %x = alloca float
            %name = getelementptr { ptr, ptr }, ptr %s, i32 0, i32 0  store ptr %p, ptr %name
            %data = getelementptr { ptr, ptr }, ptr %s, i32 0, i32 1  store ptr %x, ptr %data
            %text = load ptr, ptr %name  call void @outside(ptr %text)", &["alloca double"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_depends_on_the_old_layout_is_refused() {
    use Cause::*;
    assert_refuses(X86, "float", "double", &[
        ("%q = getelementptr i8, ptr %p, i64 4  store float 1.0, ptr %p", ByteOffset, "`%q = getelementptr i8, ptr %p, i64 4` in @f: "),
        ("%q = getelementptr i8, ptr %p, i64 4  store float 1.0, ptr %q", Punning, "`store"),
        ("%s = alloca [4 x float]  %q = getelementptr i8, ptr %s, i64 %n", ByteOffset, "`%q"),
        ("%s = alloca [4 x float]  %q = getelementptr i8, ptr %s, i64 2", ByteOffset, "`%q"),
        ("%s = alloca { [4 x i8], float }  %q = getelementptr i8, ptr %s, i64 %n", ByteOffset, "`%q"),
        ("%x = load i8, ptr getelementptr (i8, ptr @g, i64 1) --- @g = global float 1.0", ByteOffset, "`%x"),
        ("%s = alloca { [3 x i32], float }  %end = getelementptr i8, ptr %s, i64 12  %c = icmp eq ptr %p, %end", ByteOffset, "`%c"),
        ("%at = shl i64 %n, 3  %q = getelementptr i8, ptr %p, i64 %at  store float 1.0, ptr %q", Punning, "`store"),
        // One offset cannot serve two layouts.
        ("%a = alloca [4 x float]  %b = alloca [4 x i32]  %s = select i1 poison, ptr %a, ptr %b  %q = getelementptr i8, ptr %s, i64 4",
            ByteOffset, "`%q"),
        ("%q = getelementptr i8, ptr %p, i64 4  %x = load i32, ptr %q, !tbaa !0
            --- !0 = !{!1, !2, i64 4}  !1 = !{!\"S\", !3, i64 0, !2, i64 4}
            !2 = !{!\"int\", !4, i64 0}  !3 = !{!\"float\", !4, i64 0}  !4 = !{!\"root\"}", ByteOffset, "`%x"),
        ("%s = alloca float  %x = load i32, ptr %s", Punning, "`%x"),
        ("%s = alloca { i32 }  store float 1.0, ptr %s", Punning, "`store"),
        ("%s = alloca { float, float }  %x = load double, ptr %s", Punning, "`%x"),
        ("%s = alloca { float, i32 }  %x = load i64, ptr %s", Punning, "`%x"),
        ("%s = alloca { float, i32 }  %q = getelementptr float, ptr %s, i64 %n", Punning, "`%q"),
        ("store float 1.0, ptr %p  %x = load i32, ptr %p", Punning, "`%x"),
        ("%b = call ptr @buffer()  store float 1.0, ptr %b", Punning, "`store"),
        ("%b = inttoptr i64 %n to ptr  store float 1.0, ptr %b", Punning, "`store"),
        ("%a = alloca float  %b = alloca i32  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 4, i1 false)", Length, "`call"),
        ("%a = alloca [4 x float]  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 %n, i1 false)", Length, "`call"),
        ("%a = alloca %S  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 8, i1 false)", Length, "`call"),
        ("%a = alloca float  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 4, i1 false)", Bits, "`call"),
        ("%h = call ptr @malloc(i64 %n)  store float 1.0, ptr %h", Length, "`%h"),
        ("%h = call ptr @malloc(i64 16)  %q = getelementptr { i64, [0 x float] }, ptr %h, i32 0, i32 1, i64 %n", Length, "`%h"),
        ("%s = alloca float  call void @outside(ptr %s)", Escapes, "`call"),
        ("%s = alloca float  %cell = alloca ptr  store ptr %s, ptr %cell  call void @outside(ptr %cell)", Escapes, "`call"),
        ("%s = alloca float  call void asm \"\", \"r\"(ptr %s)", Escapes, "`call"),
        ("%s = alloca float  store ptr %s, ptr @g --- @g = external global ptr", Escapes, "@g: "),
        ("%s = alloca float  %cell = alloca ptr  store ptr %s, ptr %cell  %bits = load i64, ptr %cell", Escapes, "`%bits"),
        ("call void @outside(ptr @g) --- define internal void @g(float %x) { ret void }", Escapes, "`call"),
        ("call void @outside(ptr @g) --- define internal void @g(ptr %q) { %x = load float, ptr %q  ret void }", Punning, "`%x"),
        ("%s = alloca float  %x = ptrtoint ptr %s to i64", Address, "`%x"),
        ("--- @g = global float 1.0  @address = global i64 ptrtoint (ptr @g to i64)", Address, "@address"),
        ("%s = alloca <{ i32, float }>  %q = getelementptr i8, ptr %s, i64 4  store atomic float 1.0, ptr %q release, align 4",
            Alignment, "`store"),
    ]);
}

#[test]
#[rustfmt::skip]
fn padding_that_an_initialiser_spells_out_goes_unless_it_is_data() {
    let padded = "--- @g = global { i32, [4 x i8], double } { i32 1, [4 x i8] zeroinitializer, double 2.0 }";
    let (field, pad) = ("%q = getelementptr { i32, double }, ptr @g, i32 0, i32 1", "%q = getelementptr i8, ptr @g, i64 5");
    assert_follows(X86, "double", "float", &[(&format!("{field} {padded}"), &["{ i32 1, [0 x i8] zeroinitializer, float 2"])]);
    assert_refuses(X86, "double", "float", &[
        (&format!("{pad} {padded}"), Cause::ByteOffset, "`%q"),
        (&padded.replace("zeroinitializer", "c\"text\""), any_constant(), "@g"),
    ]);
}

#[test]
#[rustfmt::skip]
fn floats_keep_their_values_and_calls_their_conventions() {
    assert_follows(X86, "double", "float", &[
        ("store double 0.1, ptr %p", &["store float 0x3FB99999A0000000"]),
        ("%x = load double, ptr %p  %y = fptrunc double %x to float  %z = fneg float %y", &["fneg float %x"]),
        ("%x = fadd double 1.0, 2.0  %r = call i32 (ptr, ...) @printf(ptr null, double %x)", &["fpext float %x to double"]),
        ("%x = call double @sqrt(double 2.0)  %y = call float @sqrtf(float 2.0) --- declare double @sqrt(double) declare float @sqrtf(float)",
            &["%x = call float @sqrtf("]),
        ("%x = call double @erf(double 2.0) --- declare double @erf(double)", &["declare float @erff(float)"]),
        ("%x = call <4 x double> @_Z3maxDv4_dd(<4 x double> poison, double 1.0)
            --- declare <4 x double> @_Z3maxDv4_dd(<4 x double>, double)  !opencl.ocl.version = !{!0}  !0 = !{i32 2, i32 0}",
            &["call <4 x float> @_Z3maxDv4_ff("]),
    ]);
    assert_refuses(X86, "double", "float", &[
        ("store double 1.0e300, ptr %p", any_constant(), "`store"),
        ("store double 1.0e-300, ptr %p", any_constant(), "`store"),
        ("--- @g = global [1 x double] [double 1.0e300]", any_constant(), "@g"),
        ("%x = bitcast i64 %n to double", Cause::Bits, "`%x"),
        ("call void @g(<4 x double> poison) --- define void @g(<4 x double> %x) \"target-features\"=\"+avx\" { ret void }",
            Cause::Registers, "`call"),
        ("%x = va_arg ptr %p, double", Cause::Variadic, "`%x"),
        ("%x = call double @atof(ptr %p) --- declare double @atof(ptr)", Cause::Outside, "@atof"),
        ("%x = load double, ptr @g --- @g = external global double", Cause::Outside, "@g"),
        ("%x = call double @sin(double 1.0) --- declare double @sin(double)  @sinf = global i8 0", Cause::Outside, "@sin"),
        ("call void asm \"\", \"x\"(double 1.0)", Cause::Outside, "`call"),
        ("%x = call i32 @llvm.x86.sse2.cvtsd2si(<2 x double> poison) --- declare i32 @llvm.x86.sse2.cvtsd2si(<2 x double>)",
            Cause::Outside, "`%x"),
    ]);
    assert_refuses(X86, "double", "i64", &[("%x = fneg double poison", Cause::Invalid(String::new()), "`%x")]);
}

#[test]
#[rustfmt::skip]
fn integers_keep_their_values_and_what_reads_their_width_is_refused() {
    assert_follows(X86, "i32", "i64", &[
        ("%x = load i32, ptr %p  %y = add nuw i32 %x, -1  %z = sext i32 %y to i64  %w = mul i64 %z, %n", &["add i64 %x, -1", "mul i64 %y, %n"]),
        ("%q = getelementptr { i8, i32 }, ptr %p, i32 1, i32 1", &["ptr %p, i64 1, i32 1"]),
        ("%x = call i1 @llvm.is.fpclass.f32(float 1.0, i32 3) --- declare i1 @llvm.is.fpclass.f32(float, i32 immarg)", &["i32 3)"]),
    ]);
    assert_follows(X86, "i64", "i16", &[("%x = zext i32 7 to i64", &["trunc i32 7 to i16"])]);
    use Cause::*;
    assert_refuses(X86, "i32", "i64", &[
        ("%x = load i32, ptr %p  %y = ashr i32 %x, 31", Width, "`%y"),
        ("%x = load i32, ptr %p  %y = shl i32 %x, 24  %z = ashr i32 %y, 24", Width, "`%z"),
        ("%x = load i32, ptr %p  %y = sub i32 32, %x  %z = lshr i32 %x, %y", Width, "`%z"),
        ("%x = load i32, ptr %p  %y = and i32 %x, 2147483647", Width, "`%y"),
        ("%x = call i32 @llvm.ctlz.i32(i32 1, i1 false) --- declare i32 @llvm.ctlz.i32(i32, i1)", Width, "`%x"),
        ("store i32 -5, ptr %p  %x = load i32, ptr %p  %y = udiv i32 %x, 3", Signedness, "`store"),
        ("--- define i32 @main() { ret i32 0 }", Outside, "@main"),
    ]);
    assert_refuses(X86, "i64", "i16", &[
        ("switch i64 %n, label %end [i64 1, label %end  i64 65537, label %end] end:", any_constant(), "`switch"),
        ("%x = lshr i64 %n, 20", Invalid(String::new()), "`%x"),
        ("%x = trunc i64 %n to i32", Signedness, "`%x"),
        ("%x = ptrtoint ptr %p to i64", Address, "`%x"),
        ("%r = call i32 (ptr, ...) @printf(ptr null, i64 %n)", Variadic, "`%r"),
    ]);
    assert_refuses(X86, "i1", "i8", &[("%x = xor i1 true, false", Width, "`%x")]);
}

#[test]
#[rustfmt::skip]
fn pointers_and_variables_move_to_another_address_space() {
    assert_follows(AMDGCN, "ptr addrspace(1)", "ptr", &[
        ("%x = load i32, ptr addrspacecast (ptr addrspace(1) @g to ptr) --- @g = addrspace(1) global i32 1", &["load i32, ptr @g", "@g = global"]),
        ("%q = addrspacecast ptr %p to ptr addrspace(1)  store i8 0, ptr addrspace(1) %q", &["store i8 0, ptr %p"]),
    ]);
    assert_follows(AMDGCN, "ptr addrspace(1)", "ptr addrspace(3)", &[
        ("%q = getelementptr i8, ptr @g, i64 8 --- @g = global [2 x ptr addrspace(1)] poison", &["ptr @g, i64 4"]),
    ]);
    use Cause::AddrSpace;
    assert_refuses(X86, "ptr", "ptr addrspace(1)", &[("call void asm \"\", \"\"()", AddrSpace, "`call")]);
    assert_refuses(AMDGCN, "ptr addrspace(1)", "ptr addrspace(3)", &[
        ("store ptr addrspace(1) null, ptr %p", AddrSpace, "`store"),
        ("--- @g = addrspace(1) global i32 1", AddrSpace, "@g"),
        ("%q = addrspacecast ptr addrspace(4) poison to ptr addrspace(1)", AddrSpace, "`%q"),
    ]);
    assert_refuses(AMDGCN, "ptr addrspace(5)", "ptr addrspace(1)", &[("%s = alloca i8, addrspace(5)", AddrSpace, "`%s")]);
}

#[test]
fn a_struct_may_take_the_place_of_another_if_its_fields_still_fit() {
    let types = "%A = type { i8, float }  %B = type { i64, float, i8 }  %C = type { i8, i32 }";
    let case =
        format!("%s = alloca %A  %q = getelementptr %A, ptr %s, i32 0, i32 1  store float 1.0, ptr %q --- {types}");
    let text = retyped("%A", "%B", &program(X86, &case)).unwrap();
    assert_holds(&text, &["alloca %B", "getelementptr %B"]);
    assert_lacks(&text, &["%A"]);
    assert_refuses(X86, "%A", "%C", &[(&case, Cause::Punning, "`%q")]);
}

#[test]
fn a_target_type_becomes_one_of_llvms_and_ids_stay() {
    let mut module = read(
        r#"%pair = type { i8, target("x.handle", float, 4) }
        define target("x.handle", float, 4) @pick(i1 %c, target("x.handle", float, 4) %a, ptr %p) {
          %field = getelementptr %pair, ptr %p, i64 1, i32 1
          %b = load target("x.handle", float, 4), ptr %field, align 8
          %r = select i1 %c, target("x.handle", float, 4) %a, target("x.handle", float, 4) %b
          ret target("x.handle", float, 4) %r
        }
        define void @other() { ret void }"#,
    );
    let pick = named(&module, "pick");
    let result = module.function(pick).find_value("r").unwrap();
    let report = retype(&mut module, |module, ty| match module.ty(ty).clone() {
        Type::TargetExt(target) => Some(module.vector_type(target.ints[0], target.types[0])),
        _ => None,
    });
    assert_eq!(report.unwrap().functions, [pick]);
    assert_eq!(module.function(pick).type_of(result), module.vector_type(4, TypeId::FLOAT));
    let text = checked(&module);
    assert_holds(&text, &["%pair = type { i8, <4 x float> }", "define <4 x float> @pick(i1 %c, <4 x float> %a"]);
    assert_lacks(&text, &["x.handle"]);
}

#[test]
fn two_types_may_change_places() {
    let mut module = read(
        "declare float @sinf(float)  declare double @sin(double)  declare float @llvm.fabs.f32(float)
        define double @f(float %x) {
          %a = call float @sinf(float %x)  %b = call float @llvm.fabs.f32(float %a)
          %c = fpext float %b to double  %d = call double @sin(double %c)  ret double %d
        }",
    );
    let pairs = [(TypeId::FLOAT, TypeId::DOUBLE), (TypeId::DOUBLE, TypeId::FLOAT)];
    retype(&mut module, |_, ty| pairs.iter().find(|pair| pair.0 == ty).map(|pair| pair.1)).unwrap();
    let text = checked(&module);
    assert_holds(&text, &["%a = call double @sin(", "@llvm.fabs.f64(", "%c = fptrunc", "%d = call float @sinf("]);
    assert_lacks(&text, &["f32"]);
}

#[test]
fn a_hook_mends_each_place_or_nothing_changes() {
    let case = "%s = alloca %S  %x = bitcast i32 7 to float  store float %x, ptr @g  %y = fadd float %x, %x
        --- @g = global float 1.0";
    let mut module = read(&program(X86, case));
    let before = module.to_string();
    let widen = |_: &mut Module, ty| (ty == TypeId::FLOAT).then_some(TypeId::DOUBLE);

    // One gives up after an edit, one leaves the cast invalid, and one panics.
    let gives_up = retype_with(&mut module, widen, |module, _| module.add_variable("new", TypeId::I8, None).is_err());
    assert_eq!(gives_up.unwrap_err().obstacle.cause, Cause::Bits);
    assert!(matches!(retype_with(&mut module, widen, |_, _| true).unwrap_err().obstacle.cause, Cause::Invalid(_)));
    assert!(catch_unwind(AssertUnwindSafe(|| retype_with(&mut module, widen, |_, _| panic!("no")))).is_err());
    assert_eq!(module.to_string(), before);

    let mut calls = 0;
    let mended = retype_with(&mut module, widen, |module, obstacle| {
        let Place::Inst(function, cast) = obstacle.place else { return false };
        let mut function = module.edit(function);
        let bits = function.inst(cast).operand(0).unwrap();
        let narrow = function.at(Position::before(cast)).insert(BitCast::new(bits, TypeId::FLOAT));
        function.replace(cast, FPExt::new(narrow.into(), TypeId::DOUBLE));
        calls += 1;
        true
    });
    assert_eq!((mended.map(|report| report.globals.len()), calls), (Ok(1), 1));
    assert_holds(&checked(&module), &["bitcast i32 7 to float", "%x = fpext", "fadd double %x, %x"]);
}

#[test]
fn a_pointer_with_too_many_targets_is_refused() {
    let case = |count: usize| {
        let call = |len| format!("%s{len} = alloca {{ float, [{len} x i8] }}  call void @g(ptr %s{len})\n");
        let calls: String = (0..count).map(call).collect();
        format!("{calls} --- define internal void @g(ptr %s) {{ %q = getelementptr i8, ptr %s, i64 0  ret void }}")
    };
    assert_follows(X86, "float", "double", &[(&case(64), &["{ double, [63 x i8] }"])]);
    assert_refuses(X86, "float", "double", &[(&case(65), Cause::ByteOffset, "`%q")]);
}

#[test]
fn deep_structs_need_no_stack() {
    const DEPTH: usize = 20_000;
    let mut text = "%s0 = type { i8, float }\n".to_owned();
    (1..=DEPTH).for_each(|level| writeln!(text, "%s{level} = type {{ %s{} }}", level - 1).unwrap());
    writeln!(text, "define float @f() {{ %p{DEPTH} = alloca %s{DEPTH}").unwrap();
    for level in (1..=DEPTH).rev() {
        writeln!(text, "%p{} = getelementptr %s{level}, ptr %p{level}, i32 0, i32 0", level - 1).unwrap();
    }
    writeln!(text, "%q = getelementptr i8, ptr %p{DEPTH}, i64 4  %x = load float, ptr %q  ret float %x }}").unwrap();
    let run = move || retyped("float", "double", &text).unwrap();
    let text = std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
    assert_holds(&text, &["%s0 = type { i8, double }", "ptr %p20000, i64 8"]);
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "dsp.put", effects(writes))]
struct Put {
    value: Value,
    #[inst(access(write, type_of = value, align = 4))]
    to: Value,
}

/// It does not say what it accesses.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "dsp.flush", effects(reads, writes))]
struct Flush {
    buffer: Value,
}

#[test]
fn a_users_instruction_follows_if_it_states_its_access() {
    let mut set = InstSet::new();
    set.add_all([Opcode::of::<Put>(), Opcode::of::<Flush>()]).unwrap();
    let widen = |last: &str| {
        let text = format!(
            "define void @f() {{
               %pair = alloca [2 x float]
               %second = getelementptr i8, ptr %pair, i64 4
               {last}
               ret void
             }}"
        );
        let mut module = Module::parse_with(text, &set).unwrap();
        let map = swap("float", "double", &mut module);
        retype(&mut module, map).map(|_| module.to_string()).map_err(|error| error.obstacle.cause)
    };
    let widened = widen("dsp.put float 0.5, ptr %second").unwrap();
    assert_holds(&widened, &["ptr %pair, i64 8", "dsp.put double 5.000000e-01, ptr %second"]);
    assert_eq!(widen("dsp.flush ptr %pair"), Err(Cause::Escapes));
}
