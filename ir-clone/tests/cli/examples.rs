//! The passes of the examples, on text. `.ci/examples` runs them on real programs.
#![allow(dead_code, reason = "each example has a `main`")]

#[path = "../../examples/coverage.rs"]
mod coverage;
#[path = "../../examples/flatten.rs"]
mod flatten;
#[path = "../../examples/memory_checks.rs"]
mod memory_checks;

const DIAMOND: &str = "
declare void @may_throw()
define i8 @f(ptr %p, i8 %x) {
entry:
  %is_small = icmp ult i8 %x, 7
  br i1 %is_small, label %small, label %join
small:
  %loaded = load i8, ptr %p
  call void @may_throw()
  br label %join
join:
  %result = phi i8 [ %loaded, %small ], [ 0, %entry ]
  ret i8 %result
}";

#[test]
fn coverage_guards_the_entry_and_both_edges_of_a_diamond_but_not_its_join() {
    let text = coverage::pass().run(DIAMOND, "").unwrap();
    assert!(text.contains("@coverage.guards = internal global [3 x i32]"), "{text}");
    assert!(text.contains("call void @__sanitizer_cov_trace_const_cmp1(i8 zeroext 7, i8 zeroext %x)"), "{text}");
    assert!(text.contains("[ 0, %join.edge ]\n  ret i8"), "{text}");
}

#[test]
fn memory_checks_come_before_the_access_and_an_exception_passes_a_hook() {
    let text = memory_checks::pass().run(DIAMOND, "").unwrap();
    let (before, after) = text.split_once("%loaded = load").unwrap();
    assert!(
        before.contains("call void @__enter_function()") && before.contains("call void @__report_null_access"),
        "{text}"
    );
    assert!(
        after.contains("call void @__leave_function()\n  ret")
            && after.contains("call void @__leave_function()\n  resume"),
        "{text}"
    );
}

#[test]
fn every_branch_of_a_flattened_function_goes_to_the_dispatcher() {
    let text = flatten::pass().run(DIAMOND, "").unwrap();
    assert_eq!((text.matches("  br ").count(), text.matches("br label %dispatch").count()), (2, 2), "{text}");
}

#[test]
fn a_function_that_cannot_be_flattened_is_refused_by_name() {
    let text = "define void @f() { %t = call token @llvm.call.preallocated.setup(i32 0)  br label %next
                next: call void @llvm.call.preallocated.teardown(token %t)  ret void }";
    let error = flatten::pass().run(text, "-f f").unwrap_err().to_string();
    assert!(error.contains("@f: it has values that no stack slot can hold"), "{error}");
}
