//! The library on code that LLVM has yet to instrument. `builds/instrumentation.rs` has the counts of real programs.

use ir_clone::signature::{Reason, Rewriter};
use ir_clone::{CloneError, Cloner, ModuleSplit, ValueMap};
use ir_core::passes::{Erasable, eliminate_dead_code, eliminate_dead_globals};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

const COUNTED: &str = r#"$shared = comdat any
    @__profn_shared = linkonce_odr hidden constant [6 x i8] c"shared"
    @__profn_never = linkonce_odr hidden constant [5 x i8] c"never"
    @__llvm_coverage_names = internal constant [1 x ptr] [ptr @__profn_never]
    declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
    define linkonce_odr void @shared() memory(none) nounwind willreturn comdat {
      call void @llvm.instrprof.increment(ptr @__profn_shared, i64 0, i32 1, i32 0)
      ret void
    }
    define void @caller() {
      call void @shared()
      ret void
    }
    declare void @host()"#;

const FOR_GCOV: &str = r#"define internal void @f() !dbg !3 {
      %unused = add i32 1, 2, !dbg !4
      ret void, !dbg !4
    }
    declare void @host()
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !llvm.gcov = !{!5}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: NoDebug)
    !1 = !DIFile(filename: "a.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
    !4 = !DILocation(line: 1, scope: !3)
    !5 = !{!"a.gcno", !"a.gcda", !0}"#;

#[test]
fn a_function_that_takes_shared_counters_gets_a_comdat() {
    let mut module = read(COUNTED);
    let mut map = ValueMap::new(named(&module, "shared"), named(&module, "host"));
    Cloner::new().clone_function_into(&mut module, &mut map).unwrap();
    assert_holds(&checked(&module), &["$host = comdat nodeduplicate"]);

    let (source, mut module) = (read(COUNTED), read("declare void @host()"));
    let mut map = ValueMap::new(named(&source, "shared"), named(&module, "host"));
    Cloner::importing(&source).clone_function_into(&mut module, &mut map).unwrap();
    assert_holds(&checked(&module), &["$host = comdat nodeduplicate"]);
}

#[test]
fn value_profiling_allows_no_forwarder() {
    let flag = "\n!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"EnableValueProfiling\", i32 1}";
    let mut module = read(&format!("{COUNTED}{flag}"));
    let shared = named(&module, "shared");
    let rewriter = Rewriter::new(&module);
    let refusal =
        rewriter.plan_add_param(&mut module, &[shared], "more", TypeId::I32, |_, _| 0i32).apply().unwrap_err();
    assert!(matches!(refusal.reason, Reason::ProfileCounters(_)));
}

#[test]
fn a_call_that_is_counted_is_not_dead() {
    for (text, erased) in [(COUNTED.to_owned(), 0), (COUNTED.replace("llvm.instrprof.", ""), 1)] {
        let mut module = read(&text);
        assert_eq!(eliminate_dead_code(&mut module.edit(named(&module, "caller"))), erased);
    }
}

#[test]
fn the_coverage_names_stay_with_their_list() {
    let module = read(COUNTED);
    let split = ModuleSplit::new(&module, |global| global.name() == "__profn_never");
    assert!(split.is_picked(module.find_global("__llvm_coverage_names").unwrap()));
}

#[test]
fn gcov_holds_a_function_as_it_is_until_its_pass_has_run() {
    let mut module = read(FOR_GCOV);
    let (before, f) = (module.to_string(), named(&module, "f"));
    let mut map = ValueMap::new(f, named(&module, "host"));
    assert_eq!(Cloner::new().prune_function_into(&mut module, &mut map).unwrap_err(), CloneError::Gcov);
    eliminate_dead_code(&mut module.edit(f));
    eliminate_dead_globals(&mut module, Erasable::Local);
    assert_eq!(module.to_string(), before);

    let mut module = read(&format!("{FOR_GCOV}\ndefine void @__llvm_gcov_writeout() {{ ret void }}"));
    eliminate_dead_globals(&mut module, Erasable::Local);
    assert_lacks(&module.to_string(), &["@f("]);
}
