//! Maps keyed by ids, which mostly come in runs.

use ir_core::MdId;
use smallvec::SmallVec;

/// Entries in a page.
const PAGE: usize = 64;
/// Pages in a directory.
const DIRECTORY: usize = 32;
/// The most entries that are worth reserving for a map that may get only a few.
pub(crate) const MAX_DENSE: usize = 2048;
/// The index of a page or a directory that is not allocated. It is past the end of any table.
const ABSENT: u32 = u32::MAX;

/// From the index of an id to a `V`, with no hashing. Beyond its entries, it takes a word for each 2,048 indices.
#[derive(Clone, Debug)]
pub(crate) struct IdMap<V> {
    /// The lowest indices, as far as they were reserved.
    dense: SmallVec<[Option<V>; 4]>,
    /// The others. Most maps have none, and stay small to move.
    sparse: Option<Box<Pages<V>>>,
}

/// A page table of three levels.
#[derive(Clone, Debug)]
struct Pages<V> {
    pages: Vec<[Option<V>; PAGE]>,
    /// Indices into `pages`.
    directories: Vec<[u32; DIRECTORY]>,
    /// Indices into `directories`.
    root: Vec<u32>,
}

impl<V> Default for IdMap<V> {
    fn default() -> Self {
        Self { dense: SmallVec::new(), sparse: None }
    }
}

impl<V: Copy> IdMap<V> {
    /// Readies a map that has no entries for most indices below `len`.
    #[inline]
    pub fn reserve(&mut self, len: usize) {
        if self.dense.is_empty() && self.sparse.is_none() {
            self.dense = SmallVec::from_elem(None, len);
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<V> {
        match self.dense.get(index) {
            Some(entry) => *entry,
            None => self.sparse.as_ref()?.get(index),
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, index: usize, value: V) {
        match self.dense.get_mut(index) {
            Some(entry) => *entry = Some(value),
            None => self.insert_sparse(index, value),
        }
    }

    #[inline(never)]
    fn insert_sparse(&mut self, index: usize, value: V) {
        let empty = || Box::new(Pages { pages: Vec::new(), directories: Vec::new(), root: Vec::new() });
        self.sparse.get_or_insert_with(empty).insert(index, value);
    }

    /// In the order of their indices.
    pub fn values(&self) -> impl Iterator<Item = V> + '_ {
        let sparse = self.sparse.iter().flat_map(|sparse| sparse.iter()).map(|(_, value)| value);
        self.dense.iter().flatten().copied().chain(sparse)
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Changes each entry, or removes it.
    #[inline]
    pub fn revise(&mut self, mut change: impl FnMut(V) -> Option<V>) {
        let sparse = self.sparse.as_mut().map_or(&mut [][..], |sparse| sparse.pages.as_flattened_mut());
        for entries in [&mut self.dense[..], sparse] {
            entries.iter_mut().for_each(|entry| *entry = entry.and_then(&mut change));
        }
    }
}

impl<V: Copy> Pages<V> {
    #[inline(always)]
    fn get(&self, index: usize) -> Option<V> {
        let directory = self.directories.get(*self.root.get(index / (PAGE * DIRECTORY))? as usize)?;
        self.pages.get(directory[index / PAGE % DIRECTORY] as usize)?[index % PAGE]
    }

    fn iter(&self) -> impl Iterator<Item = (usize, V)> + '_ {
        let directories = self
            .root
            .iter()
            .enumerate()
            .filter_map(|(at, &directory)| Some((at * DIRECTORY, self.directories.get(directory as usize)?)));
        let pages = directories.flat_map(|(first, directory)| (first..).zip(directory));
        let pages = pages.filter_map(|(at, &page)| Some((at * PAGE, self.pages.get(page as usize)?)));
        pages.flat_map(|(first, page)| (first..).zip(page)).filter_map(|(index, entry)| Some((index, (*entry)?)))
    }

    #[inline(always)]
    fn insert(&mut self, index: usize, value: V) {
        let in_root = index / (PAGE * DIRECTORY);
        if in_root >= self.root.len() {
            self.root.resize(in_root + 1, ABSENT);
        }
        let directory = get_or_add(&mut self.directories, &mut self.root[in_root], ABSENT);
        get_or_add(&mut self.pages, &mut directory[index / PAGE % DIRECTORY], None)[index % PAGE] = Some(value);
    }
}

#[inline]
fn get_or_add<'t, T: Copy, const N: usize>(table: &'t mut Vec<[T; N]>, index: &mut u32, empty: T) -> &'t mut [T; N] {
    if *index == ABSENT {
        *index = table.len() as u32;
        table.push([empty; N]);
    }
    &mut table[*index as usize]
}

/// What each metadata node became.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeMap(IdMap<MdId>);

impl NodeMap {
    #[inline(always)]
    pub fn get(&self, old: MdId) -> Option<MdId> {
        self.0.get(old.index())
    }

    #[inline]
    pub fn insert(&mut self, old: MdId, new: MdId) {
        self.0.insert(old.index(), new);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.sparse.is_none()
    }

    /// Each old node and its new one, in the order of the old.
    pub fn iter(&self) -> impl Iterator<Item = (MdId, MdId)> + '_ {
        self.0.sparse.iter().flat_map(|sparse| sparse.iter()).map(|(old, new)| (MdId::from_index(old), new))
    }
}

impl Extend<(MdId, MdId)> for NodeMap {
    fn extend<I: IntoIterator<Item = (MdId, MdId)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(old, new)| self.insert(old, new));
    }
}

impl FromIterator<(MdId, MdId)> for NodeMap {
    fn from_iter<I: IntoIterator<Item = (MdId, MdId)>>(pairs: I) -> Self {
        let mut map = Self::default();
        map.extend(pairs);
        map
    }
}
