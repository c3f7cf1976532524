//! The one routine that both writes and checks generated files.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::Error;
use crate::emit::NOTICE;

/// What to do about a generated file that is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Rewrite it.
    Write,
    /// Leave it, and fail with [`Error::Stale`].
    Check,
}

pub(crate) fn sync(path: &Path, wanted: &str, mode: Mode) -> Result<(), Error> {
    let found = match fs::read(path) {
        Ok(found) => String::from_utf8_lossy(&found).into_owned(),
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(cause) => return Err(Error::io(path, cause)),
    };
    // By lines, so that a checkout with CRLF is not stale.
    if found.lines().eq(wanted.lines()) {
        return Ok(());
    }
    if !found.trim().is_empty() && !found.contains(NOTICE) {
        return Err(Error::NotGenerated { path: path.to_owned() });
    }
    match mode {
        Mode::Check => Err(Error::Stale { path: path.to_owned() }),
        Mode::Write => path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, wanted))
            .map_err(|cause| Error::io(path, cause)),
    }
}
