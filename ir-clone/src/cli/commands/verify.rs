use crate::cli::driver::{Pace, Phases};
use crate::cli::io::Source;
use crate::cli::tool::Tool;

/// Check a module, and list every fault; a valid one gives no output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone verify in.ll")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    pace: Pace,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        let phases = Phases { no_verify: false, pace: self.pace };
        self.source.read(&self.source.driver(&tool.insts, phases)).map(drop)
    }
}
