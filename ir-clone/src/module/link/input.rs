//! The inputs of a link, and the two ways in which one is read: for its symbols, and for its code.

use ir_core::{GlobalId, Module};

use super::LinkError;
use super::header::Header;
use super::selection::Selection;

/// Whole inputs sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InputKind {
    Whole,
    Library,
}

/// What a link knows of an input without reading it.
#[derive(Clone)]
pub(super) struct InputInfo {
    pub name: String,
    pub kind: InputKind,
    /// Whether it comes from an archive.
    pub is_member: bool,
    /// It is known once the libraries have been chosen.
    pub position: usize,
    /// How many bytes reading it takes in, which says how many inputs to hold at once.
    pub size: u64,
}

pub(super) struct Input<'a> {
    pub info: InputInfo,
    pub source: Box<dyn Source<'a> + 'a>,
}

/// Where a module comes from.
pub(super) trait Source<'a>: Send {
    /// Reads the headers. Only the first survey of a file may find another number of modules than one.
    fn survey(self: Box<Self>, info: InputInfo) -> Result<Survey<'a>, LinkError>;

    /// Calls `select` on the module, while the bytes that it is decoded from are there.
    fn open(self: Box<Self>, info: &InputInfo, select: &Select<'_>) -> Result<Selection, LinkError>;

    /// The same source once more, if its module may be invalid.
    fn again(&self) -> Option<Box<dyn Source<'a> + 'a>>;
}

pub(super) type Select<'s> = dyn Fn(Box<dyn OpenModule + '_>) -> Result<Selection, LinkError> + 's;

/// What is in a module, a file or a member of an archive.
#[derive(Default)]
pub(super) struct Survey<'a> {
    pub modules: Vec<(Input<'a>, Header)>,
    /// The name of a member that was skipped, as it holds no bitcode.
    pub skipped: Option<String>,
}

/// A module whose globals are all there, and whose bodies may come on request.
pub(super) trait OpenModule {
    fn module(&self) -> &Module;

    fn defines(&self, global: GlobalId) -> bool;

    /// Decodes the bodies of those of these globals that are functions.
    fn load(&mut self, info: &InputInfo, globals: &[GlobalId]) -> Result<(), LinkError>;

    /// The module with all that was loaded, under the same ids.
    fn finish(self: Box<Self>, info: &InputInfo) -> Result<Module, LinkError>;

    /// Whether that module is known to be valid.
    fn is_verified(&self) -> bool;
}

impl InputInfo {
    pub fn new(name: String, kind: InputKind, size: u64) -> Self {
        Self { name, kind, is_member: false, position: 0, size }
    }
}

impl<'a> Input<'a> {
    pub fn survey(self) -> Result<Survey<'a>, LinkError> {
        self.source.survey(self.info)
    }

    pub fn of_module(name: String, kind: InputKind, module: Module) -> Self {
        Self { info: InputInfo::new(name, kind, 0), source: Box::new(module) }
    }
}

impl<'a> Survey<'a> {
    pub fn of_one(info: InputInfo, source: impl Source<'a> + 'a, header: Header) -> Self {
        Self { modules: vec![(Input { info, source: Box::new(source) }, header)], skipped: None }
    }
}

/// A valid module in memory.
impl<'a> Source<'a> for Module {
    fn survey(self: Box<Self>, info: InputInfo) -> Result<Survey<'a>, LinkError> {
        let header = Header::of_module(&self, |global| self.defines(global));
        Ok(Survey::of_one(info, *self, header))
    }

    fn open(self: Box<Self>, _: &InputInfo, select: &Select<'_>) -> Result<Selection, LinkError> {
        select(self)
    }

    fn again(&self) -> Option<Box<dyn Source<'a> + 'a>> {
        None
    }
}

impl OpenModule for Module {
    fn module(&self) -> &Module {
        self
    }

    fn defines(&self, global: GlobalId) -> bool {
        !self.global(global).is_declaration()
    }

    fn load(&mut self, _: &InputInfo, _: &[GlobalId]) -> Result<(), LinkError> {
        Ok(())
    }

    fn finish(self: Box<Self>, _: &InputInfo) -> Result<Module, LinkError> {
        Ok(*self)
    }

    fn is_verified(&self) -> bool {
        true
    }
}

pub(super) fn verified(name: &str, module: Module) -> Result<Module, LinkError> {
    ir_core::verify(&module).map_err(|faults| LinkError::invalid(name, faults))?;
    Ok(module)
}
