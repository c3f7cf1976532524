//! What the editor keeps with a body from one edit to the next.

use super::Body;
use crate::ir::{AttrListId, BlockId, InstId};
use crate::storage::side_table::SideTable;

/// A new function, until the first time that all its blocks have terminators.
#[derive(Clone, Default)]
pub(crate) struct NewFunction {
    /// The attributes that `add_attr` has given it. They are promises about the code that is still to come.
    pub stated: AttrListId,
    /// The blocks before this index have terminators.
    finished_blocks: usize,
}

/// The funclet that a block runs in. LLVM calls this its colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Color {
    /// No funclet: the block is part of the function proper.
    Main,
    /// The funclet of a `catchpad` or a `cleanuppad`.
    Funclet(InstId),
    /// Several funclets, for each of which the back end will copy the block.
    Shared,
}

#[derive(Clone, Default)]
pub(crate) struct Colors {
    /// A block to which no path leads yet has no entry.
    pub of_block: SideTable<BlockId, Color>,
    /// The terminators and pads that were placed or changed since `of_block` was last brought up to date, each with
    /// the target of the edge that changed, if only one did.
    pub changed: Vec<(InstId, Option<BlockId>)>,
    /// The calls that edits have placed. The verifier refuses any of them that ends up in a `Shared` block.
    pub placed: Vec<InstId>,
    /// Whether a block may have changed its colour, so that all must be worked out again.
    pub is_stale: bool,
    /// Whether a block may be `Shared` only because a pass had yet to remove its old edge.
    pub has_doubtful_shared: bool,
}

impl Body {
    /// Tells the editor's state of an instruction that has been placed or replaced.
    #[inline(always)]
    pub(crate) fn note_placed(&mut self, inst: InstId) {
        if self.draft.is_some() || self.colors.is_some() {
            self.note_if_terminator_or_pad(inst);
        }
    }

    /// Notes one changed edge, so that the other edges of a wide `switch` need no second look.
    #[inline]
    pub(crate) fn note_new_edge(&mut self, terminator: InstId, to: BlockId) {
        if let Some(colors) = &mut self.colors {
            colors.changed.push((terminator, Some(to)));
        }
    }

    fn note_if_terminator_or_pad(&mut self, inst: InstId) {
        let opcode = self.inst(inst).opcode();
        if !opcode.is_terminator() && !opcode.is_pad() {
            return;
        }
        if let Some(colors) = &mut self.colors {
            colors.changed.push((inst, None));
        }
        let Some(mut draft) = self.draft.take() else { return };
        let is_open = |block| self.has_block(block) && self.terminator(block).is_none();
        if let Some(open) = (draft.finished_blocks..self.block_capacity()).find(|&index| is_open(BlockId::new(index))) {
            draft.finished_blocks = open;
            self.draft = Some(draft);
        }
    }
}
