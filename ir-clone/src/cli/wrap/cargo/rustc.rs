//! The hook that cargo runs as `RUSTC_WRAPPER`. It only adds flags, so the user's stay, wherever they were set.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::cli::files;
use crate::cli::tool::Tool;
use crate::cli::wrap::cargo::flags::RustcFlags;
use crate::cli::wrap::cargo::incremental::Store;
use crate::cli::wrap::cargo::linker::{self, Linked};
use crate::cli::wrap::cargo::objects::{Crate, OBJECT_ENDING, Stop};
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
    } else if std::env::var_os("CARGO_CRATE_NAME").is_none_or(|name| name != call.flags.crate_name()) {
        // Cargo asks what rustc supports, or a build script does.
        return process::exec(&mut call.command());
    }

    let folder = SharedFolder::enter(call.flags.out_dir()?)?;
    let scratch = process::scratch()?;
    let scratch = scratch.path();
    if !wrappers.is_empty() && call.generates_code() {
        // A wrapper may add flags, so the work is done behind it, in the place of rustc.
        fs::write(scratch.join(REAL_RUSTC), rustc.as_encoded_bytes())?;
        let programs = [wrappers, &[LinkHook::Rustc.create(scratch, "rustc")?.into()]].concat();
        let status = process::status(&mut command(&programs, args))?;
        if !status.success() || scratch.join(COMPILED).exists() {
            folder.leave(&call.flags);
            return Ok(process::exit_code(status));
        }
        // Like clippy, it compiles by itself. Then the work is done in front of it.
    }
    let flags = RustcFlags(call.flags.0.clone());
    let code = call.run(tool, scratch);
    folder.leave(&flags);
    code
}

/// The work of [`LinkHook::Rustc`].
pub fn run_as_rustc(tool: &Tool, scratch: &Path, args: &[OsString]) -> Result<ExitCode> {
    let programs = [process::os_string(files::read(&scratch.join(REAL_RUSTC))?)];
    let call = Call { programs: &programs, args, flags: RustcFlags::new(args)? };
    if call.generates_code() {
        fs::write(scratch.join(COMPILED), "")?;
    }
    call.run(tool, scratch)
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
        self.flags.is_on("--crate-name") && self.flags.emits("link") && !self.flags.is_on("--print")
    }

    fn is_build_tool(&self) -> bool {
        let is_script =
            self.flags.crate_name().starts_with("build_script_") && std::env::var_os("CARGO_BIN_NAME").is_none();
        !self.flags.is_on("--test") && (is_script || self.flags.has_crate_type(&["proc-macro"]))
    }

    fn run(self, tool: &Tool, scratch: &Path) -> Result<ExitCode> {
        let rustc = self.programs.last().context("cargo names no compiler")?;
        if !self.generates_code() {
            return process::status(&mut self.command()).map(process::exit_code);
        } else if self.is_build_tool() {
            let hook = linker::install(scratch, Linked::BuildTool, Stop::Never, rustc, &self.flags)?;
            return process::status(self.command().arg(hook)).map(process::exit_code);
        }
        self.flags.check_target()?;
        let stem = self.flags.file_stem();
        let folder = self.flags.out_dir()?;
        _ = fs::remove_file(archive::plain_copy(&folder.join(format!("lib{stem}.rlib"))));
        let has_dep_info = self.flags.emits("dep-info");
        let is_for_host = !variable(HAS_TARGET)?.is_empty() && self.flags.last("--target").is_none();
        let status = if is_for_host {
            process::status(&mut self.command())?
        } else {
            let settings = Settings::inherited()?;
            let stop = Stop::of(&self.flags, settings.is_after_optimizer());
            let krate = Crate { tool, settings, rustc: rustc.clone(), flags: self.flags, stop, scratch };
            compile(&krate, || command(self.programs, self.args))?
        };
        if status.success() && has_dep_info {
            let file = folder.join(format!("{stem}.d"));
            ensure!(file.exists(), "rustc wrote no {}, so cargo would miss a change of the steps", file.display());
            files::append(&file, format!("\n# env-dep:{STAMP}={}\n", variable(STAMP)?.display()).as_bytes())?;
        }
        Ok(process::exit_code(status))
    }
}

/// Runs rustc, and puts the steps' changes in all that it makes.
fn compile(krate: &Crate, plain: impl Fn() -> Command) -> Result<std::process::ExitStatus> {
    let flags = &krate.flags;
    let is_linked = flags.is_on("--test") || flags.has_crate_type(&["bin", "cdylib", "dylib"]);
    let stops_early = krate.stop != Stop::Never;
    let mut rustc = plain();
    rustc.arg("-Csave-temps").args(krate.stop.flags());
    if is_linked {
        rustc.arg(linker::install(krate.scratch, Linked::Program, krate.stop, &krate.rustc, flags)?);
    }
    if let Some(store) = Store::of(flags, krate.settings.is_after_optimizer())? {
        rustc.arg(process::joined("-Cincremental=", store.rustcs_folder()?));
    } else if flags.is_on("-Cincremental") {
        rustc.arg(process::joined("-Cincremental=", krate.scratch.join("incremental")));
    }
    // Its messages are held back if it may be run again.
    let printed = if stops_early { process::output(&mut rustc)? } else { process::wait(&mut rustc)? };

    let mut is_changed = linker::outcome(krate.scratch);
    let mut archives = Vec::new();
    for (kinds, ending) in [(&["lib", "rlib"][..], "rlib"), (&["staticlib"], "a")] {
        if flags.has_crate_type(kinds) && !flags.is_on("--test") && printed.status.success() {
            archives.push(flags.out_dir()?.join(format!("lib{}.{ending}", flags.file_stem())));
        }
    }
    if printed.status.success() && is_changed.is_none() {
        ensure!(!is_linked, "cannot transform {}: a wrapper has given rustc another linker", flags.crate_name());
        let archive =
            archives.first().with_context(|| format!("cannot transform {}, of an unknown type", flags.crate_name()))?;
        is_changed = Some(krate.transform(&own_objects(archive, &flags.file_stem())?)?);
    }
    if stops_early && is_changed == Some(false) {
        return process::status(&mut plain());
    }
    for path in archives.iter().filter(|_| is_changed == Some(true)) {
        if path.extension() == Some(OsStr::new("rlib")) {
            fs::hard_link(path, archive::plain_copy(path))
                .or_else(|_| fs::copy(path, archive::plain_copy(path)).map(drop))?;
        }
        refresh_members(path, &flags.file_stem())?;
        if flags.has_whole_program_lto() {
            lto::optimize_archive(krate, path)?;
        }
    }
    process::replay(&printed);
    Ok(printed.status)
}

/// Runs the steps on a library that rustc has just made.
pub fn transform_archive(krate: &Crate, path: &Path) -> Result<()> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = name.strip_prefix("lib").unwrap_or(&name);
    if krate.transform(&own_objects(path, stem)?)? {
        refresh_members(path, stem)?;
    }
    Ok(())
}

/// The files beside an archive that its own crate's objects came from.
fn own_objects(archive: &Path, stem: &str) -> Result<Vec<PathBuf>> {
    let entries = ir_core::bitcode::archive_entries(File::open(archive)?)?.unwrap_or_default();
    let names = entries.into_iter().map(|entry| entry.name);
    let own = names.filter(|name| name.starts_with(&format!("{stem}.")) && name.ends_with(OBJECT_ENDING));
    own.map(|name| Ok(std::path::absolute(archive.with_file_name(name))?)).collect()
}

/// Reads the objects and the debug info of an archive's own crate again.
fn refresh_members(path: &Path, stem: &str) -> Result<()> {
    let mut members = archive::read(path)?;
    for member in members.iter_mut().filter(|it| it.name.starts_with(&format!("{stem}.")) && it.name.contains(".rcgu."))
    {
        member.bytes = files::read(&path.with_file_name(&member.name))?;
    }
    archive::write(path, &members)
}

/// The folder that the calls of rustc write in. Each holds a shared lock on it.
struct SharedFolder {
    path: PathBuf,
    lock: File,
}

impl SharedFolder {
    fn enter(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(&path)?;
        let lock = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        lock.lock_shared().with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self { path, lock })
    }

    /// Removes what `-Csave-temps` has left, unless the user asked for that.
    fn leave(self, flags: &RustcFlags) {
        if flags.is_on("-Csave-temps") {
            return;
        }
        // rustc's temporary folders have random names, so only the last to leave knows that they are not in use.
        let is_last = self.lock.try_lock().is_ok();
        let prefix = format!("{}.", flags.file_stem());
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_debug_info = name.ends_with(".dwo") && flags.is_unpacked();
            let is_random =
                name.len() == "rustcXXXXXX".len() && (name.starts_with("rustc") || name.starts_with("rmeta"));
            if name.starts_with(&prefix) && name.contains(".rcgu.") && !is_debug_info {
                _ = fs::remove_file(entry.path());
            } else if is_last && is_random && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
