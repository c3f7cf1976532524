//! The entries of an archive, for a linker: it must account for every one, and need not hold them all.

use std::io::{Read, Seek};
use std::ops::Range;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SectionKind};

use super::container::{Member, damaged_archive, is_archive, modules_in_file, printable};
use super::error::{BitcodeError, fail};

/// A file in an archive. [`archive_entries`] lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArchiveEntry {
    /// Its name, for messages. Several entries may have one name.
    pub name: String,
    /// Where its bytes are.
    pub place: EntryPlace,
}

/// Where the bytes of an [`ArchiveEntry`] are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryPlace {
    /// At these offsets of the archive.
    Inside(Range<u64>),
    /// In this file, since the archive is thin. A relative path starts at the archive's folder.
    Outside(PathBuf),
}

/// What the bytes of an [`ArchiveEntry`] hold.
#[derive(Clone, Debug)]
pub enum EntryContents<'a> {
    /// At least one module of bitcode.
    Modules(Vec<Member<'a>>),
    /// An object file with no code and no symbol, such as the metadata in an rlib.
    Nothing,
    /// Machine code with no bitcode, or a file of another kind.
    Other,
}

/// The entries of an archive, or `None` if the file is no archive. Only their headers are read.
///
/// ```
/// use ir_core::bitcode::archive_entries;
///
/// assert_eq!(archive_entries(std::io::Cursor::new("!<arch>\n"))?, Some(Vec::new()));
/// assert_eq!(archive_entries(std::io::Cursor::new("declare void @f()"))?, None);
/// # Ok::<(), ir_core::bitcode::BitcodeError>(())
/// ```
///
/// # Errors
/// If the archive is damaged.
pub fn archive_entries(file: impl Read + Seek) -> Result<Option<Vec<ArchiveEntry>>, BitcodeError> {
    let file = &ReadCache::new(file);
    if !file.read_bytes_at(0, 8).is_ok_and(is_archive) {
        return Ok(None);
    }
    let archive = ArchiveFile::parse(file).map_err(damaged_archive)?;
    let mut entries = Vec::new();
    for entry in archive.members() {
        let entry = entry.map_err(damaged_archive)?;
        let name = printable(entry.name().iter().copied());
        let (start, len) = entry.file_range();
        let place = match str::from_utf8(entry.name()) {
            Ok(path) if entry.is_thin() => EntryPlace::Outside(path.into()),
            Err(_) if entry.is_thin() => return fail(format_args!("the path of the member `{name}` is not UTF-8")),
            _ if file.len().is_ok_and(|end| start.saturating_add(len) <= end) => EntryPlace::Inside(start..start + len),
            _ => return fail(format_args!("the archive is damaged: its member `{name}` is cut short")),
        };
        entries.push(ArchiveEntry { name, place });
    }
    Ok(Some(entries))
}

impl<'a> EntryContents<'a> {
    /// Looks at the bytes of an entry.
    ///
    /// # Errors
    /// If it is bitcode or an object file, and damaged.
    pub fn of(bytes: &'a [u8]) -> Result<Self, BitcodeError> {
        let modules = modules_in_file(bytes)?;
        if !modules.is_empty() {
            return Ok(Self::Modules(modules));
        }
        let Ok(file) = object::File::parse(bytes) else { return Ok(Self::Other) };
        let has_code = file.sections().any(|section| section.kind() == SectionKind::Text && section.size() > 0);
        let has_symbols = file.symbols().any(|symbol| symbol.is_global() && !symbol.is_undefined());
        let has_data = file.sections().any(|section| section.relocations().next().is_some());
        Ok(if has_code || has_symbols || has_data { Self::Other } else { Self::Nothing })
    }
}
