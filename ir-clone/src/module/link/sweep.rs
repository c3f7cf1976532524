//! Erasing what was moved in case a later input needed it, and was not needed.

use hashbrown::HashSet;
use ir_core::analysis::references::{ComdatMembers, Extent, ReferenceWalk};
use ir_core::{GlobalId, GlobalRef, Linkage, MdId, MdKind, Module};

/// The appending lists are roots too.
pub(super) fn erase_unreached(module: &mut Module, mut pending: Vec<GlobalId>) {
    pending.extend(module.globals().filter(|global| global.linkage == Linkage::Appending).map(GlobalRef::id));
    let members = ComdatMembers::new(module);
    let mut walk = ReferenceWalk::with_metadata();
    let mut reached = HashSet::new();
    let mut reached_comdats = HashSet::new();
    while let Some(global) = pending.pop() {
        if !reached.insert(global) {
            continue;
        }
        pending.extend(walk.global(module, global, Extent::Whole).iter().map(|edge| edge.global));
        if let Some(comdat) = module.global(global).comdat.filter(|&comdat| reached_comdats.insert(comdat)) {
            pending.extend(members.of(comdat));
        }
    }
    let unreached: Vec<_> = module.globals().map(GlobalRef::id).filter(|global| !reached.contains(global)).collect();
    if unreached.is_empty() {
        return;
    }
    for named in module.all_named_metadata().to_vec() {
        let mut entries = named.nodes;
        entries.retain(|&entry| subjects(module, entry).all(|global| reached.contains(&global)));
        let name = module.symbol(named.name).to_vec();
        *module.named_metadata_mut(name) = entries;
    }
    module.erase_globals(&unreached).expect("nothing that stays uses them");
}

/// The globals that an entry of named metadata is about, such as the kernel of an annotation.
pub(super) fn subjects(module: &Module, entry: MdId) -> impl Iterator<Item = GlobalId> {
    let is_tuple = module.node(entry).kind() == MdKind::Tuple;
    module
        .node(entry)
        .fields()
        .filter(move |_| is_tuple)
        .filter_map(|field| module.base_global(field.value.as_constant()?))
}
