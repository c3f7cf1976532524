use std::path::PathBuf;

use anyhow::Context;
use ir_core::{FunctionId, GlobalRef, Module};

use crate::cli::filter::FunctionFilter;
use crate::cli::input::Selection;
use crate::cli::run::Run;
use crate::cli::summary::{Summary, counted};
use crate::cli::{bad_usage, files};
use crate::{Cloner, GlobalPolicy};

/// Copy functions from another module, with the local definitions that they need
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone import main.ll --from library.ll -f parse -o out.ll")]
pub struct Args {
    /// The module that has the functions; `-` is standard input
    #[arg(long, value_name = "OTHER")]
    from: PathBuf,
    /// Which module of OTHER, where FILE has several too [default: that of `--member`]
    #[arg(long, value_name = "NAME")]
    from_member: Option<String>,
    #[command(flatten)]
    filter: FunctionFilter,
    /// Which of the definitions that they need are copied too; the others are declared
    #[arg(long, value_enum, value_name = "WHICH", default_value_t = Needed::Local)]
    with: Needed,
    #[command(flatten)]
    run: Run,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Needed {
    /// Only those that cannot be parted from them
    None,
    /// Those that OTHER does not export
    Local,
    /// All that FILE lacks
    All,
}

fn count_definitions(module: &Module) -> usize {
    module.globals().filter(|global| !global.is_declaration()).count()
}

/// Whether the destination has a definition of the symbol that `function` is.
fn is_defined_in(module: &Module, function: GlobalRef<'_>) -> bool {
    let twin = module.find_global(function.name()).map(|twin| module.global(twin));
    !function.linkage.is_local() && twin.is_some_and(|twin| !twin.linkage.is_local() && !twin.is_declaration())
}

impl Args {
    pub fn run(mut self) -> anyhow::Result<()> {
        if files::is_standard_stream(&self.from) && self.run.io.reads_standard_input() {
            return Err(bad_usage("FILE and `--from` cannot both be standard input"));
        }
        self.run.io.is_member_shared = self.from_member.is_none();
        let mut wanted = Selection { functions: self.filter.names.clone(), ..self.run.io.selection() };
        wanted.member = self.from_member.take().or(wanted.member);
        let ((source, _), label) = (self.run.io.read(&self.from, wanted)?, files::label(&self.from));
        let functions = self.filter.functions(&source).with_context(|| format!("in {label}"))?;
        let mut cloner = Cloner::importing(&source).globals(match self.with {
            Needed::None => GlobalPolicy::Share,
            Needed::Local => GlobalPolicy::CopyLocal,
            Needed::All => GlobalPolicy::CopyAll,
        });
        self.run.transform(|module| {
            let (mut summary, before) = (Summary::new("import"), count_definitions(module));
            // With nothing to import, only a clash of the modules themselves is an error.
            cloner.import_globals(module, &[]).with_context(|| format!("cannot import from {label}"))?;
            // One import of many is linear, where each single one would rebuild `llvm.used`.
            let (mut singles, together): (Vec<FunctionId>, Vec<_>) =
                functions.iter().partition(|&&function| is_defined_in(module, source.global(function)));
            let mut taken: Vec<_> = together.iter().map(|function| function.global()).collect();
            if cloner.import_globals(module, &taken).is_err() {
                (singles, taken) = (functions, Vec::new());
            }
            for function in singles {
                match cloner.import_function(module, function) {
                    Ok(_) => taken.push(function.global()),
                    Err(reason) => self.filter.refuse(&mut summary, source.function(function).name(), reason)?,
                }
            }
            let others = counted(count_definitions(module) - before - taken.len(), "other definition");
            let mut done = format!("imported {} and {others}", counted(taken.len(), "function"));
            for old in taken.into_iter().filter(|_| self.filter.are_named()) {
                let new = cloner.imported(old).expect("it was imported");
                let (old, new) = (source.global(old).name(), module.global(new).name());
                if old != new {
                    done += &format!("\nthe local @{old} is @{new} here, since its name was taken");
                }
            }
            Ok(summary.done(done))
        })
    }
}
