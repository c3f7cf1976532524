//! The function block: local value IDs, debug locations and records, attachments and the value symbol table.

use hashbrown::HashMap;

use super::Writer;
use super::debug_nodes::plain_location;
use super::metadata::Leaf;
use super::table::UNNUMBERED;
use crate::format::bitcode::codes::{function as code, metadata, names};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{Written, unrepresentable};
use crate::format::bitcode::stream::write::Block;
use crate::ir::{
    AttachmentsId, BlockId, DebugRecord, FunctionRef, InstId, Item, MdId, MdOperand, RecordId, RecordKind, TypeId,
    Value, ValueKind,
};
use crate::traits::Operands;

/// The tables of one body. Their allocations are reused for every function.
#[derive(Default)]
pub struct Scratch<'m> {
    /// The value IDs and block IDs, by index.
    params: Vec<u32>,
    results: Vec<u32>,
    blocks: Vec<u32>,
    /// The instructions and debug records, in order.
    items: Vec<Item>,
    /// The function-local metadata, in the order of its metadata IDs.
    local: Vec<LocalMetadata<'m>>,
    local_numbers: HashMap<LocalMetadata<'m>, u32>,
    operands: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LocalMetadata<'m> {
    Value(Value),
    ArgList(&'m [Value]),
}

pub struct BodyWriter<'w, 'm> {
    pub(super) writer: &'w Writer<'m>,
    pub function: FunctionRef<'m>,
    scratch: Scratch<'m>,
    /// The value ID of the next result.
    pub next_value: u32,
    /// Set when something cannot be encoded, such as an operand with no ID. It is checked once, at the end of the body.
    pub is_broken: bool,
}

impl<'m> Writer<'m> {
    pub(super) fn body(&self, function: FunctionRef<'m>, out: &mut Block<'_>, scratch: &mut Scratch<'m>) -> Written {
        let next_value = (self.numbers.globals.len() + self.numbers.constants.len()) as u32;
        let mut body =
            BodyWriter { writer: self, function, scratch: std::mem::take(scratch), next_value, is_broken: false };
        body.number_locals();
        out.record(code::BLOCK_COUNT, &[function.block_count() as u64]);
        body.local_metadata(out);
        body.code(out);
        body.names(out);
        body.attachments(out);
        *scratch = body.scratch;
        if body.is_broken {
            let name = function.name();
            return unrepresentable(format_args!("@{name} has a malformed block, or an operand that does not fit"));
        }
        Ok(())
    }
}

impl<'m> BodyWriter<'_, 'm> {
    /// Assigns IDs to the function's values and blocks, and leaves `next_value` at the first result.
    fn number_locals(&mut self) {
        let body = self.function.body();
        let Scratch { params, results, blocks, items, local, local_numbers, .. } = &mut self.scratch;
        for (numbers, len) in
            [(&mut *params, body.param_capacity()), (results, body.inst_capacity()), (blocks, body.block_capacity())]
        {
            numbers.clear();
            numbers.resize(len, UNNUMBERED);
        }
        items.clear();
        local_numbers.clear();
        // Clearing costs time in proportion to the capacity, so one large function must not leave a large table behind.
        local_numbers.shrink_to(4 * local.len() + 1024);
        local.clear();
        for param in body.params() {
            params[param.index()] = self.next_value;
            self.next_value += 1;
        }
        let mut next_value = self.next_value;
        for (number, block) in (0..).zip(body.blocks()) {
            self.scratch.blocks[block.index()] = number;
            self.is_broken |= body.terminator(block).is_none();
            for item in body.block_items(block) {
                self.scratch.items.push(item);
                match item {
                    Item::Inst(inst) if body.result_type(inst) != TypeId::VOID => {
                        self.scratch.results[inst.index()] = next_value;
                        next_value += 1;
                    }
                    Item::Inst(_) => {}
                    Item::Record(record) => self.number_record(body.record(record)),
                }
            }
        }
        // A row that is neither an instruction nor a record may be a metadata operand.
        if self.scratch.items.len() < body.inst_capacity() {
            for inst in body.insts() {
                body.inst(inst).operands().for_each(|value| {
                    if let ValueKind::Metadata(operand) = value.kind() {
                        self.number_md_operand(body.md_operand(operand));
                    }
                });
            }
        }
    }

    fn number_record(&mut self, record: &'m DebugRecord) {
        match record {
            // Unless it is a forward reference, the record has a relative value ID and needs no metadata.
            &DebugRecord::Variable { kind: RecordKind::Value, value: MdOperand::Value(value), .. }
                if value.as_inst().is_none_or(|inst| self.scratch.results.get(inst.index()) != Some(&UNNUMBERED)) => {}
            DebugRecord::Variable { value, .. } => self.number_md_operand(value),
            DebugRecord::Assign(assign) => {
                self.number_md_operand(&assign.value);
                self.number_md_operand(&assign.address);
            }
            DebugRecord::Label(_) => {}
        }
    }

    fn number_md_operand(&mut self, operand: &'m MdOperand) {
        let (values, list) = match operand {
            MdOperand::Node(_) | MdOperand::String(_) => return,
            MdOperand::Value(value) => (std::slice::from_ref(value), None),
            MdOperand::ArgList(values) => (&values[..], Some(LocalMetadata::ArgList(values))),
        };
        let Scratch { local, local_numbers, .. } = &mut self.scratch;
        for new in
            values.iter().filter(|value| !value.is_constant()).map(|&value| LocalMetadata::Value(value)).chain(list)
        {
            let number = (self.writer.numbers.metadata.len() + local.len()) as u32;
            local.extend(local_numbers.try_insert(new, number).ok().map(|_| new));
        }
    }

    /// The value ID of a value, or the metadata ID of a metadata operand.
    #[inline(always)]
    pub fn number(&mut self, value: Value) -> u32 {
        let number = match value.kind() {
            ValueKind::Inst(inst) => self.scratch.results[inst.index()],
            ValueKind::Param(param) => self.scratch.params[param.index()],
            ValueKind::Global(_) | ValueKind::Constant => self.writer.numbers.value(value),
            ValueKind::Metadata(operand) => self.md_number(self.function.body().md_operand(operand)) as u32,
        };
        self.is_broken |= number == UNNUMBERED;
        number
    }

    #[inline(always)]
    pub fn block_number(&mut self, block: BlockId) -> u64 {
        let number = self.scratch.blocks[block.index()];
        self.is_broken |= number == UNNUMBERED;
        number.into()
    }

    #[inline(never)]
    fn md_number(&self, operand: &MdOperand) -> u64 {
        match operand {
            MdOperand::Node(node) => self.writer.numbers.metadata.node(*node),
            MdOperand::String(text) => self.writer.numbers.metadata.string(*text),
            MdOperand::Value(value) => self.wrapped_number(*value),
            MdOperand::ArgList(values) => self.scratch.local_numbers[&LocalMetadata::ArgList(values)].into(),
        }
    }

    fn wrapped_number(&self, value: Value) -> u64 {
        if value.is_constant() {
            return self.writer.numbers.metadata.leaf(Leaf::Constant(value));
        }
        self.scratch.local_numbers[&LocalMetadata::Value(value)].into()
    }

    #[inline(always)]
    pub fn push(&mut self, operand: u64) {
        self.scratch.operands.push(operand);
    }

    /// Writes a record of the operands that were pushed.
    #[inline(always)]
    pub fn flush(&mut self, code: u32, out: &mut Block<'_>) {
        out.record(code, &self.scratch.operands);
        self.scratch.operands.clear();
    }

    fn local_metadata(&mut self, out: &mut Block<'_>) {
        if self.scratch.local.is_empty() {
            return;
        }
        let out = &mut out.block(&self.writer.forms.local_metadata);
        for index in 0..self.scratch.local.len() {
            match self.scratch.local[index] {
                LocalMetadata::Value(value) if matches!(value.kind(), ValueKind::Metadata(_)) => self.is_broken = true,
                LocalMetadata::Value(value) => {
                    let ty = self.writer.numbers.types.number(self.function.type_of(value));
                    out.record(metadata::VALUE, &[ty, self.number(value).into()]);
                }
                LocalMetadata::ArgList(values) => {
                    values.iter().for_each(|&value| self.push(self.wrapped_number(value)));
                    self.flush(metadata::ARG_LIST, out);
                }
            }
        }
    }

    /// Writes each instruction, then its location, then the debug records that precede it.
    fn code(&mut self, out: &mut Block<'_>) {
        let body = self.function.body();
        let items = std::mem::take(&mut self.scratch.items);
        let (mut last_location, mut first_record) = (None, 0);
        for (index, &item) in items.iter().enumerate() {
            let Item::Inst(inst) = item else { continue };
            self.inst(body.inst(inst), out);
            self.next_value += u32::from(body.result_type(inst) != TypeId::VOID);
            match body.location(inst) {
                None => {}
                location if location == last_location => out.record(code::SAME_LOCATION, &[]),
                Some(location) => last_location = self.location(location, out).or(last_location),
            }
            for &item in &items[first_record..index] {
                if let Item::Record(record) = item {
                    self.debug_record(record, out);
                }
            }
            first_record = index + 1;
        }
        self.scratch.items = items;
    }

    /// Writes a location record and returns the node. `None` if the location must be written as an attachment.
    fn location(&mut self, node: MdId, out: &mut Block<'_>) -> Option<MdId> {
        let location = plain_location(self.writer.module.node(node))?;
        let numbers = &self.writer.numbers.metadata;
        let operands = [
            location.line.into(),
            location.column.into(),
            numbers.node(location.scope) + 1,
            location.inlined_at.map_or(0, |call| numbers.node(call) + 1),
            location.is_implicit_code.encode(),
            location.atom_group,
            location.atom_rank.into(),
        ];
        let len = match operands {
            [.., 0, 0, 0] => 4,
            [.., 0, 0] => 5,
            _ => 7,
        };
        out.record(code::LOCATION, &operands[..len]);
        Some(node)
    }

    fn debug_record(&mut self, id: RecordId, out: &mut Block<'_>) {
        let body = self.function.body();
        let numbers = &self.writer.numbers.metadata;
        let Some(location) = body.location(id).map(|location| numbers.node(location)) else {
            return self.is_broken = true;
        };
        match body.record(id) {
            DebugRecord::Label(label) => out.record(code::DBG_LABEL, &[location, numbers.node(*label)]),
            DebugRecord::Variable { kind, value, variable, expression } => {
                let (code, value) = match *value {
                    MdOperand::Value(value) if *kind == RecordKind::Value && self.number(value) < self.next_value => {
                        (code::DBG_DIRECT_VALUE, (self.next_value - self.number(value)).into())
                    }
                    _ => (kind.encode() as u32, self.md_number(value)),
                };
                out.record(code, &[location, numbers.node(*variable), numbers.node(*expression), value]);
            }
            DebugRecord::Assign(assign) => {
                let nodes = [assign.variable, assign.expression, assign.id, assign.address_expression];
                let [variable, expression, id, address_expression] = nodes.map(|node| numbers.node(node));
                let [value, address] = [&assign.value, &assign.address].map(|operand| self.md_number(operand));
                out.record(code::DBG_ASSIGN, &[location, variable, expression, value, id, address_expression, address]);
            }
        }
    }

    fn names(&mut self, out: &mut Block<'_>) {
        let body = self.function.body();
        let Scratch { params, results, blocks, items, operands, .. } = &mut self.scratch;
        let params = body.params().iter().map(|&param| (names::VALUE, params[param.index()], body.value_symbol(param)));
        let results = insts(items).map(|inst| (names::VALUE, results[inst.index()], body.value_symbol(inst)));
        let blocks = body.blocks().map(|block| (names::BLOCK, blocks[block.index()], body.block_symbol(block)));
        let named = params.chain(results).chain(blocks).filter(|&(_, number, _)| number != UNNUMBERED);
        let mut named = named.filter_map(|(code, number, name)| Some((code, number, name?))).peekable();
        if named.peek().is_some() {
            let mut out = out.block(&self.writer.forms.names);
            named.for_each(|(code, number, name)| {
                operands.push(number.into());
                out.text_record(code, operands, &self.writer.module.symbol(name));
            });
        }
    }

    fn attachments(&mut self, out: &mut Block<'_>) {
        let (writer, function) = (self.writer, self.function);
        let Scratch { items, operands, .. } = &mut self.scratch;
        let numbers = &writer.numbers;
        let is_attached = |&node: &MdId| numbers.needs_dbg_kind && plain_location(writer.module.node(node)).is_none();
        let own = (None, function.global().attachments(), None);
        let of_insts = (0..).zip(insts(items)).map(|(number, inst)| {
            (Some(number), function.attachments(inst), function.location(inst).filter(is_attached))
        });
        let lists = [own].into_iter().chain(of_insts);
        let mut lists =
            lists.filter(|(_, list, location)| *list != AttachmentsId::EMPTY || location.is_some()).peekable();
        if lists.peek().is_some() {
            let mut out = out.block(&writer.forms.attachments);
            lists.for_each(|(number, list, location)| {
                operands.extend(number);
                if let Some(node) = location {
                    operands.extend([numbers.dbg_kind(), numbers.metadata.node(node)]);
                }
                writer.push_attachments(list, operands);
                out.record(metadata::ATTACHMENT, operands);
                operands.clear();
            });
        }
    }
}

fn insts(items: &[Item]) -> impl Iterator<Item = InstId> + '_ {
    items.iter().filter_map(|&item| if let Item::Inst(inst) = item { Some(inst) } else { None })
}
