//! Finds the offsets at which each slot is cut.
//!
//! A cut inside one side of a link is also made in the other side. A slot is visited again only when it gets a new cut,
//! and is given up, to be left whole, once its visits have cost a fixed multiple of its accesses.

use std::collections::VecDeque;
use std::ops::Range;

use super::accesses::{AccessKind, Accesses, Address};
use super::types::{Shape, leaves, pointer_leaves};
use crate::analysis::DataLayout;
use crate::inst::Alloca;
use crate::ir::{FunctionRef, TypeId};

/// The accesses of a slot may cover this many pieces each, on average, and `SPARE_PIECES` more in all.
const PIECES_PER_ACCESS: usize = 64;
const SPARE_PIECES: usize = 512;
/// All the visits of a slot may cost this many times as much as the largest that is allowed.
const VISITS: usize = 8;
/// The size of the largest slot that is cut at the pointers of its type.
const MAX_CUT_AT_POINTERS: u64 = 64;

/// What an access, or one leaf of it, does with some bytes.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    /// A load or a store.
    Typed(TypeId),
    /// The slot's type has a pointer here.
    Declared(TypeId),
    /// An aggregate is stored here, which also writes its padding.
    Aggregate,
    Fill {
        is_zero: bool,
    },
    /// A copy, with its other side if that is a candidate.
    CopyIn(Option<Address>),
    CopyOut(Option<Address>),
}

pub(super) struct Span {
    pub bytes: Range<u64>,
    pub usage: Usage,
}

#[derive(Default)]
pub(super) struct CutSlot {
    pub spans: Vec<Span>,
    /// Sorted. Piece `n` lies between cuts `n` and `n + 1`.
    pub cuts: Vec<u64>,
    /// The cuts that the next visit adds.
    incoming: Vec<u64>,
    max_pieces: usize,
    steps: usize,
}

impl CutSlot {
    /// The pieces that have some of these bytes.
    pub fn pieces(&self, bytes: &Range<u64>) -> Range<usize> {
        let first = self.cuts.partition_point(|&cut| cut <= bytes.start).saturating_sub(1);
        let end = self.cuts.partition_point(|&cut| cut < bytes.end).min(self.cuts.len() - 1);
        first..end
    }

    /// Adds the incoming cuts. Returns false if the slot has become too costly.
    fn visit(&mut self) -> bool {
        self.cuts.append(&mut self.incoming);
        self.cuts.sort_unstable();
        self.cuts.dedup();
        let covered: usize = self.spans.iter().map(|span| self.pieces(&span.bytes).len()).sum();
        self.steps += covered;
        covered <= self.max_pieces && self.steps <= VISITS * self.max_pieces
    }
}

/// The cuts of each slot, or `None` for one that stays whole.
pub(super) fn cut(function: FunctionRef<'_>, layout: &DataLayout, accesses: &Accesses) -> Vec<Option<CutSlot>> {
    let mut slots = collect_spans(function, layout, accesses);
    for (entry, slot) in slots.iter_mut().zip(&accesses.slots) {
        let (Some(cut), Some(slot)) = (&mut *entry, slot) else { continue };
        let alloca = function.get(slot.alloca).expect("a slot is an `alloca`");
        if add_declared_pointers(function, layout, alloca, &mut cut.spans).is_none() {
            *entry = None;
            continue;
        }
        // Copying a large struct pointer by pointer would only make the code longer.
        let cuts_here = |span: &&Span| slot.size <= MAX_CUT_AT_POINTERS || !matches!(span.usage, Usage::Declared(_));
        cut.incoming.extend(cut.spans.iter().filter(cuts_here).flat_map(|span| [span.bytes.start, span.bytes.end]));
    }

    // A slot is in the queue exactly while it has incoming cuts.
    let has_cuts = |&index: &usize| slots[index].as_ref().is_some_and(|slot| !slot.incoming.is_empty());
    let mut queue: VecDeque<usize> = (0..slots.len()).filter(has_cuts).collect();
    let mut sent = Vec::new();
    while let Some(index) = queue.pop_front() {
        slots[index].take_if(|slot| !slot.visit());
        let Some(slot) = &slots[index] else { continue };
        for span in &slot.spans {
            if let Usage::CopyIn(Some(other)) | Usage::CopyOut(Some(other)) = span.usage {
                let inner_cuts = &slot.cuts[slot.pieces(&span.bytes)][1..];
                sent.extend(inner_cuts.iter().map(|cut| (other.slot, cut - span.bytes.start + other.offset)));
            }
        }
        for (other, cut) in sent.drain(..) {
            let Some(slot) = slots[other].as_mut().filter(|slot| slot.cuts.binary_search(&cut).is_err()) else {
                continue;
            };
            if slot.incoming.is_empty() {
                queue.push_back(other);
            }
            slot.incoming.push(cut);
        }
    }
    slots
}

fn collect_spans(function: FunctionRef<'_>, layout: &DataLayout, accesses: &Accesses) -> Vec<Option<CutSlot>> {
    let module = function.module();
    let new_slot = || CutSlot { max_pieces: SPARE_PIECES, ..CutSlot::default() };
    let mut slots: Vec<_> = accesses.slots.iter().map(|slot| slot.map(|_| new_slot())).collect();
    for access in accesses.all.iter().filter(|access| !access.bytes.is_empty()) {
        let Some(slot) = &mut slots[access.slot] else { continue };
        slot.max_pieces += PIECES_PER_ACCESS;
        let usage = match access.kind {
            AccessKind::Load(ty) | AccessKind::Store(ty) => {
                let leaves = leaves(module, layout, ty, &access.bytes).into_iter();
                slot.spans.extend(leaves.map(|leaf| Span { bytes: leaf.bytes, usage: Usage::Typed(leaf.ty) }));
                if access.kind == AccessKind::Load(ty) || !module.ty(ty).is_aggregate() {
                    continue;
                }
                Usage::Aggregate
            }
            AccessKind::Fill(byte) => Usage::Fill { is_zero: module.integer(byte).is_some_and(|byte| byte.is_zero()) },
            AccessKind::CopyIn(source) => Usage::CopyIn(accesses.address(source)),
            AccessKind::CopyOut(target) => Usage::CopyOut(accesses.address(target)),
            AccessKind::LifetimeMarker => continue,
        };
        slot.spans.push(Span { bytes: access.bytes.clone(), usage });
    }
    slots
}

/// Bytes that are copied in and out again may hold pointers that no load or store shows. The slot's type says where, so
/// that they can be moved as pointers. `None` if they cannot be found, and the slot must stay whole.
fn add_declared_pointers(
    function: FunctionRef<'_>,
    layout: &DataLayout,
    alloca: &Alloca,
    spans: &mut Vec<Span>,
) -> Option<()> {
    let module = function.module();
    let is_copied_in = spans.iter().any(|span| matches!(span.usage, Usage::CopyIn(_)));
    if !is_copied_in || !spans.iter().any(|span| matches!(span.usage, Usage::CopyOut(_))) {
        return Some(());
    }
    // On such a target any bytes may be a capability, whose tag only `memcpy` is sure to carry.
    if layout.has_pointers_with_external_state() || layout.is_non_integral(alloca.addr_space) {
        return None;
    }
    let pointers = pointer_leaves(module, layout, alloca.ty)?;
    if alloca.count.is_some() && !pointers.is_empty() {
        return None;
    }
    spans.extend(pointers.into_iter().map(|leaf| {
        let is_integral = Shape::of(module, layout, leaf.ty) == Shape::Scalar;
        Span { bytes: leaf.bytes, usage: if is_integral { Usage::Declared(leaf.ty) } else { Usage::Typed(leaf.ty) } }
    }));
    Some(())
}
