//! Declares each variable of a split slot anew, as a fragment in each new slot that has a part of it.
//!
//! A variable under assignment tracking becomes a declared one. A `#dbg_value` that reads through a split slot's
//! address becomes `poison`, since a load for it could add a phi, and debug info must not change the code.

use std::ops::Range;

use hashbrown::HashSet;

use super::accesses::Accesses;
use super::rewrite::{NewSlot, overlapping};
use super::types::size_of;
use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::ir::{InstId, Item, MdField, MdId, MdKind, MdOperand, MdValue, Module, Position, Type, TypeId};
use crate::spec::dwarf;
use crate::transform::passes::mem2reg::Scope;
use crate::transform::passes::mem2reg::debug::{
    AddressRecord, DebugVariable, assign_id, insert_declare, insert_value, is_operation, read,
};

/// A `DIExpression`, in three parts.
struct Expression {
    /// The bytes that it first adds to the address.
    offset: u64,
    steps: Vec<MdField>,
    /// The bits of the variable that it describes, if not all.
    fragment: Option<Range<u64>>,
}

impl Expression {
    fn read(module: &Module, node: MdId) -> Self {
        let number = |field: &MdField| if let MdValue::Int(number) = field.value { number as u64 } else { 0 };
        let fields: Vec<MdField> = module.node(node).fields().collect();
        let mut steps = &fields[..];
        let mut offset = 0u64;
        let mut fragment = None;
        while let [operation, bytes, rest @ ..] = steps
            && is_operation(module, operation, dwarf::OP_PLUS_UCONST)
        {
            offset = offset.saturating_add(number(bytes));
            steps = rest;
        }
        if let [rest @ .., operation, start, bits] = steps
            && is_operation(module, operation, dwarf::OP_FRAGMENT)
        {
            fragment = Some(number(start)..number(start).saturating_add(number(bits)));
            steps = rest;
        }
        Self { offset, steps: steps.to_vec(), fragment }
    }

    fn intern(&self, module: &mut Module) -> MdId {
        let mut fields = Vec::new();
        let mut operation = |name: &str| MdField::from(MdValue::Keyword(module.intern_symbol(name)));
        let number = |number: u64| MdField::from(MdValue::Int(number.into()));
        if self.offset > 0 {
            fields.extend([operation("DW_OP_plus_uconst"), number(self.offset)]);
        }
        fields.extend(&self.steps);
        if let Some(bits) = &self.fragment {
            fields.extend([operation("DW_OP_LLVM_fragment"), number(bits.start), number(size_of(bits))]);
        }
        module.intern_node(MdKind::Expression, &fields)
    }
}

/// Replaces the declarations and assignments of the split slots. `doomed` has the accesses that were rewritten, and the
/// calls that go are added to it.
pub(super) fn describe_pieces(
    function: &mut FunctionMut<'_>,
    layout: &DataLayout,
    accesses: &Accesses,
    new_slots: &[Option<Vec<NewSlot>>],
    scope: &Scope,
    doomed: &mut Vec<InstId>,
) {
    if !accesses.uses.slots.iter().zip(new_slots).any(|(slot, new)| slot.is_described && new.is_some()) {
        return;
    }
    let mut declarations = Vec::new();
    let mut assignments = Vec::new();
    let view = function.view();
    scope.for_each_item(view.body(), |item| {
        let Some(record) = read(view, item) else { return };
        let Some(pointer) = accesses.uses.pointer_index(record.address) else { return };
        let slot = accesses.uses.pointers[pointer].slot;
        if new_slots[slot].is_none() {
            return;
        }
        // The assignment that is linked to the `alloca` stands for a declaration.
        if record.assigned.is_none() || record.described.assign_id == assign_id(view, accesses.uses.slots[slot].alloca)
        {
            declarations.push((slot, record));
        } else {
            assignments.push((slot, record));
        }
    });

    let rewritten: HashSet<MdId> = doomed.iter().filter_map(|&access| assign_id(view, access)).collect();
    let mut declared = HashSet::new();
    for (slot, record) in &declarations {
        let slots = new_slots[*slot].as_deref().unwrap_or_default();
        let parts = locate(function.module(), layout, accesses, record, slots).unwrap_or_default();
        let position = Position::before(record.described.item);
        if parts.is_empty() {
            // The variable has no value, but the debugger is still to list it.
            let fragment = Expression::read(function.module(), record.described.expression).fragment;
            let expression = Expression { offset: 0, steps: Vec::new(), fragment }.intern(function.module_mut());
            let poison = MdOperand::Value(function.module_mut().const_poison(TypeId::I1));
            insert_value(function, DebugVariable { expression, ..record.described }, position, poison);
        }
        for (alloca, expression) in parts {
            let expression = expression.intern(function.module_mut());
            insert_declare(function, DebugVariable { expression, ..record.described }, position, alloca.into());
            declared.insert((*slot, record.described.variable));
        }
    }
    for (slot, AddressRecord { described, assigned, .. }) in &assignments {
        // mem2reg gives a declared variable a value at each new store.
        let has_new_stores = described.assign_id.is_some_and(|id| rewritten.contains(&id));
        if let Some((value, _)) = assigned.clone()
            && !(has_new_stores && declared.contains(&(*slot, described.variable)))
        {
            insert_value(function, *described, Position::before(described.item), value);
        }
    }
    for (_, record) in declarations.iter().chain(&assignments) {
        match record.described.item {
            Item::Record(record) => function.erase_record(record),
            Item::Inst(call) => doomed.push(call),
        }
    }
}

/// The new slots that hold a declared variable, each with the expression for its part.
fn locate(
    module: &Module,
    layout: &DataLayout,
    accesses: &Accesses,
    record: &AddressRecord,
    slots: &[NewSlot],
) -> Option<Vec<(InstId, Expression)>> {
    let mut old = Expression::read(module, record.described.expression);
    if let Some((_, address_expression)) = record.assigned {
        old = Expression { fragment: old.fragment, ..Expression::read(module, address_expression) };
    }
    let address = accesses.address(record.address)?;
    let slot_size = accesses.slots[address.slot]?.size;
    let start = address.offset.checked_add(old.offset).filter(|&start| start < slot_size)?;

    if let Some(first) = old.steps.first() {
        // The slot holds a pointer that leads to the variable. No other computation can be taken apart.
        let (slot, _) = overlapping(slots, &(start..start + 1)).next()?;
        let holds_pointer = slot.ty.is_none_or(|ty| slot.bytes.start == start && matches!(module.ty(ty), Type::Ptr(_)));
        let is_kept = holds_pointer && is_operation(module, first, dwarf::OP_DEREF);
        return is_kept.then(|| vec![(slot.alloca, Expression { offset: start - slot.bytes.start, ..old })]);
    }

    let variable_bits = module.node(record.described.variable).variable_bits().and_then(|it| u64::try_from(it).ok());
    let described = old.fragment.clone().unwrap_or(0..variable_bits.unwrap_or(8 * (slot_size - start)));
    // LLVM keeps the bounds of a fragment in 32 bits.
    u32::try_from(described.end).ok()?;
    let variable_bytes = start..start + size_of(&described).div_ceil(8);
    let mut parts = Vec::new();
    for (slot, bytes) in overlapping(slots, &variable_bytes) {
        // A debugger reads the low bits of a value that is wider than its fragment.
        let is_low_end =
            |ty| bytes.start == slot.bytes.start && !layout.is_big_endian() && matches!(module.ty(ty), Type::Int(_));
        if slot.ty.is_some_and(|ty| bytes != slot.bytes && !is_low_end(ty)) {
            continue;
        }
        let bit_at = |offset: u64| described.end.min(described.start + 8 * (offset - start));
        let bits = bit_at(bytes.start)..bit_at(bytes.end);
        // A fragment must not be the whole variable.
        let fragment = (old.fragment.is_some() || bits != described).then_some(bits);
        parts.push((slot.alloca, Expression { offset: bytes.start - slot.bytes.start, steps: Vec::new(), fragment }));
    }
    Some(parts)
}
