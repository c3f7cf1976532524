//! The program as a whole: its commands, and the choice of one.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, FromArgMatches, Subcommand};
use ir_core::inst::InstSet;

use crate::cli::commands::{self, Command};
use crate::cli::io::Run;
use crate::cli::say;
use crate::cli::step::{Pipeline, StepKind};

pub struct Tool {
    pub(super) name: &'static str,
    pub(super) insts: InstSet,
    pub(super) steps: Vec<StepKind>,
}

impl Tool {
    pub fn new(name: &'static str) -> Self {
        Self { name, insts: InstSet::new(), steps: commands::steps() }
    }

    pub fn main(self) -> ExitCode {
        let error = match self.run() {
            Ok(status) => return status,
            Err(error) => error,
        };
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            usage.exit();
        }
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    }

    pub(super) fn command(&self) -> clap::Command {
        // FILE comes before a step's own operands, and the shared flags after its own in the help.
        let shared = |name| Run::augment_args(clap::Command::new(name).next_display_order(100)).next_display_order(0);
        let steps = self.steps.iter().map(|kind| (kind.flags)(shared(kind.name)));
        Command::augment_subcommands(clap::Command::new(self.name))
            .subcommands(steps)
            .about("Copies, specialises and inlines the functions of an LLVM module, and changes their signatures")
            .version(env!("CARGO_PKG_VERSION"))
            .after_help("Exit status: 0 when done, 1 for bad input or a refusal, 2 for bad usage.")
            .subcommand_required(true)
            .arg_required_else_help(true)
    }

    fn run(&self) -> Result<ExitCode> {
        let matches = self.command().try_get_matches()?;
        let (name, flags) = matches.subcommand().expect("a command is required");
        let Some(kind) = self.steps.iter().find(|kind| kind.name == name) else {
            return Command::from_arg_matches(&matches)?.run(self);
        };
        let mut pipeline = Pipeline::default();
        pipeline.push(kind, flags)?;
        Run::from_arg_matches(flags)?.run(&self.insts, &pipeline).map(|()| ExitCode::SUCCESS)
    }
}

impl std::fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Tool").field("name", &self.name).finish_non_exhaustive()
    }
}
