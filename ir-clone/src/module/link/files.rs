//! Inputs that are files. Each is read once for its symbols and once for its code, and is not held in between.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use ir_core::bitcode::{self, EntryContents, EntryPlace, Member, ReadError};
use ir_core::inst::InstSet;
use ir_core::{MAX_THREADS, Module};

use super::header::Header;
use super::input::{Input, InputInfo, InputKind, OpenModule, Select, Source, Survey, verified};
use super::lazy::read_header;
use super::selection::Selection;
use super::{Added, LinkError, Linker};

/// The readers' limit on one module, checked here so that a larger file is not read first.
const MAX_BYTES: u64 = u32::MAX as u64;

#[derive(Clone, Default)]
pub(super) struct ReadOptions {
    insts: InstSet,
    skips_machine_code: bool,
}

pub(super) struct AddedFile {
    path: PathBuf,
    kind: InputKind,
    /// `None` if it is to be read from `path`.
    bytes: Option<Arc<Vec<u8>>>,
}

/// A file, or a member of an archive.
pub(super) struct FilePart {
    name: String,
    kind: InputKind,
    is_member: bool,
    store: Store,
    range: Range<u64>,
    options: Arc<ReadOptions>,
    /// Text has no header that could be read alone. In a link of few files it is parsed once, and held.
    holds_text: bool,
    /// Its bytes, if it has several modules.
    held: OnceLock<Vec<u8>>,
}

#[derive(Clone)]
enum Store {
    /// A regular file, and when it was last changed.
    Disk(Arc<Path>, Option<SystemTime>),
    Memory(Arc<Vec<u8>>),
}

impl Linker {
    /// Adds each module of a file, as [`add`](Self::add) does. The file may be text, bitcode, a snapshot, an object
    /// file with bitcode, or an archive, thin or not. [`link`](Self::link) reads it, and of bitcode it decodes
    /// only the bodies that the result keeps. It verifies those as part of the result.
    pub fn add_file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.push_file(path.into(), InputKind::Whole, None)
    }

    /// Like [`add_file`](Self::add_file), with each module as a [library](Self::add_library).
    pub fn add_library_file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.push_file(path.into(), InputKind::Library, None)
    }

    /// Like [`add_file`](Self::add_file), for a file that has been read. `path` is for messages, and says where the
    /// members of a thin archive are.
    pub fn add_bytes(&mut self, path: impl Into<PathBuf>, bytes: Vec<u8>) -> &mut Self {
        self.push_file(path.into(), InputKind::Whole, Some(Arc::new(bytes)))
    }

    /// Like [`add_bytes`](Self::add_bytes), with each module as a [library](Self::add_library).
    pub fn add_library_bytes(&mut self, path: impl Into<PathBuf>, bytes: Vec<u8>) -> &mut Self {
        self.push_file(path.into(), InputKind::Library, Some(Arc::new(bytes)))
    }

    fn push_file(&mut self, path: PathBuf, kind: InputKind, bytes: Option<Arc<Vec<u8>>>) -> &mut Self {
        self.added.push(Added::File(AddedFile { path, kind, bytes }));
        self
    }

    /// Sets the instructions of your own that the files may hold.
    pub fn instructions(&mut self, insts: &InstSet) -> &mut Self {
        self.options.insts = insts.clone();
        self
    }

    /// Sets whether to leave out the members of archives that hold no bitcode, instead of refusing them. They must then
    /// be given to the final link, and may define what the result has a weak definition of.
    pub fn skip_machine_code(&mut self, skips: bool) -> &mut Self {
        self.options.skips_machine_code = skips;
        self
    }
}

/// For each file that was added: itself, or its members.
pub(super) fn list_parts(added: &[Added], options: &ReadOptions) -> Result<Vec<Vec<FilePart>>, LinkError> {
    let options = Arc::new(options.clone());
    let files = added.iter().filter_map(|added| if let Added::File(file) = added { Some(file) } else { None });
    files.map(|file| file.parts(&options, added.len() <= MAX_THREADS)).collect()
}

impl AddedFile {
    fn parts(&self, options: &Arc<ReadOptions>, holds_text: bool) -> Result<Vec<FilePart>, LinkError> {
        let label = self.path.display().to_string();
        let part = |name, is_member, (store, range)| FilePart {
            name,
            kind: self.kind,
            is_member,
            store,
            range,
            options: Arc::clone(options),
            holds_text,
            held: OnceLock::new(),
        };
        let (store, range) = match &self.bytes {
            Some(bytes) => (Store::Memory(Arc::clone(bytes)), 0..bytes.len() as u64),
            None => Store::of(&self.path).map_err(|error| LinkError::unreadable(&label, error))?,
        };
        let entries = match &store {
            Store::Disk(path, _) => {
                bitcode::archive_entries(File::open(path).map_err(|it| LinkError::unreadable(&label, it))?)
            }
            Store::Memory(bytes) => bitcode::archive_entries(Cursor::new(&bytes[..])),
        };
        let Some(entries) = entries.map_err(|error| LinkError::unreadable(&label, error))? else {
            return Ok(vec![part(label, false, (store, range))]);
        };
        let mut parts = Vec::with_capacity(entries.len());
        for entry in entries {
            let name = format!("{label}({})", entry.name);
            let place = match entry.place {
                EntryPlace::Inside(range) => (store.clone(), range),
                EntryPlace::Outside(path) => {
                    let path = self.path.parent().unwrap_or(Path::new("")).join(path);
                    Store::of(&path).map_err(|error| LinkError::unreadable(&name, error))?
                }
            };
            parts.push(part(name, true, place));
        }
        Ok(parts)
    }
}

impl Store {
    /// A pipe can be read only once, so it is read now.
    fn of(path: &Path) -> io::Result<(Self, Range<u64>)> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            return Ok((Self::Disk(path.into(), metadata.modified().ok()), 0..metadata.len()));
        }
        let mut bytes = Vec::new();
        let len = file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        Ok((Self::Memory(Arc::new(bytes)), 0..len as u64))
    }

    fn read(&self, range: &Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let len = range.end - range.start;
        if len > MAX_BYTES {
            return Err(io::Error::other("it is 4 GiB or more, which is past the limit"));
        }
        let (path, modified) = match self {
            Self::Memory(bytes) => return Ok(Cow::Borrowed(&bytes[range.start as usize..range.end as usize])),
            Self::Disk(path, modified) => (path, modified),
        };
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(range.start))?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len as usize)?;
        (&file).take(len).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != len || file.metadata()?.modified().ok() != *modified {
            return Err(io::Error::other("it changed during the link"));
        }
        Ok(Cow::Owned(bytes))
    }
}

impl<'a> Input<'a> {
    pub(super) fn of_part(part: &'a FilePart) -> Self {
        let size = part.range.end - part.range.start;
        let info = InputInfo { is_member: part.is_member, ..InputInfo::new(part.name.clone(), part.kind, size) };
        Self { info, source: Box::new(part) }
    }
}

impl FilePart {
    fn read(&self) -> Result<Cow<'_, [u8]>, LinkError> {
        self.store.read(&self.range).map_err(|error| LinkError::unreadable(&self.name, error))
    }

    fn parse(&self, bytes: &[u8]) -> Result<Module, LinkError> {
        Module::read_with(bytes, &self.options.insts).map_err(|error| match error {
            ReadError::Text(error) => LinkError::Syntax(error.in_file(&self.name)),
            error => LinkError::unreadable(&self.name, error),
        })
    }

    fn members<'b>(&self, bytes: &'b [u8]) -> Result<Vec<Member<'b>>, LinkError> {
        bitcode::members(bytes).map_err(|error| LinkError::unreadable(&self.name, error))
    }

    fn survey_text(&self, info: InputInfo, bytes: &[u8]) -> Result<Survey<'_>, LinkError> {
        let module = self.parse(bytes)?;
        if self.holds_text {
            return Box::new(verified(&self.name, module)?).survey(info);
        }
        Ok(Survey::of_one(info, self, Header::of_module(&module, |global| module.defines(global))))
    }

    fn survey_modules(&self, info: InputInfo, bytes: Vec<u8>) -> Result<Survey<'_>, LinkError> {
        let members = self.members(self.held.get_or_init(|| bytes))?;
        let size = info.size / members.len() as u64;
        let mut survey = Survey::default();
        for member in members {
            let info = InputInfo { name: format!("{}({})", self.name, member.name()), size, ..info.clone() };
            survey.modules.extend(Box::new(member).survey(info)?.modules);
        }
        Ok(survey)
    }
}

impl<'a> Source<'a> for &'a FilePart {
    fn survey(self: Box<Self>, info: InputInfo) -> Result<Survey<'a>, LinkError> {
        let part: &'a FilePart = *self;
        let bytes = part.read()?;
        let members = if part.is_member {
            match EntryContents::of(&bytes).map_err(|error| LinkError::unreadable(&part.name, error))? {
                EntryContents::Modules(members) => members,
                EntryContents::Nothing => return Ok(Survey::default()),
                EntryContents::Other if part.options.skips_machine_code => {
                    return Ok(Survey { modules: Vec::new(), skipped: Some(info.name) });
                }
                EntryContents::Other => return Err(LinkError::MachineCode { input: info.name }),
            }
        } else if bitcode::is_binary(&bytes) {
            part.members(&bytes)?
        } else {
            return part.survey_text(info, &bytes);
        };
        let [member] = &members[..] else { return part.survey_modules(info, bytes.into_owned()) };
        let header = read_header(member).map_err(|error| LinkError::unreadable(&part.name, error))?;
        Ok(Survey::of_one(info, part, header))
    }

    fn open(self: Box<Self>, info: &InputInfo, select: &Select<'_>) -> Result<Selection, LinkError> {
        let bytes = self.read()?;
        if !bitcode::is_binary(&bytes) {
            return select(Box::new(verified(&self.name, self.parse(&bytes)?)?));
        }
        Box::new(self.members(&bytes)?.swap_remove(0)).open(info, select)
    }

    fn again(&self) -> Option<Box<dyn Source<'a> + 'a>> {
        Some(Box::new(*self))
    }
}
