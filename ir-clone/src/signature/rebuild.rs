//! Giving a body and its calls the new signature.

use ir_core::inst::{Call, FastMathFlags, Ret, TailKind};
use ir_core::spec::attachments::About;
use ir_core::{
    AttrKind, AttrSlot, Builder, FunctionMut, FunctionRef, Inst, InstId, Module, ParamId, Position, SideTable, Type,
    TypeId, Value,
};

use super::change::ResultConversion;
use super::hook_code::HookCode;
use super::{Change, RebuiltCall, attributes};
use crate::abi::params::{is_musttail, metadata};

/// Changes the function itself. `last_hook` runs at entry, after those of the change.
pub(super) fn body(
    module: &mut Module,
    change: &mut Change<'_>,
    code: &mut HookCode,
    last_hook: impl FnOnce(&mut Builder<'_>),
) {
    let origins: Vec<_> = change.params.iter().map(|param| (param.id, param.origin)).collect();
    metadata::shift(module, change.function, &change.param_map(), &origins);
    let old = module.global(change.function).attrs;
    module.global_mut(change.function).attrs = attributes::changed(module, change, old);

    let ret = change.return_type(module);
    let params: Vec<ParamId> = change.params().collect();
    let mut function = module.edit(change.function);
    let start = Position::Start(function.entry());
    let hooks = std::mem::take(&mut change.entry);
    let mark = function.mark();
    let values: Vec<_> = code.run(&mut function, start, None, |entry| {
        let values = hooks.into_iter().filter_map(|hook| hook(entry)).collect();
        last_hook(entry);
        values
    });
    for (param, value) in values {
        function.replace_all_uses(param, value);
        if value.as_inst().is_some_and(|inst| mark.precedes(inst)) && function.value_symbol(value).is_none() {
            function.set_value_symbol(value, function.value_symbol(param));
        }
        code.note_replacement(function.view(), value);
    }
    let variadic = function.signature().variadic;
    function.set_signature(ret, &params, variadic).expect("a hook uses a parameter that is removed");

    if let Some(result) = &mut change.result {
        let returns: Vec<_> = function.returns().collect();
        for inst in returns {
            // The `ret` of a `musttail` call is mended along with that call.
            if musttail_before(function.view(), inst).is_none() {
                let old = function.inst(inst).returned_value();
                let new = code.run(&mut function, Position::before(inst), Some(inst), |at| (result.at_return)(at, old));
                let changed = function.inst(inst).with_returned_value(new);
                function.replace(inst, changed.expect("the hook must give a value of the new type"));
                code.note_returned(function.view(), new);
            }
        }
    }
    for param in change.params.iter().filter(|param| param.fresh.is_some() && function.is_used(param.id)) {
        code.note_new_param(function.view(), param);
    }
}

/// The `musttail` call that a `ret` belongs to. A `bitcast` may stand between them.
fn musttail_before(function: FunctionRef<'_>, ret: InstId) -> Option<InstId> {
    let earlier = std::iter::successors(function.prev_inst(ret), |&inst| function.prev_inst(inst));
    earlier.take(2).find(|&inst| is_musttail(function, inst))
}

/// Changes one call, once the function has changed.
pub(super) fn call(
    mut caller: FunctionMut<'_>,
    inst: InstId,
    in_forwarder: bool,
    change: &mut Change<'_>,
    code: &mut HookCode,
) {
    let musttail = is_musttail(caller.view(), inst);
    let old_result = if change.result.is_some() { detach_result(&mut caller, inst, musttail) } else { None };

    let old = caller.inst(inst).call_site().expect("it was found as a call");
    let (old_args, old_attrs) = (old.args.to_vec(), old.attrs);
    let args = SideTable::for_params(&caller.module().function(change.function));
    let mut info = RebuiltCall { inst, callee: change.function, in_forwarder, args };
    info.args.extend(change.old_params.iter().copied().zip(old_args.iter().copied()));
    code.run(&mut caller, Position::before(inst), Some(inst), |before| {
        for param in &mut change.params {
            if let Some(fresh) = &mut param.fresh {
                let arg = (fresh.argument)(before, &info);
                info.args.insert(param.id, arg);
            }
        }
    });

    let mut added = change.params.iter().filter(|param| param.origin.is_none());
    let passes_stack_address = added.any(|param| may_point_into_frame(caller.view(), info.arg(param.id)));
    let attrs = attributes::changed(caller.module_mut(), change, old_attrs);
    let callee = caller.module().global(change.function);
    let (ty, conv) = (callee.value_type(), callee.calling_conv);
    caller.edit_any(inst, |inst| {
        let call = inst.call_site_mut().expect("it was found as a call");
        let extra = old_args[change.old_params.len()..].iter().copied();
        *call.args = change.params().map(|param| info.arg(param)).chain(extra).collect();
        (*call.function_type, *call.calling_conv, *call.attrs) = (ty, conv, attrs);
        if let Inst::Call(Call { tail, flags, .. }) = inst {
            tail.take_if(|kind| *kind == TailKind::Tail && passes_stack_address);
            if change.result.is_some() {
                *flags = FastMathFlags::empty();
            }
        }
    });

    if let Some(result) = &mut change.result {
        metadata::retain_on_inst(&mut caller, inst, |info| info.about != About::Result);
        if musttail {
            return_result(&mut caller, inst, (result.ty != TypeId::VOID).then_some(inst.into()));
        } else {
            restore_result(&mut caller, &info, result, old_result, code);
        }
    }
}

/// Moves the uses and the name of a call's result to a placeholder, so that the call can change its type.
fn detach_result(caller: &mut FunctionMut<'_>, call: InstId, musttail: bool) -> Option<InstId> {
    let ty = caller.result_type(call);
    if ty == TypeId::VOID {
        return None;
    }
    let poison = caller.module_mut().const_poison(ty);
    let name = caller.value_symbol(call);
    caller.set_value_symbol(call, None);
    if musttail {
        caller.replace_all_uses(call, poison);
        return None;
    }
    let placeholder = caller.at(Position::before(call)).freeze(poison);
    caller.set_value_symbol(placeholder, name);
    caller.replace_all_uses(call, placeholder);
    Some(placeholder)
}

/// Ends the block of a `musttail` call with a `ret` of its new result.
fn return_result(caller: &mut FunctionMut<'_>, call: InstId, result: Option<Value>) {
    let ret = caller.terminator(caller.block_of(call)).expect("a `musttail` call is followed by `ret`");
    caller.replace(ret, Ret::new(result));
    if let Some(cast) = caller.next_inst(call).filter(|&next| next != ret) {
        caller.erase(cast).expect("only the `ret` used the cast");
    }
}

fn restore_result(
    caller: &mut FunctionMut<'_>,
    info: &RebuiltCall,
    result: &mut ResultConversion<'_>,
    placeholder: Option<InstId>,
    code: &mut HookCode,
) {
    let call = info.inst;
    let position = caller.position_after_call(call);
    let new = (result.ty != TypeId::VOID).then_some(call.into());
    let mark = caller.mark();
    let old = code.run(caller, position, Some(call), |after| (result.after_call)(after, info, new));
    if let Some(placeholder) = placeholder {
        let old = old.expect("the hook must give the old result of a call");
        let is_new = old.as_inst().is_some_and(|inst| inst == call || mark.precedes(inst));
        if is_new && caller.value_symbol(old).is_none() {
            caller.set_value_symbol(old, caller.value_symbol(placeholder));
        }
        caller.replace_and_erase(placeholder, old);
    }
}

/// `tail` promises that the callee touches no `alloca` and no `byval` argument of the caller.
fn may_point_into_frame(caller: FunctionRef<'_>, value: Value) -> bool {
    let is_copy = |param: ParamId| {
        let position = caller.params().iter().position(|&own| own == param);
        position.is_some_and(|position| caller.attrs(AttrSlot::Param(position)).has(AttrKind::ByVal))
    };
    matches!(caller.module().ty(caller.type_of(value)), Type::Ptr(_))
        && (value.as_inst().is_some() || value.as_param().is_some_and(is_copy))
}
