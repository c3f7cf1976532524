use crate::support::*;

fn undo(name: &str) -> String {
    done(&["undo-byval"], case(name)).stdout
}

#[test]
fn each_case_is_changed_or_refused() {
    for (name, text) in cases() {
        let (outcome, printed) = (done(&["undo-byval"], &text), done(&["print"], &text).stdout);
        let has_byval = |line: &str| line.starts_with("define") && line.contains("byval(");
        let changes = text.lines().any(has_byval) && name != "byval_varargs";
        assert_eq!(outcome.stdout != printed, changes, "{name}: {}", outcome.stderr);
        assert_eq!(outcome.stderr.contains("skipped"), name == "byval_varargs", "{name}: {}", outcome.stderr);
    }
    assert_holds(&refused(&["undo-byval", "-f", "f"], case("byval_varargs")), &["@f", "variadic", "other modules"]);
    assert_holds(&refused(&["undo-byval", "-f", "f"], case("self_recursion")), &["no `byval` parameter"]);
}

#[test]
fn the_summary_says_what_was_done() {
    let summary = done(&["undo-byval"], case("byval_mutation")).stderr;
    assert_eq!(summary, "changed 1 function, rebuilt 2 calls and added 1 forwarder\n");
}

#[test]
fn uses_that_are_not_calls_keep_the_old_signature() {
    let output = undo("byval_address_taken");
    assert_holds(
        &output,
        &["[ptr @f]", "alias i64 (ptr, i64), ptr @f\n", "define internal i64 @f(ptr byval(%Triple) align 8 %p,"],
    );
    assert_holds(
        definition(&output, "main"),
        &["call i64 @f.body(%Triple ", "@apply(ptr @f,", "icmp ne ptr %stored, @f\n"],
    );
}

#[test]
fn each_call_makes_its_own_copies() {
    let output = undo("byval_mutation");
    assert_eq!(definition(&output, "f.body").matches("alloca %Triple, align 8").count(), 2);
    let in_loop = definition(&output, "main").split("loop:").nth(1).unwrap().split("done:").next().unwrap();
    assert_eq!(in_loop.matches("load %Triple, ptr %t, align 8").count(), 2);
}

#[test]
fn padding_is_carried() {
    assert_holds(
        &undo("byval_padding"),
        &["@f.body({ i8, [7 x i8], i64, i16, [6 x i8], i64 } %p.value)", "%p = alloca %Gappy"],
    );
}

#[test]
fn attributes_of_pointers_go() {
    let output = undo("byval_readonly_source_written");
    assert_holds(&output, &["@f.body(%Triple %p.value, ptr %source)", "call i64 @f.body(%Triple %1, ptr %t)"]);
}

#[test]
fn variadic_arguments_stay() {
    let output = done(&["undo-byval", "--whole-program"], case("byval_varargs")).stdout;
    let call = "call i64 (%Triple, i64, ...) @f(%Triple %1, i64 10, i64 9, i64 2, ptr byval(%Triple) align 8 @extra)";
    assert_holds(&output, &["define i64 @f(%Triple %p.value, i64 %scale, ...)", call]);
}

#[test]
fn debug_info_follows_the_body() {
    let output = undo("debug_byval_parameter");
    assert_holds(definition(&output, "f"), &["!dbg !10 {", "%p = alloca %Triple, align 8", "#dbg_declare(ptr %p, "]);
    for name in ["debug_byval_parameter", "debug_missing_locations"] {
        let output = undo(name);
        let call = definition(&output, "main").lines().find(|line| line.contains(" call ")).unwrap();
        assert!(call.ends_with(", !dbg !7"), "{call}");
    }
    let exported = done(&["undo-byval"], case("debug_byval_parameter").replace("define internal", "define")).stdout;
    assert_eq!(["f.body", "f"].map(|name| definition(&exported, name).contains("!dbg")), [true, false]);
}
