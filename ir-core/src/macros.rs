//! Declarations that repeat: ids, keyword enums and sets of flags.

/// A 32-bit index with a niche. The second form stores it in a wrapper of `NonZeroU32`, which `$wrap` makes.
macro_rules! id_type {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident;)*) => {$(
        id_type!($(#[$doc])* $vis struct $name(std::num::NonZeroU32) by std::convert::identity);
    )*};
    ($(#[$doc:meta])* $vis:vis struct $name:ident($bits:ty) by $wrap:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name($bits);

        impl $name {
            #[inline]
            pub(crate) const fn new(index: usize) -> Self {
                assert!(index < $crate::ir::MAX_IDS, concat!("too many of `", stringify!($name), "`"));
                Self($wrap(std::num::NonZeroU32::MIN.saturating_add(index as u32)))
            }

            /// A small number that no other id of this kind has in its function or module.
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

        table_key!($name);
    };
}

/// Lets an id that has `new` and `index` be the key of a side table.
macro_rules! table_key {
    ($name:ident) => {
        impl $crate::storage::side_table::Dense for $name {
            #[inline]
            fn raw_index(self) -> $crate::storage::side_table::RawIndex {
                $crate::storage::side_table::RawIndex(self.index())
            }

            #[inline]
            fn from_raw_index(index: $crate::storage::side_table::RawIndex) -> Self {
                Self::new(index.0)
            }
        }
    };
}

/// An enum whose variants are keywords of LLVM's text. It names nothing else in the crate, so `spec` can use it.
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $keyword:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$variant_meta])* $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// Its name: as LLVM's text spells it, where that has a word for it.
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
    };
}

/// `Field` for enums from `keywords!`. Snapshots store the keywords.
macro_rules! keyword_field {
    ($($name:ident),*) => {$(
        plain_field!($name, $crate::traits::Shape::Enum(&const {
            let mut variants: [(&str, &[(&str, $crate::traits::Shape)]); $name::ALL.len()] = [("", &[]); _];
            let mut index = 0;
            while index < variants.len() {
                variants[index].0 = $name::ALL[index].keyword();
                index += 1;
            }
            variants
        }),
        |value| $crate::traits::Data::Variant(*value as usize, Vec::new()),
        $crate::traits::Data::Variant(index, _) => Self::ALL.get(index).copied());
    )*};
}

/// A `keywords!` enum that can be a field.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident $variants:tt) => {
        keywords! { $(#[$meta])* pub enum $name $variants }
        keyword_field!($name);
    };
}

/// A set of flags, whose bits and width are private. One that stands for several bits comes before them.
macro_rules! flag_set {
    ($(#[$meta:meta])* pub struct $name:ident: $bits:ty { $($(#[$doc:meta])* $flag:ident = $value:literal;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name($bits);

        impl $name {
            $($(#[$doc])* pub const $flag: Self = Self($value);)*

            /// No flag.
            #[inline]
            pub const fn empty() -> Self { Self(0) }

            /// Whether it has no flag.
            #[inline]
            pub const fn is_empty(self) -> bool { self.0 == 0 }

            /// Whether it has every flag of `other`.
            #[inline]
            pub const fn contains(self, other: Self) -> bool { self.0 & other.0 == other.0 }

            /// Whether it has any flag of `other`.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool { self.0 & other.0 != 0 }

            /// The flags of either, as `|` gives them.
            #[inline]
            #[must_use]
            pub const fn union(self, other: Self) -> Self { Self(self.0 | other.0) }

            /// The flags of both, as `&` gives them.
            #[inline]
            #[must_use]
            pub const fn intersection(self, other: Self) -> Self { Self(self.0 & other.0) }

            /// Without the flags of `other` and those that include one of them, as `-` gives it.
            #[inline]
            #[must_use]
            pub const fn difference(self, other: Self) -> Self { Self(self.0 & !other.0).whole_flags() }

            /// Adds the flags of `other`.
            #[inline]
            pub const fn insert(&mut self, other: Self) { *self = self.union(other) }

            /// Takes out the flags of `other`, and those that include one of them.
            #[inline]
            pub const fn remove(&mut self, other: Self) { *self = self.difference(other) }

            /// [`insert`](Self::insert) if `present`, else [`remove`](Self::remove).
            #[inline]
            pub const fn set(&mut self, other: Self, present: bool) {
                if present { self.insert(other) } else { self.remove(other) }
            }

            /// Without the bits that are only a part of a flag, which no text can spell.
            #[inline]
            const fn whole_flags(self) -> Self {
                Self($((if self.contains(Self::$flag) { $value } else { 0 }))|*)
            }
        }

        flag_set!(@operator $name, union, BitOr::bitor, BitOrAssign::bitor_assign);
        flag_set!(@operator $name, intersection, BitAnd::bitand, BitAndAssign::bitand_assign);
        flag_set!(@operator $name, difference, Sub::sub, SubAssign::sub_assign);

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (mut shown, mut names) = (Self::empty(), Vec::new());
                for (name, flag) in [$((stringify!($flag), Self::$flag)),*] {
                    if self.contains(flag) && !shown.contains(flag) {
                        shown |= flag;
                        names.push(name);
                    }
                }
                write!(formatter, concat!(stringify!($name), "({})"), names.join(" | "))
            }
        }
    };
    (@operator $name:ident, $method:ident, $operator:ident::$apply:ident, $in_place:ident::$assign:ident) => {
        impl std::ops::$operator for $name {
            type Output = Self;

            #[inline]
            fn $apply(self, other: Self) -> Self { self.$method(other) }
        }

        impl std::ops::$in_place for $name {
            #[inline]
            fn $assign(&mut self, other: Self) { *self = self.$method(other) }
        }
    };
}

/// A `flag_set!` whose flags are keywords of LLVM's text. The printer prefers the earlier ones.
macro_rules! keyword_flags {
    ($(#[$meta:meta])* pub struct $name:ident: $bits:ty { $($flag:ident = $value:literal, $keyword:literal;)* }) => {
        flag_set! {
            $(#[$meta])*
            pub struct $name: $bits { $(#[doc = concat!("`", $keyword, "`")] $flag = $value;)* }
        }

        impl $name {
            pub(crate) const KEYWORDS: &'static [(&'static str, u32)] = &[$(($keyword, $value)),*];

            #[inline]
            pub(crate) const fn bits(self) -> $bits { self.0 }

            /// The set with these bits, if whole flags account for them all.
            #[inline]
            pub(crate) const fn from_bits(bits: $bits) -> Option<Self> {
                if Self(bits).whole_flags().0 == bits { Some(Self(bits)) } else { None }
            }
        }

        plain_field!($name, $crate::traits::Shape::Flags(Self::KEYWORDS),
            |value| $crate::traits::Data::Int(value.bits().into()),
            $crate::traits::Data::Int(bits) => Self::from_bits(bits.try_into().ok()?));
    };
}

/// `Field` for a type that holds no id.
macro_rules! plain_field {
    ($ty:ty, $shape:expr, |$value:ident| $to_data:expr, $pattern:pat => $from_data:expr) => {
        #[diagnostic::do_not_recommend]
        impl $crate::traits::Field for $ty {
            const SHAPE: $crate::traits::Shape = $shape;

            #[inline]
            fn remap<M: $crate::traits::Mapper + ?Sized>(&self, _: &mut M) -> Self {
                Clone::clone(self)
            }

            #[inline]
            fn to_data(&self) -> $crate::traits::Data {
                let $value = self;
                $to_data
            }

            #[inline]
            fn from_data(data: $crate::traits::Data) -> Option<Self> {
                match data {
                    $pattern => $from_data,
                    _ => None,
                }
            }
        }
    };
}

/// The four traversals of a `Field` that is made of other fields. Each `part` names one, in order, in terms of `self`.
macro_rules! traverse_parts {
    ($self:ident => $($part:expr),*) => {
        fn visit(&$self, visitor: &mut impl FnMut($crate::traits::Reference)) {
            $($part.visit(visitor);)*
        }

        fn visit_mut(&mut $self, visitor: &mut impl FnMut($crate::traits::ReferenceMut<'_>)) {
            $($part.visit_mut(visitor);)*
        }

        fn nth(&$self, role: $crate::traits::Role, skip: &mut usize) -> Option<$crate::traits::Reference> {
            None$(.or_else(|| $part.nth(role, skip)))*
        }

        fn nth_mut(&mut $self, role: $crate::traits::Role, skip: &mut usize) -> Option<$crate::traits::ReferenceMut<'_>> {
            None$(.or_else(|| $part.nth_mut(role, skip)))*
        }
    };
}

/// Methods of a `Mapper` that pass the question on to another mapper, which `inner` names in terms of `self`.
macro_rules! forward_mapper {
    ($self:ident => $inner:expr; $($method:ident: $id:ty),*) => {$(
        #[inline]
        fn $method(&mut $self, id: $id) -> $id {
            $inner.$method(id)
        }
    )*};
}

/// Evaluates `$body` with `$F` as the `rustc_apfloat` type of a `FloatKind`. `ppc_fp128` gives what follows `else`.
/// Without that it gives `None`, since its arithmetic depends on the run-time library.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!($kind, $F => $body, else None)
    };
    ($kind:expr, $F:ident => $body:expr, else $pair:expr) => {
        with_format!($kind, $F, $body, $pair, Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $F:ident, $body:expr, $pair:expr, $($variant:ident $format:ident),*) => {
        match $kind {
            $($crate::ir::FloatKind::$variant => {
                type $F = rustc_apfloat::ieee::$format;
                $body
            })*
            $crate::ir::FloatKind::PpcFp128 => $pair,
        }
    };
}

/// `Linked` for table rows that have a field `link`.
macro_rules! linked {
    ($($row:ty),*) => {$(
        impl $crate::storage::order::Linked for $row {
            #[inline]
            fn link(&self) -> Link {
                self.link
            }

            #[inline]
            fn link_mut(&mut self) -> &mut Link {
                &mut self.link
            }
        }
    )*};
}

/// Returns a fault, with a formatted message, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::traits::TypeError::new(format!($($message)+)));
        }
    };
}

/// The view of a struct that has the fields of a `CallBase`.
macro_rules! call_site_of {
    (mut $call:expr) => {{
        let Self { calling_conv, function_type, callee, args, attrs, bundles, .. } = $call;
        $crate::inst::CallSiteMut { calling_conv, function_type, callee, args, attrs, bundles }
    }};
    ($call:expr) => {{
        let &Self { calling_conv, function_type, callee, ref args, attrs, ref bundles, .. } = $call;
        $crate::inst::CallSite { calling_conv, function_type, callee, args, attrs, bundles }
    }};
}
