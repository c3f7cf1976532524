//! Building a function's body from its rows.

use super::checks::{Checked, require};
use super::load::{LocalCounts, Resolver, each, non_empty};
use super::schema::{GlobalRow, ItemRow};
use crate::ir::body::Row;
use crate::ir::{
    Attachment, AttachmentsId, BlockId, Body, FunctionId, FunctionRef, InstId, Item, Module, Position, RecordId,
    TypeId, ValueKind,
};
use crate::traits::{Field, Reference};

/// A body with only its parameters and empty blocks, so that a `blockaddress` can be loaded before the instructions.
pub(super) fn skeleton(module: &Module, ty: TypeId, row: &GlobalRow) -> Checked<Body> {
    let mut body = Body::with_params(&module.ty(ty).as_function().ok_or("a function needs a function type")?.params);
    require(row.params.len() == body.params().len(), "`params` needs one entry for each parameter of its type")?;
    for (index, &name) in row.params.iter().enumerate() {
        body.set_value_symbol(body.params()[index].into(), non_empty(module, name));
    }
    for row in &row.blocks.0 {
        let block = body.reserve_block(non_empty(module, row.name));
        body.place_block(block, body.last_block());
    }
    Ok(body)
}

pub(super) fn load(module: &mut Module, ids: &mut Resolver, function: FunctionId, row: GlobalRow) -> Checked {
    let body = module.function(function).body().clone();
    let insts = || row.blocks.0.iter().flat_map(|block| &block.items.0).filter(|item| item.inst.is_some());
    ids.locals = LocalCounts {
        params: row.params.len(),
        blocks: row.blocks.0.len(),
        insts: insts().count(),
        md_operands: row.md_operands.0.len(),
    };
    let mut loader = BodyLoader { module, ids, body, next_inst: 0 };
    insts().for_each(|_| _ = loader.body.reserve_row(TypeId::VOID));
    each("metadata_operands", &row.md_operands.0, |_, operand| {
        let operand = loader.debug_data(operand)?;
        let slot = loader.body.reserve_row(TypeId::METADATA);
        loader.body.set_row(slot, Row::Operand(operand));
        Ok(())
    })?;
    each("blocks", row.blocks.0, |index, row| {
        each("items", row.items.0, |_, item| loader.item(BlockId::new(index), item))
    })?;
    let mut body = loader.body;
    module.set_body(function, body.take_exact());
    ids.locals = LocalCounts::default();
    check_types(module.function(function))
}

pub(super) fn attachments(module: &mut Module, ids: &mut Resolver, rows: &[Attachment]) -> Checked<AttachmentsId> {
    require(rows.iter().all(|row| !module.symbol(row.kind).is_empty()), "the kind of an attachment is empty")?;
    let resolved = rows.iter().map(|row| ids.resolve(row)).collect::<Checked<Vec<_>>>()?;
    Ok(module.intern_attachments(&resolved))
}

struct BodyLoader<'a> {
    module: &'a mut Module,
    ids: &'a mut Resolver,
    body: Body,
    next_inst: usize,
}

impl BodyLoader<'_> {
    /// Resolves a debug record or a metadata operand.
    fn debug_data<T: Field>(&mut self, row: &T) -> Checked<T> {
        let mut is_nested = false;
        row.visit(&mut |held| {
            is_nested |= matches!(held, Reference::Value(value) if matches!(value.kind(), ValueKind::Metadata(_)));
        });
        require(!is_nested, "metadata cannot hold a metadata operand")?;
        self.ids.resolve(row)
    }

    fn item(&mut self, block: BlockId, row: ItemRow) -> Checked {
        let (item, stored) = match (&row.inst, &row.record) {
            (Some(inst), None) => {
                let id = InstId::new(self.next_inst);
                self.next_inst += 1;
                self.body.set_result_type(id, self.ids.resolve(&row.ty)?.unwrap_or(TypeId::VOID));
                self.body.set_value_symbol(id.into(), non_empty(self.module, row.name));
                self.body.set_attachments(id, attachments(self.module, self.ids, &row.attachments)?);
                (Item::Inst(id), Row::Inst(self.ids.resolve_inst(inst)?))
            }
            (None, Some(record)) => {
                let is_valid =
                    row.location.is_some() && row.name.is_none() && row.ty.is_none() && row.attachments.is_empty();
                require(is_valid, "a record has a location, and no name, type or attachments")?;
                let slot = self.body.reserve_row(TypeId::VOID);
                (Item::Record(RecordId::new(slot.index())), Row::Record(self.debug_data(&**record)?))
            }
            _ => return Err("an item has either an `inst` or a `record`".into()),
        };
        self.body.set_row(item.slot(), stored);
        self.body.link_row(item.slot(), self.body.resolve(Position::End(block)));
        self.body.set_location(item, self.ids.resolve(&row.location)?);
        Ok(())
    }
}

/// Checks the type rules that editing enforces for every instruction, and relies on.
fn check_types(function: FunctionRef<'_>) -> Checked {
    let mut uses_void = false;
    function.for_each_operand(|value| uses_void |= function.type_of(value) == TypeId::VOID);
    require(!uses_void, "an instruction that has no result is used as a value")?;
    each("blocks", function.blocks(), |_, block| {
        each("items", function.block_items(block), |_, item| {
            let Item::Inst(id) = item else { return Ok(()) };
            let inst = function.inst(id);
            // The rules that only a `syntax` format implies are left to the verifier, since old snapshots may break
            // them.
            let ty = inst.erased().check_stated_erased(function).and_then(|()| inst.result_type(function));
            let ty = ty.map_err(|error| format!("`{}`: {error}", inst.opcode()))?;
            require(ty.is(function.result_type(id), function.module()), "`type` is not the type of its result")
        })
    })
}
