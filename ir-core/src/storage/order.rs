//! Order kept apart from data: doubly linked lists of table indices.

id_type! {
    pub(crate) struct Slot;
}

/// The ends of one list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ends {
    pub first: Option<Slot>,
    pub last: Option<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    prev: Option<Slot>,
    next: Option<Slot>,
}

/// The links of any number of lists over one table. An index is in at most one of them.
#[derive(Clone, Default)]
pub(crate) struct Order(Vec<Link>);

impl Order {
    /// Makes room for the table's next index.
    #[inline]
    pub fn grow(&mut self) {
        self.0.push(Link::default());
    }

    /// Makes room for the table's next index, and links it at the end of a list.
    #[inline]
    pub fn append(&mut self, ends: &mut Ends) {
        let slot = Some(Slot::new(self.0.len()));
        let prev = std::mem::replace(&mut ends.last, slot);
        self.0.push(Link { prev, next: None });
        *prev.map_or(&mut ends.first, |prev| &mut self.0[prev.index()].next) = slot;
    }

    #[inline]
    pub fn next(&self, slot: Slot) -> Option<Slot> {
        self.0[slot.index()].next
    }

    #[inline]
    pub fn prev(&self, slot: Slot) -> Option<Slot> {
        self.0[slot.index()].prev
    }

    #[inline]
    pub fn iter_from(&self, first: Option<Slot>) -> impl Iterator<Item = Slot> + Clone + use<'_> {
        std::iter::successors(first, |&slot| self.next(slot))
    }

    /// Links the run `first..=last` after `prev`, or at the start.
    #[inline]
    pub fn link(&mut self, ends: &mut Ends, prev: Option<Slot>, first: Slot, last: Slot) {
        let next = prev.map_or(ends.first, |prev| self.next(prev));
        self.join(ends, prev, Some(first));
        self.join(ends, Some(last), next);
    }

    /// Takes out the run `first..=last`, which stays linked within itself.
    #[inline]
    pub fn unlink(&mut self, ends: &mut Ends, first: Slot, last: Slot) {
        let (prev, next) = (self.0[first.index()].prev.take(), self.0[last.index()].next.take());
        self.join(ends, prev, next);
    }

    #[inline]
    fn join(&mut self, ends: &mut Ends, left: Option<Slot>, right: Option<Slot>) {
        *left.map_or(&mut ends.first, |left| &mut self.0[left.index()].next) = right;
        *right.map_or(&mut ends.last, |right| &mut self.0[right.index()].prev) = left;
    }

    pub fn take_exact(&mut self) -> Self {
        Self(super::take_exact(&mut self.0))
    }
}
