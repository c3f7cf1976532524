//! Copying a module, whole or in part.

mod owners;
mod partition;
mod split;
mod type_ids;

use hashbrown::HashMap;
use ir_core::{GlobalId, Mapper, Module, RemapClone};

pub use split::ModuleSplit;

/// One half of a [`ModuleSplit`].
#[derive(Clone, Debug)]
pub struct ModuleHalf {
    /// The new module.
    pub module: Module,
    globals: HashMap<GlobalId, GlobalId>,
}

impl ModuleHalf {
    /// The copy of a global of the whole, or its declaration. `None` if this half has no need of it.
    pub fn global(&self, old: impl Into<GlobalId>) -> Option<GlobalId> {
        self.globals.get(&old.into()).copied()
    }
}

struct KeepIds;

impl Mapper for KeepIds {}

/// An exact copy, in which every id means what it did. Unlike `Module::clone`, it shares no body with the
/// original, so that no later edit has to pay for one.
///
/// ```
/// use ir_core::Module;
///
/// let module = Module::parse("define void @f() {\n  ret void\n}")?;
/// let mut copy = ir_clone::clone_module(&module);
/// copy.rename_global(module.find_function("f").unwrap(), "g")?;
///
/// assert!(module.find_function("g").is_none() && copy.find_function("g").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn clone_module(source: &Module) -> Module {
    let mut module = source.clone();
    for function in source.functions() {
        module.set_body(function.id(), function.body().remap_clone(&mut KeepIds));
    }
    module
}
