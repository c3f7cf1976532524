use anyhow::Result;
use ir_core::Module;
use ir_core::passes::eliminate_common_subexpressions;

use crate::cli::cleanup::run_counting;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Merge equal computations
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone cse in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("merge computations in");
        let words = ["removed", "instruction", "from"];
        let total = run_counting(&self.filter, module, &mut summary, eliminate_common_subexpressions, words)?;
        Ok(summary.done(total))
    }
}
