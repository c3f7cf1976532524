//! What derived code, generated code and ir-clone name. No promise covers this module, except where an item says that it is frozen.
//!
//! Derived code may name anything here, since ir-core pins its version of ir-derive, and so may ir-clone, which pins
//! ir-core. What ir-regen writes for a user
//! is committed, and so meets later releases: it names only documented items and frozen ones.
#![allow(missing_docs, missing_debug_implementations)]

pub use std::any::{TypeId as RustType, type_name};
pub use std::marker::Sized;
pub use std::ops::FnMut;
pub use std::option::Option::{self, None, Some};
pub use std::primitive::{bool, usize};
pub use std::result::Result::{self, Ok};
pub use std::vec::Vec;
pub use std::{assert, vec};

pub use crate::copying::{BodyShortCuts, ModuleShortCuts, node_at};
pub use crate::edit::call_locations::locate_calls;
pub use crate::edit::funclets::needs_funclet;
pub use crate::edit::in_use::value_in_use;
pub use crate::field::*;
pub use crate::format::text::parse::{InstHead, Parsed, Parser, unescape};
pub use crate::format::text::print::Printer;
pub use crate::format::text::{Syntax, parse_inst, print_inst};
pub use crate::inst::{BinaryKind, CallBase, CallSite, CallSiteMut, Class, Effects};
pub use crate::parallel::{MAX_CHUNKS, in_chunks};
pub use crate::traits::derived::*;
pub use crate::traits::roles::*;
pub use crate::traits::type_rule::*;
pub use crate::transform::fold::retype::same_number;
pub use crate::transform::passes::simplify::folding::{decided_target, fold_all, selector};
pub use crate::transform::pattern::Pattern;
pub use crate::transform::pattern::matcher::{MatchRequired, Swap, match_swapped};
pub use crate::verify::Verified;
pub use crate::*;

pub mod weaken {
    pub use crate::edit::weaken::{
        RequiredEffects, Weakener, allowing, beyond_arguments, follow_copied_attrs, follow_copied_insts,
        follow_redirected_call, keeps_attrs, passes_pointer_on, run_pass, without_in,
    };
}

/// Builds a user's instruction from what stands for its required fields. Generated builder methods go through
/// this, since they see neither the struct's imports nor its private types.
///
/// Frozen, with its path and its method: users' committed `generated.rs` files name it.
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

/// Like `undo_on_panic`, and also if `change` fails. Inside another of the two, it leaves the undoing to that one.
pub fn undo_on_error<T, E>(module: &mut Module, change: impl FnOnce(&mut Module) -> Result<T, E>) -> Result<T, E> {
    module.run_and_keep_if(change, Result::is_ok)
}

/// Like `undo_on_error`, and a failure also puts back the target, the comdats and the named metadata.
pub fn undo_all_on_error<T, E>(module: &mut Module, change: impl FnOnce(&mut Module) -> Result<T, E>) -> Result<T, E> {
    let target = (module.data_layout.clone(), module.target_triple.clone());
    let named = (module.named_metadata.clone(), module.named_metadata_places.clone());
    let (dialect, comdat_count) = (module.dialect, module.comdats().len());
    let result = undo_on_error(module, change);
    if result.is_err() {
        (module.data_layout, module.target_triple) = target;
        (module.named_metadata, module.named_metadata_places) = named;
        module.set_dialect(dialect);
        let added: Vec<Symbol> = module.comdats().iter().skip(comdat_count).map(|&(name, _)| name).collect();
        module.comdats.retain(|name| !added.contains(&name));
    }
    result
}

/// Takes identified structs that nothing uses out of the module's list.
pub fn forget_structs(module: &mut Module, structs: &[TypeId]) {
    let structs: hashbrown::HashSet<_> = structs.iter().collect();
    module.identified_structs.retain(|ty| !structs.contains(ty));
}

/// Whether a constant is one that a type can have.
pub fn constant_fits(module: &Module, ty: TypeId, constant: &Constant) -> bool {
    crate::verify::constants::check_form(module, ty, constant).is_ok()
}

/// The declaration of the same intrinsic that has this function type, under the name that goes with that.
pub fn intrinsic_of_type(module: &mut Module, intrinsic: FunctionId, ty: TypeId) -> Option<FunctionId> {
    module.redeclare_intrinsic(intrinsic, ty)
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
