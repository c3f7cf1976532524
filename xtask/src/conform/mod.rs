//! Holds the `ir-clone` program against LLVM.
//!
//! A *check* ([`Check`]) is one question about one file, and the *judge* is the LLVM that answers it. A *part*
//! ([`Part`]) gathers or compiles a set of files, and runs the checks that suit them. Nothing is skipped: a missing
//! tool or input is an error, and so is a check with no files.

mod checks;
mod judge;
mod libraries;
mod linked;
mod older;
pub mod parts;
pub mod process;
mod runner;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::checks::Check;
use self::judge::Judge;
use self::process::Program;
use self::runner::{Batch, Runner};
use crate::given_or_built;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    task: Task,
    /// The program to check. By default, the release build of ir-clone, which is built first
    #[arg(long, global = true, value_name = "PATH")]
    program: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Run the parts on a sample of their files, in a few minutes
    Sample(parts::Options),
    /// Run the parts on all their files, in up to two hours. This needs Debian's clang 16 as well
    Whole(parts::Options),
    /// `print` loses nothing, and text that LLVM printed comes back line for line
    Text(Files),
    /// LLVM's bitcode is read as the same module, and LLVM reads the same module from the bitcode that is written
    Bitcode(Files),
    /// LLVM accepts what a command writes, with no warning
    Valid(Transform),
    /// As `valid`; and the result builds, exits with 0, and prints NAME.out if that is beside NAME.ll
    Runs(Transform),
    /// `split --parts 8` writes 8 parts that have every function, and LLVM accepts each with no warning
    SplitValid(Files),
    /// As `split-valid`; and the parts build into one program, which is judged as by `runs`
    SplitRuns(Files),
    /// Linked alone, and with a copy whose strong definitions are renamed, it gives what `llvm-link` gives
    Links(Files),
    /// `verify` exits with 0
    Accepts(Files),
    /// `verify` exits with 1 and a message
    Rejects(Files),
}

#[derive(clap::Args)]
struct Files {
    /// A .ll file or a folder of them; for `bitcode`, .bc files too
    path: PathBuf,
    /// Check every Nth file only
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZero<usize>,
    /// Make this clang the judge instead of LLVM 22
    #[arg(long)]
    clang: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Transform {
    #[command(flatten)]
    files: Files,
    /// The command of the program, with its flags
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let program = options.program.as_deref();
    match &options.task {
        Task::Sample(parts) => parts::run(parts, &parts::SAMPLE, program),
        Task::Whole(parts) => parts::run(parts, &parts::WHOLE, program),
        Task::Text(files) => run_one(Check::Text, files, program),
        Task::Bitcode(files) => run_one(Check::Bitcode, files, program),
        Task::Valid(Transform { files, command }) => run_one(Check::Valid(command.clone()), files, program),
        Task::Runs(Transform { files, command }) => run_one(Check::Runs(command.clone()), files, program),
        Task::SplitValid(files) => run_one(Check::SplitValid, files, program),
        Task::SplitRuns(files) => run_one(Check::SplitRuns, files, program),
        Task::Links(files) => run_one(Check::Links, files, program),
        Task::Accepts(files) => run_one(Check::Accepts, files, program),
        Task::Rejects(files) => run_one(Check::Rejects, files, program),
    }
}

fn run_one(check: Check, files: &Files, program: Option<&Path>) -> Result<()> {
    let extensions: &[&str] = if check == Check::Bitcode { &["ll", "bc"] } else { &["ll"] };
    let paths = every_nth(&find_files(&files.path, extensions)?, files.every.get());
    let judge = files.clang.clone().map_or(Judge::Llvm22, Judge::Clang);
    let mut runner = Runner::new(find_or_build(program)?);
    runner.run(&Batch { judge, ..Batch::new(&files.path.to_string_lossy(), paths) }, &[check])?;
    runner.finish()
}

fn find_or_build(program: Option<&Path>) -> Result<Program> {
    Program::at(&given_or_built(program)?)
}

/// The files at or under `root` that have one of these extensions, sorted. Links inside a folder are left out, since
/// packages use them to give one library many names.
fn find_files(root: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if root.is_file() {
        return Ok(vec![root.into()]);
    }
    let mut files = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            let path = entry.path();
            let is_wanted = path.extension().is_some_and(|own| extensions.iter().any(|wanted| own == *wanted));
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if entry.file_type()?.is_file() && is_wanted {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

fn every_nth(files: &[PathBuf], stride: usize) -> Vec<PathBuf> {
    files.iter().step_by(stride).cloned().collect()
}
