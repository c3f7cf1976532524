use crate::support::*;

/// The cases that have a loop to peel. Only one other has a loop.
const PEELED: [&str; 8] = [
    "byval_mutation",
    "dynamic_alloca_loop",
    "dynamic_alloca_unwind",
    "loop_live_out",
    "loop_nested",
    "noalias_scope_loop",
    "split_edge_phi_swap",
    "va_start_callee",
];

#[test]
fn each_case_is_peeled_or_left() {
    for (name, text) in cases() {
        let peeled = usize::from(PEELED.contains(&name.as_str()));
        let all = peeled + usize::from(name == "noduplicate_call");
        let outcome = done(&["peel"], &text);
        assert!(outcome.stderr.starts_with(&format!("peeled {peeled} of {all} ")), "{name}: {}", outcome.stderr);
        assert_eq!(outcome.stdout != done(&["print"], &text).stdout, peeled > 0, "{name}");
    }
}

#[test]
fn a_named_function_with_nothing_to_peel_is_refused() {
    assert_holds(&refused(&["peel", "-f", "f"], case("noduplicate_call")), &["cannot peel @f", "`noduplicate`"]);
    assert_holds(&refused(&["peel", "-f", "main"], case("loop_nested")), &["cannot peel @main: it has no loop"]);
    assert_holds(&refused(&["peel", "-f", "g"], "declare void @g()"), &["it is a declaration"]);
    assert_eq!(run(&["peel", "--count", "0"], "").status, 2);
}

#[test]
fn the_summary_names_the_loops_that_were_skipped() {
    assert_eq!(
        done(&["peel"], case("noduplicate_call")).stderr,
        "peeled 0 of 1 innermost loop, in 0 functions\nskipped the loop %loop of @f: it has a `noduplicate` call\n"
    );
}

#[test]
fn values_used_after_the_loop_are_merged() {
    assert_holds(
        &done(&["peel"], case("loop_live_out")).stdout,
        &[
            "%acc.next.lcssa = phi i32 [ %acc.next, %loop ], [ %acc.next.peel, %loop.peel ]",
            "mul i32 %acc.lcssa, %step",
            "add i32 %v, %i.lcssa",
        ],
    );
}

#[test]
fn only_the_inner_loop_of_a_nest_is_peeled() {
    let output = done(&["peel", "--count", "3"], case("loop_nested")).stdout;
    assert_eq!(["= mul", "%outer.more =", ", !llvm.loop"].map(|part| output.matches(part).count()), [4, 1, 2]);
    assert_holds(
        &output,
        &["%early = phi i32 [ %acc, %inner ], [ %total, %inner.peel ]", "[ %acc.next.lcssa, %outer.latch ]"],
    );
}

#[test]
fn each_iteration_has_its_own_alias_scope() {
    let output = done(&["peel", "--count", "2"], case("noalias_scope_loop")).stdout;
    assert_eq!(["!\"step", "!\"whole", "!\"walk"].map(|name| output.matches(name).count()), [3, 1, 1]);
}

#[test]
fn phis_are_read_all_at_once() {
    let output = done(&["peel"], case("split_edge_phi_swap")).stdout;
    assert_holds(
        &output,
        &["%a = phi i32 [ %b, %loop ], [ %y, %loop.peel ]", "%b = phi i32 [ %a, %loop ], [ %x, %loop.peel ]"],
    );
}

#[test]
fn a_peeled_call_still_copies_its_byval_argument() {
    let output = done(&["peel"], case("byval_mutation")).stdout;
    assert_holds(&output, &["%a.peel = call i64 @f(ptr byval(%Triple) align 8 %t, ptr byval(%Triple) align 8 %t)"]);
}
