//! What goes along with a definition, although the definition does not refer to it.

use ir_core::Module;

use super::lists;
use crate::map::GlobalIndex;

impl GlobalIndex {
    pub(super) fn of(module: &Module) -> Self {
        let mut index = Self::default();
        for global in module.globals() {
            if let Some(comdat) = global.comdat {
                index.members.entry(comdat).or_default().push(global.id());
            }
            if let Some(aliasee) = module.aliasee(global.id()) {
                index.aliases.entry(aliasee.id()).or_default().push(global.id());
            }
        }
        let entries = lists::keyed_entries(module, &lists::USED).chain(lists::keyed_entries(module, &lists::STRUCTORS));
        for (list, entry, key) in entries {
            index.entries.entry(key).or_default().push((list, entry));
        }
        index
    }
}
