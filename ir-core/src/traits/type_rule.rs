//! What `ty = ...` on a field asks of its operands.

use crate::inst::rules::Checked;
use crate::ir::{FunctionRef, Module, Type, TypeId};
use crate::traits::{Field, Reference, Shape, TypeError};

#[derive(Clone, Copy)]
pub enum TypeRule {
    Is(TypeId),
    /// The name of another field, and its type.
    SameAs(&'static str, TypeId),
    Integer,
    Floating,
    Pointer,
    Vector,
    Aggregate,
    /// This, alone or in each lane of a vector.
    Lanes(&'static TypeRule),
}

impl TypeRule {
    fn allows(self, ty: TypeId, module: &Module) -> bool {
        match self {
            Self::Is(wanted) | Self::SameAs(_, wanted) => ty == wanted,
            Self::Integer => matches!(module.ty(ty), Type::Int(_)),
            Self::Floating => matches!(module.ty(ty), Type::Float(_)),
            Self::Pointer => matches!(module.ty(ty), Type::Ptr(_)),
            Self::Vector => matches!(module.ty(ty), Type::Vector { .. }),
            Self::Aggregate => matches!(module.ty(ty), Type::Array { .. } | Type::Struct(_) | Type::Identified { .. }),
            Self::Lanes(lane) => lane.allows(module.scalar_type(ty), module),
        }
    }

    fn describe(self, module: &Module) -> String {
        match self {
            Self::Is(ty) => format!("of type {}", module.display_type(ty)),
            Self::SameAs(other, ty) => format!("of type {}, as `{other}` is", module.display_type(ty)),
            Self::Integer => "an integer".into(),
            Self::Floating => "a floating-point number".into(),
            Self::Pointer => "a pointer".into(),
            Self::Vector => "a vector".into(),
            Self::Aggregate => "a struct or an array".into(),
            Self::Lanes(lane) => format!("{}, or a vector of such", lane.describe(module)),
        }
    }
}

fn for_each_type(field: &impl Field, function: FunctionRef<'_>, mut visit: impl FnMut(TypeId)) {
    field.visit(&mut |reference| match reference {
        Reference::Value(value) => visit(function.type_of(value)),
        Reference::Type(ty) => visit(ty),
        _ => {}
    });
}

/// Checks each operand and each type in a field against a rule.
pub fn check_field_types(field: &impl Field, name: &str, rule: TypeRule, function: FunctionRef<'_>) -> Checked {
    let module = function.module();
    let mut first_wrong = None;
    for_each_type(field, function, |ty| {
        if first_wrong.is_none() && !rule.allows(ty, module) {
            first_wrong = Some(ty);
        }
    });
    let Some(ty) = first_wrong else { return Ok(()) };
    Err(TypeError::new(format!("`{name}` must be {}, not {}", rule.describe(module), module.display_type(ty))))
}

/// Checks that a field has the type of `giver`, as `{field:giver}` in a format requires. Each comes with its name.
pub fn check_shared_type(
    field: (&impl Field, &str),
    giver: (&impl Field, &'static str),
    function: FunctionRef<'_>,
) -> Checked {
    let mut given = None;
    for_each_type(giver.0, function, |ty| given = Some(ty));
    given.map_or(Ok(()), |ty| check_field_types(field.0, field.1, TypeRule::SameAs(giver.1, ty), function))
}

pub const fn holds_typed(shape: &Shape) -> bool {
    shape.may_hold(crate::traits::Role::Value) || shape.holds(&Shape::Type)
}
