//! `wrap` around ccache, which runs this program in front of the compiler when it has no result.
//!
//! ccache does not hash such a prefix, so the steps' stamp goes in the name of its namespace, which it does hash.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};

use crate::cli::wrap::hooks::{self, BuildHook};
use crate::cli::wrap::process;
use crate::cli::wrap::transformer::Transformer;

/// `program` leads to the file `ccache`, and may be a link that is named like the compiler.
pub fn run(transformer: &Transformer, ccache: &Path, program: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let config = process::output(Command::new(ccache).arg("--show-config"))?;
    let config = String::from_utf8_lossy(&config.stdout);
    // A line is `(ORIGIN) KEY = VALUE`.
    let setting = |key: &str| config.lines().find_map(|line| Some(line.split_once(&format!(") {key} ="))?.1.trim()));
    let Some(namespace) = setting("namespace") else {
        bail!("cannot read ccache's `namespace`; `wrap` needs ccache 4.4 or later")
    };
    ensure!(
        setting("prefix_command").is_none_or(str::is_empty),
        "ccache has a `prefix_command` already, which would compile without the steps"
    );
    let is_setting = |arg: &OsString| arg.to_str().is_some_and(|arg| arg.contains('=') && !arg.starts_with('-'));
    ensure!(!args.first().is_some_and(is_setting), "under `wrap`, give ccache its settings in a file or a variable");
    let prefix = BuildHook::CcachePrefix.path()?;
    ensure!(
        !prefix.to_string_lossy().contains(' '),
        "ccache cannot run {}, since its path has a space",
        prefix.display()
    );

    let mut command = Command::new(program);
    command.args(args).env("CCACHE_PREFIX", prefix);
    command.env("CCACHE_NAMESPACE", format!("{namespace}+ir-clone-{}", transformer.stamp()?));
    hooks::hand_over(transformer, command)
}
