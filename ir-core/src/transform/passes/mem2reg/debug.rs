//! Describing the variables of promoted slots by their values, in the form that described their addresses.

use hashbrown::{HashMap, HashSet};

use super::reaching::Join;
use super::slots::{Kind, Slots, StackSlot};
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::inst::Alloca;
use crate::ir::{
    DebugRecord, FunctionRef, InstId, Item, MdField, MdId, MdKind, MdOperand, MdValue, Module, Position, RecordKind,
    Type, TypeId, Value, ValueKind,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::dwarf::{self, Vocabulary};
use crate::spec::intrinsics::Intrinsic;

/// A variable, or a fragment of one, as a record or a call describes it.
#[derive(Clone, Copy)]
struct Description {
    item: Item,
    variable: MdId,
    expression: MdId,
    location: Option<MdId>,
}

/// What a record or a call says of an address.
enum Statement {
    Declare,
    /// The instruction with this `DIAssignID` assigns this value.
    Assign(MdId, MdOperand),
}

/// Rewrites what describes the promoted slots. Calls that are to be erased join `doomed`.
pub(super) fn describe_values(function: &mut FunctionMut<'_>, slots: &Slots, joins: &[Join], doomed: &mut Vec<InstId>) {
    if slots.debug_items.is_empty() {
        return;
    }
    let assign_id = |function: FunctionRef<'_>, inst| function.attachment(inst, AttachmentKind::AssignId.keyword());
    let is_store = |kind| matches!(kind, Kind::Store(_));
    let written: HashSet<usize> = slots.accesses.iter().filter(|it| is_store(it.kind)).map(|it| it.slot).collect();
    // For each slot, the variables that it holds, and whether assignments track each.
    let (mut held, mut seen) = (HashMap::<usize, Vec<(Description, bool)>>::new(), HashSet::new());
    for &item in &slots.debug_items {
        let Some((address, mut description, statement)) = read(function.view(), item) else { continue };
        let Some(index) = slots.at(address).filter(|&index| !slots.all[index].stays) else { continue };
        let (slot, is_tracked) = (&slots.all[index], matches!(statement, Statement::Assign(..)));
        let expression = match statement {
            Statement::Declare => {
                let expression = value_expression(function, slot, description.expression);
                // The debugger is still to know the variable.
                if expression.is_none() || !written.contains(&index) {
                    let poison = function.module_mut().const_poison(slot.ty.unwrap_or(TypeId::I1));
                    insert_value(function, description, Position::before(item), MdOperand::Value(poison));
                }
                expression
            }
            Statement::Assign(id, value) => {
                insert_value(function, description, Position::before(item), value);
                // Only the one that is linked to the `alloca` is about all of the slot.
                let is_of_slot = assign_id(function.view(), slot.alloca) == Some(id);
                is_of_slot.then(|| value_expression(function, slot, description.expression)).flatten()
            }
        };
        let inlined_at = function.view().source_location(item).and_then(|location| location.inlined_at);
        if let Some(expression) = expression.filter(|&it| seen.insert((index, description.variable, it, inlined_at))) {
            description.expression = expression;
            held.entry(index).or_default().push((description, is_tracked));
        }
        match item {
            Item::Record(record) => function.erase_record(record),
            Item::Inst(call) => doomed.push(call),
        }
    }

    let held_by = |slot| held.get(&slot).into_iter().flatten();
    for access in &slots.accesses {
        let Kind::Store(value) = access.kind else { continue };
        for &(description, is_tracked) in held_by(access.slot) {
            if !is_tracked || assign_id(function.view(), access.inst).is_none() {
                insert_value(function, description, Position::before(access.inst), MdOperand::Value(value));
            }
        }
    }
    for joins in joins.chunk_by(|left, right| left.place == right.place) {
        let position = function.first_insertion_point(function.block_of(joins[0].phi));
        // The block of a `catchswitch` has room for nothing but phis.
        if matches!(position, Position::After(Item::Inst(last)) if function.inst(last).opcode().is_terminator()) {
            continue;
        }
        for join in joins {
            for &(description, _) in held_by(join.slot) {
                insert_value(function, description, position, MdOperand::Value(join.phi.into()));
            }
        }
    }
}

/// The address that a record or a call speaks of, if it is a declaration or an assignment.
fn read(function: FunctionRef<'_>, item: Item) -> Option<(Value, Description, Statement)> {
    let operand =
        |arg: Value| if let ValueKind::Metadata(id) = arg.kind() { Some(function.body().md_operand(id)) } else { None };
    let node = |arg| if let MdOperand::Node(node) = operand(arg)? { Some(*node) } else { None };
    let (address, variable, expression, statement) = match item {
        Item::Record(record) => match function.body().record(record) {
            &DebugRecord::Variable { kind: RecordKind::Declare, ref value, variable, expression } => {
                (value, variable, expression, Statement::Declare)
            }
            DebugRecord::Assign(it) => {
                (&it.address, it.variable, it.expression, Statement::Assign(it.id, it.value.clone()))
            }
            DebugRecord::Variable { .. } | DebugRecord::Label(_) => return None,
        },
        Item::Inst(call) => {
            let call = function.body().inst(call);
            match (call.intrinsic(function.module())?, call.call_site()?.args) {
                (Intrinsic::DbgDeclare, &[address, variable, expression]) => {
                    (operand(address)?, node(variable)?, node(expression)?, Statement::Declare)
                }
                (Intrinsic::DbgAssign, &[value, variable, expression, id, address, _]) => {
                    let statement = Statement::Assign(node(id)?, operand(value)?.clone());
                    (operand(address)?, node(variable)?, node(expression)?, statement)
                }
                _ => return None,
            }
        }
    };
    let &MdOperand::Value(address) = address else { return None };
    Some((address, Description { item, variable, expression, location: function.location(item) }, statement))
}

/// Adds a `#dbg_value` or a call of `llvm.dbg.value`.
fn insert_value(function: &mut FunctionMut<'_>, description: Description, position: Position, value: MdOperand) {
    let Description { item, variable, expression, location } = description;
    if let (Item::Record(_), Some(location)) = (item, location) {
        function.insert_record(
            position,
            DebugRecord::variable(RecordKind::Value, value, variable, expression),
            location,
        );
        return;
    }
    let args = [value, MdOperand::Node(variable), MdOperand::Node(expression)].map(|arg| function.add_md_operand(arg));
    let call = function.module_mut().intrinsic_call(Intrinsic::DbgValue, &[], args);
    let call = function.insert(position, call.expect("a valid module has no other `llvm.dbg.value`"));
    function.set_location(call, location);
}

/// Makes an expression that finds a variable from the address of a slot into one that does from its value.
fn value_expression(function: &mut FunctionMut<'_>, slot: &StackSlot, expression: MdId) -> Option<MdId> {
    let (module, ty) = (function.module(), slot.ty?);
    let is = |field: &MdField, operation| match field.value {
        MdValue::Keyword(word) => {
            Vocabulary::Operation.find(&module.symbol(word)).is_some_and(|it| it.number == operation)
        }
        _ => false,
    };
    let mut fields: Vec<MdField> = module.node(expression).fields().collect();
    let fragment = fields.iter().position(|field| is(field, dwarf::OP_FRAGMENT)).unwrap_or(fields.len());
    let steps = &mut fields[..fragment];
    match steps {
        [] => is_filled_by(module, function.get(slot.alloca)?, ty).then_some(expression),
        // The slot points to the variable. The load of the slot goes, and one of the variable comes last.
        [first, ..] if is(first, dwarf::OP_DEREF) && matches!(module.ty(ty), Type::Ptr(_)) => {
            steps.iter().all(|step| !is(step, dwarf::OP_STACK_VALUE)).then_some(())?;
            steps.rotate_left(1);
            Some(function.module_mut().intern_node(MdKind::Expression, &fields))
        }
        _ => None,
    }
}

/// Whether a value of this type is all that a slot holds.
fn is_filled_by(module: &Module, alloca: &Alloca, ty: TypeId) -> bool {
    let has_same_size = || {
        let layout = DataLayout::of(module).ok()?;
        let size = |ty| layout.type_layout(module, ty).ok().map(|it| (it.alloc_size(), it.is_scalable()));
        Some(size(alloca.ty)? == size(ty)?)
    };
    alloca.count.is_none_or(|count| module.integer(count).and_then(|count| count.to_u64()) == Some(1))
        && (alloca.ty == ty || has_same_size() == Some(true))
}
