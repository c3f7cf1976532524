//! Local symbols that the linker discards along with a comdat, which no code outside that comdat may name.

use super::references::{DependencyKind, ReferenceWalk};
use crate::ir::{ComdatKind, FunctionRef, GlobalRef, Module, Symbol};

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
        let (mut walk, mut edges) = (ReferenceWalk::new(), Vec::new());
        self.for_each_operand(|value| edges.extend(walk.constant(module, value)));
        // A copy has its own blocks, so the address of one does not name the original.
        edges.retain(|edge| edge.kind != DependencyKind::Body || edge.global != self.id().global());
        edges.iter().any(|edge| module.discarded_with(module.global(edge.global)) == Some(comdat))
    }
}
