use anyhow::{Context, Result};
use ir_core::Module;
use ir_core::passes::{strip_debug_info, strip_to_line_tables};

use crate::cli::driver::Driver;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Remove debug info
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone strip-debug in.ll --keep-lines -o out.ll")]
pub struct Args {
    /// Keep the line tables, as `-gline-tables-only` writes them, and remove only variables and types
    #[arg(long)]
    keep_lines: bool,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let (stripped, what) = match self.keep_lines {
            true => (strip_to_line_tables(module), "the debug info of variables and types"),
            false => (strip_debug_info(module), "all debug info"),
        };
        let has_changed = stripped.with_context(|| format!("cannot remove {what}"))?;
        let total = if has_changed { format!("removed {what}") } else { "found no debug info to remove".into() };
        Ok(driver.summary("strip").done(total))
    }
}
