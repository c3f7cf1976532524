//! Putting blocks on edges.

use hashbrown::{HashMap, HashSet};

use super::FunctionMut;
use crate::inst::{Br, Incoming, Inst, Phi};
use crate::ir::{BlockId, Edge, EditError, FunctionRef, InstId, MdId, Position, TypeId, Value};
use crate::spec::attachments::AttachmentKind;
use crate::storage::list::List;
use crate::traits::Operands;

impl FunctionRef<'_> {
    /// The block that an edge leads to.
    ///
    /// # Panics
    /// If the terminator has no such successor.
    #[track_caller]
    pub fn edge_target(self, edge: Edge) -> BlockId {
        self.inst(edge.terminator).successors().nth(edge.index).expect("the terminator has no such successor")
    }

    /// Whether an edge is one of several out of its block, and one of several into its target.
    #[track_caller]
    #[doc(alias = "isCriticalEdge")]
    pub fn is_critical_edge(self, edge: Edge) -> bool {
        self.inst(edge.terminator).successors().nth(1).is_some()
            && self.edges_to(self.edge_target(edge)).nth(1).is_some()
    }

    /// Whether the edge can be sent to another block: it is not taken by the address of its target.
    fn can_redirect(self, edge: Edge) -> bool {
        let terminator = self.inst(edge.terminator);
        !terminator.jumps_by_address(self.module) || matches!(terminator, Inst::CallBr(_)) && edge.index == 0
    }

    /// The name of a block with a suffix, for a block that is made from it. It is empty if the block has no name.
    pub fn derived_block_name(self, block: BlockId, suffix: &str) -> Vec<u8> {
        self.block_symbol(block).map_or_else(Vec::new, |_| self.block_name(block).with_suffix(suffix))
    }
}

/// The blocks that a split of a block's predecessors has made.
pub(super) struct SplitBlocks {
    /// Where the chosen edges lead now.
    pub chosen: BlockId,
    /// For a landing pad, where the others do.
    pub others: Option<BlockId>,
}

impl FunctionMut<'_> {
    /// Puts a new block on one edge, and mends the phis of its target. Its branch has the terminator's location, and
    /// its `!llvm.loop`, as the edge may be a back edge.
    ///
    /// # Errors
    /// If it leads to an exception pad, or leaves an `indirectbr`.
    ///
    /// # Panics
    /// If the terminator has no such successor.
    #[track_caller]
    #[doc(alias("SplitEdge", "SplitCriticalEdge"))]
    pub fn split_edge(&mut self, edge: Edge, name: impl AsRef<[u8]>) -> Result<BlockId, EditError> {
        let from = self.block_of(edge.terminator);
        let to = self.edge_target(edge);
        if self.pad_of(to).is_some() || !self.view().can_redirect(edge) {
            return Err(EditError::UnsplittableEdge);
        }
        let middle = self.insert_block_after(from, name);
        let branch = self.insert(Position::End(middle), Br::to(to));
        self.set_location(branch, self.location(edge.terminator));
        self.inherit_loop_id(branch, self.common_loop_id(&[edge]));
        self.set_successor(edge, middle);
        // One entry of each phi, since other edges may join the same two blocks.
        for (phi, index) in self.entries_for_edge(from, to) {
            self.set_incoming_block(phi, index, middle);
        }
        Ok(middle)
    }

    /// Splits every [critical edge](FunctionRef::is_critical_edge) that [can be split](Self::split_edge), and returns
    /// the new blocks.
    #[doc(alias("SplitAllCriticalEdges", "break-crit-edges"))]
    pub fn split_critical_edges(&mut self) -> Vec<BlockId> {
        let mut critical = Vec::new();
        for terminator in self.blocks().filter_map(|block| self.terminator(block)) {
            let edges = (0..self.inst(terminator).successors().count()).map(|index| Edge { terminator, index });
            critical.extend(edges.filter(|&edge| self.is_critical_edge(edge)));
        }
        let split = |edge| self.split_edge(edge, self.derived_block_name(self.edge_target(edge), ".edge")).ok();
        critical.into_iter().filter_map(split).collect()
    }

    /// Sends all edges from some predecessors of a block through one new block, and returns that. It gets a phi
    /// wherever they bring different values.
    ///
    /// If the block starts with a `landingpad`, the new block gets a copy of it. So does a second new block for the other
    /// predecessors, and the old pad becomes a phi.
    ///
    /// # Errors
    /// If the block starts with another pad, or one of the edges leaves an `indirectbr`.
    ///
    /// # Panics
    /// If `predecessors` is empty, or has a block that is none.
    #[track_caller]
    #[doc(alias("SplitBlockPredecessors", "SplitLandingPadPredecessors"))]
    pub fn split_predecessors(
        &mut self,
        block: BlockId,
        predecessors: &[BlockId],
        name: impl AsRef<[u8]>,
    ) -> Result<BlockId, EditError> {
        let chosen: HashSet<BlockId> = predecessors.iter().copied().collect();
        let edges: Vec<Edge> =
            self.edges_to(block).filter(|edge| chosen.contains(&self.block_of(edge.terminator))).collect();
        let found: HashSet<InstId> = edges.iter().map(|edge| edge.terminator).collect();
        assert_in!(
            self,
            !found.is_empty() && found.len() == chosen.len(),
            "{predecessors:?} are not predecessors of {block:?}"
        );
        self.check_can_gather(block, &edges)?;
        let loop_id = self.common_loop_id(&edges);
        let new = self.gather_edges(block, &edges, name.as_ref()).chosen;
        self.inherit_loop_id(self.terminator(new).expect("it ends in a branch"), loop_id);
        Ok(new)
    }

    /// The `!llvm.loop` that the terminators of all these edges have.
    pub(super) fn common_loop_id(&self, edges: &[Edge]) -> Option<MdId> {
        let mut ids = edges.iter().map(|edge| self.attachment(edge.terminator, AttachmentKind::Loop));
        ids.next()?.filter(|&first| ids.all(|other| other == Some(first)))
    }

    pub(super) fn inherit_loop_id(&mut self, branch: InstId, id: Option<MdId>) {
        if id.is_some() {
            self.set_attachment(branch, AttachmentKind::Loop, id);
        }
    }

    pub(super) fn check_can_gather(&self, block: BlockId, edges: &[Edge]) -> Result<(), EditError> {
        let can_enter =
            self.pad_of(block).is_none_or(|pad| matches!(pad, Inst::LandingPad(pad) if pad.ty != TypeId::TOKEN));
        if can_enter && edges.iter().all(|&edge| self.view().can_redirect(edge)) {
            Ok(())
        } else {
            Err(EditError::UnsplittableEdge)
        }
    }

    /// Sends edges that have passed `check_can_gather` through a new block.
    pub(super) fn gather_edges(&mut self, block: BlockId, edges: &[Edge], name: &[u8]) -> SplitBlocks {
        let function = &mut *self.keep_attrs();
        let Some(pad) = function.first_non_phi(block).filter(|_| function.pad_of(block).is_some()) else {
            return SplitBlocks { chosen: function.forward_edges(block, edges, name), others: None };
        };
        let chosen = function.forward_edges(block, edges, name);
        let rest: Vec<Edge> =
            function.edges_to(block).filter(|edge| function.block_of(edge.terminator) != chosen).collect();
        let others_name = function.derived_block_name(block, ".others");
        let others = (!rest.is_empty()).then(|| function.forward_edges(block, &rest, &others_name));
        let ty = function.result_type(pad);
        let mut copies = List::new();
        for new in [chosen].into_iter().chain(others) {
            let (copy, details) = (function.inst(pad).clone(), function.details(pad));
            copies
                .push(Incoming::new(function.insert_copy(function.first_insertion_point(new), copy, ty, details), new));
        }
        function.replace(pad, Phi::new(ty, copies));
        function.set_attachments(pad, Default::default());
        SplitBlocks { chosen, others }
    }

    fn forward_edges(&mut self, block: BlockId, edges: &[Edge], name: &[u8]) -> BlockId {
        let new = self.insert_block_after(self.prev_block(block), name);
        let branch = self.insert(Position::End(new), Br::to(block));
        self.set_location(branch, self.first_non_phi(block).and_then(|first| self.location(first)));
        let mut moved = HashMap::<InstId, Vec<Incoming>>::new();
        for &edge in edges {
            for (phi, index) in self.entries_for_edge(self.block_of(edge.terminator), block) {
                moved.entry(phi).or_default().push(self.get::<Phi>(phi).expect("it is a phi").incoming[index]);
                self.swap_remove_incoming(phi, index);
            }
            self.set_successor(edge, new);
        }
        for phi in self.phis(block).map(|(phi, _)| phi).collect::<Vec<_>>() {
            let Some(entries) = moved.remove(&phi) else { continue };
            let mut value = entries[0].value;
            if entries.iter().any(|entry| entry.value != value) {
                let merged = self.insert_phi_for(phi, new, ".ph");
                entries.into_iter().for_each(|entry| self.add_incoming(merged, entry.value, entry.block.0));
                value = Value::from(merged);
            }
            self.add_incoming(phi, value, new);
        }
        new
    }
}
