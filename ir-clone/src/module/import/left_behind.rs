//! Keeping a variable one variable: whether code that stays in the source uses a variable that is copied.
//!
//! The code *left behind* is what the source's object runs if it is linked too: the exports that are not copied, and all
//! that they lead to. That includes the original of a copied function, which its callers may inline or bind to
//! directly. The search goes from the variable back through its users, and is linear over all the variables of a plan.

use hashbrown::HashSet;
use ir_core::spec::instrumentation::is_counter;
use ir_core::{DllStorage, FunctionId, GlobalId, GlobalKind, GlobalRef, Linkage, Module, Visibility};

use super::plan::ImportPlanner;
use super::source_index::is_export;
use crate::error::CloneError;
use crate::module::constructors::Constructors;
use crate::module::mover::Action;
use crate::module::resolution::is_symbol;
use crate::module::usage::Usage;

/// Whether a program has one of this global, however many of its modules define it.
pub(super) fn is_one_symbol(global: GlobalRef<'_>) -> bool {
    let stays_in_its_library =
        global.visibility != Visibility::Default || global.dll_storage == Some(DllStorage::Export);
    is_symbol(global) && (global.linkage != Linkage::External || !stays_in_its_library)
}

/// Whether a copy of this global could be told from the original.
fn may_have_state(global: GlobalRef<'_>) -> bool {
    let is_data = global.kind() == GlobalKind::Variable && global.linkage != Linkage::Appending;
    is_data && (!global.constant || global.unnamed_addr.is_none() && !is_one_symbol(global))
}

/// One search for users that are left behind. What it has been through leads to none.
#[derive(Default)]
struct UserSearch {
    /// Each global, with whether the variable's address may outlive a call of it.
    visited: HashSet<(GlobalId, bool)>,
    /// The code whose variables have been searched from.
    structor_code: HashSet<GlobalId>,
}

impl ImportPlanner<'_, '_> {
    /// Whether this plan or an earlier one copies a definition.
    pub(super) fn is_copied(&self, global: GlobalId) -> bool {
        matches!(self.plan.actions.get(&global), Some(Action::Define(_)))
            || self.cloner.known.defined.contains(&global) && self.imported(global).is_some()
    }

    /// The destination's global with the same symbol.
    pub(super) fn twin(&self, global: GlobalRef<'_>) -> Option<GlobalRef<'_>> {
        let twin = self.module.global(self.module.find_global(global.name())?);
        (is_symbol(global) && is_symbol(twin)).then_some(twin)
    }

    /// Whether the destination is to have a definition, or has its code in a function that stands for it.
    fn has_moved(&self, global: GlobalRef<'_>) -> bool {
        let host = self.plan.host.map(FunctionId::global);
        let is_hosted = self.plan.hosted == Some(global.id());
        self.is_copied(global.id()) || is_hosted && self.twin(global).is_none_or(|twin| Some(twin.id()) == host)
    }

    /// Whether a program may link the source too, because an exported function is left, or another export that the
    /// destination names.
    pub(super) fn is_source_needed(&self) -> bool {
        let source = self.source();
        // Imports in the order of the module leave its last functions longest.
        self.index.exports(source).iter().rev().map(|&id| source.global(id)).any(|export| {
            let is_named = || self.plan.actions.contains_key(&export.id()) || self.twin(export).is_some();
            let is_code = source.aliasee_object(export.id()).is_none_or(|it| it.kind() != GlobalKind::Variable);
            !self.has_moved(export) && (is_code || is_named())
        })
    }

    /// Refuses a plan that parts code from a variable that it shares.
    pub(super) fn check_variables(&self) -> Result<(), CloneError> {
        let source = self.source();
        let planned = self.plan.order.iter().map(|&id| source.global(id));
        let has_second = |&global: &GlobalRef<'_>| {
            may_have_state(global)
                && !is_one_symbol(global)
                && !is_counter(&global.name())
                && self.is_copied(global.id())
        };
        let variables: Vec<_> = planned.filter(has_second).collect();
        if variables.is_empty() || !self.is_source_needed() {
            return Ok(());
        }
        let constructors = self.index.constructors(source);
        let mut search = UserSearch::default();
        for variable in variables {
            let matters = constructors.graph.is_written(variable) || constructors.graph.is_sentinel(variable);
            if !matters || self.is_scratch(constructors, variable) {
                continue;
            }
            let Some((user, structor)) = self.user_left_behind(constructors, variable.id(), &mut search) else {
                continue;
            };
            let name = variable.name().to_string();
            let Some(structor) = structor else { return Err(CloneError::SharedVariable { name, user }) };
            let function = source.global(structor).name().to_string();
            return Err(CloneError::Constructor { name, function, effect: format!("also sets a variable of {user}") });
        }
        Ok(())
    }

    /// Whether only constructors use the copy of a variable, and hand it to nothing. At `-O2`, one constructor sets
    /// all the variables of a file.
    fn is_scratch(&self, constructors: &Constructors, variable: GlobalRef<'_>) -> bool {
        let users = constructors.graph.users(variable.id()).iter();
        let mut moved =
            users.filter(|&&(user, _)| self.has_moved(self.source().global(user)) || self.plan.hosted == Some(user));
        let is_private_use = |&(user, usage): &(GlobalId, Usage)| {
            let is_only_a_structor =
                constructors.graph.users(user).is_empty() && !is_symbol(self.source().global(user));
            usage < Usage::Escape && is_only_a_structor && !constructors.positions(user).is_empty()
        };
        moved.clone().next().is_some() && moved.all(is_private_use) && !self.plan.roots.contains(&variable.id())
    }

    /// What a message calls something that is left behind and leads to the variable, and the structor that may have
    /// given it the address, if that is its only way.
    fn user_left_behind(
        &self,
        constructors: &Constructors,
        variable: GlobalId,
        search: &mut UserSearch,
    ) -> Option<(String, Option<GlobalId>)> {
        let source = self.source();
        let graph = &constructors.graph;
        let mut pending = vec![(variable, false, None)];
        let mut holders = Vec::new();
        while let Some((id, escapes, structor)) = pending.pop().or_else(|| holders.pop()) {
            if !search.visited.insert((id, escapes)) {
                continue;
            }
            let global = source.global(id);
            let structors = constructors.positions(id);
            let is_kept = graph.marked_used.contains(&id) && structors.is_empty();
            if !self.has_moved(global) && (is_export(source, global) || is_kept) {
                return Some((format!("@{}", global.name()), structor));
            }
            if graph.named_by_assembly.contains(&id) && !self.plan.takes_assembly {
                return Some(("the module's assembly".into(), structor));
            }
            // A constructor may leave the address in any variable that it writes.
            if escapes && structors.iter().any(|&position| !constructors.structors[position].is_its_own_key()) {
                let written = search.written_by(source, constructors, id).into_iter();
                holders.extend(written.map(|holder| (holder, true, structor.or(Some(id)))));
            }
            let is_variable = global.kind() == GlobalKind::Variable;
            let hands_on = |usage| if is_variable { usage == Usage::Escape } else { usage != Usage::Call };
            // Reversed, so that the message names the first user in the module.
            let users = graph.users(id).iter().rev();
            pending.extend(users.map(|&(user, usage)| (user, escapes || hands_on(usage), structor)));
        }
        None
    }
}

impl UserSearch {
    /// The variables that a structor may write, except through code that an earlier call has been through.
    fn written_by(&mut self, source: &Module, constructors: &Constructors, structor: GlobalId) -> Vec<GlobalId> {
        let mut written = Vec::new();
        let mut pending = vec![structor];
        while let Some(code) = pending.pop() {
            if !self.structor_code.insert(code) {
                continue;
            }
            for &(used, usage) in constructors.graph.uses(code) {
                let global = source.global(used);
                if global.kind() != GlobalKind::Variable {
                    pending.push(used);
                } else if usage >= Usage::Write && !global.constant && !global.is_declaration() {
                    written.push(used);
                }
            }
        }
        written
    }
}
