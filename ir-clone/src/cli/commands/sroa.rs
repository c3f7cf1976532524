use anyhow::Result;
use ir_core::Module;
use ir_core::passes::scalar_replace_aggregates;

use crate::cli::cleanup::run_on_each;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};

/// Split stack slots that are accessed at constant offsets, and turn them into values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone sroa in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("split the allocas of");
        let (mut split, mut promoted) = (0, 0);
        let functions = run_on_each(&self.filter, module, &mut summary, |function| {
            let done = scalar_replace_aggregates(function);
            split += done.split;
            promoted += done.promoted;
            Ok((done.split + done.promoted > 0).then(|| describe(done.split, done.promoted)))
        })?;
        Ok(summary.done(format!("{} in {functions}", describe(split, promoted))))
    }
}

fn describe(split: usize, promoted: usize) -> String {
    format!("split {} and promoted {promoted}", counted(split, "alloca"))
}
