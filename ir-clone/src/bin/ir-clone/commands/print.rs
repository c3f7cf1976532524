use crate::run::Run;

/// Read a module and write it again
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ir-clone print in.ll -o out.ll\n  ir-clone print in.ll --emit json -o out.json")]
pub struct Args {
    #[command(flatten)]
    run: Run,
    /// The form to write
    #[arg(long, value_name = "FORM", default_value = "ll")]
    emit: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// LLVM's text
    Ll,
    /// A snapshot, which every command reads
    Json,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let module = self.run.input()?;
        self.run.output(|out| match self.emit {
            Form::Ll => Ok(module.write_to(out)?),
            Form::Json => Ok(module.write_json(out)?),
        })
    }
}
