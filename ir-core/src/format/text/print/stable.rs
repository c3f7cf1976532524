//! The printer's mode for `diff`: the text of each part of a module, with no slot that depends on the other parts.
//!
//! A hash of the contents replaces the slot of an unnamed global or a node. Nodes are hashed bottom-up over the
//! strongly connected components of the metadata graph, with a fixed number of refinement rounds in each cycle. So the
//! cost is that of printing every node once, and a sort.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashMap;

use super::Printer;
use crate::analysis::graph::Graph;
use crate::ir::{GlobalId, GlobalKind, MdId, MdKind, Module, Symbol, Type, TypeId};
use crate::storage::order::Slot;

/// A tuple with more operands is printed as its hash, since each use would repeat it.
const MAX_FIELDS: usize = 40;
/// The shape of a cycle affects the hashes up to this distance. The contents of its nodes always do.
const CYCLE_ROUNDS: usize = 3;

/// The hashes that replace slots. While they are being computed the tables are empty, and slots print as nothing.
#[derive(Default)]
pub(super) struct StableLabels {
    nodes: Vec<u64>,
    globals: HashMap<GlobalId, String>,
    is_in_node: bool,
    /// Distinct nodes with equal hashes are told apart by an ordinal, in the order in which one part names them.
    ordinals: HashMap<MdId, u32>,
    next_ordinals: HashMap<u64, u32>,
}

/// A unit that `diff` compares.
#[derive(Clone, Copy)]
pub(crate) enum ModulePart<'m> {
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
            let contents = hash(self.part(ModulePart::Global(global))) as u32;
            let label = match *counts.entry(contents).and_modify(|count| *count += 1).or_default() {
                0 => format!("<{contents:08x}>"),
                ordinal => format!("<{contents:08x}.{ordinal}>"),
            };
            (global, label)
        };
        module.numbered_globals().map(label).collect()
    }

    /// For each node, a hash of it and its transitive operands. The search stops at a compile unit, which lists the
    /// variables and types of the whole module: those are compared once, as part of `!llvm.dbg.cu`.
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

    /// Writes a node inline where code names it, and as its hash where another node does.
    #[cold]
    pub(super) fn stable_node(&mut self, node: MdId) {
        let found = self.module.node(node);
        let labels = self.labels();
        let Some(&contents) = labels.nodes.get(node.index()) else { return self.put("!") };
        let count = || *labels.next_ordinals.entry(contents).and_modify(|count| *count += 1).or_default();
        let ordinal = if found.is_distinct() { *labels.ordinals.entry(node).or_insert_with(count) } else { 0 };
        let ordinal = if ordinal > 0 { format!(".{ordinal}") } else { String::new() };
        if labels.is_in_node || found.kind() == MdKind::Tuple && found.fields().len() > MAX_FIELDS {
            return self.display(format_args!("!<{:08x}{ordinal}>", contents as u32));
        }
        labels.is_in_node = true;
        self.put_if(found.is_distinct(), &format!("distinct{ordinal} "));
        self.node_contents(node);
        self.labels().is_in_node = false;
    }

    #[cold]
    pub(super) fn stable_global(&mut self, global: GlobalId) {
        let label = self.labels().globals.get(&global).cloned();
        self.put(&label.unwrap_or_default());
    }

    /// Each part, with its name in the text.
    pub(crate) fn parts(&mut self) -> Vec<(String, ModulePart<'m>)> {
        let module = self.module;
        let settings = Self::settings(module).map(|(name, text)| ModulePart::Setting(name, text));
        let is_named = |&&ty: &&TypeId| matches!(module.ty(ty), Type::Identified { name: Some(_), .. });
        let parts = settings
            .chain((!module.assembly.is_empty()).then_some(ModulePart::Assembly))
            .chain(module.identified_structs().iter().filter(is_named).map(|&ty| ModulePart::Struct(ty)))
            .chain(module.comdats().iter().map(|&(name, _)| ModulePart::Comdat(name)))
            .chain(module.globals().map(|global| ModulePart::Global(global.id())))
            .chain(module.all_named_metadata().iter().map(|named| ModulePart::NamedMetadata(named.name, &named.nodes)));
        parts.map(|part| (self.text(|printer| printer.part_name(part)), part)).collect()
    }

    fn part_name(&mut self, part: ModulePart<'m>) {
        match part {
            ModulePart::Setting(name, _) => self.put(name),
            ModulePart::Assembly => self.put("module asm"),
            ModulePart::Struct(ty) => self.ty(ty),
            ModulePart::Comdat(name) => self.comdat_name(name),
            ModulePart::Global(global) => self.global_name(global),
            ModulePart::NamedMetadata(name, _) => self.metadata_name(name),
        }
    }

    /// The lines of a part.
    pub(crate) fn part(&mut self, part: ModulePart<'m>) -> String {
        (self.labels().ordinals, self.labels().next_ordinals) = Default::default();
        let module = self.module;
        let mut text = self.text(|printer| match part {
            ModulePart::Setting(name, text) => printer.setting((name, text)),
            ModulePart::Assembly => {
                for line in &module.assembly {
                    printer.assembly_heading(line.target);
                    printer.put(" ");
                    printer.string(&line.text);
                    printer.put("\n");
                }
            }
            ModulePart::Struct(ty) => printer.struct_definition(ty),
            ModulePart::Comdat(name) => printer.comdat_definition((name, module.comdat(name).expect("it was listed"))),
            ModulePart::Global(id) => match module.global(id).kind() {
                GlobalKind::Function => printer.function(module.function(crate::ir::FunctionId(id))),
                GlobalKind::Variable => printer.variable(module.global(id)),
                GlobalKind::Alias | GlobalKind::IFunc => printer.alias_or_ifunc(module.global(id)),
            },
            ModulePart::NamedMetadata(name, nodes) => {
                printer.metadata_name(name);
                printer.put(" = !{");
                for &node in nodes {
                    printer.put("\n  ");
                    printer.node(node);
                }
                printer.put("\n}");
            }
        });
        if !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }
}
