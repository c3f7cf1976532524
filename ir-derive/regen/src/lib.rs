//! Writes what a derive cannot, because it sees one struct at a time: the enum over an instruction
//! set, its dispatch, its builder methods and its reference page.

mod emit;
#[doc(hidden)]
pub mod model;
mod output;
mod scan;

use std::path::{Path, PathBuf};

pub use output::Mode;

/// Why the generator stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// Mistakes in the sources, one per line.
    #[error("{0}")]
    Source(String),
    /// A generated file differs from what the annotations give.
    #[error("{} is out of date: run `cargo xtask regen`", .0.display())]
    Stale(PathBuf),
}

/// Regenerates ir-core's own instruction set in the workspace at `root`.
#[doc(hidden)]
pub fn regen_ir_core(root: &Path, mode: Mode) -> Result<(), Error> {
    let found = scan::instructions(&root.join("ir-core/src/inst/mod.rs"))?;
    let insts: Vec<_> = found.into_iter().map(|found| found.model).collect();
    for (name, code) in emit::builtin::files(&insts) {
        output::sync(&root.join("ir-core/src/inst/generated").join(name), &emit::rust_file(code), mode)?;
    }
    output::sync(&root.join("docs/instructions.md"), &emit::reference::page("Instructions", &insts), mode)
}
