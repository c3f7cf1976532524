//! Makes the new slots, and rewrites each access as accesses of them.

use std::ops::Range;

use smallvec::SmallVec;

use super::accesses::{Access, AccessKind, Accesses, Address, Slot};
use super::debug;
use super::pieces::Piece;
use super::types::{leaves, size_of};
use super::values::Converter;
use crate::analysis::DataLayout;
use crate::analysis::memory::AccessCall;
use crate::edit::FunctionMut;
use crate::inst::{Alloca, Call, ExtractValue, GepFlags, GetElementPtr, InsertValue, Load, Store};
use crate::ir::{Align, AttachmentsId, AttrKind, AttrSlot, Attribute, InstId, Position, Type, TypeId, Value};
use crate::spec::attachments::{About, AttachmentKind};
use crate::spec::intrinsics::Intrinsic;
use crate::transform::passes::mem2reg::Scope;

/// A slot with more pieces loses its lifetime markers, which would each be repeated for all that stay in memory.
const MAX_MARKED_PIECES: usize = 64;

/// The `alloca` of a [`Piece`].
pub(super) struct NewSlot {
    pub alloca: InstId,
    pub bytes: Range<u64>,
    pub ty: Option<TypeId>,
    align: Align,
}

/// The new slots that have some of these bytes, each with the bytes that it has.
pub(super) fn overlapping<'s>(
    slots: &'s [NewSlot],
    bytes: &Range<u64>,
) -> impl DoubleEndedIterator<Item = (&'s NewSlot, Range<u64>)> + Clone + use<'s> {
    let Range { start, end } = *bytes;
    let first = slots.partition_point(|slot| slot.bytes.end <= start);
    let count = if start < end { slots[first..].partition_point(|slot| slot.bytes.start < end) } else { 0 };
    slots[first..first + count].iter().map(move |slot| (slot, slot.bytes.start.max(start)..slot.bytes.end.min(end)))
}

/// Carries out a plan, and returns the new `alloca`s.
pub(super) fn rewrite(
    function: &mut FunctionMut<'_>,
    layout: &DataLayout,
    accesses: &Accesses,
    plan: Vec<Option<Vec<Piece>>>,
    scope: &Scope,
) -> Vec<InstId> {
    let make_slots = |(slot, pieces): (&Option<Slot>, Option<Vec<Piece>>)| {
        let slot = slot.as_ref()?;
        Some(pieces?.into_iter().map(|piece| add_slot(function, slot, piece)).collect())
    };
    let new_slots: Vec<Option<Vec<NewSlot>>> = accesses.slots.iter().zip(plan).map(make_slots).collect();
    let mut doomed = Vec::new();
    let mut loaded = scope.new_map(function);
    for access in &accesses.all {
        let Some(slots) = &new_slots[access.slot] else { continue };
        // The first side of a link has rewritten both.
        if doomed.last() == Some(&access.inst) {
            continue;
        }
        doomed.push(access.inst);
        let values = Converter { builder: function.at(Position::before(access.inst)), layout };
        let mut rewriter = Rewriter { values, access, slots };
        let other_side = |pointer, position| match accesses.address(pointer).map(|it| (it, &new_slots[it.slot])) {
            Some((Address { offset, .. }, Some(slots))) => Side::Split { slots, start: offset },
            _ => rewriter.unsplit_side(position),
        };
        let own_side = Side::Split { slots, start: access.bytes.start };
        match access.kind {
            AccessKind::Load(ty) => _ = loaded.insert(access.inst, rewriter.load(ty)),
            AccessKind::Store(ty) => rewriter.store(ty),
            AccessKind::Fill(byte) => rewriter.fill(byte),
            AccessKind::CopyIn(source) => {
                let source = other_side(source, 1);
                rewriter.copy(own_side, source);
            }
            AccessKind::CopyOut(target) => {
                let target = other_side(target, 0);
                rewriter.copy(target, own_side);
            }
            // With no marker a slot is live throughout, which is always right.
            AccessKind::LifetimeMarker if accesses.slots[access.slot].is_some_and(|it| it.has_partial_marker) => {}
            AccessKind::LifetimeMarker if slots.len() > MAX_MARKED_PIECES => {}
            AccessKind::LifetimeMarker => rewriter.mark_lifetime(),
        }
    }
    debug::describe_pieces(function, layout, accesses, &new_slots, scope, &mut doomed);
    doomed.extend(accesses.uses.pointers.iter().filter(|it| new_slots[it.slot].is_some()).map(|it| it.inst));
    scope.erase(function, &doomed, |load| loaded.get(load));
    new_slots.iter().flatten().flatten().map(|slot| slot.alloca).collect()
}

fn add_slot(function: &mut FunctionMut<'_>, slot: &Slot, Piece { bytes, ty }: Piece) -> NewSlot {
    let old: &Alloca = function.get(slot.alloca).expect("a slot is an `alloca`");
    let addr_space = old.addr_space;
    let align = slot.align.at_offset(bytes.start);
    let allocated = ty.unwrap_or_else(|| function.module_mut().array_type(size_of(&bytes), TypeId::I8));
    let new = Alloca { align: Some(align), addr_space, ..Alloca::new(allocated) };
    let alloca = function.at(Position::before(slot.alloca)).insert(new);
    let name = function.view().name_of(slot.alloca);
    if !name.is_empty() {
        let name = name.with_suffix(format!(".{}", bytes.start));
        function.set_name(alloca, name);
    }
    NewSlot { alloca, bytes, ty, align }
}

/// Where the bytes of an access start.
#[derive(Clone, Copy)]
enum Side<'s> {
    Split { slots: &'s [NewSlot], start: u64 },
    Unsplit { pointer: Value, align: Align },
}

/// Rewrites one access.
struct Rewriter<'a> {
    values: Converter<'a>,
    access: &'a Access,
    /// The new slots of the one that it accesses.
    slots: &'a [NewSlot],
}

impl<'a> Rewriter<'a> {
    /// The whole slot, so that offsets are those of the slot.
    fn own_slot(&self) -> Side<'a> {
        Side::Split { slots: self.slots, start: 0 }
    }

    fn unsplit_side(&self, position: usize) -> Side<'a> {
        let call = AccessCall::of(self.values.builder.view(), self.access.inst).expect("it is a copy");
        Side::Unsplit { pointer: call.arg(position), align: call.align(position) }
    }

    /// A pointer to a byte of one side, and its alignment.
    fn pointer(&mut self, side: Side<'_>, offset: u64) -> (Value, Align) {
        let (base, align, offset) = match side {
            Side::Unsplit { pointer, align } => (pointer, align, offset),
            Side::Split { slots, start } => {
                let slot = &slots[slots.partition_point(|slot| slot.bytes.end <= start + offset)];
                (slot.alloca.into(), slot.align, start + offset - slot.bytes.start)
            }
        };
        if offset == 0 {
            return (base, align);
        }
        let builder = &mut self.values.builder;
        let &Type::Ptr(space) = builder.module().ty(builder.type_of(base)) else { unreachable!("it is accessed") };
        let index_type = builder.module_mut().int_type(self.values.layout.index_bits(space));
        let index = builder.module_mut().const_int(index_type, offset);
        let address =
            GetElementPtr::new(TypeId::I8, base, [index].into_iter().collect()).with_flags(GepFlags::INBOUNDS);
        (builder.insert(address).into(), align.at_offset(offset))
    }

    /// Gives a new access what was said of all that the old one accessed. What was said of its type or its value goes.
    /// So does the link to a `#dbg_assign`, unless the assignment is to memory that is not split.
    fn inherit_attachments(&mut self, new: InstId, written: Option<Side<'_>>) {
        let builder = &mut self.values.builder;
        let attachments = builder.attachments(self.access.inst);
        if attachments == AttachmentsId::EMPTY {
            return;
        }
        builder.set_attachments(new, attachments);
        builder.retain_attachments(new, |module, attachment| {
            AttachmentKind::from_keyword(module.symbol(attachment.kind)).is_some_and(|kind| {
                kind.info().about == About::Accesses
                    || kind == AttachmentKind::Nosanitize
                    || kind == AttachmentKind::AssignId && matches!(written, Some(Side::Unsplit { .. }))
            })
        });
    }

    fn read(&mut self, side: Side<'_>, bytes: &Range<u64>, ty: TypeId) -> Value {
        if let Side::Unsplit { pointer, .. } = side
            && let Some(constant) = self.values.read_constant(pointer, bytes.start, size_of(bytes), ty)
        {
            return constant;
        }
        let (pointer, align) = self.pointer(side, bytes.start);
        let load = self.values.builder.insert(Load { align: Some(align), ..Load::new(ty, pointer) });
        self.inherit_attachments(load, None);
        load.into()
    }

    fn write(&mut self, side: Side<'_>, offset: u64, value: Value) {
        let (pointer, align) = self.pointer(side, offset);
        let store = self.values.builder.insert(Store { align: Some(align), ..Store::new(value, pointer) });
        self.inherit_attachments(store, Some(side));
    }

    fn load(&mut self, ty: TypeId) -> Value {
        let mut whole = self.values.module().const_poison(ty);
        for leaf in leaves(self.values.builder.module(), self.values.layout, ty, &self.access.bytes) {
            let mut parts = SmallVec::<[_; 4]>::new();
            for (slot, bytes) in overlapping(self.slots, &leaf.bytes) {
                let part = self.read(self.own_slot(), &bytes, slot.ty.unwrap_or(leaf.ty));
                parts.push((relative(&bytes, leaf.bytes.start), part));
            }
            let value = self.values.assemble(&parts, size_of(&leaf.bytes), leaf.ty);
            whole = match leaf.path[..] {
                [] => value,
                _ => self.values.fold_or_insert(InsertValue::new(whole, value, leaf.path)),
            };
        }
        if whole.as_inst().is_some() {
            let name = self.values.builder.value_symbol(self.access.inst);
            self.values.builder.set_value_symbol(whole, name);
        }
        whole
    }

    fn store(&mut self, ty: TypeId) {
        let whole = self.values.builder.get::<Store>(self.access.inst).expect("it is a store").value;
        let mut written_end = self.access.bytes.start;
        for leaf in leaves(self.values.builder.module(), self.values.layout, ty, &self.access.bytes) {
            self.write_padding(written_end..leaf.bytes.start);
            written_end = leaf.bytes.end;
            let value = match leaf.path[..] {
                [] => whole,
                _ => self.values.fold_or_insert(ExtractValue::new(whole, leaf.path)),
            };
            for (slot, bytes) in overlapping(self.slots, &leaf.bytes) {
                let in_leaf = relative(&bytes, leaf.bytes.start);
                let part = self.values.extract(value, size_of(&leaf.bytes), &in_leaf, slot.ty.unwrap_or(leaf.ty));
                self.write(self.own_slot(), bytes.start, part);
            }
        }
        self.write_padding(written_end..self.access.bytes.end);
    }

    /// The store of an aggregate fills its padding with `undef`, even where that held poison.
    fn write_padding(&mut self, padding: Range<u64>) {
        for (slot, bytes) in overlapping(self.slots, &padding) {
            let module = self.values.module();
            let ty = slot.ty.unwrap_or_else(|| module.array_type(size_of(&bytes), TypeId::I8));
            let undef = module.const_undef(ty);
            self.write(self.own_slot(), bytes.start, undef);
        }
    }

    fn fill(&mut self, byte: Value) {
        for (slot, bytes) in overlapping(self.slots, &self.access.bytes) {
            if let Some(ty) = slot.ty {
                let value = self.values.repeat(byte, size_of(&bytes), ty);
                self.write(self.own_slot(), bytes.start, value);
            } else {
                self.repeat_call(self.own_slot(), None, &bytes);
            }
        }
    }

    /// The two sides may overlap. So all values are read before any is written, and what stays in memory is moved
    /// starting from the end that the bytes move towards.
    fn copy(&mut self, target: Side<'_>, source: Side<'_>) {
        let start = self.access.bytes.start;
        let mut values = SmallVec::<[_; 8]>::new();
        let mut in_memory = SmallVec::<[_; 2]>::new();
        for (slot, bytes) in overlapping(self.slots, &self.access.bytes) {
            let bytes = relative(&bytes, start);
            match slot.ty {
                Some(ty) => values.push((bytes.start, self.read(source, &bytes, ty))),
                None => in_memory.push(bytes),
            }
        }
        if let (Side::Split { start: to, .. }, Side::Split { start: from, .. }) = (target, source)
            && to > from
        {
            in_memory.reverse();
        }
        in_memory.iter().for_each(|bytes| self.repeat_call(target, Some(source), bytes));
        values.into_iter().for_each(|(offset, value)| self.write(target, offset, value));
    }

    /// Calls the same intrinsic as the access, for some of its bytes. A `memset` has no source.
    fn repeat_call(&mut self, target: Side<'_>, source: Option<Side<'_>>, bytes: &Range<u64>) {
        let pointers: SmallVec<[_; 2]> =
            [Some(target), source].into_iter().flatten().map(|side| self.pointer(side, bytes.start)).collect();
        let intrinsic = self.intrinsic();
        let builder = &mut self.values.builder;
        let mut args = builder.get::<Call>(self.access.inst).expect("it is a call").args.to_vec();
        let length_type = builder.type_of(args[2]);
        args[2] = builder.module_mut().const_int(length_type, size_of(bytes));
        args.iter_mut().zip(&pointers).for_each(|(arg, &(pointer, _))| *arg = pointer);
        let overloads: SmallVec<[_; 3]> =
            pointers.iter().map(|&(pointer, _)| builder.type_of(pointer)).chain([length_type]).collect();
        let call = builder.call_intrinsic(intrinsic, &overloads, args);
        for (position, (_, align)) in pointers.into_iter().enumerate() {
            builder.add_call_attr(call, AttrSlot::Param(position), Attribute::Int(AttrKind::Align, align.bytes()));
        }
        self.inherit_attachments(call, Some(target));
    }

    fn mark_lifetime(&mut self) {
        let intrinsic = self.intrinsic();
        let builder = &mut self.values.builder;
        for slot in self.slots.iter().filter(|slot| slot.ty.is_none()) {
            let pointer_type = builder.result_type(slot.alloca);
            builder.call_intrinsic(intrinsic, &[pointer_type], [slot.alloca]);
        }
    }

    fn intrinsic(&self) -> Intrinsic {
        let builder = &self.values.builder;
        builder.inst(self.access.inst).intrinsic(builder.module()).expect("it calls an intrinsic")
    }
}

fn relative(bytes: &Range<u64>, start: u64) -> Range<u64> {
    bytes.start - start..bytes.end - start
}
