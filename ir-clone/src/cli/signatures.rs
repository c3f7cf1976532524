//! What the commands that change signatures share.

use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::{Result, bail};
use ir_core::{FunctionId, Module};

use crate::abi::entry_point::is_kernel;
use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::{find_function, shown};
use crate::cli::summary::{Subject, Summary, abridged_list, counted};
use crate::signature::{Plan, Rewriter, Rewritten};

const FOR_EXPORT: &str = "for callers in other modules or on the host; `--whole-program` changes it in place";

/// The functions whose signatures change, and who else may call them.
#[derive(clap::Args)]
pub struct Signatures {
    #[command(flatten)]
    pub filter: FunctionFilter,
    /// No other module calls into this one, so change exported functions in place
    #[arg(long)]
    whole_program: bool,
    /// A function that is called from outside after all, and so keeps its signature; may be repeated
    #[arg(long, value_name = "NAME", requires = "whole_program")]
    keep: Vec<OsString>,
}

impl Signatures {
    pub fn rewriter(&self, module: &Module) -> Result<Rewriter> {
        let kept = self.keep.iter().map(|name| find_function(module, name)).collect::<Result<Vec<_>>>()?;
        Ok(Rewriter::new(module).whole_program(self.whole_program).keep(kept))
    }

    /// Applies a plan for the chosen functions, unless it refuses one that the user named.
    pub fn apply(&self, plan: Plan<'_, '_>, chosen: &[FunctionId], driver: &Driver) -> Result<Summary> {
        let named: HashSet<_> = chosen.iter().filter(|_| self.filter.are_named()).collect();
        if let Some(refusal) = plan.refusals().iter().find(|refusal| named.contains(&refusal.function)) {
            bail!("cannot change the signature of {}: {}", shown(&refusal.name), refusal.reason);
        }
        let mut summary = driver.summary("change the signature of");
        let exported: HashSet<_> = plan.forwarded_for_export().map(|function| function.id()).collect();
        // Most functions of a C file are exported, so only those that the user is likely to mean get a line.
        let notable = plan.forwarded_for_export().filter(|&function| !self.filter.takes_all() || is_kernel(function));
        let notable: Vec<_> = notable.map(|function| shown(function.name())).collect();
        if !notable.is_empty() {
            summary.note(format_args!(
                "kept the old signature of {} in a forwarder, {FOR_EXPORT}",
                abridged_list(&notable)
            ));
        }
        let report = plan.apply_accepted();
        for refusal in &report.refusals {
            summary.skip(Subject::Global(refusal.name.as_bytes().into()), &refusal.reason);
        }
        for done in &report.rewritten {
            let how = match done.forwarder {
                Some(_) if exported.contains(&done.function) => format!("behind a forwarder, {FOR_EXPORT}"),
                Some(_) => "behind a forwarder".into(),
                None => "in place".into(),
            };
            let calls = counted(done.rebuilt_calls, "call");
            summary.did(Subject::Global(done.name[..].into()), format_args!("changed, with {calls} rebuilt, {how}"));
        }
        let total = |count: fn(&Rewritten) -> usize| -> usize { report.rewritten.iter().map(count).sum() };
        let functions = counted(report.rewritten.len(), "function");
        let calls = counted(total(|done| done.rebuilt_calls), "call");
        let forwarders = counted(total(|done| done.forwarder.iter().count()), "forwarder");
        let mut done = format!("changed {functions}, rebuilt {calls} and added {forwarders}");
        if let replaced @ 1.. = total(|done| done.replaced_calls) {
            summary.note(format_args!("the parameter stands for {} of the getter", counted(replaced, "call")));
        }
        if let forwarded @ 1.. = total(|done| done.forwarded_calls) {
            done += &format!(", with {} left to them", counted(forwarded, "direct call"));
        }
        Ok(summary.done(done))
    }
}
