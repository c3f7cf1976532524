//! Patterns that are made of other patterns.

use super::{Pattern, from_fn};
use crate::ir::{FunctionRef, TypeId, Value};
use crate::spec::intrinsics::Intrinsic;

/// The pattern that [`any()`] returns.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Anything;

impl<T: ?Sized> Pattern<T> for Anything {
    #[inline]
    fn try_match(&self, _: FunctionRef<'_>, _: &T, rest: &mut dyn FnMut() -> bool) -> bool {
        rest()
    }
}

/// Matches anything, in a field of any type.
pub fn any() -> Anything {
    Anything
}

/// Matches a subject that passes a test.
pub fn satisfies<T: ?Sized>(test: impl Fn(&T) -> bool) -> impl Pattern<T> {
    from_fn(move |_, subject, rest| test(subject) && rest())
}

/// Matches if both patterns match. With a variable as one of them, it binds a value that the other pattern takes apart.
#[doc(alias = "m_CombineAnd")]
pub fn both<T: ?Sized>(first: impl Pattern<T>, second: impl Pattern<T>) -> impl Pattern<T> {
    from_fn(move |function, subject, rest| {
        first.try_match(function, subject, &mut || second.try_match(function, subject, rest))
    })
}

/// Matches if either pattern matches, and tries the first one first.
#[doc(alias = "m_CombineOr")]
pub fn either<T: ?Sized>(first: impl Pattern<T>, second: impl Pattern<T>) -> impl Pattern<T> {
    from_fn(move |function, subject, rest| {
        first.try_match(function, subject, rest) || second.try_match(function, subject, rest)
    })
}

/// Matches if `pattern` does and `condition` holds. The condition may read the variables of `pattern`, and those to its
/// left.
pub fn when<T: ?Sized>(pattern: impl Pattern<T>, condition: impl Fn() -> bool) -> impl Pattern<T> {
    from_fn(move |function, subject, rest| pattern.try_match(function, subject, &mut || condition() && rest()))
}

/// Matches a `Some`.
pub fn some<T>(pattern: impl Pattern<T>) -> impl Pattern<Option<T>> {
    from_fn(move |function, subject: &Option<T>, rest| {
        subject.as_ref().is_some_and(|inner| pattern.try_match(function, inner, rest))
    })
}

/// Matches a result or a parameter that has exactly one use. Debug uses do not count.
///
/// It asks [`single_user`](crate::Body::single_user), which may allocate until the function has its index of uses.
#[doc(alias = "m_OneUse")]
pub fn one_use(pattern: impl Pattern) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        !value.is_constant()
            && pattern.try_match(function, value, &mut || function.single_user(*value).is_some() && rest())
    })
}

/// Matches a value and its type.
pub fn typed(ty: impl Pattern<TypeId>, pattern: impl Pattern) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        ty.try_match(function, &function.type_of(*value), &mut || pattern.try_match(function, value, rest))
    })
}

/// Matches a call of an intrinsic, with its arguments in the order of the text.
#[doc(alias = "m_Intrinsic")]
pub fn intrinsic(which: Intrinsic, args: impl Pattern<[Value]>) -> impl Pattern {
    from_fn(move |function, value: &Value, rest| {
        let inst = value.as_inst().filter(|&id| function.has_inst(id)).map(|id| function.inst(id));
        let call = inst.filter(|inst| inst.intrinsic(function.module()) == Some(which)).and_then(|it| it.call_site());
        call.is_some_and(|call| args.try_match(function, call.args, rest))
    })
}
