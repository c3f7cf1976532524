//! Weakening the attributes that new code makes untrue, in its function and in all that call it.
//!
//! Optimised IR has *promises* such as `memory(none)`, `nounwind` and `captures(none)`. LLVM may drop or reorder a call
//! on the strength of them, and no verifier sees when they stop being true. The plain edits of [`FunctionMut`] weaken
//! them by themselves. This module is for code that came another way:
//!
//! | After | Call |
//! |---|---|
//! | Placing code with [`insert_copy`](FunctionMut::insert_copy), [`define`](FunctionMut::define) or [`copy_into`](crate::Body::copy_into) | [`for_insts`]; or run the whole pass in [`for_pass`] |
//! | Giving a function other attributes | [`for_replaced_attrs`] |
//! | Sending a call to a copy of its callee, under [`Module::keep_attrs`] | [`for_redirected_call`] |
//! | Adding effects that no instruction shows yet, or many instructions at once | A [`Weakener`] |
//!
//! # How it works
//!
//! 1. The [`RequiredEffects`] of the new code are worked out from its opcode or from its callee's attributes.
//! 2. Each pointer operand is traced back to the parameters that it may come from, in a bounded number of steps.
//! 3. The attributes of the function and of those parameters are weakened to allow the effects.
//! 4. A worklist does the same for each call of the function and for its caller, all the way up. If the function's
//!    address is taken, that includes every indirect call of its type.
//!
//! The module remembers the effects that it has propagated for each function and parameter. Effects only grow, and in
//! few steps, so a pass that adds code everywhere visits each call a bounded number of times.

mod callers;
mod effects;
mod keep;
mod pointers;
mod spread;

use pointers::PointerBases;
pub(super) use pointers::is_pointer;
pub use spread::Weakener;

use super::FunctionMut;
use crate::inst::Inst;
pub use crate::ir::weakening::RequiredEffects;
use crate::ir::weakening::Subject;
use crate::ir::{AttrListId, FunctionId, InstId, Module, Value};
use crate::traits::Operands;

impl FunctionMut<'_> {
    #[inline]
    fn weaken(&mut self, allow: impl FnOnce(&mut Weakener<'_>, FunctionId)) {
        let mut weakener = Weakener::for_edit(self.module);
        allow(&mut weakener, self.id);
        weakener.spread_to_callers();
    }

    #[inline]
    pub(super) fn weaken_for_new_inst(&mut self, id: InstId) {
        if self.module.weakening.keeps_attrs {
            return;
        }
        let function = self.view();
        let inst = function.inst(id);
        let effects = RequiredEffects::of_inst(self.module, inst);
        let may_capture = || !inst.passes_pointer_on() && inst.operands().any(|value| is_pointer(function, value));
        if effects != RequiredEffects::NOTHING || may_capture() {
            self.weaken(|weakener, function| weakener.allow_effects(function, id, effects));
        }
    }

    /// After `old` has been replaced by another instruction.
    #[inline]
    pub(super) fn weaken_for_replaced_inst(&mut self, id: InstId, old: &Inst) {
        if self.module.weakening.keeps_attrs {
            return;
        }
        let new = self.inst(id);
        let calls = old.call_site().zip(new.call_site());
        let is_alike = calls.is_some() || old.opcode() == new.opcode();
        if let Some((old_call, new_call)) = calls {
            let keeps_attrs = old_call.attrs == new_call.attrs;
            if old_call.callee != new_call.callee {
                return self.weaken_for_new_callee(id, keeps_attrs);
            }
            if !keeps_attrs {
                self.note_call_attrs(id);
            }
        }
        let [before, now] = [old, self.inst(id)].map(|inst| RequiredEffects::of_inst(self.module, inst));
        if !is_alike || !before.includes(now) {
            self.weaken_for_new_inst(id);
            if is_pointer(self.view(), id.into()) {
                self.weaken(|weakener, function| weakener.allow_uses(function, id, id.into()));
            }
            return;
        }
        let mut old_operands = old.operands();
        let pairs = self.inst(id).operands().map(|new| (old_operands.next(), new));
        let changed: Vec<_> = pairs.filter(|&(old, new)| old != Some(new) && is_pointer(self.view(), new)).collect();
        for (old, new) in changed {
            self.weaken_for_new_operand(id, old, new);
        }
    }

    /// `has_old_attrs` says whether the attributes of the call were stated of its old callee.
    pub(super) fn weaken_for_new_callee(&mut self, call: InstId, has_old_attrs: bool) {
        if self.module.weakening.keeps_attrs {
            return;
        }
        self.weaken(|weakener, function| {
            if has_old_attrs {
                weakener.distrust_call(function, call);
            }
            weakener.allow_inst(function, call);
        });
    }

    /// After an operand that is no callee has become `new`.
    #[inline]
    pub(super) fn weaken_for_new_operand(&mut self, user: InstId, old: Option<Value>, new: Value) {
        if !self.module.weakening.keeps_attrs && is_pointer(self.view(), new) {
            self.weaken_for_new_pointer(user, old, new);
        }
    }

    fn weaken_for_new_pointer(&mut self, user: InstId, old: Option<Value>, new: Value) {
        let function = self.view();
        let old = old
            .filter(|&old| self.is_live(old))
            .map_or_else(PointerBases::default, |old| PointerBases::of(function, old));
        if !PointerBases::of(function, new).is_within(&old) {
            let effects = RequiredEffects::of_inst(self.module, function.inst(user));
            self.weaken(|weakener, function| weakener.allow_operand(function, user, effects, new));
        }
    }

    /// After a call has been given other attributes. If they forbid effects that were propagated for its callee, those
    /// must be propagated again.
    pub(super) fn note_call_attrs(&mut self, call: InstId) {
        if self.module.weakening.allowed.is_empty() {
            return;
        }
        let site = self.inst(call).call_site().expect("it is a call");
        let attrs = site.attrs;
        let callee = site.callee.as_global().and_then(|global| self.module.aliasee_object(global)?.as_function());
        let mut subjects = Vec::new();
        for position in (0..site.args.len()).map(Some).chain([None]) {
            let subject = match (callee, position) {
                (None, _) => Subject::Pointee(site.function_type, position),
                (Some(callee), None) => Subject::Function(callee, None),
                (Some(callee), Some(at)) => {
                    Subject::Function(callee, self.module.function(callee).params().get(at).copied())
                }
            };
            subjects.extend(self.module.weakening.allowed.get(&subject).map(|&allowed| (subject, position, allowed)));
        }
        for (subject, position, allowed) in subjects {
            if allowed.weaken(self.module, attrs, position) != attrs {
                self.module.weakening.allowed.remove(&subject);
            }
        }
    }
}

impl Module {
    /// After a constant has replaced a global in an alias, a table or the like.
    pub(crate) fn weaken_for_new_address(&mut self, new: Value) {
        if !self.weakening.keeps_attrs
            && let Some(id) = self.base_global(new).and_then(|global| self.aliasee_object(global)?.as_function())
        {
            let mut weakener = Weakener::for_edit(self);
            weakener.distrust_callers(id);
            weakener.spread_to_callers();
        }
    }
}

/// Weakens a function and its callers for instructions that were inserted without weakening, such as copies from a
/// function with other attributes. Like an edit, it does nothing under [`Module::keep_attrs`]: use a [`Weakener`]
/// there.
pub fn for_insts(module: &mut Module, function: FunctionId, insts: &[InstId]) {
    let mut function = module.edit(function);
    for &inst in insts {
        function.weaken_for_new_inst(inst);
    }
}

/// Call this once a function has been given other attributes, as when another function is copied into it. It weakens
/// the new attributes to allow `old_insts`, the instructions that the function had before. It also weakens the callers
/// that relied on a promise in `old_attrs` which the new attributes lack.
pub fn for_replaced_attrs(module: &mut Module, function: FunctionId, old_attrs: AttrListId, old_insts: &[InstId]) {
    if old_attrs != AttrListId::EMPTY && old_attrs != module.global(function).attrs {
        module.weaken_for_new_address(function.into());
    }
    for_insts(module, function, old_insts);
}

/// Call this once a call has been sent to a copy of its callee under [`Module::keep_attrs`]. If edits have given the
/// copy new effects, it weakens the call and its caller for them.
pub fn for_redirected_call(module: &mut Module, caller: FunctionId, call: InstId) {
    if module.function(caller).callee(call).is_some_and(|copy| module.weakening.gained.contains(copy)) {
        module.edit(caller).weaken_for_new_callee(call, true);
    }
}

/// Runs a pass, and then does what a plain edit does for the code that the pass placed as copies: it weakens
/// attributes, and gives calls their locations and funclets. A function that the pass itself made keeps its
/// attributes, since it is assumed to be a copy that has the attributes of its original.
pub fn for_pass<R>(module: &mut Module, pass: impl FnOnce(&mut Module) -> R) -> R {
    let old_globals = module.globals.len();
    module.weakening.forget();
    module.weakening.unchecked = Some(Vec::new());
    let result = pass(module);
    for (id, inst) in module.weakening.unchecked.take().unwrap_or_default() {
        if module.has_global(id) && module.function(id).has_inst(inst) {
            let mut function = module.edit(id);
            if id.global().index() < old_globals {
                function.weaken_for_new_inst(inst);
            }
            function.fix_up_call(inst);
        }
    }
    result
}
