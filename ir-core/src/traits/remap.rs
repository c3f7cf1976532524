//! Deep copies that translate ids.

use crate::ir::{AttachmentsId, AttrListId, BlockId, MdId, Symbol, TypeId, Value};

/// Says what each id becomes in a copy. What a mapper leaves out stays as it is.
pub trait Mapper {
    /// An operand.
    fn value(&mut self, value: Value) -> Value {
        value
    }

    /// A successor, or the incoming block of a phi.
    fn block(&mut self, block: BlockId) -> BlockId {
        block
    }

    /// A type.
    fn ty(&mut self, ty: TypeId) -> TypeId {
        ty
    }

    /// The attributes of a function or a call.
    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        attrs
    }

    /// A metadata node.
    fn node(&mut self, node: MdId) -> MdId {
        node
    }

    /// The metadata attached to an instruction or a global.
    fn attachments(&mut self, attachments: AttachmentsId) -> AttachmentsId {
        attachments
    }

    /// An interned string.
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        symbol
    }
}

/// A deep copy that sends every id through a [`Mapper`]. Derive it.
pub trait RemapClone: Sized {
    /// The copy.
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self;
}

pub(crate) struct Identity;

impl Mapper for Identity {}

impl<M: Mapper + ?Sized> Mapper for &mut M {
    forward_mapper!(self => **self; value: Value, block: BlockId, ty: TypeId, attrs: AttrListId, node: MdId, attachments: AttachmentsId, symbol: Symbol);
}
