//! A direct call between two functions that have debug info needs a location. A call through a pointer does not, nor
//! one of a declaration, so a transform that makes either into the first gives it line 0.

use crate::inst::BitCast;
use crate::spec::bundles::BundleTag;
use crate::{FunctionMut, InstId, Location, Module, Position, Value};

fn is_described(module: &Module, callee: Value) -> bool {
    module.as_function(callee).is_some_and(|callee| module.function(callee).subprogram().is_some())
}

/// Gives a location to those of these instructions that need one.
pub fn locate(function: &mut FunctionMut<'_>, insts: impl IntoIterator<Item = InstId>) {
    let Some(scope) = function.view().subprogram() else { return };
    for inst in insts {
        let is_bare = function.has_inst(inst) && function.location(inst).is_none();
        if is_bare && function.inst(inst).call_site().is_some_and(|call| is_described(function.module(), call.callee)) {
            let location = function.module_mut().intern_location(Location::new(0, 0, scope));
            function.set_location(inst, Some(location));
        }
    }
}

/// Replaces all uses of a value, which may be the callee of some.
pub fn replace_all_uses(function: &mut FunctionMut<'_>, old: Value, new: Value) {
    let users: Vec<InstId> =
        if is_described(function.module(), new) { function.users(old).collect() } else { Vec::new() };
    function.replace_all_uses(old, new);
    locate(function, users);
}

/// Replaces an instruction, whose result may be the callee of others.
#[inline]
pub fn replace_and_erase(function: &mut FunctionMut<'_>, old: InstId, new: Value) {
    if is_described(function.module(), new) {
        replace_all_uses(function, old.into(), new);
    }
    function.replace_and_erase(old, new);
}

/// Mends every call of a function in which some may have become direct.
pub(crate) fn mend_direct_calls(function: &mut FunctionMut<'_>) {
    let calls: Vec<InstId> = function.calls().map(|(call, _)| call).collect();
    locate(function, calls.iter().copied());
    // Only a call through a pointer may authenticate it, so a cast keeps such a callee from being known.
    for call in calls {
        let (site, module) = (function.inst(call).call_site().expect("it is a call"), function.module());
        if site.bundle(module, BundleTag::PtrAuth.keyword()).is_some() && site.called_function(module).is_some() {
            let cast = BitCast::new(site.callee, function.type_of(site.callee));
            let callee = function.insert(Position::before(call), cast);
            function.set_operand(call, 0, callee);
        }
    }
}
