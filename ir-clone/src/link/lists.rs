//! The appending lists that LLVM gives a meaning: `llvm.used`, `llvm.global_ctors` and their like.

use hashbrown::HashSet;
use ir_core::{Constant, GlobalId, GlobalKind, GlobalOperand, GlobalProps, GlobalRef, Module, TypeId, Value};

use super::references::base_global;

pub(crate) const USED: [&str; 2] = ["llvm.used", "llvm.compiler.used"];
pub(crate) const STRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

pub(crate) fn entries(module: &Module, list: GlobalId) -> &[Value] {
    match module.global(list).operand(GlobalOperand::Target).and_then(|array| module.constant(array)) {
        Some(Constant::Aggregate(entries)) => entries,
        _ => &[],
    }
}

/// Each entry of the named lists that is about one global: with its list, and with that global. For a
/// constructor or a destructor that is its associated data, without whose definition it does not run.
pub(crate) fn keyed_entries<'m>(
    module: &'m Module,
    names: &'m [&str],
) -> impl Iterator<Item = (GlobalId, Value, GlobalId)> + 'm {
    names.iter().filter_map(|name| module.find_global(name)).flat_map(move |list| {
        entries(module, list).iter().filter_map(move |&entry| {
            let key =
                if let Some(Constant::Aggregate(fields)) = module.constant(entry) { *fields.get(2)? } else { entry };
            Some((list, entry, base_global(module, key)?))
        })
    })
}

pub(crate) fn element_type(module: &Module, list: GlobalId) -> Option<TypeId> {
    module.ty(module.global(list).value_type()).children().next()
}

/// Adds those of `added`, which has at least one, that the module's list of this name lacks. A list that
/// grows has another type, and so is another global.
pub(crate) fn append(module: &mut Module, like: GlobalRef<'_>, props: GlobalProps, added: &[Value]) -> GlobalId {
    let old = module.find_global(like.name());
    let mut all = old.map_or(Vec::new(), |old| entries(module, old).to_vec());
    let present: HashSet<Value> = all.iter().copied().collect();
    all.extend(added.iter().filter(|&entry| !present.contains(entry)));
    let ty = module.array_type(all.len() as u64, module.type_of(added[0]));
    let array = module.intern_constant(ty, Constant::Aggregate(all.into()));
    let list = module.add_global("", GlobalKind::Variable, ty, like.addr_space()).expect("it has no name");
    *module.global_mut(list) = props;
    module.set_global_operand(list, GlobalOperand::Target, Some(array));
    if let Some(old) = old {
        module.move_global_after(list, Some(old));
        module.erase_globals(&[old]).expect("nothing may use these lists");
    }
    module.rename_global(list, like.name()).expect("the name is free");
    list
}
