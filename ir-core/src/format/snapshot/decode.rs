//! Deserialising any `Field`, guided by its `Shape`.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Unexpected, Visitor};

use super::encode::{Fields, Style, empty, is_nullable, is_tuple};
use super::schema::ValueRef;
use crate::ir::{AttrListId, BlockId, MAX_IDS, MdId, Module, TypeId};
use crate::traits::{Data, Field, Shape};

pub(super) struct Reader {
    /// The module being loaded. Strings are interned at once; all other ids stay the snapshot's until `load` resolves
    /// them.
    pub module: Module,
    /// The fields that were missing from the last value read, for error messages.
    pub omitted: Vec<&'static str>,
}

impl Reader {
    /// Why `from_data` refused the last value read.
    pub fn misfit(&self) -> String {
        match &self.omitted[..] {
            [] => "a value is out of its range".into(),
            names => format!("a required field is among those that are missing: `{}`", names.join("`, `")),
        }
    }
}

/// Deserialises a string by passing it to a function, without allocating.
pub(super) struct Word<F>(pub F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Word<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Word<F> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<T, E> {
        (self.0)(word).map_err(E::custom)
    }
}

/// Reads one of these names, and gives its index.
pub(super) fn one_of<T>(what: &str, names: &[(&str, T)]) -> Word<impl FnOnce(&str) -> Result<usize, String>> {
    Word(move |word: &str| {
        names.iter().position(|(name, _)| *name == word).ok_or_else(|| {
            let known: Vec<_> = names.iter().map(|(name, _)| *name).collect();
            format!("unknown {what} `{word}`; expected one of: {}", known.join(", "))
        })
    })
}

pub(super) struct Decode<'a> {
    pub reader: &'a mut Reader,
    pub style: Style,
    pub shape: Shape,
}

impl Decode<'_> {
    fn part(&mut self, shape: Shape) -> Decode<'_> {
        Decode { reader: self.reader, style: self.style, shape }
    }

    fn integer<E: Error>(self, number: i128) -> Result<Data, E> {
        // The id of an attribute list is its number plus one, which must be a valid id too.
        let index = usize::try_from(number).ok().filter(|&index| index < MAX_IDS - 1);
        let data = match self.shape {
            Shape::Successor | Shape::Incoming => index.map(|index| Data::Block(BlockId::new(index))),
            Shape::Type => index.map(|index| Data::Type(TypeId::new(index))),
            Shape::Node => index.map(|index| Data::Node(MdId::new(index))),
            Shape::Attrs => index.map(|index| Data::Attrs(AttrListId::new(index + 1))),
            Shape::Signed(bits) => {
                matches!(number >> bits.saturating_sub(1).min(127), 0 | -1).then_some(Data::Int(number))
            }
            Shape::Unsigned(bits) => (number >> bits.min(127) == 0).then_some(Data::Int(number)),
            _ => None,
        };
        data.ok_or_else(|| E::invalid_value(Unexpected::Other(&format!("integer `{number}`")), &self))
    }

    fn bytes(self, bytes: &[u8]) -> Data {
        match self.shape {
            Shape::Symbol => Data::Symbol(self.reader.module.intern_symbol(bytes)),
            _ => Data::Bytes(bytes.to_vec()),
        }
    }

    /// Fills in the missing fields: empty in the sparse style, and else `Data::Omitted` so that they take their
    /// defaults.
    fn complete(&mut self, fields: Fields, mut given: Vec<Data>) -> Data {
        given.resize(fields.len(), Data::Omitted);
        for (&(name, shape), data) in fields.iter().zip(&mut given).filter(|(_, data)| matches!(data, Data::Omitted)) {
            match empty(shape) {
                Some(empty) if self.style == Style::Sparse => *data = empty,
                _ => self.reader.omitted.push(name),
            }
        }
        Data::Struct(given)
    }
}

impl<'de> DeserializeSeed<'de> for Decode<'_> {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<Data, D::Error> {
        self.shape = self.shape.plain();
        match self.shape {
            Shape::Option(_) => deserializer.deserialize_option(self),
            Shape::Value => {
                let value = ValueRef::from_data(self.part(ValueRef::SHAPE).deserialize(deserializer)?);
                let value = value.and_then(ValueRef::value).map(Data::Value);
                value.ok_or_else(|| Error::custom("the number of a value is missing or too large"))
            }
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Decode<'_> {
    type Value = Data;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.shape {
            Shape::Signed(bits) => return write!(formatter, "a signed integer of {bits} bits"),
            Shape::Unsigned(bits) => return write!(formatter, "an unsigned integer of {bits} bits"),
            Shape::Successor | Shape::Incoming => "the number of a block",
            Shape::Type => "the number of a type",
            Shape::Attrs => "the number of an attribute list, or null",
            Shape::Node => "the number of a metadata node",
            Shape::Symbol | Shape::String => "a string",
            Shape::Bool => "true or false",
            Shape::Float(_) => "the bits of a float, as a string that starts with 0x",
            Shape::Flags(_) => "a list of flags",
            Shape::Option(_) | Shape::List(_) => "a list",
            Shape::Struct(fields) if is_tuple(fields) => "a list",
            Shape::Struct(_) | Shape::Call => "an object",
            Shape::Value | Shape::Global | Shape::Function | Shape::Enum(_) => {
                "the name of a variant, or an object with that as its one key"
            }
        })
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Data, E> {
        match self.shape {
            Shape::Bool => Ok(Data::Bool(truth)),
            _ => Err(E::invalid_type(Unexpected::Bool(truth), &self)),
        }
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Data, E> {
        self.integer(number.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Data, E> {
        self.integer(number.into())
    }

    fn visit_unit<E: Error>(self) -> Result<Data, E> {
        empty(self.shape).filter(|_| is_nullable(self.shape)).ok_or_else(|| E::invalid_type(Unexpected::Unit, &self))
    }

    fn visit_none<E: Error>(self) -> Result<Data, E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(mut self, deserializer: D) -> Result<Data, D::Error> {
        let item = match self.shape {
            Shape::Option(shape) if is_nullable(*shape) => {
                match self.part(Shape::List(shape)).deserialize(deserializer)? {
                    Data::List(mut items) if items.len() == 1 => items.remove(0),
                    _ => return Err(Error::custom("expected null, or a list of one item")),
                }
            }
            Shape::Option(shape) => self.part(*shape).deserialize(deserializer)?,
            _ => return self.deserialize(deserializer),
        };
        Ok(Data::Option(Some(Box::new(item))))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Data, E> {
        let data = match self.shape {
            Shape::Symbol | Shape::String => return Ok(self.bytes(text.as_bytes())),
            Shape::Unsigned(128) => text.parse().ok().map(|bits: u128| Data::Int(bits.cast_signed())),
            Shape::Signed(_) | Shape::Unsigned(_) if let Ok(number) = text.parse() => return self.integer(number),
            Shape::Float(_) => {
                let bits = text.strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
                bits.map(|bits| Data::Int(bits.cast_signed()))
            }
            Shape::Enum(variants) => {
                let index = one_of("variant", variants).visit_str(text)?;
                self.reader.omitted.extend(variants[index].1.iter().map(|(name, _)| *name));
                Some(Data::Variant(index, vec![Data::Omitted; variants[index].1.len()]))
            }
            _ => None,
        };
        data.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Data, A::Error> {
        let mut items = Vec::new();
        match self.shape {
            Shape::List(shape) => {
                while let Some(item) = list.next_element_seed(self.part(*shape))? {
                    items.push(item);
                }
                Ok(Data::List(items))
            }
            Shape::Flags(names) => {
                let mut bits = 0;
                while let Some(index) = list.next_element_seed(one_of("flag", names))? {
                    bits |= names[index].1;
                }
                Ok(Data::Int(bits.into()))
            }
            Shape::Struct(fields) if is_tuple(fields) => {
                while let Some(&(_, shape)) = fields.get(items.len()) {
                    let Some(item) = list.next_element_seed(self.part(shape))? else {
                        return Ok(self.complete(fields, items));
                    };
                    items.push(item);
                }
                match list.next_element::<serde::de::IgnoredAny>()? {
                    Some(_) => Err(Error::custom(format_args!("expected a list of {} items", fields.len()))),
                    None => Ok(Data::Struct(items)),
                }
            }
            _ => Err(Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Data, A::Error> {
        let data = match self.shape {
            Shape::Struct(fields) => {
                let mut given = vec![Data::Omitted; fields.len()];
                while let Some(index) = object.next_key_seed(one_of("field", fields))? {
                    let (name, shape) = fields[index];
                    if !matches!(given[index], Data::Omitted) {
                        return Err(Error::duplicate_field(name));
                    }
                    given[index] = object.next_value_seed(self.part(shape))?;
                }
                return Ok(self.complete(fields, given));
            }
            Shape::Enum(variants) if let Some(index) = object.next_key_seed(one_of("variant", variants))? => {
                let fields = match variants[index].1 {
                    [("0", shape)] => vec![object.next_value_seed(self.part(*shape))?],
                    fields => match object.next_value_seed(self.part(Shape::Struct(fields)))? {
                        Data::Struct(fields) => fields,
                        _ => unreachable!("a struct is read as a struct"),
                    },
                };
                Data::Variant(index, fields)
            }
            Shape::Symbol | Shape::String if object.next_key_seed(one_of("member", &[("hex", ())]))?.is_some() => {
                self.bytes(&object.next_value_seed(Word(from_hex))?)
            }
            _ => return Err(Error::invalid_type(Unexpected::Map, &self)),
        };
        object.next_key_seed(Word(|key: &str| Err::<(), _>(format!("`{key}` is a second key where one belongs"))))?;
        Ok(data)
    }
}

fn from_hex(text: &str) -> Result<Vec<u8>, String> {
    let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
    let bytes =
        text.as_bytes().chunks(2).map(|pair| u8::try_from(digit(pair.first())? * 16 + digit(pair.get(1))?).ok());
    bytes.collect::<Option<_>>().ok_or_else(|| "expected two hexadecimal digits for each byte".into())
}
