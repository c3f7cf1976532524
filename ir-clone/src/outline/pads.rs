//! Opening the caller's landing pads to plain branches.

use hashbrown::HashMap;
use ir_core::inst::Phi;
use ir_core::{BlockId, FunctionMut, InstId, Position, Value};

/// The landing pads whose code has moved to a block of its own. Each is split once, however many regions unwind to it.
#[derive(Default)]
pub(super) struct SplitPads {
    /// The block of each pad, and the block that has its code, in the order of splitting.
    blocks: Vec<(BlockId, BlockId)>,
    code_of: HashMap<BlockId, BlockId>,
    /// For a pad and each phi before it, the phi that stands for it in its code.
    merged: HashMap<InstId, InstId>,
}

impl SplitPads {
    /// The block that has the code after a pad.
    pub fn code_of(&mut self, function: &mut FunctionMut<'_>, pad: InstId) -> BlockId {
        let block = function.block_of(pad);
        if let Some(&code) = self.code_of.get(&block) {
            return code;
        }
        let name = function.view().derived_block_name(block, ".body");
        let code = function.split_block(Position::after(pad), name);
        let defined: Vec<InstId> = function.phis(block).map(|(phi, _)| phi).chain([pad]).collect();
        for &old in defined.iter().rev() {
            let phi = Phi::new(function.result_type(old), Default::default());
            let phi = function.insert(Position::Start(code), phi);
            function.replace_all_uses(old, phi);
            function.add_incoming(phi, old, block);
            self.merged.insert(old, phi);
        }
        self.blocks.push((block, code));
        self.code_of.insert(block, code);
        code
    }

    /// The phi that has taken the place of a pad or of a phi before one, or else the instruction itself.
    pub fn current(&self, inst: InstId) -> InstId {
        self.merged.get(&inst).copied().unwrap_or(inst)
    }

    pub fn current_value(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |inst| self.current(inst).into())
    }

    /// Erases the pads that only outlined code unwound to.
    pub fn erase_unused(self, function: &mut FunctionMut<'_>) {
        for (block, code) in self.blocks {
            if function.edges_to(block).next().is_some() || function.view().is_address_taken(block) {
                continue;
            }
            function.remove_predecessor(code, block);
            function.erase_blocks(&[block]).expect("only the phis of its code used it");
        }
    }
}
