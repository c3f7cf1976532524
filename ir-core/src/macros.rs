//! Declarations that repeat: ids, keyword enums and sets of keyword flags.

/// A 32-bit index with a niche.
macro_rules! id_type {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(std::num::NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) const fn new(index: usize) -> Self {
                assert!(index < $crate::ir::MAX_IDS, concat!("too many of `", stringify!($name), "`"));
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// A small number that no other id of its owner has, for indexing side tables.
            #[inline]
            pub const fn index(self) -> usize {
                (self.0.get() - 1) as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, concat!(stringify!($name), "({})"), self.index())
            }
        }
    )*};
}

/// An enum whose variants are keywords of LLVM's text. Snapshots store the keywords.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $keyword:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$variant_meta])* $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// How LLVM's text spells it.
            #[inline]
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $keyword,)* }
            }

            /// The inverse of [`keyword`](Self::keyword).
            #[inline]
            pub fn from_keyword(keyword: impl AsRef<[u8]>) -> Option<Self> {
                #[allow(non_upper_case_globals)]
                mod bytes { $(pub const $variant: &[u8] = $keyword.as_bytes();)* }
                match keyword.as_ref() { $(bytes::$variant => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.keyword())
            }
        }

        plain_field!($name, $crate::Shape::Enum(&[$(($keyword, &[])),*]),
            |value| $crate::Data::Variant(*value as usize, Vec::new()),
            $crate::Data::Variant(index, _) => Self::ALL.get(index).copied());
    };
}

/// A set of keywords. One that stands for several bits comes before them, as the printer prefers it.
macro_rules! keyword_flags {
    ($(#[$meta:meta])* pub struct $name:ident: $bits:ty { $($flag:ident = $value:literal, $keyword:literal;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name($bits);

        bitflags::bitflags! {
            impl $name: $bits { $(#[doc = concat!("`", $keyword, "`")] const $flag = $value;)* }
        }

        impl $name {
            pub(crate) const KEYWORDS: &'static [(&'static str, u32)] = &[$(($keyword, $value)),*];
        }

        plain_field!($name, $crate::Shape::Flags(Self::KEYWORDS),
            |value| $crate::Data::Int(value.bits().into()),
            $crate::Data::Int(bits) => Self::from_bits(bits.try_into().ok()?));
    };
}

/// `Field` for a type that holds no id.
macro_rules! plain_field {
    ($ty:ty, $shape:expr, |$value:ident| $to_data:expr, $pattern:pat => $from_data:expr) => {
        #[diagnostic::do_not_recommend]
        impl $crate::Field for $ty {
            const SHAPE: $crate::Shape = $shape;

            #[inline]
            fn remap<M: $crate::Mapper + ?Sized>(&self, _: &mut M) -> Self {
                Clone::clone(self)
            }

            #[inline]
            fn to_data(&self) -> $crate::Data {
                let $value = self;
                $to_data
            }

            #[inline]
            fn from_data(data: $crate::Data) -> Option<Self> {
                match data {
                    $pattern => $from_data,
                    _ => None,
                }
            }
        }
    };
}
