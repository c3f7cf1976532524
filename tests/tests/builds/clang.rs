use ir_core::{Module, bitcode};
use ir_tests::checked::{assert_holds, assert_lacks};

use crate::Project;

const FILES: &[(&str, &str)] = &[
    ("step.h", "#define STEP 2\n"),
    ("lib.c", "#include \"step.h\"\nstatic int add(int x) { return x + STEP; }\nint next(int x) { return add(x); }\n"),
    ("main.c", "int printf(const char *, ...), next(int);\nint main(void) { int unused; printf(\"%d\", next(40)); }\n"),
    ("bad.c", "int f(void) { return missing; }\n"),
    ("code.s", ".globl answer\nanswer: ret\n.section .note.GNU-stack,\"\",@progbits\n"),
    ("flags", "-O2 -c\n'lib.c' -o \"out.o\"\n"),
];

#[test]
fn with_no_passes_all_is_as_without_wrap() {
    let project = Project::new(FILES);
    for flags in [
        "-O2 -g -c lib.c -o out.o -MD -MF out.d",
        "-Wall -S main.c -o out.o -MMD -MP",
        "@flags",
        "-O1 -c -x c - -o out.o < lib.c",
        "-O2 -fsanitize=address -c lib.c -o out.o",
        "-O2 main.c lib.c code.s -o out.o",
        "-c code.s -o out.o",
        "-E lib.c",
        "-fsyntax-only -Wall main.c",
        "-c bad.c -o out.o -MD",
        "bad.c main.c -Wall -o out.o",
        "-Werror -Wall -c main.c -o out.o",
        "-c missing.c",
        "-c lib.c -lm -o out.o",
        "--no-such-flag lib.c",
        "--version",
        "-dumpversion",
        "@missing",
    ] {
        let [plain, wrapped] = ["", "$WRAP --passes '' --"].map(|launcher| {
            let output = project.run(&format!("rm -f out.*; {launcher} clang-22 {flags}"));
            (output, project.read("out.d"), project.read("out.o"))
        });
        assert_eq!((&wrapped.0, &wrapped.1), (&plain.0, &plain.1), "{flags}");
        assert!(wrapped.2 == plain.2, "{flags} gives another output file");
    }
}

#[test]
fn the_passes_run_once_before_the_optimiser_or_after_it() {
    let project = Project::new(FILES);
    let told = |flags: &str, more: &str| {
        project.done(&format!(
            "$WRAP -v --passes duplicate {flags} -- clang-22 -O2 {more} lib.c main.c -o program && ./program"
        ))
    };
    for more in ["", "-save-temps", "-flto -fuse-ld=lld-22", "-flto=thin -fuse-ld=lld-22"] {
        let (before, after) = (told("", more), told("--after-optimizer", more));
        assert_holds(&before, &["42", "@add: copied", "duplicated 2 functions"]);
        assert_holds(&after, &["42", "@next: copied"]);
        assert_lacks(&after, &["@add"]);
        assert_eq!([before, after].map(|told| told.matches("duplicated").count()), [2, 2], "{more}");
    }
}

#[test]
fn thin_lto_stays_thin_and_full_lto_full() {
    let project = Project::new(FILES);
    for stage in ["", "--after-optimizer"] {
        for (flag, is_thin) in [("-flto=thin", true), ("-flto", false)] {
            project
                .done(&format!("$WRAP --passes 'duplicate -f next --as twin' {stage} -- clang-22 -O2 {flag} -c lib.c"));
            let object = project.read("lib.o").unwrap();
            assert_eq!(bitcode::member(&object, None).unwrap().open().unwrap().has_thin_lto_summary(), is_thin);
            assert!(Module::read(&object).unwrap().find_function("twin").is_some());
        }
    }
}

#[test]
fn a_failed_pass_fails_the_build_and_leaves_no_stale_object() {
    let project = Project::new(FILES);
    project.done("clang-22 -c main.c");
    let output = project.run("$WRAP --passes 'duplicate -f add' -- clang-22 -c lib.c main.c");
    assert_eq!(output.status.code(), Some(1));
    assert_holds(&String::from_utf8_lossy(&output.stderr), &["cannot transform main.c", "@add"]);
    assert!(project.read("lib.o").is_some() && project.read("main.o").is_none());

    let other = project.run("$WRAP --passes cse -- gcc -c main.c");
    assert!(!other.status.success() && project.read("main.o").is_none());
}

#[test]
fn the_report_has_a_line_for_each_unit() {
    let project = Project::new(FILES);
    project.done("for unit in lib main; do $WRAP --passes duplicate --report all.json -- clang-22 -c $unit.c; done");
    let report = String::from_utf8(project.read("all.json").unwrap()).unwrap();
    let files = report.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["file"].clone());
    assert_eq!(files.collect::<Vec<_>>(), ["lib.c", "main.c"]);
}
