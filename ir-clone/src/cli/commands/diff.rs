use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::input::InputSelection;
use crate::cli::tool::Tool;
use crate::cli::{bad_usage, differences, files};

/// Show the globals in which two modules differ, whatever their comments, order and numbering
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ir-clone diff old.ll new.bc\n  ir-clone inline in.ll | ir-clone diff in.ll -")]
pub struct Args {
    /// The old module, in any form; `-` is standard input
    old: PathBuf,
    /// The new module
    new: PathBuf,
    /// Which module to read, of each file that has several
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Name what differs, and leave out the lines
    #[arg(long)]
    brief: bool,
    /// Exit with 1 if they differ
    #[arg(long)]
    exit_code: bool,
    /// Leave debug info out of both modules
    #[arg(long)]
    no_debug_info: bool,
    #[command(flatten)]
    driver_args: DriverArgs,
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<ExitCode> {
        if files::is_standard_stream(&self.old) && files::is_standard_stream(&self.new) {
            return Err(bad_usage("OLD and NEW cannot both be standard input"));
        }
        let driver = Driver::new(&tool.insts, self.driver_args);
        let wanted =
            InputSelection { member: self.member.clone(), is_member_shared: true, ..InputSelection::default() };
        let (mut old, _) = driver.read(&self.old, wanted.clone())?;
        let (mut new, _) = driver.read(&self.new, wanted)?;
        if self.no_debug_info {
            // Nothing is compiled from them, so even debug info that a back end needs can go.
            old.clear_debug_info();
            new.clear_debug_info();
        }
        let differences = driver.phase("compare", || ir_core::diff(&old, &new));
        files::write(Path::new("-"), |out| Ok(differences::write(out, &differences, self.brief)?))?;
        Ok(if self.exit_code && !differences.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
