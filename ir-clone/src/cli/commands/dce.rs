use anyhow::Result;
use ir_core::Module;
use ir_core::passes::{Erasable, eliminate_dead_code, eliminate_dead_globals};

use crate::cli::cleanup::run_counting;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::step::Step;
use crate::cli::summary::{Subject, Summary, counted};

/// Remove the instructions and the local globals that nothing needs. With `-f` or `--match`, globals stay
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone dce in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// Also remove unused declarations, and unused `linkonce` and `available_externally` definitions
    #[arg(long, conflicts_with_all = ["names", "globs"])]
    discardable: bool,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("remove dead code from");
        let words = ["removed", "instruction", "from"];
        let mut total = run_counting(&self.filter, module, &mut summary, eliminate_dead_code, words)?;
        if self.filter.takes_all() {
            let erasable = if self.discardable { Erasable::Discardable } else { Erasable::Local };
            let names = eliminate_dead_globals(module, erasable);
            total += &format!(", and {}", counted(names.len(), "unused global"));
            names.into_iter().for_each(|name| summary.did(Subject::Global(name.into()), "removed"));
        }
        Ok(summary.done(total))
    }
}
