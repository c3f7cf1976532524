//! Loop-closed SSA form: making the values of a region leave it only through phis.
//!
//! The region has one entry. Its *dominated exits* are the blocks outside it whose immediate dominator is inside. Each use
//! outside is under one exit, and no path from the region reaches it without passing that exit. So phis are needed
//! in exits only, and the blocks between the region and a use are never visited.

use hashbrown::HashMap;
use ir_core::analysis::DomTree;
use ir_core::inst::Phi;
use ir_core::{BlockId, FunctionMut, Inst, InstId, Intrinsic, List, Position, Use, User, Value};

use super::{Region, use_block};

pub(super) fn dominated_exits(tree: &DomTree, region: &Region) -> Vec<BlockId> {
    region.blocks.iter().flat_map(|&block| tree.children(block)).filter(|&child| !region.contains(child)).collect()
}

/// Puts a region whose results are all mergeable in LCSSA form. `exit_of` gives the exit that dominates a reachable block.
pub(super) fn form_lcssa(
    function: &mut FunctionMut<'_>,
    tree: &DomTree,
    region: &Region,
    mut exit_of: impl FnMut(BlockId) -> Option<BlockId>,
) {
    let is_outside = |block| !region.contains(block) && tree.is_reachable(block);
    let insts: Vec<InstId> = region.insts(function).collect();
    for &inst in &insts {
        drop_lifetime_markers(function, inst, |function, marker| !region.contains(function.block_of(marker)));
    }
    let mut uses = Vec::new();
    for inst in insts {
        uses.clear();
        uses.extend(function.uses(inst));
        let mut phis = ExitPhis { inst, in_exit: HashMap::new(), unfilled: Vec::new() };
        for &site in &uses {
            if let Some(block) = use_block(function, site).filter(|&block| is_outside(block)) {
                let phi = phis.at(function, exit_of(block));
                function.set_use(site, phi);
            }
        }
        while let Some(phi) = phis.unfilled.pop() {
            for from in function.predecessors(function.block_of(phi)).collect::<Vec<_>>() {
                let value = if region.contains(from) {
                    inst.into()
                } else if is_outside(from) {
                    phis.at(function, exit_of(from))
                } else {
                    poison_for(function, inst)
                };
                function.add_incoming(phi, value, from);
            }
        }
        for &site in &uses {
            redirect_debug_use(function, inst, site, |block| match is_outside(block) {
                true => phis.in_exit.get(&exit_of(block)?).copied(),
                false => Some(inst),
            });
        }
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
        let Some(exit) = exit else { return poison_for(function, self.inst) };
        Value::from(*self.in_exit.entry(exit).or_insert_with(|| {
            let phi = empty_phi_for(function, self.inst, exit, ".lcssa");
            self.unfilled.push(phi);
            phi
        }))
    }
}

fn poison_for(function: &mut FunctionMut<'_>, inst: InstId) -> Value {
    let ty = function.type_of(inst);
    function.module_mut().const_poison(ty)
}

/// A phi with no entries yet, typed and named after a result.
pub(super) fn empty_phi_for(function: &mut FunctionMut<'_>, inst: InstId, block: BlockId, suffix: &str) -> InstId {
    let phi = function.insert(Position::Start(block), Phi::new(function.type_of(inst), List::new()));
    if function.value_symbol(inst).is_some() {
        function.set_name(phi, function.name_of(inst).with_suffix(suffix.as_bytes()));
    }
    phi
}

/// Points a debug use at the version of `inst` that its block has, or at `poison` if there is none: debug info must
/// neither show a stale value nor cause a phi. Other uses are left alone.
pub(super) fn redirect_debug_use(
    function: &mut FunctionMut<'_>,
    inst: InstId,
    site: Use,
    mut version_in: impl FnMut(BlockId) -> Option<InstId>,
) {
    let new = match site.user {
        User::Record(record) => version_in(function.block_of(record)),
        User::Metadata(operand) => {
            let mut versions = function.users(operand).map(|call| version_in(function.block_of(call)));
            let first = versions.next().unwrap_or(Some(inst));
            first.filter(|_| versions.all(|other| other == first))
        }
        _ => return,
    };
    if new != Some(inst) {
        let new = new.map_or_else(|| poison_for(function, inst), Value::from);
        function.set_use(site, new);
    }
}

/// A lifetime marker must name its `alloca` directly. If one would need a phi, they all go, which only makes the
/// memory live longer.
pub(super) fn drop_lifetime_markers(
    function: &mut FunctionMut<'_>,
    inst: InstId,
    needs_phi: impl Fn(&FunctionMut<'_>, InstId) -> bool,
) {
    if !function.has_inst(inst) || !matches!(function.inst(inst), Inst::Alloca(_)) {
        return;
    }
    let is_marker = |&user: &InstId| {
        matches!(function.inst(user), Inst::Call(_))
            && function.inst(user).intrinsic(function.module()).is_some_and(Intrinsic::is_lifetime_marker)
    };
    let markers: Vec<InstId> = function.users(inst).filter(is_marker).collect();
    if markers.iter().any(|&marker| needs_phi(function, marker)) {
        function.erase_all(&markers).expect("a marker has no result");
    }
}
