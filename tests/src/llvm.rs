//! LLVM 22's tools as the oracle. Only tests behind the `llvm` feature may call these.

use std::io::{Seek, Write};
use std::process::{Command, Output};

/// Runs a program on `input`, whatever its exit status.
pub fn try_tool(program: &str, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    let output = Command::new(program).args(args).stdin(stdin).output();
    output.unwrap_or_else(|error| panic!("cannot run {program}, which .ci/run installs: {error}"))
}

/// What a program prints for `input`. It must succeed in silence, as broken debug info is only a warning.
#[track_caller]
pub fn tool(program: &str, args: &[&str], input: &str) -> String {
    String::from_utf8(binary_tool(program, args, input.as_bytes())).unwrap()
}

/// Like [`tool`], for a program that reads or writes bitcode.
#[track_caller]
pub fn binary_tool(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let output = try_tool(program, args, input);
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.is_empty(), "{program}: {}\n{complaints}", output.status);
    output.stdout
}

/// The module as LLVM reads and prints it.
#[track_caller]
pub fn normalize(module: &str) -> String {
    tool("opt-22", &["-S"], module)
}

/// Builds modules into one program at an optimisation level such as `-O2`, and returns what it prints.
/// It must exit with 0.
#[track_caller]
pub fn build_and_run(modules: &[&str], level: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: String| folder.path().join(name).to_str().unwrap().to_owned();
    let program = path("program".into());
    let mut args = vec!["-w".to_owned(), level.to_owned(), "-o".to_owned(), program.clone()];
    for (index, module) in modules.iter().enumerate() {
        args.push(path(format!("{index}.ll")));
        std::fs::write(args.last().unwrap(), normalize(module)).unwrap();
    }
    tool("clang++-22", &args.iter().map(String::as_str).collect::<Vec<_>>(), "");
    tool(&program, &[], "")
}
