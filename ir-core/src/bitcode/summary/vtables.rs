//! The vtables of a module. Another module may have the type tests that are answered from them.

use std::collections::BTreeMap;

use super::refuse;
use crate::analysis::DataLayout;
use crate::bitcode::error::Written;
use crate::inst::Inst;
use crate::ir::{Constant, GlobalId, GlobalOperand, GlobalRef, Module, Type};
use crate::spec::attachments::AttachmentKind;
use crate::spec::libcalls::PURE_VIRTUAL;

/// For each type identifier, the offsets and the vtables at which an object of that type may point.
pub type TypeMembers = BTreeMap<Vec<u8>, Vec<(u64, GlobalId)>>;

/// Notes the types of a variable, and gives the functions in it if it has any type.
pub(super) fn describe(
    module: &Module,
    variable: GlobalRef<'_>,
    members: &mut TypeMembers,
) -> Written<Vec<(GlobalId, u64)>> {
    let attachments = module.attachments(variable.attachments()).iter();
    let mut is_vtable = false;
    for attachment in attachments.filter(|it| module.symbol(it.kind) == AttachmentKind::Type.keyword()) {
        let node = module.node(attachment.node);
        if let Some((offset, name)) = node.operand_u64(0).zip(node.operand_string(1)) {
            members.entry(name.to_vec()).or_default().push((offset, variable.id()));
        }
        is_vtable = variable.constant;
    }
    let Some(initializer) = variable.operand(GlobalOperand::Target).filter(|_| is_vtable) else {
        return Ok(Vec::new());
    };

    let layout = DataLayout::of(module).unwrap_or_default();
    let (mut slots, mut pending) = (Vec::new(), vec![(initializer, 0)]);
    while let Some((value, offset)) = pending.pop() {
        let ty = module.type_of(value);
        match module.constant(value) {
            _ if !value.names_global() => {}
            None => {
                let global = module.global(value.as_global().expect("it names a global and is no other constant"));
                let is_code = module.aliasee(global.id()).unwrap_or(global).as_function().is_some();
                slots.extend((is_code && global.name() != PURE_VIRTUAL).then_some((global.id(), offset)));
            }
            Some(Constant::Aggregate(parts)) => {
                let Ok(whole) = layout.type_layout(module, ty) else { return refuse("a vtable has no layout") };
                let place = |index: usize| match module.ty(ty) {
                    Type::Array { len, .. } => whole.alloc_size() / len * index as u64,
                    _ => whole.field_offsets().get(index).copied().unwrap_or(0),
                };
                pending.extend(parts.iter().enumerate().rev().map(|(index, &part)| (part, offset + place(index))));
            }
            Some(Constant::Expr(expr)) => match &expr.inst {
                Inst::BitCast(cast) => pending.push((cast.value, offset)),
                Inst::AddrSpaceCast(cast) => pending.push((cast.value, offset)),
                Inst::Trunc(_) => return refuse("the module has relative vtables"),
                _ => {}
            },
            Some(_) => {}
        }
    }
    Ok(slots)
}
