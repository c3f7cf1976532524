//! The walk that copies live code, and the phase that completes its phis and terminators. The parent module's note
//! has the terms.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bumpalo::Bump;
use bumpalo::collections::Vec as Scratch;
use ir_core::analysis::Cfg;
use ir_core::inst::{Br, Branch, Incoming, Phi, Switch, Unreachable};
use ir_core::passes::{can_merge_into_predecessor, fold_terminator, trim_folded_branch};
use ir_core::{BlockId, Body, IdSet, Inst, InstId, Item, Mapper, Operands, Position, RemapClone, Value, fold};
use smallvec::SmallVec;

use super::cleanup::RawCopy;
use super::template::{Template, WIDE};
use crate::map::{Copier, IdMap, KeepBlocks, MAX_DENSE};

/// What is known of a source block.
#[derive(Clone, Copy, Default)]
struct State {
    /// How many live edges have been found to lead here, and the index of the last one in `Walk::edges`.
    live_edges: u32,
    last_edge: Option<u32>,
    address_taken: bool,
    /// Set once the block is copied.
    exit: Option<Exit>,
    /// Its successor's code follows in the same new block, so its terminator is not copied.
    falls_through: bool,
    /// Its code follows its predecessor's, so it has no new block of its own.
    is_merged: bool,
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
    /// The source of each live edge, and the index of the previous live edge to the same block.
    edges: Scratch<'w, (BlockId, Option<u32>)>,
    /// The ranks of the blocks that are reached and not copied yet.
    reached: BinaryHeap<Reverse<usize>>,
    /// The new blocks that have code, in the order in which they got it.
    order: SmallVec<[BlockId; 8]>,
    /// The layout is settled at the end; until then new blocks go after this one.
    last: Option<BlockId>,
    /// Whether a block that was passed over as dead may yet be reached, which takes an irreducible loop.
    may_revive: bool,
    /// Each phi that stays, and its copy.
    phis: Scratch<'w, (InstId, InstId)>,
    /// Debug info that was copied before a value in it was, and its copy.
    early_debug_uses: Scratch<'w, (Item, Item)>,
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
    let body = &*template.body;
    let scratch = Bump::new();
    let mut walk = Walk {
        copier,
        body,
        template,
        cfg: template.cfg(),
        states: IdMap::default(),
        kept: Scratch::new_in(&scratch),
        edges: Scratch::new_in(&scratch),
        reached: BinaryHeap::new(),
        order: SmallVec::new(),
        last: after,
        may_revive: false,
        phis: Scratch::new_in(&scratch),
        early_debug_uses: Scratch::new_in(&scratch),
        simplified: Vec::new(),
    };
    walk.states.reserve(body.mark().blocks_made().min(MAX_DENSE));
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
    walk.order.push(entry);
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
        while let Some(Reverse(rank)) = self.reached.pop() {
            self.may_revive = self.may_revive || self.template.has_irreducible_entry(furthest + 1..rank);
            furthest = furthest.max(rank);
            let block = self.cfg.reverse_post_order()[rank];
            let copy = self.merged_block(block).unwrap_or_else(|| self.own_block(block));
            self.copy_block(block, copy, None);
        }
    }

    /// Whether no more live edges to a block can turn up.
    fn has_all_edges(&self, block: BlockId) -> bool {
        let rank = self.cfg.rpo_index(block);
        let predecessors = self.cfg.predecessors(block);
        if let Some(rank) = rank.filter(|_| predecessors.len() > WIDE && !self.may_revive) {
            return !self.template.is_cycle_entry(rank);
        }
        predecessors.iter().all(|&from| match self.cfg.rpo_index(from) {
            earlier @ Some(_) => self.state(from).exit.is_some() || earlier < rank && !self.may_revive,
            None => true,
        })
    }

    /// The sources of the live edges to a block that have been found, last first.
    fn live_predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let edge = |index: Option<u32>| Some(self.edges[index? as usize]);
        std::iter::successors(edge(self.state(block).last_edge), move |&(_, before)| edge(before)).map(|(from, _)| from)
    }

    /// The entries of a phi for the live edges that have been found, in their order.
    fn live_entries(&self, id: InstId, phi: &Phi, block: BlockId) -> SmallVec<[Incoming; 8]> {
        let Some(by_block) = self.template.indexed_entries(id) else {
            return phi.incoming.iter().copied().filter(|entry| self.is_live_edge(entry.block.0, block)).collect();
        };
        // Parallel edges are found together.
        let mut sources: Vec<BlockId> = self.live_predecessors(block).collect();
        sources.dedup();
        let mut indices: Vec<usize> = sources.iter().filter_map(|from| by_block.get(from)).flatten().copied().collect();
        indices.sort_unstable();
        indices.into_iter().map(|index| phi.incoming[index]).collect()
    }

    /// The source of the one live edge to a block that has been found, if that is an unconditional branch in the copy.
    fn only_jump_to(&self, block: BlockId) -> Option<BlockId> {
        let from = self.live_predecessors(block).next()?;
        (self.state(block).live_edges == 1 && !matches!(self.state(from).exit, Some(Exit::Kept(_)))).then_some(from)
    }

    /// The new block of a block's only predecessor, if the block's code can follow there.
    fn merged_block(&mut self, block: BlockId) -> Option<BlockId> {
        let from = self.only_jump_to(block)?;
        if self.state(block).address_taken
            || !self.has_all_edges(block)
            || !can_merge_into_predecessor(self.copier.translator.source(), self.copier.source, self.body, block)
        {
            return None;
        }
        self.update(from, |state| state.falls_through = true);
        self.update(block, |state| state.is_merged = true);
        let shared = self.copier.block(from);
        self.copier.bind_block(block, shared);
        Some(shared)
    }

    /// A new block for a block's code. A block whose address is taken has had one from the start.
    fn own_block(&mut self, block: BlockId) -> BlockId {
        let copy = if self.state(block).address_taken { self.copier.block(block) } else { self.add_block(block) };
        self.order.push(copy);
        copy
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
                self.early_debug_uses.push((item, new));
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
        let target = match self.body.inst(terminator) {
            Inst::Br(Br { branch: Branch::Always(target), .. }) => return Exit::Always(target.0),
            // An address in the copy names a new block, so an `indirectbr` waits until its successors are new too.
            Inst::IndirectBr(_) => None,
            // A return or a call never folds, and is spared the trial copy.
            inst if inst.successors().next().is_none() || inst.call_site().is_some() => None,
            inst => self.indexed_target(terminator).or_else(|| self.folded_target(inst)),
        };
        target.map_or_else(|| Exit::Kept(self.copier.reserve(terminator)), Exit::Folded)
    }

    /// Where a wide `switch` on a constant goes, without a look at each case.
    fn indexed_target(&mut self, terminator: InstId) -> Option<BlockId> {
        let switch = self.body.get::<Switch>(terminator)?;
        let cases = self.template.indexed_cases(terminator)?;
        let value = self.copier.value(switch.value);
        let number = self.copier.translator.module.integer(value)?.to_i128()?;
        Some(cases.get(&number).copied().unwrap_or(switch.default.0))
    }

    /// The source block that a terminator always goes to, given the copies of its operands.
    fn folded_target(&mut self, terminator: &Inst) -> Option<BlockId> {
        // A case that a hook's new type cannot hold refuses the copy only if the terminator stays.
        let was_refused = self.copier.translator.is_refused();
        let trial = terminator.remap_clone(&mut KeepBlocks(&mut self.copier));
        let target = fold_terminator(&mut self.copier.destination(), &trial);
        self.copier.translator.refuse_only_if(was_refused);
        target
    }

    /// Lays out the new blocks, and fills in the terminators, the phis and the debug info that came too early.
    fn finish(mut self, first: BlockId, entry: BlockId) -> RawCopy {
        let mut blocks = vec![entry];
        let mut pinned = IdSet::new();
        let mut undecided = Vec::new();
        let mut has_late_chain = false;
        self.template.sort_by_layout(&mut self.kept);
        for index in 0..self.kept.len() {
            let block = self.kept[index];
            let state = self.state(block);
            if block != first && !state.is_merged {
                let copy = self.copier.block(block);
                let previous = blocks[blocks.len() - 1];
                let mut function = self.copier.destination();
                if function.next_block(previous) != Some(copy) {
                    function.move_block_after(copy, previous);
                }
                blocks.push(copy);
                if state.address_taken {
                    pinned.insert(copy);
                }
                has_late_chain |= self.only_jump_to(block).is_some();
            }
            if !state.falls_through {
                self.define_terminator(block, state.exit);
            }
            if let Some(Exit::Kept(new)) = state.exit
                && matches!(self.copier.destination().inst(new), Inst::IndirectBr(_))
            {
                undecided.push(new);
            }
        }
        for index in (0..self.phis.len()).rev() {
            let (old, new) = self.phis[index];
            self.define_phi(old, new);
        }
        for &(old, new) in &self.early_debug_uses {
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
        undecided.extend(self.phis.iter().map(|&(_, new)| new));
        RawCopy { blocks, order: self.order, pinned, undecided, has_late_chain, simplified: self.simplified }
    }

    fn define_terminator(&mut self, block: BlockId, exit: Option<Exit>) {
        let old = self.body.terminator(block).expect("it has been copied");
        let end = Position::End(self.copier.block(block));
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
                    let is_back_edge = self.cfg.rpo_index(target) <= self.cfg.rpo_index(block);
                    trim_folded_branch(&mut self.copier.destination(), new, is_back_edge);
                }
            }
        }
    }

    fn define_phi(&mut self, old: InstId, new: InstId) {
        let block = self.body.block_of(old);
        let phi = self.body.get::<Phi>(old).expect("it is a phi");
        let mut copy = Phi::new(self.copier.ty(phi.ty), Default::default()).with_flags(phi.flags);
        // A folded terminator keeps only one of its edges to this block.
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
