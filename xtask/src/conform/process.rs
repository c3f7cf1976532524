//! Running tools, and the program under test, within limits.

use std::ffi::OsStr;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};

/// A process that takes this long has hung.
const TIME_LIMIT_SECONDS: &str = "300";
/// The address space of the program under test. LLVM's tools have no limit.
const MEMORY_LIMIT_BYTES: u64 = 4_096_000_000;
/// How `timeout` exits when the time is up.
const TIMED_OUT: i32 = 124;
/// How `timeout` exits when there is no such tool.
const NOT_FOUND: i32 = 127;

/// A command that runs `name` under the time limit.
pub fn tool(name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--foreground", TIME_LIMIT_SECONDS]).arg(name);
    command
}

/// What a [`tool`] writes for `input`, whatever its exit status. It is an error if the tool is missing or hangs.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot run `timeout`")?;
    let mut stdin = child.stdin.take().expect("it is piped");
    let output = thread::scope(|scope| {
        // A tool may exit before it has read everything. Its status tells whether it failed.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output()
    })?;
    match output.status.code() {
        Some(TIMED_OUT) => bail!("it ran for over {TIME_LIMIT_SECONDS} seconds"),
        Some(NOT_FOUND) => bail!("cannot run a tool: {}", first_line(&output.stderr)),
        _ => Ok(output),
    }
}

/// The standard output of a [`tool`] that must succeed.
pub fn stdout(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let output = output(command, input)?;
    ensure!(output.status.success(), "{}: {}", output.status, first_line(&output.stderr));
    Ok(output.stdout)
}

/// The start of a message or of a line of IR, for a report.
pub fn first_line(text: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(text.as_ref()).trim().lines().next().unwrap_or("").chars().take(160).collect()
}

/// The context of an error in which the program under test hung, or ended with a status other than 0 or 1.
#[derive(Debug)]
pub struct Crash;

impl fmt::Display for Crash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("crashed")
    }
}

/// The program under test.
pub struct Program(PathBuf);

impl Program {
    pub fn at(path: &Path) -> Result<Self> {
        ensure!(path.is_file(), "there is no program at {}", path.display());
        Ok(Self(std::path::absolute(path)?))
    }

    /// Runs the program, which may refuse the input but must not crash.
    pub fn run(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let mut command = tool("prlimit");
        command.arg(format!("--as={MEMORY_LIMIT_BYTES}")).arg(&self.0).args(args);
        let output = output(&mut command, input).context(Crash)?;
        match output.status.code() {
            Some(0 | 1) => Ok(output),
            _ => Err(anyhow!("{}: {}", output.status, first_line(&output.stderr)).context(Crash)),
        }
    }

    /// What the program writes for an input that it must not refuse.
    pub fn stdout(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.run(args, input)?;
        ensure!(output.status.success(), "refused: {}", first_line(&output.stderr));
        Ok(output.stdout)
    }
}
