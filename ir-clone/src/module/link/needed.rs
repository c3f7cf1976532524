//! What the result needs of each input. Bodies are decoded as the search reaches them.

use hashbrown::HashSet;
use ir_core::spec::instrumentation::COVERAGE_MAPPING;
use ir_core::{ComdatKind, GlobalId, GlobalKind, GlobalOperand, Linkage};

use super::input::{Input, Origin, Role};
use super::symbols::Symbols;
use super::{LinkError, coverage};
use crate::error::CloneError;
use crate::module::import::plan::{is_discardable, is_symbol};
use crate::module::references::{self, Extent, Reference};
use crate::module::{assembly, compatible, lists};

#[derive(Default)]
pub(super) struct Needed {
    /// The globals that needed code names, whichever definition stands for them.
    pub used: HashSet<Origin>,
    pub copied: HashSet<Origin>,
    /// Definitions whose symbol is another input's, and that are copied as locals: an alias means the very code or data
    /// of its own module, and a `nodeduplicate` comdat keeps all its contents.
    pub shadowed: HashSet<Origin>,
    /// Each appending list, with the indices of the entries that come.
    pub lists: Vec<(Origin, Vec<u64>)>,
    /// The globals that assembly may name.
    pub spelled: HashSet<Origin>,
}

struct Search<'s> {
    symbols: &'s Symbols,
    needed: Needed,
    pending: Vec<Origin>,
    comdats: HashSet<(usize, ir_core::Symbol)>,
}

impl Needed {
    pub fn find(inputs: &mut [Input<'_>], symbols: &Symbols) -> Result<Self, LinkError> {
        let mut search = Search { symbols, needed: Self::default(), pending: Vec::new(), comdats: HashSet::new() };
        (0..inputs.len()).try_for_each(|input| search.add_roots(inputs, input))?;
        while let Some(origin) = search.pending.pop() {
            inputs[origin.input].load(origin.global)?;
            search.follow(inputs, origin)?;
        }
        Ok(search.needed)
    }
}

impl Search<'_> {
    /// The definition that a global stands for, if there is one.
    fn resolved(&self, inputs: &[Input<'_>], origin: Origin) -> Option<Origin> {
        let input = &inputs[origin.input];
        match input.module().global(origin.global) {
            global if is_symbol(global) => self.symbols.definition(global.name()),
            _ => input.source.defines(origin.global).then_some(origin),
        }
    }

    fn keep(&mut self, inputs: &[Input<'_>], origin: Origin) {
        let is_list =
            |origin: Origin| inputs[origin.input].module().global(origin.global).linkage == Linkage::Appending;
        if let Some(definition) = self.resolved(inputs, origin).filter(|&definition| !is_list(definition))
            && self.needed.copied.insert(definition)
        {
            self.pending.push(definition);
        }
    }

    fn mention(&mut self, inputs: &[Input<'_>], origin: Origin) {
        if self.needed.used.insert(origin) {
            self.keep(inputs, origin);
        }
    }

    /// Keeps this very definition, whether or not it is the one of its symbol.
    fn keep_own(&mut self, inputs: &[Input<'_>], origin: Origin) {
        if self.resolved(inputs, origin) == Some(origin) || !inputs[origin.input].source.defines(origin.global) {
            self.mention(inputs, origin);
        } else if self.needed.shadowed.insert(origin) {
            self.pending.push(origin);
        }
    }

    fn add_roots(&mut self, inputs: &[Input<'_>], input: usize) -> Result<(), LinkError> {
        let (module, is_whole) = (inputs[input].module(), inputs[input].role == Role::Whole);
        let has_coverage = coverage::is_pending(module);
        if has_coverage && !is_whole {
            let reason = "coverage that is not lowered yet needs all of its module";
            return Err(inputs[input].refusal(CloneError::SymbolClash { name: COVERAGE_MAPPING.into(), reason }));
        }
        for global in module.globals().filter(|global| inputs[input].source.defines(global.id())) {
            let origin = Origin { input, global: global.id() };
            if global.linkage == Linkage::Appending {
                self.add_list(inputs, origin)?;
            } else if is_whole && !global.linkage.is_local() && !is_discardable(global) {
                self.keep(inputs, origin);
                self.keep_comdat(inputs, origin);
            } else if has_coverage && coverage::holds_names(module, global) {
                self.mention(inputs, origin);
            }
        }
        let mut found: Vec<_> = module.assembly.iter().map(|line| Reference::Assembly(&line.text)).collect();
        // Such as a kernel in `!nvvm.annotations`.
        let entries = module.all_named_metadata().iter().filter(|_| is_whole).flat_map(|named| &named.nodes);
        let listed =
            entries.flat_map(|&entry| module.node(entry).fields()).filter_map(|field| field.value.as_constant());
        found.extend(listed.filter_map(|value| module.base_global(value)).map(Reference::Address));
        self.add_references(inputs, input, None, found)
    }

    fn add_list(&mut self, inputs: &[Input<'_>], list: Origin) -> Result<(), LinkError> {
        let (module, global) = inputs[list.input].global(list.global);
        let (entries, has_keys) = (lists::entries(module, list.global), lists::is_one_of(global, lists::STRUCTORS));
        // A constructor of data whose definition is another input's would run twice.
        let comes = |&index: &u64| {
            let key = entries.get(index as usize).filter(|_| has_keys).and_then(|&entry| lists::key(module, entry));
            key.map(|global| Origin { global, ..list }).is_none_or(|key| self.resolved(inputs, key) == Some(key))
        };
        let indices: Vec<u64> = (0..lists::len(module, list.global)).filter(comes).collect();
        let whole = global.operand(GlobalOperand::Target).filter(|_| entries.is_empty());
        let kept = indices.iter().filter_map(|&index| entries.get(index as usize).copied()).chain(whole);
        let found = kept.flat_map(|entry| references::of_constant(module, entry)).collect();
        self.needed.lists.push((list, indices));
        self.add_references(inputs, list.input, None, found)
    }

    fn follow(&mut self, inputs: &[Input<'_>], origin: Origin) -> Result<(), LinkError> {
        self.keep_comdat(inputs, origin);
        let found = references::of_global(inputs[origin.input].module(), origin.global, Extent::Whole);
        self.add_references(inputs, origin.input, Some(origin.global), found)
    }

    fn keep_comdat(&mut self, inputs: &[Input<'_>], Origin { input, global }: Origin) {
        let (module, index) = (inputs[input].module(), &inputs[input].index);
        let comdat = module.global(global).comdat.filter(|&name| self.symbols.keeps_comdat(inputs, input, name));
        let Some(name) = comdat.filter(|&name| self.comdats.insert((input, name))) else { return };
        let mut members = index.members[&name].clone();
        while let Some(global) = members.pop() {
            members.extend(index.aliases.get(&global).into_iter().flatten());
            if module.comdat(name) == Some(ComdatKind::NoDeduplicate)
                && module.global(global).kind() == GlobalKind::Variable
            {
                self.keep_own(inputs, Origin { input, global });
            }
            self.keep(inputs, Origin { input, global });
        }
    }

    fn add_references(
        &mut self,
        inputs: &[Input<'_>],
        input: usize,
        user: Option<GlobalId>,
        found: Vec<Reference<'_>>,
    ) -> Result<(), LinkError> {
        let (module, origin) = (inputs[input].module(), |global| Origin { input, global });
        let is_indirect =
            user.is_some_and(|user| matches!(module.global(user).kind(), GlobalKind::Alias | GlobalKind::IFunc));
        for reference in found {
            match reference {
                Reference::Definition(global) if is_indirect => self.keep_own(inputs, origin(global)),
                Reference::Address(global) | Reference::Definition(global) => self.mention(inputs, origin(global)),
                Reference::Body(function) if Some(function.global()) == user => {}
                Reference::Body(function) => {
                    let function = origin(function.global());
                    if self.resolved(inputs, function) != Some(function) {
                        let reason =
                            "its blocks or its frame are used, and another module's definition takes its place";
                        return Err(
                            inputs[input].refusal(compatible::clash(module.global(function.global).name(), reason))
                        );
                    }
                    self.mention(inputs, function);
                }
                Reference::Assembly(text) => {
                    for named in assembly::named_globals(module, text).map(origin) {
                        self.needed.spelled.insert(named);
                        self.mention(inputs, named);
                    }
                }
            }
        }
        Ok(())
    }
}
