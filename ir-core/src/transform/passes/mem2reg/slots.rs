//! Which stack slots can be promoted, and what touches them.

use smallvec::{SmallVec, smallvec};

use super::frontiers::Nesting;
use crate::inst::Inst;
use crate::ir::body::Row;
use crate::ir::{
    AttachmentsId, AttrKind, BlockId, Constant, FunctionRef, InstId, Item, Type, TypeId, Value, ValueKind,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::Intrinsic;
use crate::storage::side_table::{IdSet, SideTable};
use crate::traits::Operands;

pub(super) struct StackSlot {
    pub alloca: InstId,
    /// That of its loads and stores, if it has any.
    pub ty: Option<TypeId>,
    pub stays: bool,
    holds_address: bool,
    /// How many uses of its address are not known to be harmless. With this, no other instruction need be looked at.
    other_uses: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load,
    Store(Value),
    /// An `alloca` outside the entry block, which gives new memory each time that it runs.
    Renew,
    /// Any other `alloca`, a cast of one, or a lifetime marker.
    Other,
}

/// An instruction that goes if its slot does.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub slot: usize,
    pub inst: InstId,
    pub block: BlockId,
    pub kind: Kind,
}

pub(super) struct Slots {
    pub all: Vec<StackSlot>,
    /// The slot of each `alloca`, and of each instruction that gives the same address.
    by_address: SideTable<InstId, u32>,
    /// Those of the promotable slots, in the order of their blocks' places.
    pub accesses: Vec<Access>,
    /// The records, and the calls that may stand for records.
    pub debug_items: Vec<Item>,
}

impl Slots {
    /// `None` if no slot is promotable.
    pub fn find(function: FunctionRef<'_>, nesting: &Nesting) -> Option<Self> {
        let mut slots = Self {
            all: Vec::with_capacity(16),
            by_address: SideTable::for_indices(function.inst_capacity()),
            accesses: Vec::with_capacity(function.inst_count()),
            debug_items: Vec::new(),
        };
        // In this order an address comes before its uses.
        for block in nesting.blocks(function.body()) {
            for item in function.block_items(block) {
                match item {
                    Item::Inst(inst) => slots.note_uses(function, block, inst),
                    Item::Record(_) => slots.debug_items.push(item),
                }
            }
        }
        for (_, row) in function.rows().filter(|(_, row)| matches!(row, Row::Record(_) | Row::Operand(_))) {
            row.operands().for_each(|described| _ = slots.explain_use(described));
        }
        slots.all.iter_mut().for_each(|slot| slot.stays |= slot.other_uses > 0);
        // A register would lose such a store when the call returns again.
        let repeated = after_calls_that_return_twice(function);
        for access in slots.accesses.iter().filter(|access| repeated.contains(access.inst)) {
            slots.all[access.slot].stays |= matches!(access.kind, Kind::Store(_));
        }
        slots.accesses.retain(|access| !slots.all[access.slot].stays);
        (!slots.accesses.is_empty()).then_some(slots)
    }

    pub fn promotable(&self) -> impl Iterator<Item = &StackSlot> {
        self.all.iter().filter(|slot| !slot.stays)
    }

    /// Leaves the accesses that are wanted, by slot and else in their order.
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

    /// Whether promoting these may make another promotable.
    pub fn held_an_address(&self) -> bool {
        self.promotable().any(|slot| slot.holds_address)
    }

    #[inline]
    pub fn at(&self, address: Value) -> Option<usize> {
        self.by_address.get(address.as_inst()?).map(|&slot| slot as usize)
    }

    /// Notes a harmless use of what may be a slot's address.
    #[inline]
    fn explain_use(&mut self, address: Value) -> Option<usize> {
        self.at(address).inspect(|&slot| self.all[slot].other_uses -= 1)
    }

    #[inline]
    fn note_address(&mut self, function: FunctionRef<'_>, id: InstId) {
        let (inst, module) = (function.inst(id), function.module());
        if let Inst::Alloca(_) = inst {
            // A value may be kept in a coroutine's frame, which this slot is meant to outlive.
            let stays = function.attachments(id) != AttachmentsId::EMPTY
                && function.attachment(id, AttachmentKind::CoroOutsideFrame.keyword()).is_some();
            self.by_address.insert(id, self.all.len() as u32);
            self.all.push(StackSlot {
                alloca: id,
                ty: None,
                stays,
                holds_address: false,
                other_uses: function.use_count(id),
            });
        } else if let Some(slot) = inst.pointer_base().and_then(|base| self.at(base)) {
            let is_zero = |index| matches!(module.constant(index), Some(Constant::Int(number)) if number.is_zero());
            if inst.operands().skip(1).all(is_zero) && matches!(module.ty(function.result_type(id)), Type::Ptr(_)) {
                self.by_address.insert(id, slot as u32);
                self.all[slot].other_uses += function.use_count(id);
                self.all[slot].other_uses -= 1;
            }
        }
    }

    #[inline]
    fn note_uses(&mut self, function: FunctionRef<'_>, block: BlockId, id: InstId) {
        let (slot, kind, ty, volatile) = match function.inst(id) {
            Inst::Load(load) => (self.explain_use(load.ptr), Kind::Load, load.ty, load.volatile),
            Inst::Store(store) => {
                let slot = self.explain_use(store.ptr);
                if let Some(slot) = slot.filter(|_| self.at(store.value).is_some()) {
                    self.all[slot].holds_address = true;
                }
                (slot, Kind::Store(store.value), function.type_of(store.value), store.volatile)
            }
            other => return self.note_other_uses(function, block, id, other),
        };
        let Some(slot) = slot else { return };
        let known = &mut self.all[slot];
        known.stays |=
            volatile || known.ty.replace(ty).map_or_else(|| function.module().is_token_like(ty), |old| old != ty);
        self.accesses.push(Access { slot, inst: id, block, kind });
    }

    fn note_other_uses(&mut self, function: FunctionRef<'_>, block: BlockId, id: InstId, inst: &Inst) {
        self.note_address(function, id);
        let mut goes_with = self.at(id.into());
        if let Inst::Call(call) = inst
            && let Some(&last) = call.args.last()
        {
            if let ValueKind::Metadata(_) = last.kind() {
                self.debug_items.push(id.into());
            }
            let is_marker = |_: &usize| inst.intrinsic(function.module()).is_some_and(Intrinsic::is_lifetime_marker);
            goes_with = self.at(last).filter(is_marker).and_then(|_| self.explain_use(last));
        }
        if let Some(slot) = goes_with {
            let renews = self.all[slot].alloca == id && block != function.entry();
            self.accesses.push(Access { slot, inst: id, block, kind: if renews { Kind::Renew } else { Kind::Other } });
        }
    }
}

/// The instructions that may run after a call such as `setjmp`.
fn after_calls_that_return_twice(function: FunctionRef<'_>) -> IdSet<InstId> {
    let (module, mut later) = (function.module(), IdSet::new());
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
