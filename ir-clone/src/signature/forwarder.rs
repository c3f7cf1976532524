//! The function that keeps the old signature, name and address.

use ir_core::inst::{Bundle, Call, TailKind};
use ir_core::{
    AttrKind, AttrSlot, FunctionId, GlobalKind, GlobalOperand, GlobalUse, InstId, Module, Position, TypeId, Value,
};

use super::Change;
use super::check::{Forwarding, find_call};
use super::survey::ENTRY_ATTRS;
use crate::params::metadata::{self, OF_ADDRESS};
use crate::params::{attributes, convention};

/// Attachments that describe the code, or that only one function may have.
const OF_CODE: [&str; 4] = ["dbg", "prof", "PGOFuncName", "guid"];
/// Attributes that describe the code.
const COROUTINE_ATTRS: [AttrKind; 2] = [AttrKind::PresplitCoroutine, AttrKind::CoroDestroyOnlyWhenComplete];

/// Splits a function that still has its old signature into an internal body and a forwarder, and returns the
/// forwarder and its call. That call is then rebuilt like any other.
pub(super) fn split_off(module: &mut Module, change: &Change<'_>, forwarding: &Forwarding) -> (FunctionId, InstId) {
    let body = change.function;
    let forwarder = take_symbol(module, body);
    let mut attrs = module.global(body).attrs;
    attrs = attributes::without_strings(module, attrs, &ENTRY_ATTRS);
    attrs = attributes::without_strings(module, attrs, &["dontcall-error", "dontcall-warn"]);
    attrs = module.without_attr(attrs, AttrSlot::Function, AttrKind::HybridPatchable);
    let props = module.global_mut(body);
    props.make_internal();
    props.attrs = attrs;
    props.calling_conv = convention::callable(props.calling_conv);
    props.comdat = props.comdat.filter(|_| forwarding.body_keeps_comdat);
    (forwarder, write_call(module, forwarder, change))
}

/// A new function, just after `body`, with all that belongs to its symbol.
fn take_symbol(module: &mut Module, body: FunctionId) -> FunctionId {
    let old = module.global(body);
    let (name, mut props, attachments) = (old.name().to_vec(), old.props().clone(), old.attachments());
    let (ty, addr_space) = (old.value_type(), old.addr_space());
    let [prefix, prologue] = [GlobalOperand::Prefix, GlobalOperand::Prologue].map(|which| old.operand(which));
    if !name.is_empty() {
        let derived = module.unused_name([&name[..], b".body"].concat());
        module.rename_global(body, derived).expect("the name is unused");
    }
    let id = module.add_global(name, GlobalKind::Function, ty, addr_space).expect("the body gave up the name");
    module.move_global_after(id, Some(body.into()));
    props.attrs =
        COROUTINE_ATTRS.iter().fold(props.attrs, |list, &kind| module.without_attr(list, AttrSlot::Function, kind));
    *module.global_mut(id) = props;

    // Prefix data is found from the address. A prologue is that too, and is also code that direct calls run.
    module.set_global_operand(id, GlobalOperand::Prefix, prefix);
    module.set_global_operand(body, GlobalOperand::Prefix, None);
    module.set_global_operand(id, GlobalOperand::Prologue, prologue);
    let in_own_prologue = |found: &GlobalUse| matches!(*found, GlobalUse::Global { user, operand: GlobalOperand::Prologue, .. } if user == body.global());
    if prologue.is_some() && module.global_uses(body).iter().any(in_own_prologue) {
        // It measures a distance from the address, which means nothing anywhere else.
        module.set_global_operand(body, GlobalOperand::Prologue, None);
    }
    for (function, others) in [(id, &OF_CODE), (body.into(), &OF_ADDRESS)] {
        let own = metadata::without(module, attachments, others);
        module.set_global_attachments(function, own);
    }
    module.as_function(id).expect("it was added as a function")
}

fn write_call(module: &mut Module, forwarder: FunctionId, change: &Change<'_>) -> InstId {
    let body = module.function(change.function);
    let names: Vec<_> = body.params().iter().map(|&param| body.value_symbol(param)).collect();
    let (conv, is_strict) = (body.global().calling_conv, body.attrs(AttrSlot::Function).has(AttrKind::StrictFp));
    let convergence = find_call(body, &["llvm.experimental.convergence.entry"]);
    let copies = (0..names.len()).any(|position| body.attrs(AttrSlot::Param(position)).has(AttrKind::ByVal));
    let slots: Vec<_> =
        module.attr_slots(body.global().attrs).filter(|&(slot, _)| slot != AttrSlot::Function).collect();
    let mut attrs = module.intern_attr_list(slots);
    if is_strict {
        attrs = module.with_attr(attrs, AttrSlot::Function, AttrKind::StrictFp);
    }

    let mut function = module.edit(forwarder);
    let args: Vec<Value> = function.params().iter().map(|&param| param.into()).collect();
    args.iter().zip(names).for_each(|(&param, name)| function.set_value_symbol(param, name));
    let entry = function.append_block("");
    let mut builder = function.at(Position::End(entry));
    let mut call =
        Call::new(change.old_type, change.function.into(), args.into()).with_calling_conv(conv).with_attrs(attrs);
    // Where the convention guarantees tail calls, this keeps a cycle through the address from growing the stack.
    call.tail = (!copies && change.result.is_none()).then_some(TailKind::Tail);
    if let Some(intrinsic) = convergence {
        let token = builder.call_function(intrinsic, ());
        let tag = builder.module_mut().intern_symbol("convergencectrl");
        call.bundles.push(Bundle::new(tag, [token]));
    }
    let call = builder.insert(call);
    builder.ret((builder.type_of(call) != TypeId::VOID).then_some(Value::from(call)));
    call
}
