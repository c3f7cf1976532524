//! Keeping calls in their funclet. LLVM's WinEHPrepare makes a call `unreachable` if its `"funclet"` bundle does not
//! name the pad whose code it is in, or names one and is in none.
//!
//! A block's *colour*, as in LLVM, is the funclet that it runs in. When a function with funclets is first given a call,
//! all its blocks are coloured. From then on, a new edge passes its colour on to the blocks that had none, and fixes
//! the bundles of the calls in them. Only an edge between two colours, which is rare, has the whole function coloured
//! again, so most edits cost constant time.

use super::FunctionMut;
use crate::inst::{Bundle, CatchPad, CatchSwitch, Effects, Inst};
use crate::ir::body::{Color, Colors, Row};
use crate::ir::{AttrKind, BlockId, Body, Edge, FunctionRef, InstId, Item, Module};
use crate::spec::bundles::BundleTag;
use crate::spec::intrinsics::IntrinsicInfo;
use crate::storage::side_table::SideTable;
use crate::traits::Operands;

const FUNCLET: &str = BundleTag::Funclet.keyword();

impl Inst {
    /// Whether it is a call that must have a `"funclet"` bundle inside a funclet: any that may become a real call.
    pub fn needs_funclet(&self, module: &Module) -> bool {
        if self.call_site().is_none() || matches!(self, Inst::CallBr(_)) {
            return false;
        }
        !self.is_intrinsic_call(module)
            || self.intrinsic(module).is_some_and(IntrinsicInfo::calls_objc_runtime)
            || self.effects(module).contains(Effects::UNWINDS)
    }
}

pub(super) fn has_funclet_bundle(module: &Module, inst: &Inst) -> bool {
    inst.call_site().is_some_and(|call| call.bundle(module, FUNCLET).is_some())
}

/// Keeps the last `"funclet"` bundle of a call, as a pass may add its own to the one that the builder gave.
pub(super) fn keep_last_funclet_bundle(module: &Module, inst: &mut Inst) {
    let Some(call) = inst.call_site_mut().filter(|call| call.bundles.len() > 1) else { return };
    let is_funclet = |bundle: &Bundle| module.symbol(bundle.tag) == FUNCLET;
    let last = call.bundles.iter().rposition(is_funclet);
    let kept = call.bundles.iter().enumerate().filter(|&(index, bundle)| Some(index) == last || !is_funclet(bundle));
    *call.bundles = kept.map(|(_, bundle)| bundle.clone()).collect();
}

fn is_funclet_pad(inst: &Inst) -> bool {
    matches!(inst, Inst::CatchPad(_) | Inst::CleanupPad(_))
}

/// Whether an edit of this instruction can move blocks to another funclet, with no change to any edge.
fn decides_colors(inst: &Inst) -> bool {
    is_funclet_pad(inst) || matches!(inst, Inst::CatchSwitch(_) | Inst::CatchRet(_))
}

/// The colour that the edges out of a block of this colour pass on. A `catchret` goes back to the funclet around its
/// `catchswitch`.
fn color_after(body: &Body, block: BlockId, color: Color) -> Option<Color> {
    let Inst::CatchRet(ret) = body.inst(body.terminator(block)?) else { return Some(color) };
    let defined = |value: crate::ir::Value| value.as_inst().filter(|&inst| body.has_inst(inst));
    let switch = body.get::<CatchPad>(defined(ret.pad)?)?.parent;
    let parent = body.get::<CatchSwitch>(defined(switch)?)?.parent;
    Some(parent.as_inst().map_or(Color::Main, Color::Funclet))
}

fn push_successors(body: &Body, block: BlockId, color: Color, pending: &mut Vec<(BlockId, Color)>) {
    push_targets(body, block, color, body.successors(block), pending);
}

/// Queues the targets that inherit the colour of `block`: those that do not start with a pad.
fn push_targets(
    body: &Body,
    block: BlockId,
    color: Color,
    targets: impl IntoIterator<Item = BlockId>,
    pending: &mut Vec<(BlockId, Color)>,
) {
    let Some(color) = color_after(body, block, color) else { return };
    let targets = targets.into_iter().filter(|&to| body.has_block(to) && body.pad_of(to).is_none());
    pending.extend(targets.map(|to| (to, color)));
}

pub(crate) fn color_all(body: &Body) -> SideTable<BlockId, Color> {
    let mut pending = Vec::new();
    for block in body.blocks() {
        match body.first_non_phi(block).filter(|&first| is_funclet_pad(body.inst(first))) {
            Some(pad) => pending.push((block, Color::Funclet(pad))),
            None if block == body.entry() => pending.push((block, Color::Main)),
            None => {}
        }
    }
    let mut colors = SideTable::new();
    while let Some((block, color)) = pending.pop() {
        let old = colors.get(block).copied();
        let new = if old.is_none_or(|old| old == color) { color } else { Color::Shared };
        if old != Some(new) {
            colors.insert(block, new);
            push_successors(body, block, new, &mut pending);
        }
    }
    colors
}

/// The calls that edits have placed in a block that several funclets share, and that may run in a funclet. The back end
/// copies such a block for each, and keeps the call in one copy at most.
pub(crate) fn calls_in_shared_blocks(function: FunctionRef<'_>) -> Vec<InstId> {
    let Some(placed) = function.colors.as_ref().map(|colors| &colors.placed) else { return Vec::new() };
    let module = function.module();
    let colors = color_all(&function);
    // Clang sends all that cannot return to one `unreachable` block, and LLVM the default of a complete `switch`.
    let is_never_taken = |edge: Edge| match function.inst(edge.terminator) {
        Inst::Switch(_) => edge.index == 0,
        other => other.call_site().is_some_and(|call| call.has_attr(module, AttrKind::NoReturn)),
    };
    let is_dead = |block| {
        let is_from_main = |edge: &Edge| colors.get(function.block_of(edge.terminator)) == Some(&Color::Main);
        function.terminator(block).is_some_and(|last| matches!(function.inst(last), Inst::Unreachable(_)))
            && function.edges_to(block).all(|edge| is_from_main(&edge) || is_never_taken(edge))
    };
    let mut is_live = SideTable::new();
    let mut calls = placed.clone();
    calls.sort_unstable();
    calls.dedup();
    calls.retain(|&call| {
        if !function.has_inst(call) || !function.inst(call).needs_funclet(module) {
            return false;
        }
        let block = function.block_of(call);
        colors.get(block) == Some(&Color::Shared) && *is_live.get_or_insert_with(block, || !is_dead(block))
    });
    calls
}

impl FunctionMut<'_> {
    /// Whether a block may run in a funclet, as the handlers of Windows and WebAssembly do. Plain edges must not lead
    /// into a funclet or out of it.
    #[track_caller]
    #[doc(alias = "colorEHFunclets")]
    pub fn is_in_funclet(&mut self, block: BlockId) -> bool {
        self.has_funclets && self.color(block).is_some_and(|color| color != Color::Main)
    }

    fn known_color(&self, block: BlockId) -> Option<Color> {
        self.colors.as_ref()?.of_block.get(block).copied()
    }

    fn colors_mut(&mut self) -> &mut Colors {
        self.body_mut().colors.get_or_insert_default()
    }

    /// The colour of a block, or `None` if no path leads to it yet.
    fn color(&mut self, block: BlockId) -> Option<Color> {
        if self.colors.is_none() {
            self.colors_mut().of_block = color_all(self);
        }
        self.update_colors();
        let is_doubtful = match self.known_color(block) {
            None => block == self.entry(),
            Some(Color::Main) => false,
            Some(Color::Funclet(pad)) => !self.has_inst(pad),
            Some(Color::Shared) => std::mem::take(&mut self.colors_mut().has_doubtful_shared),
        };
        if is_doubtful {
            self.color_again();
        }
        self.known_color(block)
    }

    /// Makes an instruction name the funclet that it is in, if it is a call that must.
    #[inline]
    pub(super) fn fix_up_funclet(&mut self, id: InstId) {
        if self.has_funclets && self.is_tied_to_funclet(id) {
            // If its block has no colour yet, the call is fixed when an edge connects the block.
            if let Some(color) = self.color(self.block_of(id)) {
                self.set_funclet(id, color);
            }
            self.colors_mut().placed.push(id);
        }
    }

    fn is_tied_to_funclet(&self, id: InstId) -> bool {
        self.inst(id).needs_funclet(self.module) || has_funclet_bundle(self.module, self.inst(id))
    }

    fn set_funclet(&mut self, id: InstId, color: Color) {
        let pad = match color {
            Color::Main => None,
            Color::Funclet(pad) if self.has_inst(pad) => Some(pad.into()),
            // No single bundle is right.
            Color::Funclet(_) | Color::Shared => return,
        };
        let Some(call) = self.inst(id).call_site() else { return };
        let named = call.bundle(self.module, FUNCLET).and_then(|bundle| bundle.operands.first().copied());
        if named == pad || !self.is_tied_to_funclet(id) {
            return;
        }
        let mut inst = self.inst(id).clone();
        let tag = self.module.intern_symbol(FUNCLET);
        let bundles = inst.call_site_mut().expect("it is a call").bundles;
        let others = bundles.iter().filter(|bundle| bundle.tag != tag).cloned();
        *bundles = others.chain(pad.map(|pad| Bundle::new(tag, [pad]))).collect();
        self.set_row(Item::Inst(id).slot(), Row::Inst(inst));
    }

    fn set_funclet_of_block(&mut self, block: BlockId, color: Color) {
        let calls: Vec<InstId> = self.block_insts(block).filter(|&id| self.inst(id).call_site().is_some()).collect();
        for call in calls {
            self.set_funclet(call, color);
        }
    }

    /// After a pad has been inserted. The calls in its funclet may have been placed before it was.
    pub(super) fn note_new_pad(&mut self, pad: InstId) {
        if self.colors.is_none() && is_funclet_pad(self.inst(pad)) {
            self.colors_mut().is_stale = true;
        }
    }

    /// After an instruction has been changed or replaced.
    #[inline]
    pub(super) fn note_edited(&mut self, id: InstId, old: Option<&Inst>) {
        if self.colors.is_some() && (decides_colors(self.inst(id)) || old.is_some_and(decides_colors)) {
            // A new target for unwinding, as inlining gives, changes no colour.
            let is_same =
                |old: &Inst| old.opcode() == self.inst(id).opcode() && old.operands().eq(self.inst(id).operands());
            let is_stale = !old.is_some_and(is_same);
            self.colors_mut().is_stale |= is_stale;
        }
    }

    /// Brings the colours, if there are any, up to date with the edges.
    #[inline]
    pub(super) fn update_colors(&mut self) {
        if self.colors.as_ref().is_some_and(|colors| colors.is_stale || !colors.changed.is_empty()) {
            self.color_changed_edges();
        }
    }

    fn color_changed_edges(&mut self) {
        let mut pending = Vec::new();
        for (id, target) in std::mem::take(&mut self.colors_mut().changed) {
            if !self.has_inst(id) {
                continue;
            }
            let block = self.block_of(id);
            match self.known_color(block) {
                _ if is_funclet_pad(self.inst(id)) => pending.push((block, Color::Funclet(id))),
                Some(color) if target.is_some() => push_targets(self, block, color, target, &mut pending),
                Some(color) => push_successors(self, block, color, &mut pending),
                None if block == self.entry() => pending.push((block, Color::Main)),
                None => {}
            }
        }
        self.spread_colors(pending);
    }

    fn spread_colors(&mut self, mut pending: Vec<(BlockId, Color)>) {
        while !self.colors_mut().is_stale
            && let Some((block, color)) = pending.pop()
        {
            match self.known_color(block) {
                None => {
                    self.colors_mut().of_block.insert(block, color);
                    self.set_funclet_of_block(block, color);
                    push_successors(self, block, color, &mut pending);
                }
                Some(old) => self.colors_mut().is_stale = old != color && old != Color::Shared,
            }
        }
        if self.colors_mut().is_stale {
            self.color_again();
            self.colors_mut().has_doubtful_shared = true;
        }
    }

    /// Colours every block anew, and mends the calls of those that have changed.
    fn color_again(&mut self) {
        let placed = std::mem::take(&mut self.colors_mut().placed);
        let new = Colors { of_block: color_all(self), placed, ..Colors::default() };
        let old = std::mem::replace(self.colors_mut(), new).of_block;
        for block in self.blocks().collect::<Vec<_>>() {
            if let Some(color) = self.known_color(block).filter(|color| old.get(block) != Some(color)) {
                self.set_funclet_of_block(block, color);
            }
        }
    }

    /// Gives a new block the colour of another, with whose code it will be joined.
    #[inline]
    pub(super) fn color_like(&mut self, block: BlockId, other: BlockId) {
        if self.colors.is_some() {
            self.update_colors();
            if let Some(color) = self.known_color(other) {
                self.colors_mut().of_block.insert(block, color);
            }
        }
    }

    /// Like [`color_like`](Self::color_like), also where no colours are kept so far.
    pub(super) fn start_in_funclet_of(&mut self, block: BlockId, other: BlockId) {
        if self.has_funclets {
            self.color(other);
            self.color_like(block, other);
        }
    }

    /// Before all the code of one block moves to another.
    #[inline]
    pub(super) fn fix_up_moving_code(&mut self, from: BlockId, to: BlockId) {
        if self.colors.is_none() {
            return;
        }
        let Some(color) = self.color(to).filter(|&color| self.known_color(from) != Some(color)) else { return };
        self.set_funclet_of_block(from, color);
        if let Some(terminator) = self.terminator(from) {
            self.body_mut().note_placed(terminator);
        }
    }
}
