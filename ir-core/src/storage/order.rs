//! Doubly linked lists over the rows of a table, so that rows can be reordered and keep their indices.

use std::ops::{Index, IndexMut};

id_type! {
    /// The index of a row.
    pub(crate) struct Slot;
}

/// The ends of one list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ends {
    pub first: Option<Slot>,
    pub last: Option<Slot>,
}

/// The neighbours of a row in its list.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    prev: Option<Slot>,
    next: Option<Slot>,
}

impl Link {
    pub const NONE: Self = Self { prev: None, next: None };
}

/// A row that holds its own link. With no generic wrapper around it, a table of them is copied as bytes.
pub(crate) trait Linked: Copy {
    fn link(&self) -> Link;
    fn link_mut(&mut self) -> &mut Link;
}

impl Linked for Link {
    #[inline]
    fn link(&self) -> Link {
        *self
    }

    #[inline]
    fn link_mut(&mut self) -> &mut Link {
        self
    }
}

/// A table with any number of lists over it. A row is in at most one of them.
#[derive(Clone)]
pub(crate) struct Order<T = Link>(Vec<T>);

impl<T> Default for Order<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl Order {
    /// For a table of this length that is kept elsewhere.
    pub fn unlinked(len: usize) -> Self {
        Self(vec![Link::NONE; len])
    }

    /// Makes room for the next index of a table that is kept elsewhere.
    #[inline]
    pub fn grow(&mut self) {
        self.push(Link::NONE);
    }
}

impl<T: Linked> Order<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// All rows, by index.
    pub fn rows(&self) -> &[T] {
        &self.0
    }

    /// Adds a row that is in no list.
    #[inline]
    pub fn push(&mut self, item: T) -> Slot {
        self.0.push(item);
        Slot::new(self.0.len() - 1)
    }

    /// Adds a row at the end of a list.
    #[inline(always)]
    pub fn append(&mut self, ends: &mut Ends, mut item: T) -> Slot {
        let slot = Slot::new(self.0.len());
        let prev = ends.last.replace(slot);
        *item.link_mut() = Link { prev, next: None };
        self.0.push(item);
        *prev.map_or(&mut ends.first, |prev| &mut self.0[prev.index()].link_mut().next) = Some(slot);
        slot
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.0.get(slot.index())
    }

    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.0.get_mut(slot.index())
    }

    #[inline]
    pub fn next(&self, slot: Slot) -> Option<Slot> {
        self.0[slot.index()].link().next
    }

    #[inline]
    pub fn prev(&self, slot: Slot) -> Option<Slot> {
        self.0[slot.index()].link().prev
    }

    #[inline]
    pub fn iter_from(&self, first: Option<Slot>) -> impl Iterator<Item = Slot> + Clone + use<'_, T> {
        std::iter::successors(first, |&slot| self.next(slot))
    }

    /// Changes a row and those after it in its list.
    #[inline]
    pub fn change_from(&mut self, mut next: Option<Slot>, mut change: impl FnMut(&mut T)) {
        while let Some(slot) = next {
            change(&mut self[slot]);
            next = self.next(slot);
        }
    }

    /// A copy with the same links, and each row changed.
    #[inline]
    pub fn changed(&self, change: impl FnMut(&mut T)) -> Self {
        let mut rows = self.0.to_vec();
        rows.iter_mut().for_each(change);
        Self(rows)
    }

    /// Links the run `first..=last` after `prev`, or at the start.
    #[inline]
    pub fn link(&mut self, ends: &mut Ends, prev: Option<Slot>, first: Slot, last: Slot) {
        debug_assert!(self.prev(first).is_none() && self.next(last).is_none(), "the run is in a list already");
        let next = prev.map_or(ends.first, |prev| self.next(prev));
        self.join(ends, prev, Some(first));
        self.join(ends, Some(last), next);
    }

    /// Takes out the run `first..=last`, which stays linked within itself.
    #[inline]
    pub fn unlink(&mut self, ends: &mut Ends, first: Slot, last: Slot) {
        let prev = self[first].link_mut().prev.take();
        let next = self[last].link_mut().next.take();
        debug_assert!(prev.is_some() || ends.first == Some(first), "the run is in another list");
        debug_assert!(next.is_some() || ends.last == Some(last), "the run is in another list");
        self.join(ends, prev, next);
    }

    #[inline]
    fn join(&mut self, ends: &mut Ends, left: Option<Slot>, right: Option<Slot>) {
        *left.map_or(&mut ends.first, |left| &mut self.0[left.index()].link_mut().next) = right;
        *right.map_or(&mut ends.last, |right| &mut self.0[right.index()].link_mut().prev) = left;
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve_exact(more);
    }

    pub fn take_exact(&mut self) -> Self {
        Self(super::take_exact(&mut self.0))
    }
}

impl<T> Index<Slot> for Order<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: Slot) -> &T {
        &self.0[slot.index()]
    }
}

impl<T> IndexMut<Slot> for Order<T> {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut T {
        &mut self.0[slot.index()]
    }
}
