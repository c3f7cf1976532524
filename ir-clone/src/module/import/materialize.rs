//! Handing a plan to the mover, and what only an import does to its copies.

use ir_core::spec::targets::NVVM_ANNOTATIONS;
use ir_core::{GlobalId, Module};

use super::plan::ImportPlan;
use crate::abi::entry_point::{self, Derivation};
use crate::abi::{counters, identity};
use crate::map::{Cloner, Memo, OdrTypes, Translator};
use crate::module::assembly::AssemblerState;
use crate::module::mover::{Action, Declared, Move, MovedGlobal, Mover, Naming, fresh_name};
use crate::module::resolution::is_symbol;
use crate::module::scope::{self, FunctionDefaults};
use crate::module::{debug_info, target};

impl Cloner<'_> {
    /// Readies the destination for a plan, and gives the move that carries it out.
    pub(super) fn begin_import(&mut self, module: &mut Module, plan: &mut ImportPlan) -> Move {
        if let Some(foreign) = self.foreign
            && !self.known.has_flags
        {
            self.known.has_flags = true;
            let functions: Vec<_> = module.functions().map(|function| function.id()).collect();
            scope::drop_nocallback(module, &functions);
            FunctionDefaults::of(module).spell_out(module, &module.definitions());
            target::merge_triples(foreign, module);
            if module.data_layout.is_empty() {
                module.data_layout.clone_from(&foreign.data_layout);
            }
            // Filling a declared type in place is more than the undo log of a copy with hooks takes back.
            if self.hooks.is_none() && !foreign.named_metadata("llvm.dbg.cu").is_empty() {
                self.known.destination.odr_types = Some(OdrTypes::of(module));
            }
        }
        let source = self.source(module);
        let mut planned = Move { flags: std::mem::take(&mut plan.flags), ..Move::default() };
        if plan.takes_assembly {
            planned.takes_assembly = true;
            planned.directives = AssemblerState::after(module).directives_before(source);
        }
        let mut annotations = Vec::new();
        for &old in &plan.order {
            let global = source.global(old);
            let action = plan.actions[&old];
            let naming = if self.foreign.is_some() && is_symbol(global) { Naming::Keep } else { Naming::Yield };
            let keeps_comdat = global.comdat.is_some_and(|comdat| plan.comdats.contains(&comdat));
            planned.globals.push(MovedGlobal { old, action, naming, keeps_comdat });
            if self.foreign.is_some() && matches!(action, Action::Define(_)) {
                annotations.extend(entry_point::annotations(source, old));
            }
        }
        if let Some(name) = source.find_symbol(NVVM_ANNOTATIONS).filter(|_| !annotations.is_empty()) {
            planned.named_metadata.push((name, annotations));
        }
        planned.entries = plan.entries.iter().map(|(&list, indices)| (list, Vec::from_iter(indices.clone()))).collect();
        planned
    }

    /// Defines the globals of the plan. `memo` has what the caller's map or the hooks have for other globals.
    pub(super) fn finish_import(
        &mut self,
        module: &mut Module,
        plan: &ImportPlan,
        (mut mover, declared): (Mover, Declared<'_>),
        mut memo: Memo,
    ) {
        mover.define(module, self, &declared, &mut memo);
        for &(moved, new) in &declared.copies {
            if self.foreign.is_none_or(|foreign| !is_symbol(foreign.global(moved.old))) {
                identity::clear(module, new);
            }
            if self.foreign.is_none() && !moved.keeps_comdat {
                make_local(module, new);
            }
            if let Some((original, copy)) = self.source(module).as_function(moved.old).zip(module.as_function(new))
                && counters::needs_comdat(self.source(module).function(original))
            {
                counters::give_comdat(module, copy);
            }
        }
        mover.finish(module);
        let Some(foreign) = self.foreign else { return };
        for &list in plan.entries.keys() {
            let grown = module.find_global(foreign.global(list).name()).expect("the mover has built it");
            self.known.imported.constants.insert(list.into(), grown.into());
        }
        self.known.defined.extend(&plan.joined);
        self.register_structors(module, foreign, plan);
        self.add_symbol_versions(module, foreign, plan);
        let functions = |is_picked: fn(Action) -> bool| -> Vec<_> {
            let copies = declared.copies.iter().filter(|(moved, _)| is_picked(moved.action));
            copies.filter_map(|&(_, new)| module.as_function(new)).chain(plan.host).collect()
        };
        let defined = functions(|_| true);
        let filled = functions(|action| matches!(action, Action::Define(Some(_))));
        debug_info::locate_calls(module, &defined, &filled);
        FunctionDefaults::of(foreign).spell_out(module, &defined);
        let new = plan.order.iter().filter_map(|&old| self.imported(old)).filter(|&new| module.has_global(new));
        let mut functions: Vec<_> = new.filter_map(|new| module.as_function(new)).collect();
        functions.retain(|&function| module.function(function).is_declaration());
        functions.extend(defined);
        scope::drop_nocallback(module, &functions);
    }

    /// Adds the copy's own tables of block addresses, which are filled once it has its blocks.
    pub(super) fn declare_tables(&mut self, module: &mut Module, plan: &ImportPlan, memo: &mut Memo) -> Vec<GlobalId> {
        let declare = |&old: &GlobalId| {
            let name = self.source(module).global(old).name().to_vec();
            let name = fresh_name(module, self, &name);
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
}

fn make_local(module: &mut Module, global: GlobalId) {
    if !module.global(global).linkage.is_local() {
        module.global_mut(global).make_internal();
    }
    if let Some(function) = module.as_function(global) {
        entry_point::restrict(module, function, Derivation::LocalCopy);
    }
}
