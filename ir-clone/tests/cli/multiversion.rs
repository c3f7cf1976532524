use crate::support::*;

#[test]
fn only_what_cannot_be_copied_or_dispatched_is_refused() {
    assert_refuses_exactly(
        &["multiversion", "--features", "+avx2"],
        &[
            ("blockaddress_table", "addresses of its blocks"),
            ("byval_varargs", "variadic"),
            ("convergent_token", "cannot pass on"),
            ("noduplicate_call", "noduplicate"),
        ],
    );
}

#[test]
fn features_must_be_given_and_turned_on() {
    for args in [&[][..], &["--features", "-avx"], &["--features", ","], &["--features", "a\"b"]] {
        assert_eq!(run(&[&["multiversion"], args].concat(), "").status, 2, "{args:?}");
    }
    let untargeted = refused(&["multiversion", "-f", "f", "--features", "avx"], "define void @f() { ret void }");
    assert_holds(&untargeted, &["cannot multiversion @f", "x86-64"]);
}
