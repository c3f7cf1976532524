//! The skeleton of an instruction, a constant or a node is its copy with a placeholder for each id. Skeletons compare
//! with `==` across modules, and the ids are compared in turn.

use crate::ir::{AttachmentsId, AttrListId, BlockId, GlobalId, MdId, Symbol, TypeId, Value};
use crate::traits::Mapper;

/// An id of any kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum AnyId {
    Value(Value),
    Block(BlockId),
    Type(TypeId),
    Attrs(AttrListId),
    Node(MdId),
    Attachments(AttachmentsId),
    Symbol(Symbol),
}

/// Collects each id, and puts the same placeholder where it was.
#[derive(Default)]
pub(super) struct Skeleton(pub Vec<AnyId>);

macro_rules! collect {
    ($($method:ident: $kind:ident($id:ty) => $placeholder:expr;)*) => {$(
        fn $method(&mut self, id: $id) -> $id {
            self.0.push(AnyId::$kind(id));
            $placeholder
        }
    )*};
}

impl Mapper for Skeleton {
    collect! {
        // A global, since some constants can hold nothing else.
        value: Value(Value) => GlobalId::new(0).into();
        block: Block(BlockId) => BlockId::new(0);
        ty: Type(TypeId) => TypeId::VOID;
        attrs: Attrs(AttrListId) => AttrListId::EMPTY;
        node: Node(MdId) => MdId::new(0);
        attachments: Attachments(AttachmentsId) => AttachmentsId::EMPTY;
        symbol: Symbol(Symbol) => Symbol::new(0);
    }
}
