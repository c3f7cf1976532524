//! Reading the input and replacing the output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The parser's own limit, checked here so that a larger file is not read first.
const MAX_BYTES: u64 = u32::MAX as u64;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub fn label(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let too_large = "it is 4 GiB or more, which is past the limit";
        if !is_standard_stream(path) {
            ensure!(fs::metadata(path)?.len() <= MAX_BYTES, too_large);
        }
        let mut bytes = Vec::new();
        match is_standard_stream(path) {
            true => io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)?,
            false => File::open(path).and_then(|file| {
                bytes.reserve_exact(file.metadata()?.len() as usize);
                file.take(MAX_BYTES + 1).read_to_end(&mut bytes)
            })?,
        };
        ensure!(bytes.len() as u64 <= MAX_BYTES, too_large);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", label(path)))
}

/// Writes to standard output, or replaces a file only once all of the new one is written.
pub fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let fill = |sink: &mut dyn Write| -> Result<()> {
        let mut buffered = io::BufWriter::with_capacity(1 << 16, sink);
        contents(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    if is_standard_stream(path) {
        return fill(&mut io::stdout().lock());
    }
    let replace = || {
        let old = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&mut File::create(path)?);
        }
        // The file behind a symbolic link is what gets replaced.
        let target = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().context("it is no file")?;
        let mut new = tempfile::Builder::new().prefix(".ir-clone").make_in(folder, |path| File::create_new(path))?;
        old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
        fill(new.as_file_mut())?;
        new.persist(target).map_err(|failure| failure.error)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
