//! What the commands that change signatures share.

use std::collections::HashSet;

use anyhow::{Result, bail};
use ir_core::{FunctionId, Module};

use crate::cli::filter::FunctionFilter;
use crate::cli::names::shown;
use crate::cli::summary::{Subject, Summary, counted};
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
            bail!("cannot change the signature of {}: {}", shown(&refusal.name), refusal.reason);
        }
        let report = plan.apply_accepted();
        let mut summary = Summary::new("change the signature of");
        for refusal in &report.refusals {
            summary.skip(Subject::Global(refusal.name.as_bytes().into()), &refusal.reason);
        }
        for done in &report.rewritten {
            let place = if done.forwarder.is_some() { "behind a forwarder" } else { "in place" };
            let calls = counted(done.rebuilt_calls, "call");
            summary.did(Subject::Global(done.name[..].into()), format_args!("changed {place}, with {calls} rebuilt"));
        }
        let all = report.rewritten.iter();
        let mut done = format!(
            "changed {}, rebuilt {} and added {}",
            counted(all.len(), "function"),
            counted(all.clone().map(|done| done.rebuilt_calls).sum(), "call"),
            counted(all.clone().filter(|done| done.forwarder.is_some()).count(), "forwarder"),
        );
        if let replaced @ 1.. = all.clone().map(|done| done.replaced_calls).sum() {
            summary.note(format_args!("the parameter stands for {} of the getter", counted(replaced, "call")));
        }
        if let forwarded @ 1.. = all.map(|done| done.forwarded_calls).sum() {
            done += &format!(", with {} left to them", counted(forwarded, "direct call"));
        }
        Ok(summary.done(done))
    }
}
