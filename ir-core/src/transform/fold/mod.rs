//! Constant folding and simple identities, one instruction at a time.
//!
//! A result always refines its instruction: it may be less poisonous or less undefined, never more. So where
//! a flag such as `nsw` is violated the result is the value without the flag, as in LLVM.

/// Defines `Operation`, an enum of the opcodes that one file folds. Adding an opcode does not compile until each
/// `match` in that file handles it.
macro_rules! operations {
    ($($name:ident),*) => {
        #[derive(Clone, Copy, PartialEq)]
        #[allow(clippy::enum_variant_names, reason = "they are the names of the opcodes")]
        pub(super) enum Operation {
            $($name,)*
        }

        impl Operation {
            #[inline]
            pub fn of(opcode: crate::inst::Opcode) -> Option<Self> {
                match opcode {
                    $(crate::inst::Opcode::$name => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

mod cast;
mod choice;
mod compare;
mod float;
mod integer;
mod limits;
mod members;
mod number;
mod parts;
mod retype;

use crate::edit::FunctionMut;
use crate::inst::{BinaryOp, Class, CustomInst, Inst};
use crate::ir::{Module, TypeId, Value};
use crate::traits::Operands;

/// The constant, or the operand, that an instruction of `function` always gives.
///
/// `inst` must be well typed. It need not be in the function, and its operands may be ids that are only
/// reserved, as nothing is asked of them but their types. Phis, terminators, calls and memory accesses give
/// `None`. A user's instruction gives what the `fold` key of its annotation says.
///
/// It gives `None` rather than a constant whose text has over 4,096 constants and types, or nests over 256 levels.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::new();
/// let signature = module.function_type(TypeId::VOID, &[TypeId::I8]);
/// let id = module.add_function("f", signature)?;
/// let [zero, hundred, wrapped] = [0, 100, -56].map(|number| module.const_int(TypeId::I8, number));
/// let mut function = module.edit(id);
/// let x = Value::from(function.params()[0]);
///
/// assert_eq!(ir_core::fold(&mut function, &Add::new(hundred, hundred).into()), Some(wrapped));
/// assert_eq!(ir_core::fold(&mut function, &Add::new(zero, x).into()), Some(x));
/// assert_eq!(ir_core::fold(&mut function, &Add::new(x, hundred).into()), None);
/// # Ok::<(), ir_core::EditError>(())
/// ```
#[inline]
#[doc(alias("ConstantFoldInstruction", "simplifyInstruction"))]
pub fn fold(function: &mut FunctionMut<'_>, inst: &Inst) -> Option<Value> {
    // The commonest instructions never fold, and skip the dispatch.
    if matches!(inst, Inst::Load(_) | Inst::Store(_) | Inst::Call(_) | Inst::Alloca(_)) {
        return None;
    }
    simplify(function, inst).filter(|&value| limits::is_within_limits(function.module(), value))
}

/// The integer of type `ty` that arithmetic on integers, or a change of their width, gives. `inst` may be ill typed.
pub(crate) fn fold_integer_literals(module: &mut Module, inst: &Inst, ty: TypeId) -> Option<Value> {
    let value = match inst.binary() {
        Some(BinaryOp { opcode, lhs, rhs, .. }) => {
            let is_literal = |value| module.integer(value).is_some() && module.type_of(value) == ty;
            if !is_literal(lhs) || !is_literal(rhs) {
                return None;
            }
            integer::binary(module, integer::Operation::of(opcode)?, [lhs, rhs], ty)
        }
        None => cast::resize_literal(module, inst, ty),
    };
    value.filter(|&value| module.integer(value).is_some())
}

#[inline(never)]
fn simplify(function: &mut FunctionMut<'_>, inst: &Inst) -> Option<Value> {
    match inst {
        Inst::GetElementPtr(address) => members::get_element_ptr(function, address),
        Inst::ICmp(test) if may_fold(test.lhs, test.rhs) => compare::integers(function, test),
        Inst::FCmp(test) => compare::floats(function, test),
        Inst::Select(select) => choice::select(function, select),
        Inst::Freeze(freeze) => choice::freeze(function.module(), freeze.value),
        Inst::FNeg(negation) => float::negate(function.module_mut(), negation.value),
        Inst::ExtractValue(read) => members::extract_value(function.module_mut(), read),
        Inst::InsertValue(write) => members::insert_value(function.module_mut(), write),
        Inst::ExtractElement(read) => members::extract_element(function, read),
        Inst::InsertElement(write) => members::insert_element(function, write),
        Inst::ShuffleVector(shuffle) => members::shuffle(function, shuffle),
        Inst::Custom(own) => custom(function, inst, own),
        _ => match inst.opcode().class() {
            Class::Binary(_) => binary(function, inst.binary().filter(|op| may_fold(op.lhs, op.rhs))?),
            Class::Cast => cast::cast(function, inst, inst.operand(0)?),
            _ => None,
        },
    }
}

fn custom(function: &mut FunctionMut<'_>, inst: &Inst, own: &CustomInst) -> Option<Value> {
    if !inst.effects(function.module()).is_empty() {
        return None;
    }
    let value = own.fold(function.module_mut())?;
    let is_typed =
        || inst.result_type(function.view()).is_ok_and(|ty| ty.is(function.type_of(value), function.module()));
    assert!(
        (value.is_constant() || inst.operands().any(|operand| operand == value)) && is_typed(),
        "the `fold` of `{}` must give a constant or an operand, of the type of its result",
        inst.opcode()
    );
    Some(value)
}

#[inline]
fn may_fold(lhs: Value, rhs: Value) -> bool {
    lhs.is_constant() || rhs.is_constant() || lhs == rhs
}

fn binary(function: &mut FunctionMut<'_>, op: BinaryOp) -> Option<Value> {
    let ty = function.type_of(op.lhs);
    match float::Operation::of(op.opcode) {
        Some(operation) => float::binary(function, operation, [op.lhs, op.rhs], ty),
        None => integer::binary(function.module_mut(), integer::Operation::of(op.opcode)?, [op.lhs, op.rhs], ty),
    }
}
