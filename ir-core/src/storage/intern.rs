//! Tables that give equal items the same index.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

/// The indices of items that are stored elsewhere. Each has its hash beside it, so growing reads no item.
#[derive(Clone, Default)]
struct Indices {
    table: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

/// The table picks a bucket by the low bits, and tells entries apart by the high ones.
#[inline]
pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Indices {
    #[inline]
    fn find(&self, item: impl Hash, is_at: impl Fn(usize) -> bool) -> Option<usize> {
        let hash = self.hasher.hash_one(item) as u32;
        let found = self.table.find(widen(hash), |&(known, index)| known == hash && is_at(index as usize));
        found.map(|&(_, index)| index as usize)
    }

    /// Like `find`, and where that gives `None`, notes that the item will be at `next`.
    #[inline]
    fn find_or_note(&mut self, item: impl Hash, is_at: impl Fn(usize) -> bool, next: usize) -> Option<usize> {
        let hash = self.hasher.hash_one(item) as u32;
        let is_equal = |&(known, index): &(u32, u32)| known == hash && is_at(index as usize);
        match self.table.entry(widen(hash), is_equal, |&(known, _)| widen(known)) {
            Entry::Occupied(entry) => Some(entry.get().1 as usize),
            Entry::Vacant(entry) => {
                entry.insert((hash, next as u32));
                None
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Interner<T> {
    items: Vec<T>,
    indices: Indices,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: Indices::default() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    #[inline]
    pub fn intern(&mut self, item: T) -> usize {
        let known = self.indices.find_or_note(&item, |index| self.items[index] == item, self.items.len());
        known.unwrap_or_else(|| self.push(item))
    }

    /// Adds an item that has an identity of its own: `intern` and `find` never return it.
    pub fn push(&mut self, item: T) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// Only for items that `push` added.
    pub fn pushed_mut(&mut self, index: usize) -> &mut T {
        &mut self.items[index]
    }

    pub fn find(&self, item: &T) -> Option<usize> {
        self.indices.find(item, |index| self.items[index] == *item)
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }
}

/// Interns slices, end to end in one buffer. Index 0 is the empty slice.
#[derive(Clone)]
pub(crate) struct SliceInterner<T> {
    data: Vec<T>,
    /// Slice `n` is `data[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    indices: Indices,
}

impl<T> Default for SliceInterner<T> {
    fn default() -> Self {
        Self { data: Vec::new(), bounds: vec![0, 0], indices: Indices::default() }
    }
}

impl<T: Hash + Eq + Clone> SliceInterner<T> {
    #[inline]
    pub fn intern(&mut self, items: &[T]) -> usize {
        if items.is_empty() {
            return 0;
        }
        let (next, Self { data, bounds, indices }) = (self.len(), self);
        indices.find_or_note(items, |index| slice(data, bounds, index) == items, next).unwrap_or_else(|| {
            data.extend_from_slice(items);
            bounds.push(data.len().try_into().expect("a module holds under 4 GiB of interned data"));
            next
        })
    }

    #[inline]
    pub fn find(&self, items: &[T]) -> Option<usize> {
        if items.is_empty() { Some(0) } else { self.indices.find(items, |index| self.get(index) == items) }
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        slice(&self.data, &self.bounds, index)
    }

    /// Makes room for this many more slices, which have `items` items in all.
    #[cfg(feature = "bitcode")]
    pub fn reserve(&mut self, slices: usize, items: usize) {
        self.data.reserve(items);
        self.bounds.reserve(slices);
        self.indices.table.reserve(slices, |&(hash, _)| widen(hash));
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn shrink_to_fit(&mut self) {
        self.data.shrink_to_fit();
        self.bounds.shrink_to_fit();
    }
}

#[inline]
fn slice<'a, T>(data: &'a [T], bounds: &[u32], index: usize) -> &'a [T] {
    &data[bounds[index] as usize..bounds[index + 1] as usize]
}
