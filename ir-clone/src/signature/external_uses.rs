//! The uses of functions that are not operands: calls by name, and comdats that nothing outside may refer into.

use hashbrown::HashSet;
use ir_core::analysis::{assembly, references};
use ir_core::spec::libcalls::{is_called_by_name, is_libcall};
use ir_core::{DllStorage, FunctionRef, Module, Symbol, TypeId};

use crate::abi::entry_point;

#[derive(Clone, Debug)]
pub(crate) struct ExternalUses {
    /// The names of globals that assembly or an attribute spells out.
    spelled: HashSet<Vec<u8>>,
    /// Comdats that the linker may discard, with a member that nothing outside them may refer to.
    closed_comdats: HashSet<Symbol>,
}

impl ExternalUses {
    pub fn of(module: &Module) -> Self {
        let closed_comdats = module.globals().filter_map(|global| module.discarded_with(global)).collect();
        Self { spelled: spelled_names(module), closed_comdats }
    }

    /// Whether something that is not IR calls the function by its name, even in a whole program.
    pub fn is_entry_point(&self, function: FunctionRef<'_>) -> bool {
        let (name, global) = (function.name(), function.global());
        // A call that the back end writes goes to a local function too. Its only `void` routines start with `_`.
        let may_be_routine = function.signature().ret != TypeId::VOID || name.starts_with(b"_");
        self.spelled.contains(name.as_bytes())
            || if global.linkage.is_local() { may_be_routine && is_libcall(&name) } else { is_called_by_name(&name) }
            || global.dll_storage == Some(DllStorage::Export)
            || entry_point::has_prologue_code(function)
            || entry_point::is_marked(function)
    }

    pub fn is_closed(&self, comdat: Symbol) -> bool {
        self.closed_comdats.contains(&comdat)
    }
}

fn spelled_names(module: &Module) -> HashSet<Vec<u8>> {
    let mut names = HashSet::new();
    let mut read = |text: &[u8]| {
        names.extend(assembly::named_globals(module, text).map(|global| module.global(global).name().to_vec()));
    };
    module.assembly.iter().for_each(|line| read(&line.text));
    let mut seen = HashSet::new();
    for function in module.functions() {
        references::symbol_texts(function, |text| {
            if seen.insert(std::ptr::from_ref(text)) {
                read(text);
            }
        });
    }
    names
}
