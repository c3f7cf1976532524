//! The hook that cargo runs as `RUSTC_WRAPPER`. It only adds flags, so the user's stay, wherever they were set.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::cli::files;
use crate::cli::tool::Tool;
use crate::cli::wrap::cargo::flags::RustcFlags;
use crate::cli::wrap::cargo::incremental::Store;
use crate::cli::wrap::cargo::linker::{self, Linked};
use crate::cli::wrap::cargo::objects::Crate;
use crate::cli::wrap::cargo::out_dir::OutDir;
use crate::cli::wrap::cargo::stop::Stop;
use crate::cli::wrap::cargo::{HAS_TARGET, STAMP, USERS_WRAPPER, archive, lto, variable};
use crate::cli::wrap::hooks::{LinkHook, Settings};
use crate::cli::wrap::process;

/// The files in the scratch folder that name the real rustc, and that say that [`LinkHook::Rustc`] has compiled.
const REAL_RUSTC: &str = "rustc";
const COMPILED: &str = "compiled";

/// One call of rustc.
struct Call<'a> {
    /// The user's wrappers, if any, and then rustc.
    programs: &'a [OsString],
    args: &'a [OsString],
    flags: RustcFlags,
}

/// `args` starts with rustc, or with a wrapper of the workspace and then rustc.
pub fn run_as_wrapper(tool: &Tool, args: &[OsString]) -> Result<ExitCode> {
    let count = args.iter().take_while(|arg| !matches!(arg.as_encoded_bytes(), [b'-' | b'@', ..])).count();
    let (programs, args) = args.split_at(count);
    let wrapper = Some(variable(USERS_WRAPPER)?).filter(|wrapper| !wrapper.is_empty());
    let programs: Vec<_> = wrapper.into_iter().chain(programs.iter().cloned()).collect();
    let (rustc, wrappers) = programs.split_last().context("cargo names no compiler")?;
    let call = Call { programs: &programs, args, flags: RustcFlags::new(args)? };
    if args == ["-vV"] {
        return print_version(call.command());
    } else if env::var_os("CARGO_CRATE_NAME").is_none_or(|name| name != call.flags.crate_name()) {
        // Cargo asks what rustc supports, or a build script does.
        return process::exec(&mut call.command());
    }

    let out_dir = OutDir::enter(call.flags.out_dir()?)?;
    let scratch = process::scratch()?;
    let status = if wrappers.is_empty() || !call.generates_code() {
        call.run(tool, scratch.path())
    } else {
        run_behind(wrappers, rustc, args, scratch.path())?.map_or_else(|| call.run(tool, scratch.path()), Ok)
    };
    out_dir.leave(&call.flags);
    status.map(process::exit_code)
}

/// A wrapper may add flags, so the work is done behind it, in the place of rustc. Returns `None` if the wrapper has
/// compiled the crate by itself, as clippy does, so that the work must be done in front of it.
fn run_behind(wrappers: &[OsString], rustc: &OsStr, args: &[OsString], scratch: &Path) -> Result<Option<ExitStatus>> {
    fs::write(scratch.join(REAL_RUSTC), rustc.as_encoded_bytes())?;
    let programs = [wrappers, &[LinkHook::Rustc.create(scratch, "rustc")?.into()]].concat();
    let status = process::status(&mut command(&programs, args))?;
    Ok((!status.success() || scratch.join(COMPILED).exists()).then_some(status))
}

/// The work of [`LinkHook::Rustc`].
pub fn run_as_rustc(tool: &Tool, scratch: &Path, args: &[OsString]) -> Result<ExitCode> {
    let programs = [process::os_string(files::read(&scratch.join(REAL_RUSTC))?)];
    let call = Call { programs: &programs, args, flags: RustcFlags::new(args)? };
    if call.generates_code() {
        fs::write(scratch.join(COMPILED), "")?;
    }
    call.run(tool, scratch).map(process::exit_code)
}

fn command(programs: &[OsString], args: &[OsString]) -> Command {
    let mut command = Command::new(&programs[0]);
    // sccache knows nothing of the steps, and does not restore the bitcode that they need.
    command.args(&programs[1..]).args(args).env("SCCACHE_RECACHE", "1");
    command
}

/// Prints `rustc -vV` with one more line. Cargo hashes that text into each artefact's name, so the crates of a wrapped
/// build and of a plain one never replace each other.
fn print_version(mut rustc: Command) -> Result<ExitCode> {
    let mut answer = process::output(&mut rustc)?;
    answer.stdout.extend(b"ir-clone: wrapped\n");
    process::replay(&answer);
    Ok(process::exit_code(answer.status))
}

impl Call<'_> {
    fn command(&self) -> Command {
        command(self.programs, self.args)
    }

    fn generates_code(&self) -> bool {
        self.flags.has("--crate-name") && self.flags.emits("link") && !self.flags.has("--print")
    }

    fn is_build_tool(&self) -> bool {
        let is_script = self.flags.crate_name().starts_with("build_script_") && env::var_os("CARGO_BIN_NAME").is_none();
        !self.flags.has("--test") && (is_script || self.flags.has_crate_type(&["proc-macro"]))
    }

    fn run(&self, tool: &Tool, scratch: &Path) -> Result<ExitStatus> {
        let flags = &self.flags;
        let rustc = self.programs.last().context("cargo names no compiler")?;
        if !self.generates_code() {
            return process::status(&mut self.command());
        } else if self.is_build_tool() {
            let hook = linker::install(scratch, Linked::BuildTool, Stop::Never, rustc, flags)?;
            return process::status(self.command().arg(hook));
        }
        flags.check_target()?;
        _ = fs::remove_file(archive::plain_copy(&flags.archive("rlib")?));
        let is_for_host = !variable(HAS_TARGET)?.is_empty() && flags.last("--target").is_none();
        let status = if is_for_host {
            process::status(&mut self.command())?
        } else {
            let settings = Settings::inherited()?;
            let stop = Stop::of(flags, settings.is_after_optimizer());
            self.compile(&Crate { tool, settings, rustc: rustc.clone(), flags, stop, scratch })?
        };
        if status.success() && flags.emits("dep-info") {
            let file = flags.out_dir()?.join(format!("{}.d", flags.file_stem()));
            ensure!(file.exists(), "rustc wrote no {}, so cargo would miss a change of the steps", file.display());
            files::append(&file, format!("\n# env-dep:{STAMP}={}\n", variable(STAMP)?.display()).as_bytes())?;
        }
        Ok(status)
    }

    /// Runs rustc, and puts the steps' changes in all that it makes.
    fn compile(&self, krate: &Crate) -> Result<ExitStatus> {
        let flags = &self.flags;
        let stops_early = krate.stop != Stop::Never;
        let mut rustc = self.command();
        rustc.arg("-Csave-temps").args(krate.stop.flags(flags));
        if flags.is_linked() {
            rustc.arg(linker::install(krate.scratch, Linked::Program, krate.stop, &krate.rustc, flags)?);
        }
        if let Some(store) = Store::of(flags, krate.settings.is_after_optimizer())? {
            rustc.arg(process::joined("-Cincremental=", store.rustcs_folder()?));
        } else if flags.has("-Cincremental") {
            rustc.arg(process::joined("-Cincremental=", krate.scratch.join("incremental")));
        }
        // Its messages are held back if it may be run again.
        let printed = if stops_early { process::output(&mut rustc)? } else { process::wait(&mut rustc)? };

        let archives = if printed.status.success() { flags.archives()? } else { Vec::new() };
        let mut is_changed = linker::outcome(krate.scratch);
        if printed.status.success() && is_changed.is_none() {
            let archive = archives.first().filter(|_| !flags.is_linked());
            let archive = archive.with_context(|| {
                format!("cannot transform {}: a wrapper has given rustc another linker", flags.crate_name())
            })?;
            is_changed = Some(krate.transform_objects_of(archive, &flags.file_stem())?);
        }
        if stops_early && is_changed == Some(false) {
            return process::status(&mut self.command());
        }
        process::replay(&printed);
        for path in archives.iter().filter(|_| is_changed == Some(true)) {
            if *path == flags.archive("rlib")? {
                fs::copy(path, archive::plain_copy(path)).with_context(|| format!("cannot copy {}", path.display()))?;
            }
            archive::refresh(path, &flags.file_stem())?;
            if flags.has_whole_program_lto() {
                lto::optimize_archive(krate, path)?;
            }
        }
        Ok(printed.status)
    }
}
