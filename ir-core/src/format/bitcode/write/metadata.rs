//! The module's metadata block: strings, constants, distinct nodes, and then the uniqued nodes in post-order. LLVM
//! reads that order fastest, since a uniqued node then has no forward reference.

use super::Writer;
use super::constants::ConstantEntry;
use super::debug_nodes::{NodeWriter, plain_location, synthesized_leaf};
use super::numbering::ValueEnumerator;
use super::table::{Table, UNNUMBERED};
use crate::format::bitcode::codes::metadata as code;
use crate::format::bitcode::error::Written;
use crate::format::bitcode::stream::write::{BitWriter, Block};
use crate::ir::{AttachmentsId, MdId, MdKind, MdOperand, MdValue, Module, Symbol, TypeId, Value};
use crate::parallel;
use crate::spec::debug_info::NodeSpec;
use crate::spec::dwarf;

/// A little more than the average record takes.
const RECORD_BYTES: usize = 24;
/// Fewer nodes than this take about a millisecond, and are not worth a thread.
const MIN_CHUNK_NODES: usize = 8_000;

/// Metadata that has no metadata operands, other than a string.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Leaf {
    Constant(Value),
    /// An `i64` constant for an integer field that bitcode stores as metadata.
    Int(i64),
    /// `!DIExpression(DW_OP_consts, N)` for such a field.
    Expression(i64),
}

#[derive(Default)]
pub struct MetadataNumbers {
    strings: Vec<Symbol>,
    leaves: Table<Leaf>,
    distinct: Vec<MdId>,
    uniqued: Vec<MdId>,
    /// The metadata IDs, by index. A reached node has 0 until `finish_metadata`.
    string_numbers: Vec<u32>,
    node_numbers: Vec<u32>,
    /// The stack of the post-order walk: uniqued nodes, and whether their operands have been pushed.
    stack: Vec<(MdId, bool)>,
}

impl MetadataNumbers {
    pub fn new(module: &Module) -> Self {
        let string_numbers = vec![UNNUMBERED; module.symbols.len()];
        Self { string_numbers, node_numbers: vec![UNNUMBERED; module.node_capacity()], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.strings.len() + self.leaves.items().len() + self.distinct.len() + self.uniqued.len()
    }

    /// A little more than the block takes in most modules.
    pub fn estimated_bytes(&self, module: &Module) -> usize {
        self.strings.iter().map(|&text| module.symbol(text).len()).sum::<usize>() + RECORD_BYTES * self.len()
    }

    #[inline(always)]
    pub fn node(&self, node: MdId) -> u64 {
        self.node_numbers[node.index()].into()
    }

    #[inline(always)]
    pub fn string(&self, text: Symbol) -> u64 {
        self.string_numbers[text.index()].into()
    }

    #[inline]
    pub fn leaf(&self, leaf: Leaf) -> u64 {
        self.strings.len() as u64 + self.leaves.number(leaf)
    }

    #[inline]
    fn reach_string(&mut self, text: Symbol) {
        if let number @ &mut UNNUMBERED = &mut self.string_numbers[text.index()] {
            *number = self.strings.len() as u32;
            self.strings.push(text);
        }
    }

    /// Lists a new distinct node, or pushes a new uniqued node on the stack.
    #[inline(always)]
    fn discover(&mut self, module: &Module, node: MdId) {
        match &mut self.node_numbers[node.index()] {
            number @ &mut UNNUMBERED if module.node(node).is_distinct() => {
                *number = 0;
                self.distinct.push(node);
            }
            &mut UNNUMBERED => self.stack.push((node, false)),
            _ => {}
        }
    }
}

impl ValueEnumerator<'_> {
    #[inline]
    pub fn reach_node(&mut self, node: MdId) {
        self.metadata.discover(self.module, node);
        if !self.metadata.stack.is_empty() {
            self.walk_uniqued();
        }
    }

    fn walk_uniqued(&mut self) {
        while let Some((node, has_fields)) = self.metadata.stack.pop() {
            if has_fields {
                self.metadata.uniqued.push(node);
            } else if std::mem::take(&mut self.metadata.node_numbers[node.index()]) == UNNUMBERED {
                self.metadata.stack.push((node, true));
                self.discover_operands(node);
            }
        }
    }

    fn discover_operands(&mut self, id: MdId) {
        let node = self.module.node(id);
        for field in node.fields() {
            match field.value {
                MdValue::Node(child) => self.metadata.discover(self.module, child),
                MdValue::String(text) => self.metadata.reach_string(text),
                MdValue::Constant(value) => self.reach_leaf(Leaf::Constant(value)),
                MdValue::Int(number) => {
                    let spec = field.key.and_then(|key| NodeSpec::of(node.kind()).field(key));
                    if let Some(leaf) = spec.and_then(|(spec, _)| synthesized_leaf(node, spec, number)) {
                        self.reach_leaf(leaf);
                    }
                }
                MdValue::Null | MdValue::WideInt(_) | MdValue::Bool(_) | MdValue::Keyword(_) => {}
            }
        }
    }

    fn reach_leaf(&mut self, leaf: Leaf) {
        match leaf {
            _ if !self.metadata.leaves.add(leaf) => {}
            Leaf::Constant(value) => self.reach_constant(value),
            Leaf::Int(number) => self.constants.add(ConstantEntry::Int(TypeId::I64, number), 0),
            Leaf::Expression(_) => {}
        }
    }

    /// Reaches the nodes that an instruction's location needs. Most locations get no metadata record themselves.
    pub fn reach_location(&mut self, node: MdId) {
        match plain_location(self.module.node(node)) {
            Some(location) => {
                self.reach_node(location.scope);
                location.inlined_at.into_iter().for_each(|call| self.reach_node(call));
            }
            None => {
                self.needs_dbg_kind = true;
                self.reach_node(node);
            }
        }
    }

    pub fn reach_md_operand(&mut self, operand: &MdOperand) {
        let values = match operand {
            MdOperand::Node(node) => return self.reach_node(*node),
            MdOperand::String(text) => return self.metadata.reach_string(*text),
            MdOperand::Value(value) => std::slice::from_ref(value),
            MdOperand::ArgList(values) => values,
        };
        values.iter().filter(|value| value.is_constant()).for_each(|&value| self.reach_leaf(Leaf::Constant(value)));
    }

    pub fn finish_metadata(&mut self) {
        let mut done = 0;
        while let Some(&node) = self.metadata.distinct.get(done) {
            done += 1;
            self.discover_operands(node);
            self.walk_uniqued();
        }
        let MetadataNumbers { strings, leaves, distinct, uniqued, node_numbers, .. } = &mut self.metadata;
        let first = (strings.len() + leaves.items().len()) as u32;
        (first..).zip(distinct.iter().chain(&*uniqued)).for_each(|(number, node)| node_numbers[node.index()] = number);
    }
}

impl Writer<'_> {
    pub(super) fn metadata(&self, out: &mut Block<'_>) -> Written {
        let (Self { module, numbers, .. }, operands) = (self, &mut Vec::new());
        self.strings(out);
        for &leaf in numbers.metadata.leaves.items() {
            let (ty, number) = match leaf {
                Leaf::Constant(value) => (module.type_of(value), numbers.value(value).into()),
                Leaf::Int(number) => {
                    (TypeId::I64, numbers.constants.entry_number(ConstantEntry::Int(TypeId::I64, number)))
                }
                Leaf::Expression(number) => {
                    let record = &NodeSpec::of(MdKind::Expression).record;
                    out.record(record.code, &[record.version, dwarf::OP_CONSTS.into(), number.cast_unsigned()]);
                    continue;
                }
            };
            out.record(code::VALUE, &[numbers.types.number(ty), number]);
        }
        self.nodes(&numbers.metadata.distinct, out)?;
        self.nodes(&numbers.metadata.uniqued, out)?;
        for named in module.all_named_metadata() {
            out.text_record(code::NAME, operands, &module.symbol(named.name));
            out.record(code::NAMED, &named.nodes.iter().map(|&node| numbers.metadata.node(node)).collect::<Vec<_>>());
        }
        // The attachments of a function definition are in its function block.
        for (number, global) in (0..).zip(numbers.globals.iter().map(|&id| module.global(id))) {
            if global.attachments() != AttachmentsId::EMPTY
                && (global.as_function().is_none() || global.is_declaration())
            {
                operands.push(number);
                self.push_attachments(global.attachments(), operands);
                out.record(code::GLOBAL_ATTACHMENT, operands);
                operands.clear();
            }
        }
        Ok(())
    }

    fn nodes(&self, nodes: &[MdId], out: &mut Block<'_>) -> Written {
        let mut chunks = parallel::chunks(nodes, parallel::chunk_count(nodes.len(), MIN_CHUNK_NODES), |_| 1);
        let first = chunks.remove(0);
        let write_apart = |chunk: &[MdId]| {
            let mut bits = BitWriter::default();
            bits.expect(RECORD_BYTES * chunk.len());
            self.node_records(chunk, |code, operands| bits.record_for(&self.forms.metadata, code, operands))?;
            Ok(bits)
        };
        let write_first = || self.node_records(first, |code, operands| out.record(code, operands));
        let (first, others) = parallel::join(chunks, write_apart, write_first);
        first?;
        others.into_iter().try_for_each(|bits: Written<_>| bits.map(|bits| out.append_records(bits)))
    }

    fn node_records(&self, nodes: &[MdId], mut write: impl FnMut(u32, &[u64])) -> Written {
        let mut writer = NodeWriter::new(self);
        for &node in nodes {
            let (code, operands) = writer.record(self.module.node(node))?;
            write(code, operands);
        }
        Ok(())
    }

    /// One blob has all the lengths as VBR6, and then all the characters.
    fn strings(&self, out: &mut Block<'_>) {
        let strings = &self.numbers.metadata.strings;
        if !strings.is_empty() {
            let mut lengths = BitWriter::default();
            strings.iter().for_each(|&text| lengths.vbr(self.module.symbol(text).len() as u64, 6));
            let lengths = lengths.finish();
            let texts = strings.iter().map(|&text| self.module.symbol(text).as_bytes());
            let operands = [strings.len() as u64, lengths.len() as u64];
            out.blob_record(code::STRINGS, &operands, std::iter::once(&lengths[..]).chain(texts));
        }
    }

    #[inline]
    pub(super) fn push_attachments(&self, list: AttachmentsId, operands: &mut Vec<u64>) {
        for attachment in self.module.attachments(list) {
            operands.extend([self.numbers.kinds.number(attachment.kind), self.numbers.metadata.node(attachment.node)]);
        }
    }
}
