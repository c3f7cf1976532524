//! Who uses a value or a block. Each index is built by its first query, and kept current from then on.

use super::chains::{Chains, Head, Key};
use super::{Body, Row};
use crate::storage::order::Slot;
use crate::{BlockId, InstId, MdOperandId, Operands, RecordId, Reference, Value};

/// Something in a body that has operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum User {
    /// An instruction. Only these uses keep a value from being erased.
    Inst(InstId),
    /// A debug record.
    Record(RecordId),
    /// A `metadata` argument that wraps the value.
    Metadata(MdOperandId),
}

/// One operand of one user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Use {
    /// What has the operand.
    pub user: User,
    /// Its place among the user's operands.
    pub index: usize,
}

/// One edge of the control-flow graph. Two blocks may have several between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// The terminator that it leaves from.
    pub terminator: InstId,
    /// Its place among that terminator's successors.
    pub index: usize,
}

impl User {
    /// The instruction, if it is one.
    #[inline]
    pub fn as_inst(self) -> Option<InstId> {
        if let Self::Inst(inst) = self { Some(inst) } else { None }
    }

    #[inline]
    pub(crate) fn slot(self) -> Slot {
        Slot::new(match self {
            Self::Inst(inst) => inst.index(),
            Self::Record(record) => record.index(),
            Self::Metadata(operand) => operand.index(),
        })
    }
}

/// Places in `Body::edge_uses`.
pub(super) const SUCCESSORS: usize = 0;
pub(super) const INCOMING: usize = 1;

fn note_values(chains: &mut Chains<Value>, slot: Slot, row: &Row) {
    row.operands().for_each(|value| chains.push(slot, value));
}

fn note_edges(chains: &mut [Chains<BlockId>; 2], slot: Slot, row: &Row) {
    row.visit(&mut |reference| match reference {
        Reference::Successor(block) => chains[SUCCESSORS].push(slot, block),
        Reference::Incoming(block) => chains[INCOMING].push(slot, block),
        _ => {}
    });
}

impl Body {
    /// Last to first, since a use joins its list at the front.
    fn rows_backwards(&self) -> impl Iterator<Item = (Slot, &Row)> {
        self.rows.iter().enumerate().rev().map(|(index, row)| (Slot::new(index), row))
    }

    fn value_chains(&self) -> &Chains<Value> {
        self.value_uses.get_or_init(|| {
            let mut chains = Box::new(Chains::new(self.rows.len(), 2 * self.rows.len()));
            self.rows_backwards().for_each(|(slot, row)| note_values(&mut chains, slot, row));
            chains
        })
    }

    fn edge_chains(&self) -> &[Chains<BlockId>; 2] {
        self.edge_uses.get_or_init(|| {
            let mut chains = Box::new([(); 2].map(|()| Chains::new(0, self.blocks.len())));
            self.rows_backwards().for_each(|(slot, row)| note_edges(&mut chains, slot, row));
            chains
        })
    }

    /// Brings the indexes that exist up to date with one row.
    #[inline]
    pub(super) fn reindex(&mut self, slot: Slot) {
        let row = &self.rows[slot.index()];
        if let Some(chains) = self.value_uses.get_mut() {
            chains.clear(slot);
            note_values(chains, slot, row);
        }
        if let Some(chains) = self.edge_uses.get_mut() {
            chains.iter_mut().for_each(|chains| chains.clear(slot));
            note_edges(chains, slot, row);
        }
    }

    /// Every use of a value in this body, debug uses too, in time proportional to their number. For a
    /// constant that names no global, it takes a search of the body.
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + '_ {
        let value = value.into();
        let searched = if let Head::Untracked = value.head() { &self.rows[..] } else { &[] };
        let found = searched.iter().enumerate().flat_map(move |(row, holder)| {
            holder
                .operands()
                .enumerate()
                .filter(move |(_, held)| *held == value)
                .map(move |(index, _)| (Slot::new(row), index))
        });
        self.value_chains().holders(value).chain(found).map(|(slot, index)| {
            let user = match self.row(slot) {
                Row::Inst(_) => User::Inst(InstId::new(slot.index())),
                Row::Record(_) => User::Record(RecordId::new(slot.index())),
                _ => User::Metadata(MdOperandId::new(slot.index())),
            };
            Use { user, index }
        })
    }

    /// The value that a use holds.
    ///
    /// # Panics
    /// If there is no such operand.
    #[inline]
    #[track_caller]
    pub fn used_value(&self, site: Use) -> Value {
        match self.rows.get(site.user.slot().index()).and_then(|row| row.operand(site.index)) {
            Some(value) => value,
            None => panic!("there is no operand at {site:?}: the user was erased, or has fewer"),
        }
    }

    /// The instructions that use a value, once per use.
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = InstId> + '_ {
        self.uses(value).filter_map(|site| site.user.as_inst())
    }

    /// Whether any instruction uses a value.
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.users(value).next().is_some()
    }

    /// The edges that lead to a block.
    pub fn edges_to(&self, block: BlockId) -> impl Iterator<Item = Edge> + Clone + '_ {
        self.edge_chains()[SUCCESSORS]
            .holders(block)
            .map(|(slot, index)| Edge { terminator: InstId::new(slot.index()), index })
    }

    /// The blocks that may go to a block, once per edge.
    pub fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.edges_to(block).map(|edge| self.block_of(edge.terminator))
    }

    /// The phi entries that name a block, each as the phi and the entry's place in it.
    pub fn phi_entries_from(&self, block: BlockId) -> impl Iterator<Item = (InstId, usize)> + Clone + '_ {
        self.edge_chains()[INCOMING].holders(block).map(|(slot, index)| (InstId::new(slot.index()), index))
    }
}
