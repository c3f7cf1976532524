//! Metadata: nodes, attachments, and the operands of calls and debug records.

use hashbrown::HashMap;

use super::lex::unescape;
use super::names::{ForwardRef, Key};
use super::number::Literal;
use super::recent::packed;
use super::{Parsed, Parser};
use crate::format::text::spelling::ByteClass;
use crate::ir::{
    Attachment, AttachmentsId, MdField, MdId, MdKey, MdKind, MdOperand, MdStorage, MdValue, Module, Symbol, TypeId,
};
use crate::spec::debug_info::{FieldSpec, FieldType, NodeSpec};

/// The `DIExpression`s read so far. The text has them inline at each use, and equal ones get one node.
#[derive(Default)]
pub(super) struct Expressions<'a> {
    by_text: HashMap<&'a [u8], MdId>,
    by_fields: HashMap<Vec<MdField>, MdId>,
}

impl Expressions<'_> {
    pub fn node_for(&mut self, module: &mut Module, fields: Vec<MdField>) -> MdId {
        *self.by_fields.entry(fields).or_insert_with_key(|fields| {
            let node = module.reserve_node();
            module.set_node(node, MdKind::Expression, MdStorage::Uniqued, fields);
            node
        })
    }

    pub fn nodes(&self) -> impl Iterator<Item = MdId> {
        self.by_fields.values().copied()
    }
}

impl Parser<'_> {
    /// Reads `!N`, if it is there.
    #[inline(always)]
    fn node_number(&mut self) -> Option<u32> {
        let (number, end) = self.short_digits(self.at + 1).filter(|_| self.peek() == b'!')?;
        let number = u32::try_from(number).ok()?;
        self.advance_to(end);
        Some(number)
    }

    #[inline(always)]
    fn numbered_node(&mut self, at: usize, number: u32) -> MdId {
        self.names.nodes.get(Key::Numbered(number)).unwrap_or_else(|| {
            let node = self.module.reserve_node();
            self.names.nodes.set(Key::Numbered(number), node);
            self.expect_definition(at, ForwardRef::Node(node));
            node
        })
    }

    /// Reads a node: `!N`, or its contents inline.
    #[inline(always)]
    pub(super) fn node(&mut self) -> Parsed<MdId> {
        let at = self.at;
        match self.node_number() {
            Some(number) => Ok(self.numbered_node(at, number)),
            None => self.inline_node(),
        }
    }

    fn inline_node(&mut self) -> Parsed<MdId> {
        if self.looking_at("!DIExpression(") {
            return self.inline_expression();
        }
        let at = self.at;
        if self.eat(b'!') && self.peek().is_ascii_digit() {
            return self.number().map(|number| self.numbered_node(at, number));
        }
        self.at = at;
        let node = self.module.reserve_node();
        self.fill_node(node, MdStorage::Uniqued).map(|()| node)
    }

    fn inline_expression(&mut self) -> Parsed<MdId> {
        let rest = &self.text[self.at..];
        let text = &rest[..memchr::memchr(b')', rest).map_or(0, |close| close + 1)];
        if let Some(&node) = self.expressions.by_text.get(text) {
            self.advance_to(self.at + text.len());
            return Ok(node);
        }
        let start = self.fields.len();
        self.node_contents()?;
        let node = self.expressions.node_for(self.module, self.fields.drain(start..).collect());
        // With a comment in the expression, the first `)` need not be the closing one.
        if memchr::memchr2(b';', b'/', text).is_none() {
            self.expressions.by_text.insert(text, node);
        }
        Ok(node)
    }

    fn fill_node(&mut self, node: MdId, storage: MdStorage) -> Parsed<()> {
        let start = self.fields.len();
        let kind = self.nested(Self::node_contents)?;
        self.module.set_node(node, kind, storage, &self.fields[start..]);
        self.fields.truncate(start);
        Ok(())
    }

    /// Reads `!{...}` or `!Kind(...)`, with the fields onto the stack.
    fn node_contents(&mut self) -> Parsed<MdKind> {
        let at = self.at;
        if !self.eat(b'!') {
            return self.expected("a metadata node");
        }
        if self.eat(b'{') {
            return self.list_until(b'}', |parser| parser.tuple_operand(None)).map(|()| MdKind::Tuple);
        }
        let Some(kind) = self.key(|word| MdKind::from_keyword(word).filter(|&kind| kind != MdKind::Tuple)) else {
            self.at = at;
            return self.expected("a metadata node");
        };
        self.expect(b'(')?;
        let (spec, mut seen) = (NodeSpec::of(kind), 0);
        self.list_until(b')', |parser| {
            if kind == MdKind::Expression {
                return parser.word_or_number().map(|value| parser.fields.push(value.into()));
            }
            let at = parser.at;
            let Some((field, bit)) = parser.key(|word| spec.field(MdKey::from_keyword(word)?)) else {
                return parser.unknown_field(kind);
            };
            if seen & bit != 0 {
                return parser.fail_token(at, "is given twice");
            }
            seen |= bit;
            parser.expect(b':')?;
            parser.keyed_field(field)
        })?;
        Ok(kind)
    }

    #[cold]
    fn unknown_field(&mut self, kind: MdKind) -> Parsed<()> {
        match self.peek_run(ByteClass::WORD) {
            [] => self.expected("the name of a field"),
            word => {
                let word = String::from_utf8_lossy(word);
                self.met_unknown_word = true;
                self.fail(format_args!("`{word:.200}` is not the name of a field of a `{kind}`"))
            }
        }
    }

    fn tuple_operand(&mut self, key: Option<MdKey>) -> Parsed<()> {
        let value = self.metadata_or_null()?;
        self.fields.push(MdField { key, value });
        Ok(())
    }

    #[inline(always)]
    fn metadata_or_null(&mut self) -> Parsed<MdValue> {
        if self.peek() != b'!' {
            return if self.eat_word("null") {
                Ok(MdValue::Null)
            } else {
                self.typed_constant().map(MdValue::Constant)
            };
        }
        if self.eat_string_mark() { self.string_symbol().map(MdValue::String) } else { self.node().map(MdValue::Node) }
    }

    /// Reads the `!` of `!"text"`.
    #[inline(always)]
    fn eat_string_mark(&mut self) -> bool {
        let mark = self.at;
        let found = !self.byte(mark + 1).is_ascii_digit() && self.eat(b'!') && self.peek() == b'"';
        if !found {
            self.at = mark;
        }
        found
    }

    #[inline(always)]
    fn keyed_field(&mut self, &FieldSpec { key, ref ty, .. }: &FieldSpec) -> Parsed<()> {
        let value = match self.peek() {
            b'0'..=b'9' | b'A'..=b'Z' | b'-' => loop {
                let value = self.word_or_number()?;
                if !matches!(ty, FieldType::Flags(_)) || !self.eat(b'|') {
                    break value;
                }
                self.fields.push(MdField::keyed(key, value));
            },
            _ if matches!(ty, FieldType::Text) => MdValue::String(self.string_symbol()?),
            b'!' => self.metadata_or_null()?,
            b'{' if matches!(ty, FieldType::Operands) => {
                self.expect(b'{')?;
                return self.list_until(b'}', |parser| parser.tuple_operand(Some(key)));
            }
            _ if self.eat_word("true") => MdValue::Bool(true),
            _ if self.eat_word("false") => MdValue::Bool(false),
            _ if self.at_hex_integer() => self.word_or_number()?,
            _ => self.metadata_or_null()?,
        };
        self.fields.push(MdField::keyed(key, value));
        Ok(())
    }

    #[inline(always)]
    fn word_or_number(&mut self) -> Parsed<MdValue> {
        match self.short_integer() {
            Some(number) => Ok(MdValue::Int(number.into())),
            None => self.word_or_long_number(),
        }
    }

    fn word_or_long_number(&mut self) -> Parsed<MdValue> {
        if self.peek().is_ascii_uppercase() {
            let (start, end) = (self.at, self.run_end(self.at, ByteClass::WORD));
            self.advance_to(end);
            return Ok(MdValue::Keyword(self.word_symbol(start, end)));
        }
        Ok(match self.literal()? {
            Literal::Small(number) => MdValue::Int(number),
            Literal::Wide(number) => MdValue::WideInt(self.module.intern_symbol(number.to_string())),
        })
    }

    /// Reads `!N = ...` or `!name = ...`.
    pub(super) fn metadata_definition(&mut self) -> Parsed<()> {
        let at = self.at;
        let Some(number) = self.node_number() else {
            let name = self.metadata_name()?;
            self.expect(b'=')?;
            self.expect(b'!')?;
            let nodes: Vec<MdId> = self.list(b"{}", |parser| parser.node())?;
            let name = self.module.symbol(name).to_vec();
            self.module.named_metadata_mut(name).extend(nodes);
            return Ok(());
        };
        let node = self.names.nodes.get(Key::Numbered(number)).unwrap_or_else(|| self.module.reserve_node());
        if self.module.nodes.number(node).is_some() {
            return self.fail_token(at, "is defined twice");
        }
        self.names.nodes.set(Key::Numbered(number), node);
        self.module.nodes.set_number(node, number);
        self.expect(b'=')?;
        let storage = if self.eat_word("distinct") { MdStorage::Distinct } else { MdStorage::Uniqued };
        self.fill_node(node, storage)
    }

    /// Reads `!name`, which has escapes but no quotes.
    #[inline]
    fn metadata_name(&mut self) -> Parsed<Symbol> {
        let start = self.at + 1;
        let mut end = self.run_end(start, ByteClass::NAME);
        let has_escapes = self.byte(end) == b'\\';
        while self.byte(end) == b'\\' {
            end = self.run_end(end + 1, ByteClass::NAME);
        }
        if self.peek() != b'!' || end == start || self.byte(start).is_ascii_digit() {
            return self.expected("a metadata name, or a number under 4294967296");
        }
        self.advance_to(end);
        Ok(if has_escapes {
            self.module.intern_symbol(unescape(&self.text[start..end]))
        } else {
            self.word_symbol(start, end)
        })
    }

    /// Reads `!kind !node` onto the stack.
    pub(super) fn attachment(&mut self) -> Parsed<()> {
        let attachment = Attachment { kind: self.metadata_name()?, node: self.node()? };
        self.attachments.push(attachment);
        Ok(())
    }

    /// Interns the attachments on the stack as a list, and empties the stack.
    #[inline]
    pub(super) fn take_attachments(&mut self) -> AttachmentsId {
        let code = |found: &Attachment| Some((found.kind.index() as u64 + 1) << 32 | found.node.index() as u64);
        let key = packed(&self.attachments, 64, code);
        let list = self.recent.attachments.get_or(key, || self.module.intern_attachments(&self.attachments));
        self.attachments.clear();
        list
    }

    /// Reads what follows `metadata` in a call, or the value of a debug record.
    pub(super) fn md_operand(&mut self) -> Parsed<MdOperand> {
        if self.peek() != b'!' {
            return self.wrapped_value().map(MdOperand::Value);
        }
        if self.eat_string_mark() {
            return self.string_symbol().map(MdOperand::String);
        }
        if self.eat_word("!DIArgList") {
            return self.list(b"()", Self::wrapped_value).map(MdOperand::ArgList);
        }
        self.node().map(MdOperand::Node)
    }

    fn wrapped_value(&mut self) -> Parsed<crate::ir::Value> {
        let at = self.at;
        match self.ty()? {
            TypeId::METADATA => self.fail_at(at, "metadata cannot wrap a value of type `metadata`"),
            ty => self.value(ty),
        }
    }
}
