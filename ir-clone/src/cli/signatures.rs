//! What the commands that change signatures share.

use std::collections::HashSet;

use anyhow::{Result, bail};
use ir_core::{FunctionId, Module};

use crate::cli::filter::FunctionFilter;
use crate::cli::summary::{Summary, counted};
use crate::signature::{Plan, Rewriter};

/// The functions whose signatures change, and who else may call them.
#[derive(clap::Args)]
pub struct Signatures {
    #[command(flatten)]
    pub filter: FunctionFilter,
    /// No other module calls into this one, so change exported functions in place
    #[arg(long)]
    whole_program: bool,
}

impl Signatures {
    pub fn rewriter(&self, module: &Module) -> Rewriter {
        Rewriter::new(module).whole_program(self.whole_program)
    }

    /// Applies a plan for the chosen functions, unless it refuses one that the user named.
    pub fn apply(&self, plan: Plan<'_, '_>, chosen: &[FunctionId]) -> Result<Summary> {
        let named: HashSet<_> = chosen.iter().filter(|_| self.filter.are_named()).collect();
        if let Some(refusal) = plan.refusals().iter().find(|refusal| named.contains(&refusal.function)) {
            bail!(refusal.clone());
        }
        let report = plan.apply_accepted();
        let mut summary = Summary::new("change the signature of");
        report.refusals.iter().for_each(|refusal| summary.skip(format_args!("@{}", refusal.name), &refusal.reason));
        let all = report.rewritten.iter();
        let mut done = format!(
            "changed {}, rebuilt {} and added {}",
            counted(all.len(), "function"),
            counted(all.clone().map(|done| done.rebuilt_calls).sum(), "call"),
            counted(all.clone().filter(|done| done.forwarder.is_some()).count(), "forwarder"),
        );
        if let forwarded @ 1.. = all.map(|done| done.forwarded_calls).sum() {
            done += &format!(", with {} left to them", counted(forwarded, "direct call"));
        }
        Ok(summary.done(done))
    }
}
