//! The printer's mode for `diff`: the text of each part of a module, with no slot or number that depends on the other
//! parts, and with one spelling for each constant and debug node.
//!
//! Labels replace those numbers. They are chosen for both modules at once: first for [`structs`], then for [`globals`],
//! then for [`nodes`], since the text of each may name the earlier ones. What has no label yet prints as nothing. The
//! cost is that of printing each labelled thing once more, and a sort.

mod constants;
mod fields;
mod globals;
mod hashes;
mod nodes;
mod pairing;
mod structs;

use hashbrown::HashMap;

use super::Printer;
use super::cache::TextCache;
use crate::ir::{
    AttrSetId, GlobalId, GlobalKind, MODULE_FLAGS, MdId, MdKey, MdKind, Module, NamedMetadata, Symbol, TypeId,
};

/// An attribute set with a longer text is a part of its own, since each use would repeat it.
const MAX_ATTRIBUTES_LEN: usize = 1000;

#[derive(Default)]
pub(super) struct StableLabels {
    structs: HashMap<TypeId, String>,
    globals: HashMap<GlobalId, globals::GlobalLabel>,
    /// The global whose definition is being printed, until its name is.
    defining: Option<GlobalId>,
    /// The globals that were printed as nothing, in order.
    unlabelled_uses: Vec<GlobalId>,
    nodes: nodes::NodeLabels,
    fills: Vec<Option<constants::Fill>>,
    /// For each attribute set that was printed, its hash if it is long.
    attr_sets: HashMap<AttrSetId, Option<u32>>,
    /// The long ones, in order of first use.
    long_attr_sets: Vec<AttrSetId>,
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
    /// The source text that a `DIFile` embeds.
    Source(MdId, &'m [u8]),
    Attributes(AttrSetId),
}

impl<'m> Printer<'m> {
    /// A printer for each module. Both spell things as the release of `new` does.
    pub(crate) fn stable(old: &'m Module, new: &'m Module) -> [Self; 2] {
        let mut printers = [old, new].map(|module| {
            let labels = StableLabels { fills: constants::fills(module), ..StableLabels::default() };
            Self { stable: Some(Box::new(labels)), spelled_as: new, ..Self::new(module) }
        });
        structs::label_structs(&mut printers);
        globals::label_globals(&mut printers);
        for printer in &mut printers {
            printer.cache = TextCache::for_module(printer.module).without_attachments();
            printer.label_nodes();
            // A set that was printed only for a hash may not be printed again.
            printer.labels().attr_sets.clear();
            printer.labels().long_attr_sets.clear();
        }
        printers
    }

    fn labels(&mut self) -> &mut StableLabels {
        self.stable.as_mut().expect("it is a stable printer")
    }

    /// Writes each attribute after a space, or ` #<1f0c9a2e>` for a long set.
    #[cold]
    pub(super) fn stable_attr_set(&mut self, set: AttrSetId) {
        let label = self.labels().attr_sets.get(&set).copied().unwrap_or_else(|| {
            let start = self.out.len();
            self.attributes(set);
            let text = self.out.split_off(start);
            let label = (text.len() > MAX_ATTRIBUTES_LEN).then(|| hashes::hash(text) as u32);
            self.labels().attr_sets.insert(set, label);
            self.labels().long_attr_sets.extend(label.map(|_| set));
            label
        });
        match label {
            Some(label) => self.display(format_args!(" #<{label:08x}>")),
            None => self.attributes(set),
        }
    }

    /// Each part, with its name in the text. The long attribute sets are left out.
    pub(crate) fn parts(&mut self) -> Vec<(String, ModulePart<'m>)> {
        let module = self.module;
        let settings = Self::settings(module).map(|(name, text)| ModulePart::Setting(name, text));
        // Stripping debug info leaves its nodes behind, unused.
        let has_debug_info = !module.named_metadata("llvm.dbg.cu").is_empty();
        let files = module.nodes().filter(|node| has_debug_info && node.kind() == MdKind::File);
        let is_no_flags = |named: &NamedMetadata| named.nodes.is_empty() && module.symbol(named.name) == MODULE_FLAGS;
        let named_metadata = module.all_named_metadata().iter().filter(|named| !is_no_flags(named));
        let parts = settings
            .chain((!module.assembly.is_empty()).then_some(ModulePart::Assembly))
            .chain(module.identified_structs().iter().map(|&ty| ModulePart::Struct(ty)))
            .chain(module.comdats().iter().map(|&(name, _)| ModulePart::Comdat(name)))
            .chain(module.globals().map(|global| ModulePart::Global(global.id())))
            .chain(named_metadata.map(|named| ModulePart::NamedMetadata(named.name, &named.nodes)))
            .chain(
                files.filter_map(|file| Some(ModulePart::Source(file.id(), file.string(MdKey::Source)?.as_bytes()))),
            );
        self.named(parts)
    }

    /// The long attribute sets of the parts that were printed so far.
    pub(crate) fn attribute_parts(&mut self) -> Vec<(String, ModulePart<'m>)> {
        let sets = self.labels().long_attr_sets.clone();
        self.named(sets.into_iter().map(ModulePart::Attributes))
    }

    fn named(&mut self, parts: impl Iterator<Item = ModulePart<'m>>) -> Vec<(String, ModulePart<'m>)> {
        let mut counts = HashMap::<String, u32>::new();
        let mut named = Vec::new();
        for part in parts {
            let name = self.text(|printer| printer.part_name(part));
            if let ModulePart::Global(_) = part {
                named.push((name, part));
                continue;
            }
            match (*counts.entry_ref(&name).and_modify(|count| *count += 1).or_default(), part) {
                (0, _) => named.push((name, part)),
                (ordinal, ModulePart::Source(..)) => named.push((format!("{name}.{ordinal}"), part)),
                // Of interchangeable structs, the first stands for all.
                _ => {}
            }
        }
        named
    }

    fn part_name(&mut self, part: ModulePart<'m>) {
        match part {
            ModulePart::Setting(name, _) => self.put(name),
            ModulePart::Assembly => self.put("module asm"),
            ModulePart::Struct(ty) => self.ty(ty),
            ModulePart::Comdat(name) => self.comdat_name(name),
            ModulePart::Global(global) => {
                self.labels().defining = Some(global);
                self.global_name(global);
            }
            ModulePart::NamedMetadata(name, _) => self.metadata_name(name),
            ModulePart::Source(file, _) => {
                self.put("source of ");
                self.stable_contents(self.module.node(file));
            }
            ModulePart::Attributes(set) => {
                self.put("attributes");
                self.stable_attr_set(set);
            }
        }
    }

    /// The lines of a part.
    pub(crate) fn part(&mut self, part: ModulePart<'m>) -> String {
        self.labels().nodes.restart_ordinals();
        self.labels().defining = if let ModulePart::Global(global) = part { Some(global) } else { None };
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
            ModulePart::Source(_, text) => {
                for line in text.split(|&byte| byte == b'\n') {
                    printer.escaped(line);
                    printer.put("\n");
                }
            }
            ModulePart::Attributes(set) => {
                printer.part_name(part);
                printer.put(" = {");
                printer.attributes(set);
                printer.put(" }");
            }
        });
        if !text.ends_with('\n') {
            text.push('\n');
        }
        text
    }
}
