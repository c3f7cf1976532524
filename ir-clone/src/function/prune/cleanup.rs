//! The last phase of pruning: what can only be folded or merged once all edges are known.

use hashbrown::HashMap;
use ir_core::passes::{fold_region, merge_chains};
use ir_core::{BlockId, IdSet, InstId, Module, Value};
use smallvec::SmallVec;

use crate::info::ClonedCode;
use crate::map::ValueMap;

/// A copy as the walk leaves it.
pub(crate) struct RawCopy {
    /// The new blocks in layout order.
    pub(super) blocks: Vec<BlockId>,
    /// The reachable ones in reverse post-order.
    pub(super) order: SmallVec<[BlockId; 8]>,
    /// The copies of the blocks whose address is taken. A table that holds such an address may be copied later.
    pub(super) pinned: IdSet<BlockId>,
    /// The phis and the `indirectbr`s.
    pub(super) undecided: Vec<InstId>,
    /// Whether a block turned out to have one live edge only after it was given a block of its own.
    pub(super) has_late_chain: bool,
    /// The instructions of the source that were folded.
    pub(super) simplified: Vec<InstId>,
}

impl RawCopy {
    pub fn clean_up(self, module: &mut Module, map: &mut ValueMap) -> ClonedCode {
        let Self { mut blocks, order, pinned, undecided, has_late_chain, mut simplified } = self;
        let mut function = module.edit(map.destination());
        let mut folded = fold_region(&mut function, &order, undecided, &pinned);
        let mut merged = HashMap::new();
        if has_late_chain || folded.folded_branches() > 0 {
            merge_chains(&mut function, &order, &pinned, |block, into| _ = merged.insert(block, into));
            blocks.retain(|&block| function.has_block(block));
        }
        if folded.folded_insts() > 0 || folded.folded_branches() > 0 || !merged.is_empty() {
            let value = |old: Value, copy: Value| {
                let new = folded.replacement(copy);
                simplified.extend(old.as_inst().filter(|_| new != copy));
                new.as_inst().is_none_or(|inst| function.has_inst(inst)).then_some(new)
            };
            let block = |copy| {
                std::iter::successors(Some(copy), |block| merged.get(block).copied()).find(|&it| function.has_block(it))
            };
            map.revise(value, block);
        }
        simplified.sort_unstable();
        let code = ClonedCode { simplified, ..ClonedCode::of(function.view(), blocks) };
        function.hide_authenticated_callees(&code.bundle_calls);
        code
    }
}
