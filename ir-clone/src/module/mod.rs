//! Copying a module, whole or in part.

mod half;
mod owners;
mod split;

use hashbrown::HashMap;
use ir_core::{GlobalId, GlobalRef, Mapper, Module, RemapClone};

pub use split::Split;

/// A new module, and what each global of the original became in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClonedModule {
    /// The new module.
    pub module: Module,
    /// From the original's globals to its own.
    pub map: GlobalMap,
}

/// What each global of one module is in another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalMap(HashMap<GlobalId, GlobalId>);

impl GlobalMap {
    /// The copy of a global, or its declaration. `None` if the new module has no need of it.
    pub fn get(&self, old: impl Into<GlobalId>) -> Option<GlobalId> {
        self.0.get(&old.into()).copied()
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
/// let mut copy = ir_clone::clone_module(&module).module;
/// copy.rename_global(module.find_function("f").unwrap(), "g")?;
///
/// assert!(module.find_function("g").is_none() && copy.find_function("g").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn clone_module(source: &Module) -> ClonedModule {
    let mut module = source.clone();
    for function in source.functions() {
        module.set_body(function.id(), function.body().remap_clone(&mut KeepIds));
    }
    ClonedModule { module, map: GlobalMap(source.globals().map(|global| (global.id(), global.id())).collect()) }
}

/// A copy with only the definitions that `keep` accepts, and those that cannot be parted from them. Any other
/// global that they need is declared. This is [`Split::picked`], which [`Split::rest`] completes.
pub fn clone_module_filtered(source: &Module, keep: impl FnMut(GlobalRef<'_>) -> bool) -> ClonedModule {
    Split::new(source, keep).picked()
}
