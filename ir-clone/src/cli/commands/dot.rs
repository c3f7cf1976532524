use crate::cli::filter::FunctionFilter;
use crate::cli::io::IoArgs;
use crate::cli::say;
use crate::cli::summary::counted;
use crate::cli::tool::Tool;

/// Draw control-flow graphs for Graphviz
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone dot in.ll -f main | dot -Tsvg -o main.svg")]
pub struct Args {
    #[command(flatten)]
    filter: FunctionFilter,
    #[command(flatten)]
    io: IoArgs,
    /// Print nothing but errors
    #[arg(short, long)]
    quiet: bool,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        let driver = self.io.listing_driver(&tool.insts);
        let (module, _) = self.io.source.read(&driver)?;
        let functions = self.filter.definitions(&module, "draw")?;
        self.io.write(&driver, |out| Ok(ir_core::write_dot(&module, &functions, out)?))?;
        if !self.quiet {
            say(format_args!("drew {}", counted(functions.len(), "function")));
        }
        Ok(())
    }
}
