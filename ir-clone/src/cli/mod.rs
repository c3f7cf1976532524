//! The commands of the `ir-clone` program, which parse flags and call the library.

mod commands;
mod files;
mod filter;
mod growth;
mod input;
mod progress;
mod run;
mod signatures;
mod summary;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use commands::Command;

/// Copies, specialises and inlines the functions of an LLVM .ll file, and changes their signatures.
#[derive(Parser)]
#[command(
    name = "ir-clone",
    version,
    after_help = "Exit status: 0 when done, 1 for bad input or a refusal, 2 for bad usage."
)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

/// Writes a line to standard error. If nobody reads that any more, the work still goes on.
fn say(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Err(error) = Program::parse().command.run() else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    say(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

/// An error for flags that cannot go together, which ends the program with status 2.
fn bad_usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}
