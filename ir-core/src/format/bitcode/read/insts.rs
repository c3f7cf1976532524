//! Instruction records. The decoders of the regular instructions are generated from their annotations.

use super::Reader;
use super::fields::{Fields, decode, narrow};
use crate::format::bitcode::codes::{ELEMENTWISE, alloca, function as code};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{Read, require, unknown};
use crate::format::bitcode::generated;
use crate::format::bitcode::stream::to_signed;
use crate::inst::*;
use crate::ir::{AddrSpace, Module, Type, TypeId, Value};
use crate::storage::list::List;

#[inline(always)]
fn known(inst: Option<Inst>, operation: u64, flags: u64) -> Read<Inst> {
    match inst {
        Some(inst) => Ok(inst),
        None if flags == 0 => unknown("operation", operation),
        None => unknown("set of flags for its operation", flags),
    }
}

#[inline(always)]
pub fn unary(operation: u64, value: Value, flags: u64) -> Read<Inst> {
    known(generated::unary(operation, value, flags), operation, flags)
}

/// Integer and float operations use the same opcodes, so the type decides.
#[inline(always)]
pub fn binary(module: &Module, ty: TypeId, operation: u64, [lhs, rhs]: [Value; 2], flags: u64) -> Read<Inst> {
    let inst = match module.ty(module.scalar_type(ty)) {
        Type::Float(_) => generated::float_binary(operation, lhs, rhs, flags),
        _ => generated::binary(operation, lhs, rhs, flags),
    };
    known(inst, operation, flags)
}

#[inline(always)]
pub fn cast(operation: u64, value: Value, to: TypeId, flags: u64) -> Read<Inst> {
    known(generated::cast(operation, value, to, flags), operation, flags)
}

/// Reads the predicate and the flags.
#[inline(always)]
pub fn compare([lhs, rhs]: [Value; 2], fields: &mut Fields<'_>) -> Read<Inst> {
    let number = fields.next()?;
    Ok(match IntPredicate::decode(number) {
        Some(predicate) => ICmp { samesign: fields.decode_or_zero()?, predicate, lhs, rhs }.into(),
        None => FCmp { flags: fields.decode_or_zero()?, predicate: decode(number)?, lhs, rhs }.into(),
    })
}

fn indices(fields: &mut Fields<'_>) -> Read<List<u32>> {
    fields.rest().iter().map(|&index| narrow(index)).collect()
}

impl Reader<'_> {
    /// Reads an instruction and appends it. The commonest records are decoded inline, and the others in `rare_inst`.
    #[inline(always)]
    pub(super) fn inst(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<()> {
        let inst = match code {
            code::BINARY => {
                let lhs = self.typed_value(fields)?;
                let operands = [lhs, self.value_like(fields, lhs)?];
                binary(&self.module, self.type_of(lhs), fields.next()?, operands, fields.or_zero())?
            }
            code::CAST => {
                let value = self.typed_value(fields)?;
                let to = self.ty(fields)?;
                cast(fields.next()?, value, to, fields.or_zero())?
            }
            code::COMPARE => {
                let lhs = self.typed_value(fields)?;
                compare([lhs, self.value_like(fields, lhs)?], fields)?
            }
            code::GEP => {
                let flags = fields.decode()?;
                let source_type = self.ty(fields)?;
                let base = self.typed_value(fields)?;
                let mut indices = List::new();
                while !fields.is_empty() {
                    indices.push(self.typed_value(fields)?);
                }
                return self.append(GetElementPtr { flags, source_type, base, indices });
            }
            code::LOAD | code::ATOMIC_LOAD => {
                let ptr = self.typed_value(fields)?;
                let ty = self.ty(fields)?;
                let align = fields.decode()?;
                let volatile = fields.decode()?;
                let atomic = self.atomicity(code == code::ATOMIC_LOAD, fields)?;
                return self.append(Load { volatile, ty, ptr, atomic, align });
            }
            code::STORE | code::ATOMIC_STORE => {
                let ptr = self.typed_value(fields)?;
                let value = self.typed_value(fields)?;
                let align = fields.decode()?;
                let volatile = fields.decode()?;
                let atomic = self.atomicity(code == code::ATOMIC_STORE, fields)?;
                return self.append(Store { volatile, value, ptr, atomic, align });
            }
            code::BR => {
                let branch = match self.successor(fields)? {
                    target if fields.is_empty() => Branch::Always(target),
                    if_true => {
                        let if_false = self.successor(fields)?;
                        let condition = self.value(fields, TypeId::I1)?;
                        Branch::If { condition, if_true, if_false }
                    }
                };
                return self.append(Br::new(branch));
            }
            code::CALL => return self.call(fields).and_then(|call| self.append(call)),
            code::PHI => return self.phi(fields).and_then(|phi| self.append(phi)),
            _ => self.rare_inst(code, fields)?,
        };
        self.append_any(inst)
    }

    #[inline(never)]
    fn rare_inst(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<Inst> {
        Ok(match code {
            code::UNARY => {
                let value = self.typed_value(fields)?;
                unary(fields.next()?, value, fields.or_zero())?
            }
            code::RET if fields.is_empty() => Ret::new(None).into(),
            code::RET => Ret::new(Some(self.typed_value(fields)?)).into(),
            code::SWITCH => {
                let ty = self.ty(fields)?;
                let mut switch = Switch::new(self.value(fields, ty)?, self.successor(fields)?, List::new());
                while let Some(number) = fields.optional() {
                    switch.cases.push(Case { value: self.constant_numbered(number)?, target: self.successor(fields)? });
                }
                switch.into()
            }
            code::INDIRECT_BR => {
                let ty = self.ty(fields)?;
                IndirectBr::new(self.value(fields, ty)?, self.successors(fields.rest())?).into()
            }
            code::INVOKE => self.invoke(fields)?.into(),
            code::CALL_BR => self.call_br(fields)?.into(),
            code::ALLOCA => self.alloca(fields)?.into(),
            code::SELECT => {
                let if_true = self.typed_value(fields)?;
                let if_false = self.value_like(fields, if_true)?;
                let condition = self.typed_value(fields)?;
                Select { flags: fields.decode_or_zero()?, condition, if_true, if_false }.into()
            }
            code::INSERT_ELEMENT => {
                let vector = self.typed_value(fields)?;
                let element = self.value(fields, self.module.scalar_type(self.type_of(vector)))?;
                InsertElement::new(vector, element, self.typed_value(fields)?).into()
            }
            code::SHUFFLE => {
                let lhs = self.typed_value(fields)?;
                ShuffleVector::new(lhs, self.value_like(fields, lhs)?, self.typed_value(fields)?).into()
            }
            code::EXTRACT_VALUE => ExtractValue::new(self.typed_value(fields)?, indices(fields)?).into(),
            code::INSERT_VALUE => {
                InsertValue::new(self.typed_value(fields)?, self.typed_value(fields)?, indices(fields)?).into()
            }
            code::VA_ARG => {
                let list_type = self.ty(fields)?;
                VaArg::new(self.value(fields, list_type)?, self.ty(fields)?).into()
            }
            code::FENCE => Fence { ordering: fields.decode()?, scope: self.sync_scope(fields)? }.into(),
            code::CMP_XCHG => {
                let ptr = self.typed_value(fields)?;
                let expected = self.typed_value(fields)?;
                let new = self.value_like(fields, expected)?;
                let volatile = fields.decode()?;
                let success = fields.decode()?;
                let scope = self.sync_scope(fields)?;
                let failure = fields.decode()?;
                let weak = fields.decode()?;
                let align = fields.decode_or_zero()?;
                CmpXchg { weak, volatile, ptr, expected, new, scope, success, failure, align }.into()
            }
            code::ATOMIC_RMW => {
                let ptr = self.typed_value(fields)?;
                let value = self.typed_value(fields)?;
                let bits = fields.next()?;
                let volatile = fields.decode()?;
                let ordering = fields.decode()?;
                let scope = self.sync_scope(fields)?;
                let align = fields.decode_or_zero()?;
                let op = decode(bits & !ELEMENTWISE)?;
                let elementwise = bits & ELEMENTWISE != 0;
                AtomicRmw { volatile, elementwise, op, ptr, value, scope, ordering, align }.into()
            }
            _ => return self.exception_inst(code, fields),
        })
    }

    fn exception_inst(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<Inst> {
        Ok(match code {
            code::LANDING_PAD => {
                let mut pad = LandingPad { ty: self.ty(fields)?, cleanup: fields.decode()?, clauses: List::new() };
                for _ in 0..fields.next()? {
                    let clause = if fields.decode()? { Clause::Filter } else { Clause::Catch };
                    pad.clauses.push(clause(self.typed_value(fields)?));
                }
                pad.into()
            }
            code::CATCH_SWITCH => {
                let parent = self.value(fields, TypeId::TOKEN)?;
                let handlers = self.successors(fields.counted()?)?;
                CatchSwitch::new(parent, handlers, self.unwind(fields)?).into()
            }
            code::CATCH_PAD | code::CLEANUP_PAD => {
                let parent = self.value(fields, TypeId::TOKEN)?;
                let args = (0..fields.next()?).map(|_| self.typed_value(fields)).collect::<Read<_>>()?;
                let is_catch = code == code::CATCH_PAD;
                if is_catch { CatchPad::new(parent, args).into() } else { CleanupPad::new(parent, args).into() }
            }
            code::CATCH_RET => CatchRet::new(self.value(fields, TypeId::TOKEN)?, self.successor(fields)?).into(),
            code::CLEANUP_RET => CleanupRet::new(self.value(fields, TypeId::TOKEN)?, self.unwind(fields)?).into(),
            _ => {
                let inst = generated::from_operands(code, || self.typed_value(fields))?;
                return inst.map_or_else(|| unknown("instruction", code), Ok);
            }
        })
    }

    fn unwind(&self, fields: &mut Fields<'_>) -> Read<Option<crate::traits::Successor>> {
        if fields.is_empty() { Ok(None) } else { self.successor(fields).map(Some) }
    }

    #[inline(always)]
    fn atomicity(&self, is_atomic: bool, fields: &mut Fields<'_>) -> Read<Option<Atomicity>> {
        Ok(if is_atomic {
            Some(Atomicity { ordering: fields.decode()?, scope: self.sync_scope(fields)? })
        } else {
            None
        })
    }

    /// The values of a phi are often forward references, so their relative IDs are signed VBRs.
    #[inline(always)]
    fn phi(&mut self, fields: &mut Fields<'_>) -> Read<Phi> {
        let ty = self.ty(fields)?;
        let mut incoming = List::new();
        while let Some((&[distance, block], rest)) = fields.0.split_first_chunk() {
            let number = (self.value_count as u64).wrapping_sub(to_signed(distance).cast_unsigned());
            incoming.push(Incoming::new(self.value_numbered(number, ty)?, self.block_numbered(block)?));
            fields.0 = rest;
        }
        Ok(Phi { flags: fields.decode_or_zero()?, ty, incoming })
    }

    fn alloca(&mut self, fields: &mut Fields<'_>) -> Read<Alloca> {
        let ty = self.ty(fields)?;
        let count_type = self.ty(fields)?;
        let count = self.value_numbered(fields.next()?, count_type)?;
        let bits = fields.next()?;
        require(bits & alloca::HAS_TYPE != 0, "an `alloca` does not give its type")?;
        let high_align = bits >> alloca::HIGH_ALIGN_SHIFT << alloca::LOW_ALIGN_BITS;
        let is_one =
            count_type == TypeId::I32 && self.module.integer(count).is_some_and(|count| count.to_i64() == Some(1));
        Ok(Alloca {
            inalloca: bits & alloca::IN_ALLOCA != 0,
            swifterror: bits & alloca::SWIFT_ERROR != 0,
            ty,
            count: (!is_one).then_some(count),
            align: decode(high_align | bits & ((1 << alloca::LOW_ALIGN_BITS) - 1))?,
            addr_space: fields.optional().map_or(Ok(self.alloca_space), |space| narrow(space).map(AddrSpace))?,
        })
    }
}
