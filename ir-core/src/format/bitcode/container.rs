//! Finding the modules in a file: bitcode, Darwin's wrapper around it, an object file or an archive.

use hashbrown::HashMap;
use object::archive::{AIX_BIG_MAGIC, MAGIC as MAGIC_OF_ARCHIVE, THIN_MAGIC};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

use super::codes::{ENTRY, MAGIC, WRAPPER_MAGIC, block, identification};
use super::error::{BitcodeError, Read, fail, require, unknown};
use super::stream::read::{Block, BlockInfo, Entry, Record, Span};
use crate::spec::release::{LlvmRelease, Releases};

/// The sections that may hold bitcode: from `-fembed-bitcode` and rlibs, from `-ffat-lto-objects`, and in Mach-O.
const SECTIONS: [&[u8]; 3] = [b".llvmbc", b".llvm.lto", b"__bitcode"];
/// How many bytes of a name an error shows.
const MAX_NAME: usize = 255;

/// One module of a file, not read yet. [`members`] lists them. A unit that ThinLTO has split in two counts as one.
#[derive(Clone)]
pub struct Member<'a> {
    name: String,
    /// Whether errors must say which module they are about.
    is_one_of_many: bool,
    is_whole_file: bool,
    has_machine_code: bool,
    producer: String,
    /// From the magic number on.
    pub(super) bytes: &'a [u8],
    pub(super) module: Span,
    /// The second module of a split unit.
    pub(super) full_lto_part: Option<Span>,
    pub(super) strings: &'a [u8],
}

impl Member<'_> {
    /// A name that is unique in the file. In an archive it is the member's name, and repeats of a name get the suffixes
    /// `:1`, `:2` and so on. Elsewhere it is the module's index, from `0`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The producer string, such as `LLVM22.1.8`.
    pub fn producer(&self) -> &str {
        &self.producer
    }

    /// Whether the file has neither another module nor machine code, so that nothing is lost by replacing it.
    pub fn is_whole_file(&self) -> bool {
        self.is_whole_file
    }

    /// Whether it is a section of an object file, which has machine code for it too.
    pub fn has_machine_code(&self) -> bool {
        self.has_machine_code
    }

    /// The releases that the producer string names: one in LLVM's files, and perhaps a range in this library's.
    pub(super) fn releases(&self) -> Read<Option<Releases>> {
        let Some(version) = self.producer.strip_prefix("LLVM") else { return Ok(None) };
        let major = version.split(['.', ' ']).next().unwrap_or_default();
        let (oldest, newest) = major.split_once('-').unwrap_or((major, major));
        let Ok(oldest) = oldest.parse::<u32>() else { return Ok(None) };
        let release = |number: u32| LlvmRelease::new(number.min(LlvmRelease::NEWEST.number()));
        match release(oldest).zip(release(newest.parse().unwrap_or(oldest).max(oldest))) {
            Some((oldest, newest)) => Ok(Some(Releases { oldest, newest })),
            None => too_old(),
        }
    }

    pub(super) fn add_context(&self, error: BitcodeError) -> BitcodeError {
        error.in_member(self.is_one_of_many.then_some(&self.name)).written_by(&self.producer)
    }
}

impl std::fmt::Debug for Member<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Member").field("name", &self.name).finish_non_exhaustive()
    }
}

pub(super) fn too_old<T>() -> Read<T> {
    let oldest = LlvmRelease::OLDEST;
    fail(format_args!("the bitcode is older than {oldest}; `opt` of that release or a later one can rewrite it"))
}

/// Whether the bytes start as bitcode does, or as an object file or an archive, which may hold some.
pub fn is_binary(bytes: &[u8]) -> bool {
    is_bitcode(bytes) || is_archive(bytes) || FileKind::parse(bytes).is_ok()
}

pub(super) fn is_archive(bytes: &[u8]) -> bool {
    [MAGIC_OF_ARCHIVE, THIN_MAGIC, AIX_BIG_MAGIC].iter().any(|magic| bytes.starts_with(magic))
}

fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The modules in bitcode, an object file or an archive, in order. Members of an archive that hold no bitcode are
/// skipped, and the list is never empty.
///
/// # Errors
/// If the file is of another kind, is damaged, or holds no bitcode.
pub fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, BitcodeError> {
    require(is_binary(bytes), "this is no bitcode, object file or archive")?;
    let found = if is_archive(bytes) { modules_in_archive(bytes) } else { modules_in_file(bytes) }?;
    require(
        !found.is_empty(),
        "this is machine code with no bitcode in it; compile with `-flto`, `-emit-llvm` or `rustc --emit=llvm-bc`",
    )?;
    Ok(found)
}

/// The modules of a file that is no archive.
pub(super) fn modules_in_file(bytes: &[u8]) -> Read<Vec<Member<'_>>> {
    let mut found = Vec::new();
    in_file(bytes, &mut found)?;
    require(!found.is_empty() || !is_bitcode(bytes), "the bitcode holds no module, so it is cut short or damaged")?;
    let is_one_of_many = found.len() > 1;
    for (index, member) in found.iter_mut().enumerate() {
        member.name = index.to_string();
        member.is_one_of_many = is_one_of_many;
        member.is_whole_file = is_bitcode(bytes) && !is_one_of_many;
    }
    Ok(found)
}

/// The module with this [name](Member::name), or with `None` the only one.
///
/// # Errors
/// As [`members`]. If there is no such module, or `name` is `None` and there are several, the error lists the names.
pub fn member<'a>(bytes: &'a [u8], name: Option<&str>) -> Result<Member<'a>, BitcodeError> {
    let mut all = members(bytes)?;
    let index = match name {
        Some(name) => all.iter().position(|member| member.name == name),
        None => (all.len() == 1).then_some(0),
    };
    let names = || all.iter().map(|member| format!("\n  {}", member.name)).collect::<String>();
    match (index, name) {
        (Some(index), _) => Ok(all.swap_remove(index)),
        (None, Some(name)) => fail(format_args!("no member is called `{name}`; these hold bitcode:{}", names())),
        (None, None) => fail(format_args!("there are {} modules, so name one member:{}", all.len(), names())),
    }
}

pub(super) fn damaged_archive(error: object::Error) -> BitcodeError {
    BitcodeError::new(format_args!("the archive is damaged: {error}"))
}

fn modules_in_archive(bytes: &[u8]) -> Read<Vec<Member<'_>>> {
    let archive = ArchiveFile::parse(bytes).map_err(damaged_archive)?;
    require(!archive.is_thin(), "a thin archive only names its members; read one of those files, or link them")?;
    require(archive.members().next().is_some(), "the archive is empty")?;
    let mut found = Vec::new();
    let mut repeats = HashMap::<_, usize>::new();
    for entry in archive.members() {
        let entry = entry.map_err(damaged_archive)?;
        let first = found.len();
        let name = printable(entry.name().iter().copied());
        let contents = entry.data(bytes).map_err(damaged_archive);
        contents.and_then(|contents| in_file(contents, &mut found)).map_err(|error| error.in_member(Some(&name)))?;
        for member in &mut found[first..] {
            let repeat = repeats.entry_ref(&name).or_default();
            member.name = if *repeat == 0 { name.clone() } else { format!("{name}:{repeat}") };
            member.is_one_of_many = true;
            *repeat += 1;
        }
    }
    Ok(found)
}

/// A file that is neither bitcode nor an object file adds nothing.
fn in_file<'a>(bytes: &'a [u8], found: &mut Vec<Member<'a>>) -> Read<()> {
    if is_bitcode(bytes) {
        return in_streams(bytes, found);
    }
    match FileKind::parse(bytes) {
        Err(_) | Ok(FileKind::Archive | FileKind::CoffImport) => return Ok(()),
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => {
            return fail("this is a universal binary; take one architecture out with `lipo -thin`");
        }
        Ok(_) => {}
    }
    let damaged = |error| BitcodeError::new(format_args!("the object file is damaged: {error}"));
    let file = object::File::parse(bytes).map_err(damaged)?;
    // With both clang flags, a file has the code twice. A linker takes the section that is later in `SECTIONS`.
    let named = |name| file.sections().find(|section| section.name_bytes() == Ok(name));
    let section = SECTIONS.into_iter().rev().find_map(named);
    // `-fembed-bitcode=marker` leaves an empty section.
    let contents = section.map(|section| section.data()).transpose().map_err(damaged)?;
    let first = found.len();
    in_streams(contents.filter(|contents| is_bitcode(contents)).unwrap_or_default(), found)?;
    found[first..].iter_mut().for_each(|member| member.has_machine_code = true);
    Ok(())
}

/// Reads concatenated bitcode files, as a linker leaves them in a section, with any padding between.
fn in_streams<'a>(mut bytes: &'a [u8], found: &mut Vec<Member<'a>>) -> Read<()> {
    while !bytes.is_empty() {
        let end = if bytes.starts_with(WRAPPER_MAGIC) {
            let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
            let inner = field(8).zip(field(12)).and_then(|(start, len)| Some(start..start.checked_add(len)?));
            let Some(inner) = inner.filter(|inner| bytes.get(inner.clone()).is_some_and(|it| it.starts_with(MAGIC)))
            else {
                return fail("the wrapper points to no bitcode, so the file is cut short or damaged");
            };
            inner.start + in_stream(&bytes[inner.clone()], found)?
        } else {
            in_stream(bytes, found)?
        };
        let padding = bytes[end..].iter().take_while(|&&byte| is_padding(byte)).count();
        bytes = &bytes[end + padding..];
        require(bytes.is_empty() || is_bitcode(bytes), "something other than bitcode follows the module")?;
    }
    Ok(())
}

/// Archives pad with line feeds. No block starts with either byte.
fn is_padding(byte: u8) -> bool {
    byte == 0 || byte == b'\n'
}

/// Reads the top-level blocks after one magic number, and returns the offset of their end.
fn in_stream<'a>(bytes: &'a [u8], found: &mut Vec<Member<'a>>) -> Read<usize> {
    let mut offset = MAGIC.len();
    // A string table serves all the modules since the previous one.
    let mut first_without_strings = found.len();
    let mut producer = None;
    let record = &mut Record::default();
    while bytes.get(offset).is_some_and(|&byte| !is_padding(byte)) && !is_bitcode(&bytes[offset..]) {
        let mut step = || {
            let span = Span::at_top_level(bytes, offset)?;
            let block = &mut Block::open(bytes, span, &BlockInfo::default());
            match span.id {
                block::IDENTIFICATION => identify(block, record, producer.insert(String::new()))?,
                block::MODULE => {
                    let Some(producer) = producer.clone() else { return too_old() };
                    found.push(Member {
                        name: String::new(),
                        is_one_of_many: false,
                        is_whole_file: false,
                        has_machine_code: false,
                        producer,
                        bytes,
                        module: span,
                        full_lto_part: None,
                        strings: &[],
                    });
                }
                block::STRING_TABLE => {
                    let is_table = matches!(block.next(record)?, Entry::Record) && record.code == ENTRY;
                    require(is_table, "the string table is malformed")?;
                    found[first_without_strings..].iter_mut().for_each(|member| member.strings = record.blob);
                    if let [thin, full] = &mut found[first_without_strings..]
                        && has_block(bytes, thin.module, block::THIN_LTO_SUMMARY)?
                        && has_block(bytes, full.module, block::FULL_LTO_SUMMARY)?
                    {
                        thin.full_lto_part = Some(full.module);
                        found.pop();
                    }
                    first_without_strings = found.len();
                }
                // An index for linkers, which follows from the module.
                block::SYMBOL_TABLE => {}
                other => return unknown("kind of block", other),
            }
            Ok(span.end_offset())
        };
        let end = step();
        offset = end.map_err(|error| {
            error.at(offset as u64, "the bitcode").written_by(producer.as_deref().unwrap_or_default())
        })?;
    }
    let Some(member) = found.get(first_without_strings) else { return Ok(offset) };
    let missing = || fail("the module has no string table after it, so the file is cut short or damaged");
    member
        .releases()
        .and_then(|_| missing())
        .map_err(|error| member.add_context(error.at(offset as u64, "the bitcode")))
}

fn has_block(bytes: &[u8], module: Span, id: u32) -> Read<bool> {
    let mut block = Block::open(bytes, module, &BlockInfo::default());
    let record = &mut Record::default();
    loop {
        match block.next(record)? {
            Entry::Block(inner) if inner.id == id => return Ok(true),
            Entry::Block(_) | Entry::Record => {}
            Entry::End => return Ok(false),
        }
    }
}

fn identify<'a>(block: &mut Block<'a>, record: &mut Record<'a>, producer: &mut String) -> Read<()> {
    while let Entry::Record = block.next(record)? {
        match (record.code, &record.operands[..]) {
            (identification::PRODUCER, text) => *producer = printable(text.iter().map(|&byte| byte as u8)),
            (identification::EPOCH, [0]) => {}
            (identification::EPOCH, &[epoch]) => return unknown("epoch", epoch),
            (code, _) => return unknown("record", code),
        }
    }
    Ok(())
}

/// A name from the file, without the control characters that a terminal would act on.
pub(super) fn printable(bytes: impl Iterator<Item = u8>) -> String {
    String::from_utf8_lossy(&bytes.take(MAX_NAME).collect::<Vec<_>>()).replace(char::is_control, "?")
}
