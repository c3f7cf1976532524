use crate::cli::io::RewriteArgs;
use crate::cli::step::Pipeline;
use crate::cli::tool::Tool;

/// Read a module and write it again
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone print in.ll -o out.bc\n  ir-clone print in.bc -o out.ll\n  ir-clone print in.ll --emit json -o out.json"
)]
pub struct Args {
    #[command(flatten)]
    run: RewriteArgs,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        self.run.run(&tool.insts, &Pipeline::default())
    }
}
