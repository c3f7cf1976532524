//! What the result needs of one input. Bodies are decoded as the search reaches them.

use std::ops::RangeInclusive;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::{ComdatMembers, Dependency, DependencyKind, Extent, ReferenceWalk};
use ir_core::spec::instrumentation::COVERAGE_MAPPING;
use ir_core::{
    ComdatKind, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, LlvmRelease, Module, Symbol, Type, Value,
};

use super::input::{Input, InputInfo, InputKind, OpenModule, verified};
use super::symbols::{SymbolId, SymbolTable};
use super::{LinkError, coverage};
use crate::error::CloneError;
use crate::module::resolution::is_symbol;
use crate::module::{compatible, debug_info, lists, scope, target};

/// What the selections of one wave of inputs share.
pub(super) struct Context<'c> {
    pub symbols: &'c SymbolTable,
    /// An empty module with the result's triple and data layout.
    pub target: &'c Module,
    /// The symbols of libraries that the earlier waves use.
    pub wanted: HashSet<SymbolId>,
    pub wave_start: usize,
    /// The releases to bring each input to. `None` if there is only one input.
    pub releases: Option<RangeInclusive<LlvmRelease>>,
    /// Whether to verify each input. Otherwise only one that is rewritten for a newer release is.
    pub verifies: bool,
}

/// A module, and what to take of it.
pub(super) struct Selection {
    pub info: InputInfo,
    pub module: Module,
    pub needed: Needed,
}

#[derive(Default)]
pub(super) struct Needed {
    /// By the index of a global.
    roles: Vec<Role>,
    /// Each appending list, with the indices of the entries that are kept.
    pub entries: Vec<(GlobalId, Vec<u64>)>,
    /// The globals that assembly or an attribute knows by name. If both do, the kind is `Attribute`.
    pub named_in_text: HashMap<GlobalId, DependencyKind>,
}

/// What one global of an input is to the result.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    /// `None` for a local, even if it looks like a declaration now since its body was not decoded.
    pub symbol: Option<SymbolId>,
    /// Whether it is a local definition, or the winner of its symbol.
    stands: bool,
    /// Whether needed code names it, whichever definition stands for it.
    pub is_used: bool,
    pub is_copied: bool,
    /// Whether it has lost its symbol and is copied as a local: an alias means the very code or data of its own module,
    /// and a `nodeduplicate` comdat keeps all its contents.
    pub is_shadowed: bool,
    /// Whether it was used, and whether it was copied or shadowed, before the search took up the tentative roots.
    pub is_surely_used: bool,
    pub is_surely_copied: bool,
    /// Whether it has debug info and a call with no location, which needs one if another input defines the callee.
    pub has_unlocated_call: bool,
}

impl Role {
    fn is_moved(self) -> bool {
        self.is_used || self.is_copied || self.is_shadowed
    }
}

impl Needed {
    /// `None` for an intrinsic that an upgrade has declared since the search.
    pub fn role(&self, global: GlobalId) -> Option<Role> {
        self.roles.get(global.index()).copied()
    }

    /// An upgrade leaves the old forms of intrinsics declared.
    fn forget_unused_intrinsics(&mut self, module: &Module) {
        for unused in module.functions().filter(|it| it.is_intrinsic() && module.global_uses(it.id()).is_empty()) {
            if let Some(role) = self.roles.get_mut(unused.id().global().index()) {
                role.is_surely_used = false;
            }
        }
    }
}

pub(super) fn select(Input { info, source }: Input<'_>, context: &Context<'_>) -> Result<Selection, LinkError> {
    source.open(&info, &|mut open: Box<dyn OpenModule + '_>| {
        let mut search = Search::new(&info, context, &*open)?;
        search.add_roots(&*open)?;
        search.run(&mut *open)?;
        for role in &mut search.needed.roles {
            role.is_surely_used = role.is_used;
            role.is_surely_copied = role.is_copied || role.is_shadowed;
        }
        std::mem::take(&mut search.tentative).into_iter().for_each(|root| search.keep(root));
        search.run(&mut *open)?;
        let is_verified = open.is_verified();
        let mut module = open.finish(&info)?;
        let newer = context.releases.as_ref().map(|releases| *releases.start());
        let newer = newer.filter(|newer| module.llvm_releases().end() < newer);
        if !is_verified && (context.verifies || newer.is_some() || !can_move_unverified(&module)) {
            module = verified(&info.name, module)?;
        }
        let mut needed = search.needed;
        if let Some(releases) = context.releases.clone().filter(|releases| *releases != module.llvm_releases()) {
            module.upgrade_to(releases);
        }
        if let Some(newer) = newer {
            module
                .check_llvm_release(newer)
                .map_err(|reason| LinkError::TooOld { input: info.name.clone(), reason })?;
            needed.forget_unused_intrinsics(&module);
        }
        let is_moved = |&global: &GlobalId| needed.role(global).is_some_and(Role::is_moved);
        let moved = module.globals().map(GlobalRef::id).filter(is_moved);
        target::check_code(&module, moved.clone(), context.target)
            .map_err(|reason| LinkError::clash(&info.name, reason))?;
        // These searches of the bodies are made here, on many threads and while the bodies are in the cache.
        let functions: Vec<_> = moved.filter_map(|global| module.as_function(global)).collect();
        scope::drop_nocallback(&mut module, &functions);
        for id in functions {
            needed.roles[id.global().index()].has_unlocated_call = debug_info::has_unlocated_call(module.function(id));
        }
        Ok(Selection { info: info.clone(), module, needed })
    })
}

/// The few rules that the mover relies on. It copies what breaks any other, and so the result breaks that too.
fn can_move_unverified(module: &Module) -> bool {
    module.globals().all(|global| {
        let is_variable = global.kind() == GlobalKind::Variable;
        let initializer = global.operand(GlobalOperand::Target).filter(|_| is_variable);
        let is_array = initializer.is_some() && matches!(module.ty(global.value_type()), Type::Array { .. });
        initializer.is_none_or(|value| module.type_of(value) == global.value_type())
            && (is_array || global.linkage != Linkage::Appending)
    })
}

struct Search<'s> {
    info: &'s InputInfo,
    context: &'s Context<'s>,
    needed: Needed,
    /// The globals whose edges are still to be followed.
    pending: Vec<GlobalId>,
    /// The winners that another input may need.
    tentative: Vec<GlobalId>,
    walk: ReferenceWalk,
    members: ComdatMembers,
    reached_comdats: HashSet<Symbol>,
}

impl<'s> Search<'s> {
    fn new(info: &'s InputInfo, context: &'s Context<'s>, input: &dyn OpenModule) -> Result<Self, LinkError> {
        let module = input.module();
        let count = module.globals().map(|global| global.id().index() + 1).max().unwrap_or(0);
        let mut roles = vec![Role::default(); count];
        for global in module.globals() {
            let role = &mut roles[global.id().index()];
            role.stands = input.defines(global.id());
            if is_symbol(global) {
                let changed = || LinkError::unreadable(&info.name, "it changed during the link");
                let symbol = context.symbols.find(global.name()).ok_or_else(changed)?;
                role.symbol = Some(symbol);
                role.stands &= context.symbols.entry(symbol).is_won_by(info.position);
            }
        }
        Ok(Self {
            info,
            context,
            needed: Needed { roles, ..Needed::default() },
            pending: Vec::new(),
            tentative: Vec::new(),
            walk: ReferenceWalk::with_metadata(),
            members: ComdatMembers::new(module),
            reached_comdats: HashSet::new(),
        })
    }

    fn run(&mut self, input: &mut dyn OpenModule) -> Result<(), LinkError> {
        while !self.pending.is_empty() {
            let reached = std::mem::take(&mut self.pending);
            input.load(self.info, &reached)?;
            reached.into_iter().try_for_each(|global| self.follow(input, global))?;
        }
        Ok(())
    }

    fn role(&mut self, global: GlobalId) -> &mut Role {
        &mut self.needed.roles[global.index()]
    }

    /// Copies a definition, unless another input's stands for it.
    fn keep(&mut self, global: GlobalId) {
        let role = self.role(global);
        if role.stands && !std::mem::replace(&mut role.is_copied, true) {
            self.pending.push(global);
        }
    }

    /// Notes that needed code names a global.
    fn mark_used(&mut self, input: &dyn OpenModule, global: GlobalId) {
        if std::mem::replace(&mut self.role(global).is_used, true) {
            return;
        }
        self.keep(global);
        // The attributes of a declaration that stays one may name functions too.
        let symbol = self.role(global).symbol;
        if !input.defines(global) && symbol.is_none_or(|symbol| self.context.symbols.entry(symbol).winner.is_none()) {
            self.pending.push(global);
        }
    }

    /// Keeps this very definition, even if another input's definition has won its symbol.
    fn keep_own(&mut self, input: &dyn OpenModule, global: GlobalId) {
        if self.role(global).stands || !input.defines(global) {
            self.mark_used(input, global);
        } else if !std::mem::replace(&mut self.role(global).is_shadowed, true) {
            self.pending.push(global);
        }
    }

    fn add_roots(&mut self, input: &dyn OpenModule) -> Result<(), LinkError> {
        let module = input.module();
        let is_whole = self.info.kind == InputKind::Whole;
        let has_coverage = coverage::is_pending(module);
        if has_coverage && !is_whole {
            let reason = "coverage that is not lowered yet needs all of its module";
            return Err(self.refusal(CloneError::SymbolClash { name: COVERAGE_MAPPING.into(), reason }));
        }
        let mut lists = Vec::new();
        for global in module.globals().filter(|global| input.defines(global.id())) {
            let id = global.id();
            if global.linkage == Linkage::Appending && !lists::is_too_long_to_spell(module, id) {
                // It is not copied: its entries are.
                self.role(id).stands = false;
                lists.push(id);
            } else if has_coverage && coverage::holds_names(module, global)
                || is_whole && global.name().is_empty() && !global.linkage.is_discardable()
            {
                self.mark_used(input, id);
            } else if let Some(symbol) = self.role(id).symbol {
                self.add_symbol(module, id, symbol);
            }
        }
        lists.into_iter().try_for_each(|list| self.add_list(input, list))?;
        let mut edges = ReferenceWalk::new().module_assembly(module);
        if is_whole {
            edges.extend(ReferenceWalk::with_metadata().named_metadata(module));
        }
        self.add_edges(input, None, edges)
    }

    fn add_symbol(&mut self, module: &Module, global: GlobalId, symbol: SymbolId) {
        let &Context { symbols, ref wanted, wave_start, .. } = self.context;
        let entry = symbols.entry(symbol);
        let linkage = module.global(global).linkage;
        if entry.exported_as.is_some() || linkage == Linkage::Appending {
            self.keep(global);
            // The rest of its comdat stays, even if this definition has lost to one outside it.
            if !self.role(global).stands && !linkage.is_discardable() {
                self.keep_comdat(module, global);
            }
        } else if entry.is_used_by_assembly {
            self.keep(global);
        } else if wanted.contains(&symbol) || entry.is_mentioned_from(wave_start, self.info.position) {
            self.tentative.push(global);
        }
    }

    /// Whether a global is in a comdat that has lost to another input's.
    fn is_discarded(&self, module: &Module, global: GlobalId) -> bool {
        let Some(name) = module.aliasee_object(global).and_then(|object| object.comdat) else { return false };
        let symbols = self.context.symbols;
        symbols.find(module.symbol(name)).is_some_and(|comdat| !symbols.entry(comdat).keeps_comdat(self.info.position))
            && compatible::private_leader(module, name).is_none()
    }

    fn add_list(&mut self, input: &dyn OpenModule, list: GlobalId) -> Result<(), LinkError> {
        let module = input.module();
        let global = module.global(list);
        let entries = lists::entries(module, list);
        let is_structor = lists::is_one_of(global, lists::STRUCTORS);
        let is_used_list = lists::is_one_of(global, lists::USED);
        let is_dropped = |entry: Value| {
            let Some(key) = lists::key(module, entry).filter(|_| is_structor || is_used_list) else { return false };
            let role = self.needed.roles[key.index()];
            // What is private to a comdat goes with it. A constructor of another input's data would run twice.
            if role.symbol.is_none() { self.is_discarded(module, key) } else { is_structor && !role.stands }
        };
        let is_kept = |&index: &u64| !entries.get(index as usize).is_some_and(|&entry| is_dropped(entry));
        let indices: Vec<u64> = (0..lists::len(module, list)).filter(is_kept).collect();
        let whole = global.operand(GlobalOperand::Target).filter(|_| entries.is_empty());
        let kept = indices.iter().filter_map(|&index| entries.get(index as usize).copied()).chain(whole);
        let edges = kept.flat_map(|entry| self.walk.constant(module, entry)).collect();
        self.needed.entries.push((list, indices));
        self.add_edges(input, None, edges)
    }

    fn follow(&mut self, input: &dyn OpenModule, global: GlobalId) -> Result<(), LinkError> {
        let module = input.module();
        self.keep_comdat(module, global);
        // A shadowed function may use its own blocks where no other global may, so those edges must not count as seen.
        let edges = if self.role(global).is_shadowed {
            ReferenceWalk::with_metadata().global(module, global, Extent::Whole)
        } else {
            self.walk.global(module, global, Extent::Whole)
        };
        self.add_edges(input, Some(global), edges)
    }

    /// Keeps the members of a global's comdat, if this input's comdat is the winning one.
    fn keep_comdat(&mut self, module: &Module, global: GlobalId) {
        let Some(name) = module.global(global).comdat else { return };
        if !self.reached_comdats.insert(name) || self.is_discarded(module, global) {
            return;
        }
        let keeps_duplicates = module.comdat(name) == Some(ComdatKind::NoDeduplicate);
        for member in self.members.of(name).to_vec() {
            let role = self.role(member);
            if role.stands {
                self.keep(member);
            } else if keeps_duplicates
                && module.global(member).kind() == GlobalKind::Variable
                && !std::mem::replace(&mut role.is_shadowed, true)
            {
                self.pending.push(member);
            }
        }
    }

    fn add_edges(
        &mut self,
        input: &dyn OpenModule,
        user: Option<GlobalId>,
        edges: Vec<Dependency>,
    ) -> Result<(), LinkError> {
        use DependencyKind::*;
        for Dependency { global, kind } in edges {
            match kind {
                Address | Definition | Metadata => self.mark_used(input, global),
                Aliasee => self.keep_own(input, global),
                Body if self.role(global).stands => self.mark_used(input, global),
                Body if user == Some(global) => {}
                Body => {
                    let reason = "its blocks or its frame are used, and another module's definition takes its place";
                    return Err(self.refusal(compatible::clash(input.module().global(global).name(), reason)));
                }
                Assembly | Attribute => {
                    let named_in_text = self.needed.named_in_text.entry(global).or_insert(kind);
                    if kind == Attribute {
                        *named_in_text = kind;
                    }
                    self.mark_used(input, global);
                }
            }
        }
        Ok(())
    }

    fn refusal(&self, reason: CloneError) -> LinkError {
        LinkError::clash(&self.info.name, reason)
    }
}
