//! The queries of a function, on its editor. A test checks that none of `FunctionRef`'s is missing.

use super::FunctionMut;
use super::attachments::TypedAttachment;
use crate::analysis::{DataLayout, MemoryAccess, ValueKey};
use crate::inst::Inst;
use crate::ir::body::MISSING;
use crate::ir::{
    AttrSet, AttrSlot, BlockId, Body, DebugRecord, Edge, FunctionId, FunctionType, GlobalRef, InstId, Item, Location,
    MdId, Name, Position, TypeId, Value,
};
use crate::spec::intrinsics::Intrinsic;
use crate::storage::order::Slot;
use crate::storage::side_table::SideTable;
use crate::traits::OpCode;

macro_rules! queries {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("See [`FunctionRef::", stringify!($name), "`](super::FunctionRef::", stringify!($name), ").")]
        #[inline]
        #[track_caller]
        pub fn $name(&self, $($argument: $ty),*) -> $result {
            self.view().$name($($argument),*)
        }
    )*};
}

/// Queries of the body, which cannot name its function when it is given a stale id.
macro_rules! checked_queries {
    ($(fn $name:ident($id:ident: $ty:ty) -> $result:ty, if $is_live:ident;)*) => {$(
        #[doc = concat!("See [`Body::", stringify!($name), "`].")]
        #[inline]
        #[track_caller]
        pub fn $name(&self, $id: $ty) -> $result {
            let body = self.body();
            assert_in!(self, body.$is_live($id), "{:?} {MISSING}", $id);
            body.$name($id)
        }
    )*};
}

impl FunctionMut<'_> {
    queries! {
        fn body() -> &Body;
        fn global() -> GlobalRef<'_>;
        fn name() -> Name<'_>;
        fn signature() -> &FunctionType;
        fn attrs(slot: AttrSlot) -> AttrSet<'_>;
        fn subprogram() -> Option<MdId>;
        fn is_presplit_coroutine() -> bool;
        fn is_intrinsic() -> bool;
        fn intrinsic() -> Option<Intrinsic>;
        fn uses_intrinsic(intrinsic: Intrinsic) -> bool;
        fn uses_comdat_local() -> bool;
        fn target_cpu() -> Option<Name<'_>>;
        fn target_features() -> Option<Name<'_>>;
        fn has_target_feature(name: &str) -> bool;
        fn has_profile_counters() -> bool;
        fn has_entry_hooks() -> bool;
        fn awaits_gcov() -> bool;

        fn type_of(value: impl Into<Value>) -> TypeId;
        fn name_of(value: impl Into<Value>) -> Name<'_>;
        fn find_value(name: impl AsRef<[u8]>) -> Option<Value>;

        fn constant_string(pointer: impl Into<Value>) -> Option<Vec<u8>>;
        fn base_and_offset(layout: &DataLayout, pointer: impl Into<Value>) -> (Value, i64);

        fn edge_target(edge: Edge) -> BlockId;
        fn is_critical_edge(edge: Edge) -> bool;
        fn derived_block_name(block: BlockId, suffix: &str) -> Vec<u8>;
        fn position_after_allocas() -> Position;
        fn block_name(block: BlockId) -> Name<'_>;
        fn find_block(name: impl AsRef<[u8]>) -> Option<BlockId>;
        fn is_address_taken(block: BlockId) -> bool;
        fn address_taken_blocks() -> Vec<BlockId>;

        fn callee(inst: InstId) -> Option<FunctionId>;
        fn source_location(item: impl Into<Item>) -> Option<Location>;
        fn location_text(item: impl Into<Item>) -> Option<String>;
        fn attachment(inst: InstId, kind: impl AsRef<str>) -> Option<MdId>;
        fn belongs_in_entry(inst: InstId) -> bool;
        fn value_key(inst: InstId) -> Option<ValueKey>;
        fn is_trivially_dead(inst: InstId) -> bool;
        fn is_removable(inst: InstId) -> bool;
        fn is_mergeable(inst: InstId) -> bool;
        fn needs_constant(user: InstId, index: usize) -> bool;
        fn enclosing_pad(inst: InstId) -> Option<InstId>;
        fn call_before_return(ret: InstId) -> Option<InstId>;
        fn memory_accesses(inst: InstId, layout: &DataLayout) -> impl Iterator<Item = MemoryAccess> + Clone + use<>;
        fn as_debug_record(call: InstId) -> Option<DebugRecord>;
        fn edge_frequencies() -> SideTable<BlockId, Vec<f64>>;
    }

    /// See [`FunctionRef::attached`](crate::FunctionRef::attached).
    pub fn attached<T: TypedAttachment>(&self, inst: InstId) -> Option<T> {
        self.view().attached(inst)
    }

    checked_queries! {
        fn inst(inst: InstId) -> &Inst, if has_inst;
        fn next_inst(inst: InstId) -> Option<InstId>, if has_inst;
        fn prev_inst(inst: InstId) -> Option<InstId>, if has_inst;
        fn terminator(block: BlockId) -> Option<InstId>, if has_block;
        fn first_non_phi(block: BlockId) -> Option<InstId>, if has_block;
        fn first_insertion_point(block: BlockId) -> Position, if has_block;
        fn block_insts(block: BlockId) -> impl Iterator<Item = InstId> + Clone + '_, if has_block;
        fn successors(block: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_, if has_block;
    }

    /// See [`Body::get`].
    #[inline]
    #[track_caller]
    pub fn get<T: OpCode>(&self, inst: InstId) -> Option<&T> {
        self.inst(inst).get()
    }

    /// See [`Body::block_of`].
    #[inline]
    #[track_caller]
    pub fn block_of(&self, item: impl Into<Item>) -> BlockId {
        let item = item.into();
        let Some(block) = self.body().find_block_of(item) else { panic_in!(self, "{item:?} {MISSING}") };
        block
    }

    /// The block of a position, and the row before it.
    #[inline]
    #[track_caller]
    pub(crate) fn resolve(&self, position: Position) -> (BlockId, Option<Slot>) {
        let body = self.body();
        match position {
            Position::Start(block) | Position::End(block) => {
                assert_in!(self, body.has_block(block), "{block:?} {MISSING}")
            }
            Position::Before(item) | Position::After(item) => {
                assert_in!(self, body.find_block_of(item).is_some(), "{item:?} {MISSING}")
            }
        }
        body.resolve(position)
    }
}
