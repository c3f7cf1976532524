//! Operands, and the other pieces of syntax that several instructions use.

use super::{Parsed, Parser};
use crate::ir::body::Row;
use crate::ir::{Align, MdOperandId, Symbol, TypeId, Value};
use crate::traits::{Data, Field, Shape, Successor};

impl Parser<'_> {
    /// Reads an operand of type `ty`.
    pub(crate) fn value(&mut self, ty: TypeId) -> Parsed<Value> {
        match (self.peek(), ty) {
            (_, TypeId::METADATA) => self.metadata_value(),
            (b'%', _) => self.local_value(ty),
            _ => self.constant(ty),
        }
    }

    #[inline(never)]
    fn metadata_value(&mut self) -> Parsed<Value> {
        let operand = self.md_operand()?;
        let slot = self.body.reserve_row(TypeId::METADATA);
        self.body.set_row(slot, Row::Operand(operand));
        Ok(MdOperandId::new(slot.index()).into())
    }

    /// Reads a type and an operand of it.
    pub(crate) fn typed_value(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Reads `, type value`.
    #[inline]
    pub(crate) fn next_value(&mut self) -> Parsed<Value> {
        self.expect(b',')?;
        self.typed_value()
    }

    /// Reads `label %name`.
    #[inline]
    pub(crate) fn successor(&mut self) -> Parsed<Successor> {
        self.expect_word("label")?;
        self.block().map(Successor)
    }

    /// Reads a comma, unless it is the one before the instruction's metadata.
    #[inline(always)]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        let comma = self.at;
        let more = self.eat(b',') && self.peek() != b'!';
        if !more {
            self.at = comma;
        }
        more
    }

    /// Reads `, align N`, if it is there.
    #[inline]
    pub(crate) fn trailing_align(&mut self) -> Parsed<Option<Align>> {
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.alignment().map(Some)
    }

    /// Reads `syncscope("name")`, if it is there.
    pub(crate) fn sync_scope(&mut self) -> Parsed<Option<Symbol>> {
        if self.eat_word("syncscope") { self.in_parentheses(Self::string_symbol).map(Some) } else { Ok(None) }
    }

    /// Reads any of the keywords of a set of flags, in any order.
    #[inline(always)]
    pub(crate) fn flags<T: Field>(&mut self) -> T {
        let Shape::Flags(keywords) = T::SHAPE else { unreachable!("only sets of flags are asked for") };
        T::from_data(Data::Int(self.flag_bits(keywords).into())).expect("a set holds any of its keywords")
    }

    #[inline(always)]
    pub(super) fn flag_bits(&mut self, keywords: &[(&str, u32)]) -> u32 {
        let mut bits = 0;
        while !self.at_next_instruction()
            && let Some((_, flag)) = keywords.iter().find(|(keyword, _)| self.eat_word(keyword))
        {
            bits |= flag;
        }
        bits
    }

    /// Reads one of the keywords of an enum.
    #[inline]
    pub(crate) fn enum_keyword<T: Field>(&mut self) -> Parsed<T> {
        self.field("")
    }
}
