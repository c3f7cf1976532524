//! The callee's stack, in the caller's frame.

use ir_core::inst::Alloca;
use ir_core::{Body, FunctionMut, InstId, Position, TypeId, Value};

use super::site::Site;
use super::{InlineOptions, Inlining};
use crate::ValueMap;
use crate::info::{called_intrinsic, has_fixed_size};
use crate::intrinsics::{self, Lifetime, LifetimeMarkers};

/// Gives each `byval` parameter a slot of its own, filled at the call, and returns the slots.
pub(super) fn copy_byval_arguments(
    function: &mut FunctionMut<'_>,
    site: &Site,
    callee: &Body,
    map: &mut ValueMap,
    options: &InlineOptions,
) -> Vec<InstId> {
    let copy = |(position, byval): &(usize, intrinsics::ByValCopy)| {
        let (param, slot) =
            (callee.params()[*position], function.insert(Position::Start(function.entry()), byval.slot()));
        function.set_value_symbol(slot, callee.value_symbol(param));
        let mut builder = function.at(Position::before(site.call));
        if options.lifetime_markers {
            let pointer = builder.type_of(slot);
            LifetimeMarkers::declare(builder.module_mut(), pointer).mark(&mut builder, Lifetime::Start, slot);
        }
        byval.fill(&mut builder, slot, site.args[*position]);
        map.insert(param, slot);
        slot
    };
    site.byval.iter().map(copy).collect()
}

impl Inlining<'_> {
    /// Moves the static allocas to the caller's entry, and gives the stack of the others back at each return.
    /// Returns all static allocas, and the saved stack pointer if there is one.
    pub(super) fn fit_frame(&mut self, mut slots: Vec<InstId>) -> (Vec<InstId>, Option<InstId>) {
        let function = &mut self.function;
        let is_static = |&inst: &InstId| {
            function.get::<Alloca>(inst).is_some_and(|alloca| has_fixed_size(function.module(), alloca))
        };
        let allocas: Vec<InstId> = function.block_insts(self.code.blocks[0]).filter(is_static).collect();
        let mut position = Position::Start(function.entry());
        for &alloca in &allocas {
            function.move_to(alloca, position);
            position = Position::after(alloca);
        }
        if self.options.lifetime_markers && !(allocas.is_empty() && slots.is_empty()) {
            let unmarked = self.unmarked(&allocas);
            let mut marker = Marker { function: &mut self.function, known: None };
            marker.mark(Lifetime::Start, &unmarked, self.site.call);
            for &ret in &self.code.returns {
                [&slots, &unmarked].into_iter().for_each(|slots| marker.mark(Lifetime::End, slots, ret));
            }
        }
        slots.extend(allocas);

        let saved = self.site.layout.as_ref().filter(|_| self.code.has_dynamic_allocas).map(|layout| {
            let saved = intrinsics::stack_save(&mut self.function.at(Position::before(self.site.call)), layout);
            self.code
                .returns
                .iter()
                .for_each(|&ret| intrinsics::stack_restore(&mut self.function.at(Position::before(ret)), saved));
            saved
        });
        (slots, saved)
    }

    /// Those of the allocas that can take lifetime markers and have none.
    fn unmarked(&self, allocas: &[InstId]) -> Vec<InstId> {
        let (function, module) = (&self.function, self.function.module());
        let calls = self.code.calls.iter().map(|&call| function.inst(call));
        // A root of the garbage collector is read for as long as the function runs.
        let marks = calls.filter(|call| {
            called_intrinsic(module, call).is_some_and(|name| name.starts_with(b"lifetime.") || name == b"gcroot")
        });
        let mut marked: Vec<Value> =
            marks.filter_map(|call| call.call_site()).flat_map(|call| call.args).copied().collect();
        marked.sort_unstable();
        let takes_markers = |&alloca: &InstId| {
            marked.binary_search(&alloca.into()).is_err()
                && function.get::<Alloca>(alloca).is_some_and(|alloca| !alloca.swifterror)
        };
        allocas.iter().copied().filter(takes_markers).collect()
    }
}

struct Marker<'f, 'm> {
    function: &'f mut FunctionMut<'m>,
    /// For the type of the last slot.
    known: Option<(TypeId, LifetimeMarkers)>,
}

impl Marker<'_, '_> {
    fn mark(&mut self, which: Lifetime, slots: &[InstId], before: InstId) {
        let mut builder = self.function.at(Position::before(before));
        for &slot in slots {
            let pointer = builder.type_of(slot);
            let same = self.known.filter(|(known, _)| *known == pointer);
            let declare = || (pointer, LifetimeMarkers::declare(builder.module_mut(), pointer));
            self.known.insert(same.unwrap_or_else(declare)).1.mark(&mut builder, which, slot);
        }
    }
}
