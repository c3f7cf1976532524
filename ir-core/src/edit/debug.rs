//! Removing debug info.

use hashbrown::HashMap;

use super::FunctionMut;
use crate::ir::{AttachmentsId, Body, GlobalId, GlobalRef, InstId, Item, MdId, Module};
use crate::spec::intrinsics::{Intrinsic, is_of_debug_info};

/// The module flags that only say how to write debug info.
const FLAGS: [&str; 6] =
    ["Debug Info Version", "Dwarf Version", "DWARF64", "CodeView", "CodeViewGHash", ASSIGNMENT_TRACKING];
pub(crate) const ASSIGNMENT_TRACKING: &str = "debug-info-assignment-tracking";

/// Whether the locations of instructions stay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Locations {
    Kept,
    Removed,
}

/// Takes debug info out of bodies. It remembers the lists and loop IDs that it has been through.
pub(crate) struct Stripper {
    locations: Locations,
    /// By the index of a list.
    lists: Vec<Option<AttachmentsId>>,
    /// Whether each loop ID has any hint left.
    loops: HashMap<MdId, bool>,
    pub has_changed: bool,
}

impl Stripper {
    pub fn new(locations: Locations) -> Self {
        Self { locations, lists: Vec::new(), loops: HashMap::new(), has_changed: false }
    }

    /// Removes the records and the debug attachments of a body.
    pub fn strip_body(&mut self, function: &mut FunctionMut<'_>) {
        let (body, module) = (function.body(), function.module());
        let may_have_calls = debug_intrinsics(module).next().is_some();
        let mut doomed = Vec::new();
        let mut with_attachments = Vec::new();
        for item in body.unordered_items() {
            match item {
                Item::Inst(inst) if !(may_have_calls && body.inst(inst).is_debug_call(module)) => {
                    let list = body.attachments(inst);
                    if list != AttachmentsId::EMPTY && self.known(list) != Some(list) {
                        with_attachments.push((inst, list));
                    }
                }
                _ => doomed.push(item),
            }
        }
        let loses_locations = self.locations == Locations::Removed && body.has_locations();
        let changed = |(inst, old): (InstId, AttachmentsId)| {
            let new = self.strip_list(function.module, old);
            (new != old).then_some((inst, new))
        };
        let changed: Vec<_> = with_attachments.into_iter().filter_map(changed).collect();
        if doomed.is_empty() && changed.is_empty() && !loses_locations {
            return;
        }
        self.has_changed = true;
        let body: &mut Body = function.body_mut();
        if loses_locations {
            body.clear_locations();
        }
        doomed.into_iter().for_each(|item| _ = body.erase_row(item));
        changed.into_iter().for_each(|(inst, list)| body.set_attachments(inst, list));
    }

    /// Removes the debug attachments of a global.
    pub fn strip_global(&mut self, module: &mut Module, id: GlobalId) {
        let old = module.global(id).attachments();
        let new = self.strip_list(module, old);
        if new != old {
            self.has_changed = true;
            module.set_global_attachments(id, new);
        }
    }

    /// Erases the declarations of `llvm.dbg.value` and its kin, once no body calls them.
    pub fn erase_declarations(&mut self, module: &mut Module) {
        let declared: Vec<GlobalId> = debug_intrinsics(module).collect();
        if !declared.is_empty() {
            self.has_changed |= module.erase_globals(&declared).is_ok();
        }
    }

    fn known(&self, list: AttachmentsId) -> Option<AttachmentsId> {
        self.lists.get(list.index()).copied().flatten()
    }

    fn strip_list(&mut self, module: &mut Module, old: AttachmentsId) -> AttachmentsId {
        if let Some(new) = self.known(old) {
            return new;
        }
        let mut kept = smallvec::SmallVec::<[_; 8]>::from_slice(module.attachments(old));
        let count = kept.len();
        kept.retain(|attachment| {
            let node = module.node(attachment.node);
            match self.locations == Locations::Removed && node.is_loop_id(attachment.kind) {
                true => self.strip_loop(module, attachment.node),
                false => !node.is_debug_info(),
            }
        });
        let new = if kept.len() == count { old } else { module.intern_attachments(&kept) };
        self.lists.resize(self.lists.len().max(old.index() + 1), None);
        self.lists[old.index()] = Some(new);
        new
    }

    /// Takes the locations out of a loop ID, and out of the follow-up IDs inside it. Returns whether it says anything else.
    fn strip_loop(&mut self, module: &mut Module, id: MdId) -> bool {
        let mut pending = vec![id];
        while let Some(next) = pending.pop() {
            if self.loops.contains_key(&next) {
                continue;
            }
            let node = module.node(next);
            let is_debug = |child: MdId| module.node(child).is_debug_info();
            self.loops.insert(next, node.has_loop_hints());
            pending.extend(node.children().filter(|&child| child != next && !is_debug(child)));
            if node.children().any(is_debug) {
                let kept = node.fields().filter(|field| !field.value.as_node().is_some_and(is_debug)).collect();
                module.edit_node(next, |fields| *fields = kept);
                self.has_changed = true;
            }
        }
        self.loops[&id]
    }
}

fn debug_intrinsics(module: &Module) -> impl Iterator<Item = GlobalId> {
    Intrinsic::DEBUG_INFO.into_iter().flat_map(|it| module.intrinsic_declarations(it)).map(|id| id.global())
}

impl Module {
    /// Removes all debug info, even what the back end needs, as is right for a module that is only to be compared or
    /// shown. For one that is to be compiled, use [`strip_debug_info`](crate::passes::strip_debug_info). Returns
    /// whether there was any.
    pub fn clear_debug_info(&mut self) -> bool {
        let mut stripper = Stripper::new(Locations::Removed);
        for id in self.definitions() {
            stripper.strip_body(&mut self.edit(id));
        }
        for id in self.globals().map(GlobalRef::id).collect::<Vec<_>>() {
            stripper.strip_global(self, id);
        }
        stripper.erase_declarations(self);
        let mut has_changed = stripper.has_changed;
        for flag in FLAGS {
            has_changed |= self.remove_module_flag(flag).is_some();
        }
        for named in self.all_named_metadata().to_vec() {
            let name = self.symbol(named.name).to_vec();
            let kept: Vec<MdId> =
                named.nodes.iter().copied().filter(|&node| !self.node(node).is_debug_info()).collect();
            if is_of_debug_info(&name) {
                self.remove_named_metadata(name);
                has_changed = true;
            } else if kept != named.nodes {
                *self.named_metadata_mut(name) = kept;
                has_changed = true;
            }
        }
        has_changed
    }
}
