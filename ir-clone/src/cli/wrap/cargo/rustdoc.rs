//! The hook that stands for rustdoc. That runs rustc for doctests with no wrapper, but passes on its `-C` options.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::cli::wrap::cargo::flags::RustcFlags;
use crate::cli::wrap::cargo::linker::{self, Linked};
use crate::cli::wrap::cargo::stop::Stop;
use crate::cli::wrap::cargo::{USERS_RUSTC, USERS_RUSTDOC, variable};
use crate::cli::wrap::process;

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let mut rustdoc = Command::new(variable(USERS_RUSTDOC)?);
    rustdoc.args(args);
    let mut flags = RustcFlags::new(args)?;
    if !flags.has("--test") {
        return process::exec(&mut rustdoc);
    }
    flags.check_target()?;
    // That is the type of the crate whose docs these are. Each doctest is a program.
    flags.0.retain(|flag| !flag.starts_with("--crate-type="));
    // rustdoc cannot be made to run rustc again, so it stops early only where it must.
    let stop = if flags.has_whole_program_lto() { Stop::BeforeLto } else { Stop::Never };
    let scratch = process::scratch()?;
    let hook = linker::install(scratch.path(), Linked::Doctests, stop, &variable(USERS_RUSTC)?, &flags)?;
    if !flags.is_on("-Csave-temps") {
        // That flag also makes rustdoc keep its temporary folders.
        rustdoc.env("TMPDIR", scratch.path());
    }
    process::status(rustdoc.arg("-Csave-temps").arg(hook).args(stop.flags(&flags))).map(process::exit_code)
}
