//! The part `suite`: regression files from outside the project, of which LLVM 22 accepts some and rejects the others.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, TempDir, cmd};

use super::checks::Check;
use super::judge::{Judge, clang_as_opt};
use super::parts::{Extent, clang_of_release, for_commands};
use super::process::{self, tool};
use super::runner::{Batch, Runner};
use super::{every_nth, find_files};
use crate::parallel;

const NEWEST_RELEASE: u32 = 23;

/// One file in this many may fail a check of printing or of a transform. A sample is too small to be allowed any.
const FILES_PER_TOLERATED_FAILURE: usize = 1000;

pub struct Suite {
    root: PathBuf,
    /// Holds the files of an archive, and those that the newest clang writes.
    scratch: TempDir,
}

impl Suite {
    /// `path` is a folder or an archive.
    pub fn open(path: &Path) -> Result<Self> {
        ensure!(path.exists(), "there is no suite at {}", path.display());
        let shell = Shell::new()?;
        let scratch = shell.create_temp_dir()?;
        let mut root = path.to_owned();
        if path.is_file() {
            root = scratch.path().to_owned();
            cmd!(shell, "tar -C {root} -xf {path}").quiet().run()?;
        }
        for folder in ["valid", "invalid"] {
            ensure!(root.join(folder).is_dir(), "the suite at {} has no folder `{folder}`", path.display());
        }
        Ok(Self { root, scratch })
    }

    pub fn check(&self, runner: &mut Runner, extent: &Extent) -> Result<()> {
        let valid = find_files(&self.root.join("valid"), &["ll"])?;
        let sample = every_nth(&valid, extent.file_stride);
        // These two need no LLVM and are quick, so even a sample runs them on every file.
        runner.run(&Batch::new("suite", find_files(&self.root.join("invalid"), &["ll"])?), &[Check::Rejects])?;
        runner.run(&Batch::new("suite", valid), &[Check::Accepts])?;

        let mut checks = vec![Check::Text, Check::SplitValid];
        checks.extend(for_commands(Check::Valid, &extent.commands()));
        runner.run(&tolerant_batch("suite", sample.clone()), &checks)?;
        runner.run(&tolerant_batch("suite", with_readable_bitcode(&sample)?), &[Check::Bitcode])?;
        runner.run(&Batch::new("suite", sample.clone()), &[Check::Links])?;

        let clang = clang_of_release(NEWEST_RELEASE)?;
        let name = format!("suite from clang {NEWEST_RELEASE}");
        let batch = tolerant_batch(&name, self.respell(&sample, &clang)?);
        runner.run(&Batch { judge: Judge::Clang(clang), ..batch }, &[Check::Text])
    }

    /// Copies of the files that a clang takes with no complaint, in that clang's spelling.
    fn respell(&self, files: &[PathBuf], clang: &Path) -> Result<Vec<PathBuf>> {
        let copies = parallel::map(files, |file| -> Result<Option<PathBuf>> {
            let mut command = clang_as_opt(clang, "-S");
            let output = process::output(command.arg("-fverify-intermediate-code"), &fs::read(file)?)?;
            if !output.status.success() || !output.stderr.is_empty() {
                return Ok(None);
            }
            let copy = self.scratch.path().join("respelled").join(file.strip_prefix(&self.root)?);
            Shell::new()?.write_file(&copy, output.stdout)?;
            Ok(Some(copy))
        });
        copies.into_iter().filter_map(Result::transpose).collect()
    }
}

fn tolerant_batch(name: &str, files: Vec<PathBuf>) -> Batch {
    Batch { tolerated_failures: files.len() / FILES_PER_TOLERATED_FAILURE, ..Batch::new(name, files) }
}

/// LLVM spoils some old data layouts of PowerPC as it upgrades them, and then cannot read its own bitcode of the file.
fn with_readable_bitcode(files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut readable = Vec::new();
    for file in files {
        let source = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        if String::from_utf8_lossy(&source).lines().any(|line| line.starts_with("target triple = \"powerpc64")) {
            let bitcode = Judge::Llvm22.assemble(&source)?;
            if !process::output(tool("opt-22").arg("-disable-output"), &bitcode)?.status.success() {
                continue;
            }
        }
        readable.push(file.clone());
    }
    Ok(readable)
}
