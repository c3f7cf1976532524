//! Here a "fault" is any text that the test command looks for.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use crate::support::*;

/// Functions `@f0` to `@f19`. `simplify` changes each, so that `@f7` has `ret i32 107`.
fn module() -> String {
    (0..20).map(|n| format!("define i32 @f{n}() {{\n  %x = add i32 100, {n}\n  ret i32 %x\n}}\n")).collect()
}

struct Bisected {
    outcome: Outcome,
    folder: tempfile::TempDir,
}

impl Bisected {
    fn kept(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

/// Before the test's own command, each module that it gets is verified.
fn bisect(text: &str, passes: &str, test: &str, flags: &[&str]) -> Bisected {
    let folder = tempfile::Builder::new().prefix("it's a folder").tempdir().unwrap();
    let program = shlex::try_quote(env!("CARGO_BIN_EXE_ir-clone")).unwrap();
    let invalid = folder.path().join("invalid");
    let test =
        format!("{program} verify \"$1\" || touch {}; {test}", shlex::try_quote(invalid.to_str().unwrap()).unwrap());
    let args = ["bisect", "--passes", passes, "--test", &test, "-o", folder.path().to_str().unwrap()];
    let outcome = run(&[&args, flags].concat(), text);
    assert!(!invalid.exists());
    Bisected { outcome, folder }
}

#[test]
fn the_step_and_the_function_are_found() {
    let found = bisect(&module(), "mem2reg; cse; simplify; dce", "! grep 'ret i32 113' \"$1\"", &[]);
    let lines = ["fail at step 3 of 4, `simplify`\nthe change to @f13 is enough", "other changes, the test passes\n"];
    assert_holds(&found.outcome.stdout, &lines);
    assert_eq!(found.outcome.status, 0);
    assert!(found.outcome.stderr.lines().count() <= 10, "{}", found.outcome.stderr);
    let count = |name| found.kept(name).matches("add i32").count();
    assert_eq!((count("good.ll"), count("bad.ll")), (20, 19));
    assert_holds(&found.kept("bad.ll"), &["ret i32 113"]);
    assert_holds(&found.kept("bad.log"), &["ret i32 113"]);
}

#[test]
fn the_premises_are_checked() {
    let Outcome { status, stdout, stderr } = bisect(&module(), "simplify", "echo no compiler; exit 3", &["-q"]).outcome;
    assert_eq!((status, &*stdout), (1, ""));
    assert_holds(&stderr, &["fails (exit status: 3) on the input", "  no compiler"]);
    let stderr = refused(&["bisect", "--passes", "simplify", "--test", "test -s"], module());
    assert_holds(&stderr, &["passes on the result of all the steps"]);
    assert_eq!(run(&["bisect", "--passes", "", "--test", "true"], "").status, 2);
}

#[test]
fn two_functions_that_fail_only_together_are_both_named() {
    let found = bisect(&module(), "simplify", "! (grep 'ret i32 103' \"$1\" && grep 'ret i32 116' \"$1\")", &[]);
    assert_holds(&found.outcome.stdout, &["no single function is to blame: the changes to @f3 and @f16 fail it only"]);
}

#[test]
fn a_failure_that_needs_many_functions_blames_none() {
    let found = bisect(&module(), "simplify", "grep -q 'add i32' \"$1\"", &[]);
    assert_holds(&found.outcome.stdout, &["no single function is to blame", "some of 16 other functions"]);
}

#[test]
fn a_second_fault_is_mentioned() {
    let found = bisect(&module(), "simplify", "! grep -E 'ret i32 (103|116)' \"$1\"", &[]);
    assert_holds(&found.outcome.stdout, &["the change to @f3 is enough", "the test still fails"]);
}

#[test]
fn no_function_is_blamed_for_a_variable() {
    let found =
        bisect(&format!("@unused = internal global i8 0\n{}", module()), "simplify; dce", "grep @unused \"$1\"", &[]);
    assert_holds(&found.outcome.stdout, &["`dce`\nno function is to blame", "what differs:\n  removed @unused\n"]);
    assert!(found.kept("good.ll").contains("@unused") && !found.kept("bad.ll").contains("@unused"));
}

#[test]
fn functions_with_new_signatures_are_not_mixed_with_old_callers() {
    let text = "define internal void @leaf() { ret void }  define void @main() { call void @leaf()  ret void }";
    let found = bisect(text, "add-arg -f leaf --name extra --type i8 --value 0", "! grep extra \"$1\"", &[]);
    let lines = ["no single function can be blamed", "@leaf: its signature changed", "@main: it needs @leaf"];
    assert_holds(&found.outcome.stdout, &lines);
}

#[test]
fn a_function_that_the_step_added_is_named_with_its_user() {
    let text = "define i8 @twice(i8 %x) { %y = mul i8 %x, 2  ret i8 %y }
                define i8 @main() { %y = call i8 @twice(i8 21)  ret i8 %y }";
    let found = bisect(text, "specialize --auto", "! grep 'call.*specialized' \"$1\"", &[]);
    assert_holds(&found.outcome.stdout, &["the change to @main is", "added for @main: @twice.specialized\n"]);
}

#[test]
fn a_test_that_crashes_or_hangs_has_failed() {
    let text = "define i32 @f() {\n  %x = add i32 100, 1\n  ret i32 %x\n}";
    let found = bisect(text, "simplify", "grep add \"$1\" || kill -KILL $$", &[]);
    assert_holds(&found.outcome.stderr, &["fails (signal: 9"]);
    assert_holds(&found.outcome.stdout, &["the change to @f is"]);

    let found = bisect(text, "simplify", "grep add \"$1\" || { sleep 600 & echo $!; wait; }", &["--timeout", "2"]);
    assert_holds(&found.outcome.stderr, &["fails (timed out after 2.0 s)"]);
    assert_holds(&found.outcome.stdout, &["the change to @f is"]);
    // What the test started has ended too. Only a dead process has no command line.
    let sleeper = Path::new("/proc").join(found.kept("bad.log").lines().last().unwrap()).join("cmdline");
    assert_eq!(fs::read(sleeper).unwrap_or_default(), b"");
}

#[test]
fn the_input_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("good.ll");
    fs::write(&input, module()).unwrap();
    let [input, folder] = [&input, folder.path()].map(|path| path.to_str().unwrap());
    let outcome = run(&["bisect", input, "--passes", "simplify", "--test", "grep add", "-o", folder], "");
    assert!(outcome.status == 2 && outcome.stderr.contains("would be replaced"), "{}", outcome.stderr);
}
