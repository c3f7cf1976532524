//! Iterated dominance frontiers, at a cost that follows the size of the answer. No block's frontier is stored, since
//! all of them together may be quadratic.
//!
//! A block's frontier is the targets of the join edges that leave its subtree and lead no deeper than the block. With
//! the edges sorted by source, those of a subtree are a range, in which a segment tree finds each such edge.

use std::cmp::Reverse;
use std::ops::Range;

use crate::analysis::{Cfg, DomTree};
use crate::ir::{BlockId, Body};
use crate::storage::side_table::SideTable;

/// The number of a reachable block in a preorder of the dominator tree. The entry has 0.
pub(super) type BlockNumber = usize;
/// How many blocks strictly dominate one.
pub(super) type Depth = u32;

/// A list about one slot. Most are short.
pub(super) type ShortVec<T> = smallvec::SmallVec<[T; 8]>;

/// The dominator tree, numbered in preorder, so that the blocks which a block dominates are a range of numbers.
pub struct PreorderTree {
    pub cfg: Cfg,
    numbers: SideTable<BlockId, u32>,
    nodes: Vec<Node>,
    depths: MinTree<Depth>,
}

#[derive(Clone, Copy)]
struct Node {
    block: BlockId,
    idom: Option<BlockNumber>,
    depth: Depth,
    /// The first later number that the block does not dominate.
    end: BlockNumber,
}

impl PreorderTree {
    pub fn new(body: &Body) -> Self {
        let mut numbers = SideTable::for_indices(body.block_capacity());
        if body.block_count() == 1 {
            numbers.insert(body.entry(), 0);
            let nodes = vec![Node { block: body.entry(), idom: None, depth: 0, end: 1 }];
            return Self { cfg: Cfg::default(), numbers, nodes, depths: MinTree(Vec::new()) };
        }
        let cfg = Cfg::new(body);
        let dominators = DomTree::new(&cfg);
        let mut nodes =
            vec![Node { block: body.entry(), idom: None, depth: 0, end: 0 }; cfg.reverse_post_order().len()];
        for &block in cfg.reverse_post_order() {
            let (number, last) = dominators.span(block);
            let idom = dominators.idom(block).map(|idom| numbers[idom] as BlockNumber);
            numbers.insert(block, number);
            let depth = idom.map_or(0, |idom| nodes[idom].depth + 1);
            nodes[number as BlockNumber] = Node { block, idom, depth, end: last as BlockNumber + 1 };
        }
        let depths = MinTree::new(nodes.iter().map(|node| node.depth));
        Self { cfg, numbers, nodes, depths }
    }

    /// `None` for a block that cannot be reached.
    #[inline]
    pub fn number(&self, block: BlockId) -> Option<BlockNumber> {
        self.numbers.get(block).map(|&number| number as BlockNumber)
    }

    /// The reachable blocks in preorder, and then the unreachable ones.
    pub fn blocks(&self, body: &Body) -> impl Iterator<Item = BlockId> {
        let others = body.blocks().take_while(|_| self.nodes.len() < body.block_count());
        self.nodes.iter().map(|node| node.block).chain(others.filter(|&block| self.number(block).is_none()))
    }

    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn block(&self, number: BlockNumber) -> BlockId {
        self.nodes[number].block
    }

    pub fn idom(&self, number: BlockNumber) -> Option<BlockNumber> {
        self.nodes[number].idom
    }

    pub fn dominated(&self, number: BlockNumber) -> Range<BlockNumber> {
        number..self.nodes[number].end
    }

    /// The depth of the nearest common dominator of the blocks from `first` to `last`.
    pub fn common_depth(&self, first: BlockNumber, last: BlockNumber) -> Depth {
        self.depths.min(first + 1..last + 1).map_or(self.nodes[first].depth, |depth| depth - 1)
    }
}

/// An edge that does not come from the immediate dominator of its target.
struct JoinEdge {
    from: BlockNumber,
    to: BlockNumber,
    /// A dominator of `from` that is at least this deep has `to` in its frontier, and dominates no earlier edge to `to`.
    min_depth: Depth,
}

/// The key of an edge that a search must pass over.
const HIDDEN: (Depth, u32) = (Depth::MAX, 0);

pub(super) struct Frontiers<'n> {
    tree: &'n PreorderTree,
    /// Sorted by their sources.
    edges: Vec<JoinEdge>,
    /// For each edge, its `min_depth` and its index.
    keys: MinTree<(Depth, u32)>,
    /// The edges that are hidden because they lead no deeper than the floor, with the deepest target last.
    above_floor: Vec<usize>,
    /// By block number; all false between searches.
    is_found: Vec<bool>,
}

impl<'n> Frontiers<'n> {
    pub fn new(tree: &'n PreorderTree) -> Self {
        let mut edges = Vec::with_capacity(tree.nodes.len());
        let mut last_source = vec![None; tree.nodes.len()];
        for (from, node) in tree.nodes.iter().enumerate() {
            let targets = tree.cfg.successors(node.block).iter().filter_map(|&to| tree.number(to));
            for to in targets.filter(|&to| tree.idom(to) != Some(from)) {
                let earlier_source = last_source[to].replace(from);
                let below_earlier = earlier_source.map_or(0, |earlier| tree.common_depth(earlier, from) + 1);
                edges.push(JoinEdge { from, to, min_depth: below_earlier.max(tree.nodes[to].depth) });
            }
        }
        let mut above_floor: Vec<usize> = (0..edges.len()).collect();
        above_floor.sort_unstable_by_key(|&edge| (tree.nodes[edges[edge].to].depth, Reverse(edge)));
        let keys = MinTree::new(edges.iter().map(|_| HIDDEN));
        Self { tree, edges, keys, above_floor, is_found: vec![false; tree.nodes.len()] }
    }

    fn unhide(&mut self, edge: usize) {
        self.keys.set(edge, (self.edges[edge].min_depth, edge as u32));
    }

    /// The blocks deeper than `floor` in the iterated frontier of `sources`, sorted. No later call may have a deeper floor.
    pub fn iterated(&mut self, sources: impl Iterator<Item = BlockNumber>, floor: Depth) -> ShortVec<BlockNumber> {
        let nodes = &self.tree.nodes;
        while let Some(edge) = self.above_floor.pop_if(|edge| nodes[self.edges[*edge].to].depth > floor) {
            self.unhide(edge);
        }
        let mut found = ShortVec::new();
        let mut taken = ShortVec::new();
        let mut pending: ShortVec<BlockNumber> = sources.filter(|&source| nodes[source].depth > floor).collect();
        while let Some(source) = pending.pop() {
            let Node { depth, end, .. } = nodes[source];
            let [first, last] = [source, end].map(|number| self.edges.partition_point(|edge| edge.from < number));
            while let Some((_, edge)) = self.keys.min(first..last).filter(|&(min_depth, _)| min_depth <= depth) {
                let edge = edge as usize;
                let to = self.edges[edge].to;
                self.keys.set(edge, HIDDEN);
                taken.push(edge);
                if !std::mem::replace(&mut self.is_found[to], true) {
                    found.push(to);
                    pending.push(to);
                }
            }
        }
        taken.into_iter().for_each(|edge| self.unhide(edge));
        found.iter().for_each(|&number| self.is_found[number] = false);
        found.sort_unstable();
        found
    }
}

/// A segment tree for range minima. The second half has the items, and each earlier node the least of its two children.
struct MinTree<T>(Vec<T>);

impl<T: Copy + Ord> MinTree<T> {
    fn new(items: impl Iterator<Item = T> + Clone) -> Self {
        let mut nodes: Vec<T> = items.clone().chain(items).collect();
        (1..nodes.len() / 2).rev().for_each(|node| nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]));
        Self(nodes)
    }

    fn set(&mut self, index: usize, item: T) {
        let mut node = index + self.0.len() / 2;
        self.0[node] = item;
        while node > 1 {
            node /= 2;
            let least = self.0[2 * node].min(self.0[2 * node + 1]);
            if std::mem::replace(&mut self.0[node], least) == least {
                break;
            }
        }
    }

    fn min(&self, range: Range<usize>) -> Option<T> {
        let mut start = range.start + self.0.len() / 2;
        let mut end = range.end + self.0.len() / 2;
        let mut least = (start < end).then(|| self.0[start])?;
        while start < end {
            least = least.min(self.0[start]).min(self.0[end - 1]);
            start = start.div_ceil(2);
            end /= 2;
        }
        Some(least)
    }
}
