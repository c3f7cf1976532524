use anyhow::Result;
use ir_core::Module;
use ir_core::passes::demote_to_stack;

use crate::cli::cleanup::try_counting;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Move phis, and the values that cross from one block to another, to stack slots
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone reg2mem in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("demote the values of");
        let words = ["made", "stack slot", "in"];
        let total =
            try_counting(&self.filter, module, &mut summary, |function| Ok(demote_to_stack(function)?.slots), words)?;
        Ok(summary.done(total))
    }
}
