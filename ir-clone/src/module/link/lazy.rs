//! Inputs that are bitcode, of which only the bodies that the result keeps are decoded.

use ir_core::bitcode::{LazyModule, Member, ModuleHeader};
use ir_core::{GlobalId, Module};

use super::LinkError;
use super::input::{Header, InputInfo, OpenModule, Select, Source, Survey};
use super::selection::Selection;

/// A module whose file is held in memory.
impl<'a> Source<'a> for Member<'a> {
    fn survey(self: Box<Self>, info: InputInfo) -> Result<Survey<'a>, LinkError> {
        let header = self.read_header().map_err(|error| LinkError::unreadable(&info.name, error))?;
        Ok(Survey::of_one(info, *self, header))
    }

    fn open(self: Box<Self>, info: &InputInfo, select: &Select<'_>) -> Result<Selection, LinkError> {
        select(Box::new(Member::open(&self).map_err(|error| LinkError::unreadable(&info.name, error))?))
    }
}

impl Header for ModuleHeader {
    fn module(&self) -> &Module {
        self.module()
    }

    fn defines(&self, global: GlobalId) -> bool {
        self.is_definition(global)
    }
}

impl Header for LazyModule<'_> {
    fn module(&self) -> &Module {
        self.module()
    }

    fn defines(&self, global: GlobalId) -> bool {
        self.is_definition(global)
    }
}

impl OpenModule for LazyModule<'_> {
    fn load(&mut self, info: &InputInfo, globals: &[GlobalId]) -> Result<(), LinkError> {
        let functions: Vec<_> = globals.iter().filter_map(|&global| self.module().as_function(global)).collect();
        self.load_all(functions).map_err(|error| LinkError::unreadable(&info.name, error))
    }

    fn finish(self: Box<Self>, info: &InputInfo) -> Result<Module, LinkError> {
        verified(&info.name, self.into_loaded().map_err(|error| LinkError::unreadable(&info.name, error))?)
    }
}

pub(super) fn verified(name: &str, module: Module) -> Result<Module, LinkError> {
    ir_core::verify(&module)
        .map_err(|faults| LinkError::Invalid { input: name.into(), message: faults.to_string() })?;
    Ok(module)
}
