//! What a user's instructions get from their annotations alone.

mod basics;
mod errors;
mod lowering;
mod transforms;

const FILTER: &str = include_str!("filter.ll");
/// An instruction with a field of every shape, among others.
const PROBES: &str = include_str!("probes.ll");

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Runs one of LLVM's tools on a module.
#[cfg(feature = "llvm")]
fn tool(program: &str, args: &[&str], module: &ir_core::Module) -> std::process::Output {
    use std::process::{Command, Stdio};
    let child =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    module.write_to(child.stdin.take().unwrap()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.stderr.is_empty(), "{}\n{module}", String::from_utf8_lossy(&output.stderr));
    output
}
