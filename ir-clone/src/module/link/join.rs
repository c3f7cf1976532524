//! Copying what is needed into the new module: first an empty global for each, and then their contents.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::instrumentation::COVERAGE_NAMES;
use ir_core::spec::intrinsics::is_of_debug_info;
use ir_core::{
    ComdatKind, Field, GlobalId, GlobalKind, GlobalRef, Intrinsic, Linkage, Mapper, MdId, MdValue, Module, RemapClone,
    Type, TypeId, Value,
};

use super::input::{InputGlobal, InputKind, LoadedInput};
use super::needed::Needed;
use super::symbols::SymbolTable;
use super::{LinkError, Linked, coverage, names};
use crate::abi::identity;
use crate::error::CloneError;
use crate::map::{Cloner, Memo, Translator};
use crate::module::resolution::is_symbol;
use crate::module::{compatible, debug_info, flags, lists, resolution};

struct Joiner<'j> {
    module: &'j mut Module,
    units: &'j [LoadedInput],
    needed: &'j Needed,
    cloners: Vec<Cloner<'j>>,
    /// The index of the new module's structs, which is lent to each cloner in turn.
    structs: Option<HashMap<Type, TypeId>>,
    /// Each symbol of the result, and the global that it is made from.
    symbols: HashMap<&'j [u8], (GlobalId, InputGlobal)>,
    definitions: HashMap<InputGlobal, GlobalId>,
}

pub(super) fn join(
    linked: &mut Linked,
    units: &[LoadedInput],
    resolved: &SymbolTable,
    needed: &Needed,
) -> Result<(), LinkError> {
    let cloners = units.iter().map(|unit| Cloner::importing(&unit.module)).collect();
    let (symbols, definitions) = Default::default();
    let mut join = Joiner { module: &mut linked.module, units, needed, cloners, structs: None, symbols, definitions };
    join.add_definitions(&names::renamed(units, needed)?);
    join.add_declarations()?;
    let mut listed = HashSet::new();
    let mut merger = flags::FlagMerger::default();
    for (input, unit) in units.iter().enumerate() {
        join.define(input).map_err(|reason| unit.refusal(reason))?;
        join.add_module_level(input, &mut listed);
        let planned =
            flags::plan(&unit.module, join.module, flags::Portion::Whole).map_err(|reason| unit.refusal(reason))?;
        let differing = flags::differing_keys(join.module, &planned);
        linked.warnings.extend(
            differing.map(|key| unit.warning(format!("its module flag \"{key}\" gives way to an earlier one"))),
        );
        join.translate(input, |translator| merger.apply(translator, &planned));
    }
    merger.finish(join.module);
    join.merge_properties();
    join.add_lists();
    join.merge_coverage_names();

    let module = join.module;
    for (name, _) in module.comdats().to_vec() {
        module.set_comdat(name, resolved.comdat_kind(module.symbol(name)));
    }
    debug_info::locate_calls(module, &module.definitions(), &[]);
    // The calls of `llvm.dbg.*` may have become debug records.
    let debug_intrinsics = module.functions().filter(|it| it.intrinsic().is_some_and(Intrinsic::is_debug_info));
    let unused: Vec<_> =
        debug_intrinsics.map(|it| it.id().global()).filter(|&it| module.global_uses(it).is_empty()).collect();
    if !unused.is_empty() {
        module.erase_globals(&unused).expect("nothing uses them");
    }
    Ok(())
}

impl<'j> Joiner<'j> {
    fn globals(&self, input: usize) -> impl Iterator<Item = (InputGlobal, GlobalRef<'j>)> + use<'j> {
        self.units[input].module.globals().map(move |global| (InputGlobal { input, global: global.id() }, global))
    }

    fn all_globals(&self) -> impl Iterator<Item = (InputGlobal, GlobalRef<'j>)> + use<'j> {
        (0..self.units.len()).map(|input| self.globals(input)).collect::<Vec<_>>().into_iter().flatten()
    }

    fn translate<R>(&mut self, input: usize, work: impl FnOnce(&mut Translator<'_, 'j>) -> R) -> R {
        let cloner = &mut self.cloners[input];
        cloner.known.structs = self.structs.take();
        let result = work(&mut Translator::new(self.module, cloner, &mut Memo::default()));
        self.structs = cloner.known.structs.take();
        result
    }

    fn map(&mut self, origin: InputGlobal, new: GlobalId) {
        self.cloners[origin.input].known.imported.constants.insert(origin.global.into(), new.into());
    }

    fn add_definitions(&mut self, renamed: &HashMap<InputGlobal, Vec<u8>>) {
        for (origin, global) in self.all_globals() {
            let is_copied = self.needed.copied.contains(&origin);
            if is_copied || self.needed.shadowed.contains(&origin) {
                let name = renamed.get(&origin).map_or(global.name().as_bytes(), Vec::as_slice);
                let new = self.translate(origin.input, |translator| translator.add_like(origin.global, name));
                self.definitions.insert(origin, new);
                if is_copied {
                    self.cloners[origin.input].known.defined.insert(origin.global);
                    if is_symbol(global) {
                        self.symbols.insert(global.name().as_bytes(), (new, origin));
                    }
                    self.map(origin, new);
                }
            }
        }
    }

    /// Declares what is used and not defined. An appending list is declared too, until all its entries are known.
    fn add_declarations(&mut self) -> Result<(), LinkError> {
        let (needed, mut declared) = (self.needed, Vec::new());
        for (origin, global) in
            self.all_globals().filter(|(origin, _)| needed.used.contains(origin) && !needed.copied.contains(origin))
        {
            let unit = &self.units[origin.input];
            let name = global.name().as_bytes();
            if let Some(&(_, twin)) = self.symbols.get(name) {
                let other = &self.units[twin.input].module;
                compatible::check_same_symbol((&unit.module, global), (other, other.global(twin.global)))
                    .map_err(|reason| unit.refusal(reason))?;
            } else {
                let new = self.translate(origin.input, |translator| translator.add_declaration(origin.global, name));
                if is_symbol(global) {
                    self.symbols.insert(name, (new, origin));
                }
                self.map(origin, new);
                if global.is_declaration() {
                    declared.push((origin, new));
                }
            }
        }
        // Map every symbol, also those that only debug info or an instruction's attachment names.
        for (origin, global) in self.all_globals().filter(|&(_, global)| is_symbol(global)) {
            let new = self.symbols.get(global.name().as_bytes()).map(|&(new, _)| new);
            if let Some(new) = new.filter(|&new| self.module.global(new).addr_space() == global.addr_space()) {
                self.map(origin, new);
            }
        }
        for (origin, new) in declared {
            self.translate(origin.input, |translator| translator.describe_declaration(origin.global, new));
        }
        Ok(())
    }

    fn define(&mut self, input: usize) -> Result<(), CloneError> {
        let (source, needed) = (&self.units[input].module, self.needed);
        let with_copy =
            |(origin, global)| Some((global, *self.definitions.get(&origin)?, needed.shadowed.contains(&origin)));
        let copies: Vec<(GlobalRef<'_>, _, _)> = self.globals(input).filter_map(with_copy).collect();
        let shadows =
            copies.iter().filter(|(.., is_shadow)| *is_shadow).map(|&(old, new, _)| (old.id().into(), new.into()));
        let mut alias_memo = Memo { constants: shadows.collect(), ..Memo::default() };
        self.translate(input, |translator| {
            for (old, new, is_shadow) in copies {
                if let Some(function) = old.as_function() {
                    compatible::check_instructions(source.function(function), translator.module)?;
                }
                let is_indirect = matches!(old.kind(), GlobalKind::Alias | GlobalKind::IFunc);
                let memo = if is_indirect { &mut alias_memo } else { &mut *translator.memo };
                translator.cloner.define_global(translator.module, old.id(), new, memo);
                if !is_shadow || old.comdat.and_then(|name| source.comdat(name)) == Some(ComdatKind::NoDeduplicate) {
                    translator.copy_comdat(old.id(), new);
                }
                if is_shadow {
                    translator.module.global_mut(new).make_internal();
                }
                if is_shadow || translator.module.global(new).name() != old.name() {
                    identity::clear(translator.module, new);
                }
            }
            Ok(())
        })
    }

    /// Copies an input's assembly and named metadata. The entries of earlier inputs, in `listed`, are skipped.
    fn add_module_level(&mut self, input: usize, listed: &mut HashSet<(&'j [u8], MdId)>) {
        let LoadedInput { module: source, kind, .. } = &self.units[input];
        self.translate(input, |translator| {
            for mut line in source.assembly.iter().cloned() {
                line.target = line.target.remap(translator);
                translator.module.assembly.push(line);
            }
            for named in source.all_named_metadata() {
                let name = source.symbol(named.name).as_bytes();
                if name == flags::FLAGS.as_bytes() || is_of_debug_info(name) && *kind == InputKind::Library {
                    continue;
                }
                let mut entries: Vec<_> =
                    named.nodes.iter().filter_map(|&node| translate_entry(translator, node)).collect();
                // A compile unit is listed as it is copied.
                if name != b"llvm.dbg.cu" {
                    entries.retain(|&entry| !listed.contains(&(name, entry)));
                    listed.extend(entries.iter().map(|&entry| (name, entry)));
                    translator.module.named_metadata_mut(name).extend(entries);
                }
            }
        });
    }

    /// Gives each symbol what the code of every input counts on.
    fn merge_properties(&mut self) {
        for (origin, global) in self.all_globals().filter(|&(_, global)| is_symbol(global)) {
            let Some(&(new, kept)) = self.symbols.get(global.name().as_bytes()) else { continue };
            let is_whole = self.units[origin.input].kind == InputKind::Whole;
            let is_declared = self.module.global(new).is_declaration();
            if origin == kept || !is_whole && !is_declared && !self.needed.used.contains(&origin) {
                continue;
            }
            let props = self.module.global_mut(new);
            resolution::merge(global.props(), props);
            props.constant &= !is_declared || global.constant;
            // The winning comdat has the symbol as `linkonce` and does not use it,
            // but a discarded comdat exported it as `weak`.
            if is_whole && !self.needed.used.contains(&kept) {
                props.linkage = match (props.linkage, global.linkage) {
                    (Linkage::LinkOnce | Linkage::LinkOnceOdr, exported @ (Linkage::Weak | Linkage::WeakOdr)) => {
                        exported
                    }
                    (own, _) => own,
                };
            }
        }
    }

    fn merge_coverage_names(&mut self) {
        let mut copies = Vec::new();
        for (input, unit) in self.units.iter().enumerate().filter(|(_, unit)| coverage::is_pending(&unit.module)) {
            let list = unit.module.find_global(COVERAGE_NAMES);
            copies.extend(list.and_then(|global| self.definitions.get(&InputGlobal { input, global })));
        }
        coverage::merge_names(self.module, &copies);
    }

    fn add_lists(&mut self) {
        let units = self.units;
        let (mut order, mut entries) = (Vec::new(), HashMap::<_, Vec<Value>>::new());
        for &(list, ref indices) in &self.needed.lists {
            let all = entries.entry(units[list.input].module.global(list.global).name()).or_insert_with(|| {
                order.push(list);
                Vec::new()
            });
            self.translate(list.input, |translator| {
                all.extend(indices.iter().map(|&index| lists::translate_entry(translator, list.global, index)));
            });
        }
        let mut replaced = Vec::new();
        for InputGlobal { input, global } in order {
            let source = &units[input].module;
            let first = source.global(global);
            let declared = self.module.find_global(first.name());
            let list = self.translate(input, |translator| {
                let element = translator.ty(lists::element_type(source, global).expect("it is an array"));
                let props = first.props().remap_clone(translator);
                translator.module.grow_list(first.name(), first.addr_space(), props, element, &entries[&first.name()])
            });
            replaced.extend(declared.map(|declared| (declared, list)));
        }
        resolution::replace_globals(self.module, &replaced);
    }
}

/// `None` for an entry about a global of a library that is not needed.
fn translate_entry(translator: &mut Translator<'_, '_>, old: MdId) -> Option<MdId> {
    let new = translator.node(old);
    let mut fields = translator.source().node(old).fields().zip(translator.module.node(new).fields());
    (!fields.any(|(old, new)| old.value != MdValue::Null && new.value == MdValue::Null)).then_some(new)
}
