//! A body that is ready to be pruned, so that each of many copies costs only what it keeps.

use std::cell::OnceCell;

use hashbrown::HashMap;
use ir_core::analysis::{Cfg, DomTree};
use ir_core::{BlockId, FunctionId, Inst, InstId, Module, SharedBody, SideTable};
use smallvec::SmallVec;

/// A `switch`, a phi or a list of predecessors with more entries than this is not searched for each copy.
pub(super) const WIDE: usize = 32;

/// A snapshot of a function's body, with the facts that the walk needs of it. Each is computed on first use.
pub(crate) struct Template {
    pub body: SharedBody,
    cfg: OnceCell<Cfg>,
    /// The position of each block in the layout.
    layout: OnceCell<SideTable<BlockId, u32>>,
    /// The ranks of the blocks that a retreating edge leads to, sorted.
    cycle_entries: OnceCell<Vec<usize>>,
    /// The cycle entries that do not dominate the source of such an edge.
    irreducible_entries: OnceCell<Vec<usize>>,
    /// The target of each case of the wide `switch`es. Only for many copies is this index worth making.
    cases: HashMap<InstId, HashMap<i128, BlockId>>,
    /// The entries of the wide phis, by their blocks. Likewise only for many copies.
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
        let mut template = Self::for_one_copy(module.shared_body(function));
        let body = module.function(function);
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
            return blocks.iter_mut().zip(self.body.blocks()).for_each(|(slot, block)| *slot = block);
        }
        let positions = self.layout.get_or_init(|| {
            let mut positions = SideTable::for_blocks(&self.body);
            positions.extend(self.body.blocks().zip(0..));
            positions
        });
        blocks.sort_unstable_by_key(|&block| positions[block]);
    }

    fn retreating_edges(&self, rank: usize) -> impl Iterator<Item = (BlockId, BlockId)> + '_ {
        let cfg = self.cfg();
        let to = cfg.reverse_post_order()[rank];
        cfg.predecessors(to).iter().filter(move |&&from| cfg.rpo_index(from) >= Some(rank)).map(move |&from| (from, to))
    }

    fn cycle_entries(&self) -> &[usize] {
        let ranks = 0..self.cfg().reverse_post_order().len();
        self.cycle_entries.get_or_init(|| ranks.filter(|&rank| self.retreating_edges(rank).next().is_some()).collect())
    }

    /// Whether an edge leads back to the block of this rank.
    pub(super) fn is_cycle_entry(&self, rank: usize) -> bool {
        self.cycle_entries().binary_search(&rank).is_ok()
    }

    /// Whether one of the blocks of these ranks can first be reached from a later one.
    pub(super) fn has_irreducible_entry(&self, ranks: std::ops::Range<usize>) -> bool {
        let overlaps = |sorted: &[usize]| {
            sorted.get(sorted.partition_point(|&rank| rank < ranks.start)).is_some_and(|rank| ranks.contains(rank))
        };
        let irreducible = || {
            let tree = DomTree::new(self.cfg());
            let is_irreducible =
                |&rank: &usize| self.retreating_edges(rank).any(|(from, to)| !tree.dominates(to, from));
            self.cycle_entries().iter().copied().filter(is_irreducible).collect()
        };
        !ranks.is_empty()
            && overlaps(self.cycle_entries())
            && overlaps(self.irreducible_entries.get_or_init(irreducible))
    }

    /// The target of each case of a `switch`, if its cases are indexed.
    pub(super) fn indexed_cases(&self, switch: InstId) -> Option<&HashMap<i128, BlockId>> {
        self.cases.get(&switch)
    }

    /// The indices of a phi's entries for each block, if they are indexed.
    pub(super) fn indexed_entries(&self, phi: InstId) -> Option<&HashMap<BlockId, SmallVec<[usize; 1]>>> {
        self.entries.get(&phi)
    }
}
