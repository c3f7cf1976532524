//! What the rows of `generated` expand to. Every method is generic or inline, so that none is compiled until it is
//! used.

pub(super) use super::draft::{Draft, DraftValue, ToValue, TypedNode};
pub(super) use super::read::{self, FromValue};
pub(super) use super::sets::{DILocalScope, DIScope, DIType};
pub(super) use crate::ir::{MdId, MdKey, MdKind, MdValue, Module, Name};

/// The type that a setter takes.
macro_rules! setter_type {
    (plain $ty:ty) => { $ty };
    (into $ty:ty) => { impl Into<$ty> };
    (text $ty:ty) => { impl AsRef<[u8]> };
    (list $ty:ty) => { impl IntoIterator<Item: Into<$ty>> };
    (slots $ty:ty) => { impl IntoIterator<Item = $ty> };
}

macro_rules! draft_value {
    (text $ty:ty, $given:ident) => {
        DraftValue::Text($given.as_ref().into())
    };
    (list $ty:ty, $given:ident) => {
        DraftValue::list::<$ty>($given)
    };
    (slots $ty:ty, $given:ident) => {
        DraftValue::list::<$ty>($given)
    };
    ($shape:ident $ty:ty, $given:ident) => {
        DraftValue::one::<$ty>($given)
    };
}

/// The type that a getter returns.
macro_rules! getter_type {
    (defaulted $ty:ty) => { $ty };
    (optional $ty:ty) => { Option<$ty> };
    (listed $ty:ty) => { Vec<$ty> };
}

/// The id of a node of some kinds. `$sets` are the wider ids that it converts to.
macro_rules! node_id {
    ($(#[$meta:meta])* $name:ident [$($set:ident)*], |$kind:ident| $fits:expr) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) MdId);

        impl $name {
            /// The node, if it is of this kind.
            #[inline]
            pub fn from_node(module: &Module, node: MdId) -> Option<Self> {
                let $kind = module.node(node).kind();
                $fits.then_some(Self(node))
            }

            /// The node, with no type.
            #[inline]
            pub fn id(self) -> MdId {
                self.0
            }
        }

        impl ToValue for $name {
            #[inline]
            fn to_value(self) -> MdValue {
                MdValue::Node(self.0)
            }
        }

        impl FromValue<'_> for $name {
            #[inline]
            fn from_value(module: &Module, value: MdValue) -> Option<Self> {
                Self::from_node(module, value.as_node()?)
            }
        }

        node_id!(@from $name, |id| MdId = id, Option<MdId> = Some(id), MdValue = MdValue::Node(id)
            $(, $set = $set(id), Option<$set> = Some($set(id)))*);
    };
    (@from $name:ident, |$id:ident| $($target:ty = $converted:expr),*) => {$(
        impl From<$name> for $target {
            #[inline]
            fn from($name($id): $name) -> Self {
                $converted
            }
        }
    )*};
}

macro_rules! debug_nodes {
    ($($name:ident = $kind:ident $sets:tt new($($required:ident: $required_shape:ident($required_ty:ty)),*) {
        $($method:ident($key:ident, $text:literal): $shape:ident($given:ty) -> $reader:ident($found:ty);)*
    })*) => {$(
        node_id! {
            #[doc = concat!("A `!", stringify!($name), "`.")]
            $name $sets, |kind| (kind == MdKind::$kind)
        }

        impl TypedNode for $name {
            const KIND: MdKind = MdKind::$kind;

            #[inline]
            fn wrap(node: MdId) -> Self {
                Self(node)
            }
        }

        impl $name {
            /// A draft with the required fields.
            #[inline]
            #[allow(clippy::new_ret_no_self)]
            pub fn new($($required: setter_type!($required_shape $required_ty)),*) -> Draft<Self> {
                Draft::<Self>::empty()$(.$required($required))*
            }

            /// A draft with the fields that it has now, whose [`build`](Draft::build) changes this node for all that
            /// refer to it. That is how cycles are made.
            #[inline]
            pub fn edit(self, module: &Module) -> Draft<Self> {
                Draft::of(module.node(self.0))
            }

            $(
                #[doc = concat!("Its `", $text, "`.")]
                #[inline]
                pub fn $method(self, module: &Module) -> getter_type!($reader $found) {
                    read::$reader(module, self.0, MdKey::$key)
                }
            )*
        }

        #[allow(clippy::wrong_self_convention, reason = "they are the names of the fields")]
        impl Draft<$name> {$(
            #[doc = concat!("Sets `", $text, "`.")]
            #[inline]
            pub fn $method(self, value: setter_type!($shape $given)) -> Self {
                self.with(MdKey::$key, draft_value!($shape $given, value))
            }
        )*}
    )*};
}

macro_rules! debug_keywords {
    ($($form:ident $name:ident = $vocabulary:ident, $prefix:literal { $($word:ident = $number:literal, $text:literal;)* })*) => {$(
        /// The value of a field that takes these keywords.
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            $(#[doc = concat!("`", $prefix, $text, "`")] pub const $word: Self = Self($number);)*

            /// The value with this number, which need not have a keyword.
            #[inline]
            pub const fn from_number(number: u32) -> Self {
                Self(number)
            }

            /// Its number.
            #[inline]
            pub const fn number(self) -> u32 {
                self.0
            }
        }

        impl std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                read::show(crate::spec::dwarf::Vocabulary::$vocabulary, self.0, formatter)
            }
        }

        impl ToValue for $name {
            #[inline]
            fn to_value(self) -> MdValue {
                self.0.to_value()
            }
        }

        impl FromValue<'_> for $name {
            #[inline]
            fn from_value(module: &Module, value: MdValue) -> Option<Self> {
                u32::from_value(module, value).map(Self)
            }
        }

        debug_keywords!(@$form $name);
    )*};
    (@word $name:ident) => {};
    (@flags $name:ident) => {
        impl $name {
            /// Whether it has every bit of `other`.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

pub(super) use {debug_keywords, debug_nodes, draft_value, getter_type, node_id, setter_type};
