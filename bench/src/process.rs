//! Running one measurement in a process of its own.

use std::env;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::row::Sample;

/// A file in the folder that has this program and `ir-clone`.
pub fn beside_us(name: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}

/// Runs a side, which measures itself, and returns a sample for each of its runs.
pub fn samples(command: &mut Command) -> Result<Vec<Sample>> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", output.status);
    String::from_utf8(output.stdout)?.lines().map(str::parse).collect()
}

/// What a whole process cost.
pub struct Cost {
    pub nanoseconds: u64,
    pub peak_bytes: u64,
    /// What it wrote on standard error.
    pub summary: String,
}

impl Cost {
    /// Runs a program and drops its output. Linux counts this process's own peak toward the child's, so whatever
    /// calls this must never hold an input in memory.
    pub fn of(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot run {command:?}"))?;
        let summary = io::read_to_string(child.stderr.take().expect("it was piped"))?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        ensure!(status.success(), "{command:?}: {status}\n{}", summary.lines().take(10).collect::<Vec<_>>().join("\n"));
        Ok(Self { nanoseconds: (rusage.utime + rusage.stime).as_nanos() as u64, peak_bytes: rusage.maxrss, summary })
    }

    fn least(self, other: Self) -> Self {
        let (nanoseconds, peak_bytes) =
            (self.nanoseconds.min(other.nanoseconds), self.peak_bytes.min(other.peak_bytes));
        Self { nanoseconds, peak_bytes, ..self }
    }

    /// The best cost of each command. They take turns, so that a busy spell of the machine meets them all.
    pub fn best_of(runs: u32, commands: &mut [Command]) -> Result<Vec<Self>> {
        let mut best: Vec<Self> = commands.iter_mut().map(Self::of).collect::<Result<_>>()?;
        for _ in 1..runs {
            let again = best.into_iter().zip(commands.iter_mut());
            best = again.map(|(best, command)| Ok(best.least(Self::of(command)?))).collect::<Result<_>>()?;
        }
        Ok(best)
    }
}
