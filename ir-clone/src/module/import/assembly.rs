//! What imported code needs of the source's module assembly.
//!
//! No target's syntax is known, so the assembly comes whole or not at all. Only `.symver` directives come singly.

use std::cell::LazyCell;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::assembly::{AssemblyNames, named_globals, symbol_words};
use ir_core::analysis::references::{ReferenceWalk, symbol_texts};
use ir_core::{AssemblyLine, Field, GlobalId, Module};

use super::plan::{ImportPlan, ImportPlanner};
use super::source_index::SourceIndex;
use crate::error::CloneError;
use crate::map::{Cloner, GlobalPolicy, Memo, Translator};
use crate::module::compatible::clash;
use crate::module::mover::Action;

/// The directives with which assembly may hold variables.
const DATA_DIRECTIVES: [&str; 11] = [
    ".data",
    ".bss",
    ".tdata",
    ".tbss",
    ".section",
    ".pushsection",
    ".comm",
    ".lcomm",
    ".zerofill",
    ".include",
    ".incbin",
];

pub(super) struct SourceAssembly {
    /// The labels and macros, each with whether it is exported.
    names: HashMap<Vec<u8>, bool>,
    /// The declarations that it defines, each with whether it is exported.
    declarations: HashMap<GlobalId, bool>,
    versions: HashMap<GlobalId, Vec<AssemblyLine>>,
    has_exports: bool,
    may_have_data: bool,
}

impl SourceAssembly {
    pub fn of(module: &Module) -> Self {
        let found = AssemblyNames::of(module);
        let names: HashMap<_, _> =
            found.defined.iter().map(|&name| (name.to_vec(), found.exported.contains(name))).collect();
        let mut declarations = HashMap::new();
        for (name, &is_exported) in &names {
            for global in named_globals(module, name).filter(|&global| module.global(global).is_declaration()) {
                *declarations.entry(global).or_insert(true) &= is_exported;
            }
        }
        // A macro may define what it is given.
        for line in &module.assembly {
            if symbol_words(&line.text).next().is_some_and(|word| found.macros.contains(word)) {
                for global in named_globals(module, &line.text).filter(|&it| module.global(it).is_declaration()) {
                    declarations.entry(global).or_insert(false);
                }
            }
        }
        let versions = symbol_versions(module, &found);
        let mut words = module.assembly.iter().flat_map(|line| symbol_words(&line.text));
        let may_have_data = words.any(|word| DATA_DIRECTIVES.iter().any(|directive| directive.as_bytes() == word));
        let has_exports = !found.exported.is_empty() || versions.keys().any(|&it| !module.global(it).is_declaration());
        Self { names, declarations, versions, has_exports, may_have_data }
    }
}

/// The `.symver` directives about each global.
fn symbol_versions(module: &Module, names: &AssemblyNames<'_>) -> HashMap<GlobalId, Vec<AssemblyLine>> {
    let mut versions = HashMap::<_, Vec<_>>::new();
    for &(name, statement, target) in &names.versions {
        if let Some(global) = module.find_global(name) {
            versions.entry(global).or_default().push(AssemblyLine::new(statement.trim_ascii(), target));
        }
    }
    versions
}

/// Whether the destination has all of the source's assembly, as after an earlier import.
fn has_assembly_of(destination: &Module, source: &Module) -> bool {
    let lines: HashSet<&[u8]> = destination.assembly.iter().map(|line| &line.text[..]).collect();
    source.assembly.iter().all(|line| lines.contains(&line.text[..]))
}

impl ImportPlanner<'_, '_> {
    /// Plans for the source's assembly, if one of these globals needs it.
    pub(super) fn follow_assembly(&mut self, source: &Module, globals: &[GlobalId]) -> Result<(), CloneError> {
        if source.assembly.is_empty() || self.plan.takes_assembly {
            return Ok(());
        }
        let index = self.index.clone();
        let assembly = index.assembly(source);
        // An exported label is declared like any other export, unless nothing else would be left to link.
        let takes_exports = LazyCell::new(|| self.cloner.globals == GlobalPolicy::CopyAll || !self.is_source_needed());
        let is_needed = |name: &[u8], is_exported: bool| {
            let twin = self.module.find_global(name).map(|twin| self.module.global(twin));
            !is_exported || twin.is_none_or(|twin| twin.is_declaration()) && *takes_exports
        };
        let Some(name) = globals.iter().find_map(|&global| self.needed_name(source, assembly, global, is_needed))
        else {
            return Ok(());
        };
        if has_assembly_of(self.module, source) {
            return Ok(());
        }
        let name = String::from_utf8_lossy(&name).into_owned();
        if let Some(taken) = self.taken_name(source, assembly) {
            return Err(CloneError::AssemblyClash { name, taken });
        }
        let is_only_code =
            !assembly.may_have_data && (!assembly.has_exports || self.cloner.globals == GlobalPolicy::CopyAll);
        if !is_only_code && !self.cloner.copies_state && self.is_source_needed() {
            return Err(CloneError::SharedAssembly { name });
        }
        self.plan.takes_assembly = true;
        let needs = self.needs(ReferenceWalk::new().module_assembly(source))?;
        self.pending.extend(needs);
        Ok(())
    }

    /// A name that a planned global needs the assembly for. `is_needed` is also told whether the name is exported.
    fn needed_name(
        &self,
        source: &Module,
        assembly: &SourceAssembly,
        global: GlobalId,
        is_needed: impl Fn(&[u8], bool) -> bool,
    ) -> Option<Vec<u8>> {
        if let Some(&is_exported) = assembly.declarations.get(&global) {
            let name = source.global(global).name();
            return (self.cloner.globals != GlobalPolicy::Share && is_needed(&name, is_exported))
                .then(|| name.to_vec());
        }
        let is_copied =
            matches!(self.plan.actions.get(&global), Some(Action::Define(_))) || self.plan.hosted == Some(global);
        let mut needed = None;
        symbol_texts(source.function(source.as_function(global).filter(|_| is_copied)?), |text| {
            let is_wanted = |word: &&[u8]| assembly.names.get(*word).is_some_and(|&exported| is_needed(word, exported));
            needed = needed.or_else(|| symbol_words(text).find(is_wanted));
        });
        needed.map(<[u8]>::to_vec)
    }

    /// Refuses a symbol that both modules declare and bind to different versions, since an object has one binding.
    pub(super) fn check_symbol_versions(&self, source: &Module) -> Result<(), CloneError> {
        if source.assembly.is_empty() && self.module.assembly.is_empty() {
            return Ok(());
        }
        let own = symbol_versions(self.module, &AssemblyNames::of(self.module));
        let theirs = &self.index.assembly(source).versions;
        let words = |lines: Option<&Vec<AssemblyLine>>| -> Vec<u8> {
            let bytes = lines.into_iter().flatten().flat_map(|line| line.text.iter().copied());
            bytes.filter(|byte| !byte.is_ascii_whitespace()).collect()
        };
        for global in self.plan.order.iter().map(|&id| source.global(id)).filter(|global| global.is_declaration()) {
            let Some(twin) = self.twin(global).filter(|twin| twin.is_declaration()) else { continue };
            if words(own.get(&twin.id())) != words(theirs.get(&global.id())) {
                return Err(clash(global.name(), "the modules' assembly binds it to different versions"));
            }
        }
        Ok(())
    }

    /// The first name that the assembly defines, and that means something else in the destination.
    fn taken_name(&self, source: &Module, assembly: &SourceAssembly) -> Option<String> {
        let own = AssemblyNames::of(self.module);
        let is_taken = |name: &[u8], is_exported: bool| {
            let imported = source.find_global(name).and_then(|global| self.imported(global));
            let mut holders = named_globals(self.module, name).filter(|&holder| Some(holder) != imported);
            own.defined.contains(name)
                || holders.any(|holder| !is_exported || !self.module.global(holder).is_declaration())
        };
        let taken = assembly.names.iter().filter(|&(name, &is_exported)| is_taken(name, is_exported));
        taken.map(|(name, _)| name).min().map(|name| String::from_utf8_lossy(name).into_owned())
    }
}

impl Cloner<'_> {
    /// Adds the `.symver` directives about the symbols of a plan. Those of a definition go only with a copy of it.
    pub(super) fn add_symbol_versions(&mut self, module: &mut Module, source: &Module, plan: &ImportPlan) {
        if source.assembly.is_empty() || plan.takes_assembly {
            return;
        }
        let index = SourceIndex::of(self);
        let versions = &index.assembly(source).versions;
        if versions.is_empty() {
            return;
        }
        let present = symbol_versions(module, &AssemblyNames::of(module));
        for &global in &plan.order {
            let Some((lines, new)) = versions.get(&global).zip(self.imported(global)) else { continue };
            let is_copied = matches!(plan.actions[&global], Action::Define(_));
            let is_undefined = source.global(global).is_declaration() && module.global(new).is_declaration();
            if !(is_copied || is_undefined) || present.contains_key(&new) {
                continue;
            }
            for mut line in lines.iter().cloned() {
                line.target = line.target.remap(&mut Translator::new(module, self, &mut Memo::default()));
                module.assembly.push(line);
            }
        }
    }
}
