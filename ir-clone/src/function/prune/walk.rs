//! The walk that copies live code.
//!
//! Blocks go in reverse post-order, so every operand is mapped, and folded, before its user is. Phis and
//! terminators name blocks, so they get their ids on the way and their contents at the end. No step looks at the blocks
//! that are left out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bumpalo::Bump;
use bumpalo::collections::Vec as Scratch;
use ir_core::__derive::{decided_target, selector};
use ir_core::analysis::Cfg;
use ir_core::inst::{Br, Branch, Incoming, Phi, Unreachable};
use ir_core::{AttachmentsId, BlockId, Body, Inst, InstId, Intrinsic, Item, Mapper, Position, RemapClone, Value};
use smallvec::SmallVec;

use super::cleanup::RawCopy;
use super::template::{Template, WIDE};
use crate::map::{Copier, IdMap, KeepBlocks, MAX_DENSE};
use ir_core::fold;

/// What is known of a source block.
#[derive(Clone, Copy, Default)]
struct State {
    /// How many live edges have been found to lead here, and the place of the last one in `Walk::edges`.
    live_edges: u32,
    last_edge: Option<u32>,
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
    template: &'w Template,
    cfg: &'w Cfg,
    states: IdMap<State>,
    /// The blocks that are copied, or whose address is taken.
    kept: Scratch<'w, BlockId>,
    /// The source of each live edge, and the place of the one before it to the same block.
    edges: Scratch<'w, (BlockId, Option<u32>)>,
    /// The places in reverse post-order of the blocks that are reached and not copied yet.
    reached: BinaryHeap<Reverse<usize>>,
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
    template: &Template,
    start: Option<InstId>,
    after: Option<BlockId>,
    addresses: &[(Value, BlockId)],
) -> RawCopy {
    let (body, scratch) = (&*template.body, Bump::new());
    let mut walk = Walk {
        copier,
        body,
        template,
        cfg: template.cfg(),
        states: IdMap::default(),
        kept: Scratch::new_in(&scratch),
        edges: Scratch::new_in(&scratch),
        reached: BinaryHeap::new(),
        last: after,
        may_revive: false,
        phis: Scratch::new_in(&scratch),
        early: Scratch::new_in(&scratch),
        simplified: Vec::new(),
    };
    walk.states.reserve(body.block_capacity().min(MAX_DENSE));
    let first = start.map_or(body.entry(), |start| body.block_of(start));
    let entry = walk.add_block(first);
    // An address may be met before its block is, and needs a block even if no jump reaches it.
    for &(address, block) in addresses {
        if block != first {
            walk.add_block(block);
            walk.update(block, |state| state.address_taken = true);
            walk.kept.push(block);
        }
        walk.copier.bind_block_address(address, block);
    }
    walk.copy_block(first, entry, start);
    walk.copy_later_blocks(first);
    walk.finish(first, entry)
}

impl Walk<'_, '_, '_> {
    fn add_block(&mut self, old: BlockId) -> BlockId {
        *self.last.insert(self.copier.add_block(old, self.last))
    }

    #[inline]
    fn state(&self, block: BlockId) -> State {
        self.states.get(block.index()).unwrap_or_default()
    }

    #[inline]
    fn update(&mut self, block: BlockId, change: impl FnOnce(&mut State)) {
        let mut state = self.state(block);
        change(&mut state);
        self.states.insert(block.index(), state);
    }

    fn copy_later_blocks(&mut self, first: BlockId) {
        let mut furthest = self.cfg.rpo_index(first).unwrap_or(0);
        while let Some(Reverse(place)) = self.reached.pop() {
            self.may_revive = self.may_revive || self.template.has_irreducible_entry(furthest + 1..place);
            furthest = furthest.max(place);
            let block = self.cfg.reverse_post_order()[place];
            let copy = self.place_for(block);
            self.copy_block(block, copy, None);
        }
    }

    /// Whether no more live edges to a block can turn up.
    fn has_all_edges(&self, block: BlockId) -> bool {
        let (place, predecessors) = (self.cfg.rpo_index(block), self.cfg.predecessors(block));
        if let Some(place) = place.filter(|_| predecessors.len() > WIDE && !self.may_revive) {
            return !self.template.is_cycle_entry(place);
        }
        predecessors.iter().all(|&from| match self.cfg.rpo_index(from) {
            earlier @ Some(_) => self.state(from).exit.is_some() || earlier < place && !self.may_revive,
            None => true,
        })
    }

    /// The sources of the live edges to a block that have been found, last first.
    fn live_predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let edge = |place: Option<u32>| Some(self.edges[place? as usize]);
        std::iter::successors(edge(self.state(block).last_edge), move |&(_, before)| edge(before)).map(|(from, _)| from)
    }

    /// The entries of a phi for the live edges that have been found, in their order.
    fn live_entries(&self, id: InstId, phi: &Phi, block: BlockId) -> SmallVec<[Incoming; 8]> {
        let Some(index) = self.template.indexed_entries(id) else {
            return phi.incoming.iter().copied().filter(|entry| self.is_live_edge(entry.block.0, block)).collect();
        };
        // Parallel edges are found together.
        let mut sources: Vec<BlockId> = self.live_predecessors(block).collect();
        sources.dedup();
        let mut places: Vec<usize> = sources.iter().filter_map(|from| index.get(from)).flatten().copied().collect();
        places.sort_unstable();
        places.into_iter().map(|place| phi.incoming[place]).collect()
    }

    /// Whether it has a `convergence.loop`, which must stay the first convergent call of its block.
    fn has_heart(&self, block: BlockId) -> bool {
        let (source, heart) = (self.copier.translator.source(), Intrinsic::ExperimentalConvergenceLoop);
        source.intrinsic_declarations(heart).next().is_some()
            && self.body.block_insts(block).any(|inst| self.body.inst(inst).intrinsic(source) == Some(heart))
    }

    /// The new block that the code of a block goes to.
    fn place_for(&mut self, block: BlockId) -> BlockId {
        let last_from = self.live_predecessors(block).next();
        match (self.state(block), last_from) {
            (State { address_taken: true, .. }, _) => self.copier.block(block),
            (State { live_edges: 1, .. }, Some(from))
                if !matches!(self.state(from).exit, Some(Exit::Kept(_)))
                    && self.has_all_edges(block)
                    && !self.has_heart(block) =>
            {
                self.update(from, |state| state.falls_through = true);
                self.update(block, |state| state.joined = true);
                let shared = self.copier.block(from);
                self.copier.bind_block(block, shared);
                shared
            }
            _ => self.add_block(block),
        }
    }

    fn is_live_edge(&self, from: BlockId, to: BlockId) -> bool {
        match self.state(from).exit {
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
        if !self.state(block).address_taken {
            self.kept.push(block);
        }
        self.update(block, |state| state.exit = Some(exit));
        match exit {
            Exit::Always(target) | Exit::Folded(target) => self.add_live_edge(block, target),
            Exit::Kept(_) => self.cfg.successors(block).iter().for_each(|&to| self.add_live_edge(block, to)),
        }
    }

    fn add_live_edge(&mut self, from: BlockId, to: BlockId) {
        let mut state = self.state(to);
        if state.live_edges == 0 {
            self.reached.extend(self.cfg.rpo_index(to).map(Reverse));
        }
        state.live_edges += 1;
        let before = state.last_edge.replace(self.edges.len() as u32);
        self.edges.push((from, before));
        self.states.insert(to.index(), state);
    }

    fn copy_phi(&mut self, old: InstId, phi: &Phi, block: BlockId, has_all_edges: bool) {
        let mut only = None;
        let agree = has_all_edges
            && self.live_entries(old, phi, block).iter().all(|entry| {
                let value = self.copier.value(entry.value);
                *only.get_or_insert(value) == value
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
        if let Inst::Custom(_) = inst {
            let folded =
                inst.remap_clone(&mut KeepBlocks(&mut self.copier)).fold_successor(self.copier.translator.module);
            return folded.map_or_else(|| Exit::Kept(self.copier.reserve(terminator)), Exit::Folded);
        }
        let decided = selector(inst).and_then(|selector| {
            let value = self.copier.value(selector);
            let translator = &self.copier.translator;
            let wanted = translator.module.integer(value)?;
            if let Some(target) = wanted.to_i128().and_then(|number| self.template.indexed_target(terminator, number)) {
                return Some(target);
            }
            decided_target(translator.module, inst, value, |case| {
                translator.source().integer(case).is_some_and(|case| {
                    case == wanted || case.to_i128().is_some_and(|case| Some(case) == wanted.to_i128())
                })
            })
        });
        decided.map_or_else(|| Exit::Kept(self.copier.reserve(terminator)), Exit::Folded)
    }

    fn finish(mut self, first: BlockId, entry: BlockId) -> RawCopy {
        let mut blocks = vec![entry];
        self.template.sort_by_layout(&mut self.kept);
        for index in 0..self.kept.len() {
            let (block, state) = (self.kept[index], self.state(self.kept[index]));
            if block != first && !state.joined {
                let (copy, previous) = (self.copier.block(block), blocks[blocks.len() - 1]);
                let mut function = self.copier.destination();
                if function.next_block(previous) != Some(copy) {
                    function.move_block_after(copy, previous);
                }
                blocks.push(copy);
            }
            if !state.falls_through {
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
        for entry in self.live_entries(old, phi, block) {
            let from = entry.block.0;
            let is_folded = matches!(self.state(from).exit, Some(Exit::Folded(_)));
            if !is_folded || folded.insert(from) {
                copy.incoming.push(Incoming::new(self.copier.value(entry.value), self.copier.block(from)));
            }
        }
        let start = Position::Start(self.copier.block(block));
        self.copier.define(old, new, start, copy.into());
    }
}
