//! `wrap` around clang. Its [`driver`] says which [`job`]s it would run, and they are run here, in the driver's
//! [`environment`]. The job that makes the code of a translation [`unit`](mod@unit) has the steps put in it.

mod back_end;
mod diagnostics;
mod driver;
pub mod environment;
mod fat_lto;
mod job;
mod side_files;
mod unit;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Result, ensure};

use crate::cli::wrap::clang::driver::{ClangDriver, Plan};
use crate::cli::wrap::clang::environment::Environment;
use crate::cli::wrap::clang::job::{ClangJob, NO_PASSES};
use crate::cli::wrap::clang::unit::Unit;
use crate::cli::wrap::process;
use crate::cli::wrap::transformer::Transformer;
use crate::cli::{files, say};

pub fn run(transformer: &Transformer, clang: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    ensure!(args.first().is_none_or(|mode| mode != "-cc1"), "`wrap` goes around clang's driver, and not around `-cc1`");
    let scratch = process::scratch()?;
    let driver = ClangDriver { program: clang, args, scratch: scratch.path() };
    let plan = driver.plan()?;
    let has_fortran = plan.jobs.iter().any(|job| job.args.first().is_some_and(|mode| mode == "-fc1"));
    ensure!(!has_fortran, "`wrap` cannot run the steps on what flang compiles");
    let compiler = plan.jobs.iter().find(|job| job.code_action().is_some());
    let Some(compiler) = compiler.filter(|_| !plan.is_dry_run()) else {
        let mut command = Command::new(clang);
        // `-M` lists what a later compilation will read.
        if plan.jobs.iter().any(|job| job.has("-Eonly") && job.has("-dependency-file")) {
            for file in transformer.inputs() {
                command.arg("-Xclang").arg(process::joined("-fdepfile-entry=", std::path::absolute(file)?));
            }
        }
        let status = process::status(command.args(args))?;
        let hides_jobs = plan.has_failed && status.success() && !plan.is_dry_run();
        ensure!(!hides_jobs, "clang's driver cannot say what it runs:\n{}", plan.messages.escape_ascii());
        return Ok(process::exit_code(status));
    };
    _ = std::io::stderr().write_all(&plan.messages);
    if plan.has_failed {
        return Ok(ExitCode::FAILURE);
    }
    let environment = Environment::of(clang, compiler, scratch.path())?;
    driver.write_own_files(&plan, &environment)?;
    let code = Build { transformer, driver: &driver, plan: &plan, environment: &environment }.run();
    environment.remove_temporary_files(&plan.jobs);
    code
}

struct Build<'a> {
    transformer: &'a Transformer,
    driver: &'a ClangDriver<'a>,
    plan: &'a Plan,
    environment: &'a Environment,
}

impl Build<'_> {
    /// As the driver does, this goes on after a failure with the jobs that do not depend on it.
    fn run(&self) -> Result<ExitCode> {
        let jobs = &self.plan.jobs;
        let mut failure = None;
        // The outputs of failed or skipped jobs, and the files whose code has been through the steps.
        let mut missing: Vec<&OsStr> = Vec::new();
        let mut transformed: Vec<&OsStr> = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            if missing.iter().any(|file| job.reads(file)) {
                missing.extend(job.output_file());
                continue;
            }
            // With `-save-temps` and the like, a unit goes through several jobs, of which one gets the steps.
            let is_done = job.code_action().is_some() && transformed.contains(&job.input()?);
            let compiles_output =
                |later: &ClangJob| later.code_action().is_some() && later.input().ok() == job.output_file();
            let is_too_early = self.transformer.options.after_optimizer
                && job.has(NO_PASSES)
                && jobs[index + 1..].iter().any(compiles_output);
            let takes_steps = job.code_action().is_some() && !is_done && !is_too_early;
            if takes_steps || is_done {
                transformed.extend(job.output_file());
            }

            let code = match self.run_job(job, takes_steps) {
                Ok(status) if status.success() => continue,
                Ok(status) if job.has_crashed(status) => ExitCode::FAILURE,
                Ok(status) => process::exit_code(status),
                Err(error) => {
                    say(format_args!("error: {error:#}"));
                    ExitCode::FAILURE
                }
            };
            failure.get_or_insert(code);
            self.remove_output(job);
            missing.extend(job.output_file());
        }
        Ok(failure.unwrap_or(ExitCode::SUCCESS))
    }

    fn run_job(&self, job: &ClangJob, takes_steps: bool) -> Result<ExitStatus> {
        if self.plan.is_verbose() {
            _ = std::io::stderr().write_all(&job.echo());
        }
        let status = if takes_steps {
            Unit::new(self.transformer, self.environment, job)?.compile()?
        } else {
            process::status(&mut self.environment.command(job)?)?
        };
        if !status.success() && !job.is_clang() || job.has_crashed(status) {
            self.driver.report_failure(job, status)?;
        }
        Ok(status)
    }

    /// Removes what a failed job or an earlier build has left, as the driver does.
    fn remove_output(&self, job: &ClangJob) {
        let Some(output) = job.output_file().map(|file| self.environment.path(file)) else { return };
        let is_output = |input: &OsStr| files::is_same_file(&self.environment.path(input), Path::new(&output));
        if fs::symlink_metadata(&output).is_ok_and(|old| old.is_file()) && !job.input().is_ok_and(is_output) {
            _ = fs::remove_file(output);
        }
    }
}
