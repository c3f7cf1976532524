use anyhow::Result;
use ir_core::Module;
use ir_core::passes::eliminate_common_subexpressions;

use crate::cli::cleanup::run_on_each;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};

/// Merge equal computations
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone cse in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let (mut summary, mut erased) = (driver.summary("merge computations in"), 0);
        let functions = run_on_each(&self.filter, module, &mut summary, |function| {
            let count = eliminate_common_subexpressions(function);
            erased += count;
            (count > 0).then(|| format!("removed {}", counted(count, "instruction")))
        })?;
        Ok(summary.done(format!("removed {} from {functions}", counted(erased, "instruction"))))
    }
}
