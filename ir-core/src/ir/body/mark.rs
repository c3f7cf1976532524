//! Telling what a body has gained since some moment. Ids are given out in order and never reused, so two numbers do.

use super::Body;
use crate::ir::{BlockId, InstId, ParamId};
use crate::storage::order::Slot;
use crate::storage::side_table::SideTable;

/// A point in the history of a body's edits, from [`Body::mark`]. It means nothing for another body.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse("define i8 @f(i8 %x) { ret i8 %x }")?;
/// let mut function = module.edit(module.definitions()[0]);
/// let mark = function.mark();
/// let sum = function.at(Position::Start(function.entry())).add(1, 2);
/// assert!(function.insts_since(mark).eq([sum]));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyMark {
    items: usize,
    blocks: usize,
}

impl BodyMark {
    /// The moment before anything was made.
    pub const START: Self = Self { items: 0, blocks: 0 };

    /// Whether an instruction was made after this moment.
    #[inline]
    pub fn precedes(self, inst: InstId) -> bool {
        inst.index() >= self.items
    }

    /// How many instructions, debug records and metadata operands had been made, erased ones too.
    #[inline]
    pub fn items_made(self) -> usize {
        self.items
    }

    /// How many blocks had been made, erased ones too.
    #[inline]
    pub fn blocks_made(self) -> usize {
        self.blocks
    }
}

impl Body {
    /// Marks the current state, so that [`insts_since`](Self::insts_since) and [`blocks_since`](Self::blocks_since) can
    /// list what is added later. It undoes nothing: for that, see [`transaction`](crate::Module::transaction).
    #[inline]
    pub fn mark(&self) -> BodyMark {
        BodyMark { items: self.rows.len(), blocks: self.blocks.len() }
    }

    /// The instructions made since a mark and not erased, oldest first. From [`BodyMark::START`], this is the fastest
    /// way to visit every instruction.
    #[inline]
    pub fn insts_since(&self, mark: BodyMark) -> impl Iterator<Item = InstId> + Clone + '_ {
        (mark.items..self.rows.len()).filter_map(|index| self.inst_at(Slot::new(index)))
    }

    /// The blocks made since a mark and not erased, oldest first.
    pub fn blocks_since(&self, mark: BodyMark) -> impl Iterator<Item = BlockId> + Clone + '_ {
        let blocks = (mark.blocks..self.blocks.len()).map(|index| self.block_id(Slot::new(index)));
        blocks.filter(|&block| self.has_block(block))
    }
}

impl<V> SideTable<BlockId, V> {
    /// An empty table that need not grow for the blocks that a body has.
    pub fn for_blocks(body: &Body) -> Self {
        Self::for_indices(body.block_capacity())
    }
}

impl<V> SideTable<ParamId, V> {
    /// An empty table that need not grow for the parameters that a body has.
    pub fn for_params(body: &Body) -> Self {
        Self::for_indices(body.param_capacity())
    }
}
