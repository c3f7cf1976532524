//! For each key, a linked list of the places that hold it.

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
pub(super) struct Chains<K> {
    dense: Column<Slot>,
    sparse: HashMap<u32, Option<Slot>>,
    /// The places of a row are consecutive, so a place's offset in its span is its operand index.
    places: Vec<Place<K>>,
    spans: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Place<K> {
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

impl<K: Key> Chains<K> {
    pub fn new(rows: usize, places: usize) -> Self {
        Self {
            dense: Column::default(),
            sparse: HashMap::new(),
            places: Vec::with_capacity(places),
            spans: vec![Span::default(); rows],
        }
    }

    /// Each row that holds the key, with the index at which it does.
    #[inline]
    pub fn holders(&self, key: K) -> impl Iterator<Item = (Slot, usize)> + Clone + use<'_, K> {
        let first = match key.head() {
            Head::Dense(index) => self.dense.get(index),
            Head::Sparse(bits) => self.sparse.get(&bits).copied().flatten(),
            Head::Untracked => None,
        };
        std::iter::successors(first, |at| self.places[at.index()].next).map(|at| {
            let row = self.places[at.index()].row;
            (row, at.index() - self.spans[row.index()].start as usize)
        })
    }

    /// Notes one more key at the end of a row's, in amortised constant time.
    #[inline]
    pub fn push(&mut self, row: Slot, key: K) {
        if row.index() >= self.spans.len() {
            self.spans.resize(row.index() + 1, Span::default());
        }
        let place = Place { key, row, prev: None, next: None };
        let mut span = self.spans[row.index()];
        if span.capacity == 0 {
            span.start = self.places.len() as u32;
        }
        if span.len == span.capacity {
            if (span.start + span.len) as usize == self.places.len() {
                self.places.push(place);
                span.capacity += 1;
            } else {
                span = self.relocate(span, place);
            }
        }
        let at = (span.start + span.len) as usize;
        self.places[at] = place;
        self.link(at);
        self.spans[row.index()] = Span { len: span.len + 1, ..span };
    }

    /// Moves a full span to the end, with as much room again.
    #[cold]
    fn relocate(&mut self, old: Span, filler: Place<K>) -> Span {
        let start = self.places.len();
        self.places.resize(start + 2 * old.len as usize, filler);
        for (from, to) in (old.start as usize..).zip(start..start + old.len as usize) {
            self.unlink(from);
            self.places[to] = self.places[from];
            self.link(to);
        }
        Span { start: start as u32, len: old.len, capacity: 2 * old.len }
    }

    /// Forgets all that a row holds.
    #[inline]
    pub fn clear(&mut self, row: Slot) {
        if let Some(span) = self.spans.get_mut(row.index()) {
            let (start, len) = (span.start as usize, std::mem::take(&mut span.len) as usize);
            (start..start + len).for_each(|at| self.unlink(at));
        }
    }

    #[inline]
    pub fn set(&mut self, row: Slot, index: usize, key: K) {
        let at = self.spans[row.index()].start as usize + index;
        self.unlink(at);
        self.places[at].key = key;
        self.link(at);
    }

    /// Forgets one key of a row's, whose last takes its index.
    pub fn swap_remove(&mut self, row: Slot, index: usize) {
        let span = &mut self.spans[row.index()];
        span.len -= 1;
        let last = (span.start + span.len) as usize;
        self.set(row, index, self.places[last].key);
        self.unlink(last);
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
        let next = self.swap_head(self.places[at].key, this);
        (self.places[at].prev, self.places[at].next) = (None, next);
        if let Some(next) = next {
            self.places[next.index()].prev = this;
        }
    }

    #[inline]
    fn unlink(&mut self, at: usize) {
        let Place { key, prev, next, .. } = self.places[at];
        match prev {
            Some(prev) => self.places[prev.index()].next = next,
            None => _ = self.swap_head(key, next),
        }
        if let Some(next) = next {
            self.places[next.index()].prev = prev;
        }
    }
}
