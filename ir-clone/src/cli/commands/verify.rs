use crate::cli::driver::{DriverArgs, Performance};
use crate::cli::io::InputArgs;
use crate::cli::tool::Tool;

/// Check a module, and list every fault; a valid one gives no output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone verify in.ll")]
pub struct Args {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    performance: Performance,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        let driver_args = DriverArgs { no_verify: false, performance: self.performance };
        self.source.read(&self.source.driver(&tool.insts, driver_args)).map(drop)
    }
}
