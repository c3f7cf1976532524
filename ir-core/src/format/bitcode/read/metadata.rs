//! Metadata, which is numbered in one run: the module's, then that of the function that is being read.

use hashbrown::HashMap;

use super::Reader;
use super::debug_nodes::DebugNodes;
use super::fields::{Fields, narrow, owned_text, undefined};
use crate::format::bitcode::codes::metadata as code;
use crate::format::bitcode::error::{Read, fail, require, unknown};
use crate::format::bitcode::stream::read::{Bits, Record, Span};
use crate::ir::{
    Attachment, AttachmentsId, MdField, MdId, MdKind, MdOperand, MdStorage, MdValue, Symbol, TypeId, Value,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::debug_info::NodeSpec;
use crate::storage::list::ThinList;

#[derive(Clone, Default)]
pub struct Metadata {
    /// By their numbers. From `count` on are those that were used before their records.
    entries: Vec<Entry>,
    count: usize,
    /// No record of the block that is being read has this number, or a higher one.
    limit: usize,
    /// Whether something that was taken for a node, before its record, was none.
    guessed_wrong: bool,
    locals: Vec<Local>,
    /// The lengths of `entries` and `locals` with nothing of a function in them, once a function was read.
    module_part: Option<(usize, usize)>,
    kinds: HashMap<u64, Symbol>,
    /// That of the named metadata that comes next.
    name: Vec<u8>,
    attachments: Vec<Attachment>,
    pub fields: Vec<MdField>,
    pub debug: DebugNodes,
}

#[derive(Clone, Copy)]
enum Entry {
    Unused,
    Node(MdId),
    String(Symbol),
    Constant(Value),
    /// Its place in `locals`.
    Local(u32),
}

/// What only an instruction or a debug record can hold. It is looked up there, so that results get their ids in order.
#[derive(Clone)]
enum Local {
    Value(TypeId, u64),
    ArgList(ThinList<u64>),
}

impl Metadata {
    /// Forgets the metadata of the last function.
    pub fn enter_function(&mut self) {
        let (entries, locals) = *self.module_part.get_or_insert((self.count, self.locals.len()));
        self.entries.truncate(entries);
        self.locals.truncate(locals);
        (self.count, self.limit) = (entries, entries);
        self.debug.enter_function();
    }
}

impl<'a> Reader<'a> {
    pub(super) fn metadata_kind(&mut self, record: &Record<'a>) -> Read<()> {
        if record.code != code::KIND {
            return unknown("record", record.code);
        }
        let fields = &mut Fields(&record.operands);
        let (number, name) = (fields.next()?, self.symbol(fields.rest())?);
        require(self.metadata.kinds.insert(number, name).is_none(), "two kinds of metadata have one number")
    }

    /// What a later record defines is nearly always a node, and so gets an id as one. In a file where it is not, the
    /// nodes are read again.
    pub(super) fn metadata_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        let first = self.metadata.count;
        (self.metadata.limit, self.metadata.guessed_wrong) = (first + span.max_records(), false);
        self.records(span, record, Self::metadata_record)?;
        if self.metadata.entries.len() > self.metadata.count {
            return undefined("metadata", self.metadata.entries.len() as u64 - 1);
        }
        if self.metadata.guessed_wrong {
            self.metadata.count = first;
            self.records(span, record, |reader, record| match record.code {
                code::NAMED | code::GLOBAL_ATTACHMENT => Ok(()),
                _ => reader.metadata_record(record),
            })?;
        }
        self.metadata.limit = self.metadata.count;
        Ok(())
    }

    fn metadata_record(&mut self, record: &Record<'a>) -> Read<()> {
        const TUPLE: u32 = NodeSpec::of(MdKind::Tuple).record.code;
        let fields = &mut Fields(&record.operands);
        match record.code {
            code::STRINGS => self.strings(fields, record.blob)?,
            code::VALUE => {
                let (ty, number) = (self.ty(fields)?, fields.next()?);
                match self.values.get(narrow::<usize>(number)?) {
                    Some(&Some(value)) if value.is_constant() => self.define(Entry::Constant(value)),
                    _ => self.define_local(Local::Value(ty, number)),
                }
            }
            code::ARG_LIST => self.define_local(Local::ArgList(fields.rest().iter().copied().collect())),
            code::NAME => self.metadata.name = owned_text(fields.rest())?,
            code::NAMED if self.first_part.is_some() => return Ok(()),
            code::NAMED => {
                let nodes: Vec<_> =
                    fields.rest().iter().map(|&number| self.node_numbered(number)).collect::<Read<_>>()?;
                self.module.named_metadata_mut(std::mem::take(&mut self.metadata.name)).extend(nodes);
            }
            code::GLOBAL_ATTACHMENT => {
                let number = fields.next()?;
                let global = self.constant_numbered(number)?.as_global();
                let global = global.map_or_else(|| undefined("global", number), Ok)?;
                if self.first_part.as_ref().is_some_and(|first| first.kept.contains(&global)) {
                    return Ok(());
                }
                require(
                    self.module.global(global).attachments() == AttachmentsId::EMPTY,
                    "a global has two lists of metadata",
                )?;
                let (attachments, _) = self.attachments(fields, false)?;
                self.module.set_global_attachments(global, attachments);
            }
            // They say where the nodes are.
            code::INDEX_OFFSET | code::INDEX => return Ok(()),
            TUPLE | code::DISTINCT_TUPLE => {
                let node = self.next_node()?;
                self.push_operands(None, fields.rest())?;
                self.fill_node(node, MdKind::Tuple, record.code == code::DISTINCT_TUPLE);
            }
            code => return self.debug_node(code, fields.0),
        }
        fields.end()
    }

    /// The blob has the lengths, and then from an offset on the strings.
    fn strings(&mut self, fields: &mut Fields<'_>, blob: &[u8]) -> Read<()> {
        let (count, offset) = (fields.next()?, narrow(fields.next()?)?);
        let malformed = "the strings of the metadata are malformed";
        let Some((lengths, mut rest)) = blob.split_at_checked(offset) else { return fail(malformed) };
        // No length takes less than half a byte.
        self.module.symbols.reserve(count.min(2 * lengths.len() as u64) as usize, rest.len());
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let text = rest.split_off(..narrow(lengths.vbr(6)?)?).filter(|_| !lengths.is_past_end());
            let text = self.module.intern_symbol(text.map_or_else(|| fail(malformed), Ok)?);
            self.define(Entry::String(text));
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, entry: Entry) {
        let Metadata { entries, count, guessed_wrong, .. } = &mut self.metadata;
        match entries.get_mut(*count) {
            Some(place) => *guessed_wrong |= matches!(std::mem::replace(place, entry), Entry::Node(_)),
            None => entries.push(entry),
        }
        *count += 1;
    }

    fn define_local(&mut self, local: Local) {
        self.define(Entry::Local(self.metadata.locals.len() as u32));
        self.metadata.locals.push(local);
    }

    /// The id of the node that the record which is being read defines.
    #[inline]
    pub(super) fn next_node(&mut self) -> Read<MdId> {
        let node = self.md_value(self.metadata.count as u64 + 1)?.as_node();
        self.metadata.count += 1;
        node.map_or_else(|| fail("a record defines metadata twice"), Ok)
    }

    /// Gives a node the fields that were pushed.
    #[inline]
    pub(super) fn fill_node(&mut self, node: MdId, kind: MdKind, is_distinct: bool) {
        let storage = if is_distinct { MdStorage::Distinct } else { MdStorage::Uniqued };
        self.module.set_node(node, kind, storage, &self.metadata.fields);
        self.metadata.fields.clear();
    }

    pub(super) fn push_operands(&mut self, key: Option<crate::ir::MdKey>, operands: &[u64]) -> Read<()> {
        for &operand in operands {
            let value = self.md_value(operand)?;
            self.metadata.fields.push(MdField { key, value });
        }
        Ok(())
    }

    /// What a node holds, by one more than its number, or 0 for `null`.
    #[inline(always)]
    pub(super) fn md_value(&mut self, operand: u64) -> Read<MdValue> {
        let Some(number) = operand.checked_sub(1) else { return Ok(MdValue::Null) };
        match self.entry(number) {
            Entry::Node(node) => Ok(MdValue::Node(node)),
            Entry::String(text) => Ok(MdValue::String(text)),
            Entry::Constant(value) => Ok(MdValue::Constant(value)),
            Entry::Local(_) => fail("a node holds a value that is no constant"),
            Entry::Unused => self.await_node(number).map(MdValue::Node),
        }
    }

    #[inline(always)]
    fn entry(&self, number: u64) -> Entry {
        usize::try_from(number)
            .ok()
            .and_then(|index| self.metadata.entries.get(index).copied())
            .unwrap_or(Entry::Unused)
    }

    fn await_node(&mut self, number: u64) -> Read<MdId> {
        if number >= self.metadata.limit as u64 {
            return undefined("metadata", number);
        }
        let (entries, node) = (&mut self.metadata.entries, self.module.reserve_node());
        entries.resize(entries.len().max(number as usize + 1), Entry::Unused);
        entries[number as usize] = Entry::Node(node);
        Ok(node)
    }

    /// A node whose record was read.
    #[inline]
    pub(super) fn node_numbered(&self, number: u64) -> Read<MdId> {
        match self.entry(number) {
            Entry::Node(node) if number < self.metadata.count as u64 => Ok(node),
            _ => undefined("node", number),
        }
    }

    /// Metadata as an operand of a call or of a debug record.
    pub(super) fn md_operand(&mut self, number: u64) -> Read<MdOperand> {
        Ok(match self.entry(number) {
            Entry::Node(node) => MdOperand::Node(node),
            Entry::String(text) => MdOperand::String(text),
            Entry::Local(place) if let Local::ArgList(list) = &self.metadata.locals[place as usize] => {
                self.limits.spend(list.len())?;
                MdOperand::ArgList(list.clone().iter().map(|&number| self.wrapped_value(number)).collect::<Read<_>>()?)
            }
            Entry::Constant(_) | Entry::Local(_) | Entry::Unused => MdOperand::Value(self.wrapped_value(number)?),
        })
    }

    fn wrapped_value(&mut self, number: u64) -> Read<Value> {
        match self.entry(number) {
            Entry::Constant(value) => Ok(value),
            Entry::Local(place) if let Local::Value(ty, number) = self.metadata.locals[place as usize] => {
                self.value_numbered(number, ty)
            }
            _ => undefined("metadata value", number),
        }
    }

    /// Reads pairs of a kind and a node. An instruction keeps its location apart from the others.
    pub(super) fn attachments(
        &mut self,
        fields: &mut Fields<'_>,
        of_inst: bool,
    ) -> Read<(AttachmentsId, Option<MdId>)> {
        let mut location = None;
        self.metadata.attachments.clear();
        while let Some(number) = fields.optional() {
            let Some(&kind) = self.metadata.kinds.get(&number) else { return undefined("kind of metadata", number) };
            let node = self.node_numbered(fields.next()?)?;
            if of_inst && self.module.symbol(kind) == AttachmentKind::Dbg.keyword() {
                location = Some(node);
            } else {
                self.metadata.attachments.push(Attachment { kind, node });
            }
        }
        Ok((self.module.intern_attachments(&self.metadata.attachments), location))
    }
}
