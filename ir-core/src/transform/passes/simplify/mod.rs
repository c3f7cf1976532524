//! Folding a function, and tidying its blocks. A pruned copy goes by the same public rules.

mod blocks;
mod folding;
mod terminators;

pub use blocks::{can_merge_into_predecessor, merge_chains};
pub use folding::{FoldedRegion, fold_region};
pub use terminators::{fold_terminator, trim_folded_branch};

use crate::analysis::Cfg;
use crate::edit::{FunctionMut, call_locations};
use crate::inst::Inst;
use crate::ir::{BlockId, InstId};
use crate::storage::side_table::IdSet;

/// What [`simplify`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// How many instructions were replaced by a constant or an operand.
    pub folded_insts: usize,
    /// How many terminators became a `br` to one block.
    pub folded_branches: usize,
    /// How many blocks were erased, or merged into another.
    pub removed_blocks: usize,
}

/// [Folds](crate::fold()) instructions, phis and branches until none is left to fold, erases the blocks that can then
/// never run, merges each block into its only predecessor, and bypasses blocks that hold only a `br`.
///
/// A user's instruction or terminator folds by the `fold` key of its annotation. No instruction is speculated or copied.
///
/// A function that [gcov is to count](crate::FunctionRef::awaits_gcov) stays as it is.
///
/// ```
/// use ir_core::{Module, passes::simplify};
///
/// let mut module = Module::parse(
///     "define i32 @f(i32 %x) {
///        %never = icmp ult i32 2, 1
///        br i1 %never, label %then, label %exit
///      then:
///        br label %exit
///      exit:
///        %step = phi i32 [ 0, %0 ], [ 1, %then ]
///        %r = add i32 %x, %step
///        ret i32 %r
///      }",
/// )?;
/// assert_eq!(simplify(&mut module.edit(module.definitions()[0])).removed_blocks, 2);
/// assert!(module.to_string().contains("{\n  ret i32 %x\n}"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("SimplifyCFGPass", "InstSimplifyPass"))]
pub fn simplify(function: &mut FunctionMut<'_>) -> Simplified {
    let function = &mut *function.keep_attrs();
    if function.is_declaration() || function.awaits_gcov() {
        return Simplified::default();
    }
    let cfg = Cfg::new(function);
    let (block_count, pinned) = (function.block_count(), IdSet::new());
    let mut blocks: Vec<BlockId> = cfg.reverse_post_order().to_vec();
    if blocks.len() < block_count {
        blocks.extend(function.blocks().filter(|&block| !cfg.is_reachable(block)));
        folding::sweep(function, &blocks, &pinned);
    }
    let order = cfg.reverse_post_order();
    let may_fold = |&inst: &InstId| !matches!(function.inst(inst), Inst::Load(_) | Inst::Store(_) | Inst::Call(_));
    let insts = order.iter().flat_map(|&block| function.block_insts(block)).filter(may_fold).collect();
    let folded = fold_region(function, &blocks, insts, &pinned);
    if folded.replaced.values().any(|&value| function.module().as_function(value).is_some()) {
        call_locations::mend_direct_calls(function);
    }

    merge_chains(function, order, &pinned, |_, _| {});
    let needless_branches = blocks::bypass_empty(function);
    merge_chains(function, order, &pinned, |_, _| {});
    Simplified {
        folded_insts: folded.folded_insts(),
        folded_branches: folded.branches + needless_branches,
        removed_blocks: block_count - function.block_count(),
    }
}
