//! Copying a whole body.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::counts::SearchSteps;
use super::{Body, ParamRow, Row};
use crate::ir::owner::Owner;
use crate::ir::{AttachmentsId, AttrListId, BlockId, FunctionId, MdId, Module, Symbol, TypeId, Value, ValueKind};
use crate::storage::order::Slot;
use crate::traits::{Field, Mapper, Operands, ReferenceMut, RemapClone};

/// The ids that [`Body::copy_into`] gave to the copies of parameters, results and blocks. The default is an empty map.
#[derive(Clone, Copy, Debug, Default)]
pub struct CopiedIds {
    params: usize,
    blocks: usize,
    rows: usize,
    owner: Owner,
}

impl CopiedIds {
    /// The copy of a parameter or a result. `None` for any other value, and for one that was made after the copy.
    #[inline]
    pub fn value(&self, old: Value) -> Option<Value> {
        let is_copied = match old.kind() {
            ValueKind::Inst(inst) => inst.index() < self.rows,
            ValueKind::Param(param) => param.index() < self.params,
            _ => false,
        };
        is_copied.then_some(old.owned_by(self.owner))
    }

    /// The copy of a block. `None` for one that was made after the copy.
    #[inline]
    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        (old.index() < self.blocks).then_some(old.owned_by(self.owner))
    }
}

impl Body {
    /// Replaces the parameters and blocks of `function`, in the mapper's module, with a copy of these. This copies the
    /// tables whole, so it is much faster than copying an instruction at a time. The function's type gets the new
    /// parameters, and keeps its return type. No call is updated, and no attribute is weakened.
    ///
    /// The mapper is asked only about what belongs to a module: constants, types, attributes, metadata and names. To
    /// copy within one module, take the body from [`Module::shared_body`].
    ///
    /// # Panics
    /// If the mapper maps a constant to a value that is not a constant, or a user's instruction in the body has the
    /// same mnemonic as a different instruction that the module knows.
    #[inline]
    #[track_caller]
    pub fn copy_into(&self, function: FunctionId, mapper: &mut (impl Mapper + AsMut<Module>)) -> CopiedIds {
        let copy = self.remap_clone(mapper);
        mapper.as_mut().set_body(function, copy);
        CopiedIds {
            params: self.params.len(),
            blocks: self.blocks.len(),
            rows: self.rows.len(),
            owner: Owner::of(function),
        }
    }
}

/// The copy has the same ids for its parameters, blocks and instructions, and no use index until it needs one.
impl RemapClone for Body {
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        let mapper = &mut KeepLocals(mapper);
        let rows = remap_rows(&self.rows, mapper);
        let mut params: SmallVec<[ParamRow; 4]> = SmallVec::from_slice(&self.params);
        for param in &mut params {
            param.ty = mapper.ty(param.ty);
            param.name = param.name.remap(mapper);
        }
        Self {
            owner: self.owner,
            rows,
            params,
            param_order: SmallVec::from_slice(&self.param_order),
            blocks: self.blocks.changed(|row| row.name = row.name.remap(mapper)),
            block_ends: self.block_ends,
            block_count: self.block_count,
            facts: self.facts.changed(|row| row.ty = mapper.ty(row.ty)),
            names: self.names.map(Symbol::index, |name| mapper.symbol(name)),
            locations: self.locations.map(MdId::index, |location| mapper.node(location)),
            attachments: self.attachments.map(AttachmentsId::index, |attachments| mapper.attachments(attachments)),
            inst_count: self.inst_count,
            custom: self.custom.clone(),
            has_funclets: self.has_funclets,
            search_steps: SearchSteps::default(),
            value_uses: OnceLock::new(),
            edge_uses: OnceLock::new(),
            undo_log: None,
            colors: None,
            draft: None,
        }
    }
}

impl Body {
    /// The body, as that of a function. In a debug build, this gives every id inside it that owner.
    #[inline(always)]
    pub(crate) fn owned_by(mut self, function: FunctionId) -> Self {
        let owner = Owner::of(function);
        if cfg!(debug_assertions) {
            self.owner = owner;
            self.param_order.iter_mut().for_each(|param| *param = param.owned_by(owner));
            for segment in (0..self.blocks.len()).map(Slot::new) {
                let block = &mut self.blocks[segment].segment_block;
                *block = block.owned_by(owner);
            }
            for row in &mut self.rows {
                row.visit_mut(&mut |reference| match reference {
                    ReferenceMut::Value(value) => *value = value.owned_by(owner),
                    ReferenceMut::Successor(block) | ReferenceMut::Incoming(block) => *block = block.owned_by(owner),
                });
            }
        }
        self
    }
}

/// Each variant is written straight into the vector. Going through one temporary, which is written by fields and read
/// whole, stalls the processor on every row, and takes half as long again.
fn remap_rows(rows: &[Row], mapper: &mut impl Mapper) -> Vec<Row> {
    let mut copies = Vec::with_capacity(rows.len());
    for row in rows {
        // Knowing this, the compiler leaves out the call that grows the vector, which would force the row into memory.
        assert!(copies.len() < copies.capacity());
        let mut put = |copy| copies.push(copy);
        match row {
            Row::Inst(inst) => inst.remap_into(mapper, |copy| put(Row::Inst(copy))),
            Row::Record(record) => put(Row::Record(record.remap_clone(mapper))),
            Row::Operand(operand) => put(Row::Operand(operand.remap_clone(mapper))),
            Row::Reserved => put(Row::Reserved),
            Row::Erased => put(Row::Erased),
        }
    }
    copies
}

/// Maps what belongs to the module, and leaves local values and blocks as they are.
struct KeepLocals<'a, M: ?Sized>(&'a mut M);

impl<M: Mapper + ?Sized> Mapper for KeepLocals<'_, M> {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if !value.is_constant() {
            return value;
        }
        let new = self.0.value(value);
        assert!(new.is_constant(), "in a copy of a whole body, only a constant can stand for a constant");
        new
    }

    forward_mapper!(self => self.0; ty: TypeId, attrs: AttrListId, node: MdId, attachments: AttachmentsId, symbol: Symbol);
}
