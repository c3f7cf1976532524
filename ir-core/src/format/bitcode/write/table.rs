//! A table that assigns IDs in order of insertion.

use std::hash::Hash;

use hashbrown::HashMap;

/// In a dense table of IDs, the entry of an entity that has none.
pub const UNNUMBERED: u32 = u32::MAX;

pub struct Table<T> {
    items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    /// Adds an item, and says whether it is new.
    #[inline]
    pub fn add(&mut self, item: T) -> bool {
        let is_new = self.numbers.try_insert(item, self.items.len() as u32).is_ok();
        self.items.extend(is_new.then_some(item));
        is_new
    }

    /// The number of an item that was added.
    #[inline]
    pub fn number(&self, item: T) -> u64 {
        self.numbers[&item].into()
    }

    /// The ID plus one, or 0 for `None`.
    pub fn number_or_zero(&self, item: Option<T>) -> u64 {
        item.map_or(0, |item| self.number(item) + 1)
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }
}
