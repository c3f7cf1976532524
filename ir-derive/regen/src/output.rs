//! The one routine that both writes and checks generated files.

use std::fs;
use std::path::Path;

use crate::Error;

/// What to do about a generated file that is out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Rewrite it.
    Write,
    /// Leave it, and fail with [`Error::Stale`].
    Check,
}

pub(crate) fn sync(path: &Path, wanted: &str, mode: Mode) -> Result<(), Error> {
    // By lines, so that a checkout with CRLF is not stale.
    if fs::read_to_string(path).is_ok_and(|found| found.lines().eq(wanted.lines())) {
        return Ok(());
    }
    match mode {
        Mode::Check => Err(Error::Stale(path.to_owned())),
        Mode::Write => path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, wanted))
            .map_err(|source| Error::Io { path: path.to_owned(), source }),
    }
}
