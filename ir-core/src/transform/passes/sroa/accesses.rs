//! Finds the bytes that each access of a candidate covers.

use std::ops::Range;

use super::types::fixed_layout;
use super::uses::{SlotUses, Uses};
use crate::analysis::DataLayout;
use crate::analysis::memory::AccessCall;
use crate::inst::{Alloca, Call, Inst};
use crate::ir::{Align, FunctionRef, InstId, TypeId, Value};
use crate::spec::intrinsics::{self, BlockSource};

/// A slot that may be split.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub alloca: InstId,
    pub size: u64,
    pub align: Align,
    /// Whether a lifetime marker covers only a part of it.
    pub has_partial_marker: bool,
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
    /// Empty for a lifetime marker.
    pub bytes: Range<u64>,
}

/// A byte of a slot.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub slot: usize,
    pub offset: u64,
}

pub(super) struct Accesses {
    pub uses: Uses,
    /// By the indices of `uses`, and `None` for a slot that stays whole.
    pub slots: Vec<Option<Slot>>,
    /// The offset of each pointer of `uses` in its slot.
    offsets: Vec<i64>,
    /// The accesses of `slots`. The two sides of a copy are next to each other.
    pub all: Vec<Access>,
}

/// Visits the pointers through which an instruction accesses a constant number of bytes in a way that can be rewritten.
#[inline]
pub(super) fn for_each_access(
    function: FunctionRef<'_>,
    id: InstId,
    inst: &Inst,
    mut visit: impl FnMut(Value, AccessKind),
) {
    let call = match inst {
        Inst::Load(load) => return visit(load.ptr, AccessKind::Load(load.ty)),
        Inst::Store(store) => return visit(store.ptr, AccessKind::Store(function.type_of(store.value))),
        Inst::Call(call) => call,
        _ => return,
    };
    let Some(intrinsic) = inst.intrinsic(function.module()) else { return };
    if intrinsic.is_lifetime_marker() {
        return visit(call.args[call.args.len() - 1], AccessKind::LifetimeMarker);
    }
    let Some(block) = AccessCall::of(function, id) else { return };
    let intrinsics::Accesses::Block { source, is_atomic: false } = block.accesses else { return };
    let is_volatile = block.number(3) != Some(0);
    if is_volatile || block.number(2).is_none() {
        return;
    }
    let (target, second) = (block.arg(0), block.arg(1));
    match source {
        BlockSource::Byte => visit(target, AccessKind::Fill(second)),
        BlockSource::Disjoint | BlockSource::Overlapping => {
            visit(target, AccessKind::CopyIn(second));
            visit(second, AccessKind::CopyOut(target));
        }
        BlockSource::Pattern => {}
    }
}

impl Accesses {
    /// Rules out the slots with an access that is out of bounds. `None` if no candidate is left.
    pub fn measure(function: FunctionRef<'_>, layout: &DataLayout, uses: Uses) -> Option<Self> {
        let mut slots: Vec<_> = uses.slots.iter().map(|slot| Slot::measure(function, layout, slot)).collect();
        slots.iter().flatten().next()?;
        let mut offsets = vec![0i64; uses.pointers.len()];
        for (index, pointer) in uses.pointers.iter().enumerate() {
            let (Some(base), Some(slot)) = (pointer.base, slots[pointer.slot]) else { continue };
            let base = offsets[base as usize];
            let offset = match function.inst(pointer.inst) {
                Inst::GetElementPtr(step) => {
                    step.constant_offset(function.module(), layout).and_then(|step| base.checked_add(step))
                }
                // A pointer outside its object may not survive a change of address space.
                _ => Some(base).filter(|&base| u64::try_from(base).is_ok_and(|base| base <= slot.size)),
            };
            match offset {
                Some(offset) => offsets[index] = offset,
                None => slots[pointer.slot] = None,
            }
        }
        let mut all = Vec::with_capacity(16);
        for &inst in &uses.accessors {
            for_each_access(function, inst, function.inst(inst), |pointer, kind| {
                let Some(pointer) = uses.pointer_index(pointer) else { return };
                let index = uses.pointers[pointer].slot;
                let Some(slot) = &mut slots[index] else { return };
                match slot.bytes_of(function, layout, inst, kind, offsets[pointer]) {
                    Some(bytes) => all.push(Access { inst, slot: index, kind, bytes }),
                    None => slots[index] = None,
                }
            });
        }
        all.retain(|access| slots[access.slot].is_some());
        Some(Self { uses, slots, offsets, all })
    }

    /// Where a pointer points, if that is in one of `slots` or at its end.
    pub fn address(&self, pointer: Value) -> Option<Address> {
        let pointer = self.uses.pointer_index(pointer)?;
        let slot = self.uses.pointers[pointer].slot;
        let offset = u64::try_from(self.offsets[pointer]).ok()?;
        (offset <= self.slots[slot]?.size).then_some(Address { slot, offset })
    }
}

impl Slot {
    /// `None` if it is no candidate, has no fixed size, or is filled by the one type that it is accessed as.
    fn measure(function: FunctionRef<'_>, layout: &DataLayout, uses: &SlotUses) -> Option<Self> {
        if !uses.is_candidate {
            return None;
        }
        let module = function.module();
        let alloca: &Alloca = function.get(uses.alloca)?;
        let element = fixed_layout(module, layout, alloca.ty)?;
        let count = alloca.count.map_or(Some(1), |count| module.integer(count)?.to_u64())?;
        let size = element.alloc_size().checked_mul(count).filter(|&size| size <= u32::MAX.into())?;
        let fills = |ty| fixed_layout(module, layout, ty).is_some_and(|ty| ty.alloc_size() == size);
        if uses.is_uniform && alloca.count.is_none() && uses.ty.is_some_and(fills) {
            return None;
        }
        let align = alloca.align.unwrap_or(element.preferred_align());
        Some(Self { alloca: uses.alloca, size, align, has_partial_marker: false })
    }

    /// The bytes of an access at `offset`. `None` if it is out of bounds, or has no fixed size.
    fn bytes_of(
        &mut self,
        function: FunctionRef<'_>,
        layout: &DataLayout,
        inst: InstId,
        kind: AccessKind,
        offset: i64,
    ) -> Option<Range<u64>> {
        let module = function.module();
        let size = match kind {
            AccessKind::Load(ty) | AccessKind::Store(ty) => {
                Some(fixed_layout(module, layout, ty)?.store_size()).filter(|&size| size > 0)?
            }
            AccessKind::Fill(_) | AccessKind::CopyIn(_) | AccessKind::CopyOut(_) => {
                AccessCall::of(function, inst)?.number(2)?
            }
            AccessKind::LifetimeMarker => {
                // Until LLVM 21 a marker had a size, which was -1 for the whole slot.
                let is_whole = match function.get::<Call>(inst)?.args[..] {
                    [size, _] => module.integer(size)?.to_u64()? >= self.size,
                    _ => true,
                };
                self.has_partial_marker |= !is_whole || offset != 0;
                return Some(0..0);
            }
        };
        let start = u64::try_from(offset).ok()?;
        Some(start..start.checked_add(size).filter(|&end| end <= self.size)?)
    }
}
