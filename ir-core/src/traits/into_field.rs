//! What builder methods and setters accept.

use crate::inst::{Branch, CallBase, Case, Incoming};
use crate::ir::{
    AttrKind, Attribute, BlockId, Constant, FunctionId, GlobalId, InstId, MdId, MdOperandId, MdValue, Module, ParamId,
    TypeId, Value,
};
use crate::storage::list::{List, ThinList};
use crate::traits::Successor;

/// What can stand for a field of type `F`, given the module to make constants in.
///
/// | Field | Also takes |
/// |---|---|
/// | [`Value`] | any id that is a value; `true`, `1i32`, `1i64`, `1.0f64`...; `(ty, 1)` for any integer type; a [`Const`](crate::Const) |
/// | [`Successor`] | a [`BlockId`] |
/// | `Option<Value>`, `Option<Successor>` | the thing itself |
/// | a list | an array, a slice, a `Vec` or a tuple of what its items take; `()` for none. For a `Vec` field, a `Vec` must have the items themselves |
/// | [`Incoming`], [`Case`] | `(value, block)` |
/// | [`Branch`] | a block or a successor, or `(condition, if_true, if_false)` |
/// | [`CallBase`] | `(function, args)`, for a [direct call](Module::direct_call) |
/// | [`GlobalId`] | a [`FunctionId`] |
/// | [`MdValue`] | a node, a constant, `&str`; `1` for `i32 1` |
/// | `String` | `&str` |
/// | [`Attribute`] | an [`AttrKind`] that takes no argument; `(key, value)` for a string attribute |
pub trait IntoField<F> {
    /// The field.
    fn into_field(self, module: &mut Module) -> F;
}

/// What can stand for a [`Value`]: see [`IntoField`].
pub trait IntoValue: IntoField<Value> {}

impl<T: IntoField<Value>> IntoValue for T {}

impl<F> IntoField<F> for F {
    #[inline]
    fn into_field(self, _: &mut Module) -> F {
        self
    }
}

macro_rules! conversions {
    ($field:ty, |$given:ident, $module:ident| $($($from:ty),+ => $converted:expr;)*) => {$($(
        impl IntoField<$field> for $from {
            #[inline]
            fn into_field(self, #[allow(unused)] $module: &mut Module) -> $field {
                let $given = self;
                $converted
            }
        }
    )+)*};
}

conversions! { Value, |given, module|
    InstId, ParamId, MdOperandId, GlobalId, FunctionId => given.into();
    bool => module.const_int(TypeId::I1, given);
    i8, u8 => module.const_int(TypeId::I8, given);
    i16, u16 => module.const_int(TypeId::I16, given);
    i32, u32 => module.const_int(TypeId::I32, given);
    i64, u64 => module.const_int(TypeId::I64, given);
    i128 => module.const_int(TypeId::I128, given);
    f32 => module.intern_constant(TypeId::FLOAT, Constant::Float(given.to_bits().into()));
    f64 => module.intern_constant(TypeId::DOUBLE, Constant::Float(given.to_bits().into()));
}
conversions! { Option<Value>, |given, module|
    Value, InstId, ParamId, GlobalId, FunctionId, bool, i8, u8, i16, u16, i32, u32, i64, u64, i128, f32, f64 =>
        Some(IntoField::<Value>::into_field(given, module));
}
conversions! { Successor, |given, module| BlockId => Successor(given); }
conversions! { Option<Successor>, |given, module| BlockId => Some(Successor(given)); }
conversions! { Branch, |given, module| BlockId => Branch::Always(Successor(given)); }
conversions! { GlobalId, |given, module| FunctionId => given.global(); }
conversions! { Branch, |given, module| Successor => Branch::Always(given); }
conversions! { Attribute, |given, module| AttrKind => Attribute::Flag(given); }
conversions! { MdValue, |given, module|
    MdId, Value => given.into();
    i32, u32 => module.const_int(TypeId::I32, given).into();
    &str => MdValue::String(module.intern_symbol(given));
}
conversions! { String, |given, module| &str => given.into(); }

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> IntoField<Attribute> for (K, V) {
    fn into_field(self, module: &mut Module) -> Attribute {
        module.string_attr(self.0, self.1)
    }
}

impl<N: Into<i128>> IntoField<Value> for (TypeId, N) {
    #[track_caller]
    fn into_field(self, module: &mut Module) -> Value {
        module.const_int(self.0, self.1)
    }
}

impl<A: IntoField<List<Value>>> IntoField<CallBase> for (FunctionId, A) {
    #[track_caller]
    fn into_field(self, module: &mut Module) -> CallBase {
        module.direct_call(self.0, self.1).into()
    }
}

impl<V: IntoValue> IntoField<Incoming> for (V, BlockId) {
    fn into_field(self, module: &mut Module) -> Incoming {
        Incoming::new(self.0.into_field(module), self.1)
    }
}

impl<V: IntoValue> IntoField<Case> for (V, BlockId) {
    fn into_field(self, module: &mut Module) -> Case {
        Case { value: self.0.into_field(module), target: Successor(self.1) }
    }
}

impl<V: IntoValue, T: IntoField<Successor>, F: IntoField<Successor>> IntoField<Branch> for (V, T, F) {
    fn into_field(self, module: &mut Module) -> Branch {
        Branch::If {
            condition: self.0.into_field(module),
            if_true: self.1.into_field(module),
            if_false: self.2.into_field(module),
        }
    }
}

macro_rules! list_conversions {
    ($parameters:tt $list:ty) => {
        list_conversions!(@items $parameters $list, [const LEN: usize] [U; LEN]);
        list_conversions!(@slice $parameters $list);
        list_conversions!(@tuples $parameters $list; () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F));
    };
    (@items [$($parameters:tt)*] $list:ty, [$($more:tt)*] $from:ty) => {
        impl<T, U: IntoField<T>, $($parameters)* $($more)*> IntoField<$list> for $from {
            fn into_field(self, module: &mut Module) -> $list {
                self.into_iter().map(|item| item.into_field(module)).collect()
            }
        }
    };
    (@slice [$($parameters:tt)*] $list:ty) => {
        impl<T, U: IntoField<T> + Copy, $($parameters)*> IntoField<$list> for &[U] {
            fn into_field(self, module: &mut Module) -> $list {
                self.iter().map(|&item| item.into_field(module)).collect()
            }
        }
    };
    (@tuples $parameters:tt $list:ty; $($items:tt)*) => { $(list_conversions!(@tuple $parameters $list; $items);)* };
    (@tuple [$($parameters:tt)*] $list:ty; ($($item:ident)*)) => {
        impl<T, $($item: IntoField<T>,)* $($parameters)*> IntoField<$list> for ($($item,)*) {
            #[allow(non_snake_case, unused_variables)]
            fn into_field(self, module: &mut Module) -> $list {
                let ($($item,)*) = self;
                [$($item.into_field(module)),*].into()
            }
        }
    };
}

list_conversions!([const N: usize,] List<T, N>);
list_conversions!(@items [const N: usize,] List<T, N>, [] Vec<U>);
list_conversions!([] ThinList<T>);
list_conversions!(@items [] ThinList<T>, [] Vec<U>);
list_conversions!([] Vec<T>);
