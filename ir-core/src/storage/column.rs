//! An optional value for each row of a table. It takes no memory past the last row that has a value.

#[derive(Clone, Debug)]
pub(crate) struct Column<T>(Vec<Option<T>>);

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Column<T> {
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        self.0.get(index).copied().flatten()
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: Option<T>) {
        if index >= self.0.len() {
            if value.is_none() {
                return;
            }
            self.0.resize(index, None);
            return self.0.push(value);
        }
        self.0[index] = value;
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        self.0.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?)))
    }

    pub fn take_exact(&mut self) -> Self {
        Self(super::take_exact(&mut self.0))
    }
}

impl<T: Copy + PartialEq> Column<T> {
    /// A mapped copy. Most values repeat, so recent answers are cached by the low bits of `index`. `None` goes through
    /// the cache too, since a branch on whether a row has a value would often be mispredicted.
    #[inline]
    pub fn map(&self, index: impl Fn(T) -> usize, mut change: impl FnMut(T) -> T) -> Self {
        const RECENT: usize = 64;
        if self.0.is_empty() {
            return Self::default();
        }
        let (mut copy, mut recent) = (self.0.clone(), [(None, None); RECENT]);
        for value in &mut copy {
            let known = &mut recent[value.map_or(0, |value| index(value) + 1) % RECENT];
            if known.0 != *value {
                *known = (*value, value.map(&mut change));
            }
            *value = known.1;
        }
        Self(copy)
    }
}
