//! Metadata, and the slots (`!N`) of nodes.
//!
//! An *old* node keeps the slot that it was parsed with, so that a diff shows only what changed. A *new* node gets the
//! next free slot when the text first *reaches* it, which is to say names it. After the functions, a breadth-first
//! search reaches the operands of all reached nodes. Only reached nodes are printed.

use std::io;

use hashbrown::HashMap;

use super::cache::TextKind;
use super::chunks::Gap;
use super::{Printer, Sink};
use crate::format::text::spelling::ByteClass;
use crate::ir::{AttachmentsId, MdField, MdId, MdKey, MdKind, MdOperand, MdValue, Module, Symbol};
use crate::spec::debug_info::{FieldType, NodeSpec};

#[derive(Default)]
pub(super) struct NodeNumbers {
    /// The first slot for new nodes. If the old slots leave no room, it is 0 and all nodes count as new.
    first_new: u32,
    /// For each new node, one more than its index in `new`: a dense table for a whole module, else a sparse one.
    dense_indices: Vec<u32>,
    sparse_indices: HashMap<MdId, u32>,
    /// The new nodes, in order of first reach.
    new: Vec<MdId>,
    /// By node index: whether an old node was reached. Empty unless a whole module is printed.
    reached: Vec<bool>,
    /// The old nodes that were reached, with their slots.
    old: Vec<(u32, MdId)>,
    /// Whether every node that will be printed has its slot.
    pub is_closed: bool,
}

impl NodeNumbers {
    pub fn new(module: &Module) -> Self {
        let first_new = module.nodes.numbers_end();
        let nodes = module.nodes.len() as u64;
        let first_new = if first_new + nodes <= u32::MAX.into() { first_new as u32 } else { 0 };
        Self { first_new, ..Self::default() }
    }

    pub fn for_worker(&self) -> Self {
        let dense_indices = self.dense_indices.clone();
        let reached = self.reached.clone();
        Self { first_new: self.first_new, dense_indices, reached, is_closed: self.is_closed, ..Self::default() }
    }

    pub fn take_old(&mut self) -> Vec<(u32, MdId)> {
        std::mem::take(&mut self.old)
    }

    #[inline(always)]
    fn is_new(&self, module: &Module, node: MdId) -> bool {
        module.nodes.number(node).is_none() || self.first_new == 0
    }

    pub fn track_reach(&mut self, module: &Module) {
        self.reached = vec![false; module.nodes.len()];
    }

    /// Marks a node as reached, and returns its slot.
    #[inline(always)]
    pub fn reach(&mut self, module: &Module, node: MdId) -> u32 {
        let Some(number) = module.nodes.number(node).filter(|_| self.first_new > 0) else {
            return self.reach_new(node);
        };
        if let Some(reached @ false) = self.reached.get_mut(node.index()) {
            *reached = true;
            self.old.push((number, node));
        }
        number
    }

    #[inline(never)]
    fn reach_new(&mut self, node: MdId) -> u32 {
        if self.dense_indices.len() < self.reached.len() {
            self.dense_indices = vec![0; self.reached.len()];
        }
        let index =
            self.dense_indices.get_mut(node.index()).unwrap_or_else(|| self.sparse_indices.entry(node).or_default());
        if *index == 0 {
            self.new.push(node);
            *index = self.new.len() as u32;
        }
        self.first_new + (*index - 1)
    }

    /// Reaches the transitive operands of the reached nodes.
    fn close(&mut self, module: &Module) {
        let (mut old_done, mut new_done) = (0, 0);
        loop {
            let node = if let Some(&node) = self.new.get(new_done) {
                new_done += 1;
                node
            } else if let Some(&(_, node)) = self.old.get(old_done) {
                old_done += 1;
                node
            } else {
                break;
            };
            for child in module.nodes.children(node).filter(|&child| has_number(module, child)) {
                self.reach(module, child);
            }
        }
        self.is_closed = true;
    }
}

/// Whether a node is printed as `!N`. A `DIExpression` is printed inline at each use.
#[inline(always)]
fn has_number(module: &Module, node: MdId) -> bool {
    node.index() < module.nodes.len() && module.nodes.row(node).kind != MdKind::Expression
}

/// Whether a string in this field is written `"text"`. In the others it is metadata, `!"text"`.
#[inline]
fn holds_bare_string(kind: MdKind, key: MdKey) -> bool {
    NodeSpec::of(kind).field(key).is_none_or(|(field, _)| matches!(field.ty, FieldType::Text))
}

impl Printer<'_> {
    #[inline]
    pub(crate) fn node(&mut self, node: MdId) {
        if !has_number(self.module, node) {
            return self.inline_node(node);
        } else if self.stable.is_some() {
            return self.stable_node(node);
        } else if self.gaps.is_some() && self.nodes.is_new(self.module, node) {
            return self.leave_gap(Gap::Node(node));
        }
        let number = self.nodes.reach(self.module, node);
        self.put("!");
        self.number(number);
    }

    #[inline(never)]
    fn inline_node(&mut self, node: MdId) {
        if node.index() < self.module.nodes.len() { self.node_contents(node) } else { self.put("!<unknown>") }
    }

    /// Writes `!{...}` or `!Kind(...)`.
    pub(crate) fn node_contents(&mut self, node: MdId) {
        let kind = self.module.nodes.row(node).kind;
        let fields = self.module.nodes.fields(node);
        if kind == MdKind::Tuple {
            self.put("!{");
            self.list(fields, |printer, field| printer.md_value(field.value));
            return self.put("}");
        }
        self.node_kind(kind);
        let mut previous: Option<Option<MdKey>> = None;
        for MdField { key, value } in fields {
            match key {
                Some(key) if previous == Some(Some(key)) => self.put(if key == MdKey::Operands { ", " } else { " | " }),
                _ => self.start_field(previous, key),
            }
            match (value, key) {
                (MdValue::String(text), Some(key)) if holds_bare_string(kind, key) => self.string_symbol(text),
                // Expressions are inline, so a node in one could recurse forever. No valid expression holds a node.
                (MdValue::Node(_), _) if kind == MdKind::Expression => self.put("!<node>"),
                _ => self.md_value(value),
            }
            previous = Some(key);
        }
        self.put_if(previous == Some(Some(MdKey::Operands)), "}");
        self.put(")");
    }

    /// Writes `!Kind(`.
    #[inline(always)]
    pub(super) fn node_kind(&mut self, kind: MdKind) {
        self.cached(TextKind::NodeKind, kind as usize, move |printer| printer.display(format_args!("!{kind}(")));
    }

    #[inline(always)]
    pub(super) fn start_field(&mut self, previous: Option<Option<MdKey>>, key: Option<MdKey>) {
        self.put_if(previous == Some(Some(MdKey::Operands)), "}");
        self.put_if(previous.is_some(), ", ");
        if let Some(key) = key {
            self.cached(TextKind::FieldKey, key as usize, move |printer| printer.display(format_args!("{key}: ")));
            self.put_if(key == MdKey::Operands, "{");
        }
    }

    #[inline(always)]
    pub(super) fn md_value(&mut self, value: MdValue) {
        match value {
            MdValue::Null => self.put("null"),
            MdValue::Node(node) => self.node(node),
            MdValue::String(text) => self.md_string(text),
            MdValue::Constant(constant) => self.typed_value(constant),
            MdValue::Int(number) => self.number(number),
            MdValue::Bool(truth) => self.put(if truth { "true" } else { "false" }),
            MdValue::WideInt(word) | MdValue::Keyword(word) => {
                self.cached(TextKind::Word, word.index(), move |printer| printer.md_word(word));
            }
        }
    }

    /// Quotes a keyword that is not a plain word, so that a user's keyword cannot parse back as more fields.
    fn md_word(&mut self, word: Symbol) {
        let word = self.symbol_bytes(word);
        if ByteClass::NAME.has_all(word) { self.out.extend_from_slice(word) } else { self.string(word) }
    }

    fn md_string(&mut self, text: Symbol) {
        self.put("!");
        self.string_symbol(text);
    }

    pub(super) fn md_operand(&mut self, operand: &MdOperand) {
        match operand {
            MdOperand::Node(node) => self.node(*node),
            MdOperand::String(text) => self.md_string(*text),
            MdOperand::Value(value) => self.typed_value(*value),
            MdOperand::ArgList(values) => {
                self.put("!DIArgList(");
                self.list(values.iter().copied(), Self::typed_value);
                self.put(")");
            }
        }
    }

    pub(super) fn metadata_name(&mut self, name: Symbol) {
        let bytes = self.symbol_bytes(name);
        self.put("!");
        if ByteClass::NAME.has_all(bytes) && !bytes.first().is_some_and(u8::is_ascii_digit) {
            return self.out.extend_from_slice(bytes);
        }
        for (index, &byte) in bytes.iter().enumerate() {
            if ByteClass::NAME.has(byte) && (index > 0 || !byte.is_ascii_digit()) {
                self.out.push(byte)
            } else {
                self.escape(byte)
            }
        }
    }

    /// Writes each `!kind !node` after `separator`.
    #[inline]
    pub(super) fn attachments(&mut self, list: AttachmentsId, separator: &str) {
        if list == AttachmentsId::EMPTY || list.index() >= self.module.attachment_lists.len() {
            return;
        }
        for attachment in self.module.attachments(list) {
            self.put(separator);
            self.metadata_name(attachment.kind);
            self.put(" ");
            self.node(attachment.node);
        }
    }

    /// Writes the named metadata, and then every reached node.
    pub(super) fn metadata_definitions(&mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        self.section(self.module.all_named_metadata(), sink, |printer, named| {
            printer.metadata_name(named.name);
            printer.put(" = !{");
            printer.list(named.nodes.iter().copied(), Self::node);
            printer.put("}");
        })?;
        self.nodes.close(self.module);
        let mut old = self.nodes.take_old();
        old.sort_unstable_by_key(|&(number, _)| number);
        let nodes: Vec<_> = old.into_iter().map(|(_, node)| node).chain(std::mem::take(&mut self.nodes.new)).collect();
        if !nodes.is_empty() {
            self.paragraph();
        }
        let weight = |_: &MdId| 1;
        self.write_each(&nodes, weight, sink, |printer, node, sink| {
            printer.node(node);
            printer.put(" = ");
            printer.put_if(printer.module.node(node).is_distinct(), "distinct ");
            printer.node_contents(node);
            printer.put("\n");
            sink.map_or(Ok(()), |sink| printer.drain(sink))
        })
    }
}
