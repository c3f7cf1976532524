//! Whether code for one target can be in a module for another, and the triple that such a module then has.
//!
//! Triples are compared whole. Data layouts are compared only for the code that is moved, so a device library links
//! although its layout lacks an address space or an integer that it never uses.

use hashbrown::HashSet;
use ir_core::analysis::DataLayout;
use ir_core::spec::layout_upgrades::upgraded_layout;
use ir_core::spec::systems::reads_driver_data;
use ir_core::spec::targets::Family;
use ir_core::{Constant, Field, GlobalId, LlvmRelease, Module, Operands, Reference, Type, TypeId, Value, inst};

use crate::abi::entry_point;
use crate::abi::target::triple;
use crate::error::CloneError;

fn triples_differ(what: &'static str, subject: Option<String>, modules: [&Module; 2]) -> CloneError {
    let [from, into] = modules.map(|module| String::from_utf8_lossy(&module.target_triple).into_owned());
    CloneError::TargetsDiffer { what, subject, from, into }
}

/// An empty module with the target, the releases and the file name of another.
pub(super) fn empty_like(module: &Module) -> Module {
    let mut empty = Module::new();
    empty.take_releases_of(module);
    empty.set_lto_summary(module.has_lto_summary());
    empty.source_filename.clone_from(&module.source_filename);
    empty.data_layout.clone_from(&module.data_layout);
    empty.target_triple.clone_from(&module.target_triple);
    empty
}

/// Whether a module has a data layout or a triple of its own.
pub(super) fn is_stated(module: &Module) -> bool {
    !module.data_layout.is_empty() || !triple(module).is_unset()
}

/// A module that states no triple goes with any.
pub(super) fn check_triples(source: &Module, destination: &Module) -> Result<(), CloneError> {
    let [from, into] = [source, destination].map(triple);
    if source.target_triple == destination.target_triple || from.is_unset() || into.is_unset() {
        return Ok(());
    }
    if !from.has_arch_of(into) {
        return Err(triples_differ("architectures", None, [source, destination]));
    }
    if from.has_conventions_of(into) { Ok(()) } else { Err(triples_differ("systems", None, [source, destination])) }
}

/// Gives the destination the source's triple if that says more, and returns whether it did.
pub(super) fn merge_triples(source: &Module, destination: &mut Module) -> bool {
    let [from, into] = [source, &*destination].map(triple);
    if source.target_triple == destination.target_triple {
        return false;
    }
    if !destination.target_triple.is_empty() && !into.gives_way_to(from) {
        return false;
    }
    let mut merged = source.target_triple.clone();
    // The destination's code stays Arm or Thumb.
    if !into.is_unset() && from.is_thumb() != into.is_thumb() {
        merged.splice(..from.arch().len(), into.arch().bytes());
    }
    destination.target_triple = merged;
    true
}

/// Checks that these globals of the source mean the same under the destination's target.
pub(super) fn check_code(
    source: &Module,
    globals: impl Iterator<Item = GlobalId> + Clone,
    destination: &Module,
) -> Result<(), CloneError> {
    let has_one_triple = source.target_triple == destination.target_triple;
    if has_one_triple && source.data_layout == destination.data_layout || !is_stated(source) || !is_stated(destination)
    {
        return Ok(());
    }
    let [from, into] = [source, destination].map(triple);
    let needs_its_driver = |&global: &GlobalId| {
        let function = source.as_function(global).map(|function| source.function(function));
        function.is_some_and(|function| entry_point::is_kernel(function) || reads_driver_data(&function.name()))
    };
    if [from, into].map(|it| it.family()) == [Family::AmdGpu; 2]
        && from.system() != into.system()
        && let Some(global) = globals.clone().find(needs_its_driver)
    {
        let subject = format!("what they give to @{}", source.global(global).name());
        return Err(triples_differ("systems", Some(subject), [source, destination]));
    }
    check_layout(source, globals, destination)
}

/// Whether the source's data layout is the destination's with some of what later releases have added.
pub(super) fn has_later_layout(source: &Module, destination: &Module) -> bool {
    let upgraded = |module: &Module| {
        upgraded_layout(&String::from_utf8_lossy(&module.data_layout), triple(destination), LlvmRelease::NEWEST)
    };
    source.data_layout.len() > destination.data_layout.len() && upgraded(source) == upgraded(destination)
}

/// The layout of a module, or `None` if nobody knows that of its triple.
fn layout_text(module: &Module) -> Option<String> {
    if module.data_layout.is_empty() {
        return triple(module).data_layout().map(String::from);
    }
    Some(String::from_utf8_lossy(&module.data_layout).into())
}

fn check_layout(
    source: &Module,
    globals: impl Iterator<Item = GlobalId> + Clone,
    destination: &Module,
) -> Result<(), CloneError> {
    let Some((from, into)) = layout_text(source).zip(layout_text(destination)) else { return Ok(()) };
    let target = triple(if triple(destination).is_unset() { source } else { destination });
    let upgraded = |text: &str| upgraded_layout(text, target, LlvmRelease::NEWEST);
    // A module that states no layout has that of whichever release compiles it.
    let compared = if source.data_layout.is_empty() || destination.data_layout.is_empty() {
        [upgraded(&from), upgraded(&into), upgraded(&from)]
    } else {
        [from.clone(), into.clone(), upgraded(&from)]
    };
    if compared[0] == compared[1] {
        return Ok(());
    }
    let refusal = |subject| CloneError::TargetsDiffer { what: "data layouts", subject: Some(subject), from, into };
    let [Ok(own), Ok(other), Ok(upgraded)] = compared.map(DataLayout::parse) else {
        return Err(refusal("a part that is not understood".into()));
    };
    if own.is_big_endian() != other.is_big_endian() {
        return Err(refusal("byte order".into()));
    }
    let functions = globals.clone().filter_map(|global| source.as_function(global)).map(|it| source.function(it));
    if own.program_addr_space() != other.program_addr_space() && functions.clone().next().is_some() {
        return Err(refusal("the address space of functions".into()));
    }
    if own.alloca_addr_space() != other.alloca_addr_space()
        && functions.clone().any(|function| function.insts().any(|id| function.get::<inst::Alloca>(id).is_some()))
    {
        return Err(refusal("the address space of the stack".into()));
    }
    match used_types(source, globals).into_iter().find(|&ty| !is_laid_out_alike(source, ty, [&own, &upgraded], &other))
    {
        Some(ty) => Err(refusal(format!("the type `{}`", source.display_type(ty)))),
        None => Ok(()),
    }
}

/// An alignment may grow as LLVM's own upgrade lets it, since old code states its alignments and its padding. Sizes
/// and offsets must stay.
fn is_laid_out_alike(module: &Module, ty: TypeId, [own, upgraded]: [&DataLayout; 2], other: &DataLayout) -> bool {
    if let Type::Ptr(space) = *module.ty(ty) {
        let facts = |layout: &DataLayout| (layout.index_bits(space), layout.is_non_integral(space));
        if facts(own) != facts(other) {
            return false;
        }
    }
    let [Ok(own), Ok(upgraded), Ok(other)] = [own, upgraded, other].map(|layout| layout.type_layout(module, ty)) else {
        return true;
    };
    (own.bits(), own.alloc_size(), own.field_offsets()) == (other.bits(), other.alloc_size(), other.field_offsets())
        && [own.abi_align(), upgraded.abi_align()].contains(&other.abi_align())
}

/// The types of these globals, of their code and of their constants, and the parts of those, in the order of first use.
fn used_types(module: &Module, globals: impl Iterator<Item = GlobalId>) -> Vec<TypeId> {
    let mut pending = Vec::new();
    let mut seen = HashSet::new();
    let mut add = |reference, pending: &mut Vec<Reference>| {
        let is_shared = match reference {
            Reference::Value(value) => module.constant(value).is_some() || value.as_global().is_some(),
            other => matches!(other, Reference::Type(_) | Reference::Attrs(_)),
        };
        if is_shared && seen.insert(reference) {
            pending.push(reference);
        }
    };
    for global in globals.map(|global| module.global(global)) {
        add(Reference::Type(global.value_type()), &mut pending);
        add(Reference::Attrs(global.attrs), &mut pending);
        global.operands().for_each(|(_, value)| add(Reference::Value(value), &mut pending));
        let Some(function) = global.as_function().map(|function| module.function(function)) else { continue };
        for id in function.insts() {
            add(Reference::Type(function.type_of(id)), &mut pending);
            function.inst(id).visit(&mut |reference| add(reference, &mut pending));
        }
    }
    let mut types = Vec::new();
    let mut next = 0;
    while let Some(&reference) = pending.get(next) {
        next += 1;
        let mut add = |reference| add(reference, &mut pending);
        match reference {
            Reference::Type(ty) => {
                types.push(ty);
                module.ty(ty).children().for_each(|part| add(Reference::Type(part)));
            }
            Reference::Attrs(list) => {
                let attributes = module.attr_slots(list).flat_map(|(_, set)| module.attr_set(set).as_slice());
                attributes.for_each(|attribute| attribute.visit(&mut add));
            }
            Reference::Value(value) => add_parts(module, value, &mut add),
            _ => {}
        }
    }
    types
}

fn add_parts(module: &Module, value: Value, add: &mut impl FnMut(Reference)) {
    add(Reference::Type(module.type_of(value)));
    match module.constant(value) {
        Some(Constant::Expr(expr)) => expr.inst.visit(add),
        Some(constant) => constant.for_each_operand(|part| add(Reference::Value(part))),
        None => {}
    }
}
