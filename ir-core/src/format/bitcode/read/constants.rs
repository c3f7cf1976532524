//! The constants block.
//!
//! A constant is interned by its contents, so it cannot be made before its members. A record with a forward reference
//! is *deferred*: it keeps its value ID, and a depth-first search at the end of the block decodes it after its members.
//! So each record is decoded at most three times.

use std::ops::Range;

use super::Reader;
use super::fields::{Fields, narrow, owned_text, undefined};
use super::limits::Extent;
use crate::format::bitcode::codes::constant as code;
use crate::format::bitcode::encoding::decode_float;
use crate::format::bitcode::error::{BitcodeError, Read, fail, require, unknown};
use crate::format::bitcode::stream::read::{Record, Span};
use crate::format::bitcode::stream::to_signed;
use crate::format::bitcode::wide;
use crate::ir::{
    AsmFlags, BlockId, Constant, GlobalId, InlineAsm, Integer, MAX_IDS, Type, TypeId, Value, ValueKind, VectorLen,
};
use crate::verify::constants::check_form;

#[derive(Clone, Default)]
pub struct Constants {
    /// In the order of their value IDs.
    deferred: Vec<Deferred>,
    deferred_operands: Vec<u64>,
    /// The value IDs of the forward references in the record that was decoded last.
    missing: Vec<u64>,
    /// By the index of a constant.
    extents: Vec<Extent>,
}

#[derive(Clone)]
struct Deferred {
    number: u64,
    code: u32,
    ty: TypeId,
    operands: Range<usize>,
    /// Whether its members have been pushed on the search stack. Meeting it again unresolved means a cycle.
    is_open: bool,
}

impl<'a> Reader<'a> {
    /// Gives the next value ID to a global, a parameter or a constant. `None` is a deferred constant.
    #[inline]
    pub(super) fn push_value(&mut self, value: Option<Value>) {
        self.values.push(value);
        self.value_count += 1;
    }

    #[inline]
    fn find_constant(&self, number: u64) -> Option<Value> {
        self.values.get(usize::try_from(number).ok()?).copied().flatten().filter(|value| value.is_constant())
    }

    #[inline]
    pub(super) fn constant_numbered(&self, number: u64) -> Read<Value> {
        self.find_constant(number).map_or_else(|| undefined("constant", number), Ok)
    }

    /// A member of the constant that is being decoded. A forward reference is noted in `missing`, and gets a
    /// placeholder.
    #[inline]
    pub(super) fn member(&mut self, number: u64) -> Value {
        self.find_constant(number).unwrap_or_else(|| {
            self.constants.missing.push(number);
            GlobalId::new(0).into()
        })
    }

    pub(super) fn constant_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        require(self.values.len() == self.value_count, "constants come after an instruction")?;
        self.constants.deferred.clear();
        self.constants.deferred_operands.clear();
        let mut ty = TypeId::I32;
        self.records(span, record, |reader, &Record { code, ref operands, .. }| {
            if code == code::SET_TYPE {
                return reader.ty(&mut Fields(operands)).map(|new| ty = new);
            }
            let value = reader.constant(code, ty, &mut Fields(operands))?;
            if value.is_none() {
                let Constants { deferred, deferred_operands: all, .. } = &mut reader.constants;
                let range = all.len()..all.len() + operands.len();
                deferred.push(Deferred {
                    number: reader.value_count as u64,
                    code,
                    ty,
                    operands: range,
                    is_open: false,
                });
                all.extend_from_slice(operands);
            }
            reader.push_value(value);
            Ok(())
        })?;
        self.resolve_deferred()
    }

    /// Decodes each deferred constant after its members.
    fn resolve_deferred(&mut self) -> Read<()> {
        let operands = std::mem::take(&mut self.constants.deferred_operands);
        let mut stack: Vec<u64> = self.constants.deferred.iter().rev().map(|deferred| deferred.number).collect();
        while let Some(&number) = stack.last() {
            if self.find_constant(number).is_some() {
                stack.pop();
                continue;
            }
            let Ok(index) = self.constants.deferred.binary_search_by_key(&number, |deferred| deferred.number) else {
                return undefined("constant", number);
            };
            let Deferred { code, ty, operands: range, is_open, .. } = self.constants.deferred[index].clone();
            self.values[number as usize] = self.constant(code, ty, &mut Fields(&operands[range]))?;
            require(self.constants.missing.is_empty() || !is_open, "a constant holds itself")?;
            self.constants.deferred[index].is_open = true;
            stack.append(&mut self.constants.missing);
        }
        self.constants.deferred_operands = operands;
        Ok(())
    }

    /// Decodes a record. `None` if it has a forward reference.
    #[inline]
    fn constant(&mut self, code: u32, ty: TypeId, fields: &mut Fields<'_>) -> Read<Option<Value>> {
        self.constants.missing.clear();
        let value = match code {
            code::INTEGER | code::WIDE_INTEGER | code::BYTE | code::WIDE_BYTE | code::FLOAT => {
                Some(self.number(code, ty, fields)?)
            }
            _ => {
                // As in text, inline assembly is in address space 0, whatever type the file gives it.
                let ty = if code == code::INLINE_ASM { TypeId::PTR } else { ty };
                let constant = self.decode_constant(code, ty, fields)?;
                if self.constants.missing.is_empty() { Some(self.intern_compound(ty, constant)?) } else { None }
            }
        };
        fields.end().map(|()| value)
    }

    /// An integer or a float, or a vector that repeats one.
    #[inline]
    fn number(&mut self, code: u32, ty: TypeId, fields: &mut Fields<'_>) -> Read<Value> {
        let lane_type = self.module.scalar_type(ty);
        let constant = match (code, self.module.ty(lane_type)) {
            (code::INTEGER, &Type::Int(bits @ ..=64)) => {
                Some(Constant::Int(Integer::new(bits, to_signed(fields.next()?).into())))
            }
            (code::INTEGER | code::WIDE_INTEGER, &Type::Int(bits)) => {
                Some(Constant::Int(wide::decode(bits, fields.rest())))
            }
            (code::BYTE | code::WIDE_BYTE, &Type::Byte(bits)) => {
                Some(Constant::Byte(wide::decode(bits, fields.rest())))
            }
            (code::FLOAT, &Type::Float(kind)) => decode_float(kind, fields.rest()).map(Constant::Float),
            _ => None,
        };
        let lane = self.module.intern_constant(lane_type, constant.map_or_else(wrong_type, Ok)?);
        Ok(if lane_type == ty { lane } else { self.module.intern_constant(ty, Constant::Splat(lane)) })
    }

    fn decode_constant(&mut self, code: u32, ty: TypeId, fields: &mut Fields<'_>) -> Read<Constant> {
        Ok(match code {
            code::NULL => Constant::Zero,
            code::UNDEF => Constant::Undef,
            code::POISON => Constant::Poison,
            code::AGGREGATE => Constant::Aggregate(fields.rest().iter().map(|&number| self.member(number)).collect()),
            code::STRING | code::C_STRING => {
                let mut bytes = owned_text(fields.rest())?;
                bytes.extend((code == code::C_STRING).then_some(0));
                Constant::Bytes(bytes.into())
            }
            code::DATA => self.data(ty, fields.rest())?,
            code::BLOCK_ADDRESS => {
                let Some(function) = self.module.as_function(self.typed_global(fields)?) else {
                    return fail("a `blockaddress` names no function");
                };
                let block = narrow(fields.next()?)?;
                require(block < MAX_IDS, "a `blockaddress` names no block")?;
                // A body's blocks get their ids in order.
                Constant::BlockAddress { function, block: BlockId::new(block) }
            }
            code::DSO_LOCAL_EQUIVALENT => Constant::DsoLocalEquivalent(self.typed_global(fields)?),
            code::NO_CFI => Constant::NoCfi(self.typed_global(fields)?),
            code::PTRAUTH | code::PTRAUTH_WITH_SYMBOL => {
                let mut operands: Vec<_> = fields.rest().iter().map(|&number| self.member(number)).collect();
                let is_default = |value: Value| match self.module.integer(value) {
                    Some(integer) => integer.bits() == 64 && integer.is_zero(),
                    None => self.module.constant(value) == Some(&Constant::Null),
                };
                while operands.len() > 2 && operands.pop_if(|last| is_default(*last)).is_some() {}
                Constant::PtrAuth(operands.into())
            }
            code::INLINE_ASM => {
                // The function type is dropped, since each call has it too.
                self.ty(fields)?;
                let flags = fields.next()?;
                let flags = AsmFlags::from_bits(narrow(flags)?).map_or_else(|| unknown("set of flags", flags), Ok)?;
                let template = owned_text(fields.counted()?)?.into();
                let constraints = owned_text(fields.counted()?)?.into();
                Constant::InlineAsm(Box::new(InlineAsm { template, constraints, flags }))
            }
            _ => Constant::Expr(Box::new(self.constant_expr(code, ty, fields)?)),
        })
    }

    fn typed_global(&self, fields: &mut Fields<'_>) -> Read<GlobalId> {
        self.ty(fields)?;
        let number = fields.next()?;
        self.constant_numbered(number)?.as_global().map_or_else(|| undefined("global", number), Ok)
    }

    /// An array or a vector whose operands are the raw bits of its elements.
    fn data(&mut self, ty: TypeId, numbers: &[u64]) -> Read<Constant> {
        let (Type::Array { element, .. } | Type::Vector { element, .. }) = *self.module.ty(ty) else {
            return wrong_type();
        };
        if matches!(self.module.ty(element), Type::Int(8) | Type::Byte(8)) && self.module.ty(ty).is_aggregate() {
            return Ok(Constant::Bytes(owned_text(numbers)?.into()));
        }
        let member = |&number: &u64| {
            let constant = match *self.module.ty(element) {
                Type::Int(bits) => Some(Constant::Int(Integer::new(bits, number.into()))),
                Type::Byte(bits) => Some(Constant::Byte(Integer::new(bits, number.into()))),
                Type::Float(kind) => decode_float(kind, &[number]).map(Constant::Float),
                _ => None,
            };
            Ok(self.module.intern_constant(element, constant.map_or_else(wrong_type, Ok)?))
        };
        numbers.iter().map(member).collect::<Read<_>>().map(Constant::Aggregate)
    }

    /// Checks a constant other than an integer or a float, and interns it in the form that its release prints.
    fn intern_compound(&mut self, ty: TypeId, mut constant: Constant) -> Read<Value> {
        // The function of a block address may have no blocks yet.
        if !matches!(constant, Constant::BlockAddress { .. }) {
            check_form(&self.module, ty, &constant).map_err(BitcodeError::new)?;
        }
        if let Some(pointer) = self.cast_of_typed_pointer(ty, &constant) {
            return Ok(pointer);
        }
        if self.releases.is_some_and(|releases| releases.oldest.number() >= 20)
            && let Some(lane) = self.repeated_number(ty, &constant)
        {
            constant = Constant::Splat(lane);
        }
        let mut extent = Extent::default();
        let extents = &mut self.constants.extents;
        constant.for_each_operand(|member| {
            let known = extents.get(member.index()).filter(|_| member.kind() == ValueKind::Constant);
            extent = extent.with(known.copied().unwrap_or_default());
        });
        let value = self.module.intern_constant(ty, constant);
        extents.resize(extents.len().max(value.index() + 1), Extent::default());
        extents[value.index()] = self.limits.check(extent, "constant")?;
        Ok(value)
    }

    /// The integer or float in every lane of a vector.
    fn repeated_number(&self, ty: TypeId, constant: &Constant) -> Option<Value> {
        let lane = match (self.module.ty(ty).vector_len()?, constant) {
            (VectorLen::Fixed(_), Constant::Aggregate(lanes)) if lanes.iter().all(|&lane| lane == lanes[0]) => lanes[0],
            (_, Constant::Expr(expr)) => self.shuffled_lane(expr)?,
            _ => return None,
        };
        matches!(self.module.constant(lane)?, Constant::Int(_) | Constant::Byte(_) | Constant::Float(_)).then_some(lane)
    }
}

fn wrong_type<T>() -> Read<T> {
    fail("a constant does not have the form of its type")
}
