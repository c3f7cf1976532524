use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ir_core::{GlobalId, GlobalRef, Module};

use crate::cli::driver::Driver;
use crate::cli::files;
use crate::cli::filter::{GlobalFilter, counted_by_kind};
use crate::cli::input::InputSelection;
use crate::cli::names::shown;
use crate::cli::step::Step;
use crate::cli::summary::{Summary, counted};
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
        && existing.is_some_and(|existing| !existing.linkage.is_local() && !existing.is_declaration())
}

impl Step for Args {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.from]
    }

    fn shares_member(&self) -> bool {
        self.from_member.is_none()
    }

    fn apply(&self, module: &mut Module, driver: &Driver) -> Result<Summary> {
        let mut wanted = InputSelection { globals: self.filter.names(), ..driver.selection.clone() };
        wanted.member = self.from_member.clone().or(wanted.member);
        let (source, _) = driver.read(&self.from, wanted)?;
        let label = files::label(&self.from);
        let globals = self.filter.globals(&source).with_context(|| format!("in {label}"))?;
        let mut cloner = Cloner::importing(&source).globals(match self.with {
            Needed::None => GlobalPolicy::Share,
            Needed::Local => GlobalPolicy::CopyLocal,
            Needed::All => GlobalPolicy::CopyAll,
        });
        let mut summary = driver.summary("import");
        let before = count_definitions(module);
        // With nothing to import, only a clash of the modules themselves is an error.
        cloner.import_globals(module, &[]).with_context(|| format!("cannot import from {label}"))?;
        // Importing all at once is linear; one at a time rebuilds `llvm.used` for each, so it only serves to find refusals.
        let (mut singles, mut taken): (Vec<GlobalId>, Vec<_>) =
            globals.iter().partition(|&&global| is_defined_in(module, source.global(global)));
        if cloner.import_globals(module, &taken).is_err() {
            (singles, taken) = (globals, Vec::new());
        }
        for global in singles {
            match cloner.import_globals(module, &[global]) {
                Ok(_) => taken.push(global),
                Err(reason) => summary.skip_or_fail(self.filter.are_named(), source.global(global).name(), reason)?,
            }
        }
        let others = counted(count_definitions(module).saturating_sub(before + taken.len()), "other definition");
        let done = format!("imported {} and {others}", counted_by_kind(&source, &taken));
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
