//! The function block: basic blocks, debug locations and records, attachments and the value symbol table.

use super::Reader;
use super::fields::{Fields, lookup, narrow, text, undefined};
use crate::format::bitcode::codes::{block, function as code, metadata, names};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{BitcodeError, Read, fail, require, unknown};
use crate::format::bitcode::stream::read::{Entry, Record, Span};
use crate::inst::{Bundle, Inst, Opcode};
use crate::ir::body::Row;
use crate::ir::{
    BlockId, Body, DebugAssignment, DebugRecord, FunctionId, FunctionRef, GlobalId, InstId, Item, MdId, MdOperand,
    Position, RecordId, RecordKind, TypeId,
};
use crate::storage::list::ThinList;
use crate::traits::{OpCode, Operands, ResultType, TypeError};

/// The function that is being read.
#[derive(Clone)]
pub struct Function {
    id: FunctionId,
    /// Its allocations are reused for every function.
    pub body: Body,
    /// A bound on value IDs, from the size of the block. It limits the memory that a forward reference can claim.
    pub value_limit: usize,
    /// The index of the block that the next instruction goes to.
    block: usize,
    /// By instruction ID.
    insts: Vec<InstId>,
    last_location: Option<MdId>,
    /// The operand bundles of the next call.
    pub bundles: ThinList<Bundle>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            id: FunctionId(GlobalId::new(0)),
            body: Body::default(),
            value_limit: 0,
            block: 0,
            insts: Vec::new(),
            last_location: None,
            bundles: ThinList::new(),
        }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn function_so_far(&self) -> FunctionRef<'_> {
        FunctionRef { module: &self.module, body: &self.function.body, id: self.function.id }
    }

    /// Reads a function's body. On an error the function is unchanged, and other bodies can still be read.
    pub(super) fn body(&mut self, id: FunctionId, span: Span, record: &mut Record<'a>) -> Read<()> {
        let (module_values, function) = (self.value_count, &mut self.function);
        function.id = id;
        function.block = 0;
        function.last_location = None;
        function.insts.clear();
        function.bundles = ThinList::new();
        self.metadata.enter_function();
        let types = &self.module.function(id).signature().params;
        let params: smallvec::SmallVec<[_; 16]> = types.iter().map(|&ty| function.body.new_param(ty)).collect();
        function.body.set_params(&params);
        params.into_iter().for_each(|param| self.push_value(Some(param.into())));
        self.function.value_limit = self.value_count + span.max_records();

        let read = self.body_block(span, record);
        let body = self.function.body.take_exact();
        self.values.truncate(module_values);
        self.value_count = module_values;
        read.map(|()| self.module.set_body(id, body))
    }

    fn body_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        let mut block = self.block(span);
        loop {
            match block.next(record)? {
                Entry::Record => self.body_record(record.code, &mut Fields(&record.operands), span)?,
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS => self.constant_block(inner, record)?,
                    block::METADATA => self.metadata_block(inner, record)?,
                    block::ATTACHMENTS => self.records(inner, record, Self::attachment_record)?,
                    block::VALUE_NAMES => self.records(inner, record, Self::name_record)?,
                    block::USE_LISTS => {}
                    other => return unknown("kind of block", other),
                },
                Entry::End => break,
            }
        }
        if self.values.len() > self.value_count {
            return undefined("value", self.values.len() as u64 - 1);
        }
        let Function { body, block, .. } = &self.function;
        require(*block == body.block_count() && *block > 0, "a block has no terminator")
    }

    #[inline(always)]
    fn body_record(&mut self, code: u32, fields: &mut Fields<'_>, span: Span) -> Read<()> {
        match code {
            code::BLOCK_COUNT => {
                let count = narrow::<usize>(fields.next()?)?;
                let body = &mut self.function.body;
                require(body.is_declaration() && count <= span.max_records(), "the number of blocks is wrong")?;
                for _ in 0..count {
                    let block = body.reserve_block(None);
                    body.place_block(block, body.last_block());
                }
            }
            code::LOCATION | code::SAME_LOCATION => {
                if code == code::LOCATION {
                    self.function.last_location = Some(self.inst_location(fields)?);
                }
                let inst = self.last_inst()?;
                self.function.body.set_location(inst.into(), self.function.last_location);
            }
            code::BUNDLE => self.bundle(fields)?,
            // It lists the functions that take the addresses of these blocks, which matters only to LLVM's lazy
            // loading.
            code::BLOCK_ADDRESS_USERS => return Ok(()),
            _ if is_debug_record(code) => self.debug_record(code, fields)?,
            _ => self.inst(code, fields)?,
        }
        fields.end()
    }

    /// Monomorphised for the commonest instructions, so that they need no branch on the opcode.
    #[inline(always)]
    pub(super) fn append<T: OpCode>(&mut self, inst: T) -> Read<()> {
        let ty = inst.result_type(self.function_so_far());
        self.append_typed(T::OPCODE, inst, ty)
    }

    #[inline(never)]
    pub(super) fn append_any(&mut self, inst: Inst) -> Read<()> {
        let ty = inst.result_type(self.function_so_far());
        self.append_typed(inst.opcode(), inst, ty)
    }

    #[inline(always)]
    fn append_typed(
        &mut self,
        opcode: Opcode,
        inst: impl Operands + Into<Inst>,
        ty: Result<ResultType, TypeError>,
    ) -> Read<()> {
        let ty = match ty {
            Ok(ty) => ty.intern(&mut self.module),
            Err(error) => return Err(BitcodeError::new(format_args!("in a `{}`, {error}", opcode.mnemonic()))),
        };
        let Function { body, block: index, insts, bundles, .. } = &mut self.function;
        require(*index < body.block_count(), "an instruction is in no block")?;
        require(bundles.is_empty(), "an operand bundle belongs to no call")?;
        let block = BlockId::new(*index);
        *index += usize::from(opcode.is_terminator());
        let reserved = self.values.get(self.value_count).copied().flatten().filter(|_| ty != TypeId::VOID);
        let id = match reserved.and_then(|value| value.as_inst()) {
            None => body.append_inst(block, ty, inst),
            Some(id) => resolve_forward_ref(body, block, id, ty, inst.into())?,
        };
        insts.push(id);
        if ty != TypeId::VOID {
            match self.values.get_mut(self.value_count) {
                Some(entry) => *entry = Some(id.into()),
                None => self.values.push(Some(id.into())),
            }
            self.value_count += 1;
        }
        Ok(())
    }

    #[inline]
    fn last_inst(&self) -> Read<InstId> {
        self.function.insts.last().map_or_else(|| fail("debug info belongs to no instruction"), |&inst| Ok(inst))
    }

    /// In the file, a debug record follows the instruction that it precedes in the block.
    fn debug_record(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<()> {
        let location = self.node_numbered(fields.next()?)?;
        let variable = self.node_numbered(fields.next()?)?;
        let record = if code == code::DBG_LABEL {
            DebugRecord::Label(variable)
        } else {
            let expression = self.node_numbered(fields.next()?)?;
            let value = match code {
                code::DBG_DIRECT_VALUE => MdOperand::Value(self.typed_value(fields)?),
                _ => self.md_operand(fields.next()?)?,
            };
            if code == code::DBG_ASSIGN {
                let id = self.node_numbered(fields.next()?)?;
                let address_expression = self.node_numbered(fields.next()?)?;
                let address = (self.md_operand(fields.next()?)?, address_expression);
                DebugRecord::Assign(Box::new(DebugAssignment::new(variable, id, (value, expression), address)))
            } else {
                let kind = RecordKind::decode(code.into()).unwrap_or(RecordKind::Value);
                DebugRecord::Variable { kind, value, variable, expression }
            }
        };
        let before = Position::Before(self.last_inst()?.into());
        let slot = self.function.body.insert_row(before, TypeId::VOID, Row::Record(record));
        self.function.body.set_location(Item::Record(RecordId::new(slot.index())), Some(location));
        Ok(())
    }

    /// An instruction ID and that instruction's attachments, or with no ID the attachments of the function.
    fn attachment_record(&mut self, record: &Record<'a>) -> Read<()> {
        let fields = &mut Fields::of(record, metadata::ATTACHMENT)?;
        if record.operands.len().is_multiple_of(2) {
            let (attachments, _) = self.attachments(fields, false)?;
            self.module.set_global_attachments(self.function.id, attachments);
            return Ok(());
        }
        let inst = lookup(&self.function.insts, fields.next()?, "instruction")?;
        let (attachments, location) = self.attachments(fields, true)?;
        self.function.body.set_attachments(inst, attachments);
        if location.is_some() {
            self.function.body.set_location(inst.into(), location);
        }
        Ok(())
    }

    fn name_record(&mut self, record: &Record<'a>) -> Read<()> {
        let fields = &mut Fields(&record.operands);
        let number = fields.next()?;
        let name = self.module.intern_name(text(fields.rest(), &mut self.bytes)?);
        match record.code {
            names::BLOCK => {
                let block = self.block_numbered(number)?;
                self.function.body.set_block_symbol(block, name);
            }
            names::VALUE => match lookup(&self.values[..self.value_count], number, "value")? {
                Some(value) if !value.is_constant() => self.function.body.set_value_symbol(value, name),
                _ => return fail("a constant has a local name"),
            },
            other => return unknown("record", other),
        }
        Ok(())
    }
}

#[inline(always)]
fn is_debug_record(code: u32) -> bool {
    matches!(code, code::DBG_ASSIGN | code::DBG_DIRECT_VALUE | code::DBG_LABEL)
        || RecordKind::decode(code.into()).is_some()
}

/// Puts an instruction in the row that a forward reference has reserved for it.
#[inline(never)]
fn resolve_forward_ref(body: &mut Body, block: BlockId, id: InstId, ty: TypeId, inst: Inst) -> Read<InstId> {
    require(body.result_type(id) == ty, "a result does not have the type that it was used with")?;
    let slot = Item::Inst(id).slot();
    body.set_row(slot, Row::Inst(inst));
    body.link_row(slot, body.resolve(Position::End(block)));
    Ok(id)
}
