//! The syntax that `call`, `invoke` and `callbr` have in common.

use super::types::Composite;
use super::{Parsed, Parser};
use crate::format::text::spelling::ByteClass;
use crate::inst::{Bundle, Call};
use crate::ir::{AttrSetId, CallingConv, Type, TypeId};
use crate::spec::calling_conv::{Convention, Spelling};
use crate::storage::list::{List, ThinList};

impl Parser<'_> {
    /// Reads from the calling convention to the bundles.
    pub(crate) fn call_site(&mut self) -> Parsed<Call> {
        let (calling_conv, result_attrs, space) = match self.common_type() {
            Some(_) => (CallingConv::C, AttrSetId::EMPTY, None),
            None => (self.calling_conv()?, self.attr_set()?, self.addr_space()?),
        };
        let type_at = self.at;
        let written_type = self.ty()?;
        let pointer = self.module.ptr_type(space.unwrap_or(self.program_space));
        let callee = if self.eat_word("asm") { self.inline_asm(TypeId::PTR)? } else { self.value(pointer)? };

        let (mut args, types_start) = (List::new(), self.types.len());
        self.types.push(written_type);
        self.attr_sets.extend([AttrSetId::EMPTY, result_attrs]);
        // The `...` in the arguments of a `musttail` call only repeats that its caller is variadic.
        self.parameter_list(|parser| {
            let ty = parser.ty()?;
            let attrs = parser.attr_set()?;
            args.push(parser.value(ty)?);
            parser.types.push(ty);
            parser.attr_sets.push(attrs);
            Ok(())
        })?;
        let function_type = if let Type::Function(_) = self.module.ty(written_type) {
            self.types.truncate(types_start);
            written_type
        } else {
            self.check_return_type(type_at, written_type)?;
            self.composite(types_start, Composite::Function)
        };

        while !self.at_next_instruction() && self.attribute_or_group()? {}
        self.attr_sets[0] = self.take_attr_set();
        let attrs = self.take_attr_list();
        let bundles = if self.peek() == b'[' { self.list(b"[]", Self::bundle)? } else { ThinList::new() };
        Ok(Call { calling_conv, attrs, bundles, ..Call::new(function_type, callee, args) })
    }

    fn bundle(&mut self) -> Parsed<Bundle> {
        Ok(Bundle { tag: self.string_symbol()?, operands: self.list(b"()", Self::typed_value)? })
    }

    /// Reads a calling convention, if one is there.
    pub(super) fn calling_conv(&mut self) -> Parsed<CallingConv> {
        let (at, word) = (self.at, self.peek_run(ByteClass::WORD));
        let number = match word {
            [b'c', b'c', digits @ ..] if ByteClass::DIGIT.has_all(digits) => {
                self.advance_to(at + 2);
                self.number()?
            }
            b"riscv_vls_cc" => {
                self.advance_to(at + word.len());
                let vector_bits: u32 = if self.peek() == b'(' { self.in_parentheses(Self::number)? } else { 128 };
                let Some(row) = Convention::all().iter().find(|row| row.spelling == Spelling::VectorBits(vector_bits))
                else {
                    return self.fail_token(at, "takes a power of two from 32 to 65536");
                };
                row.number
            }
            // Every keyword of a convention has one of these forms, so other words skip the table.
            _ if word.ends_with(b"cc") || word.contains(&b'_') => {
                self.keyword(Convention::from_keyword).map_or(0, |row| row.number)
            }
            _ => 0,
        };
        Ok(CallingConv(number))
    }
}
