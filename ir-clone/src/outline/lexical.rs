//! The lexical blocks that each new function gets.
//!
//! The mapper would copy every block around one that a region names. In Rust each `let` opens a block, so a function
//! with many loops may be as deep as it is long, and those copies would be quadratic. A block that has none of the
//! region's code or variables tells a debugger nothing, so it is left out, and the others nest as they did.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{DebugRecord, FunctionRef, Item, MdId, MdKey, MdKind, Module, Node};

use super::debug;
use super::plan::Plan;
use super::survey::Survey;
use crate::map::ValueMap;

/// Up to this many regions, copying all the blocks for each costs less than finding those that can be left out.
const FEW_REGIONS: usize = 8;

/// A block that a new function gets.
pub(super) struct KeptBlock {
    block: MdId,
    /// The nearest such block around it.
    parent: Option<MdId>,
}

/// Tells each plan its blocks, outer ones first. Any other that the copy meets is left to the mapper.
pub(super) fn choose(function: FunctionRef<'_>, survey: &Survey<'_>, plans: &mut [Plan<'_>]) {
    if plans.len() <= FEW_REGIONS || function.subprogram().is_none() {
        return;
    }
    let named: Vec<_> = plans.iter().map(|plan| named_blocks(function, survey, plan)).collect();
    let spans = preorder_spans(function.module(), named.iter().flatten().copied());
    for (plan, mut blocks) in plans.iter_mut().zip(named) {
        blocks.sort_unstable_by_key(|block| spans[block].start);
        blocks.dedup();
        let mut open: Vec<MdId> = Vec::new();
        for block in blocks {
            while open.pop_if(|outer| !spans[&*outer].contains(&spans[&block].start)).is_some() {}
            plan.lexical_blocks.push(KeptBlock { block, parent: open.last().copied() });
            open.push(block);
        }
    }
}

/// Copies the plan's blocks into the new function's subprogram, and tells the map.
pub(super) fn copy(module: &mut Module, plan: &Plan<'_>, subprogram: MdId, map: &mut ValueMap) {
    for &KeptBlock { block, parent } in &plan.lexical_blocks {
        let parent = parent.and_then(|parent| map.memo.nodes.get(parent)).unwrap_or(subprogram);
        map.memo.nodes.insert(block, module.copy_node_with(block, &[(MdKey::Scope, parent)]));
    }
}

/// The function's own blocks that hold a location, a variable or a label of the new function.
fn named_blocks(function: FunctionRef<'_>, survey: &Survey<'_>, plan: &Plan<'_>) -> Vec<MdId> {
    let module = function.module();
    let descriptions = plan.contents.descriptions.iter().chain(debug::about_inputs(plan, survey));
    let mut held = Vec::new();
    for description in descriptions {
        held.extend(function.location(description.item));
        held.extend(description.variable.1.is_none().then_some(description.variable.0));
    }
    for item in plan.region.blocks.iter().flat_map(|&block| function.block_items(block)) {
        held.extend(function.location(item));
        match item {
            Item::Record(record) => {
                if let DebugRecord::Label(label) = *function.record(record)
                    && function.location(item).is_some_and(|it| module.node(it).child(MdKey::InlinedAt).is_none())
                {
                    held.push(label);
                }
            }
            Item::Inst(inst) if function.inst(inst).opcode().is_terminator() => {
                let properties = function.attachment(inst, AttachmentKind::Loop).into_iter();
                let properties = properties.flat_map(|id| module.node(id).children());
                held.extend(properties.filter(|&id| module.node(id).kind() == MdKind::Location));
            }
            Item::Inst(_) => {}
        }
    }

    let (mut blocks, mut seen_calls) = (Vec::new(), HashSet::new());
    while let Some(id) = held.pop() {
        let node = module.node(id);
        match node.child(MdKey::InlinedAt) {
            Some(call) => held.extend(seen_calls.insert(call.id()).then_some(call.id())),
            None => blocks.extend(block_around(node).filter(|block| blocks.last() != Some(block))),
        }
    }
    blocks
}

/// The innermost distinct block around a node. A uniqued one would be merged with its equals if it moved.
fn block_around(node: Node<'_>) -> Option<MdId> {
    let scopes = std::iter::successors(node.child(MdKey::Scope), |scope| scope.child(MdKey::Scope));
    let is_block = |scope: &Node<'_>| matches!(scope.kind(), MdKind::LexicalBlock | MdKind::LexicalBlockFile);
    scopes.take(node.module().nodes().len()).take_while(is_block).find(|block| block.is_distinct()).map(Node::id)
}

/// Numbers these blocks, and those around them, in preorder. A block's span starts with its own number, and holds
/// those of the blocks inside it.
fn preorder_spans(module: &Module, blocks: impl Iterator<Item = MdId>) -> HashMap<MdId, Range<u32>> {
    let mut spans = HashMap::new();
    // Each block with its parent, which comes before it.
    let mut tree = Vec::new();
    for block in blocks {
        let (known, mut next) = (tree.len(), Some(block));
        while let Some(block) = next.filter(|block| !spans.contains_key(block)) {
            next = block_around(module.node(block));
            spans.insert(block, 0..1);
            tree.push((block, next));
        }
        tree[known..].reverse();
    }
    // A block takes the next free numbers of its parent: first counted from the parent's own, and then from zero.
    let mut outermost = 0..0;
    let mut offsets = Vec::with_capacity(tree.len());
    for (block, parent) in tree.iter().rev() {
        let size = spans[block].end;
        let parent = parent.and_then(|parent| spans.get_mut(&parent)).unwrap_or(&mut outermost);
        offsets.push(parent.end);
        parent.end += size;
    }
    for (&(block, parent), offset) in tree.iter().zip(offsets.into_iter().rev()) {
        let start = parent.map_or(0, |parent| spans[&parent].start) + offset;
        spans.insert(block, start..start + spans[&block].end);
    }
    spans
}
