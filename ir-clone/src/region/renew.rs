//! The metadata that a copy within one function must not share with its original.

use hashbrown::HashMap;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{BlockId, Body, FunctionMut, InstId, MdField, MdId, MdStorage, Module};

use super::Region;
use super::scopes::{new_scope, scopes_declared_by};
use crate::map::ValueMap;

/// Maps the scopes that these instructions declare, and their assign ids, to new nodes.
pub(super) fn renew_for_insts(function: &mut FunctionMut<'_>, insts: &[InstId], suffix: &[u8], map: &mut ValueMap) {
    let scopes = scopes_declared_by(function.view(), insts);
    let assign_ids: Vec<_> = insts.iter().filter_map(|&inst| function.attachment(inst, "DIAssignID")).collect();
    seed(function.module_mut(), map, scopes, |module, old| new_scope(module, old, suffix));
    seed(function.module_mut(), map, assign_ids, distinct_copy);
}

/// Like [`renew_for_insts`], and for the ids of the loops that lie wholly in the region. A copied latch of a loop
/// around the region is one more latch of that loop, and keeps its id.
pub(super) fn renew_for_region(function: &mut FunctionMut<'_>, region: &Region, suffix: &[u8], map: &mut ValueMap) {
    let insts: Vec<InstId> = region.insts(function).collect();
    renew_for_insts(function, &insts, suffix, map);
    let loop_id = |latch| function.attachment(function.terminator(latch)?, AttachmentKind::Loop.keyword());
    let loop_ids = latches(function, region).into_iter().filter_map(loop_id).collect();
    seed(function.module_mut(), map, loop_ids, distinct_copy);
}

/// Maps each node to a renewed one, unless the user has mapped it already.
fn seed(module: &mut Module, map: &mut ValueMap, nodes: Vec<MdId>, renew: impl Fn(&mut Module, MdId) -> MdId) {
    for old in nodes {
        if map.memo.nodes.get(old).is_none() {
            map.memo.nodes.insert(old, renew(module, old));
            map.memo.attachments.clear();
            map.memo.has_given_nodes = true;
        }
    }
}

/// A distinct node with the same fields, which names itself where the old one did.
fn distinct_copy(module: &mut Module, old: MdId) -> MdId {
    let new = module.reserve_node();
    let renew = |field: MdField| if field.value == old.into() { MdField { value: new.into(), ..field } } else { field };
    let fields: Vec<MdField> = module.node(old).fields().map(renew).collect();
    module.set_node(new, module.node(old).kind(), MdStorage::Distinct, &fields);
    new
}

/// The sources of the back edges that a depth-first search of the region finds.
fn latches(body: &Body, region: &Region) -> Vec<BlockId> {
    let mut is_on_path = HashMap::new();
    let mut path = Vec::new();
    let mut latches = Vec::new();
    for &root in &region.blocks {
        if is_on_path.try_insert(root, true).is_ok() {
            path.push((root, body.successors(root)));
        }
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&next| region.contains(next)) {
                Some(next) if is_on_path.try_insert(next, true).is_ok() => path.push((next, body.successors(next))),
                Some(next) => latches.extend(is_on_path[&next].then_some(*block)),
                None => {
                    is_on_path.insert(*block, false);
                    path.pop();
                }
            }
        }
    }
    latches
}
