//! The variables that patterns bind.

use std::cell::Cell;

use super::Pattern;
use crate::ir::{FunctionRef, Module, Value};
use crate::traits::IntoField;

/// A variable. As a pattern, `&Var` matches anything and binds it; a second occurrence in the same pattern matches only
/// the bound value. A builder method accepts `&Var` for the bound value.
///
/// A later match binds the variable anew.
#[derive(Debug)]
#[doc(alias("m_Value", "m_Deferred", "capture"))]
pub struct Var<T: Copy = Value> {
    bound: Cell<Option<T>>,
    /// Whether the match that bound the variable is still in progress.
    is_matching: Cell<bool>,
}

/// Variables of one type, as many as are asked for: `let [x, y] = &vars();`
pub fn vars<T: Copy, const N: usize>() -> [Var<T>; N] {
    [const { Var::new() }; N]
}

impl<T: Copy> Var<T> {
    /// A variable that is not bound.
    pub const fn new() -> Self {
        Self { bound: Cell::new(None), is_matching: Cell::new(false) }
    }

    /// The bound value.
    ///
    /// # Panics
    /// If it is not bound.
    #[track_caller]
    pub fn get(&self) -> T {
        self.try_get().expect("no pattern has bound this variable")
    }

    /// The bound value. `None` if the last match that reached the variable failed, or if none has reached it.
    pub fn try_get(&self) -> Option<T> {
        self.bound.get()
    }
}

impl<T: Copy> Default for Var<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy + PartialEq> Pattern<T> for &Var<T> {
    #[inline]
    fn try_match(&self, _: FunctionRef<'_>, subject: &T, rest: &mut dyn FnMut() -> bool) -> bool {
        if self.is_matching.replace(true) {
            return self.bound.get() == Some(*subject) && rest();
        }
        self.bound.set(Some(*subject));
        let matched = rest();
        self.is_matching.set(false);
        self.bound.set(matched.then_some(*subject));
        matched
    }
}

impl<T: Copy> IntoField<T> for &Var<T> {
    #[track_caller]
    fn into_field(self, _: &mut Module) -> T {
        self.get()
    }
}
