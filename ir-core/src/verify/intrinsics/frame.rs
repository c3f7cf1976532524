//! The intrinsics that name parts of a stack frame: lifetimes, escaped slots and preallocated arguments.

use super::IntrinsicCall;
use crate::inst::rules::{Checked, require};
use crate::inst::{Alloca, CallSite, Inst};
use crate::ir::{AttrKind, AttrSlot, Constant, FunctionRef, InstId, Value};
use crate::spec::intrinsics::Intrinsic::{self, *};
use crate::verify::Verifier;
use crate::verify::casts::strip_casts;

/// The `alloca` that a pointer is, or is a cast of.
pub(super) fn alloca_of(call: IntrinsicCall<'_>, pointer: Value) -> Option<(InstId, &Alloca)> {
    let id = strip_casts(call.function, pointer).as_inst()?;
    Some((id, call.function.body().get(id)?))
}

#[inline]
pub(super) fn check_lifetime(call: IntrinsicCall<'_>) -> Checked {
    let slot = call.site.args[0];
    let fits = matches!(call.definition_of(slot), Some(Inst::Alloca(_)))
        || call.constant(0) == Some(&Constant::Poison)
        || call.call_of(slot, StructuredAlloca).is_some();
    require(fits, "a lifetime marker takes an `alloca` or `poison`")
}

/// The calls of `llvm.localescape` in the entry block. The ids in the body need not be valid.
fn escapes(function: FunctionRef<'_>) -> impl Iterator<Item = (InstId, CallSite<'_>)> {
    let module = function.module();
    function.body().block_insts(function.entry()).filter_map(move |id| {
        let call = function.body().inst(id).call_site()?;
        let callee = call.callee.as_global().filter(|&callee| module.has_global(callee))?;
        (module.global(callee).recognized()?.id == Some(Localescape)).then_some((id, call))
    })
}

pub(super) fn check_escape(call: IntrinsicCall<'_>) -> Checked {
    let function = call.function;
    let is_first = escapes(function).next().is_some_and(|(first, _)| first == call.id);
    require(is_first, "a function calls `llvm.localescape` at most once, in its entry block")?;
    let is_static = |&arg: &Value| match alloca_of(call, arg) {
        Some((id, alloca)) => alloca.has_fixed_size(call.module) && function.block_of(id) == function.entry(),
        None => call.module.constant(arg) == Some(&Constant::Null),
    };
    require(call.site.args.iter().all(is_static), "only an `alloca` of fixed size in the entry block can escape")
}

impl Verifier<'_> {
    pub(super) fn check_recover(&mut self, call: IntrinsicCall<'_>) -> Checked {
        let parent = call.module.as_function(call.stripped(0)).map(|id| call.module.function(id));
        let Some(parent) = parent.filter(|parent| !parent.is_declaration()) else {
            return require(false, "`llvm.localrecover` must name a function that this module defines");
        };
        let count_escaped = || escapes(parent).next().map_or(0, |(_, escape)| escape.args.len() as u64);
        let count = *self.escaped_counts.entry(parent.id()).or_insert_with(count_escaped);
        require(call.unsigned(2).is_none_or(|index| index < count), "the function lets no slot with this index escape")
    }
}

pub(super) fn check_preallocated_setup(setup: IntrinsicCall<'_>) -> Checked {
    let module = setup.module;
    let Some(count) = setup.unsigned(0) else { return require(false, "the number of arguments must be a literal") };
    let mut calls = 0;
    for user in setup.function.users(setup.id).map(|user| setup.function.body().inst(user)) {
        let Some(call) = user.call_site() else { return require(false, "only a call can use its token") };
        match user.intrinsic(module) {
            Some(CallPreallocatedArg) => {
                let index = call.args.get(1).and_then(|&index| module.integer(index)?.to_u64());
                require(
                    index.is_some_and(|index| index < count),
                    "the index of an argument must be a literal below its count",
                )?;
            }
            Some(CallPreallocatedTeardown) => {}
            _ => {
                calls += 1;
                let is_preallocated =
                    |&index: &usize| call.attr(module, AttrSlot::Param(index), AttrKind::Preallocated).is_some();
                let passed = (0..call.args.len()).filter(is_preallocated).count() as u64;
                let bundle = call.bundle(module, "preallocated");
                require(
                    calls == 1 && bundle.is_some_and(|bundle| *bundle.operands == [Value::from(setup.id)]),
                    "its token goes to one call, in a \"preallocated\" bundle",
                )?;
                ensure!(
                    passed > 0 && passed == count,
                    "it sets up {count} arguments, and the call has {passed} `preallocated`"
                );
            }
        }
    }
    Ok(())
}

pub(super) fn check_preallocated_use(call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
    require(
        call.call_of(call.site.args[0], CallPreallocatedSetup).is_some(),
        "its token must come from `llvm.call.preallocated.setup`",
    )?;
    require(
        intrinsic != CallPreallocatedArg || call.site.has_attr(call.module, AttrKind::Preallocated),
        "the call needs the attribute `preallocated`",
    )
}
