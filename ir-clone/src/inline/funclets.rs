//! Exceptions by funclets, as on Windows and WebAssembly.
//!
//! All edges that unwind out of one funclet must have one destination. So code that "unwinds to caller" inside a
//! funclet that is known to unwind elsewhere never unwinds at all, and must be given no edge.

use hashbrown::{HashMap, HashSet};
use ir_core::inst::{CatchSwitch, CleanupRet, Unreachable};
use ir_core::{BlockId, FunctionRef, Inst, InstId, Operands, Successor};

use super::Inlining;

/// The pad that a pad is within, or that a `cleanupret` or a call is in.
fn enclosing_pad(function: FunctionRef<'_>, id: InstId) -> Option<InstId> {
    let inst = function.inst(id);
    match inst.call_site() {
        Some(call) => call.bundle(function.module(), "funclet")?.operands.first()?.as_inst(),
        None => inst.operand(0)?.as_inst(),
    }
}

struct UnwindDests {
    /// For each pad that an edge is known to leave, whether that edge goes to a block, as opposed to the caller.
    goes_to_block: HashMap<InstId, bool>,
    /// The funclet around all the blocks that were looked at. Their edges say nothing of it.
    outer: Option<InstId>,
}

impl UnwindDests {
    fn of(function: FunctionRef<'_>, blocks: impl Iterator<Item = BlockId>, outer: Option<InstId>) -> Self {
        let mut exits = HashMap::new();
        for last in blocks.filter_map(|block| function.terminator(block)) {
            let (mut left, target) = match function.inst(last) {
                Inst::CleanupRet(ret) => (enclosing_pad(function, last), ret.unwind),
                // "Unwind to caller" on a `catchswitch` proves nothing, as it is also how one that cannot unwind is written.
                Inst::CatchSwitch(CatchSwitch { unwind: unwind @ Some(_), .. }) => (Some(last), *unwind),
                inst if inst.call_site().is_some() && inst.unwind_successor().is_some() => {
                    (enclosing_pad(function, last), inst.unwind_successor().map(Successor))
                }
                _ => continue,
            };
            let stays_within = target.and_then(|target| enclosing_pad(function, function.first_non_phi(target.0)?));
            while let Some(pad) = left.filter(|&pad| Some(pad) != stays_within && Some(pad) != outer)
                && exits.insert(pad, target.is_some()).is_none()
            {
                left = enclosing_pad(function, pad);
            }
        }
        Self { goes_to_block: exits, outer }
    }

    /// Whether what unwinds from an instruction out of its funclet is known to go to a block.
    fn is_caught(&self, function: FunctionRef<'_>, inst: InstId) -> bool {
        let pads = std::iter::successors(enclosing_pad(function, inst), |&pad| enclosing_pad(function, pad));
        let mut inner_pads = pads.take_while(|&pad| Some(pad) != self.outer);
        inner_pads.find_map(|pad| self.goes_to_block.get(&pad)) == Some(&true)
    }
}

/// Whether a funclet unwinds to a block, if its own `cleanupret` or `catchswitch` says so. That spares a search.
fn stated_unwind_dest(function: FunctionRef<'_>, pad: InstId) -> Option<bool> {
    match function.inst(pad) {
        Inst::CatchPad(_) => function.get::<CatchSwitch>(enclosing_pad(function, pad)?)?.unwind.map(|_| true),
        _ => function.users(pad).find_map(|user| function.get::<CleanupRet>(user)).map(|ret| ret.unwind.is_some()),
    }
}

impl Inlining<'_> {
    /// The copied `catchswitch`es and `cleanupret`s that unwind to the caller.
    fn exits_to_caller(&self) -> Vec<InstId> {
        let leaves = |&last: &InstId| {
            let inst = self.function.inst(last);
            matches!(inst, Inst::CatchSwitch(_) | Inst::CleanupRet(_)) && inst.unwind_successor().is_none()
        };
        self.code.blocks.iter().filter_map(|&block| self.function.terminator(block)).filter(leaves).collect()
    }

    /// Returns the terminators that now unwind to the handler.
    pub(super) fn route_to_funclet(&mut self, handler: BlockId) -> Vec<InstId> {
        let function = self.function.view();
        let exits =
            UnwindDests::of(function, self.code.blocks.iter().copied(), enclosing_pad(function, self.site.call));
        let mut terminators = self.exits_to_caller();
        let mut calls = self.throwing_calls();
        terminators.retain(|&inst| !exits.is_caught(function, inst));
        calls.retain(|&inst| !exits.is_caught(function, inst));
        for &last in &terminators {
            self.function.edit(last, |switch: &mut CatchSwitch| switch.unwind = Some(Successor(handler)));
            self.function.edit(last, |ret: &mut CleanupRet| ret.unwind = Some(Successor(handler)));
        }
        self.make_invokes(&calls, handler);
        terminators.extend(calls);
        terminators
    }

    /// Puts the callee's outermost pads within the funclet of the call.
    pub(super) fn nest_funclets(&mut self) {
        let Some(outer) = enclosing_pad(self.function.view(), self.site.call) else { return };
        let mut leaving = self.exits_to_caller();
        leaving.retain(|&last| matches!(self.function.inst(last), Inst::CleanupRet(_)));
        let function = self.function.view();
        let is_caught = || {
            let copied: HashSet<BlockId> = self.code.blocks.iter().copied().collect();
            UnwindDests::of(function, function.blocks().filter(|block| !copied.contains(block)), None)
                .is_caught(function, self.site.call)
        };
        if !leaving.is_empty() && stated_unwind_dest(function, outer).unwrap_or_else(is_caught) {
            leaving.into_iter().for_each(|ret| _ = self.function.replace(ret, Unreachable::new()));
        }
        for &block in &self.code.blocks {
            let first = self.function.first_non_phi(block).expect("a block has a terminator");
            if matches!(self.function.inst(first), Inst::CatchSwitch(_) | Inst::CleanupPad(_))
                && enclosing_pad(self.function.view(), first).is_none()
            {
                self.function.set_operand(first, 0, outer);
            }
        }
    }
}
