//! Making the globals of a plan.

use hashbrown::HashMap;
use ir_core::spec::targets::NVVM_ANNOTATIONS;
use ir_core::{GlobalId, GlobalProps, Mapper, Module, RemapClone, Value};

use super::plan::{ImportPlan, Resolution};
use crate::abi::entry_point::{self, Derivation};
use crate::abi::{counters, identity};
use crate::map::{Cloner, Memo, Translator};
use crate::module::resolution::{is_symbol, replace_globals};
use crate::module::{debug_info, flags, lists, resolution};

/// Each source global that replaces its twin, with the properties that the twin had.
pub(super) type Replaced = Vec<(GlobalId, GlobalProps)>;

impl Cloner<'_> {
    /// Gives each global of the plan its id in the destination, so that any code can name it.
    pub(super) fn declare_planned(&mut self, module: &mut Module, plan: &ImportPlan) -> Replaced {
        let mut memo = Memo::default();
        if let Some(foreign) = self.foreign
            && !self.known.has_flags
        {
            self.known.has_flags = true;
            for (from, into) in
                [(&foreign.data_layout, &mut module.data_layout), (&foreign.target_triple, &mut module.target_triple)]
            {
                if into.is_empty() {
                    into.clone_from(from);
                }
            }
            let mut merger = flags::FlagMerger::default();
            merger.apply(&mut Translator::new(module, self, &mut memo), &plan.flags);
            merger.finish(module);
        }
        let (mut replaced, mut replaced_props) = (Vec::new(), Vec::new());
        for &old in &plan.order {
            let new = match plan.resolutions[&old] {
                Resolution::Forward => {
                    self.known.forwarded.insert(old);
                    continue;
                }
                Resolution::Exists(twin) => {
                    let other = self.source(module).global(old);
                    let other = other.props().clone();
                    let is_declared = module.global(twin).is_declaration();
                    resolution::merge(&other, module.global_mut(twin));
                    if is_declared {
                        resolution::weaken_declaration(&other, module.global_mut(twin));
                    }
                    twin
                }
                Resolution::Declare => {
                    let name = self.claim_name(module, old);
                    Translator::new(module, self, &mut memo).add_declaration(old, &name)
                }
                Resolution::Define(None) => {
                    let name = self.claim_name(module, old);
                    Translator::new(module, self, &mut memo).add_like(old, &name)
                }
                Resolution::Define(Some(twin)) => {
                    let global = self.source(module).global(old);
                    let (kind, ty) = (global.kind(), global.value_type());
                    let ty = Translator::new(module, self, &mut memo).ty(ty);
                    let old_twin = module.global(twin);
                    replaced_props.push((old, old_twin.props().clone()));
                    if (kind, ty) == (old_twin.kind(), old_twin.value_type()) && old_twin.is_declaration() {
                        twin
                    } else {
                        let name = module.global(twin).name().to_vec();
                        module.rename_global(twin, "").expect("no name is always free");
                        let new = Translator::new(module, self, &mut memo).add_like(old, &name);
                        replaced.push((twin, new));
                        new
                    }
                }
            };
            self.known.imported.constants.insert(old.into(), new.into());
            if let Resolution::Define(_) = plan.resolutions[&old] {
                self.known.defined.insert(old);
            }
        }
        replace_globals(module, &replaced);
        for &old in plan.order.iter().filter(|&old| plan.resolutions[old] == Resolution::Declare) {
            let new = self.imported(old).expect("it was declared");
            Translator::new(module, self, &mut memo).describe_declaration(old, new);
        }
        replaced_props
    }

    /// Defines the globals of the plan. `seeds` is what the caller's map or the hooks have for other globals.
    pub(super) fn define_planned(
        &mut self,
        module: &mut Module,
        plan: &ImportPlan,
        replaced: Replaced,
        seeds: HashMap<Value, Value>,
    ) {
        let mut memo = Memo { constants: seeds, ..Memo::default() };
        for &old in plan.order.iter().filter(|&old| matches!(plan.resolutions[old], Resolution::Define(_))) {
            let new = self.imported(old).expect("it was declared");
            self.define_global(module, old, new, &mut memo);
            if self.foreign.is_none_or(|foreign| !is_symbol(foreign.global(old))) {
                identity::clear(module, new);
            }
            match self.source(module).global(old).comdat.filter(|comdat| plan.comdats.contains(comdat)) {
                Some(_) => Translator::new(module, self, &mut memo).copy_comdat(old, new),
                None if self.foreign.is_none() => make_local(module, new),
                None => {}
            }
            if let Some((original, copy)) = self.source(module).as_function(old).zip(module.as_function(new))
                && counters::needs_comdat(self.source(module).function(original))
            {
                counters::give_comdat(module, copy);
            }
            for entry in
                self.foreign.iter().flat_map(|foreign| entry_point::annotations(foreign, old)).collect::<Vec<_>>()
            {
                let entry = Translator::new(module, self, &mut memo).node(entry);
                module.named_metadata_mut(NVVM_ANNOTATIONS).push(entry);
            }
        }
        for (old, props) in replaced {
            resolution::merge(&props, module.global_mut(self.imported(old).expect("it was declared")));
        }
        self.join_lists(module, plan, &mut memo);
        if self.foreign.is_some() {
            let functions = |is_picked: fn(Resolution) -> bool| -> Vec<_> {
                let copies = plan
                    .order
                    .iter()
                    .filter(|&old| is_picked(plan.resolutions[old]))
                    .filter_map(|&old| self.imported(old));
                copies.filter_map(|new| module.as_function(new)).chain(plan.host).collect()
            };
            let defined = functions(|it| matches!(it, Resolution::Define(_)));
            let filled = functions(|it| matches!(it, Resolution::Define(Some(_))));
            debug_info::locate_calls(module, &defined, &filled);
        }
    }

    fn join_lists(&mut self, module: &mut Module, plan: &ImportPlan, memo: &mut Memo) {
        let mut replaced = Vec::new();
        for (&id, indices) in &plan.entries {
            let source = self.foreign.expect("entries are carried across modules only");
            let list = source.global(id);
            let mut translator = Translator::new(module, self, memo);
            let added: Vec<_> =
                indices.iter().map(|&index| lists::translate_entry(&mut translator, id, index)).collect();
            let element = translator.ty(lists::element_type(source, id).expect("it is an array"));
            let props = list.props().remap_clone(&mut translator);
            let old = module.find_global(list.name());
            let grown = module.grow_list(list.name(), list.addr_space(), props, element, &added);
            replaced.extend(old.map(|old| (old, grown)));
            self.known.imported.constants.insert(id.into(), grown.into());
        }
        self.known.defined.extend(&plan.joined);
        replace_globals(module, &replaced);
    }

    /// Adds the copy's own tables of block addresses, which are filled once it has its blocks.
    pub(super) fn declare_tables(&mut self, module: &mut Module, plan: &ImportPlan, memo: &mut Memo) -> Vec<GlobalId> {
        let declare = |&old: &GlobalId| {
            let name = self.source(module).global(old).name().to_vec();
            let name = self.fresh_name(module, &name);
            let new = Translator::new(module, self, memo).add_like(old, &name);
            memo.constants.insert(old.into(), new.into());
            new
        };
        plan.tables.iter().map(declare).collect()
    }

    pub(super) fn define_tables(
        &mut self,
        module: &mut Module,
        plan: &ImportPlan,
        tables: &[GlobalId],
        memo: &mut Memo,
    ) {
        for (&old, &new) in plan.tables.iter().zip(tables) {
            Translator::new(module, self, memo).define_data(old, new);
            module.set_global_attachment(new, "dbg", None);
            identity::clear(module, new);
            make_local(module, new);
        }
    }

    /// The name for what stands for a global of the source. A local that has a symbol's name is renamed.
    fn claim_name(&self, module: &mut Module, old: GlobalId) -> Vec<u8> {
        let global = self.source(module).global(old);
        let name = global.name().to_vec();
        let keeps_name = self.foreign.is_some() && is_symbol(global);
        let Some(holder) = module.find_global(&name) else { return name };
        let fresh = self.fresh_name(module, &name);
        if !keeps_name {
            return fresh;
        }
        module.rename_global(holder, fresh).expect("the name is free");
        name
    }

    /// A name that neither module has, so that no later import can mean something else by it.
    fn fresh_name(&self, module: &mut Module, stem: &[u8]) -> Vec<u8> {
        let mut name = module.unused_name(stem);
        while self.source(module).find_global(&name).is_some() {
            name = module.unused_name([&name[..], b".1"].concat());
        }
        name
    }
}

fn make_local(module: &mut Module, global: GlobalId) {
    if !module.global(global).linkage.is_local() {
        module.global_mut(global).make_internal();
    }
    if let Some(function) = module.as_function(global) {
        entry_point::restrict(module, function, Derivation::LocalCopy);
    }
}
