//! Tests that are `.ll` files: commands to run, and a file beside each with what they must write.
//!
//! | Line | Meaning |
//! |---|---|
//! | `; RUN: ARGUMENTS` | Runs the program with the file as standard input. It must exit with 0 |
//! | `; RUN: not ARGUMENTS` | The same, but it must exit with 1 |
//! | `;--- NAME` | Ends that input and starts another file, which the arguments can name |
//! | `; UNLIKE LLVM: @NAME... REASON` | Why a clean-up pass leaves these globals otherwise than LLVM's pass does |
//!
//! `NAME.expected` has the messages and the output of each run, and `BLESS=1` writes it anew. Every output must be a
//! valid module, and goes through [`checked`].

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::checked::{checked, read};

const STANDARD_INPUT: &str = "stdin";
const RUN: &str = "; RUN: ";

/// One `.ll` file of tests/filetests.
pub struct FileTest {
    /// The path from tests/filetests, with no extension.
    pub name: String,
    path: PathBuf,
}

impl FileTest {
    /// Every test, sorted. An `.expected` file with no `.ll` file counts too, and fails.
    pub fn all() -> Vec<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests");
        let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files = entries(&root).flat_map(|folder| entries(&folder));
        let paths: BTreeSet<PathBuf> = files.map(|path| path.with_extension("ll")).collect();
        assert!(!paths.is_empty(), "there are no tests in {}", root.display());
        let name = |path: &Path| path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        paths.into_iter().map(|path| Self { name: name(&path), path }).collect()
    }

    /// The text of the `.ll` file.
    pub fn source(&self) -> String {
        fs::read_to_string(&self.path).unwrap_or_else(|error| panic!("{}: {error}", self.path.display()))
    }

    /// The arguments of each run, with what it is expected to write. Its messages are comments before its output.
    pub fn expected_runs(&self) -> Vec<(String, String)> {
        let expected = fs::read_to_string(self.path.with_extension("expected")).unwrap();
        let runs = expected.split(RUN).skip(1).map(|run| run.split_once('\n').unwrap());
        runs.map(|(arguments, written)| (arguments.into(), written.into())).collect()
    }

    /// Runs `program` as the RUN lines say, and panics if a status or what is written is not as expected.
    pub fn run(&self, program: &str) {
        let actual = self.transcript(program);
        assert!(!actual.is_empty(), "{} has no RUN line", self.name);
        let expected_path = self.path.with_extension("expected");
        if std::env::var_os("BLESS").is_some() {
            return fs::write(expected_path, actual).unwrap();
        }
        let expected = fs::read_to_string(&expected_path).unwrap_or_default();
        let same = expected.lines().zip(actual.lines()).take_while(|(expected, actual)| expected == actual).count();
        let [wanted, found] = [&expected, &actual].map(|text| text.lines().nth(same).unwrap_or("(the end)"));
        assert!(
            expected == actual,
            "{}:{}\nexpected: {wanted}\n   found: {found}\nif the new output is right, run with BLESS=1",
            expected_path.display(),
            same + 1
        );
    }

    /// What the RUN lines write.
    fn transcript(&self, program: &str) -> String {
        let source = self.source();
        let folder = tempfile::tempdir().unwrap();
        for part in format!("{STANDARD_INPUT}\n{source}").split("\n;--- ") {
            let (name, text) = part.split_once('\n').unwrap_or((part, ""));
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut runs = Vec::new();
        for line in source.lines().filter_map(|line| line.strip_prefix(RUN)) {
            let (arguments, status) = match line.strip_prefix("not ") {
                Some(arguments) => (arguments, 1),
                None => (line, 0),
            };
            let input = File::open(folder.path().join(STANDARD_INPUT)).unwrap();
            let mut command = Command::new(program);
            let run = command.args(arguments.split_whitespace()).current_dir(&folder).stdin(input).output().unwrap();
            let [output, messages] = [run.stdout, run.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            assert!(run.status.code() == Some(status), "{}: `{line}` ends with {}\n{messages}", self.name, run.status);
            if !output.is_empty() {
                checked(&read(&output));
            }
            let comments: String = messages.lines().map(|line| format!("; {line}\n")).collect();
            runs.push(format!("{RUN}{line}\n{comments}{output}"));
        }
        runs.join("\n")
    }
}
