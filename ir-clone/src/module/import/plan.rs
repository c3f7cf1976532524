//! Deciding what becomes of each global that a copy needs, before anything changes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::{Dependency, DependencyKind, Extent, ReferenceWalk};
use ir_core::{FunctionId, GlobalId, GlobalKind, GlobalRef, Linkage, Module, Symbol, Value};

use super::source_index::SourceIndex;
use super::structors::StructorPlan;
use super::tables::BlockTables;
use crate::check;
use crate::error::CloneError;
use crate::map::{Cloner, GlobalPolicy, Memo};
use crate::module::compatible::{self, clash};
use crate::module::mover::Action;
use crate::module::resolution::is_symbol;
use crate::module::{debug_info, flags, lists, resolution, target};

/// What the copied code needs of a global, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// A declaration will do.
    Address,
    /// Any definition in the destination will do.
    Definition,
    /// Only a copy of the source's definition will do.
    Copy,
}

#[derive(Default)]
pub(super) struct ImportPlan {
    /// The keys of `actions`, in the order of their discovery.
    pub order: Vec<GlobalId>,
    pub actions: HashMap<GlobalId, Action>,
    /// The comdats that are copied, each with all its members.
    pub comdats: HashSet<Symbol>,
    /// The source's appending lists that join the destination's, with the indices of the entries that come.
    pub entries: BTreeMap<GlobalId, BTreeSet<u64>>,
    /// The lists among `entries` that were asked for whole.
    pub joined: Vec<GlobalId>,
    /// The variables that hold addresses of the copied function's blocks. Each copy has its own.
    pub tables: Vec<GlobalId>,
    pub flags: Vec<flags::FlagChange>,
    /// The function that the caller copies into.
    pub host: Option<FunctionId>,
    /// The function that the caller copies into it.
    pub hosted: Option<GlobalId>,
    /// The globals that were asked for.
    pub roots: HashSet<GlobalId>,
    pub structors: StructorPlan,
    pub takes_assembly: bool,
}

pub(super) struct ImportPlanner<'p, 'a> {
    /// The destination, which only the hooks change during planning.
    pub module: &'p mut Module,
    pub cloner: &'p mut Cloner<'a>,
    memo: &'p mut Memo,
    pub index: Arc<SourceIndex>,
    pub pending: VecDeque<(GlobalId, Need)>,
    pub plan: ImportPlan,
}

impl<'p, 'a> ImportPlanner<'p, 'a> {
    pub fn new(module: &'p mut Module, cloner: &'p mut Cloner<'a>, memo: &'p mut Memo) -> Result<Self, CloneError> {
        let mut plan = ImportPlan::default();
        if let Some(foreign) = cloner.foreign
            && !cloner.known.has_flags
        {
            target::check_triples(foreign, module)?;
            if module.data_layout.is_empty() && !foreign.data_layout.is_empty() {
                // The destination is to take the source's layout, so its own code must fit that.
                target::check_code(module, module.globals().map(GlobalRef::id), foreign)?;
            }
            debug_info::check_formats(foreign, module)?;
            plan.flags = flags::plan(foreign, module, flags::Portion::Part)?;
        }
        let index = SourceIndex::of(cloner);
        Ok(Self { module, cloner, memo, index, pending: VecDeque::new(), plan })
    }

    pub fn source(&self) -> &Module {
        self.cloner.source(self.module)
    }

    /// Plans for copies of these definitions as they are.
    pub fn for_globals(mut self, globals: &[GlobalId]) -> Result<ImportPlan, CloneError> {
        self.plan.roots.extend(globals);
        for &global in globals {
            match self.cloner.foreign.filter(|foreign| self.joins(foreign.global(global))) {
                Some(foreign) => self.join(foreign, global)?,
                None => self.pending.push_back((global, Need::Copy)),
            }
        }
        self.finish()
    }

    /// Whether a source global is an appending list that joins the destination's list of that name.
    fn joins(&self, global: GlobalRef<'_>) -> bool {
        let twin = self.module.find_global(global.name()).map(|twin| self.module.global(twin));
        global.linkage == Linkage::Appending
            && (twin.is_some_and(|twin| twin.linkage == Linkage::Appending)
                || lists::is_one_of(global, lists::USED)
                || lists::is_one_of(global, lists::STRUCTORS))
    }

    /// Plans for all the entries of a list.
    fn join(&mut self, source: &Module, list: GlobalId) -> Result<(), CloneError> {
        compatible::check_lists(source, list, self.module)?;
        self.plan.joined.push(list);
        let indices = self.plan.entries.entry(list).or_default();
        if self.cloner.known.defined.contains(&list) && self.module.find_global(source.global(list).name()).is_some() {
            return Ok(());
        }
        let entries = lists::entries(source, list);
        let has_keys = lists::is_one_of(source.global(list), lists::STRUCTORS);
        let mut walk = ReferenceWalk::new();
        let mut edges = Vec::new();
        for index in 0..lists::len(source, list) {
            let entry = entries.get(index as usize).copied();
            // A constructor with associated data comes only if that data is copied.
            // Otherwise it would run twice, or never.
            if let Some(key) = entry.filter(|_| has_keys).and_then(|entry| lists::key(source, entry)) {
                edges.push(Dependency { global: key, kind: DependencyKind::Address });
            } else {
                indices.insert(index);
                edges.extend(entry.into_iter().flat_map(|entry| walk.constant(source, entry)));
            }
        }
        let needs = self.needs(edges)?;
        self.pending.extend(needs);
        Ok(())
    }

    /// Plans for what the caller needs to copy a function into `host`.
    pub fn for_code(
        mut self,
        function: FunctionId,
        host: FunctionId,
        extent: Extent<'_>,
    ) -> Result<ImportPlan, CloneError> {
        self.plan.host = Some(host);
        self.plan.hosted = Some(function.global());
        let mut tables = HashSet::new();
        if let (Some(foreign), Extent::Whole) = (self.cloner.foreign, extent) {
            compatible::check_instructions(foreign.function(function), self.module)?;
            check::can_leave_its_symbol(foreign.function(function))?;
            let own = BlockTables::of(foreign.function(function));
            if own.escape {
                return Err(CloneError::BlockAddressEscapes);
            }
            tables = own.variables;
        }
        // Whether the caller maps the addresses of the function's blocks, or has done so.
        let has_addresses =
            extent == Extent::Whole || extent == Extent::Header && !self.module.function(host).is_declaration();
        let all_tables = tables.clone();
        let mut holders = vec![function.global()];
        while let Some(holder) = holders.pop() {
            for (global, need) in self.needs(ReferenceWalk::new().global(self.source(), holder, extent))? {
                let is_own_address = has_addresses && (global, need) == (function.global(), Need::Copy);
                if tables.remove(&global) && !self.is_supplied(global) {
                    self.plan.tables.push(global);
                    holders.push(global);
                } else if !is_own_address && !all_tables.contains(&global) {
                    self.pending.push_back((global, need));
                }
            }
        }
        self.finish()
    }

    fn finish(mut self) -> Result<ImportPlan, CloneError> {
        let mut decided = self.follow_references()?;
        let Some(source) = self.cloner.foreign else { return Ok(self.plan) };
        decided.extend(self.plan.hosted);
        while !decided.is_empty() {
            self.follow_structors(source, &decided)?;
            self.follow_assembly(source, &decided)?;
            self.follow_counters(source, &decided);
            decided = self.follow_references()?;
        }
        let moved = self.plan.order.iter().chain(&self.plan.tables).chain(&self.plan.hosted);
        target::check_code(source, moved.copied(), self.module)?;
        self.check_symbol_versions(source)?;
        if !self.cloner.copies_state {
            self.check_structors()?;
            self.check_variables()?;
        }
        Ok(self.plan)
    }

    /// Decides on all that is pending, and on what that refers to. Returns those globals.
    fn follow_references(&mut self) -> Result<Vec<GlobalId>, CloneError> {
        let mut globals = Vec::new();
        while let Some((global, need)) = self.pending.pop_front() {
            let earlier = self.plan.actions.get(&global).copied();
            if earlier.is_some() && need == Need::Address || matches!(earlier, Some(Action::Define(_))) {
                continue;
            }
            let Some(decided) = self.decide(global, need)? else { continue };
            if self.plan.actions.insert(global, decided).is_none() {
                self.plan.order.push(global);
            }
            globals.push(global);
            match decided {
                Action::Define(_) => self.follow_definition(global)?,
                Action::Forward => {
                    let needs = self.needs(ReferenceWalk::new().global(self.source(), global, Extent::Whole))?;
                    self.pending.extend(needs.into_iter().map(|(base, _)| (base, Need::Address)));
                }
                Action::Use(_) | Action::Name(_) | Action::Declare | Action::DeclareIfNamed | Action::Shadow => {}
            }
        }
        Ok(globals)
    }

    /// What the destination needs of the globals behind these edges.
    pub fn needs(&self, edges: Vec<Dependency>) -> Result<Vec<(GlobalId, Need)>, CloneError> {
        use DependencyKind::*;
        let mut needs = Vec::with_capacity(edges.len());
        for Dependency { global, kind } in edges {
            let need = match (kind, self.cloner.foreign) {
                // Within one module, a body or a name goes on meaning the original.
                (Metadata, _) | (Body | Assembly | Attribute, None) => continue,
                (Address, _) | (Definition | Aliasee, None) => Need::Address,
                (Definition | Aliasee, Some(_)) => Need::Definition,
                (Body, Some(_)) => Need::Copy,
                (Assembly | Attribute, Some(foreign)) => {
                    let named = foreign.global(global);
                    let holder = self.module.find_global(named.name());
                    if named.linkage.is_local() && holder.is_some() && holder != self.imported(global) {
                        return Err(compatible::taken_name(named.name(), kind));
                    }
                    Need::Address
                }
            };
            needs.push((global, need));
        }
        Ok(needs)
    }

    /// What an earlier copy made of a global, unless that was erased since.
    pub fn imported(&self, global: GlobalId) -> Option<GlobalId> {
        let new = self.cloner.known.imported.constants.get(&Value::from(global))?.as_global()?;
        self.module.has_global(new).then_some(new)
    }

    /// Whether the map or a hook has something for a global.
    fn is_supplied(&mut self, global: GlobalId) -> bool {
        let global = Value::from(global);
        if !self.memo.constants.contains_key(&global) {
            let supplied = self.cloner.hooks.as_mut().and_then(|hooks| hooks.materialize(self.module, global));
            self.memo.constants.extend(supplied.map(|supplied| (global, supplied)));
        }
        self.memo.constants.contains_key(&global)
    }

    pub fn policy_copies(&self, global: GlobalRef<'_>) -> bool {
        match self.cloner.globals {
            _ if global.is_declaration() => false,
            GlobalPolicy::Share => false,
            GlobalPolicy::CopyLocal => {
                !is_symbol(global) || global.linkage.is_discardable() && self.cloner.foreign.is_some()
            }
            GlobalPolicy::CopyAll => global.linkage != Linkage::Appending,
        }
    }

    /// `None` where the plan has nothing to do.
    fn decide(&mut self, id: GlobalId, need: Need) -> Result<Option<Action>, CloneError> {
        let imported = self.imported(id);
        if imported.is_none() {
            self.cloner.known.defined.remove(&id);
        }
        if need < Need::Copy && self.is_supplied(id) {
            let supplied = self.module.base_global(self.memo.constants[&Value::from(id)]);
            let is_defined = supplied.is_some_and(|new| !self.module.global(new).is_declaration());
            if need == Need::Definition && !is_defined && !self.source().global(id).is_declaration() {
                return Err(clash(self.source().global(id).name(), "it must be defined, and the map's value is not"));
            }
            return Ok(None);
        }
        if let Some(new) = imported.filter(|_| self.cloner.known.defined.contains(&id)) {
            return Ok(Some(Action::Use(new)));
        }
        let module = &*self.module;
        let source = self.cloner.source(module);
        let global = source.global(id);
        let is_copied = self.policy_copies(global) || need > Need::Address && !global.is_declaration();
        if self.cloner.foreign.is_none() {
            return Ok((is_copied || need == Need::Copy).then_some(Action::Define(None)));
        }
        let mut twin = imported;
        if let Some(namesake) = module.find_global(global.name()).filter(|_| twin.is_none() && is_symbol(global)) {
            if is_symbol(module.global(namesake)) {
                compatible::check_same_symbol((source, global), (module, module.global(namesake)))?;
                compatible::check_same_kind((source, global), (module, module.global(namesake)))?;
                twin = Some(namesake);
            } else if self
                .cloner
                .known
                .pinned
                .get_or_insert_with(|| compatible::pinned_names(module))
                .contains(&namesake)
            {
                return Err(clash(global.name(), "the destination has a local of that name, which it must keep"));
            }
        }
        Ok(Some(match twin.map(|twin| module.global(twin)) {
            Some(twin) if !twin.is_declaration() || self.plan.host.is_some_and(|host| host.global() == twin.id()) => {
                let is_for_the_linker = twin.linkage != Linkage::AvailableExternally;
                if need == Need::Copy || need == Need::Definition && !is_for_the_linker {
                    return Err(CloneError::AlreadyDefined(global.name().to_string()));
                }
                let is_host = self.plan.host.is_some_and(|host| host.global() == twin.id());
                // Two common symbols compete by size, even if the policy copies neither.
                let competes = is_copied || (global.linkage, twin.linkage) == (Linkage::Common, Linkage::Common);
                if competes && !is_host && resolution::source_wins((source, global), (module, twin)) {
                    Action::Define(Some(twin.id()))
                } else {
                    Action::Use(twin.id())
                }
            }
            _ if is_copied && need == Need::Address && self.has_uncopied_aliasee(global) => Action::Forward,
            _ if is_copied => Action::Define(twin),
            Some(twin) => Action::Use(twin.id()),
            None => Action::Declare,
        }))
    }

    fn has_uncopied_aliasee(&self, global: GlobalRef<'_>) -> bool {
        self.source().aliasee(global.id()).is_some_and(|base| {
            !self.policy_copies(base)
                || base.kind() == GlobalKind::Alias && self.cloner.globals != GlobalPolicy::CopyAll
        })
    }

    /// Plans for what a copied definition refers to, and for what goes along with it.
    fn follow_definition(&mut self, id: GlobalId) -> Result<(), CloneError> {
        let source = self.cloner.source(self.module);
        let source_index = Arc::clone(&self.index);
        let global = source.global(id);
        match (global.as_function(), self.cloner.foreign) {
            (Some(function), Some(_)) => compatible::check_instructions(source.function(function), self.module)?,
            (Some(function), None) => check::can_duplicate(source.function(function))?,
            (None, _) => {}
        }
        let mut walk = ReferenceWalk::new();
        let mut edges = walk.global(source, id, Extent::Whole);
        for &(list, index) in source_index.entries.get(&id).into_iter().flatten() {
            compatible::check_lists(source, list, self.module)?;
            edges.extend(walk.constant(source, lists::entries(source, list)[index as usize]));
            self.plan.entries.entry(list).or_default().insert(index);
        }
        let needs = self.needs(edges)?;
        self.pending.extend(needs);
        if let (Some(function), Some(foreign)) = (global.as_function(), self.cloner.foreign) {
            self.pending.extend(
                BlockTables::reached_by(foreign.function(function)).into_iter().map(|table| (table, Need::Copy)),
            );
        }

        // The linker keeps one whole comdat of a name. If the destination has a comdat of this name, that one wins.
        let is_present = |name| self.module.find_symbol(name).is_some_and(|name| self.module.comdat(name).is_some());
        let comdat = global.comdat.filter(|&comdat| !is_present(source.symbol(comdat)));
        let key = comdat.and_then(|comdat| source.find_global(source.symbol(comdat))).map(|key| source.global(key));
        let key_is_renamed = key.is_some_and(|key| !is_symbol(key) && self.module.find_global(key.name()).is_some());
        if let Some(comdat) = comdat
            && !key_is_renamed
            && self.plan.comdats.insert(comdat)
        {
            self.pending.extend(source_index.comdats.of(comdat).iter().map(|&member| (member, Need::Definition)));
        }
        Ok(())
    }
}
