//! The text of a module's parts with no number that depends on the rest of the module, so that two can be compared.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashMap;

use super::Printer;
use crate::analysis::graph::Graph;
use crate::ir::{GlobalId, GlobalKind, MdId, MdKind, Module, Symbol, Type, TypeId};
use crate::storage::order::Slot;

/// A node with more fields is not written out, since each use would repeat it.
const MAX_FIELDS: usize = 40;
/// How far apart the nodes of a cycle can be for their arrangement to count. Their contents always do.
const CYCLE_ROUNDS: usize = 3;

/// What stands in the place of numbers. While these are worked out, the tables are empty and nothing does.
#[derive(Default)]
pub(super) struct StableLabels {
    nodes: Vec<u64>,
    globals: HashMap<GlobalId, String>,
    is_in_node: bool,
    /// Distinct nodes with equal contents are told apart by the order in which one part names them.
    twins: HashMap<MdId, u32>,
    twin_counts: HashMap<u64, u32>,
}

/// What a module is made of.
#[derive(Clone, Copy)]
pub(crate) enum Part<'m> {
    Setting(&'static str, &'m [u8]),
    Assembly,
    Struct(TypeId),
    Comdat(Symbol),
    Global(GlobalId),
    NamedMetadata(Symbol, &'m [MdId]),
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'m> Printer<'m> {
    pub(crate) fn stable(module: &'m Module) -> Self {
        let mut printer = Self::new(module);
        printer.stable = Some(Box::default());
        printer.labels().globals = printer.global_labels();
        printer.labels().nodes = printer.node_hashes();
        printer
    }

    fn labels(&mut self) -> &mut StableLabels {
        self.stable.as_mut().expect("it is a stable printer")
    }

    fn global_labels(&mut self) -> HashMap<GlobalId, String> {
        let (module, mut counts) = (self.module, HashMap::<u32, u32>::new());
        let label = |global| {
            let contents = hash(self.part(Part::Global(global))) as u32;
            let label = match *counts.entry(contents).and_modify(|count| *count += 1).or_default() {
                0 => format!("<{contents:08x}>"),
                twin => format!("<{contents:08x}.{twin}>"),
            };
            (global, label)
        };
        module.numbered_globals().map(label).collect()
    }

    /// For each node, a hash of all that it leads to. A compile unit ends the search, since it lists the variables and
    /// types of the whole module: those are compared once, as part of `!llvm.dbg.cu`.
    fn node_hashes(&mut self) -> Vec<u64> {
        let (module, count) = (self.module, self.module.nodes.len());
        let own = |node| hash((module.node(node).is_distinct(), self.text(|printer| printer.node_contents(node))));
        let mut hashes: Vec<_> = (0..count).map(MdId::new).map(own).collect();
        let children = |node: usize| {
            let is_followed = module.nodes.row(MdId::new(node)).kind != MdKind::CompileUnit;
            module.nodes.children(MdId::new(node)).map(MdId::index).filter(move |_| is_followed)
        };
        let edges = (0..count).flat_map(|node| children(node).map(move |child| (Slot::new(node), Slot::new(child))));
        let components = Graph::new(count, &edges.collect::<Vec<_>>()).strongly_connected_components();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&node| components[node]);
        let mut next = Vec::new();
        for cycle in order.chunk_by(|&first, &second| components[first] == components[second]) {
            for _ in 0..if cycle.len() > 1 { CYCLE_ROUNDS } else { 1 } {
                let refined =
                    |&node: &usize| children(node).fold(hashes[node], |all, child| hash((all, hashes[child])));
                next.extend(cycle.iter().map(refined));
                cycle.iter().zip(next.drain(..)).for_each(|(&node, refined)| hashes[node] = refined);
            }
            let whole = cycle.iter().fold(0, |sum: u64, &node| sum.wrapping_add(hashes[node]));
            cycle.iter().for_each(|&node| hashes[node] = hash((hashes[node], whole)));
        }
        hashes
    }

    /// Writes a node out where code names it, and as its hash where another node does.
    #[cold]
    pub(super) fn stable_node(&mut self, node: MdId) {
        let (found, labels) = (self.module.node(node), self.labels());
        let Some(&contents) = labels.nodes.get(node.index()) else { return self.put("!") };
        let count = || *labels.twin_counts.entry(contents).and_modify(|count| *count += 1).or_default();
        let twin = if found.is_distinct() { *labels.twins.entry(node).or_insert_with(count) } else { 0 };
        let twin = if twin > 0 { format!(".{twin}") } else { String::new() };
        if labels.is_in_node || found.kind() == MdKind::Tuple && found.fields().len() > MAX_FIELDS {
            return self.display(format_args!("!<{:08x}{twin}>", contents as u32));
        }
        labels.is_in_node = true;
        self.put_if(found.is_distinct(), &format!("distinct{twin} "));
        self.node_contents(node);
        self.labels().is_in_node = false;
    }

    #[cold]
    pub(super) fn stable_global(&mut self, global: GlobalId) {
        let label = self.labels().globals.get(&global).cloned();
        self.put(&label.unwrap_or_default());
    }

    /// Each part, with what the text calls it.
    pub(crate) fn parts(&mut self) -> Vec<(String, Part<'m>)> {
        let module = self.module;
        let settings = Self::settings(module).map(|(name, text)| Part::Setting(name, text));
        let is_named = |&&ty: &&TypeId| matches!(module.ty(ty), Type::Identified { name: Some(_), .. });
        let parts = settings
            .chain((!module.assembly.is_empty()).then_some(Part::Assembly))
            .chain(module.identified_structs().iter().filter(is_named).map(|&ty| Part::Struct(ty)))
            .chain(module.comdats().iter().map(|&(name, _)| Part::Comdat(name)))
            .chain(module.globals().map(|global| Part::Global(global.id())))
            .chain(module.all_named_metadata().iter().map(|named| Part::NamedMetadata(named.name, &named.nodes)));
        parts.map(|part| (self.text(|printer| printer.part_name(part)), part)).collect()
    }

    fn part_name(&mut self, part: Part<'m>) {
        match part {
            Part::Setting(name, _) => self.put(name),
            Part::Assembly => self.put("module asm"),
            Part::Struct(ty) => self.ty(ty),
            Part::Comdat(name) => self.comdat_name(name),
            Part::Global(global) => self.global_name(global),
            Part::NamedMetadata(name, _) => self.metadata_name(name),
        }
    }

    /// The lines of a part.
    pub(crate) fn part(&mut self, part: Part<'m>) -> String {
        (self.labels().twins, self.labels().twin_counts) = Default::default();
        let module = self.module;
        let mut text = self.text(|printer| match part {
            Part::Setting(name, text) => printer.setting((name, text)),
            Part::Assembly => {
                for line in &module.assembly {
                    printer.assembly_heading(line.target);
                    printer.put(" ");
                    printer.string(&line.text);
                    printer.put("\n");
                }
            }
            Part::Struct(ty) => printer.struct_definition(ty),
            Part::Comdat(name) => printer.comdat_definition((name, module.comdat(name).expect("it was listed"))),
            Part::Global(id) => match module.global(id).kind() {
                GlobalKind::Function => printer.function(module.function(crate::ir::FunctionId(id))),
                GlobalKind::Variable => printer.variable(module.global(id)),
                GlobalKind::Alias | GlobalKind::IFunc => printer.alias_or_ifunc(module.global(id)),
            },
            Part::NamedMetadata(name, nodes) => {
                printer.metadata_name(name);
                printer.put(" = !{");
                for &node in nodes {
                    printer.put("\n  ");
                    printer.node(node);
                }
                printer.put("\n}");
            }
        });
        text.extend((!text.ends_with('\n')).then_some('\n'));
        text
    }
}
