use std::path::PathBuf;

use crate::cli::run::Io;

/// Check a module, and list every fault; a valid one gives no output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone verify in.ll")]
pub struct Args {
    /// The module to read, as text, bitcode, an object or archive with bitcode, or a JSON snapshot; `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// Which module to read, of an archive or another file that has several
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// Print the time of each phase on standard error
    #[arg(long)]
    timings: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        Io::reading(self.file, self.member, self.timings).input().map(drop)
    }
}
