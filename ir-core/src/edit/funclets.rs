//! Keeping new calls in their funclet. LLVM makes a call that does not name it `unreachable`.

use hashbrown::HashMap;

use super::FunctionMut;
use crate::inst::{Bundle, CatchPad, CatchSwitch};
use crate::{BlockId, Body, Inst, InstId, Value};

/// The `catchpad` or `cleanuppad` that each block in a funclet belongs to.
pub(crate) fn funclets(body: &Body) -> HashMap<BlockId, Value> {
    let first = |block| body.first_non_phi(block).map(|first| (first, body.inst(first)));
    let start = |block| match first(block)? {
        (pad, Inst::CatchPad(_) | Inst::CleanupPad(_)) => Some((block, Value::from(pad))),
        _ => None,
    };
    let (mut pending, mut found): (Vec<_>, _) = (body.blocks().filter_map(start).collect(), HashMap::new());
    while let Some((block, pad)) = pending.pop() {
        if found.try_insert(block, pad).is_err() {
            continue;
        }
        let next = match body.terminator(block).map(|last| body.inst(last)) {
            Some(Inst::CatchRet(ret)) => around_handler(body, ret.pad),
            _ => Some(pad),
        };
        let successors = body.successors(block).filter(|&to| first(to).is_none_or(|(_, inst)| !inst.opcode().is_pad()));
        pending.extend(successors.filter_map(|to| Some((to, next?))));
    }
    found
}

/// The funclet that a `catchret` from this pad goes back to.
fn around_handler(body: &Body, pad: Value) -> Option<Value> {
    let switch = body.get::<CatchPad>(pad.as_inst()?)?.parent;
    Some(body.get::<CatchSwitch>(switch.as_inst()?)?.parent).filter(|parent| !parent.is_constant())
}

impl FunctionMut<'_> {
    /// Names a funclet in each of these that is a call and names none.
    pub(super) fn put_in_funclet(&mut self, insts: &[InstId], pad: Value) {
        let bundle = Bundle::new(self.module.intern_symbol("funclet"), [pad]);
        for &id in insts {
            let lacks_it = self.inst(id).call_site().is_some_and(|call| call.bundle(self.module, "funclet").is_none());
            if lacks_it && !matches!(self.inst(id), Inst::CallBr(_)) {
                self.edit_any(id, |inst| inst.call_site_mut().map(|call| call.bundles.push(bundle.clone())));
            }
        }
    }
}
