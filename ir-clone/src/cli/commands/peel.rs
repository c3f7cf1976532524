use anyhow::Result;
use ir_core::Module;

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::growth::Growth;
use crate::cli::step::Step;
use crate::cli::summary::{Subject, Summary, counted};
use crate::region::{PeelOptions, PeelReport, peel_innermost_loops};

/// Run the first iterations of each innermost loop in copies of its body
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone peel in.ll -f search --count 2 -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// How many iterations to peel off each loop
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    #[command(flatten)]
    growth: Growth,
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let options = PeelOptions::new().count(self.count as usize);
        let mut summary = driver.summary("peel");
        let (mut loops, mut taken, mut changed) = (0, 0, 0);
        let mut budget = self.growth.budget(module);
        for id in self.filter.functions(module)? {
            let PeelReport { peeled, refusals, .. } = peel_innermost_loops(&mut module.edit(id), &options, &mut budget);
            let function = module.function(id);
            if peeled.is_empty() && self.filter.are_named() {
                let lack = if function.is_declaration() { "it is a declaration" } else { "it has no loop" };
                let reason = refusals.first().map_or(lack.into(), |(_, reason)| {
                    format!("its loop cannot be copied: {}", self.growth.explain(reason))
                });
                self.filter.refuse(&mut summary, function.name(), reason)?;
            }
            let at = |header| Subject::Loop {
                header: (*function.block_name(header)).into(),
                function: (*function.name()).into(),
            };
            for done in &peeled {
                summary.did(at(done.header), format_args!("peeled {}", counted(self.count as usize, "iteration")));
            }
            refusals.iter().for_each(|(header, reason)| summary.skip(at(*header), self.growth.explain(reason)));
            loops += peeled.len() + refusals.len();
            taken += peeled.len();
            changed += usize::from(!peeled.is_empty());
        }
        let loops = counted(loops, "innermost loop");
        Ok(summary.done(format!("peeled {taken} of {loops}, in {}", counted(changed, "function"))))
    }
}
