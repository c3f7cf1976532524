//! Reading and writing rlibs and static libraries.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, ObjectReader};
use ir_core::Linkage;
use ir_core::bitcode::{self, EntryPlace};

use crate::cli::files;

/// A file in an archive.
pub struct Member {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn read(path: &Path) -> Result<Vec<Member>> {
    let bytes = files::read(path)?;
    let entries =
        bitcode::archive_entries(Cursor::new(&bytes)).with_context(|| format!("cannot read {}", path.display()))?;
    let mut members = Vec::new();
    for entry in entries.with_context(|| format!("{} is no archive", path.display()))? {
        let EntryPlace::Inside(range) = entry.place else { bail!("{} is a thin archive", path.display()) };
        members.push(Member { name: entry.name, bytes: bytes[range.start as usize..range.end as usize].to_vec() });
    }
    Ok(members)
}

/// Writes an archive with an index of symbols.
pub fn write(path: &Path, members: &[Member]) -> Result<()> {
    static READER: ObjectReader = ObjectReader { get_symbols: for_each_symbol, ..DEFAULT_OBJECT_READER };
    let members: Vec<_> = members.iter().map(|it| NewArchiveMember::new(&it.bytes, &READER, it.name.clone())).collect();
    let mut archive = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;
    files::write_bytes(path, archive.get_ref())
}

/// Whether a member or a file is of the crate whose files start with `stem`. A static library has those of others too.
pub fn is_own(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.') && rest.contains(".rcgu."))
}

/// Reads the objects and the debug info of an archive's own crate again, from the files beside it.
pub fn refresh(path: &Path, stem: &str) -> Result<()> {
    let mut members = read(path)?;
    for member in members.iter_mut().filter(|member| is_own(&member.name, stem)) {
        member.bytes = files::read(&path.with_file_name(&member.name))?;
    }
    write(path, &members)
}

/// Where an rlib is kept as rustc wrote it, for build scripts and proc macros.
pub fn plain_copy(rlib: &Path) -> PathBuf {
    rlib.with_added_extension("plain")
}

/// Whether an object is bitcode, as opposed to machine code, which may have bitcode in it.
pub fn is_bitcode(object: &[u8]) -> bool {
    object.starts_with(b"BC\xC0\xDE")
}

/// The symbols that an object defines for others.
pub fn symbols(object: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut symbols = Vec::new();
    for_each_symbol(object, &mut |name| {
        symbols.push(name.to_vec());
        Ok(())
    })?;
    Ok(symbols)
}

/// Returns whether the file is an object.
fn for_each_symbol(object: &[u8], visit: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
    if !is_bitcode(object) {
        return (DEFAULT_OBJECT_READER.get_symbols)(object, visit);
    }
    let lazy = bitcode::member(object, None).and_then(|member| member.open()).map_err(io::Error::other)?;
    for global in lazy.module().globals() {
        let is_symbol =
            !global.linkage.is_local() && !matches!(global.linkage, Linkage::Appending | Linkage::AvailableExternally);
        if is_symbol && lazy.is_definition(global.id()) {
            visit(global.name().as_bytes())?;
        }
    }
    Ok(true)
}
