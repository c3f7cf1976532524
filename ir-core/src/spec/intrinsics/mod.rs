//! Intrinsics. LLVM's own facts are generated; the other files here add what it keeps in code.

mod history;
mod properties;
mod signature;

pub use history::{ExtraArgument, OldForm};
pub use properties::{can_be_invoked, is_of_gpu};
pub use signature::{Class, Pattern, Signature};

use super::text_table::TextTable;

static TABLE: TextTable = TextTable(include_str!("../generated/intrinsics.txt"));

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
        Some(ALL[ALL.binary_search_by_key(&name.as_ref(), |(_, own)| own.as_bytes()).ok()?].0)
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
}

impl IntrinsicInfo {
    /// The row for a name with no types.
    pub fn named(name: &[u8]) -> Option<Self> {
        let dot = memchr::memrchr(b'.', name).filter(|_| is_reserved(name))?;
        let last = str::from_utf8(&name[dot + 1..]).ok().filter(|last| !last.contains(':'))?;
        let numbers =
            TABLE.get(&name[..dot])?.split(' ').find_map(|entry| entry.strip_prefix(last)?.strip_prefix(':'))?;
        let (signature, attributes) = numbers.split_once(':')?;
        Some(Self {
            id: Intrinsic::from_name(name),
            signature: TABLE.numbered("signature", signature),
            attributes: TABLE.numbered("attributes", attributes),
        })
    }

    /// The row for the name of a function: that of its longest start, which only an overloaded one may go on from.
    pub fn of_function(name: &[u8]) -> Option<Self> {
        // No name has more words, and a long one must not be searched once for each dot.
        const MAX_WORDS: usize = 24;
        let ends: Vec<usize> = memchr::memchr_iter(b'.', name).chain([name.len()]).take(MAX_WORDS).collect();
        let found = |&end: &usize| {
            let start = history::renamed(&name[..end]).map_or(&name[..end], |new| new.name().as_bytes());
            Some((end, Self::named(start)?))
        };
        let (end, info) = ends.iter().rev().find_map(found)?;
        (end == name.len() || info.signature.contains("any")).then_some(info)
    }

    pub fn signature(self) -> Signature {
        Signature::parse(self.signature)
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
