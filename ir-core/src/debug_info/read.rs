//! Reading a field as a Rust value. An absent field reads as its default. A field that holds something which its type
//! does not allow reads as having no value.

use std::fmt;

use crate::ir::{MdId, MdKey, MdValue, Module, Name, Symbol};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, NodeSpec};
use crate::spec::dwarf::Vocabulary;
use crate::spec::release::LlvmRelease;

pub(super) trait FromValue<'m>: Sized {
    fn from_value(module: &'m Module, value: MdValue) -> Option<Self>;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl FromValue<'_> for $ty {
            fn from_value(module: &Module, value: MdValue) -> Option<Self> {
                let number = match value {
                    MdValue::Int(number) => Some(number),
                    other => module.integer(other.as_constant()?)?.to_i128(),
                };
                number?.try_into().ok()
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i32, i64, i128);

impl FromValue<'_> for bool {
    fn from_value(_: &Module, value: MdValue) -> Option<Self> {
        if let MdValue::Bool(truth) = value { Some(truth) } else { None }
    }
}

impl<'m> FromValue<'m> for Name<'m> {
    fn from_value(module: &'m Module, value: MdValue) -> Option<Self> {
        if let MdValue::String(text) = value { Some(module.symbol(text)) } else { None }
    }
}

impl FromValue<'_> for MdId {
    fn from_value(_: &Module, value: MdValue) -> Option<Self> {
        value.as_node()
    }
}

impl FromValue<'_> for MdValue {
    fn from_value(_: &Module, value: MdValue) -> Option<Self> {
        (value != MdValue::Null).then_some(value)
    }
}

impl<'m, T: FromValue<'m>> FromValue<'m> for Option<T> {
    fn from_value(module: &'m Module, value: MdValue) -> Option<Self> {
        Some(T::from_value(module, value))
    }
}

/// The default of an absent field, with a keyword as its number.
pub(super) fn absent_value(field: &FieldSpec) -> Option<MdValue> {
    let number = match field.absent {
        Absent::Unset | Absent::Unless(_) => return None,
        Absent::Number(number) => number,
        Absent::Zero | Absent::Beside(_) | Absent::Required | Absent::NonNull | Absent::NonNullFrom(_) => 0,
    };
    use FieldType::*;
    Some(match field.ty {
        Unsigned(_) | Signed(_) | AnyInteger | Word(_) | Flags(_) | Size => MdValue::Int(number.into()),
        Bool => MdValue::Bool(number != 0),
        Text => MdValue::String(Symbol::EMPTY),
        Node(_) | List(_) | Metadata | Bound(_) | Operands => MdValue::Null,
    })
}

/// What a field holds, with its keywords as one number.
fn value_of(module: &Module, node: MdId, key: MdKey) -> Option<MdValue> {
    let node = module.node(node);
    let (field, _) = NodeSpec::of(node.kind()).field(key)?;
    let Some(first) = node.get(key) else { return absent_value(field) };
    let (FieldType::Word(vocabulary) | FieldType::Flags(vocabulary)) = field.ty else { return Some(first) };
    let mut values = node.fields().filter(|field| field.key == Some(key)).map(|field| field.value);
    let number = |value| match value {
        MdValue::Keyword(word) => vocabulary.find(&module.symbol(word)).map(|keyword| keyword.number),
        other => u32::from_value(module, other),
    };
    values.try_fold(0, |all, value| Some(all | number(value)?)).map(|all| MdValue::Int(all.into()))
}

pub(super) fn optional<'m, T: FromValue<'m>>(module: &'m Module, node: MdId, key: MdKey) -> Option<T> {
    T::from_value(module, value_of(module, node, key)?)
}

pub(super) fn defaulted<'m, T: FromValue<'m> + Default>(module: &'m Module, node: MdId, key: MdKey) -> T {
    optional(module, node, key).unwrap_or_default()
}

pub(super) fn listed<'m, T: FromValue<'m>>(module: &'m Module, node: MdId, key: MdKey) -> Vec<T> {
    let items = module.node(node).child(key).into_iter().flat_map(|list| list.fields());
    items.filter_map(|item| T::from_value(module, item.value)).collect()
}

pub(super) fn show(vocabulary: Vocabulary, number: u32, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (keywords, rest) = vocabulary.spell(number, LlvmRelease::NEWEST);
    let words = keywords.iter().map(|keyword| keyword.text.to_owned()).chain(rest.map(|rest| rest.to_string()));
    formatter.write_str(&words.collect::<Vec<_>>().join(" | "))
}
