//! The variables that patterns bind.

use std::cell::Cell;

use super::Pattern;
use crate::ir::{FunctionRef, Module, Value};
use crate::traits::IntoField;

/// A variable. As a pattern, `&Var` takes anything and remembers it; where it comes again in that pattern, it takes
/// only the same. A builder method takes `&Var` for the value that it has.
///
/// A later match binds it anew.
#[derive(Debug)]
#[doc(alias("m_Value", "m_Deferred", "capture"))]
pub struct Var<T: Copy = Value> {
    bound: Cell<Option<T>>,
    /// Whether the match that bound it is still going on.
    is_held: Cell<bool>,
}

/// Variables of one type, as many as are asked for: `let [x, y] = &vars();`
pub fn vars<T: Copy, const N: usize>() -> [Var<T>; N] {
    [const { Var::new() }; N]
}

impl<T: Copy> Var<T> {
    /// A variable that is not bound.
    pub const fn new() -> Self {
        Self { bound: Cell::new(None), is_held: Cell::new(false) }
    }

    /// What it was bound to.
    ///
    /// # Panics
    /// If it is not bound.
    #[track_caller]
    pub fn get(&self) -> T {
        self.try_get().expect("no pattern has bound this variable")
    }

    /// What it was bound to, unless the last match to reach it failed, or none has.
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
        if self.is_held.replace(true) {
            return self.bound.get() == Some(*subject) && rest();
        }
        self.bound.set(Some(*subject));
        let matched = rest();
        self.is_held.set(false);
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
