//! Changing how a function starts.

use super::{FunctionMut, Position};
use crate::{BlockId, FunctionRef, Inst, InstId};

/// Whether an instruction of the entry block would mean something else in another.
fn belongs_to_entry(function: FunctionRef<'_>, inst: InstId) -> bool {
    if let Inst::Alloca(alloca) = function.inst(inst) {
        return !alloca.inalloca && alloca.count.is_none_or(|count| count.is_constant());
    }
    let callee = function.callee(inst).map(|callee| function.name_of(callee).as_bytes());
    matches!(callee, Some(b"llvm.localescape" | b"llvm.experimental.convergence.entry"))
}

impl FunctionMut<'_> {
    /// Moves the code of the entry block to a new block, to which the entry then branches. Static `alloca`s stay, as
    /// they would be dynamic anywhere else. Replace the branch to run other code first, or instead.
    ///
    /// # Panics
    /// If this is a declaration.
    #[track_caller]
    pub fn split_entry(&mut self, name: impl AsRef<[u8]>) -> BlockId {
        let entry = self.entry();
        let staying: Vec<InstId> =
            self.block_insts(entry).filter(|&inst| belongs_to_entry(self.view(), inst)).collect();
        let mut position = Position::Start(entry);
        for inst in staying {
            self.move_to(inst, position);
            position = Position::after(inst);
        }
        self.split_block(position, name)
    }

    /// Erases every block, so that the function can be given a new body. Its parameters, linkage and metadata stay.
    /// Addresses of its blocks become `inttoptr (i32 1 to ptr)`.
    pub fn clear_body(&mut self) {
        let blocks: Vec<BlockId> = self.blocks().collect();
        self.erase_dead_blocks(&blocks);
    }
}
