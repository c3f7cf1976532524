//! Function bodies.

use std::any::Any;

use super::names::Key;
use super::{Parsed, Parser, keep_last_of_each};
use crate::format::text::spelling::ByteClass;
use crate::inst::{Call, Inst, Opcode, TailKind};
use crate::ir::body::Row;
use crate::ir::{BlockId, DebugAssignment, DebugRecord, InstId, Item, MdId, Position, RecordId, RecordKind, TypeId};
use crate::storage::order::Slot;
use crate::traits::OpCode;

/// What the parser read of an instruction before its fields.
#[derive(Debug)]
pub struct InstHead {
    block: BlockId,
    /// The offsets of the instruction and of its mnemonic.
    start: usize,
    mnemonic: usize,
    key: Option<Key>,
    tail: Option<TailKind>,
}

impl Parser<'_> {
    /// Reads from `{` to `}`.
    pub(super) fn function_body(&mut self) -> Parsed<()> {
        self.expect(b'{')?;
        self.enter_body()?;
        loop {
            let at = self.at;
            let label = self.label()?;
            let block = self.define_block(at, label)?;
            while !self.block_item(block)? {}
            while self.eat_word("uselistorder") {
                self.use_list_order()?;
            }
            if self.eat(b'}') {
                return self.leave_body();
            }
        }
    }

    /// The offset of the colon, if a label comes next.
    pub(super) fn label_end(&self) -> Option<usize> {
        let end = if self.peek() == b'"' { self.string_end(self.at)? } else { self.run_end(self.at, ByteClass::NAME) };
        (end > self.at && self.byte(end) == b':').then_some(end)
    }

    /// Reads `name:`, if it is there.
    fn label(&mut self) -> Parsed<Option<Key>> {
        let Some(end) = self.label_end() else { return Ok(None) };
        let key = match &self.text[self.at..end] {
            [b'"', ..] => Key::Named(self.string_symbol()?),
            digits if ByteClass::DIGIT.has_all(digits) => Key::Numbered(self.number()?),
            _ => Key::Named(self.word_symbol(self.at, end)),
        };
        self.advance_to(end + 1);
        Ok(Some(key))
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    #[inline]
    fn block_item(&mut self, block: BlockId) -> Parsed<bool> {
        let start = self.at;
        let key = match self.peek() {
            b'#' => return self.debug_record(block).map(|()| false),
            b'%' => {
                let key = self.sigil_key()?;
                self.expect(b'=')?;
                Some(key)
            }
            _ => None,
        };
        let at = self.at;
        let (opcode, tail) = match self.keyword(Opcode::from_mnemonic) {
            Some(opcode) => (opcode, None),
            None => self.other_mnemonic()?,
        };
        let info = opcode.info();
        let id = (info.parse)(self, &InstHead { block, start, key, mnemonic: at, tail })?;
        if self.groups.any_named()
            && let Some(call) = self.body.inst(id).call_site()
        {
            self.groups.assign(self.function.global(), Some(id), call.attrs);
        }
        if self.peek() == b',' {
            self.inst_attachments(id)?;
        }
        Ok(info.class == crate::inst::Class::Terminator)
    }

    /// Monomorphised for each instruction, so that it needs no branch on the opcode.
    #[inline(always)]
    pub(crate) fn add_inst<T: OpCode>(&mut self, head: &InstHead, mut inst: T) -> Parsed<InstId> {
        if let Some(call) = (&mut inst as &mut dyn Any).downcast_mut::<Call>() {
            call.tail = head.tail;
        }
        let ty = inst.result_type(self.function_so_far());
        let ty = self.intern_result_type(head.mnemonic, T::OPCODE, ty)?;
        let reserved = match (ty, head.key) {
            (TypeId::VOID, None) => None,
            (TypeId::VOID, Some(_)) => return self.fail_token(head.start, "names an instruction that has no result"),
            _ => self.define_result(head.start, head.key, ty)?,
        };
        Ok(match reserved {
            Some(slot) => self.resolve_forward_ref(head.block, slot, inst.into()),
            None => self.body.append_inst(head.block, ty, inst),
        })
    }

    #[inline(never)]
    fn resolve_forward_ref(&mut self, block: BlockId, slot: Slot, inst: Inst) -> InstId {
        self.body.set_row(slot, Row::Inst(inst));
        self.body.link_row(slot, self.body.resolve(Position::End(block)));
        InstId::new(slot.index())
    }

    /// Reads `tail call`, `musttail call` or `notail call`, or the mnemonic of a custom instruction.
    fn other_mnemonic(&mut self) -> Parsed<(Opcode, Option<TailKind>)> {
        if let Some(tail) = self.keyword(TailKind::from_keyword) {
            return self.expect_word("call").map(|()| (Opcode::Call, Some(tail)));
        }
        let word = self.peek_run(ByteClass::LABEL);
        if let Some(opcode) = self.module.inst_set.find(word) {
            self.advance_to(self.at + word.len());
            return Ok((opcode, None));
        }
        if self.label_end().is_some() || self.peek() == b'}' {
            self.expected("an instruction (a block must end with a terminator, such as `br` or `ret`)")
        } else if self.peek().is_ascii_alphabetic() {
            self.met_unknown_word = true;
            self.fail_token(
                self.at,
                "is no instruction of LLVM; to read instructions of your own, use `Module::parse_with`",
            )
        } else {
            self.expected("an instruction")
        }
    }

    fn inst_attachments(&mut self, inst: InstId) -> Parsed<()> {
        while self.eat(b',') {
            if self.eat_word("!dbg") {
                let location = self.node()?;
                self.body.set_location(inst.into(), Some(location));
            } else if self.peek() == b'!' {
                self.attachment()?;
            } else {
                return self.expected("metadata, such as `!dbg !0`");
            }
        }
        if self.attachments.len() > 1 {
            keep_last_of_each(&mut self.attachments, |attachment| attachment.kind.index());
        }
        if !self.attachments.is_empty() {
            let attachments = self.take_attachments();
            self.body.set_attachments(inst, attachments);
        }
        Ok(())
    }

    fn debug_record(&mut self, block: BlockId) -> Parsed<()> {
        let at = self.at;
        self.at += 1;
        let word = self.peek_run(ByteClass::WORD);
        self.advance_to(self.at + word.len());
        let kind = RecordKind::from_keyword(word);
        if kind.is_none() && !matches!(word, b"dbg_label" | b"dbg_assign") {
            self.at = at;
            return self.expected("an instruction or a debug record");
        }
        self.expect(b'(')?;
        let record = if word == b"dbg_label" {
            DebugRecord::Label(self.node()?)
        } else {
            let value = self.md_operand()?;
            let variable = self.next_node()?;
            let expression = self.next_node()?;
            match kind {
                Some(kind) => DebugRecord::Variable { kind, value, variable, expression },
                None => {
                    let id = self.next_node()?;
                    self.expect(b',')?;
                    let address = self.md_operand()?;
                    let address_expression = self.next_node()?;
                    DebugRecord::Assign(Box::new(DebugAssignment {
                        value,
                        variable,
                        expression,
                        id,
                        address,
                        address_expression,
                    }))
                }
            }
        };
        let location = self.next_node()?;
        self.expect(b')')?;
        let slot = self.body.append_row(block, TypeId::VOID, Row::Record(record));
        self.body.set_location(Item::Record(RecordId::new(slot.index())), Some(location));
        Ok(())
    }

    fn next_node(&mut self) -> Parsed<MdId> {
        self.expect(b',')?;
        self.node()
    }

    /// Reads and drops what follows `uselistorder` in a function.
    fn use_list_order(&mut self) -> Parsed<()> {
        if self.eat_word("label") {
            self.block()?;
        } else {
            self.typed_value()?;
        }
        self.use_list_indices()
    }

    pub(super) fn use_list_indices(&mut self) -> Parsed<()> {
        self.expect(b',')?;
        self.list(b"{}", |parser| parser.number::<u32>().map(drop))
    }
}
