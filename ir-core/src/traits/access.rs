//! What a field's `access(...)` key says, as the derive gives it. `FunctionRef::memory_accesses` has the public side.
#![allow(missing_docs, missing_debug_implementations)]

use crate::inst::{AtomicOrdering, Atomicity};
use crate::ir::{Access, Align, TypeId, Value};

#[derive(Clone, Copy)]
pub struct StatedAccess {
    pub address: Value,
    pub kind: Access,
    pub size: StatedSize,
    /// `None` for what the data layout gives the type.
    pub align: Option<Align>,
    pub ordering: Option<AtomicOrdering>,
    pub is_volatile: bool,
}

#[derive(Clone, Copy)]
pub enum StatedSize {
    Type(TypeId),
    Bytes(u64),
    Operand(Value),
}

#[diagnostic::on_unimplemented(
    message = "`bytes` needs a number, or a field that is a `Value` or an unsigned integer, and this one is `{Self}`",
    note = "for the size of a type, write `type_of = FIELD`"
)]
pub trait SizeSource {
    fn size(&self) -> StatedSize;
}

#[diagnostic::on_unimplemented(
    message = "`align` needs a number, or a field that is an `Align` or an `Option<Align>`, and this one is `{Self}`"
)]
pub trait AlignSource {
    fn align(&self) -> Option<Align>;
}

#[diagnostic::on_unimplemented(
    message = "`atomic` needs an `AtomicOrdering` or an `Atomicity` field, or an `Option` of one, and this one is `{Self}`"
)]
pub trait OrderingSource {
    fn ordering(&self) -> Option<AtomicOrdering>;
}

#[diagnostic::on_unimplemented(
    message = "`access` goes on the address, which is a `Value` field, and this one is `{Self}`"
)]
pub trait AddressSource {
    fn address(&self) -> Value;
}

#[diagnostic::on_unimplemented(message = "`volatile` needs a `bool` field, and this one is `{Self}`")]
pub trait VolatileSource {
    fn is_volatile(&self) -> bool;
}

macro_rules! sources {
    ($($source:ident::$method:ident -> $result:ty { $($($ty:ty),+ => $convert:expr;)* })*) => {$($($(
        #[diagnostic::do_not_recommend]
        impl $source for $ty {
            #[inline]
            fn $method(&self) -> $result {
                let convert: fn(Self) -> $result = $convert;
                convert(*self)
            }
        }
    )+)*)*};
}

sources! {
    AddressSource::address -> Value {
        Value => |address| address;
    }
    VolatileSource::is_volatile -> bool {
        bool => |is_volatile| is_volatile;
    }
    SizeSource::size -> StatedSize {
        Value => StatedSize::Operand;
        u8, u16, u32 => |bytes| StatedSize::Bytes(bytes.into());
        u64 => StatedSize::Bytes;
    }
    AlignSource::align -> Option<Align> {
        Align => Some;
        Option<Align> => |align| align;
    }
    OrderingSource::ordering -> Option<AtomicOrdering> {
        AtomicOrdering => Some;
        Option<AtomicOrdering> => |ordering| ordering;
        Atomicity => |atomic| Some(atomic.ordering);
        Option<Atomicity> => |atomic| Some(atomic?.ordering);
    }
}
