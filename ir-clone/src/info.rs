//! What a copy holds that a pass may need to look at.

use ir_core::inst::Alloca;
use ir_core::{BlockId, FunctionRef, Inst, InstId, Module};

/// What was copied: LLVM's `ClonedCodeInfo`. The ids are those of the destination.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClonedCode {
    /// The new blocks, in layout order. The copy starts at the first.
    pub blocks: Vec<BlockId>,
    /// The new `ret`s. A pruned copy may have none.
    pub returns: Vec<InstId>,
    /// The new `call`s, `invoke`s and `callbr`s, less calls of `llvm.dbg.*`.
    pub calls: Vec<InstId>,
    /// Those of them that have operand bundles.
    pub bundle_calls: Vec<InstId>,
    /// Whether one of them has `!memprof` or `!callsite`.
    pub has_memprof: bool,
    /// Whether there is an `alloca` whose size is not constant, or that is not in the first block.
    pub has_dynamic_allocas: bool,
    /// Sorted.
    simplified: Vec<InstId>,
}

impl ClonedCode {
    /// Describes blocks, the first of which is where the code starts.
    pub fn of(function: FunctionRef<'_>, blocks: Vec<BlockId>) -> Self {
        let (module, mut code) = (function.module(), Self::default());
        for (place, &block) in blocks.iter().enumerate() {
            for id in function.block_insts(block) {
                match function.inst(id) {
                    Inst::Ret(_) => code.returns.push(id),
                    Inst::Alloca(alloca) => code.has_dynamic_allocas |= place > 0 || !has_fixed_size(module, alloca),
                    inst => {
                        let Some(call) = inst.call_site().filter(|_| !is_debug_call(module, inst)) else { continue };
                        code.calls.push(id);
                        code.bundle_calls.extend((!call.bundles.is_empty()).then_some(id));
                        let mut kinds =
                            module.attachments(function.attachments(id)).iter().map(|found| module.symbol(found.kind));
                        code.has_memprof |= kinds.any(|kind| kind == "memprof" || kind == "callsite");
                    }
                }
            }
        }
        Self { blocks, ..code }
    }

    /// Whether an instruction of the source was folded, so that the map has another value for it and no copy of it.
    pub fn was_simplified(&self, source: InstId) -> bool {
        self.simplified.binary_search(&source).is_ok()
    }

    pub(crate) fn with_simplified(self, simplified: Vec<InstId>) -> Self {
        Self { simplified, ..self }
    }
}

pub(crate) fn has_fixed_size(module: &Module, alloca: &Alloca) -> bool {
    !alloca.inalloca && alloca.count.is_none_or(|count| module.integer(count).is_some())
}

/// The name of the intrinsic that an instruction calls, less `llvm.`.
#[inline]
pub(crate) fn called_intrinsic<'m>(module: &'m Module, inst: &Inst) -> Option<&'m [u8]> {
    module.global(inst.call_site()?.callee.as_global()?).name().as_bytes().strip_prefix(b"llvm.")
}

/// Whether it is what LLVM 18 and before had for a debug record.
pub(crate) fn is_debug_call(module: &Module, inst: &Inst) -> bool {
    called_intrinsic(module, inst).is_some_and(|name| name.starts_with(b"dbg."))
}
