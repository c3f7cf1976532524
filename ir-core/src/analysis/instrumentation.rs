//! The instrumentation that a front end has asked for, and that LLVM's first passes have yet to add.

use crate::ir::{AttrKind, AttrSlot, FunctionRef, GlobalKind, InstId};
use crate::spec::attributes::Inline;
use crate::spec::instrumentation::{GCOV_FILES, GCOV_WRITEOUT};
use crate::spec::intrinsics::Intrinsic;

impl FunctionRef<'_> {
    /// Whether it has `llvm.instrprof.*` counters that are not lowered yet, as under `-fprofile-instr-generate`.
    ///
    /// Coverage does not load if the last function with the counters of a name is erased, even one that never runs.
    pub fn has_profile_counters(self) -> bool {
        let module = self.module;
        // The counters of a contextual profile name their function, and have no record.
        let names_record = |call: InstId| {
            let name = self.inst(call).call_site().and_then(|call| module.base_global(*call.args.first()?));
            name.is_some_and(|name| module.global(name).kind() == GlobalKind::Variable)
        };
        let counters = Intrinsic::PROFILE_COUNTERS.into_iter().flat_map(|it| module.intrinsic_declarations(it));
        module.may_have_profile_counters && counters.flat_map(|counter| self.body.users(counter)).any(names_record)
    }

    /// Whether LLVM will add calls to its entry or exits before it inlines, as under `-finstrument-functions`.
    pub fn has_entry_hooks(self) -> bool {
        let attrs = self.attrs(AttrSlot::Function).known().iter();
        self.module.has_owned_attrs && attrs.filter_map(|it| it.rules(self.module)).any(|it| it.inline == Inline::Hook)
    }

    /// Whether gcov's pass will instrument it, as under `--coverage`.
    ///
    /// That pass counts the edges between blocks, and finds the lines of a block from the locations of its
    /// instructions. So the counts change if an instruction or an edge goes, or code moves to another function.
    ///
    /// ```
    /// let module = ir_core::Module::parse("define void @f() { ret void }")?;
    /// assert!(!module.functions().any(|function| function.awaits_gcov()));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn awaits_gcov(self) -> bool {
        if self.module.named_metadata(GCOV_FILES).is_empty() || self.module.find_global(GCOV_WRITEOUT).is_some() {
            return false;
        }
        let attrs = self.attrs(AttrSlot::Function);
        let is_exempt = attrs.has(AttrKind::NoProfile) || attrs.has(AttrKind::SkipProfile);
        !is_exempt && !self.is_declaration() && self.subprogram().is_some()
    }

    /// Whether an instruction calls a function that may count the call, whatever its attributes say of memory. What is
    /// defined elsewhere is taken to be compiled like its caller.
    pub(crate) fn is_counted_call(self, id: InstId) -> bool {
        let inst = self.inst(id);
        if inst.call_site().is_none() || inst.is_intrinsic_call(self.module) {
            return false;
        }
        let callee = self.callee(id).map(|callee| self.module.function(callee));
        let counter = callee.filter(|callee| !callee.is_declaration()).unwrap_or(self);
        counter.has_profile_counters() || counter.has_entry_hooks() || counter.awaits_gcov()
    }
}
