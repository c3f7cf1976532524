//! The kinds of metadata node and their fields. The rows are in `table`.

use super::release::LlvmRelease;

/// The tags of a kind, without `DW_TAG_`. `since` marks a tag that LLVM could spell before it let this kind have it.
macro_rules! tags {
    ($($word:ident $(since $release:literal)?),*) => {
        Tags::OneOf(&[$((
            Vocabulary::Tag.number(concat!("DW_TAG_", stringify!($word))),
            tags!(@first $($release)?),
        )),*])
    };
    (@first) => { super::LlvmRelease::OLDEST };
    (@first $release:literal) => { super::LlvmRelease::of($release) };
}

macro_rules! nodes {
    (
        keys { $($listed_key:ident = $listed_name:literal,)* }
        $($kind:ident = $keyword:literal: $category:ident, $ownership:ident, $kind_since:literal,
            record($code:literal, $version:literal, $lengths:expr), $tags:expr => {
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
            $tags,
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
    /// Whether a copy of a function gets its own.
    pub ownership: Ownership,
    /// The first release that has it.
    pub since: LlvmRelease,
    /// Its layout in bitcode.
    pub record: RecordSpec,
    /// What its `tag` may be.
    pub tags: Tags,
    /// The first release that has it with all its fields.
    pub newest_field: LlvmRelease,
    /// In the order that LLVM prints them. A tuple and an expression have none.
    pub fields: &'static [FieldSpec],
    /// A bit for each of `fields` whose presence has a rule: it is required, or tied to another field.
    pub constrained: u64,
    /// For each key, its index in `fields`, or one past the end.
    indices: [u8; MdKey::ALL.len()],
}

/// What the `tag` of a kind of node may be.
#[derive(Clone, Copy, Debug)]
pub enum Tags {
    /// The kind has no `tag` field.
    Implied,
    /// Any but `DW_TAG_null`.
    Any,
    /// One of these, each with the first release that allows it.
    OneOf(&'static [(u32, LlvmRelease)]),
}

/// Whether a copy of a function gets a node of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// No: the node belongs to the compile unit.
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
    const fn new(
        ownership: Ownership,
        since: u32,
        record: RecordSpec,
        tags: Tags,
        fields: &'static [FieldSpec],
    ) -> Self {
        let mut indices = [fields.len() as u8; _];
        let mut constrained = 0;
        let mut newest = since;
        let mut index = 0;
        assert!(fields.len() <= u64::BITS as usize, "a set of fields is one word");
        while index < fields.len() {
            assert!(indices[fields[index].key as usize] == fields.len() as u8, "a kind lists a key once");
            indices[fields[index].key as usize] = index as u8;
            if !matches!(fields[index].absent, Absent::Zero | Absent::Number(_) | Absent::Unset) {
                constrained |= 1 << index;
            }
            if fields[index].since.number() > newest {
                newest = fields[index].since.number();
            }
            index += 1;
        }
        let has_tag_field = indices[MdKey::Tag as usize] < fields.len() as u8;
        assert!(has_tag_field != matches!(tags, Tags::Implied), "a kind that has a `tag` field lists its tags");
        Self {
            newest_field: LlvmRelease::of(newest),
            ownership,
            since: LlvmRelease::of(since),
            record,
            tags,
            fields,
            constrained,
            indices,
        }
    }

    /// The row of a kind.
    #[inline]
    pub const fn of(kind: MdKind) -> &'static Self {
        &table::NODES[kind as usize]
    }

    /// The field with this key, and its bit in a set of this kind's fields.
    #[inline]
    pub fn field(&self, key: MdKey) -> Option<(&'static FieldSpec, u64)> {
        let index = self.indices[key as usize];
        self.fields.get(usize::from(index)).map(|field| (field, 1 << index))
    }
}

/// A set of kinds of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    /// Every kind.
    pub const ALL: Self = Self::of(MdKind::ALL);
    /// The subclasses of LLVM's `DIType`.
    pub const TYPES: Self = Self::in_category(Category::Type);
    /// Those of `DIScope`, the types included.
    pub const SCOPES: Self = Self(Self::TYPES.0 | Self::in_category(Category::Scope).0);
    /// Subprograms and lexical blocks.
    pub const LOCAL_SCOPES: Self = table::LOCAL_SCOPES;
    /// Macros and the files that define them.
    pub const MACROS: Self = Self::of(&[MdKind::Macro, MdKind::MacroFile]);

    /// The set of these kinds.
    pub const fn of(kinds: &[MdKind]) -> Self {
        Self(0).and(kinds)
    }

    /// The set with these kinds added.
    pub const fn and(mut self, mut kinds: &[MdKind]) -> Self {
        while let [kind, rest @ ..] = kinds {
            self.0 |= 1 << *kind as u32;
            kinds = rest;
        }
        self
    }

    /// The set without the kinds of another.
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    const fn in_category(category: Category) -> Self {
        let mut bits = 0;
        let mut index = 0;
        while index < table::CATEGORIES.len() {
            bits |= ((table::CATEGORIES[index] as u8 == category as u8) as u64) << index;
            index += 1;
        }
        Self(bits)
    }

    /// Whether it has this kind.
    #[inline]
    pub fn contains(self, kind: MdKind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }

    /// Its kinds, in the order of the table.
    pub fn iter(self) -> impl Iterator<Item = MdKind> {
        MdKind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}
