//! The intrinsics of garbage collection: roots, barriers and statepoints.

use super::IntrinsicCall;
use super::frame::alloca_of;
use crate::inst::rules::{Checked, require};
use crate::inst::{CallSite, Inst};
use crate::ir::{
    Access, AddrSpace, AttrKind, AttrSlot, Constant, FunctionType, MemoryLocation, Module, Name, Type, TypeId, Value,
};
use crate::spec::intrinsics::Intrinsic::{self, *};
use crate::traits::TypeError;
use crate::verify::body::BodyContext;

/// The positions of a statepoint's callee, of the number of arguments that it passes on, and of the first of those.
const CALLEE: usize = 2;
const ARG_COUNT: usize = 3;
const FIRST_ARG: usize = 5;

/// LLVM's own collectors that manage only the pointers of address space 1.
const MANAGE_SPACE_ONE: [&str; 2] = ["coreclr", "statepoint-example"];

pub(super) fn check(context: &BodyContext<'_>, call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
    let Some(collector) = call.function.global().gc else { return require(false, "the function needs a `gc`") };
    match intrinsic {
        Gcroot => check_root(call),
        ExperimentalGcStatepoint => check_statepoint(call),
        // An optimiser leaves these where it has deleted the statepoint.
        _ if matches!(call.constant(0), Some(Constant::Undef | Constant::Poison)) => Ok(()),
        ExperimentalGcResult => {
            let statepoint = statepoint_of(call, call.site.args[0])?;
            let fits =
                wrapped_signature(call.module, statepoint).is_none_or(|wrapped| wrapped.ret == call.result_type());
            require(fits, "the result must have the return type of the statepoint's callee")
        }
        ExperimentalGcRelocate => check_relocate(context, call, call.module.symbol(collector)),
        _ => Ok(()),
    }
}

fn check_root(call: IntrinsicCall<'_>) -> Checked {
    let Some((_, slot)) = alloca_of(call, call.site.args[0]) else {
        return require(false, "a root must be an `alloca`");
    };
    require(call.site.args[1].is_constant(), "the metadata of a root must be a constant")?;
    require(
        matches!(call.module.ty(slot.ty), Type::Ptr(_)) || call.constant(1) != Some(&Constant::Null),
        "a root that holds no pointer needs metadata that is not `null`",
    )
}

fn statepoint_of(call: IntrinsicCall<'_>, token: Value) -> Result<CallSite<'_>, TypeError> {
    call.call_of(token, ExperimentalGcStatepoint).ok_or_else(|| TypeError::new("its token must come from a statepoint"))
}

fn wrapped_signature<'m>(module: &'m Module, statepoint: CallSite<'_>) -> Option<&'m FunctionType> {
    module.ty(module.attrs(statepoint.attrs, AttrSlot::Param(CALLEE)).ty(AttrKind::ElementType)?).as_function()
}

fn check_statepoint(call: IntrinsicCall<'_>) -> Checked {
    let IntrinsicCall { module, function, site, .. } = call;
    let memory = module.attrs(site.attrs, AttrSlot::Function).memory();
    require(
        memory.overall().writes() && memory.with(MemoryLocation::Arg, Access::None).overall() != Access::None,
        "a statepoint must be free to write any memory",
    )?;
    for user in function.users(call.id).map(|user| function.body().inst(user)) {
        let is_projection = matches!(user.intrinsic(module), Some(ExperimentalGcResult | ExperimentalGcRelocate));
        require(is_projection, "only `gc.result` and `gc.relocate` can use the token of a statepoint")?;
    }
    let Some(count) = call.unsigned(ARG_COUNT) else { return Ok(()) };
    let Some((args, &[transitions, deopts])) = site.args[FIRST_ARG..].split_at_checked(count as usize) else {
        return require(false, "a statepoint has the arguments that it counts, and then two more");
    };
    require(
        [transitions, deopts].iter().all(|&count| module.integer(count).is_some_and(|count| count.is_zero())),
        "the last two arguments of a statepoint must be 0; bundles hold the transition and deoptimisation state",
    )?;
    let Some(wrapped) = wrapped_signature(module, site) else {
        return require(false, "the callee of a statepoint needs its signature as `elementtype`");
    };
    let has_count = args.len() == wrapped.params.len() || wrapped.variadic && args.len() > wrapped.params.len();
    require(
        has_count && args.iter().zip(&wrapped.params).all(|(&arg, &ty)| function.type_of(arg) == ty),
        "the arguments of a statepoint must fit the signature of its callee",
    )?;
    let has_sret = |index| module.attrs(site.attrs, AttrSlot::Param(FIRST_ARG + index)).has(AttrKind::StructRet);
    require(
        !wrapped.variadic || wrapped.ret == TypeId::VOID && !(0..wrapped.params.len()).any(has_sret),
        "a variadic callee of a statepoint returns `void` and has no `sret`",
    )
}

fn check_relocate(context: &BodyContext<'_>, call: IntrinsicCall<'_>, collector: Name<'_>) -> Checked {
    let function = call.function;
    let mut token = call.site.args[0];
    // Along the unwind edge of an invoked statepoint, the landing pad is the token.
    if let Some(pad) = token.as_inst().filter(|&pad| matches!(function.inst(pad), Inst::LandingPad(_)))
        && let Some(invoke) = context.unique_predecessor(function.block_of(pad)).and_then(|it| function.terminator(it))
    {
        token = invoke.into();
    }
    let statepoint = statepoint_of(call, token)?;
    let live = statepoint.bundle(call.module, "gc-live").map_or(statepoint.args, |bundle| &bundle.operands);
    let type_at = |position| Some(function.type_of(*live.get(call.unsigned(position)? as usize)?));
    let (Some(base), Some(derived)) = (type_at(1), type_at(2)) else {
        return require(false, "both indices must name live values of the statepoint");
    };
    let result = call.result_type();
    require(
        matches!([base, derived].map(|ty| call.lane(ty)), [Type::Ptr(_), Type::Ptr(_)]),
        "only pointers can be relocated",
    )?;
    require(
        call.lane(result) == call.lane(derived) && call.lanes(result).is_some() == call.lanes(derived).is_some(),
        "the result must have the address space and the shape of the relocated value",
    )?;
    let is_managed = |ty| *call.lane(ty) == Type::Ptr(AddrSpace(1));
    ensure!(
        !MANAGE_SPACE_ONE.iter().any(|&name| collector == name) || is_managed(base) && is_managed(derived),
        "the collector {collector:?} relocates only pointers of address space 1"
    );
    Ok(())
}
