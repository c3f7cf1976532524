//! The `ir-clone` program as a library, so that a tool of your own has its commands beside your passes.
//!
//! ```no_run
//! use ir_clone::cli::{Pass, Tool};
//!
//! fn main() -> std::process::ExitCode {
//!     let hide = Pass::new("hide", "Make functions internal", |module, job| {
//!         for function in job.functions() {
//!             module.global_mut(function).make_internal();
//!             job.did(module.global(function), "made internal");
//!         }
//!         Ok(())
//!     });
//!     Tool::new("my-tool").pass(hide).main()
//! }
//! ```
//!
//! `my-tool hide in.ll --match 'detail::*'` then works, as do `my-tool run in.bc --passes 'hide -f f; inline'` and
//! `my-tool wrap --passes 'hide -f f' -- clang -c f.c`.

mod bisect;
mod cleanup;
mod commands;
mod differences;
mod driver;
mod files;
mod filter;
mod growth;
mod hunks;
mod input;
mod interrupt;
mod io;
mod names;
mod on_text;
mod option;
mod part_files;
mod pass;
mod printing;
mod progress;
mod report;
mod response_files;
mod signatures;
mod step;
mod summary;
mod tool;
mod wrap;

use std::fs::File;
use std::io::Write;
use std::path::Path;

pub use on_text::RunError;
pub use pass::{Job, Pass};
pub use tool::Tool;

/// Writes lines to standard error in one call, with control characters escaped. A closed stream is not an error.
fn say(lines: impl std::fmt::Display) {
    say_to(std::io::stderr(), lines);
}

/// Like [`say`], but adds the lines to a file if one is given and can be opened.
fn log(file: Option<&Path>, lines: impl std::fmt::Display) {
    match file.and_then(|file| File::options().append(true).open(file).ok()) {
        Some(file) => say_to(file, lines),
        None => say(lines),
    }
}

fn say_to(mut stream: impl Write, lines: impl std::fmt::Display) {
    let line = |line: &str| line.split('\t').map(|part| names::escaped(part.as_bytes())).collect::<Vec<_>>().join("\t");
    let text: String = lines.to_string().split('\n').map(|text| line(text) + "\n").collect();
    _ = stream.write_all(text.as_bytes());
}

/// Like [`say`], but writes nothing for an empty list.
fn say_lines(lines: &[String]) {
    if !lines.is_empty() {
        say(lines.join("\n"));
    }
}

/// An error for flags that cannot go together, which ends the program with status 2.
fn bad_usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).into()
}
