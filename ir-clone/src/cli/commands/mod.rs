//! A file per command. Each has an `Args`, whose doc comment is its help.

use std::process::ExitCode;

use crate::cli::step::StepKind;
use crate::cli::tool::Tool;

mod add_arg;
mod bisect;
mod completions;
mod cse;
mod dce;
mod diff;
mod dot;
mod duplicate;
mod extract;
mod import;
mod inline;
mod internalize;
mod link;
mod list;
mod lower_switch;
mod mem2reg;
mod multiversion;
mod outline;
mod peel;
mod print;
mod reg2mem;
mod retype;
mod run;
mod simplify;
mod specialize;
mod split;
mod sroa;
mod strip_debug;
mod undo_byval;
mod unroll;
mod verify;
mod wrap;

/// The commands that change a module. The `Args` of each is a [`Step`](crate::cli::step::Step).
pub fn steps() -> Vec<StepKind> {
    vec![
        StepKind::of::<duplicate::Args>("duplicate"),
        StepKind::of::<specialize::Args>("specialize"),
        StepKind::of::<inline::Args>("inline"),
        StepKind::of::<outline::Args>("outline"),
        StepKind::of::<undo_byval::Args>("undo-byval"),
        StepKind::of::<add_arg::Args>("add-arg"),
        StepKind::of::<retype::Args>("retype"),
        StepKind::of::<extract::Args>("extract"),
        StepKind::of::<import::Args>("import"),
        StepKind::of::<link::Args>("link"),
        StepKind::of::<multiversion::Args>("multiversion"),
        StepKind::of::<peel::Args>("peel"),
        StepKind::of::<unroll::Args>("unroll"),
        StepKind::of::<sroa::Args>("sroa"),
        StepKind::of::<mem2reg::Args>("mem2reg"),
        StepKind::of::<simplify::Args>("simplify"),
        StepKind::of::<cse::Args>("cse"),
        StepKind::of::<dce::Args>("dce"),
        StepKind::of::<reg2mem::Args>("reg2mem"),
        StepKind::of::<lower_switch::Args>("lower-switch"),
        StepKind::of::<strip_debug::Args>("strip-debug"),
        StepKind::of::<internalize::Args>("internalize"),
    ]
}

/// The other commands.
#[derive(clap::Subcommand)]
pub enum Command {
    Print(print::Args),
    Verify(verify::Args),
    List(list::Args),
    Diff(diff::Args),
    Dot(dot::Args),
    Split(split::Args),
    Run(run::Args),
    Bisect(bisect::Args),
    Wrap(wrap::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, tool: &Tool) -> anyhow::Result<ExitCode> {
        match self {
            Self::Print(args) => args.run(tool)?,
            Self::Verify(args) => args.run(tool)?,
            Self::List(args) => args.run(tool)?,
            Self::Diff(args) => return args.run(tool),
            Self::Dot(args) => args.run(tool)?,
            Self::Split(args) => args.run(tool)?,
            Self::Run(args) => args.run(tool)?,
            Self::Bisect(args) => args.run(tool)?,
            Self::Wrap(args) => return args.run(tool),
            Self::Completions(args) => args.run(tool)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
