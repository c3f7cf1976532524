//! Putting a call in the place of a region.
//!
//! The header keeps its id, its name and the edges into it. It fills the struct, calls, takes the outputs apart and
//! goes to the exit whose number was returned. Under an `invoke`, the two outcomes meet again before that, so that one
//! definition of each output dominates all its uses.

use ir_core::inst::{Alloca, CallBase, Case, Incoming, LandingPad, Phi, Switch};
use ir_core::{
    AttrKind, AttrSlot, BlockId, Builder, FunctionMut, InstId, Intrinsic, Position, Successor, TypeId, Value,
};

use super::callee::field_address;
use super::declaration::Declared;
use super::interface::Passing;
use super::pads::SplitPads;
use super::plan::{Input, Output, Plan, Source};
use super::survey::Survey;
use super::{debug, profile, scopes, unwind};

/// What the caller has once the call is over.
struct Outcome {
    call: InstId,
    /// The members of the result.
    members: Vec<Value>,
    /// The exception, on the ways out that have one.
    exception: Option<Value>,
}

/// Returns the call.
pub(super) fn replace_region(
    function: &mut FunctionMut<'_>,
    plan: &Plan<'_>,
    survey: &Survey<'_>,
    declared: &Declared,
    pads: &mut SplitPads,
) -> InstId {
    let (header, interface) = (plan.region.header, &plan.interface);
    let location = debug::first_location(function.view(), plan);
    let weights = profile::exit_weights(function, plan, survey);
    for phi in plan.exits.iter().flat_map(|exit| &exit.phis) {
        phi.entries.iter().rev().for_each(|&index| function.swap_remove_incoming(phi.phi, index));
    }
    let old_header = function.split_off(Position::Start(header), "");
    let slot = interface.has_struct.then(|| {
        let mut alloca = Alloca::new(declared.struct_type);
        alloca.addr_space = declared.stack_space;
        function.insert(Position::Start(function.entry()), alloca)
    });

    let builder = &mut function.at(Position::End(header));
    builder.set_current_location(location);
    let args = write_inputs(builder, plan, declared, slot);
    debug::leave_in_caller(builder, plan, survey);
    scopes::declare_in_caller(builder, plan);
    let outcome = write_call(builder, plan, declared, args, slot);
    let outputs = write_outputs(builder, plan, declared, &outcome, slot);
    let from = builder.block();
    let mut targets = connect_exits(builder, plan, pads, &outputs, outcome.exception);
    if plan.is_invoked() {
        let resume = builder.insert_block_after(from, "outlined.resume");
        builder.position_at_end(resume);
        builder.set_current_location(location);
        builder.resume(outcome.exception.expect("an `invoke` has a pad"));
        targets.push(resume);
    }
    builder.position_at_end(from);
    builder.set_current_location(location);
    let branch = write_dispatch(builder, outcome.members.first().copied(), &targets);
    profile::set_weights(function, branch, weights);

    for (output, &new) in plan.outputs.iter().zip(&outputs) {
        if let Output::Result(old) = *output {
            function.replace_all_uses(old, new);
        }
    }
    let blocks: Vec<BlockId> =
        plan.region.blocks.iter().map(|&it| if it == header { old_header } else { it }).collect();
    function.erase_blocks(&blocks).expect("all that the region's results were used for has been replaced");
    for &slot in &plan.sunk_slots {
        function.erase(slot).expect("only the region used it");
    }
    outcome.call
}

fn mark_lifetime(builder: &mut Builder<'_>, marker: Intrinsic, slot: InstId) {
    let pointer = builder.type_of(slot);
    builder.call_intrinsic(marker, &[pointer], [slot]);
}

fn store(builder: &mut Builder<'_>, declared: &Declared, slot: Option<InstId>, field: usize, value: Value) {
    let address = field_address(builder, declared.struct_type, slot.expect("there is a struct").into(), field);
    builder.store(value, address);
}

fn load(builder: &mut Builder<'_>, plan: &Plan<'_>, declared: &Declared, slot: Option<InstId>, field: usize) -> Value {
    let address = field_address(builder, declared.struct_type, slot.expect("there is a struct").into(), field);
    builder.load(plan.interface.fields[field], address).into()
}

/// Returns the arguments.
fn write_inputs(builder: &mut Builder<'_>, plan: &Plan<'_>, declared: &Declared, slot: Option<InstId>) -> Vec<Value> {
    // The plan lists the selectors last, so the phis come first in the block.
    let mut values = Vec::with_capacity(plan.inputs.len());
    for &input in &plan.inputs {
        values.push(match input {
            Input::Value(value) => value,
            Input::Selector(type_info) => unwind::selector_for(builder, type_info).into(),
            Input::FirstValue(old) => {
                let mut phi = builder.get::<Phi>(old).expect("it is a phi").clone();
                // The entries of the header's own edge already name the block that its code has moved to.
                let old_header = builder.block_of(old);
                let is_outside =
                    |entry: &&Incoming| entry.block.0 != old_header && !plan.region.contains(entry.block.0);
                phi.incoming = phi.incoming.iter().filter(is_outside).copied().collect();
                let (phi, name) = (builder.insert(phi), builder.value_symbol(old));
                builder.set_value_symbol(phi, name);
                phi.into()
            }
        });
    }
    if let Some(slot) = slot {
        mark_lifetime(builder, Intrinsic::LifetimeStart, slot);
    }
    let mut args = Vec::with_capacity(values.len() + 1);
    for (value, passing) in values.into_iter().zip(&plan.interface.inputs) {
        match *passing {
            Passing::Direct(_) => args.push(value),
            Passing::Field(field) => store(builder, declared, slot, field, value),
        }
    }
    if let Some((field, ty)) = plan.interface.exit_field.zip(plan.interface.exit_type) {
        let no_pad = builder.module_mut().const_int(ty, plan.exits.len() as u64);
        store(builder, declared, slot, field, no_pad);
    }
    args.extend(slot.map(Value::from));
    args
}

fn write_call(
    builder: &mut Builder<'_>,
    plan: &Plan<'_>,
    declared: &Declared,
    args: Vec<Value>,
    slot: Option<InstId>,
) -> Outcome {
    let interface = &plan.interface;
    let is_strict = builder.view().attrs(AttrSlot::Function).has(AttrKind::StrictFp);
    let module = builder.module_mut();
    let mut call = module.direct_call(declared.function, args);
    if is_strict {
        call.attrs = module.with_attr(call.attrs, AttrSlot::Function, AttrKind::StrictFp);
    }
    let Some(landing) = plan.exits.iter().filter_map(|exit| exit.landing).find(|landing| landing.may_resume()) else {
        let call = builder.insert(call);
        let members = take_apart(builder, call, interface.results.len());
        return Outcome { call, exception: interface.exception_result.map(|member| members[member]), members };
    };

    let (header, location) = (builder.block(), builder.current_location());
    let returned = builder.insert_block_after(header, "outlined.return");
    let unwound = builder.insert_block_after(returned, "outlined.unwind");
    let join = builder.insert_block_after(unwound, "outlined.exit");
    let go_to = |builder: &mut Builder<'_>, block| {
        builder.position_at_end(block);
        builder.set_current_location(location);
    };
    let call = builder.insert(CallBase::from(call).to_invoke(returned, unwound));
    go_to(builder, returned);
    let members = take_apart(builder, call, interface.results.len());
    builder.br(join);

    go_to(builder, unwound);
    let mut pad = LandingPad::new(landing.ty, Default::default());
    pad.cleanup = true;
    let pad = Value::from(builder.insert(pad));
    let number = load(builder, plan, declared, slot, interface.exit_field.expect("an invoked function has one"));
    builder.br(join);

    go_to(builder, join);
    let mut merge = |ty, on_return: Option<Value>, on_unwind: Option<Value>| {
        let poison = builder.module_mut().const_poison(ty);
        Value::from(builder.phi(ty, [(on_return.unwrap_or(poison), returned), (on_unwind.unwrap_or(poison), unwound)]))
    };
    let mut merged = Vec::with_capacity(members.len());
    for (index, (member, &ty)) in members.into_iter().zip(&interface.results).enumerate() {
        let if_exception = Some(pad).filter(|_| interface.exception_result == Some(index));
        merged.push(merge(ty, Some(member), if index == 0 { Some(number) } else { if_exception }));
    }
    let exception = match interface.exception_result {
        Some(member) => merged[member],
        None => merge(landing.ty, None, Some(pad)),
    };
    Outcome { call, members: merged, exception: Some(exception) }
}

fn take_apart(builder: &mut Builder<'_>, call: InstId, members: usize) -> Vec<Value> {
    match members {
        1 => vec![call.into()],
        _ => (0..members as u32).map(|index| builder.extractvalue(call, [index]).into()).collect(),
    }
}

fn write_outputs(
    builder: &mut Builder<'_>,
    plan: &Plan<'_>,
    declared: &Declared,
    outcome: &Outcome,
    slot: Option<InstId>,
) -> Vec<Value> {
    let mut outputs = Vec::with_capacity(plan.outputs.len());
    for (output, passing) in plan.outputs.iter().zip(&plan.interface.outputs) {
        let value = match *passing {
            Passing::Direct(member) => outcome.members[member],
            Passing::Field(field) => load(builder, plan, declared, slot, field),
        };
        if let Output::Result(old) = *output {
            let name = builder.value_symbol(old);
            builder.set_value_symbol(value, name);
        }
        outputs.push(value);
    }
    if let Some(slot) = slot {
        mark_lifetime(builder, Intrinsic::LifetimeEnd, slot);
    }
    outputs
}

/// Gives the phis of the exits an entry for the builder's block, and returns the block to go to for each exit.
fn connect_exits(
    builder: &mut Builder<'_>,
    plan: &Plan<'_>,
    pads: &mut SplitPads,
    outputs: &[Value],
    exception: Option<Value>,
) -> Vec<BlockId> {
    let from = builder.block();
    let mut targets = Vec::with_capacity(plan.exits.len() + 1);
    for exit in &plan.exits {
        targets.push(exit.landing.map_or(exit.target, |landing| pads.code_of(builder, landing.pad)));
    }
    for exit in &plan.exits {
        for phi in &exit.phis {
            let value = match phi.source {
                Source::Caller(value) => pads.current_value(value),
                Source::Output(index) => outputs[index],
            };
            builder.add_incoming(pads.current(phi.phi), value, from);
        }
        if let Some((landing, exception)) = exit.landing.zip(exception) {
            builder.add_incoming(pads.current(landing.pad), exception, from);
        }
    }
    targets
}

fn write_dispatch(builder: &mut Builder<'_>, number: Option<Value>, targets: &[BlockId]) -> InstId {
    match (targets, number) {
        ([], _) => builder.unreachable(),
        (&[first, second], Some(number)) => builder.br((number, second, first)),
        (&[first, _, _, ..], Some(number)) => {
            let case = |(index, &target)| Case::new(builder.module_mut().const_int(TypeId::I32, index as u64), target);
            let cases = targets.iter().enumerate().skip(1).map(case).collect();
            builder.insert(Switch::new(number, Successor(first), cases))
        }
        (&[only, ..], _) => builder.br(only),
    }
}
