//! `wrap` around clang. `cargo xtask wrapped` compares builds with and without it.

use ir_core::{Module, bitcode};
use ir_tests::checked::{assert_holds, assert_lacks};

use crate::Project;

const FILES: &[(&str, &str)] = &[
    ("step.h", "#define STEP 2\n"),
    ("lib.c", "#include \"step.h\"\nstatic int add(int x) { return x + STEP; }\nint next(int x) { return add(x); }\n"),
    ("main.c", "int printf(const char *, ...), next(int);\nint main(void) { int unused; printf(\"%d\", next(40)); }\n"),
];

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
    let build = "mkdir kept; TMPDIR=kept $WRAP --passes \"cse --match 'a b'\" --passes 'duplicate -f add' -- clang-22 -c lib.c main.c";
    let message = project.failed(build);
    assert_holds(&message, &["cannot transform main.c", "@add"]);
    let (_, command) = message.lines().find_map(|line| line.split_once("to reproduce this: ")).unwrap();
    assert_holds(&project.failed(command), &["in the step `duplicate`", "@add"]);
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

#[test]
fn each_module_is_saved_before_and_after_the_steps() {
    let project = Project::new(FILES);
    project.done("$WRAP --save-temps kept/all --passes 'duplicate --match add' -- clang-22 -c lib.c main.c");
    assert_holds(&project.done("$IR diff kept/all/lib.c-*.before.bc kept/all/lib.c-*.after.bc"), &["added @add.copy"]);
    project.done("cmp kept/all/main.c-*.before.bc kept/all/main.c-*.after.bc");
}

#[test]
fn every_file_that_the_steps_read_is_a_dependency() {
    let project = Project::new(FILES);
    project.write("steps", "link @list --only-needed\n");
    project.write("list", "thin.a\n");
    project.done("clang-22 -flto -c lib.c -o member.o && llvm-ar-22 rcs --thin thin.a member.o");
    project.done("$WRAP --passes @steps -- clang-22 -MD -MP main.c -o program && ./program");
    let rules = String::from_utf8(project.read("program.d").unwrap()).unwrap();
    assert_holds(&rules, &["\nsteps:", "\nlist:", "\nthin.a:", "\nmember.o:"]);
    assert_holds(&project.done("$WRAP --passes @steps -- clang-22 -MM lib.c"), &["/steps", "/member.o", "step.h"]);
}

#[test]
fn both_halves_of_a_fat_object_and_a_thin_link_file_have_the_changes() {
    let project = Project::new(FILES);
    let wrap = "$WRAP --after-optimizer --passes 'duplicate -f next --as twin' -- clang-22 -O2 -c lib.c";
    for kind in ["full", "thin"] {
        project.done(&format!("{wrap} -flto={kind} -ffat-lto-objects"));
        for lto in ["-fno-lto", "-flto -ffat-lto-objects"] {
            let link = format!("clang-22 {lto} -fuse-ld=lld-22 -Dnext=twin main.c lib.o -o program && ./program");
            assert_eq!(project.done(&link), "42");
        }
    }
    project.done(&format!("{wrap} -flto=thin -fthin-link-bitcode=lib.thin"));
    assert_holds(&project.done("llvm-nm-22 lib.thin"), &["T twin"]);
}

#[test]
fn code_that_a_step_brings_in_leaves_the_unit_position_independent() {
    let project = Project::new(FILES);
    let flags = "--target=aarch64-linux-gnu -fPIC -fstack-protector-all -S main.c -o -";
    project.done("clang-22 --target=aarch64-linux-gnu -fno-pic -emit-llvm -c lib.c");
    assert_holds(
        &project.done(&format!("$WRAP --passes 'link lib.bc' -- clang-22 {flags}")),
        &[":got:__stack_chk_guard"],
    );
    project.done(&format!("clang-22 -emit-llvm {flags} | $IR import --from lib.bc -f next -o both.ll"));
    assert_holds(&project.done("cat both.ll"), &["!\"PIC Level\", i32 2"]);
}

#[test]
fn a_warning_that_the_steps_cause_names_the_file_and_obeys_pragmas() {
    let source = "void use(int *);\nstatic void part(void) { int frame[150]; use(frame); }\n\
                  void whole(void) { int frame[150]; use(frame); part(); use(frame); }\n";
    let project = Project::new(&[("frame.c", source)]);
    let build = |limit| {
        format!(
            "$WRAP --passes 'inline -f part' -- clang-22 -O1 -Xclang -disable-llvm-passes -Werror -Wframe-larger-than={limit} -c frame.c"
        )
    };
    assert_holds(&project.failed(&build(1000)), &["frame.c: error: ", "exceeds limit (1000)", "whole"]);
    project.write("frame.c", &format!("#pragma clang diagnostic ignored \"-Wframe-larger-than\"\n{source}"));
    assert_eq!(project.done(&build(500)), "");
}

#[test]
fn a_source_is_found_through_links_and_under_any_name() {
    let project = Project::new(FILES);
    project.done("mkdir real && ln -s real link && cp lib.c step.h real && cp lib.c \"real/$(printf '\\377').c\"");
    let wrap = "$WRAP --passes 'duplicate -f next --as twin' -- clang-22 -c -o out.o";
    for line in ["cd link && @ lib.c", "@ -working-directory $PWD/link lib.c", "cd real && @ ?.c"] {
        let symbols = project.done(&format!("({}) && llvm-nm-22 real/out.o && rm real/out.o", line.replace('@', wrap)));
        assert_holds(&symbols, &["T twin"]);
    }
}

#[test]
fn a_script_gives_the_jobs_its_variables_and_its_folder() {
    let project = Project::new(FILES);
    project.write("sdk/cc", "#!/bin/sh\ncd sdk && exec env -i PATH=\"$PATH\" CPATH=.. TMPDIR=../tmp clang-22 \"$@\"\n");
    project.done("chmod +x sdk/cc && mv lib.c main.c sdk");
    let told = project.done("$WRAP -v --passes duplicate -- sdk/cc lib.c main.c -o program && sdk/program");
    assert_holds(&told, &["42", "@add: copied"]);
}

#[test]
fn a_signal_ends_the_job_that_is_running() {
    let project = Project::new(FILES);
    // The linker notes its process, and then waits.
    project.write("slow-ld", "#!/bin/sh\necho $$ >started.tmp && mv started.tmp started && exec sleep 100\n");
    let start = "chmod +x slow-ld; $WRAP --passes cse -- clang-22 --ld-path=./slow-ld lib.c >/dev/null 2>&1 &";
    let wait = "until [ -e started ]; do sleep 0.05; done; kill $!; ! wait $!";
    let is_gone = "timeout 20 sh -c 'while grep -qs \"^State:.[^Z]\" /proc/$(cat started)/status; do sleep 0.05; done'";
    project.done(&format!("{start} {wait} && {is_gone}"));
}

#[test]
fn ccache_never_gives_an_object_of_other_steps() {
    let project = Project::new(FILES);
    project.done("mkdir links && ln -s $(command -v ccache) links/clang-22");
    let symbols = |compiler: &str| {
        project.done(&format!("rm -f lib.o; CCACHE_DIR=$PWD/cache {compiler} -c lib.c && llvm-nm-22 lib.o"))
    };
    let hits = || project.done("CCACHE_DIR=cache ccache --print-stats | grep ^direct_cache_hit");
    project.done("touch -d yesterday lib.c step.h");
    assert_lacks(&symbols("ccache clang-22"), &["first"]);
    for (name, hit_count) in [("first", 0), ("second", 0), ("first", 1)] {
        project.write("steps", &format!("duplicate -f next --as {name}"));
        assert_holds(&symbols("$WRAP --passes @steps -- ccache clang-22"), &[name]);
        assert_eq!(hits(), format!("direct_cache_hit\t{hit_count}\n"));
    }
    assert_holds(&symbols("CCACHE_DISABLE=1 $WRAP --passes @steps -- links/clang-22"), &["first"]);
    assert_lacks(&symbols("ccache clang-22"), &["first"]);
    let with_prefix = project.failed("CCACHE_PREFIX=nice $WRAP --passes @steps -- ccache clang-22 -c lib.c");
    assert_holds(&with_prefix, &["prefix_command"]);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let project = Project::new(FILES);
    project.write("flags", "-fproc-stat-report=times");
    for (arguments, named) in [
        ("@flags -c lib.c", "-fproc-stat-report"),
        ("-gen-cdb-fragment-path . -c lib.c", "-gen-cdb-fragment-path"),
        ("-include /dev/stdin -c lib.c", "it is a pipe"),
        ("-O1 -fsave-optimization-record=bitstream -c lib.c", "only write YAML"),
    ] {
        let line = format!("echo | $WRAP --after-optimizer --passes duplicate -- clang-22 {arguments}");
        assert_holds(&project.failed(&line), &[named]);
        assert!(project.read("lib.o").is_none());
    }
}
