//! Development tasks. Builds without ir-core, so stale generated code never blocks `regen`.

mod conform;
mod corpus;
mod csmith;
mod parallel;
mod tables;
mod wrapped;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Context;
use clap::Parser;
use ir_regen::__private::regen_ir_core;
use ir_regen::Mode;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the enums, dispatch, builder methods and docs/instructions.md from the annotations
    Regen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Write the tables of intrinsics, targets and library routines from the installed LLVM
    Tables {
        /// Write nothing, and fail if a table differs from what LLVM says
        #[arg(long)]
        check: bool,
        /// The clang of the newest release, for the intrinsics that it adds or changes
        #[arg(long, value_name = "CLANG")]
        newer: Option<PathBuf>,
    },
    /// List the attributes, intrinsics, debug-info fields and other names that a clang knows and the tables lack
    Missing {
        /// It must use a shared libLLVM
        clang: PathBuf,
    },
    /// Compile Lua, a C++ program, SQLite and a Rust program to whole-program LLVM 22 IR
    Corpus(corpus::Options),
    /// Measure time and memory beside LLVM 22, or how they grow with the input
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Hold the program against LLVM: what it reads, writes, accepts and refuses, and how its results run
    Conform(conform::Options),
    /// Put random C programs through random sequences of transforms, and compare what they print
    Csmith(csmith::Options),
    /// Build small programs with and without `wrap`, over many flags and targets, and compare all that clang leaves
    Wrapped(wrapped::Options),
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Builds packages with optimisation, and returns the folder that has their programs.
fn build_release(packages: &[&str]) -> anyhow::Result<PathBuf> {
    let shell = Shell::new()?;
    shell.change_dir(workspace_root());
    let packages = packages.iter().flat_map(|package| ["--package", package]);
    cmd!(shell, "cargo build --release {packages...}").quiet().run()?;
    let xtask = env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is not in cargo's target folder")?.join("release"))
}

/// The `ir-clone` that a task is to check.
fn given_or_built(program: Option<&Path>) -> anyhow::Result<PathBuf> {
    match program {
        Some(program) => Ok(std::path::absolute(program)?),
        None => Ok(build_release(&["ir-clone"])?.join("ir-clone")),
    }
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Regen { check } => {
            regen_ir_core(workspace_root(), if check { Mode::Check } else { Mode::Write })?;
        }
        Task::Tables { check, newer } => tables::sync(if check { Mode::Check } else { Mode::Write }, newer.as_deref())?,
        Task::Missing { clang } => tables::list_missing(&clang)?,
        Task::Corpus(options) => corpus::run(&options)?,
        Task::Conform(options) => conform::run(&options)?,
        Task::Bench { args } => {
            let bench = build_release(&["ir-bench", "ir-clone"])?.join("ir-bench");
            if !Command::new(bench).args(args).status()?.success() {
                return Ok(ExitCode::FAILURE);
            }
        }
        Task::Wrapped(options) => wrapped::run(&options)?,
        Task::Csmith(options) => csmith::check(&options)?,
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn generated_files_are_current() {
    if let Err(error) = regen_ir_core(workspace_root(), Mode::Check) {
        panic!("{error}");
    }
}
