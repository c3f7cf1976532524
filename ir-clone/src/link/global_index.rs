//! What goes along with a definition, although the definition does not refer to it.

use ir_core::{GlobalKind, GlobalOperand, Module};

use super::lists;
use crate::map::{GlobalIndex, base_global};

impl GlobalIndex {
    pub(super) fn of(module: &Module) -> Self {
        let mut index = Self::default();
        for global in module.globals() {
            if let Some(comdat) = global.comdat {
                index.members.entry(comdat).or_default().push(global.id());
            }
            let aliasee = global.operand(GlobalOperand::Target).filter(|_| global.kind() == GlobalKind::Alias);
            if let Some(base) = aliasee.and_then(|aliasee| base_global(module, aliasee)) {
                index.aliases.entry(base).or_default().push(global.id());
            }
        }
        let entries = lists::keyed_entries(module, &lists::USED).chain(lists::keyed_entries(module, &lists::STRUCTORS));
        for (list, entry, key) in entries {
            index.entries.entry(key).or_default().push((list, entry));
        }
        index
    }
}
