//! Where control goes from a region.

use hashbrown::HashMap;
use ir_core::{BlockId, Edge, FunctionRef, InstId, Operands, Value};
use smallvec::SmallVec;

use super::OutlineError;
use super::contents::Contents;
use super::survey::Region;
use super::unwind::Landing;

/// A block outside the region that an edge from it leads to.
pub(super) struct Exit {
    pub target: BlockId,
    pub edges: SmallVec<[Edge; 2]>,
    /// `None` unless the edges unwind.
    pub landing: Option<Landing>,
    pub phis: Vec<ExitPhi>,
}

pub(super) struct ExitPhi {
    pub phi: InstId,
    /// The indices of its entries from the region, in ascending order.
    pub entries: SmallVec<[usize; 2]>,
    pub source: Source,
}

/// Where the caller finds the value of an exit's phi.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Caller(Value),
    /// The index of an output.
    Output(usize),
}

impl Exit {
    /// Whether an exception may still be in flight when it is taken.
    pub fn may_resume(&self) -> bool {
        self.landing.is_some_and(Landing::may_resume)
    }
}

/// The exits, in the order of their first edges. The plan has yet to set the sources of their phis.
pub(super) fn find(
    function: FunctionRef<'_>,
    region: &Region<'_>,
    contents: &Contents,
) -> Result<Vec<Exit>, OutlineError> {
    let mut exits: Vec<Exit> = Vec::new();
    let mut indices = HashMap::new();
    for &block in &region.blocks {
        let terminator = function.terminator(block).expect("a block has a terminator");
        for (index, target) in
            function.inst(terminator).successors().enumerate().filter(|&(_, to)| !region.contains(to))
        {
            let exit = *indices.entry(target).or_insert(exits.len());
            if exit == exits.len() {
                let landing = Landing::of(function, terminator, target)?;
                exits.push(Exit { target, edges: SmallVec::new(), landing, phis: Vec::new() });
            }
            exits[exit].edges.push(Edge { terminator, index });
        }
    }
    for of_phi in contents.exit_entries.chunk_by(|one, other| one.0 == other.0) {
        let phi = of_phi[0].0;
        let entries = of_phi.iter().map(|entry| entry.1).collect();
        exits[indices[&function.block_of(phi)]].phis.push(ExitPhi { phi, entries, source: Source::Output(0) });
    }
    Ok(exits)
}
