//! Erasing the blocks that can never run.

use crate::analysis::Cfg;
use crate::edit::FunctionMut;
use crate::ir::BlockId;

/// Erases the blocks that no path from the entry leads to, and their entries in phis. Returns how many there were.
///
/// An address of such a block becomes `inttoptr (i32 1 to ptr)`, and a debug use of a result in one, `poison`.
///
/// # Panics
/// If a reachable instruction uses a result of theirs, which valid IR cannot.
#[track_caller]
pub fn remove_unreachable_blocks(function: &mut FunctionMut<'_>) -> usize {
    let cfg = Cfg::new(function);
    let dead: Vec<BlockId> = function.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
    function.erase_dead_blocks(&dead);
    dead.len()
}
