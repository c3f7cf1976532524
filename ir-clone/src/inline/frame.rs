//! Moving the callee's allocas and `byval` copies into the caller's frame.

use ir_core::inst::{Alloca, Call};
use ir_core::{Body, FunctionMut, InstDetails, InstId, Intrinsic, Position, TypeId, Value};

use super::site::InlineSite;
use super::{InlineOptions, Inlining};
use crate::abi::byval_copy::ByValCopy;
use crate::map::ValueMap;

/// Gives each `byval` parameter a slot of its own, filled at the call, and returns the slots.
pub(super) fn copy_byval_arguments(
    function: &mut FunctionMut<'_>,
    site: &InlineSite,
    callee: &Body,
    map: &mut ValueMap,
    options: &InlineOptions,
) -> Vec<InstId> {
    let copy = |(position, byval): &(usize, ByValCopy)| {
        let param = callee.params()[*position];
        let slot = function.insert(Position::Start(function.entry()), byval.slot());
        function.set_value_symbol(slot, callee.value_symbol(param));
        if options.lifetime_markers {
            LifetimeMarker::new(Intrinsic::LifetimeStart).mark(function, &[slot], site.call);
        }
        byval.fill(&mut function.at(Position::before(site.call)), slot, site.args[*position]);
        map.insert(param, slot);
        slot
    };
    site.byval.iter().map(copy).collect()
}

impl Inlining<'_> {
    /// Moves the static allocas to the caller's entry, and restores the stack pointer at each return if others remain.
    /// Returns all static allocas, and the saved stack pointer if there is one.
    pub(super) fn merge_frame(&mut self, mut slots: Vec<InstId>, map: &ValueMap) -> (Vec<InstId>, Option<InstId>) {
        let function = &mut self.function;
        let mut local: Vec<Value> = self.site.unhoisted_allocas.iter().filter_map(|&old| map.get(old)).collect();
        local.sort_unstable();
        let is_static = |&inst: &InstId| {
            function.get::<Alloca>(inst).is_some_and(|alloca| alloca.has_fixed_size(function.module()))
                && local.binary_search(&inst.into()).is_err()
        };
        let allocas: Vec<InstId> = function.block_insts(self.code.blocks[0]).filter(is_static).collect();
        let mut position = Position::Start(function.entry());
        for &alloca in &allocas {
            function.move_to(alloca, position);
            position = Position::after(alloca);
        }
        if self.options.lifetime_markers && !(allocas.is_empty() && slots.is_empty()) {
            let unmarked = self.unmarked(&allocas);
            LifetimeMarker::new(Intrinsic::LifetimeStart).mark(&mut self.function, &unmarked, self.site.call);
            let mut end = LifetimeMarker::new(Intrinsic::LifetimeEnd);
            for &ret in &self.code.returns {
                [&slots, &unmarked].into_iter().for_each(|slots| end.mark(&mut self.function, slots, ret));
            }
        }
        slots.extend(allocas);

        let grows_stack = self.code.has_dynamic_allocas || !local.is_empty();
        let saved = self.site.layout.as_ref().filter(|_| grows_stack).map(|layout| {
            let pointer = self.function.module_mut().ptr_type(layout.alloca_addr_space());
            let saved =
                self.function.at(Position::before(self.site.call)).call_intrinsic(Intrinsic::Stacksave, &[pointer], ());
            self.code.returns.iter().for_each(|&ret| restore_stack(&mut self.function, saved, ret));
            saved
        });
        (slots, saved)
    }

    /// The allocas that can take lifetime markers and have none.
    fn unmarked(&self, allocas: &[InstId]) -> Vec<InstId> {
        let function = &self.function;
        let mut marked: Vec<Value> = Vec::new();
        for call in self.code.calls.iter().map(|&call| function.inst(call)) {
            // A root of the garbage collector is read for as long as the function runs.
            if call.intrinsic(self.module()).is_some_and(|it| it.is_lifetime_marker() || it == Intrinsic::Gcroot) {
                marked.extend(call.call_site().expect("it is a call").args);
            }
        }
        marked.sort_unstable();
        let takes_markers = |&alloca: &InstId| {
            marked.binary_search(&alloca.into()).is_err()
                && function.get::<Alloca>(alloca).is_some_and(|alloca| !alloca.swifterror)
        };
        allocas.iter().copied().filter(takes_markers).collect()
    }
}

pub(super) fn restore_stack(function: &mut FunctionMut<'_>, saved: InstId, before: InstId) {
    let pointer = function.type_of(saved);
    function.at(Position::before(before)).call_intrinsic(Intrinsic::Stackrestore, &[pointer], [saved]);
}

/// Inserts one of the two lifetime markers.
struct LifetimeMarker {
    intrinsic: Intrinsic,
    /// The call for the previous slot, and that slot's type. Reusing it saves looking the declaration up again.
    last: Option<(Call, TypeId)>,
}

impl LifetimeMarker {
    fn new(intrinsic: Intrinsic) -> Self {
        Self { intrinsic, last: None }
    }

    fn mark(&mut self, function: &mut FunctionMut<'_>, slots: &[InstId], before: InstId) {
        let mut details = InstDetails::default();
        details.location = function.location(before);
        for &slot in slots {
            let pointer = function.type_of(slot);
            self.last.take_if(|(_, last)| *last != pointer);
            let (model, _) = self.last.get_or_insert_with(|| {
                let call = function.module_mut().intrinsic_call(self.intrinsic, &[pointer], [slot]);
                (call.expect("it is a pointer"), pointer)
            });
            let mut call =
                Call::new(model.function_type, model.callee, Default::default()).with_calling_conv(model.calling_conv);
            // The pointer comes last.
            model.args[..model.args.len() - 1].iter().for_each(|&size| call.args.push(size));
            call.args.push(slot.into());
            function.insert_copy(Position::before(before), call, TypeId::VOID, details);
        }
    }
}
