//! Which half of a split owns each definition, and what each half needs of the other.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::assembly::{symbol_words, unexported_names};
use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk, symbol_texts};
use ir_core::{AttrKind, AttrSlot, GlobalId, GlobalKind, GlobalRef, Linkage, Module, Symbol, Value};

use crate::module::lists;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Half {
    Picked,
    Rest,
}

/// What is picked along with a definition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Inseparable,
    Dependencies,
}

/// What is in one half or the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Global(GlobalId),
    Comdat(Symbol),
    Assembly,
}

#[derive(Clone, Debug)]
pub(super) struct Owners {
    picked: HashSet<Part>,
    /// The globals that a half uses and does not define.
    wanted: HashSet<(Half, GlobalId)>,
}

/// Who uses what, and which parts must be in one module.
#[derive(Default)]
struct Links {
    ties: HashMap<Part, Vec<Part>>,
    uses: Vec<(Part, GlobalId)>,
}

impl Links {
    fn tie(&mut self, one: Part, other: Part) {
        self.ties.entry(one).or_default().push(other);
        self.ties.entry(other).or_default().push(one);
    }

    fn add_use(&mut self, user: Part, used: GlobalRef<'_>, needs_definition: bool) {
        self.uses.push((user, used.id()));
        if needs_definition && !used.is_declaration() {
            self.tie(user, Part::Global(used.id()));
        }
    }

    fn of(module: &Module) -> Self {
        let mut links = Self::default();
        let labels = unexported_names(module);
        // A directive such as `.set` or `.symver` needs the definition.
        for edge in ReferenceWalk::new().module_assembly(module) {
            links.add_use(Part::Assembly, module.global(edge.global), true);
        }
        for (list, _, data) in lists::keyed_entries(module, &lists::STRUCTORS) {
            links.add_use(Part::Global(list), module.global(data), true);
        }
        for global in module.globals().filter(|&global| !global.is_declaration() && !is_used_list(global)) {
            let user = Part::Global(global.id());
            global.comdat.into_iter().for_each(|comdat| links.tie(user, Part::Comdat(comdat)));
            for edge in ReferenceWalk::new().global(module, global.id(), Extent::Whole) {
                let used = module.global(edge.global);
                let needs_definition = match edge.kind {
                    DependencyKind::Address => exists_only_inlined(module, used),
                    DependencyKind::Definition | DependencyKind::Aliasee | DependencyKind::Body => true,
                    DependencyKind::Assembly | DependencyKind::Attribute => used.linkage.is_local(),
                    DependencyKind::Metadata => continue,
                };
                links.add_use(user, used, needs_definition);
                if used.is_declaration() && labels.contains(used.name().as_bytes()) {
                    links.tie(user, Part::Assembly);
                }
            }
            if let Some(function) = global.as_function().filter(|_| !labels.is_empty()) {
                symbol_texts(module.function(function), |text| {
                    if symbol_words(text).any(|word| labels.contains(word)) {
                        links.tie(user, Part::Assembly);
                    }
                });
            }
        }
        links
    }
}

/// Whether it may have no symbol anywhere, since every call of it is inlined.
fn exists_only_inlined(module: &Module, global: GlobalRef<'_>) -> bool {
    global.linkage == Linkage::AvailableExternally
        && module.attrs(global.attrs, AttrSlot::Function).has(AttrKind::AlwaysInline)
}

/// Whether it is a list whose entries each go with the global that they keep alive.
pub(super) fn is_used_list(global: GlobalRef<'_>) -> bool {
    lists::is_one_of(global, lists::USED)
}

impl Owners {
    pub fn new(module: &Module, reach: Reach, mut pick: impl FnMut(GlobalRef<'_>) -> bool) -> Self {
        let definitions = module.globals().filter(|&global| !global.is_declaration() && !is_used_list(global));
        let mut pending: Vec<_> =
            definitions.clone().filter(|&global| pick(global)).map(|global| Part::Global(global.id())).collect();
        let first = definitions.min_by_key(|global| global.kind() != GlobalKind::Variable);
        if first.is_none_or(|first| pending.contains(&Part::Global(first.id()))) {
            pending.push(Part::Assembly);
        }

        let mut links = Links::of(module);
        for &(user, used) in links.uses.iter().filter(|_| reach == Reach::Dependencies) {
            links.ties.entry(user).or_default().push(Part::Global(used));
        }
        let mut owners = Self { picked: HashSet::new(), wanted: HashSet::new() };
        while let Some(part) = pending.pop() {
            if owners.picked.insert(part) {
                pending.extend(links.ties.get(&part).into_iter().flatten());
            }
        }

        let mut uses: Vec<_> = links.uses.iter().map(|&(user, used)| (owners.half(user), used)).collect();
        for list in lists::USED.iter().filter_map(|name| module.find_global(name)) {
            for &entry in lists::entries(module, list) {
                let half = owners.half_of_entry(module, entry);
                uses.extend(module.base_global(entry).map(|used| (half, used)));
            }
        }
        uses.retain(|&(half, used)| !owners.defines(half, module.global(used)));
        owners.wanted.extend(uses);
        owners
    }

    pub fn half(&self, part: Part) -> Half {
        if self.picked.contains(&part) { Half::Picked } else { Half::Rest }
    }

    /// The half for an entry of `llvm.used` or `llvm.compiler.used`.
    pub fn half_of_entry(&self, module: &Module, entry: Value) -> Half {
        module.base_global(entry).map_or(Half::Rest, |global| self.half(Part::Global(global)))
    }

    pub fn defines(&self, half: Half, global: GlobalRef<'_>) -> bool {
        !global.is_declaration() && !is_used_list(global) && self.half(Part::Global(global.id())) == half
    }

    pub fn declares(&self, half: Half, global: GlobalId) -> bool {
        self.wanted.contains(&(half, global))
    }

    /// Whether one half defines it and the other uses it.
    pub fn is_shared(&self, global: GlobalRef<'_>) -> bool {
        !global.is_declaration() && [Half::Picked, Half::Rest].iter().any(|&half| self.declares(half, global.id()))
    }
}
