//! Turning each input's selection into a move, and finishing the result.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::DependencyKind;
use ir_core::spec::instrumentation::COVERAGE_NAMES;
use ir_core::spec::intrinsics::{is_of_debug_info, is_reserved};
use ir_core::{FunctionId, GlobalId, GlobalRef, Linkage, MdId, Module, Symbol};

use super::forecast::Forecast;
use super::input::InputKind;
use super::selection::{Role, Selection};
use super::sweep::Sweep;
use super::symbols::{SymbolId, SymbolTable};
use super::{LinkError, LinkWarning, Linked, coverage, sweep};
use crate::error::CloneError;
use crate::map::{Cloner, DestinationIndex, OdrTypes};
use crate::module::assembly::AssemblerState;
use crate::module::mover::{Action, Move, MovedGlobal, Mover, Naming, fresh_name};
use crate::module::resolution::is_symbol;
use crate::module::scope::FunctionDefaults;
use crate::module::{compatible, debug_info, flags, lists};

/// Every `GlobalId` here is the result's.
pub(super) struct Joiner<'j> {
    linked: Linked,
    symbols: &'j SymbolTable,
    mover: Mover,
    forecast: Forecast,
    assembler: AssemblerState,
    destination: DestinationIndex,
    /// The first appending list of each name, without its entries, for later ones to be checked against.
    list_shapes: Module,
    /// The globals that were found for symbols, which spares hashing their names again. One may have been replaced since.
    twins: HashMap<SymbolId, GlobalId>,
    /// The locals that have more than a plain claim on the names that they have.
    claims: HashMap<GlobalId, Claim>,
    /// In the order of the inputs, and within one input in its own.
    definitions: Vec<GlobalId>,
    sweep: Sweep,
    /// The functions in which a call may lack a location that it needs.
    unlocated: Vec<FunctionId>,
    /// The symbols of libraries that the inputs of this wave use.
    wanted: Vec<SymbolId>,
    /// Each input's list of the names that have coverage records and no code.
    coverage_names: Vec<GlobalId>,
}

/// How strongly a local claims its name, weakest first. A symbol's claim is stronger than any.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    #[default]
    Plain,
    /// Assembly has the name as a word, perhaps as a mnemonic; or the local's comdat has that name.
    Preferred,
    /// Assembly has the name as a word, and `llvm.used` or `llvm.compiler.used` lists the local.
    ByAssembly,
    ByAttribute,
}

impl Claim {
    fn refuse_to_yield(self, global: GlobalRef<'_>) -> Result<(), CloneError> {
        match self {
            Self::Plain | Self::Preferred => Ok(()),
            Self::ByAssembly => Err(compatible::taken_name(global.name(), DependencyKind::Assembly)),
            Self::ByAttribute => Err(compatible::taken_name(global.name(), DependencyKind::Attribute)),
        }
    }
}

impl<'j> Joiner<'j> {
    pub fn new(linked: Linked, symbols: &'j SymbolTable, input_bytes: u64) -> Self {
        Self {
            linked,
            symbols,
            mover: Mover::default(),
            forecast: Forecast::new(input_bytes),
            assembler: AssemblerState::default(),
            destination: DestinationIndex { structs: None, odr_types: Some(OdrTypes::default()) },
            list_shapes: Module::new(),
            twins: HashMap::new(),
            claims: HashMap::new(),
            definitions: Vec::new(),
            sweep: Sweep::default(),
            unlocated: Vec::new(),
            wanted: Vec::new(),
            coverage_names: Vec::new(),
        }
    }

    pub fn take_wanted(&mut self) -> Vec<SymbolId> {
        std::mem::take(&mut self.wanted)
    }

    pub fn join(&mut self, mut selection: Selection) -> Result<(), LinkError> {
        let entries = std::mem::take(&mut selection.needed.entries);
        let claims = claims_of(&selection);
        let planned =
            self.plan(&selection, &claims).map_err(|reason| LinkError::clash(&selection.info.name, reason))?;
        let planned = Move { entries, ..planned };
        let Selection { info, module: source, needed } = &selection;
        let module = &mut self.linked.module;
        for key in flags::differing_keys(module, &planned.flags) {
            let message = format!("its module flag \"{key}\" differs from that of an earlier input");
            self.linked.warnings.push(LinkWarning { input: info.name.clone(), message });
        }

        let mut cloner = Cloner::importing(source);
        cloner.known.destination = std::mem::take(&mut self.destination);
        cloner.known.leaves_units_unlisted = info.kind == InputKind::Whole && !debug_info::states_version(source);
        let copies = self.mover.run(module, &mut cloner, &planned);
        self.destination = std::mem::take(&mut cloner.known.destination);

        self.forecast.after_input(info.size, module);
        let functions: Vec<_> = copies.iter().filter_map(|&(_, new)| module.as_function(new)).collect();
        FunctionDefaults::of(source).spell_out(module, &functions);

        let has_coverage = coverage::is_pending(source);
        for (moved, new) in copies {
            let name = source.global(moved.old).name();
            self.definitions.push(new);
            let role = needed.role(moved.old).unwrap_or_default();
            if role.is_surely_copied {
                self.sweep.followed.insert(new);
            }
            self.unlocated.extend(module.as_function(new).filter(|_| role.has_unlocated_call));
            if let Some(&claim) = claims.get(&moved.old).filter(|_| module.global(new).name() == name) {
                self.claims.insert(new, claim);
            }
            if has_coverage && name == COVERAGE_NAMES {
                self.coverage_names.push(new);
            }
            // A duplicate in a `nodeduplicate` comdat stays as long as its symbol does, which no edge says.
            if moved.action == Action::Shadow && moved.keeps_comdat {
                module.global_mut(new).linkage = Linkage::Private;
                self.sweep.roots.push(new);
            }
        }
        let is_root = |&global: &GlobalId| needed.role(global).is_none_or(|role| role.is_surely_used);
        let roots = planned.globals.iter().map(|moved| moved.old).filter(is_root);
        self.sweep.roots.extend(roots.filter_map(|root| cloner.imported(root)));
        Ok(())
    }

    fn plan(&mut self, selection: &Selection, claims: &HashMap<GlobalId, Claim>) -> Result<Move, CloneError> {
        let Selection { module: source, needed, .. } = selection;
        let mut planned = Move::default();
        if !source.assembly.is_empty() {
            planned.takes_assembly = true;
            planned.directives = self.assembler.directives_before(source);
            self.assembler = AssemblerState::after(source);
        }
        for global in source.globals() {
            let old = global.id();
            let role = needed.role(old).unwrap_or(Role::default());
            if let Some(function) = global.as_function().filter(|_| role.is_copied || role.is_shadowed) {
                compatible::check_instructions(source.function(function), &self.linked.module)?;
            }
            if global.linkage == Linkage::Appending && !global.is_declaration() {
                self.check_list(source, global)?;
            }
            if role.symbol.is_some() || needed.role(old).is_none() {
                let action = self.symbol_action(selection, global, role)?;
                let naming = if is_named_after_struct(global) { Naming::Yield } else { Naming::Keep };
                let moved = |action| MovedGlobal { old, action, naming, keeps_comdat: true };
                planned.globals.extend(action.map(moved));
            } else if role.is_copied || role.is_used {
                let action = if role.is_copied { Action::Define(None) } else { Action::Declare };
                let naming = self.local_naming(selection, global, claims.get(&old).copied().unwrap_or_default())?;
                planned.globals.push(MovedGlobal { old, action, naming, keeps_comdat: true });
            }
            if role.is_shadowed {
                let kind = global.comdat.and_then(|name| source.comdat(name));
                let keeps_comdat = kind == Some(ir_core::ComdatKind::NoDeduplicate);
                let naming = if keeps_comdat { Naming::As(Vec::new()) } else { Naming::Yield };
                planned.globals.push(MovedGlobal { old, action: Action::Shadow, naming, keeps_comdat });
            }
        }
        planned.named_metadata = named_metadata(selection);
        planned.flags = flags::plan(source, &self.linked.module, flags::Portion::Whole)?;
        Ok(planned)
    }

    /// `None` if the result has nothing for the symbol, and never will.
    fn symbol_action(
        &mut self,
        Selection { info, module: source, .. }: &Selection,
        global: GlobalRef<'_>,
        role: Role,
    ) -> Result<Option<Action>, CloneError> {
        let module = &self.linked.module;
        let entry = role.symbol.map(|symbol| self.symbols.entry(symbol));
        let is_needed = role.is_used || role.is_copied;
        let known = role.symbol.filter(|_| !is_needed).and_then(|symbol| self.twins.get(&symbol).copied());
        let holder = known.or_else(|| module.find_global(global.name())).map(|holder| module.global(holder));
        let twin = holder.filter(|holder| !holder.linkage.is_local());
        if !is_needed {
            // Only debug info, an instruction's attachment or an upgrade can name it.
            let Some(twin) = twin else {
                let may_come = entry.is_some_and(|entry| entry.is_mentioned_from(info.position, info.position));
                let is_declared = holder.is_none() && (may_come || is_reserved(&global.name()));
                return Ok(is_declared.then_some(Action::DeclareIfNamed));
            };
            self.twins.extend(role.symbol.filter(|_| known.is_none()).map(|symbol| (symbol, twin.id())));
            return Ok((twin.addr_space() == global.addr_space()).then_some(Action::Name(twin.id())));
        }
        if entry.and_then(|entry| entry.winner).is_some_and(|winner| winner.kind == InputKind::Library) {
            self.wanted.extend(role.symbol);
        }
        match (twin, holder) {
            // LLVM renames such an intrinsic after its types when it reads it, so any name will do.
            (Some(twin), _)
                if is_named_after_struct(global)
                    && compatible::are_different_intrinsics((source, global), (module, twin)) =>
            {
                return Ok(Some(Action::Declare));
            }
            (Some(twin), _) => compatible::check_same_symbol((source, global), (module, twin))?,
            (None, Some(local)) => self.claims.remove(&local.id()).unwrap_or_default().refuse_to_yield(local)?,
            (None, None) => {}
        }
        let twin = twin.map(GlobalRef::id);
        Ok(Some(if role.is_copied { Action::Define(twin) } else { twin.map_or(Action::Declare, Action::Use) }))
    }

    fn check_list(&mut self, source: &Module, list: GlobalRef<'_>) -> Result<(), CloneError> {
        if self.list_shapes.find_global(list.name()).is_some() {
            return compatible::check_lists(source, list.id(), &self.list_shapes);
        }
        let mut shape = Move::default();
        if lists::is_too_long_to_spell(source, list.id()) {
            let action = Action::Define(None);
            shape.globals.push(MovedGlobal { old: list.id(), action, naming: Naming::Keep, keeps_comdat: false });
        } else {
            shape.entries.push((list.id(), Vec::new()));
        }
        let mut mover = Mover::default();
        mover.run(&mut self.list_shapes, &mut Cloner::importing(source), &shape);
        mover.finish(&mut self.list_shapes);
        Ok(())
    }

    fn local_naming(&mut self, input: &Selection, local: GlobalRef<'_>, claim: Claim) -> Result<Naming, CloneError> {
        let entry = self.symbols.has_assembly.then(|| self.symbols.find(local.name())).flatten();
        if entry.is_some_and(|id| self.symbols.entry(id).is_in_other_assembly(input.info.position)) {
            claim.refuse_to_yield(local)?;
            // No other input gives a local this name, and no assembly can know it.
            let stem = local.name().with_suffix(format!(".local.{}", input.info.position));
            let name = fresh_name(&mut self.linked.module, &Cloner::importing(&input.module), &stem);
            return Ok(Naming::As(name));
        }
        let module = &self.linked.module;
        let holder = module.find_global(local.name()).filter(|_| claim != Claim::Plain);
        let Some(holder) = holder.map(|holder| module.global(holder)) else { return Ok(Naming::Yield) };
        let other = self.claims.get(&holder.id()).copied().unwrap_or_default();
        if is_symbol(holder) || other >= claim {
            return claim.refuse_to_yield(local).map(|()| Naming::Yield);
        }
        self.claims.remove(&holder.id());
        other.refuse_to_yield(holder).map(|()| Naming::Keep)
    }

    pub fn finish(mut self) -> Linked {
        let module = &mut self.linked.module;
        // A declaration stands for the definition that replaces it.
        let replacements: HashMap<GlobalId, GlobalId> = self.mover.finish(module).into_iter().collect();
        self.sweep.roots.iter_mut().for_each(|root| *root = replacements.get(root).copied().unwrap_or(*root));
        self.sweep.erase_unreached(module);

        // Variables that share a section are laid out in this order.
        let mut previous = None;
        for &definition in self.definitions.iter().filter(|&&it| module.has_global(it)).collect::<Vec<_>>() {
            module.move_global_after(definition, previous.replace(definition));
        }
        settle_symbols(module, self.symbols);
        coverage::merge_names(module, &self.coverage_names);
        self.unlocated.retain(|&function| module.has_global(function));
        debug_info::locate_calls(module, &self.unlocated, &[]);
        self.linked
    }
}

/// Whether it is an intrinsic that is overloaded on a struct, whose name may mean another type in another module.
fn is_named_after_struct(global: GlobalRef<'_>) -> bool {
    is_reserved(&global.name()) && global.name().windows(2).any(|pair| pair == b"s_")
}

/// The claims of an input's locals, other than the plain ones.
fn claims_of(Selection { module, needed, .. }: &Selection) -> HashMap<GlobalId, Claim> {
    let listed: HashSet<_> = lists::keyed_entries(module, &lists::USED).map(|(.., global)| global).collect();
    let claim = |local: GlobalRef<'_>| match needed.named_in_text.get(&local.id()) {
        Some(DependencyKind::Attribute) => Some(Claim::ByAttribute),
        Some(_) if listed.contains(&local.id()) => Some(Claim::ByAssembly),
        Some(_) => Some(Claim::Preferred),
        None => local.comdat.is_some_and(|comdat| module.symbol(comdat) == local.name()).then_some(Claim::Preferred),
    };
    let locals = module.globals().filter(|global| global.linkage.is_local());
    locals.filter_map(|local| Some((local.id(), claim(local)?))).collect()
}

/// All but the flags. A library gives no entry about a global that it does not give, and only the compile units that
/// its code leads to.
fn named_metadata(Selection { info, module, needed }: &Selection) -> Vec<(Symbol, Vec<MdId>)> {
    let is_library = info.kind == InputKind::Library;
    let is_left_out = |global: GlobalId| needed.role(global).is_some_and(|role| !role.is_used && !role.is_copied);
    let mut all = Vec::new();
    for named in module.all_named_metadata() {
        let name = module.symbol(named.name);
        if name == flags::FLAGS || is_library && is_of_debug_info(&name) {
            continue;
        }
        let mut nodes = named.nodes.clone();
        nodes.retain(|&entry| !is_library || !sweep::subjects(module, entry).any(is_left_out));
        all.push((named.name, nodes));
    }
    all
}

/// Gives each symbol and each comdat what the code of every input counts on.
fn settle_symbols(module: &mut Module, symbols: &SymbolTable) {
    let with_entry = |global: GlobalRef<'_>| Some((global.id(), symbols.entry(symbols.find(global.name())?)));
    let entries: Vec<_> = module.globals().filter(|&global| is_symbol(global)).filter_map(with_entry).collect();
    for (global, entry) in entries {
        let is_declaration = module.global(global).is_declaration();
        let props = module.global_mut(global);
        if let Some(sharing) = entry.sharing {
            sharing.apply(props);
            props.constant &= !is_declaration || sharing.is_constant;
        }
        // The winner could be dropped once it is unused, and another input exported the symbol.
        if let (Linkage::LinkOnce | Linkage::LinkOnceOdr, Some(exported @ (Linkage::Weak | Linkage::WeakOdr))) =
            (props.linkage, entry.exported_as)
        {
            props.linkage = exported;
        }
    }
    for (name, _) in module.comdats().to_vec() {
        if let Some(kind) = symbols.find(module.symbol(name)).and_then(|id| symbols.entry(id).comdat_kind()) {
            module.set_comdat(name, kind);
        }
    }
}
