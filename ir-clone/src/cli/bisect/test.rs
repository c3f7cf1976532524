//! Running the user's test on a module.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ir_core::Module;
use tempfile::TempDir;

use crate::cli::interrupt::on_interrupt;
use crate::cli::io::Form;
use crate::cli::{files, say};

/// With no `--timeout`, the first run has this long. It is on the input, and sets the limit for the others.
const FIRST_LIMIT: Duration = Duration::from_secs(600);
const LIMIT_FACTOR: u32 = 5;
const MIN_LIMIT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The process group of the test, while it runs.
static RUNNING: Mutex<Option<u32>> = Mutex::new(None);

#[derive(Clone, Copy)]
pub enum Verdict {
    Ended(ExitStatus),
    TimedOut(Duration),
}

impl Verdict {
    pub fn passes(self) -> bool {
        matches!(self, Self::Ended(status) if status.success())
    }
}

impl Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended(status) if status.success() => formatter.write_str("passes"),
            Self::Ended(status) => write!(formatter, "fails ({status})"),
            Self::TimedOut(limit) => write!(formatter, "fails (timed out after {:.1} s)", limit.as_secs_f64()),
        }
    }
}

/// One run of the test.
#[derive(Clone)]
pub struct Run {
    pub verdict: Verdict,
    /// The file with what it printed, on both streams.
    pub log: PathBuf,
}

pub struct Test {
    script: String,
    form: Form,
    limit: Option<Duration>,
    is_quiet: bool,
    scratch: TempDir,
    /// By a hash of the module's file, so that no module is tested twice.
    runs: HashMap<u64, Run>,
}

impl Test {
    pub fn new(mut script: String, form: Form, limit: Option<Duration>, is_quiet: bool) -> Result<Self> {
        if !["$1", "${1", "$@", "${@", "$*"].iter().any(|argument| script.contains(argument)) {
            script = format!("{} \"$1\"", script.trim_end());
        }
        let parent = std::path::absolute(std::env::temp_dir())?;
        let scratch = TempDir::with_prefix_in("ir-bisect-", parent).context("cannot make a temporary folder")?;
        let folder = scratch.path().to_owned();
        on_interrupt(move || {
            let running = running();
            running.iter().for_each(|&group| kill_group(group));
            _ = fs::remove_dir_all(&folder);
            // Otherwise the main thread would take the killed test for a failure, and go on.
            std::mem::forget(running);
        });
        Ok(Self { script, form, limit, is_quiet, scratch, runs: HashMap::new() })
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Tests a valid module. The line of progress calls it `label`.
    pub fn run(&mut self, module: &Module, label: impl Display) -> Result<Run> {
        let mut bytes = Vec::new();
        self.form.write(module, &mut bytes)?;
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(&bytes);
        if let Some(run) = self.runs.get(&key) {
            return Ok(run.clone());
        }
        let number = self.runs.len() + 1;
        // Each run has a new folder, so a test that builds beside its module cannot find an earlier run's program.
        let folder = TempDir::new_in(&self.scratch)?;
        let file = folder.path().join("module").with_extension(self.form.ending());
        files::write_bytes(&file, &bytes)?;
        let log = self.scratch.path().join(format!("{number}.log"));
        let output = File::create(&log)?;
        let mut command = Command::new("sh");
        command.arg("-c").arg(&self.script).arg("sh").arg(file);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);

        let began = Instant::now();
        let verdict = wait(&mut command, self.limit.unwrap_or(FIRST_LIMIT)).context("cannot run the test with `sh`")?;
        self.limit.get_or_insert((began.elapsed() * LIMIT_FACTOR).max(MIN_LIMIT));
        if !self.is_quiet {
            say(format_args!("run {number}: {label}: {verdict}"));
        }
        let run = Run { verdict, log };
        self.runs.insert(key, run.clone());
        Ok(run)
    }
}

fn running() -> MutexGuard<'static, Option<u32>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a command in a process group of its own, so that a timeout ends all that it started.
fn wait(command: &mut Command, limit: Duration) -> Result<Verdict> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let began = Instant::now();
    let mut group = running();
    let mut child = command.spawn()?;
    *group = Some(child.id());
    drop(group);
    loop {
        std::thread::sleep(POLL_INTERVAL);
        // The id may be reused once the child is reaped, so it is forgotten under the same lock.
        let mut group = running();
        if let Some(status) = child.try_wait()? {
            *group = None;
            return Ok(Verdict::Ended(status));
        }
        if began.elapsed() > limit {
            kill_group(child.id());
            *group = None;
            child.kill()?;
            child.wait()?;
            return Ok(Verdict::TimedOut(limit));
        }
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn kill_group(id: u32) {
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(id as i32) {
        _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}
