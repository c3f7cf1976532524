use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::report::Reporting;
use crate::cli::step::Passes;
use crate::cli::tool::Tool;
use crate::cli::wrap::{Transformer, cargo, clang};
use crate::cli::{bad_usage, files};

/// Run passes on all that clang or cargo compiles
#[derive(clap::Args)]
#[command(
    mut_arg("verbose", |arg| arg.help("List each thing that was done or skipped [default: only errors]")),
    mut_arg("report", |arg| arg.help("Add a line of JSON to FILE for each module, with each thing that was done or skipped")),
    after_help = "Examples:\n  ir-clone wrap --passes 'inline --max-size 50; cse' -- clang -O2 -c main.c\n  \
                  make CC=\"ir-clone wrap --passes cse -- clang\"\n  ir-clone wrap --passes cse -- cargo build --release"
)]
pub struct Args {
    #[command(flatten)]
    passes: Passes,
    /// Run the passes after clang's optimiser, and not before it. Under cargo they always see what rustc has optimised
    #[arg(long)]
    after_optimizer: bool,
    #[command(flatten)]
    reporting: Reporting,
    /// clang or cargo, and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<ExitCode> {
        let transformer = Transformer::new(tool, self.passes, self.reporting)?;
        if transformer.paths().any(files::is_standard_stream) {
            return Err(bad_usage("the standard streams are the compiler's, so `-` is no file here"));
        }
        let (program, args) = self.command.split_first().expect("a command is required");
        match Path::new(program).file_stem().is_some_and(|name| name == "cargo") {
            true => cargo::run(&transformer, program, args),
            false => clang::run(&transformer, program, args, self.after_optimizer),
        }
    }
}
