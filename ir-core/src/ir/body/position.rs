//! Positions in a block.

use super::{Body, Item};
use crate::inst::Opcode;
use crate::ir::{BlockId, InstId};

/// A position in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// Before all else, which is where phis go. For other code see [`Body::first_insertion_point`].
    Start(BlockId),
    /// After all else.
    End(BlockId),
    /// Just before an item. Before an instruction is after its debug records.
    Before(Item),
    /// Just after an item.
    After(Item),
}

impl Position {
    /// Just before an instruction or a record.
    #[inline]
    pub fn before(item: impl Into<Item>) -> Self {
        Self::Before(item.into())
    }

    /// Just after an instruction or a record.
    #[inline]
    pub fn after(item: impl Into<Item>) -> Self {
        Self::After(item.into())
    }
}

/// Whether it must come before the ordinary code of its block.
pub(crate) fn leads_block(opcode: Opcode) -> bool {
    opcode == Opcode::Phi || opcode.is_pad()
}

impl Body {
    /// The first position in a block that takes ordinary code: after its phis and its exception pad.
    #[track_caller]
    #[doc(alias = "getFirstInsertionPt")]
    pub fn first_insertion_point(&self, block: BlockId) -> Position {
        let leads = |inst: &InstId| leads_block(self.inst(*inst).opcode());
        self.block_insts(block).take_while(leads).last().map_or(Position::Start(block), Position::after)
    }
}
