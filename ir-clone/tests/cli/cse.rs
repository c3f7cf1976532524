use crate::support::*;

#[test]
fn no_case_is_refused_and_only_those_with_equal_computations_change() {
    let changed = cases().into_iter().filter(|(_, text)| done(&["cse"], text).stdout != done(&["print"], text).stdout);
    assert_eq!(changed.map(|(name, _)| name).collect::<Vec<_>>(), ["poison_flags"]);
}

#[test]
fn only_the_flags_of_both_stay() {
    let outcome = done(&["cse"], case("poison_flags"));
    assert_holds(
        definition(&outcome.stdout, "f"),
        &[
            "%inc.strict = add i32 %x, 1",
            "%half.strict = lshr i32 %x, 1",
            "%set.strict = or i32 %x, 1",
            "icmp slt i32 %inc.strict, %x",
            "icmp ne i32 %forward, %reverse",
        ],
    );
    assert_eq!(outcome.stderr, "removed 3 instructions from 1 of 2 functions\n");
}

#[test]
fn only_the_named_functions_are_taken() {
    let text = case("poison_flags") + "declare void @elsewhere()";
    assert_eq!(done(&["cse", "-f", "main"], &text).stdout, done(&["print"], &text).stdout);
    assert_holds(&refused(&["cse", "-f", "elsewhere"], &text), &["@elsewhere", "declaration"]);
}
