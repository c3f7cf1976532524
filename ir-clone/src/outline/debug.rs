//! Debug info on both sides of the boundary. Nothing here changes the code.
//!
//! The new function gets a subprogram, which the mapper is told stands for the caller's. So the copy has its own lexical
//! blocks, variables, labels, chains of `inlinedAt`, loop ids and assign ids, made as its code meets them.

use hashbrown::HashMap;
use ir_core::debug_info::{DIScope, DISubprogram, DISubprogramFlags, DISubroutineType};
use ir_core::{
    AttrKind, BlockId, Builder, DebugRecord, FunctionMut, FunctionRef, Item, Location, MdField, MdId, MdKey, MdKind,
    MdOperand, Module, Position, RecordKind, TypeId,
};

use super::lexical;
use super::plan::{Input, Plan};
use super::survey::{Region, Survey};
use super::variables::{Description, Variable};
use crate::map::{Copier, ValueMap};

/// The location of the region's first instruction that has a line, which becomes that of the call.
pub(super) fn first_location(function: FunctionRef<'_>, region: &Region<'_>) -> Option<MdId> {
    function.subprogram()?;
    let (module, body) = (function.module(), function.body());
    let blocks = std::iter::once(region.header).chain(region.blocks.iter().copied());
    let insts = blocks.flat_map(|block| body.block_insts(block)).filter(|&inst| !body.inst(inst).is_debug_call(module));
    let mut locations = insts.filter_map(|inst| body.location(inst));
    locations.find(|&location| module.node(location).int(MdKey::Line).is_some_and(|line| line != 0))
}

/// Gives the map's destination a subprogram, if its source has one, and returns a location in it that has no line.
pub(super) fn give_subprogram(module: &mut Module, plan: &Plan<'_>, map: &mut ValueMap) -> Option<MdId> {
    let caller = module.function(map.source());
    let old_id = caller.subprogram()?;
    let old = DISubprogram::from_node(module, old_id)?;
    // The line of inlined code may be of another file.
    let chain = std::iter::successors(plan.location, |&it| Some(module.node(it).child(MdKey::InlinedAt)?.id()));
    let line = chain.take(module.nodes().len()).last().and_then(|it| module.node(it).as_location());
    let line = line.map_or(old.line(module), |location| location.line);
    let name = module.global(map.destination()).name().to_vec();
    let file = old.file(module);
    // A member function needs a declaration in its class, but a namespace is open.
    let namespace = old.scope(module).filter(|&scope| module.node(scope.into()).kind() == MdKind::Namespace);
    let mut flags = DISubprogramFlags::DEFINITION | DISubprogramFlags::LOCAL_TO_UNIT;
    if old.sp_flags(module).is_some_and(|flags| flags.contains(DISubprogramFlags::OPTIMIZED)) {
        flags = flags | DISubprogramFlags::OPTIMIZED;
    }
    let (unit, has_key_instructions) = (old.unit(module), old.key_instructions(module));
    let ty = DISubroutineType::new([None]).build(module);
    let mut new = DISubprogram::new(ty);
    if file.is_some() {
        new = new.file(file).line(line);
    }
    let new = new
        .name(name)
        .scope(namespace.or(file.map(DIScope::from)))
        .scope_line(line)
        .sp_flags(flags)
        .unit(unit)
        .key_instructions(has_key_instructions)
        .build(module);
    let new = MdId::from(new);
    module.set_global_attachment(map.destination(), "dbg", Some(new));
    map.memo.nodes.insert(old_id, new);
    lexical::copy(module, plan, new, map);
    Some(module.intern_location(Location::new(0, 0, new)))
}

/// The records from outside the region that hold throughout it, and that are about an input or a slot that moves.
pub(super) fn about_inputs<'s>(plan: &'s Plan<'_>, survey: &'s Survey<'_>) -> impl Iterator<Item = &'s Description> {
    let inputs =
        plan.inputs.iter().filter_map(|input| if let Input::Value(value) = *input { Some(value) } else { None });
    let values = inputs.chain(plan.sunk_slots.iter().map(|&slot| slot.into()));
    values.flat_map(|value| survey.variables.standing_for(value)).filter_map(|(description, block)| {
        let holds = description.is_declaration || survey.tree.dominates(*block, plan.region.header);
        (holds && !plan.region.contains(*block)).then_some(description)
    })
}

/// Copies those records to the new function's entry.
pub(super) fn describe_inputs(copier: &mut Copier<'_, '_>, plan: &Plan<'_>, survey: &Survey<'_>, entry: BlockId) {
    for &Description { item, variable, .. } in about_inputs(plan, survey) {
        // No code of the region is in the scope of a variable whose inlined call the copy has not met.
        if variable.1.is_some_and(|call| copier.translator.memo.nodes.get(call).is_none()) {
            continue;
        }
        match item {
            Item::Record(record) => _ = copier.copy_record(record, Position::End(entry)),
            Item::Inst(call) => {
                let copy = copier.remap_inst(call);
                copier.insert(call, Position::End(entry), copy);
            }
        }
    }
}

/// Leaves before the call what the caller still needs of the region's records: the declarations of slots that stay,
/// and for each variable that the region changes, a record that ends its old value.
pub(super) fn leave_in_caller(builder: &mut Builder<'_>, plan: &Plan<'_>, survey: &Survey<'_>, old_header: BlockId) {
    let (declarations, mut changes): (Vec<_>, Vec<_>) =
        plan.contents.descriptions.iter().copied().partition(|it| it.is_declaration);
    let end = Position::End(builder.block());
    for Description { item, value, .. } in declarations {
        let Some(address) = value.filter(|address| !address.is_constant()) else { continue };
        let is_inside = |slot| builder.block_of(slot) == old_header || plan.region.contains(builder.block_of(slot));
        let moves =
            address.as_inst().is_some_and(|slot| plan.sunk_slots.binary_search(&slot).is_ok() || is_inside(slot));
        if !moves {
            builder.move_to(item, end);
        }
    }

    let mut in_region = HashMap::<Variable, u32>::new();
    changes.iter().for_each(|change| *in_region.entry(change.variable).or_default() += 1);
    // The expression says which part of the variable a record is about.
    let mut seen = hashbrown::HashSet::new();
    changes.retain(|it| {
        survey.variables.count(it.variable) > in_region[&it.variable] && seen.insert((it.variable, it.expression))
    });
    for change in changes {
        end_value(builder, change);
    }
}

fn end_value(builder: &mut Builder<'_>, change: Description) {
    let location = builder.location(change.item).expect("a record has a location");
    let module = builder.module_mut();
    let expression = fragment_of(module, change.expression);
    let poison = MdOperand::Value(module.const_poison(TypeId::I1));
    let variable = change.variable.0;
    if let Item::Record(_) = change.item {
        builder.debug_record(DebugRecord::variable(RecordKind::Value, poison, variable, expression), location);
    } else {
        let args =
            [poison, MdOperand::Node(variable), MdOperand::Node(expression)].map(|it| builder.add_md_operand(it));
        let call = builder.call_intrinsic(ir_core::Intrinsic::DbgValue, &[], args);
        builder.set_location(call, Some(location));
    }
}

/// An expression with nothing but the `DW_OP_LLVM_fragment` of this one, if it has that.
fn fragment_of(module: &mut Module, expression: MdId) -> MdId {
    let node = module.node(expression);
    let start = node.fields().len().checked_sub(3).filter(|&at| node.operand_is_keyword(at, "DW_OP_LLVM_fragment"));
    let fields: Vec<MdField> = start.map_or(Vec::new(), |start| node.fields().skip(start).collect());
    module.intern_node(MdKind::Expression, &fields)
}

/// Erases the copied records that name the register which a `swiftasync` parameter of the caller arrived in.
pub(super) fn erase_entry_values(callee: &mut FunctionMut<'_>) {
    if !callee.module().may_have_attr(AttrKind::SwiftAsync) {
        return;
    }
    let items = callee.blocks().flat_map(|block| callee.block_items(block));
    let descriptions = items.filter_map(|item| Description::of(callee.view(), item));
    let is_entry_value =
        |it: &Description| callee.module().node(it.expression).operand_is_keyword(0, "DW_OP_LLVM_entry_value");
    for Description { item, .. } in descriptions.filter(is_entry_value).collect::<Vec<_>>() {
        match item {
            Item::Record(record) => callee.erase_record(record),
            Item::Inst(call) => _ = callee.erase(call),
        }
    }
}
