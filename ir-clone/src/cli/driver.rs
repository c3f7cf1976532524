//! The phases that a module goes through before it is written: parse, verify, and each step with its own verify.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use ir_core::inst::InstSet;
use ir_core::{LlvmRelease, Module, VerifyErrors, bitcode};
use ir_core::{MAX_THREADS, Verified};

use crate::cli::input::{InputSelection, Origin, parse};
use crate::cli::step::Pipeline;
use crate::cli::summary::Summary;
use crate::cli::{bad_usage, files, progress, say};

/// No phase runs in parallel on less input than this, so a smaller file need not wait for threads to start.
const MIN_BYTES_FOR_THREADS: u64 = 100_000;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct DriverArgs {
    /// Do not verify the result, and verify the input only if the command fails on it
    #[arg(long)]
    pub no_verify: bool,
    #[command(flatten)]
    pub performance: Performance,
}

impl DriverArgs {
    /// Verifies, and starts no threads.
    pub const ONE_THREAD: Self =
        Self { no_verify: false, performance: Performance { jobs: Some(NonZero::<usize>::MIN), timings: false } };
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Performance {
    /// Use at most N threads for a large module; the output is the same for any N [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Print the time of each phase on standard error
    #[arg(long)]
    pub timings: bool,
}

/// Reads modules, and runs steps on them.
#[derive(Default)]
pub struct Driver {
    insts: InstSet,
    driver_args: DriverArgs,
    /// What `--member` asks for.
    pub selection: InputSelection,
    /// What messages call the module that the steps change.
    pub label: String,
    /// FILE, if it is an archive or has several modules, and was left for `link` to take and read.
    pub unread_file: Cell<Option<PathBuf>>,
    /// The file that a module will replace.
    pub output: Option<PathBuf>,
    /// The file that a report, a list or a drawing will replace, and the flag that names it.
    pub listing: Option<(&'static str, PathBuf)>,
    /// Whether `-v` or `--report` needs a record of each change.
    pub is_detailed: bool,
    /// Whether the process runs one step on one module, and then exits.
    pub is_single_step: bool,
    /// When the run began, if it shows its phase on a terminal.
    pub progress_since: Option<Instant>,
    /// The module that the steps change, as it was when it was last verified.
    verified: Cell<Option<Verified>>,
    /// Whether the step that has just run has verified its own result.
    is_result_verified: Cell<bool>,
    /// During a phase, how long the phases inside it took.
    nested: Cell<Option<Duration>>,
}

impl Driver {
    pub fn new(insts: &InstSet, driver_args: DriverArgs) -> Self {
        Self { insts: insts.clone(), driver_args, label: "the module".into(), ..Self::default() }
    }

    /// An empty summary for a step. `verb` completes "cannot ... @f".
    pub fn summary(&self, verb: &'static str) -> Summary {
        Summary::new(verb, self.is_detailed)
    }

    /// Runs a phase with timing and, unless it is nested in another, with a spinner.
    pub fn phase<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        match self.progress_since.filter(|_| self.nested.get().is_none()) {
            Some(start) => self.timed(name, || progress::during(name, start, work)),
            None => self.timed(name, work),
        }
    }

    pub fn timed<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let outer = self.nested.replace(Some(Duration::ZERO));
        let began = Instant::now();
        let result = work();
        let took = began.elapsed();
        let inner = self.nested.replace(outer.map(|so_far| so_far + took)).unwrap_or_default();
        if self.driver_args.performance.timings {
            say(format_args!("{name} {:.1} ms", (took - inner).as_secs_f64() * 1e3));
        }
        result
    }

    /// Frees a module that a step is done with, unless exiting will soon do that faster.
    pub fn discard(&self, module: Module) {
        if self.is_single_step {
            std::mem::forget(module);
        }
    }

    /// Reads and verifies a module. It is not dropped, since exiting frees it faster.
    pub fn read(&self, path: &Path, wanted: InputSelection) -> Result<(ManuallyDrop<Module>, Origin)> {
        let bytes = self.read_bytes(path)?;
        let (module, origin) = self.load(bytes, path, wanted)?;
        Ok((ManuallyDrop::new(module), origin))
    }

    /// Like [`read`](Self::read). An archive, or a file with several modules, becomes the
    /// [`unread_file`](Self::unread_file) instead, and the module is empty.
    pub fn read_unless_several(&self, path: &Path) -> Result<(ManuallyDrop<Module>, Origin)> {
        let mut origin = Origin { is_bitcode: true, has_other_contents: true, has_machine_code: false };
        if !files::is_archive(path) {
            let bytes = self.read_bytes(path)?;
            let members = bitcode::members(&bytes).unwrap_or_default();
            if members.len() < 2 || files::regular_len(path).is_none() {
                let (module, origin) = self.load(bytes, path, self.selection.clone())?;
                return Ok((ManuallyDrop::new(module), origin));
            }
            origin.has_machine_code = members[0].has_machine_code();
        }
        self.unread_file.set(Some(path.into()));
        Ok((ManuallyDrop::new(Module::new()), origin))
    }

    /// Reads an input. It refuses if an output would overwrite the input and lose some of its contents.
    pub fn read_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        let (bytes, label) = (files::read(path)?, files::label(path));
        if let Some((flag, _)) = self.listing.as_ref().filter(|(_, listing)| files::has_contents(listing, &bytes)) {
            return Err(bad_usage(&format!("`{flag}` needs a file of its own, and would replace the input {label}")));
        }
        let has_other_contents =
            || bitcode::is_binary(&bytes) && !bitcode::members(&bytes).is_ok_and(|members| members[0].is_whole_file());
        let is_lost =
            self.output.as_ref().is_some_and(|output| has_other_contents() && files::has_contents(output, &bytes));
        ensure!(!is_lost, "{label} holds more than this module, which would be lost; write to another file");
        Ok(bytes)
    }

    /// The length of a regular file that no output can be a copy of, so that it needs no [`read_bytes`](Self::read_bytes).
    pub fn len_if_safe_to_defer(&self, path: &Path) -> Option<u64> {
        let len = files::regular_len(path)?;
        let mut outputs = self.output.iter().chain(self.listing.as_ref().map(|(_, listing)| listing));
        outputs.all(|output| files::regular_len(output) != Some(len)).then_some(len)
    }

    pub fn insts(&self) -> &InstSet {
        &self.insts
    }

    /// Starts the threads if this many bytes of input are worth it.
    pub fn start_threads_for(&self, bytes: u64) {
        if bytes >= MIN_BYTES_FOR_THREADS {
            start_threads(self.driver_args.performance.jobs);
        }
    }

    /// Parses and verifies the contents of `path`.
    pub fn load(&self, bytes: Vec<u8>, path: &Path, wanted: InputSelection) -> Result<(Module, Origin)> {
        let label = files::label(path);
        let is_snapshot = path.extension().is_some_and(|extension| extension == "json");
        self.start_threads_for(bytes.len() as u64);
        let (mut module, origin) = self.phase("parse", || parse(&bytes, &label, is_snapshot, &wanted, &self.insts))?;
        if self.driver_args.no_verify {
            let insts = self.insts.clone();
            verify_on_panic(move || verify(&parse(&bytes, &label, is_snapshot, &wanted, &insts)?.0, &label));
        } else {
            drop(bytes);
            let verified =
                self.phase("verify", || Verified::new(&mut module)).map_err(|faults| invalid(&label, faults))?;
            // A step's other inputs are read while it runs.
            if self.nested.get().is_none() {
                self.verified.set(Some(verified));
            }
        }
        Ok((module, origin))
    }

    pub fn verify(&self, module: &Module, label: &str) -> Result<()> {
        if self.driver_args.no_verify { Ok(()) } else { self.phase("verify", || verify(module, label)) }
    }

    /// For a step that has put another module in the place of the one that it was given, and may have verified that.
    pub fn note_new_module(&self, verified: Option<Verified>) {
        let verified = verified.filter(|_| !self.driver_args.no_verify);
        self.is_result_verified.set(verified.is_some());
        self.verified.set(verified);
    }

    fn verify_result(&self, module: &mut Module) -> Result<()> {
        let before = match self.verified.take() {
            Some(fresh) if self.is_result_verified.take() => {
                self.verified.set(Some(fresh));
                return Ok(());
            }
            Some(before) => before,
            None => return self.verify(module, "the result"),
        };
        let after = self.phase("verify", || before.again(module)).map_err(|faults| invalid("the result", faults))?;
        self.verified.set(Some(after));
        Ok(())
    }

    /// Runs the steps, for `release` if one is given. Each takes a valid module, so each result is verified.
    pub fn transform(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        release: Option<LlvmRelease>,
    ) -> Result<Vec<(&'static str, Summary)>> {
        if let Some(release) = release {
            module.set_llvm_release(release)?;
        }
        let mut summaries = Vec::new();
        for (index, &(name, _)) in pipeline.steps.iter().enumerate() {
            summaries.push((name, self.run_step(module, pipeline, index)?));
        }
        // A step may have brought in code of another release.
        if let Some(release) = release.filter(|_| !summaries.is_empty()) {
            module.set_llvm_release(release)?;
        }
        Ok(summaries)
    }

    /// Runs one step of a pipeline on the result of the one before it, and verifies its own.
    pub fn run_step(&self, module: &mut Module, pipeline: &Pipeline, index: usize) -> Result<Summary> {
        let (name, step) = &pipeline.steps[index];
        let printing = &pipeline.printing;
        let heading = format!("{} after {}", self.label, pipeline.label(index));
        let mut run = || {
            let before = printing.shows_changes.then(|| module.clone());
            let summary = self.phase("transform", || step.apply(module, self))?;
            // A result that is not valid is the one that its author most wants to see.
            printing.print_module(index, &heading, module);
            self.verify_result(module)?;
            if let Some(before) = before {
                printing.print_changes(&heading, &before, module)?;
            }
            anyhow::Ok(summary)
        };
        if pipeline.steps.len() > 1 { run().with_context(|| format!("in the step `{name}`")) } else { run() }
    }
}

fn verify(module: &Module, label: &str) -> Result<()> {
    ir_core::verify(module).map_err(|faults| invalid(label, faults))
}

fn invalid(label: &str, faults: VerifyErrors) -> anyhow::Error {
    anyhow!("{label} is not valid:\n{faults}")
}

/// The transforms may panic on invalid input. If one panics and `check` finds a fault in the input, that is the error.
fn verify_on_panic(check: impl Fn() -> Result<()> + Send + Sync + 'static) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let Err(error) = check() else { return report(panic) };
        say(format_args!("error: {error:#}"));
        std::process::exit(1);
    }));
}

/// Makes this thread a member of a new pool for the rest of the run, unless it is in a user's pool already.
pub fn start_threads(jobs: Option<NonZero<usize>>) {
    let jobs = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get).min(MAX_THREADS);
    if jobs > 1 && rayon::current_thread_index().is_none() {
        std::mem::forget(rayon::ThreadPoolBuilder::new().num_threads(jobs).use_current_thread().build());
    }
}
