//! Patterns: nested expressions that recognise instructions and bind their parts.
//!
//! ```
//! use ir_core::{pattern::*, prelude::*};
//!
//! let module = Module::parse("define i8 @f(i8 %a, i8 %b) { %t = mul i8 2, %a  %s = add i8 %b, %t  ret i8 %s }")?;
//! let function = module.function(module.definitions()[0]);
//! let [a, b, sum] = ["a", "b", "s"].map(|name| function.find_value(name).unwrap());
//!
//! let [x, y] = &vars();
//! assert!(function.matches(sum, add(mul(x, 2), y)));
//! assert_eq!([x.get(), y.get()], [a, b]);
//! # Ok::<(), ir_core::ParseError>(())
//! ```
//!
//! Each instruction has a matcher, which takes a [`Pattern`] for each field that its builder method takes.
//! [`rewrite`](crate::passes::rewrite) applies rules that are written with them.
//!
//! Matching backtracks: a pattern passes each way in which it matches to a continuation. So a pattern with `n`
//! commutative instructions may try 2<sup>n</sup> orders of operands.
#![doc(alias = "PatternMatch")]

mod combine;
mod constants;
mod fields;
#[rustfmt::skip]
mod generated;
pub(crate) mod matcher;
mod var;

pub use combine::{Anything, any, both, either, intrinsic, one_use, satisfies, some, typed, when};
pub use constants::{constant, integer, poison, power_of_two, signed, splat, undef, unsigned, zero};
pub use generated::*;
pub use matcher::Matcher;
pub use var::{Var, vars};

use crate::edit::FunctionMut;
use crate::ir::{FunctionRef, Value};

/// A pattern for a value, or for a field of type `T`.
///
/// | Field | Takes, besides [`any()`], a [`&Var`](Var) and the other functions of this module |
/// |---|---|
/// | Any that has `PartialEq` | A value that it must equal |
/// | [`Value`] | A [`Matcher`]; any id that is a value; `true`, `2`, `-1`, `0.5` for that constant or a splat of it |
/// | [`Successor`](crate::Successor) | A [`BlockId`](crate::BlockId) |
/// | `Option<T>` | [`some(pattern)`](some), or `None` |
/// | A list | A tuple or an array with a pattern for each item; `()` for none |
/// | [`Incoming`](crate::inst::Incoming), [`Case`](crate::inst::Case) | `(value, block)` |
/// | [`Branch`](crate::inst::Branch) | `(condition, if_true, if_false)`, or `(target,)` |
/// | [`CallBase`](crate::inst::CallBase) | `(callee, args)` |
/// | `String` | `&str` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no pattern for a `{T}`",
    note = "`any()` takes anything, and `&Var` binds it"
)]
pub trait Pattern<T: ?Sized = Value> {
    /// Calls `rest` for each way in which `subject` matches, with the variables bound that way, until it returns
    /// `true`. Returns whether it did.
    fn try_match(&self, function: FunctionRef<'_>, subject: &T, rest: &mut dyn FnMut() -> bool) -> bool;
}

/// A pattern made from a closure with the signature of `try_match`.
struct FromFn<F>(F);

impl<T: ?Sized, F: Fn(FunctionRef<'_>, &T, &mut dyn FnMut() -> bool) -> bool> Pattern<T> for FromFn<F> {
    #[inline]
    fn try_match(&self, function: FunctionRef<'_>, subject: &T, rest: &mut dyn FnMut() -> bool) -> bool {
        self.0(function, subject, rest)
    }
}

fn from_fn<T: ?Sized>(try_match: impl Fn(FunctionRef<'_>, &T, &mut dyn FnMut() -> bool) -> bool) -> impl Pattern<T> {
    FromFn(try_match)
}

impl FunctionRef<'_> {
    /// Whether a value or an instruction matches a pattern. If so, the pattern's variables are bound.
    #[inline]
    #[doc(alias = "match")]
    pub fn matches(self, value: impl Into<Value>, pattern: impl Pattern) -> bool {
        pattern.try_match(self, &value.into(), &mut || true)
    }
}

impl FunctionMut<'_> {
    /// See [`FunctionRef::matches`].
    #[inline]
    pub fn matches(&self, value: impl Into<Value>, pattern: impl Pattern) -> bool {
        self.view().matches(value, pattern)
    }
}
