//! Reading the input and replacing the output.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cap_tempfile::cap_std::fs::{Dir, Permissions};
use cap_tempfile::{TempFile, ambient_authority};
use ir_core::bitcode;

/// The parser's own limit, checked here so that a larger file is not read first.
const MAX_BYTES: u64 = u32::MAX as u64;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether two paths lead to one file that exists.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    fs::canonicalize(first).is_ok_and(|first| fs::canonicalize(second).is_ok_and(|second| first == second))
}

/// The length of a regular file.
pub fn regular_len(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(path).ok().filter(|file| file.is_file() && !is_standard_stream(path))?;
    Some(metadata.len())
}

/// Whether a file can be read only once.
pub fn is_pipe(path: &Path) -> bool {
    cfg_select! {
        unix => fs::metadata(path).is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type())),
        _ => path.starts_with(r"\\.\pipe"),
    }
}

/// Whether a regular file is an archive, sound or not.
pub fn is_archive(path: &Path) -> bool {
    regular_len(path).is_some() && File::open(path).is_ok_and(|file| bitcode::archive_entries(file) != Ok(None))
}

/// Whether a file that would be replaced has these contents. This recognises an input even if it was piped in.
pub fn has_contents(path: &Path, contents: &[u8]) -> bool {
    let has_length = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == contents.len() as u64);
    has_length && !contents.is_empty() && is_replaced(path) && read(path).is_ok_and(|held| held == contents)
}

/// Whether writing to a path creates or replaces a regular file, as opposed to a descriptor, a device or a pipe.
pub fn is_replaced(path: &Path) -> bool {
    !is_standard_stream(path)
        && matches!(destination(path), Ok(Destination::File(_)))
        && fs::metadata(path).ok().is_none_or(|old| old.is_file())
}

/// Whether two paths lead to one file, or would once it is written.
pub fn is_same_destination(first: &Path, second: &Path) -> bool {
    let resolve = |path: &Path| match destination(if is_standard_stream(path) { Path::new("/dev/fd/1") } else { path })
    {
        Ok(Destination::File(file)) => Some(fs::canonicalize(file.parent()?).ok()?.join(file.file_name()?)),
        Ok(Destination::Descriptor(number)) => Some(number.into()),
        Err(_) => None,
    };
    first == second || resolve(first).is_some_and(|first| Some(first) == resolve(second))
}

/// What messages call an input.
pub fn label(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let too_large = "it is 4 GiB or more, which is past the limit";
        let mut bytes = Vec::new();
        if is_standard_stream(path) {
            io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            ensure!(len <= MAX_BYTES, too_large);
            bytes.try_reserve_exact(len as usize).map_err(io::Error::from)?;
            file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        }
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
        return fill(&mut StandardOutput);
    }
    let write = || {
        let target = match destination(path)? {
            Destination::Descriptor(number) if number == "1" => return fill(&mut StandardOutput),
            Destination::Descriptor(number) if number == "2" => return fill(&mut io::stderr().lock()),
            Destination::Descriptor(_) => return fill(&mut File::options().append(true).open(path)?),
            Destination::File(target) => target,
        };
        let old = fs::metadata(path).ok();
        match &old {
            // A device or a pipe cannot be replaced.
            Some(old) if !old.is_file() => return fill(&mut File::create(path)?),
            // A rename needs only write access to the folder, so the file's own permissions are checked here.
            Some(old) if old.permissions().readonly() => bail!("it is read-only"),
            Some(_) => drop(File::options().write(true).open(path)?),
            None => {}
        }
        let (folder, name) = target.parent().zip(target.file_name()).context("it is no file")?;
        // On Linux the new file has no name until it is whole, so an interrupt leaves nothing behind.
        let folder = Dir::open_ambient_dir(folder, ambient_authority())?;
        let mut new = TempFile::new(&folder)?;
        if let Some(old) = old {
            new.as_file().set_permissions(Permissions::from_std(old.permissions()))?;
        }
        fill(&mut new)?;
        Ok(new.replace(name)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, |out| Ok(out.write_all(bytes)?))
}

/// Adds to a file that other processes may be adding to as well.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let append = || {
        let mut file = File::options().create(true).append(true).open(path)?;
        file.lock()?;
        file.write_all(bytes)
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}

/// Reads a text file as an editor may have saved it: with a byte-order mark, or with carriage returns.
pub fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(read(path)?).with_context(|| format!("cannot read {}", label(path)))?;
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Standard output, ignoring a broken pipe: a reader that stops early, as `head` does, must not fail the run.
struct StandardOutput;

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        ignore_broken_pipe(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        ignore_broken_pipe(io::stdout().flush(), ())
    }
}

fn ignore_broken_pipe<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
        other => other,
    }
}

enum Destination {
    /// A file descriptor of this process, by its number.
    Descriptor(OsString),
    /// An absolute path that is not a symbolic link. The file need not exist.
    File(PathBuf),
}

/// Follows symbolic links one at a time, since `/dev/stdout` leads through a descriptor to the file behind that.
fn destination(path: &Path) -> Result<Destination> {
    const MAX_LINKS: usize = 40;
    let descriptors = ["/dev/fd", "/proc/self/fd"].map(|folder| fs::canonicalize(folder).ok());
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).context("it is no file")?;
        if descriptors.contains(&Some(fs::canonicalize(folder)?)) {
            return Ok(Destination::Descriptor(name.into()));
        } else if !path.is_symlink() {
            return Ok(Destination::File(path));
        }
        path = folder.join(fs::read_link(&path)?);
    }
    bail!("its symbolic links form a loop")
}
