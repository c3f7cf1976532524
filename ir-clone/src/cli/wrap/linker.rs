//! The linker hook. It gives rustc's real linker transformed copies of the objects and rlibs that hold bitcode.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};
use ir_core::bitcode;

use crate::cli::files;
use crate::cli::wrap::cargo::MESSAGES;
use crate::cli::wrap::{Transformer, append, process};

/// The variable that names the real linker.
pub const REAL: &str = "IR_CLONE_LINKER";
/// The variable that is not empty if the crates are to be optimised as one module.
pub const FULL_LTO: &str = "IR_CLONE_FULL_LTO";

/// `args` are for a linker that runs in `working_folder`.
pub fn run(transformer: &Transformer, folder: &Path, working_folder: &Path, args: Vec<OsString>) -> Result<ExitCode> {
    let scratch = tempfile::tempdir_in(folder)?;
    let keeps_summary = env::var_os(FULL_LTO).is_none_or(|value| value.is_empty());
    let transform = |bytes: Vec<u8>, label: &str| {
        let (bitcode, lines) = transformer.transform(bytes, label, keeps_summary)?;
        if !lines.is_empty() {
            append(&folder.join(MESSAGES), &(lines.join("\n") + "\n"))?;
        }
        Ok(bitcode)
    };
    let mut args = expand_response_files(args, working_folder)?;
    for index in 0..args.len() {
        let path = working_folder.join(&args[index]);
        let kind = path.extension().filter(|&kind| kind == "o" || kind == "rlib");
        let Some((kind, name)) = kind.zip(path.file_name()) else { continue };
        if index > 0 && args[index - 1] == "-o" || !path.is_file() {
            continue;
        }
        let bytes = files::read(&path)?;
        let label = name.to_string_lossy();
        let changed = match kind == "rlib" {
            true => transform_archive(&bytes, &label, transform)?,
            false => is_bitcode(&bytes).then(|| transform(bytes, &label)).transpose()?,
        };
        if let Some(changed) = changed {
            let copy = scratch.path().join(format!("{index}-{label}"));
            fs::write(&copy, changed).with_context(|| format!("cannot write {}", copy.display()))?;
            args[index] = copy.into();
        }
    }
    let mut linker = Command::new(env::var_os(REAL).context("no linker is named")?);
    process::add_args(&mut linker, &args, scratch.path())?;
    process::status(linker.current_dir(working_folder)).map(process::exit_code)
}

/// Whether a file is pure bitcode. An object with embedded bitcode, as in the standard library, is not. Damaged
/// bitcode is, so that it is reported and not linked untransformed.
fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE") || bitcode::member(bytes, None).is_ok_and(|member| member.is_whole_file())
}

/// The archive with its bitcode transformed, if it has any. It has no index of symbols, which lld does without.
fn transform_archive(
    bytes: &[u8],
    label: &str,
    transform: impl Fn(Vec<u8>, &str) -> Result<Vec<u8>>,
) -> Result<Option<Vec<u8>>> {
    let mut archive = ar::Archive::new(bytes);
    let (mut members, mut has_bitcode) = (Vec::new(), false);
    while let Some(entry) = archive.next_entry() {
        let mut entry = entry.with_context(|| format!("cannot read {label}"))?;
        let mut contents = Vec::new();
        entry.read_to_end(&mut contents)?;
        let name = entry.header().identifier().to_vec();
        if is_bitcode(&contents) {
            has_bitcode = true;
            contents = transform(contents, &format!("{label}({})", String::from_utf8_lossy(&name)))?;
        }
        members.push((name, contents));
    }
    if !has_bitcode {
        return Ok(None);
    }
    let mut copy = ar::GnuBuilder::new(Vec::new(), members.iter().map(|(name, _)| name.clone()).collect());
    for (name, contents) in members {
        copy.append(&ar::Header::new(name, contents.len() as u64), &contents[..])?;
    }
    Ok(Some(copy.into_inner()?))
}

/// Replaces each response file with its contents. rustc writes an argument on each line, with `\` before a space
/// or a `\`.
fn expand_response_files(args: Vec<OsString>, working_folder: &Path) -> Result<Vec<OsString>> {
    let mut all = Vec::new();
    for arg in args {
        let file = arg.to_str().and_then(|arg| arg.strip_prefix('@'));
        let Some(file) = file.filter(|file| file.ends_with("linker-arguments")) else {
            all.push(arg);
            continue;
        };
        for line in String::from_utf8(files::read(&working_folder.join(file))?)?.lines() {
            let parts: Vec<_> = line.split("\\\\").map(|part| part.replace('\\', "")).collect();
            all.push(parts.join("\\").into());
        }
    }
    Ok(all)
}
