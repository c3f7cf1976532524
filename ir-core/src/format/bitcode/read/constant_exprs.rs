//! Constant expressions, of every release.

use super::Reader;
use super::attributes::byte_range;
use super::fields::{Fields, narrow};
use super::insts::{binary, cast, compare, unary};
use crate::format::bitcode::codes::constant as code;
use crate::format::bitcode::error::{Read, unknown};
use crate::inst::{ExtractElement, GepFlags, GetElementPtr, InsertElement, Inst, Select, ShuffleVector};
use crate::ir::{ConstExpr, Constant, InRange, Type, TypeId, Value};
use crate::storage::list::List;

impl Reader<'_> {
    fn next_member(&mut self, fields: &mut Fields<'_>) -> Read<Value> {
        Ok(self.member(fields.next()?))
    }

    /// An operand that is preceded by its type ID, which only LLVM's reader needs.
    fn typed_member(&mut self, fields: &mut Fields<'_>) -> Read<Value> {
        self.ty(fields)?;
        self.next_member(fields)
    }

    pub(super) fn constant_expr(&mut self, code: u32, ty: TypeId, fields: &mut Fields<'_>) -> Read<ConstExpr> {
        let inst: Inst = match code {
            code::UNARY => unary(fields.next()?, self.next_member(fields)?, fields.or_zero())?,
            code::BINARY => {
                let operation = fields.next()?;
                let lhs = self.next_member(fields)?;
                let rhs = self.next_member(fields)?;
                binary(&self.module, ty, operation, [lhs, rhs], fields.or_zero())?
            }
            code::CAST => cast(fields.next()?, self.typed_member(fields)?, ty, fields.or_zero())?,
            code::COMPARE => compare([self.typed_member(fields)?, self.next_member(fields)?], fields)?,
            code::SELECT => {
                Select::new(self.next_member(fields)?, self.next_member(fields)?, self.next_member(fields)?).into()
            }
            code::EXTRACT_ELEMENT => ExtractElement::new(self.typed_member(fields)?, self.typed_member(fields)?).into(),
            code::INSERT_ELEMENT => {
                InsertElement::new(self.next_member(fields)?, self.next_member(fields)?, self.typed_member(fields)?)
                    .into()
            }
            code::SHUFFLE | code::RESIZING_SHUFFLE => {
                let lhs = if code == code::SHUFFLE { self.next_member(fields)? } else { self.typed_member(fields)? };
                ShuffleVector::new(lhs, self.next_member(fields)?, self.next_member(fields)?).into()
            }
            code::PLAIN_GEP | code::INBOUNDS_GEP | code::GEP_IN_RANGE_INDEX | code::GEP | code::GEP_IN_RANGE => {
                return self.constant_gep(code, fields);
            }
            _ => return unknown("kind of constant", code),
        };
        Ok(ConstExpr::new(inst))
    }

    fn constant_gep(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<ConstExpr> {
        let source_type = self.ty(fields)?;
        let inbounds_if = |holds| if holds { GepFlags::INBOUNDS } else { GepFlags::empty() };
        let (flags, in_range) = match code {
            code::GEP => (fields.decode()?, None),
            code::GEP_IN_RANGE => {
                let flags = fields.decode()?;
                let range = byte_range(fields.next()?, fields)?;
                (flags, Some(InRange::Bytes(range.start, range.end)))
            }
            code::GEP_IN_RANGE_INDEX => {
                let bits = fields.next()?;
                (inbounds_if(bits & 1 == 1), Some(InRange::Index(narrow(bits >> 1)?)))
            }
            _ => (inbounds_if(code == code::INBOUNDS_GEP), None),
        };
        let base = self.typed_member(fields)?;
        let mut indices = List::new();
        while !fields.is_empty() {
            indices.push(self.typed_member(fields)?);
        }
        Ok(ConstExpr { inst: GetElementPtr { flags, source_type, base, indices }.into(), in_range })
    }

    /// The operand of a `bitcast` between typed pointers, which is a no-op once both types are `ptr`.
    pub(super) fn cast_of_typed_pointer(&self, ty: TypeId, constant: &Constant) -> Option<Value> {
        let Constant::Expr(expr) = constant else { return None };
        let Inst::BitCast(cast) = &expr.inst else { return None };
        (matches!(self.module.ty(ty), Type::Ptr(_)) && self.module.type_of(cast.value) == ty).then_some(cast.value)
    }

    /// The lane that a `shufflevector` of an `insertelement` repeats. Bitcode encodes a scalable `splat` that way.
    pub(super) fn shuffled_lane(&self, expr: &ConstExpr) -> Option<Value> {
        let Inst::ShuffleVector(shuffle) = &expr.inst else { return None };
        let Constant::Expr(first) = self.module.constant(shuffle.lhs)? else { return None };
        let Inst::InsertElement(insert) = &first.inst else { return None };
        let takes_first = *self.module.constant(shuffle.mask)? == Constant::Zero;
        (takes_first && self.module.integer(insert.index)?.is_zero()).then_some(insert.element)
    }
}
