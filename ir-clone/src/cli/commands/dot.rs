use anyhow::bail;

use crate::cli::filter::FunctionFilter;
use crate::cli::run::Io;
use crate::cli::say;
use crate::cli::summary::counted;

/// Draw control-flow graphs for Graphviz
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone dot in.ll -f main | dot -Tsvg -o main.svg")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    #[command(flatten)]
    io: Io,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let module = self.io.input()?;
        let functions = self.filter.functions(&module)?;
        if let Some(declared) = functions.iter().map(|&id| module.function(id)).find(|found| found.is_declaration()) {
            bail!("cannot draw @{}: {}", declared.name(), crate::CloneError::Declaration);
        }
        self.io.output(|out| Ok(ir_core::write_dot(&module, &functions, out)?))?;
        say(format_args!("drew {}", counted(functions.len(), "function")));
        Ok(())
    }
}
