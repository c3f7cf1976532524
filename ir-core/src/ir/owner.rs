//! Catching an id of another function, in debug builds.
//!
//! A local id (of a parameter, a block, an instruction, a record or a metadata operand) is an index into its body, so
//! it is usually valid in other bodies too. A debug build therefore keeps the id's *owner*, the low 8 bits of its
//! function's index, in the top bits of the id, and a body checks the owner of each id that it is given.
//!
//! Comparing, ordering and hashing ignore those bits, so debug and release builds have the same sizes and the same
//! output. A copy of a module keeps the indices of its functions, and so the owners. An id has no owner, and passes
//! every check, if it was rebuilt from a bare index or if its index leaves no room.

use std::fmt::Debug;
use std::num::NonZeroU32;

use super::value::FunctionId;
use crate::storage::order::Slot;

const IS_CHECKED: bool = cfg!(debug_assertions);
/// The bit that says that a word has an owner. [`MAX_IDS`](super::MAX_IDS) keeps it free.
const HAS_OWNER: u32 = 1 << 31;
const OWNER_SHIFT: u32 = 23;
const PAYLOAD: u32 = (1 << OWNER_SHIFT) - 1;

/// The function that a body or a local id belongs to, as the top bits of a [`Word`]. The default is no owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Owner(u32);

/// The 32 bits of a local id or a `Value`.
#[derive(Clone, Copy)]
#[cfg_attr(not(debug_assertions), derive(PartialEq, Eq, PartialOrd, Ord, Hash))]
pub(crate) struct Word(pub(super) NonZeroU32);

/// An id that means something in one function only.
pub(crate) trait LocalId: Copy + Debug {
    fn index_and_owner(self) -> (usize, Owner);
}

impl Owner {
    #[inline]
    pub fn of(function: FunctionId) -> Self {
        if IS_CHECKED { Self(HAS_OWNER | (function.index() as u32) << OWNER_SHIFT) } else { Self(0) }
    }

    /// False only for an id that is known to belong to another function.
    #[inline(always)]
    pub fn may_own(self, id: impl LocalId) -> bool {
        let (_, owner) = id.index_and_owner();
        !IS_CHECKED || owner.0 == self.0 || owner.0 == 0 || self.0 == 0
    }

    #[inline(always)]
    #[track_caller]
    pub fn check(self, id: impl LocalId) {
        debug_assert!(self.may_own(id), "{id:?} belongs to another function");
    }

    /// The index of an id, once it is checked.
    #[inline(always)]
    #[track_caller]
    pub fn index(self, id: impl LocalId) -> usize {
        self.check(id);
        id.index_and_owner().0
    }

    /// The row of an id, once it is checked.
    #[inline(always)]
    #[track_caller]
    pub fn slot(self, id: impl LocalId) -> Slot {
        Slot::new(self.index(id))
    }
}

impl Word {
    /// The bits, less the owner.
    #[inline(always)]
    pub const fn get(self) -> u32 {
        let bits = self.0.get();
        if IS_CHECKED && bits >= HAS_OWNER { bits & PAYLOAD } else { bits }
    }

    #[inline(always)]
    pub const fn owner(self) -> Owner {
        let bits = self.0.get();
        Owner(if IS_CHECKED && bits >= HAS_OWNER { bits & !PAYLOAD } else { 0 })
    }

    #[inline(always)]
    pub const fn owned_by(self, owner: Owner) -> Self {
        if IS_CHECKED && self.get() <= PAYLOAD {
            return Self(NonZeroU32::new(self.get() | owner.0).expect("no payload is zero"));
        }
        self
    }
}

#[cfg(debug_assertions)]
mod ignoring_the_owner {
    use std::cmp::Ordering;
    use std::hash::{Hash, Hasher};

    use super::Word;

    impl PartialEq for Word {
        #[inline(always)]
        fn eq(&self, other: &Self) -> bool {
            self.get() == other.get()
        }
    }

    impl Eq for Word {}

    impl PartialOrd for Word {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    impl Ord for Word {
        fn cmp(&self, other: &Self) -> Ordering {
            self.get().cmp(&other.get())
        }
    }

    impl Hash for Word {
        fn hash<H: Hasher>(&self, state: &mut H) {
            state.write_u32(self.get());
        }
    }
}
