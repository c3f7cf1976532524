//! Dynamic `alloca`s. Returning frees them, so a region may only have those that are dead by then.
//!
//! A walk gives each block the innermost call of `llvm.stacksave` that is not restored yet. Paths must agree on it, and
//! there must be none at an exit.

use hashbrown::HashMap;
use ir_core::inst::{Load, Store};
use ir_core::{FunctionRef, Inst, InstId, Intrinsic, Value};

use super::survey::Region;
use super::{OutlineError, slots};

pub(super) fn check(function: FunctionRef<'_>, region: &Region<'_>) -> Result<(), OutlineError> {
    let mut at_start: HashMap<_, _> = HashMap::from([(region.header, None)]);
    let mut enclosing: HashMap<InstId, Option<InstId>> = HashMap::new();
    let mut pending = vec![region.header];
    while let Some(block) = pending.pop() {
        let mut open: Option<InstId> = at_start[&block];
        for id in function.block_insts(block) {
            let inst = function.inst(id);
            let is_sound = match (inst, inst.intrinsic(function.module())) {
                (Inst::Alloca(alloca), _) => {
                    !alloca.inalloca && (open.is_some() || slots::is_contained(function, region, id))
                }
                (_, Some(Intrinsic::Stacksave)) => {
                    enclosing.insert(id, open.replace(id));
                    is_kept_inside(function, region, id)
                }
                (_, Some(Intrinsic::Stackrestore)) => {
                    let pointer = inst.call_site().expect("it is a call").args[0];
                    let save = open.filter(|&save| is_result_of(function, pointer, save));
                    open = save.and_then(|save| enclosing[&save]);
                    save.is_some()
                }
                _ => true,
            };
            if !is_sound {
                return Err(OutlineError::Stack(id));
            }
        }
        for next in function.successors(block) {
            let expected = if region.contains(next) {
                *at_start.entry(next).or_insert_with(|| {
                    pending.push(next);
                    open
                })
            } else {
                None
            };
            if let Some(save) = open.or(expected).filter(|_| open != expected) {
                return Err(OutlineError::Stack(save));
            }
        }
    }
    Ok(())
}

/// The slot that unoptimised code keeps a saved stack pointer in, if this user of `save` stores it to one.
fn slot_of(function: FunctionRef<'_>, user: InstId, save: InstId) -> Option<InstId> {
    let slot = function.get::<Store>(user).filter(|store| store.value == save)?.ptr.as_inst()?;
    matches!(function.inst(slot), Inst::Alloca(_)).then_some(slot)
}

/// Whether nothing outside the region can get the result of a call of `llvm.stacksave`.
fn is_kept_inside(function: FunctionRef<'_>, region: &Region<'_>, save: InstId) -> bool {
    let is_inside = |user| region.contains(function.block_of(user));
    function.users(save).all(|user| {
        let Some(slot) = slot_of(function, user, save) else {
            return is_inside(user)
                && function.inst(user).intrinsic(function.module()) == Some(Intrinsic::Stackrestore);
        };
        let only_reads = |other| other == user || function.get::<Load>(other).is_some();
        function.users(slot).all(|other| is_inside(other) && only_reads(other))
    })
}

/// Whether a pointer is the result of a call that [is kept inside](is_kept_inside), or is loaded from its slot.
fn is_result_of(function: FunctionRef<'_>, pointer: Value, save: InstId) -> bool {
    let Some(load) = pointer.as_inst().and_then(|inst| function.get::<Load>(inst)) else { return pointer == save };
    function.users(save).any(|user| slot_of(function, user, save).is_some_and(|slot| load.ptr == slot))
}
