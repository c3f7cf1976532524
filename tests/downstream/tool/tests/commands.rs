use std::process::Command;

const PROGRAM: &str = "../app/tests/runtime/program.ll";

/// The status, the output and the messages.
fn run(args: &[&str]) -> (i32, String, String) {
    let done = Command::new(env!("CARGO_BIN_EXE_tool")).args(args).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn its_own_pass_and_inline_run_on_the_dialect() {
    let (status, output, told) = run(&["run", PROGRAM, "-v", "--passes", "split-sums; inline"]);
    assert_eq!(status, 0, "{told}");
    assert!(
        told.contains("split-sums: @weigh: rewritten") && told.contains("inline: @at in @weigh: inlined"),
        "{told}"
    );
    assert!(output.contains("rt.reduce max") && !output.contains("rt.reduce sum") && !output.contains("rt.call"));
}

#[test]
fn bitcode_needs_the_instructions_expanded() {
    let (status, _, told) = run(&["print", PROGRAM, "--emit", "bc"]);
    assert!(status == 1 && told.contains("rt.bounds") && told.contains("expand"), "{told}");
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/expanded.bc");
    assert_eq!(run(&["expand", PROGRAM, "-o", file]).0, 0);
    assert!(run(&["list", file]).1.contains("@weigh"));
}

#[test]
fn the_help_has_its_name_and_its_passes() {
    assert!(run(&["--help"]).1.contains("Write short sums"));
    assert!(run(&["inline", "--help"]).1.contains("  tool inline "));
}

#[test]
fn attributes_are_weakened_for_what_a_pass_adds_and_for_nothing_else() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/pure.ll");
    let program = "declare void @unknown()
        define void @leaf() memory(none) { call void @unknown()  ret void }
        define void @top() memory(none) { call void @leaf() memory(none)  ret void }";
    std::fs::write(file, program).unwrap();
    assert_eq!(run(&["split-sums", file]).1, run(&["print", file]).1);
    let (status, output, told) = run(&["fence", file, "-f", "leaf"]);
    assert!(status == 0 && output.contains("fence seq_cst") && !output.contains("memory(none)"), "{told}{output}");
}
