//! The operands of instructions. Most are relative value IDs: the distance back from the next ID, modulo 2^32.

use super::Reader;
use super::fields::{Fields, lookup, narrow, undefined};
use crate::format::bitcode::error::{Read, fail};
use crate::ir::body::Row;
use crate::ir::{BlockId, InstId, MdOperandId, Symbol, TypeId, Value};
use crate::traits::Successor;

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn type_of(&self, value: Value) -> TypeId {
        self.function_so_far().type_of(value)
    }

    #[inline(always)]
    pub(super) fn relative_number(&self, fields: &mut Fields<'_>) -> Read<u64> {
        Ok((self.value_count as u32).wrapping_sub(fields.next()? as u32).into())
    }

    /// An operand that is followed by its type ID if it is a forward reference.
    #[inline(always)]
    pub(super) fn typed_value(&mut self, fields: &mut Fields<'_>) -> Read<Value> {
        let number = self.relative_number(fields)?;
        match self.values[..self.value_count].get(number as usize) {
            Some(&Some(value)) => Ok(value),
            _ => self.operand_numbered(number, self.ty(fields)?),
        }
    }

    /// An operand whose type follows from the rest of the record.
    #[inline(always)]
    pub(super) fn value(&mut self, fields: &mut Fields<'_>, ty: TypeId) -> Read<Value> {
        self.operand_numbered(self.relative_number(fields)?, ty)
    }

    /// An operand that has the type of `other`.
    #[inline(always)]
    pub(super) fn value_like(&mut self, fields: &mut Fields<'_>, other: Value) -> Read<Value> {
        let number = self.relative_number(fields)?;
        match self.values.get(number as usize) {
            Some(&Some(value)) => Ok(value),
            _ => self.forward_value(number, self.type_of(other)),
        }
    }

    /// If the type is `metadata`, `number` is a metadata ID and not a value ID.
    #[inline(always)]
    pub(super) fn operand_numbered(&mut self, number: u64, ty: TypeId) -> Read<Value> {
        match ty {
            TypeId::METADATA => self.metadata_value(number),
            TypeId::LABEL => fail("a block is an argument, which is not supported"),
            _ => self.value_numbered(number, ty),
        }
    }

    #[inline(always)]
    pub(super) fn value_numbered(&mut self, number: u64, ty: TypeId) -> Read<Value> {
        match self.values.get(narrow::<usize>(number)?) {
            Some(&Some(value)) => Ok(value),
            _ => self.forward_value(number, ty),
        }
    }

    /// Reserves a row for the instruction that a forward reference names.
    #[inline(never)]
    fn forward_value(&mut self, number: u64, ty: TypeId) -> Read<Value> {
        if number >= self.function.value_limit as u64 {
            return undefined("value", number);
        }
        let value = InstId::new(self.function.body.reserve_row(ty).index()).into();
        self.values.resize(self.values.len().max(number as usize + 1), None);
        self.values[number as usize] = Some(value);
        Ok(value)
    }

    #[inline(never)]
    fn metadata_value(&mut self, number: u64) -> Read<Value> {
        let operand = self.md_operand(number)?;
        let slot = self.function.body.reserve_row(TypeId::METADATA);
        self.function.body.set_row(slot, Row::Operand(operand));
        Ok(MdOperandId::new(slot.index()).into())
    }

    #[inline(always)]
    pub(super) fn block_numbered(&self, number: u64) -> Read<BlockId> {
        let exists = number < self.function.body.block_count() as u64;
        if exists { Ok(BlockId::new(number as usize)) } else { undefined("block", number) }
    }

    #[inline(always)]
    pub(super) fn successor(&self, fields: &mut Fields<'_>) -> Read<Successor> {
        self.block_numbered(fields.next()?).map(Successor)
    }

    pub(super) fn successors<L: FromIterator<Successor>>(&self, numbers: &[u64]) -> Read<L> {
        numbers.iter().map(|&number| self.block_numbered(number).map(Successor)).collect()
    }

    pub(super) fn sync_scope(&self, fields: &mut Fields<'_>) -> Read<Option<Symbol>> {
        lookup(&self.sync_scopes, fields.next()?, "sync scope")
    }
}
