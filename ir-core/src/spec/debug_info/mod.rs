//! The kinds of metadata node and their fields. The rows are in `table`.

use super::release::LlvmRelease;

macro_rules! nodes {
    (
        keys { $($listed_key:ident = $listed_name:literal,)* }
        $($kind:ident = $keyword:literal: $category:ident, $ownership:ident, $kind_since:literal,
            record($code:literal, $version:literal, $lengths:expr) {
            $($key:ident $(= $name:literal)?: $ty:expr, $absent:expr, $printed:expr, $since:literal, $slot:expr;)*
        })*
    ) => {
        keywords! {
            /// Which kind of node: a plain tuple, `!{...}`, or one of the debug-info nodes.
            pub enum MdKind { $($kind = $keyword,)* }
        }

        keywords! {
            /// The name of a field of a debug-info node.
            pub enum MdKey { $($listed_key = $listed_name,)* $($($($key = $name,)?)*)* }
        }

        pub(super) const CATEGORIES: [Category; MdKind::ALL.len()] = [$(Category::$category),*];

        pub(super) static NODES: [NodeSpec; MdKind::ALL.len()] = [$(NodeSpec::new(
            Ownership::$ownership,
            $kind_since,
            super::RecordSpec { code: $code, version: $version, lengths: &$lengths },
            &[$(FieldSpec {
                key: MdKey::$key,
                ty: $ty,
                absent: $absent,
                printed: $printed,
                since: super::LlvmRelease::of($since),
                slot: $slot,
            },)*],
        ),)*];
    };
}

mod field;
mod record;
mod table;

pub use field::{Absent, FieldSpec, FieldType, Printed};
pub use record::{RecordSpec, Slot};
pub use table::{MdKey, MdKind};

/// A kind of node.
#[derive(Debug)]
pub struct NodeSpec {
    pub ownership: Ownership,
    /// The first release that has it.
    pub since: LlvmRelease,
    pub record: RecordSpec,
    /// The first release that has it with all its fields.
    pub newest_field: LlvmRelease,
    /// In the order that LLVM prints them. A tuple and an expression have none.
    pub fields: &'static [FieldSpec],
    /// A bit for each of `fields` that has a rule about being there or not.
    pub constrained: u64,
    /// For each key, its index in `fields`, or one past the end.
    places: [u8; MdKey::ALL.len()],
}

/// Whether a copy of a function gets a node of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// No: it belongs to the compile unit.
    Shared,
    /// If it is the subprogram of the function that is copied.
    IfCopied,
    /// If it gets a scope of its own.
    WithScope,
    /// If it is distinct, or leads to a node that is copied.
    Owned,
}

#[derive(Clone, Copy)]
enum Category {
    /// A type, which is a scope too.
    Type,
    Scope,
    Other,
}

impl NodeSpec {
    const fn new(ownership: Ownership, since: u32, record: RecordSpec, fields: &'static [FieldSpec]) -> Self {
        let (mut places, mut constrained, mut index) = ([fields.len() as u8; _], 0, 0);
        let mut newest = since;
        assert!(fields.len() <= u64::BITS as usize, "a set of fields is one word");
        while index < fields.len() {
            assert!(places[fields[index].key as usize] == fields.len() as u8, "a kind lists a key once");
            places[fields[index].key as usize] = index as u8;
            if !matches!(fields[index].absent, Absent::Zero | Absent::Number(_) | Absent::Unset) {
                constrained |= 1 << index;
            }
            if fields[index].since.number() > newest {
                newest = fields[index].since.number();
            }
            index += 1;
        }
        Self {
            newest_field: LlvmRelease::of(newest),
            ownership,
            since: LlvmRelease::of(since),
            record,
            fields,
            constrained,
            places,
        }
    }

    #[inline]
    pub const fn of(kind: MdKind) -> &'static Self {
        &table::NODES[kind as usize]
    }

    /// The field with this key, and its bit in a set of this kind's fields.
    #[inline]
    pub fn field(&self, key: MdKey) -> Option<(&'static FieldSpec, u64)> {
        let place = self.places[key as usize];
        self.fields.get(usize::from(place)).map(|field| (field, 1 << place))
    }
}

/// A set of kinds of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const ALL: Self = Self::of(MdKind::ALL);
    pub const TYPES: Self = Self::in_category(Category::Type);
    pub const SCOPES: Self = Self(Self::TYPES.0 | Self::in_category(Category::Scope).0);
    pub const LOCAL_SCOPES: Self = table::LOCAL_SCOPES;

    const fn of(kinds: &[MdKind]) -> Self {
        Self(0).and(kinds)
    }

    const fn and(mut self, mut kinds: &[MdKind]) -> Self {
        while let [kind, rest @ ..] = kinds {
            (self.0, kinds) = (self.0 | 1 << *kind as u32, rest);
        }
        self
    }

    const fn in_category(category: Category) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < table::CATEGORIES.len() {
            bits |= ((table::CATEGORIES[index] as u8 == category as u8) as u64) << index;
            index += 1;
        }
        Self(bits)
    }

    #[inline]
    pub fn contains(self, kind: MdKind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = MdKind> {
        MdKind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}
