//! Choosing the constructors and destructors of the variables that are copied, and refusing those that would do
//! something twice.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use ir_core::spec::instrumentation::is_counter;
use ir_core::spec::startup::{self, STREAM_INITIALIZER};
use ir_core::{GlobalId, GlobalKind, GlobalRef, Linkage, Module};

use super::left_behind::is_one_symbol;
use super::plan::{ImportPlanner, Need};
use crate::error::CloneError;
use crate::module::constructors::{Constructors, Structor, StructorSearch};
use crate::module::resolution::is_symbol;
use crate::module::usage::{OutsideEffect, Usage};
use crate::module::{compatible, lists};

/// The structors of a plan, by their positions among the source's.
#[derive(Default)]
pub(super) struct StructorPlan {
    search: StructorSearch,
    /// Those that must be safe to run in both modules, each with a variable that it belongs to.
    owners: BTreeMap<usize, GlobalId>,
    /// Those that the destination is to run, and does not yet.
    pub added: BTreeSet<usize>,
}

/// Whether the linker keeps one of several definitions.
fn is_merged(global: GlobalRef<'_>) -> bool {
    matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr)
}

impl ImportPlanner<'_, '_> {
    /// Plans for the structors of the variables among these globals.
    pub(super) fn follow_structors(&mut self, source: &Module, globals: &[GlobalId]) -> Result<(), CloneError> {
        let index = self.index.clone();
        let mut listed = None;
        for global in globals.iter().map(|&id| source.global(id)) {
            if !self.may_need_structors(global) || index.structors(source).is_empty() {
                continue;
            }
            let constructors = index.constructors(source);
            let mut search = std::mem::take(&mut self.plan.structors.search);
            let runs_on_the_copy = |user: GlobalRef<'_>| {
                user.is_declaration() || !is_symbol(user) || self.is_copied(user.id()) || self.policy_copies(user)
            };
            let found = constructors.of_variable(source, global, &mut search, runs_on_the_copy);
            self.plan.structors.search = search;
            for position in found {
                let structor = constructors.structors[position];
                let listed = listed.get_or_insert_with(|| self.listed_functions());
                if !self.is_registered(structor, listed) {
                    self.bring(source, position, structor, global.id())?;
                }
            }
        }
        Ok(())
    }

    fn may_need_structors(&self, global: GlobalRef<'_>) -> bool {
        if global.kind() != GlobalKind::Variable || global.constant || global.linkage == Linkage::Appending {
            return false;
        }
        if global.is_declaration() {
            let has_own = self.module.find_global(STREAM_INITIALIZER).is_some() && self.plan.structors.added.is_empty();
            return startup::is_standard_stream(&global.name()) && !has_own;
        }
        self.is_copied(global.id())
    }

    /// The functions in the destination's lists of structors, each with the name of its list.
    fn listed_functions(&self) -> HashSet<(&'static [u8], GlobalId)> {
        let mut listed = HashSet::new();
        for name in lists::STRUCTORS {
            let entries = self.module.find_global(name).map_or(&[][..], |list| lists::entries(self.module, list));
            listed.extend(
                entries
                    .iter()
                    .filter_map(|&entry| Some((name.as_bytes(), lists::structor_function(self.module, entry)?))),
            );
        }
        listed
    }

    /// Whether the destination runs a structor already, or the caller has asked for it.
    fn is_registered(&self, structor: Structor, listed: &HashSet<(&[u8], GlobalId)>) -> bool {
        let source = self.source();
        let Some(entry) = structor.entry else {
            return self.imported(structor.global).is_some() || self.plan.roots.contains(&structor.global);
        };
        if structor.is_its_own_key() {
            let comdat = source.global(structor.global).comdat;
            let comdat = comdat.and_then(|name| self.module.find_symbol(source.symbol(name)));
            return comdat.is_some_and(|name| self.module.comdat(name).is_some());
        }
        let list = source.global(entry.list).name().as_bytes();
        let is_listed = |function| self.imported(function).is_some_and(|copy| listed.contains(&(list, copy)));
        is_listed(structor.global)
            || is_listed(entry.function)
            || entry.key.is_none() && self.plan.joined.contains(&entry.list)
    }

    fn bring(
        &mut self,
        source: &Module,
        position: usize,
        structor: Structor,
        owner: GlobalId,
    ) -> Result<(), CloneError> {
        let key = structor.entry.and_then(|entry| entry.key);
        // That of an inline variable is in every module that has the variable, and is written to run once.
        let runs_once = structor.is_its_own_key() || key.is_some_and(|key| is_merged(source.global(key)));
        if !runs_once {
            self.plan.structors.owners.entry(position).or_insert(owner);
        }
        if structor.is_its_own_key() {
            // AddressSanitizer's runs once by a common flag, which each module with the structor defines.
            let used = self.index.constructors(source).graph.uses(structor.global).iter();
            let flags = used.filter(|&&(global, _)| source.global(global).linkage == Linkage::Common);
            self.pending.extend(flags.map(|&(flag, _)| (flag, Need::Definition)));
        }
        if let Some(key) = key {
            // The entry comes with its key. A key that the destination defines has an entry there.
            if self.twin(source.global(key)).is_none_or(|twin| twin.is_declaration()) {
                self.pending.push_back((key, Need::Definition));
            }
            return Ok(());
        }
        if let Some(entry) = structor.entry {
            compatible::check_lists(source, entry.list, self.module)?;
        }
        self.plan.structors.added.insert(position);
        self.pending.push_back((structor.global, Need::Definition));
        Ok(())
    }

    /// Refuses a plan with a structor that would do something twice if the source were linked too.
    pub(super) fn check_structors(&self) -> Result<(), CloneError> {
        if self.plan.structors.owners.is_empty() || !self.is_source_needed() {
            return Ok(());
        }
        let source = self.source();
        let constructors = self.index.constructors(source);
        let mut visited = HashSet::new();
        for (&position, &owner) in &self.plan.structors.owners {
            let structor = constructors.structors[position];
            if let Some(effect) = self.other_effect(constructors, structor.global, &mut visited) {
                return Err(CloneError::Constructor {
                    name: source.global(owner).name().to_string(),
                    function: source.global(structor.global).name().to_string(),
                    effect,
                });
            }
        }
        Ok(())
    }

    /// What a structor does besides setting the destination's own variables. `visited` has the globals that do nothing
    /// else, each with whether both modules run the same definition of it.
    fn other_effect(
        &self,
        constructors: &Constructors,
        structor: GlobalId,
        visited: &mut HashSet<(GlobalId, bool)>,
    ) -> Option<String> {
        let (source, graph) = (self.source(), &constructors.graph);
        let name = |global| source.global(global).name();
        let mut pending = vec![(structor, false)];
        while let Some((id, is_common)) = pending.pop() {
            let global = source.global(id);
            let is_common = is_common || is_one_symbol(global) || is_symbol(global) && !self.is_copied(id);
            if global.is_declaration() || !visited.insert((id, is_common)) {
                continue;
            }
            match graph.outside_effect(id) {
                Some(OutsideEffect::Call(callee)) => return Some(format!("calls @{}", name(callee))),
                Some(OutsideEffect::IndirectCall) => return Some(format!("makes an indirect call in @{}", name(id))),
                Some(OutsideEffect::Assembly) => return Some(format!("runs assembly in @{}", name(id))),
                Some(OutsideEffect::Volatile) => return Some(format!("makes a volatile store in @{}", name(id))),
                None => {}
            }
            for &(used, usage) in graph.uses(id) {
                let is_run = global.kind() != GlobalKind::Variable || usage == Usage::Call;
                if is_run && self.is_shared_with_source(constructors, source.global(used), usage, is_common) {
                    return Some(format!("uses @{}", name(used)));
                }
                pending.push((used, is_common));
            }
        }
        None
    }

    /// Whether this use of a global by a structor's copy meets what the original does.
    fn is_shared_with_source(
        &self,
        constructors: &Constructors,
        used: GlobalRef<'_>,
        usage: Usage,
        is_user_common: bool,
    ) -> bool {
        if used.constant || is_counter(&used.name()) {
            return false;
        }
        if used.is_declaration() {
            // The graph has judged each call, by its attributes too.
            return usage != Usage::Call && !startup::is_self_contained(&used.name());
        }
        if !constructors.graph.is_written(used) {
            return false;
        }
        if is_one_symbol(used) {
            // One that stays in the source may not be constructed yet.
            return usage >= Usage::ReadPointer || used.linkage == Linkage::External && !self.is_copied(used.id());
        }
        is_user_common || !self.is_copied(used.id())
    }
}
