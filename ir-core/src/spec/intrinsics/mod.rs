//! Intrinsics. LLVM's own facts are generated; the other files here add what it keeps in code.

mod accesses;
mod frame;
mod history;
mod properties;
mod signature;

pub(crate) use accesses::{Accesses, BlockSource, Spacing};
pub use frame::target_intrinsic_needs_own_frame;
pub(crate) use history::{ADDRESS_OF_VARIABLE, ExtraArgument, OldForm, SIZED_BY_POINTEE, is_old_splice};
pub use properties::{CallerFrame, SEE_CALLER_FRAME, can_be_invoked, is_constrained};
pub(crate) use properties::{WhenUnused, is_of_gpu};
pub(crate) use signature::{Class, Pattern, Signature};

use std::cell::RefCell;

use hashbrown::HashMap;

use super::release::LlvmRelease;
use super::text_table::TextTable;

static TABLE: TextTable = TextTable(include_str!("../generated/intrinsics.txt"));
/// The rows that the newest release adds or changes.
static NEWER: TextTable = TextTable(include_str!("../generated/newer_intrinsics.txt"));

macro_rules! intrinsics {
    ($($variant:ident = $name:literal,)*) => {
        /// A target-independent intrinsic, whatever its types. Those of targets go by their names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[doc(alias = "IntrinsicID")]
        #[non_exhaustive]
        pub enum Intrinsic {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        /// Sorted by name.
        static ALL: &[(Intrinsic, &str)] = &[$((Intrinsic::$variant, $name)),*];
    };
}

include!("../generated/intrinsic.rs");

impl Intrinsic {
    /// Its name with no types, such as `llvm.memcpy`.
    #[doc(alias = "getBaseName")]
    pub fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    /// The inverse of [`name`](Self::name).
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        // The inliner asks for these at nearly every call.
        let markers = [Self::LifetimeStart, Self::LifetimeEnd];
        let search = || Some(ALL[ALL.binary_search_by_key(&name.as_ref(), |(_, own)| own.as_bytes()).ok()?].0);
        markers.into_iter().find(|marker| marker.name().as_bytes() == name.as_ref()).or_else(search)
    }
}

impl AsRef<str> for Intrinsic {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

impl std::fmt::Display for Intrinsic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Whether LLVM keeps a name for itself: that of an intrinsic, or of a list such as `llvm.used`.
#[inline]
pub fn is_reserved(name: &[u8]) -> bool {
    name.starts_with(b"llvm.")
}

/// Whether LLVM strips the intrinsic or the named metadata of this name along with debug info.
pub fn is_of_debug_info(name: &[u8]) -> bool {
    name.starts_with(b"llvm.dbg.")
}

/// The row of an intrinsic.
#[derive(Clone, Copy, Debug)]
pub struct IntrinsicInfo {
    /// `None` for one of a target.
    pub id: Option<Intrinsic>,
    signature: &'static str,
    attributes: &'static str,
    /// The first release that has the name, as far as is known; and for a changed signature, the first that has that.
    pub since: LlvmRelease,
    /// The signature and the attributes in the newest release, if either is another.
    newer: Option<[&'static str; 2]>,
}

impl IntrinsicInfo {
    /// The row for a name with no types.
    pub fn named(name: &[u8]) -> Option<Self> {
        let dot = memchr::memrchr(b'.', name).filter(|_| is_reserved(name))?;
        let last = str::from_utf8(&name[dot + 1..]).ok().filter(|last| !last.contains(':'))?;
        let row_in = |table: &TextTable| {
            let mut entries = table.get(&name[..dot])?.split(' ');
            let numbers = entries.find_map(|entry| entry.strip_prefix(last)?.strip_prefix(':'))?;
            let (signature, attributes) = numbers.split_once(':')?;
            Some([table.numbered("signature", signature), table.numbered("attributes", attributes)])
        };
        let id = Intrinsic::from_name(name);
        let ([signature, attributes], since, newer) = match (row_in(&TABLE), row_in(&NEWER)) {
            (Some(row), newer) => {
                (row, id.map_or(LlvmRelease::OLDEST, |id| LlvmRelease::of(id.first_release())), newer)
            }
            (None, newer) => (newer?, LlvmRelease::NEWEST, None),
        };
        Some(Self { id, signature, attributes, since, newer })
    }

    /// Its row in the newest release, if that differs.
    pub fn newer(self) -> Option<Self> {
        let [signature, attributes] = self.newer?;
        let since = if signature == self.signature { self.since } else { LlvmRelease::NEWEST };
        Some(Self { signature, attributes, since, newer: None, ..self })
    }

    /// The row for the name of a function: that of its longest prefix. Only an overloaded intrinsic may have a suffix.
    pub fn of_function(name: &[u8]) -> Option<Self> {
        // The modules of one program declare the same few, and a search takes several microseconds.
        const MAX_CACHED: usize = 256;
        const MAX_CACHED_NAME: usize = 128;
        thread_local! {
            static CACHE: RefCell<HashMap<Vec<u8>, Option<IntrinsicInfo>>> = RefCell::default();
        }
        CACHE.with_borrow_mut(|cache| {
            if let Some(&known) = cache.get(name) {
                return known;
            }
            let found = Self::search(name);
            if cache.len() < MAX_CACHED && name.len() <= MAX_CACHED_NAME {
                cache.insert(name.to_vec(), found);
            }
            found
        })
    }

    fn search(name: &[u8]) -> Option<Self> {
        // No name has more words, and a long one must not be searched once for each dot.
        const MAX_WORDS: usize = 24;
        let ends: Vec<usize> = memchr::memchr_iter(b'.', name).chain([name.len()]).take(MAX_WORDS).collect();
        let found = |&end: &usize| {
            let start = history::renamed(&name[..end]).map_or(&name[..end], |new| new.name().as_bytes());
            Some((end, Self::named(start)?))
        };
        let (end, info) = ends.iter().rev().find_map(found)?;
        (end == name.len()
            || info.signature.contains("any")
            || info.newer.is_some_and(|[newer, _]| newer.contains("any")))
        .then_some(info)
    }

    /// Its result and parameters.
    pub(crate) fn signature(self) -> Signature {
        Signature::parse(self.signature)
    }

    /// How many types its name takes.
    pub fn overloaded_types(self) -> usize {
        self.signature.split(' ').filter(|word| word.starts_with("any")).count()
    }

    /// The attributes of the function, of its result, then of each parameter. Each is a keyword and its numbers.
    pub fn attributes(self) -> impl Iterator<Item = impl Iterator<Item = (&'static str, Vec<i64>)>> {
        self.attributes.split(',').map(|set| set.split_whitespace().map(word_and_numbers))
    }
}

/// Splits `word:1:2`.
fn word_and_numbers(token: &str) -> (&str, Vec<i64>) {
    let mut parts = token.split(':');
    let word = parts.next().unwrap_or(token);
    (word, parts.map(|number| number.parse().expect("the table has a number here")).collect())
}
