//! Running the program, and looking at what it wrote.

use std::io::{Seek, Write};
use std::process::Command;

pub use ir_tests::case_text as case;
pub use ir_tests::checked::assert_holds;

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ir-clone"))
}

pub fn run(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    let output = program().args(args).stdin(stdin).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Outcome { status: output.status.code().expect("the program was killed"), stdout, stderr }
}

/// The outcome of a run that must succeed. The program has verified its result by then.
#[track_caller]
pub fn done(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let outcome = run(args, input);
    assert_eq!(outcome.status, 0, "{args:?}: {}", outcome.stderr);
    outcome
}

/// The message of a run that must be refused.
#[track_caller]
pub fn refused(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let outcome = run(args, input);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""), "{args:?}: {}", outcome.stderr);
    outcome.stderr
}

/// The name and text of every case.
pub fn cases() -> Vec<(String, String)> {
    ir_tests::case_names().into_iter().map(|name| (name.clone(), case(&name))).collect()
}

/// Runs a command with `-f f` on every case that defines `@f`. Those listed must be refused with their
/// reason; all others must change. With no `-f`, the command must succeed on all of them.
#[track_caller]
pub fn assert_refuses_exactly(args: &[&str], refusals: &[(&str, &str)]) {
    let mut unmet: Vec<_> = refusals.to_vec();
    for (name, text) in cases() {
        done(args, &text);
        if !text.lines().any(|line| line.starts_with("define") && line.contains("@f(")) {
            continue;
        }
        let outcome = run(&[args, &["-f", "f"]].concat(), &text);
        match unmet.iter().position(|(refused, _)| *refused == name).map(|place| unmet.remove(place)) {
            Some((_, reason)) => {
                assert!(outcome.status == 1 && outcome.stderr.contains(reason), "{name}: {}", outcome.stderr)
            }
            None => {
                assert_eq!(outcome.status, 0, "{name}: {}", outcome.stderr);
                assert!(outcome.stdout != done(&["print"], &text).stdout, "{name} is unchanged");
            }
        }
    }
    assert_eq!(unmet, []);
}

/// The text of one definition.
#[track_caller]
pub fn definition<'a>(module: &'a str, name: &str) -> &'a str {
    let header = module.lines().find(|line| line.starts_with("define") && line.contains(&format!("@{name}(")));
    let text =
        &module[module.find(header.unwrap_or_else(|| panic!("no definition of @{name} in:\n{module}"))).unwrap()..];
    &text[..text.find("\n}").unwrap()]
}
