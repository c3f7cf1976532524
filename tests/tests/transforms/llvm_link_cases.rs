//! Each thing that `llvm-link` does, as a case in `fixtures/link`, put through `ir-clone link` as text and as bitcode.
//!
//! A case is `=== NAME`, a line with its [`Verdict`], any lines of `flag FLAG`, `has TEXT` and `lacks TEXT`, and its
//! files. Each of those starts with `--- input`, `--- archive` or `--- thin archive`; an archive is followed by its
//! modules, each a `--- member` or a `--- native member`.
//!
//! `--override`, `--internalize` and ThinLTO's `--import` have no counterpart, and so no case.
#![cfg(feature = "llvm")]

use std::fs;
use std::path::Path;
use std::process::Output;

use ir_tests::linked::compare;
use ir_tests::llvm::{binary_tool, normalize, try_tool};

#[derive(Clone, Copy)]
enum Verdict<'a> {
    /// `same`: both results mean the same, and have and lack what the case says.
    Same,
    /// `differs`: only our result has and lacks what the case says. docs/linking.md has why.
    Differs,
    /// `refused`: by both.
    Refused,
    /// `we refuse WORD`: only we do, with the word in the message.
    WeRefuse(&'a str),
    /// `exits STATUS`: so does our result, and the program that lld links from an object of each module.
    Exits(i32),
    /// `does not link`: neither with us nor with lld.
    DoesNotLink,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Form {
    Text,
    Bitcode,
    Native,
}

struct Case<'a> {
    name: &'a str,
    verdict: Verdict<'a>,
    flags: Vec<&'a str>,
    has: Vec<&'a str>,
    lacks: Vec<&'a str>,
    /// The kind and the text of each.
    files: Vec<(&'a str, &'a str)>,
}

impl<'a> Case<'a> {
    fn parse(text: &'a str) -> Self {
        let mut parts = text.split("\n--- ");
        let mut head = parts.next().unwrap().lines();
        let name = head.next().unwrap();
        let verdict = match head.next().unwrap() {
            "same" => Verdict::Same,
            "differs" => Verdict::Differs,
            "refused" => Verdict::Refused,
            "does not link" => Verdict::DoesNotLink,
            other => match other.strip_prefix("we refuse ") {
                Some(word) => Verdict::WeRefuse(word),
                None => Verdict::Exits(other.strip_prefix("exits ").expect(name).parse().unwrap()),
            },
        };
        let files = parts.map(|file| file.split_once('\n').unwrap_or((file, ""))).collect();
        let mut case = Self { name, verdict, flags: Vec::new(), has: Vec::new(), lacks: Vec::new(), files };
        for line in head {
            match line.split_once(' ') {
                Some(("flag", flag)) => case.flags.push(flag),
                Some(("has", text)) => case.has.push(text),
                Some(("lacks", text)) => case.lacks.push(text),
                _ => panic!("{name}: what is `{line}`?"),
            }
        }
        case
    }

    /// Writes the files, and returns the paths that a linker is given. A member is never text.
    fn write(&self, folder: &Path, form: Form) -> Vec<String> {
        let mut paths: Vec<String> = Vec::new();
        for (index, &(kind, module)) in self.files.iter().enumerate() {
            let path = folder.join(format!("{form:?}{index}")).to_str().unwrap().to_owned();
            let contents = match (kind, form) {
                ("archive", _) => b"!<arch>\n".to_vec(),
                ("thin archive", _) => b"!<thin>\n".to_vec(),
                ("native member", _) | (_, Form::Native) => compile(module),
                ("input", Form::Text) => module.into(),
                ("input" | "member", _) => binary_tool("llvm-as-22", &[], module.as_bytes()),
                _ => panic!("{}: what is `{kind}`?", self.name),
            };
            fs::write(&path, contents).unwrap();
            if kind.ends_with("member") {
                let archive = paths.last().unwrap();
                let is_thin = fs::read(archive).unwrap().starts_with(b"!<thin>");
                binary_tool("llvm-ar-22", &[if is_thin { "qT" } else { "q" }, archive, &path], b"");
            } else {
                paths.push(path);
            }
        }
        paths
    }

    fn check(&self, form: Form) -> Result<(), String> {
        let folder = tempfile::tempdir().unwrap();
        let paths = self.write(folder.path(), form);
        let link = |program, first_args: &[&str]| {
            let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
            result(try_tool(program, &[first_args, &self.flags, &paths].concat(), ""))
        };
        let ours = link(env!("CARGO_BIN_EXE_program"), &["link"]);
        let llvm_link = || link("llvm-link-22", &["-S"]);
        let lld = || run(folder.path(), &self.write(folder.path(), Form::Native));
        match self.verdict {
            Verdict::Same => {
                let theirs = llvm_link()?;
                self.expect_contents(&theirs).map_err(|problem| format!("LLVM's result {problem}"))?;
                let ours = normalize(&ours?);
                compare(&ours, &normalize(&theirs))?;
                self.expect_contents(&ours)
            }
            Verdict::Differs => {
                let is_alike = llvm_link().is_ok_and(|theirs| self.expect_contents(&theirs).is_ok());
                expect(!is_alike, "LLVM does not differ")?;
                self.expect_contents(&normalize(&ours?))
            }
            Verdict::Refused => {
                expect(llvm_link().is_err(), "LLVM links it")?;
                expect(ours.is_err(), "we link it")
            }
            Verdict::WeRefuse(word) => {
                llvm_link()?;
                let message = ours.err().ok_or("we link it")?;
                expect(message.contains(word), &message)
            }
            Verdict::Exits(status) => {
                expect(lld()? == status, "lld's program exits otherwise")?;
                let object = folder.path().join("linked").to_str().unwrap().to_owned();
                fs::write(&object, result_of_compiling(&ours?)?).unwrap();
                let found = run(folder.path(), &[object])?;
                expect(found == status, &format!("our program exits with {found}"))
            }
            Verdict::DoesNotLink => {
                expect(lld().is_err(), "lld links it")?;
                expect(ours.is_err(), "we link it")
            }
        }
    }

    fn expect_contents(&self, module: &str) -> Result<(), String> {
        assert!(self.has.len() + self.lacks.len() > 0, "{}: the case does not say what it is about", self.name);
        self.has.iter().try_for_each(|text| expect(module.contains(text), &format!("lacks `{text}`:\n{module}")))?;
        self.lacks.iter().try_for_each(|text| expect(!module.contains(text), &format!("has `{text}`:\n{module}")))
    }
}

fn expect(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

/// What a tool wrote, or its message if it refused. It must not crash.
fn bytes_or_message(output: Output) -> Result<Vec<u8>, String> {
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(1) => Err(message.into()),
        _ => panic!("{}: {message}", output.status),
    }
}

fn result(output: Output) -> Result<String, String> {
    bytes_or_message(output).map(|text| String::from_utf8(text).unwrap())
}

fn result_of_compiling(module: &str) -> Result<Vec<u8>, String> {
    bytes_or_message(try_tool("clang-22", &["-w", "-c", "-xir", "-", "-o", "-"], module))
}

fn compile(module: &str) -> Vec<u8> {
    result_of_compiling(module).unwrap()
}

/// The exit status of the program that lld makes of objects and archives.
fn run(folder: &Path, inputs: &[String]) -> Result<i32, String> {
    let program = folder.join("program").to_str().unwrap().to_owned();
    let mut args = vec!["-fuse-ld=lld", "-o", &program];
    args.extend(inputs.iter().map(String::as_str));
    result(try_tool("clang-22", &args, ""))?;
    let status = try_tool(&program, &[], "").status;
    status.code().ok_or(status.to_string())
}

fn check_all(fixture: &str) {
    let cases: Vec<Case> = fixture.split("\n=== ").skip(1).map(Case::parse).collect();
    assert!(!cases.is_empty());
    let failure = |case: &Case| {
        let failure_in = |form| case.check(form).err().map(|problem| format!("{} ({form:?}): {problem}", case.name));
        [Form::Text, Form::Bitcode].into_iter().find_map(failure_in)
    };
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {} cases fail:\n=== {}", failures.len(), cases.len(), failures.join("\n=== "));
}

#[test]
fn symbols() {
    check_all(include_str!("../../fixtures/link/symbols.txt"));
}

#[test]
fn comdats() {
    check_all(include_str!("../../fixtures/link/comdats.txt"));
}

#[test]
fn lists() {
    check_all(include_str!("../../fixtures/link/lists.txt"));
}

#[test]
fn types() {
    check_all(include_str!("../../fixtures/link/types.txt"));
}

#[test]
fn module() {
    check_all(include_str!("../../fixtures/link/module.txt"));
}

#[test]
fn debug_info() {
    check_all(include_str!("../../fixtures/link/debug_info.txt"));
}

#[test]
fn archives() {
    check_all(include_str!("../../fixtures/link/archives.txt"));
}
