use std::collections::HashSet;

use anyhow::Result;
use ir_core::{GlobalId, GlobalRef, Module};

use crate::cli::driver::Driver;
use crate::cli::filter::{GlobalFilter, counted_by_kind};
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, abridged_list, counted};
use crate::error::CloneError;
use crate::module::clone_module;
use crate::module::split::ModuleSplit;

/// Keep only some functions and variables, or all but those; the two results link and run as the whole did
#[derive(clap::Args)]
#[command(
    mut_arg("names", |arg| arg.help("A function to take, by its symbol or its demangled name; may be repeated [default: copy the whole module]")),
    after_help = "Examples:\n  ir-clone extract in.ll -f parse -o parse.ll\n  ir-clone extract in.ll -f parse --delete -o rest.ll\n  ir-clone extract in.ll -f parse -g table --recursive -o report.ll"
)]
pub struct Args {
    #[command(flatten)]
    filter: GlobalFilter,
    /// Write the other half: every definition but those
    #[arg(long)]
    delete: bool,
    /// Also take all that they refer to, directly or not, with the constructors of those variables, and leave every name as it is
    #[arg(long)]
    recursive: bool,
}

fn replace(module: &mut Module, new: Module, driver: &Driver) {
    driver.note_new_module(None);
    driver.discard(std::mem::replace(module, new));
}

impl Step for Args {
    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut summary = driver.summary("extract");
        let globals = self.filter.globals(module)?;
        if self.filter.takes_all() {
            let copy = clone_module(module);
            replace(module, copy, driver);
            return Ok(summary.done(format!("copied the whole module, with {}", counted(globals.len(), "function"))));
        }
        for global in globals.iter().map(|&id| module.global(id)).filter(|global| global.is_declaration()) {
            summary.skip_or_fail(self.filter.are_named(), global.name(), CloneError::Declaration)?;
        }
        let named: HashSet<GlobalId> = globals.iter().copied().collect();
        let chosen = counted_by_kind(module, &globals);
        let pick = |global: GlobalRef<'_>| named.contains(&global.id());
        let (split, noun) = match self.recursive {
            true => (ModuleSplit::recursive(module, pick), "needed definition"),
            false => (ModuleSplit::new(module, pick).keep_names(globals), "inseparable definition"),
        };
        let tied = module.globals().filter(|global| split.is_picked(global.id()) && !named.contains(&global.id()));
        let tied: Vec<_> = tied.map(|global| shown(global.name())).collect();

        let (verb, half) = if self.delete { ("deleted", split.rest()) } else { ("extracted", split.picked()) };
        for global in module.globals().filter(|global| split.is_picked(global.id())) {
            summary.did(global.name(), verb);
        }
        replace(module, half.module, driver);
        let mut done = format!("{verb} {chosen}");
        if !tied.is_empty() {
            done += &format!(" and {}: {}", counted(tied.len(), noun), abridged_list(&tied));
        }
        Ok(summary.done(done))
    }
}
