//! Making a function's attributes allow some effects, and passing those on to its callers.

use smallvec::SmallVec;

use super::RequiredEffects;
use super::callers::Callers;
use super::pointers::{PointerBases, final_users, is_pointer};
use crate::inst::{CallSite, Inst};
use crate::ir::weakening::{Allowed, IndirectCalls, Subject};
use crate::ir::{Access, AttrKind, AttrListId, FunctionId, InstId, Module, ParamId, Value};
use crate::traits::Operands;

/// Weakens functions for their new code, and then all their callers in one go. Tell it of the code with
/// [`allow_inst`](Self::allow_inst) and [`allow_pointer`](Self::allow_pointer), and finish with
/// [`spread_to_callers`](Self::spread_to_callers). Without that last call, the callers keep untrue attributes.
#[derive(Debug)]
#[must_use = "callers keep their attributes until `spread_to_callers` is called"]
pub struct Weakener<'m> {
    module: &'m mut Module,
    allowed: Allowed,
    /// Whether it works for an edit, and so goes on from where the last one stopped.
    is_for_edit: bool,
    /// What has yet to be passed on to callers.
    worklist: Vec<(Subject, RequiredEffects)>,
}

impl<'m> Weakener<'m> {
    /// A weakener that does not rely on what earlier edits propagated, and that works under [`Module::keep_attrs`] too.
    pub fn new(module: &'m mut Module) -> Self {
        Self { module, allowed: Allowed::new(), is_for_edit: false, worklist: Vec::new() }
    }

    pub(super) fn for_edit(module: &'m mut Module) -> Self {
        let allowed = std::mem::take(&mut module.weakening.allowed);
        let mut weakener = Self { allowed, is_for_edit: true, ..Self::new(module) };
        while let Some(id) = weakener.module.weakening.changed_globals.pop() {
            if weakener.module.has_global(id)
                && let Some(function) = weakener.module.as_function(id)
                && weakener.has_new_promises(function)
            {
                weakener.allowed = Allowed::new();
            }
        }
        weakener
    }

    /// Whether a function has been given an attribute that forbids what it was weakened for.
    fn has_new_promises(&mut self, id: FunctionId) -> bool {
        let attrs = self.module.global(id).attrs;
        let params = self.module.function(id).body().params().iter().copied().enumerate();
        let parts: SmallVec<[_; 8]> = params.map(|(position, param)| (Some(position), Some(param))).collect();
        parts.into_iter().chain([(None, None)]).any(|(position, param)| {
            let allowed = self.allowed.get(&Subject::Function(id, param));
            allowed.is_some_and(|allowed| allowed.weaken(self.module, attrs, position) != attrs)
        })
    }

    /// Makes a function's attributes allow what one of its instructions does.
    pub fn allow_inst(&mut self, id: FunctionId, inst: InstId) {
        let function = self.module.function(id);
        if function.has_inst(inst) {
            self.allow_effects(id, inst, RequiredEffects::of_inst(self.module, function.inst(inst)));
        }
    }

    /// Like `allow_inst`, given the effects of the instruction.
    pub(super) fn allow_effects(&mut self, id: FunctionId, inst_id: InstId, effects: RequiredEffects) {
        let function = self.module.function(id);
        let inst = function.inst(inst_id);
        if inst.passes_pointer_on() {
            return;
        }
        let operands = inst.operands().skip(usize::from(inst.call_site().is_some()));
        let mut pointers: SmallVec<[Value; 4]> = operands.filter(|&value| is_pointer(function, value)).collect();
        // A parameter may be captured and accessed at once, and an access must see the capture.
        if let Inst::Store(store) = inst {
            pointers.sort_by_key(|&pointer| pointer == store.ptr);
        }
        self.allow(id, None, effects.apart_from_operands());
        for pointer in pointers {
            self.allow_operand(id, inst_id, effects, pointer);
        }
    }

    /// Makes a function's attributes allow what an instruction with these effects does with one of its operands.
    pub(super) fn allow_operand(&mut self, id: FunctionId, inst: InstId, effects: RequiredEffects, pointer: Value) {
        let required = match self.module.function(id).inst(inst) {
            Inst::Load(_) if effects == RequiredEffects::through_pointer(Access::Read) => effects,
            Inst::Store(store) if effects == RequiredEffects::through_pointer(Access::Write) => {
                let access = if pointer == store.ptr { effects } else { RequiredEffects::NOTHING };
                if pointer == store.value { access.capturing() } else { access }
            }
            other if other.passes_pointer_on() => return self.allow_uses(id, inst, pointer),
            _ => effects.on_operand(),
        };
        self.allow_pointer(id, pointer, required);
    }

    /// Makes a function's attributes allow all that is done with a result, given that it may be `pointer`.
    pub(super) fn allow_uses(&mut self, id: FunctionId, result: InstId, pointer: Value) {
        let Some(users) = final_users(self.module.function(id), result) else {
            let anything = RequiredEffects::through_pointer(Access::ReadWrite).capturing();
            return self.allow_pointer(id, pointer, anything);
        };
        for (user, derived) in users {
            let effects = RequiredEffects::of_inst(self.module, self.module.function(id).inst(user));
            self.allow_operand(id, user, effects, derived);
        }
    }

    /// Makes the attributes of a function and its parameters allow the `required` effects through `pointer`. Does
    /// nothing if that value is not a pointer.
    pub fn allow_pointer(&mut self, id: FunctionId, pointer: Value, required: RequiredEffects) {
        let function = self.module.function(id);
        if !is_pointer(function, pointer) {
            return;
        }
        let bases = PointerBases::of(function, pointer);
        let touches = required.access() != Access::None;
        let required = required.breaking(|kind| touches && kind == AttrKind::Speculatable);
        for param in bases.params {
            self.allow(id, Some(param), required);
        }
        if bases.elsewhere {
            self.allow(id, None, required.elsewhere());
        }
    }

    /// Takes from a call the attributes that its callee does not have, as they were stated of another.
    pub(super) fn distrust_call(&mut self, id: FunctionId, inst: InstId) {
        let call = self.call(id, inst);
        let effects =
            RequiredEffects::of_call(self.module, CallSite { attrs: AttrListId::EMPTY, bundles: &[], ..call });
        let arg_count = call.args.len();
        self.weaken_call(id, inst, None, effects);
        for position in 0..arg_count {
            self.weaken_call(id, inst, Some(position), effects.on_operand());
        }
    }

    /// Weakens the callers of a function for every effect that the function's own attributes allow.
    pub(super) fn distrust_callers(&mut self, id: FunctionId) {
        let callee = self.module.global(id);
        let call = CallSite {
            calling_conv: callee.calling_conv,
            function_type: callee.value_type(),
            callee: id.into(),
            args: &[],
            attrs: AttrListId::EMPTY,
            bundles: &[],
        };
        let effects = RequiredEffects::of_call(self.module, call);
        self.worklist.push((Subject::Function(id, None), effects.apart_from_operands()));
        let function = self.module.function(id);
        for &param in function.params().iter().filter(|&&param| is_pointer(function, param.into())) {
            self.worklist.push((Subject::Function(id, Some(param)), effects.on_operand()));
        }
    }

    fn call(&self, id: FunctionId, inst: InstId) -> CallSite<'_> {
        self.module.function(id).body().inst(inst).call_site().expect("it is a call")
    }

    fn weaken_call(&mut self, id: FunctionId, inst: InstId, position: Option<usize>, required: RequiredEffects) {
        let old = self.call(id, inst).attrs;
        let new = required.weaken(self.module, old, position);
        if new != old {
            *self.module.edit(id).body_mut().call_attrs_mut(inst) = new;
        }
    }

    /// The `position` for `RequiredEffects::weaken`. `None` for a parameter that is not in the signature.
    fn position(&self, id: FunctionId, param: Option<ParamId>) -> Option<Option<usize>> {
        let Some(param) = param else { return Some(None) };
        self.module.function(id).params().iter().position(|&own| own == param).map(Some)
    }

    fn allow(&mut self, id: FunctionId, param: Option<ParamId>, required: RequiredEffects) {
        let subject = Subject::Function(id, param);
        if self.allowed.get(&subject).unwrap_or(&RequiredEffects::NOTHING).includes(required) {
            return;
        }
        let Some(position) = self.position(id, param) else { return };
        let old = self.module.global(id).attrs;
        self.module.weakening.gained.insert(id);
        let stated = self.module.function(id).draft.as_ref().filter(|_| self.is_for_edit).map(|draft| draft.stated);
        let required = stated.map_or(required, |stated| required.limited_by(self.module, stated, position));
        let new = required.weaken(self.module, old, position);
        // The callers of a new function were already weakened for all that its attributes allow.
        if stated.is_some() && new == old {
            return;
        }
        if new != old {
            self.module.global_mut(id).attrs = new;
        }
        // Propagate even if this function promised nothing: a call of it, or a caller, may have been declared pure.
        self.propagate(subject, required);
    }

    fn propagate(&mut self, subject: Subject, required: RequiredEffects) {
        let allowed = self.allowed.entry(subject).or_insert(RequiredEffects::NOTHING);
        if !allowed.includes(required) {
            *allowed = allowed.union(required);
            self.worklist.push((subject, required));
        }
    }

    /// The calls that must allow what a subject does, and the position of the argument that it is about.
    fn calls_of(&mut self, subject: Subject, required: RequiredEffects) -> (Vec<(FunctionId, InstId)>, Option<usize>) {
        match subject {
            Subject::Function(id, param) => {
                let position = self.position(id, param).flatten();
                let callers = Callers::of(self.module, id);
                if callers.is_address_taken {
                    self.propagate(Subject::Pointee(self.module.global(id).value_type(), position), required);
                }
                (callers.calls, position)
            }
            Subject::Pointee(ty, position) => {
                let index = self.module.weakening.indirect_calls.take();
                let mut index = index.unwrap_or_else(|| Box::new(IndirectCalls::new(self.module)));
                let calls = index.of_type(self.module, ty);
                self.module.weakening.indirect_calls = Some(index);
                (calls, position)
            }
        }
    }

    /// Weakens the callers of the functions that were given new effects, transitively, and the calls themselves.
    pub fn spread_to_callers(mut self) {
        while let Some((subject, required)) = self.worklist.pop() {
            let (calls, position) = self.calls_of(subject, required);
            for (caller, inst) in calls {
                self.weaken_call(caller, inst, position, required);
                match position.map(|position| self.call(caller, inst).args.get(position).copied()) {
                    None => self.allow(caller, None, required),
                    Some(Some(arg)) => self.allow_pointer(caller, arg, required),
                    Some(None) => {}
                }
            }
        }
        if self.is_for_edit {
            self.module.weakening.allowed = self.allowed;
        }
    }
}
