use crate::cli::driver::Phases;
use crate::cli::io::Source;
use crate::cli::tool::Tool;

/// Check a module, and list every fault; a valid one gives no output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone verify in.ll")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Print the time of each phase on standard error
    #[arg(long)]
    timings: bool,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        let phases = Phases { no_verify: false, timings: self.timings };
        self.source.read(&self.source.driver(&tool.insts, phases)).map(drop)
    }
}
