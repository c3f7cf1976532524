use anyhow::Result;
use ir_core::Module;
use ir_core::passes::{Simplified, simplify};

use crate::cli::cleanup::run_on_each;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};

/// Fold constants and branches, drop unreachable blocks and join blocks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone simplify in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
}

fn describe(done: Simplified) -> String {
    let insts = counted(done.folded_insts, "instruction");
    let branches = counted(done.folded_branches, "terminator");
    format!("folded {insts} and {branches}, and removed {}", counted(done.removed_blocks, "block"))
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("simplify");
        let mut total = Simplified::default();
        let functions = run_on_each(&self.filter, module, &mut summary, |function| {
            let done = simplify(function);
            total.folded_insts += done.folded_insts;
            total.folded_branches += done.folded_branches;
            total.removed_blocks += done.removed_blocks;
            Ok((done != Simplified::default()).then(|| describe(done)))
        })?;
        Ok(summary.done(format!("{}, in {functions}", describe(total))))
    }
}
