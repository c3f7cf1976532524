//! Development tasks. Builds without ir-core, so stale generated code never blocks `regen`.

use std::path::Path;

use clap::Parser;
use ir_regen::Mode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the enums, dispatch, builder methods and docs/instructions.md from the annotations
    Regen {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Regen { check } => {
            ir_regen::regen_ir_core(workspace_root(), if check { Mode::Check } else { Mode::Write })?;
        }
    }
    Ok(())
}

#[test]
fn generated_files_are_current() {
    if let Err(error) = ir_regen::regen_ir_core(workspace_root(), Mode::Check) {
        panic!("{error}");
    }
}
