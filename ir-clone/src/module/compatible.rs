//! Whether code of one module can be in another: their targets, and globals that have one name.

use std::collections::BTreeSet;

use ir_core::analysis::DataLayout;
use ir_core::analysis::references::{DependencyKind, ReferenceWalk};
use ir_core::spec::intrinsics::is_reserved;
use ir_core::spec::layout_upgrades::upgraded_layout;
use ir_core::{
    FunctionRef, GlobalId, GlobalKind, GlobalRef, Linkage, LlvmRelease, Mapper, Module, Name, Symbol, TypeId,
};

use super::lists;
use crate::abi::target::triple;
use crate::error::CloneError;
use crate::map::{Cloner, Memo, Translator};

/// Whether two types, constants or nodes of two modules are equal: whether they import to one id in a scratch module.
pub(super) fn are_equal<T: Copy + PartialEq>(
    pair: [(&Module, T); 2],
    translate: impl Fn(&mut Translator<'_, '_>, T) -> T,
) -> bool {
    let mut scratch = Module::new();
    let [left, right] = pair.map(|(module, id)| {
        translate(&mut Translator::new(&mut scratch, &mut Cloner::importing(module), &mut Memo::default()), id)
    });
    left == right
}

fn are_equal_types(pair: [(&Module, TypeId); 2]) -> bool {
    are_equal(pair, |translator, ty| translator.ty(ty))
}

fn targets_differ(what: &'static str, texts: [&Vec<u8>; 2]) -> Result<(), CloneError> {
    let [from, into] = texts.map(|text| String::from_utf8_lossy(text).into_owned());
    Err(CloneError::TargetsDiffer { what, from, into })
}

/// With a release, each layout counts as that release would upgrade it.
pub(super) fn check_layouts(
    source: &Module,
    destination: &Module,
    release: Option<LlvmRelease>,
) -> Result<(), CloneError> {
    let layouts = [&source.data_layout, &destination.data_layout];
    if layouts.iter().any(|layout| layout.is_empty()) {
        return check_implied_layouts(source, destination);
    }
    let parts = |layout: &Vec<u8>| {
        let text = String::from_utf8_lossy(layout);
        let upgraded = release.map(|release| upgraded_layout(&text, triple(destination), release));
        upgraded.as_deref().unwrap_or(&text).split('-').map(String::from).collect::<BTreeSet<_>>()
    };
    if parts(layouts[0]) == parts(layouts[1]) { Ok(()) } else { targets_differ("data layouts", layouts) }
}

/// A module that states no layout has its triple's, and with no triple goes with any. Releases spell the layout of one
/// triple in several ways, so only the byte order and the layout of the basic types count.
fn check_implied_layouts(source: &Module, destination: &Module) -> Result<(), CloneError> {
    let facts = |module: &Module| {
        let layout = DataLayout::of(module).ok().filter(|_| states_target(module))?;
        let of_type = |ty| layout.type_layout(module, ty).ok().map(|it| (it.alloc_size(), it.abi_align()));
        Some((layout.is_big_endian(), [TypeId::PTR, TypeId::I32, TypeId::I64, TypeId::DOUBLE].map(of_type)))
    };
    if facts(source).zip(facts(destination)).is_none_or(|(from, into)| from == into) {
        return Ok(());
    }
    let shown = |module: &Module| {
        let implied = triple(module).data_layout().unwrap_or_default().as_bytes();
        if module.data_layout.is_empty() { implied.to_vec() } else { module.data_layout.clone() }
    };
    targets_differ("data layouts", [&shown(source), &shown(destination)])
}

/// Whether a module has a data layout or a triple of its own.
pub(super) fn states_target(module: &Module) -> bool {
    !module.data_layout.is_empty() || !triple(module).is_unset()
}

/// A module that states no triple goes with any.
pub(super) fn check_architectures(source: &Module, destination: &Module) -> Result<(), CloneError> {
    let [from, into] = [source, destination].map(triple);
    if from.is_unset() || into.is_unset() || from.has_arch_of(into) {
        return Ok(());
    }
    targets_differ("architectures", [&source.target_triple, &destination.target_triple])
}

pub(super) fn check_instructions(function: FunctionRef<'_>, destination: &Module) -> Result<(), CloneError> {
    function.custom_opcodes().try_for_each(|opcode| Ok(destination.inst_set().clone().add(opcode)?))
}

pub(super) fn clash(name: Name<'_>, reason: &'static str) -> CloneError {
    CloneError::SymbolClash { name: name.to_string(), reason }
}

/// The refusal for a local that assembly or an attribute knows by a name which another global has.
pub(super) fn taken_name(name: Name<'_>, kind: DependencyKind) -> CloneError {
    if kind == DependencyKind::Attribute {
        clash(name, "an attribute names this local, and its name is taken")
    } else {
        clash(name, "assembly names this local, and its name is taken")
    }
}

/// Checks that the destination's `twin` can stand for the source's `global`. A twin is a global with the same symbol.
pub(super) fn check_same_symbol(
    (source, global): (&Module, GlobalRef<'_>),
    (destination, twin): (&Module, GlobalRef<'_>),
) -> Result<(), CloneError> {
    let types = [(source, global.value_type()), (destination, twin.value_type())];
    let [is_code, twin_is_code] = types.map(|(module, ty)| module.ty(ty).as_function().is_some());
    let is_data = |global: GlobalRef<'_>| global.kind() == GlobalKind::Variable && !global.is_declaration();
    let reason = if global.addr_space() != twin.addr_space() {
        "it is in another address space in each module"
    } else if global.thread_local.is_some() != twin.thread_local.is_some() {
        "it is thread-local in only one of the modules"
    } else if is_code && is_data(twin) || twin_is_code && is_data(global) {
        "it is a function in one module, and the other defines it as a variable"
    } else if is_reserved(&global.name()) && is_code && !are_equal_types(types) {
        "the modules give this intrinsic different types"
    } else {
        return Ok(());
    };
    Err(clash(global.name(), reason))
}

/// Checks that the entries of one of the source's lists fit the destination's list of that name.
pub(super) fn check_lists(source: &Module, list: GlobalId, destination: &Module) -> Result<(), CloneError> {
    let global = source.global(list);
    let twin = destination.find_global(global.name());
    if lists::is_too_long_to_spell(source, list) || twin.is_some_and(|it| lists::is_too_long_to_spell(destination, it))
    {
        return Err(clash(global.name(), "it is a list of more than 4096 zero or undefined entries, too long to join"));
    }
    let Some(twin) = twin.map(|twin| destination.global(twin)) else { return Ok(()) };
    check_same_symbol((source, global), (destination, twin))?;
    let elements = lists::element_type(source, list).zip(lists::element_type(destination, twin.id()));
    let [storage, twin_storage] = [(source, global), (destination, twin)]
        .map(|(module, list)| (list.constant, list.align, list.section.map(|section| module.symbol(section))));
    let reason = if twin.linkage != Linkage::Appending && !twin.is_declaration() {
        "it is an appending list in only one of the modules"
    } else if !elements.is_some_and(|(from, into)| are_equal_types([(source, from), (destination, into)])) {
        "its entries have another type in each module"
    } else if storage != twin_storage && !is_reserved(&global.name()) {
        "the two lists differ in section, in alignment or in being constant"
    } else {
        return Ok(());
    };
    Err(clash(global.name(), reason))
}

/// The globals that assembly or the linker may know by their names.
pub(super) fn pinned_names(module: &Module) -> hashbrown::HashSet<GlobalId> {
    let named = ReferenceWalk::new().module_assembly(module).into_iter().map(|edge| edge.global);
    let keys = module.globals().filter(|global| global.comdat.is_some_and(|key| module.symbol(key) == global.name()));
    let used = lists::keyed_entries(module, &lists::USED).map(|(_, _, global)| global);
    named.chain(keys.map(GlobalRef::id)).chain(used).collect()
}

/// The local that leads a comdat in COFF. Such a comdat belongs to its module: a linker never discards it for another
/// of its name.
pub(super) fn private_leader(module: &Module, comdat: Symbol) -> Option<GlobalId> {
    let leader = module.global(module.find_global(module.symbol(comdat))?);
    (leader.linkage.is_local() && has_coff_comdats(module)).then(|| leader.id())
}

pub(super) fn has_coff_comdats(module: &Module) -> bool {
    triple(module).has("windows") && !triple(module).has("elf")
}
