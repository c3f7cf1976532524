//! Plain Rust values as patterns: a value that a field must equal, and tuples and arrays of patterns for its parts.

use super::Pattern;
use crate::inst::{Branch, CallBase, Case, Incoming};
use crate::ir::{BlockId, FunctionId, FunctionRef, GlobalId, InstId, MdOperandId, ParamId, Value};
use crate::storage::list::{List, ThinList};
use crate::traits::{Field, Successor};

#[diagnostic::do_not_recommend]
impl<T: Field + PartialEq> Pattern<T> for T {
    #[inline]
    fn try_match(&self, _: FunctionRef<'_>, subject: &T, rest: &mut dyn FnMut() -> bool) -> bool {
        self == subject && rest()
    }
}

macro_rules! equal {
    ($field:ty, |$given:ident, $subject:ident| $is_equal:expr, $($ty:ty),*) => {$(
        impl Pattern<$field> for $ty {
            #[inline]
            fn try_match(&self, _: FunctionRef<'_>, $subject: &$field, rest: &mut dyn FnMut() -> bool) -> bool {
                let $given = self;
                $is_equal && rest()
            }
        }
    )*};
}

equal!(Value, |id, value| value == id, InstId, ParamId, MdOperandId, GlobalId, FunctionId);
equal!(Successor, |block, successor| successor.0 == *block, BlockId);
equal!(GlobalId, |function, global| function.global() == *global, FunctionId);
equal!(String, |text, string| string == text, &str);

/// Matches each pattern against its part, from left to right.
macro_rules! in_turn {
    ($function:ident, $rest:ident;) => { $rest() };
    ($function:ident, $rest:ident; $pattern:expr => $part:expr, $($others:tt)*) => {
        $pattern.try_match($function, $part, &mut || in_turn!($function, $rest; $($others)*))
    };
}

/// A tuple of patterns for the parts of a field.
macro_rules! parts {
    ($($field:ty, $shape:pat => ($($index:tt $pattern:ident: $ty:ty = $part:expr),*);)*) => {$(
        impl<$($pattern: Pattern<$ty>),*> Pattern<$field> for ($($pattern,)*) {
            #[inline]
            #[allow(irrefutable_let_patterns)]
            fn try_match(&self, function: FunctionRef<'_>, field: &$field, rest: &mut dyn FnMut() -> bool) -> bool {
                let $shape = field else { return false };
                in_turn!(function, rest; $(self.$index => $part,)*)
            }
        }
    )*};
}

parts! {
    Incoming, Incoming { value, block } => (0 V: Value = value, 1 B: Successor = &Successor(block.0));
    Case, Case { value, target } => (0 V: Value = value, 1 B: Successor = target);
    Branch, Branch::Always(target) => (0 B: Successor = target);
    Branch, Branch::If { condition, if_true, if_false } =>
        (0 V: Value = condition, 1 T: Successor = if_true, 2 F: Successor = if_false);
    CallBase, CallBase { callee, args, .. } => (0 C: Value = callee, 1 A: [Value] = &args[..]);
}

/// A field that is a list.
pub trait Items {
    /// The type of its items.
    type Item;

    /// The list.
    fn items(&self) -> &[Self::Item];
}

macro_rules! lists {
    ($([$($parameters:tt)*] $list:ty),*) => {$(
        impl<T, $($parameters)*> Items for $list {
            type Item = T;

            fn items(&self) -> &[T] {
                self
            }
        }
    )*};
}

lists!([] [T], [] Vec<T>, [] Box<[T]>, [] ThinList<T>, [const N: usize] List<T, N>, [const N: usize] [T; N]);

macro_rules! tuples {
    ($(($($index:tt $pattern:ident),*))*) => {$(
        impl<L: Items + ?Sized, $($pattern: Pattern<L::Item>),*> Pattern<L> for ($($pattern,)*) {
            #[inline]
            #[allow(non_snake_case, unused_variables)]
            fn try_match(&self, function: FunctionRef<'_>, list: &L, rest: &mut dyn FnMut() -> bool) -> bool {
                let [$($pattern),*] = list.items() else { return false };
                in_turn!(function, rest; $(self.$index => $pattern,)*)
            }
        }
    )*};
}

tuples! {
    () (0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D) (0 A, 1 B, 2 C, 3 D, 4 E) (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
}

/// The depth of the recursion is the length of the array in the program's text.
fn match_each<T>(
    patterns: &[impl Pattern<T>],
    function: FunctionRef<'_>,
    items: &[T],
    rest: &mut dyn FnMut() -> bool,
) -> bool {
    match (patterns, items) {
        ([], []) => rest(),
        ([pattern, patterns @ ..], [item, items @ ..]) if patterns.len() == items.len() => {
            pattern.try_match(function, item, &mut || match_each(patterns, function, items, rest))
        }
        _ => false,
    }
}

/// A field that is itself an array is left out: an array matches it by equality.
macro_rules! arrays {
    ($([$($parameters:tt)*] $list:ty),*) => {$(
        impl<T, P: Pattern<T>, const LEN: usize, $($parameters)*> Pattern<$list> for [P; LEN] {
            #[inline]
            fn try_match(&self, function: FunctionRef<'_>, list: &$list, rest: &mut dyn FnMut() -> bool) -> bool {
                match_each(self, function, list, rest)
            }
        }
    )*};
}

arrays!([] [T], [] Vec<T>, [] Box<[T]>, [] ThinList<T>, [const N: usize] List<T, N>);
