use anyhow::Result;
use ir_core::Module;
use ir_core::passes::promote_allocas;

use crate::cli::cleanup::run_counting;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Turn stack slots that are only loaded and stored into values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone mem2reg in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("promote the allocas of");
        let total = run_counting(&self.filter, module, &mut summary, promote_allocas, ["promoted", "alloca", "in"])?;
        Ok(summary.done(total))
    }
}
