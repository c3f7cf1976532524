//! `call`, `invoke` and `callbr`.

use super::Reader;
use super::fields::{Fields, lookup};
use crate::format::bitcode::codes::call;
use crate::format::bitcode::error::{Read, fail, unknown};
use crate::inst::{Bundle, Call, CallBr, FastMathFlags, Invoke, TailKind};
use crate::ir::{CallingConv, TypeId};
use crate::storage::list::List;

/// Extracts the calling convention from its operand. Of the other bits, `required` must be set and `allowed` may be.
#[inline]
fn convention(bits: u64, shift: u32, required: u64, allowed: u64) -> Read<CallingConv> {
    if bits & !(call::MAX_CONVENTION << shift | allowed) != required {
        return unknown("kind of call", bits);
    }
    Ok(CallingConv((bits >> shift & call::MAX_CONVENTION) as u16))
}

impl Reader<'_> {
    pub(super) fn bundle(&mut self, fields: &mut Fields<'_>) -> Read<()> {
        let tag = lookup(&self.bundle_tags, fields.next()?, "bundle tag")?;
        let mut operands = List::new();
        while let Some(&first) = fields.0.first() {
            operands.push(if first == call::METADATA_MARK {
                fields.next()?;
                self.value(fields, TypeId::METADATA)?
            } else {
                self.typed_value(fields)?
            });
        }
        self.function.bundles.push(Bundle { tag, operands });
        Ok(())
    }

    /// Reads the signature, the callee and the arguments.
    #[inline(always)]
    fn call_site(&mut self, fields: &mut Fields<'_>) -> Read<Call> {
        let function_type = self.ty(fields)?;
        let callee = self.typed_value(fields)?;
        let mut args = List::new();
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
        let attrs = self.attrs(fields.next()?)?;
        let bits = fields.next()?;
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
        let attrs = self.attrs(fields.next()?)?;
        let calling_conv = convention(fields.next()?, 0, call::INVOKE_HAS_TYPE, 0)?;
        let normal = self.successor(fields)?;
        let unwind = self.successor(fields)?;
        let Call { function_type, callee, args, bundles, .. } = self.call_site(fields)?;
        Ok(Invoke { calling_conv, function_type, callee, args, attrs, bundles, normal, unwind })
    }

    #[inline(never)]
    pub(super) fn call_br(&mut self, fields: &mut Fields<'_>) -> Read<CallBr> {
        let attrs = self.attrs(fields.next()?)?;
        let calling_conv = convention(fields.next()?, call::CONVENTION_SHIFT, call::HAS_TYPE, 0)?;
        let fallthrough = self.successor(fields)?;
        let indirect = self.successors(fields.counted()?)?;
        let Call { function_type, callee, args, bundles, .. } = self.call_site(fields)?;
        Ok(CallBr { calling_conv, function_type, callee, args, attrs, bundles, fallthrough, indirect })
    }
}
