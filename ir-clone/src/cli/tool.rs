//! The program as a whole: its commands, and the choice of one.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{Args, FromArgMatches, Subcommand};
use ir_core::inst::InstSet;

use crate::cli::commands::{self, Command};
use crate::cli::io::RewriteArgs;
use crate::cli::pass::Pass;
use crate::cli::step::{Pipeline, StepKind};
use crate::cli::wrap::hooks;
use crate::cli::{bad_usage, response_files, say};

/// A command-line program with all the commands of `ir-clone`, and your own instructions and passes.
#[must_use = "nothing runs until `main` is called"]
pub struct Tool {
    pub(super) name: &'static str,
    version: &'static str,
    about: &'static str,
    pub(super) insts: InstSet,
    pub(super) steps: Vec<StepKind>,
}

impl Tool {
    /// The `ir-clone` program, under the name that its help and completions are to use.
    pub fn new(name: &'static str) -> Self {
        let about = "Copies, specialises and inlines the functions of an LLVM module, and changes their signatures";
        Self { name, version: env!("CARGO_PKG_VERSION"), about, insts: InstSet::new(), steps: commands::steps() }
    }

    /// Sets what `--version` prints after the name.
    pub fn version(self, version: &'static str) -> Self {
        Self { version, ..self }
    }

    /// Sets the first line of `--help`.
    pub fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    /// Sets the instructions of your own that every command reads, in text and in snapshots.
    pub fn instructions(self, insts: InstSet) -> Self {
        Self { insts, ..self }
    }

    /// Adds a pass. It replaces any command of the same name, so a command of a later release cannot displace it.
    pub fn pass(mut self, pass: Pass) -> Self {
        let step = pass.into_step();
        self.steps.retain(|known| known.name != step.name);
        self.steps.push(step);
        self
    }

    /// Runs the command that the process was started with, and gives the status for `main` to return.
    ///
    /// Call it before `main` prints or reads anything: `wrap` starts the program again inside a build. Bad usage,
    /// `--help` and an interrupted `wrap` end the process. So does an abort, as when memory runs out, with status 1.
    #[must_use = "return it from `main`"]
    pub fn main(self) -> ExitCode {
        exit_when_out_of_memory();
        let error = match hooks::run(&self).unwrap_or_else(|| self.run()) {
            Ok(status) => return status,
            Err(error) => error,
        };
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            usage.exit();
        }
        say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    }

    pub(super) fn command(&self) -> clap::Command {
        // FILE comes before a step's own operands, and the shared flags after its own in the help.
        let shared =
            |name| RewriteArgs::augment_args(clap::Command::new(name).next_display_order(100)).next_display_order(0);
        let steps = self.steps.iter().map(|kind| (kind.flags)(shared(kind.name)));
        let others = Command::augment_subcommands(clap::Command::default());
        let others =
            others.get_subcommands().filter(|other| self.steps.iter().all(|kind| kind.name != other.get_name()));
        let with_own_name = |(order, mut command): (usize, clap::Command)| {
            if let Some(examples) = command.get_after_help().map(ToString::to_string) {
                command = command.after_help(examples.replace("ir-clone", self.name));
            }
            command.display_order(order)
        };
        clap::Command::new(self.name)
            .subcommands(others.cloned().chain(steps).enumerate().map(with_own_name))
            .about(self.about)
            .version(self.version)
            .after_help("Exit status: 0 when done, 1 for bad input or a refusal, 2 for bad usage.")
            .subcommand_required(true)
            .arg_required_else_help(true)
    }

    fn run(&self) -> Result<ExitCode> {
        let mut args: Vec<_> = std::env::args_os().collect();
        let typed = args.split_off(args.len().min(1));
        let words = response_files::expand(&typed, &mut Vec::new())?;
        let has_lists = words != typed;
        let matches = self.command().try_get_matches_from(args.into_iter().chain(words))?;
        let (name, flags) = matches.subcommand().expect("a command is required");
        // Otherwise a build whose list came out empty would link its standard input.
        if has_lists && flags.value_source("file") == Some(ValueSource::DefaultValue) {
            return Err(bad_usage("the lists name no input"));
        }
        let Some(kind) = self.steps.iter().find(|kind| kind.name == name) else {
            return Command::from_arg_matches(&matches)?.run(self);
        };
        let mut pipeline = Pipeline::default();
        pipeline.push(kind, flags)?;
        RewriteArgs::from_arg_matches(flags)?.run(&self.insts, &pipeline).map(|()| ExitCode::SUCCESS)
    }
}

/// Turns a failed allocation into exit status 1. Rust's allocator prints a message and aborts, which safe code can catch
/// only as a signal; bumpalo panics. Exiting is safe at any point, as no file is replaced before it is complete.
fn exit_when_out_of_memory() {
    const BUMPALO_MESSAGES: [&str; 2] = ["out of memory", "encountered allocation error"];
    _ = signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGABRT, 1, Arc::new(true.into()));
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        if !BUMPALO_MESSAGES.iter().any(|start| message.starts_with(start)) {
            return report(panic);
        }
        say("error: out of memory");
        std::process::exit(1);
    }));
}

impl std::fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Tool").field("name", &self.name).finish_non_exhaustive()
    }
}
