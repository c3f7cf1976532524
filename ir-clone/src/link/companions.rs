//! What goes along with a definition, although the definition does not refer to it.

use hashbrown::HashMap;
use ir_core::{GlobalId, GlobalKind, GlobalOperand, Module, Symbol, Value};

use super::lists;
use super::references::base_global;

/// An entry of `llvm.used`, `llvm.global_ctors` or the like.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    /// Sorting by it gives the order of the lists and of their entries.
    rank: usize,
    pub list: GlobalId,
    pub value: Value,
}

/// An index of one source module.
#[derive(Default)]
pub(crate) struct Companions {
    pub(super) members: HashMap<Symbol, Vec<GlobalId>>,
    pub(super) aliases: HashMap<GlobalId, Vec<GlobalId>>,
    pub(super) entries: HashMap<GlobalId, Vec<Entry>>,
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
        for (rank, (list, value, key)) in entries.enumerate() {
            index.entries.entry(key).or_default().push(Entry { rank, list, value });
        }
        index
    }
}
