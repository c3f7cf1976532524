use anyhow::Result;
use ir_core::Module;
use ir_core::passes::lower_switches;

use crate::cli::cleanup::run_counting;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Replace each `switch` by comparisons and branches
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone lower-switch in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("lower the switches of");
        let total =
            run_counting(&self.filter, module, &mut summary, lower_switches, ["lowered", "switch instruction", "in"])?;
        Ok(summary.done(total))
    }
}
