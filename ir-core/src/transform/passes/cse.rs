//! Merging equal computations along the dominator tree.

use hashbrown::HashMap;

use crate::analysis::{Cfg, DomTree, ValueKey};
use crate::edit::FunctionMut;
use crate::ir::InstId;

/// Replaces each pure instruction by one with the same [`ValueKey`] that dominates it. Returns how many it erased.
///
/// The instruction that stays serves the users of both, so it keeps only the poison flags and the metadata that both
/// had. It keeps its position and its debug location. Unreachable code is not searched.
///
/// A function that [gcov is to count](crate::FunctionRef::awaits_gcov) stays as it is.
///
/// ```
/// use ir_core::{passes::eliminate_common_subexpressions, prelude::*};
///
/// # let mut module = Module::new();
/// # let signature = module.function_type(TypeId::I32, &[TypeId::I32]);
/// # let id = module.add_function("square", signature)?;
/// let mut function = module.edit(id);
/// let (x, entry) = (function.params()[0], function.append_block("entry"));
/// let mut builder = function.at(Position::End(entry));
/// let (first, second) = (builder.add(x, 1), builder.add(1, x));
/// let product = builder.mul(first, second);
/// builder.ret(product);
///
/// assert_eq!(eliminate_common_subexpressions(&mut function), 1);
/// assert!(function.inst(product).operands().all(|factor| factor == first));
/// # Ok::<(), ir_core::EditError>(())
/// ```
#[doc(alias("early-cse", "EarlyCSEPass"))]
pub fn eliminate_common_subexpressions(function: &mut FunctionMut<'_>) -> usize {
    if function.awaits_gcov() {
        return 0;
    }
    let function = &mut *function.keep_attrs();
    let tree = DomTree::new(&Cfg::new(function));
    let before = function.inst_count();
    // A preorder never returns to a subtree that it has left, so a leader that does not dominate is done with.
    let mut leaders: HashMap<ValueKey, InstId> = HashMap::new();
    for block in tree.preorder() {
        let mut next = function.block_insts(block).next();
        while let Some(inst) = next {
            next = function.next_inst(inst);
            let Some(key) = ValueKey::of(function.view(), inst) else { continue };
            let leader = leaders.entry(key).or_insert(inst);
            if !tree.dominates(function.block_of(*leader), block) {
                *leader = inst;
            } else if *leader != inst && !function.view().is_counted_call(inst) {
                merge(function, *leader, inst);
            }
        }
    }
    before - function.inst_count()
}

fn merge(function: &mut FunctionMut<'_>, leader: InstId, duplicate: InstId) {
    let mut weaker = function.inst(leader).clone();
    weaker.intersect_flags(function.inst(duplicate));
    if weaker != *function.inst(leader) {
        function.replace(leader, weaker);
    }
    let other = function.attachments(duplicate);
    if function.attachments(leader) != other {
        function.retain_attachments(leader, |module, attachment| module.attachments(other).contains(attachment));
    }
    function.replace_and_erase(duplicate, leader);
}
