//! Comparing two modules, part by part.

use hashbrown::HashMap;

use super::print::{ModulePart, Printer};
use crate::ir::Module;

/// A part in which two modules differ: a global, a struct, a comdat, named metadata, a line of the header, a long
/// attribute set, or the source text that debug info embeds.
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
/// These make no difference: comments, the order of parts, how a constant or a debug node is spelled, a source file's
/// checksum, the name of a `private unnamed_addr constant`, and the numbers of metadata, attribute groups, structs
/// (`%struct.anon.3`) and local globals (`@0`, `@count.2`). A renumbered part has its name in `new`.
///
/// So the lines are for reading, not for parsing. Attributes and attached nodes are written out. A hash of the contents
/// stands for a private constant (`@<1f0c9a2e c"text">`), a deeper node (`!<77b0d3c1>`), or a long attribute set
/// (`#<5be0a113>`), which is then a part of its own.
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
    let mut printers = Printer::stable(old, new);
    let parts = printers.each_mut().map(Printer::parts);
    let mut differences = compare([old, new], &mut printers, parts);
    let parts = printers.each_mut().map(Printer::attribute_parts);
    differences.extend(compare([old, new], &mut printers, parts));
    differences
}

fn compare<'m>(
    [old, new]: [&Module; 2],
    [old_printer, new_printer]: &mut [Printer<'m>; 2],
    [old_parts, new_parts]: [Vec<(String, ModulePart<'m>)>; 2],
) -> Vec<ModuleDifference> {
    let mut unpaired: HashMap<&str, _> = new_parts.iter().map(|(name, part)| (name.as_str(), *part)).collect();
    let mut differences = Vec::new();
    for (name, part) in old_parts {
        let new_part = unpaired.remove(name.as_str());
        let before = Some(old_printer.part(part));
        let after = new_part.map(|new_part| new_printer.part(new_part));
        if before != after {
            let symbol = new_part.map_or_else(|| symbol(old, part), |new_part| symbol(new, new_part));
            differences.push(ModuleDifference { name, symbol, old: before, new: after });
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
