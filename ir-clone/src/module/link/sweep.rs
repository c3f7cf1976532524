//! Erasing what was moved in case a later input needed it, and was not needed.

use std::cell::LazyCell;

use hashbrown::HashSet;
use ir_core::analysis::references::{ComdatMembers, Extent, ReferenceWalk};
use ir_core::{GlobalId, GlobalRef, IdSet, Linkage, MdId, MdKind, Module};

/// What is known to stay. The appending lists stay too.
#[derive(Default)]
pub(super) struct Sweep {
    pub roots: Vec<GlobalId>,
    /// The definitions of which all that they refer to is here or among the roots. That is nearly all of a result, so
    /// few bodies are searched again.
    pub followed: IdSet<GlobalId>,
}

impl Sweep {
    pub fn erase_unreached(self, module: &mut Module) {
        let reached = self.reach(module);
        let unreached: Vec<_> = module.globals().map(GlobalRef::id).filter(|&id| !reached.contains(id)).collect();
        if unreached.is_empty() {
            return;
        }
        for named in module.all_named_metadata().to_vec() {
            let mut entries = named.nodes;
            entries.retain(|&entry| subjects(module, entry).all(|global| reached.contains(global)));
            let name = module.symbol(named.name).to_vec();
            *module.named_metadata_mut(name) = entries;
        }
        module.erase_globals(&unreached).expect("nothing that stays uses them");
    }

    fn reach(self, module: &Module) -> IdSet<GlobalId> {
        let Self { roots: mut pending, followed: mut reached } = self;
        pending.extend(module.globals().filter(|global| global.linkage == Linkage::Appending).map(GlobalRef::id));
        let members = LazyCell::new(|| ComdatMembers::new(module));
        let mut walk = ReferenceWalk::with_metadata();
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
        reached
    }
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
