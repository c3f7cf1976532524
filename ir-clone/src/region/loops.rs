//! Loop versioning: a copy of a loop nest, and a guard that branches to the copy or the original.

use hashbrown::HashMap;
use ir_core::analysis::{Cfg, DomTree, LoopId, Loops, UseDominance};
use ir_core::inst::{Br, Branch};
use ir_core::{BlockId, FunctionMut, FunctionRef, Inst, InstId, Position, Successor, TypeId, Value};

use super::blocks::retain_phi_entries;
use super::{Region, RegionError, check, extend_exit_phis};
use crate::map::{Cloner, ValueMap};

/// A copy of a loop nest and its preheader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClonedLoop {
    /// The copy of the outermost loop.
    pub id: LoopId,
    /// The block that branches to one preheader or the other.
    pub guard: BlockId,
    /// The new blocks: the preheader, the header, then the others.
    pub blocks: Vec<BlockId>,
    /// What each value, block and renewed node of the original became.
    pub map: ValueMap,
}

/// Copies a loop nest with its preheader, and runs the copy instead of the original where `condition` is true.
///
/// The function, `tree` and `loops` are all valid afterwards, and values that are used after the loop are merged by
/// phis. A loop with no preheader gets one. The guard is the start of the old preheader, up to the last instruction
/// that is the condition, a phi, a pad or an `alloca`, or that cannot be copied. To compute the condition
/// in the preheader, or to take many loops, use [`version_loops`](super::version_loops).
///
/// ```
/// use ir_core::analysis::{Cfg, DomTree, Loops};
///
/// let mut module = ir_core::Module::parse(
///     "define i32 @f(i1 %fast, i32 %n) {
///      entry:
///        br label %loop
///      loop:
///        %i = phi i32 [ 0, %entry ], [ %next, %loop ]
///        %next = add i32 %i, 3
///        %more = icmp ult i32 %next, %n
///        br i1 %more, label %loop, label %done
///      done:
///        ret i32 %next
///      }",
/// )?;
/// let mut function = module.edit(module.find_function("f").unwrap());
/// let cfg = Cfg::new(&function);
/// let mut tree = DomTree::new(&cfg);
/// let mut loops = Loops::new(&cfg, &tree);
/// let (id, fast) = (loops.outermost().next().unwrap(), function.params()[0]);
///
/// ir_clone::region::clone_loop_with_preheader(&mut function, id, fast, ".fast", &mut tree, &mut loops)?;
/// assert_eq!(loops.len(), 2);
/// assert!(module.to_string().contains("phi i32 [ %next, %loop ], [ %next.fast, %loop.fast ]"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the condition is not known before the loop, or the loop starts at a pad or has code that cannot be copied.
#[doc(alias = "cloneLoopWithPreheader")]
pub fn clone_loop_with_preheader(
    function: &mut FunctionMut<'_>,
    id: LoopId,
    condition: impl Into<Value>,
    suffix: impl AsRef<[u8]>,
    tree: &mut DomTree,
    loops: &mut Loops,
) -> Result<ClonedLoop, RegionError> {
    let function = &mut *function.keep_attrs();
    let (header, condition) = (loops.header(id), condition.into());
    check::can_version(function.view(), &Region::new(loops.blocks(id)))?;
    if !is_known_before(function.view(), tree, condition, header) {
        return Err(RegionError::BadCondition);
    }

    let guard = function.ensure_preheader(id, tree, loops).expect("the header and its edges were checked");
    let stays = |&inst: &InstId| condition == inst || stays_in_guard(function.view(), inst);
    let split = function.block_insts(guard).filter(stays).last().map_or(Position::Start(guard), Position::after);
    let preheader = function.split_block(split, function.derived_block_name(header, ".ph"));
    add_preheader_to_analyses(preheader, id, tree, loops);

    let region = Region::new([preheader].into_iter().chain(loops.blocks(id)));
    let children = region.blocks.iter().flat_map(|&block| tree.children(block));
    let exits: Vec<BlockId> = children.filter(|&child| !region.contains(child)).collect();
    function.form_lcssa(tree, region.blocks.iter().copied());

    let mut map = ValueMap::new(function.id(), function.id());
    let copies = Region::new(Cloner::new().name_suffix(suffix).copy_region(function, &mut map, &region, Some(guard)));
    // Only dead code enters a loop from the side, and it does not enter the copy.
    copies.blocks.iter().for_each(|&copy| retain_phi_entries(function, copy, |from| copies.contains(from)));
    extend_exit_phis(function, &map, &region.blocks);
    let choice = Branch::If { condition, if_true: Successor(copies.blocks[0]), if_false: Successor(preheader) };
    function.replace(function.terminator(guard).expect("the split ended it with a branch"), Br::new(choice));

    add_to_tree(tree, &region, &map, guard);
    exits.into_iter().for_each(|exit| tree.set_idom(exit, guard));
    Ok(ClonedLoop { id: add_to_loops(loops, id, &region, &map), guard, blocks: copies.blocks, map })
}

fn is_known_before(function: FunctionRef<'_>, tree: &DomTree, condition: Value, header: BlockId) -> bool {
    let is_available = |inst: InstId| match function.inst(inst) {
        // The result of an `invoke` or a `callbr` is defined only along some of its edges.
        definition if definition.opcode().is_terminator() => function
            .block_insts(header)
            .next()
            .is_some_and(|first| UseDominance::new(&function, &Cfg::new(&function), tree).dominates(inst, first)),
        _ => function.block_of(inst) != header && tree.dominates(function.block_of(inst), header),
    };
    condition.as_inst().is_none_or(|inst| function.has_inst(inst) && is_available(inst))
        && function.type_of(condition) == TypeId::I1
}

fn stays_in_guard(function: FunctionRef<'_>, id: InstId) -> bool {
    let inst = function.inst(id);
    matches!(inst, Inst::Phi(_) | Inst::Alloca(_))
        || inst.opcode().is_pad()
        || !function.is_mergeable(id)
        || check::can_copy_inst(function, id)
            .and_then(|()| check::can_copy_preallocated(function, id, |_| false))
            .is_err()
}

fn add_preheader_to_analyses(preheader: BlockId, id: LoopId, tree: &mut DomTree, loops: &mut Loops) {
    let header = loops.header(id);
    tree.add_block(preheader, tree.idom(header).expect("the entry block is in no loop"));
    tree.set_idom(header, preheader);
    if let Some(parent) = loops.parent(id) {
        loops.add_block(preheader, parent);
    }
}

fn copy_of(map: &ValueMap, block: BlockId) -> BlockId {
    map.block(block).expect("the whole region was copied")
}

fn add_to_tree(tree: &mut DomTree, region: &Region, map: &ValueMap, guard: BlockId) {
    let mut pending = vec![(region.blocks[0], guard)];
    while let Some((old, idom)) = pending.pop() {
        let new = copy_of(map, old);
        tree.add_block(new, idom);
        pending.extend(tree.children(old).filter(|&child| region.contains(child)).map(|child| (child, new)));
    }
}

fn add_to_loops(loops: &mut Loops, outermost: LoopId, region: &Region, map: &ValueMap) -> LoopId {
    // The loop around the nest, if there is one, maps to itself.
    let mut copies: HashMap<LoopId, LoopId> =
        loops.parent(outermost).map(|around| (around, around)).into_iter().collect();
    for old in loops.nest(outermost).collect::<Vec<_>>() {
        let parent = loops.parent(old).map(|parent| copies[&parent]);
        copies.insert(old, loops.add_loop(copy_of(map, loops.header(old)), parent));
    }
    for &block in &region.blocks {
        if let Some(old) = loops.loop_of(block).filter(|&old| loops.header(old) != block) {
            loops.add_block(copy_of(map, block), copies[&old]);
        }
    }
    copies[&outermost]
}
