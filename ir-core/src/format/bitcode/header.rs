//! Reading only what a linker needs in order to resolve symbols.

use hashbrown::HashSet;

use super::container::Member;
use super::error::BitcodeError;
use super::read::Reader;
use crate::ir::{FunctionId, GlobalId, Module};

/// A module of bitcode without its metadata and its bodies, which are most of it. [`Member::read_header`] reads one.
///
/// ```
/// use ir_core::{Module, bitcode};
///
/// let file = Module::parse("define void @f() { ret void }\ndeclare void @g()")?.to_bitcode()?;
/// let header = bitcode::member(&file, None)?.read_header()?;
/// let defined = header.module().globals().filter(|global| header.is_definition(global.id()));
/// assert!(defined.map(|global| global.name()).eq(["f"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModuleHeader {
    module: Module,
    with_bodies: HashSet<FunctionId>,
}

impl Member<'_> {
    /// Reads the target, the assembly, the comdats and the globals with their initialisers.
    ///
    /// # Errors
    /// As [`read`](Self::read), for those parts.
    pub fn read_header(&self) -> Result<ModuleHeader, BitcodeError> {
        // If the producer names no release, only the whole of the contents tells which one it is.
        if self.releases().is_ok_and(|releases| releases.is_none()) {
            return Ok(ModuleHeader { module: self.read()?, with_bodies: HashSet::new() });
        }
        let reader = Reader::open_without_metadata(self)?;
        Ok(ModuleHeader { with_bodies: reader.bodies.into_keys().collect(), module: reader.module })
    }
}

impl ModuleHeader {
    /// What was read. Its functions may look like declarations, so it may not be valid.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Whether the file defines a global.
    pub fn is_definition(&self, global: impl Into<GlobalId>) -> bool {
        let global = self.module.global(global);
        !global.is_declaration() || global.as_function().is_some_and(|id| self.with_bodies.contains(&id))
    }
}
