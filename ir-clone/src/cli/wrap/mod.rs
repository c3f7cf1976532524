//! Running steps inside a build, with no plugin.
//!
//! The compiler is made to write a module's IR, and the steps run on that. If they change nothing, the build gets what
//! the compiler makes by itself. Otherwise the changed IR is compiled with the same settings, or refused.
//!
//! [`clang`] and [`cargo`] do this for each compiler, and [`ccache`] puts a cache in front of clang. Those tools call
//! back into this program through [`hooks`].

mod cargo;
mod ccache;
mod clang;
pub mod hooks;
mod process;
mod transformer;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

pub use transformer::{Options, Transformer};

pub fn run(transformer: &Transformer, program: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    if Path::new(program).file_stem().is_some_and(|name| name == "cargo") {
        return cargo::run(transformer, program, args);
    }
    match process::resolve(program).filter(|file| file.file_stem().is_some_and(|name| name == "ccache")) {
        Some(ccache) => ccache::run(transformer, &ccache, program, args),
        None => clang::run(transformer, program, args),
    }
}
