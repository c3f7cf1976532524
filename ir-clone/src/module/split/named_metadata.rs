//! Which entries of the named metadata each part has. One that is about a global or a compile unit goes where that
//! does, and the others go everywhere.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::instrumentation::{CALL_GRAPH_PROFILE, GCOV_FILES, WASM_CUSTOM_SECTIONS};
use ir_core::{Field, GlobalId, Mapper, MdId, MdKind, MdValue, Module, Node};

use super::owners::Owners;
use super::units::UNITS;
use crate::map::Translator;
use crate::module::debug_info;

const FLAGS: &str = "llvm.module.flags";

/// The index of a list among the source's named metadata, and that of a node in the list.
type Entry = (usize, usize);

#[derive(Clone, Debug, Default)]
pub(super) struct NamedEntries {
    everywhere: Vec<Entry>,
    by_part: HashMap<usize, Vec<Entry>>,
    by_unit: HashMap<MdId, Vec<Entry>>,
    /// The flag that holds the profile of the call graph.
    profile: Option<MdId>,
    /// Its edges, by the part of their caller.
    profile_edges: HashMap<usize, Vec<MdId>>,
}

impl NamedEntries {
    pub fn new(source: &Module, owners: &Owners) -> Self {
        let mut entries = Self::default();
        let mut by_global = HashMap::<GlobalId, Vec<Entry>>::new();
        for (list, named) in source.all_named_metadata().iter().enumerate() {
            let name = source.symbol(named.name);
            for (index, &id) in named.nodes.iter().enumerate() {
                let node = source.node(id);
                let is_unit = |&node: &MdId| source.node(node).kind() == MdKind::CompileUnit;
                let chosen = if name == FLAGS {
                    &mut entries.everywhere
                } else if name == WASM_CUSTOM_SECTIONS {
                    entries.by_part.entry(owners.rest()).or_default()
                } else if name == UNITS {
                    entries.by_unit.entry(id).or_default()
                } else if let Some(unit) = node.children().find(is_unit).filter(|_| name == GCOV_FILES) {
                    entries.by_unit.entry(unit).or_default()
                } else if let Some(global) = first_global(source, node) {
                    by_global.entry(global).or_default()
                } else {
                    &mut entries.everywhere
                };
                chosen.push((list, index));
            }
        }
        entries.follow_globals(owners, by_global);

        if let Some(flag) = source.module_flags().find(|flag| flag.key == CALL_GRAPH_PROFILE) {
            entries.profile = Some(flag.node);
            for edge in flag.value.as_node().into_iter().flat_map(|edges| source.node(edges).children()) {
                let part = first_global(source, source.node(edge)).and_then(|caller| owners.owner(caller));
                entries.profile_edges.entry(part.unwrap_or(owners.rest())).or_default().push(edge);
            }
        }
        entries
    }

    fn follow_globals(&mut self, owners: &Owners, by_global: HashMap<GlobalId, Vec<Entry>>) {
        if by_global.is_empty() {
            return;
        }
        let mut unplaced = by_global.clone();
        for (part, contents) in owners.all_contents() {
            for global in contents.globals() {
                let Some(about) = by_global.get(&global) else { continue };
                self.by_part.entry(part).or_default().extend(about);
                unplaced.remove(&global);
            }
        }
        self.by_part.entry(owners.rest()).or_default().extend(unplaced.into_values().flatten());
    }

    /// Copies the entries that do not depend on the part's compile units, though they may lead to some.
    pub fn copy_own(&self, translator: &mut Translator<'_, '_>, source: &Module, part: usize) -> Vec<(Entry, MdId)> {
        let mut entries = self.everywhere.clone();
        entries.extend(self.by_part.get(&part).into_iter().flatten());
        entries.sort_unstable();
        let mut copies = Vec::with_capacity(entries.len());
        for (list, index) in entries {
            let node = source.all_named_metadata()[list].nodes[index];
            let is_profile = self.profile == Some(node);
            let copy =
                if is_profile { self.copy_profile(translator, source.node(node), part) } else { translator.node(node) };
            copies.push(((list, index), copy));
        }
        copies
    }

    fn copy_profile(&self, translator: &mut Translator<'_, '_>, flag: Node<'_>, part: usize) -> MdId {
        let edges = self.profile_edges.get(&part).into_iter().flatten();
        let edges: Vec<MdId> = edges.map(|&edge| translator.node(edge)).collect();
        let mut operands: Vec<MdValue> = flag.fields().take(2).map(|field| field.value.remap(translator)).collect();
        operands.push(translator.module.intern_tuple(edges).into());
        translator.module.intern_tuple(operands)
    }

    /// Writes the lists of a part: `copies`, and the entries about these compile units of the source.
    pub fn finish(
        &self,
        translator: &mut Translator<'_, '_>,
        source: &Module,
        mut copies: Vec<(Entry, MdId)>,
        units: &[MdId],
    ) {
        let lists = source.all_named_metadata();
        for &(list, index) in units.iter().filter_map(|unit| self.by_unit.get(unit)).flatten() {
            copies.push(((list, index), translator.node(lists[list].nodes[index])));
        }
        copies.sort_by_key(|&(entry, _)| entry);
        // The mapper listed the units in the order in which it reached them.
        let mut unlisted = translator.module.named_metadata(UNITS).to_vec();
        translator.module.remove_named_metadata(UNITS);
        let mut copies = copies.into_iter().peekable();
        for (list, named) in lists.iter().enumerate() {
            let own = std::iter::from_fn(|| copies.next_if(|&((of, _), _)| of == list));
            let nodes: Vec<MdId> = own.map(|(_, copy)| copy).collect();
            // An empty list can be a mark.
            if !nodes.is_empty() || named.nodes.is_empty() {
                *translator.module.named_metadata_mut(source.symbol(named.name)) = nodes;
            }
        }
        // An input may have a unit that it does not list. A new module whose debug info counts may not.
        let listed: HashSet<MdId> = translator.module.named_metadata(UNITS).iter().copied().collect();
        unlisted.retain(|unit| !listed.contains(unit));
        if !unlisted.is_empty() && debug_info::states_version(source) {
            translator.module.named_metadata_mut(UNITS).extend(unlisted);
        }
    }
}

/// The first global among the operands of a tuple.
fn first_global(module: &Module, node: Node<'_>) -> Option<GlobalId> {
    let constants = node.fields().filter_map(|field| field.value.as_constant());
    constants.filter(|_| node.kind() == MdKind::Tuple).find_map(|constant| module.base_global(constant))
}

/// Makes `a.gcno` and `a.gcda` into `a.INFIX.gcno` and `a.INFIX.gcda`, or each part would overwrite the others'.
pub(super) fn rename_gcov_files(module: &mut Module, infix: &str) {
    for entry in module.named_metadata(GCOV_FILES).to_vec() {
        let mut fields: Vec<_> = module.node(entry).fields().collect();
        for field in &mut fields {
            let MdValue::String(path) = field.value else { continue };
            let mut path = module.symbol(path).to_vec();
            let name = path.iter().rposition(|byte| b"/\\".contains(byte)).map_or(0, |slash| slash + 1);
            let extension = path[name..].iter().rposition(|&byte| byte == b'.').map_or(path.len(), |dot| name + dot);
            path.splice(extension..extension, format!(".{infix}").bytes());
            field.value = MdValue::String(module.intern_symbol(path));
        }
        module.edit_node(entry, |old| *old = fields);
    }
}
