//! Finds the slots whose addresses do not escape, in one walk that counts uses and needs no sizes.

use super::accesses::{AccessKind, for_each_access};
use crate::inst::{Alloca, Inst};
use crate::ir::body::Row;
use crate::ir::{AttachmentsId, FunctionRef, InstId, Module, Type, TypeId, Value};
use crate::spec::attachments::AttachmentKind;
use crate::transform::passes::mem2reg::{InstMap, Scope};

pub(super) struct SlotUses {
    pub alloca: InstId,
    /// Whether it may be split, and mem2reg alone would not do.
    pub is_candidate: bool,
    /// Whether debug info has its address.
    pub is_described: bool,
    /// The type of the first load or store.
    pub ty: Option<TypeId>,
    /// Whether it has only loads and stores of that type, at its start.
    pub is_uniform: bool,
    /// The use counts of its pointers, less the uses found.
    unaccounted: u32,
}

/// An `alloca`, or a cast of one, or a constant offset from one.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub inst: InstId,
    pub slot: usize,
    /// The index of the pointer that it is derived from, which is a lower one.
    pub base: Option<u32>,
}

pub(super) struct Uses {
    pub slots: Vec<SlotUses>,
    pub pointers: Vec<Pointer>,
    /// The instructions that access a slot.
    pub accessors: Vec<InstId>,
    /// The index of each pointer, and `ELSEWHERE` for a derived pointer that is none of them.
    indices: InstMap<u32>,
    /// Empty between calls of `settle`.
    chain: Vec<InstId>,
}

const ELSEWHERE: u32 = u32::MAX;

impl Uses {
    /// `None` if the address of every slot escapes.
    pub fn find(function: FunctionRef<'_>, scope: &Scope) -> Option<Self> {
        let body = function.body();
        if matches!(scope, Scope::Function) && !body.rows().any(|(_, row)| matches!(row, Row::Inst(Inst::Alloca(_)))) {
            return None;
        }
        let mut uses = Self {
            slots: Vec::with_capacity(16),
            pointers: Vec::with_capacity(16),
            accessors: Vec::with_capacity(64),
            indices: scope.new_map(body),
            chain: Vec::new(),
        };
        // The walk is in the order of the ids, in which a use may come before its definition. Those uses wait, as do
        // all of a smaller scope, whose order is another.
        let mut early_users = Vec::new();
        let mut described = Vec::new();
        let note_inst = |id: InstId, inst: &Inst| {
            let is_later = |value: Value| value.as_inst().is_some_and(|it| it.index() > id.index());
            let is_early = match inst {
                Inst::Load(load) => is_later(load.ptr),
                Inst::Store(store) => is_later(store.ptr),
                Inst::Call(call) => call.args.iter().take(2).any(|&arg| is_later(arg)),
                Inst::Alloca(_) => return uses.settle(function, id),
                _ if inst.pointer_base().is_some() => return uses.settle(function, id),
                _ => return,
            };
            if is_early || matches!(scope, Scope::Slots { .. }) {
                early_users.push(id);
            } else {
                uses.note_accesses(function, id, inst);
            }
        };
        scope.for_each_inst_and_debug_use(body, note_inst, |value| described.extend(value.as_inst()));
        early_users.into_iter().for_each(|id| uses.note_accesses(function, id, body.inst(id)));
        for pointer in described {
            if let Some(slot) = uses.account_for_use(pointer.into()) {
                slot.is_described = true;
            }
        }
        for slot in &mut uses.slots {
            let is_scalar = |alloca: &Alloca| alloca.count.is_none() && slot.ty.is_none_or(|ty| ty == alloca.ty);
            slot.is_candidate &=
                slot.unaccounted == 0 && !(slot.is_uniform && body.get(slot.alloca).is_some_and(is_scalar));
        }
        uses.slots.iter().any(|slot| slot.unaccounted == 0).then_some(uses)
    }

    #[inline]
    pub fn pointer_index(&self, pointer: Value) -> Option<usize> {
        let index = self.indices.get(pointer.as_inst()?)?;
        (index != ELSEWHERE).then_some(index as usize)
    }

    #[inline]
    fn account_for_use(&mut self, pointer: Value) -> Option<&mut SlotUses> {
        let slot = self.pointers[self.pointer_index(pointer)?].slot;
        let slot = &mut self.slots[slot];
        slot.unaccounted -= 1;
        Some(slot)
    }

    #[inline]
    fn add_pointer(&mut self, function: FunctionRef<'_>, pointer: Pointer) {
        self.indices.insert(pointer.inst, self.pointers.len() as u32);
        self.pointers.push(pointer);
        self.slots[pointer.slot].unaccounted += function.use_count(pointer.inst);
    }

    fn add_slot(&mut self, function: FunctionRef<'_>, id: InstId, alloca: &Alloca) {
        let is_pinned = function.attachments(id) != AttachmentsId::EMPTY
            && function.attachment(id, AttachmentKind::CoroOutsideFrame).is_some();
        self.slots.push(SlotUses {
            alloca: id,
            is_candidate: !alloca.inalloca && !alloca.swifterror && !is_pinned,
            is_described: false,
            ty: None,
            is_uniform: true,
            unaccounted: 0,
        });
        self.add_pointer(function, Pointer { inst: id, slot: self.slots.len() - 1, base: None });
    }

    /// Finds the slot of an `alloca`, a cast or a `getelementptr`, and first that of all it is derived from.
    #[inline]
    fn settle(&mut self, function: FunctionRef<'_>, id: InstId) {
        let module = function.module();
        let mut root = Value::from(id);
        while let Some(id) = root.as_inst().filter(|&id| self.indices.get(id).is_none()) {
            let inst = function.inst(id);
            if let Inst::Alloca(alloca) = inst {
                self.add_slot(function, id, alloca);
            }
            let Some(base) = inst.pointer_base() else { break };
            self.indices.insert(id, ELSEWHERE);
            self.chain.push(id);
            root = base;
        }
        while let Some(inst) = self.chain.pop()
            && let Some(base) = self.pointer_index(root)
            && matches!(module.ty(function.result_type(inst)), Type::Ptr(_))
            && let Some(is_zero) = has_zero_indices(module, function.inst(inst))
        {
            let slot = self.pointers[base].slot;
            self.add_pointer(function, Pointer { inst, slot, base: Some(base as u32) });
            self.slots[slot].unaccounted -= 1;
            self.slots[slot].is_uniform &= is_zero;
            root = inst.into();
        }
        self.chain.clear();
    }

    #[inline]
    fn note_accesses(&mut self, function: FunctionRef<'_>, id: InstId, inst: &Inst) {
        // The intrinsics that matter have their pointers first or second.
        let (is_on_slot, is_ordered) = match inst {
            Inst::Load(load) => (self.pointer_index(load.ptr).is_some(), load.volatile || load.atomic.is_some()),
            Inst::Store(store) => (self.pointer_index(store.ptr).is_some(), store.volatile || store.atomic.is_some()),
            Inst::Call(call) => (call.args.iter().take(2).any(|&arg| self.pointer_index(arg).is_some()), false),
            _ => return,
        };
        if !is_on_slot {
            return;
        }
        self.accessors.push(id);
        for_each_access(function, id, inst, |pointer, kind| {
            let Some(slot) = self.account_for_use(pointer) else { return };
            slot.is_candidate &= !is_ordered;
            slot.is_uniform &= match kind {
                AccessKind::Load(ty) | AccessKind::Store(ty) => *slot.ty.get_or_insert(ty) == ty,
                AccessKind::Fill(_) | AccessKind::CopyIn(_) | AccessKind::CopyOut(_) => false,
                AccessKind::LifetimeMarker => true,
            };
        });
    }
}

/// Whether the indices of a cast or a `getelementptr` are all zero. `None` if one is not a constant.
fn has_zero_indices(module: &Module, inst: &Inst) -> Option<bool> {
    let Inst::GetElementPtr(address) = inst else { return Some(true) };
    address.indices.iter().try_fold(true, |are_zero, &index| Some(module.integer(index)?.is_zero() && are_zero))
}
