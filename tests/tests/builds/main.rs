//! The program among real compilers and linkers. `.ci/builds` has the whole programs, and the manual's recipes.
#![cfg(all(feature = "llvm", unix))]

mod cargo;
mod cargo_settings;
mod clang;
mod dispatchers;
mod instrumentation;
mod lto;
mod state;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder to build in, with a folder of its own for temporary files.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::create_dir(project.0.path().join("tmp")).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.path().join(name)).ok()
    }

    /// Runs a line of the shell, in which `$IR` stands for `ir-clone` and `$WRAP` for `ir-clone wrap`. It must leave
    /// no temporary file, but for one that its error names.
    #[track_caller]
    fn run(&self, line: &str) -> Output {
        let (mut shell, temporary) = (Command::new("sh"), self.0.path().join("tmp"));
        shell.args(["-c", line]).current_dir(self.0.path()).env("TMPDIR", &temporary);
        // The settings for building these tests are not for the projects that they build.
        let settings = ["CARGO_TARGET_DIR", "CARGO_PROFILE_", "CARGO_INCREMENTAL", "RUSTFLAGS"];
        for (name, _) in std::env::vars().filter(|(name, _)| settings.iter().any(|start| name.starts_with(start))) {
            shell.env_remove(name);
        }
        shell.env("IR", env!("CARGO_BIN_EXE_program"));
        let output = shell.env("WRAP", concat!(env!("CARGO_BIN_EXE_program"), " wrap")).output().unwrap();
        for entry in fs::read_dir(temporary).unwrap().map(Result::unwrap) {
            let is_named = String::from_utf8_lossy(&output.stderr).contains(entry.path().to_str().unwrap());
            assert!(is_named && !output.status.success(), "{line} leaves a file behind");
            fs::remove_dir_all(entry.path()).unwrap();
        }
        output
    }

    /// What a line that must fail prints on standard error.
    #[track_caller]
    fn failed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(!output.status.success(), "{line} succeeds");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    /// What a line that must succeed prints, on both streams.
    #[track_caller]
    fn done(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.run(line);
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        assert!(status.success(), "{line}: {status}\n{printed}");
        printed
    }
}
