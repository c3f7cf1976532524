//! The lists that instructions own.

use std::fmt;
use std::mem::needs_drop;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;
use thin_vec::ThinVec;

/// A list that holds up to `N` items without allocating.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct List<T, const N: usize = 4>(SmallVec<[T; N]>);

/// A list that takes one word, for fields that are nearly always empty.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ThinList<T>(ThinVec<T>);

impl<T, const N: usize> List<T, N> {
    /// A mapped copy. Faster than collecting, which matters to every clone: a short list is made in registers, with
    /// plain copies of its first item in the unused slots.
    #[inline(always)]
    pub(crate) fn mapped(&self, mut change: impl FnMut(&T) -> T, copy: impl Fn(&T) -> T) -> Self {
        match &self[..] {
            [] => Self::new(),
            items @ [first, ..] if items.len() <= N && !needs_drop::<T>() => {
                let buffer = std::array::from_fn(|index| items.get(index).map_or_else(|| copy(first), &mut change));
                Self(SmallVec::from_buf_and_len(buffer, items.len()))
            }
            _ => self.collected(change),
        }
    }

    #[inline(never)]
    fn collected(&self, change: impl FnMut(&T) -> T) -> Self {
        Self(SmallVec::from_vec(self.iter().map(change).collect()))
    }
}

macro_rules! list_api {
    ([$($parameters:tt)*] $list:ty) => {
        impl<$($parameters)*> $list {
            /// An empty list.
            #[inline]
            pub fn new() -> Self { Self(Default::default()) }
            /// Adds an item at the end.
            #[inline]
            pub fn push(&mut self, item: T) { self.0.push(item) }
            /// Adds an item at `index`, and shifts the rest.
            pub fn insert(&mut self, index: usize, item: T) { self.0.insert(index, item) }
            /// Takes out the item at `index`, and shifts the rest.
            pub fn remove(&mut self, index: usize) -> T { self.0.remove(index) }
            /// Keeps the items that `keep` accepts.
            pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) { self.0.retain(|item| keep(item)) }
        }

        impl<$($parameters)*> Default for $list {
            fn default() -> Self { Self::new() }
        }

        impl<$($parameters)*> Deref for $list {
            type Target = [T];
            #[inline]
            fn deref(&self) -> &[T] { &self.0 }
        }

        impl<$($parameters)*> DerefMut for $list {
            #[inline]
            fn deref_mut(&mut self) -> &mut [T] { &mut self.0 }
        }

        impl<$($parameters)*> fmt::Debug for $list where T: fmt::Debug {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result { self.0.fmt(formatter) }
        }

        impl<$($parameters)*> FromIterator<T> for $list {
            #[inline]
            fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self { Self(items.into_iter().collect()) }
        }

        impl<$($parameters)*> Extend<T> for $list {
            fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) { self.0.extend(items) }
        }

        impl<$($parameters)*> From<Vec<T>> for $list {
            fn from(items: Vec<T>) -> Self { items.into_iter().collect() }
        }

        impl<$($parameters)*, const LEN: usize> From<[T; LEN]> for $list {
            fn from(items: [T; LEN]) -> Self { items.into_iter().collect() }
        }

        impl<'a, $($parameters)*> IntoIterator for &'a $list {
            type Item = &'a T;
            type IntoIter = std::slice::Iter<'a, T>;
            fn into_iter(self) -> Self::IntoIter { self.iter() }
        }

        impl<'a, $($parameters)*> IntoIterator for &'a mut $list {
            type Item = &'a mut T;
            type IntoIter = std::slice::IterMut<'a, T>;
            fn into_iter(self) -> Self::IntoIter { self.iter_mut() }
        }
    };
}

list_api!([T, const N: usize] List<T, N>);
list_api!([T] ThinList<T>);
