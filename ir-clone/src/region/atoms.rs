//! Source atoms: the groups of instructions that a debugger steps over as one.

use hashbrown::HashMap;
use ir_core::{BlockId, FunctionMut, FunctionRef, Item};

/// Hands out atom groups that one function does not use yet.
///
/// A copy that keeps the groups of its original shares its breakpoints: only one of the two gets `is_stmt`.
#[derive(Clone, Debug)]
#[doc(alias("mapAtomInstance", "RemapSourceAtom"))]
pub struct SourceAtoms {
    last_group: u64,
}

impl SourceAtoms {
    /// Looks through a function once. Keep the result for all the copies that are made in it.
    pub fn new(function: FunctionRef<'_>) -> Self {
        let items = function.body().blocks().flat_map(|block| function.body().block_items(block));
        let locations = items.filter_map(|item| function.module().node(function.location(item)?).as_location());
        Self { last_group: locations.map(|location| location.atom_group).max().unwrap_or(0) }
    }

    /// Gives each atom that has instructions in these blocks a new group there. Ranks stay.
    pub fn renew(&mut self, function: &mut FunctionMut<'_>, blocks: &[BlockId]) {
        if self.last_group == 0 {
            return;
        }
        let mut groups = HashMap::new();
        for inst in blocks.iter().flat_map(|&block| function.block_insts(block)).collect::<Vec<_>>() {
            let location = function.location(Item::Inst(inst)).and_then(|id| function.module().node(id).as_location());
            let Some(mut location) = location.filter(|location| location.atom_group != 0) else { continue };
            location.atom_group = *groups.entry((location.inlined_at, location.atom_group)).or_insert_with(|| {
                self.last_group = self.last_group.saturating_add(1);
                self.last_group
            });
            let renewed = function.module_mut().intern_location(location);
            function.set_location(inst, Some(renewed));
        }
    }
}
