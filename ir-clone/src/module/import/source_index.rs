//! What is imported along with a definition, although the definition does not refer to it.

use hashbrown::HashMap;
use ir_core::Module;
use ir_core::analysis::references::ComdatMembers;

use crate::map::GlobalIndex;
use crate::module::lists;

impl GlobalIndex {
    pub(super) fn of(module: &Module) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        for names in [&lists::USED, &lists::STRUCTORS] {
            for (list, index, key) in lists::keyed_entries(module, names) {
                entries.entry(key).or_default().push((list, index));
            }
        }
        Self { comdats: ComdatMembers::new(module), entries }
    }
}
