//! Loop-closed SSA form: making the values of a region leave it only through phis.
//!
//! The region has one entry. Its *dominated exits* are the blocks outside it whose immediate dominator is inside. Each use
//! outside is under one exit, and no path from the region reaches it without passing that exit. So phis are needed
//! in exits only, and the blocks between the region and a use are never visited.

use hashbrown::{HashMap, HashSet};

use super::FunctionMut;
use crate::analysis::{DomTree, DominatorSearch};
use crate::inst::{Inst, Phi};
use crate::ir::{BlockId, InstId, Position, Use, User, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::storage::list::List;

impl FunctionMut<'_> {
    /// Makes the results of some blocks, such as `loops.blocks(id)`, be used elsewhere only through phis on the edges
    /// that leave them. One of the blocks must dominate the others. Results that are not
    /// [mergeable](crate::FunctionRef::is_mergeable) are left as they are.
    ///
    /// No edge changes, so the tree stays right. For a nest, take the inner loops first. A debug record follows the
    /// phi where there is one, and else becomes `poison`.
    #[doc(alias("formLCSSA", "LCSSA"))]
    pub fn form_lcssa(&mut self, tree: &DomTree, blocks: impl IntoIterator<Item = BlockId>) {
        let function = &mut *self.keep_attrs();
        let blocks: Vec<BlockId> = blocks.into_iter().collect();
        let region: HashSet<BlockId> = blocks.iter().copied().collect();
        let exits = blocks.iter().flat_map(|&block| tree.children(block)).filter(|child| !region.contains(child));
        let mut exits = DominatorSearch::new(tree, exits.collect());
        let is_outside = |block| !region.contains(&block) && tree.is_reachable(block);

        let insts: Vec<InstId> = blocks.iter().flat_map(|&block| function.block_insts(block)).collect();
        for &inst in &insts {
            function.erase_lifetime_markers(inst, |block| !region.contains(&block));
        }
        let mut uses = Vec::new();
        for inst in insts {
            if !function.has_inst(inst) || !function.is_mergeable(inst) {
                continue;
            }
            uses.clear();
            uses.extend(function.uses(inst));
            let mut phis = ExitPhis { inst, in_exit: HashMap::new(), unfilled: Vec::new() };
            for &site in &uses {
                if let Some(block) = function.use_block(site).filter(|&block| is_outside(block)) {
                    let phi = phis.at(function, exits.dominator_of(block));
                    function.set_use(site, phi);
                }
            }
            while let Some(phi) = phis.unfilled.pop() {
                for from in function.predecessors(function.block_of(phi)).collect::<Vec<_>>() {
                    let value =
                        if region.contains(&from) { inst.into() } else { phis.at(function, exits.dominator_of(from)) };
                    function.add_incoming(phi, value, from);
                }
            }
            for &site in &uses {
                function.redirect_debug_use(site, |block| match is_outside(block) {
                    true => phis.in_exit.get(&exits.dominator_of(block)?).copied(),
                    false => Some(inst),
                });
            }
        }
    }

    /// Adds a phi with no entries yet at the start of a block, with the type of a result, and its name with a suffix.
    #[track_caller]
    pub fn insert_phi_for(&mut self, inst: InstId, block: BlockId, suffix: &str) -> InstId {
        let phi = self.insert(Position::Start(block), Phi::new(self.type_of(inst), List::new()));
        if self.value_symbol(inst).is_some() {
            self.set_name(phi, self.name_of(inst).with_suffix(suffix));
        }
        phi
    }

    /// Points a debug use at the version of its value that its block has, or at `poison` if there is none: debug info
    /// must neither show a stale value nor cause a phi. An instruction's use is left alone.
    #[track_caller]
    pub fn redirect_debug_use(&mut self, site: Use, mut version_in: impl FnMut(BlockId) -> Option<InstId>) {
        let new = match site.user {
            User::Record(record) => version_in(self.block_of(record)),
            User::Metadata(operand) => {
                let mut versions = self.users(operand).map(|call| version_in(self.block_of(call)));
                let Some(first) = versions.next() else { return };
                first.filter(|_| versions.all(|other| other == first))
            }
            User::Inst(_) => return,
        };
        let old = self.used_value(site);
        if new.is_none_or(|new| old != new) {
            let new = new.map_or_else(|| self.poison_for(old), Value::from);
            self.set_use(site, new);
        }
    }

    /// Erases all lifetime markers of an `alloca`, if one is in a block that `is_cut_off` picks. A marker must name its
    /// `alloca` directly, and not through a phi or a load. Without markers, the memory only lives longer. It does
    /// nothing for another instruction, or an erased one.
    pub fn erase_lifetime_markers(&mut self, inst: InstId, is_cut_off: impl Fn(BlockId) -> bool) {
        if !self.has_inst(inst) || !matches!(self.inst(inst), Inst::Alloca(_)) {
            return;
        }
        let is_marker = |&user: &InstId| {
            matches!(self.inst(user), Inst::Call(_))
                && self.inst(user).intrinsic(self.module).is_some_and(Intrinsic::is_lifetime_marker)
        };
        let markers: Vec<InstId> = self.users(inst).filter(is_marker).collect();
        if markers.iter().any(|&marker| is_cut_off(self.block_of(marker))) {
            self.erase_all(&markers).expect("a marker has no result");
        }
    }

    fn poison_for(&mut self, value: Value) -> Value {
        self.module.const_poison(self.type_of(value))
    }
}

/// The LCSSA phis of one result, made on demand.
struct ExitPhis {
    inst: InstId,
    in_exit: HashMap<BlockId, InstId>,
    unfilled: Vec<InstId>,
}

impl ExitPhis {
    /// The phi in an exit. Only unreachable code has no exit, and it gets `poison`.
    fn at(&mut self, function: &mut FunctionMut<'_>, exit: Option<BlockId>) -> Value {
        let Some(exit) = exit else { return function.poison_for(self.inst.into()) };
        Value::from(*self.in_exit.entry(exit).or_insert_with(|| {
            let phi = function.insert_phi_for(self.inst, exit, ".lcssa");
            self.unfilled.push(phi);
            phi
        }))
    }
}
