//! Whether a result is there by the time that it is used.

use hashbrown::HashMap;

use super::{Cfg, DomTree};
use crate::inst::Invoke;
use crate::{BlockId, Body, Inst, InstId, Item, Use, User};

/// Dominance between instructions, each answer in constant time. It borrows the body, so it is never stale.
///
/// The result of an `invoke` exists only along its normal edge; that of a `callbr`, along every edge.
/// In unreachable code every result is there.
#[derive(Clone)]
pub struct UseDominance<'a> {
    body: &'a Body,
    tree: &'a DomTree,
    /// For each row, its place in its block.
    places: Vec<u32>,
    /// For each normal destination of an `invoke`, whether exactly one edge enters it from outside what it dominates.
    entered_once: HashMap<BlockId, bool>,
}

impl<'a> UseDominance<'a> {
    /// Numbers the instructions of a body, whose graph and tree these are.
    pub fn new(body: &'a Body, cfg: &Cfg, tree: &'a DomTree) -> Self {
        let (mut places, mut entered_once) = (vec![0; body.inst_capacity()], HashMap::new());
        for &block in cfg.reverse_post_order() {
            body.block_items(block).zip(0..).for_each(|(item, place)| places[item.slot().index()] = place);
            if let Some(invoke) = body.terminator(block).and_then(|last| body.get::<Invoke>(last)) {
                let normal = invoke.normal.0;
                let entries = cfg.predecessors(normal).iter().filter(|&&from| !tree.dominates(normal, from));
                entered_once.entry(normal).or_insert_with(|| entries.count() == 1);
            }
        }
        Self { body, tree, places, entered_once }
    }

    /// Whether the result of `definition` is there just before an instruction or a record.
    #[inline]
    pub fn dominates(&self, definition: InstId, item: impl Into<Item>) -> bool {
        let item = item.into();
        let block = self.body.block_of(item);
        if block == self.body.block_of(definition) {
            self.places[definition.index()] < self.places[item.slot().index()] || !self.tree.is_reachable(block)
        } else {
            self.reaches_start(definition, block)
        }
    }

    /// Whether it is there on the way from one block to the next, which is where a phi uses it.
    pub fn dominates_edge(&self, definition: InstId, from: BlockId, to: BlockId) -> bool {
        if from != self.body.block_of(definition) {
            return self.reaches_start(definition, from);
        }
        self.body.get::<Invoke>(definition).is_none_or(|invoke| invoke.normal.0 == to) || !self.tree.is_reachable(from)
    }

    /// Whether it is there for a use. A `metadata` argument uses it at each call that has the argument.
    #[inline]
    pub fn dominates_use(&self, definition: InstId, site: Use) -> bool {
        match site.user {
            User::Inst(user) => match self.body.inst(user) {
                Inst::Phi(phi) => {
                    self.dominates_edge(definition, phi.incoming[site.index].block.0, self.body.block_of(user))
                }
                _ => self.dominates(definition, user),
            },
            User::Record(record) => self.dominates(definition, record),
            User::Metadata(operand) => self.body.users(operand).all(|call| self.dominates(definition, call)),
        }
    }

    /// For a block other than the definition's own.
    #[inline]
    fn reaches_start(&self, definition: InstId, block: BlockId) -> bool {
        let home = self.body.block_of(definition);
        let along_normal_edge = |invoke: &Invoke| {
            let normal = invoke.normal.0;
            self.entered_once.get(&normal) == Some(&true)
                && !self.tree.dominates(normal, home)
                && self.tree.dominates(normal, block)
        };
        self.tree.dominates(home, block)
            && (self.body.get(definition).is_none_or(along_normal_edge) || !self.tree.is_reachable(block))
    }
}

impl std::fmt::Debug for UseDominance<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("UseDominance").field("tree", self.tree).finish_non_exhaustive()
    }
}
