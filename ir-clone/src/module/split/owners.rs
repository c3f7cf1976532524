//! Which partition of a split owns each definition, and what each partition needs of the other.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::assembly::{symbol_words, unexported_names};
use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk, symbol_texts};
use ir_core::{AttrKind, AttrSlot, GlobalId, GlobalKind, GlobalRef, Linkage, Module, Symbol, Value};

use crate::module::lists;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Picked,
    Rest,
}

/// What is picked along with a definition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Inseparable,
    Dependencies,
}

/// What is in exactly one partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Piece {
    Global(GlobalId),
    Comdat(Symbol),
    Assembly,
}

#[derive(Clone, Debug)]
pub(super) struct Owners {
    picked: HashSet<Piece>,
    /// The globals that a partition uses and does not define.
    wanted: HashSet<(Side, GlobalId)>,
}

/// Which piece uses which global, and which pieces must be in one module.
#[derive(Default)]
struct Constraints {
    ties: HashMap<Piece, Vec<Piece>>,
    uses: Vec<(Piece, GlobalId)>,
}

impl Constraints {
    fn tie(&mut self, one: Piece, other: Piece) {
        self.ties.entry(one).or_default().push(other);
        self.ties.entry(other).or_default().push(one);
    }

    fn add_use(&mut self, user: Piece, used: GlobalRef<'_>, needs_definition: bool) {
        self.uses.push((user, used.id()));
        if needs_definition && !used.is_declaration() {
            self.tie(user, Piece::Global(used.id()));
        }
    }

    fn of(module: &Module) -> Self {
        let mut constraints = Self::default();
        let labels = unexported_names(module);
        // A directive such as `.set` or `.symver` needs the definition.
        for edge in ReferenceWalk::new().module_assembly(module) {
            constraints.add_use(Piece::Assembly, module.global(edge.global), true);
        }
        for (list, _, data) in lists::keyed_entries(module, &lists::STRUCTORS) {
            constraints.add_use(Piece::Global(list), module.global(data), true);
        }
        for global in module.globals().filter(|&global| !global.is_declaration() && !is_used_list(global)) {
            let user = Piece::Global(global.id());
            global.comdat.into_iter().for_each(|comdat| constraints.tie(user, Piece::Comdat(comdat)));
            for edge in ReferenceWalk::new().global(module, global.id(), Extent::Whole) {
                let used = module.global(edge.global);
                let needs_definition = match edge.kind {
                    DependencyKind::Address => exists_only_inlined(module, used),
                    DependencyKind::Definition | DependencyKind::Aliasee | DependencyKind::Body => true,
                    DependencyKind::Assembly | DependencyKind::Attribute => used.linkage.is_local(),
                    DependencyKind::Metadata => continue,
                };
                constraints.add_use(user, used, needs_definition);
                if used.is_declaration() && labels.contains(used.name().as_bytes()) {
                    constraints.tie(user, Piece::Assembly);
                }
            }
            if let Some(function) = global.as_function().filter(|_| !labels.is_empty()) {
                symbol_texts(module.function(function), |text| {
                    if symbol_words(text).any(|word| labels.contains(word)) {
                        constraints.tie(user, Piece::Assembly);
                    }
                });
            }
        }
        constraints
    }
}

/// Whether a function may have no symbol in any object, since every call of it is inlined.
fn exists_only_inlined(module: &Module, global: GlobalRef<'_>) -> bool {
    global.linkage == Linkage::AvailableExternally
        && module.attrs(global.attrs, AttrSlot::Function).has(AttrKind::AlwaysInline)
}

/// Whether a global is a list whose entries each go with the global that they keep alive.
pub(super) fn is_used_list(global: GlobalRef<'_>) -> bool {
    lists::is_one_of(global, lists::USED)
}

impl Owners {
    pub fn new(module: &Module, reach: Reach, mut pick: impl FnMut(GlobalRef<'_>) -> bool) -> Self {
        let definitions = module.globals().filter(|&global| !global.is_declaration() && !is_used_list(global));
        let mut pending: Vec<_> =
            definitions.clone().filter(|&global| pick(global)).map(|global| Piece::Global(global.id())).collect();
        let first = definitions.min_by_key(|global| global.kind() != GlobalKind::Variable);
        if first.is_none_or(|first| pending.contains(&Piece::Global(first.id()))) {
            pending.push(Piece::Assembly);
        }

        let mut constraints = Constraints::of(module);
        if reach == Reach::Dependencies {
            for &(user, used) in &constraints.uses {
                constraints.ties.entry(user).or_default().push(Piece::Global(used));
            }
        }
        let mut owners = Self { picked: HashSet::new(), wanted: HashSet::new() };
        while let Some(piece) = pending.pop() {
            if owners.picked.insert(piece) {
                pending.extend(constraints.ties.get(&piece).into_iter().flatten());
            }
        }

        let mut uses: Vec<_> = constraints.uses.iter().map(|&(user, used)| (owners.side(user), used)).collect();
        for list in lists::USED.iter().filter_map(|name| module.find_global(name)) {
            for &entry in lists::entries(module, list) {
                let side = owners.side_of_entry(module, entry);
                uses.extend(module.base_global(entry).map(|used| (side, used)));
            }
        }
        uses.retain(|&(side, used)| !owners.defines(side, module.global(used)));
        owners.wanted.extend(uses);
        owners
    }

    pub fn side(&self, piece: Piece) -> Side {
        if self.picked.contains(&piece) { Side::Picked } else { Side::Rest }
    }

    /// The partition for an entry of `llvm.used` or `llvm.compiler.used`.
    pub fn side_of_entry(&self, module: &Module, entry: Value) -> Side {
        module.base_global(entry).map_or(Side::Rest, |global| self.side(Piece::Global(global)))
    }

    pub fn defines(&self, side: Side, global: GlobalRef<'_>) -> bool {
        !global.is_declaration() && !is_used_list(global) && self.side(Piece::Global(global.id())) == side
    }

    pub fn declares(&self, side: Side, global: GlobalId) -> bool {
        self.wanted.contains(&(side, global))
    }

    /// Whether one partition defines a global and the other uses it.
    pub fn is_shared(&self, global: GlobalRef<'_>) -> bool {
        !global.is_declaration() && [Side::Picked, Side::Rest].iter().any(|&side| self.declares(side, global.id()))
    }
}
