//! A fact that most rows lack, at no cost while all of them do.

#[derive(Clone, Debug)]
pub(crate) struct SideTable<T>(Vec<Option<T>>);

impl<T> Default for SideTable<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> SideTable<T> {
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
            self.0.resize(index + 1, None);
        }
        self.0[index] = value;
    }

    #[inline]
    pub fn map(&self, mut change: impl FnMut(T) -> T) -> Self {
        Self(self.0.iter().map(|value| value.map(&mut change)).collect())
    }

    pub fn take_exact(&mut self) -> Self {
        Self(super::take_exact(&mut self.0))
    }
}
