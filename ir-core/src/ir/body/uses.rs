//! Who uses a value or a block. Each index is built by the first query that a short search cannot answer, and
//! kept current from then on.

use super::counts::Sites;
use super::use_lists::{Head, Key, UseLists};
use super::{Body, Row};
use crate::ir::owner::{LocalId, Owner};
use crate::ir::{BlockId, InstId, MdOperandId, RecordId, Value};
use crate::storage::order::Slot;
use crate::traits::{Operands, Reference};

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
    /// Its index among the user's operands.
    pub index: usize,
}

/// One edge of the control-flow graph. Two blocks may have several between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// The terminator that it leaves from.
    pub terminator: InstId,
    /// Its index among that terminator's successors.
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
        Slot::new(self.index_and_owner().0)
    }
}

impl LocalId for User {
    #[inline]
    fn index_and_owner(self) -> (usize, Owner) {
        match self {
            Self::Inst(inst) => inst.index_and_owner(),
            Self::Record(record) => record.index_and_owner(),
            Self::Metadata(operand) => operand.index_and_owner(),
        }
    }
}

/// Indices into `Body::edge_uses`.
pub(super) const SUCCESSORS: usize = 0;
pub(super) const INCOMING: usize = 1;

fn note_values(lists: &mut UseLists<Value>, slot: Slot, row: &Row) {
    row.visit(&mut |reference| {
        if let Reference::Value(value) = reference {
            lists.push(slot, value);
        }
    });
}

fn note_edges(lists: &mut [UseLists<BlockId>; 2], slot: Slot, row: &Row) {
    row.visit(&mut |reference| match reference {
        Reference::Successor(block) => lists[SUCCESSORS].push(slot, block),
        Reference::Incoming(block) => lists[INCOMING].push(slot, block),
        _ => {}
    });
}

/// The uses that a search found or, if it gave up, those that the index has.
#[inline]
fn found_or_else<I, F>(found: Option<Sites>, indexed: F) -> impl Iterator<Item = (Slot, usize)> + Clone + use<I, F>
where
    I: Iterator<Item = (Slot, usize)> + Clone,
    F: FnOnce() -> I,
{
    let indexed = found.is_none().then(indexed);
    found.unwrap_or_default().into_iter().map(|(row, index)| (row, index as usize)).chain(indexed.into_iter().flatten())
}

impl Body {
    /// Last to first, since a use joins its list at the front.
    fn rows_backwards(&self) -> impl Iterator<Item = (Slot, &Row)> {
        self.rows.iter().enumerate().rev().map(|(index, row)| (Slot::new(index), row))
    }

    fn value_lists(&self) -> &UseLists<Value> {
        self.value_uses.get_or_init(|| {
            debug_assert!(self.has_exact_counts(), "a use count is out of step with the rows");
            let mut lists = Box::new(UseLists::new(self.rows.len(), 2 * self.rows.len()));
            self.rows_backwards().for_each(|(slot, row)| note_values(&mut lists, slot, row));
            lists
        })
    }

    fn edge_lists(&self) -> &[UseLists<BlockId>; 2] {
        self.edge_uses.get_or_init(|| {
            debug_assert!(self.has_exact_counts(), "a use count is out of step with the rows");
            let mut lists = Box::new([(); 2].map(|()| UseLists::new(0, self.blocks.len())));
            self.rows_backwards().for_each(|(slot, row)| note_edges(&mut lists, slot, row));
            lists
        })
    }

    /// Brings the indexes that exist up to date with one row.
    #[inline(always)]
    pub(super) fn reindex(&mut self, slot: Slot) {
        if self.value_uses.get_mut().is_some() || self.edge_uses.get_mut().is_some() {
            self.reindex_existing(slot);
        }
    }

    fn reindex_existing(&mut self, slot: Slot) {
        let row = &self.rows[slot.index()];
        if let Some(lists) = self.value_uses.get_mut() {
            lists.clear(slot);
            note_values(lists, slot, row);
        }
        if let Some(lists) = self.edge_uses.get_mut() {
            lists.iter_mut().for_each(|lists| lists.clear(slot));
            note_edges(lists, slot, row);
        }
    }

    fn scan_for(&self, value: Value) -> Sites {
        let mut found = Sites::new();
        for (slot, row) in self.rows() {
            let uses = row.operands().enumerate().filter(|(_, operand)| *operand == value);
            uses.for_each(|(index, _)| found.push((slot, index as u32)));
        }
        found
    }

    /// Every use of a value in this body, debug uses too, in amortised time proportional to their number. For a
    /// constant that names no global, it takes a search of the body.
    #[track_caller]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + '_ {
        let value = value.into();
        self.owner.check(value);
        let found = match value.head() {
            Head::Untracked => Some(self.scan_for(value)),
            _ if self.value_uses.get().is_some() => None,
            _ => self.search_uses(value),
        };
        found_or_else(found, move || self.value_lists().sites(value)).map(move |(slot, index)| {
            debug_assert_eq!(self.row(slot).operand(index), Some(value), "the use index is stale");
            Use { user: self.user_at(slot), index }
        })
    }

    #[inline]
    pub(crate) fn user_at(&self, slot: Slot) -> User {
        match self.row(slot) {
            Row::Inst(_) => User::Inst(self.inst_id(slot)),
            Row::Record(_) => User::Record(self.record_id(slot)),
            _ => User::Metadata(MdOperandId::new(slot.index()).owned_by(self.owner)),
        }
    }

    /// The value that a use holds.
    ///
    /// # Panics
    /// If there is no such operand.
    #[inline]
    #[track_caller]
    pub fn used_value(&self, site: Use) -> Value {
        match self.rows.get(self.owner.index(site.user)).and_then(|row| row.operand(site.index)) {
            Some(value) => value,
            None => panic!("there is no operand at {site:?}: the user was erased, or has fewer"),
        }
    }

    /// The instructions that use a value, once per use.
    #[track_caller]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = InstId> + '_ {
        self.uses(value).filter_map(|site| site.user.as_inst())
    }

    /// The instruction that uses a value, if there is exactly one such use.
    #[track_caller]
    pub fn single_user(&self, value: impl Into<Value>) -> Option<InstId> {
        let mut users = self.users(value);
        users.next().filter(|_| users.next().is_none())
    }

    /// Whether any instruction uses a value.
    #[track_caller]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.users(value).next().is_some()
    }

    /// The edges that lead to a block.
    #[track_caller]
    pub fn edges_to(&self, block: BlockId) -> impl Iterator<Item = Edge> + Clone + '_ {
        let edges = self.has_edges_to(block).then(|| self.edge_lists()[SUCCESSORS].sites(block));
        edges.into_iter().flatten().map(move |(slot, index)| {
            debug_assert_eq!(self.row(slot).successors().nth(index), Some(block), "the edge index is stale");
            Edge { terminator: self.inst_id(slot), index }
        })
    }

    /// The blocks that may go to a block, once per edge.
    #[track_caller]
    pub fn predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        self.edges_to(block).map(|edge| self.block_of(edge.terminator))
    }

    /// The phi entries that name a block, each as the phi and the entry's index in it.
    #[track_caller]
    pub fn phi_entries_from(&self, block: BlockId) -> impl Iterator<Item = (InstId, usize)> + Clone + '_ {
        self.owner.check(block);
        let found = if self.edge_uses.get().is_some() { None } else { self.search_phi_entries(block) };
        found_or_else(found, move || self.edge_lists()[INCOMING].sites(block))
            .map(|(slot, index)| (self.inst_id(slot), index))
    }
}
