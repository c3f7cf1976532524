//! `call`, `invoke` and `callbr`.

use super::Reader;
use super::fields::{Fields, lookup};
use crate::format::bitcode::codes::call;
use crate::format::bitcode::error::{Read, fail, unknown};
use crate::inst::{Bundle, Call, CallBr, FastMathFlags, Invoke, TailKind};
use crate::ir::{CallingConv, TypeId};
use crate::storage::list::List;

/// The convention in the operand that has it, which must have `required` and may have `allowed` beside it.
#[inline]
fn convention(bits: u64, shift: u32, required: u64, allowed: u64) -> Read<CallingConv> {
    let is_known = bits & !(call::MAX_CONVENTION << shift | allowed) == required;
    if is_known {
        Ok(CallingConv((bits >> shift & call::MAX_CONVENTION) as u16))
    } else {
        unknown("kind of call", bits)
    }
}

impl Reader<'_> {
    pub(super) fn bundle(&mut self, fields: &mut Fields<'_>) -> Read<()> {
        let mut bundle =
            Bundle { tag: lookup(&self.bundle_tags, fields.next()?, "bundle tag")?, operands: List::new() };
        while let Some(&first) = fields.0.first() {
            bundle.operands.push(if first == call::METADATA_MARK {
                fields.next().and_then(|_| self.value(fields, TypeId::METADATA))?
            } else {
                self.typed_value(fields)?
            });
        }
        self.function.bundles.push(bundle);
        Ok(())
    }

    /// Reads the signature, the callee and the arguments.
    #[inline(always)]
    fn call_site(&mut self, fields: &mut Fields<'_>) -> Read<Call> {
        let (function_type, callee, mut args) = (self.ty(fields)?, self.typed_value(fields)?, List::new());
        loop {
            let Some(signature) = self.module.ty(function_type).as_function() else {
                return fail("the type of a call is no function type");
            };
            args.push(match signature.params.get(args.len()) {
                Some(&ty) => self.value(fields, ty)?,
                None if signature.variadic && !fields.is_empty() => self.typed_value(fields)?,
                None => break,
            });
        }
        Ok(Call { bundles: std::mem::take(&mut self.function.bundles), ..Call::new(function_type, callee, args) })
    }

    #[inline(always)]
    pub(super) fn call(&mut self, fields: &mut Fields<'_>) -> Read<Call> {
        const TAILS: u64 = call::TAIL | call::MUST_TAIL | call::NO_TAIL;
        let (attrs, bits) = (self.attrs(fields.next()?)?, fields.next()?);
        let calling_conv = convention(bits, call::CONVENTION_SHIFT, call::HAS_TYPE, TAILS | call::HAS_FLAGS)?;
        let flags = if bits & call::HAS_FLAGS == 0 { FastMathFlags::empty() } else { fields.decode()? };
        let tail = match bits & TAILS {
            0 => None,
            call::TAIL => Some(TailKind::Tail),
            call::NO_TAIL.. => Some(TailKind::NoTail),
            _ => Some(TailKind::MustTail),
        };
        Ok(Call { tail, flags, calling_conv, attrs, ..self.call_site(fields)? })
    }

    #[inline(never)]
    pub(super) fn invoke(&mut self, fields: &mut Fields<'_>) -> Read<Invoke> {
        let (attrs, calling_conv) =
            (self.attrs(fields.next()?)?, convention(fields.next()?, 0, call::INVOKE_HAS_TYPE, 0)?);
        let (normal, unwind) = (self.successor(fields)?, self.successor(fields)?);
        let Call { function_type, callee, args, bundles, .. } = self.call_site(fields)?;
        Ok(Invoke { calling_conv, function_type, callee, args, attrs, bundles, normal, unwind })
    }

    #[inline(never)]
    pub(super) fn call_br(&mut self, fields: &mut Fields<'_>) -> Read<CallBr> {
        let attrs = self.attrs(fields.next()?)?;
        let calling_conv = convention(fields.next()?, call::CONVENTION_SHIFT, call::HAS_TYPE, 0)?;
        let (fallthrough, indirect) = (self.successor(fields)?, self.successors(fields.counted()?)?);
        let Call { function_type, callee, args, bundles, .. } = self.call_site(fields)?;
        Ok(CallBr { calling_conv, function_type, callee, args, attrs, bundles, fallthrough, indirect })
    }
}
