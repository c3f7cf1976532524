//! The invariants that the rest of the crate relies on, which loading must therefore check. All other rules are left to
//! the verifier.

use crate::inst::Opcode;
use crate::ir::{
    Attribute, Constant, GlobalId, GlobalKind, GlobalOperand, MdField, MdKind, MdValue, Module, Type, TypeId, Value,
};
use crate::verify;

pub(super) type Checked<T = ()> = Result<T, String>;

pub(super) fn require(holds: bool, fault: &str) -> Checked {
    if holds { Ok(()) } else { Err(fault.into()) }
}

pub(super) fn ty(module: &Module, ty: &Type) -> Checked {
    verify::types::check_type(module, ty).map_err(|error| error.to_string())
}

pub(super) fn constant(module: &Module, ty: TypeId, constant: &Constant) -> Checked {
    if let Constant::Expr(expr) = constant {
        let may_have_range = expr.inst.opcode() == Opcode::GetElementPtr;
        require(expr.in_range.is_none() || may_have_range, "only `getelementptr` has an `in_range`")?;
    }
    verify::constants::check_form(module, ty, constant).map_err(|error| error.to_string())
}

pub(super) fn attribute(module: &Module, attribute: &Attribute) -> Checked {
    let Attribute::Range(lower, upper) = *attribute else { return Ok(()) };
    let are_integers = module.integer(lower).is_some()
        && module.type_of(lower) == module.type_of(upper)
        && module.integer(upper).is_some();
    require(are_integers, "the bounds of a range are integers of one type")
}

/// Keywords and wide integers are printed without quotes, so they must not hold any other syntax.
pub(super) fn node(module: &Module, kind: MdKind, fields: &[MdField]) -> Checked {
    fields.iter().try_for_each(|field| {
        verify::debug_fields::check_field_form(kind, *field).map_err(|error| error.to_string())?;
        match field.value {
            MdValue::Constant(value) => require(value.is_constant(), "a node cannot hold a function's value"),
            MdValue::Keyword(word) => {
                let word = module.symbol(word);
                let is_word = word.first().is_some_and(u8::is_ascii_alphabetic)
                    && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
                require(is_word, "a keyword is a letter followed by letters, digits and `_`")
            }
            MdValue::WideInt(number) => {
                let number = module.symbol(number).as_bytes();
                let digits = number.strip_prefix(b"-").unwrap_or(number);
                require(!digits.is_empty() && digits.iter().all(u8::is_ascii_digit), "a wide integer is in decimal")
            }
            _ => Ok(()),
        }
    })
}

pub(super) fn global_operand(module: &Module, id: GlobalId, which: GlobalOperand, value: Option<Value>) -> Checked {
    let global = module.global(id);
    let is_target = which == GlobalOperand::Target;
    let kind = global.kind();
    match value {
        None if is_target && matches!(kind, GlobalKind::Alias | GlobalKind::IFunc) => {
            Err(format!("this {kind} needs a target"))
        }
        Some(_) if is_target == (kind == GlobalKind::Function) => Err(format!("no {kind} has a {which}")),
        Some(value) if kind == GlobalKind::Variable => {
            require(module.type_of(value) == global.value_type(), "the initialiser has another type than the variable")
        }
        _ => Ok(()),
    }
}
