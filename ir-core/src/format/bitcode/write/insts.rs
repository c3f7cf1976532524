//! The records of instructions. The patterns name every field, so a new instruction or field does not compile until
//! it is written.

use super::body::BodyWriter;
use super::constants::{COUNT_OF_ONE, ConstantEntry};
use crate::format::bitcode::codes::{ELEMENTWISE, alloca, call, function as code};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::generated::{InstRecord, Irregular, record_of};
use crate::format::bitcode::stream::from_signed;
use crate::format::bitcode::stream::write::Block;
use crate::inst::*;
use crate::ir::{AddrSpace, CallingConv, Constant, Symbol, TypeId, Value, ValueKind};
use crate::traits::{Operands, Successor};

/// Pushes operands in order. Each is named by the method that encodes it.
macro_rules! push {
    ($body:ident $(, $how:ident($($what:expr),*))*) => {{ $($body.$how($($what),*);)* }};
}

/// Like `push!`, and evaluates to the record's code.
macro_rules! record {
    ($body:ident, $code:expr, $($operands:tt)*) => {{ push!($body, $($operands)*); $code }};
}

impl BodyWriter<'_, '_> {
    #[inline(always)]
    fn ty(&mut self, ty: TypeId) {
        self.push(self.writer.numbers.types.number(ty));
    }

    #[inline(always)]
    fn type_of(&mut self, value: Value) {
        self.ty(self.function.type_of(value));
    }

    /// Pushes a relative value ID, modulo 2^32, and returns the absolute ID.
    #[inline(always)]
    fn value(&mut self, value: Value) -> u32 {
        let number = self.number(value);
        self.push(self.next_value.wrapping_sub(number).into());
        number
    }

    /// Pushes a relative value ID, and the type ID too if it is a forward reference.
    #[inline(always)]
    fn typed(&mut self, value: Value) {
        self.is_broken |= matches!(value.kind(), ValueKind::Metadata(_));
        if self.value(value) >= self.next_value {
            self.type_of(value);
        }
    }

    #[inline(always)]
    fn all_typed(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.typed(value));
    }

    #[inline(always)]
    fn encoded(&mut self, fact: impl Encoded) {
        self.push(fact.encode());
    }

    /// Trailing flags, which are left out if they are 0.
    #[inline(always)]
    fn flags(&mut self, bits: u64) {
        if bits != 0 {
            self.push(bits);
        }
    }

    #[inline(always)]
    fn block(&mut self, Successor(block): Successor) {
        let number = self.block_number(block);
        self.push(number);
    }

    fn blocks(&mut self, blocks: &[Successor]) {
        blocks.iter().for_each(|&block| self.block(block));
    }

    fn count<T>(&mut self, items: &[T]) {
        self.push(items.len() as u64);
    }

    fn indices(&mut self, indices: &[u32]) {
        indices.iter().for_each(|&index| self.push(index.into()));
    }

    fn scope(&mut self, scope: Option<Symbol>) {
        self.push(self.writer.numbers.sync_scope(scope));
    }

    /// Pushes the ordering and the scope of an atomic access, and returns the record's code.
    #[inline(always)]
    fn atomicity(&mut self, atomic: Option<Atomicity>, [plain, ordered]: [u32; 2]) -> u32 {
        atomic.map_or(plain, |Atomicity { scope, ordering }| record!(self, ordered, encoded(ordering), scope(scope)))
    }

    #[inline(always)]
    pub fn inst(&mut self, inst: &Inst, out: &mut Block<'_>) {
        let code = match record_of(inst) {
            InstRecord::Unary { operation, value, flags } => {
                record!(self, code::UNARY, typed(value), push(operation), flags(flags))
            }
            InstRecord::Binary { operation, lhs, rhs, flags } => {
                record!(self, code::BINARY, typed(lhs), value(rhs), push(operation), flags(flags))
            }
            InstRecord::Cast { operation, value, to, flags } => {
                record!(self, code::CAST, typed(value), ty(to), push(operation), flags(flags))
            }
            InstRecord::Operands { code } => {
                inst.operands().for_each(|value| self.typed(value));
                code
            }
            InstRecord::Irregular(inst) => self.irregular(inst, out),
        };
        self.flush(code, out);
    }

    #[inline(always)]
    fn irregular(&mut self, inst: Irregular<'_>, out: &mut Block<'_>) -> u32 {
        match inst {
            Irregular::Ret(Ret { value }) => record!(self, code::RET, all_typed(value.as_slice())),
            Irregular::Br(&Br { branch: Branch::Always(target) }) => record!(self, code::BR, block(target)),
            Irregular::Br(&Br { branch: Branch::If { condition, if_true, if_false } }) => {
                record!(self, code::BR, block(if_true), block(if_false), value(condition))
            }
            Irregular::Switch(&Switch { value, default, ref cases }) => {
                record!(self, code::SWITCH, type_of(value), value(value), block(default), cases(cases))
            }
            Irregular::IndirectBr(&IndirectBr { address, ref targets }) => {
                record!(self, code::INDIRECT_BR, type_of(address), value(address), blocks(targets))
            }
            Irregular::InsertElement(&InsertElement { vector, element, index }) => {
                record!(self, code::INSERT_ELEMENT, typed(vector), value(element), typed(index))
            }
            Irregular::ShuffleVector(&ShuffleVector { lhs, rhs, mask }) => {
                record!(self, code::SHUFFLE, typed(lhs), value(rhs), typed(mask))
            }
            Irregular::ExtractValue(&ExtractValue { aggregate, ref indices }) => {
                record!(self, code::EXTRACT_VALUE, typed(aggregate), indices(indices))
            }
            Irregular::InsertValue(&InsertValue { aggregate, element, ref indices }) => {
                record!(self, code::INSERT_VALUE, typed(aggregate), typed(element), indices(indices))
            }
            Irregular::Alloca(alloca) => record!(self, code::ALLOCA, alloca(alloca)),
            Irregular::Load(&Load { volatile, ty, ptr, atomic, align }) => {
                push!(self, typed(ptr), ty(ty), encoded(align), encoded(volatile));
                self.atomicity(atomic, [code::LOAD, code::ATOMIC_LOAD])
            }
            Irregular::Store(&Store { volatile, value, ptr, atomic, align }) => {
                push!(self, typed(ptr), typed(value), encoded(align), encoded(volatile));
                self.atomicity(atomic, [code::STORE, code::ATOMIC_STORE])
            }
            Irregular::GetElementPtr(&GetElementPtr { flags, source_type, base, ref indices }) => {
                record!(self, code::GEP, encoded(flags), ty(source_type), typed(base), all_typed(indices))
            }
            Irregular::Fence(&Fence { scope, ordering }) => record!(self, code::FENCE, encoded(ordering), scope(scope)),
            Irregular::CmpXchg(&CmpXchg { weak, volatile, ptr, expected, new, scope, success, failure, align }) => {
                push!(self, typed(ptr), typed(expected), value(new), encoded(volatile), encoded(success));
                record!(self, code::CMP_XCHG, scope(scope), encoded(failure), encoded(weak), encoded(align))
            }
            Irregular::AtomicRmw(&AtomicRmw { volatile, elementwise, op, ptr, value, scope, ordering, align }) => {
                let op = op.encode() | if elementwise { ELEMENTWISE } else { 0 };
                push!(self, typed(ptr), typed(value), push(op), encoded(volatile), encoded(ordering));
                record!(self, code::ATOMIC_RMW, scope(scope), encoded(align))
            }
            Irregular::ICmp(&ICmp { samesign, predicate, lhs, rhs }) => {
                record!(self, code::COMPARE, typed(lhs), value(rhs), encoded(predicate), flags(samesign.encode()))
            }
            Irregular::FCmp(&FCmp { flags, predicate, lhs, rhs }) => {
                record!(self, code::COMPARE, typed(lhs), value(rhs), encoded(predicate), flags(flags.encode()))
            }
            Irregular::Phi(&Phi { flags, ty, ref incoming }) => {
                record!(self, code::PHI, ty(ty), incoming(incoming), flags(flags.encode()))
            }
            Irregular::Select(&Select { flags, condition, if_true, if_false }) => {
                record!(self, code::SELECT, typed(if_true), value(if_false), typed(condition), flags(flags.encode()))
            }
            Irregular::Call(inst) => {
                let &Call { tail, flags, calling_conv, function_type, callee, ref args, attrs, ref bundles } = inst;
                let tail = tail.map_or(0, |tail| match tail {
                    TailKind::Tail => call::TAIL,
                    TailKind::MustTail => call::TAIL | call::MUST_TAIL,
                    TailKind::NoTail => call::NO_TAIL,
                });
                let bits = tail | call::HAS_TYPE | if flags.is_empty() { 0 } else { call::HAS_FLAGS };
                self.bundles(bundles, out);
                push!(self, attrs(attrs), convention(calling_conv, call::CONVENTION_SHIFT, bits));
                record!(self, code::CALL, flags(flags.encode()), call_site(function_type, callee, args))
            }
            Irregular::Invoke(inst) => {
                let Invoke { calling_conv, function_type, callee, args, attrs, bundles, normal, unwind } = inst;
                self.bundles(bundles, out);
                push!(self, attrs(*attrs), convention(*calling_conv, 0, call::INVOKE_HAS_TYPE));
                record!(self, code::INVOKE, block(*normal), block(*unwind), call_site(*function_type, *callee, args))
            }
            Irregular::CallBr(inst) => {
                let CallBr { calling_conv, function_type, callee, args, attrs, bundles, fallthrough, indirect } = inst;
                self.bundles(bundles, out);
                push!(self, attrs(*attrs), convention(*calling_conv, call::CONVENTION_SHIFT, call::HAS_TYPE));
                push!(self, block(*fallthrough), count(indirect), blocks(indirect));
                record!(self, code::CALL_BR, call_site(*function_type, *callee, args))
            }
            Irregular::VaArg(&VaArg { list, ty }) => record!(self, code::VA_ARG, type_of(list), value(list), ty(ty)),
            Irregular::LandingPad(&LandingPad { ty, cleanup, ref clauses }) => {
                record!(self, code::LANDING_PAD, ty(ty), encoded(cleanup), count(clauses), clauses(clauses))
            }
            Irregular::CatchSwitch(CatchSwitch { parent, handlers, unwind }) => {
                push!(self, value(*parent), count(handlers), blocks(handlers));
                record!(self, code::CATCH_SWITCH, blocks(unwind.as_slice()))
            }
            Irregular::CatchPad(CatchPad { parent, args }) => {
                record!(self, code::CATCH_PAD, value(*parent), count(args), all_typed(args))
            }
            Irregular::CleanupPad(CleanupPad { parent, args }) => {
                record!(self, code::CLEANUP_PAD, value(*parent), count(args), all_typed(args))
            }
            Irregular::CatchRet(&CatchRet { pad, target }) => record!(self, code::CATCH_RET, value(pad), block(target)),
            Irregular::CleanupRet(CleanupRet { pad, unwind }) => {
                record!(self, code::CLEANUP_RET, value(*pad), blocks(unwind.as_slice()))
            }
            Irregular::Custom => unreachable!("the numbering refuses a user's instruction"),
        }
    }

    /// The values of cases have absolute value IDs.
    fn cases(&mut self, cases: &[Case]) {
        for &Case { value, target } in cases {
            let number = self.number(value);
            push!(self, push(number.into()), block(target));
        }
    }

    #[inline(always)]
    fn incoming(&mut self, entries: &[Incoming]) {
        for &Incoming { value, block } in entries {
            let distance = i64::from(self.next_value) - i64::from(self.number(value));
            push!(self, push(from_signed(distance)), block(Successor(block.0)));
        }
    }

    fn clauses(&mut self, clauses: &[Clause]) {
        for &clause in clauses {
            match clause {
                Clause::Catch(ty) => push!(self, push(0), typed(ty)),
                Clause::Filter(types) => push!(self, push(1), typed(types)),
            }
        }
    }

    fn alloca(&mut self, &Alloca { inalloca, swifterror, ty, count, align, addr_space }: &Alloca) {
        let (count_type, count) = match count {
            Some(count) => (self.function.type_of(count), self.number(count).into()),
            None => (TypeId::I32, self.writer.numbers.constants.entry_number(COUNT_OF_ONE)),
        };
        let low = align.encode() % (1 << alloca::LOW_ALIGN_BITS);
        let high = align.encode() >> alloca::LOW_ALIGN_BITS;
        let keywords = (inalloca.encode() * alloca::IN_ALLOCA) | (swifterror.encode() * alloca::SWIFT_ERROR);
        let bits = low | keywords | alloca::HAS_TYPE | high << alloca::HIGH_ALIGN_SHIFT;
        push!(self, ty(ty), ty(count_type), push(count), push(bits));
        // For a module with no data layout, some of LLVM's tools assume the triple's layout and some the default one.
        let usual = self.writer.layout.alloca_addr_space();
        if addr_space != usual || usual != AddrSpace::DEFAULT && self.writer.module.data_layout.is_empty() {
            self.push(addr_space.0.into());
        }
    }

    /// Each bundle is a separate record, before the record of its call.
    #[inline(always)]
    fn bundles(&mut self, bundles: &[Bundle], out: &mut Block<'_>) {
        for Bundle { tag, operands } in bundles {
            self.push(self.writer.numbers.bundle_tags.number(*tag));
            for &operand in operands {
                match operand.kind() {
                    ValueKind::Metadata(_) => push!(self, push(call::METADATA_MARK), value(operand)),
                    _ => self.typed(operand),
                }
            }
            self.flush(code::BUNDLE, out);
        }
    }

    #[inline(always)]
    fn attrs(&mut self, attrs: crate::ir::AttrListId) {
        self.push(self.writer.numbers.attrs(attrs));
    }

    #[inline(always)]
    fn convention(&mut self, CallingConv(number): CallingConv, shift: u32, bits: u64) {
        self.is_broken |= u64::from(number) > call::MAX_CONVENTION;
        self.push(u64::from(number) << shift | bits);
    }

    #[inline(always)]
    fn call_site(&mut self, function_type: TypeId, callee: Value, args: &[Value]) {
        let module = self.writer.module;
        let signature = module.ty(function_type).as_function();
        let split = signature
            .and_then(|it| args.split_at_checked(it.params.len()).filter(|(_, rest)| it.variadic || rest.is_empty()));
        let Some((fixed, variadic)) = split else { return self.is_broken = true };
        self.ty(function_type);
        match module.constant(callee) {
            Some(Constant::InlineAsm(_)) => {
                let number = self.writer.numbers.constants.entry_number(ConstantEntry::Assembly(callee, function_type));
                self.push(u64::from(self.next_value) - number);
            }
            _ => self.typed(callee),
        }
        fixed.iter().for_each(|&arg| _ = self.value(arg));
        self.all_typed(variadic);
    }
}
