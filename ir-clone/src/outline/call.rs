//! The call that takes the place of a region.
//!
//! The header keeps its id, its name and the edges into it. It fills the struct, calls, and takes the outputs apart.
//! Under an `invoke` the two outcomes meet again before that, so that one definition of each output dominates all its uses.

use ir_core::inst::{Alloca, CallBase, LandingPad, Phi};
use ir_core::{AttrKind, AttrSlot, BlockId, Builder, FunctionMut, InstId, Intrinsic, Position, Value};

use super::callee::field_address;
use super::declaration::Declared;
use super::interface::Passing;
use super::plan::{Input, Output, Plan};
use super::splice::Replacements;
use super::survey::Survey;
use super::{debug, scopes, unwind};

/// What the caller has once the call is over.
struct Outcome {
    call: InstId,
    /// The members of the result.
    members: Vec<Value>,
    /// The exception, on the ways out that have one.
    exception: Option<Value>,
}

/// A call that stands in a region's header, and leads nowhere yet.
pub(super) struct Site {
    pub call: InstId,
    /// The block that the header's code has moved to.
    pub old_header: BlockId,
    /// The block that will go to the exits.
    pub last_block: BlockId,
    /// The number of the exit that was taken.
    pub number: Option<Value>,
    pub outputs: Vec<Value>,
    pub exception: Option<Value>,
    /// Each phi of the header that is an input, with the phi that stands for it here, which has no entries yet.
    pub first_values: Vec<(InstId, InstId)>,
}

/// `replacements` has the outputs of the regions that dominate this one.
pub(super) fn write_site(
    function: &mut FunctionMut<'_>,
    plan: &Plan<'_>,
    survey: &Survey<'_>,
    declared: &Declared,
    replacements: &Replacements,
) -> Site {
    let header = plan.region.header;
    let old_header = function.split_off(Position::Start(header), "");
    let slot = plan.interface.has_struct.then(|| {
        let mut alloca = Alloca::new(declared.struct_type);
        alloca.addr_space = declared.stack_space;
        function.insert(Position::Start(function.entry()), alloca)
    });

    let builder = &mut function.at(Position::End(header));
    builder.set_current_location(plan.location);
    let mut first_values = Vec::new();
    // The plan lists the selectors last, so the phis come first in the block.
    let value_of = |&input: &Input| match input {
        Input::Value(value) => replacements.current(value),
        Input::Selector(type_info) => unwind::selector_for(builder, type_info).into(),
        Input::FirstValue(old) => {
            let (ty, name) = (builder.result_type(old), builder.value_symbol(old));
            let phi = builder.insert(Phi::new(ty, Default::default()));
            builder.set_value_symbol(phi, name);
            first_values.push((old, phi));
            phi.into()
        }
    };
    let inputs = plan.inputs.iter().map(value_of).collect();
    let args = write_inputs(builder, plan, declared, inputs, slot);
    debug::leave_in_caller(builder, plan, survey, old_header);
    scopes::declare_in_caller(builder, plan);
    let outcome = write_call(builder, plan, declared, args, slot);
    let outputs = write_outputs(builder, plan, declared, &outcome, slot);
    let Outcome { call, members, exception } = outcome;
    let number = plan.interface.exit_type.map(|_| members[0]);
    Site { call, old_header, last_block: builder.block(), number, outputs, exception, first_values }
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
fn write_inputs(
    builder: &mut Builder<'_>,
    plan: &Plan<'_>,
    declared: &Declared,
    values: Vec<Value>,
    slot: Option<InstId>,
) -> Vec<Value> {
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
