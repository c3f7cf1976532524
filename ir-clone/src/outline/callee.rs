//! The body of the new function: an entry that binds the inputs, the copy of the region, and a block for each exit.

use hashbrown::HashMap;
use ir_core::inst::{Incoming, Phi};
use ir_core::{BlockId, Body, Builder, Inst, Item, Mapper, MdId, Module, Position, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::declaration::Declared;
use super::exits::{Exit, Source};
use super::interface::{Passing, is_defined_at};
use super::plan::{Input, Output, Plan};
use super::survey::Survey;
use super::{debug, profile, scopes, unwind};
use crate::map::{Cloner, Copier, ValueMap};

pub(super) fn define(module: &mut Module, plan: &Plan<'_>, survey: &Survey<'_>, declared: &Declared) {
    let body = module.shared_body(survey.function);
    let mut map = ValueMap::new(survey.function, declared.function);
    let location = debug::give_subprogram(module, plan, &mut map);
    profile::set_entry_count(module, plan, survey, declared.function);
    let mut cloner = Cloner::new();
    let mut copier = Copier::new(module, &mut cloner, &mut map, Some(&body));
    let glue = 1
        + plan.sunk_slots.len()
        + plan.outputs.len()
        + 2 * plan.interface.fields.len()
        + plan.exits.len() * (2 + plan.interface.results.len());
    // A record or two may be copied for each input.
    let glue = glue + location.map_or(0, |_| 2 * (plan.inputs.len() + plan.sunk_slots.len()));
    copier.destination().reserve_capacity(1 + plan.region.blocks.len() + plan.exits.len(), plan.contents.size + glue);
    let entry = copier.destination().append_block("entry");
    let address = copier.destination().params().last().filter(|_| plan.interface.has_struct).map(|&it| it.into());
    let mut callee = Callee {
        plan,
        survey,
        declared,
        body: &body,
        copier,
        entry,
        address,
        location,
        special_inputs: HashMap::new(),
    };
    callee.bind_inputs();
    callee.copy_region();
    debug::describe_inputs(&mut callee.copier, plan, survey, entry);
    let header = callee.copier.block(plan.region.header);
    callee.at(Position::End(entry), |builder| builder.br(header));
    let as_returned = |(output, &passing)| if let Passing::Direct(at) = passing { Some((output, at)) } else { None };
    let returned: Vec<(usize, usize)> = plan.interface.outputs.iter().enumerate().filter_map(as_returned).collect();
    for index in 0..plan.exits.len() {
        callee.write_exit(index, &returned);
    }
    callee.store_results();
    callee.use_callers_selectors();
    debug::erase_entry_values(&mut callee.copier.destination());
    scopes::declare_in_callee(&mut callee.copier.destination(), plan);
}

/// Writes the address of a field of the struct.
pub(super) fn field_address(builder: &mut Builder<'_>, struct_type: TypeId, address: Value, field: usize) -> Value {
    if field == 0 {
        return address;
    }
    let field = builder.module_mut().const_int(TypeId::I32, field as u64);
    builder.getelementptr(struct_type, address, (0, field)).into()
}

struct Callee<'c, 't> {
    plan: &'c Plan<'c>,
    survey: &'c Survey<'c>,
    declared: &'c Declared,
    /// The caller's.
    body: &'c Body,
    copier: Copier<'t, 'static>,
    entry: BlockId,
    /// That of the struct.
    address: Option<Value>,
    /// That of the code which no line of the source asks for.
    location: Option<MdId>,
    /// The inputs that are not values of the caller.
    special_inputs: HashMap<Input, Value>,
}

impl Callee<'_, '_> {
    fn at<R>(&mut self, position: Position, write: impl FnOnce(&mut Builder<'_>) -> R) -> R {
        let mut builder = self.copier.destination().into_builder(position);
        builder.set_current_location(self.location);
        write(&mut builder)
    }

    fn store(&mut self, position: Position, value: Value, field: usize) {
        let (struct_type, address) = (self.declared.struct_type, self.address.expect("there is a struct"));
        self.at(position, |builder| {
            let field = field_address(builder, struct_type, address, field);
            builder.store(value, field);
        });
    }

    fn bind_inputs(&mut self) {
        let (plan, end) = (self.plan, Position::End(self.entry));
        for &slot in &plan.sunk_slots {
            let alloca = self.copier.remap_inst(slot);
            self.copier.insert(slot, end, alloca);
        }
        for (&input, &passing) in plan.inputs.iter().zip(&plan.interface.inputs) {
            let new: Value = match passing {
                Passing::Direct(position) => self.copier.destination().params()[position].into(),
                Passing::Field(field) => {
                    let (struct_type, address) = (self.declared.struct_type, self.address.expect("there is a struct"));
                    self.at(end, |builder| {
                        let address = field_address(builder, struct_type, address, field);
                        builder.load(plan.interface.fields[field], address).into()
                    })
                }
            };
            if let Input::Value(old) = input {
                self.copier.bind(old, new);
                self.copier.destination().set_value_symbol(new, self.body.value_symbol(old));
            } else {
                self.special_inputs.insert(input, new);
            }
        }
    }

    fn copy_region(&mut self) {
        let (plan, body) = (self.plan, self.body);
        let mut last = self.entry;
        for block in plan.region.blocks.iter().copied().chain(plan.exits.iter().map(|exit| exit.target)) {
            last = self.copier.add_block(block, Some(last));
        }
        for &old in &plan.contents.used_early {
            if self.copier.bound(old).is_none() {
                self.copier.reserve(old);
            }
        }
        let mut first_values = plan.first_values.iter();
        for &block in &plan.region.blocks {
            let end = Position::End(self.copier.block(block));
            for item in body.block_items(block) {
                let old = match item {
                    Item::Inst(old) => old,
                    Item::Record(old) => {
                        self.copier.copy_record(old, end);
                        continue;
                    }
                };
                let inst = match body.inst(old) {
                    Inst::Phi(phi) if block == plan.region.header => self.phi(phi, first_values.next()).into(),
                    Inst::Phi(phi) if !plan.contents.side_entries.is_empty() => self.phi(phi, None).into(),
                    _ => self.copier.remap_inst(old),
                };
                match self.copier.bound(old) {
                    Some(reserved) => self.copier.define(old, reserved, end, inst),
                    None => _ = self.copier.insert(old, end, inst),
                }
            }
        }
    }

    fn remap_entry(&mut self, entry: &Incoming) -> Incoming {
        Incoming::new(self.copier.value(entry.value), self.copier.block(entry.block.0))
    }

    /// A phi with the entries for the edges within the region, and one for the function's entry if `first` is given.
    fn phi(&mut self, old: &Phi, first: Option<&Input>) -> Phi {
        let mut phi = Phi::new(old.ty, Default::default());
        phi.flags = old.flags;
        if let Some(first) = first {
            let value =
                if let Input::Value(value) = *first { self.copier.value(value) } else { self.special_inputs[first] };
            phi.incoming.push(Incoming::new(value, self.entry));
        }
        for entry in old.incoming.iter().filter(|entry| self.plan.region.contains(entry.block.0)) {
            phi.incoming.push(self.remap_entry(entry));
        }
        phi
    }

    /// Stores the results that are not returned.
    fn store_results(&mut self) {
        for (output, passing) in self.plan.outputs.iter().zip(&self.plan.interface.outputs) {
            if let (&Output::Result(old), &Passing::Field(field)) = (output, passing) {
                let new = self.copier.value(old.into());
                let position = self.copier.destination().position_after_def(new);
                self.store(position.expect("a terminator whose result crosses has one normal edge"), new, field);
            }
        }
    }

    /// Fills the block that stands for an exit. `returned` has the index of each output in the result.
    fn write_exit(&mut self, index: usize, returned: &[(usize, usize)]) {
        let (plan, exit) = (self.plan, &self.plan.exits[index]);
        let interface = &plan.interface;
        let mut end = Position::End(self.copier.block(exit.target));
        let phis = self.merge_exit_values(exit, end);
        let pad = exit.landing.map(|landing| {
            let pad = unwind::landing_pad(self.body, landing.pad).clone();
            self.at(end, |builder| builder.insert(pad))
        });
        let mut members: SmallVec<[Option<Value>; 4]> = smallvec![None; interface.results.len()];
        for (output, phi) in phis {
            match interface.outputs[output] {
                Passing::Direct(member) => members[member] = Some(phi),
                Passing::Field(field) => self.store(end, phi, field),
            }
        }
        let number = interface.exit_type.map(|ty| self.copier.translator.module.const_int(ty, index as u64));

        if let Some((landing, pad)) = exit.landing.zip(pad).filter(|(landing, _)| landing.may_resume()) {
            let mut resuming = end;
            if landing.may_return() {
                let [caught, cleanup] = self.at(end, |builder| {
                    let block = builder.block();
                    let cleanup = builder.insert_block_after(block, "cleanup");
                    let caught = builder.insert_block_after(block, "caught");
                    let is_caught = unwind::is_for_clause(builder, pad);
                    builder.br((is_caught, caught, cleanup));
                    [caught, cleanup]
                });
                (end, resuming) = (Position::End(caught), Position::End(cleanup));
            }
            let (number, field) = number.zip(interface.exit_field).expect("an invoked function has several ways out");
            self.store(resuming, number, field);
            self.at(resuming, |builder| builder.resume(pad));
            if !landing.may_return() {
                return;
            }
        }

        if number.is_some() {
            members[0] = number;
        }
        if let Some((pad, member)) = pad.zip(interface.exception_result) {
            let inputs = std::mem::take(&mut self.special_inputs);
            let translate =
                |builder: &mut Builder<'_>| unwind::translate(builder, pad, |ty| inputs[&Input::Selector(ty)]);
            members[member] = Some(if self.survey.reads_selectors { self.at(end, translate) } else { pad.into() });
            self.special_inputs = inputs;
        }
        for &(output, member) in returned {
            if let Output::Result(old) = plan.outputs[output]
                && is_defined_at(self.body, self.survey, old, exit)
            {
                members[member] = Some(self.copier.value(old.into()));
            }
        }
        let result_type = self.declared.result_type;
        self.at(end, |builder| write_return(builder, result_type, &members));
    }

    /// Writes a phi for each output that is one of this exit's, and returns them with the indices of the outputs.
    fn merge_exit_values(&mut self, exit: &Exit, end: Position) -> Vec<(usize, Value)> {
        let mut phis = Vec::new();
        for exit_phi in &exit.phis {
            if let Source::Output(output) = exit_phi.source
                && let Output::ExitPhi(old, _) = self.plan.outputs[output]
            {
                let old_phi = self.body.get::<Phi>(old).expect("it is a phi");
                let incoming =
                    exit_phi.entries.iter().map(|&index| self.remap_entry(&old_phi.incoming[index])).collect();
                let mut function = self.copier.destination();
                let phi = function.insert(end, Phi::new(old_phi.ty, incoming));
                function.set_value_symbol(phi, self.body.value_symbol(old));
                phis.push((output, phi.into()));
            }
        }
        phis
    }

    fn use_callers_selectors(&mut self) {
        if !self.survey.reads_selectors {
            return;
        }
        let inputs = std::mem::take(&mut self.special_inputs);
        for &(call, type_info) in &self.plan.selector_calls {
            let call = self.copier.value(call.into()).as_inst().expect("it was copied");
            self.copier.destination().replace_and_erase(call, inputs[&Input::Selector(type_info)]);
        }
        for &pad in &self.plan.landing_pads {
            let pad = self.copier.value(pad.into()).as_inst().expect("it was copied");
            self.at(Position::after(pad), |builder| {
                unwind::translate_uses(builder, pad, |ty| inputs[&Input::Selector(ty)])
            });
        }
    }
}

/// Returns these members. One that this exit does not define is `poison`, which is why the result is never `noundef`.
fn write_return(builder: &mut Builder<'_>, ty: TypeId, members: &[Option<Value>]) {
    let result = match *members {
        [] => None,
        [Some(only)] => Some(only),
        _ => {
            let mut whole = builder.module_mut().const_poison(ty);
            for (index, member) in (0u32..).zip(members) {
                whole = member.map_or(whole, |member| builder.insertvalue(whole, member, [index]).into());
            }
            Some(whole)
        }
    };
    builder.ret(result);
}
