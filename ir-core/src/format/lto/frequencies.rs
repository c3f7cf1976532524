//! Block frequencies: how often each block runs per call of its function, estimated from branch weights.
//!
//! One unit of flow is sent through each loop from its header, innermost loops first. The flow that returns to the
//! header gives the loop's trip count, which scales the flow into that loop when the enclosing loops and the function
//! are walked. Flow along the back edge of an irreducible cycle is lost. The cost is the number of edges times the
//! depth of loops.

use crate::analysis::{Cfg, DomTree, Loops};
use crate::edit::attachments::BranchWeights;
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionRef};
use crate::storage::side_table::SideTable;

/// A block is walked once per enclosing loop. To bound that cost, deeper loops count as running once.
const MAX_DEPTH: usize = 64;
/// LLVM's trip count for an infinite loop.
const INFINITE_TRIP_COUNT: f64 = 4096.0;

impl FunctionRef<'_> {
    /// For each reachable block, about how often each of its edges is taken in one call of the function. The estimate
    /// follows branch weights, and guesses where there are none. Each call analyses the whole function.
    #[doc(alias = "BlockFrequencyInfo")]
    pub fn edge_frequencies(self) -> SideTable<BlockId, Vec<f64>> {
        let (edges, frequencies) = solve(self);
        let mut taken = SideTable::new();
        for (block, edges) in edges.iter() {
            taken.insert(block, edges.iter().map(|(_, probability)| frequencies[block] * probability).collect());
        }
        taken
    }
}

/// Each block's successors, with their probabilities.
type Edges = SideTable<BlockId, Vec<(BlockId, f64)>>;

pub(super) fn block_frequencies(function: FunctionRef<'_>) -> SideTable<BlockId, f64> {
    solve(function).1
}

fn solve(function: FunctionRef<'_>) -> (Edges, SideTable<BlockId, f64>) {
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
        let leaving = 1.0 - flow.propagate(&blocks);
        flow.trip_counts.insert(loops.header(id), if leaving > 1e-12 { leaving.recip() } else { INFINITE_TRIP_COUNT });
    }
    flow.propagate(cfg.reverse_post_order());
    (flow.edges, flow.frequencies)
}

struct Flow<'c> {
    cfg: &'c Cfg,
    edges: Edges,
    /// By header.
    trip_counts: SideTable<BlockId, f64>,
    frequencies: SideTable<BlockId, f64>,
}

impl Flow<'_> {
    /// Sends one unit through `blocks`, which are in reverse post-order, and returns the flow back into the first.
    fn propagate(&mut self, blocks: &[BlockId]) -> f64 {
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
    let stated = function.terminator(block).and_then(|last| Some(function.attached::<BranchWeights>(last)?.weights));
    let weights: Vec<f64> = match stated.filter(|weights| weights.len() == successors.len()) {
        Some(weights) if weights.iter().any(|&weight| weight > 0) => weights.iter().map(|&it| it as f64).collect(),
        _ => successors.iter().map(|&successor| guessed_weight(function, loops, block, successor)).collect(),
    };
    let total: f64 = weights.iter().sum();
    successors.into_iter().zip(weights).map(|(successor, weight)| (successor, weight / total)).collect()
}

/// The heuristic for a branch with no weights: EH pads and `unreachable` are very rare, and a loop runs 32 times.
fn guessed_weight(function: FunctionRef<'_>, loops: &Loops, from: BlockId, to: BlockId) -> f64 {
    let is_dead_end = function.terminator(to).is_some_and(|last| matches!(function.inst(last), Inst::Unreachable(_)));
    if function.pad_of(to).is_some() || is_dead_end {
        1e-6
    } else if loops.loop_of(from).is_some_and(|id| !loops.contains(id, to)) {
        1.0 / 31.0
    } else {
        1.0
    }
}
