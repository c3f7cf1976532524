//! Changing how a function starts.

use super::FunctionMut;
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionRef, InstId, Position};
use crate::spec::intrinsics::Intrinsic;

impl FunctionRef<'_> {
    /// Whether an instruction means something else, or is invalid, outside the entry block: an `alloca` of a fixed
    /// size, or a call of `llvm.localescape` or `llvm.experimental.convergence.entry`.
    #[track_caller]
    pub fn belongs_in_entry(self, inst: InstId) -> bool {
        match self.inst(inst) {
            Inst::Alloca(alloca) => alloca.has_fixed_size(self.module),
            other => {
                matches!(
                    other.intrinsic(self.module),
                    Some(Intrinsic::Localescape | Intrinsic::ExperimentalConvergenceEntry)
                )
            }
        }
    }
}

impl FunctionMut<'_> {
    /// Moves the code of the entry block to a new block, to which the entry then branches. Static `alloca`s stay, as
    /// they would be dynamic anywhere else. Replace the branch to run other code first, or instead.
    ///
    /// # Panics
    /// If this is a declaration.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("define void @f() { fence acquire  %slot = alloca i8  ret void }")?;
    /// let f = module.find_function("f").unwrap();
    ///
    /// module.edit(f).split_entry("rest");
    /// assert!(module.to_string().contains("%slot = alloca i8\n  br label %rest\n\nrest:\n  fence acquire"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn split_entry(&mut self, name: impl AsRef<[u8]>) -> BlockId {
        let entry = self.entry();
        let staying: Vec<InstId> = self.block_insts(entry).filter(|&inst| self.belongs_in_entry(inst)).collect();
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
