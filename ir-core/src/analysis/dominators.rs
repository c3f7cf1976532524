//! Which blocks every path to a block goes through.

use std::fmt;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Cfg;
use super::tree::Tree;
use crate::ir::BlockId;
use crate::storage::order::Slot;

/// The dominator tree of the reachable blocks. It borrows nothing.
///
/// A pass that changes edges keeps it right with [`add_block`](Self::add_block) and
/// [`set_idom`](Self::set_idom). Two trees are equal when every block has the same immediate dominator
/// in both, so `==` holds an updated tree against a fresh one.
#[derive(Clone)]
#[doc(alias = "DominatorTree")]
pub struct DomTree(Option<Tree>);

fn node(block: BlockId) -> Slot {
    Slot::new(block.index())
}

fn block(node: Slot) -> BlockId {
    BlockId::new(node.index())
}

type Edges = SmallVec<[(BlockId, BlockId); 8]>;

/// The immediate dominators, by block, of the graph without its retreating edges, and those edges. It climbs the tree
/// from each predecessor, and gives up where that would take more than linear time.
fn forward_dominators(cfg: &Cfg) -> Option<(Vec<BlockId>, Edges)> {
    const STEPS_PER_EDGE: usize = 16;
    let order = cfg.reverse_post_order();
    let mut idoms = vec![order[0]; cfg.graph.node_count()];
    let (mut retreating, mut steps_left) = (Edges::new(), 256);
    // The immediate dominators again, as indices in reverse post-order, in which a dominator comes first.
    let mut above: SmallVec<[u32; 32]> = smallvec![0; order.len()];
    for (index, &block) in order.iter().enumerate().skip(1) {
        let mut common = None;
        for &from in cfg.predecessors(block) {
            steps_left += STEPS_PER_EDGE;
            match cfg.rpo_index(from) {
                Some(mut climber) if climber < index => {
                    let common = common.get_or_insert(climber);
                    while climber != *common {
                        let later = climber.max(*common);
                        *common = climber.min(*common);
                        climber = above[later] as usize;
                        steps_left = steps_left.checked_sub(1)?;
                    }
                }
                Some(_) => retreating.push((from, block)),
                None => {}
            }
        }
        above[index] = common? as u32;
        idoms[block.index()] = order[common?];
    }
    Some((idoms, retreating))
}

impl DomTree {
    /// Builds the tree, in near-linear time.
    pub fn new(cfg: &Cfg) -> Self {
        let Some((&entry, below)) = cfg.reverse_post_order().split_first() else { return Self(None) };
        let tree_of = |idoms: Vec<BlockId>| {
            let below = below.iter().map(|&block| (node(block), node(idoms[block.index()])));
            Self(Some(Tree::of_parents(node(entry), idoms.len(), below)))
        };
        // An edge to a dominator changes no dominator, and in a reducible graph every retreating edge is one.
        let quick = forward_dominators(cfg).map(|(idoms, retreating)| (tree_of(idoms), retreating));
        match quick {
            Some((tree, retreating)) if retreating.iter().all(|&(from, to)| tree.dominates(to, from)) => tree,
            _ => {
                let mut idoms = vec![entry; cfg.graph.node_count()];
                cfg.graph.immediate_dominators(entry).into_iter().for_each(|(block, idom)| idoms[block.index()] = idom);
                tree_of(idoms)
            }
        }
    }

    #[inline]
    fn tree_with(&self, block: BlockId) -> Option<&Tree> {
        self.0.as_ref().filter(|tree| tree.contains(node(block)))
    }

    /// The number in preorder of a reachable block, and that of the last block that it dominates.
    pub fn span(&self, block: BlockId) -> (u32, u32) {
        self.0.as_ref().and_then(|tree| tree.number().get(block.index()).copied()).unwrap_or_default()
    }

    /// The entry block, unless the function is a declaration.
    pub fn root(&self) -> Option<BlockId> {
        self.0.as_ref().map(|tree| block(tree.root()))
    }

    /// Whether a block is in the tree.
    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.tree_with(block).is_some()
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    #[inline]
    pub fn idom(&self, of: BlockId) -> Option<BlockId> {
        self.0.as_ref()?.parent(node(of)).map(block)
    }

    /// The blocks that a block immediately dominates; in a fresh tree, in reverse post-order.
    pub fn children(&self, of: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.0.iter().flat_map(move |tree| tree.children(node(of))).map(block)
    }

    /// Every reachable block, each followed by those that it dominates.
    pub fn preorder(&self) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.0.iter().flat_map(|tree| tree.preorder(tree.root())).map(block)
    }

    /// Whether every path from the entry to `below` goes through `above`. So a block dominates itself, and
    /// every block dominates an unreachable one.
    ///
    /// It takes constant time. After an update it climbs the tree for a while, as far as the two are apart.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.tree_with(below)
            .is_none_or(|tree| tree.contains(node(above)) && tree.is_ancestor(node(above), node(below)))
    }

    /// The nearest block that dominates both, if both are reachable.
    pub fn common_dominator(&self, first: BlockId, second: BlockId) -> Option<BlockId> {
        let tree = self.tree_with(first).and(self.tree_with(second))?;
        Some(block(tree.common_ancestor(node(first), node(second))))
    }

    /// Adds a block as a leaf, in constant time.
    ///
    /// # Panics
    /// If it is in the tree already, or `idom` is not.
    #[track_caller]
    pub fn add_block(&mut self, block: BlockId, idom: BlockId) {
        assert!(!self.is_reachable(block), "{block:?} is in the dominator tree already");
        self.attach(block, idom);
    }

    /// Moves a block, with all that it dominates, under another. It takes no longer than to climb from one
    /// to the other, nor than to visit what moves.
    ///
    /// # Panics
    /// If either is not in the tree, or `block` is the entry or dominates `idom`.
    #[track_caller]
    pub fn set_idom(&mut self, block: BlockId, idom: BlockId) {
        assert!(self.idom(block).is_some(), "{block:?} is the entry, or is not in the dominator tree");
        let makes_cycle = self.tree_with(idom).is_some_and(|tree| tree.subtree_has(node(block), node(idom)));
        assert!(!makes_cycle, "{block:?} dominates {idom:?}, so it cannot go under it");
        self.attach(block, idom);
    }

    #[track_caller]
    fn attach(&mut self, block: BlockId, idom: BlockId) {
        match &mut self.0 {
            Some(tree) if tree.contains(node(idom)) => tree.attach(node(block), node(idom)),
            _ => panic!("{idom:?} is not in the dominator tree"),
        }
    }
}

/// Finds which of some blocks, of which none dominates another, dominates a given block.
pub(crate) struct DominatorSearch<'t> {
    tree: &'t DomTree,
    candidates: Vec<BlockId>,
    is_sorted: bool,
    /// The answers so far, while the tree is climbed.
    known: HashMap<BlockId, Option<BlockId>>,
}

impl<'t> DominatorSearch<'t> {
    pub fn new(tree: &'t DomTree, candidates: Vec<BlockId>) -> Self {
        Self { tree, candidates, is_sorted: false, known: HashMap::new() }
    }

    /// It is a binary search if the tree is numbered. Numbering it after each update would be quadratic, so else it climbs.
    pub fn dominator_of(&mut self, block: BlockId) -> Option<BlockId> {
        let tree = self.tree;
        let nodes = tree.tree_with(block)?;
        if nodes.is_numbered() {
            if !std::mem::replace(&mut self.is_sorted, true) {
                self.candidates.sort_unstable_by_key(|&candidate| tree.span(candidate));
            }
            let earlier = self.candidates.partition_point(|&candidate| tree.span(candidate).0 <= tree.span(block).0);
            return self.candidates[..earlier].last().copied().filter(|&candidate| tree.dominates(candidate, block));
        }
        if self.known.is_empty() {
            self.known.extend(self.candidates.iter().map(|&candidate| (candidate, Some(candidate))));
        }
        let upwards = std::iter::successors(Some(block), |&block| tree.idom(block));
        let path: Vec<BlockId> = upwards.clone().take_while(|block| !self.known.contains_key(block)).collect();
        let found = upwards.skip(path.len()).find_map(|block| self.known.get(&block).copied()).flatten();
        nodes.note_climb(path.len());
        self.known.extend(path.into_iter().map(|block| (block, found)));
        found
    }
}

impl PartialEq for DomTree {
    fn eq(&self, other: &Self) -> bool {
        self.root() == other.root()
            && self.preorder().chain(other.preorder()).all(|block| self.idom(block) == other.idom(block))
    }
}

impl Eq for DomTree {}

impl fmt::Debug for DomTree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let idoms: std::collections::BTreeMap<_, _> = self.preorder().map(|block| (block, self.idom(block))).collect();
        idoms.fmt(formatter)
    }
}
