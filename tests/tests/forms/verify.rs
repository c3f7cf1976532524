//! The verifier's verdicts on text.

use ir_core::{MdKind, Module, verify};
use ir_tests::{case_names, case_text, verify_fixtures};

#[test]
fn every_fixture_gets_its_verdict() {
    let mismatch = |fixture: &verify_fixtures::Fixture| {
        let verdict = match Module::parse(&fixture.text) {
            Ok(module) => {
                verify(&module).err().map(|errors| errors.faults().iter().map(|fault| fault.message()).collect())
            }
            Err(error) => Some(error.to_string()),
        };
        let is_right = match (&verdict, &fixture.fault) {
            (Some(found), Some(wanted)) => found.contains(wanted),
            (found, wanted) => found == wanted,
        };
        (!is_right).then(|| format!("{}\nwanted {:?}, found {verdict:?}", fixture.text, fixture.fault))
    };
    let mismatches: Vec<String> = verify_fixtures::all().iter().filter_map(mismatch).collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n----\n"));
}

#[test]
fn the_cases_are_valid() {
    for name in case_names() {
        verify(&Module::parse(case_text(&name)).unwrap()).unwrap_or_else(|errors| panic!("{name}: {errors}"));
    }
}

/// What older releases write, and LLVM 22 refuses or rewrites.
#[test]
fn older_forms_are_valid() {
    let text = r#"
        declare void @old(ptr nocapture readonly) argmemonly readonly
        declare i32 @llvm.ctlz.i32(i32)
        @sum = global i64 mul (i64 ptrtoint (ptr @old to i64), i64 2)
        declare spir_kernel void @kernel()
        define void @f() {
          call spir_kernel void @kernel()
          call i32 @llvm.ctlz.i32(i32 1)
          callbr void asm "", "i"(ptr blockaddress(@f, %b)) to label %a [label %b]
        a: ret void
        b: ret void
        }"#;
    verify(&Module::parse(text).unwrap()).unwrap();
}

/// Each breaks a rule of LLVM 22 that the compilers of some earlier release broke too.
#[test]
fn later_rules_spare_a_module_that_is_older() {
    for text in [
        r#"declare void @f() "target-features"=",+avx""#,
        "@g = global i8 0, !associated !{null}",
        "define void @f(ptr %p) { call ptr @llvm.threadlocal.address.p0(ptr %p)  ret void }",
        "!named = !{!0}\n!0 = !DICompositeType(tag: DW_TAG_class_type, elements: !{null})",
    ] {
        assert!(verify(&Module::parse(text).unwrap()).is_err(), "{text}");
        verify(&Module::parse(format!("declare void @old(ptr nocapture)\n{text}")).unwrap()).unwrap();
    }
}

#[test]
fn an_edit_cannot_leave_a_record_in_another_subprogram() {
    let mut module = Module::parse(
        r#"define void @f() !dbg !3 { #dbg_value(i8 0, !4, !DIExpression(), !5)  ret void }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "a", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DILocalVariable(scope: !3)
        !5 = !DILocation(scope: !3)"#,
    )
    .unwrap();
    verify(&module).unwrap();
    let function = module.definitions()[0];
    let fields: Vec<_> = module.node(module.function(function).subprogram().unwrap()).fields().collect();
    let copy = module.distinct_node(MdKind::Subprogram, &fields);
    module.set_global_attachment(function, "dbg", Some(copy));
    assert!(verify(&module).unwrap_err().to_string().contains("does not lead to the function's"));
}

#[test]
fn debug_info_without_a_version_is_not_checked() {
    let text =
        "define void @f() !dbg !0 { ret void }\ndefine void @g() !dbg !0 { ret void }\n!0 = distinct !DISubprogram()";
    verify(&Module::parse(text).unwrap()).unwrap();
    let flag = "!llvm.module.flags = !{!1}\n!1 = !{i32 2, !\"Debug Info Version\", i32 3}";
    assert!(verify(&Module::parse(format!("{text}\n{flag}")).unwrap()).is_err());
}
