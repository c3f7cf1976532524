//! How often each block runs for one call of its function, from the weights of its branches.
//!
//! One unit of flow goes through each loop from its header, innermost loops first. What comes back to the header gives
//! the loop's trip count, which scales the flow that enters the loop in the walks around it. Flow along the back edge
//! of an irreducible cycle is lost.

use super::profile::branch_weights;
use crate::analysis::{Cfg, DomTree, Loops};
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionRef};
use crate::storage::side_table::SideTable;

/// A block is walked once for each loop around it, so deeper loops count as running once.
const MAX_DEPTH: usize = 64;
/// LLVM's trip count for a loop that is never left.
const ENDLESS: f64 = 4096.0;

pub(super) fn block_frequencies(function: FunctionRef<'_>) -> SideTable<BlockId, f64> {
    let cfg = Cfg::new(function.body());
    let loops = Loops::new(&cfg, &DomTree::new(&cfg));
    let mut flow =
        Flow { cfg: &cfg, edges: SideTable::new(), trip_counts: SideTable::new(), frequencies: SideTable::new() };
    for &block in cfg.reverse_post_order() {
        flow.edges.insert(block, edge_probabilities(function, &loops, block));
    }
    let mut inner_first: Vec<_> = loops.iter().filter(|&id| loops.depth(id) <= MAX_DEPTH).collect();
    inner_first.sort_by_key(|&id| std::cmp::Reverse(loops.depth(id)));
    for id in inner_first {
        let mut blocks: Vec<_> = loops.blocks(id).collect();
        blocks.sort_by_key(|&block| cfg.rpo_index(block));
        let leaving = 1.0 - flow.spread(&blocks);
        flow.trip_counts.insert(loops.header(id), if leaving > 1e-12 { leaving.recip() } else { ENDLESS });
    }
    flow.spread(cfg.reverse_post_order());
    flow.frequencies
}

struct Flow<'c> {
    cfg: &'c Cfg,
    edges: SideTable<BlockId, Vec<(BlockId, f64)>>,
    /// By header.
    trip_counts: SideTable<BlockId, f64>,
    frequencies: SideTable<BlockId, f64>,
}

impl Flow<'_> {
    /// Sends one unit through blocks that are in reverse post-order, and gives how much returns to the first.
    fn spread(&mut self, blocks: &[BlockId]) -> f64 {
        for &block in blocks {
            self.frequencies.insert(block, if block == blocks[0] { 1.0 } else { 0.0 });
        }
        let mut returned = 0.0;
        for &block in blocks {
            let frequency = self.frequencies[block] * self.trip_counts.get(block).copied().unwrap_or(1.0);
            self.frequencies.insert(block, frequency);
            for &(successor, probability) in &self.edges[block] {
                if successor == blocks[0] {
                    returned += frequency * probability;
                } else if self.cfg.rpo_index(successor) > self.cfg.rpo_index(block) {
                    let before = self.frequencies.get(successor).copied().unwrap_or(0.0);
                    self.frequencies.insert(successor, before + frequency * probability);
                }
            }
        }
        returned
    }
}

fn edge_probabilities(function: FunctionRef<'_>, loops: &Loops, block: BlockId) -> Vec<(BlockId, f64)> {
    let successors: Vec<_> = function.successors(block).collect();
    let stated = function.terminator(block).and_then(|last| branch_weights(function, last));
    let weights: Vec<f64> = match stated.filter(|weights| weights.len() == successors.len()) {
        Some(weights) if weights.iter().any(|&weight| weight > 0) => weights.iter().map(|&it| it as f64).collect(),
        _ => successors.iter().map(|&successor| guessed_weight(function, loops, block, successor)).collect(),
    };
    let total: f64 = weights.iter().sum();
    successors.into_iter().zip(weights).map(|(successor, weight)| (successor, weight / total)).collect()
}

/// For a branch with no weights: exceptions and dead ends are very rare, and a loop goes round 32 times.
fn guessed_weight(function: FunctionRef<'_>, loops: &Loops, from: BlockId, to: BlockId) -> f64 {
    let is_pad = function.first_non_phi(to).is_some_and(|first| function.inst(first).opcode().is_pad());
    let is_dead_end = function.terminator(to).is_some_and(|last| matches!(function.inst(last), Inst::Unreachable(_)));
    if is_pad || is_dead_end {
        1e-6
    } else if loops.loop_of(from).is_some_and(|id| !loops.contains(id, to)) {
        1.0 / 31.0
    } else {
        1.0
    }
}
