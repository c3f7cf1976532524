//! `wrap` around clang: its driver's jobs are run here, and each that makes code is cut in two around the passes.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::wrap::jobs::{ClangJob, DriverOutput};
use crate::cli::wrap::{Transformer, process};
use crate::cli::{files, say, say_lines};

const NO_PASSES: &str = "-disable-llvm-passes";

pub fn run(transformer: &Transformer, clang: &OsStr, args: &[OsString], after_optimizer: bool) -> Result<ExitCode> {
    let scratch = process::scratch()?;
    let DriverOutput { jobs, messages, has_failed } = DriverOutput::of(clang, args, scratch.path())?;
    let is_dry_run = args.iter().any(|arg| arg == "-###" || arg == "-fdriver-only");
    if is_dry_run || jobs.iter().all(|job| job.code_action().is_none()) {
        let status = process::status(Command::new(clang).args(args))?;
        let hides_jobs = has_failed && status.success() && !is_dry_run;
        ensure!(!hides_jobs, "clang's driver cannot say what it runs:\n{}", messages.escape_ascii());
        return Ok(process::exit_code(status));
    }
    _ = std::io::stderr().write_all(&messages);
    if has_failed {
        return Ok(ExitCode::FAILURE);
    }
    let has_database = args.iter().any(|arg| arg.as_encoded_bytes().starts_with(b"-MJ"));
    ensure!(!has_database, "`-MJ` does not work under `wrap`, since clang's driver only writes it when it compiles");
    Build { transformer, scratch: scratch.path(), after_optimizer }.run_all(&jobs)
}

struct Build<'a> {
    transformer: &'a Transformer,
    scratch: &'a Path,
    after_optimizer: bool,
}

impl Build<'_> {
    /// As the driver does, this goes on after a failure with the jobs that do not depend on it.
    fn run_all(&self, jobs: &[ClangJob]) -> Result<ExitCode> {
        let mut failure = None;
        // The outputs of failed or skipped jobs, and the files whose code has been through the passes.
        let mut missing: Vec<&OsString> = Vec::new();
        let mut transformed: Vec<&OsString> = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            if missing.iter().any(|file| job.reads(file)) {
                missing.extend(job.output().filter(|&file| file != "-"));
                continue;
            }
            // With `-save-temps` and the like, a unit goes through several jobs, of which one gets the passes.
            let is_done = job.code_action().is_some() && transformed.contains(&job.input()?);
            let compiles_output =
                |later: &ClangJob| later.code_action().is_some() && later.input().ok() == job.output();
            let is_before_optimizer =
                self.after_optimizer && job.has(NO_PASSES) && jobs[index + 1..].iter().any(compiles_output);
            let takes_passes = job.code_action().is_some() && !is_done && !is_before_optimizer;
            transformed.extend(job.output().filter(|&file| (takes_passes || is_done) && file != "-"));

            let outcome = if takes_passes { self.compile(job) } else { self.run(job, Stdio::inherit()) };
            let code = match outcome {
                Ok(status) if status.success() => continue,
                Ok(status) => process::exit_code(status),
                Err(error) => {
                    say(format_args!("error: {error:#}"));
                    ExitCode::FAILURE
                }
            };
            failure.get_or_insert(code);
            if let Some(output) = job.output().filter(|&file| file != "-") {
                // Remove a stale output of an earlier build, as clang does.
                let is_input = job.input().is_ok_and(|input| files::is_same_file(input.as_ref(), output.as_ref()));
                if fs::symlink_metadata(output).is_ok_and(|old| old.is_file()) && !is_input {
                    _ = fs::remove_file(output);
                }
                missing.push(output);
            }
        }
        Ok(failure.unwrap_or(ExitCode::SUCCESS))
    }

    fn run(&self, job: &ClangJob, input: Stdio) -> Result<ExitStatus> {
        let mut command = Command::new(&job.program);
        process::add_args(&mut command, &job.args, self.scratch)?;
        let status = process::status(command.stdin(input))?;
        if !status.success() && (!job.is_clang() || status.code().is_none()) {
            say(format_args!("error: {} failed with {status}", job.program.display()));
        }
        Ok(status)
    }

    fn compile(&self, job: &ClangJob) -> Result<ExitStatus> {
        let source = job.args.windows(2).find(|pair| pair[0] == "-main-file-name").map(|pair| &pair[1]);
        let input = job.input()?;
        let label =
            files::label(source.filter(|_| Path::new(input).starts_with(self.scratch)).unwrap_or(input).as_ref());
        let file = self.scratch.join("unit");
        let mut front = job.front_end_job(&file);
        let mut back = job.back_end_job()?;
        if self.after_optimizer {
            if job.has("-ffat-lto-objects") {
                bail!("cannot transform {label}: with `-ffat-lto-objects`, the optimiser has copied the code by then");
            }
            back = back.without("-opt-record-file", 1);
            back.args.insert(1, NO_PASSES.into());
        } else {
            front.args.insert(1, NO_PASSES.into());
        }

        let status = self.run(&front, Stdio::inherit())?;
        if !status.success() {
            return Ok(status);
        }
        let input = fs::read(&file).with_context(|| format!("clang wrote no IR for {label}"))?;
        // With nothing left to do but to write bitcode, clang would drop the summary that LTO needs.
        let is_final = self.after_optimizer && job.code_action().is_some_and(|action| action == "-emit-llvm-bc");
        let (bitcode, lines) = self.transformer.transform(input, &label, is_final)?;
        say_lines(&lines);
        if is_final {
            let output = job.output().context("clang's driver names no output for a job")?;
            return files::write(output.as_ref(), |out| Ok(out.write_all(&bitcode)?)).map(|()| status);
        }
        fs::write(&file, bitcode).with_context(|| format!("cannot write {}", file.display()))?;
        self.run(&back, File::open(&file)?.into())
    }
}
