//! Heap profiles, which name an allocation by the calls that lead to it.

use ir_core::{MdField, MdId, MdKind};

use super::Inlining;

impl Inlining<'_> {
    /// Adds the inlined call's frames to each copied `!callsite`, and keeps those contexts of a `!memprof` that
    /// go through them.
    pub(super) fn extend_memprof_contexts(&mut self) {
        if !self.code.has_memprof {
            return;
        }
        let function = &mut self.function;
        let outer = function.attachment(self.site.call, "callsite");
        for &call in &self.code.calls {
            let Some(own) = function.attachment(call, "callsite") else { continue };
            let module = function.module();
            let frames = |list| module.node(list).fields();
            let stack: Vec<MdField> = [own].into_iter().chain(outer).flat_map(frames).collect();
            let matches_stack = |list| frames(list).zip(&stack).all(|(frame, expected)| frame == *expected);
            let goes_through = |context: &MdId| module.node(*context).children().next().is_some_and(matches_stack);
            let contexts = function.attachment(call, "memprof");
            let kept = contexts.map(|list| module.node(list).children().filter(goes_through).collect::<Vec<_>>());
            let module = function.module_mut();
            let (callsite, memprof) = match kept {
                Some(kept) if kept.is_empty() => (None, None),
                kept => (Some(module.intern_node(MdKind::Tuple, &stack)), kept.map(|kept| module.intern_tuple(kept))),
            };
            function.set_attachment(call, "callsite", callsite);
            function.set_attachment(call, "memprof", memprof);
        }
    }
}
