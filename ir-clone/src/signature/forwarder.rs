//! The function that keeps the old signature, name and address.

use ir_core::inst::{Bundle, Call, TailKind};
use ir_core::spec::attachments::About;
use ir_core::spec::attributes::StringAttr;
use ir_core::spec::libcalls::is_libcall;
use ir_core::{
    AttrKind, AttrSlot, Builder, FunctionId, GlobalId, GlobalKind, GlobalOperand, InstId, Intrinsic, Module, Position,
    TypeId, Value,
};

use super::Change;
use super::check::Forwarding;
use crate::abi::entry_point::{self, Derivation};
use crate::abi::params::{self, metadata};
use crate::abi::{counters, identity};

/// Splits a function that still has its old signature into an internal body and a forwarder, and returns the
/// forwarder and its call. That call is then rebuilt like any other.
pub(super) fn split_off(module: &mut Module, change: &Change<'_>, forwarding: &Forwarding) -> (FunctionId, InstId) {
    let forwarder = split_symbol(module, change.function, ".body", forwarding.body_keeps_comdat);
    let mut function = module.edit(forwarder);
    let entry = function.append_block("");
    let tail = change.result.is_none().then_some(TailKind::Tail);
    (forwarder, write_call(&mut function.at(Position::End(entry)), change.function, tail))
}

/// Makes `body` an internal function with `suffix` after its name, and returns an empty function that takes its symbol.
pub(crate) fn split_symbol(module: &mut Module, body: FunctionId, suffix: &str, keeps_comdat: bool) -> FunctionId {
    let needs_comdat = counters::needs_comdat(module.function(body));
    let mut attrs = module.global(body).attrs;
    // LLVM does not turn the loop in `memcpy` into a call of `memcpy`, but only because of the function's name.
    if is_libcall(&module.global(body).name()) {
        attrs = module.with_attr(attrs, AttrSlot::Function, (StringAttr::NoBuiltins, ""));
    }
    let forwarder = take_symbol(module, body, suffix);
    module.global_mut(body).attrs = attrs;
    entry_point::restrict(module, forwarder, Derivation::Forwarder);
    entry_point::restrict(module, body, Derivation::Body);
    let props = module.global_mut(body);
    props.make_internal();
    props.comdat = props.comdat.filter(|_| keeps_comdat);
    if needs_comdat {
        counters::give_comdat(module, body);
    }
    forwarder
}

/// Adds `suffix` to a function's name, and returns a new global of the same type that has the old name.
pub(crate) fn take_name(module: &mut Module, function: FunctionId, suffix: &str, kind: GlobalKind) -> GlobalId {
    let old = module.global(function);
    let name = old.name().to_vec();
    let ty = old.value_type();
    let addr_space = old.addr_space();
    if !name.is_empty() {
        let derived = module.unused_name([&name[..], suffix.as_bytes()].concat());
        module.rename_global(function, derived).expect("the name is unused");
    }
    module.add_global(name, kind, ty, addr_space).expect("the function gave up the name")
}

/// Adds a function just after `body`, and moves to it everything that belongs to the symbol and not to the code.
fn take_symbol(module: &mut Module, body: FunctionId, suffix: &str) -> FunctionId {
    let id = take_name(module, body, suffix, GlobalKind::Function);
    module.move_global_after(id, Some(body.into()));
    *module.global_mut(id) = module.global(body).props().clone();

    // Prefix and prologue data are found from the address. The body may also keep a prologue that only jumps over data.
    let is_harmless =
        |prologue: &Value| !prologue.names_global() && !entry_point::has_prologue_code(module.function(body));
    let harmless = module.global(body).operand(GlobalOperand::Prologue).filter(is_harmless);
    for (which, in_body) in [(GlobalOperand::Prefix, None), (GlobalOperand::Prologue, harmless)] {
        module.set_global_operand(id, which, module.global(body).operand(which));
        module.set_global_operand(body, which, in_body);
    }
    let forwarder = module.as_function(id).expect("it was added as a function");
    module.set_global_attachments(forwarder, module.global(body).attachments());
    metadata::remove(module, forwarder, About::Code);
    metadata::remove(module, body, About::Address);
    identity::clear(module, body.into());
    forwarder
}

/// Ends a forwarder's block with a call of a function of the same type, which is a `tail` one where that can be.
pub(crate) fn write_call(builder: &mut Builder<'_>, callee: FunctionId, tail: Option<TailKind>) -> InstId {
    let module = builder.module_mut();
    let body = module.function(callee);
    let (ty, conv) = (body.global().value_type(), body.global().calling_conv);
    let names: Vec<_> = body.params().iter().map(|&param| body.value_symbol(param)).collect();
    let is_strict = body.attrs(AttrSlot::Function).has(AttrKind::StrictFp);
    let has_token = body.uses_intrinsic(Intrinsic::ExperimentalConvergenceEntry);
    let has_byval = params::has_byval(body);
    let slots: Vec<_> =
        module.attr_slots(body.global().attrs).filter(|&(slot, _)| slot != AttrSlot::Function).collect();
    let mut attrs = module.intern_attr_list(slots);
    if is_strict {
        attrs = module.with_attr(attrs, AttrSlot::Function, AttrKind::StrictFp);
    }

    let args: Vec<Value> = builder.params().iter().map(|&param| param.into()).collect();
    args.iter().zip(names).for_each(|(&param, name)| builder.set_value_symbol(param, name));
    let mut call = Call::new(ty, callee.into(), args.into()).with_calling_conv(conv).with_attrs(attrs);
    // Where the convention guarantees tail calls, this keeps a cycle through the address from growing the stack.
    call.tail = tail.filter(|_| !has_byval);
    if has_token {
        let token = builder.call_intrinsic(Intrinsic::ExperimentalConvergenceEntry, &[], ());
        let tag = builder.module_mut().intern_symbol("convergencectrl");
        call.bundles.push(Bundle::new(tag, [token]));
    }
    let call = builder.insert(call);
    builder.ret((builder.type_of(call) != TypeId::VOID).then_some(Value::from(call)));
    call
}
