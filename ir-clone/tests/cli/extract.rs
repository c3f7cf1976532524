use crate::support::*;

#[test]
fn no_case_is_refused() {
    assert_refuses_exactly(&["extract"], &[]);
    assert_refuses_exactly(&["extract", "--delete"], &[]);
}

#[test]
fn with_no_function_it_is_a_plain_copy() {
    for (name, text) in cases() {
        assert!(done(&["extract"], &text).stdout == done(&["print"], &text).stdout, "{name}");
    }
}

#[test]
fn two_runs_agree_on_what_is_exported() {
    let whole = case("split_shared_state");
    let (picked, rest) = (done(&["extract", "-f", "f"], &whole), done(&["extract", "-f", "@f", "--delete"], &whole));
    assert_holds(&picked.stdout, &["define hidden void @f("]);
    assert_holds(&rest.stdout, &["declare hidden void @f("]);
    let wanted: Vec<_> = picked.stdout.lines().filter_map(|line| line.split_once(" = external hidden ")).collect();
    assert_eq!(wanted.len(), 3);
    for (name, _) in wanted {
        assert_holds(&rest.stdout, &[&format!("{name} = hidden ")]);
    }
    assert_eq!((picked.stderr.as_str(), rest.stderr.as_str()), ("extracted 1 function\n", "deleted 1 function\n"));
}

#[test]
fn it_says_what_went_along() {
    let outcome = done(&["extract", "-f", "f"], case("alias_ifunc"));
    assert_eq!(outcome.stderr, "extracted 1 function and 2 inseparable definitions: @near, @far\n");
}

#[test]
fn a_name_must_be_that_of_a_definition() {
    assert_holds(&refused(&["extract", "-f", "g"], "declare void @g()"), &["cannot extract @g: it is a declaration"]);
    assert_holds(&refused(&["extract", "-f", "mian"], case("alias_ifunc")), &["no function @mian"]);
}
