use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::tool::Tool;
use crate::cli::wrap::{self, Options, Transformer};

/// Run passes on all that clang or cargo compiles
#[derive(clap::Args)]
#[command(
    mut_arg("passes", |arg| arg.env("IR_CLONE_PASSES")),
    mut_arg("verbose", |arg| arg.help("List each thing that was done or skipped [default: only errors]")),
    mut_arg("report", |arg| arg.help("Add a line of JSON to FILE for each module, with each thing that was done or skipped")),
    after_help = "Examples:\n  ir-clone wrap --passes 'inline --max-size 50; cse' -- clang -O2 -c main.c\n  \
                  ./configure CC=\"ir-clone wrap --passes @$PWD/steps.txt -- clang\"\n  \
                  ir-clone wrap --passes cse -- cargo build --release"
)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// clang, ccache and clang, or cargo, and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<ExitCode> {
        let (program, args) = self.command.split_first().expect("a command is required");
        wrap::run(&Transformer::new(tool, self.options)?, program, args)
    }
}
