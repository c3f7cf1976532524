//! Updating the copied calls with the site's tail kind, bundles, `nounwind` and variadic arguments.

use ir_core::inst::{Bundle, Call, Ret, TailKind};
use ir_core::{AttrKind, AttrSlot, Inst, InstId, Intrinsic, Position, TypeId};

use super::Inlining;
use crate::abi::params::is_musttail;
use crate::map::ValueMap;

/// The kind that an inner call keeps: the weaker of its own and that of the inlined call.
fn weaker(inner: Option<TailKind>, outer: Option<TailKind>) -> Option<TailKind> {
    match (inner?, outer) {
        (TailKind::NoTail, _) | (_, Some(TailKind::MustTail)) => inner,
        (_, Some(TailKind::Tail)) => outer,
        _ => None,
    }
}

impl Inlining<'_> {
    pub(super) fn update_calls(&mut self, map: &mut ValueMap) {
        // The `ret`s that return from the caller too, and so stay.
        let mut leaving = hashbrown::HashSet::new();
        for index in (0..self.code.calls.len()).rev() {
            let call = self.code.calls[index];
            match self.function.inst(call).intrinsic(self.module()) {
                Some(Intrinsic::ExperimentalConvergenceEntry) => {
                    let token = self.site.bundle(self.module(), "convergencectrl").expect("it was checked").operands[0];
                    self.function.replace_and_erase(call, token);
                    map.revise(|_, new| Some(if new == call { token } else { new }), Some);
                    self.code.calls.remove(index);
                    continue;
                }
                Some(Intrinsic::ExperimentalDeoptimize) => leaving.extend(self.deoptimize_caller(call)),
                _ => {}
            }
            self.update_call(call);
            if is_musttail(self.function.view(), call) {
                leaving.extend(self.function.terminator(self.function.block_of(call)));
            }
        }
        self.code.returns.retain(|ret| !leaving.contains(ret));
        if self.site.keeps_returns {
            let is_void = self.function.signature().ret == TypeId::VOID;
            for ret in std::mem::take(&mut self.code.returns).into_iter().filter(|_| is_void) {
                self.function.replace(ret, Ret::new(None));
            }
        }
    }

    fn update_call(&mut self, id: InstId) {
        let (module, site, old) = (self.module(), self.site, self.function.inst(id));
        let inner = old.call_site().expect("it is a call");
        let own_tail = old.get::<Call>().and_then(|call| call.tail);
        let fixed_args = module.function(site.callee).signature().params.len();
        let is_variadic = module.ty(inner.function_type).as_function().is_some_and(|signature| signature.variadic);
        let is_chosen = self.options.forward_varargs_to.is_some_and(|chosen| inner.callee == chosen);
        let forwards =
            is_variadic && (own_tail == Some(TailKind::MustTail) || is_chosen) && site.args.len() > fixed_args;
        let deopt = site.bundle(module, "deopt").filter(|_| inner.bundle(module, "deopt").is_some());
        let lacks_funclet = || inner.bundle(module, "funclet").is_none() && old.needs_funclet(module);
        let funclet = site.bundle(module, "funclet").filter(|_| lacks_funclet());
        let stops_throwing = site.is_nounwind && matches!(old, Inst::Call(_)) && old.is_throwing_call(module);
        let tail = weaker(own_tail, site.tail);
        if !(forwards || deopt.is_some() || funclet.is_some() || stops_throwing || tail != own_tail) {
            return;
        }

        let mut inst = old.clone();
        let own_args = inner.args.len();
        let mut attrs = inner.attrs;
        let module = self.function.module_mut();
        if stops_throwing {
            attrs = module.with_attr(attrs, AttrSlot::Function, AttrKind::NoUnwind);
        }
        if let Inst::Call(call) = &mut inst {
            call.tail = tail;
        }
        let new = inst.call_site_mut().expect("it is a call");
        if forwards {
            new.args.extend(site.args[fixed_args..].iter().copied());
            let forwarded = module.attr_slots(site.attrs).filter_map(|(slot, set)| match slot {
                AttrSlot::Param(position) => Some((AttrSlot::Param(position.checked_sub(fixed_args)? + own_args), set)),
                _ => None,
            });
            let slots: Vec<_> = module.attr_slots(attrs).chain(forwarded).collect();
            attrs = module.intern_attr_list(slots);
        }
        *new.attrs = attrs;
        if let Some(outer) = deopt {
            for Bundle { operands, .. } in new.bundles.iter_mut().filter(|bundle| bundle.tag == outer.tag) {
                *operands = outer.operands.iter().chain(operands.iter()).copied().collect();
            }
        }
        new.bundles.extend(funclet.cloned());
        self.function.replace(id, inst);
    }

    /// `llvm.experimental.deoptimize` leaves the physical frame, so it must return the caller's type. Returns its old `ret`.
    fn deoptimize_caller(&mut self, id: InstId) -> Option<InstId> {
        let function = &mut self.function;
        let old_ret = function.terminator(function.block_of(id))?;
        let ret = function.signature().ret;
        let mut call = function.get::<Call>(id)?.clone();
        if function.result_type(id) == ret {
            return Some(old_ret);
        }
        let module = function.module_mut();
        let declaration =
            module.declare_intrinsic(Intrinsic::ExperimentalDeoptimize, &[ret]).expect("it takes any type");
        // All its declarations must have one convention.
        let props = module.global(call.callee.as_global()?).props().clone();
        *module.global_mut(declaration) = props;
        call.attrs = module.with_edited_attrs(call.attrs, AttrSlot::Return, Vec::clear);
        call.callee = declaration.into();
        call.function_type = module.global(declaration).value_type();

        let location = function.location(old_ret);
        function.erase(old_ret).expect("nothing uses a `ret`");
        function.replace(id, call);
        if ret == TypeId::VOID {
            function.set_value_symbol(id, None);
        }
        let new_ret = function.insert(Position::after(id), Ret::new((ret != TypeId::VOID).then_some(id.into())));
        function.set_location(new_ret, location);
        Some(old_ret)
    }
}
