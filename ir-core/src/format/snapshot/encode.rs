//! Serialising any `Field`, guided by its `Shape`.

use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};

use super::schema::ValueRef;
use crate::ir::{AttrListId, Module};
use crate::traits::{Data, Field, Shape};

pub(super) type Fields = &'static [(&'static str, Shape)];

/// The largest integer that every JSON reader keeps exact.
const MAX_EXACT: i128 = (1 << 53) - 1;

/// What a missing member of an object means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// The member is [`empty`].
    Sparse,
    /// The file is older than the field, which takes its default. An instruction's default need not be empty.
    Full,
}

/// The `null`, `false` or `[]` of a shape that has one.
pub(super) fn empty(shape: Shape) -> Option<Data> {
    match shape {
        Shape::Option(_) => Some(Data::Option(None)),
        Shape::Attrs => Some(Data::Attrs(AttrListId::EMPTY)),
        Shape::Bool => Some(Data::Bool(false)),
        Shape::List(_) => Some(Data::List(Vec::new())),
        Shape::Flags(_) => Some(Data::Int(0)),
        _ => None,
    }
}

/// Whether a value of this shape can be `null`. `Some` of such a value is written as a one-item list, unlike `None`.
pub(super) fn is_nullable(shape: Shape) -> bool {
    matches!(shape, Shape::Option(_) | Shape::Attrs)
}

/// A value to serialise. Its ids are already the snapshot's, except for symbols, which are looked up in `module`.
#[derive(Clone, Copy)]
pub(super) struct Encode<'a> {
    pub module: &'a Module,
    pub style: Style,
    pub shape: Shape,
    pub data: &'a Data,
}

/// The fields of a struct or a variant, as an object.
pub(super) struct Members<'a> {
    pub module: &'a Module,
    pub style: Style,
    pub fields: Fields,
    pub data: &'a [Data],
}

impl Serialize for Members<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { module, style, .. } = *self;
        let mut object = serializer.serialize_map(None)?;
        for (&(name, shape), data) in self.fields.iter().zip(self.data) {
            if style == Style::Full || empty(shape).as_ref() != Some(data) {
                object.serialize_entry(name, &Encode { module, style, shape, data })?;
            }
        }
        object.end()
    }
}

/// The fields of a struct or a variant: a list if they have no names, and else an object.
struct Contents<'a>(Members<'a>);

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Members { module, style, fields, data } = self.0;
        if !is_tuple(fields) {
            return self.0.serialize(serializer);
        }
        serializer.collect_seq(fields.iter().zip(data).map(|(&(_, shape), data)| Encode { module, style, shape, data }))
    }
}

pub(super) fn is_tuple(fields: Fields) -> bool {
    matches!(fields, [("0", _), ..])
}

impl Serialize for Encode<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { module, style, .. } = *self;
        let part = |shape, data| Encode { module, style, shape, data };
        match (self.shape.plain(), self.data) {
            (Shape::Value, Data::Value(value)) => {
                Encode { shape: ValueRef::SHAPE, data: &ValueRef::of(*value).to_data(), ..*self }.serialize(serializer)
            }
            (Shape::Successor | Shape::Incoming, Data::Block(block)) => block.index().serialize(serializer),
            (Shape::Type, Data::Type(ty)) => ty.index().serialize(serializer),
            (Shape::Node, Data::Node(node)) => node.index().serialize(serializer),
            (Shape::Attrs, Data::Attrs(list)) => list.index().checked_sub(1).serialize(serializer),
            (Shape::Symbol, Data::Symbol(symbol)) => string(&module.symbol(*symbol), serializer),
            (Shape::String, Data::Bytes(bytes)) => string(bytes, serializer),
            (Shape::Bool, Data::Bool(truth)) => truth.serialize(serializer),
            (Shape::Unsigned(128), Data::Int(bits @ ..0)) => serializer.collect_str(&bits.cast_unsigned()),
            (Shape::Signed(_) | Shape::Unsigned(_), Data::Int(number)) => match i64::try_from(*number) {
                Ok(small) if number.abs() <= MAX_EXACT => small.serialize(serializer),
                _ => serializer.collect_str(number),
            },
            (Shape::Float(_), Data::Int(bits)) => serializer.collect_str(&format_args!("{bits:#x}")),
            (Shape::Flags(names), Data::Int(bits)) => flags(names, *bits, serializer),
            (Shape::Option(_), Data::Option(None)) => serializer.serialize_unit(),
            (Shape::Option(shape), Data::Option(Some(item))) if is_nullable(*shape) => {
                serializer.collect_seq([part(*shape, item)])
            }
            (Shape::Option(shape), Data::Option(Some(item))) => part(*shape, item).serialize(serializer),
            (Shape::List(shape), Data::List(items)) => {
                serializer.collect_seq(items.iter().map(|item| part(*shape, item)))
            }
            (Shape::Struct(fields), Data::Struct(data)) => {
                Contents(Members { module, style, fields, data }).serialize(serializer)
            }
            (Shape::Enum(variants), Data::Variant(index, data)) if *index < variants.len() => {
                match (variants[*index], &data[..]) {
                    ((name, []), _) => serializer.serialize_str(name),
                    ((name, [("0", shape)]), [only]) => serializer.collect_map([(name, part(*shape, only))]),
                    ((name, fields), _) => {
                        serializer.collect_map([(name, Contents(Members { module, style, fields, data }))])
                    }
                }
            }
            (shape, data) => Err(S::Error::custom(format_args!("a `Field` promises {shape:?}, and gives {data:?}"))),
        }
    }
}

fn string<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    match std::str::from_utf8(bytes) {
        Ok(text) => serializer.serialize_str(text),
        Err(_) => serializer.collect_map([("hex", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())]),
    }
}

fn flags<S: Serializer>(names: &[(&str, u32)], bits: i128, serializer: S) -> Result<S::Ok, S::Error> {
    let (mut named, mut covered) = (Vec::new(), 0);
    for &(name, flag) in names {
        let flag = i128::from(flag);
        if bits & flag == flag && covered & flag != flag {
            named.push(name);
            covered |= flag;
        }
    }
    if covered != bits {
        return Err(S::Error::custom(format_args!("the flags {:#b} have no name among {names:?}", bits & !covered)));
    }
    named.serialize(serializer)
}
