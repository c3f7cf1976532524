//! Fields as plain trees, so that default text, snapshots and lowering are each written once.

use crate::ir::{AttrListId, BlockId, MdId, Symbol, TypeId, Value};
use crate::traits::Role;

/// What a [`Field`](crate::Field) type can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// [`Data::Value`].
    Value,
    /// [`Data::Block`], as a successor.
    Successor,
    /// [`Data::Block`], as the incoming block of a phi.
    Incoming,
    /// [`Data::Type`].
    Type,
    /// [`Data::Attrs`].
    Attrs,
    /// [`Data::Node`].
    Node,
    /// [`Data::Symbol`].
    Symbol,
    /// [`Data::Bool`].
    Bool,
    /// [`Data::Int`], of this many bits, signed.
    Signed(u32),
    /// [`Data::Int`], of this many bits, unsigned. `u128` is stored by its bits.
    Unsigned(u32),
    /// [`Data::Int`], holding the bits of an IEEE float of this width.
    Float(u32),
    /// [`Data::Bytes`].
    String,
    /// [`Data::Int`], a union of these named bits.
    Flags(&'static [(&'static str, u32)]),
    /// [`Data::Option`].
    Option(&'static Shape),
    /// [`Data::List`].
    List(&'static Shape),
    /// [`Data::Struct`], with these fields.
    Struct(&'static [(&'static str, Shape)]),
    /// [`Data::Variant`], one of these variants with its fields.
    Enum(&'static [(&'static str, &'static [(&'static str, Shape)])]),
    /// [`Data::Value`], an operand that is a global.
    Global,
    /// [`Data::Value`], an operand that is a function.
    Function,
    /// [`Data::Struct`], with the fields of a [`CallBase`](crate::inst::CallBase).
    Call,
}

/// The contents of a field. Names come from its [`Shape`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Data {
    /// An operand.
    Value(Value),
    /// A block.
    Block(BlockId),
    /// A type.
    Type(TypeId),
    /// An attribute list.
    Attrs(AttrListId),
    /// A metadata node.
    Node(MdId),
    /// An interned string.
    Symbol(Symbol),
    /// A truth value.
    Bool(bool),
    /// An integer, a set of flags, or the bits of a float.
    Int(i128),
    /// A string.
    Bytes(Vec<u8>),
    /// Something or nothing.
    Option(Option<Box<Data>>),
    /// Items of one shape.
    List(Vec<Data>),
    /// The fields of a struct, in order.
    Struct(Vec<Data>),
    /// The position of an enum's variant, and its fields in order.
    Variant(usize, Vec<Data>),
    /// A field that a reader did not find. A derived `from_data` gives it its default, and fails if it has none.
    Omitted,
}

/// The fewest and the most references of one role.
type Bounds = (usize, usize);

impl Shape {
    /// Whether a field of this shape can hold a reference of this role.
    pub const fn may_hold(&self, role: Role) -> bool {
        self.bounds(role).1 > 0
    }

    /// The shape that has the same data, and none of the meaning that only instructions give it.
    #[inline]
    pub(crate) const fn plain(self) -> Self {
        match self {
            Shape::Global | Shape::Function => Shape::Value,
            Shape::Call => Shape::Struct(crate::inst::CallBase::FIELDS),
            other => other,
        }
    }

    /// Whether it is, or has inside, a type, a global, a function or a call, whichever `leaf` is.
    pub(crate) const fn holds(&self, leaf: &Shape) -> bool {
        match (self, leaf) {
            (Shape::Type, Shape::Type)
            | (Shape::Global, Shape::Global)
            | (Shape::Function, Shape::Function)
            | (Shape::Call, Shape::Call) => true,
            (Shape::Option(item) | Shape::List(item), _) => item.holds(leaf),
            (Shape::Struct(fields), _) => {
                let mut index = 0;
                while index < fields.len() && !fields[index].1.holds(leaf) {
                    index += 1;
                }
                index < fields.len()
            }
            (Shape::Enum(variants), _) => {
                let mut index = 0;
                while index < variants.len() && !Shape::Struct(variants[index].1).holds(leaf) {
                    index += 1;
                }
                index < variants.len()
            }
            _ => false,
        }
    }

    /// How many references of this role it holds, if that never varies.
    pub(crate) const fn fixed_count(&self, role: Role) -> Option<usize> {
        let (fewest, most) = self.bounds(role);
        if fewest == most { Some(most) } else { None }
    }

    const fn bounds(&self, role: Role) -> Bounds {
        match (self.plain(), role) {
            (Shape::Value, Role::Value) | (Shape::Successor, Role::Successor) | (Shape::Incoming, Role::Incoming) => {
                (1, 1)
            }
            (Shape::Option(item), _) => (0, item.bounds(role).1),
            (Shape::List(item), _) => (0, item.bounds(role).1.saturating_mul(usize::MAX)),
            (Shape::Struct([(_, first), rest @ ..]), _) => {
                let (first, rest) = (first.bounds(role), Shape::Struct(rest).bounds(role));
                (first.0 + rest.0, first.1.saturating_add(rest.1))
            }
            (Shape::Enum(variants), _) if !variants.is_empty() => {
                let (mut fewest, mut most, mut index) = (usize::MAX, 0, 0);
                while index < variants.len() {
                    let variant = Shape::Struct(variants[index].1).bounds(role);
                    fewest = if variant.0 < fewest { variant.0 } else { fewest };
                    most = if variant.1 > most { variant.1 } else { most };
                    index += 1;
                }
                (fewest, most)
            }
            _ => (0, 0),
        }
    }
}
