//! The walk that copies live code.
//!
//! Blocks go in reverse post-order, so every operand is mapped, and folded, before its user is. Phis and
//! terminators name blocks, so they get their ids on the way and their contents at the end.

use bumpalo::Bump;
use bumpalo::collections::Vec as Scratch;
use ir_core::analysis::{Cfg, DomTree};
use ir_core::inst::{Br, Branch, Incoming, Phi, Unreachable};
use ir_core::{AttachmentsId, BlockId, Body, Inst, InstId, Item, Mapper, Position, Value};

use super::cleanup::RawCopy;
use super::{decided_target, selector};
use crate::fold;
use crate::map::Copier;

/// What is known of a source block.
#[derive(Clone, Copy, Default)]
struct State {
    /// How many live edges have been found to lead here, and where the last one is from.
    live_edges: u32,
    last_from: Option<BlockId>,
    address_taken: bool,
    /// Set once the block is copied.
    exit: Option<Exit>,
    /// Its successor's code follows in the same new block, so its terminator is not copied.
    falls_through: bool,
    /// Its code follows its predecessor's, so it has no new block of its own.
    joined: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// An unconditional branch.
    Always(BlockId),
    /// A terminator that has been folded to one.
    Folded(BlockId),
    /// Any other terminator, with the id of its copy.
    Kept(InstId),
}

struct Walk<'w, 't, 'a> {
    copier: Copier<'t, 'a>,
    body: &'w Body,
    /// Left empty for a body of one block, which has no edges.
    cfg: &'w Cfg,
    states: &'w mut [State],
    /// The layout is settled at the end; until then new blocks go after this one.
    last: Option<BlockId>,
    /// Whether a block that was passed over as dead may yet be reached, which takes an irreducible loop.
    may_revive: bool,
    /// Each phi that stays, and its copy.
    phis: Scratch<'w, (InstId, InstId)>,
    /// Debug info that was copied before a value in it was, and its copy.
    early: Scratch<'w, (Item, Item)>,
    simplified: Vec<InstId>,
}

/// Copies what can be reached from `start`, or from the entry, into new blocks after `after`.
pub(crate) fn copy_live_code(
    copier: Copier<'_, '_>,
    body: &Body,
    start: Option<InstId>,
    after: Option<BlockId>,
    addresses: &[(Value, BlockId)],
) -> RawCopy {
    let has_edges = body.block_count() > 1;
    let (scratch, cfg) = (
        Bump::with_capacity(body.block_capacity() * size_of::<State>() + 64),
        if has_edges { Cfg::new(body) } else { Cfg::default() },
    );
    let mut walk = Walk {
        copier,
        body,
        cfg: &cfg,
        states: scratch.alloc_slice_fill_default(body.block_capacity()),
        last: after,
        may_revive: false,
        phis: Scratch::new_in(&scratch),
        early: Scratch::new_in(&scratch),
        simplified: Vec::new(),
    };
    let first = start.map_or(body.entry(), |start| body.block_of(start));
    let entry = walk.add_block(first);
    // An address may be met before its block is, and needs a block even if no jump reaches it.
    for &(address, block) in addresses {
        if block != first {
            walk.add_block(block);
            walk.states[block.index()].address_taken = true;
        }
        walk.copier.bind_block_address(address, block);
    }
    walk.copy_block(first, entry, start);
    if has_edges {
        walk.copy_later_blocks(first);
    }
    walk.finish(first, entry)
}

impl Walk<'_, '_, '_> {
    fn add_block(&mut self, old: BlockId) -> BlockId {
        *self.last.insert(self.copier.add_block(old, self.last))
    }

    fn copy_later_blocks(&mut self, first: BlockId) {
        let (cfg, mut dominators, mut pending) = (self.cfg, None, Vec::new());
        let start = cfg.rpo_index(first).expect("the first block is reachable");
        for (place, &block) in cfg.reverse_post_order().iter().enumerate().skip(start + 1) {
            if self.states[block.index()].live_edges == 0 {
                let mut later = cfg.predecessors(block).iter().filter(|&&from| cfg.rpo_index(from) > Some(place));
                self.may_revive |=
                    later.any(|&from| !dominators.get_or_insert_with(|| DomTree::new(cfg)).dominates(block, from));
                continue;
            }
            pending.push(block);
            while let Some(block) = pending.pop() {
                let State { live_edges, exit, .. } = self.states[block.index()];
                if live_edges > 0 && exit.is_none() {
                    let copy = self.place_for(block);
                    self.copy_block(block, copy, None);
                    if self.may_revive {
                        pending.extend(cfg.successors(block).iter().filter(|&&to| cfg.rpo_index(to) < Some(place)));
                    }
                }
            }
        }
    }

    /// Whether no more live edges to a block can turn up.
    fn has_all_edges(&self, block: BlockId) -> bool {
        let place = self.cfg.rpo_index(block);
        self.cfg.predecessors(block).iter().all(|&from| match self.cfg.rpo_index(from) {
            earlier @ Some(_) => self.states[from.index()].exit.is_some() || earlier < place && !self.may_revive,
            None => true,
        })
    }

    /// The new block that the code of a block goes to.
    fn place_for(&mut self, block: BlockId) -> BlockId {
        match self.states[block.index()] {
            State { address_taken: true, .. } => self.copier.block(block),
            State { live_edges: 1, last_from: Some(from), .. }
                if !matches!(self.states[from.index()].exit, Some(Exit::Kept(_))) && self.has_all_edges(block) =>
            {
                (self.states[from.index()].falls_through, self.states[block.index()].joined) = (true, true);
                let shared = self.copier.block(from);
                self.copier.bind_block(block, shared);
                shared
            }
            _ => self.add_block(block),
        }
    }

    fn is_live_edge(&self, from: BlockId, to: BlockId) -> bool {
        match self.states[from.index()].exit {
            Some(Exit::Always(target) | Exit::Folded(target)) => target == to,
            exit => exit.is_some(),
        }
    }

    fn copy_block(&mut self, block: BlockId, copy: BlockId, start: Option<InstId>) {
        let (body, end) = (self.body, Position::End(copy));
        let terminator = body.terminator(block).expect("a block ends with a terminator");
        let mut has_all_edges = None;
        let first = start.map(Item::from).or_else(|| body.block_items(block).next()).expect("it has a terminator");
        for item in body.items_from(first) {
            let new = match item {
                Item::Record(old) => self.copier.copy_record(old, end).into(),
                Item::Inst(old) if old == terminator => break,
                Item::Inst(old) => {
                    if let Inst::Phi(phi) = body.inst(old) {
                        let has_all_edges = *has_all_edges.get_or_insert_with(|| self.has_all_edges(block));
                        self.copy_phi(old, phi, block, has_all_edges);
                        continue;
                    }
                    let inst = self.copier.remap_inst(old);
                    if let Some(value) = fold(&mut self.copier.destination(), &inst) {
                        self.copier.bind(old, value);
                        self.simplified.push(old);
                        continue;
                    }
                    self.copier.insert(old, end, inst).into()
                }
            };
            if std::mem::take(&mut self.copier.missed) {
                self.early.push((item, new));
            }
        }
        let exit = self.exit_of(terminator);
        self.states[block.index()].exit = Some(exit);
        let mut reach = |to: BlockId| {
            let state = &mut self.states[to.index()];
            (state.live_edges, state.last_from) = (state.live_edges + 1, Some(block));
        };
        match exit {
            Exit::Always(target) | Exit::Folded(target) => reach(target),
            Exit::Kept(_) => self.cfg.successors(block).iter().copied().for_each(reach),
        }
    }

    fn copy_phi(&mut self, old: InstId, phi: &Phi, block: BlockId, has_all_edges: bool) {
        let mut only = None;
        let agree = has_all_edges
            && phi.incoming.iter().all(|entry| {
                !self.is_live_edge(entry.block.0, block) || {
                    let value = self.copier.value(entry.value);
                    *only.get_or_insert(value) == value
                }
            });
        match only.filter(|_| agree) {
            Some(value) => {
                self.copier.bind(old, value);
                self.simplified.push(old);
            }
            None => self.phis.push((old, self.copier.reserve(old))),
        }
    }

    fn exit_of(&mut self, terminator: InstId) -> Exit {
        let inst = self.body.inst(terminator);
        if let Inst::Br(Br { branch: Branch::Always(target), .. }) = inst {
            return Exit::Always(target.0);
        }
        let decided = selector(inst).and_then(|selector| {
            let value = self.copier.value(selector);
            let translator = &self.copier.translator;
            let wanted = translator.module.integer(value)?;
            decided_target(translator.module, inst, value, |case| {
                translator.source().integer(case).is_some_and(|case| {
                    case == wanted || case.to_i128().is_some_and(|case| Some(case) == wanted.to_i128())
                })
            })
        });
        decided.map_or_else(|| Exit::Kept(self.copier.reserve(terminator)), Exit::Folded)
    }

    fn finish(mut self, first: BlockId, entry: BlockId) -> RawCopy {
        let (body, mut blocks) = (self.body, vec![entry]);
        for block in body.blocks() {
            let state = self.states[block.index()];
            if block != first && !state.joined && (state.exit.is_some() || state.address_taken) {
                let (copy, previous) = (self.copier.block(block), blocks[blocks.len() - 1]);
                let mut function = self.copier.destination();
                if function.next_block(previous) != Some(copy) {
                    function.move_block_after(copy, previous);
                }
                blocks.push(copy);
            }
            if !state.falls_through && (state.exit.is_some() || state.address_taken) {
                self.define_terminator(block, state.exit);
            }
        }
        for index in (0..self.phis.len()).rev() {
            let (old, new) = self.phis[index];
            self.define_phi(old, new);
        }
        for &(old, new) in &self.early {
            match (old, new) {
                (Item::Record(old), Item::Record(new)) => {
                    let record = self.copier.remap_record(old);
                    self.copier.destination().edit_record(new, |early| *early = record);
                }
                (Item::Inst(old), Item::Inst(new)) => {
                    let inst = self.copier.remap_inst(old);
                    self.copier.destination().replace(new, inst);
                }
                _ => unreachable!("a copy is of its original's kind"),
            }
        }
        RawCopy { blocks, phis: self.phis.iter().map(|&(_, new)| new).collect(), simplified: self.simplified }
    }

    fn define_terminator(&mut self, block: BlockId, exit: Option<Exit>) {
        let (old, end) =
            (self.body.terminator(block).expect("it has been copied"), Position::End(self.copier.block(block)));
        match exit {
            None => _ = self.copier.destination().insert(end, Unreachable::new()),
            Some(Exit::Kept(new)) => {
                let inst = self.copier.remap_inst(old);
                self.copier.define(old, new, end, inst);
            }
            Some(Exit::Always(target) | Exit::Folded(target)) => {
                let branch = Br::to(self.copier.block(target));
                let new = self.copier.insert(old, end, branch.into());
                if exit == Some(Exit::Folded(target)) {
                    // Weights and loop ids spoke of the edges that are gone.
                    self.copier.destination().set_attachments(new, AttachmentsId::EMPTY);
                }
            }
        }
    }

    fn define_phi(&mut self, old: InstId, new: InstId) {
        let (block, phi) = (self.body.block_of(old), self.body.get::<Phi>(old).expect("it is a phi"));
        let mut copy = Phi::new(self.copier.ty(phi.ty), Default::default()).with_flags(phi.flags);
        // A folded terminator has one edge left of those that it had to this block.
        let mut folded = hashbrown::HashSet::new();
        for entry in &phi.incoming {
            let from = entry.block.0;
            let is_folded = matches!(self.states[from.index()].exit, Some(Exit::Folded(_)));
            if self.is_live_edge(from, block) && (!is_folded || folded.insert(from)) {
                copy.incoming.push(Incoming::new(self.copier.value(entry.value), self.copier.block(from)));
            }
        }
        let start = Position::Start(self.copier.block(block));
        self.copier.define(old, new, start, copy.into());
    }
}
