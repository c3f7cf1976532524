//! Iterated dominance frontiers, each at a cost that follows its size. No frontier is stored, as all of them together
//! may be quadratic.

use std::cmp::Reverse;
use std::ops::Range;

use crate::analysis::{Cfg, DomTree};
use crate::ir::{BlockId, Body};
use crate::storage::side_table::SideTable;

/// The number of a reachable block in a preorder of the dominator tree. The entry has 0.
pub(super) type Place = usize;
/// How many blocks strictly dominate one.
pub(super) type Depth = u32;

/// A list for one slot, which is mostly short.
pub(super) type Few<T> = smallvec::SmallVec<[T; 8]>;

/// The dominator tree, laid out so that what a block dominates is a range of places.
pub(super) struct Nesting {
    pub cfg: Cfg,
    places: SideTable<BlockId, u32>,
    nodes: Vec<Node>,
    depths: MinTree<Depth>,
}

#[derive(Clone, Copy)]
struct Node {
    block: BlockId,
    idom: Option<Place>,
    depth: Depth,
    /// The first later place that it does not dominate.
    end: Place,
}

impl Nesting {
    pub fn new(body: &Body) -> Self {
        let mut places = SideTable::for_indices(body.block_capacity());
        if body.block_count() == 1 {
            places.insert(body.entry(), 0);
            let nodes = vec![Node { block: body.entry(), idom: None, depth: 0, end: 1 }];
            return Self { cfg: Cfg::default(), places, nodes, depths: MinTree(Vec::new()) };
        }
        let cfg = Cfg::new(body);
        let tree = DomTree::new(&cfg);
        let mut nodes =
            vec![Node { block: body.entry(), idom: None, depth: 0, end: 0 }; cfg.reverse_post_order().len()];
        for &block in cfg.reverse_post_order() {
            let ((place, last), idom) = (tree.span(block), tree.idom(block).map(|idom| places[idom] as Place));
            places.insert(block, place);
            let depth = idom.map_or(0, |idom| nodes[idom].depth + 1);
            nodes[place as Place] = Node { block, idom, depth, end: last as Place + 1 };
        }
        let depths = MinTree::new(nodes.iter().map(|node| node.depth));
        Self { cfg, places, nodes, depths }
    }

    /// `None` for a block that cannot be reached.
    #[inline]
    pub fn place(&self, block: BlockId) -> Option<Place> {
        self.places.get(block).map(|&place| place as Place)
    }

    /// The reachable blocks by their places, and then the others.
    pub fn blocks(&self, body: &Body) -> impl Iterator<Item = BlockId> {
        let others = body.blocks().take_while(|_| self.nodes.len() < body.block_count());
        self.nodes.iter().map(|node| node.block).chain(others.filter(|&block| self.place(block).is_none()))
    }

    pub fn block(&self, place: Place) -> BlockId {
        self.nodes[place].block
    }

    pub fn idom(&self, place: Place) -> Option<Place> {
        self.nodes[place].idom
    }

    pub fn dominated(&self, place: Place) -> Range<Place> {
        place..self.nodes[place].end
    }

    /// The depth of the nearest block that dominates all from one place to another.
    pub fn common_depth(&self, first: Place, last: Place) -> Depth {
        self.depths.min(first + 1..last + 1).map_or(self.nodes[first].depth, |depth| depth - 1)
    }
}

/// An edge that does not come from the immediate dominator of its target.
struct JoinEdge {
    from: Place,
    to: Place,
    /// The dominators of `from` that are this deep have `to` in their frontiers, and no earlier edge that shows it.
    shows_from: Depth,
}

/// The key of an edge that a search must pass over.
const HIDDEN: (Depth, u32) = (Depth::MAX, 0);

pub(super) struct Frontiers<'n> {
    nesting: &'n Nesting,
    /// Sorted by their sources.
    edges: Vec<JoinEdge>,
    /// For each edge, its `shows_from` and its index.
    keys: MinTree<(Depth, u32)>,
    /// The edges that are hidden as they lead no deeper than the floor, with the deepest target last.
    above_floor: Vec<usize>,
    /// By place; all false between searches.
    is_found: Vec<bool>,
}

impl<'n> Frontiers<'n> {
    pub fn new(nesting: &'n Nesting) -> Self {
        let (mut edges, mut last_source) = (Vec::with_capacity(nesting.nodes.len()), vec![None; nesting.nodes.len()]);
        for (from, node) in nesting.nodes.iter().enumerate() {
            let targets = nesting.cfg.successors(node.block).iter().filter_map(|&to| nesting.place(to));
            for to in targets.filter(|&to| nesting.idom(to) != Some(from)) {
                let unshared = last_source[to].replace(from).map_or(0, |last| nesting.common_depth(last, from) + 1);
                edges.push(JoinEdge { from, to, shows_from: unshared.max(nesting.nodes[to].depth) });
            }
        }
        let mut above_floor: Vec<usize> = (0..edges.len()).collect();
        above_floor.sort_unstable_by_key(|&edge| (nesting.nodes[edges[edge].to].depth, Reverse(edge)));
        let keys = MinTree::new(edges.iter().map(|_| HIDDEN));
        Self { nesting, edges, keys, above_floor, is_found: vec![false; nesting.nodes.len()] }
    }

    fn show(&mut self, edge: usize) {
        self.keys.set(edge, (self.edges[edge].shows_from, edge as u32));
    }

    /// The blocks deeper than `floor` in the iterated frontier of these, sorted. No later call may have a deeper floor.
    pub fn iterated(&mut self, sources: impl Iterator<Item = Place>, floor: Depth) -> Few<Place> {
        let nodes = &self.nesting.nodes;
        while let Some(edge) = self.above_floor.pop_if(|edge| nodes[self.edges[*edge].to].depth > floor) {
            self.show(edge);
        }
        let (mut found, mut taken) = (Few::new(), Few::new());
        let mut pending: Few<Place> = sources.filter(|&source| nodes[source].depth > floor).collect();
        while let Some(source) = pending.pop() {
            let Node { depth, end, .. } = nodes[source];
            let [first, last] = [source, end].map(|place| self.edges.partition_point(|edge| edge.from < place));
            while let Some((_, edge)) = self.keys.min(first..last).filter(|&(shows_from, _)| shows_from <= depth) {
                let (edge, to) = (edge as usize, self.edges[edge as usize].to);
                self.keys.set(edge, HIDDEN);
                taken.push(edge);
                if !std::mem::replace(&mut self.is_found[to], true) {
                    found.push(to);
                    pending.push(to);
                }
            }
        }
        taken.into_iter().for_each(|edge| self.show(edge));
        found.iter().for_each(|&place| self.is_found[place] = false);
        found.sort_unstable();
        found
    }
}

/// A segment tree. The second half has the items, and each node before them the least of its two children.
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
        let (mut start, mut end) = (range.start + self.0.len() / 2, range.end + self.0.len() / 2);
        let mut least = (start < end).then(|| self.0[start])?;
        while start < end {
            least = least.min(self.0[start]).min(self.0[end - 1]);
            (start, end) = (start.div_ceil(2), end / 2);
        }
        Some(least)
    }
}
