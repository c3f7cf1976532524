//! The parameters, blocks and instructions of one function.
//!
//! Instructions, debug records and metadata operands are rows of one table, so one order, one use
//! index and one copy loop serve them all. Rows and blocks are never reused.

mod chains;
mod copy;
mod mutate;
mod read;
mod record;
mod uses;

use std::sync::OnceLock;

use chains::Chains;
pub use record::{Assignment, DebugRecord, MdOperand, RecordKind};
pub use uses::{Edge, Use, User};

use crate::__private::Indexed;
use crate::inst::InstSet;
use crate::storage::order::{Ends, Order, Slot};
use crate::storage::side_table::SideTable;
use crate::{
    AttachmentsId, BlockId, Field, Inst, InstId, MdId, Operands, ParamId, RecordId, Reference, ReferenceMut, Role,
    Symbol, TypeId, Value,
};

/// The parameters, blocks and instructions of a function. Change it through [`Module::edit`](crate::Module::edit).
///
/// Its methods panic when given an id that was erased.
#[derive(Clone, Default)]
pub struct Body {
    params: Vec<ParamRow>,
    /// The signature: those of `params` that are neither pending nor removed.
    param_order: Vec<ParamId>,

    blocks: Vec<BlockRow>,
    block_order: Order,
    block_ends: Ends,
    block_count: usize,
    /// Rows name their block through a segment, and each block has one. Two blocks can swap theirs, so a
    /// split or a merge relabels only the smaller part.
    segment_blocks: Vec<BlockId>,

    rows: Vec<Row>,
    order: Order,
    segments: Vec<Option<Slot>>,
    types: Vec<TypeId>,
    names: SideTable<Symbol>,
    locations: SideTable<MdId>,
    attachments: SideTable<AttachmentsId>,
    inst_count: usize,
    /// The users' instructions that it ever held.
    custom: InstSet,

    value_uses: OnceLock<Box<Chains<Value>>>,
    edge_uses: OnceLock<Box<[Chains<BlockId>; 2]>>,
}

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// An instruction.
    Inst(InstId),
    /// A debug record, which belongs to the instruction after it.
    Record(RecordId),
}

impl From<InstId> for Item {
    #[inline]
    fn from(inst: InstId) -> Self {
        Self::Inst(inst)
    }
}

impl From<RecordId> for Item {
    #[inline]
    fn from(record: RecordId) -> Self {
        Self::Record(record)
    }
}

impl Item {
    #[inline]
    pub(crate) fn slot(self) -> Slot {
        Slot::new(match self {
            Self::Inst(inst) => inst.index(),
            Self::Record(record) => record.index(),
        })
    }
}

#[derive(Clone, Copy)]
struct ParamRow {
    ty: TypeId,
    name: Option<Symbol>,
    /// Whether a new signature left it out.
    removed: bool,
}

#[derive(Clone, Copy)]
struct BlockRow {
    name: Option<Symbol>,
    rows: Ends,
    segment: Slot,
    /// Whether it is in the function's order: not before it is placed, nor once it is erased.
    placed: bool,
}

#[derive(Clone)]
pub(crate) enum Row {
    Inst(Inst),
    Record(DebugRecord),
    /// In no block: calls refer to it by a `Value`.
    Operand(MdOperand),
    /// An instruction that has an id and a type, and is defined later.
    Reserved,
    Erased,
}

impl Operands for Row {
    #[inline]
    fn visit(&self, visitor: &mut impl FnMut(Reference)) {
        match self {
            Self::Inst(inst) => inst.visit(visitor),
            Self::Record(record) => record.visit(visitor),
            Self::Operand(operand) => operand.visit(visitor),
            Self::Reserved | Self::Erased => {}
        }
    }

    fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
        match self {
            Self::Inst(inst) => inst.visit_mut(visitor),
            Self::Record(record) => record.visit_mut(visitor),
            Self::Operand(operand) => operand.visit_mut(visitor),
            Self::Reserved | Self::Erased => {}
        }
    }
}

impl Indexed for Row {
    fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference> {
        match self {
            Self::Inst(inst) => inst.nth(role, skip),
            Self::Record(record) => record.nth(role, skip),
            Self::Operand(operand) => operand.nth(role, skip),
            Self::Reserved | Self::Erased => None,
        }
    }

    fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
        match self {
            Self::Inst(inst) => inst.nth_mut(role, skip),
            Self::Record(record) => record.nth_mut(role, skip),
            Self::Operand(operand) => operand.nth_mut(role, skip),
            Self::Reserved | Self::Erased => None,
        }
    }
}

#[inline]
fn block_slot(block: BlockId) -> Slot {
    Slot::new(block.index())
}

#[cold]
#[track_caller]
fn missing(id: impl std::fmt::Debug) -> ! {
    panic!("{id:?} was erased, is not defined yet, or belongs to another function")
}

#[test]
fn rows_stay_small() {
    assert_eq!((size_of::<Inst>(), size_of::<Row>()), (48, 48));
    assert_eq!(size_of::<Option<Value>>(), 4);
}
