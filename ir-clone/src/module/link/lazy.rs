//! Inputs that are bitcode, of which only the bodies that the result keeps are decoded.

use ir_core::bitcode::{BitcodeError, LazyModule, Member};
use ir_core::{GlobalId, Module};

use super::LinkError;
use super::header::Header;
use super::input::{InputInfo, OpenModule, Select, Source, Survey};
use super::selection::Selection;

pub(super) fn read_header(member: &Member<'_>) -> Result<Header, BitcodeError> {
    let Some(symbols) = member.symbols()? else {
        let module = member.read()?;
        return Ok(Header::of_module(&module, |global| module.defines(global)));
    };
    if let Some(header) = Header::of_symbols(symbols) {
        return Ok(header);
    }
    let lazy = member.open()?;
    Ok(Header::of_module(lazy.module(), |global| lazy.is_definition(global)))
}

/// A module whose file is held in memory.
impl<'a> Source<'a> for Member<'a> {
    fn survey(self: Box<Self>, info: InputInfo) -> Result<Survey<'a>, LinkError> {
        let header = read_header(&self).map_err(|error| LinkError::unreadable(&info.name, error))?;
        Ok(Survey::of_one(info, *self, header))
    }

    fn open(self: Box<Self>, info: &InputInfo, select: &Select<'_>) -> Result<Selection, LinkError> {
        select(Box::new(Member::open(&self).map_err(|error| LinkError::unreadable(&info.name, error))?))
    }

    fn again(&self) -> Option<Box<dyn Source<'a> + 'a>> {
        Some(Box::new(self.clone()))
    }
}

impl OpenModule for LazyModule<'_> {
    fn module(&self) -> &Module {
        self.module()
    }

    fn defines(&self, global: GlobalId) -> bool {
        self.is_definition(global)
    }

    fn load(&mut self, info: &InputInfo, globals: &[GlobalId]) -> Result<(), LinkError> {
        let functions: Vec<_> = globals.iter().filter_map(|&global| self.module().as_function(global)).collect();
        self.load_all(functions).map_err(|error| LinkError::unreadable(&info.name, error))
    }

    fn finish(self: Box<Self>, info: &InputInfo) -> Result<Module, LinkError> {
        self.into_loaded().map_err(|error| LinkError::unreadable(&info.name, error))
    }

    fn is_verified(&self) -> bool {
        false
    }
}
