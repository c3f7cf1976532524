//! What goes along with a definition, although the definition does not refer to it.

use hashbrown::HashMap;
use ir_core::{GlobalId, GlobalKind, GlobalOperand, Module, Symbol};

use super::lists;
use super::references::base_global;

/// An index of one source module.
#[derive(Default)]
pub(crate) struct Companions {
    pub(super) members: HashMap<Symbol, Vec<GlobalId>>,
    pub(super) aliases: HashMap<GlobalId, Vec<GlobalId>>,
    /// The entries of `llvm.used`, `llvm.global_ctors` and the like that are about a global, by list and index.
    pub(super) entries: HashMap<GlobalId, Vec<(GlobalId, u64)>>,
}

impl Companions {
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
