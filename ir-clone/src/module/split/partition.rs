//! Making one partition of a split. It is imported into an empty module, so it has only what it refers to.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::instrumentation::GCOV_FILES;
use ir_core::{GlobalProps, GlobalRef, Linkage, MdId, MdKey, MdValue, Module, Visibility};

use super::owners::{Piece, Side};
use super::{ModulePartition, ModuleSplit};
use crate::abi::identity;
use crate::map::Cloner;
use crate::module::lists;
use crate::module::mover::{Action, Move, MovedGlobal, Mover, Naming};

impl ModuleSplit<'_> {
    pub(super) fn partition(&self, side: Side) -> ModulePartition {
        let (source, owners) = (self.source, &self.owners);
        let mut module = Module::new();
        let mut cloner = Cloner::importing(source);
        module.take_releases_of(source);
        module.set_lto_summary(source.has_lto_summary());
        module.source_filename.clone_from(&source.source_filename);
        module.data_layout.clone_from(&source.data_layout);
        module.target_triple.clone_from(&source.target_triple);

        let planned = self.plan(side);
        let mut mover = Mover::default();
        mover.run(&mut module, &mut cloner, &planned);
        mover.finish(&mut module);

        let mut map = HashMap::new();
        for moved in &planned.globals {
            let global = source.global(moved.old);
            let new = cloner.imported(moved.old).expect("it was moved");
            map.insert(moved.old, new);
            if owners.is_shared(global) {
                export(global, module.global_mut(new));
                // The other partition knows the global by its new name and linkage, so its GUID must follow from those.
                if global.linkage.is_local() {
                    identity::clear(&mut module, new);
                }
            }
        }
        for &(list, _) in &planned.entries {
            let new = module.find_global(source.global(list).name()).expect("the mover has built it");
            let earlier = source.globals().take_while(|global| global.id() != list);
            module.move_global_after(new, earlier.filter_map(|global| map.get(&global.id())).last().copied());
            map.insert(list, new);
        }
        if side == Side::Picked {
            rename_gcov_files(&mut module);
        }
        let elsewhere = self.variables_elsewhere(side).filter_map(|node| cloner.known.imported.nodes.get(node));
        unlist_variables(&mut module, &elsewhere.collect());
        self.name_shared_type_ids(&mut module, |node| cloner.known.imported.nodes.get(node));
        ModulePartition { module, globals: map }
    }

    fn plan(&self, side: Side) -> Move {
        let (source, owners) = (self.source, &self.owners);
        let mut planned = Move { takes_assembly: owners.side(Piece::Assembly) == side, ..Move::default() };
        for (position, global) in source.globals().enumerate() {
            let action = if owners.defines(side, global) {
                Action::Define(None)
            } else if owners.declares(side, global.id()) {
                Action::Declare
            } else {
                continue;
            };
            let naming = Naming::As(self.name(global, position));
            planned.globals.push(MovedGlobal { old: global.id(), action, naming, keeps_comdat: true });
        }
        for list in lists::USED.iter().filter_map(|name| source.find_global(name)) {
            let entries = (0..).zip(lists::entries(source, list));
            let own = entries.filter(|&(_, &entry)| owners.side_of_entry(source, entry) == side);
            let indices: Vec<u64> = own.map(|(index, _)| index).collect();
            if !indices.is_empty() {
                planned.entries.push((list, indices));
            }
        }
        planned.named_metadata =
            source.all_named_metadata().iter().map(|named| (named.name, named.nodes.clone())).collect();
        planned
    }

    /// The debug info of the globals that the other partition defines.
    fn variables_elsewhere(&self, side: Side) -> impl Iterator<Item = MdId> {
        let source = self.source;
        let others =
            source.globals().filter(move |&global| !global.is_declaration() && !self.owners.defines(side, global));
        let attachments = others.flat_map(|global| source.attachments(global.attachments()));
        attachments.filter(|attachment| source.symbol(attachment.kind) == "dbg").map(|attachment| attachment.node)
    }
}

/// Gives a shared global's definition or declaration a linkage with which the linker joins the two.
fn export(original: GlobalRef<'_>, props: &mut GlobalProps) {
    if original.linkage.is_local() {
        (props.visibility, props.dso_local) = (Visibility::Hidden, false);
    }
    props.linkage = match props.linkage {
        Linkage::Private | Linkage::Internal => Linkage::External,
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        other => other,
    };
}

/// Makes `a.gcno` and `a.gcda` into `a.picked.gcno` and `a.picked.gcda`, or each partition would overwrite the other's.
fn rename_gcov_files(module: &mut Module) {
    for entry in module.named_metadata(GCOV_FILES).to_vec() {
        let mut fields: Vec<_> = module.node(entry).fields().collect();
        for field in &mut fields {
            let MdValue::String(path) = field.value else { continue };
            let mut path = module.symbol(path).to_vec();
            let extension = path.iter().rposition(|&byte| byte == b'.').unwrap_or(path.len());
            path.splice(extension..extension, *b".picked");
            field.value = MdValue::String(module.intern_symbol(path));
        }
        module.edit_node(entry, |old| *old = fields);
    }
}

/// Takes variables out of their compile units. A debugger that found one in this partition would call it optimised out.
fn unlist_variables(module: &mut Module, variables: &HashSet<MdId>) {
    for unit in module.named_metadata("llvm.dbg.cu").to_vec() {
        let Some(listed) = module.node(unit).child(MdKey::Globals) else { continue };
        let kept: Vec<_> = listed.children().filter(|variable| !variables.contains(variable)).collect();
        module.set_node_list(unit, MdKey::Globals, kept);
    }
}
