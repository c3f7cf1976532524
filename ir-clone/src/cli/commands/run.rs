use crate::cli::io::RewriteArgs;
use crate::cli::printing::PrintArgs;
use crate::cli::step::Passes;
use crate::cli::tool::Tool;

/// Run several commands on a module, which is read and written once
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ir-clone run in.ll --passes 'specialize --auto; inline --max-size 50; cse' -o out.ll"
)]
pub struct Args {
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    printing: PrintArgs,
    #[command(flatten)]
    run: RewriteArgs,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        self.run.run(&tool.insts, &self.passes.pipeline(&tool.steps)?.with_printing(&self.printing)?)
    }
}
