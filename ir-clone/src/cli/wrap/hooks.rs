//! The build's tools run this program again, in the place of a compiler or a linker. They choose its arguments, so it
//! tells its role from the path by which it was started.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::cli::printing::PrintArgs;
use crate::cli::report::Reporting;
use crate::cli::step::Passes;
use crate::cli::tool::Tool;
use crate::cli::wrap::transformer::{Options, Transformer};
use crate::cli::wrap::{cargo, clang, process};

/// The variable that holds the flags of `wrap` for its hooks, as JSON.
const SETTINGS: &str = "IR_CLONE_WRAP";

/// A role that lasts for a whole build. `wrap` has by then become cargo or ccache and cannot remove files, so the path
/// is the program's own, with `./` repeated in it.
#[derive(Clone, Copy)]
pub enum BuildHook {
    RustcWrapper = 1,
    Rustdoc,
    CcachePrefix,
}

impl BuildHook {
    pub fn path(self) -> Result<PathBuf> {
        let program = env::current_exe()?;
        let name = program.file_name().context("this program has no name")?;
        Ok(program.with_file_name("./".repeat(self as usize)).join(name))
    }
}

/// A role whose caller looks at the program's name. The path is a symbolic link, `SCRATCH/ROLE/NAME`, and the scratch
/// folder holds what the hook needs.
#[derive(Clone, Copy)]
pub enum LinkHook {
    Rustc,
    Linker,
    Environment,
}

impl LinkHook {
    fn folder(self) -> &'static str {
        match self {
            Self::Rustc => "rustc-hook",
            Self::Linker => "linker-hook",
            Self::Environment => "environment-hook",
        }
    }

    pub fn create(self, scratch: &Path, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = scratch.join(self.folder());
        let link = folder.join(name);
        std::fs::create_dir_all(folder)?;
        let made = cfg_select! {
            unix => std::os::unix::fs::symlink(env::current_exe()?, &link),
            _ => std::fs::hard_link(env::current_exe()?, &link),
        };
        made.with_context(|| format!("cannot make {}", link.display()))?;
        Ok(link)
    }

    /// The scratch folder, if `path` is such a link.
    fn scratch_of(self, path: &Path) -> Option<&Path> {
        let folder = path.parent().filter(|folder| folder.ends_with(self.folder()))?;
        folder.parent().filter(|scratch| process::is_scratch(scratch))
    }
}

/// If the program was started as a hook, does that hook's work.
pub fn run(tool: &Tool) -> Option<Result<ExitCode>> {
    let mut args = env::args_os();
    let path = args.next()?;
    let args: Vec<OsString> = args.collect();
    if let Some(scratch) = LinkHook::Rustc.scratch_of(path.as_ref()) {
        return Some(cargo::rustc::run_as_rustc(tool, scratch, &args));
    } else if let Some(scratch) = LinkHook::Linker.scratch_of(path.as_ref()) {
        return Some(cargo::linker::run(tool, scratch, args));
    } else if let Some(scratch) = LinkHook::Environment.scratch_of(path.as_ref()) {
        return Some(clang::environment::record(scratch).map(|()| ExitCode::SUCCESS));
    }
    env::var_os(SETTINGS)?;
    let is = |hook: BuildHook| hook.path().is_ok_and(|own| own.as_os_str() == path);
    if is(BuildHook::RustcWrapper) {
        Some(cargo::rustc::run_as_wrapper(tool, &args))
    } else if is(BuildHook::Rustdoc) {
        Some(cargo::rustdoc::run(&args))
    } else if is(BuildHook::CcachePrefix) {
        let (compiler, args) = args.split_first()?;
        Some(run_as_prefix(tool, compiler, args))
    } else {
        None
    }
}

fn run_as_prefix(tool: &Tool, compiler: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    clang::run(&Settings::inherited()?.transformer(tool)?, compiler, args)
}

/// Becomes `command`, whose hooks are to run these steps. Signals then reach it as they do without `wrap`.
pub fn hand_over(transformer: &Transformer, mut command: Command) -> Result<ExitCode> {
    let Options { passes, after_optimizer, save_temps, reporting, printing } = &transformer.options;
    let path = |path: &Option<PathBuf>| serde_json::to_value(path);
    let settings = json!({
        "passes": passes.passes,
        "after_optimizer": after_optimizer,
        "save_temps": path(save_temps)?,
        "report": path(&reporting.report)?,
        "verbose": reporting.verbose,
        "print_after": printing.print_after,
        "print_changed": printing.print_changed,
        "folder": path(&Some(env::current_dir()?))?,
        // Both tools store what a compiler prints, and would repeat the lines of `-v` in later builds.
        "log": (reporting.verbose || printing.is_any()).then(process::share_stderr),
    });
    process::exec(command.env(SETTINGS, settings.to_string()))
}

/// The flags of `wrap`, as a hook inherits them.
pub struct Settings(Value);

impl Settings {
    pub fn inherited() -> Result<Self> {
        let read = || anyhow::Ok(Self(serde_json::from_str(&env::var(SETTINGS)?)?));
        read().with_context(|| format!("cannot read the variable {SETTINGS}, which `wrap` has set"))
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        self.0[key].as_str().map(PathBuf::from)
    }

    pub fn is_after_optimizer(&self) -> bool {
        self.0["after_optimizer"] == true
    }

    /// Runs `work` in the folder that `wrap` started in, which the paths in its flags are relative to.
    pub fn with_transformer<T>(&self, tool: &Tool, work: impl FnOnce(&Transformer) -> Result<T>) -> Result<T> {
        let enter =
            |folder: &Path| env::set_current_dir(folder).with_context(|| format!("cannot enter {}", folder.display()));
        let own_folder = env::current_dir()?;
        enter(&self.path("folder").context("`wrap` names no folder")?)?;
        let result = self.transformer(tool).and_then(|transformer| work(&transformer));
        enter(&own_folder)?;
        result
    }

    fn transformer(&self, tool: &Tool) -> Result<Transformer> {
        let options = Options {
            passes: Passes { passes: serde_json::from_value(self.0["passes"].clone())? },
            after_optimizer: self.is_after_optimizer(),
            save_temps: self.path("save_temps"),
            reporting: Reporting { verbose: self.0["verbose"] == true, quiet: false, report: self.path("report") },
            printing: PrintArgs {
                print_after: serde_json::from_value(self.0["print_after"].clone())?,
                print_changed: self.0["print_changed"] == true,
            },
        };
        let mut transformer = Transformer::new(tool, options)?;
        transformer.log_to(self.path("log"));
        Ok(transformer)
    }
}
