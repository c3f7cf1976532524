use anyhow::Result;
use ir_core::{Module, Symbol};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::growth::Growth;
use crate::cli::step::Step;
use crate::cli::summary::{Subject, Summary, counted};
use crate::region::{RegionError, UnrollOptions, UnrollReport, unroll_loops};

/// Unroll loops: by a count, fully, or as their own hints ask
#[derive(clap::Args)]
#[command(after_help = "Without --count and --full, it takes the loops that have a hint such as `#pragma unroll`.

Examples:
  ir-clone unroll in.ll -f dot_product --count 4 -o out.ll
  ir-clone run in.ll --passes 'mem2reg; unroll --full --max-trips 16' -o out.ll")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// Give each innermost loop N copies of its body
    #[arg(long, value_name = "N", conflicts_with = "full", value_parser = clap::value_parser!(u32).range(2..))]
    count: Option<u32>,
    /// Remove each loop whose trip count has a constant bound, inner loops first
    #[arg(long)]
    full: bool,
    /// Do not unroll a loop fully if its header may run more than N times
    #[arg(long, value_name = "N", conflicts_with = "count", value_parser = clap::value_parser!(u32).range(1..))]
    max_trips: Option<u32>,
    /// Also take the loops whose hints forbid unrolling, such as those that have been unrolled before
    #[arg(long)]
    ignore_disable: bool,
    #[command(flatten)]
    growth: Growth,
}

impl Args {
    fn options(&self) -> UnrollOptions {
        let options = match self.count {
            Some(count) => UnrollOptions::count(count as usize),
            None if self.full => UnrollOptions::full(),
            None => UnrollOptions::hinted(),
        };
        options
            .max_trip_count(self.max_trips.map_or(usize::MAX, |most| most as usize))
            .ignore_disable(self.ignore_disable)
    }

    fn explain(&self, reason: &RegionError) -> String {
        if *reason == RegionError::UnrollDisabled {
            return format!("{reason}; `--ignore-disable` overrides that");
        }
        self.growth.explain(reason)
    }
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let options = self.options();
        let is_hinted = self.count.is_none() && !self.full;
        let mut summary = driver.summary("unroll");
        let (mut loops, mut taken, mut removed, mut changed) = (0, 0, 0, 0);
        let mut budget = self.growth.budget(module);
        for id in self.filter.functions(module)? {
            let UnrollReport { unrolled, refusals, .. } = unroll_loops(&mut module.edit(id), &options, &mut budget);
            let function = module.function(id);
            if unrolled.is_empty() && self.filter.are_named() {
                let reason = match refusals.first() {
                    Some((_, reason)) => format!("its loop is refused: {}", self.explain(reason)),
                    None if function.is_declaration() => "it is a declaration".into(),
                    None if is_hinted => "it has no loop with a hint to unroll; give `--count` or `--full`".into(),
                    None => "it has no loop".into(),
                };
                self.filter.refuse(&mut summary, function.name(), reason)?;
            }
            let at = |header: Option<Symbol>| Subject::Loop {
                header: header.map_or_else(Box::default, |name| (*module.symbol(name)).into()),
                function: (*function.name()).into(),
            };
            for done in &unrolled {
                let how = if done.is_removed { "fully, into" } else { "to" };
                summary.did(at(done.name), format_args!("unrolled {how} {}", counted(done.count, "iteration")));
            }
            for (header, reason) in &refusals {
                summary.skip(at(function.block_symbol(*header)), self.explain(reason));
            }
            loops += unrolled.len() + refusals.len();
            taken += unrolled.len();
            removed += unrolled.iter().filter(|done| done.is_removed).count();
            changed += usize::from(!unrolled.is_empty());
        }
        if is_hinted && loops == 0 {
            summary.note("no loop has a hint to unroll; `--count` and `--full` need none");
        }
        let kind = match self.count {
            Some(_) => "innermost loop",
            None if self.full => "loop",
            None => "hinted loop",
        };
        let (loops, changed) = (counted(loops, kind), counted(changed, "function"));
        Ok(summary.done(format!("unrolled {taken} of {loops}, {removed} fully, in {changed}")))
    }
}
