//! The functions that could tell if a frame came between them and their callers, as by `llvm.returnaddress`.

use hashbrown::HashMap;
use ir_core::spec::intrinsics::{CallerFrame, SEE_CALLER_FRAME};
use ir_core::{FunctionId, FunctionRef, GlobalUse, Inst, Module};

/// How many of the calls that led to an instruction it can tell something of.
pub(crate) fn calls_seen(module: &Module, inst: &Inst) -> u64 {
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

/// For each function, how many of the calls that led to it can be seen by it, or by what it calls directly.
#[derive(Clone, Debug)]
pub(crate) struct Observers(HashMap<FunctionId, u64>);

impl Observers {
    pub fn of(module: &Module) -> Self {
        let mut pending = std::collections::BinaryHeap::new();
        for declaration in declarations(module) {
            for found in module.global_uses(declaration) {
                if let GlobalUse::Call { function, inst } = found {
                    pending.push((calls_seen(module, module.function(function).inst(inst)), function));
                }
            }
        }
        // The farthest sight comes first, so each function is visited once.
        let mut seen = HashMap::new();
        while let Some((count, callee)) = pending.pop() {
            if count == 0 || seen.try_insert(callee, count).is_err() || count == 1 {
                continue;
            }
            for found in module.global_uses(callee) {
                if let GlobalUse::Call { function, .. } = found {
                    pending.push((count - 1, function));
                }
            }
        }
        Self(seen)
    }

    /// Whether the call of this function is seen. Its own code is read anew, as a pass may have added to it.
    pub fn see_call_of(&self, function: FunctionRef<'_>) -> bool {
        let module = function.module();
        let mut calls = declarations(module).flat_map(|declaration| function.body().users(declaration));
        self.0.contains_key(&function.id()) || calls.any(|call| calls_seen(module, function.inst(call)) > 0)
    }
}
