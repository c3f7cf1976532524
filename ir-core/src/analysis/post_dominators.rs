//! Which blocks every path from a block to the end of its function goes through.
//!
//! These are the dominators of the reversed graph, from a made-up exit that all *roots* lead to. A root is a block with
//! no successor. Code that never ends gets roots too, picked as LLVM picks them, so that the two trees agree.

use std::fmt;

use super::Cfg;
use super::graph::immediate_dominators;
use super::tree::Tree;
use crate::ir::BlockId;
use crate::storage::order::Slot;

/// The post-dominator tree of all blocks, reachable or not. It borrows nothing.
///
/// As in LLVM, only edges count: a `call` that throws, exits or never returns is taken to go on.
///
/// ```
/// use ir_core::analysis::{Cfg, PostDomTree};
///
/// let module = ir_core::Module::parse(
///     "define void @f(i1 %c) { entry: br i1 %c, label %then, label %join  then: br label %join  join: ret void }",
/// )?;
/// let function = module.functions().next().unwrap();
/// let tree = PostDomTree::new(&Cfg::new(&function));
///
/// let [entry, then, join] = ["entry", "then", "join"].map(|name| function.find_block(name).unwrap());
/// assert_eq!(tree.ipdom(entry), Some(join));
/// assert!(!tree.post_dominates(then, entry));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone)]
#[doc(alias = "PostDominatorTree")]
pub struct PostDomTree(Tree);

fn node(block: BlockId) -> Slot {
    Slot::new(block.index() + 1)
}

/// `None` for the made-up exit.
fn block(node: Slot) -> Option<BlockId> {
    node.index().checked_sub(1).map(BlockId::new)
}

impl PostDomTree {
    /// Builds the tree, in near-linear time.
    pub fn new(cfg: &Cfg) -> Self {
        let exit = BlockId::new(cfg.graph.node_count());
        let parents_from = |roots: &[BlockId]| {
            let before = |block| if block == exit { roots } else { cfg.predecessors(block) };
            immediate_dominators(exit.index() + 1, before, |block| cfg.successors(block), exit)
        };
        let mut roots: Vec<BlockId> =
            cfg.blocks().iter().copied().filter(|&it| cfg.successors(it).is_empty()).collect();
        let mut parents = parents_from(&roots);
        if parents.len() < cfg.blocks().len() {
            add_roots_of_cycles(cfg, &mut roots);
            parents = parents_from(&roots);
        }
        let top = Slot::new(0);
        let nodes =
            parents.iter().map(|&(block, parent)| (node(block), if parent == exit { top } else { node(parent) }));
        Self(Tree::of_parents(top, exit.index() + 1, nodes))
    }

    /// The immediate post-dominator. A block has none if its paths end in different blocks, or in itself.
    #[inline]
    pub fn ipdom(&self, of: BlockId) -> Option<BlockId> {
        block(self.0.parent(node(of))?)
    }

    /// The blocks that a block immediately post-dominates.
    pub fn children(&self, of: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.0.children(node(of)).filter_map(block)
    }

    /// Every block, each followed by those that it post-dominates.
    pub fn preorder(&self) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.0.preorder(self.0.root()).filter_map(block)
    }

    /// Whether every path from `earlier` to an end goes through `later`, in constant time. So a block post-dominates
    /// itself. It is false of a block that is newer than the tree.
    #[inline]
    pub fn post_dominates(&self, later: BlockId, earlier: BlockId) -> bool {
        self.has_both(later, earlier) && self.0.is_ancestor(node(later), node(earlier))
    }

    /// The nearest block that post-dominates both, if any does.
    pub fn common_post_dominator(&self, first: BlockId, second: BlockId) -> Option<BlockId> {
        if self.has_both(first, second) { block(self.0.common_ancestor(node(first), node(second))) } else { None }
    }

    #[inline]
    fn has_both(&self, first: BlockId, second: BlockId) -> bool {
        self.0.contains(node(first)) && self.0.contains(node(second))
    }
}

/// To the blocks with no successor, adds one block of each cycle that no edge leaves.
fn add_roots_of_cycles(cfg: &Cfg, roots: &mut Vec<BlockId>) {
    let mut reaches_root = vec![false; cfg.graph.node_count()];
    let mut marked = mark_ancestors(cfg, roots.clone(), &mut reaches_root);
    let mut search = ForwardSearch::new(cfg);
    let mut candidates = Vec::new();
    for &start in cfg.blocks() {
        if marked < cfg.blocks().len() && !reaches_root[start.index()] {
            let farthest = search.last_from(start, &reaches_root);
            candidates.push(farthest);
            marked += mark_ancestors(cfg, vec![farthest], &mut reaches_root);
        }
    }
    // A candidate that leads to another is not needed. It can only lead to a later one.
    reaches_root.fill(false);
    for candidate in candidates.into_iter().rev() {
        if !reaches_root[candidate.index()] {
            roots.push(candidate);
            mark_ancestors(cfg, vec![candidate], &mut reaches_root);
        }
    }
}

/// Marks these blocks and all that lead to them. Returns how many were not marked yet.
fn mark_ancestors(cfg: &Cfg, mut pending: Vec<BlockId>, is_marked: &mut [bool]) -> usize {
    let mut count = 0;
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_marked[block.index()], true) {
            count += 1;
            pending.extend(cfg.predecessors(block));
        }
    }
    count
}

/// Depth-first searches that take the successor which is last in the layout first.
struct ForwardSearch<'c> {
    cfg: &'c Cfg,
    layout_index: Vec<usize>,
    /// The start of the last search that came to each block.
    seen_from: Vec<Option<BlockId>>,
    /// Each search may go over the same blocks again. Past this many steps, which no real function takes, a search ends
    /// at its start. Any block of a cycle is a right root, only not LLVM's.
    steps_left: usize,
}

impl<'c> ForwardSearch<'c> {
    fn new(cfg: &'c Cfg) -> Self {
        const STEPS_PER_EDGE: usize = 64;
        let mut layout_index = vec![0; cfg.graph.node_count()];
        cfg.blocks().iter().enumerate().for_each(|(index, block)| layout_index[block.index()] = index);
        let edges: usize = cfg.blocks().iter().map(|&block| cfg.successors(block).len()).sum();
        Self { cfg, seen_from: vec![None; layout_index.len()], layout_index, steps_left: STEPS_PER_EDGE * edges }
    }

    /// The last block that a search enters, if it leaves out those that are marked.
    fn last_from(&mut self, start: BlockId, is_marked: &[bool]) -> BlockId {
        let mut last = start;
        let mut pending = vec![start];
        while let Some(block) = pending.pop().filter(|_| self.steps_left > 0) {
            self.steps_left -= 1;
            if !is_marked[block.index()] && self.seen_from[block.index()].replace(start) != Some(start) {
                last = block;
                let waiting = pending.len();
                pending.extend(self.cfg.successors(block));
                pending[waiting..].sort_unstable_by_key(|next| self.layout_index[next.index()]);
            }
        }
        if self.steps_left > 0 { last } else { start }
    }
}

impl fmt::Debug for PostDomTree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ipdoms: std::collections::BTreeMap<_, _> =
            self.preorder().map(|block| (block, self.ipdom(block))).collect();
        ipdoms.fmt(formatter)
    }
}
