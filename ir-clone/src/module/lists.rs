//! Appending lists: `llvm.used`, `llvm.global_ctors` and their like.

use ir_core::{Constant, GlobalId, GlobalOperand, GlobalRef, Module, Type, TypeId, Value};

pub(crate) const USED: [&str; 2] = ["llvm.used", "llvm.compiler.used"];
pub(crate) const STRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];
const MAX_UNSPELLED_ENTRIES: u64 = 4096;

pub(crate) fn entries(module: &Module, list: GlobalId) -> &[Value] {
    match module.global(list).operand(GlobalOperand::Target).and_then(|array| module.constant(array)) {
        Some(Constant::Aggregate(entries)) => entries,
        _ => &[],
    }
}

/// Whether a global has one of these names.
pub(crate) fn is_one_of(global: GlobalRef<'_>, names: [&str; 2]) -> bool {
    names.iter().any(|&name| global.name() == name)
}

/// The global that an entry of `USED` or `STRUCTORS` is about. For a constructor or a destructor that is its
/// associated data, without whose definition it does not run.
pub(super) fn key(module: &Module, entry: Value) -> Option<GlobalId> {
    let key = if let Some(Constant::Aggregate(fields)) = module.constant(entry) { *fields.get(2)? } else { entry };
    module.base_global(key)
}

/// The function of an entry of `STRUCTORS`.
pub(super) fn structor_function(module: &Module, entry: Value) -> Option<GlobalId> {
    let Constant::Aggregate(fields) = module.constant(entry)? else { return None };
    Some(module.aliasee_object(module.base_global(*fields.get(1)?)?)?.id())
}

/// Each entry of the named lists that has a [`key`]: its list, its index there, and that key.
pub(crate) fn keyed_entries<'m>(
    module: &'m Module,
    names: &'m [&str],
) -> impl Iterator<Item = (GlobalId, u64, GlobalId)> + 'm {
    names.iter().filter_map(|name| module.find_global(name)).flat_map(move |list| {
        (0..).zip(entries(module, list)).filter_map(move |(index, &entry)| Some((list, index, key(module, entry)?)))
    })
}

/// How many entries a list has, however its initialiser is spelled.
pub(super) fn len(module: &Module, list: GlobalId) -> u64 {
    if let Type::Array { len, .. } = *module.ty(module.global(list).value_type()) { len } else { 0 }
}

pub(crate) fn element_type(module: &Module, list: GlobalId) -> Option<TypeId> {
    module.ty(module.global(list).value_type()).children().next()
}

/// Whether a list is long without its entries being in the input, as `[1000000000 x i8] zeroinitializer` is. Joining
/// it to another would spell them all out.
pub(super) fn is_too_long_to_spell(module: &Module, list: GlobalId) -> bool {
    let array = module.global(list).operand(GlobalOperand::Target).and_then(|array| module.constant(array));
    array.is_some_and(|array| !matches!(array, Constant::Aggregate(_) | Constant::Bytes(_)))
        && len(module, list) > MAX_UNSPELLED_ENTRIES
}
