//! `wrap` around cargo, which runs this program as its wrapper of [`rustc`].
//!
//! rustc compiles each crate as it always does, but keeps the bitcode of each codegen unit. The steps run on that. If
//! they change some, rustc's own [`lld`] compiles it with the crate's [`flags`], and the new [`objects`] take the place
//! of rustc's: in the [`archive`] of a library, or on the way to the [`linker`]. So cargo caches the result, and an
//! unchanged crate is rustc's own work. An optimised program is made to [`stop`] early, and [`lto`] and [`incremental`]
//! compilation each need a little more.

mod archive;
mod config;
mod flags;
mod incremental;
pub mod linker;
mod lld;
mod lto;
mod objects;
mod out_dir;
pub mod rustc;
pub mod rustdoc;
mod stop;

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::cli::wrap::cargo::config::CargoConfig;
use crate::cli::wrap::hooks::{self, BuildHook};
use crate::cli::wrap::process;
use crate::cli::wrap::transformer::Transformer;

/// The variable that changes whenever the steps may do something else. Cargo is told that each crate depends on it.
const STAMP: &str = "IR_CLONE_STAMP";
/// The variable that is not empty if cargo was given a target, so that a crate with none only runs during the build.
const HAS_TARGET: &str = "IR_CLONE_HAS_TARGET";
/// The variables that name the programs that cargo would have run. The wrapper may be empty.
const USERS_WRAPPER: &str = "IR_CLONE_RUSTC_WRAPPER";
const USERS_RUSTC: &str = "IR_CLONE_RUSTC";
const USERS_RUSTDOC: &str = "IR_CLONE_RUSTDOC";

/// Older releases name their temporary files otherwise, and their lld cannot stop after optimising.
const OLDEST_MINOR_VERSION: u32 = 90;

pub fn run(transformer: &Transformer, cargo: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let is_supported = cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")));
    ensure!(is_supported, "`wrap` around cargo needs Linux, on x86-64 or AArch64");
    let config = CargoConfig::read(args)?;
    let wrapper = config.program("rustc-wrapper")?.unwrap_or_default();
    let is_nested = env::var_os(STAMP).is_some() && process::contains(wrapper.as_encoded_bytes(), "/./");
    ensure!(!is_nested, "`wrap` is around this cargo already; give all the passes to one");
    check_version(cargo, args)?;

    let has_target = if config.has_target() { "target" } else { "" };
    let mut command = Command::new(cargo);
    command.args(args).env(STAMP, transformer.stamp()? + has_target).env(HAS_TARGET, has_target);
    command.env("RUSTC_WRAPPER", BuildHook::RustcWrapper.path()?).env(USERS_WRAPPER, &wrapper);
    command.env("RUSTDOC", BuildHook::Rustdoc.path()?);
    command.env(USERS_RUSTDOC, config.program("rustdoc")?.unwrap_or("rustdoc".into()));
    command.env(USERS_RUSTC, config.program("rustc")?.unwrap_or("rustc".into()));
    if !wrapper.is_empty() {
        // Cargo's cache of rustc's answers would not notice a change of that program.
        command.env("CARGO_CACHE_RUSTC_INFO", "0");
    }
    hooks::hand_over(transformer, command)
}

fn check_version(cargo: &OsStr, args: &[OsString]) -> Result<()> {
    let toolchain = args.first().filter(|arg| arg.as_encoded_bytes().starts_with(b"+"));
    let answer = process::output(Command::new(cargo).args(toolchain).arg("-V"))?;
    let version = String::from_utf8_lossy(if answer.status.success() { &answer.stdout } else { &answer.stderr });
    let minor = version.strip_prefix("cargo 1.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    let minor = minor.with_context(|| format!("cannot tell the version of cargo: {}", version.trim_end()))?;
    ensure!(
        minor >= OLDEST_MINOR_VERSION,
        "`wrap` needs Rust 1.{OLDEST_MINOR_VERSION} or later, and this is 1.{minor}"
    );
    Ok(())
}

/// A variable that [`run`] has set.
fn variable(name: &str) -> Result<OsString> {
    env::var_os(name).with_context(|| format!("the variable {name}, which `wrap` has set, is gone"))
}
