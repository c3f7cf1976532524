//! Where exceptions go that leave a funclet, as on Windows and WebAssembly.
//!
//! All edges that unwind out of one funclet must have one destination. So code that "unwinds to caller" inside a
//! funclet that is known to unwind elsewhere never unwinds at all, and must be given no edge.

use hashbrown::HashMap;

use crate::inst::{CatchSwitch, Effects, Inst};
use crate::ir::{BlockId, FunctionRef, InstId, Module};
use crate::spec::bundles::BundleTag;
use crate::spec::intrinsics::can_be_invoked;
use crate::traits::{Operands, Successor};

impl Inst {
    /// Whether it is a call that may throw in a way that an `invoke` could catch.
    pub fn is_throwing_call(&self, module: &Module) -> bool {
        let Some(call) = self.call_site() else { return false };
        let is_invokable =
            || call.callee.as_global().is_some_and(|callee| can_be_invoked(&module.global(callee).name()));
        self.effects(module).contains(Effects::UNWINDS) && (!self.is_intrinsic_call(module) || is_invokable())
    }

    /// Whether it is a `catchswitch` or a `cleanupret` that unwinds to the caller.
    #[doc(alias = "unwindsToCaller")]
    pub fn unwinds_funclet_to_caller(&self) -> bool {
        matches!(self, Inst::CatchSwitch(_) | Inst::CleanupRet(_)) && self.unwind_successor().is_none()
    }
}

impl FunctionRef<'_> {
    /// The pad that a funclet's pad is within, that a `catchret` or a `cleanupret` ends, or that a call's bundle names.
    #[track_caller]
    #[doc(alias = "getParentPad")]
    pub fn enclosing_pad(self, id: InstId) -> Option<InstId> {
        use Inst::*;
        match self.inst(id) {
            inst @ (CatchSwitch(_) | CatchPad(_) | CleanupPad(_) | CatchRet(_) | CleanupRet(_)) => {
                inst.operand(0)?.as_inst()
            }
            inst => inst.call_site()?.bundle(self.module, BundleTag::Funclet.keyword())?.operands.first()?.as_inst(),
        }
    }
}

/// Which funclets are known to unwind to a block of their function. It borrows nothing.
#[derive(Clone, Debug)]
#[doc(alias = "getUnwindDestToken")]
pub struct UnwindDests {
    /// For each pad that an edge is known to leave, whether that edge goes to a block, as opposed to the caller.
    goes_to_block: HashMap<InstId, bool>,
    outer: Option<InstId>,
}

impl UnwindDests {
    /// Reads the edges out of these blocks. `outer` is a funclet around them all, of which their edges say nothing.
    pub fn new(function: FunctionRef<'_>, blocks: impl IntoIterator<Item = BlockId>, outer: Option<InstId>) -> Self {
        let mut exits = HashMap::new();
        for last in blocks.into_iter().filter_map(|block| function.terminator(block)) {
            let (mut left, target) = match function.inst(last) {
                Inst::CleanupRet(ret) => (function.enclosing_pad(last), ret.unwind),
                // "Unwind to caller" on a `catchswitch` proves nothing, as it is also how one that cannot unwind is written.
                Inst::CatchSwitch(CatchSwitch { unwind: unwind @ Some(_), .. }) => (Some(last), *unwind),
                inst if inst.call_site().is_some() && inst.unwind_successor().is_some() => {
                    (function.enclosing_pad(last), inst.unwind_successor().map(Successor))
                }
                _ => continue,
            };
            let stays_within = target.and_then(|target| function.enclosing_pad(function.first_non_phi(target.0)?));
            while let Some(pad) = left.filter(|&pad| Some(pad) != stays_within && Some(pad) != outer)
                && exits.insert(pad, target.is_some()).is_none()
            {
                left = function.enclosing_pad(pad);
            }
        }
        Self { goes_to_block: exits, outer }
    }

    /// Whether what unwinds from an instruction out of its funclet is known to go to a block.
    pub fn is_caught(&self, function: FunctionRef<'_>, inst: InstId) -> bool {
        let pads = std::iter::successors(function.enclosing_pad(inst), |&pad| function.enclosing_pad(pad));
        let mut inner_pads = pads.take_while(|&pad| Some(pad) != self.outer);
        inner_pads.find_map(|pad| self.goes_to_block.get(&pad)) == Some(&true)
    }
}
