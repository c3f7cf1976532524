//! The constants block. The most used constants get the highest value IDs, so that their relative IDs are shortest.

use hashbrown::HashMap;

use super::Writer;
use super::attributes::push_range;
use super::numbering::ValueEnumerator;
use super::table::UNNUMBERED;
use crate::format::bitcode::codes::constant as code;
use crate::format::bitcode::encoding::{Encoded, encode_float};
use crate::format::bitcode::error::{Written, unrepresentable};
use crate::format::bitcode::generated::{InstRecord, record_of};
use crate::format::bitcode::stream::from_signed;
use crate::format::bitcode::stream::write::Block;
use crate::format::bitcode::wide;
use crate::inst::{GepFlags, GetElementPtr, Inst};
use crate::ir::{
    AddrSpace, BlockId, ConstExpr, Constant, FunctionId, InRange, Integer, Module, Type, TypeId, Value, VectorLen,
};
use crate::traits::Operands;

/// A longer `splat` of a number is written as that number, which LLVM 19 and later read.
const MAX_LISTED_LANES: u32 = 1 << 16;

/// A constant that gets a record. Most variants are constants that the encoding needs and the module does not have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ConstantEntry {
    /// A constant of the module.
    Interned(Value),
    /// Inline assembly, with the signature of a call.
    Assembly(Value, TypeId),
    Int(TypeId, i64),
    NullPointer,
    Poison(TypeId),
    /// The lane of a scalable `splat`, inserted into `poison`.
    FirstLane(Value),
    /// The mask that repeats the first lane of a scalable vector of this length.
    ZeroMask(u32),
}

#[derive(Default)]
pub struct ConstantNumbers {
    /// Each with the number of its uses by instructions.
    entries: Vec<(ConstantEntry, u32)>,
    /// The index in `entries`, and after `finish_constants` the value ID: by constant index, and for the other entries.
    interned: Vec<u32>,
    others: HashMap<ConstantEntry, u32>,
}

impl ConstantNumbers {
    pub fn new(module: &Module) -> Self {
        Self { interned: vec![UNNUMBERED; module.constants.items().len()], ..Self::default() }
    }

    #[inline(always)]
    pub fn number(&self, value: Value) -> u32 {
        self.interned[value.index()]
    }

    pub fn entry_number(&self, entry: ConstantEntry) -> u64 {
        self.others[&entry].into()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    fn number_mut(&mut self, entry: ConstantEntry) -> &mut u32 {
        match entry {
            ConstantEntry::Interned(value) => &mut self.interned[value.index()],
            _ => self.others.entry(entry).or_insert(UNNUMBERED),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, entry: ConstantEntry, uses: u32) {
        let next = self.entries.len() as u32;
        match self.number_mut(entry) {
            index @ &mut UNNUMBERED => {
                *index = next;
                self.entries.push((entry, uses));
            }
            &mut index => self.entries[index as usize].1 += uses,
        }
    }
}

/// Whether an array or a vector gets a `DATA` record, with the raw bits of its members and no records for them.
fn is_data(module: &Module, ty: TypeId, members: &[Value]) -> bool {
    let (Type::Array { element, .. } | Type::Vector { element, .. }) = *module.ty(ty) else { return false };
    let is_number = |&member: &Value| matches!(module.constant(member), Some(Constant::Int(_) | Constant::Float(_)));
    let has_width = match module.ty(element) {
        Type::Float(kind) => kind.bits() <= 64,
        other => matches!(other, Type::Int(8 | 16 | 32 | 64)),
    };
    has_width && members.iter().all(is_number)
}

/// The defaults of the operands of `ptrauth` after the key.
const PTRAUTH_DEFAULTS: [ConstantEntry; 2] = [ConstantEntry::Int(TypeId::I64, 0), ConstantEntry::NullPointer];
pub const COUNT_OF_ONE: ConstantEntry = ConstantEntry::Int(TypeId::I32, 1);
const FIRST_INDEX: ConstantEntry = ConstantEntry::Int(TypeId::I64, 0);

impl ValueEnumerator<'_> {
    /// Reaches a constant or a global that is an operand of an instruction.
    #[inline(always)]
    pub fn count_use(&mut self, value: Value) {
        self.reach_value(value, 1);
    }

    pub fn reach_constant(&mut self, value: Value) {
        self.reach_value(value, 0);
    }

    #[inline(always)]
    fn reach_value(&mut self, value: Value, uses: u32) {
        match value.as_global() {
            None => self.constants.add(ConstantEntry::Interned(value), uses),
            Some(_) if self.value(value) == UNNUMBERED => self.refuse("a global is used that was erased"),
            Some(_) => {}
        }
    }

    pub fn reach_assembly(&mut self, assembly: Value, signature: TypeId) {
        self.reach_type(self.module.type_of(assembly));
        self.constants.add(ConstantEntry::Assembly(assembly, signature), 1);
    }

    fn reach_members(&mut self, value: Value) {
        let module = self.module;
        let (ty, constant) = &self.module.constants.items()[value.index()];
        self.reach_type(*ty);
        match (constant, module.ty(*ty).vector_len()) {
            (Constant::Aggregate(members), _) if is_data(module, *ty, members) => return,
            (Constant::Splat(_), Some(VectorLen::Scalable(len))) => {
                self.types.masks.add(len);
                let parts = [
                    ConstantEntry::Poison(*ty),
                    FIRST_INDEX,
                    ConstantEntry::FirstLane(value),
                    ConstantEntry::ZeroMask(len),
                ];
                parts.into_iter().for_each(|part| self.constants.add(part, 0));
            }
            (Constant::PtrAuth(_), _) => PTRAUTH_DEFAULTS.into_iter().for_each(|part| self.constants.add(part, 0)),
            (Constant::Expr(expr), _) if let Inst::GetElementPtr(gep) = &expr.inst => self.reach_type(gep.source_type),
            (Constant::BlockAddress { function, .. }, _) => self.reach_constant((*function).into()),
            _ => {}
        }
        constant.for_each_operand(|member| self.reach_constant(member));
    }

    fn entry_type(&self, entry: ConstantEntry) -> u64 {
        self.types.number(match entry {
            ConstantEntry::Interned(value) | ConstantEntry::Assembly(value, _) | ConstantEntry::FirstLane(value) => {
                self.module.type_of(value)
            }
            ConstantEntry::Int(ty, _) | ConstantEntry::Poison(ty) => ty,
            ConstantEntry::NullPointer => TypeId::PTR,
            ConstantEntry::ZeroMask(len) => return self.types.mask_number(len),
        })
    }

    pub fn finish_constants(&mut self) {
        let mut done = 0;
        while let Some(&(entry, _)) = self.constants.entries.get(done) {
            done += 1;
            if let ConstantEntry::Interned(value) = entry {
                self.reach_members(value);
            }
        }
        // Constants of one type are grouped, to share a `SET_TYPE` record. Types are in the order of their IDs.
        let mut entries = std::mem::take(&mut self.constants.entries);
        entries.sort_by_cached_key(|&(entry, uses)| (uses.checked_ilog2(), self.entry_type(entry)));
        for (number, &(entry, _)) in (self.globals.len() as u32..).zip(&entries) {
            *self.constants.number_mut(entry) = number;
        }
        self.constants.entries = entries;
    }
}

/// Builds the record of one constant at a time.
struct ConstantWriter<'w> {
    writer: &'w Writer<'w>,
    operands: Vec<u64>,
    /// For the functions that a `blockaddress` names.
    block_numbers: HashMap<FunctionId, HashMap<BlockId, u64>>,
}

impl Writer<'_> {
    pub(super) fn constants(&self, out: &mut Block<'_>) -> Written {
        let mut record = ConstantWriter { writer: self, operands: Vec::new(), block_numbers: HashMap::new() };
        let mut last_type = None;
        for &(entry, _) in &self.numbers.constants.entries {
            let ty = self.numbers.entry_type(entry);
            if last_type.replace(ty) != Some(ty) {
                out.record(code::SET_TYPE, &[ty]);
            }
            record.operands.clear();
            let code = record.entry(entry)?;
            out.record(code, &record.operands);
        }
        Ok(())
    }
}

impl ConstantWriter<'_> {
    fn push(&mut self, value: Value) {
        self.operands.push(self.writer.numbers.value(value).into());
    }

    fn push_typed(&mut self, value: Value) {
        self.operands.push(self.writer.numbers.types.number(self.writer.module.type_of(value)));
        self.push(value);
    }

    fn push_entry(&mut self, entry: ConstantEntry) {
        self.operands.push(self.writer.numbers.constants.entry_number(entry));
    }

    fn integer(&mut self, integer: &Integer, [narrow_code, wide_code]: [u32; 2]) -> u32 {
        if let Some(number) = integer.to_i64().filter(|_| integer.bits() <= 64) {
            self.operands.push(from_signed(number));
            return narrow_code;
        }
        wide::encode(integer, &mut self.operands);
        wide_code
    }

    /// Pushes the operands, and returns the code.
    fn entry(&mut self, entry: ConstantEntry) -> Written<u32> {
        let Writer { module, numbers, .. } = self.writer;
        Ok(match entry {
            ConstantEntry::Interned(value) => {
                let (ty, constant) = &module.constants.items()[value.index()];
                self.constant(value, *ty, constant)?
            }
            ConstantEntry::Assembly(value, signature) => {
                let Some(Constant::InlineAsm(asm)) = module.constant(value) else { unreachable!("it was a callee") };
                self.operands.extend([numbers.types.number(signature), asm.flags.bits().into()]);
                for text in [&asm.template, &asm.constraints] {
                    self.operands.extend([text.len() as u64].into_iter().chain(text.iter().map(|&byte| byte.into())));
                }
                code::INLINE_ASM
            }
            ConstantEntry::Int(_, number) => {
                self.integer(&Integer::new(64, number.into()), [code::INTEGER, code::WIDE_INTEGER])
            }
            ConstantEntry::NullPointer | ConstantEntry::ZeroMask(_) => code::NULL,
            ConstantEntry::Poison(_) => code::POISON,
            ConstantEntry::FirstLane(splat) => {
                self.push_entry(ConstantEntry::Poison(module.type_of(splat)));
                module.constant(splat).into_iter().for_each(|splat| splat.for_each_operand(|lane| self.push(lane)));
                self.operands.push(numbers.types.number(TypeId::I64));
                self.push_entry(FIRST_INDEX);
                code::INSERT_ELEMENT
            }
        })
    }

    fn constant(&mut self, value: Value, ty: TypeId, constant: &Constant) -> Written<u32> {
        let module = self.writer.module;
        Ok(match constant {
            Constant::Int(integer) => self.integer(integer, [code::INTEGER, code::WIDE_INTEGER]),
            Constant::Byte(bits) => self.integer(bits, [code::BYTE, code::WIDE_BYTE]),
            &Constant::Float(bits) => {
                let Type::Float(kind) = *module.ty(module.scalar_type(ty)) else {
                    return unrepresentable("a float has another type");
                };
                encode_float(kind, bits, &mut self.operands);
                code::FLOAT
            }
            Constant::Null | Constant::None | Constant::Zero => code::NULL,
            Constant::Undef => code::UNDEF,
            Constant::Poison => code::POISON,
            Constant::Aggregate(members) => self.aggregate(ty, members),
            Constant::Bytes(bytes) => {
                let text = bytes.strip_suffix(b"\0").filter(|text| !text.is_empty() && !text.contains(&0));
                self.operands.extend(text.unwrap_or(bytes).iter().map(|&byte| u64::from(byte)));
                if bytes.is_empty() { code::NULL } else { text.map_or(code::STRING, |_| code::C_STRING) }
            }
            &Constant::Splat(lane) => match (module.ty(ty).vector_len(), module.constant(lane)) {
                (Some(VectorLen::Fixed(len @ ..=MAX_LISTED_LANES)), _) => self.aggregate(ty, &vec![lane; len as usize]),
                (Some(VectorLen::Scalable(len)), _) => {
                    for part in
                        [ConstantEntry::FirstLane(value), ConstantEntry::Poison(ty), ConstantEntry::ZeroMask(len)]
                    {
                        self.push_entry(part);
                    }
                    code::SHUFFLE
                }
                (Some(_), Some(number @ (Constant::Int(_) | Constant::Float(_)))) => self.constant(lane, ty, number)?,
                _ => return unrepresentable("a `splat` is of no number and too long, or is no vector"),
            },
            &Constant::BlockAddress { function, block } => {
                let number_blocks =
                    || module.as_function(function).map(|id| module.function(id).blocks().zip(0..).collect());
                let numbers = self.block_numbers.entry(function).or_insert_with(|| number_blocks().unwrap_or_default());
                let Some(&number) = numbers.get(&block) else {
                    return unrepresentable("a `blockaddress` names no block");
                };
                self.push_typed(function.into());
                self.operands.push(number);
                code::BLOCK_ADDRESS
            }
            &(Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global)) => {
                self.push_typed(global.into());
                if let Constant::NoCfi(_) = constant { code::NO_CFI } else { code::DSO_LOCAL_EQUIVALENT }
            }
            Constant::PtrAuth(given) => {
                given.iter().for_each(|&operand| self.push(operand));
                for entry in PTRAUTH_DEFAULTS.into_iter().skip(given.len().saturating_sub(2)) {
                    self.push_entry(entry);
                }
                if given.len() > 4 { code::PTRAUTH_WITH_SYMBOL } else { code::PTRAUTH }
            }
            Constant::InlineAsm(_) => return unrepresentable("inline assembly is used other than as a callee"),
            Constant::Expr(expr) => self.expression(ty, expr)?,
        })
    }

    fn aggregate(&mut self, ty: TypeId, members: &[Value]) -> u32 {
        let module = self.writer.module;
        if members.is_empty() {
            // LLVM's parser reads an empty array `[]` as poison.
            return if matches!(module.ty(ty), Type::Array { .. }) { code::POISON } else { code::NULL };
        }
        if !is_data(module, ty, members) {
            members.iter().for_each(|&member| self.push(member));
            return code::AGGREGATE;
        }
        self.operands.extend(members.iter().filter_map(|&member| match module.constant(member)? {
            &Constant::Float(bits) => Some(bits as u64),
            _ => module.integer(member)?.to_u64(),
        }));
        code::DATA
    }

    fn expression(&mut self, ty: TypeId, ConstExpr { inst, in_range }: &ConstExpr) -> Written<u32> {
        // The record is `before`, the operands, then `after`. `typed` has a bit for each operand that follows its type
        // ID.
        let (code, before, typed, after): (_, Option<u64>, u8, [Option<u64>; 2]) = match (record_of(inst), inst) {
            (InstRecord::Unary { operation, flags, .. }, _) => (code::UNARY, Some(operation), 0, [None, Some(flags)]),
            (InstRecord::Binary { operation, flags, .. }, _) => (code::BINARY, Some(operation), 0, [None, Some(flags)]),
            (InstRecord::Cast { operation, flags: 0, .. }, _) => (code::CAST, Some(operation), 0b1, [None; 2]),
            (_, Inst::ICmp(compare)) => (code::COMPARE, None, 0b1, [Some(compare.predicate.encode()), None]),
            (_, Inst::FCmp(compare)) => (code::COMPARE, None, 0b1, [Some(compare.predicate.encode()), None]),
            (_, Inst::Select(_)) => (code::SELECT, None, 0, [None; 2]),
            (_, Inst::ExtractElement(_)) => (code::EXTRACT_ELEMENT, None, 0b11, [None; 2]),
            (_, Inst::InsertElement(_)) => (code::INSERT_ELEMENT, None, 0b100, [None; 2]),
            (_, Inst::ShuffleVector(shuffle)) => match self.writer.module.type_of(shuffle.lhs) == ty {
                true => (code::SHUFFLE, None, 0, [None; 2]),
                false => (code::RESIZING_SHUFFLE, None, 0b1, [None; 2]),
            },
            (_, Inst::GetElementPtr(gep)) => return Ok(self.gep(gep, *in_range)),
            _ => {
                return unrepresentable(format_args!(
                    "a constant expression is a `{}` of this form",
                    inst.opcode().mnemonic()
                ));
            }
        };
        self.operands.extend(before);
        for (index, operand) in inst.operands().enumerate() {
            if typed >> index & 1 == 1 { self.push_typed(operand) } else { self.push(operand) }
        }
        let [predicate, flags] = after;
        self.operands.extend(predicate.into_iter().chain(flags.filter(|&flags| flags != 0)));
        Ok(code)
    }

    fn gep(&mut self, gep: &GetElementPtr, in_range: Option<InRange>) -> u32 {
        let Writer { module, numbers, layout, .. } = self.writer;
        self.operands.push(numbers.types.number(gep.source_type));
        let code = match in_range {
            None if gep.flags.is_empty() => code::PLAIN_GEP,
            None if gep.flags == GepFlags::INBOUNDS => code::INBOUNDS_GEP,
            None => {
                self.operands.push(gep.flags.encode());
                code::GEP
            }
            Some(InRange::Index(index)) => {
                self.operands.push(u64::from(index) << 1 | gep.flags.contains(GepFlags::INBOUNDS).encode());
                code::GEP_IN_RANGE_INDEX
            }
            Some(InRange::Bytes(start, end)) => {
                let pointer = module.ty(module.scalar_type(module.type_of(gep.base)));
                let bits = layout.index_bits(if let Type::Ptr(space) = pointer { *space } else { AddrSpace::DEFAULT });
                self.operands.push(gep.flags.encode());
                push_range([&Integer::new(bits, start.into()), &Integer::new(bits, end.into())], &mut self.operands);
                code::GEP_IN_RANGE
            }
        };
        gep.operands().for_each(|operand| self.push_typed(operand));
        code
    }
}
