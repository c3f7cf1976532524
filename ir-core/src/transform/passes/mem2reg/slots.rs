//! Finds the promotable slots of a function, and their accesses.

use smallvec::{SmallVec, smallvec};

use super::frontiers::PreorderTree;
use super::scope::{InstMap, Scope};
use crate::inst::Inst;
use crate::ir::{
    AttachmentsId, AttrKind, BlockId, Constant, FunctionRef, InstId, Item, Type, TypeId, Value, ValueKind,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::Intrinsic;
use crate::storage::side_table::IdSet;
use crate::traits::Operands;

pub(super) struct StackSlot {
    pub alloca: InstId,
    /// The type of its loads and stores, if it has any.
    pub ty: Option<TypeId>,
    pub is_promotable: bool,
    /// The use count of its address, less the accesses found. Any other use lets it escape, and need not be searched for.
    unaccounted_uses: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AccessKind {
    Load,
    Store(Value),
    /// An `alloca` outside the entry block, which gives new memory each time that it runs.
    DynamicAlloca,
    /// Any other `alloca`, a cast of one, or a lifetime marker.
    Other,
}

/// An instruction that is erased if its slot is promoted.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub slot: usize,
    pub inst: InstId,
    pub block: BlockId,
    pub kind: AccessKind,
}

pub(super) struct Slots {
    pub all: Vec<StackSlot>,
    /// The slot of each `alloca`, and of each instruction that gives the same address.
    by_address: InstMap<u32>,
    /// The accesses of the promotable slots, by block number and then in their order within the block.
    pub accesses: Vec<Access>,
    /// The debug records, and the calls that may be of debug intrinsics.
    pub debug_items: Vec<Item>,
}

impl Slots {
    /// `None` if no slot is promotable.
    pub fn find(
        function: FunctionRef<'_>,
        tree: &PreorderTree,
        scope: &Scope,
        after_setjmp: &IdSet<InstId>,
    ) -> Option<Self> {
        let mut slots = Self {
            all: Vec::with_capacity(16),
            by_address: scope.new_map(&function),
            accesses: Vec::new(),
            debug_items: Vec::new(),
        };
        // In preorder a definition comes before its uses.
        match scope {
            Scope::Function => {
                slots.accesses.reserve(function.inst_count());
                for block in tree.blocks(function.body()) {
                    function.block_items(block).for_each(|item| slots.note_item(function, block, item));
                }
            }
            Scope::Slots { items, .. } => {
                items.iter().for_each(|&item| slots.note_item(function, function.block_of(item), item));
            }
        }
        scope.for_each_inst_and_debug_use(&function, |_, _| {}, |described| _ = slots.account_for_use(described));
        slots.all.iter_mut().for_each(|slot| slot.is_promotable &= slot.unaccounted_uses == 0);
        // A store after `setjmp` must still be seen when that returns a second time, which a register cannot promise.
        for access in slots.accesses.iter().filter(|access| after_setjmp.contains(access.inst)) {
            slots.all[access.slot].is_promotable &= !matches!(access.kind, AccessKind::Store(_));
        }
        slots.accesses.retain(|access| slots.all[access.slot].is_promotable);
        (!slots.accesses.is_empty()).then_some(slots)
    }

    pub fn promotable(&self) -> impl Iterator<Item = &StackSlot> {
        self.all.iter().filter(|slot| slot.is_promotable)
    }

    /// Keeps only the wanted accesses, and groups them by slot with a stable counting sort.
    pub fn group_accesses(&mut self, is_wanted: impl Fn(&Access) -> bool) {
        let mut wanted = Vec::with_capacity(self.accesses.len());
        wanted.extend(self.accesses.iter().copied().filter(is_wanted));
        let mut ends: SmallVec<[u32; 32]> = smallvec![0; self.all.len()];
        wanted.iter().for_each(|access| ends[access.slot] += 1);
        (1..ends.len()).for_each(|slot| ends[slot] += ends[slot - 1]);
        self.accesses.truncate(wanted.len());
        for &access in wanted.iter().rev() {
            ends[access.slot] -= 1;
            self.accesses[ends[access.slot] as usize] = access;
        }
    }

    /// The `alloca`s whose addresses are stored in the promotable slots.
    pub fn held_allocas(&self, function: FunctionRef<'_>) -> impl Iterator<Item = InstId> {
        self.accesses.iter().filter_map(move |access| {
            let AccessKind::Store(value) = access.kind else { return None };
            function
                .underlying_object(value)
                .as_inst()
                .filter(|&object| matches!(function.inst(object), Inst::Alloca(_)))
        })
    }

    #[inline]
    pub fn slot_at(&self, address: Value) -> Option<usize> {
        self.by_address.get(address.as_inst()?).map(|slot| slot as usize)
    }

    /// If `address` is that of a slot, counts one of its uses as an access and returns the slot.
    #[inline]
    fn account_for_use(&mut self, address: Value) -> Option<usize> {
        self.slot_at(address).inspect(|&slot| self.all[slot].unaccounted_uses -= 1)
    }

    /// Records an `alloca` as a slot, or an instruction that gives a slot's address unchanged as another name for it.
    #[inline]
    fn note_address(&mut self, function: FunctionRef<'_>, id: InstId) {
        let inst = function.inst(id);
        let module = function.module();
        if let Inst::Alloca(_) = inst {
            // A value may be kept in a coroutine's frame, which this slot is meant to outlive.
            let is_promotable = function.attachments(id) == AttachmentsId::EMPTY
                || function.attachment(id, AttachmentKind::CoroOutsideFrame).is_none();
            self.by_address.insert(id, self.all.len() as u32);
            self.all.push(StackSlot { alloca: id, ty: None, is_promotable, unaccounted_uses: function.use_count(id) });
        } else if let Some(slot) = inst.pointer_base().and_then(|base| self.slot_at(base)) {
            let is_zero = |index| matches!(module.constant(index), Some(Constant::Int(number)) if number.is_zero());
            if inst.operands().skip(1).all(is_zero) && matches!(module.ty(function.result_type(id)), Type::Ptr(_)) {
                self.by_address.insert(id, slot as u32);
                self.all[slot].unaccounted_uses += function.use_count(id);
                self.all[slot].unaccounted_uses -= 1;
            }
        }
    }

    #[inline]
    fn note_item(&mut self, function: FunctionRef<'_>, block: BlockId, item: Item) {
        match item {
            Item::Inst(inst) => self.note_uses(function, block, inst),
            Item::Record(_) => self.debug_items.push(item),
        }
    }

    #[inline]
    fn note_uses(&mut self, function: FunctionRef<'_>, block: BlockId, id: InstId) {
        let (slot, kind, ty, volatile) = match function.inst(id) {
            Inst::Load(load) => (self.account_for_use(load.ptr), AccessKind::Load, load.ty, load.volatile),
            Inst::Store(store) => {
                let slot = self.account_for_use(store.ptr);
                (slot, AccessKind::Store(store.value), function.type_of(store.value), store.volatile)
            }
            other => return self.note_other_uses(function, block, id, other),
        };
        let Some(slot) = slot else { return };
        let earlier_type = self.all[slot].ty.replace(ty);
        let type_fits = earlier_type.map_or_else(|| !function.module().is_token_like(ty), |earlier| earlier == ty);
        self.all[slot].is_promotable &= type_fits && !volatile;
        self.accesses.push(Access { slot, inst: id, block, kind });
    }

    fn note_other_uses(&mut self, function: FunctionRef<'_>, block: BlockId, id: InstId, inst: &Inst) {
        self.note_address(function, id);
        let mut accessed_slot = self.slot_at(id.into());
        if let Inst::Call(call) = inst
            && let Some(&last) = call.args.last()
        {
            if let ValueKind::Metadata(_) = last.kind() {
                self.debug_items.push(id.into());
            }
            let is_marker = |_: &usize| inst.intrinsic(function.module()).is_some_and(Intrinsic::is_lifetime_marker);
            accessed_slot = self.slot_at(last).filter(is_marker).and_then(|_| self.account_for_use(last));
        }
        if let Some(slot) = accessed_slot {
            let is_dynamic_alloca = self.all[slot].alloca == id && block != function.entry();
            let kind = if is_dynamic_alloca { AccessKind::DynamicAlloca } else { AccessKind::Other };
            self.accesses.push(Access { slot, inst: id, block, kind });
        }
    }
}

/// The instructions that may run after a call such as `setjmp`.
pub(super) fn after_calls_that_return_twice(function: FunctionRef<'_>) -> IdSet<InstId> {
    let module = function.module();
    let mut later = IdSet::new();
    let has_builtin = module.intrinsic_declarations(Intrinsic::EhSjljSetjmp).next().is_some();
    if !has_builtin && !module.may_have_attr(AttrKind::ReturnsTwice) {
        return later;
    }
    let calls = function.calls().filter(|&(id, call)| {
        call.has_attr(module, AttrKind::ReturnsTwice)
            || has_builtin && function.inst(id).intrinsic(module) == Some(Intrinsic::EhSjljSetjmp)
    });
    let mut pending: Vec<InstId> = calls.map(|(id, _)| id).collect();
    while let Some(inst) = pending.pop() {
        if later.insert(inst) {
            let entered = function.inst(inst).successors().filter_map(|block| function.block_insts(block).next());
            pending.extend(function.next_inst(inst).into_iter().chain(entered));
        }
    }
    later
}
