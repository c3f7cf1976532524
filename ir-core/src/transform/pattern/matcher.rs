//! The pattern for one kind of instruction.

use std::marker::PhantomData;

use super::Pattern;
use super::combine::{Anything, both, satisfies};
use super::from_fn;
use crate::inst::BinaryOp;
use crate::ir::{FunctionRef, Value};
use crate::traits::{Field, Mapper, OpCode, Role};

/// Matches an instruction whose struct is `T`, with a tuple `P` of patterns for its required fields and a pattern `W`
/// for the whole struct. If it is `commutative`, its operands are tried in both orders.
///
/// ```
/// use ir_core::{pattern::*, prelude::*};
///
/// let module = Module::parse("define i8 @f(i8 %x) { %y = shl nuw i8 %x, 1  ret i8 %y }")?;
/// let function = module.function(module.definitions()[0]);
/// let (y, flags) = (function.find_value("y").unwrap(), &Var::new());
///
/// assert!(!function.matches(y, shl(any(), 1).filter(|shl| shl.flags.contains(WrapFlags::NSW))));
/// assert!(function.matches(y, shl(any(), 1).with(|shl| shl.flags, flags)));
/// assert_eq!(flags.get(), WrapFlags::NUW);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Debug)]
#[must_use = "a pattern does nothing until it is given to `matches`"]
pub struct Matcher<T, P, W = Anything> {
    fields: P,
    whole: W,
    inst: PhantomData<fn(&T)>,
}

impl<T, P> Matcher<T, P> {
    /// What the generated functions call. It serves for a struct that has none: `Matcher::<Mean, _>::new((x, 1))`.
    pub fn new(fields: P) -> Self {
        Self { fields, whole: Anything, inst: PhantomData }
    }
}

impl<T, P, W: Pattern<T>> Matcher<T, P, W> {
    /// Takes only the instructions whose struct passes a test.
    pub fn filter(self, test: impl Fn(&T) -> bool) -> Matcher<T, P, impl Pattern<T>> {
        self.and(satisfies(test))
    }

    /// Also matches a part of the struct, such as its flags or another field that has a default.
    pub fn with<U>(self, part: impl Fn(&T) -> U, pattern: impl Pattern<U>) -> Matcher<T, P, impl Pattern<T>> {
        self.and(from_fn(move |function, inst, rest| pattern.try_match(function, &part(inst), rest)))
    }

    fn and(self, whole: impl Pattern<T>) -> Matcher<T, P, impl Pattern<T>> {
        Matcher { fields: self.fields, whole: both(self.whole, whole), inst: PhantomData }
    }
}

impl<T: OpCode + MatchRequired<P>, P, W: Pattern<T>> Pattern for Matcher<T, P, W> {
    #[inline]
    fn try_match(&self, function: FunctionRef<'_>, value: &Value, rest: &mut dyn FnMut() -> bool) -> bool {
        let id = value.as_inst().filter(|&id| function.has_inst(id));
        let Some(inst) = id.and_then(|id| function.get::<T>(id)) else { return false };
        let mut in_order = |swap| {
            inst.match_required(&self.fields, function, swap, &mut || self.whole.try_match(function, inst, rest))
        };
        let swap = || inst.binary().filter(|op| op.lhs != op.rhs).map(Swap);
        in_order(None) || T::INFO.commutative && swap().is_some_and(|swap| in_order(Some(swap)))
    }
}

/// Matches the required fields of an instruction against a tuple of patterns. It is derived, since generated code sees
/// neither the struct's imports nor its private types.
#[diagnostic::on_unimplemented(
    message = "these are not patterns for the required fields of `{Self}`",
    note = "if its fields have changed, run `cargo xtask regen`"
)]
pub trait MatchRequired<P> {
    /// As [`Pattern::try_match`].
    fn match_required(
        &self,
        patterns: &P,
        function: FunctionRef<'_>,
        swap: Option<Swap>,
        rest: &mut dyn FnMut() -> bool,
    ) -> bool;
}

/// Exchanges the operands of a commutative instruction, wherever its fields hold them.
#[derive(Clone, Copy, Debug)]
pub struct Swap(BinaryOp);

impl Mapper for Swap {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if value == self.0.lhs { self.0.rhs } else { self.0.lhs }
    }
}

/// Matches one field of a commutative instruction.
#[inline]
pub fn match_swapped<F: Field>(
    pattern: &impl Pattern<F>,
    function: FunctionRef<'_>,
    field: &F,
    swap: Option<Swap>,
    rest: &mut dyn FnMut() -> bool,
) -> bool {
    match swap.filter(|_| const { F::SHAPE.may_hold(Role::Value) }) {
        Some(mut swap) => pattern.try_match(function, &field.remap(&mut swap), rest),
        None => pattern.try_match(function, field, rest),
    }
}
