//! An instruction's part in control flow, as the derive gives it. `Inst` has the public side.

use crate::inst::rules::{Checked, require};
use crate::inst::{CallBase, CallSite, CallSiteMut, Effects, Inst};
use crate::ir::{FunctionRef, InstId, Module, TypeId, Value};
use crate::traits::access::StatedAccess;
use crate::traits::derived::Described;
use crate::traits::{Field, OpCode, ResultType, Role, Shape, Successor, TypeError};

/// How a terminator with no successor leaves its function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Unstated,
    Returns,
    NoReturn,
}

/// The defaults are for an instruction with no role.
pub trait Roles: Described {
    #[inline]
    fn call_base(&self) -> Option<&CallBase> {
        None
    }

    #[inline]
    fn call_base_mut(&mut self) -> Option<&mut CallBase> {
        None
    }

    #[inline]
    fn call_site(&self) -> Option<CallSite<'_>> {
        self.call_base().map(CallBase::site)
    }

    #[inline]
    fn call_site_mut(&mut self) -> Option<CallSiteMut<'_>> {
        self.call_base_mut().map(CallBase::site_mut)
    }

    #[inline]
    fn returned(&self) -> Option<Value> {
        None
    }

    /// Sets the returned value. False if it is no return, or cannot return that.
    fn set_returned(&mut self, value: Option<Value>) -> bool {
        Self::INFO.exit == Exit::Returns && value.is_none()
    }

    #[inline]
    fn unwind_index(&self) -> Option<usize> {
        None
    }

    /// Its effects, less those of its call.
    #[inline]
    fn own_effects(&self, _module: &Module) -> Effects {
        Self::INFO.effects
    }

    /// Calls `visit` for each field that has the key `access`.
    #[inline]
    fn accesses(&self, _function: FunctionRef<'_>, _visit: &mut dyn FnMut(StatedAccess)) {}

    fn fold_successor(&self, _module: &mut Module) -> Option<Successor> {
        None
    }
}

#[diagnostic::on_unimplemented(
    message = "`returns` needs a `Value` or an `Option<Value>` field, and this one is `{Self}`",
    note = "to return nothing, write `returns` alone"
)]
pub trait Returned {
    fn get(&self) -> Option<Value>;

    /// False if the field cannot hold that.
    fn set(&mut self, value: Option<Value>) -> bool;
}

#[diagnostic::do_not_recommend]
impl Returned for Value {
    #[inline]
    fn get(&self) -> Option<Value> {
        Some(*self)
    }

    fn set(&mut self, value: Option<Value>) -> bool {
        let Some(value) = value else { return false };
        *self = value;
        true
    }
}

#[diagnostic::do_not_recommend]
impl Returned for Option<Value> {
    #[inline]
    fn get(&self) -> Option<Value> {
        *self
    }

    fn set(&mut self, value: Option<Value>) -> bool {
        *self = value;
        true
    }
}

#[diagnostic::on_unimplemented(
    message = "`unwind` needs a `Successor` or an `Option<Successor>` field, and this one is `{Self}`"
)]
pub trait UnwindEdge {
    fn is_there(&self) -> bool;
}

#[diagnostic::do_not_recommend]
impl UnwindEdge for Successor {
    #[inline]
    fn is_there(&self) -> bool {
        true
    }
}

#[diagnostic::do_not_recommend]
impl UnwindEdge for Option<Successor> {
    #[inline]
    fn is_there(&self) -> bool {
        self.is_some()
    }
}

/// What a function that writes code may return: what stands for the code's result, as an `InstId`, a `Value` or an
/// `Option<Value>`, or else nothing.
#[diagnostic::on_unimplemented(
    message = "an `expand` or `glue` function cannot return `{Self}`",
    note = "return what stands for the result, as an `InstId`, a `Value` or an `Option<Value>`, or else nothing"
)]
pub trait HookResult {
    /// The result, if there is one.
    fn value(self) -> Option<Value>;
}

macro_rules! hook_results {
    ($($ty:ty => $value:expr,)*) => {$(
        #[diagnostic::do_not_recommend]
        impl HookResult for $ty {
            fn value(self) -> Option<Value> {
                $value(self)
            }
        }
    )*};
}

hook_results! {
    () => |()| None,
    Value => Some,
    InstId => |inst| Some(Value::from(inst)),
    Option<Value> => std::convert::identity,
}

pub fn own_struct<T: OpCode>(inst: &Inst) -> &T {
    inst.get().expect("a hook is found by the opcode of its instruction")
}

#[inline]
pub fn successor_count<T: Field>(field: &T) -> usize {
    const { T::SHAPE.fixed_count(Role::Successor) }.unwrap_or_else(|| {
        let mut skip = usize::MAX;
        field.nth(Role::Successor, &mut skip);
        usize::MAX - skip
    })
}

#[inline]
pub fn unstated_result(inst: &impl Roles, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
    let Some(call) = inst.call_site() else { return Ok(TypeId::VOID.into()) };
    Ok(call.signature(function.module())?.ret.into())
}

/// The rules that come with returning, with calling, and with a field that names a global.
#[inline]
pub fn check_roles<T: Roles>(inst: &T, function: FunctionRef<'_>) -> Checked {
    if T::INFO.exit == Exit::Returns {
        let given = inst.returned().map_or(TypeId::VOID, |value| function.type_of(value));
        require(given == function.signature().ret, "the value must have the function's return type")?;
    }
    if const { Shape::Struct(T::INFO.fields).holds(&Shape::Global) || Shape::Struct(T::INFO.fields).holds(&Shape::Function) }
    {
        super::globals::check(T::INFO.fields, &inst.fields_to_data(), function.module())?;
    }
    inst.call_site().map_or(Ok(()), |call| call.check(function))
}

pub const fn is_call(shape: &Shape) -> bool {
    matches!(shape, Shape::Call)
}

pub const fn holds_call(shape: &Shape) -> bool {
    shape.holds(&Shape::Call)
}
