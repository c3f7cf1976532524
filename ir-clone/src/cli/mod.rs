//! The commands of the `ir-clone` program, which parse flags and call the library.

mod bitcode;
mod commands;
mod driver;
mod files;
mod filter;
mod growth;
mod input;
mod io;
mod names;
mod progress;
mod report;
mod signatures;
mod step;
mod summary;
mod tool;

use std::io::Write;

pub use tool::Tool;

/// Writes lines to standard error, in one piece and with nothing that a terminal would act on. If nobody reads that
/// any more, the work still goes on.
fn say(lines: impl std::fmt::Display) {
    let line = |line: &str| line.split('\t').map(|part| names::escaped(part.as_bytes())).collect::<Vec<_>>().join("\t");
    let text: String = lines.to_string().split('\n').map(|text| line(text) + "\n").collect();
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// An error for flags that cannot go together, which ends the program with status 2.
fn bad_usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}
