//! Each mistake in an annotation is an error at its own span, and one build reports them all.
//! `TRYBUILD=overwrite cargo test -p mistakes` writes the expected errors anew.

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
