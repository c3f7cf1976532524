//! Constants against their types.

use super::Verifier;
use super::types::is_member;
use crate::inst::Inst;
use crate::inst::rules::{Checked, require};
use crate::ir::{
    Body, ConstExpr, Constant, FunctionId, FunctionRef, GlobalId, GlobalKind, Module, Type, TypeId, Value, VectorLen,
};
use crate::traits::{Operands, ResultType, TypeError};

impl Verifier<'_> {
    pub(super) fn check_constant(&self, value: Value) -> Checked {
        let module = self.module;
        let (id, constant) = &module.constants.items()[value.index()];
        let mut inner = Ok(());
        constant.for_each_operand(|value| {
            if !self.has_address(value) {
                inner = self.check_has_address(value);
            }
        });
        inner?;
        check_form(module, *id, constant)?;
        // The readers share `check_form`, and load a constant that breaks only the rules below.
        match constant {
            Constant::Expr(expr) => self.check_expr_rules(&expr.inst),
            Constant::PtrAuth(operands) => require(
                operands.get(4).is_none_or(|&symbol| matches!(module.constant(symbol), None | Some(Constant::Null))),
                "the deactivation symbol of `ptrauth` must be a global or `null`",
            ),
            _ => Ok(()),
        }
    }

    fn check_expr_rules(&self, inst: &Inst) -> Checked {
        let module = self.module;
        match *inst {
            Inst::PtrToAddr(ref cast) => self.check_address_width(module.type_of(cast.value), cast.to),
            Inst::ExtractValue(_) | Inst::InsertValue(_) => {
                let aggregate = inst.operand(0).and_then(|aggregate| module.constant(aggregate));
                ensure!(
                    matches!(aggregate, Some(Constant::Expr(_))),
                    "no release writes a constant `{}` of a literal: LLVM 14 folds it, and later ones refuse it",
                    inst.opcode()
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Whether a constant may be all zeros. An expression may fold to zero.
    pub(super) fn may_be_zero(&self, root: Value) -> bool {
        let mut pending = vec![root];
        let mut seen = hashbrown::HashSet::new();
        while let Some(value) = pending.pop() {
            match self.module.constant(value) {
                Some(Constant::Zero | Constant::Null | Constant::Float(0) | Constant::Expr(_)) => {}
                Some(Constant::Int(integer) | Constant::Byte(integer)) if integer.is_zero() => {}
                Some(Constant::Bytes(bytes)) if bytes.iter().all(|&byte| byte == 0) => {}
                Some(constant @ (Constant::Aggregate(_) | Constant::Splat(_))) => {
                    constant.for_each_operand(|member| pending.extend(seen.insert(member).then_some(member)));
                }
                _ => return false,
            }
        }
        true
    }
}

/// Whether a constant is one that its type can have.
pub(crate) fn check_form(module: &Module, id: TypeId, constant: &Constant) -> Checked {
    let ty = module.ty(id);
    let fits = match constant {
        Constant::Int(integer) => *ty == Type::Int(integer.bits()),
        Constant::Byte(bits) => *ty == Type::Byte(bits.bits()),
        Constant::Float(bits) => matches!(ty, Type::Float(kind) if 128 - bits.leading_zeros() <= kind.bits()),
        Constant::Null | Constant::InlineAsm(_) => matches!(ty, Type::Ptr(_)),
        Constant::None => *ty == Type::Token,
        Constant::Undef | Constant::Poison | Constant::Zero => is_member(ty) || *ty == Type::Token,
        Constant::Aggregate(members) => {
            let has_type = |(&member, index)| ty.member(index) == Some(module.type_of(member));
            member_count(ty) == Some(members.len() as u64) && members.iter().zip(0..).all(has_type)
        }
        Constant::Bytes(bytes) => matches!(*ty, Type::Array { len, element }
            if len == bytes.len() as u64 && matches!(module.ty(element), Type::Int(8) | Type::Byte(8))),
        Constant::Splat(lane) => ty.vector_len().is_some() && ty.member(0) == Some(module.type_of(*lane)),
        Constant::BlockAddress { function, block } => {
            let owner = module.as_function(*function).map(|id| module.function(id));
            let entry = owner.filter(|owner| owner.has_block(*block)).map(|owner| owner.entry());
            require(entry.is_some(), "a `blockaddress` names a block that is not in its function")?;
            require(entry != Some(*block), "the address of an entry block cannot be taken")?;
            id == module.type_of(*function)
        }
        Constant::DsoLocalEquivalent(global) => {
            let is_code = module.global(*global).kind() != GlobalKind::Variable;
            require(is_code, "`dso_local_equivalent` cannot name a variable")?;
            id == module.type_of(*global)
        }
        Constant::NoCfi(global) => id == module.type_of(*global),
        Constant::PtrAuth(operands) => return check_ptr_auth(module, id, operands),
        Constant::Expr(expr) => return check_expr(module, id, expr),
    };
    require(fits, "a constant does not have the form of its type")
}

fn check_ptr_auth(module: &Module, ty: TypeId, operands: &[Value]) -> Checked {
    let is_pointer = |value: Value| matches!(module.ty(module.type_of(value)), Type::Ptr(_));
    let fits = |(index, &value): (usize, &Value)| match index {
        0 => is_pointer(value) && module.type_of(value) == ty,
        1 | 2 => module.integer(value).is_some_and(|number| number.bits() as usize == 32 * index),
        _ => is_pointer(value),
    };
    require(
        (2..=5).contains(&operands.len()) && operands.iter().enumerate().all(fits),
        "`ptrauth` takes a pointer, an `i32` key, and then perhaps an `i64` and pointers",
    )
}

fn check_expr(module: &Module, ty: TypeId, ConstExpr { inst, .. }: &ConstExpr) -> Checked {
    let opcode = inst.opcode();
    let is_pure = !matches!(inst, Inst::Custom(_)) && inst.call_site().is_none() && opcode.info().effects.is_empty();
    ensure!(is_pure && !opcode.is_terminator(), "`{opcode}` cannot be a constant expression");
    match expression_type(module, inst) {
        Ok(result) => {
            ensure!(result.is(ty, module), "a constant `{opcode}` does not have the type of its result")
        }
        Err(error) => ensure!(false, "in a constant `{opcode}`, {error}"),
    }
    Ok(())
}

/// The type of a pure instruction on constants, if it obeys its rules.
pub(crate) fn expression_type(module: &Module, inst: &Inst) -> Result<ResultType, TypeError> {
    // Those rules ask the function only for the types of operands, which constants have without one.
    let nowhere = FunctionRef { module, body: &Body::default(), id: FunctionId(GlobalId::new(0)) };
    inst.check(nowhere)?;
    inst.result_type(nowhere)
}

fn member_count(ty: &Type) -> Option<u64> {
    match ty {
        Type::Array { len, .. } => Some(*len),
        Type::Vector { len: VectorLen::Fixed(len), .. } => Some((*len).into()),
        _ => ty.struct_body().map(|body| body.fields.len() as u64),
    }
}

impl Constant {
    /// Whether a constant of this type can have this form: an integer of its width, an aggregate with its members, and
    /// so on.
    pub fn fits(&self, module: &Module, ty: TypeId) -> bool {
        check_form(module, ty, self).is_ok()
    }
}
