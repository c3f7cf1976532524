//! Erasing many instructions in one pass over a body, with no use index.

use super::{FunctionMut, call_locations};
use crate::ir::global_uses::GlobalUser;
use crate::storage::side_table::SideTable;
use crate::{InstId, Operands, TypeId, Use, Value};

impl FunctionMut<'_> {
    /// Erases instructions, each listed once. A use that remains takes what `replacement` gives, or else `poison`.
    pub(crate) fn sweep(&mut self, doomed: &[InstId], mut replacement: impl FnMut(InstId) -> Option<Value>) {
        if doomed.is_empty() {
            return;
        }
        let types: SideTable<InstId, TypeId> = doomed.iter().map(|&inst| (inst, self.result_type(inst))).collect();
        let body = self.body_mut();
        doomed.iter().for_each(|&inst| _ = body.erase_row(inst.into()));
        let mut orphans = Vec::new();
        for (slot, row) in body.rows() {
            row.operands().enumerate().for_each(|(index, operand)| {
                if let Some(old) = operand.as_inst().filter(|&old| types.contains_key(old)) {
                    orphans.push((Use { user: body.user_at(slot), index }, Value::from(old)));
                }
            });
        }
        let mut may_be_callee = false;
        for (_, value) in &mut orphans {
            let old = value.as_inst().expect("only results were noted");
            *value = replacement(old).unwrap_or_else(|| self.module.const_poison(types[old]));
            may_be_callee |= self.module.as_function(*value).is_some();
            self.module.note_holder(*value, GlobalUser::Body(self.id));
        }
        let body = self.body_mut();
        orphans.into_iter().for_each(|(site, new)| body.set_use(site, new));
        if may_be_callee {
            call_locations::mend_direct_calls(self);
        }
    }
}
