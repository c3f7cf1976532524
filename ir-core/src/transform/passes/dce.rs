//! Erasing the instructions that nothing needs.

use crate::edit::FunctionMut;
use crate::inst::Inst;
use crate::ir::{FunctionRef, InstId, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::storage::side_table::IdSet;
use crate::traits::Operands;

/// Erases each instruction that is [removable](FunctionRef::is_removable) and that only such instructions use, cycles
/// of phis too. Returns how many there were.
///
/// An `alloca` that only has lifetime markers goes, with them. A debug use of what is erased becomes `poison`. No block
/// or edge changes, so a loop that does nothing stays.
///
/// A function that [gcov is to count](FunctionRef::awaits_gcov) stays as it is.
///
/// ```
/// use ir_core::{Module, passes::eliminate_dead_code};
///
/// let mut module = Module::parse(
///     "define void @f(i1 %more) {
///      entry:
///        br label %loop
///      loop:
///        %count = phi i32 [ 0, %entry ], [ %next, %loop ]
///        %next = add i32 %count, 1
///        br i1 %more, label %loop, label %exit
///      exit:
///        ret void
///      }",
/// )?;
/// assert_eq!(eliminate_dead_code(&mut module.edit(module.definitions()[0])), 2);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("dce", "ADCEPass"))]
pub fn eliminate_dead_code(function: &mut FunctionMut<'_>) -> usize {
    if function.awaits_gcov() {
        return 0;
    }
    let view = function.view();
    let mut live = IdSet::new();
    let mut markers = Vec::new();
    let mut pending = Vec::new();
    let mut keep = |live: &mut IdSet<InstId>, root: InstId| {
        pending.push(root);
        while let Some(inst) = pending.pop() {
            if live.insert(inst) {
                view.inst(inst).operands().filter_map(Value::as_inst).for_each(|operand| pending.push(operand));
            }
        }
    };
    for inst in view.insts().filter(|&inst| !view.is_removable(inst)) {
        match marked_alloca(view, inst) {
            Some(alloca) => markers.push((inst, alloca)),
            None => keep(&mut live, inst),
        }
    }
    for (marker, alloca) in markers {
        if live.contains(alloca) {
            keep(&mut live, marker);
        }
    }
    let dead: Vec<InstId> = view.insts().filter(|&inst| !live.contains(inst)).collect();
    function.sweep(&dead, |_| None);
    dead.len()
}

/// The `alloca` of a lifetime marker. With typed pointers, a `bitcast` came between them.
fn marked_alloca(function: FunctionRef<'_>, id: InstId) -> Option<InstId> {
    let inst = function.inst(id);
    let Inst::Call(call) = inst else { return None };
    inst.intrinsic(function.module()).filter(|&intrinsic| Intrinsic::is_lifetime_marker(intrinsic))?;
    let mut address = call.args.last()?.as_inst()?;
    if let Inst::BitCast(cast) = function.inst(address) {
        address = cast.value.as_inst()?;
    }
    matches!(function.inst(address), Inst::Alloca(_)).then_some(address)
}
