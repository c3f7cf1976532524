//! The summary of a module's vtables, from which the linker resolves the type tests of any module.

use std::collections::BTreeMap;

use super::{Refusal, has_types, types};
use crate::analysis::DataLayout;
use crate::inst::Inst;
use crate::ir::{Constant, GlobalId, GlobalOperand, GlobalRef, Module, Type, Value};
use crate::spec::libcalls::PURE_VIRTUAL;

/// For each type identifier, its address points: each an offset into a vtable.
pub type TypeMembers = BTreeMap<Vec<u8>, Vec<(u64, GlobalId)>>;

/// Adds a variable's `!type` metadata to `members`. If it is a vtable, returns its functions with their offsets.
pub(super) fn describe(
    module: &Module,
    variable: GlobalRef<'_>,
    layout: Option<&DataLayout>,
    members: &mut TypeMembers,
) -> Result<Vec<(GlobalId, u64)>, Refusal> {
    for node in types(module, variable) {
        if let Some((offset, name)) = node.operand_u64(0).zip(node.operand_string(1)) {
            members.entry(name.to_vec()).or_default().push((offset, variable.id()));
        }
    }
    let is_vtable = variable.constant && has_types(module, variable);
    let Some(initializer) = variable.operand(GlobalOperand::Target).filter(|_| is_vtable) else {
        return Ok(Vec::new());
    };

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
                let whole = layout.and_then(|layout| layout.type_layout(module, ty).ok());
                let whole = whole.ok_or(Refusal("a vtable has no known layout"))?;
                let start = |index: usize| match module.ty(ty) {
                    Type::Array { len, .. } => whole.alloc_size() / len * index as u64,
                    _ => whole.field_offsets().get(index).copied().unwrap_or(0),
                };
                pending.extend(parts.iter().enumerate().rev().map(|(index, &part)| (part, offset + start(index))));
            }
            Some(Constant::Expr(expr)) => match &expr.inst {
                Inst::BitCast(cast) => pending.push((cast.value, offset)),
                Inst::AddrSpaceCast(cast) => pending.push((cast.value, offset)),
                Inst::Trunc(narrowed) => {
                    let target = relative_target(module, narrowed.value, variable.id());
                    pending.extend(target.map(|target| (target.into(), offset)));
                }
                _ => {}
            },
            Some(_) => {}
        }
    }
    Ok(slots)
}

/// The target of an entry in a relative vtable, which is the distance from an address in the vtable to a global.
fn relative_target(module: &Module, distance: Value, vtable: GlobalId) -> Option<GlobalId> {
    let Constant::Expr(difference) = module.constant(distance)? else { return None };
    let Inst::Sub(difference) = &difference.inst else { return None };
    if module.base_global(difference.rhs) != Some(vtable) {
        return None;
    }
    let mut target = difference.lhs;
    loop {
        target = match module.constant(target) {
            None => return target.as_global(),
            Some(&Constant::DsoLocalEquivalent(global)) => return Some(global),
            Some(Constant::Expr(expr)) => match &expr.inst {
                Inst::PtrToInt(cast) => cast.value,
                Inst::BitCast(cast) => cast.value,
                _ => return None,
            },
            Some(_) => return None,
        };
    }
}
