//! Local symbols that the linker discards along with a comdat, which no code outside that comdat may name.

use crate::ir::{ComdatKind, FunctionRef, GlobalRef, Module, Symbol, Value};

impl Module {
    /// The comdat along with which the linker may discard a `private` or `internal` global.
    pub fn discarded_with(&self, global: GlobalRef<'_>) -> Option<Symbol> {
        if !global.linkage.is_local() {
            return None;
        }
        let comdat = self.aliasee_object(global.id())?.comdat;
        comdat.filter(|&comdat| self.comdat(comdat) != Some(ComdatKind::NoDeduplicate))
    }
}

impl FunctionRef<'_> {
    /// Whether the body names a global that is [discarded with](Module::discarded_with) the function's comdat, so that
    /// its code cannot be copied out of that comdat.
    pub fn uses_comdat_local(self) -> bool {
        let module = self.module();
        let Some(comdat) =
            self.global().comdat.filter(|&comdat| module.comdats.may_have_local(&module.globals, comdat))
        else {
            return false;
        };
        let mut found = false;
        let mut pending = Vec::new();
        let mut seen = hashbrown::HashSet::new();
        let mut look = |value: Value, pending: &mut Vec<Value>| match value.as_global() {
            Some(global) => found |= module.discarded_with(module.global(global)) == Some(comdat),
            None if value.names_global() && seen.insert(value) => pending.push(value),
            None => {}
        };
        self.for_each_operand(|value| look(value, &mut pending));
        while let Some(constant) = pending.pop().and_then(|value| module.constant(value)) {
            constant.for_each_operand(|part| look(part, &mut pending));
        }
        found
    }
}
