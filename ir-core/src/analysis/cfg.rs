//! The control-flow graph, as tables.

use super::graph::{Graph, Visit, depth_first};
use crate::ir::{BlockId, Body};
use crate::traits::Operands;

/// The edges of a function as they were when it was made. It borrows nothing, and builds no use index.
///
/// A block with no terminator has no successors, and an edge to an erased block is left out.
///
/// ```
/// use ir_core::analysis::{Cfg, DomTree, Loops};
///
/// let module = ir_core::Module::parse(
///     "define void @f(i1 %more) { entry: br label %loop  loop: br i1 %more, label %loop, label %exit  exit: ret void }",
/// )?;
/// let function = module.functions().next().unwrap();
/// let cfg = Cfg::new(&function);
/// let tree = DomTree::new(&cfg);
/// let loops = Loops::new(&cfg, &tree);
///
/// let &[entry, header, exit] = cfg.reverse_post_order() else { panic!() };
/// assert_eq!(cfg.predecessors(header), [entry, header]);
/// assert_eq!(tree.idom(exit), Some(header));
/// assert_eq!(loops.preheader(&function, loops.loop_of(header).unwrap()), Some(entry));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    pub(super) graph: Graph<BlockId>,
    blocks: Vec<BlockId>,
    reverse_post_order: Vec<BlockId>,
    post_numbers: Vec<Option<u32>>,
}

impl Cfg {
    /// Reads the edges of a body. A declaration gives an empty graph.
    pub fn new(body: &Body) -> Self {
        let mut edges = Vec::with_capacity(2 * body.block_count());
        let mut blocks = Vec::with_capacity(body.block_count());
        blocks.extend(body.blocks());
        for (from, terminator) in blocks.iter().filter_map(|&block| Some((block, body.terminator(block)?))) {
            body.inst(terminator).successors().filter(|&to| body.has_block(to)).for_each(|to| edges.push((from, to)));
        }
        let graph = Graph::new(body.block_capacity(), &edges);
        let mut order = Vec::with_capacity(body.block_count());
        let mut post_numbers = vec![None; body.block_capacity()];
        if let Some(entry) = body.blocks().next() {
            depth_first(
                graph.node_count(),
                |block| graph.successors.of(block),
                entry,
                |visit| {
                    if let Visit::Leave(block) = visit {
                        post_numbers[block.index()] = Some(order.len() as u32);
                        order.push(block);
                    }
                },
            );
        }
        order.reverse();
        Self { graph, blocks, reverse_post_order: order, post_numbers }
    }

    /// Every block, reachable or not, in layout order.
    #[inline]
    pub fn blocks(&self) -> &[BlockId] {
        &self.blocks
    }

    /// The blocks that a block may go to, once per edge, in the terminator's order.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.graph.successors.of(block)
    }

    /// The blocks that may go to a block, reachable or not, once per edge, in layout order.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.graph.predecessors.of(block)
    }

    /// The reachable blocks, the entry first, and each before its successors except along a cycle.
    #[inline]
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.reverse_post_order
    }

    /// The index of a reachable block in [`reverse_post_order`](Self::reverse_post_order).
    #[inline]
    pub fn rpo_index(&self, block: BlockId) -> Option<usize> {
        self.post_numbers.get(block.index())?.map(|number| self.reverse_post_order.len() - 1 - number as usize)
    }

    /// Whether a path leads from the entry to a block.
    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rpo_index(block).is_some()
    }
}
