//! Writing a module in one pass, a row at a time. Writing a row numbers the entities that it refers to, so each table
//! is written after all the tables that can refer to it.

use std::cell::RefCell;

use serde::ser::{Error as _, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use super::numbering::{Locals, Numbering};
use super::record::{Rows, Save, Saving};
use super::schema::*;
use super::{FORMAT, checks};
use crate::ir::dialect::Dialect;
use crate::ir::{
    AttachmentsId, Body, Constant, GlobalId, GlobalOperand, Item, MdId, Module, TypeId, UnpackedAttrs, Value,
};
use crate::storage::list::ThinList;
use crate::traits::{Field, Mapper, RemapClone};

pub(super) fn document<S: Serializer>(module: &Module, serializer: S) -> Result<S::Ok, S::Error> {
    let mut object = serializer.serialize_map(Some(2))?;
    object.serialize_entry("format", &FORMAT)?;
    object.serialize_entry("module", &ModuleObject(RefCell::new(Numbering::new(module))))?;
    object.end()
}

struct ModuleObject<'m>(RefCell<Numbering<'m>>);

impl Serialize for ModuleObject<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let module = self.0.borrow().module;
        let mut object = serializer.serialize_map(None)?;
        let header = [
            ("source_filename", module.source_filename.as_ref()),
            ("data_layout", Some(&module.data_layout).filter(|text| !text.is_empty())),
            ("target_triple", Some(&module.target_triple).filter(|text| !text.is_empty())),
        ];
        for (key, text) in header.into_iter().filter_map(|(key, text)| Some((key, text?))) {
            object.serialize_entry(key, &Saving(module, &Bytes(text.clone())))?;
        }
        let Dialect { releases, floats } = module.dialect;
        let llvm = DialectRow { oldest: releases.oldest.number(), newest: releases.newest.number(), floats };
        object.serialize_entry("llvm", &Saving(module, &llvm))?;
        if module.has_lto_summary {
            object.serialize_entry("lto_summary", &true)?;
        }
        if module.has_assembly_targets() {
            let targets = self.table(|_, at| Some(module.assembly.get(at)?.target));
            object.serialize_entry("assembly_targets", &targets)?;
        }
        object.serialize_entry("assembly", &self.table(|_, at| Some(Bytes(module.assembly.get(at)?.text.clone()))))?;
        let comdats = self.table(|_, at| module.comdats().get(at).map(|&(name, kind)| ComdatRow { name, kind }));
        object.serialize_entry("comdats", &comdats)?;
        object.serialize_entry("globals", &self.table(|ids, at| Some(global(*ids.globals.order.get(at)?, ids))))?;
        let named = self.table(|ids, at| {
            let named = module.all_named_metadata().get(at)?;
            Some(NamedRow { name: Bytes(module.symbol(named.name).to_vec()), nodes: named.nodes.remap(ids) })
        });
        object.serialize_entry("named_metadata", &named)?;
        object.serialize_entry("nodes", &self.table(|ids, at| Some(node(*ids.nodes.order.get(at)?, ids))))?;
        // The node with the highest slot may be gone, and that slot still decides how new nodes are numbered in text.
        if let Some(number) = module.nodes.numbers_end().checked_sub(1) {
            object.serialize_entry("last_node_number", &number)?;
        }
        let attributes =
            self.table(|ids, at| Some(UnpackedAttrs::of(module, *ids.attributes.order.get(at)?).remap(ids)));
        object.serialize_entry("attributes", &attributes)?;
        let constants = self.table(|ids, at| Some(constant(*ids.constants.order.get(at)?, ids)));
        object.serialize_entry("constants", &constants)?;
        let types = self.table(|ids, at| Some(module.ty(*ids.types.order.get(at)?).remap(ids)));
        object.serialize_entry("types", &types)?;
        object.end()
    }
}

impl<'m> ModuleObject<'m> {
    /// A list that calls `row_at` until it gives `None`. Making one row may append further rows to the same table.
    fn table<T, F: Fn(&mut Numbering<'m>, usize) -> Option<T>>(&self, row_at: F) -> Table<'_, 'm, F> {
        Table { ids: &self.0, row_at }
    }
}

struct Table<'a, 'm, F> {
    ids: &'a RefCell<Numbering<'m>>,
    row_at: F,
}

impl<'m, T: Save, F: Fn(&mut Numbering<'m>, usize) -> Option<T>> Serialize for Table<'_, 'm, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ids = &mut *self.ids.borrow_mut();
        let mut list = serializer.serialize_seq(None)?;
        for at in 0.. {
            let Some(row) = (self.row_at)(ids, at) else { break };
            if let Some(fault) = ids.fault.take() {
                return Err(S::Error::custom(fault));
            }
            list.serialize_element(&Saving(ids.module, &row))?;
        }
        list.end()
    }
}

fn attachments<L: FromIterator<crate::ir::Attachment>>(list: AttachmentsId, ids: &mut Numbering<'_>) -> L {
    ids.module.attachments(list).iter().map(|attachment| attachment.remap(ids)).collect()
}

fn global(id: GlobalId, ids: &mut Numbering<'_>) -> GlobalRow {
    let global = ids.module.global(id);
    let mut row = GlobalRow {
        kind: global.kind(),
        name: ids.module.globals[id.index()].name,
        ty: ids.ty(global.value_type()),
        addr_space: global.addr_space(),
        props: global.props().remap(ids),
        target: global.operand(GlobalOperand::Target).remap(ids),
        prefix: global.operand(GlobalOperand::Prefix).remap(ids),
        prologue: global.operand(GlobalOperand::Prologue).remap(ids),
        personality: global.operand(GlobalOperand::Personality).remap(ids),
        attachments: attachments(global.attachments(), ids),
        params: Vec::new(),
        blocks: Rows(Vec::new()),
        md_operands: Rows(Vec::new()),
    };
    if let Some(function) = global.as_function() {
        add_body(&mut row, ids.module.function(function).body(), ids);
    }
    row
}

fn add_body(row: &mut GlobalRow, body: &Body, ids: &mut Numbering<'_>) {
    ids.locals = Locals {
        params: body.params().iter().copied().collect(),
        blocks: body.blocks().collect(),
        insts: body.insts().collect(),
        ..Locals::default()
    };
    row.params = body.params().iter().map(|&param| body.value_symbol(param)).collect();
    for block in body.blocks() {
        let items = Rows(body.block_items(block).map(|at| item(body, at, ids)).collect());
        row.blocks.0.push(BlockRow { name: body.block_symbol(block), items });
    }
    while let Some(&operand) = ids.locals.md_operands.order.get(row.md_operands.0.len()) {
        row.md_operands.0.push(body.md_operand(operand).remap(ids));
    }
}

fn item(body: &Body, item: Item, ids: &mut Numbering<'_>) -> ItemRow {
    let location = body.location(item).remap(ids);
    let blank = ItemRow { name: None, inst: None, record: None, ty: None, location, attachments: ThinList::new() };
    match item {
        Item::Record(record) => ItemRow { record: Some(Box::new(body.record(record).remap(ids))), ..blank },
        Item::Inst(inst) => ItemRow {
            name: body.value_symbol(inst),
            inst: Some(body.inst(inst).remap_clone(ids)),
            ty: Some(body.result_type(inst)).filter(|&ty| ty != TypeId::VOID).remap(ids),
            attachments: attachments(body.attachments(inst), ids),
            ..blank
        },
    }
}

fn node(id: MdId, ids: &mut Numbering<'_>) -> NodeRow {
    let node = ids.module.node(id);
    NodeRow {
        number: ids.module.nodes.number(id),
        distinct: node.is_distinct(),
        kind: node.kind(),
        fields: node.fields().map(|field| (field.key, field.value.remap(ids))).collect(),
    }
}

fn constant(value: Value, ids: &mut Numbering<'_>) -> ConstantRow {
    let (ty, constant) = &ids.module.constants.items()[value.index()];
    let blank = ConstantRow { ty: ids.ty(*ty), value: None, expr: None, in_range: None };
    let plain = match constant {
        Constant::Int(integer) | Constant::Byte(integer) => PlainConstant::Int(integer.to_string()),
        Constant::Float(bits) => PlainConstant::Float(FloatBits(*bits)),
        Constant::Null => PlainConstant::Null,
        Constant::None => PlainConstant::None,
        Constant::Undef => PlainConstant::Undef,
        Constant::Poison => PlainConstant::Poison,
        Constant::Zero => PlainConstant::Zero,
        Constant::Aggregate(members) => PlainConstant::Aggregate(members.remap(ids)),
        Constant::Bytes(bytes) => PlainConstant::Bytes(Bytes(bytes.to_vec())),
        Constant::Splat(lane) => PlainConstant::Splat(ids.value(*lane)),
        &Constant::BlockAddress { function, block } => {
            PlainConstant::BlockAddress { function: ids.value(function.into()), block: ids.block_in(function, block) }
        }
        &Constant::DsoLocalEquivalent(global) => PlainConstant::DsoLocalEquivalent(ids.value(global.into())),
        &Constant::NoCfi(global) => PlainConstant::NoCfi(ids.value(global.into())),
        Constant::PtrAuth(operands) => PlainConstant::PtrAuth(operands.remap(ids)),
        Constant::InlineAsm(asm) => PlainConstant::Asm {
            template: Bytes(asm.template.to_vec()),
            constraints: Bytes(asm.constraints.to_vec()),
            flags: asm.flags,
        },
        Constant::Expr(expr) => {
            ids.fault = checks::constant(ids.module, *ty, constant).err();
            return ConstantRow { expr: Some(expr.inst.remap_clone(ids)), in_range: expr.in_range, ..blank };
        }
    };
    ConstantRow { value: Some(plain), ..blank }
}
