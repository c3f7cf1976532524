//! The parameters, blocks and instructions of one function.
//!
//! A body is a few tables, which ids index. No entry is ever reused, so an erased id stays recognisable.
//!
//! - `rows` holds the instructions, the debug records and the metadata operands, so one order, one use index and one
//!   copy loop serve all three. `facts` has each row's type, use count and links to its neighbours in its block. Names,
//!   locations and attachments are columns, which take no memory until some row has one.
//! - `blocks` has each block's first and last row, and its links in the layout.
//! - A row names its block through a *segment*. Each block has exactly one segment, and two blocks can swap theirs, so
//!   a split or a merge relabels only the smaller part.
//! - The *use counts* of results and blocks are always exact. The *use indexes* are built when searching has cost as
//!   much as building them would (`counts`, `uses`), and every edit keeps them current from then on.
//!
//! All changes go through `mutate`, which keeps these tables consistent and writes the undo log (`undo`).

mod copy;
mod counts;
mod editing;
mod mark;
mod mutate;
mod position;
mod read;
mod record;
mod undo;
mod use_lists;
mod uses;

use std::sync::OnceLock;

pub use copy::CopiedIds;
use counts::SearchSteps;
pub(crate) use editing::{Color, Colors, NewFunction};
pub use mark::BodyMark;
pub use position::Position;
pub(crate) use position::leads_block;
pub use record::{DebugAssignment, DebugRecord, MdOperand, RecordKind};
use smallvec::SmallVec;
use undo::UndoLog;
pub(crate) use undo::{ChangeMark, InstChange};
use use_lists::UseLists;
pub use uses::{Edge, Use, User};

use crate::inst::{Inst, InstSet};
use crate::ir::owner::{LocalId, Owner};
use crate::ir::{AttachmentsId, BlockId, InstId, MdId, ParamId, RecordId, Symbol, TypeId, Value};
use crate::storage::column::Column;
use crate::storage::order::{Ends, Link, Order, Slot};
use crate::traits::derived::Indexed;
use crate::traits::{Field, Operands, Reference, ReferenceMut, Role};

/// The parameters, blocks and instructions of a function. Change it through [`Module::edit`](crate::Module::edit).
///
/// Its methods panic when given an id that was erased, except that such an instruction reads as having no type, name or
/// metadata. In a debug build, they also panic when given an id of another function.
#[derive(Clone, Default)]
pub struct Body {
    pub(crate) owner: Owner,
    params: SmallVec<[ParamRow; 4]>,
    /// The signature: those of `params` that are neither pending nor removed.
    param_order: SmallVec<[ParamId; 4]>,

    blocks: Order<BlockRow>,
    block_ends: Ends,
    block_count: usize,

    rows: Vec<Row>,
    /// By the index of a row, with its links within its block.
    facts: Order<RowFacts>,
    names: Column<Symbol>,
    locations: Column<MdId>,
    attachments: Column<AttachmentsId>,
    inst_count: usize,
    /// The opcodes of the users' instructions that it ever held.
    pub(crate) custom: InstSet,
    /// Whether it ever held a `catchpad` or a `cleanuppad`.
    pub(crate) has_funclets: bool,

    search_steps: SearchSteps,
    value_uses: OnceLock<Box<UseLists<Value>>>,
    edge_uses: OnceLock<Box<[UseLists<BlockId>; 2]>>,
    undo_log: Option<Box<UndoLog>>,
    pub(crate) colors: Option<Box<Colors>>,
    pub(crate) draft: Option<Box<NewFunction>>,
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
        Slot::new(self.index_and_owner().0)
    }
}

impl LocalId for Item {
    #[inline]
    fn index_and_owner(self) -> (usize, Owner) {
        match self {
            Self::Inst(inst) => inst.index_and_owner(),
            Self::Record(record) => record.index_and_owner(),
        }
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
    link: Link,
    name: Option<Symbol>,
    rows: Ends,
    /// The segment that its rows name.
    segment: Slot,
    /// The block that has the segment with this row's index: the inverse of `segment`.
    segment_block: BlockId,
    /// How many successors and phi entries name it.
    edges: u32,
    phi_entries: u32,
    /// Whether it is in the function's order: not before it is placed, nor once it is erased.
    placed: bool,
}

#[derive(Clone, Copy)]
struct RowFacts {
    link: Link,
    /// `None` while it is in no block.
    segment: Option<Slot>,
    ty: TypeId,
    /// How many operands name it.
    uses: u32,
}

linked!(BlockRow, RowFacts);

/// What an instruction has beside its fields and its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InstDetails {
    /// The name of its result.
    pub name: Option<Symbol>,
    /// Its `DILocation`.
    pub location: Option<MdId>,
    /// Its other metadata.
    pub attachments: AttachmentsId,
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

impl Body {
    /// Every row, in no particular order.
    #[inline]
    pub(crate) fn rows(&self) -> impl Iterator<Item = (Slot, &Row)> {
        self.rows.iter().enumerate().map(|(index, row)| (Slot::new(index), row))
    }

    #[inline(always)]
    pub(crate) fn inst_id(&self, slot: Slot) -> InstId {
        InstId::new(slot.index()).owned_by(self.owner)
    }

    #[inline(always)]
    pub(crate) fn record_id(&self, slot: Slot) -> RecordId {
        RecordId::new(slot.index()).owned_by(self.owner)
    }

    #[inline(always)]
    fn block_id(&self, slot: Slot) -> BlockId {
        BlockId::new(slot.index()).owned_by(self.owner)
    }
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

#[cold]
#[track_caller]
fn missing(id: impl std::fmt::Debug) -> ! {
    panic!("{id:?} {MISSING}")
}

pub(crate) const MISSING: &str = "was erased, is not defined yet, or belongs to another function";

#[test]
fn rows_stay_small() {
    assert_eq!((size_of::<Inst>(), size_of::<Row>()), (48, 48));
    assert_eq!(size_of::<Option<Value>>(), 4);
}
