//! Moving globals between modules.
//!
//! `mover` does the moving. `import`, `link` and `split` are three ways to choose what it moves: some definitions for a
//! module that exists, all that many modules need for a new one, and the parts of one module. They all follow
//! `ir_core::analysis::references`. The other files hold the linker's rules that they share.

mod assembly;
mod compatible;
mod constructors;
mod debug_info;
mod flags;
mod import;
pub(crate) mod link;
pub(crate) mod lists;
mod mover;
mod resolution;
mod scope;
pub(crate) mod split;
mod target;
mod usage;

use ir_core::Module;

use crate::map::KeepIds;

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
#[doc(alias = "CloneModule")]
pub fn clone_module(source: &Module) -> Module {
    let mut module = source.clone();
    for function in source.functions() {
        function.copy_into(function.id(), &mut KeepIds(&mut module));
    }
    module
}
