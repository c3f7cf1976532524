use crate::cli::run::Run;

/// Read a module and write it again
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ir-clone print in.ll -o out.bc\n  ir-clone print in.bc -o out.ll\n  ir-clone print in.ll --emit json -o out.json"
)]
pub struct Args {
    #[command(flatten)]
    run: Run,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        self.run.write(&*self.run.io.input()?)
    }
}
