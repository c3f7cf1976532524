use anyhow::Result;
use ir_core::Module;

use crate::abi::params::has_byval;
use crate::cli::driver::Driver;
use crate::cli::signatures::Signatures;
use crate::cli::step::Step;
use crate::cli::summary::Summary;

/// Pass `byval` parameters as values
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone undo-byval kernels.ll --whole-program -o out.ll")]
pub struct Args {
    #[command(flatten)]
    signatures: Signatures,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut functions = self.signatures.filter.functions(module)?;
        functions.retain(|&function| self.signatures.filter.are_named() || has_byval(module.function(function)));
        let plan = self.signatures.rewriter(module)?.plan_undo_byval(module, &functions);
        self.signatures.apply(plan, &functions, driver)
    }
}
