use std::collections::HashSet;

use anyhow::Result;
use ir_core::{GlobalId, Module};

use crate::cli::driver::Driver;
use crate::cli::filter::FunctionFilter;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::{CloneError, ModuleSplit, clone_module};

/// Keep only some functions, or all but those; the two results link and run as the whole did
#[derive(clap::Args)]
#[command(
    mut_arg("names", |arg| arg.help("A function to take, by its symbol or its demangled name; may be repeated [default: copy the whole module]")),
    after_help = "Examples:\n  ir-clone extract in.ll -f parse -o parse.ll\n  ir-clone extract in.ll -f parse --delete -o rest.ll"
)]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    /// Write the other half: every definition but those
    #[arg(long)]
    delete: bool,
}

/// The original is never dropped, since exiting frees it faster.
fn replace(module: &mut Module, copy: Module) {
    std::mem::forget(std::mem::replace(module, copy));
}

impl Step for Args {
    fn apply(&self, module: &mut Module, _: &Driver) -> Result<Summary> {
        let mut summary = Summary::new("extract");
        let functions = self.filter.functions(module)?;
        if self.filter.takes_all() {
            let copy = clone_module(module);
            replace(module, copy);
            return Ok(summary.done(format!("copied the whole module, with {}", counted(functions.len(), "function"))));
        }
        for function in functions.iter().map(|&id| module.function(id)).filter(|function| function.is_declaration()) {
            self.filter.refuse(&mut summary, function.name(), CloneError::Declaration)?;
        }
        let named: HashSet<GlobalId> = functions.iter().map(|function| function.global()).collect();
        let split = ModuleSplit::new(module, |global| named.contains(&global.id())).keep_names(functions);
        let tied = module.globals().filter(|global| split.is_picked(global.id()) && !named.contains(&global.id()));
        let tied: Vec<_> = tied.map(|global| shown(global.name())).collect();

        let (verb, half) = if self.delete { ("deleted", split.rest()) } else { ("extracted", split.picked()) };
        for global in module.globals().filter(|global| split.is_picked(global.id())) {
            summary.did(global.name(), verb);
        }
        replace(module, half.module);
        let mut done = format!("{verb} {}", counted(named.len(), "function"));
        if !tied.is_empty() {
            const SHOWN: usize = 5;
            let (shown, more) =
                (tied[..tied.len().min(SHOWN)].join(", "), if tied.len() > SHOWN { ", ..." } else { "" });
            done += &format!(" and {}: {shown}{more}", counted(tied.len(), "inseparable definition"));
        }
        Ok(summary.done(done))
    }
}
