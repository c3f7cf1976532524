//! Maps and sets keyed by ids, as vectors.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

mod sealed {
    /// Not public, so that no id can be made of a number.
    #[derive(Debug)]
    pub struct RawIndex(pub(crate) usize);

    pub trait Dense {
        fn raw_index(self) -> RawIndex;
        fn from_raw_index(index: RawIndex) -> Self;
    }
}

pub(crate) use sealed::{Dense, RawIndex};

/// An id that can be the key of a [`SideTable`] or a member of an [`IdSet`]: that of an instruction, a block, a
/// global, a type, a node and so on. A [`Value`](crate::Value) is not one, as its kinds have overlapping indices.
pub trait Id: Dense + Copy + fmt::Debug {}

impl<T: Dense + Copy + fmt::Debug> Id for T {}

/// A map from ids to what a pass knows of them. It does no hashing, and iterates in the order of the ids.
///
/// It grows to its largest key, so prefer a hash map for a few keys of many. Ids of two functions must not share a
/// table. An entry stays when its key is erased from the IR, and no new id ever finds it.
///
/// ```
/// use ir_core::{SideTable, prelude::*};
///
/// let module = Module::parse("define i8 @f(i8 %x) { %y = add i8 %x, 1  %z = mul i8 %y, %y  ret i8 %z }")?;
/// let function = module.functions().next().unwrap();
///
/// let mut depths: SideTable<InstId, u32> = SideTable::new();
/// for inst in function.insts() {
///     let deepest = function.inst(inst).operands().filter_map(Value::as_inst).map(|operand| depths[operand]).max();
///     depths.insert(inst, deepest.map_or(0, |depth| depth + 1));
/// }
/// assert!(depths.values().eq(&[0, 1, 2]));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone)]
#[doc(alias("SecondaryMap", "IndexedMap", "DenseMap"))]
pub struct SideTable<K, V> {
    slots: Vec<Option<V>>,
    len: usize,
    keys: PhantomData<K>,
}

impl<K, V> Default for SideTable<K, V> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0, keys: PhantomData }
    }
}

impl<K: Id, V> SideTable<K, V> {
    /// An empty table that need not grow for the ids below this index.
    pub(crate) fn for_indices(end: usize) -> Self {
        Self { slots: std::iter::repeat_with(|| None).take(end).collect(), len: 0, keys: PhantomData }
    }

    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many keys have a value.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no key has a value.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The value of a key.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.slots.get(key.raw_index().0)?.as_ref()
    }

    /// The value of a key, for changing.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.slots.get_mut(key.raw_index().0)?.as_mut()
    }

    /// Whether a key has a value.
    #[inline]
    pub fn contains_key(&self, key: K) -> bool {
        self.get(key).is_some()
    }

    /// The slot of a key, which is counted as filled.
    #[inline]
    fn slot_to_fill(&mut self, key: K) -> &mut Option<V> {
        let index = key.raw_index().0;
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, || None);
        }
        self.len += usize::from(self.slots[index].is_none());
        &mut self.slots[index]
    }

    /// Sets the value of a key, and returns its old value.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.slot_to_fill(key).replace(value)
    }

    /// The value of a key, which is made if there is none.
    #[inline]
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        self.slot_to_fill(key).get_or_insert_with(make)
    }

    /// Takes the value of a key out.
    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        self.slots.get_mut(key.raw_index().0)?.take().inspect(|_| self.len -= 1)
    }

    /// Removes every value, and keeps the memory for the next function.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.len = 0;
    }

    /// Each key that has a value, with it.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> + Clone {
        self.slots
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((K::from_raw_index(RawIndex(index)), slot.as_ref()?)))
    }

    /// The values, in the order of their keys.
    pub fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.slots.iter().flatten()
    }
}

#[cold]
#[track_caller]
fn absent(key: impl fmt::Debug) -> ! {
    panic!("the table has nothing for {key:?}")
}

impl<K: Id, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline]
    #[track_caller]
    fn index(&self, key: K) -> &V {
        let Some(value) = self.get(key) else { absent(key) };
        value
    }
}

impl<K: Id, V> IndexMut<K> for SideTable<K, V> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, key: K) -> &mut V {
        let Some(value) = self.get_mut(key) else { absent(key) };
        value
    }
}

impl<K: Id, V> Extend<(K, V)> for SideTable<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| _ = self.insert(key, value));
    }
}

impl<K: Id, V> FromIterator<(K, V)> for SideTable<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut table = Self::new();
        table.extend(entries);
        table
    }
}

impl<K: Id, V: fmt::Debug> fmt::Debug for SideTable<K, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

/// A set of ids: a [`SideTable`] with no values.
#[derive(Clone)]
#[doc(alias("EntitySet", "SmallPtrSet"))]
pub struct IdSet<K>(SideTable<K, ()>);

impl<K> Default for IdSet<K> {
    fn default() -> Self {
        Self(SideTable::default())
    }
}

impl<K: Id> IdSet<K> {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many ids it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has an id.
    #[inline]
    pub fn contains(&self, id: K) -> bool {
        self.0.contains_key(id)
    }

    /// Adds an id, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, id: K) -> bool {
        self.0.insert(id, ()).is_none()
    }

    /// Takes an id out, and returns whether it was there.
    #[inline]
    pub fn remove(&mut self, id: K) -> bool {
        self.0.remove(id).is_some()
    }

    /// Removes every id, and keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The ids, in their order.
    pub fn iter(&self) -> impl Iterator<Item = K> + Clone {
        self.0.iter().map(|(id, ())| id)
    }
}

impl<K: Id> Extend<K> for IdSet<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, ids: I) {
        self.0.extend(ids.into_iter().map(|id| (id, ())));
    }
}

impl<K: Id> FromIterator<K> for IdSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(ids: I) -> Self {
        Self(ids.into_iter().map(|id| (id, ())).collect())
    }
}

impl<K: Id> fmt::Debug for IdSet<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
