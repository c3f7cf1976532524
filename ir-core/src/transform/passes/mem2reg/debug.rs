//! Rewrites the `#dbg_declare`s and `#dbg_assign`s of promoted slots as `#dbg_value`s. Where the input has calls of
//! the `llvm.dbg` intrinsics instead of records, so does the output.

use hashbrown::{HashMap, HashSet};

use super::reaching::NewPhi;
use super::slots::{AccessKind, Slots, StackSlot};
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::inst::Alloca;
use crate::ir::{
    DebugRecord, FunctionRef, InstId, Item, Location, MdField, MdId, MdKind, MdOperand, MdValue, Module, Position,
    RecordKind, Type, TypeId, Value,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::dwarf::{self, Vocabulary};
use crate::spec::intrinsics::Intrinsic;

/// A source variable, or a fragment of one, as a record or a call describes it.
#[derive(Clone, Copy)]
pub struct DebugVariable {
    pub item: Item,
    pub variable: MdId,
    pub expression: MdId,
    pub location: Option<MdId>,
    /// For a `#dbg_assign`, its `DIAssignID`.
    pub assign_id: Option<MdId>,
}

/// A `#dbg_declare` or a `#dbg_assign`: what ties a variable to memory.
pub struct AddressRecord {
    pub described: DebugVariable,
    pub address: Value,
    /// For an assignment, the value and the `DIExpression` of the address.
    pub assigned: Option<(MdOperand, MdId)>,
}

pub fn assign_id(function: FunctionRef<'_>, inst: InstId) -> Option<MdId> {
    function.attachment(inst, AttachmentKind::AssignId)
}

/// Gives each variable of a promoted slot a value at each store and each new phi. Calls that go are added to `to_erase`.
pub(super) fn describe_values(
    function: &mut FunctionMut<'_>,
    slots: &Slots,
    phis: &[NewPhi],
    to_erase: &mut Vec<InstId>,
) {
    if slots.debug_items.is_empty() {
        return;
    }
    let variables = take_variables(function, slots, to_erase);
    let variables_of = |slot| variables.get(&slot).into_iter().flatten();
    for access in &slots.accesses {
        let AccessKind::Store(value) = access.kind else { continue };
        for &variable in variables_of(access.slot) {
            // A tracked store has a `#dbg_assign` of its own, which has become a value.
            if variable.assign_id.is_none() || assign_id(function.view(), access.inst).is_none() {
                insert_value(function, variable, Position::before(access.inst), MdOperand::Value(value));
            }
        }
    }
    for phis in phis.chunk_by(|left, right| left.block == right.block) {
        let position = function.first_insertion_point(function.block_of(phis[0].id));
        // The block of a `catchswitch` has room for nothing but phis.
        if matches!(position, Position::After(Item::Inst(last)) if function.inst(last).opcode().is_terminator()) {
            continue;
        }
        for phi in phis {
            for &variable in variables_of(phi.slot) {
                insert_value(function, variable, position, MdOperand::Value(phi.id.into()));
            }
        }
    }
}

/// Erases the declarations and assignments of promoted slots, and returns the variables that each slot holds.
fn take_variables(
    function: &mut FunctionMut<'_>,
    slots: &Slots,
    to_erase: &mut Vec<InstId>,
) -> HashMap<usize, Vec<DebugVariable>> {
    let stores = slots.accesses.iter().filter(|access| matches!(access.kind, AccessKind::Store(_)));
    let written_slots: HashSet<usize> = stores.map(|access| access.slot).collect();
    let mut variables = HashMap::<usize, Vec<DebugVariable>>::new();
    let mut seen = HashSet::new();
    for &item in &slots.debug_items {
        let Some(AddressRecord { described: mut variable, address, assigned }) = read(function.view(), item) else {
            continue;
        };
        let Some(index) = slots.slot_at(address).filter(|&index| slots.all[index].is_promotable) else { continue };
        let slot = &slots.all[index];
        // Of the assignments, only the one that is linked to the `alloca` describes the whole slot.
        if let Some((value, _)) = assigned.filter(|_| variable.assign_id != assign_id(function.view(), slot.alloca)) {
            insert_value(function, variable, Position::before(item), value);
        } else {
            // The values are not at the line of the declaration, so they get line 0 of its scope, as in LLVM.
            let mut inlined_at = None;
            if let Some(declared) = function.source_location(item) {
                inlined_at = declared.inlined_at;
                let line_zero = Location { inlined_at, ..Location::new(0, 0, declared.scope) };
                variable.location = Some(function.module_mut().intern_location(line_zero));
            }
            let expression = value_expression(function, slot, variable.expression);
            if expression.is_none() || !written_slots.contains(&index) {
                // The variable will get no value, but the debugger is still to list it.
                let poison = function.module_mut().const_poison(slot.ty.unwrap_or(TypeId::I1));
                insert_value(function, variable, Position::before(item), MdOperand::Value(poison));
            }
            if let Some(expression) = expression
                && seen.insert((index, variable.variable, expression, inlined_at))
            {
                variables.entry(index).or_default().push(DebugVariable { expression, ..variable });
            }
        }
        match item {
            Item::Record(record) => function.erase_record(record),
            Item::Inst(call) => to_erase.push(call),
        }
    }
    variables
}

/// `None` for any other record or instruction.
pub fn read(function: FunctionRef<'_>, item: Item) -> Option<AddressRecord> {
    let record = match item {
        Item::Record(record) => function.record(record),
        Item::Inst(call) => &function.as_debug_record(call)?,
    };
    let (address, variable, expression, assignment) = match record {
        &DebugRecord::Variable { kind: RecordKind::Declare, ref value, variable, expression } => {
            (value, variable, expression, None)
        }
        DebugRecord::Assign(it) => {
            (&it.address, it.variable, it.expression, Some((it.id, (it.value.clone(), it.address_expression))))
        }
        DebugRecord::Variable { .. } | DebugRecord::Label(_) => return None,
    };
    let &MdOperand::Value(address) = address else { return None };
    let (assign_id, assigned) = assignment.unzip();
    let described = DebugVariable { item, variable, expression, location: function.location(item), assign_id };
    Some(AddressRecord { described, address, assigned })
}

/// Adds a `#dbg_value` or a call of `llvm.dbg.value`.
pub fn insert_value(function: &mut FunctionMut<'_>, described: DebugVariable, position: Position, value: MdOperand) {
    insert(function, (RecordKind::Value, Intrinsic::DbgValue), described, position, value);
}

/// Adds a `#dbg_declare` or a call of `llvm.dbg.declare`.
pub fn insert_declare(function: &mut FunctionMut<'_>, described: DebugVariable, position: Position, address: Value) {
    insert(function, (RecordKind::Declare, Intrinsic::DbgDeclare), described, position, MdOperand::Value(address));
}

fn insert(
    function: &mut FunctionMut<'_>,
    (kind, intrinsic): (RecordKind, Intrinsic),
    described: DebugVariable,
    position: Position,
    value: MdOperand,
) {
    let DebugVariable { item, variable, expression, location, .. } = described;
    if let (Item::Record(_), Some(location)) = (item, location) {
        let record = DebugRecord::variable(kind, value, variable, expression);
        function.insert_record(position, record, location);
        return;
    }
    let args = [value, MdOperand::Node(variable), MdOperand::Node(expression)].map(|arg| function.add_md_operand(arg));
    let call = function.module_mut().intrinsic_call(intrinsic, &[], args);
    let call = function.insert(position, call.expect("a valid module has nothing else of that name"));
    function.set_location(call, location);
}

/// Turns an expression over the address of a slot into one over the slot's value. `None` if there is no such expression.
fn value_expression(function: &mut FunctionMut<'_>, slot: &StackSlot, expression: MdId) -> Option<MdId> {
    let module = function.module();
    let ty = slot.ty?;
    let is_op = |field: &MdField, operation| is_operation(module, field, operation);
    let mut fields: Vec<MdField> = module.node(expression).fields().collect();
    let fragment = fields.iter().position(|field| is_op(field, dwarf::OP_FRAGMENT)).unwrap_or(fields.len());
    let steps = &mut fields[..fragment];
    match steps {
        [] => is_filled_by(module, function.get(slot.alloca)?, ty).then_some(expression),
        // The slot points to the variable. The dereference of the slot goes, and one of the pointer comes last.
        [first, ..] if is_op(first, dwarf::OP_DEREF) && matches!(module.ty(ty), Type::Ptr(_)) => {
            if steps.iter().any(|step| is_op(step, dwarf::OP_STACK_VALUE)) {
                return None;
            }
            steps.rotate_left(1);
            Some(function.module_mut().intern_node(MdKind::Expression, &fields))
        }
        _ => None,
    }
}

/// Whether an element of a `DIExpression` is this operation.
pub fn is_operation(module: &Module, element: &MdField, operation: u32) -> bool {
    let MdValue::Keyword(word) = element.value else { return false };
    Vocabulary::Operation.find(&module.symbol(word)).is_some_and(|it| it.number == operation)
}

/// Whether one value of type `ty` fills the `alloca`.
fn is_filled_by(module: &Module, alloca: &Alloca, ty: TypeId) -> bool {
    let has_same_size = || {
        let layout = DataLayout::of(module).ok()?;
        let size = |ty| layout.type_layout(module, ty).ok().map(|it| (it.alloc_size(), it.is_scalable()));
        Some(size(alloca.ty)? == size(ty)?)
    };
    alloca.count.is_none_or(|count| module.integer(count).and_then(|count| count.to_u64()) == Some(1))
        && (alloca.ty == ty || has_same_size() == Some(true))
}
