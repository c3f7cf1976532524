//! Why the generator stopped.

use std::io;
use std::path::{Path, PathBuf};

/// Why the generator stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// The sources or the manifest have mistakes.
    #[error("{}", mistakes.join("\n"))]
    #[non_exhaustive]
    Source {
        /// A message for each, which starts with its file and line.
        mistakes: Vec<String>,
    },
    /// A generated file differs from what the annotations give.
    #[error("{} is out of date: run `cargo xtask regen`", path.display())]
    #[non_exhaustive]
    Stale {
        /// The file.
        path: PathBuf,
    },
    /// A file that was not generated is where a generated one belongs.
    #[error("{} was not generated, so it is left alone: move it, or generate into another file", path.display())]
    #[non_exhaustive]
    NotGenerated {
        /// The file.
        path: PathBuf,
    },
}

impl Error {
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn mistake(path: &Path, message: impl std::fmt::Display) -> Self {
        Self::Source { mistakes: vec![format!("{}: {message}", path.display())] }
    }
}
