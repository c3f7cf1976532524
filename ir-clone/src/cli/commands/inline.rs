use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use ir_core::{FunctionId, InstId, Module};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::growth::Growth;
use crate::cli::names::{find_function, shown};
use crate::cli::step::Step;
use crate::cli::summary::{Subject, Summary, counted};
use crate::inline::{Illegal, InlineError, InlineOptions, Policy, flatten, inline_calls};

const CALLEE_HELP: &str = "Take only the calls of this function, by its symbol or its demangled name; may be repeated";

/// Inline the direct calls that the module has at the start, smallest callee first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone inline in.ll -f helper --into main -o out.ll\n  ir-clone inline in.ll --flatten --into kernel -o out.ll"
)]
#[command(mut_arg("names", |arg| arg.value_name("CALLEE").help(CALLEE_HELP)))]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// Take only the calls in this function; may be repeated
    #[arg(long = "into", value_name = "CALLER")]
    callers: Vec<OsString>,
    /// Also inline the calls that inlining brings in, all the way down; recursive calls stay
    #[arg(long)]
    flatten: bool,
    /// Take a call only if its callee has at most N instructions by then
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,
    /// Inline in spite of this objection; may be repeated
    #[arg(long, value_name = "POLICY", value_delimiter = ',', value_parser = policy())]
    ignore: Vec<Policy>,
    /// The same as `--ignore noinline`
    #[arg(long)]
    ignore_noinline: bool,
    #[command(flatten)]
    growth: Growth,
}

fn policy() -> impl TypedValueParser<Value = Policy> {
    let words = Policy::ALL.iter().map(|&(_, word, message)| PossibleValue::new(word).help(message));
    let named = |word: String| Policy::ALL.iter().find(|policy| policy.1 == word).expect("it is one of the words").0;
    PossibleValuesParser::new(words).map(named)
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let ignored = self.ignore.iter().copied().chain(self.ignore_noinline.then_some(Policy::NoInline));
        let options = ignored.fold(InlineOptions::new(), InlineOptions::ignore);
        let callees = self.callees(module)?;
        let callers = self.callers(module)?;
        let mut budget = self.growth.budget(module);
        let calls = calls(module, &callers, &callees);
        let subjects: Vec<_> = calls.iter().map(|&call| subject(module, call)).collect();
        let report = match self.flatten {
            true => flatten(module, &callers, |callee| callees.contains(&callee), &options, self.max_size, &mut budget),
            false => inline_calls(module, calls.iter().copied(), &options, self.max_size, &mut budget),
        };
        let mut summary = driver.summary("inline");
        let left: HashSet<_> = report.skipped.iter().map(|skipped| (skipped.caller, skipped.call)).collect();
        for (&(caller, _), what) in calls.iter().zip(subjects).filter(|(call, _)| !left.contains(call)) {
            let action = if module.has_global(caller) { "inlined" } else { "inlined, or deleted with its caller" };
            summary.did(what, action);
        }
        for skipped in &report.skipped {
            let what = subject(module, (skipped.caller, skipped.call));
            match skipped.reason {
                InlineError::Recursive => summary.skip(what, skipped.reason),
                reason => self.filter.refuse(&mut summary, what, self.growth.explain(&reason))?,
            }
        }
        Ok(summary.done(format!("inlined {}", counted(report.inlined, "call"))))
    }
}

fn subject(module: &Module, (caller, call): (FunctionId, InstId)) -> Subject {
    let caller = module.function(caller);
    let callee = caller.name_of(caller.inst(call).call_site().expect("it is a call").callee);
    Subject::Call { callee: (*callee).into(), caller: (*caller.name()).into() }
}

impl Args {
    fn callees(&self, module: &Module) -> Result<HashSet<FunctionId>> {
        let callees = self.filter.functions(module)?;
        if let Some(&declared) = callees.iter().find(|&&callee| module.function(callee).is_declaration()) {
            bail!("cannot inline {}: {}", shown(module.function(declared).name()), Illegal::Declaration);
        }
        Ok(callees.into_iter().collect())
    }

    fn callers(&self, module: &Module) -> Result<Vec<FunctionId>> {
        let named = self.callers.iter().map(|name| find_function(module, name)).collect::<Result<HashSet<_>>>()?;
        Ok(module.definitions().into_iter().filter(|caller| named.is_empty() || named.contains(caller)).collect())
    }
}

fn calls(module: &Module, callers: &[FunctionId], callees: &HashSet<FunctionId>) -> Vec<(FunctionId, InstId)> {
    let mut sites = Vec::new();
    for caller in callers.iter().map(|&caller| module.function(caller)) {
        let is_picked = |&call: &InstId| caller.callee(call).is_some_and(|callee| callees.contains(&callee));
        sites.extend(caller.insts().filter(is_picked).map(|call| (caller.id(), call)));
    }
    sites
}
