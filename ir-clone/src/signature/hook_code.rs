//! Running hooks, and fitting the code that they write into its function.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use ir_core::inst::{Alloca, Call, TailKind};
use ir_core::weaken::{RequiredEffects, Weakener};
use ir_core::{
    Access, AttrKind, AttrSlot, Attribute, Builder, CaptureInfo, FunctionId, FunctionMut, FunctionRef, Inst, InstId,
    Module, Position, Value,
};

use super::change::Param;
use crate::function::location_or_line_zero;

/// What the hooks of one rewrite have written so far.
#[derive(Default)]
pub(super) struct HookCode {
    /// The stack slots that hooks made.
    slots: BTreeMap<FunctionId, Vec<InstId>>,
    /// What must stay in the entry block, for each function in whose entry block a hook has run.
    entry_insts: BTreeMap<FunctionId, Vec<InstId>>,
    insts: Vec<(FunctionId, InstId)>,
    /// The accesses that the old code makes through new pointers, which attributes must allow.
    accesses: Vec<(FunctionId, Value, RequiredEffects)>,
}

impl HookCode {
    /// Runs a hook at a position. Its code gets the location of `anchor`.
    pub fn run<R>(
        &mut self,
        function: &mut FunctionMut<'_>,
        position: Position,
        anchor: Option<InstId>,
        hook: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> R {
        let mark = function.mark();
        let location = anchor.and_then(|inst| function.location(inst));
        let mut builder = function.at(position);
        builder.set_current_location(location);
        if builder.block() == builder.entry() {
            let function = builder.view();
            self.entry_insts.entry(function.id()).or_insert_with(|| {
                function.block_insts(function.entry()).filter(|&inst| function.belongs_in_entry(inst)).collect()
            });
        }
        let result = hook(&mut builder);
        for inst in function.insts_since(mark).collect::<Vec<_>>() {
            if function.get::<Alloca>(inst).is_some() {
                // Anywhere else it would take more stack each time that it runs.
                if function.belongs_in_entry(inst) {
                    if function.block_of(inst) != function.entry() {
                        function.move_to(inst, Position::Start(function.entry()));
                        function.set_location(inst, None);
                    }
                    self.entry_insts.entry(function.id()).and_modify(|frame| frame.push(inst));
                }
                self.slots.entry(function.id()).or_default().push(inst);
            } else if function.inst(inst).call_site().is_some() {
                // Every call gets a location, as its callee may gain debug info later.
                let location = location_or_line_zero(function, inst);
                function.set_location(inst, location);
            }
            self.insts.push((function.id(), inst));
        }
        result
    }

    /// `value` replaces a parameter, so the body's accesses to argument memory go through it.
    pub fn note_replacement(&mut self, function: FunctionRef<'_>, value: Value) {
        let access = function.attrs(AttrSlot::Function).memory().get(ir_core::MemoryLocation::Arg);
        self.accesses.push((function.id(), value, RequiredEffects::through_pointer(access).capturing()));
    }

    pub fn note_returned(&mut self, function: FunctionRef<'_>, value: Option<Value>) {
        self.accesses.extend(value.map(|value| (function.id(), value, RequiredEffects::NOTHING.capturing())));
    }

    /// The body uses a new parameter. Through a retyped one it does no more than it did before.
    pub fn note_new_param(&mut self, function: FunctionRef<'_>, param: &Param<'_>) {
        let before = function.attrs(AttrSlot::Function).memory().overall();
        let access = if param.origin.is_some() { before } else { Access::ReadWrite };
        self.accesses.push((function.id(), param.id.into(), RequiredEffects::through_pointer(access).capturing()));
    }

    /// The plan knows only the calls that existed before it, so it cannot rebuild a hook's call of an old signature.
    pub fn assert_calls_are_current(&self, module: &Module, changed: &HashSet<FunctionId>) {
        for &(function, inst) in &self.insts {
            let body = module.function(function).body();
            if body.has_inst(inst)
                && let Some(call) = body.inst(inst).call_site()
                && let Some(callee) = module.as_function(call.callee).filter(|callee| changed.contains(callee))
            {
                let is_current = call.function_type == module.global(callee).value_type();
                assert!(is_current, "a hook calls @{} with its old signature", module.global(callee).name());
            }
        }
    }

    /// Mends the entry blocks, and takes away the markers and attributes that the new code has made untrue.
    pub fn finish(self, module: &mut Module) {
        self.entry_insts.into_iter().for_each(|(function, frame)| return_to_entry(&mut module.edit(function), frame));
        for (function, slots) in self.slots {
            let mut function = module.edit(function);
            for inst in calls_that_reach(function.view(), slots) {
                if function.get::<Call>(inst).is_some_and(|call| call.tail == Some(TailKind::Tail)) {
                    function.edit(inst, |call: &mut Call| call.tail = None);
                }
            }
        }
        let mut weakener = Weakener::new(module);
        self.insts.into_iter().for_each(|(function, inst)| weakener.allow_inst(function, inst));
        for (function, value, required) in self.accesses {
            weakener.allow_pointer(function, value, required);
        }
        weakener.spread_to_callers();
    }
}

/// Moves the instructions of `frame` back into the entry block, in order, if a hook has split them off it.
fn return_to_entry(function: &mut FunctionMut<'_>, frame: Vec<InstId>) {
    let entry = function.entry();
    let end = function.terminator(entry).map_or(Position::End(entry), Position::before);
    for inst in frame {
        if function.has_inst(inst) && function.block_of(inst) != entry {
            function.move_to(inst, end);
        }
    }
}

/// The instructions that may touch one of these slots from another frame: all of them, once its address escapes.
fn calls_that_reach(function: FunctionRef<'_>, mut pending: Vec<InstId>) -> Vec<InstId> {
    let module = function.module();
    pending.retain(|&slot| function.has_inst(slot));
    let (mut seen, mut calls) = (HashSet::new(), Vec::new());
    while let Some(pointer) = pending.pop() {
        for site in function.uses(pointer) {
            let Some(user) = site.user.as_inst() else { continue };
            let escapes = match function.inst(user) {
                Inst::Load(_) | Inst::ICmp(_) => false,
                Inst::Store(store) => store.value == pointer,
                inst if inst.passes_pointer_on() => {
                    pending.extend(seen.insert(user).then_some(user));
                    false
                }
                inst => inst.call_site().zip(site.index.checked_sub(1)).is_none_or(|(call, position)| {
                    let attr = |kind| call.attr(module, AttrSlot::Param(position), kind);
                    if attr(AttrKind::ByVal).is_some() {
                        return false;
                    }
                    calls.push(user);
                    attr(AttrKind::NoCapture).is_none()
                        && attr(AttrKind::Captures) != Some(&Attribute::Captures(CaptureInfo::default()))
                }),
            };
            if escapes {
                return function.insts().collect();
            }
        }
    }
    calls
}
