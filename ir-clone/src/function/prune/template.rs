//! A body that is ready to be pruned, so that each of many copies costs only what it keeps.

use std::cell::OnceCell;

use hashbrown::HashMap;
use ir_core::analysis::{Cfg, DomTree};
use ir_core::{BlockId, FunctionId, Inst, InstId, Module, SharedBody};
use smallvec::SmallVec;

/// A `switch`, a phi or a list of predecessors with more entries than this is not searched for each copy.
pub(super) const WIDE: usize = 32;

/// A function's body as it was when this was made, and what the walk asks of it, each found when first needed.
pub(crate) struct Template {
    pub body: SharedBody,
    cfg: OnceCell<Cfg>,
    /// The place of each block in the layout, by its index.
    layout: OnceCell<Vec<u32>>,
    /// The places in reverse post-order of the blocks that a retreating edge leads to, sorted.
    cycle_entries: OnceCell<Vec<usize>>,
    /// Those of them that do not dominate the source of that edge.
    irreducible_entries: OnceCell<Vec<usize>>,
    /// The target of each case of the wide `switch`es. This and the next are only worth making for many copies.
    cases: HashMap<InstId, HashMap<i128, BlockId>>,
    /// The entries of the wide phis, by their blocks.
    entries: HashMap<InstId, HashMap<BlockId, SmallVec<[usize; 1]>>>,
}

impl Template {
    pub fn for_one_copy(body: SharedBody) -> Self {
        Self {
            body,
            cfg: OnceCell::new(),
            layout: OnceCell::new(),
            cycle_entries: OnceCell::new(),
            irreducible_entries: OnceCell::new(),
            cases: HashMap::new(),
            entries: HashMap::new(),
        }
    }

    /// For copies within `module`.
    pub fn for_many_copies(module: &Module, function: FunctionId) -> Self {
        let (mut template, body) = (Self::for_one_copy(module.shared_body(function)), module.function(function));
        for id in body.insts() {
            match body.inst(id) {
                Inst::Switch(switch) if switch.cases.len() > WIDE => {
                    let cases = switch
                        .cases
                        .iter()
                        .filter_map(|case| Some((module.integer(case.value)?.to_i128()?, case.target.0)));
                    template.cases.insert(id, cases.collect());
                }
                Inst::Phi(phi) if phi.incoming.len() > WIDE => {
                    let entries = template.entries.entry(id).or_default();
                    for (index, entry) in phi.incoming.iter().enumerate() {
                        entries.entry(entry.block.0).or_default().push(index);
                    }
                }
                _ => {}
            }
        }
        template
    }

    /// Left empty for a body of one block, which has no edges.
    pub(super) fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| if self.body.block_count() > 1 { Cfg::new(&self.body) } else { Cfg::default() })
    }

    /// Puts blocks, each listed once, in the order of the layout.
    pub(super) fn sort_by_layout(&self, blocks: &mut [BlockId]) {
        if blocks.len() == self.body.block_count() {
            return blocks.iter_mut().zip(self.body.blocks()).for_each(|(place, block)| *place = block);
        }
        let places = self.layout.get_or_init(|| {
            let mut places = vec![0; self.body.block_capacity()];
            self.body.blocks().zip(0..).for_each(|(block, place)| places[block.index()] = place);
            places
        });
        blocks.sort_unstable_by_key(|block| places[block.index()]);
    }

    fn retreating_edges(&self, place: usize) -> impl Iterator<Item = (BlockId, BlockId)> + '_ {
        let (cfg, to) = (self.cfg(), self.cfg().reverse_post_order()[place]);
        cfg.predecessors(to)
            .iter()
            .filter(move |&&from| cfg.rpo_index(from) >= Some(place))
            .map(move |&from| (from, to))
    }

    fn cycle_entries(&self) -> &[usize] {
        let places = 0..self.cfg().reverse_post_order().len();
        self.cycle_entries
            .get_or_init(|| places.filter(|&place| self.retreating_edges(place).next().is_some()).collect())
    }

    /// Whether an edge leads back to the block at a place in reverse post-order.
    pub(super) fn is_cycle_entry(&self, place: usize) -> bool {
        self.cycle_entries().binary_search(&place).is_ok()
    }

    /// Whether one of the blocks at these places in reverse post-order can first be reached from a later one.
    pub(super) fn has_irreducible_entry(&self, places: std::ops::Range<usize>) -> bool {
        let overlaps = |sorted: &[usize]| {
            sorted
                .get(sorted.partition_point(|&place| place < places.start))
                .is_some_and(|place| places.contains(place))
        };
        let irreducible = || {
            let tree = DomTree::new(self.cfg());
            let is_irreducible =
                |&place: &usize| self.retreating_edges(place).any(|(from, to)| !tree.dominates(to, from));
            self.cycle_entries().iter().copied().filter(is_irreducible).collect()
        };
        !places.is_empty()
            && overlaps(self.cycle_entries())
            && overlaps(self.irreducible_entries.get_or_init(irreducible))
    }

    /// Where a `switch` goes for a number, if its cases are indexed.
    pub(super) fn indexed_target(&self, switch: InstId, number: i128) -> Option<BlockId> {
        let case = self.cases.get(&switch)?.get(&number).copied();
        case.or_else(|| Some(self.body.get::<ir_core::inst::Switch>(switch)?.default.0))
    }

    /// The places of a phi's entries for each block, if they are indexed.
    pub(super) fn indexed_entries(&self, phi: InstId) -> Option<&HashMap<BlockId, SmallVec<[usize; 1]>>> {
        self.entries.get(&phi)
    }
}
