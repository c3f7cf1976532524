//! What the derives and generated code name, and nothing else. It is no part of the API: ir-core pins its version of
//! ir-derive, and `cargo xtask regen` writes generated code anew.
#![allow(missing_docs, missing_debug_implementations)]

pub use std::any::{TypeId as RustType, type_name};
pub use std::marker::Sized;
pub use std::ops::FnMut;
pub use std::option::Option::{self, None, Some};
pub use std::primitive::{bool, usize};
pub use std::result::Result::{self, Ok};
pub use std::vec::Vec;
pub use std::{assert, vec};

pub use crate::format::text::parse::{Parsed, Parser};
pub use crate::format::text::print::Printer;
pub use crate::format::text::{Syntax, parse_inst, print_inst};
pub use crate::inst::{AtomicOrdering, BinaryKind, CallBase, CallSite, CallSiteMut, Class, Effects, Inst, Opcode};
pub use crate::ir::{Access, Align, FunctionRef, Module, TypeId, Value};
pub use crate::traits::access::*;
pub use crate::traits::derived::{Described, Indexed, InstInfo, Variant};
pub use crate::traits::roles::*;
pub use crate::traits::type_rule::*;
pub use crate::traits::{
    Data, Field, IntoField, Mapper, OpCode, Operands, PoisonFlags, Reference, ReferenceMut, RemapClone, ResultType,
    Role, Shape, Successor, TypeError,
};
pub use crate::transform::pattern::Pattern;
pub use crate::transform::pattern::matcher::{MatchRequired, Swap, match_swapped};

/// Builds a user's instruction from what stands for its required fields. Generated builder methods go through
/// this, since they see neither the struct's imports nor its private types.
#[diagnostic::on_unimplemented(
    message = "these arguments are not the required fields of `{Self}`",
    note = "if its fields have changed, run `cargo xtask regen`"
)]
pub trait FromRequired<Given> {
    fn from_required(given: Given, module: &mut Module) -> Self;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default",
    note = "write `default = EXPRESSION`, or make the field an `Option`"
)]
pub trait HasDefault {
    fn default() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    #[inline]
    fn default() -> Self {
        Default::default()
    }
}

#[diagnostic::on_unimplemented(
    message = "`type_of` needs a `Value` or a `TypeId` field, and this one is `{Self}`",
    note = "name another field, or use a function: `result = computed_by(FUNCTION)` or `check = FUNCTION`"
)]
pub trait TypeSource {
    fn given_type(&self, function: FunctionRef<'_>) -> TypeId;
}

#[diagnostic::do_not_recommend]
impl TypeSource for TypeId {
    #[inline]
    fn given_type(&self, _: FunctionRef<'_>) -> TypeId {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl TypeSource for Value {
    #[inline]
    fn given_type(&self, function: FunctionRef<'_>) -> TypeId {
        function.type_of(*self)
    }
}

#[inline]
pub fn type_of_first_operand(inst: &impl Operands, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
    Ok(function.type_of(inst.operand(0).expect("the class has an operand")).into())
}

pub fn check_binary(inst: &impl OpCode, function: FunctionRef<'_>) -> Result<(), TypeError> {
    inst.binary().map_or(Ok(()), |op| crate::inst::rules::same_type(function, op.lhs, op.rhs))
}

pub const fn has_operands(info: &InstInfo, count: usize) -> bool {
    matches!(Shape::Struct(info.fields).fixed_count(Role::Value), Some(found) if found == count)
}

pub const fn custom_opcode<T: OpCode>() -> Opcode {
    Opcode::Custom(crate::inst::CustomOpcode(T::INFO))
}

pub fn inst_from_data<T: OpCode>(fields: Vec<Data>) -> Option<Inst> {
    T::fields_from_data(fields).map(T::wrap)
}

pub fn exactly<const N: usize>(fields: Vec<Data>) -> Option<[Data; N]> {
    fields.try_into().ok()
}

pub const fn is_type(shape: &Shape) -> bool {
    matches!(shape, Shape::Type)
}

pub const fn is_value(shape: &Shape) -> bool {
    matches!(shape, Shape::Value)
}
