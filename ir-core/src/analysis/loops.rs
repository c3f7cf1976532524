//! Natural loops, and how they nest.

use std::fmt;

use hashbrown::HashSet;

use super::tree::Tree;
use super::{Cfg, DomTree};
use crate::inst::Inst;
use crate::ir::{BlockId, Body, Edge, InstId, Value};
use crate::storage::column::Column;
use crate::storage::order::Slot;
use crate::traits::Operands;

id_type! {
    /// A loop of one [`Loops`].
    pub struct LoopId;
}

/// The natural loops of a function: for each block that dominates some of its predecessors, that block (the
/// header) and all that reach those without passing it. A cycle with two entries is no loop. It borrows nothing.
///
/// A block is stored once, in its innermost loop, so a deep nest costs no more than a flat one. What depends
/// on single edges is read from the body as it is now. A pass that adds blocks keeps the rest right with
/// [`add_loop`](Self::add_loop) and [`add_block`](Self::add_block). Two forests are equal when they have the
/// same loops, whatever their ids, so `==` holds an updated forest against a fresh one.
#[derive(Clone)]
#[doc(alias = "LoopInfo")]
pub struct Loops {
    /// Its root stands for the function.
    nesting: Tree,
    rows: Vec<LoopRow>,
    innermost: Column<LoopId>,
}

#[derive(Clone)]
struct LoopRow {
    depth: usize,
    /// The blocks that are in no deeper loop, the header first.
    own_blocks: Vec<BlockId>,
}

fn node(id: Option<LoopId>) -> Slot {
    Slot::new(id.map_or(0, |id| id.index() + 1))
}

fn loop_at(node: Slot) -> Option<LoopId> {
    node.index().checked_sub(1).map(LoopId::new)
}

/// For each block, the header of the nearest loop around it that it is not itself the header of; and which
/// blocks are headers.
fn enclosing_headers(cfg: &Cfg, tree: &DomTree) -> (Vec<Option<BlockId>>, Vec<bool>) {
    let mut enclosing = vec![None; cfg.graph.node_count()];
    let mut is_header = vec![false; enclosing.len()];
    // A union-find over `enclosing`, which steps over a finished nest at once.
    let mut shortcuts: Vec<Option<BlockId>> = enclosing.clone();
    let mut pending = Vec::new();
    for &header in cfg.reverse_post_order().iter().rev() {
        let reachable_before = |block| cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from));
        pending.extend(reachable_before(header).filter(|&from| tree.dominates(header, from)));
        is_header[header.index()] = !pending.is_empty();
        while let Some(mut block) = pending.pop() {
            while let Some(above) = shortcuts[block.index()] {
                let skipped = shortcuts[above.index()].unwrap_or(above);
                shortcuts[block.index()] = Some(skipped);
                block = skipped;
            }
            if block != header {
                enclosing[block.index()] = Some(header);
                shortcuts[block.index()] = Some(header);
                pending.extend(reachable_before(block));
            }
        }
    }
    (enclosing, is_header)
}

impl Loops {
    /// Finds the loops, in near-linear time. Siblings come in the reverse post-order of their headers.
    pub fn new(cfg: &Cfg, tree: &DomTree) -> Self {
        let (enclosing, is_header) = enclosing_headers(cfg, tree);
        let mut loops = Self { nesting: Tree::new(node(None)), rows: Vec::new(), innermost: Column::default() };
        for &block in cfg.reverse_post_order() {
            let around = enclosing[block.index()].and_then(|header| loops.loop_of(header));
            if is_header[block.index()] {
                loops.add_loop(block, around);
            } else if let Some(around) = around {
                loops.add_block(block, around);
            }
        }
        loops.nesting.number();
        loops
    }

    /// How many loops there are, nested ones too.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no loop.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Every loop, each followed by those inside it.
    pub fn iter(&self) -> impl Iterator<Item = LoopId> + Clone + '_ {
        self.nesting.preorder(node(None)).filter_map(loop_at)
    }

    /// The loops that are inside no other.
    pub fn outermost(&self) -> impl Iterator<Item = LoopId> + Clone + '_ {
        self.nesting.children(node(None)).filter_map(loop_at)
    }

    /// A loop and all inside it, each followed by those inside it.
    pub fn nest(&self, id: LoopId) -> impl Iterator<Item = LoopId> + Clone + '_ {
        self.nesting.preorder(node(Some(id))).filter_map(loop_at)
    }

    /// The loops directly inside a loop.
    pub fn children(&self, id: LoopId) -> impl Iterator<Item = LoopId> + Clone + '_ {
        self.nesting.children(node(Some(id))).filter_map(loop_at)
    }

    /// The loop directly around a loop.
    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.nesting.parent(node(Some(id))).and_then(loop_at)
    }

    /// 1 for an outermost loop, and one more for each loop around it.
    pub fn depth(&self, id: LoopId) -> usize {
        self.rows[id.index()].depth
    }

    /// The block that every way into a loop leads to.
    pub fn header(&self, id: LoopId) -> BlockId {
        self.rows[id.index()].own_blocks[0]
    }

    /// The innermost loop that a block is in.
    #[inline]
    pub fn loop_of(&self, block: BlockId) -> Option<LoopId> {
        self.innermost.get(block.index())
    }

    /// Whether a block is in a loop, at any depth. It costs what [`DomTree::dominates`] does.
    #[inline]
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.loop_of(block).is_some_and(|inner| self.nesting.is_ancestor(node(Some(id)), node(Some(inner))))
    }

    /// Whether a value is the same in every iteration of a loop, because no instruction of the loop defines it.
    #[doc(alias = "isLoopInvariant")]
    pub fn is_invariant(&self, body: &Body, id: LoopId, value: impl Into<Value>) -> bool {
        value.into().as_inst().is_none_or(|inst| !self.contains(id, body.block_of(inst)))
    }

    /// Whether every operand of an instruction [is invariant](Self::is_invariant). Whether it may be moved out of the
    /// loop also depends on its [effects](Inst::effects), and on whether it may have undefined behaviour.
    #[doc(alias = "hasLoopInvariantOperands")]
    pub fn has_invariant_operands(&self, body: &Body, id: LoopId, inst: InstId) -> bool {
        body.inst(inst).operands().all(|operand| self.is_invariant(body, id, operand))
    }

    /// The blocks of a loop: its header, its other own blocks, then those of the loops inside it.
    pub fn blocks(&self, id: LoopId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.nest(id).flat_map(|inner| self.rows[inner.index()].own_blocks.iter().copied())
    }

    /// The blocks of a loop that are in no deeper loop, its header first.
    pub fn own_blocks(&self, id: LoopId) -> &[BlockId] {
        &self.rows[id.index()].own_blocks
    }

    /// The loop that a block is the header of.
    #[doc(alias = "isLoopHeader")]
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.loop_of(block).filter(|&id| self.header(id) == block)
    }

    /// The blocks of a loop that go back to its header, each once.
    pub fn latches(&self, body: &Body, id: LoopId) -> Vec<BlockId> {
        distinct(body.predecessors(self.header(id)).filter(|&from| self.contains(id, from)))
    }

    /// The edges that leave a loop.
    pub fn exit_edges(&self, body: &Body, id: LoopId) -> Vec<Edge> {
        self.exits(body, id).map(|(edge, _)| edge).collect()
    }

    /// The blocks outside a loop that it goes to, each once.
    pub fn exit_blocks(&self, body: &Body, id: LoopId) -> Vec<BlockId> {
        distinct(self.exits(body, id).map(|(_, to)| to))
    }

    fn exits(&self, body: &Body, id: LoopId) -> impl Iterator<Item = (Edge, BlockId)> {
        let edges = self.blocks(id).filter_map(|block| body.terminator(block)).flat_map(|terminator| {
            body.inst(terminator).successors().enumerate().map(move |(index, to)| (Edge { terminator, index }, to))
        });
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// The block before a loop, if only one edge enters the header from outside, and it is an unconditional `br`.
    pub fn preheader(&self, body: &Body, id: LoopId) -> Option<BlockId> {
        let mut entries = body.predecessors(self.header(id)).filter(|&from| !self.contains(id, from));
        let (Some(from), None) = (entries.next(), entries.next()) else { return None };
        let last = body.inst(body.terminator(from)?);
        (matches!(last, Inst::Br(_)) && last.successors().count() == 1).then_some(from)
    }

    /// Adds a loop that has only its header so far, inside another or with `None` outermost.
    ///
    /// # Panics
    /// If the header is in a loop already.
    #[track_caller]
    pub fn add_loop(&mut self, header: BlockId, parent: Option<LoopId>) -> LoopId {
        self.assert_in_no_loop(header);
        let id = LoopId::new(self.rows.len());
        self.rows.push(LoopRow { depth: parent.map_or(1, |parent| self.depth(parent) + 1), own_blocks: Vec::new() });
        self.nesting.attach(node(Some(id)), node(parent));
        self.add_block(header, id);
        id
    }

    /// Adds a block to its innermost loop, and so to those around that, in constant time.
    ///
    /// # Panics
    /// If it is in a loop already.
    #[track_caller]
    pub fn add_block(&mut self, block: BlockId, id: LoopId) {
        self.assert_in_no_loop(block);
        self.rows[id.index()].own_blocks.push(block);
        self.innermost.set(block.index(), Some(id));
    }

    #[track_caller]
    fn assert_in_no_loop(&self, block: BlockId) {
        assert!(self.loop_of(block).is_none(), "{block:?} is in a loop already");
    }

    /// Each loop as its header, the header of its parent and its own blocks, in an order that ids do not affect.
    fn canonical(&self) -> Vec<(BlockId, Option<BlockId>, Vec<BlockId>)> {
        let describe = |id: LoopId| {
            let mut blocks = self.rows[id.index()].own_blocks.clone();
            blocks.sort_unstable();
            (self.header(id), self.parent(id).map(|parent| self.header(parent)), blocks)
        };
        let mut loops: Vec<_> = self.iter().map(describe).collect();
        loops.sort_unstable();
        loops
    }
}

fn distinct(blocks: impl Iterator<Item = BlockId>) -> Vec<BlockId> {
    let mut seen = HashSet::new();
    blocks.filter(|&block| seen.insert(block)).collect()
}

impl PartialEq for Loops {
    fn eq(&self, other: &Self) -> bool {
        self.canonical() == other.canonical()
    }
}

impl Eq for Loops {}

impl fmt::Debug for Loops {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.canonical().fmt(formatter)
    }
}
