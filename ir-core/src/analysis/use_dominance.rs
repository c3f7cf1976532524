//! Whether a result is there by the time that it is used.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::{Cfg, DomTree};
use crate::inst::Inst;
use crate::ir::{BlockId, Body, InstId, Item, TypeId, Use, User};
use crate::storage::order::Slot;

/// Dominance between instructions, each answer in constant time. It borrows the body, so it is never stale.
///
/// The result of a terminator exists along every edge but one that unwinds.
/// In unreachable code every result is there.
#[derive(Clone, Debug)]
pub struct UseDominance<'a> {
    body: &'a Body,
    tree: &'a DomTree,
    /// By row.
    spans: Vec<DominanceSpan>,
    /// For each terminator whose result is missing along an edge, the blocks that it immediately dominates and that
    /// such an edge does not lead to before the terminator runs again.
    normal_regions: HashMap<InstId, SmallVec<[BlockId; 1]>>,
}

/// Where an instruction or a record is in the dominator tree. Both numbers are zero in unreachable code.
#[derive(Clone, Copy, Debug, Default)]
struct DominanceSpan {
    /// In the high 32 bits its block's number in the tree's preorder, and in the low 32 its own index in the block.
    number: u64,
    /// The items that it dominates have the numbers up to this. Zero if it has no result, or ends its block.
    dominated_end: u64,
}

impl<'a> UseDominance<'a> {
    /// Numbers the instructions of a body, whose graph and tree these are.
    pub fn new(body: &'a Body, cfg: &Cfg, tree: &'a DomTree) -> Self {
        let mut spans = vec![DominanceSpan::default(); body.inst_capacity()];
        let mut normal_regions = HashMap::new();
        for &block in cfg.reverse_post_order() {
            let (first, last) = tree.span(block);
            for (item, number) in body.block_items(block).zip(u64::from(first) << 32..) {
                let has_result = body.result_type(InstId::new(item.slot().index())) != TypeId::VOID;
                spans[item.slot().index()] =
                    DominanceSpan { number, dominated_end: u64::from(has_result) * (u64::from(last + 1) << 32) };
            }
            if let Some(last) = body.terminator(block).filter(|&last| body.result_type(last) != TypeId::VOID) {
                spans[last.index()].dominated_end = 0;
                if cfg.successors(block).iter().any(|&to| lacks_result(body, last, to)) {
                    normal_regions.insert(last, normal_region(cfg, tree, block, |to| lacks_result(body, last, to)));
                }
            }
        }
        Self { body, tree, spans, normal_regions }
    }

    /// Whether the result of `definition` is there just before an instruction or a record.
    #[inline]
    pub fn dominates(&self, definition: InstId, item: impl Into<Item>) -> bool {
        let item = item.into();
        let block = self.body.block_of(item);
        if block == self.body.block_of(definition) {
            self.spans[definition.index()].number < self.spans[item.slot().index()].number
                || !self.tree.is_reachable(block)
        } else {
            self.reaches_start(definition, block)
        }
    }

    /// A test with no branch for most uses. If it holds, `definition` has a result and [dominates](Self::dominates) the row.
    #[inline]
    pub(crate) fn plainly_dominates(&self, definition: InstId, row: Slot) -> bool {
        let above = self.spans[definition.index()];
        let below = self.spans[row.index()].number;
        (above.number < below) & (below < above.dominated_end)
    }

    /// Whether it is there on the way from one block to the next, which is where a phi uses it.
    pub fn dominates_edge(&self, definition: InstId, from: BlockId, to: BlockId) -> bool {
        if from != self.body.block_of(definition) {
            return self.reaches_start(definition, from);
        }
        !lacks_result(self.body, definition, to) || !self.tree.is_reachable(from)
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
        let in_normal_region = || {
            let roots = self.normal_regions.get(&definition);
            roots.is_none_or(|roots| roots.iter().any(|&root| self.tree.dominates(root, block)))
        };
        self.tree.dominates(home, block)
            && (self.normal_regions.is_empty()
                || !self.body.inst(definition).is_terminator()
                || in_normal_region()
                || !self.tree.is_reachable(block))
    }
}

/// Whether an instruction goes to this block by unwinding, and so has no result there. A user's terminator unwinds
/// to a pad even if no field is marked. A `catchswitch` is a pad, and has its token all the same.
fn lacks_result(body: &Body, terminator: InstId, to: BlockId) -> bool {
    let inst = body.inst(terminator);
    let enters_pad = || matches!(inst, Inst::Custom(_)) && body.pad_of(to).is_some();
    inst.is_terminator() && !inst.opcode().is_pad() && (inst.unwind_successor() == Some(to) || enters_pad())
}

fn normal_region(
    cfg: &Cfg,
    tree: &DomTree,
    home: BlockId,
    unwinds_to: impl Fn(BlockId) -> bool,
) -> SmallVec<[BlockId; 1]> {
    let mut normal = cfg.successors(home).iter().copied().filter(|&to| !unwinds_to(to));
    let Some(first) = normal.next() else { return SmallVec::new() };
    if normal.all(|other| other == first) {
        let is_only_way_in = tree.idom(first) == Some(home)
            && cfg.predecessors(first).iter().all(|&from| from == home || tree.dominates(first, from));
        return is_only_way_in.then_some(first).into_iter().collect();
    }
    // Several edges have the result, and so may a block where they meet.
    let mut pending: Vec<_> = cfg.successors(home).iter().copied().filter(|&to| unwinds_to(to)).collect();
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if block != home && tree.dominates(home, block) && reached.insert(block) {
            pending.extend(cfg.successors(block));
        }
    }
    tree.children(home).filter(|child| !reached.contains(child)).collect()
}
