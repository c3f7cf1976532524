//! Alias scopes, where a region is inside a cycle of its function.
//!
//! The new function has scopes of its own, like any copy. A scope holds from one execution of its declaration to the
//! next, and one that has no declaration holds for a whole call. So each side of the boundary declares the scopes whose
//! declarations are now on the other side; otherwise they would span the iterations of the cycle, in the caller at
//! once, and in the new function when LLVM inlines it.

use hashbrown::HashSet;
use ir_core::{Builder, FunctionMut, Intrinsic, MdId, MdOperand, Position};

use super::plan::Plan;
use crate::region::{Span, declared_scopes};

fn declare(builder: &mut Builder<'_>, scopes: Vec<MdId>) {
    for scope in scopes {
        let list = builder.module_mut().intern_tuple([scope]);
        let list = builder.add_md_operand(MdOperand::Node(list));
        builder.call_intrinsic(Intrinsic::ExperimentalNoaliasScopeDecl, &[], [list]);
    }
}

pub(super) fn declare_in_caller(builder: &mut Builder<'_>, plan: &Plan<'_>) {
    if !plan.region.may_repeat {
        return;
    }
    let mut seen = HashSet::new();
    let declared = plan.scope_declarations.iter().flat_map(|&it| declared_scopes(builder.view(), Span::Range(it, it)));
    let scopes = declared.filter(|&scope| seen.insert(scope)).collect();
    declare(builder, scopes);
}

pub(super) fn declare_in_callee(callee: &mut FunctionMut<'_>, plan: &Plan<'_>) {
    if !plan.region.may_repeat || callee.module().find_symbol("alias.scope").is_none() {
        return;
    }
    let blocks: Vec<_> = callee.blocks().collect();
    let mut seen: HashSet<MdId> = declared_scopes(callee.view(), Span::Blocks(&blocks)).into_iter().collect();
    let lists = callee.insts().filter_map(|inst| callee.attachment(inst, "alias.scope"));
    let scopes = lists.flat_map(|list| callee.module().node(list).children()).filter(|&it| seen.insert(it)).collect();
    let branch = callee.terminator(callee.entry()).expect("the entry leads to the header");
    declare(&mut callee.at(Position::before(branch)), scopes);
}
