use crate::cli::files;
use crate::cli::tool::Tool;

/// Write a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ir-clone completions bash > ~/.local/share/bash-completion/completions/ir-clone")]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, tool: &Tool) -> anyhow::Result<()> {
        // The generator panics when a write fails, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut tool.command(), tool.name, &mut script);
        files::write_bytes("-".as_ref(), &script)
    }
}
