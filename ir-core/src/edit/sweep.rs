//! Erasing many instructions in one pass over a body, with no use index.

use super::{FunctionMut, call_locations};
use crate::ir::global_uses::GlobalUser;
use crate::ir::{InstId, TypeId, Value};

impl FunctionMut<'_> {
    /// Erases instructions, each listed once. A use that remains takes what `replacement` gives, or else `poison`.
    pub(crate) fn sweep(&mut self, doomed: &[InstId], mut replacement: impl FnMut(InstId) -> Option<Value>) {
        if doomed.is_empty() {
            return;
        }
        let types: Vec<TypeId> = doomed.iter().map(|&inst| self.result_type(inst)).collect();
        let body = self.body_mut();
        doomed.iter().for_each(|&inst| _ = body.erase_row(inst.into()));
        let mut replacements = Vec::with_capacity(doomed.len());
        let mut may_be_callee = false;
        for (&old, ty) in doomed.iter().zip(types) {
            if self.use_count(old) > 0 {
                let new = replacement(old).unwrap_or_else(|| self.module.const_poison(ty));
                may_be_callee |= self.module.as_function(new).is_some();
                self.module.note_global_user(new, GlobalUser::Body(self.id));
                replacements.push((old, new));
            }
        }
        if !replacements.is_empty() {
            self.body_mut().replace_results(&replacements);
        }
        if may_be_callee {
            call_locations::mend_direct_calls(self);
        }
    }
}
