//! What a cloner works out about its source. Each part is computed once, when a copy first needs it.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use ir_core::analysis::references::ComdatMembers;
use ir_core::{GlobalId, GlobalRef, Linkage, Module};

use super::assembly::SourceAssembly;
use crate::map::Cloner;
use crate::module::constructors::{self, Constructors, Structor};
use crate::module::lists;
use crate::module::resolution::is_symbol;
use crate::module::usage::is_structor_pointer;

#[derive(Default)]
pub(super) struct SourceIndex {
    pub comdats: ComdatMembers,
    /// The entries of `llvm.used`, `llvm.global_ctors` and the like that are about a global, by list and index.
    pub entries: HashMap<GlobalId, Vec<(GlobalId, u64)>>,
    structors: OnceLock<Vec<Structor>>,
    constructors: OnceLock<Constructors>,
    exports: OnceLock<Vec<GlobalId>>,
    assembly: OnceLock<SourceAssembly>,
}

/// Whether a module's object has this definition for others to use, even if nothing in the module uses it.
pub(super) fn is_export(module: &Module, global: GlobalRef<'_>) -> bool {
    let is_kept = !global.linkage.is_discardable() && global.linkage != Linkage::Appending;
    is_symbol(global) && is_kept && !global.is_declaration() && !is_structor_pointer(module, global)
}

impl SourceIndex {
    /// That of a cloner's source. It is empty within one module.
    pub fn of(cloner: &mut Cloner<'_>) -> Arc<Self> {
        let Some(source) = cloner.foreign else { return Arc::default() };
        let index = cloner.known.source_index.get_or_insert_with(|| Arc::new(Self::new(source)));
        Arc::clone(index).downcast().expect("only this function sets it")
    }

    fn new(module: &Module) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        for names in [&lists::USED, &lists::STRUCTORS] {
            for (list, index, key) in lists::keyed_entries(module, names) {
                entries.entry(key).or_default().push((list, index));
            }
        }
        Self { comdats: ComdatMembers::new(module), entries, ..Self::default() }
    }

    pub fn structors(&self, source: &Module) -> &[Structor] {
        self.structors.get_or_init(|| constructors::structors(source))
    }

    pub fn constructors(&self, source: &Module) -> &Constructors {
        self.constructors.get_or_init(|| Constructors::new(source, self.structors(source).to_vec()))
    }

    pub fn exports(&self, source: &Module) -> &[GlobalId] {
        self.exports.get_or_init(|| source.globals().filter(|&it| is_export(source, it)).map(GlobalRef::id).collect())
    }

    pub fn assembly(&self, source: &Module) -> &SourceAssembly {
        self.assembly.get_or_init(|| SourceAssembly::of(source))
    }

    /// Whether a plan has depended on code that it does not copy.
    #[cfg(feature = "cli")]
    pub fn has_seen_other_code(&self) -> bool {
        self.constructors.get().is_some() || self.exports.get().is_some()
    }
}
