//! Copying a whole body.

use std::sync::OnceLock;

use super::{BlockRow, Body, ParamRow, Row};
use crate::{AttachmentsId, AttrListId, Field, Mapper, MdId, RemapClone, Symbol, TypeId, Value};

/// The copy has the same ids for its parameters, blocks and instructions, so the mapper is asked only about
/// what belongs to the module. It has no use index until it needs one.
impl RemapClone for Body {
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        let mapper = &mut KeepLocals(mapper);
        let rows = self.rows.iter().map(|row| match row {
            Row::Inst(inst) => Row::Inst(inst.remap_clone(mapper)),
            Row::Record(record) => Row::Record(record.remap_clone(mapper)),
            Row::Operand(operand) => Row::Operand(operand.remap_clone(mapper)),
            Row::Reserved => Row::Reserved,
            Row::Erased => Row::Erased,
        });
        Self {
            rows: rows.collect(),
            params: self
                .params
                .iter()
                .map(|row| ParamRow { ty: mapper.ty(row.ty), name: row.name.remap(mapper), ..*row })
                .collect(),
            param_order: self.param_order.clone(),
            blocks: self.blocks.iter().map(|row| BlockRow { name: row.name.remap(mapper), ..*row }).collect(),
            block_order: self.block_order.clone(),
            block_ends: self.block_ends,
            block_count: self.block_count,
            segment_blocks: self.segment_blocks.clone(),
            order: self.order.clone(),
            segments: self.segments.clone(),
            types: self.types.remap(mapper),
            names: self.names.map(|name| mapper.symbol(name)),
            locations: self.locations.map(|location| mapper.node(location)),
            attachments: self.attachments.map(|attachments| mapper.attachments(attachments)),
            inst_count: self.inst_count,
            custom: self.custom.clone(),
            value_uses: OnceLock::new(),
            edge_uses: OnceLock::new(),
        }
    }
}

struct KeepLocals<'a, M: ?Sized>(&'a mut M);

impl<M: Mapper + ?Sized> Mapper for KeepLocals<'_, M> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if value.is_constant() { self.0.value(value) } else { value }
    }

    #[inline]
    fn ty(&mut self, ty: TypeId) -> TypeId {
        self.0.ty(ty)
    }

    #[inline]
    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        self.0.attrs(attrs)
    }

    #[inline]
    fn node(&mut self, node: MdId) -> MdId {
        self.0.node(node)
    }

    #[inline]
    fn attachments(&mut self, attachments: AttachmentsId) -> AttachmentsId {
        self.0.attachments(attachments)
    }

    #[inline]
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.0.symbol(symbol)
    }
}
