use anyhow::Result;
use ir_core::Module;
use ir_core::passes::promote_allocas;

use crate::cli::cleanup::run_on_each;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};

/// Turn stack slots that are only loaded and stored into values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone mem2reg in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let (mut summary, mut promoted) = (driver.summary("promote the allocas of"), 0);
        let functions = run_on_each(&self.filter, module, &mut summary, |function| {
            let count = promote_allocas(function);
            promoted += count;
            (count > 0).then(|| format!("promoted {}", counted(count, "alloca")))
        })?;
        Ok(summary.done(format!("promoted {} in {functions}", counted(promoted, "alloca"))))
    }
}
