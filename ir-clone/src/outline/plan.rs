//! Reading a region: what goes in, what comes out, and where control goes next.

use hashbrown::{HashMap, HashSet};
use ir_core::inst::{Effects, Phi};
use ir_core::{AttrKind, FunctionRef, Inst, InstId, Intrinsic, MdId, TypeId, Value, ValueKind};

use super::contents::Contents;
use super::exits::{self, Exit, Source};
use super::interface::Interface;
use super::lexical::KeptBlock;
use super::survey::{Region, Survey};
use super::unwind;
use super::{OutlineError, OutlineOptions, check, debug, stack};

/// What the caller passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Input {
    /// A parameter, or a result from outside.
    Value(Value),
    /// What this phi of the header takes from outside, where that is not one value from outside.
    FirstValue(InstId),
    /// The selector that the caller has for this type of exception.
    Selector(Value),
}

/// What the caller needs back.
#[derive(Clone, Copy, Debug)]
pub(super) enum Output {
    /// A result of the region.
    Result(InstId),
    /// What this phi of the exit with this index takes from the region, where that is not one value.
    ExitPhi(InstId, usize),
}

/// All that is decided before the first edit.
pub(super) struct Plan<'r> {
    pub region: &'r Region<'r>,
    pub contents: &'r Contents,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub exits: Vec<Exit>,
    pub interface: Interface,
    /// For each phi of the header, what it takes from outside: a constant, or an input.
    pub first_values: Vec<Input>,
    /// The static `alloca`s that move with the region.
    pub sunk_slots: Vec<InstId>,
    /// The `alloca`s that stay, and have lifetime markers in the region.
    pub unmarked_slots: Vec<Option<InstId>>,
    /// That of the call.
    pub location: Option<MdId>,
    pub lexical_blocks: Vec<KeptBlock>,
    pub landing_pads: Vec<InstId>,
    /// Its calls of `llvm.eh.typeid.for`, each with its argument.
    pub selector_calls: Vec<(InstId, Value)>,
    pub scope_declarations: Vec<InstId>,
    /// Whether a call in it is convergent, or must not be duplicated.
    pub effects: Effects,
    pub has_resume: bool,
    /// The inputs, and the indices of the outputs that are results.
    known_inputs: HashSet<Input>,
    output_indices: HashMap<InstId, usize>,
    /// What the region's lifetime markers name, with `None` for a pointer that is not plainly an `alloca`.
    marked_slots: Vec<Option<InstId>>,
    changes_stack: bool,
}

impl<'r> Plan<'r> {
    pub fn new(
        function: FunctionRef<'_>,
        region: &'r Region<'r>,
        contents: &'r Contents,
        survey: &Survey<'_>,
        options: &OutlineOptions,
    ) -> Result<Self, OutlineError> {
        check::entries(function, region, contents, survey.tree)?;
        let mut plan = Self {
            region,
            contents,
            inputs: Vec::new(),
            outputs: Vec::new(),
            exits: Vec::new(),
            interface: Interface::default(),
            first_values: Vec::new(),
            sunk_slots: Vec::new(),
            unmarked_slots: Vec::new(),
            location: debug::first_location(function, region),
            lexical_blocks: Vec::new(),
            landing_pads: Vec::new(),
            selector_calls: Vec::new(),
            scope_declarations: Vec::new(),
            effects: Effects::empty(),
            has_resume: false,
            known_inputs: HashSet::new(),
            output_indices: HashMap::new(),
            marked_slots: Vec::new(),
            changes_stack: false,
        };
        for &inst in &contents.special {
            plan.read(function, survey, inst)?;
        }
        function.phis(region.header).for_each(|(id, phi)| plan.read_header_phi(function, id, phi));
        contents.inputs.iter().for_each(|&value| plan.add_input(Input::Value(value)));
        for &(inst, _) in contents.escapes.iter().filter(|(_, site)| site.user.as_inst().is_some()) {
            plan.result_output(inst);
        }
        if plan.changes_stack {
            stack::check(function, region)?;
        }
        plan.exits = exits::find(function, region, contents)?;
        plan.read_exit_phis(function);
        unwind::check(function, &plan, survey)?;
        for type_info in unwind::translated_types(function, &plan, survey) {
            plan.add_input(Input::Selector(type_info));
        }
        plan.sink_slots(function, survey);
        plan.interface = Interface::choose(function, &plan, survey, options)?;
        Ok(plan)
    }

    /// How many ways out the caller tells apart. If it catches exceptions for its cleanups, the last is for those that
    /// no pad wants.
    pub fn ways_out(&self) -> usize {
        self.exits.len() + usize::from(self.is_invoked())
    }

    pub fn is_invoked(&self) -> bool {
        self.exits.iter().any(Exit::may_resume)
    }

    #[inline]
    fn defines(&self, function: FunctionRef<'_>, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.region.contains(function.block_of(inst)))
    }

    fn add_input(&mut self, input: Input) {
        if self.known_inputs.insert(input) {
            self.inputs.push(input);
        }
    }

    #[inline]
    fn note_operand(&mut self, function: FunctionRef<'_>, value: Value) {
        if matches!(value.kind(), ValueKind::Inst(_) | ValueKind::Param(_)) && !self.defines(function, value) {
            self.add_input(Input::Value(value));
        }
    }

    fn read(&mut self, function: FunctionRef<'_>, survey: &Survey<'_>, id: InstId) -> Result<(), OutlineError> {
        let (module, inst) = (function.module(), function.inst(id));
        match inst {
            _ if inst.jumps_by_address(module) => return Err(OutlineError::BlockAddress(function.block_of(id))),
            Inst::Custom(_) if inst.opcode().has_unknown_exit() => return Err(OutlineError::UnknownExit(id)),
            Inst::Alloca(_) => self.changes_stack = true,
            Inst::LandingPad(_) => self.landing_pads.push(id),
            Inst::Resume(_) => self.has_resume = true,
            Inst::CatchSwitch(_) | Inst::CatchPad(_) | Inst::CleanupPad(_) => return Err(OutlineError::Funclet(id)),
            Inst::CatchRet(_) | Inst::CleanupRet(_) => return Err(OutlineError::Funclet(id)),
            Inst::Custom(_) => self.note_effects(survey, id, inst.own_effects(module))?,
            _ => {}
        }
        if let Some(call) = inst.call_site() {
            let intrinsic = inst.intrinsic(module);
            match intrinsic {
                Some(debug) if debug.is_debug_info() => return Ok(()),
                Some(marker) if marker.is_lifetime_marker() => {
                    self.marked_slots.extend(super::slots::marked_by(function, id));
                    return Ok(());
                }
                Some(Intrinsic::Stacksave | Intrinsic::Stackrestore) => self.changes_stack = true,
                Some(Intrinsic::EhTypeidFor) => self.selector_calls.push((id, call.args[0])),
                Some(Intrinsic::ExperimentalNoaliasScopeDecl) => self.scope_declarations.push(id),
                Some(control) if control.is_convergence_control() => return Err(OutlineError::Convergence(id)),
                _ => {}
            }
            check::call(function, id, call, intrinsic)?;
            if intrinsic.is_none() || survey.has_convergence_tokens {
                let may_matter = [AttrKind::Convergent, AttrKind::NoDuplicate].map(|kind| module.may_have_attr(kind));
                if may_matter.contains(&true) || inst.is_intrinsic_call(module) {
                    self.note_effects(survey, id, inst.effects(module))?;
                }
            }
        }
        Ok(())
    }

    fn note_effects(&mut self, survey: &Survey<'_>, id: InstId, effects: Effects) -> Result<(), OutlineError> {
        self.effects = self.effects.union(effects);
        if survey.has_convergence_tokens && effects.contains(Effects::CONVERGENT) {
            return Err(OutlineError::Convergence(id));
        }
        Ok(())
    }

    fn read_header_phi(&mut self, function: FunctionRef<'_>, id: InstId, phi: &Phi) {
        let mut first = None;
        for entry in phi.incoming.iter().filter(|entry| !self.region.contains(entry.block.0)) {
            // An entry for another region will get another value, which only a phi of the caller can follow.
            let is_settled = !self.region.owners.contains_key(entry.block.0) && !self.defines(function, entry.value);
            let is_same = first.is_none_or(|first| first == Input::Value(entry.value));
            first = Some(if is_settled && is_same { Input::Value(entry.value) } else { Input::FirstValue(id) });
        }
        let first = first.expect("a header that can be reached is entered from outside");
        if !matches!(first, Input::Value(value) if value.is_constant()) {
            self.add_input(first);
        }
        self.first_values.push(first);
    }

    fn result_output(&mut self, inst: InstId) -> usize {
        *self.output_indices.entry(inst).or_insert_with(|| {
            self.outputs.push(Output::Result(inst));
            self.outputs.len() - 1
        })
    }

    fn read_exit_phis(&mut self, function: FunctionRef<'_>) {
        let mut exits = std::mem::take(&mut self.exits);
        for (exit, phi) in
            exits.iter_mut().enumerate().flat_map(|(at, it)| it.phis.iter_mut().map(move |phi| (at, phi)))
        {
            let incoming = &function.get::<Phi>(phi.phi).expect("it is a phi").incoming;
            let mut values = phi.entries.iter().map(|&index| incoming[index].value);
            let first = values.clone().next().expect("it has an entry from the region");
            let is_one_value = values.clone().all(|value| value == first);
            phi.source = match first.as_inst().filter(|_| self.defines(function, first)) {
                None if is_one_value => Source::Caller(first),
                // The result of a terminator exists on only some of its edges, so a phi must take it from them.
                Some(inst) if is_one_value && !function.inst(inst).opcode().is_terminator() => {
                    Source::Output(self.result_output(inst))
                }
                _ => {
                    values.by_ref().for_each(|value| self.note_operand(function, value));
                    self.outputs.push(Output::ExitPhi(phi.phi, exit));
                    Source::Output(self.outputs.len() - 1)
                }
            };
        }
        self.exits = exits;
    }

    fn sink_slots(&mut self, function: FunctionRef<'_>, survey: &Survey<'_>) {
        let inputs =
            self.inputs.iter().filter_map(|input| if let Input::Value(it) = input { it.as_inst() } else { None });
        let candidates = inputs.chain(self.marked_slots.iter().flatten().copied());
        let may_repeat = self.region.may_repeat || survey.returns_twice;
        let sunk = survey.slots.choose_sunk(function, self.region, may_repeat, candidates);
        let is_sunk = |slot: InstId| sunk.binary_search(&slot).is_ok();
        self.inputs.retain(|input| !matches!(input, Input::Value(value) if value.as_inst().is_some_and(is_sunk)));
        let moves = |slot: InstId| is_sunk(slot) || self.region.contains(function.block_of(slot));
        self.unmarked_slots = self.marked_slots.iter().copied().filter(|slot| !slot.is_some_and(moves)).collect();
        self.sunk_slots = sunk;
    }
}

impl Input {
    pub fn ty(self, function: FunctionRef<'_>) -> TypeId {
        match self {
            Self::Value(value) => function.type_of(value),
            Self::FirstValue(phi) => function.result_type(phi),
            Self::Selector(_) => TypeId::I32,
        }
    }

    /// The value that it is about.
    pub fn value(self) -> Value {
        match self {
            Self::Value(value) | Self::Selector(value) => value,
            Self::FirstValue(phi) => phi.into(),
        }
    }
}

impl Output {
    /// The instruction whose type and name it has.
    pub fn inst(self) -> InstId {
        let (Self::Result(inst) | Self::ExitPhi(inst, _)) = self;
        inst
    }
}
