//! Folding a function, and tidying its blocks.

mod blocks;
pub(crate) mod folding;

use crate::analysis::Cfg;
use crate::edit::{FunctionMut, call_locations};
use crate::inst::Inst;
use crate::ir::{BlockId, InstId};

/// What [`simplify`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simplified {
    /// How many instructions gave way to a constant or to an operand.
    pub folded_insts: usize,
    /// How many terminators became a `br` to one block.
    pub folded_branches: usize,
    /// How many blocks were erased, or joined to another.
    pub removed_blocks: usize,
}

/// [Folds](crate::fold()) instructions, phis and branches until none is left to fold, erases the blocks that can then
/// never run, joins each block to its only predecessor, and leads edges past blocks that hold only a `br`.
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
    if function.is_declaration() || function.view().awaits_gcov() {
        return Simplified::default();
    }
    let (cfg, block_count) = (Cfg::new(function), function.block_count());
    let mut all: Vec<BlockId> = function.blocks().collect();
    if cfg.reverse_post_order().len() < block_count {
        folding::drop_unreachable(function, &mut all);
    }
    let may_fold = |&inst: &InstId| !matches!(function.inst(inst), Inst::Load(_) | Inst::Store(_) | Inst::Call(_));
    let insts =
        cfg.reverse_post_order().iter().flat_map(|&block| function.block_insts(block)).filter(may_fold).collect();
    let folded = folding::fold_all(function, &mut all, insts, |block| cfg.rpo_index(block).unwrap_or(usize::MAX));
    if folded.replaced.values().any(|&value| function.module().as_function(value).is_some()) {
        call_locations::mend_direct_calls(function);
    }

    blocks::join_chains(function, cfg.reverse_post_order());
    let needless_branches = blocks::bypass_empty(function);
    blocks::join_chains(function, cfg.reverse_post_order());
    Simplified {
        folded_insts: folded.replaced.len(),
        folded_branches: folded.branches + needless_branches,
        removed_blocks: block_count - function.block_count(),
    }
}
