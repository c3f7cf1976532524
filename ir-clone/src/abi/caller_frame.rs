//! The functions that observe their callers' frames, as through `llvm.returnaddress`, and so would notice a forwarder.

use hashbrown::HashMap;
use ir_core::spec::intrinsics::{CallerFrame, SEE_CALLER_FRAME};
use ir_core::{FunctionId, FunctionRef, Inst, Module};

/// How many frames up the stack an instruction observes: 1 for `llvm.returnaddress(0)`, and 0 for most instructions.
pub(crate) fn frames_observed(module: &Module, inst: &Inst) -> u64 {
    let intrinsic = inst.intrinsic(module);
    match SEE_CALLER_FRAME.iter().find(|&&(listed, _)| Some(listed) == intrinsic) {
        None => 0,
        Some((_, CallerFrame::Always)) => 1,
        Some(&(_, CallerFrame::FromLevel(first))) => {
            let level = inst.call_site().and_then(|call| module.integer(*call.args.first()?)?.to_u64());
            level.map_or(u64::MAX, |level| level.saturating_add(1).saturating_sub(first))
        }
    }
}

fn declarations(module: &Module) -> impl Iterator<Item = FunctionId> {
    SEE_CALLER_FRAME.iter().flat_map(|&(intrinsic, _)| module.intrinsic_declarations(intrinsic))
}

/// The functions whose callers' frames are observed, by themselves or by a callee, and how many frames up.
#[derive(Clone, Debug)]
pub(crate) struct FrameObservers(HashMap<FunctionId, u64>);

impl FrameObservers {
    pub fn of(module: &Module) -> Self {
        let mut pending = std::collections::BinaryHeap::new();
        for (function, inst) in declarations(module).flat_map(|declaration| module.direct_calls(declaration)) {
            pending.push((frames_observed(module, module.function(function).inst(inst)), function));
        }
        // The deepest observer comes first, so each function is visited once.
        let mut seen = HashMap::new();
        while let Some((count, callee)) = pending.pop() {
            if count == 0 || seen.try_insert(callee, count).is_err() || count == 1 {
                continue;
            }
            pending.extend(module.direct_calls(callee).into_iter().map(|(caller, _)| (count - 1, caller)));
        }
        Self(seen)
    }

    /// Whether a frame between this function and its caller would be observed. Its body is read again, as a pass may have added to it.
    pub fn is_call_observed(&self, function: FunctionRef<'_>) -> bool {
        let module = function.module();
        let mut calls = declarations(module).flat_map(|declaration| function.body().users(declaration));
        self.0.contains_key(&function.id()) || calls.any(|call| frames_observed(module, function.inst(call)) > 0)
    }
}
