//! When a terminator becomes a `br` to one block, and what that `br` keeps.

use hashbrown::HashSet;

use crate::edit::FunctionMut;
use crate::inst::{Br, Branch, Inst};
use crate::ir::{AttachmentsId, BlockId, Constant, InstId};
use crate::spec::attachments::AttachmentKind;
use crate::traits::Operands;

/// The one successor that a terminator of `function` always goes to, if it is not an unconditional `br` already. This
/// is only a query: [`fold_region`](super::fold_region) also rewrites the terminator and the phis.
///
/// That is known for a `br` or a `switch` on an integer constant or with only one target, for an `indirectbr` to a
/// listed block's address, and for a user's terminator by the `fold` key of its annotation. A condition that is `undef`
/// or `poison` decides nothing. As for [`fold`](crate::fold()), the terminator need not be in the function; nor need
/// its successors, unless it is an `indirectbr`.
///
/// ```
/// let mut module = ir_core::Module::parse("define void @f() { br i1 false, label %a, label %b  a: ret void  b: ret void }")?;
/// let mut function = module.edit(module.definitions()[0]);
/// let branch = function.inst(function.terminator(function.entry()).unwrap()).clone();
///
/// assert_eq!(ir_core::passes::fold_terminator(&mut function, &branch), function.find_block("b"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[inline]
#[doc(alias = "ConstantFoldTerminator")]
pub fn fold_terminator(function: &mut FunctionMut<'_>, terminator: &Inst) -> Option<BlockId> {
    match terminator {
        Inst::Custom(_) => terminator.fold_successor(function.module_mut()),
        _ => builtin_target(function, terminator),
    }
}

/// [`fold_terminator`] for a terminator that is in the function. Only a user's terminator has to be copied for that.
pub(super) fn known_target(function: &mut FunctionMut<'_>, id: InstId) -> Option<BlockId> {
    match function.inst(id) {
        custom @ Inst::Custom(_) => custom.clone().fold_successor(function.module_mut()),
        builtin => builtin_target(function, builtin),
    }
}

#[inline]
fn builtin_target(function: &FunctionMut<'_>, terminator: &Inst) -> Option<BlockId> {
    let module = function.module();
    match terminator {
        Inst::Br(Br { branch: Branch::If { condition, if_true, if_false }, .. }) => match module.integer(*condition) {
            Some(number) => Some(if number.is_zero() { if_false.0 } else { if_true.0 }),
            None => (if_true == if_false).then_some(if_true.0),
        },
        Inst::Switch(switch) if module.integer(switch.value).is_some() => {
            let taken = switch.cases.iter().find(|case| case.value == switch.value);
            Some(taken.map_or(switch.default, |case| case.target).0)
        }
        Inst::Switch(switch) => {
            switch.cases.iter().all(|case| case.target == switch.default).then_some(switch.default.0)
        }
        Inst::IndirectBr(jump) => match *module.constant(jump.address)? {
            Constant::BlockAddress { function: owner, block } if owner == function.id() => {
                terminator.successors().find(|&listed| listed == block)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Call this on the `br` that has replaced a folded terminator and inherited its attachments. It drops those that
/// described the choice of an edge, such as `!prof`, and those of unknown kinds.
///
/// `!annotation` stays. So does `!llvm.loop` if the `br` is a back edge, since its block is then still a latch.
pub fn trim_folded_branch(function: &mut FunctionMut<'_>, branch: InstId, is_back_edge: bool) {
    if function.attachments(branch) == AttachmentsId::EMPTY {
        return;
    }
    function.retain_attachments(branch, |module, attachment| {
        let kind = AttachmentKind::from_keyword(module.symbol(attachment.kind));
        kind == Some(AttachmentKind::Annotation) || kind == Some(AttachmentKind::Loop) && is_back_edge
    });
}

/// Makes a terminator a `br` to one of its successors. Returns the phis that lost an entry.
pub(super) fn branch_to(
    function: &mut FunctionMut<'_>,
    id: InstId,
    target: BlockId,
    is_back_edge: bool,
) -> Vec<InstId> {
    let phis = remove_phi_entries(function, function.block_of(id), Some(target));
    function.replace(id, Br::to(target));
    trim_folded_branch(function, id, is_back_edge);
    phis
}

/// Takes a block out of all phis, but for one entry in each phi of `target`. Returns the phis that lost an entry.
pub(super) fn remove_phi_entries(
    function: &mut FunctionMut<'_>,
    from: BlockId,
    target: Option<BlockId>,
) -> Vec<InstId> {
    let mut kept = HashSet::new();
    let mut entries: Vec<_> = function.phi_entries_from(from).collect();
    // From the back, since removing an entry moves the last entry to its index.
    entries.sort_unstable_by(|left, right| right.cmp(left));
    entries.retain(|&(phi, _)| Some(function.block_of(phi)) != target || !kept.insert(phi));
    entries.iter().for_each(|&(phi, index)| function.swap_remove_incoming(phi, index));
    entries.into_iter().map(|(phi, _)| phi).collect()
}
