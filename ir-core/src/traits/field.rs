//! What may be a field of an instruction.

use std::ops::{Deref, DerefMut};

use crate::inst::CallBase;
use crate::ir::{AttrListId, BlockId, MdId, Symbol, TypeId, Value};
use crate::storage::list::{List, ThinList};
use crate::traits::{Data, Mapper, Reference, ReferenceMut, Role, Shape};

/// A type that an instruction can hold. It decides how the field is traversed, remapped, printed and stored.
///
/// Derive it for a struct or an enum of your own. A hand-written impl for plain data needs only the
/// items that have no default.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of an instruction",
    label = "this type does not say which operands it holds",
    note = "add `#[derive(Field)]` to it, or use `Value`, `Successor`, `TypeId`, `MdId`, a number, a `String`, or an `Option` or `Vec` of those"
)]
pub trait Field: Sized {
    /// What it can hold.
    const SHAPE: Shape;

    /// A copy with every id sent through the mapper.
    fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self;

    /// Its contents, in the form that [`SHAPE`](Self::SHAPE) promises.
    fn to_data(&self) -> Data;

    /// The inverse of [`to_data`](Self::to_data); `None` if the data does not fit.
    fn from_data(data: Data) -> Option<Self>;

    /// Shows the visitor every id.
    #[inline]
    fn visit(&self, _visitor: &mut impl FnMut(Reference)) {}

    /// Lets the visitor change every value and block.
    #[inline]
    fn visit_mut(&mut self, _visitor: &mut impl FnMut(ReferenceMut<'_>)) {}

    /// The reference of this role that comes after `skip` others. If there are too few, their number is
    /// taken off `skip`, so that the search goes on in the next field.
    #[inline]
    fn nth(&self, _role: Role, _skip: &mut usize) -> Option<Reference> {
        None
    }

    /// Like [`nth`](Self::nth), for changing.
    #[inline]
    fn nth_mut(&mut self, _role: Role, _skip: &mut usize) -> Option<ReferenceMut<'_>> {
        None
    }

    /// Itself, if it is a call. Only derived code asks.
    #[doc(hidden)]
    #[inline]
    fn as_call(&self) -> Option<&CallBase> {
        None
    }

    #[doc(hidden)]
    #[inline]
    fn as_call_mut(&mut self) -> Option<&mut CallBase> {
        None
    }
}

/// A field whose set bits only promise more, so that clearing them is always right. Mark it `#[inst(flags)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold poison flags",
    note = "`#[inst(flags)]` takes a `bool`, one of ir-core's flag sets, or your own impl of `PoisonFlags`"
)]
pub trait PoisonFlags {
    /// No promise.
    const NONE: Self;

    /// Keeps the promises that `other` makes too.
    fn intersect(&mut self, other: &Self);
}

#[diagnostic::do_not_recommend]
impl PoisonFlags for bool {
    const NONE: Self = false;

    fn intersect(&mut self, other: &Self) {
        *self &= other;
    }
}

/// A block that a terminator may go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Successor(pub BlockId);

impl From<Successor> for BlockId {
    #[inline]
    fn from(successor: Successor) -> Self {
        successor.0
    }
}

/// The block that a phi's value comes from. It is no edge of the control-flow graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IncomingBlock(pub BlockId);

/// Whether this reference is the one sought; if it is only of the right role, it counts as skipped.
#[inline]
fn is_sought(wanted: Role, role: Role, skip: &mut usize) -> bool {
    if wanted != role {
        return false;
    }
    if *skip == 0 {
        return true;
    }
    *skip -= 1;
    false
}

macro_rules! id_field {
    ($ty:ty, $kind:ident, $data:ident, $method:ident, $wrap:expr, [$($inner:tt)*] $(, $role:ident)?) => {
        #[diagnostic::do_not_recommend]
        impl Field for $ty {
            const SHAPE: Shape = Shape::$kind;

            #[inline]
            fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                $wrap(mapper.$method((*self) $($inner)*))
            }

            #[inline]
            fn to_data(&self) -> Data {
                Data::$data((*self) $($inner)*)
            }

            #[inline]
            fn from_data(data: Data) -> Option<Self> {
                if let Data::$data(id) = data { Some($wrap(id)) } else { None }
            }

            #[inline]
            fn visit(&self, visitor: &mut impl FnMut(Reference)) {
                visitor(Reference::$kind((*self) $($inner)*));
            }

            id_field!(@indexed [$($inner)*] $($role)?);
        }
    };
    (@indexed [$($inner:tt)*]) => {};
    (@indexed [$($inner:tt)*] $role:ident) => {
        #[inline]
        fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
            visitor(ReferenceMut::$role(&mut (*self) $($inner)*));
        }

        #[inline]
        fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference> {
            is_sought(role, Role::$role, skip).then_some(Reference::$role((*self) $($inner)*))
        }

        #[inline]
        fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
            is_sought(role, Role::$role, skip).then_some(ReferenceMut::$role(&mut (*self) $($inner)*))
        }
    };
}

id_field!(Value, Value, Value, value, std::convert::identity, [], Value);
id_field!(Successor, Successor, Block, block, Self, [.0], Successor);
id_field!(IncomingBlock, Incoming, Block, block, Self, [.0], Incoming);
id_field!(TypeId, Type, Type, ty, std::convert::identity, []);
id_field!(AttrListId, Attrs, Attrs, attrs, std::convert::identity, []);
id_field!(MdId, Node, Node, node, std::convert::identity, []);
id_field!(Symbol, Symbol, Symbol, symbol, std::convert::identity, []);

macro_rules! integer_fields {
    ($shape:ident: $($ty:ty = $bits:literal),*) => {$(
        plain_field!($ty, Shape::$shape($bits), |value| Data::Int(*value as i128), Data::Int(value) => value.try_into().ok());
    )*};
}

integer_fields!(Signed: i8 = 8, i16 = 16, i32 = 32, i64 = 64, isize = 64);
integer_fields!(Unsigned: u8 = 8, u16 = 16, u32 = 32, u64 = 64, usize = 64);
plain_field!(i128, Shape::Signed(128), |value| Data::Int(*value), Data::Int(value) => Some(value));
plain_field!(u128, Shape::Unsigned(128), |value| Data::Int(value.cast_signed()), Data::Int(bits) => Some(bits.cast_unsigned()));
plain_field!(bool, Shape::Bool, |value| Data::Bool(*value), Data::Bool(value) => Some(value));
plain_field!(f32, Shape::Float(32), |value| Data::Int(value.to_bits().into()), Data::Int(bits) => bits.try_into().ok().map(f32::from_bits));
plain_field!(f64, Shape::Float(64), |value| Data::Int(value.to_bits().into()), Data::Int(bits) => bits.try_into().ok().map(f64::from_bits));
plain_field!(String, Shape::String, |value| Data::Bytes(value.clone().into_bytes()), Data::Bytes(bytes) => String::from_utf8(bytes).ok());

/// Where in a list to search from: items of a fixed shape are skipped without looking at them.
#[inline]
fn seek<T: Field>(len: usize, role: Role, skip: &mut usize) -> usize {
    let per_item = match role {
        Role::Value => const { T::SHAPE.fixed_count(Role::Value) },
        Role::Successor => const { T::SHAPE.fixed_count(Role::Successor) },
        Role::Incoming => const { T::SHAPE.fixed_count(Role::Incoming) },
    };
    let Some(per_item) = per_item else { return 0 };
    let start = skip.checked_div(per_item).map_or(len, |start| start.min(len));
    *skip -= start * per_item;
    start
}

/// The traversal of a container that lends its items as a slice.
macro_rules! traverse_items {
    ($items:ident, $items_mut:ident) => {
        #[inline]
        fn visit(&self, visitor: &mut impl FnMut(Reference)) {
            self.$items().iter().for_each(|item| item.visit(visitor));
        }

        #[inline]
        fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
            self.$items_mut().iter_mut().for_each(|item| item.visit_mut(visitor));
        }

        #[inline]
        fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference> {
            let items = self.$items();
            items[seek::<T>(items.len(), role, skip)..].iter().find_map(|item| item.nth(role, skip))
        }

        #[inline]
        fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
            let items = self.$items_mut();
            let start = seek::<T>(items.len(), role, skip);
            items[start..].iter_mut().find_map(|item| item.nth_mut(role, skip))
        }
    };
}

impl<T: Field> Field for Option<T> {
    const SHAPE: Shape = Shape::Option(&T::SHAPE);

    traverse_items!(as_slice, as_mut_slice);

    #[inline]
    fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        self.as_ref().map(|item| item.remap(mapper))
    }

    fn to_data(&self) -> Data {
        Data::Option(self.as_ref().map(|item| Box::new(item.to_data())))
    }

    fn from_data(data: Data) -> Option<Self> {
        match data {
            Data::Option(None) => Some(None),
            Data::Option(Some(item)) => T::from_data(*item).map(Some),
            _ => None,
        }
    }
}

macro_rules! list_field {
    ([$($parameters:tt)*] $list:ty, |$source:ident, $change:ident| $mapped:expr) => {
        impl<T: Field, $($parameters)*> Field for $list {
            const SHAPE: Shape = Shape::List(&T::SHAPE);

            traverse_items!(deref, deref_mut);

            #[inline(always)]
            fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                let ($source, $change) = (self, |item: &T| item.remap(mapper));
                $mapped
            }

            fn to_data(&self) -> Data {
                Data::List(self.iter().map(T::to_data).collect())
            }

            fn from_data(data: Data) -> Option<Self> {
                if let Data::List(items) = data { items.into_iter().map(T::from_data).collect() } else { None }
            }
        }
    };
}

list_field!([] Vec<T>, |list, change| list.iter().map(change).collect());
list_field!([] Box<[T]>, |list, change| list.iter().map(change).collect());
list_field!([] ThinList<T>, |list, change| if list.is_empty() { Self::new() } else { list.iter().map(change).collect() });
list_field!([const N: usize] List<T, N>, |list, change| list.mapped(change, |item| item.remap(&mut super::Identity)));

impl<T: Field, const N: usize> Field for [T; N] {
    const SHAPE: Shape = Shape::List(&T::SHAPE);

    traverse_items!(as_slice, as_mut_slice);

    fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        self.each_ref().map(|item| item.remap(mapper))
    }

    fn to_data(&self) -> Data {
        Data::List(self.iter().map(T::to_data).collect())
    }

    fn from_data(data: Data) -> Option<Self> {
        Vec::from_data(data)?.try_into().ok()
    }
}

/// A tuple is a struct whose fields are numbered.
macro_rules! tuple_field {
    ($($index:tt $item:ident),*) => {
        impl<$($item: Field),*> Field for ($($item,)*) {
            const SHAPE: Shape = Shape::Struct(&[$((stringify!($index), $item::SHAPE)),*]);

            fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                ($(self.$index.remap(mapper),)*)
            }

            fn to_data(&self) -> Data {
                Data::Struct(vec![$(self.$index.to_data()),*])
            }

            fn from_data(data: Data) -> Option<Self> {
                let Data::Struct(fields) = data else { return None };
                let mut fields = fields.into_iter();
                let tuple = ($($item::from_data(fields.next()?)?,)*);
                fields.next().is_none().then_some(tuple)
            }

            traverse_parts!(self => $(self.$index),*);
        }
    };
}

tuple_field!(0 A, 1 B);
tuple_field!(0 A, 1 B, 2 C);
tuple_field!(0 A, 1 B, 2 C, 3 D);

impl<T: Field> Field for Box<T> {
    const SHAPE: Shape = T::SHAPE;

    fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        Box::new(T::remap(self, mapper))
    }

    fn to_data(&self) -> Data {
        T::to_data(self)
    }

    fn from_data(data: Data) -> Option<Self> {
        T::from_data(data).map(Box::new)
    }

    traverse_parts!(self => **self);

    fn as_call(&self) -> Option<&CallBase> {
        T::as_call(self)
    }

    fn as_call_mut(&mut self) -> Option<&mut CallBase> {
        T::as_call_mut(self)
    }
}
