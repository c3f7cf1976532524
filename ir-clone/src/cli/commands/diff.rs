use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use ir_core::ModuleDifference;

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::input::InputSelection;
use crate::cli::names::{demangled, escaped};
use crate::cli::tool::Tool;
use crate::cli::{bad_usage, files, hunks};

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
        let (old, _) = driver.read(&self.old, wanted.clone())?;
        let (new, _) = driver.read(&self.new, wanted)?;
        let differences = driver.phase("compare", || ir_core::diff(&old, &new));
        files::write(Path::new("-"), |out| {
            for (index, difference) in differences.iter().enumerate() {
                let [old, new] = [&difference.old, &difference.new].map(|text| text.as_deref().unwrap_or_default());
                let gap = if index > 0 && !self.brief { "\n" } else { "" };
                writeln!(out, "{gap}{}", heading(difference))?;
                if !self.brief {
                    hunks::write(out, old, new)?;
                }
            }
            Ok(())
        })?;
        Ok(if self.exit_code && !differences.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn heading(ModuleDifference { name, symbol, old, new, .. }: &ModuleDifference) -> String {
    let verb = match (old, new) {
        (None, _) => "added",
        (_, None) => "removed",
        (Some(_), Some(_)) => "changed",
    };
    match symbol.as_deref().and_then(demangled) {
        Some(source) => format!("{verb} {name} ({})", escaped(source.as_bytes())),
        None => format!("{verb} {name}"),
    }
}
