//! `wrap` around cargo. Cargo and rustc call back into this program through symbolic links in a scratch folder, which
//! also holds the settings.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cli::report::Reporting;
use crate::cli::step::Passes;
use crate::cli::tool::Tool;
use crate::cli::wrap::{Transformer, linker, process, rustc};
use crate::cli::{files, say};

/// The variable that names the scratch folder.
const FOLDER: &str = "IR_CLONE_WRAP";
/// The variable that holds the user's own wrapper of rustc.
pub const NEXT_WRAPPER: &str = "IR_CLONE_RUSTC_WRAPPER";
/// The variable that changes whenever the passes may do something else. Cargo is told that what it links depends on it.
pub const STAMP: &str = "IR_CLONE_PASSES";
/// The file in the scratch folder that collects the output of `-v`, since rustc hides what a linker prints.
pub const MESSAGES: &str = "messages";
const SETTINGS: &str = "settings.json";
const WRAPPER: &str = "rustc-wrapper";

pub fn run(transformer: &Transformer, cargo: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let outer_wrapper = env::var_os(FOLDER).map(|outer| Path::new(&outer).join(WRAPPER).into_os_string());
    let is_nested = outer_wrapper.is_some() && outer_wrapper == env::var_os("RUSTC_WRAPPER");
    ensure!(!is_nested, "`wrap` is around this cargo already; give all the passes to one");
    let scratch = process::scratch()?;
    let folder = scratch.path();
    let Reporting { verbose, quiet, report } = &transformer.reporting;
    let settings = json!({
        "passes": transformer.passes.passes, "verbose": verbose, "quiet": quiet,
        "report": serde_json::to_value(report)?, "folder": serde_json::to_value(env::current_dir()?)?,
    });
    fs::write(folder.join(SETTINGS), settings.to_string())?;
    link_to_self(&folder.join(WRAPPER))?;

    let mut command = Command::new(cargo);
    command.args(args).env(FOLDER, folder).env(STAMP, stamp(transformer)?).env("RUSTC_WRAPPER", folder.join(WRAPPER));
    let next = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"].into_iter().find_map(env::var_os);
    // The wrapper changes the output of `rustc -vV`, so cargo must neither read that from its cache nor store it there.
    command.env(NEXT_WRAPPER, next.unwrap_or_default()).env("CARGO_CACHE_RUSTC_INFO", "0");
    let status = process::status(&mut command)?;
    if let Ok(messages) = fs::read_to_string(folder.join(MESSAGES)) {
        say(messages.trim_end());
    }
    Ok(process::exit_code(status))
}

/// A hash of the passes, of the files that they read, and of the program that has them.
fn stamp(transformer: &Transformer) -> Result<String> {
    let program = fs::metadata(env::current_exe()?)?;
    let mut hasher = DefaultHasher::new();
    (&transformer.passes.passes, program.len(), program.modified()?).hash(&mut hasher);
    for path in transformer.pipeline.inputs() {
        files::read(path)?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

pub fn link_to_self(link: &Path) -> Result<()> {
    cfg_select! {
        unix => Ok(std::os::unix::fs::symlink(env::current_exe()?, link)?),
        _ => anyhow::bail!("cannot make {}: `wrap` around cargo needs a Unix system", link.display()),
    }
}

/// If the program was started through one of the links, acts as that wrapper or linker.
pub fn run_as_hook(tool: &Tool) -> Option<Result<ExitCode>> {
    let folder = PathBuf::from(env::var_os(FOLDER)?);
    let mut args = env::args_os();
    let link = PathBuf::from(args.next()?);
    let is_wrapper = link.strip_prefix(&folder).ok()? == Path::new(WRAPPER);
    let args: Vec<_> = args.collect();
    Some(if is_wrapper { rustc::run(&folder, &args) } else { run_as_linker(tool, &folder, args) })
}

fn run_as_linker(tool: &Tool, folder: &Path, args: Vec<OsString>) -> Result<ExitCode> {
    let path = folder.join(SETTINGS);
    let settings: Value = serde_json::from_slice(&fs::read(&path)?)?;
    let users_folder = settings["folder"].as_str().with_context(|| format!("{} is damaged", path.display()))?;
    let passes = Passes { passes: serde_json::from_value(settings["passes"].clone())? };
    let report = settings["report"].as_str().map(PathBuf::from);
    let reporting = Reporting { verbose: settings["verbose"] == true, quiet: settings["quiet"] == true, report };
    // Paths in the passes are relative to the user's folder, and paths in the arguments to rustc's.
    let rustcs_folder = env::current_dir()?;
    env::set_current_dir(users_folder).with_context(|| format!("cannot enter {users_folder}"))?;
    linker::run(&Transformer::new(tool, passes, reporting)?, folder, &rustcs_folder, args)
}
