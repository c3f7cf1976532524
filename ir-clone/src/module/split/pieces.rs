//! The pieces of a module: the sets of definitions that must stay in one object file, and what each of them uses.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::assembly::{object_bound_names, symbol_words};
use ir_core::analysis::references::{Dependency, DependencyKind, Extent, ReferenceWalk, symbol_texts};
use ir_core::spec::instrumentation::{ANNOTATIONS, METADATA_SECTION};
use ir_core::spec::startup::Phase;
use ir_core::spec::targets::{SectionRole, Triple};
use ir_core::{
    AttrKind, AttrSlot, ComdatKind, Constant, GlobalId, GlobalKind, GlobalRef, Linkage, MdId, MdKey, Module, Symbol,
    Value,
};

use super::libcalls::{ImplicitCallers, local_routines};
use crate::module::lists;

/// What is in exactly one part.
#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    /// In the order of the module.
    pub members: Vec<GlobalId>,
    /// The globals outside it that it refers to, each once.
    pub uses: Vec<GlobalId>,
    /// The entries of `llvm.used` and the like that are about its members, by list and index.
    pub entries: Vec<(GlobalId, u64)>,
    pub has_assembly: bool,
    /// Whether its one member has no symbol in any object, so that each other part that uses it needs a copy.
    pub is_copied: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Pieces {
    /// In the order of their first members. The assembly, and the entries that are about declarations, may be pieces
    /// with no member, which come last.
    pub all: Vec<Piece>,
    /// By the index of a global.
    indices: Vec<Option<usize>>,
}

impl Pieces {
    pub fn of(module: &Module) -> Self {
        let mut graph = Graph::new(module);
        graph.tie_assembly();
        let definitions: Vec<_> = module.globals().filter(|&global| is_definition(global)).collect();
        definitions.iter().for_each(|&global| graph.add_definition(global));
        graph.add_lists();
        graph.tie_sections(&definitions);
        graph.tie_inlined(&definitions);
        graph.tie_routines(&definitions);
        graph.into_pieces(&definitions)
    }

    /// The index of the piece that has a global, if that is a definition.
    pub fn index_of(&self, global: GlobalId) -> Option<usize> {
        *self.indices.get(global.index())?
    }

    /// The indices of the other pieces that one uses. There may be repeats.
    pub fn used_by(&self, piece: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.all[piece].uses.iter().filter_map(|&used| self.index_of(used))
    }
}

/// The lists whose entries each go with the global that they are about.
const DEALT_LISTS: [&str; 3] = [lists::USED[0], lists::USED[1], ANNOTATIONS];

/// Whether a global is the member of a piece.
pub(super) fn is_definition(global: GlobalRef<'_>) -> bool {
    let is_dealt = global.linkage == Linkage::Appending && DEALT_LISTS.iter().any(|&name| global.name() == name);
    !global.is_declaration() && !is_dealt
}

/// What ties together all the definitions that have it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bond<'m> {
    Comdat(Symbol),
    /// The order of a section's contents can be seen, and follows that of the objects.
    Section(Symbol),
    /// A variable of the source program, of which several globals may each hold a fragment.
    DebugVariable(MdId),
    /// One of the `labels`.
    Label(&'m [u8]),
}

/// A node is the index of a global, or one of the two that follow those.
struct Graph<'m> {
    module: &'m Module,
    assembly: usize,
    loose_entries: usize,
    /// A union-find forest of the nodes that are tied.
    parents: Vec<usize>,
    sizes: Vec<usize>,
    uses: Vec<Vec<GlobalId>>,
    entries: Vec<(usize, GlobalId, u64)>,
    /// The first node that had each bond.
    bonds: HashMap<Bond<'m>, usize>,
    /// The names whose meaning assembly sets for its own object file alone.
    labels: std::collections::HashSet<&'m [u8]>,
}

impl<'m> Graph<'m> {
    fn new(module: &'m Module) -> Self {
        let assembly = module.globals().map(|global| global.id().index() + 1).max().unwrap_or(0);
        let len = assembly + 2;
        Self {
            module,
            assembly,
            loose_entries: assembly + 1,
            parents: (0..len).collect(),
            sizes: vec![1; len],
            uses: vec![Vec::new(); len],
            entries: Vec::new(),
            bonds: HashMap::new(),
            labels: object_bound_names(module),
        }
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    fn tie(&mut self, one: usize, other: usize) {
        let mut roots = [self.root(one), self.root(other)];
        roots.sort_by_key(|&root| self.sizes[root]);
        let [smaller, larger] = roots;
        if smaller != larger {
            self.parents[smaller] = larger;
            self.sizes[larger] += self.sizes[smaller];
        }
    }

    fn bind(&mut self, node: usize, bond: Bond<'m>) {
        let first = *self.bonds.entry(bond).or_insert(node);
        self.tie(node, first);
    }

    fn mention(&mut self, node: usize, word: &[u8]) {
        if let Some(&label) = self.labels.get(word) {
            self.bind(node, Bond::Label(label));
        }
    }

    fn is_alone(&self, global: GlobalId) -> bool {
        self.sizes[self.root(global.index())] == 1
    }

    fn add_use(&mut self, user: usize, used: GlobalId, needs_definition: bool) {
        self.uses[user].push(used);
        let used = self.module.global(used);
        if is_definition(used) {
            if needs_definition || is_local_comdat_key(self.module, used) {
                self.tie(user, used.id().index());
            }
        } else if !self.labels.is_empty() {
            let name = used.name().as_bytes();
            // As it is, as an object format prefixes it, and without the byte that forbids a prefix.
            for spelling in [name, &[b"_", name].concat(), name.strip_prefix(b"\x01").unwrap_or(name)] {
                self.mention(user, spelling);
            }
        }
    }

    fn add_edges(&mut self, user: usize, edges: Vec<Dependency>) {
        for edge in edges {
            let needs_definition = match edge.kind {
                DependencyKind::Address => false,
                DependencyKind::Definition | DependencyKind::Aliasee | DependencyKind::Body => true,
                DependencyKind::Assembly | DependencyKind::Attribute => {
                    self.module.global(edge.global).linkage.is_local()
                }
                DependencyKind::Metadata => continue,
            };
            self.add_use(user, edge.global, needs_definition);
        }
    }

    /// A directive such as `.set` or `.symver` needs the definition.
    fn tie_assembly(&mut self) {
        for edge in ReferenceWalk::new().module_assembly(self.module) {
            self.add_use(self.assembly, edge.global, true);
        }
        for word in self.module.assembly.iter().flat_map(|line| symbol_words(&line.text)) {
            self.mention(self.assembly, word);
        }
    }

    fn add_definition(&mut self, global: GlobalRef<'m>) {
        let module = self.module;
        let node = global.id().index();
        self.add_edges(node, ReferenceWalk::new().global(module, global.id(), Extent::Whole));
        if let Some(comdat) = global.comdat {
            self.bind(node, Bond::Comdat(comdat));
        }
        match global.as_function() {
            Some(_) if self.labels.is_empty() => {}
            Some(function) => symbol_texts(module.function(function), |text| {
                symbol_words(text).for_each(|word| self.mention(node, word));
            }),
            None => {
                for attachment in module.attachments(global.attachments()) {
                    if let Some(variable) = module.node(attachment.node).child(MdKey::Var) {
                        self.bind(node, Bond::DebugVariable(variable.id()));
                    }
                }
            }
        }
    }

    fn add_lists(&mut self) {
        let module = self.module;
        for (list, _, data) in lists::keyed_entries(module, &lists::STRUCTORS) {
            self.add_use(list.index(), data, true);
        }
        let found = DEALT_LISTS.iter().filter_map(|name| module.find_global(name));
        for list in found.filter(|&list| !is_definition(module.global(list))) {
            for (index, &entry) in (0..).zip(lists::entries(module, list)) {
                let subject = subject(module, entry).filter(|&global| is_definition(module.global(global)));
                let node = subject.map_or(self.loose_entries, GlobalId::index);
                self.entries.push((node, list, index));
                self.add_edges(node, ReferenceWalk::new().constant(module, entry));
            }
        }
    }

    fn tie_sections(&mut self, definitions: &[GlobalRef<'m>]) {
        let module = self.module;
        let triple = Triple::new(&module.target_triple);
        let functions = definitions.iter().filter(|global| global.kind() == GlobalKind::Function);
        let comdats_with_code: HashSet<Symbol> = functions.filter_map(|function| function.comdat).collect();
        let words: HashSet<&[u8]> = module.assembly.iter().flat_map(|line| symbol_words(&line.text)).collect();
        for global in definitions {
            let node = global.id().index();
            let Some(section) = global.section else { continue };
            let name = module.symbol(section).as_bytes();
            let has_fixed_position = if global.kind() == GlobalKind::Function {
                triple.section_role(name) == SectionRole::Export
            } else {
                // The counters of a sanitizer, say, come and go with their function, and would join all the functions.
                let follows_code = global.attachment("associated").is_some()
                    || global.comdat.is_some_and(|comdat| comdats_with_code.contains(&comdat));
                name != METADATA_SECTION.as_bytes() && !follows_code
            };
            if !has_fixed_position {
                continue;
            }
            self.bind(node, Bond::Section(section));
            if Phase::of_section(name).is_some() {
                let found = lists::STRUCTORS.iter().filter_map(|name| module.find_global(name));
                found.filter(|&list| is_definition(module.global(list))).for_each(|list| self.tie(node, list.index()));
            }
            if symbol_words(name).last().is_some_and(|word| words.contains(word)) {
                self.tie(node, self.assembly);
            }
        }
    }

    /// Ties to their users the definitions that no other object can call or read, and that cannot be copied either.
    fn tie_inlined(&mut self, definitions: &[GlobalRef<'m>]) {
        let module = self.module;
        let is_candidate = |global| has_no_symbol(module, global) || is_always_inlined(module, global);
        let candidates = definitions.iter().filter(|&&global| is_candidate(global));
        let mut users: HashMap<GlobalId, Vec<GlobalId>> = candidates.map(|global| (global.id(), Vec::new())).collect();
        if users.is_empty() {
            return;
        }
        for user in definitions.iter().map(|global| global.id()) {
            for used in &self.uses[user.index()] {
                users.get_mut(used).into_iter().for_each(|users| users.push(user));
            }
        }
        // An operand of assembly may have to be a constant, which only inlining makes it.
        let is_bound = |global: GlobalRef<'_>| match has_no_symbol(module, global) {
            true => !self.is_alone(global.id()),
            false => is_always_inlined(module, global) && passes_operands_to_assembly(module, global),
        };
        let mut pending: Vec<_> = definitions.iter().filter(|&&it| is_bound(it)).map(|global| global.id()).collect();
        while let Some(used) = pending.pop() {
            for user in users.remove(&used).unwrap_or_default() {
                self.tie(user.index(), used.index());
                pending.push(user);
            }
        }
    }

    /// Ties a local routine to what a back end may make call it, and to its other users, so that it keeps its name.
    fn tie_routines(&mut self, definitions: &[GlobalRef<'m>]) {
        let mut routine_of = HashMap::<GlobalId, GlobalId>::new();
        let mut called_by_all = None;
        for (routine, callers) in local_routines(self.module) {
            routine_of.insert(routine, routine);
            match callers {
                ImplicitCallers::All => self.tie(called_by_all.get_or_insert(routine).index(), routine.index()),
                ImplicitCallers::Of(intrinsics) => {
                    for intrinsic in intrinsics {
                        self.tie(routine_of.entry(intrinsic).or_insert(routine).index(), routine.index());
                    }
                }
            }
        }
        if routine_of.is_empty() {
            return;
        }
        for user in definitions {
            let node = user.id().index();
            let mut routines: Vec<_> = self.uses[node].iter().filter_map(|used| routine_of.get(used)).collect();
            routines.extend(called_by_all.as_ref().filter(|_| user.kind() == GlobalKind::Function));
            routines.into_iter().for_each(|routine| self.tie(node, routine.index()));
        }
    }

    fn into_pieces(mut self, definitions: &[GlobalRef<'m>]) -> Pieces {
        let mut nodes: Vec<usize> = definitions.iter().map(|global| global.id().index()).collect();
        if !self.module.assembly.is_empty() {
            nodes.push(self.assembly);
        }
        if self.entries.iter().any(|&(node, ..)| node == self.loose_entries) {
            nodes.push(self.loose_entries);
        }
        let mut all = Vec::<Piece>::new();
        let mut indices = vec![None; self.parents.len()];
        for (position, &node) in nodes.iter().enumerate() {
            let index = *indices[self.root(node)].get_or_insert(all.len());
            indices[node] = Some(index);
            all.resize_with(all.len().max(index + 1), Piece::default);
            let piece = &mut all[index];
            piece.uses.append(&mut self.uses[node]);
            piece.has_assembly |= node == self.assembly;
            if let Some(&global) = definitions.get(position) {
                piece.members.push(global.id());
                piece.is_copied = self.is_alone(global.id()) && has_no_symbol(self.module, global);
            }
        }
        for (node, list, index) in self.entries {
            all[indices[node].expect("it has a piece")].entries.push((list, index));
        }
        let mut last_user = vec![None; indices.len()];
        for (index, piece) in all.iter_mut().enumerate() {
            let own = Some(index);
            piece.uses.retain(|used| indices[used.index()] != own && last_user[used.index()].replace(index) != own);
        }
        indices.truncate(self.assembly);
        Pieces { all, indices }
    }
}

/// The global that an entry of one of the `DEALT_LISTS` is about.
fn subject(module: &Module, entry: Value) -> Option<GlobalId> {
    let first = if let Some(Constant::Aggregate(fields)) = module.constant(entry) { *fields.first()? } else { entry };
    module.base_global(first)
}

/// Whether a local names a comdat that another module's may replace. It can take no other name, and as an exported symbol
/// its own could clash.
fn is_local_comdat_key(module: &Module, global: GlobalRef<'_>) -> bool {
    let is_key =
        |comdat| module.symbol(comdat) == global.name() && module.comdat(comdat) != Some(ComdatKind::NoDeduplicate);
    global.linkage.is_local() && global.comdat.is_some_and(is_key)
}

/// Whether no other module can count on a definition, so that it is only there for its users.
pub(super) fn is_discardable(global: GlobalRef<'_>) -> bool {
    global.linkage.is_local() || global.linkage.is_discardable()
}

/// Whether a function may leave no code of its own, since every call of it is inlined.
fn is_always_inlined(module: &Module, global: GlobalRef<'_>) -> bool {
    is_discardable(global) && module.attrs(global.attrs, AttrSlot::Function).has(AttrKind::AlwaysInline)
}

/// Whether it may be that no object of the program has a symbol for a definition, whatever linkage it is given.
fn has_no_symbol(module: &Module, global: GlobalRef<'_>) -> bool {
    if global.linkage == Linkage::AvailableExternally {
        return is_always_inlined(module, global);
    }
    let is_for_llvm = global.section.is_some_and(|section| module.symbol(section) == METADATA_SECTION);
    is_for_llvm && global.kind() == GlobalKind::Variable && global.linkage.is_local()
}

fn passes_operands_to_assembly(module: &Module, global: GlobalRef<'_>) -> bool {
    let Some(function) = global.as_function() else { return false };
    let mut calls = module.function(function).body().calls();
    calls.any(|(_, call)| !call.args.is_empty() && matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))))
}
