//! Running the programs of a build, and a scratch folder for their intermediate files.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::cli::files;
use crate::cli::interrupt::on_interrupt;

const SCRATCH_PREFIX: &str = "ir-wrap-";

/// The process that this one is waiting for, or 0.
static CHILD: AtomicU32 = AtomicU32::new(0);

/// A private folder, which is removed when it is dropped. If the process is interrupted, it is removed too, and the
/// program that is running is ended. A process makes only one.
pub fn scratch() -> Result<TempDir> {
    let parent = std::path::absolute(env::temp_dir())?;
    let folder = TempDir::with_prefix_in(SCRATCH_PREFIX, parent).context("cannot make a temporary folder")?;
    let path = folder.path().to_owned();
    on_interrupt(move || {
        // Swapping it keeps the main thread from going on to the next program.
        let child = CHILD.swap(u32::MAX, Ordering::SeqCst);
        #[cfg(unix)]
        if let Some(child) = rustix::process::Pid::from_raw(child as i32) {
            _ = rustix::process::kill_process(child, rustix::process::Signal::TERM);
        }
        _ = fs::remove_dir_all(&path);
    });
    Ok(folder)
}

pub fn is_scratch(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes()))
}

/// Runs a program to its end, and collects those of its streams that are pipes.
pub fn wait(command: &mut Command) -> Result<Output> {
    let run = |child: Child| {
        set_child(child.id());
        let output = child.wait_with_output();
        set_child(0);
        output
    };
    command.spawn().and_then(run).with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// Does not return once the process is interrupted.
fn set_child(id: u32) {
    if CHILD.swap(id, Ordering::SeqCst) == u32::MAX {
        loop {
            std::thread::park();
        }
    }
}

pub fn status(command: &mut Command) -> Result<ExitStatus> {
    Ok(wait(command)?.status)
}

pub fn output(command: &mut Command) -> Result<Output> {
    wait(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
}

/// Prints what a program has printed. A closed stream is not an error.
pub fn replay(output: &Output) {
    _ = io::Write::write_all(&mut io::stdout(), &output.stdout).and_then(|()| io::Write::flush(&mut io::stdout()));
    _ = io::Write::write_all(&mut io::stderr(), &output.stderr);
}

/// Replaces this process with a program, where the system can.
pub fn exec(command: &mut Command) -> Result<ExitCode> {
    cfg_select! {
        unix => {
            let error = std::os::unix::process::CommandExt::exec(command);
            Err(error).with_context(|| format!("cannot run {}", command.get_program().display()))
        }
        _ => status(command).map(exit_code),
    }
}

/// The file that a program's name leads to, through `PATH` and symbolic links.
pub fn resolve(program: &OsStr) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    which::which_in(program, Some(folders), env::current_dir().ok()?).ok()?.canonicalize().ok()
}

/// A path by which other processes can add to the standard error of this one, on Linux.
pub fn share_stderr() -> String {
    // If it is a file, they would otherwise be overwritten from this process's own offset.
    #[cfg(unix)]
    if let Ok(flags) = rustix::fs::fcntl_getfl(io::stderr()) {
        _ = rustix::fs::fcntl_setfl(io::stderr(), flags | rustix::fs::OFlags::APPEND);
    }
    format!("/proc/{}/fd/2", std::process::id())
}

/// Whether some bytes, which need not be UTF-8, have this text in them.
pub fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

/// `--flag=` and a path, as one argument.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    [flag.as_ref(), value.as_ref()].join(OsStr::new(""))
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
    files::write_bytes(&file, &text)?;
    command.args(&args[..leading]).arg(joined("@", file));
    Ok(())
}

/// An argument that a program printed.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    cfg_select! {
        unix => std::os::unix::ffi::OsStringExt::from_vec(bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}
