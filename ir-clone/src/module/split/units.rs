//! Compile units. A unit lists enums, retained types, variables, imports and macros, and those lead to nearly all of its
//! debug info, so a part lists only its share.
//!
//! A part lists each entry that its own globals lead to. Besides, each entry is given to one part, so that none is lost:
//! that of its variable, or of the function in whose scope it is, or else the unit's *home*.

use hashbrown::HashMap;
use ir_core::{Field, Mapper, MdField, MdId, MdKey, MdKind, Module, Node};

use super::owners::Owners;
use crate::map::Translator;

pub(super) const UNITS: &str = "llvm.dbg.cu";
const LISTS: [MdKey; 5] = [MdKey::Enums, MdKey::RetainedTypes, MdKey::Globals, MdKey::Imports, MdKey::Macros];

/// Where a node is listed.
#[derive(Clone, Copy, Debug)]
struct Listing {
    unit: MdId,
    /// An index into `LISTS`.
    list: usize,
    /// Among the entries of all units.
    position: usize,
    node: MdId,
}

#[derive(Clone, Debug, Default)]
pub(super) struct UnitLists {
    /// The units that are at home in each part.
    homes: HashMap<usize, Vec<MdId>>,
    given: HashMap<usize, Vec<Listing>>,
    /// The first listing of each node.
    first: HashMap<MdId, Listing>,
}

fn entries(module: &Module, unit: MdId) -> impl Iterator<Item = (usize, MdId)> {
    let lists = LISTS.into_iter().enumerate();
    let lists = lists.filter_map(move |(list, key)| Some((list, module.node(unit).child(key)?)));
    lists.flat_map(|(list, nodes)| nodes.children().map(move |node| (list, node)))
}

/// Whether a unit lists anything that may belong with no definition.
pub(super) fn has_unowned_entries(module: &Module) -> bool {
    module.named_metadata(UNITS).iter().any(|&unit| entries(module, unit).next().is_some())
}

impl UnitLists {
    pub fn new(source: &Module, owners: &Owners) -> Self {
        let mut lists = Self::default();
        if source.named_metadata(UNITS).is_empty() {
            return lists;
        }
        // The part of each subprogram and variable that a definition has, and of each unit's first function.
        let mut parts = HashMap::<MdId, usize>::new();
        for global in source.globals() {
            let Some(part) = owners.owner(global.id()) else { continue };
            for attachment in source.attachments(global.attachments()) {
                if source.symbol(attachment.kind) == "dbg" {
                    parts.entry(attachment.node).or_insert(part);
                    let unit = source.node(attachment.node).child(MdKey::Unit);
                    unit.into_iter().for_each(|unit| _ = parts.entry(unit.id()).or_insert(part));
                }
            }
        }
        let mut subprograms = Subprograms::default();
        let mut position = 0;
        for &unit in source.named_metadata(UNITS) {
            let home = owners.assignment.rest.or(parts.get(&unit).copied()).unwrap_or(owners.rest());
            lists.homes.entry(home).or_default().push(unit);
            for (list, node) in entries(source, unit) {
                let part = parts.get(&node).or_else(|| parts.get(&subprograms.around(source.node(node))?));
                let listing = Listing { unit, list, position, node };
                lists.given.entry(part.copied().unwrap_or(home)).or_default().push(listing);
                lists.first.entry(node).or_insert(listing);
                position += 1;
            }
        }
        lists
    }

    /// Fills the units that the mapper has left unfilled, once all else of a part is copied. Returns those of the source.
    pub fn fill(&self, translator: &mut Translator<'_, '_>, source: &Module, part: usize) -> Vec<MdId> {
        let mut listings = self.given.get(&part).cloned().unwrap_or_default();
        let given = listings.iter().flat_map(|listing| [listing.unit, listing.node]);
        for node in self.homes.get(&part).into_iter().flatten().copied().chain(given) {
            translator.node(node);
        }
        let known = &mut translator.cloner.known;
        let units = known.unfilled_units.take().unwrap_or_default();
        let nodes = &known.imported.nodes;
        if !self.first.is_empty() {
            let reached = nodes.iter().filter_map(|(old, _)| self.first.get(&old));
            listings.extend(reached.filter(|listing| nodes.get(listing.unit).is_some()));
        }
        listings.sort_unstable_by_key(|listing| listing.position);
        listings.dedup_by_key(|listing| listing.position);

        let mut lists = HashMap::<(MdId, MdKey), Vec<MdId>>::new();
        for listing in listings {
            lists.entry((listing.unit, LISTS[listing.list])).or_default().extend(nodes.get(listing.node));
        }
        for unit in units.iter().map(|&unit| source.node(unit)) {
            let mut fields = Vec::new();
            for field in unit.fields() {
                let was_listing =
                    field.value.as_node().is_some_and(|list| source.node(list).children().next().is_some());
                let value = match field.key.filter(|key| was_listing && LISTS.contains(key)) {
                    Some(key) => lists.remove(&(unit.id(), key)).map(|own| translator.module.intern_tuple(own).into()),
                    None => Some(field.value.remap(translator)),
                };
                fields.extend(value.map(|value| MdField { value, ..field }));
            }
            let copy = translator.node(unit.id());
            translator.module.set_node(copy, MdKind::CompileUnit, unit.storage(), &fields);
        }
        units
    }
}

/// The subprogram around each scope that was asked about, so that deep scopes are climbed once.
#[derive(Default)]
struct Subprograms(HashMap<MdId, Option<MdId>>);

impl Subprograms {
    fn around(&mut self, entry: Node<'_>) -> Option<MdId> {
        let mut climbed = Vec::new();
        let mut scope = entry.child(MdKey::Var).unwrap_or(entry).child(MdKey::Scope);
        let found = loop {
            let Some(node) = scope else { break None };
            if node.kind() == MdKind::Subprogram {
                break Some(node.id());
            } else if let Some(&known) = self.0.get(&node.id()) {
                break known;
            }
            // This entry ends a cycle of scopes.
            self.0.insert(node.id(), None);
            climbed.push(node.id());
            scope = node.child(MdKey::Scope);
        };
        self.0.extend(climbed.into_iter().map(|scope| (scope, found)));
        found
    }
}
