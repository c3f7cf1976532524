//! Finds the slots that may be split, and their accesses.
//!
//! `find` counts uses and needs no sizes, so a function whose slots all escape, or need only mem2reg, pays for little
//! more than one walk. `measure` then works out offsets for the slots that are left.

use std::ops::Range;

use super::types::fixed_layout;
use crate::analysis::DataLayout;
use crate::analysis::memory::AccessCall;
use crate::inst::{Alloca, Call, Inst};
use crate::ir::{Align, AttachmentsId, FunctionRef, InstId, Module, Type, TypeId, Value};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::{self, BlockSource};
use crate::transform::passes::mem2reg::{InstMap, Scope};

pub(super) struct Slot {
    pub alloca: InstId,
    /// Whether it may be split, and mem2reg alone would not do.
    pub is_candidate: bool,
    pub size: u64,
    pub align: Align,
    /// Whether debug info has its address.
    pub is_described: bool,
    /// Whether a lifetime marker covers only a part of it.
    pub has_partial_marker: bool,
    /// The type of the first load or store.
    ty: Option<TypeId>,
    /// Whether it has only loads and stores of that type, at its start.
    is_uniform: bool,
    /// The use counts of its pointers, less the uses found.
    unaccounted_uses: u32,
}

/// An `alloca`, or a cast of one, or a constant offset from one.
pub(super) struct Pointer {
    pub inst: InstId,
    pub slot: usize,
    /// The index of the pointer that it is derived from, which is a lower one.
    base: Option<usize>,
    offset: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AccessKind {
    Load(TypeId),
    Store(TypeId),
    /// `memset`, with its byte.
    Fill(Value),
    /// The target of a copy, with the source.
    CopyIn(Value),
    /// The source of a copy, with the target.
    CopyOut(Value),
    LifetimeMarker,
}

pub(super) struct Access {
    pub inst: InstId,
    pub slot: usize,
    pub kind: AccessKind,
    pub bytes: Range<u64>,
    pointer: usize,
}

/// A byte of a slot.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub slot: usize,
    pub offset: u64,
}

pub(super) struct Accesses {
    pub slots: Vec<Slot>,
    pub pointers: Vec<Pointer>,
    /// After `measure`, only those of candidates. The two sides of a copy are next to each other.
    pub all: Vec<Access>,
    /// The index of each pointer, and `ELSEWHERE` for a derived pointer that is none of them.
    pointer_indices: InstMap<u32>,
}

const ELSEWHERE: u32 = u32::MAX;

impl Accesses {
    /// `None` if the address of every slot escapes.
    pub fn find(function: FunctionRef<'_>, scope: &Scope) -> Option<Self> {
        let body = function.body();
        let mut slots = Vec::new();
        scope.for_each_inst(body, |id, inst| {
            if let Inst::Alloca(alloca) = inst {
                slots.push(Slot::new(function, id, alloca));
            }
        });
        if slots.is_empty() {
            return None;
        }
        let mut found = Self { pointers: Vec::new(), all: Vec::new(), pointer_indices: scope.new_map(body), slots };
        for slot in 0..found.slots.len() {
            found.add_pointer(function, found.slots[slot].alloca, slot, None);
        }
        let mut chain = Vec::new();
        scope.for_each_inst(body, |id, inst| {
            if inst.pointer_base().is_some() {
                found.note_derived(function, id, &mut chain);
            }
        });
        scope.for_each_inst(body, |id, inst| found.note_accesses(function, id, inst));
        scope.for_each_debug_use(body, |described| {
            if let Some(pointer) = found.pointer_index(described) {
                let slot = &mut found.slots[found.pointers[pointer].slot];
                slot.unaccounted_uses -= 1;
                slot.is_described = true;
            }
        });
        for slot in &mut found.slots {
            let is_scalar = |alloca: &Alloca| alloca.count.is_none() && slot.ty.is_none_or(|ty| ty == alloca.ty);
            let needs_only_mem2reg = slot.is_uniform && function.get(slot.alloca).is_some_and(is_scalar);
            slot.is_candidate &= slot.unaccounted_uses == 0 && !needs_only_mem2reg;
        }
        found.slots.iter().any(|slot| slot.unaccounted_uses == 0).then_some(found)
    }

    #[inline]
    fn pointer_index(&self, pointer: Value) -> Option<usize> {
        let index = self.pointer_indices.get(pointer.as_inst()?)?;
        (index != ELSEWHERE).then_some(index as usize)
    }

    /// Where a pointer points, if that is in a candidate or at its end.
    pub fn address(&self, pointer: Value) -> Option<Address> {
        let &Pointer { slot, offset, .. } = &self.pointers[self.pointer_index(pointer)?];
        let offset = u64::try_from(offset).ok().filter(|&offset| offset <= self.slots[slot].size)?;
        self.slots[slot].is_candidate.then_some(Address { slot, offset })
    }

    /// The slot that a pointer is derived from, whatever its offset.
    pub fn slot_of(&self, pointer: Value) -> Option<usize> {
        Some(self.pointers[self.pointer_index(pointer)?].slot)
    }

    fn add_pointer(&mut self, function: FunctionRef<'_>, inst: InstId, slot: usize, base: Option<usize>) {
        self.pointer_indices.insert(inst, self.pointers.len() as u32);
        self.pointers.push(Pointer { inst, slot, base, offset: 0 });
        self.slots[slot].unaccounted_uses += function.use_count(inst);
    }

    /// Settles a cast or a `getelementptr`, and first those that it is derived from, which may come later in the body.
    fn note_derived(&mut self, function: FunctionRef<'_>, id: InstId, chain: &mut Vec<InstId>) {
        let module = function.module();
        let mut root = Value::from(id);
        while let Some(inst) = root.as_inst().filter(|&inst| self.pointer_indices.get(inst).is_none())
            && let Some(base) = function.inst(inst).pointer_base()
        {
            self.pointer_indices.insert(inst, ELSEWHERE);
            chain.push(inst);
            root = base;
        }
        while let Some(inst) = chain.pop()
            && let Some(base) = self.pointer_index(root)
            && matches!(module.ty(function.result_type(inst)), Type::Ptr(_))
            && let Some(is_zero) = has_zero_indices(module, function.inst(inst))
        {
            let slot = self.pointers[base].slot;
            self.add_pointer(function, inst, slot, Some(base));
            self.slots[slot].unaccounted_uses -= 1;
            self.slots[slot].is_uniform &= is_zero;
            root = inst.into();
        }
        chain.clear();
    }

    #[inline]
    fn note_accesses(&mut self, function: FunctionRef<'_>, id: InstId, inst: &Inst) {
        match inst {
            Inst::Load(load) => {
                if let Some(slot) = self.add_access(id, load.ptr, AccessKind::Load(load.ty)) {
                    slot.note_type(load.ty, load.volatile || load.atomic.is_some());
                }
            }
            Inst::Store(store) if self.pointer_index(store.ptr).is_some() => {
                let ty = function.type_of(store.value);
                if let Some(slot) = self.add_access(id, store.ptr, AccessKind::Store(ty)) {
                    slot.note_type(ty, store.volatile || store.atomic.is_some());
                }
            }
            // The intrinsics that matter have their pointers first or second.
            Inst::Call(call) if call.args.iter().take(2).any(|&arg| self.pointer_index(arg).is_some()) => {
                self.note_call(function, id, call);
            }
            _ => {}
        }
    }

    fn note_call(&mut self, function: FunctionRef<'_>, id: InstId, call: &Call) {
        let Some(intrinsic) = function.inst(id).intrinsic(function.module()) else { return };
        if intrinsic.is_lifetime_marker() {
            self.add_access(id, call.args[call.args.len() - 1], AccessKind::LifetimeMarker);
            return;
        }
        let Some(block) = AccessCall::of(function, id) else { return };
        let intrinsics::Accesses::Block { source, is_atomic: false } = block.accesses else { return };
        let is_volatile = block.number(3) != Some(0);
        if is_volatile || block.number(2).is_none() {
            return;
        }
        let (target, second) = (block.arg(0), block.arg(1));
        let mut add = |pointer, kind| {
            if let Some(slot) = self.add_access(id, pointer, kind) {
                slot.is_uniform = false;
            }
        };
        match source {
            BlockSource::Byte => add(target, AccessKind::Fill(second)),
            BlockSource::Disjoint | BlockSource::Overlapping => {
                add(target, AccessKind::CopyIn(second));
                add(second, AccessKind::CopyOut(target));
            }
            BlockSource::Pattern => {}
        }
    }

    #[inline]
    fn add_access(&mut self, inst: InstId, pointer: Value, kind: AccessKind) -> Option<&mut Slot> {
        let pointer = self.pointer_index(pointer)?;
        let slot = self.pointers[pointer].slot;
        self.all.push(Access { inst, slot, kind, bytes: 0..0, pointer });
        self.slots[slot].unaccounted_uses -= 1;
        Some(&mut self.slots[slot])
    }

    /// Finds the bytes of each access, and rules out the slots with one that is out of bounds. `None` if no candidate is left.
    pub fn measure(&mut self, function: FunctionRef<'_>, layout: &DataLayout) -> Option<()> {
        for slot in self.slots.iter_mut().filter(|slot| slot.is_candidate) {
            slot.is_candidate = slot.measure(function, layout).is_some();
        }
        for index in 0..self.pointers.len() {
            let Pointer { inst, slot, base: Some(base), .. } = self.pointers[index] else { continue };
            let slot = &mut self.slots[slot];
            if !slot.is_candidate {
                continue;
            }
            let base = self.pointers[base].offset;
            let offset = match function.inst(inst) {
                Inst::GetElementPtr(step) => {
                    step.constant_offset(function.module(), layout).and_then(|step| base.checked_add(step))
                }
                // A pointer outside its object may not survive a change of address space.
                _ => Some(base).filter(|&base| u64::try_from(base).is_ok_and(|base| base <= slot.size)),
            };
            slot.is_candidate = offset.is_some();
            self.pointers[index].offset = offset.unwrap_or(0);
        }
        for access in &mut self.all {
            let slot = &mut self.slots[access.slot];
            if slot.is_candidate {
                slot.is_candidate =
                    access.measure(function, layout, slot, self.pointers[access.pointer].offset).is_some();
            }
        }
        self.all.retain(|access| self.slots[access.slot].is_candidate);
        self.slots.iter().any(|slot| slot.is_candidate).then_some(())
    }
}

/// Whether the indices of a cast or a `getelementptr` are all zero. `None` if one is not a constant.
fn has_zero_indices(module: &Module, inst: &Inst) -> Option<bool> {
    let Inst::GetElementPtr(address) = inst else { return Some(true) };
    address.indices.iter().try_fold(true, |are_zero, &index| Some(module.integer(index)?.is_zero() && are_zero))
}

impl Slot {
    fn new(function: FunctionRef<'_>, id: InstId, alloca: &Alloca) -> Self {
        let is_pinned = function.attachments(id) != AttachmentsId::EMPTY
            && function.attachment(id, AttachmentKind::CoroOutsideFrame).is_some();
        Self {
            alloca: id,
            is_candidate: !alloca.inalloca && !alloca.swifterror && !is_pinned,
            size: 0,
            align: Align::ONE,
            is_described: false,
            has_partial_marker: false,
            ty: None,
            is_uniform: true,
            unaccounted_uses: 0,
        }
    }

    #[inline]
    fn note_type(&mut self, ty: TypeId, is_ordered: bool) {
        self.is_uniform &= *self.ty.get_or_insert(ty) == ty;
        self.is_candidate &= !is_ordered;
    }

    /// `None` if it has no fixed size, or one value fills it.
    fn measure(&mut self, function: FunctionRef<'_>, layout: &DataLayout) -> Option<()> {
        let module = function.module();
        let alloca: &Alloca = function.get(self.alloca)?;
        let element = fixed_layout(module, layout, alloca.ty)?;
        let count = alloca.count.map_or(Some(1), |count| module.integer(count)?.to_u64())?;
        self.size = element.alloc_size().checked_mul(count).filter(|&size| size <= u32::MAX.into())?;
        self.align = alloca.align.unwrap_or(element.preferred_align());
        let fills = |ty| fixed_layout(module, layout, ty).is_some_and(|ty| ty.alloc_size() == self.size);
        let needs_only_mem2reg = self.is_uniform && alloca.count.is_none() && self.ty.is_some_and(fills);
        (!needs_only_mem2reg).then_some(())
    }
}

impl Access {
    /// `None` if it is out of bounds, or has no fixed size.
    fn measure(&mut self, function: FunctionRef<'_>, layout: &DataLayout, slot: &mut Slot, offset: i64) -> Option<()> {
        let module = function.module();
        let size = match self.kind {
            AccessKind::Load(ty) | AccessKind::Store(ty) => {
                Some(fixed_layout(module, layout, ty)?.store_size()).filter(|&size| size > 0)?
            }
            AccessKind::Fill(_) | AccessKind::CopyIn(_) | AccessKind::CopyOut(_) => {
                AccessCall::of(function, self.inst)?.number(2)?
            }
            AccessKind::LifetimeMarker => {
                // Until LLVM 21 a marker had a size, which was -1 for the whole slot.
                let is_whole = match function.get::<Call>(self.inst)?.args[..] {
                    [size, _] => module.integer(size)?.to_u64()? >= slot.size,
                    _ => true,
                };
                slot.has_partial_marker |= !is_whole || offset != 0;
                return Some(());
            }
        };
        let start = u64::try_from(offset).ok()?;
        self.bytes = start..start.checked_add(size).filter(|&end| end <= slot.size)?;
        Some(())
    }
}
