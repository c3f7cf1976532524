//! A user's own pass, as a step.

use std::error::Error;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use ir_core::{FunctionId, GlobalRef, Module};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::shown;
use crate::cli::option::{OptionKind, OptionValues, PassOption, ValueType, WhenAbsent};
use crate::cli::step::{Step, StepKind};
use crate::cli::summary::{Subject, Summary, counted};

type PassFn = dyn Fn(&mut Module, &mut Job) -> Result<(), Box<dyn Error>> + Send + Sync;

/// A pass of your own, which a [`Tool`](super::Tool) offers as a command and in `--passes`.
///
/// It takes `-f` and `--match`. It is given a valid module, and its result is verified. If it fails, nothing is written.
/// If it panics, a note names the function that it was editing.
/// Attributes such as `memory(none)` are weakened for all the code that it adds or changes, in whichever way, except
/// under [`Module::keep_attrs`].
#[derive(Clone)]
#[must_use]
pub struct Pass {
    name: &'static str,
    about: &'static str,
    options: Vec<PassOption>,
    change: Arc<PassFn>,
}

impl Pass {
    /// A pass with the name of its command, the line that `--help` has for it, and its work.
    pub fn new(
        name: &'static str,
        about: &'static str,
        change: impl Fn(&mut Module, &mut Job) -> Result<(), Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        Self { name, about, options: Vec::new(), change: Arc::new(change) }
    }

    /// Gives it the flag `--NAME VALUE`, which [`Job::option`] reads. The name must differ from the flags that every pass has.
    pub fn option(self, name: &'static str, help: &'static str) -> Self {
        self.typed_option::<String>(name, help)
    }

    /// Like [`option`](Self::option), for a file that the pass reads. Under `wrap`, a change of the file then builds
    /// the code again.
    pub fn file_option(self, name: &'static str, help: &'static str) -> Self {
        self.with(name, help, OptionKind::File)
    }

    /// Like [`option`](Self::option), for a value that [`Job::parsed`] reads. One that does not parse as a `T` is bad
    /// usage, and is refused before the module is read.
    pub fn typed_option<T: FromStr<Err: Display> + 'static>(self, name: &'static str, help: &'static str) -> Self {
        self.with(name, help, OptionKind::Value(ValueType::of::<T>(), WhenAbsent::Unset))
    }

    /// Like [`typed_option`](Self::typed_option), with a default that is written as a user would type it.
    /// [`Job::value`] reads it.
    ///
    /// # Panics
    /// If the default does not parse.
    #[track_caller]
    pub fn default_option<T: FromStr<Err: Display> + 'static>(
        self,
        name: &'static str,
        default: &'static str,
        help: &'static str,
    ) -> Self {
        let ty = ValueType::of::<T>();
        if let Err(error) = (ty.check)(default) {
            panic!("the default `{default}` of the option `{name}` does not parse: {error}");
        }
        self.with(name, help, OptionKind::Value(ty, WhenAbsent::Default(default)))
    }

    /// Like [`typed_option`](Self::typed_option), for a flag that must be given. [`Job::value`] reads it.
    pub fn required_option<T: FromStr<Err: Display> + 'static>(self, name: &'static str, help: &'static str) -> Self {
        self.with(name, help, OptionKind::Value(ValueType::of::<T>(), WhenAbsent::Refuse))
    }

    /// Gives it the flag `--NAME`, with no value, which [`Job::switch`] reads.
    pub fn switch(self, name: &'static str, help: &'static str) -> Self {
        self.with(name, help, OptionKind::Switch)
    }

    fn with(mut self, name: &'static str, help: &'static str, kind: OptionKind) -> Self {
        self.options.push(PassOption { name, help, kind });
        self
    }

    pub(super) fn into_step(self) -> StepKind {
        let (name, about, options) = (self.name, self.about, self.options.clone());
        let flags = move |command: Command| {
            FunctionFilter::augment_args(command).args(options.iter().map(PassOption::flag)).about(about)
        };
        let parse = move |flags: &ArgMatches| -> Result<Box<dyn Step>> {
            let filter = FunctionFilter::from_arg_matches(flags)?;
            let options = OptionValues::new(&self.options, flags);
            Ok(Box::new(Invocation { change: self.change.clone(), filter, options }))
        };
        StepKind { name, flags: Box::new(flags), parse: Box::new(parse) }
    }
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
    options: OptionValues,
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
        self.options.find(name).1
    }

    /// The value of a flag that [`Pass::typed_option`] added, if it was given.
    ///
    /// # Panics
    /// If the pass has no such option of the type `T`.
    #[track_caller]
    pub fn parsed<T: FromStr + 'static>(&self, name: &str) -> Option<T> {
        self.options.parsed(name).1
    }

    /// The value of a flag that [`Pass::default_option`] or [`Pass::required_option`] added.
    ///
    /// # Panics
    /// If the pass has no such option of the type `T`.
    #[track_caller]
    pub fn value<T: FromStr + 'static>(&self, name: &str) -> T {
        match self.options.parsed(name) {
            (WhenAbsent::Default(_) | WhenAbsent::Refuse, Some(value)) => value,
            _ => panic!("the option `{name}` may be left out and has no default, so read it with `Job::parsed`"),
        }
    }

    /// Whether a flag that [`Pass::switch`] added was given.
    ///
    /// # Panics
    /// If the pass has no such switch.
    #[track_caller]
    pub fn switch(&self, name: &str) -> bool {
        let (OptionKind::Switch, text) = self.options.find(name) else { panic!("the option `{name}` is no switch") };
        text.is_some()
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
    options: OptionValues,
}

impl Invocation {
    fn run(&self, module: &mut Module, job: &mut Job) -> Result<(), Box<dyn Error>> {
        module.take_last_edited();
        let run = || ir_core::weaken::for_pass(module, |module| (self.change)(module, job));
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            if let Some(function) = module.take_last_edited() {
                // Not `say`, since a test captures only this.
                eprintln!("note: the last function that the pass edited is {}", shown(module.global(function).name()));
            }
            resume_unwind(panic)
        })
    }
}

impl Step for Invocation {
    fn inputs(&self) -> Vec<&Path> {
        self.options.files().map(Path::new).collect()
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("change");
        let functions = self.filter.definitions(module, "change")?;
        let taken = counted(functions.len(), "function");
        let mut job = Job { functions, options: self.options.clone(), done: Vec::new(), skipped: Vec::new() };
        self.run(module, &mut job).map_err(|error| {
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
