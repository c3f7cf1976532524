//! Running the programs of a build, and a scratch folder for their intermediate files.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Output};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// A private folder, which is removed when it is dropped or the process is interrupted. A process makes only one.
pub fn scratch() -> Result<TempDir> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    let folder = TempDir::with_prefix_in("ir-wrap-", parent).context("cannot make a temporary folder")?;
    let path = folder.path().to_owned();
    // This fails where a signal is ignored, as under `nohup`, and then it must stay so.
    _ = ctrlc::try_set_handler(move || {
        _ = fs::remove_dir_all(&path);
        std::process::exit(130);
    });
    Ok(folder)
}

pub fn status(command: &mut Command) -> Result<ExitStatus> {
    command.status().with_context(|| format!("cannot run {}", command.get_program().display()))
}

pub fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// The exit code that passes on another program's status. As in a shell, a signal gives 128 plus its number.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Gives a command its arguments: in a response file in `scratch`, if there may be too many for the system.
pub fn add_args(command: &mut Command, args: &[OsString], scratch: &Path) -> Result<()> {
    const MAX_BYTES: usize = if cfg!(windows) { 30_000 } else { 100_000 };
    if args.iter().map(|arg| arg.len() + 1).sum::<usize>() <= MAX_BYTES {
        command.args(args);
        return Ok(());
    }
    // These choose the program within clang and lld, and only count on the command line.
    let leading = if args[0] == "-flavor" { 2 } else { usize::from(args[0].as_encoded_bytes().starts_with(b"-cc1")) };
    let mut text = Vec::new();
    for arg in &args[leading..] {
        text.push(b'"');
        for &byte in arg.as_encoded_bytes() {
            if matches!(byte, b'\\' | b'"') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    let file = scratch.join("arguments");
    fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
    command.args(&args[..leading]).arg([OsStr::new("@"), file.as_os_str()].join(OsStr::new("")));
    Ok(())
}

/// An argument that a program printed.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    cfg_select! {
        unix => std::os::unix::ffi::OsStringExt::from_vec(bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}
