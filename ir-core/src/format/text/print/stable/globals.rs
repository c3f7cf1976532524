//! The names of the globals that a compiler numbers.

use hashbrown::{HashMap, HashSet};

use super::ModulePart;
use super::hashes::{deepened, hash};
use super::pairing::{Candidate, common_names, stem};
use crate::analysis::assembly::globals_named_in_assembly;
use crate::format::text::print::Printer;
use crate::ir::{GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, Module, UnnamedAddr};

/// A use of a string shows this many of its bytes.
const MAX_EXCERPT: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// Its name is all that identifies it.
    Fixed,
    /// It has no name, or is a local whose name has a number or shares its stem with one that has.
    Numbered,
    /// A `private unnamed_addr constant`. Neither its name nor its address means anything, so a use of it is printed
    /// as its contents: equal literals are interchangeable, and a change of one is a change of its users.
    Literal,
}

/// What is printed for a global that is not [`Naming::Fixed`].
#[derive(Default)]
pub struct GlobalLabel {
    pub in_definition: String,
    pub in_use: String,
}

/// The globals of one module that need labels, as a graph.
struct Unlabelled {
    globals: Vec<(GlobalId, Naming)>,
    /// The hash of each one's text, in which these globals have no names.
    own: Vec<u64>,
    /// The indices of those that each one's text names.
    children: Vec<Vec<usize>>,
}

pub fn label_globals(printers: &mut [Printer<'_>; 2]) {
    let [old, new] = namings(printers.each_ref().map(|printer| printer.module));
    let graphs = [printers[0].unlabelled(old), printers[1].unlabelled(new)];
    // Literals come second, as two that point to different globals must differ, even if those have equal contents.
    for naming in [Naming::Numbered, Naming::Literal] {
        let [(old_ids, old), (new_ids, new)] = [0, 1].map(|side| printers[side].candidates(&graphs[side], naming));
        let [old_names, new_names] = common_names(&old, &new);
        for (printer, (ids, candidates, names)) in
            printers.iter_mut().zip([(old_ids, old, old_names), (new_ids, new, new_names)])
        {
            for ((id, candidate), name) in ids.into_iter().zip(candidates).zip(names) {
                let in_use = match naming {
                    Naming::Literal => printer.text(|printer| printer.literal(id, candidate.contents)),
                    Naming::Numbered | Naming::Fixed => name.clone(),
                };
                printer.labels().globals.insert(id, GlobalLabel { in_definition: name, in_use });
            }
        }
    }
}

/// The globals of each module that are not fixed. A name that both modules have gets the same [`Naming`] in both.
fn namings(modules: [&Module; 2]) -> [Vec<(GlobalId, Naming)>; 2] {
    let locals = modules.iter().flat_map(|module| module.globals()).filter(|global| global.linkage.is_local());
    let names = locals.map(|global| global.name().as_bytes());
    let numbered_stems: HashSet<&[u8]> = names.filter(|&name| stem(name) != name).map(stem).collect();
    let in_assembly = modules.map(|module| globals_named_in_assembly(module).collect::<HashSet<_>>());
    let naming = |side: usize, global: GlobalRef<'_>| {
        let name = global.name();
        let names_comdat = global.comdat.is_some_and(|comdat| modules[side].symbol(comdat) == name);
        let is_literal = global.kind() == GlobalKind::Variable
            && global.constant
            && global.linkage == Linkage::Private
            && global.unnamed_addr == Some(UnnamedAddr::Global);
        if !name.is_empty() && (names_comdat || in_assembly[side].contains(&global.id())) {
            Naming::Fixed
        } else if is_literal {
            Naming::Literal
        } else if name.is_empty() || global.linkage.is_local() && numbered_stems.contains(stem(&name)) {
            Naming::Numbered
        } else {
            Naming::Fixed
        }
    };
    [(0, 1), (1, 0)].map(|(side, other)| {
        let agreed = |global: GlobalRef<'_>| {
            let own = Some(naming(side, global)).filter(|&own| own != Naming::Fixed)?;
            let namesake = modules[other].find_global(global.name()).filter(|_| !global.name().is_empty());
            namesake.is_none_or(|id| naming(other, modules[other].global(id)) == own).then_some((global.id(), own))
        };
        modules[side].globals().filter_map(agreed).collect()
    })
}

impl Printer<'_> {
    fn unlabelled(&mut self, globals: Vec<(GlobalId, Naming)>) -> Unlabelled {
        let indices: HashMap<GlobalId, usize> = globals.iter().map(|&(id, _)| id).zip(0..).collect();
        self.labels().globals = globals.iter().map(|&(id, _)| (id, GlobalLabel::default())).collect();
        let mut graph = Unlabelled { own: Vec::new(), children: Vec::new(), globals };
        for &(id, _) in &graph.globals {
            graph.own.push(hash(self.part(ModulePart::Global(id))));
            graph.children.push(self.labels().unlabelled_uses.drain(..).map(|used| indices[&used]).collect());
        }
        graph
    }

    /// The globals with this naming. One that has a label by now counts as that label in the contents of others.
    fn candidates(&mut self, graph: &Unlabelled, naming: Naming) -> (Vec<GlobalId>, Vec<Candidate>) {
        let module = self.module;
        if graph.globals.iter().all(|&(_, other)| other != naming) {
            return Default::default();
        }
        let labels = &self.labels().globals;
        let label = |index: usize| Some(&labels[&graph.globals[index].0].in_use).filter(|label| !label.is_empty());
        let own = (0..graph.own.len()).map(|index| label(index).map_or(graph.own[index], hash)).collect();
        let children = |index: usize| if label(index).is_some() { &[][..] } else { &graph.children[index] };
        let hashes = deepened(own, |index| children(index).iter().copied());

        let mut plain = Printer::new(module);
        let picked = graph.globals.iter().zip(hashes).filter(|((_, other), _)| *other == naming);
        let candidate = |(&(id, _), contents): (&(GlobalId, Naming), u64)| {
            let global = module.global(id);
            let name = plain.text(|printer| printer.global_name(id)).split_off(1);
            let is_numbered = naming == Naming::Numbered;
            let stem = if is_numbered { hash((global.kind().keyword(), stem(&global.name()))) } else { 0 };
            (id, Candidate { name, stem, contents, pairs_by_order: is_numbered })
        };
        picked.map(candidate).unzip()
    }

    /// Writes `<1f0c9a2e>`, or for a string `<1f0c9a2e c"text">`.
    fn literal(&mut self, global: GlobalId, contents: u64) {
        self.display(format_args!("<{:08x}", contents as u32));
        let initializer = self.module.global(global).operand(GlobalOperand::Target);
        if let Some(bytes) = initializer.and_then(|value| self.as_string(value)) {
            self.put(" c");
            self.string(&bytes[..bytes.len().min(MAX_EXCERPT)]);
            self.put_if(bytes.len() > MAX_EXCERPT, "...");
        }
        self.put(">");
    }

    /// Writes a global's label, if it has one in the place of its name.
    #[cold]
    pub(in crate::format::text::print) fn stable_global(&mut self, global: GlobalId) -> bool {
        let labels = self.stable.as_mut().expect("it is a stable printer");
        let Some(label) = labels.globals.get(&global) else { return false };
        let is_definition = labels.defining.take_if(|defining| *defining == global).is_some();
        let text = if is_definition { &label.in_definition } else { &label.in_use };
        if text.is_empty() && !is_definition {
            labels.unlabelled_uses.push(global);
        }
        self.out.extend_from_slice(text.as_bytes());
        true
    }
}
