use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ir_core::{GlobalId, GlobalRef, Linkage, Module, bitcode};

use crate::cli::driver::Driver;
use crate::cli::files;
use crate::cli::filter::{GlobalFilter, counted_by_kind};
use crate::cli::input::InputSelection;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
use crate::error::CloneError;
use crate::map::{Cloner, GlobalPolicy};

/// Copy functions and variables from another module, with the local definitions that they need
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone import main.ll --from library.ll -f parse -o out.ll")]
pub struct Args {
    /// The module that has them; `-` is standard input
    #[arg(long, value_name = "OTHER")]
    from: PathBuf,
    /// Which module of OTHER, where FILE has several too [default: that of `--member`]
    #[arg(long, value_name = "NAME")]
    from_member: Option<String>,
    #[command(flatten)]
    filter: GlobalFilter,
    /// Which of the definitions that they need are copied too; the others are declared
    #[arg(long, value_enum, value_name = "WHICH", default_value_t = Needed::Local)]
    with: Needed,
    /// Copy a variable even if code left behind also uses it, and bring its constructor whatever else that does
    #[arg(long)]
    copy_state: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Needed {
    /// Only those that cannot be separated from them
    None,
    /// Those that OTHER does not export
    Local,
    /// All that FILE lacks
    All,
}

fn count_definitions(module: &Module) -> usize {
    module.globals().filter(|global| !global.is_declaration()).count()
}

/// Whether the destination has a definition of the symbol that `global` is.
fn is_defined_in(module: &Module, global: GlobalRef<'_>) -> bool {
    let existing = module.find_global(global.name()).map(|existing| module.global(existing));
    !global.linkage.is_local()
        && global.linkage != Linkage::Appending
        && existing.is_some_and(|existing| !existing.linkage.is_local() && !existing.is_declaration())
}

/// What to add to a refusal that `--copy-state` lifts.
fn remedy(reason: &CloneError) -> Option<&'static str> {
    match reason {
        CloneError::SharedVariable { .. } => {
            Some("; import that too, or ask for a second variable with `--copy-state`")
        }
        CloneError::Constructor { .. } | CloneError::SharedAssembly { .. } => Some("; `--copy-state` brings it anyway"),
        _ => None,
    }
}

impl Step for Args {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.from]
    }

    fn shares_member(&self) -> bool {
        self.from_member.is_none()
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let source = self.read_source(module, driver)?;
        let summary = self.import(module, &source, driver);
        driver.discard(source);
        summary
    }
}

impl Args {
    fn cloner<'a>(&self, source: &'a Module) -> Cloner<'a> {
        Cloner::importing(source).copy_state(self.copy_state).globals(match self.with {
            Needed::None => GlobalPolicy::Share,
            Needed::Local => GlobalPolicy::CopyLocal,
            Needed::All => GlobalPolicy::CopyAll,
        })
    }

    /// Of bitcode it decodes only what the named globals lead to, unless the other code has a say in the import.
    fn read_source(&self, module: &mut Module, driver: &Driver) -> Result<Module> {
        let mut whole = driver.selection.clone();
        whole.member = self.from_member.clone().or(whole.member);
        let bytes = driver.read_bytes(&self.from)?;
        if self.filter.are_named() && bitcode::is_binary(&bytes) {
            let named = InputSelection { globals: self.filter.names(), ..whole.clone() };
            let (part, _) = driver.load(bytes.clone(), &self.from, named)?;
            let globals = self.filter.globals(&part).unwrap_or_default();
            if !self.cloner(&part).needs_whole_source(module, &globals) {
                return Ok(part);
            }
        }
        Ok(driver.load(bytes, &self.from, whole)?.0)
    }

    /// Skips the globals that cannot be imported whatever else is, and returns the others.
    fn importable(
        &self,
        module: &Module,
        source: &Module,
        globals: &[GlobalId],
        summary: &mut Summary,
    ) -> Result<Vec<GlobalId>> {
        let mut trial = module.clone();
        let mut cloner = self.cloner(source).copy_state(true);
        let mut importable = Vec::new();
        for &global in globals {
            match cloner.import_globals(&mut trial, &[global]) {
                Ok(_) => importable.push(global),
                Err(reason) => summary.skip_or_fail(self.filter.are_named(), source.global(global).name(), reason)?,
            }
        }
        Ok(importable)
    }

    fn import(&self, module: &mut Module, source: &Module, driver: &Driver) -> Result<Summary> {
        let label = files::label(&self.from);
        let globals = self.filter.globals(source).with_context(|| format!("in {label}"))?;
        let mut cloner = self.cloner(source);
        let mut summary = driver.summary("import");
        let before = count_definitions(module);
        // With nothing to import, only a clash of the modules themselves is an error.
        cloner.import_globals(module, &[]).with_context(|| format!("cannot import from {label}"))?;
        // Functions that share a variable must come together. One at a time only serves to find refusals.
        let (defined, mut taken): (Vec<GlobalId>, Vec<_>) =
            globals.iter().partition(|&&global| is_defined_in(module, source.global(global)));
        for global in defined {
            let name = source.global(global).name();
            summary.skip_or_fail(self.filter.are_named(), name, CloneError::AlreadyDefined(name.to_string()))?;
        }
        let mut result = cloner.import_globals(module, &taken);
        if result.as_ref().is_err_and(|reason| remedy(reason).is_none()) {
            taken = self.importable(module, source, &taken, &mut summary)?;
            result = cloner.import_globals(module, &taken);
        }
        result.map_err(|reason| {
            let what = if let [only] = taken[..] { shown(source.global(only).name()) } else { format!("from {label}") };
            anyhow!("cannot import {what}: {reason}{}", remedy(&reason).unwrap_or_default())
        })?;
        let others = counted(count_definitions(module).saturating_sub(before + taken.len()), "other definition");
        let done = format!("imported {} and {others}", counted_by_kind(source, &taken));
        for old in taken {
            let new = cloner.imported(old).expect("it was imported");
            let (old, new) = (source.global(old).name(), module.global(new).name());
            summary.did(old, if old == new { "imported".into() } else { format!("imported as {}", shown(new)) });
            if old != new && self.filter.are_named() {
                summary.note(format_args!("the local {} is {} here, since its name was taken", shown(old), shown(new)));
            }
        }
        Ok(summary.done(done))
    }
}
