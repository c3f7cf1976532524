//! What annotations say of types: that of the result, and those of the operands.

use quote::ToTokens;
use syn::{Expr, Member};

use super::Field;

const NAMED_TYPES: &[&str] =
    &["void", "i1", "i8", "i16", "i32", "i64", "i128", "half", "float", "double", "ptr", "token"];
const TYPE_CLASSES: &[&str] = &["integer", "floating", "pointer", "vector", "aggregate"];

pub enum ResultRule {
    /// That of its call, if it has one, and else `void`.
    Unstated,
    /// One of the types that every module has.
    Named(String),
    /// The type that a field holds, or the type of the value that it holds.
    TypeOf(Member),
    FirstOperand,
    ComputedBy(Box<Expr>),
}

/// What `ty = ...` asks of each operand or type in a field.
pub enum TypeRule {
    Named(String),
    Class(String),
    /// A named type or a class, alone or in the lanes of a vector.
    Lanes(Box<TypeRule>),
    /// The type of the field at this position.
    TypeOf(usize),
}

impl ResultRule {
    pub(super) fn parse(rule: &Expr, fields: &[Field]) -> syn::Result<Self> {
        let text = rule.to_token_stream().to_string();
        if NAMED_TYPES.contains(&text.as_str()) {
            Ok(Self::Named(text))
        } else if let Some(function) = argument_of("computed_by", rule) {
            Ok(Self::ComputedBy(Box::new(function.clone())))
        } else if let Some(field) = argument_of("type_of", rule) {
            position_of(field, fields)?;
            syn::parse2(field.to_token_stream()).map(Self::TypeOf)
        } else {
            let names = NAMED_TYPES.join(", ");
            let message = format!("write `type_of(FIELD)`, `computed_by(FUNCTION)` or one of: {names}");
            Err(syn::Error::new_spanned(rule, message))
        }
    }
}

impl TypeRule {
    /// The rule of the field at `own`.
    pub(super) fn parse(rule: &Expr, own: usize, fields: &[Field]) -> syn::Result<Self> {
        if let Some(field) = argument_of("type_of", rule) {
            let other = position_of(field, fields)?;
            let is_own = || syn::Error::new_spanned(field, "a field always has its own type; name another");
            return (other != own).then_some(Self::TypeOf(other)).ok_or_else(is_own);
        }
        match argument_of("lanes", rule) {
            Some(lane) => Self::word(lane, "write").map(|lane| Self::Lanes(Box::new(lane))),
            None => Self::word(rule, "write `type_of(FIELD)`, `lanes(...)` or"),
        }
    }

    fn word(rule: &Expr, advice: &str) -> syn::Result<Self> {
        let text = rule.to_token_stream().to_string();
        let operand_types = &NAMED_TYPES[1..];
        if operand_types.contains(&text.as_str()) {
            Ok(Self::Named(text))
        } else if TYPE_CLASSES.contains(&text.as_str()) {
            Ok(Self::Class(text))
        } else {
            let names = [operand_types, TYPE_CLASSES].concat().join(", ");
            Err(syn::Error::new_spanned(rule, format!("{advice} one of: {names}")))
        }
    }
}

/// The `x` of `function(x)`.
fn argument_of<'e>(function: &str, expr: &'e Expr) -> Option<&'e Expr> {
    let Expr::Call(call) = expr else { return None };
    call.args.first().filter(|_| call.args.len() == 1 && call.func.to_token_stream().to_string() == function)
}

/// The position of the field that a key names.
pub(super) fn position_of(name: &impl ToTokens, fields: &[Field]) -> syn::Result<usize> {
    let member: Member = syn::parse2(name.to_token_stream())?;
    fields.iter().position(|field| field.member == member).ok_or_else(|| {
        let names = fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ");
        syn::Error::new_spanned(name, format!("no such field; use one of: {names}"))
    })
}
