//! Comparing two modules, part by part.

use hashbrown::HashMap;

use super::print::{ModulePart, Printer};
use crate::ir::Module;

/// A part in which two modules differ: a global, a named type, a comdat, named metadata or a line of the header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleDifference {
    /// The part's name in LLVM's text, such as `@main`, `%struct.point` or `target triple`.
    pub name: String,
    /// The unescaped name, if the part is a named global.
    pub symbol: Option<Vec<u8>>,
    /// The part's text in the old module, if that module has the part.
    pub old: Option<String>,
    /// The part's text in the new module, if that module has the part.
    pub new: Option<String>,
}

/// The parts in which two modules differ: those of `old` in its order, then those that only `new` has.
///
/// Comments, the order of parts, and the numbers of metadata, attribute groups and unnamed globals and types make no
/// difference. So the lines are for reading, not for parsing: attributes and attached nodes are written out, and a hash
/// of the contents stands for an unnamed global (`@<1f0c9a2e>`) or a deeper node (`!<77b0d3c1>`).
///
/// ```
/// use ir_core::{Module, diff};
///
/// let old = Module::parse("@a = global i8 1, !note !0  @b = global i8 2  !0 = !{}")?;
/// let new = Module::parse("@b = global i8 3  @a = global i8 1, !note !7  !7 = !{}")?;
///
/// let [only] = &diff(&old, &new)[..] else { panic!("one part differs") };
/// assert_eq!((only.name.as_str(), only.new.as_deref()), ("@b", Some("@b = global i8 3\n")));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
///
/// # Panics
/// Possibly, if a module holds ids of another module. [`verify`](crate::verify()) reports such ids.
#[doc(alias = "llvm-diff")]
pub fn diff(old: &Module, new: &Module) -> Vec<ModuleDifference> {
    let mut old_printer = Printer::stable(old);
    let mut new_printer = Printer::stable(new);
    let new_parts = new_printer.parts();
    let mut unpaired: HashMap<&str, _> = new_parts.iter().map(|(name, part)| (name.as_str(), *part)).collect();
    let mut differences = Vec::new();
    for (name, part) in old_printer.parts() {
        let before = Some(old_printer.part(part));
        let after = unpaired.remove(name.as_str()).map(|new_part| new_printer.part(new_part));
        if before != after {
            differences.push(ModuleDifference { name, symbol: symbol(old, part), old: before, new: after });
        }
    }
    for (name, part) in new_parts.iter().filter(|(name, _)| unpaired.contains_key(name.as_str())) {
        let after = Some(new_printer.part(*part));
        differences.push(ModuleDifference { name: name.clone(), symbol: symbol(new, *part), old: None, new: after });
    }
    differences
}

fn symbol(module: &Module, part: ModulePart<'_>) -> Option<Vec<u8>> {
    let ModulePart::Global(global) = part else { return None };
    Some(module.global(global).name().to_vec()).filter(|name| !name.is_empty())
}
