//! A user's own pass, as a step.

use std::error::Error;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use ir_core::{FunctionId, GlobalRef, Module};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::{Step, StepKind};
use crate::cli::summary::{Subject, Summary, counted};

type PassFn = dyn Fn(&mut Module, &mut Job) -> Result<(), Box<dyn Error>> + Send + Sync;

/// A pass of your own, which a [`Tool`](super::Tool) offers as a command and in `--passes`.
///
/// It takes `-f` and `--match`. It is given a valid module, and its result is verified. If it fails, nothing is written.
/// Attributes such as `memory(none)` are weakened for all the code that it adds or changes, in whichever way, except
/// under [`Module::keep_attrs`].
#[derive(Clone)]
#[must_use]
pub struct Pass {
    name: &'static str,
    about: &'static str,
    options: Vec<(&'static str, &'static str)>,
    /// The options that name files.
    file_options: Vec<&'static str>,
    change: Arc<PassFn>,
}

impl Pass {
    /// A pass with the name of its command, the line that `--help` has for it, and its work.
    pub fn new(
        name: &'static str,
        about: &'static str,
        change: impl Fn(&mut Module, &mut Job) -> Result<(), Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        Self { name, about, options: Vec::new(), file_options: Vec::new(), change: Arc::new(change) }
    }

    /// Gives it the flag `--NAME VALUE`, which [`Job::option`] reads. The name must differ from the flags that every pass has.
    pub fn option(mut self, name: &'static str, help: &'static str) -> Self {
        self.options.push((name, help));
        self
    }

    /// Like [`option`](Self::option), for a file that the pass reads. Under `wrap`, a change of the file then builds
    /// the code again.
    pub fn file_option(mut self, name: &'static str, help: &'static str) -> Self {
        self.file_options.push(name);
        self.option(name, help)
    }

    pub(super) fn into_step(self) -> StepKind {
        let (name, about, options) = (self.name, self.about, self.options.clone());
        let flags = move |command: Command| {
            let flag = |&(name, help)| Arg::new(id(name)).long(name).value_name("VALUE").help(help);
            let flags = options.iter().map(flag).map(|flag| flag.allow_negative_numbers(true));
            FunctionFilter::augment_args(command).args(flags).about(about)
        };
        let parse = move |flags: &ArgMatches| -> Result<Box<dyn Step>> {
            let options = self.options.iter().map(|&(name, _)| (name, flags.get_one::<String>(&id(name)).cloned()));
            let filter = FunctionFilter::from_arg_matches(flags)?;
            let files = self.file_options.iter().filter_map(|name| flags.get_one::<String>(&id(name)));
            let files = files.map(PathBuf::from).collect();
            Ok(Box::new(Invocation { change: self.change.clone(), filter, options: options.collect(), files }))
        };
        StepKind { name, flags: Box::new(flags), parse: Box::new(parse) }
    }
}

/// Keeps a user's option apart from the fields of the shared flags, such as `file`.
fn id(option: &str) -> String {
    format!("--{option}")
}

impl fmt::Debug for Pass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pass").field("name", &self.name).finish_non_exhaustive()
    }
}

/// What one run of a [`Pass`] is asked to do, and where it says what it did.
#[derive(Debug)]
pub struct Job {
    functions: Vec<FunctionId>,
    options: Vec<(&'static str, Option<String>)>,
    done: Vec<(Subject, String)>,
    skipped: Vec<(Subject, String)>,
}

impl Job {
    /// The definitions that `-f` or `--match` pick. With neither, all that the module had when the pass began.
    pub fn functions(&self) -> Vec<FunctionId> {
        self.functions.clone()
    }

    /// The value of a flag that [`Pass::option`] added, if it was given.
    ///
    /// # Panics
    /// If the pass has no such option.
    #[track_caller]
    pub fn option(&self, name: &str) -> Option<&str> {
        let Some((_, value)) = self.options.iter().find(|option| option.0 == name) else {
            panic!("the pass has no option `{name}`")
        };
        value.as_deref()
    }

    /// Records what was done to a global, for the summary, `-v` and `--report`.
    pub fn did(&mut self, global: GlobalRef<'_>, action: impl Display) {
        self.done.push((global.name().into(), action.to_string()));
    }

    /// Records why a global was left as it is. If the user named functions with `-f`, the command then fails.
    pub fn skip(&mut self, global: GlobalRef<'_>, reason: impl Display) {
        self.skipped.push((global.name().into(), reason.to_string()));
    }
}

struct Invocation {
    change: Arc<PassFn>,
    filter: FunctionFilter,
    options: Vec<(&'static str, Option<String>)>,
    files: Vec<PathBuf>,
}

impl Step for Invocation {
    fn inputs(&self) -> Vec<&Path> {
        self.files.iter().map(PathBuf::as_path).collect()
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("change");
        let functions = self.filter.definitions(module, "change")?;
        let taken = counted(functions.len(), "function");
        let mut job = Job { functions, options: self.options.clone(), done: Vec::new(), skipped: Vec::new() };
        ir_core::weaken::for_pass(module, |module| (self.change)(module, &mut job)).map_err(|error| {
            let causes = std::iter::successors(Some(&*error), |&error| error.source()).map(ToString::to_string);
            anyhow!(causes.collect::<Vec<_>>().join(": "))
        })?;
        job.skipped.into_iter().try_for_each(|(what, reason)| self.filter.refuse(&mut summary, what, reason))?;
        let mut total = format!("ran on {taken}");
        if !job.done.is_empty() {
            total += &format!(" and made {}", counted(job.done.len(), "change"));
        }
        job.done.into_iter().for_each(|(what, action)| summary.did(what, action));
        Ok(summary.done(total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::step::Passes;

    #[test]
    fn only_a_file_option_is_an_input_of_its_step() {
        let pass = Pass::new("mark", "", |_, _| Ok(())).option("name", "").file_option("list", "");
        let passes = Passes { passes: vec!["mark --name first --list names.txt; mark".into()] };
        let pipeline = passes.pipeline(&[pass.into_step()]).unwrap();
        assert_eq!(pipeline.inputs().collect::<Vec<_>>(), [Path::new("names.txt")]);
    }
}
