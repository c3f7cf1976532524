//! Direct-mapped caches in front of the module's interners. Most names, small constants and short lists were seen a
//! moment ago. A hit takes one comparison, where an interner hashes the item and follows two pointers.

use super::Parser;
use crate::ir::{AttachmentsId, AttrListId, AttrSetId, Symbol, TypeId, Value};

const SLOT_BITS: u32 = 10;

type CacheKey = [u64; 2];

/// Each key maps to one slot, and evicts the previous entry of that slot.
pub(super) struct Recent<T>(Box<[Option<(CacheKey, T)>; 1 << SLOT_BITS]>);

impl<T: Copy> Default for Recent<T> {
    fn default() -> Self {
        Self(Box::new([None; 1 << SLOT_BITS]))
    }
}

impl<T: Copy> Recent<T> {
    /// The cached id for `key`, which must determine the id. `intern` runs on a miss, and when there is no key.
    #[inline(always)]
    pub fn get_or(&mut self, key: Option<CacheKey>, intern: impl FnOnce() -> T) -> T {
        let Some(key @ [low, high]) = key else { return intern() };
        let mixed = (low ^ high.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        match &mut self.0[(mixed >> (u64::BITS - SLOT_BITS)) as usize] {
            Some((known, id)) if known[0] == low && known[1] == high => *id,
            slot => {
                let id = intern();
                *slot = Some((key, id));
                id
            }
        }
    }
}

/// Packs a list into a key, if each item has a code of at most `bits` bits and they all fit. No code may be 0.
#[inline(always)]
pub(super) fn packed<T>(items: &[T], bits: u32, code: impl Fn(&T) -> Option<u64>) -> Option<CacheKey> {
    if items.len() > (u128::BITS / bits) as usize {
        return None;
    }
    let push =
        |key: u128, item| Some(key << bits | u128::from(code(item).filter(|code| code.unbounded_shr(bits) == 0)?));
    items.iter().try_fold(0, push).map(|key| [key as u64, (key >> 64) as u64])
}

#[derive(Default)]
pub(super) struct Recents {
    symbols: Recent<Symbol>,
    pub integers: Recent<Value>,
    pub attachments: Recent<AttachmentsId>,
    pub attr_sets: Recent<AttrSetId>,
    pub attr_lists: Recent<AttrListId>,
    pub composites: Recent<TypeId>,
}

impl Parser<'_> {
    /// Interns `text[start..end]`, which must not be empty or hold a zero byte.
    #[inline]
    pub(super) fn word_symbol(&mut self, start: usize, end: usize) -> Symbol {
        let block = self.text[start..].first_chunk::<16>().filter(|_| end - start <= 16);
        let word = block.map(|block| u128::from_le_bytes(*block) << (8 * (16 - (end - start))));
        let key = word.map(|word| [(word >> 64) as u64, word as u64]);
        self.recent.symbols.get_or(key, || self.module.intern_symbol(&self.text[start..end]))
    }
}
