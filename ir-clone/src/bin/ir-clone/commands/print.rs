use crate::run::Run;

/// Read a module and write it again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone print in.ll -o out.ll")]
pub struct Args {
    #[command(flatten)]
    run: Run,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let module = self.run.input()?;
        self.run.output(|out| Ok(module.write_to(out)?))
    }
}
