//! The modules of a link, of which some are not decoded yet.

use ir_core::analysis::references::ComdatMembers;
use ir_core::{GlobalId, GlobalRef, Module};

use super::{LinkError, LinkWarning};
use crate::error::CloneError;

/// Whole inputs sort first, so their definitions win over those of libraries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum InputKind {
    Whole,
    Library,
}

/// A global of the input at an index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InputGlobal {
    pub input: usize,
    pub global: GlobalId,
}

/// A module whose globals are all there, and whose bodies may come on request.
pub(super) trait InputModule {
    fn module(&self) -> &Module;

    fn defines(&self, global: GlobalId) -> bool;

    fn load(&mut self, global: GlobalId) -> Result<(), String>;

    /// A valid module with all that was loaded, under the same ids.
    fn finish(self: Box<Self>) -> Result<Module, String>;
}

impl InputModule for Module {
    fn module(&self) -> &Module {
        self
    }

    fn defines(&self, global: GlobalId) -> bool {
        !self.global(global).is_declaration()
    }

    fn load(&mut self, _: GlobalId) -> Result<(), String> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Module, String> {
        Ok(*self)
    }
}

#[cfg(feature = "bitcode")]
impl InputModule for ir_core::bitcode::LazyModule<'_> {
    fn module(&self) -> &Module {
        self.module()
    }

    fn defines(&self, global: GlobalId) -> bool {
        self.is_definition(global)
    }

    fn load(&mut self, global: GlobalId) -> Result<(), String> {
        let Some(function) = self.module().as_function(global) else { return Ok(()) };
        self.load(function).map_err(|error| error.to_string())
    }

    fn finish(self: Box<Self>) -> Result<Module, String> {
        let module = self.extract([]).map_err(|error| error.to_string())?;
        ir_core::verify(&module).map_err(|error| error.to_string())?;
        Ok(module)
    }
}

pub(super) struct Input<'a> {
    pub name: String,
    pub kind: InputKind,
    pub source: Box<dyn InputModule + 'a>,
    pub comdats: ComdatMembers,
}

impl<'a> Input<'a> {
    pub fn new(name: String, kind: InputKind, source: Box<dyn InputModule + 'a>) -> Self {
        Self { name, kind, comdats: ComdatMembers::new(source.module()), source }
    }

    pub fn module(&self) -> &Module {
        self.source.module()
    }

    pub fn global(&self, id: GlobalId) -> (&Module, GlobalRef<'_>) {
        (self.module(), self.module().global(id))
    }

    pub fn load(&mut self, global: GlobalId) -> Result<(), LinkError> {
        self.source.load(global).map_err(|message| LinkError::Unreadable { input: self.name.clone(), message })
    }

    pub fn refusal(&self, reason: CloneError) -> LinkError {
        LinkError::Clash { input: self.name.clone(), reason }
    }

    pub fn finish(self) -> Result<LoadedInput, LinkError> {
        match self.source.finish() {
            Ok(module) => Ok(LoadedInput { name: self.name, kind: self.kind, module }),
            Err(message) => Err(LinkError::Unreadable { input: self.name, message }),
        }
    }
}

/// An input whose needed bodies are all decoded.
pub(super) struct LoadedInput {
    pub name: String,
    pub kind: InputKind,
    pub module: Module,
}

impl LoadedInput {
    pub fn refusal(&self, reason: CloneError) -> LinkError {
        LinkError::Clash { input: self.name.clone(), reason }
    }

    pub fn warning(&self, message: String) -> LinkWarning {
        LinkWarning { input: self.name.clone(), message }
    }
}
