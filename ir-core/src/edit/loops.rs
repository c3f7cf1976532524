//! Giving a loop a preheader and dedicated exits, with the dominator tree and the loops kept right.

use hashbrown::HashMap;

use super::FunctionMut;
use crate::analysis::{DomTree, LoopId, Loops};
use crate::ir::{BlockId, Edge, EditError};

impl FunctionMut<'_> {
    /// The [preheader](Loops::preheader) of a loop, which is made if there is none.
    ///
    /// # Errors
    /// If the header starts with a pad, or an `indirectbr` enters the loop.
    #[doc(alias("InsertPreheaderForLoop", "LoopSimplify"))]
    pub fn ensure_preheader(
        &mut self,
        id: LoopId,
        tree: &mut DomTree,
        loops: &mut Loops,
    ) -> Result<BlockId, EditError> {
        if let Some(preheader) = loops.preheader(self, id) {
            return Ok(preheader);
        }
        let header = loops.header(id);
        if self.pad_of(header).is_some() {
            return Err(EditError::UnsplittableEdge);
        }
        let entries: Vec<Edge> =
            self.edges_to(header).filter(|edge| !loops.contains(id, self.block_of(edge.terminator))).collect();
        self.check_can_gather(header, &entries)?;
        Ok(self.gather_with_analyses(header, &entries, ".preheader", tree, loops))
    }

    /// Makes every exit block of a loop one that only the loop leads to. Returns the blocks that it adds for that.
    ///
    /// # Errors
    /// If such a block is needed on an edge from an `indirectbr`, to a funclet's pad, or to a landing pad that starts a loop.
    #[doc(alias("formDedicatedExitBlocks", "LoopSimplify"))]
    pub fn form_dedicated_exits(
        &mut self,
        id: LoopId,
        tree: &mut DomTree,
        loops: &mut Loops,
    ) -> Result<Vec<BlockId>, EditError> {
        let mut edges_to = HashMap::<BlockId, Vec<Edge>>::new();
        for edge in loops.exit_edges(self, id) {
            edges_to.entry(self.edge_target(edge)).or_default().push(edge);
        }
        let mut shared = loops.exit_blocks(self, id);
        shared.retain(|&exit| self.predecessors(exit).any(|from| !loops.contains(id, from)));
        for &exit in &shared {
            if self.pad_of(exit).is_some() && loops.headed_by(exit).is_some() {
                return Err(EditError::UnsplittableEdge);
            }
            self.check_can_gather(exit, &edges_to[&exit])?;
        }
        Ok(shared
            .into_iter()
            .map(|exit| self.gather_with_analyses(exit, &edges_to[&exit], ".loopexit", tree, loops))
            .collect())
    }

    /// If `block` is a header, the edges must be all back edges or all entries.
    fn gather_with_analyses(
        &mut self,
        block: BlockId,
        edges: &[Edge],
        suffix: &str,
        tree: &mut DomTree,
        loops: &mut Loops,
    ) -> BlockId {
        let is_from = |id| edges.iter().any(|edge| loops.contains(id, self.block_of(edge.terminator)));
        let (around, loop_id) = match loops.headed_by(block) {
            Some(headed) if is_from(headed) => (Some(headed), self.common_loop_id(edges)),
            Some(headed) => (loops.parent(headed), None),
            None => (loops.loop_of(block), None),
        };
        let split = self.gather_edges(block, edges, &self.derived_block_name(block, suffix));
        self.inherit_loop_id(self.terminator(split.chosen).expect("it ends in a branch"), loop_id);
        for new in [split.chosen].into_iter().chain(split.others) {
            let reachable = self.predecessors(new).filter(|&from| tree.is_reachable(from));
            let idom =
                reachable.reduce(|first, second| tree.common_dominator(first, second).expect("both are reachable"));
            if let Some(idom) = idom {
                tree.add_block(new, idom);
                around.into_iter().for_each(|around| loops.add_block(new, around));
            }
        }
        if self.predecessors(block).all(|from| from == split.chosen || tree.dominates(block, from)) {
            tree.set_idom(block, split.chosen);
        }
        split.chosen
    }
}
