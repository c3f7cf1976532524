//! Making one partition of a split. It is imported into an empty module, so it has only what it refers to.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::instrumentation::GCOV_FILES;
use ir_core::{
    Field, GlobalId, GlobalProps, GlobalRef, Linkage, Mapper, MdId, MdKey, MdValue, Module, RemapClone, Visibility,
};

use super::owners::{Piece, Side};
use super::{ModulePartition, ModuleSplit};
use crate::abi::identity;
use crate::map::{Cloner, Memo, Translator};
use crate::module::lists;

impl ModuleSplit<'_> {
    pub(super) fn partition(&self, side: Side) -> ModulePartition {
        let (source, owners) = (self.source, &self.owners);
        let mut module = Module::new();
        let mut cloner = Cloner::importing(source);
        let mut memo = Memo::default();
        module.take_releases_of(source);
        module.set_lto_summary(source.has_lto_summary());
        module.source_filename.clone_from(&source.source_filename);
        module.data_layout.clone_from(&source.data_layout);
        module.target_triple.clone_from(&source.target_triple);
        if owners.side(Piece::Assembly) == side {
            let mut translator = Translator::new(&mut module, &mut cloner, &mut memo);
            let mut lines = source.assembly.clone();
            lines.iter_mut().for_each(|line| line.target = line.target.remap(&mut translator));
            module.assembly = lines;
        }
        for named in source.all_named_metadata() {
            module.named_metadata_mut(source.symbol(named.name));
        }

        let mut pairs = Vec::new();
        for (position, global) in source.globals().enumerate() {
            let old = global.id();
            let mut translator = Translator::new(&mut module, &mut cloner, &mut memo);
            let new = if owners.defines(side, global) {
                translator.cloner.known.defined.insert(old);
                translator.add_like(old, &self.name(global, position))
            } else if owners.declares(side, old) {
                translator.add_declaration(old, &self.name(global, position))
            } else {
                continue;
            };
            cloner.known.imported.constants.insert(old.into(), new.into());
            pairs.push((old, new));
        }
        for &(old, new) in &pairs {
            let global = source.global(old);
            if owners.defines(side, global) {
                cloner.define_global(&mut module, old, new, &mut memo);
                Translator::new(&mut module, &mut cloner, &mut memo).copy_comdat(old, new);
            } else {
                Translator::new(&mut module, &mut cloner, &mut memo).describe_declaration(old, new);
            }
            if owners.is_shared(global) {
                export(global, module.global_mut(new));
                // The other partition knows the global by its new name and linkage, so its GUID must follow from those.
                if global.linkage.is_local() {
                    identity::clear(&mut module, new);
                }
            }
        }

        let mut map: HashMap<GlobalId, GlobalId> = pairs.into_iter().collect();
        let mut translator = Translator::new(&mut module, &mut cloner, &mut memo);
        for list in lists::USED.iter().filter_map(|name| source.find_global(name)) {
            let own = lists::entries(source, list).iter().filter(|&&entry| owners.side_of_entry(source, entry) == side);
            let entries: Vec<_> = own.map(|&entry| translator.value(entry)).collect();
            if !entries.is_empty() {
                let original = source.global(list);
                let props = original.props().remap_clone(&mut translator);
                let element = translator.module.type_of(entries[0]);
                let new = translator.module.grow_list(original.name(), original.addr_space(), props, element, &entries);
                let earlier = source.globals().take_while(|global| global.id() != list);
                translator
                    .module
                    .move_global_after(new, earlier.filter_map(|global| map.get(&global.id())).last().copied());
                map.insert(list, new);
            }
        }
        for named in source.all_named_metadata() {
            let nodes = named.nodes.iter().map(|&node| translator.node(node)).collect();
            *translator.module.named_metadata_mut(source.symbol(named.name)) = nodes;
        }
        if side == Side::Picked {
            rename_gcov_files(&mut module);
        }
        let elsewhere = self.variables_elsewhere(side).filter_map(|node| cloner.known.imported.nodes.get(node));
        unlist_variables(&mut module, &elsewhere.collect());
        self.name_shared_type_ids(&mut module, |node| cloner.known.imported.nodes.get(node));
        ModulePartition { module, globals: map }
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
