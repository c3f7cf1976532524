//! The body of a function: its numbers, and what stands around its instructions.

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

/// The tables of a body, which serve every function in turn.
#[derive(Default)]
pub struct Scratch<'m> {
    /// Numbers, by index.
    params: Vec<u32>,
    results: Vec<u32>,
    blocks: Vec<u32>,
    /// The instructions and debug records, in order.
    items: Vec<Item>,
    /// Metadata that holds the function's own values, in the order of its numbers.
    local: Vec<Local<'m>>,
    local_numbers: HashMap<Local<'m>, u32>,
    operands: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Local<'m> {
    Value(Value),
    ArgList(&'m [Value]),
}

pub struct BodyWriter<'w, 'm> {
    pub(super) writer: &'w Writer<'m>,
    pub function: FunctionRef<'m>,
    scratch: Scratch<'m>,
    /// The number of the next result.
    pub next_value: u32,
    /// Whether something was named that has no number.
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
        match body.is_broken {
            true => unrepresentable(format_args!(
                "@{} has a malformed block, or an operand that does not fit",
                function.name()
            )),
            false => Ok(()),
        }
    }
}

impl<'m> BodyWriter<'_, 'm> {
    /// Numbers the function's values and blocks, and leaves `next_value` at the first result.
    fn number_locals(&mut self) {
        let (body, Scratch { params, results, blocks, items, local, local_numbers, .. }) =
            (self.function.body(), &mut self.scratch);
        for (numbers, len) in
            [(&mut *params, body.param_capacity()), (results, body.inst_capacity()), (blocks, body.block_capacity())]
        {
            numbers.clear();
            numbers.resize(len, UNNUMBERED);
        }
        items.clear();
        local_numbers.clear();
        // Clearing takes time in proportion to the capacity, which one large function must not leave behind.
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
        let has_metadata = self.scratch.items.len() < body.inst_capacity();
        for inst in body.insts().take_while(|_| has_metadata) {
            inst_metadata(self.function, inst, |operand| self.number_md_operand(operand));
        }
    }

    fn number_record(&mut self, record: &'m DebugRecord) {
        match record {
            // If it is defined by now, the record names it as an instruction would.
            &DebugRecord::Variable { kind: RecordKind::Value, value: MdOperand::Value(value), .. }
                if value.as_inst().is_none_or(|inst| self.scratch.results.get(inst.index()) != Some(&UNNUMBERED)) => {}
            DebugRecord::Variable { value, .. } => self.number_md_operand(value),
            DebugRecord::Assign(assign) => {
                [&assign.value, &assign.address].into_iter().for_each(|it| self.number_md_operand(it))
            }
            DebugRecord::Label(_) => {}
        }
    }

    fn number_md_operand(&mut self, operand: &'m MdOperand) {
        let (values, list) = match operand {
            MdOperand::Node(_) | MdOperand::String(_) => return,
            MdOperand::Value(value) => (std::slice::from_ref(value), None),
            MdOperand::ArgList(values) => (&values[..], Some(Local::ArgList(values))),
        };
        let Scratch { local, local_numbers, .. } = &mut self.scratch;
        for new in values.iter().filter(|value| !value.is_constant()).map(|&value| Local::Value(value)).chain(list) {
            let number = (self.writer.numbers.metadata.len() + local.len()) as u32;
            local.extend(local_numbers.try_insert(new, number).ok().map(|_| new));
        }
    }

    /// The number of a value, or of the metadata that it stands for.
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
            MdOperand::ArgList(values) => self.scratch.local_numbers[&Local::ArgList(values)].into(),
        }
    }

    fn wrapped_number(&self, value: Value) -> u64 {
        match value.is_constant() {
            true => self.writer.numbers.metadata.leaf(Leaf::Constant(value)),
            false => self.scratch.local_numbers[&Local::Value(value)].into(),
        }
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
        for place in 0..self.scratch.local.len() {
            match self.scratch.local[place] {
                Local::Value(value) if matches!(value.kind(), ValueKind::Metadata(_)) => self.is_broken = true,
                Local::Value(value) => {
                    let ty = self.writer.numbers.types.number(self.function.type_of(value));
                    out.record(metadata::VALUE, &[ty, self.number(value).into()]);
                }
                Local::ArgList(values) => {
                    values.iter().for_each(|&value| self.push(self.wrapped_number(value)));
                    self.flush(metadata::ARG_LIST, out);
                }
            }
        }
    }

    /// Writes each instruction, then its location, then the debug records that stand before it.
    fn code(&mut self, out: &mut Block<'_>) {
        let (body, items) = (self.function.body(), std::mem::take(&mut self.scratch.items));
        let (mut last_location, mut first_record) = (None, 0);
        for (place, &item) in items.iter().enumerate() {
            let Item::Inst(inst) = item else { continue };
            self.inst(body.inst(inst), out);
            self.next_value += u32::from(body.result_type(inst) != TypeId::VOID);
            match body.location(inst) {
                None => {}
                location if location == last_location => out.record(code::SAME_LOCATION, &[]),
                Some(location) => last_location = self.location(location, out).or(last_location),
            }
            for &item in &items[std::mem::replace(&mut first_record, place + 1)..place] {
                if let Item::Record(record) = item {
                    self.debug_record(record, out);
                }
            }
        }
        self.scratch.items = items;
    }

    /// Writes a location and returns it, unless it must be an attachment.
    fn location(&mut self, node: MdId, out: &mut Block<'_>) -> Option<MdId> {
        let (location, numbers) = (plain_location(self.writer.module.node(node))?, &self.writer.numbers.metadata);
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
        let (body, numbers) = (self.function.body(), &self.writer.numbers.metadata);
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
                let [variable, expression, id, address_expression] =
                    [assign.variable, assign.expression, assign.id, assign.address_expression]
                        .map(|node| numbers.node(node));
                let [value, address] = [&assign.value, &assign.address].map(|operand| self.md_number(operand));
                out.record(code::DBG_ASSIGN, &[location, variable, expression, value, id, address_expression, address]);
            }
        }
    }

    fn names(&mut self, out: &mut Block<'_>) {
        let (body, Scratch { params, results, blocks, items, operands, .. }) =
            (self.function.body(), &mut self.scratch);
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
        let (Self { writer, function, .. }, Scratch { items, operands, .. }) = (&*self, &self.scratch);
        let (numbers, mut operands) = (&writer.numbers, Vec::with_capacity(operands.capacity()));
        let is_attached = |&node: &MdId| numbers.needs_dbg_kind && plain_location(writer.module.node(node)).is_none();
        let own = (None, function.global().attachments(), None);
        let of_insts = (0..).zip(insts(items)).map(|(number, inst)| {
            (Some(number), function.attachments(inst), function.location(inst).filter(is_attached))
        });
        let mut lists = [own]
            .into_iter()
            .chain(of_insts)
            .filter(|(_, list, location)| *list != AttachmentsId::EMPTY || location.is_some())
            .peekable();
        if lists.peek().is_some() {
            let mut out = out.block(&writer.forms.attachments);
            lists.for_each(|(number, list, location)| {
                operands.extend(number);
                operands
                    .extend(location.into_iter().flat_map(|node| [numbers.dbg_kind(), numbers.metadata.node(node)]));
                writer.push_attachments(list, &mut operands);
                out.record(metadata::ATTACHMENT, &operands);
                operands.clear();
            });
        }
    }
}

fn insts(items: &[Item]) -> impl Iterator<Item = InstId> + '_ {
    items.iter().filter_map(|&item| if let Item::Inst(inst) = item { Some(inst) } else { None })
}

fn inst_metadata<'m>(function: FunctionRef<'m>, inst: InstId, mut visit: impl FnMut(&'m MdOperand)) {
    function.inst(inst).operands().for_each(|value| {
        if let ValueKind::Metadata(operand) = value.kind() {
            visit(function.body().md_operand(operand));
        }
    });
}
