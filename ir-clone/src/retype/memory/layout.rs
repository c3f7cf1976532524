//! Whether two types lie over the same bytes in the same way before the change and after it.

use ir_core::{Align, Module, Type, TypeId, VectorLen};

use crate::retype::types::{Bytes, TypeMap};

/// How many parts one comparison may visit. Two types that need more count as disagreeing.
const MAX_VISITS: usize = 1 << 18;

/// One thing that a pointer may point into: a type, and an offset in its old layout. An element of an array stands for
/// all the elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Anchor {
    pub holder: TypeId,
    pub offset: u64,
    /// Whether all that lies before and after the holder, in its object, is more of its type.
    pub repeats: bool,
    pub route: Route,
}

/// How a pointer came to its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Route {
    /// It may be meant for any of the types that start there.
    Address,
    /// The same, and it may also be the end of the array before it, which is no longer at the same offset.
    AddressOrEnd,
    /// A `getelementptr` named a member whose type changes.
    Member,
    /// It named a member whose type stays.
    PlainMember,
}

impl Anchor {
    pub fn start(holder: TypeId, repeats: bool) -> Self {
        Self { holder, offset: 0, repeats, route: Route::Address }
    }

    pub fn is_member(self) -> bool {
        matches!(self.route, Route::Member | Route::PlainMember)
    }
}

/// A holder, or a field or an element of it at any depth.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ty: TypeId,
    pub start: Bytes,
    pub size: Bytes,
    /// For an element of an array or a vector, how many there are from this one on.
    pub run: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Layouts<'a> {
    pub module: &'a Module,
    pub types: &'a TypeMap,
}

impl<'a> Layouts<'a> {
    /// The element type and the length of an array or a vector that changes only as its elements do.
    pub fn elements(self, ty: TypeId) -> Option<(TypeId, u64)> {
        let new = self.module.ty(self.types.get(ty));
        match *self.module.ty(ty) {
            Type::Array { len, element } => {
                (*new == Type::Array { len, element: self.types.get(element) }).then_some((element, len))
            }
            Type::Vector { len: len @ VectorLen::Fixed(lanes), element } => {
                let new_element = self.types.get(element);
                let is_unpadded = |lane| self.types.facts(self.module, lane).is_some_and(|facts| !facts.has_padding());
                let has_lanes = *new == Type::Vector { len, element: new_element };
                (has_lanes && is_unpadded(element) && is_unpadded(new_element)).then_some((element, lanes.into()))
            }
            _ => None,
        }
    }

    /// The type of a field, if the new struct has in its place what that type becomes.
    pub fn field(self, ty: TypeId, index: usize) -> Option<TypeId> {
        let old = *self.module.ty(ty).struct_body()?.fields.get(index)?;
        let new = *self.module.ty(self.types.get(ty)).struct_body()?.fields.get(index)?;
        (self.types.get(old) == new).then_some(old)
    }

    pub fn field_offset(self, ty: TypeId, index: usize) -> Option<Bytes> {
        self.types.size(ty)?;
        let offset_in = |ty| self.types.facts(self.module, ty)?.field_offsets().get(index).copied();
        Some(Bytes { old: offset_in(ty)?, new: offset_in(self.types.get(ty))? })
    }

    /// The type without the arrays around it.
    pub fn innermost(self, mut ty: TypeId) -> TypeId {
        while let (Type::Array { .. }, Some((element, _))) = (self.module.ty(ty), self.elements(ty)) {
            ty = element;
        }
        ty
    }

    /// The parts that cover a byte of the old layout, from the holder inwards.
    pub fn parts(self, holder: TypeId, offset: u64) -> impl Iterator<Item = Part> + use<'a> {
        let size = self.types.size(holder).filter(|size| offset < size.old);
        let whole = size.map(|size| Part { ty: holder, start: Bytes::default(), size, run: None });
        std::iter::successors(whole, move |outer| self.inner_part(outer, offset - outer.start.old))
    }

    fn inner_part(self, outer: &Part, offset: u64) -> Option<Part> {
        if let Some((ty, len)) = self.elements(outer.ty) {
            let size = self.types.size(ty)?;
            let index = offset.checked_div(size.old).filter(|&index| index < len)?;
            return Some(Part { ty, start: outer.start.plus(size.times(index)), size, run: Some(len - index) });
        }
        self.module.ty(outer.ty).struct_body()?;
        let facts = self.types.facts(self.module, outer.ty)?;
        let index = facts.field_offsets().partition_point(|&start| start <= offset).checked_sub(1)?;
        let ty = self.field(outer.ty, index)?;
        let (start, size) = self.field_offset(outer.ty, index).zip(self.types.size(ty))?;
        (offset - start.old < size.old).then_some(Part { ty, start: outer.start.plus(start), size, run: None })
    }

    /// Where a byte goes that starts a part, or lies in one that stays as it is.
    fn new_offset(self, holder: TypeId, offset: u64) -> Option<u64> {
        let part =
            self.parts(holder, offset).find(|part| part.start.old == offset || !self.types.is_reshaped(part.ty))?;
        Some(part.start.new + (offset - part.start.old))
    }

    /// The anchor that lies `delta` old bytes further, and how many new bytes that is.
    pub fn moved(self, anchor: Anchor, delta: i64) -> Option<(Anchor, i64)> {
        if delta == 0 || !self.types.is_reshaped(anchor.holder) || self.stays_in_text(anchor, delta) {
            return Some((anchor, delta));
        }
        let size = self.types.size(anchor.holder).filter(|size| size.old > 0)?;
        let total = i128::from(anchor.offset) + i128::from(delta);
        let laps = total.div_euclid(size.old.into());
        if laps != 0 && !anchor.repeats {
            return None;
        }
        let offset = total.rem_euclid(size.old.into()) as u64;
        let from = self.new_offset(anchor.holder, anchor.offset)?;
        let to = self.new_offset(anchor.holder, offset)?;
        let end = if offset == 0 { size } else { Bytes { old: offset, new: to } };
        let is_other_end = |part: Part| {
            let own = part.start.plus(part.size);
            part.run == Some(1) && own.old == end.old && own.new != end.new
        };
        let is_ambiguous = self.parts(anchor.holder, end.old - 1).any(is_other_end);
        let route = if is_ambiguous { Route::AddressOrEnd } else { Route::Address };
        let new_delta = laps * i128::from(size.new) + i128::from(to) - i128::from(from);
        Some((Anchor { offset, route, ..anchor }, new_delta.try_into().ok()?))
    }

    /// Whether this is a step within a member that is an array of bytes.
    fn stays_in_text(self, anchor: Anchor, delta: i64) -> bool {
        let is_long_text = |part: Part| {
            self.elements(part.ty).is_some_and(|(element, len)| element == TypeId::I8 && delta.unsigned_abs() < len)
        };
        anchor.route == Route::PlainMember && self.parts(anchor.holder, anchor.offset).any(is_long_text)
    }

    /// Whether `count` values of type `view`, from the anchor on, lie over the same fields of the holder in both layouts.
    pub fn agrees(self, anchor: Anchor, view: TypeId, count: u64) -> bool {
        let is_same = view == anchor.holder && anchor.offset == 0 && (count == 1 || anchor.repeats);
        let both_stay = !self.types.is_reshaped(view) && !self.types.is_reshaped(anchor.holder);
        is_same || both_stay || self.compare(anchor, view, count).is_some()
    }

    fn compare(self, anchor: Anchor, view: TypeId, count: u64) -> Option<()> {
        let whole = self.types.size(anchor.holder).filter(|size| size.old > 0)?;
        let start = Bytes { old: anchor.offset, new: self.new_offset(anchor.holder, anchor.offset)? };
        // Explicit padding can leave the holder shorter than the view, though all their fields agree.
        let end = start.plus(self.types.size(view)?.times(count));
        if end.new > whole.times(end.old.div_ceil(whole.old)).new {
            return None;
        }
        let mut visits = 0;
        let mut pending = vec![(view, start, count)];
        'pending: while let Some((ty, at, count)) = pending.pop() {
            let size = self.types.size(ty)?;
            if count == 0 || size.old == 0 {
                continue;
            }
            let lap = whole.times(at.old / whole.old);
            if visits > MAX_VISITS || lap.old > 0 && !anchor.repeats {
                return None;
            }
            for part in self.parts(anchor.holder, at.old - lap.old) {
                visits += 1;
                let start = lap.plus(part.start);
                let run = if part.ty == anchor.holder && anchor.repeats { u64::MAX } else { part.run.unwrap_or(1) };
                if part.ty == ty && start == at {
                    let matched = count.min(run);
                    pending.push((ty, at.plus(size.times(matched)), count - matched));
                    continue 'pending;
                }
                if !self.types.is_reshaped(part.ty) && !self.types.is_reshaped(ty) {
                    if at.new.checked_sub(start.new) != Some(at.old - start.old) {
                        return None;
                    }
                    let room = part.size.times(run).old - (at.old - start.old);
                    let rest = size.times(count).old.saturating_sub(room);
                    pending.push((TypeId::I8, at.plus(Bytes { old: room, new: room }), rest));
                    continue 'pending;
                }
                if part.size.old < size.old {
                    break;
                }
            }
            pending.push((ty, at.plus(size), count - 1));
            if let Some((element, len)) = self.elements(ty) {
                pending.push((element, at, len));
                continue;
            }
            for index in 0..self.module.ty(ty).struct_body()?.fields.len() {
                pending.push((self.field(ty, index)?, at.plus(self.field_offset(ty, index)?), 1));
            }
        }
        Some(())
    }

    /// Whether any number of steps by `unit` keeps in step with the holder, or with an array in it that they do not leave.
    /// Bytes are how code walks over anything, so for them, and if `is_strict`, that array must have been named.
    pub fn allows_steps(self, anchor: Anchor, unit: TypeId, is_strict: bool) -> bool {
        let may_be_in_array = anchor.is_member() || !is_strict && unit != TypeId::I8;
        let keeps_step = |element: TypeId, offset| {
            let both_stay = !self.types.is_reshaped(unit) && !self.types.is_reshaped(element);
            both_stay || element == unit && offset == 0 || self.has_common_period(element, offset, unit)
        };
        let in_array = |part: Part| part.run.is_some() && keeps_step(part.ty, anchor.offset - part.start.old);
        keeps_step(anchor.holder, anchor.offset)
            || may_be_in_array && self.parts(anchor.holder, anchor.offset).any(in_array)
    }

    fn has_common_period(self, element: TypeId, offset: u64, unit: TypeId) -> bool {
        let Some((period, step)) = self.types.size(element).zip(self.types.size(unit)) else { return false };
        let (mut divisor, mut rest) = (period.old, step.old);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let grows_alike =
            u128::from(period.old) * u128::from(step.new) == u128::from(period.new) * u128::from(step.old);
        let anchor = Anchor { offset, ..Anchor::start(element, true) };
        divisor > 0 && grows_alike && self.agrees(anchor, unit, period.old / divisor)
    }

    /// What the new address of a `view` at the anchor is a multiple of, if its object has its natural alignment.
    pub fn alignment(self, anchor: Anchor, view: Option<TypeId>) -> Align {
        if self.types.has_misaligned_fields {
            return Align::ONE;
        }
        let natural = |ty| self.types.abi_align(self.module, self.types.get(ty));
        let mut innermost = (Some(anchor.holder) == view).then_some(anchor.holder);
        for part in self.parts(anchor.holder, anchor.offset).filter(|part| part.start.old == anchor.offset) {
            innermost = Some(part.ty);
            if innermost == view {
                break;
            }
        }
        innermost.map_or(Align::ONE, natural)
    }

    /// Whether it ends in an array of at most one element, as a struct does that is allocated with room for more.
    pub fn is_open_ended(self, ty: TypeId) -> bool {
        let last_field = |&ty: &TypeId| self.module.ty(ty).struct_body()?.fields.last().copied();
        let last = std::iter::successors(Some(ty), last_field).last().unwrap_or(ty);
        matches!(self.module.ty(last), Type::Array { len: 0 | 1, .. })
    }
}
