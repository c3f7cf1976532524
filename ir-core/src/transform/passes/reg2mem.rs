//! Moving to the stack every value that crosses from one block to another.
//!
//! A phi gets a slot, which each predecessor stores to just before it ends, and becomes a load of it. A result that
//! another block uses gets a slot too, which is stored to after its definition, and loaded once in each block that
//! needs it. A phi that another block uses has both. So the phi's own slot is only read right after an edge has been
//! taken, a store to it on the way to another successor does no harm, and critical edges need no splitting.
//!
//! It takes a few scans of the function, and no index of uses.

use crate::analysis::DataLayout;
use crate::edit::FunctionMut;
use crate::inst::{Alloca, CallBr, Inst, Load, Phi, Store};
use crate::ir::{AddrSpace, BlockId, BodyMark, Edge, EditError, InstDetails, InstId, Position, Type, TypeId, Value};
use crate::spec::targets::can_hold_target_type;
use crate::storage::side_table::SideTable;
use crate::traits::Operands;

/// What [`demote_to_stack`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demoted {
    /// How many stack slots it made.
    pub slots: usize,
    /// How many operands still cross blocks, other than the entry's `alloca`s, the tokens of pads, and the store of a
    /// terminator's result. If there are none, any `br` or `switch` outside a funclet can take a detour.
    pub crossing: usize,
}

/// Replaces every phi, and every use of a result in another block, by stores and loads of stack slots. The inverse is
/// [`promote_allocas`](super::promote_allocas).
///
/// What memory cannot hold stays: tokens, a target's opaque types, and the pointers that a garbage collector moves. It
/// adds a block only where there is no room for a store or a load: after an `invoke`, and before a `catchswitch`.
///
/// ```
/// let mut module = ir_core::Module::parse(
///     "define i8 @f(i1 %c) { a: br i1 %c, label %b, label %end  b: br label %end  end: %x = phi i8 [1, %a], [2, %b]  ret i8 %x }",
/// )?;
/// let demoted = ir_core::passes::demote_to_stack(&mut module.edit(module.definitions()[0]))?;
/// assert_eq!((demoted.slots, demoted.crossing), (1, 0));
/// assert!(module.to_string().contains("%x = load i8, ptr %x.phi"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// For a coroutine that is not split yet, whose slots would be read after its frame is freed.
#[doc(alias("reg2mem", "DemoteRegToStack", "DemotePHIToStack"))]
pub fn demote_to_stack(function: &mut FunctionMut<'_>) -> Result<Demoted, EditError> {
    if function.is_presplit_coroutine() {
        return Err(EditError::Unsupported(
            "a coroutine that is not split yet would read its slots after its frame is freed",
        ));
    }
    if function.block_count() < 2 {
        return Ok(Demoted::default());
    }
    let function = &mut *function.keep_attrs();
    make_room(function);
    let mut demoter = Demoter {
        start: function.mark(),
        slots: SideTable::new(),
        last_slot: None,
        space: None,
        done: Demoted::default(),
    };
    let mut stores = demoter.replace_phis(function);
    stores.sort_by_key(|store| store.block);
    for block in function.blocks().collect::<Vec<_>>() {
        let first = stores.partition_point(|store| store.block < block);
        demoter.rewrite_block(function, block, stores[first..].iter().take_while(|store| store.block == block));
    }
    Ok(demoter.done)
}

/// Gives a block of its own to each edge that carries a terminator's result, and a cleanup to each `catchswitch` that has
/// phis or leads to some. Drops the lifetime markers that would have to name a load.
fn make_room(function: &mut FunctionMut<'_>) {
    let has_phis = |function: &FunctionMut<'_>, block| function.phis(block).next().is_some();
    for block in function.blocks().collect::<Vec<_>>() {
        let terminator = function.terminator(block).expect("the block is finished");
        let inst = function.inst(terminator);
        if matches!(inst, Inst::CatchSwitch(_)) {
            if inst.successors().chain([block]).any(|block| has_phis(function, block)) {
                function.make_room_in(block);
            }
        } else if function.result_type(terminator) != TypeId::VOID && function.use_count(terminator) > 0 {
            for (index, to) in inst.successors().enumerate().collect::<Vec<_>>() {
                if function.edges_to(to).nth(1).is_some() || has_phis(function, to) {
                    // An edge that cannot be split has no result.
                    _ = function.split_edge(Edge { terminator, index }, "");
                }
            }
        }
    }
    let entry = function.entry();
    let later = function.blocks().filter(|&block| block != entry).flat_map(|block| function.body().block_insts(block));
    for alloca in later.filter(|&inst| matches!(function.inst(inst), Inst::Alloca(_))).collect::<Vec<_>>() {
        let home = function.block_of(alloca);
        function.erase_lifetime_markers(alloca, |block| block != home);
    }
}

/// A value that a block gives to a phi.
struct PhiStore {
    block: BlockId,
    slot: InstId,
    value: Value,
}

/// Where a result is kept between blocks.
#[derive(Clone, Copy)]
struct ValueSlot {
    /// `None` if memory cannot hold it.
    address: Option<InstId>,
    /// The latest load of it, and its block.
    reload: Option<(BlockId, InstId)>,
}

struct Demoter {
    /// What follows it are the slots, stores and loads.
    start: BodyMark,
    slots: SideTable<InstId, ValueSlot>,
    last_slot: Option<InstId>,
    space: Option<AddrSpace>,
    done: Demoted,
}

impl Demoter {
    fn replace_phis(&mut self, function: &mut FunctionMut<'_>) -> Vec<PhiStore> {
        let mut stores = Vec::new();
        let mut phis = Vec::new();
        for block in function.blocks().collect::<Vec<_>>() {
            phis.clear();
            phis.extend(function.phis(block).map(|(phi, _)| phi));
            let mut position = function.first_insertion_point(block);
            for &phi in &phis {
                let ty = function.result_type(phi);
                if !can_hold(function, ty) {
                    self.done.crossing += function.get::<Phi>(phi).expect("it is a phi").incoming.len();
                    continue;
                }
                let slot = self.add_slot(function, phi, ".phi");
                let Inst::Phi(old) = function.replace(phi, Load::new(ty, slot.into())) else {
                    unreachable!("it was a phi")
                };
                for entry in &old.incoming {
                    let block =
                        if function.has_funclets { function.make_room_in(entry.block.0) } else { entry.block.0 };
                    stores.push(PhiStore { block, slot, value: entry.value });
                }
                function.set_attachments(phi, Default::default());
                if position != Position::after(phi) {
                    function.move_to(phi, position);
                    position = Position::after(phi);
                }
            }
        }
        stores
    }

    fn rewrite_block<'s>(
        &mut self,
        function: &mut FunctionMut<'_>,
        block: BlockId,
        stores: impl Iterator<Item = &'s PhiStore>,
    ) {
        let mut crossing = Vec::new();
        let body = function.body();
        for user in body
            .block_insts(block)
            .filter(|&user| !self.start.precedes(user) && !matches!(body.inst(user), Inst::Phi(_)))
        {
            let mut index = 0;
            body.inst(user).operands().for_each(|value| {
                crossing.extend(crosses(function, value, block).map(|definition| (user, index, definition)));
                index += 1;
            });
        }
        for (user, index, definition) in crossing {
            if function.inst(user).opcode().is_pad() {
                self.done.crossing += 1;
            } else if let Some(reload) = self.reload(function, definition, user) {
                function.set_operand(user, index, reload);
            }
        }
        let terminator = function.terminator(block).expect("the block is finished");
        let mut last_slot = None;
        for &PhiStore { slot, value, .. } in stores {
            // Parallel edges bring the same value.
            if last_slot.replace(slot) != Some(slot) {
                let reload = crosses(function, value, block)
                    .and_then(|definition| self.reload(function, definition, terminator));
                let store = Store::new(reload.map_or(value, Value::from), slot.into());
                let details = InstDetails { location: function.location(terminator), ..InstDetails::default() };
                function.insert_copy(Position::before(terminator), store, TypeId::VOID, details);
            }
        }
    }

    /// A load of a result that `user` can use, unless the result stays where it is.
    fn reload(&mut self, function: &mut FunctionMut<'_>, definition: InstId, user: InstId) -> Option<InstId> {
        let block = function.block_of(user);
        let slot = self.slots.get(definition).copied().unwrap_or_else(|| self.spill(function, definition));
        let Some(address) = slot.address else {
            self.slots.insert(definition, slot);
            self.done.crossing += 1;
            return None;
        };
        if let Some((_, load)) = slot.reload.filter(|&(loaded_in, _)| loaded_in == block) {
            return Some(load);
        }
        let ty = function.result_type(definition);
        let details = derived_details(function, definition, ".reload");
        let details = InstDetails { location: function.location(user), ..details };
        let load = function.insert_copy(Position::before(user), Load::new(ty, address.into()), ty, details);
        self.slots.insert(definition, ValueSlot { reload: Some((block, load)), ..slot });
        Some(load)
    }

    /// Makes the slot of a result, and stores the result to it.
    fn spill(&mut self, function: &mut FunctionMut<'_>, definition: InstId) -> ValueSlot {
        if !can_hold(function, function.result_type(definition)) || !function.is_mergeable(definition) {
            return ValueSlot { address: None, reload: None };
        }
        let address = self.add_slot(function, definition, ".slot");
        let details = InstDetails { location: function.location(definition), ..InstDetails::default() };
        let mut positions = smallvec::SmallVec::<[Position; 1]>::new();
        if function.inst(definition).is_terminator() {
            let is_own = |&to: &BlockId| function.pad_of(to).is_none() && function.edges_to(to).nth(1).is_none();
            // Before LLVM 16, a `callbr` had its result only where it does not jump.
            let is_old_callbr =
                function.get::<CallBr>(definition).is_some() && function.module().dialect.releases.newest.number() < 16;
            let successors = function.inst(definition).successors().take(if is_old_callbr { 1 } else { usize::MAX });
            positions.extend(successors.filter(is_own).map(Position::Start));
        } else {
            positions.push(Position::after(definition));
        }
        for position in positions {
            function.insert_copy(position, Store::new(definition.into(), address.into()), TypeId::VOID, details);
        }
        ValueSlot { address: Some(address), reload: None }
    }

    fn add_slot(&mut self, function: &mut FunctionMut<'_>, inst: InstId, suffix: &str) -> InstId {
        let of_module =
            || DataLayout::of(function.module()).map_or(AddrSpace::DEFAULT, |layout| layout.alloca_addr_space());
        let space = *self.space.get_or_insert_with(of_module);
        let pointer = function.module_mut().ptr_type(space);
        let position = self.last_slot.map_or(Position::Start(function.entry()), Position::after);
        let (alloca, details) =
            (Alloca::new(function.result_type(inst)).with_addr_space(space), derived_details(function, inst, suffix));
        self.done.slots += 1;
        *self.last_slot.insert(function.insert_copy(position, alloca, pointer, details))
    }
}

/// The instruction of another block that defines a value. The entry's `alloca`s and the tokens of pads do not count.
#[inline]
fn crosses(function: &FunctionMut<'_>, value: Value, block: BlockId) -> Option<InstId> {
    let definition = value.as_inst()?;
    let body = function.body();
    let home = body.block_of(definition);
    let stays = || match body.inst(definition) {
        Inst::Alloca(_) => home == body.entry(),
        other => body.result_type(definition) == TypeId::TOKEN && other.opcode().is_pad(),
    };
    (home != block && !stays()).then_some(definition)
}

fn derived_details(function: &mut FunctionMut<'_>, inst: InstId, suffix: &str) -> InstDetails {
    let name = function.value_symbol(inst).map(|_| function.name_of(inst).with_suffix(suffix));
    InstDetails { name: name.map(|name| function.module_mut().intern_symbol(name)), ..InstDetails::default() }
}

fn can_hold(function: &FunctionMut<'_>, ty: TypeId) -> bool {
    let module = function.module();
    let can_hold_leaf = |ty: &Type| match ty {
        Type::TargetExt(target) => {
            can_hold_target_type(&module.symbol(target.name)).is_some_and(|(_, on_stack)| on_stack)
        }
        // A collector that moves objects finds no pointer that is in a slot.
        Type::Ptr(space) => *space == AddrSpace::DEFAULT || function.global().gc.is_none(),
        Type::X86Amx => false,
        _ => true,
    };
    let mut pending = smallvec::SmallVec::<[TypeId; 8]>::from_elem(ty, 1);
    let mut seen = hashbrown::HashSet::new();
    while let Some(next) = pending.pop().map(|next| module.ty(next)) {
        if !can_hold_leaf(next) {
            return false;
        }
        pending.extend(next.children().filter(|&child| seen.insert(child)));
    }
    module.is_sized(ty) && !module.is_token_like(ty)
}
