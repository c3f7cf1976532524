//! What a copy holds that a pass may need to look at.

use ir_core::spec::attachments::{About, AttachmentInfo};
use ir_core::{BlockId, FunctionRef, Inst, InstId, Intrinsic};

/// What was copied: LLVM's `ClonedCodeInfo`. The ids are those of the destination.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "ClonedCodeInfo")]
pub struct ClonedCode {
    /// The new blocks, in layout order. The copy starts at the first.
    pub blocks: Vec<BlockId>,
    /// The new `ret`s and users' returns. A pruned copy may have none.
    pub returns: Vec<InstId>,
    /// The new `call`s, `invoke`s and `callbr`s and users' calls, except calls of `llvm.dbg.*`.
    pub calls: Vec<InstId>,
    /// The calls that have operand bundles.
    pub bundle_calls: Vec<InstId>,
    /// Whether a call has `!memprof` or `!callsite`.
    pub has_memprof: bool,
    /// Whether there is an `alloca` whose size is not constant, or that is not in the first block.
    pub has_dynamic_allocas: bool,
    /// The instructions of the source that were folded, sorted.
    pub(crate) simplified: Vec<InstId>,
}

impl ClonedCode {
    /// Describes blocks, the first of which is where the code starts.
    pub fn of(function: FunctionRef<'_>, blocks: Vec<BlockId>) -> Self {
        let (module, mut code) = (function.module(), Self::default());
        for (index, &block) in blocks.iter().enumerate() {
            for id in function.block_insts(block) {
                match function.inst(id) {
                    inst if inst.is_return() => code.returns.push(id),
                    Inst::Alloca(alloca) => code.has_dynamic_allocas |= index > 0 || !alloca.has_fixed_size(module),
                    inst => {
                        let Some(call) = inst.call_site() else { continue };
                        if inst.intrinsic(module).is_some_and(Intrinsic::is_debug_info) {
                            continue;
                        }
                        code.calls.push(id);
                        code.bundle_calls.extend((!call.bundles.is_empty()).then_some(id));
                        let mut all = module.attachments(function.attachments(id)).iter();
                        code.has_memprof |=
                            all.any(|it| AttachmentInfo::of(module.symbol(it.kind)).about == About::Context);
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
}
