//! Putting the constructors and destructors of a plan in the destination's lists and sections, in the source's order.

use hashbrown::HashMap;
use ir_core::{Constant, GlobalId, Mapper, Module, RemapClone, Value};

use super::plan::ImportPlan;
use super::source_index::SourceIndex;
use crate::map::{Cloner, Memo, Translator};
use crate::module::constructors::Structor;
use crate::module::lists;

impl Cloner<'_> {
    /// Registers the structors of a plan, once the mover has copied them and joined the plan's lists.
    pub(super) fn register_structors(&mut self, module: &mut Module, source: &Module, plan: &ImportPlan) {
        let added = &plan.structors.added;
        let is_structors = |&list: &GlobalId| lists::is_one_of(source.global(list), lists::STRUCTORS);
        if added.is_empty() && !plan.joined.iter().any(is_structors) {
            return;
        }
        let index = SourceIndex::of(self);
        let structors = index.structors(source);
        for list in lists::STRUCTORS.iter().filter_map(|name| source.find_global(name)) {
            let of_list = added.iter().filter(|&&position| structors[position].holder() == list);
            let of_list: Vec<_> = of_list.map(|&position| structors[position]).collect();
            if plan.joined.contains(&list) {
                self.drop_superseded(module, source, list, structors, plan);
            } else if !of_list.is_empty() {
                self.add_entries(module, source, list, structors, &of_list);
            }
        }
        // The pointers of a section are called in the order of the module.
        if added.iter().any(|&position| structors[position].entry.is_none()) {
            let pointers = structors.iter().filter(|structor| structor.entry.is_none());
            let mut previous = None;
            for copy in pointers.filter_map(|structor| self.imported(structor.global)) {
                if module.has_global(copy) {
                    module.move_global_after(copy, previous);
                    previous = Some(copy);
                }
            }
        }
    }

    /// The position among the source's structors of each function that the destination has of one list.
    fn copied_positions(&self, list: GlobalId, structors: &[Structor]) -> HashMap<GlobalId, usize> {
        let of_list = structors.iter().enumerate().rev().filter(|(_, structor)| structor.holder() == list);
        of_list.filter_map(|(position, structor)| Some((self.imported(structor.global)?, position))).collect()
    }

    /// The entries from the source go first, as a library's would, and in the source's order whenever each came.
    fn add_entries(
        &mut self,
        module: &mut Module,
        source: &Module,
        list: GlobalId,
        all: &[Structor],
        added: &[Structor],
    ) {
        let positions = self.copied_positions(list, all);
        let old = module.find_global(source.global(list).name());
        let mut entries = old.map_or(Vec::new(), |old| lists::entries(module, old).to_vec());
        let mut memo = Memo::default();
        let mut translator = Translator::new(module, self, &mut memo);
        for structor in added {
            let entry = lists::entries(source, list)[structor.entry.expect("it is in the list").index];
            let Some(Constant::Aggregate(fields)) = source.constant(entry) else { unreachable!("it has a function") };
            let mut fields = fields.to_vec();
            fields[1] = structor.global.into();
            let fields: Vec<_> = fields.into_iter().map(|field| translator.value(field)).collect();
            let ty = translator.ty(source.type_of(entry));
            entries.push(translator.module.const_aggregate(ty, fields));
        }
        entries.sort_by_key(|&entry| {
            lists::structor_function(module, entry).and_then(|it| positions.get(&it)).map_or(usize::MAX, |&it| it)
        });
        self.set_entries(module, source, list, &entries);
    }

    /// Drops the entries that earlier imports brought, now that all of the list has come.
    fn drop_superseded(
        &mut self,
        module: &mut Module,
        source: &Module,
        list: GlobalId,
        all: &[Structor],
        plan: &ImportPlan,
    ) {
        let joined = plan.entries[&list].len();
        let positions = self.copied_positions(list, all);
        let grown = module.find_global(source.global(list).name()).expect("the mover has built it");
        let entries = lists::entries(module, grown);
        let (old, new) = entries.split_at(entries.len().saturating_sub(joined));
        let is_superseded = |entry: Value| {
            let position = lists::structor_function(module, entry).and_then(|function| positions.get(&function));
            let original = position.and_then(|&position| all[position].entry);
            original.is_some_and(|original| {
                original.key.is_none() && plan.entries[&list].contains(&(original.index as u64))
            })
        };
        let kept: Vec<_> =
            old.iter().copied().filter(|&entry| !is_superseded(entry)).chain(new.iter().copied()).collect();
        if kept.len() < entries.len() {
            self.set_entries(module, source, list, &kept);
        }
    }

    /// Replaces the destination's list that has the name of the source's `list`.
    fn set_entries(&mut self, module: &mut Module, source: &Module, list: GlobalId, entries: &[Value]) {
        let global = source.global(list);
        let old = module.find_global(global.name());
        let props = match old {
            Some(old) => module.global(old).props().clone(),
            None => global.props().remap_clone(&mut Translator::new(module, self, &mut Memo::default())),
        };
        if let Some(old) = old {
            module.rename_global(old, "").expect("no name is always free");
        }
        let new = module.grow_list(global.name(), global.addr_space(), props, module.type_of(entries[0]), entries);
        if let Some(old) = old {
            module.move_global_after(new, Some(old));
            module.set_global_attachments(new, module.global(old).attachments());
            module.keep_attrs().replace_global_uses(old, new);
            module.erase_globals(&[old]).expect("its uses were replaced");
        }
        self.known.imported.constants.insert(list.into(), new.into());
    }
}
