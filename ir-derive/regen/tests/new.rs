//! `ir-regen new`. `.ci/tutorial` builds and runs what it writes.

use std::fs;
use std::path::Path;
use std::process::Command;

use ir_regen::{Generator, Mode};

/// The exit status, and what it said.
fn run(folder: &Path, args: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_ir-regen")).args(args).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn it_writes_a_crate_whose_generated_code_is_current() {
    let folder = tempfile::tempdir().unwrap();
    let url = r#"file:///a "b"\{{name}}"#;
    assert_eq!(run(folder.path(), &["new", "my-rt", "--git", url]).0, Some(0));

    let read = |file: &str| fs::read_to_string(folder.path().join("my-rt").join(file)).unwrap();
    Generator::new(folder.path().join("my-rt")).run(Mode::Check).unwrap();
    assert!(read("src/generated.rs").contains("fn my_rt_mul_add"));
    assert!(read("tests/instructions.rs").contains("use my_rt::MyRtBuilder;"));
    let manifest: toml_edit::DocumentMut = read("Cargo.toml").parse().unwrap();
    assert_eq!(manifest["dependencies"]["ir-core"]["git"].as_str(), Some(url));
}

#[test]
fn a_refusal_says_why_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("full/src")).unwrap();
    for (args, status, reason) in [
        (&["new", "full"][..], 1, "full is not empty"),
        (&["new", "9 lives"], 1, "cannot name a crate"),
        (&["new", "loop"], 1, "is a keyword"),
        (&["new", "xtask"], 1, "a crate that yours needs"),
        (&["new", "dsp", "--path", "full"], 1, "full has no ir-core"),
        (&["new"], 2, "usage:"),
    ] {
        let (code, said) = run(folder.path(), args);
        assert!(code == Some(status) && said.contains(reason), "{args:?}: {said}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "{args:?}");
    }
}
