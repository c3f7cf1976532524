//! Decides what becomes of each piece.
//!
//! The pieces that links join are a *class*, and get one type. That type must lose nothing that a later access could
//! see. So it has lanes no wider than those of any vector that covers it, since each lane may be poison alone. If its
//! bytes come from memory and go back to memory, nothing is known of them, and it has a lane for each.

use std::ops::Range;

use super::cuts::{CutSlot, Usage};
use super::types::{Shape, fixed_layout, int_of_size, lanes_of, size_of};
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::ir::{AttrKind, AttrSlot, Module, Type, TypeId};
use crate::spec::targets::Triple;

/// Bytes that no load or store gives a type become a value only if a register holds them well: at most a word, or
/// exactly a vector.
const WORD_SIZE: u64 = 8;
const VECTOR_SIZE: u64 = 16;

/// The bytes of a slot that get a new slot.
pub(super) struct Piece {
    pub bytes: Range<u64>,
    /// `None` for bytes that stay in memory. Neighbours of that kind are joined, and an access may cover a part of them.
    pub ty: Option<TypeId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unused,
    Memory,
    Value(TypeId),
}

/// What the accesses of a class ask of it.
#[derive(Clone, Copy, Default)]
struct Demands {
    size: u64,
    /// The type of a load or store that covers it.
    accessed_as: Option<TypeId>,
    /// Whether another has a different type, or one covers more than this.
    is_mixed: bool,
    has_opaque_access: bool,
    /// The size of the widest lane that keeps all the accesses' lanes apart, and its type if they agree on one.
    lane: Option<(u64, Option<TypeId>)>,
    /// The pointer of a slot's type that it is, and whether it overlaps one in another way.
    declared_pointer: Option<TypeId>,
    overlaps_pointer: bool,
    is_filled: bool,
    is_filled_with_nonzero: bool,
    /// These two count only copies whose other side is not split.
    is_copied_in: bool,
    is_copied_out: bool,
}

/// The pieces of each slot, or `None` for one that stays as it is.
pub(super) fn plan(
    function: &mut FunctionMut<'_>,
    layout: &DataLayout,
    slots: &[Option<CutSlot>],
) -> Vec<Option<Vec<Piece>>> {
    // The pieces of all slots are numbered in one sequence.
    let mut firsts = Vec::with_capacity(slots.len());
    let mut demands = Vec::new();
    for slot in slots {
        firsts.push(demands.len());
        let bounds = slot.iter().flat_map(|slot| slot.cuts.windows(2));
        demands.extend(bounds.map(|bounds| Demands { size: bounds[1] - bounds[0], ..Demands::default() }));
    }
    let spans = || {
        let cut_slots = slots.iter().zip(&firsts).filter_map(|(slot, &first)| Some((slot.as_ref()?, first)));
        cut_slots.flat_map(|(slot, first)| slot.spans.iter().map(move |span| (slot, first, span)))
    };

    let mut classes = DisjointSets::new(demands.len());
    for (slot, first, span) in spans() {
        let Usage::CopyIn(Some(source)) = span.usage else { continue };
        let Some(other) = &slots[source.slot] else { continue };
        let others = other.pieces(&(source.offset..source.offset + size_of(&span.bytes)));
        for (piece, other) in slot.pieces(&span.bytes).zip(others) {
            classes.join(first + piece, firsts[source.slot] + other);
        }
    }

    // A load or store is not torn between memory and values, so the classes that it covers stay in memory together.
    let mut groups = classes.clone();
    for (slot, first, span) in spans() {
        let pieces = slot.pieces(&span.bytes);
        for piece in pieces.clone() {
            let class = &mut demands[classes.find(first + piece)];
            match span.usage {
                Usage::Typed(ty) => {
                    let start = slot.cuts[piece] - span.bytes.start;
                    class.add_access(function.module(), layout, ty, start, pieces.len() == 1);
                    groups.join(first + piece, first + pieces.start);
                }
                Usage::Declared(ty) if slot.cuts[piece..=piece + 1] == [span.bytes.start, span.bytes.end] => {
                    class.declared_pointer = Some(ty)
                }
                Usage::Declared(_) => class.overlaps_pointer = true,
                Usage::Aggregate => {}
                Usage::Fill { is_zero } => {
                    class.is_filled = true;
                    class.is_filled_with_nonzero |= !is_zero;
                }
                Usage::CopyIn(source) => class.is_copied_in |= source.is_none_or(|it| slots[it.slot].is_none()),
                Usage::CopyOut(target) => class.is_copied_out |= target.is_none_or(|it| slots[it.slot].is_none()),
            }
        }
    }

    let may_add_vectors = demands.iter().any(|class| class.is_copied_out) && may_add_vectors(function);
    let mut fates = vec![Fate::Unused; demands.len()];
    let mut is_in_memory = vec![false; demands.len()];
    for class in (0..demands.len()).filter(|&piece| classes.is_root(piece)) {
        fates[class] = demands[class].fate(function.module_mut(), layout, may_add_vectors);
        is_in_memory[groups.find(class)] |= fates[class] == Fate::Memory;
    }
    let mut fate_of = |piece| if is_in_memory[groups.find(piece)] { Fate::Memory } else { fates[classes.find(piece)] };
    let plan_slot =
        |(slot, first): (&Option<CutSlot>, usize)| new_slots(&slot.as_ref()?.cuts, |it| fate_of(first + it));
    slots.iter().zip(firsts).map(plan_slot).collect()
}

/// Code that must leave the vector registers alone gets no vectors, nor does a GPU's, where few lengths may be valid.
fn may_add_vectors(function: &FunctionMut<'_>) -> bool {
    !function.view().attrs(AttrSlot::Function).has(AttrKind::NoImplicitFloat)
        && !Triple::new(&function.module().target_triple).family().is_gpu()
}

/// `None` if all that is used would stay in memory.
fn new_slots(cuts: &[u64], mut fate_of: impl FnMut(usize) -> Fate) -> Option<Vec<Piece>> {
    let mut pieces = Vec::<Piece>::new();
    for (index, bounds) in cuts.windows(2).enumerate() {
        let bytes = bounds[0]..bounds[1];
        match (fate_of(index), pieces.last_mut()) {
            (Fate::Unused, _) => {}
            (Fate::Memory, Some(last)) if last.ty.is_none() && last.bytes.end == bytes.start => {
                last.bytes.end = bytes.end
            }
            (Fate::Memory, _) => pieces.push(Piece { bytes, ty: None }),
            (Fate::Value(ty), _) => pieces.push(Piece { bytes, ty: Some(ty) }),
        }
    }
    (pieces.is_empty() || pieces.iter().any(|piece| piece.ty.is_some())).then_some(pieces)
}

impl Demands {
    /// Notes a load or store of `ty`, in which this class starts at byte `start`.
    fn add_access(&mut self, module: &Module, layout: &DataLayout, ty: TypeId, start: u64, is_whole: bool) {
        self.is_mixed |= *self.accessed_as.get_or_insert(ty) != ty || !is_whole;
        match Shape::of(module, layout, ty) {
            Shape::Opaque => self.has_opaque_access = true,
            Shape::Scalar if is_whole => self.add_lane(module, self.size, ty),
            Shape::Scalar => {}
            Shape::Lanes { element, size } if start.is_multiple_of(size) && self.size.is_multiple_of(size) => {
                self.add_lane(module, size, element);
            }
            Shape::Lanes { size, .. } if start % size + self.size > size => self.add_lane(module, 1, TypeId::I8),
            Shape::Lanes { .. } => {}
        }
    }

    fn add_lane(&mut self, module: &Module, size: u64, ty: TypeId) {
        let is_pointer = |ty| matches!(module.ty(ty), Type::Ptr(_));
        self.lane = Some(match self.lane {
            None => (size, Some(ty)),
            // A pointer that is stored and loaded as one should not pass through an integer.
            Some((old_size, old)) if old_size == size => {
                let pointer = [old, Some(ty)].into_iter().flatten().find(|&ty| is_pointer(ty));
                (size, pointer.or(old.filter(|&old| old == ty)))
            }
            Some((old_size, _)) if old_size.is_multiple_of(size) => (size, Some(ty)),
            Some((old_size, old)) if size.is_multiple_of(old_size) => (old_size, old),
            Some(_) => (1, None),
        });
    }

    fn fate(&self, module: &mut Module, layout: &DataLayout, may_add_vectors: bool) -> Fate {
        let passes_through = self.is_copied_in && self.is_copied_out;
        let bytes = |module: &mut Module| match may_add_vectors || self.size == 1 {
            true => Fate::Value(lanes_of(module, self.size, TypeId::I8)),
            false => Fate::Memory,
        };
        let Some(accessed_as) = self.accessed_as else {
            return match self.declared_pointer {
                _ if !self.is_copied_out => Fate::Unused,
                Some(pointer) => Fate::Value(pointer),
                None if passes_through && self.overlaps_pointer => Fate::Memory,
                None if self.size <= WORD_SIZE && !passes_through => Fate::Value(int_of_size(module, self.size)),
                None if self.size <= WORD_SIZE || self.size == VECTOR_SIZE => bytes(module),
                None => Fate::Memory,
            };
        };
        if self.has_opaque_access {
            return if self.fits_opaque(module, layout, accessed_as) { Fate::Value(accessed_as) } else { Fate::Memory };
        }
        let (lane_size, element) = self.lane.unwrap_or((self.size, None));
        match element {
            Some(pointer) if matches!(module.ty(pointer), Type::Ptr(_)) => Fate::Value(pointer),
            _ if passes_through => bytes(module),
            _ => {
                let element = element.unwrap_or_else(|| int_of_size(module, lane_size));
                Fate::Value(lanes_of(module, self.size / lane_size, element))
            }
        }
    }

    /// Whether a type that cannot be converted serves every access.
    fn fits_opaque(&self, module: &Module, layout: &DataLayout, ty: TypeId) -> bool {
        if self.is_mixed || self.is_filled_with_nonzero {
            return false;
        }
        let fills_its_bytes = fixed_layout(module, layout, ty).is_some_and(|ty| ty.bits() == 8 * self.size);
        let brings_any_bytes = self.is_copied_in || self.is_filled && !fills_its_bytes;
        match module.ty(module.scalar_type(ty)) {
            Type::Ptr(_) | Type::Byte(_) if fills_its_bytes => true,
            Type::Ptr(_) | Type::Byte(_) | Type::Int(_) | Type::Float(_) => !(brings_any_bytes && self.is_copied_out),
            // No new load or store is made of a huge aggregate, or of a target's type.
            _ => !self.is_filled && !self.is_copied_in && !self.is_copied_out,
        }
    }
}

/// Union-find, with path halving.
#[derive(Clone)]
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn is_root(&self, member: usize) -> bool {
        self.0[member] == member
    }

    fn find(&mut self, mut member: usize) -> usize {
        while !self.is_root(member) {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, left: usize, right: usize) {
        let [left, right] = [left, right].map(|member| self.find(member));
        self.0[left] = right;
    }
}
