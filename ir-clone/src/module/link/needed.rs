//! What the result needs of each input. Bodies are decoded as the search reaches them.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::{Dependency, DependencyKind, Extent, ReferenceWalk};
use ir_core::spec::instrumentation::COVERAGE_MAPPING;
use ir_core::{ComdatKind, GlobalId, GlobalKind, GlobalOperand, Linkage};

use super::input::{Input, InputGlobal, InputKind};
use super::symbols::SymbolTable;
use super::{LinkError, coverage};
use crate::error::CloneError;
use crate::module::resolution::is_symbol;
use crate::module::{compatible, lists};

#[derive(Default)]
pub(super) struct Needed {
    /// The globals that needed code names, whichever definition stands for them.
    pub used: HashSet<InputGlobal>,
    /// The definitions that are copied under their own symbols.
    pub copied: HashSet<InputGlobal>,
    /// Definitions whose symbol is another input's, and that are copied as locals: an alias means the very code or data
    /// of its own module, and a `nodeduplicate` comdat keeps all its contents.
    pub shadowed: HashSet<InputGlobal>,
    /// Each appending list, with the indices of the entries that are kept.
    pub lists: Vec<(InputGlobal, Vec<u64>)>,
    /// The globals that assembly or an attribute knows by name. If both do, the kind is `Attribute`.
    pub named_in_text: HashMap<InputGlobal, DependencyKind>,
}

struct NeededSearch<'s> {
    symbols: &'s SymbolTable,
    needed: Needed,
    /// The globals whose edges are still to be followed.
    pending: Vec<InputGlobal>,
    /// One for each input.
    walks: Vec<ReferenceWalk>,
    comdats: HashSet<(usize, ir_core::Symbol)>,
}

impl Needed {
    pub fn find(inputs: &mut [Input<'_>], symbols: &SymbolTable) -> Result<Self, LinkError> {
        let walks = vec![ReferenceWalk::with_metadata(); inputs.len()];
        let mut search =
            NeededSearch { symbols, needed: Self::default(), pending: Vec::new(), walks, comdats: HashSet::new() };
        (0..inputs.len()).try_for_each(|input| search.add_roots(inputs, input))?;
        while let Some(origin) = search.pending.pop() {
            inputs[origin.input].load(origin.global)?;
            search.follow(inputs, origin)?;
        }
        Ok(search.needed)
    }
}

impl NeededSearch<'_> {
    /// The definition that a global stands for, if there is one.
    fn resolved(&self, inputs: &[Input<'_>], origin: InputGlobal) -> Option<InputGlobal> {
        let input = &inputs[origin.input];
        match input.module().global(origin.global) {
            global if is_symbol(global) => self.symbols.definition(global.name()),
            _ => input.source.defines(origin.global).then_some(origin),
        }
    }

    fn keep(&mut self, inputs: &[Input<'_>], origin: InputGlobal) {
        if let Some(definition) = self.resolved(inputs, origin) {
            self.keep_definition(inputs, definition);
        }
    }

    /// An appending list is not copied: its entries are.
    fn keep_definition(&mut self, inputs: &[Input<'_>], definition: InputGlobal) {
        let linkage = inputs[definition.input].module().global(definition.global).linkage;
        if linkage != Linkage::Appending && self.needed.copied.insert(definition) {
            self.pending.push(definition);
        }
    }

    /// Notes that needed code names a global, and keeps the definition that it stands for.
    fn mark_used(&mut self, inputs: &[Input<'_>], origin: InputGlobal) {
        if !self.needed.used.insert(origin) {
            return;
        }
        match self.resolved(inputs, origin) {
            Some(definition) => self.keep_definition(inputs, definition),
            // The attributes of a declaration may name functions too.
            None => self.pending.push(origin),
        }
    }

    /// Keeps this very definition, even if another input's definition has won its symbol.
    fn keep_own(&mut self, inputs: &[Input<'_>], origin: InputGlobal) {
        if self.resolved(inputs, origin) == Some(origin) || !inputs[origin.input].source.defines(origin.global) {
            self.mark_used(inputs, origin);
        } else if self.needed.shadowed.insert(origin) {
            self.pending.push(origin);
        }
    }

    fn add_roots(&mut self, inputs: &[Input<'_>], input: usize) -> Result<(), LinkError> {
        let module = inputs[input].module();
        let is_whole = inputs[input].kind == InputKind::Whole;
        let has_coverage = coverage::is_pending(module);
        if has_coverage && !is_whole {
            let reason = "coverage that is not lowered yet needs all of its module";
            return Err(inputs[input].refusal(CloneError::SymbolClash { name: COVERAGE_MAPPING.into(), reason }));
        }
        for global in module.globals().filter(|global| inputs[input].source.defines(global.id())) {
            let origin = InputGlobal { input, global: global.id() };
            if global.linkage == Linkage::Appending {
                self.add_list(inputs, origin)?;
            } else if is_whole && !global.linkage.is_local() && !global.linkage.is_discardable() {
                self.keep(inputs, origin);
                self.keep_comdat(inputs, origin);
            } else if has_coverage && coverage::holds_names(module, global) {
                self.mark_used(inputs, origin);
            }
        }
        let mut edges = self.walks[input].module_assembly(module);
        if is_whole {
            edges.extend(self.walks[input].named_metadata(module));
        }
        self.add_edges(inputs, input, None, edges)
    }

    fn add_list(&mut self, inputs: &[Input<'_>], list: InputGlobal) -> Result<(), LinkError> {
        let (module, global) = inputs[list.input].global(list.global);
        let entries = lists::entries(module, list.global);
        let has_keys = lists::is_one_of(global, lists::STRUCTORS);
        // A constructor of data whose definition is another input's would run twice.
        let is_kept = |&index: &u64| {
            let key = entries.get(index as usize).filter(|_| has_keys).and_then(|&entry| lists::key(module, entry));
            key.map(|global| InputGlobal { global, ..list }).is_none_or(|key| self.resolved(inputs, key) == Some(key))
        };
        let indices: Vec<u64> = (0..lists::len(module, list.global)).filter(is_kept).collect();
        let whole = global.operand(GlobalOperand::Target).filter(|_| entries.is_empty());
        let kept = indices.iter().filter_map(|&index| entries.get(index as usize).copied()).chain(whole);
        let edges = kept.flat_map(|entry| self.walks[list.input].constant(module, entry)).collect();
        self.needed.lists.push((list, indices));
        self.add_edges(inputs, list.input, None, edges)
    }

    fn follow(&mut self, inputs: &[Input<'_>], origin: InputGlobal) -> Result<(), LinkError> {
        self.keep_comdat(inputs, origin);
        let module = inputs[origin.input].module();
        // A shadowed function may use its own blocks where no other global may, so those edges must not count as seen.
        let edges = if self.needed.shadowed.contains(&origin) {
            ReferenceWalk::with_metadata().global(module, origin.global, Extent::Whole)
        } else {
            self.walks[origin.input].global(module, origin.global, Extent::Whole)
        };
        self.add_edges(inputs, origin.input, Some(origin.global), edges)
    }

    /// Keeps the other members of a global's comdat, if this input's comdat is the winning one.
    fn keep_comdat(&mut self, inputs: &[Input<'_>], InputGlobal { input, global }: InputGlobal) {
        let module = inputs[input].module();
        let Some(name) = module.global(global).comdat else { return };
        if !self.symbols.keeps_comdat(inputs, input, name) || !self.comdats.insert((input, name)) {
            return;
        }
        let keeps_duplicates = module.comdat(name) == Some(ComdatKind::NoDeduplicate);
        for &global in inputs[input].comdats.of(name) {
            if keeps_duplicates && module.global(global).kind() == GlobalKind::Variable {
                self.keep_own(inputs, InputGlobal { input, global });
            }
            self.keep(inputs, InputGlobal { input, global });
        }
    }

    fn add_edges(
        &mut self,
        inputs: &[Input<'_>],
        input: usize,
        user: Option<GlobalId>,
        edges: Vec<Dependency>,
    ) -> Result<(), LinkError> {
        use DependencyKind::*;
        for Dependency { global, kind } in edges {
            let origin = InputGlobal { input, global };
            match kind {
                Address | Definition | Metadata => self.mark_used(inputs, origin),
                Aliasee => self.keep_own(inputs, origin),
                Body if self.resolved(inputs, origin) == Some(origin) => self.mark_used(inputs, origin),
                Body if user == Some(global) => {}
                Body => {
                    let reason = "its blocks or its frame are used, and another module's definition takes its place";
                    let name = inputs[input].module().global(global).name();
                    return Err(inputs[input].refusal(compatible::clash(name, reason)));
                }
                Assembly | Attribute => {
                    let named_in_text = self.needed.named_in_text.entry(origin).or_insert(kind);
                    if kind == Attribute {
                        *named_in_text = kind;
                    }
                    self.mark_used(inputs, origin);
                }
            }
        }
        Ok(())
    }
}
