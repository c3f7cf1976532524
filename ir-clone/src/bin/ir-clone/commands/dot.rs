use anyhow::bail;

use crate::picks::{Picks, counted};
use crate::run::Run;
use crate::say;

/// Draw control-flow graphs for Graphviz
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone dot in.ll -f main | dot -Tsvg -o main.svg")]
pub struct Args {
    #[command(flatten)]
    picks: Picks,
    #[command(flatten)]
    run: Run,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let module = self.run.input()?;
        let functions = self.picks.functions(&module)?;
        if let Some(declared) = functions.iter().map(|&id| module.function(id)).find(|found| found.is_declaration()) {
            bail!("cannot draw @{}: {}", declared.name(), ir_clone::CloneError::Declaration);
        }
        self.run.output(|out| Ok(ir_core::write_dot(&module, &functions, out)?))?;
        say(format_args!("drew {}", counted(functions.len(), "function")));
        Ok(())
    }
}
