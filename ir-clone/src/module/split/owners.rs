//! What each part defines, and what it needs of the others.

use ir_core::{GlobalId, Module};

use super::assign::Assignment;
use super::pieces::Pieces;

/// The globals of the source that a part has. Each list is in the order of the module.
#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    pub defined: Vec<GlobalId>,
    /// Those of other parts that have no symbol to declare.
    pub copied: Vec<GlobalId>,
    pub declared: Vec<GlobalId>,
    /// Its entries of `llvm.used` and the like, by list and index.
    pub entries: Vec<(GlobalId, u64)>,
    pub has_assembly: bool,
}

impl Contents {
    /// The globals that it has with their bodies or initialisers.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> {
        self.defined.iter().chain(&self.copied).copied()
    }

    pub fn globals(&self) -> impl Iterator<Item = GlobalId> {
        self.definitions().chain(self.declared.iter().copied())
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Placement {
    /// Among the globals of the source.
    position: usize,
    owner: Option<usize>,
    is_shared: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Owners {
    pub assignment: Assignment,
    /// By part. The parts past its end are empty.
    contents: Vec<Contents>,
    /// By the index of a global.
    placements: Vec<Placement>,
}

impl Owners {
    pub fn new(module: &Module, pieces: &Pieces, assignment: Assignment) -> Self {
        let mut placements = Vec::new();
        for (position, global) in module.globals().map(|global| global.id()).enumerate() {
            placements.resize(placements.len().max(global.index() + 1), Placement::default());
            let owner = pieces.index_of(global).map(|piece| assignment.parts[piece]);
            placements[global.index()] = Placement { position, owner, is_shared: false };
        }
        let mut own_pieces = vec![Vec::new(); assignment.parts.iter().max().map_or(0, |last| last + 1)];
        assignment.parts.iter().enumerate().for_each(|(piece, &part)| own_pieces[part].push(piece));

        let mut owners = Self { assignment, contents: Vec::new(), placements };
        let mut last_user = vec![None; owners.placements.len()];
        for (part, own) in own_pieces.into_iter().enumerate() {
            let mut contents = Contents::default();
            for piece in own.iter().map(|&piece| &pieces.all[piece]) {
                contents.defined.extend(&piece.members);
                contents.entries.extend(&piece.entries);
                contents.has_assembly |= piece.has_assembly;
            }
            let mut pending = own;
            while let Some(piece) = pending.pop() {
                for &used in &pieces.all[piece].uses {
                    if owners.owner(used) == Some(part) || last_user[used.index()].replace(part) == Some(part) {
                        continue;
                    }
                    if let Some(copied) = pieces.index_of(used).filter(|&piece| pieces.all[piece].is_copied) {
                        contents.copied.push(used);
                        pending.push(copied);
                    } else {
                        contents.declared.push(used);
                        owners.placements[used.index()].is_shared = owners.owner(used).is_some();
                    }
                }
            }
            for list in [&mut contents.defined, &mut contents.copied, &mut contents.declared] {
                list.sort_unstable_by_key(|&global| owners.position(global));
            }
            contents.entries.sort_unstable_by_key(|&(list, index)| (owners.position(list), index));
            owners.contents.push(contents);
        }
        owners
    }

    pub fn contents(&self, part: usize) -> &Contents {
        static EMPTY: Contents = Contents {
            defined: Vec::new(),
            copied: Vec::new(),
            declared: Vec::new(),
            entries: Vec::new(),
            has_assembly: false,
        };
        self.contents.get(part).unwrap_or(&EMPTY)
    }

    /// Each part that may have a global, with its index.
    pub fn all_contents(&self) -> impl Iterator<Item = (usize, &Contents)> {
        self.contents.iter().enumerate()
    }

    /// The part for what must be in exactly one, and belongs with no definition.
    pub fn rest(&self) -> usize {
        self.assignment.rest.unwrap_or(0)
    }

    pub fn position(&self, global: GlobalId) -> usize {
        self.placements[global.index()].position
    }

    pub fn owner(&self, global: GlobalId) -> Option<usize> {
        self.placements[global.index()].owner
    }

    /// Whether one part defines a global and another declares it.
    pub fn is_shared(&self, global: GlobalId) -> bool {
        self.placements[global.index()].is_shared
    }
}
