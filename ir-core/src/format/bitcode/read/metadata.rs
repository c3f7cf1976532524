//! The metadata block. Metadata IDs run through the module's block, and continue in that of the current function.
//!
//! A forward reference is nearly always to a node, so it reserves a node at once. If one turns out to be a string or a
//! value, the block is read a second time, with all IDs known.

use hashbrown::HashMap;

use super::Reader;
use super::debug_nodes::DebugNodes;
use super::fields::{Fields, narrow, owned_text, undefined};
use crate::format::bitcode::codes::metadata as code;
use crate::format::bitcode::error::{Read, fail, require};
use crate::format::bitcode::stream::read::{BitReader, Record, Span};
use crate::ir::{
    Attachment, AttachmentsId, MdField, MdId, MdKind, MdOperand, MdStorage, MdValue, Symbol, TypeId, Value,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::debug_info::NodeSpec;
use crate::storage::list::ThinList;

#[derive(Clone, Default)]
pub struct Metadata {
    /// By metadata ID. The entries from `count` on are forward references.
    entries: Vec<MdEntry>,
    count: usize,
    /// A bound on the IDs of the current block, from its size.
    limit: usize,
    /// Whether a forward reference turned out not to be a node.
    guessed_wrong: bool,
    locals: Vec<LocalMetadata>,
    /// The lengths of `entries` and `locals` at the end of the module's block. Set when the first function is read.
    module_part: Option<(usize, usize)>,
    kinds: HashMap<u64, Symbol>,
    /// The name of the next named metadata.
    name: Vec<u8>,
    attachments: Vec<Attachment>,
    pub fields: Vec<MdField>,
    pub debug: DebugNodes,
}

#[derive(Clone, Copy)]
enum MdEntry {
    Unused,
    Node(MdId),
    String(Symbol),
    Constant(Value),
    /// An index into `locals`.
    Local(u32),
}

/// Function-local metadata. Its values are resolved at each use, so that instructions get their ids in the order of
/// text.
#[derive(Clone)]
enum LocalMetadata {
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
        let fields = &mut Fields::of(record, code::KIND)?;
        let number = fields.next()?;
        let name = self.symbol(fields.rest())?;
        require(self.metadata.kinds.insert(number, name).is_none(), "two kinds of metadata have one number")
    }

    pub(super) fn metadata_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        let first = self.metadata.count;
        self.metadata.limit = first + span.max_records();
        self.metadata.guessed_wrong = false;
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
                let ty = self.ty(fields)?;
                let number = fields.next()?;
                match self.values.get(narrow::<usize>(number)?) {
                    Some(&Some(value)) if value.is_constant() => self.define(MdEntry::Constant(value)),
                    _ => self.define_local(LocalMetadata::Value(ty, number)),
                }
            }
            code::ARG_LIST => self.define_local(LocalMetadata::ArgList(fields.rest().iter().copied().collect())),
            code::NAME => self.metadata.name = owned_text(fields.rest())?,
            code::NAMED if self.thin_module.is_some() => return Ok(()),
            code::NAMED => {
                let nodes: Vec<_> =
                    fields.rest().iter().map(|&number| self.node_numbered(number)).collect::<Read<_>>()?;
                self.module.named_metadata_mut(std::mem::take(&mut self.metadata.name)).extend(nodes);
            }
            code::GLOBAL_ATTACHMENT => {
                let number = fields.next()?;
                let global = self.constant_numbered(number)?.as_global();
                let global = global.map_or_else(|| undefined("global", number), Ok)?;
                if self.thin_module.as_ref().is_some_and(|thin| thin.kept.contains(&global)) {
                    return Ok(());
                }
                let is_first_list = self.module.global(global).attachments() == AttachmentsId::EMPTY;
                require(is_first_list, "a global has two lists of metadata")?;
                let (attachments, _) = self.attachments(fields, false)?;
                self.module.set_global_attachments(global, attachments);
            }
            // The index for LLVM's lazy loading of nodes.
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

    /// The blob has the lengths as VBR6, and from `offset` on the characters.
    fn strings(&mut self, fields: &mut Fields<'_>, blob: &[u8]) -> Read<()> {
        let count = fields.next()?;
        let offset = narrow(fields.next()?)?;
        let malformed = "the strings of the metadata are malformed";
        let Some((lengths, mut rest)) = blob.split_at_checked(offset) else { return fail(malformed) };
        // No length takes less than half a byte.
        self.module.symbols.reserve(count.min(2 * lengths.len() as u64) as usize, rest.len());
        let mut lengths = BitReader::new(lengths);
        for _ in 0..count {
            let text = rest.split_off(..narrow(lengths.vbr(6)?)?).filter(|_| !lengths.is_past_end());
            let text = self.module.intern_symbol(text.map_or_else(|| fail(malformed), Ok)?);
            self.define(MdEntry::String(text));
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, entry: MdEntry) {
        let Metadata { entries, count, guessed_wrong, .. } = &mut self.metadata;
        match entries.get_mut(*count) {
            Some(old) => *guessed_wrong |= matches!(std::mem::replace(old, entry), MdEntry::Node(_)),
            None => entries.push(entry),
        }
        *count += 1;
    }

    fn define_local(&mut self, local: LocalMetadata) {
        self.define(MdEntry::Local(self.metadata.locals.len() as u32));
        self.metadata.locals.push(local);
    }

    /// The node that the current record defines.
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

    /// An operand of a node: a metadata ID plus one, or 0 for `null`.
    #[inline(always)]
    pub(super) fn md_value(&mut self, operand: u64) -> Read<MdValue> {
        let Some(number) = operand.checked_sub(1) else { return Ok(MdValue::Null) };
        match self.entry(number) {
            MdEntry::Node(node) => Ok(MdValue::Node(node)),
            MdEntry::String(text) => Ok(MdValue::String(text)),
            MdEntry::Constant(value) => Ok(MdValue::Constant(value)),
            MdEntry::Local(_) => fail("a node holds a value that is no constant"),
            MdEntry::Unused => self.forward_node(number).map(MdValue::Node),
        }
    }

    #[inline(always)]
    fn entry(&self, number: u64) -> MdEntry {
        let entry = usize::try_from(number).ok().and_then(|index| self.metadata.entries.get(index));
        entry.copied().unwrap_or(MdEntry::Unused)
    }

    fn forward_node(&mut self, number: u64) -> Read<MdId> {
        if number >= self.metadata.limit as u64 {
            return undefined("metadata", number);
        }
        let entries = &mut self.metadata.entries;
        let node = self.module.reserve_node();
        entries.resize(entries.len().max(number as usize + 1), MdEntry::Unused);
        entries[number as usize] = MdEntry::Node(node);
        Ok(node)
    }

    /// A node that is already defined, and so no forward reference.
    #[inline]
    pub(super) fn node_numbered(&self, number: u64) -> Read<MdId> {
        match self.entry(number) {
            MdEntry::Node(node) if number < self.metadata.count as u64 => Ok(node),
            _ => undefined("node", number),
        }
    }

    /// Metadata as an operand of a call or of a debug record.
    pub(super) fn md_operand(&mut self, number: u64) -> Read<MdOperand> {
        Ok(match self.entry(number) {
            MdEntry::Node(node) => MdOperand::Node(node),
            MdEntry::String(text) => MdOperand::String(text),
            MdEntry::Local(index) if let LocalMetadata::ArgList(list) = &self.metadata.locals[index as usize] => {
                self.limits.spend(list.len())?;
                MdOperand::ArgList(list.clone().iter().map(|&number| self.wrapped_value(number)).collect::<Read<_>>()?)
            }
            MdEntry::Constant(_) | MdEntry::Local(_) | MdEntry::Unused => MdOperand::Value(self.wrapped_value(number)?),
        })
    }

    fn wrapped_value(&mut self, number: u64) -> Read<Value> {
        match self.entry(number) {
            MdEntry::Constant(value) => Ok(value),
            MdEntry::Local(index) if let LocalMetadata::Value(ty, number) = self.metadata.locals[index as usize] => {
                self.value_numbered(number, ty)
            }
            _ => undefined("metadata value", number),
        }
    }

    /// Reads pairs of a kind and a node. For an instruction, `!dbg` is returned separately.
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
