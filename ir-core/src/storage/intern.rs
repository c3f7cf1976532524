//! Tables that give equal items the same index.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

#[derive(Clone)]
pub(crate) struct Interner<T> {
    items: Vec<T>,
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    #[inline]
    pub fn intern(&mut self, item: T) -> usize {
        let Self { items, table, hasher } = self;
        let rehash = |&index: &u32| hasher.hash_one(&items[index as usize]);
        match table.entry(hasher.hash_one(&item), |&index| items[index as usize] == item, rehash) {
            Entry::Occupied(entry) => *entry.get() as usize,
            Entry::Vacant(entry) => {
                entry.insert(items.len() as u32);
                self.push(item)
            }
        }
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
        let found = self.table.find(self.hasher.hash_one(item), |&index| self.items[index as usize] == *item);
        found.map(|&index| index as usize)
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
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for SliceInterner<T> {
    fn default() -> Self {
        Self { data: Vec::new(), bounds: vec![0, 0], table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq + Clone> SliceInterner<T> {
    #[inline]
    pub fn intern(&mut self, items: &[T]) -> usize {
        if items.is_empty() {
            return 0;
        }
        let Self { data, bounds, table, hasher } = self;
        let stored = |index: &u32| slice(data, bounds, *index as usize);
        match table.entry(
            hasher.hash_one(items),
            |index| stored(index) == items,
            |index| hasher.hash_one(stored(index)),
        ) {
            Entry::Occupied(entry) => *entry.get() as usize,
            Entry::Vacant(entry) => {
                let index = bounds.len() - 1;
                entry.insert(index as u32);
                data.extend_from_slice(items);
                bounds.push(data.len().try_into().expect("a module holds under 4 GiB of interned data"));
                index
            }
        }
    }

    pub fn find(&self, items: &[T]) -> Option<usize> {
        if items.is_empty() {
            return Some(0);
        }
        let found = self.table.find(self.hasher.hash_one(items), |&index| self.get(index as usize) == items);
        found.map(|&index| index as usize)
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        slice(&self.data, &self.bounds, index)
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
