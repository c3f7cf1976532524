//! A direct call between two functions that have debug info needs a location. An indirect call needs none, nor
//! does a call of a function with no subprogram. An edit that turns either into such a direct call gives it line 0.

use crate::edit::FunctionMut;
use crate::inst::BitCast;
use crate::ir::{InstId, Location, Position};
use crate::spec::bundles::BundleTag;

impl FunctionMut<'_> {
    /// Gives an instruction line 0 of this function, if it needs a location and has none.
    #[inline]
    pub(crate) fn locate_call(&mut self, inst: InstId) {
        let Some(call) = self.inst(inst).call_site().filter(|_| self.location(inst).is_none()) else { return };
        let Some(callee) = self.module.as_function(call.callee) else { return };
        if self.module.function(callee).subprogram().is_some()
            && let Some(scope) = self.subprogram()
        {
            let location = self.module.intern_location(Location::new(0, 0, scope));
            self.set_location(inst, Some(location));
        }
    }

    /// Puts a `bitcast` around the callee of each of these calls that has a `"ptrauth"` bundle and names a function.
    /// Only an indirect call may have that bundle, so a pass that folds or substitutes callees ends with this.
    ///
    /// # Panics
    /// If an instruction is no call.
    #[inline]
    pub fn hide_authenticated_callees(&mut self, calls: &[InstId]) {
        for &call in calls {
            let site = self.inst(call).call_site().expect("it is a call");
            if site.bundle(self.module, BundleTag::PtrAuth.keyword()).is_some()
                && site.called_function(self.module).is_some()
            {
                let cast = BitCast::new(site.callee, self.type_of(site.callee));
                let mut function = self.keep_attrs();
                let callee = function.insert(Position::before(call), cast);
                function.set_operand(call, 0, callee);
            }
        }
    }

    /// Gives line 0 to those of these instructions that need a location and have none. Plain edits do this by
    /// themselves, so it is for code that was copied.
    pub fn locate_calls(&mut self, insts: impl IntoIterator<Item = InstId>) {
        if self.subprogram().is_none() {
            return;
        }
        for inst in insts {
            if self.has_inst(inst) {
                self.locate_call(inst);
            }
        }
    }
}

/// Mends every call of a function in which some may have become direct.
pub(crate) fn mend_direct_calls(function: &mut FunctionMut<'_>) {
    let calls: Vec<InstId> = function.calls().map(|(call, _)| call).collect();
    function.locate_calls(calls.iter().copied());
    function.hide_authenticated_callees(&calls);
}
