//! What a guaranteed tail call needs.

use crate::inst::rules::{Checked, require};
use crate::inst::{BitCast, CallSite, Ret};
use crate::ir::{AttrSet, AttrSlot, Attribute, Constant, FunctionRef, InstId, Value};
use crate::spec::attributes::{Abi, KeywordInfo};
use crate::spec::calling_conv::{Convention, TailCalls};

pub(super) fn check(caller: FunctionRef<'_>, id: InstId, call: CallSite<'_>, is_intrinsic: bool) -> Checked {
    let module = caller.module();
    let own = caller.signature();
    let Some(signature) = module.ty(call.function_type).as_function() else { return Ok(()) };
    require(
        !matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))),
        "inline assembly cannot be `musttail`",
    )?;
    require(
        (signature.ret, signature.variadic, call.calling_conv) == (own.ret, own.variadic, caller.global().calling_conv),
        "a `musttail` call needs its caller's return type, calling convention and `...`",
    )?;
    check_return(caller, id)?;

    let sets = |index| [caller.global().attrs, call.attrs].map(|list| module.attrs(list, AttrSlot::Param(index)));
    if Convention::of(call.calling_conv.0).tail_calls == TailCalls::Guaranteed {
        let is_barred = |set: AttrSet<'_>| {
            set.as_slice().iter().filter_map(Attribute::kind).any(|kind| KeywordInfo::of(kind).abi == Abi::Fixed)
        };
        let barred = (0..own.params.len().max(signature.params.len())).flat_map(sets).any(is_barred);
        return require(
            !barred && !own.variadic,
            "this calling convention cannot pass such parameters in a `musttail` call",
        );
    }
    require(is_intrinsic || signature.params == own.params, "a `musttail` call needs its caller's parameter types")?;
    for index in 0..own.params.len() {
        let [ours, theirs] = sets(index).map(AttrSet::placement_attributes);
        ensure!(ours == theirs, "a `musttail` call must pass argument {index} as its caller takes it");
    }
    Ok(())
}

fn check_return(caller: FunctionRef<'_>, call: InstId) -> Checked {
    let cast =
        caller.next_inst(call).filter(|&next| caller.get::<BitCast>(next).is_some_and(|cast| cast.value == call));
    let result = cast.unwrap_or(call);
    let is_result = |value: Value| {
        value == result || matches!(caller.module().constant(value), Some(Constant::Undef | Constant::Poison))
    };
    let ret = caller.next_inst(result).and_then(|next| caller.get::<Ret>(next));
    require(
        ret.is_some_and(|ret| ret.value.is_none_or(is_result)),
        "a `musttail` call must be followed by a `ret` of its result",
    )
}
