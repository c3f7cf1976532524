//! Parsing fields by their `Shape`: the placeholders of a `syntax` format, and the default form of an instruction.

use super::number::Literal;
use super::{Parsed, Parser};
use crate::format::text::given_type;
use crate::format::text::spelling::{ByteClass, is_positional};
use crate::inst::CallBase;
use crate::ir::{AttrListId, AttrSlot};
use crate::traits::{Data, Field, OpCode, Shape};

type Fields = &'static [(&'static str, Shape)];

impl Parser<'_> {
    /// Reads the placeholder `{name}`.
    #[inline(always)]
    pub fn field<T: Field>(&mut self, name: &str) -> Parsed<T> {
        let at = self.at;
        match T::from_data(self.format_data(name, &T::SHAPE)?) {
            Some(field) => Ok(field),
            None => self.no_such_value(at, name),
        }
    }

    #[cold]
    fn no_such_value<T>(&mut self, at: usize, name: &str) -> Parsed<T> {
        self.fail_at(at, format_args!("`{name}` cannot hold this"))
    }

    /// Reads the placeholder `{name:source}`.
    #[inline]
    pub fn untyped_field<T: Field>(&mut self, name: &str, source: &impl Field) -> Parsed<T> {
        let at = self.at;
        let ty = given_type(source, |value| self.function_so_far().type_of(value));
        T::from_data(Data::Value(self.value(ty)?)).map_or_else(|| self.no_such_value(at, name), Ok)
    }

    /// Reads a keyword or punctuation of a format.
    #[inline(always)]
    pub fn literal_text(&mut self, text: &str) -> Parsed<()> {
        if ByteClass::WORD.has(text.as_bytes()[0]) {
            self.expect_word(text)
        } else if self.eat_bytes(text) {
            Ok(())
        } else {
            self.expected_word(text)
        }
    }

    /// Reads all the fields of an instruction that has no format.
    pub fn default_form<T: OpCode>(&mut self) -> Parsed<T> {
        let at = self.at;
        T::fields_from_data(self.data_fields(T::INFO.fields)?)
            .map_or_else(|| self.no_such_value(at, T::INFO.mnemonic), Ok)
    }

    /// In a format, a bool and flags are bare keywords that may be absent. All else has its default form.
    #[inline(always)]
    pub(super) fn format_data(&mut self, name: &str, shape: &Shape) -> Parsed<Data> {
        match *shape {
            Shape::Value => self.typed_value().map(Data::Value),
            Shape::Type => self.ty().map(Data::Type),
            Shape::Bool => Ok(Data::Bool(!self.at_next_instruction() && self.eat_word(name))),
            Shape::Flags(keywords) => Ok(Data::Int(self.flag_bits(keywords).into())),
            Shape::Enum(variants) => self.variant(variants),
            _ => self.data(shape),
        }
    }

    fn data_fields(&mut self, fields: Fields) -> Parsed<Vec<Data>> {
        let mut read = Vec::with_capacity(fields.len());
        for (name, shape) in fields {
            if !read.is_empty() {
                self.expect(b',')?;
            }
            if !is_positional(name, shape) {
                self.name_among([*name].into_iter())?;
                self.expect(b'=')?;
            }
            read.push(self.data(shape)?);
        }
        Ok(read)
    }

    /// Reads one of these names, bare or in quotes, and gives its position.
    fn name_among(&mut self, names: impl Iterator<Item = &'static str> + Clone) -> Parsed<usize> {
        let at = self.at;
        let position = |word: &[u8]| names.clone().position(|name| name.as_bytes() == word);
        let found = if self.peek() == b'"' { position(self.string()?) } else { self.keyword(position) };
        if let Some(index) = found {
            return Ok(index);
        }
        self.at = at;
        self.expected(names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" or "))
    }

    fn variant(&mut self, variants: &'static [(&'static str, Fields)]) -> Parsed<Data> {
        let index = self.name_among(variants.iter().map(|(name, _)| *name))?;
        let fields = match variants[index].1 {
            [] => Vec::new(),
            fields => self.in_parentheses(|parser| parser.data_fields(fields))?,
        };
        Ok(Data::Variant(index, fields))
    }

    /// The depth of the recursion follows a Rust type, not the input.
    fn data(&mut self, shape: &Shape) -> Parsed<Data> {
        Ok(match *shape {
            Shape::Value | Shape::Global | Shape::Function => Data::Value(self.typed_value()?),
            Shape::Call => CallBase::from(self.call_site()?).to_data(),
            Shape::Successor | Shape::Incoming => Data::Block(self.successor()?.0),
            Shape::Type => Data::Type(self.ty()?),
            Shape::Attrs => Data::Attrs(self.attr_slots()?),
            Shape::Node => Data::Node(self.node()?),
            Shape::Symbol => Data::Symbol(self.string_symbol()?),
            Shape::String => Data::Bytes(self.string()?.to_vec()),
            Shape::Bool => Data::Bool(self.name_among(["false", "true"].into_iter())? == 1),
            Shape::Signed(_) => Data::Int(self.number()?),
            Shape::Unsigned(_) => Data::Int(self.unsigned_bits()?),
            Shape::Float(width) => Data::Int(self.host_float(width)?.into()),
            Shape::Flags(keywords) => {
                let flags: Vec<i128> = self.list(b"[]", |parser| match parser.peek() {
                    b'0'..=b'9' => parser.number::<i128>(),
                    _ => {
                        parser.name_among(keywords.iter().map(|(name, _)| *name)).map(|index| keywords[index].1.into())
                    }
                })?;
                Data::Int(flags.iter().fold(0, |bits, flag| bits | flag))
            }
            Shape::Option(item) => Data::Option(match self.name_among(["none", "some"].into_iter())? {
                0 => None,
                _ => Some(Box::new(self.in_parentheses(|parser| parser.data(item))?)),
            }),
            Shape::List(item) => Data::List(self.list(b"[]", |parser| parser.data(item))?),
            Shape::Struct(fields) => {
                self.expect(b'{')?;
                let fields = self.data_fields(fields)?;
                self.expect(b'}')?;
                Data::Struct(fields)
            }
            Shape::Enum(variants) => self.variant(variants)?,
        })
    }

    fn unsigned_bits(&mut self) -> Parsed<i128> {
        let at = self.at;
        let number = match self.literal()? {
            Literal::Small(number) => u128::try_from(number).ok(),
            Literal::Wide(number) => u128::try_from(number).ok(),
        };
        number.map_or_else(|| self.fail_token(at, "is out of range here"), |number| Ok(number.cast_signed()))
    }

    /// Reads a float as Rust writes it, or its bits in hexadecimal.
    fn host_float(&mut self, width: u32) -> Parsed<u64> {
        let mut end = self.run_end(self.at, ByteClass::NAME);
        if self.byte(end) == b'+' {
            end = self.run_end(end + 1, ByteClass::NAME);
        }
        let word = String::from_utf8_lossy(&self.text[self.at..end]);
        let bits = match (word.strip_prefix("0x"), width) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
            (None, 32) => word.parse().ok().map(|number: f32| number.to_bits().into()),
            (None, 64) => word.parse().ok().map(f64::to_bits),
            _ => None,
        };
        let Some(bits) = bits else { return self.expected("a floating-point number") };
        self.advance_to(end);
        Ok(bits)
    }

    /// Reads `[function(...), return(...), 0(...)]`.
    fn attr_slots(&mut self) -> Parsed<AttrListId> {
        let slots: Vec<_> = self.list(b"[]", |parser| {
            let slot = match parser.peek() {
                b'0'..=b'9' => AttrSlot::Param(parser.number::<u16>()?.into()),
                _ => [AttrSlot::Function, AttrSlot::Return][parser.name_among(["function", "return"].into_iter())?],
            };
            Ok((slot, parser.in_parentheses(|parser| parser.attr_set())?))
        })?;
        Ok(self.module.intern_attr_list(slots))
    }
}
