//! Printing fields by their `Shape`: the placeholders of a `syntax` format, and the default form of an instruction.

use super::Printer;
use super::attribute::keywords_of;
use crate::format::text::given_type;
use crate::format::text::spelling::{ByteClass, is_positional};
use crate::inst::CallBase;
use crate::ir::{AttrListId, AttrSlot};
use crate::traits::{Data, Field, OpCode, Shape, Successor};

impl Printer<'_> {
    /// Writes the placeholder `{name}`, after a space if `spaced`.
    #[inline(always)]
    pub fn field<T: Field>(&mut self, spaced: bool, name: &str, field: &T) {
        self.format_data(spaced, name, &T::SHAPE, &field.to_data());
    }

    /// Writes the placeholder `{name:source}`, after a space if `spaced`.
    #[inline]
    pub fn untyped_field(&mut self, spaced: bool, field: &impl Field, source: &impl Field) {
        let Data::Value(value) = field.to_data() else { unreachable!("the derive checks the shape") };
        self.put_if(spaced, " ");
        self.value_of_type(value, given_type(source, |source| self.type_of(source)));
    }

    /// Writes a keyword or punctuation of a format.
    #[inline(always)]
    pub fn literal_text(&mut self, text: &str) {
        self.put(text);
    }

    /// Writes all the fields of an instruction that has no format.
    pub fn default_form<T: OpCode>(&mut self, inst: &T) {
        self.put_if(!T::INFO.fields.is_empty(), " ");
        self.data_fields(T::INFO.fields, &inst.fields_to_data());
    }

    /// In a format, a bool and flags are bare keywords that may be absent. All else has its default form.
    #[inline(always)]
    pub(super) fn format_data(&mut self, spaced: bool, name: &str, shape: &Shape, data: &Data) {
        match (shape, data) {
            (Shape::Bool, Data::Bool(false)) => return,
            (Shape::Bool, Data::Bool(true)) => return self.word(name),
            (Shape::Flags(keywords), Data::Int(bits)) => return self.flag_keywords(keywords, *bits as u32),
            _ => self.put_if(spaced, " "),
        }
        match data {
            Data::Value(value) => self.typed_value(*value),
            Data::Type(ty) => self.ty(*ty),
            _ => self.data(shape, data),
        }
    }

    fn data_fields(&mut self, shapes: &[(&str, Shape)], fields: &[Data]) {
        self.list(shapes.iter().zip(fields), |printer, ((name, shape), data)| {
            if !is_positional(name, shape) {
                printer.data_name(name);
                printer.put(" = ");
            }
            printer.data(shape, data);
        });
    }

    /// Writes the name of a field, a variant or a flag, in quotes if it is no word.
    fn data_name(&mut self, name: &str) {
        let is_word =
            name.starts_with(|first: char| !first.is_ascii_digit()) && ByteClass::NAME.has_all(name.as_bytes());
        if is_word { self.put(name) } else { self.string(name.as_bytes()) }
    }

    pub(super) fn data(&mut self, shape: &Shape, data: &Data) {
        match (*shape, data) {
            (_, Data::Value(value)) => self.typed_value(*value),
            (_, Data::Block(block)) => self.successor(Successor(*block)),
            (_, Data::Type(ty)) => self.ty(*ty),
            (_, Data::Attrs(list)) => self.attr_slots(*list),
            (_, Data::Node(node)) => self.node(*node),
            (_, Data::Symbol(symbol)) => self.string_symbol(*symbol),
            (_, Data::Bytes(bytes)) => self.string(bytes),
            (_, Data::Bool(truth)) => self.put(if *truth { "true" } else { "false" }),
            (Shape::Unsigned(_), Data::Int(bits)) => self.number(bits.cast_unsigned()),
            (Shape::Float(width), Data::Int(bits)) => self.host_float(width, *bits as u64),
            (Shape::Flags(keywords), Data::Int(bits)) => self.flag_list(keywords, *bits),
            (_, Data::Int(number)) => self.number(*number),
            (_, Data::Option(None)) => self.put("none"),
            (Shape::Option(shape), Data::Option(Some(item))) => {
                self.put("some");
                self.in_parentheses(|printer| printer.data(shape, item));
            }
            (Shape::List(shape), Data::List(items)) => {
                self.put("[");
                self.list(items, |printer, item| printer.data(shape, item));
                self.put("]");
            }
            (Shape::Call, _) if let Some(call) = CallBase::from_data(data.clone()) => {
                // `call_site` writes a leading space, which is removed.
                let start = self.out.len();
                self.call_site(call.site(), false);
                self.out.remove(start);
            }
            (Shape::Struct(shapes), Data::Struct(fields)) => {
                self.put_if(!fields.is_empty(), "{ ");
                self.data_fields(shapes, fields);
                self.put(if fields.is_empty() { "{}" } else { " }" });
            }
            (Shape::Enum(variants), Data::Variant(index, fields)) if *index < variants.len() => {
                let (name, shapes) = variants[*index];
                self.data_name(name);
                if !shapes.is_empty() {
                    self.in_parentheses(|printer| printer.data_fields(shapes, fields));
                }
            }
            _ => self.put("<not of its shape>"),
        }
    }

    /// Writes `[name, name]`, and last the bits that have no name, as a number.
    fn flag_list(&mut self, keywords: &[(&'static str, u32)], bits: i128) {
        let names: Vec<_> = keywords_of(keywords, bits as u32).collect();
        let named = keywords.iter().filter(|(name, _)| names.contains(name)).fold(0, |named, (_, flag)| named | flag);
        let rest = bits & !i128::from(named);
        self.put("[");
        self.list(&names, |printer, name| printer.data_name(name));
        if rest != 0 {
            self.put_if(!names.is_empty(), ", ");
            self.number(rest);
        }
        self.put("]");
    }

    /// Rust's shortest digits give the same bits back, except for a NaN.
    fn host_float(&mut self, width: u32, bits: u64) {
        match (width, f32::from_bits(bits as u32), f64::from_bits(bits)) {
            (32, number, _) if !number.is_nan() => self.display(format_args!("{number:?}")),
            (64, _, number) if !number.is_nan() => self.display(format_args!("{number:?}")),
            _ => self.display(format_args!("0x{bits:X}")),
        }
    }

    /// Writes `[function(...), return(...), 0(...)]`.
    fn attr_slots(&mut self, list: AttrListId) {
        if list.index() >= self.module.attr_lists.len() {
            return self.put("<unknown>");
        }
        self.put("[");
        self.list(self.module.attr_slots(list), |printer, (slot, set)| {
            match slot {
                AttrSlot::Function => printer.put("function"),
                AttrSlot::Return => printer.put("return"),
                AttrSlot::Param(index) => printer.number(index),
            }
            // The space before the first attribute becomes the parenthesis.
            let open = printer.out.len();
            printer.attr_set(set);
            printer.out[open] = b'(';
            printer.put(")");
        });
        self.put("]");
    }
}
