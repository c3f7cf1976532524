//! A file per command. Each has an `Args`, whose doc comment is its help and whose `run` does the work.

macro_rules! commands {
    ($($variant:ident => $file:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($file::Args),)*
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<()> {
                match self {
                    $(Self::$variant(args) => args.run(),)*
                }
            }
        }
    };
}

mod add_arg;
mod completions;
mod cse;
mod dot;
mod duplicate;
mod extract;
mod import;
mod inline;
mod peel;
mod print;
mod specialize;
mod undo_byval;
mod verify;

commands! {
    Print => print,
    Verify => verify,
    Duplicate => duplicate,
    Specialize => specialize,
    Inline => inline,
    UndoByval => undo_byval,
    AddArg => add_arg,
    Extract => extract,
    Import => import,
    Peel => peel,
    Cse => cse,
    Dot => dot,
    Completions => completions,
}
