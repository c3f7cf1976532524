//! What can only be folded once all edges are known: the phis of loops, and all that follows from them.

use hashbrown::HashMap;
use ir_core::__derive::fold_all;
use ir_core::{BlockId, InstId, Module, Value};

use crate::info::ClonedCode;
use crate::map::ValueMap;

/// A copy as the walk leaves it.
pub(crate) struct RawCopy {
    pub(super) blocks: Vec<BlockId>,
    pub(super) phis: Vec<InstId>,
    pub(super) simplified: Vec<InstId>,
}

impl RawCopy {
    pub fn clean_up(self, module: &mut Module, map: &mut ValueMap) -> ClonedCode {
        let Self { mut blocks, phis, mut simplified } = self;
        let mut function = module.edit(map.destination());
        // The walk made the blocks in reverse post-order.
        let mut replaced = fold_all(&mut function, &mut blocks, phis, BlockId::index).replaced;
        if !replaced.is_empty() {
            let value = |old: Value, new: Value| {
                let latest = latest(&mut replaced, new);
                simplified.extend(old.as_inst().filter(|_| latest != new));
                latest.as_inst().is_none_or(|inst| function.has_inst(inst)).then_some(latest)
            };
            map.revise(value, |block| function.has_block(block).then_some(block));
        }
        simplified.sort_unstable();
        ClonedCode::of(function.view(), blocks).with_simplified(simplified)
    }
}

/// The end of a chain of replacements, which is shortened for the next query.
fn latest(replaced: &mut HashMap<InstId, Value>, first: Value) -> Value {
    let chain: Vec<Value> =
        std::iter::successors(Some(first), |value| replaced.get(&value.as_inst()?).copied()).collect();
    let (&end, links) = chain.split_last().expect("it starts with the first");
    replaced.extend(links.iter().filter_map(|link| Some((link.as_inst()?, end))));
    end
}
