//! Whether globals of two modules that have one name can be one.

use ir_core::analysis::references::{DependencyKind, ReferenceWalk};
use ir_core::spec::intrinsics::is_reserved;
use ir_core::{FunctionRef, GlobalId, GlobalKind, GlobalRef, Linkage, Mapper, Module, Name, Symbol, Type, TypeId};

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
    let reason = if global.addr_space() != twin.addr_space() {
        "it is in another address space in each module"
    } else if global.thread_local.is_some() != twin.thread_local.is_some() {
        "it is thread-local in only one of the modules"
    } else if are_different_intrinsics((source, global), (destination, twin)) {
        "the modules give this intrinsic different types"
    } else {
        return Ok(());
    };
    Err(clash(global.name(), reason))
}

pub(super) fn are_different_intrinsics(
    (source, global): (&Module, GlobalRef<'_>),
    (destination, twin): (&Module, GlobalRef<'_>),
) -> bool {
    let is_intrinsic = global.kind() == GlobalKind::Function && is_reserved(&global.name());
    is_intrinsic && !are_equal_types([(source, global.value_type()), (destination, twin.value_type())])
}

/// A linker lets a variable define what another module calls. An import takes that for a mistake.
pub(super) fn check_same_kind(
    (source, global): (&Module, GlobalRef<'_>),
    (destination, twin): (&Module, GlobalRef<'_>),
) -> Result<(), CloneError> {
    let is_code = |module: &Module, global: GlobalRef<'_>| module.ty(global.value_type()).as_function().is_some();
    let is_data = |global: GlobalRef<'_>| global.kind() == GlobalKind::Variable && !global.is_declaration();
    if is_code(source, global) && is_data(twin) || is_code(destination, twin) && is_data(global) {
        return Err(clash(global.name(), "it is a function in one module, and the other defines it as a variable"));
    }
    Ok(())
}

/// Whether the entries of a list of one type can be spelled as the other: structs may differ in their own names.
fn are_equal_entries(pair: [(&Module, TypeId); 2]) -> bool {
    are_equal(pair, |translator, ty| {
        let ty = translator.ty(ty);
        let fields = translator.module.ty(ty).struct_body().cloned();
        fields.map_or(ty, |fields| translator.module.intern_type(Type::Struct(fields)))
    })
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
    let [storage, twin_storage] = [(source, global), (destination, twin)].map(|(module, list)| {
        let section = list.section.map(|section| module.symbol(section));
        (list.constant, list.align, section, list.visibility, list.unnamed_addr)
    });
    let reason = if twin.linkage != Linkage::Appending && !twin.is_declaration() {
        "it is an appending list in only one of the modules"
    } else if !elements.is_some_and(|(from, into)| are_equal_entries([(source, from), (destination, into)])) {
        "its entries have another type in each module"
    } else if storage != twin_storage && !is_reserved(&global.name()) {
        "the two lists differ in section, alignment, visibility, `unnamed_addr` or in being constant"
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
