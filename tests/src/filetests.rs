//! Tests that are `.ll` files: commands to run, and a file beside each with what they must write.
//!
//! Each line `; RUN: ARGUMENTS` runs the program once, with the file as standard input. A line `;--- NAME` ends that
//! input and starts another file, which the arguments can name. `NAME.expected` has the messages and the output of
//! each run. Every output must be a valid module, and goes through [`checked`].
//!
//! `FILETEST=TEXT` runs only the files with that in their path, and `BLESS=1` writes the expected files anew.

use std::fs::{self, File};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::checked::{checked, read};

const STANDARD_INPUT: &str = "stdin";

/// Runs `program` on the tests in `filetests/FOLDER`, and fails with a list of those that differ.
pub fn run_folder(program: &str, folder: &str) {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("filetests").join(folder);
    let mut paths: Vec<_> =
        fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path().with_extension("ll")).collect();
    paths.sort();
    paths.dedup();
    assert!(!paths.is_empty(), "there are no tests in {}", folder.display());

    let wanted = std::env::var("FILETEST").unwrap_or_default();
    paths.retain(|path| path.to_string_lossy().contains(&wanted));
    paths.retain(|path| catch_unwind(|| run_file(program, path)).is_err());
    assert!(paths.is_empty(), "these fail; if the new output is right, run with BLESS=1: {paths:#?}");
}

fn run_file(program: &str, path: &Path) {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let (actual, expected_path) = (transcript(program, &text), path.with_extension("expected"));
    assert!(!actual.is_empty(), "{} has no RUN line", path.display());
    if std::env::var_os("BLESS").is_some() {
        return fs::write(expected_path, actual).unwrap();
    }
    let expected = fs::read_to_string(&expected_path).unwrap_or_default();
    let same = expected.lines().zip(actual.lines()).take_while(|(expected, actual)| expected == actual).count();
    let [wanted, found] = [&expected, &actual].map(|text| text.lines().nth(same).unwrap_or("(the end)"));
    assert!(expected == actual, "{}:{}\nexpected: {wanted}\n   found: {found}", expected_path.display(), same + 1);
}

/// What the RUN lines of a test write.
fn transcript(program: &str, test: &str) -> String {
    let (folder, mut transcript) = (tempfile::tempdir().unwrap(), String::new());
    for part in format!("{STANDARD_INPUT}\n{test}").split("\n;--- ") {
        let (name, text) = part.split_once('\n').unwrap_or((part, ""));
        fs::write(folder.path().join(name), text).unwrap();
    }
    for arguments in test.lines().filter_map(|line| line.strip_prefix("; RUN: ")) {
        let input = File::open(folder.path().join(STANDARD_INPUT)).unwrap();
        let run = Command::new(program)
            .args(arguments.split_whitespace())
            .current_dir(&folder)
            .stdin(input)
            .output()
            .unwrap();
        let [output, messages] = [run.stdout, run.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(matches!(run.status.code(), Some(0 | 1)), "{arguments}: {}\n{messages}", run.status);

        transcript += &format!("{}; RUN: {arguments}\n", if transcript.is_empty() { "" } else { "\n" });
        transcript.extend(messages.lines().map(|line| format!("; {line}\n")));
        if !output.is_empty() {
            checked(&read(&output));
            transcript += &output;
        }
    }
    transcript
}
