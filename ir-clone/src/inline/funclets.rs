//! Exceptions by funclets, as on Windows and WebAssembly.

use hashbrown::HashSet;
use ir_core::analysis::UnwindDests;
use ir_core::inst::{CatchSwitch, CleanupRet, Unreachable};
use ir_core::{BlockId, FunctionRef, Inst, InstId, Successor};

use super::Inlining;

/// Whether a funclet unwinds to a block, if its own `cleanupret` or `catchswitch` says so. That spares a search.
fn stated_unwind_dest(function: FunctionRef<'_>, pad: InstId) -> Option<bool> {
    match function.inst(pad) {
        Inst::CatchPad(_) => function.get::<CatchSwitch>(function.enclosing_pad(pad)?)?.unwind.map(|_| true),
        _ => function.users(pad).find_map(|user| function.get::<CleanupRet>(user)).map(|ret| ret.unwind.is_some()),
    }
}

impl Inlining<'_> {
    /// The copied `catchswitch`es and `cleanupret`s that unwind to the caller.
    fn exits_to_caller(&self) -> Vec<InstId> {
        let leaves = |&last: &InstId| self.function.inst(last).unwinds_funclet_to_caller();
        self.code.blocks.iter().filter_map(|&block| self.function.terminator(block)).filter(leaves).collect()
    }

    /// Returns the `catchswitch`es and `cleanupret`s that now unwind to the handler.
    pub(super) fn route_to_funclet(&mut self, handler: BlockId) -> Vec<InstId> {
        let function = self.function.view();
        let exits =
            UnwindDests::new(function, self.code.blocks.iter().copied(), function.enclosing_pad(self.site.call));
        let mut terminators = self.exits_to_caller();
        let mut calls = self.throwing_calls();
        terminators.retain(|&inst| !exits.is_caught(function, inst));
        calls.retain(|&inst| !exits.is_caught(function, inst));
        for &last in &terminators {
            self.function.edit(last, |switch: &mut CatchSwitch| switch.unwind = Some(Successor(handler)));
            self.function.edit(last, |ret: &mut CleanupRet| ret.unwind = Some(Successor(handler)));
        }
        self.make_invokes(&calls, handler);
        terminators
    }

    /// Puts the callee's outermost pads within the funclet of the call.
    pub(super) fn nest_funclets(&mut self) {
        let Some(outer) = self.function.enclosing_pad(self.site.call) else { return };
        let mut leaving = self.exits_to_caller();
        leaving.retain(|&last| matches!(self.function.inst(last), Inst::CleanupRet(_)));
        let function = self.function.view();
        let is_caught = || {
            let copied: HashSet<BlockId> = self.code.blocks.iter().copied().collect();
            UnwindDests::new(function, function.blocks().filter(|block| !copied.contains(block)), None)
                .is_caught(function, self.site.call)
        };
        if !leaving.is_empty() && stated_unwind_dest(function, outer).unwrap_or_else(is_caught) {
            leaving.into_iter().for_each(|ret| _ = self.function.replace(ret, Unreachable::new()));
        }
        for &block in &self.code.blocks {
            let first = self.function.first_non_phi(block).expect("a block has a terminator");
            if matches!(self.function.inst(first), Inst::CatchSwitch(_) | Inst::CleanupPad(_))
                && self.function.enclosing_pad(first).is_none()
            {
                self.function.set_operand(first, 0, outer);
            }
        }
    }
}
