//! No output takes the place of something that it does not hold, and the exit status tells the truth.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Output, Stdio};

use ir_core::Module;

use crate::support::{assert_holds, done, program};

const TEXT: &str = "define void @f() {\n  ret void\n}\n";

/// Runs the program in a folder, with one of its files coming through a pipe.
fn run_piped(folder: &Path, args: &[&str], input: &str) -> Output {
    let mut command = program();
    command.args(args).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A run that reads a file may end before this is written.
    _ = child.stdin.take().unwrap().write_all(&fs::read(folder.join(input)).unwrap());
    child.wait_with_output().unwrap()
}

/// The exit status when nobody reads standard output.
fn status_with_closed_pipe(folder: &Path, args: &[&str]) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    program().args(args).current_dir(folder).stdout(writer).stderr(Stdio::null()).status().unwrap().code()
}

#[test]
fn an_input_is_not_replaced_by_less_than_it_holds_however_it_comes() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let module = Module::parse(TEXT).unwrap().to_bitcode().unwrap();
    let mut archive = ar::Builder::new(Vec::new());
    for name in ["a.bc", "b.bc"] {
        archive.append(&ar::Header::new(name.into(), module.len() as u64), &module[..]).unwrap();
    }
    let files = [("a.ll", TEXT.as_bytes().to_vec()), ("lib.a", archive.into_inner().unwrap())];
    files.iter().for_each(|(name, contents)| fs::write(folder.join(name), contents).unwrap());

    for (args, input, status, reason) in [
        (&["print", "--member", "a.bc", "-o", "lib.a"][..], "lib.a", 1, "holds more than this module"),
        (&["print", "--member", "a.bc", "--emit", "bc", "-o", "lib.a"], "lib.a", 1, "holds more than this module"),
        (&["link", "a.ll", "-", "--only-needed", "-o", "lib.a"], "lib.a", 1, "holds more than this module"),
        (&["print", "--member", "a.bc", "-o", "new.a"], "lib.a", 1, "named like an archive"),
        (&["list", "-o", "a.ll"], "a.ll", 2, "would replace the input"),
        (&["list", "a.ll", "-o", "a.ll"], "a.ll", 2, "would replace the input"),
        (&["dot", "a.ll", "-o", "./a.ll"], "a.ll", 2, "would replace the input"),
        (&["dce", "--report", "a.ll"], "a.ll", 2, "would replace the input"),
    ] {
        let output = run_piped(folder, args, input);
        assert_eq!(output.status.code(), Some(status), "{args:?}");
        assert_holds(&String::from_utf8_lossy(&output.stderr), &[reason]);
        files.iter().for_each(|(name, contents)| assert_eq!(fs::read(folder.join(name)).unwrap(), *contents));
    }
    assert!(run_piped(folder, &["print", "--member", "a.bc", "-o", "a.o"], "lib.a").status.success());
    assert!(run_piped(folder, &["duplicate", "-o", "a.ll"], "a.ll").status.success());
}

#[test]
fn a_closed_pipe_changes_neither_the_files_that_are_written_nor_the_status() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("a.ll"), TEXT).unwrap();
    assert_eq!(status_with_closed_pipe(folder, &["duplicate", "a.ll", "--report", "-", "-o", "b.ll"]), Some(0));
    assert_holds(&fs::read_to_string(folder.join("b.ll")).unwrap(), &["@f.copy"]);
    assert_eq!(status_with_closed_pipe(folder, &["duplicate", "a.ll", "--report", "report.json"]), Some(0));
    assert_holds(&fs::read_to_string(folder.join("report.json")).unwrap(), &["@f.copy"]);
    assert_eq!(status_with_closed_pipe(folder, &["diff", "a.ll", "b.ll", "--exit-code"]), Some(1));
    assert_eq!(status_with_closed_pipe(folder, &["diff", "a.ll", "a.ll", "--exit-code"]), Some(0));
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_an_error_and_no_abort() {
    let folder = tempfile::tempdir().unwrap();
    File::create(folder.path().join("large.ll")).unwrap().set_len(2 << 30).unwrap();
    // These can be read, and their modules do not fit: one in the parser's arena, and one in a table.
    fs::write(folder.path().join("wide.ll"), format!("!0 = !{{{}!0}}", "!0,".repeat(8_000_000))).unwrap();
    fs::write(folder.path().join("long.ll"), format!("define void @f() {{ {} }}", "ret void ".repeat(3_000_000)))
        .unwrap();
    for (file, said) in
        [("large.ll", "cannot read large.ll: out of memory"), ("wide.ll", "memory"), ("long.ll", "memory")]
    {
        let line = format!("ulimit -v 150000; exec \"$0\" print -j 1 {file} -o out.ll");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", &line]).arg(program().get_program()).current_dir(&folder).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{file}");
        assert_holds(&String::from_utf8_lossy(&output.stderr), &[said]);
        assert!(!folder.path().join("out.ll").exists());
    }
}

#[test]
fn each_name_that_is_listed_picks_its_own_function() {
    let names = ["@0", "@\"0\"", "@q", "@\"\\22q\\22\"", "@\"a\\5C22\"", "@1"];
    let define = |(adds, name)| format!("define void {name}() {{ {} ret void }}\n", "add i8 0, 0 ".repeat(adds));
    let module: String = names.into_iter().enumerate().map(define).collect();
    let listed = done(&["list"], &module).stdout;
    assert_eq!(listed.lines().count(), names.len());
    for line in listed.lines() {
        let name = line.split_whitespace().nth(2).unwrap();
        assert_eq!(done(&["list", "-f", name], &module).stdout, format!("{line}\n"));
    }
}
