//! A use index: for each key (a value or a block), a doubly linked list of the operands that hold it.
//!
//! Each operand has an *entry* in one vector, and the entries of a row form a *span* there. So an operand is found,
//! changed or removed in constant time, and a row that outgrows its span moves to the end with twice the room.

use hashbrown::HashMap;

use crate::ir::{BlockId, Value, ValueKind};
use crate::storage::column::Column;
use crate::storage::order::Slot;

/// Where the start of a key's list is kept.
pub(super) enum Head {
    Dense(usize),
    Sparse(u32),
    /// It has no list.
    Untracked,
}

pub(super) trait Key: Copy + PartialEq {
    fn head(self) -> Head;
}

impl Key for Value {
    #[inline]
    fn head(self) -> Head {
        match self.kind() {
            ValueKind::Inst(_) | ValueKind::Metadata(_) => Head::Dense(self.index()),
            // `i32 0` and its like are a third of all operands, and passes seldom ask for their uses.
            ValueKind::Constant if !self.names_global() => Head::Untracked,
            _ => Head::Sparse(self.to_bits()),
        }
    }
}

impl Key for BlockId {
    #[inline]
    fn head(self) -> Head {
        Head::Dense(self.index())
    }
}

#[derive(Clone)]
pub(super) struct UseLists<K> {
    dense: Column<Slot>,
    sparse: HashMap<u32, Option<Slot>>,
    /// The entries of a row are consecutive, so an entry's offset in its span is its operand index.
    entries: Vec<Entry<K>>,
    spans: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Entry<K> {
    key: K,
    row: Slot,
    prev: Option<Slot>,
    next: Option<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
    capacity: u32,
}

impl<K: Key> UseLists<K> {
    pub fn new(rows: usize, entries: usize) -> Self {
        Self {
            dense: Column::default(),
            sparse: HashMap::new(),
            entries: Vec::with_capacity(entries),
            spans: vec![Span::default(); rows],
        }
    }

    /// Each use of the key, as a row and the index of an operand in it.
    #[inline]
    pub fn sites(&self, key: K) -> impl Iterator<Item = (Slot, usize)> + Clone + use<'_, K> {
        let first = match key.head() {
            Head::Dense(index) => self.dense.get(index),
            Head::Sparse(bits) => self.sparse.get(&bits).copied().flatten(),
            Head::Untracked => None,
        };
        std::iter::successors(first, |at| self.entries[at.index()].next).map(|at| {
            let row = self.entries[at.index()].row;
            (row, at.index() - self.spans[row.index()].start as usize)
        })
    }

    /// Adds an operand at the end of a row, in amortised constant time.
    #[inline]
    pub fn push(&mut self, row: Slot, key: K) {
        if row.index() >= self.spans.len() {
            self.spans.resize(row.index() + 1, Span::default());
        }
        let entry = Entry { key, row, prev: None, next: None };
        let mut span = self.spans[row.index()];
        if span.capacity == 0 {
            span.start = self.entries.len() as u32;
        }
        if span.len == span.capacity {
            if (span.start + span.len) as usize == self.entries.len() {
                self.entries.push(entry);
                span.capacity += 1;
            } else {
                span = self.relocate(span, entry);
            }
        }
        let at = (span.start + span.len) as usize;
        self.entries[at] = entry;
        self.link(at);
        self.spans[row.index()] = Span { len: span.len + 1, ..span };
    }

    /// Moves a full span to the end, with as much room again.
    #[cold]
    fn relocate(&mut self, old: Span, builder: Entry<K>) -> Span {
        let start = self.entries.len();
        self.entries.resize(start + 2 * old.len as usize, builder);
        for (from, to) in (old.start as usize..).zip(start..start + old.len as usize) {
            self.unlink(from);
            self.entries[to] = self.entries[from];
            self.link(to);
        }
        Span { start: start as u32, len: old.len, capacity: 2 * old.len }
    }

    /// Removes all the operands of a row.
    #[inline]
    pub fn clear(&mut self, row: Slot) {
        if let Some(span) = self.spans.get_mut(row.index()) {
            let start = span.start as usize;
            let len = std::mem::take(&mut span.len) as usize;
            (start..start + len).for_each(|at| self.unlink(at));
        }
    }

    #[inline]
    pub fn set(&mut self, row: Slot, index: usize, key: K) {
        let span = self.spans[row.index()];
        debug_assert!(index < span.len as usize, "the index has no entry for this operand");
        let at = span.start as usize + index;
        self.unlink(at);
        self.entries[at].key = key;
        self.link(at);
    }

    /// Removes one operand of a row. The row's last operand takes its index.
    pub fn swap_remove(&mut self, row: Slot, index: usize) {
        let span = self.spans[row.index()];
        let last = (span.start + span.len - 1) as usize;
        self.set(row, index, self.entries[last].key);
        self.unlink(last);
        self.spans[row.index()].len -= 1;
    }

    /// Replaces the start of a key's list, and returns the old one.
    #[inline]
    fn swap_head(&mut self, key: K, head: Option<Slot>) -> Option<Slot> {
        match key.head() {
            Head::Dense(index) => {
                let old = self.dense.get(index);
                self.dense.set(index, head);
                old
            }
            Head::Sparse(bits) => self.sparse.insert(bits, head).flatten(),
            Head::Untracked => None,
        }
    }

    #[inline]
    fn link(&mut self, at: usize) {
        let this = Some(Slot::new(at));
        let next = self.swap_head(self.entries[at].key, this);
        self.entries[at].prev = None;
        self.entries[at].next = next;
        if let Some(next) = next {
            self.entries[next.index()].prev = this;
        }
    }

    #[inline]
    fn unlink(&mut self, at: usize) {
        let Entry { key, prev, next, .. } = self.entries[at];
        match prev {
            Some(prev) => self.entries[prev.index()].next = next,
            None => {
                let head = self.swap_head(key, next);
                debug_assert!(head.is_none_or(|head| head.index() == at), "only a list's head has no predecessor");
            }
        }
        if let Some(next) = next {
            self.entries[next.index()].prev = prev;
        }
    }
}
