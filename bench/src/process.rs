//! Running one measurement in a process of its own.

use std::env;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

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
    /// Of CPU time.
    pub nanoseconds: u64,
    pub elapsed_nanoseconds: u64,
    pub peak_bytes: u64,
    /// What it wrote on standard error.
    pub summary: String,
}

impl Cost {
    /// Runs a program and drops its output. Linux counts this process's own peak toward the child's, so whatever
    /// calls this must never hold an input in memory.
    pub fn of(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot run {command:?}"))?;
        let summary = io::read_to_string(child.stderr.take().expect("it was piped"))?;
        let wait4::ResUse { status, rusage } = child.wait4()?;
        let elapsed_nanoseconds = start.elapsed().as_nanos() as u64;
        ensure!(status.success(), "{command:?}: {status}\n{}", summary.lines().take(10).collect::<Vec<_>>().join("\n"));
        let nanoseconds = (rusage.utime + rusage.stime).as_nanos() as u64;
        Ok(Self { nanoseconds, elapsed_nanoseconds, peak_bytes: rusage.maxrss, summary })
    }

    /// The nanoseconds of the first line of `--timings` that has this name.
    pub fn phase(&self, name: &str) -> Result<u64> {
        let time = self.summary.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix(" ms"));
        Ok((time.with_context(|| format!("no time for `{name}`"))?.trim().parse::<f64>()? * 1e6) as u64)
    }

    fn least(self, other: Self) -> Self {
        let (nanoseconds, peak_bytes) =
            (self.nanoseconds.min(other.nanoseconds), self.peak_bytes.min(other.peak_bytes));
        let faster = if self.elapsed_nanoseconds <= other.elapsed_nanoseconds { self } else { other };
        Self { nanoseconds, peak_bytes, ..faster }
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
