//! Chains of steps, and what a run tells of them.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const MODULE: &str = r#"
define i32 @scale(i32 %x, i32 %by) { %r = mul i32 %x, %by  ret i32 %r }
define void @"a;b c"() noinline { ret void }
define i32 @main(i32 %n) { %r = call i32 @scale(i32 %n, i32 3)  call void @"a;b c"()  ret i32 %r }
"#;

#[test]
fn a_chain_gives_what_a_pipe_of_its_commands_does() {
    let piped = done(&["inline", "--max-size", "50"], done(&["specialize", "--auto"], MODULE).stdout).stdout;
    let chained = done(&["run", "--passes", "specialize --auto;\n inline --max-size 50;"], MODULE);
    assert_eq!(chained.stdout, piped);
    assert_holds(&chained.stderr, &["specialize: made 1 specialised function", "\ninline: inlined 1 call\n"]);
    assert_eq!(done(&["run", "--passes", "specialize --auto", "--passes", "inline"], MODULE).stdout, piped);
    assert_eq!(done(&["run", "--passes", ""], MODULE).stdout, done(&["print"], MODULE).stdout);
}

#[test]
fn steps_are_quoted_as_in_a_shell() {
    let output =
        done(&["run", "--passes", r#"duplicate -f "a;b c" --as 'x;'; duplicate -f x\; --as y"#], MODULE).stdout;
    assert_holds(&output, &["define void @\"x;\"()", "define void @y()"]);
}

#[test]
fn a_bad_chain_is_bad_usage_before_anything_is_read() {
    for (passes, cause) in [
        ("cse; inlin", "inline"),
        ("cse -o out.ll", "'-o'"),
        ("verify", "verify"),
        ("duplicate -f 'f", "not closed"),
        ("duplicate -f f -f g --as h", "one `-f`"),
    ] {
        let outcome = run(&["run", "missing.ll", "--passes", passes], "");
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{passes}: {}", outcome.stderr);
    }
    assert_holds(
        &refused(&["run", "--passes", "cse; peel -f main"], MODULE),
        &["in the step `peel`: cannot peel @main"],
    );
}

#[test]
fn verbose_lists_each_thing_and_quiet_none() {
    let told = done(&["specialize", "--auto", "-v"], MODULE).stderr;
    assert_holds(&told, &["@scale: copied to @scale.specialized with by=3\nmade 1 "]);
    let told = done(&["inline", "-v"], MODULE).stderr;
    assert_holds(&told, &["@scale in @main: inlined\nskipped @a;b c in @main: ", "\ninlined 1 call\n"]);
    assert_eq!(done(&["inline", "-q"], MODULE).stderr, "");
    assert_holds(&refused(&["inline", "-q", "-f", "nothing"], MODULE), &["error: "]);
}

#[test]
fn the_report_has_the_same_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.json");
    done(&["run", "-q", "--passes", "cse; inline", "--report", path.to_str().unwrap()], MODULE);
    let report: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let inline = &report["steps"][1];
    assert_eq!([&report["file"], &inline["step"], &inline["summary"]], ["<stdin>", "inline", "inlined 1 call"]);
    assert_eq!(inline["done"], json!([{ "name": "scale", "demangled": null, "caller": "main", "action": "inlined" }]));
    assert_eq!(inline["skipped"][0]["name"], "a;b c");
}

#[test]
fn the_report_takes_the_place_of_no_module() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output, alias] =
        ["in.ll", "out.ll", "./out.ll"].map(|name| format!("{}/{name}", folder.path().display()));
    fs::write(&input, MODULE).unwrap();
    for flags in [&["--report", &input][..], &["--report", &alias, "-o", &output], &["--report", "-"]] {
        assert_eq!(run(&[&["cse", &input], flags].concat(), "").status, 2, "{flags:?}");
    }
    refused(&["duplicate", &input, "-o", &input, "--report", &format!("{output}/none/report.json")], "");
    assert_eq!(fs::read_to_string(&input).unwrap(), MODULE);
}

#[test]
fn llvm_sets_the_release_or_names_what_it_lacks() {
    let tenth = "@tenth = global float 1.000000e-01\n";
    assert_eq!(done(&["print"], tenth).stdout, tenth);
    assert_eq!(done(&["cse", "--llvm", "22"], tenth).stdout, "@tenth = global float 0x3FB99999A0000000\n");
    assert_holds(&refused(&["print", "--llvm", "22"], "declare void @f() noipa"), &["LLVM 22 cannot read", "noipa"]);
    let add = ["add-arg", "--llvm", "22", "--name", "b", "--type", "b8", "--value", "poison"];
    assert_holds(&refused(&add, MODULE), &["LLVM 22 cannot read"]);
    assert_eq!(run(&["print", "--llvm", "13"], "").status, 2);
}

#[test]
fn print_after_shows_the_module_after_the_steps_that_it_names() {
    let steps = ["run", "-q", "--passes", "cse; specialize --auto; inline; cse"];
    let outcome = done(&[&steps[..], &["--print-after", "specialize"]].concat(), MODULE);
    let middle = done(&["specialize", "--auto"], MODULE).stdout;
    assert_eq!(outcome.stderr, format!("; <stdin> after step 2 of 4, `specialize`\n{middle}\n"));
    assert_eq!(outcome.stdout, done(&steps, MODULE).stdout);

    let printed = done(&[&steps[..], &["--print-after", "cse", "--print-after", "3"]].concat(), MODULE).stderr;
    let positions: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("; <stdin> after step ")).collect();
    assert_eq!(positions, ["1 of 4, `cse`", "3 of 4, `inline`", "4 of 4, `cse`"]);
}

#[test]
fn print_changed_shows_what_each_step_did() {
    let printed =
        done(&["run", "-q", "--passes", "cse; duplicate -f scale --as copy", "--print-changed"], MODULE).stderr;
    let start =
        "; <stdin> after step 1 of 2, `cse`: no change\n; <stdin> after step 2 of 2, `duplicate`\nadded @copy\n+define";
    assert!(printed.starts_with(start) && !printed.contains("@main"), "{printed}");
}

#[test]
fn only_a_step_of_the_pipeline_can_be_printed_after() {
    for (flags, cause) in [
        (
            ["cse; dce", "--print-after=inline"],
            "`--print-after inline` names no step of `--passes`, which has cse, dce",
        ),
        (["cse; dce", "--print-after=3"], "names no step"),
        (["cse; print", "-q"], "`--print-after STEP`"),
    ] {
        let outcome = run(&[&["run", "missing.ll", "--passes"], &flags[..]].concat(), "");
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{flags:?}: {}", outcome.stderr);
    }
}
