//! The hook that stands for rustc's linker. rustc links before it exits, so this is the only time to replace the objects
//! of a program.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cli::files;
use crate::cli::tool::Tool;
use crate::cli::wrap::cargo::archive::{self, Member};
use crate::cli::wrap::cargo::flags::RustcFlags;
use crate::cli::wrap::cargo::lto;
use crate::cli::wrap::cargo::objects::{Crate, OBJECT_ENDING};
use crate::cli::wrap::cargo::stop::Stop;
use crate::cli::wrap::hooks::{LinkHook, Settings};
use crate::cli::wrap::process;

/// The files in the scratch folder that tell the hook of the crate, and that tell of what the hook found.
const REQUEST: &str = "link.json";
const OUTCOME: &str = "link-outcome";

/// What is linked.
#[derive(Clone, Copy, PartialEq)]
pub enum Linked {
    Program,
    /// A build script or a proc macro, which gets libraries without the steps' changes.
    BuildTool,
    /// Each doctest of a crate.
    Doctests,
}

/// The flag that makes rustc run the hook. The hook has the linker's name, from which rustc infers its kind.
pub fn install(scratch: &Path, linked: Linked, stop: Stop, rustc: &OsStr, flags: &RustcFlags) -> Result<OsString> {
    let has_default = flags.last("-Clinker").is_some() || flags.last("-Clinker-flavor").is_none();
    ensure!(has_default, "under `wrap`, `-Clinker-flavor` needs `-Clinker` too");
    let request =
        json!({ "linked": linked as u8, "stop": stop as u8, "rustc": rustc.to_string_lossy(), "flags": flags.0 });
    fs::write(scratch.join(REQUEST), request.to_string())?;
    let name = Path::new(linker_of(flags)).file_name().context("`-Clinker` names no file")?;
    Ok(process::joined("-Clinker=", LinkHook::Linker.create(scratch, name)?))
}

/// Each supported target has this default.
fn linker_of(flags: &RustcFlags) -> &str {
    flags.last("-Clinker").unwrap_or("cc")
}

/// Whether the steps changed the program, if the hook got that far.
pub fn outcome(scratch: &Path) -> Option<bool> {
    fs::read(scratch.join(OUTCOME)).ok().map(|outcome| outcome == b"changed")
}

pub fn run(tool: &Tool, scratch: &Path, args: Vec<OsString>) -> Result<ExitCode> {
    let request: Value = serde_json::from_slice(&files::read(&scratch.join(REQUEST))?)?;
    let is = |linked: Linked| request["linked"] == linked as u8;
    let own_scratch = tempfile::tempdir_in(scratch)?;
    let krate = Crate {
        tool,
        settings: Settings::inherited()?,
        rustc: request["rustc"].as_str().unwrap_or_default().into(),
        flags: &RustcFlags(serde_json::from_value(request["flags"].clone())?),
        stop: Stop::ALL.into_iter().find(|&stop| request["stop"] == stop as u8).unwrap_or(Stop::Never),
        scratch: own_scratch.path(),
    };
    let mut args = expand_response_files(args)?;
    if is(Linked::BuildTool) {
        for arg in args.iter_mut().filter(|arg| ends_with(arg, ".rlib")) {
            if let Some(plain) = Some(archive::plain_copy(arg.as_ref())).filter(|plain| plain.exists()) {
                *arg = plain.into();
            }
        }
    } else {
        let objects = args.iter().filter(|arg| ends_with(arg, OBJECT_ENDING)).map(std::path::absolute);
        let is_changed = krate.transform(&objects.collect::<Result<Vec<_>, _>>()?)?;
        if is(Linked::Doctests) {
            transform_merged_doctests(&krate, &args)?;
        }
        fs::write(scratch.join(OUTCOME), if is_changed { "changed" } else { "unchanged" })?;
        if krate.stop != Stop::Never && !is_changed && is(Linked::Program) {
            // rustc is run again, to finish the crate itself.
            return Ok(ExitCode::FAILURE);
        }
        if !krate.flags.is_on("-Clinker-plugin-lto") && krate.stop != Stop::Never {
            // These come from the flag that made rustc stop, and the linker will get no bitcode.
            args.retain(|arg| !arg.to_string_lossy().trim_start_matches("-Wl,").starts_with("-plugin-opt="));
        }
        if krate.flags.has_whole_program_lto() {
            args = optimize(&krate, args)?;
        }
    }
    let mut linker = Command::new(linker_of(krate.flags));
    process::add_args(&mut linker, &args, krate.scratch)?;
    process::status(&mut linker).map(process::exit_code)
}

fn ends_with(arg: &OsStr, ending: &str) -> bool {
    arg.as_encoded_bytes().ends_with(ending.as_bytes())
}

/// rustdoc puts the doctests that it can merge in a library of their own.
fn transform_merged_doctests(krate: &Crate, args: &[OsString]) -> Result<()> {
    for path in args.iter().filter(|arg| ends_with(arg, ".rlib")).map(Path::new) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if let Some(stem) = name.strip_prefix("lib").filter(|stem| stem.starts_with("doctest_bundle"))
            && krate.transform_objects_of(path, stem)?
        {
            archive::refresh(path, stem)?;
        }
    }
    Ok(())
}

/// The arguments with the result of LTO in the place of the bitcode.
fn optimize(krate: &Crate, args: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut modules = Vec::new();
    let mut machine_code: Vec<PathBuf> = Vec::new();
    let mut kept: Vec<OsString> = Vec::new();
    let mut position = None;
    for arg in args {
        let path = Path::new(&arg);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if ends_with(&arg, OBJECT_ENDING) {
            // A `no_builtins` crate is machine code.
            let mut own = vec![Member { name, bytes: files::read(path)? }];
            modules.extend(lto::take_modules(&mut own));
            position.get_or_insert(kept.len());
            if !own.is_empty() {
                machine_code.push(std::path::absolute(path)?);
                kept.push(arg);
            }
        } else if ends_with(&arg, ".rlib") {
            let mut members = archive::read(path)?;
            modules.extend(lto::take_modules(&mut members));
            members.retain(|member| !member.name.starts_with("lib.rmeta"));
            let rest = krate.scratch.join(format!("{}-{name}", kept.len()));
            archive::write(&rest, &members)?;
            kept.push(rest.clone().into());
            machine_code.push(rest);
        } else {
            // This has a use of each symbol that a crate exports or marks `#[used]`.
            if name == "symbols.o" {
                machine_code.push(std::path::absolute(path)?);
            }
            kept.push(arg);
        }
    }
    let position = position.context("rustc gives the linker no object")?;
    for (index, object) in lto::optimize(krate, &modules, &machine_code)?.into_iter().enumerate() {
        let path = krate.scratch.join(object.name);
        fs::write(&path, object.bytes)?;
        kept.insert(position + index, path.into());
    }
    Ok(kept)
}

/// Replaces each response file with its contents. rustc writes an argument on each line, with `\` before a space
/// or a `\`.
fn expand_response_files(args: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut all = Vec::new();
    for arg in args {
        let file = arg.to_str().and_then(|arg| arg.strip_prefix('@'));
        let Some(file) = file.filter(|file| file.ends_with("linker-arguments")) else {
            all.push(arg);
            continue;
        };
        for line in files::read_text(Path::new(file))?.lines() {
            let parts: Vec<_> = line.split("\\\\").map(|part| part.replace('\\', "")).collect();
            all.push(parts.join("\\").into());
        }
    }
    Ok(all)
}
