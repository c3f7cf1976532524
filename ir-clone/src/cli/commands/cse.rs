use anyhow::Result;
use ir_core::Module;
use ir_core::passes::eliminate_common_subexpressions;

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
    fn apply(&self, module: &mut Module, _: &Driver) -> Result<Summary> {
        let (mut summary, mut erased, mut changed) = (Summary::new("merge computations in"), 0, 0);
        let taken = self.filter.each(module, &mut summary, |module, function| {
            if module.function(function).is_declaration() {
                return Err(crate::CloneError::Declaration);
            }
            let count = eliminate_common_subexpressions(&mut module.edit(function));
            erased += count;
            changed += usize::from(count > 0);
            Ok((count > 0).then(|| format!("removed {}", counted(count, "instruction"))))
        })?;
        Ok(summary.done(format!(
            "removed {} from {changed} of {}",
            counted(erased, "instruction"),
            counted(taken, "function")
        )))
    }
}
