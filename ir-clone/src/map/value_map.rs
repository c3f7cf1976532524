//! What a copy made of each value, block and node.

use ir_core::{BlockId, Body, CopiedIds, FunctionId, InstId, MdId, ParamId, Value, ValueKind};

use super::Memo;
use super::id_map::{IdMap, MAX_DENSE};

/// What each value, block and metadata node of one function became in another, or in the same one.
///
/// Seed it before a copy, and read it after. Local ids are only indices, so the map names both functions, and has no
/// answer for a value that was neither seeded nor copied.
#[derive(Clone, Debug)]
#[doc(alias = "ValueToValueMapTy")]
pub struct ValueMap {
    source: FunctionId,
    destination: FunctionId,
    pub(super) locals: Locals,
    pub(crate) memo: Memo,
    /// Whether the user gave it a node, which may be a debug scope.
    pub(crate) has_user_nodes: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Locals {
    /// Each has the old value, then the new.
    params: IdMap<(Value, Value)>,
    rows: IdMap<(Value, Value)>,
    blocks: IdMap<BlockId>,
    /// A copy of a whole body needs no entries.
    copied: CopiedIds,
}

impl Locals {
    #[inline]
    pub fn value(&self, value: Value) -> Option<Value> {
        let (map, index) = match value.kind() {
            ValueKind::Inst(inst) => (&self.rows, inst.index()),
            ValueKind::Param(param) => (&self.params, param.index()),
            ValueKind::Metadata(operand) => (&self.rows, operand.index()),
            _ => return None,
        };
        map.get(index).map(|(_, new)| new).or_else(|| self.copied.value(value))
    }

    #[inline]
    pub fn block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks.get(block.index()).or_else(|| self.copied.block(block))
    }

    #[inline]
    pub fn insert(&mut self, old: Value, new: Value) {
        match old.kind() {
            ValueKind::Inst(inst) => self.rows.insert(inst.index(), (old, new)),
            ValueKind::Param(param) => self.params.insert(param.index(), (old, new)),
            ValueKind::Metadata(operand) => self.rows.insert(operand.index(), (old, new)),
            _ => unreachable!("a constant is no local"),
        }
    }

    #[inline]
    pub fn insert_block(&mut self, old: BlockId, new: BlockId) {
        self.blocks.insert(old.index(), new);
    }
}

impl ValueMap {
    /// An empty map, for a copy from one function into another, or within one.
    pub fn new(source: FunctionId, destination: FunctionId) -> Self {
        Self { source, destination, locals: Locals::default(), memo: Memo::default(), has_user_nodes: false }
    }

    /// Records that the destination has a copy of the whole body.
    pub(crate) fn set_copied_ids(&mut self, ids: CopiedIds) {
        self.locals.copied = ids;
    }

    /// Readies the map for a copy of this body. For a large one it stays sparse, since the copy may be small.
    pub(crate) fn reserve(&mut self, body: &Body) {
        let size = body.mark();
        if size.items_made() > MAX_DENSE {
            return;
        }
        self.locals.params.reserve(body.params().len());
        self.locals.rows.reserve(size.items_made());
        self.locals.blocks.reserve(size.blocks_made());
    }

    /// Each instruction of the source that a pruned copy has an instruction for, and that one.
    pub(crate) fn insts(&self) -> impl Iterator<Item = (InstId, InstId)> + '_ {
        self.locals.rows.values().filter_map(|(old, new)| old.as_inst().zip(new.as_inst()))
    }

    /// Follows replacements in the destination, and forgets what was erased there. `value` gets each old and new value.
    pub(crate) fn revise(
        &mut self,
        mut value: impl FnMut(Value, Value) -> Option<Value>,
        block: impl FnMut(BlockId) -> Option<BlockId>,
    ) {
        for map in [&mut self.locals.params, &mut self.locals.rows] {
            map.revise(|(old, new)| Some((old, value(old, new)?)));
        }
        self.locals.blocks.revise(block);
    }

    /// The function that is copied from.
    pub fn source(&self) -> FunctionId {
        self.source
    }

    /// The function that is copied into.
    pub fn destination(&self) -> FunctionId {
        self.destination
    }

    /// Says that `new` stands for `old` in the copy. `old` is a parameter, a result, a global or a constant
    /// that names a global.
    #[inline]
    pub fn insert(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old.is_constant() {
            self.memo.constants.insert(old, new);
        } else {
            self.locals.insert(old, new);
        }
    }

    /// Says that the block `new` stands for `old`.
    #[inline]
    pub fn insert_block(&mut self, old: BlockId, new: BlockId) {
        self.locals.insert_block(old, new);
    }

    /// Says that the node `new` stands for `old`. A node that stands for itself stays shared.
    pub fn insert_node(&mut self, old: MdId, new: MdId) {
        self.memo.nodes.insert(old, new);
        self.memo.attachments.clear();
        self.has_user_nodes = true;
        self.memo.has_given_nodes = true;
    }

    /// What stands for a value: its copy, or what it was bound or folded to. `None` if it was not copied.
    #[inline]
    pub fn get(&self, old: impl Into<Value>) -> Option<Value> {
        let old = old.into();
        if old.is_constant() { self.memo.constants.get(&old).copied() } else { self.locals.value(old) }
    }

    /// Like [`get`](Self::get), where an instruction stands for an instruction.
    #[inline]
    pub fn inst(&self, old: InstId) -> Option<InstId> {
        self.get(old)?.as_inst()
    }

    /// Like [`get`](Self::get), where a parameter stands for a parameter.
    pub fn param(&self, old: ParamId) -> Option<ParamId> {
        self.get(old)?.as_param()
    }

    /// The block that the code of a block went to. `None` if it was not copied.
    #[inline]
    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        self.locals.block(old)
    }

    /// What stands for a node that the copy renewed or was told of. `None` for one that is shared.
    pub fn node(&self, old: MdId) -> Option<MdId> {
        self.memo.nodes.get(old).filter(|&new| new != old)
    }
}
