//! Running the start of a block on one of the edges that lead to it.

use ir_core::analysis::DomTree;
use ir_core::inst::Phi;
use ir_core::{BlockId, Edge, FunctionMut, FunctionRef, InstId, Item, Operands, Position, Use};

use super::renew::renew_for_insts;
use super::{RegionError, check};
use crate::map::{Cloner, ValueMap};

/// The start of a block, copied onto one edge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DuplicatedEdge {
    /// The new block on the edge, which has the copies.
    pub block: BlockId,
    /// The rest of the old block, which both the copies and the originals go on to.
    pub rest: BlockId,
    /// The copy of each instruction, and for each phi its value on the edge.
    pub map: ValueMap,
}

/// Copies the instructions before `stop` onto one edge into their block. That edge then goes past the originals,
/// and new phis before `stop` merge what is used from there on. The function and `tree` are valid afterwards.
///
/// ```
/// use ir_core::analysis::{Cfg, DomTree};
///
/// let mut module = ir_core::Module::parse(
///     "define i32 @f(i1 %c, i32 %x) {
///      entry:
///        br i1 %c, label %join, label %other
///      other:
///        br label %join
///      join:
///        %v = phi i32 [ 7, %entry ], [ %x, %other ]
///        %r = mul i32 %v, 3
///        ret i32 %r
///      }",
/// )?;
/// let mut function = module.edit(module.find_function("f").unwrap());
/// let mut tree = DomTree::new(&Cfg::new(&function));
/// let [branch, ret] = [function.entry(), function.last_block().unwrap()].map(|block| function.terminator(block).unwrap());
///
/// let edge = ir_core::Edge { terminator: branch, index: 0 };
/// ir_clone::region::duplicate_onto_edge(&mut function, edge, ret, &mut tree)?;
/// assert!(module.to_string().contains("%r.edge = mul i32 7, 3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the edge is the only one or cannot be split, or the instructions cannot be copied.
#[doc(alias = "DuplicateInstructionsInSplitBetween")]
pub fn duplicate_onto_edge(
    function: &mut FunctionMut<'_>,
    edge: Edge,
    stop: InstId,
    tree: &mut DomTree,
) -> Result<DuplicatedEdge, RegionError> {
    let function = &mut *function.keep_attrs();
    let head = function.block_of(stop);
    let originals = check_edge(function.view(), edge, stop, tree)?;
    let is_entry = |edge: Edge| !tree.dominates(head, function.block_of(edge.terminator));
    let enters_head = is_entry(edge);
    let has_other_entry = function.edges_to(head).any(|other| other != edge && is_entry(other));

    let rest = function.split_block(Position::before(stop), function.derived_block_name(head, ".rest"));
    let from = function.block_of(edge.terminator);
    let block = function.split_edge(edge, function.derived_block_name(head, ".edge")).expect("the edge was checked");
    for &inst in &originals {
        function.erase_lifetime_markers(inst, |block| block != head);
    }
    let originals: Vec<InstId> = originals.into_iter().filter(|&inst| function.has_inst(inst)).collect();
    // Before copying, so that on a back edge the copies read the merged values of the previous iteration.
    let merged: Vec<_> =
        originals.iter().rev().filter_map(|&inst| Some((inst, merge_later_uses(function, inst, rest)?))).collect();

    let map = copy_start(function, head, block, &originals);
    function.locate_calls(originals.iter().filter_map(|&old| map.get(old)?.as_inst()));
    function.remove_predecessor(head, block);
    let branch = function.terminator(block).expect("the split ended it with a branch");
    function.set_successor(Edge { terminator: branch, index: 0 }, rest);
    for (inst, phi) in merged {
        function.add_incoming(phi, inst, head);
        function.add_incoming(phi, map.get(inst).expect("each original is mapped"), block);
    }

    let old_idom = tree.idom(head).expect("an edge reaches it");
    let children: Vec<BlockId> = tree.children(head).collect();
    tree.add_block(rest, head);
    children.into_iter().for_each(|child| tree.set_idom(child, rest));
    if tree.is_reachable(from) {
        tree.add_block(block, from);
    }
    // A copied back edge changes no other dominator. A copied entry reaches `rest` without passing `head`.
    if enters_head {
        tree.set_idom(rest, if has_other_entry { old_idom } else { block });
        let reachable = function.predecessors(head).filter(|&from| tree.is_reachable(from));
        let idom = reachable.reduce(|first, second| tree.common_dominator(first, second).expect("both are reachable"));
        tree.set_idom(head, idom.expect("another edge reaches it"));
    }
    Ok(DuplicatedEdge { block, rest, map })
}

/// The instructions before `stop`, phis too, if they can be copied onto the edge.
fn check_edge(function: FunctionRef<'_>, edge: Edge, stop: InstId, tree: &DomTree) -> Result<Vec<InstId>, RegionError> {
    let module = function.module();
    let head = function.block_of(stop);
    let terminator = function.inst(edge.terminator);
    if terminator.successors().nth(edge.index) != Some(head) || function.get::<Phi>(stop).is_some() {
        return Err(RegionError::BadStop(stop));
    }
    if function.pad_of(head).is_some() {
        return Err(RegionError::ExceptionPad(head));
    }
    if terminator.jumps_by_address(module) {
        return Err(RegionError::AddressTaken(head));
    }
    if !function.edges_to(head).any(|other| other != edge && tree.is_reachable(function.block_of(other.terminator))) {
        return Err(RegionError::OnlyEdge(head));
    }
    let originals: Vec<InstId> = function.block_insts(head).take_while(|&inst| inst != stop).collect();
    let copied: hashbrown::HashSet<InstId> = originals.iter().copied().collect();
    for &id in &originals {
        check::can_copy_inst(function, id)?;
        check::can_copy_preallocated(function, id, |setup| copied.contains(&setup))?;
        if function.inst(id).must_precede_return(module) {
            return Err(RegionError::Inseparable(id));
        }
        if !function.is_mergeable(id) && function.users(id).any(|user| !copied.contains(&user)) {
            return Err(RegionError::Unmergeable(id));
        }
    }
    Ok(originals)
}

/// Makes the uses of a result beyond its own block take a new phi in `rest`, which has no entries yet.
fn merge_later_uses(function: &mut FunctionMut<'_>, inst: InstId, rest: BlockId) -> Option<InstId> {
    let head = function.block_of(inst);
    let uses: Vec<Use> = function.uses(inst).collect();
    let mut phi = None;
    for &site in &uses {
        if function.use_block(site).is_some_and(|block| block != head) {
            let phi = *phi.get_or_insert_with(|| function.insert_phi_for(inst, rest, ".merged"));
            function.set_use(site, phi);
        }
    }
    for site in uses {
        function.redirect_debug_use(site, |block| if block == head { Some(inst) } else { phi });
    }
    phi
}

/// Copies all of `head` but its phis and its branch into `block`, which is on one of the edges to it.
fn copy_start(function: &mut FunctionMut<'_>, head: BlockId, block: BlockId, originals: &[InstId]) -> ValueMap {
    let mut map = ValueMap::new(function.id(), function.id());
    renew_for_insts(function, originals, b".edge", &mut map);
    let [last, end] = [head, block].map(|block| function.terminator(block).expect("the split ended it with a branch"));
    let items: Vec<Item> = function.block_items(head).take_while(|&item| item != last.into()).collect();
    Cloner::new().name_suffix(".edge").with_local_copier(function.module_mut(), &mut map, |copier| {
        for item in items {
            match item {
                Item::Record(old) => _ = copier.copy_record(old, Position::before(end)),
                Item::Inst(old) => match copier.source().get::<Phi>(old).and_then(|phi| phi.value_from(block)) {
                    Some(value) => copier.bind(old, value),
                    None => {
                        let inst = copier.remap_inst(old);
                        let new = copier.reserve(old);
                        copier.define(old, new, Position::before(end), inst);
                    }
                },
            }
        }
    });
    map
}
