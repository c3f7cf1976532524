//! What `wrap` does with no compiler. tests/tests/builds has the rest.

use crate::support::*;

#[test]
fn a_program_that_is_no_known_compiler_is_an_error() {
    let outcome = refused(&["wrap", "--passes", "cse", "--", env!("CARGO_BIN_EXE_ir-clone"), "-c", "a.c"], "");
    assert_holds(&outcome, &["is neither clang nor cargo"]);
    assert_holds(&refused(&["wrap", "--passes", "cse", "--", "no-such-clang"], ""), &["cannot run no-such-clang"]);
}

#[test]
fn bad_passes_are_bad_usage_before_anything_runs() {
    for passes in ["inlin", "import --from -"] {
        assert_eq!(run(&["wrap", "--passes", passes, "--", "no-such-clang"], "").status, 2, "{passes}");
    }
}
