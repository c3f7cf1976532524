//! Fitting the instructions of a body that has its new types, with what is known of its memory.

use hashbrown::HashMap;
use ir_core::analysis::AccessSize;
use ir_core::inst::{Alloca, BitCast, SDiv, Trunc, UDiv};
use ir_core::spec::attachments::{About, AttachmentInfo, AttachmentKind};
use ir_core::{
    Align, AttachmentsId, AttrListId, Body, Class, FunctionId, FunctionMut, Inst, InstId, Module, Operands, Position,
    SharedBody, Type, TypeId, Value,
};

use super::error::{Cause, Obstacle, Place};
use super::globals::index_constant;
use super::memory::{Edit, MemoryPlan};
use super::types::{Bytes, TypeMap};
use crate::map::{Cloner, Fitter};

/// A function that has been copied in place.
pub(super) struct Copied {
    pub id: FunctionId,
    pub old: SharedBody,
    /// The instructions that mention a type which changes, in order.
    pub changed: Vec<InstId>,
}

pub(super) struct Rewriter<'a, 'c> {
    pub cloner: &'a Cloner<'c>,
    pub types: &'a TypeMap,
    pub memory: &'a MemoryPlan,
    /// What each list of attributes becomes, for each function type.
    pub attr_lists: HashMap<(AttrListId, TypeId), AttrListId>,
    /// The casts that now give their operands.
    pub empty_casts: Vec<(FunctionId, InstId)>,
}

impl<'a, 'c> Rewriter<'a, 'c> {
    pub fn new(cloner: &'a Cloner<'c>, types: &'a TypeMap, memory: &'a MemoryPlan) -> Self {
        Self { cloner, types, memory, attr_lists: HashMap::new(), empty_casts: Vec::new() }
    }

    pub fn rewrite(&mut self, module: &mut Module, copies: &[Copied], obstacles: &mut Vec<Obstacle>) {
        let mut fitter = Fitter::new(&self.cloner.known.retyped, module);
        for copy in copies {
            self.rewrite_header(module, copy.id);
            let mut function = module.edit(copy.id);
            let mut changed = copy.changed.iter().peekable();
            for id in copy.old.insts() {
                let is_changed = changed.next_if_eq(&&id).is_some();
                let edit = self.memory.edits.get(&(copy.id, id)).copied();
                let is_call = function.inst(id).call_site().is_some();
                if !is_changed && !is_call && edit.is_none() && function.attachments(id) == AttachmentsId::EMPTY {
                    continue;
                }
                let mut inst = function.inst(id).clone();
                let mut outcome = self.follow(&mut function, &copy.old, id, &mut inst, edit);
                if is_changed {
                    outcome = outcome.and(fitter.fit_operation(&mut function, &mut inst).map_err(Cause::Invalid));
                    if matches!(&inst, Inst::BitCast(cast) if function.type_of(cast.value) == cast.to) {
                        self.empty_casts.push((copy.id, id));
                    }
                }
                outcome = outcome.and(fitter.commit(&mut function, id, inst).map_err(Cause::Invalid));
                drop_attachments(&mut function, id, is_changed, edit.is_some());
                obstacles.extend(outcome.err().map(|cause| Obstacle { place: Place::Inst(copy.id, id), cause }));
            }
        }
    }

    /// Does all that a copy leaves undone, as it knows nothing of memory and does not change the meaning of an integer.
    fn follow(
        &mut self,
        function: &mut FunctionMut<'_>,
        old: &Body,
        id: InstId,
        inst: &mut Inst,
        edit: Option<Edit>,
    ) -> Result<(), Cause> {
        let ty = function.result_type(id);
        match inst {
            Inst::Alloca(slot) => self.follow_slot(function.module(), slot, ty),
            _ if inst.call_site().is_some() => self.follow_call(function, old, id, inst),
            _ => self.follow_integers(function, old, id, inst),
        }
        match edit {
            Some(Edit::Offset(offset)) => {
                let index = inst.operand_mut(1).expect("an address with an offset has an index");
                let ty = function.type_of(*index);
                *index = index_constant(function.module_mut(), ty, offset);
                Ok(())
            }
            Some(Edit::Stride(element)) => {
                let Inst::GetElementPtr(address) = inst else { unreachable!("only an address has a stride") };
                let size = self.types.size(element).expect("its size is the factor").old;
                let ty = function.type_of(address.indices[0]);
                let size = index_constant(function.module_mut(), ty, size.cast_signed());
                let index = function.try_insert(Position::before(id), SDiv::new(address.indices[0], size));
                address.indices[0] = index.map_err(|_| Cause::ByteOffset)?.into();
                address.source_type = self.types.get(element);
                Ok(())
            }
            Some(Edit::Length { position, unit }) => {
                let length = &mut inst.call_site_mut().expect("only a call has a length").args[position];
                *length = scaled(function, id, *length, unit).ok_or(Cause::Length)?;
                Ok(())
            }
            Some(Edit::Access { ty, natural, least }) => self.follow_access(function, id, inst, ty, [natural, least]),
            Some(Edit::Promise(..)) | None => Ok(()),
        }
    }

    fn follow_slot(&self, module: &Module, slot: &mut Alloca, result: TypeId) {
        if let Type::Ptr(space) = *module.ty(result) {
            slot.addr_space = space;
        }
        if self.cloner.known.retyped.reshaped.contains(&slot.ty) {
            slot.align = self.types.raised_align(module, slot.ty, slot.align);
        }
    }

    /// Flags such as `nsw` were promised for the old width, and an extension may now go nowhere, or down.
    fn follow_integers(&self, function: &FunctionMut<'_>, old: &Body, id: InstId, inst: &mut Inst) {
        let module = function.module();
        let width = |ty| if let Type::Int(bits) = *module.ty(module.scalar_type(ty)) { Some(bits) } else { None };
        let computes = matches!(inst.opcode().class(), Class::Binary(_) | Class::Cast | Class::Compare);
        let Some((value, old_value)) = inst.operand(0).zip(old.inst(id).operand(0)).filter(|_| computes) else {
            return;
        };
        let (from, to) = (function.type_of(value), function.result_type(id));
        if width(from).is_none() || from == type_in(module, old, old_value) && to == old.result_type(id) {
            return;
        }
        inst.clear_flags();
        if matches!(inst, Inst::ZExt(_) | Inst::SExt(_) | Inst::Trunc(_)) && width(to).is_some() {
            if from == to {
                *inst = BitCast::new(value, to).into();
            } else if width(from) > width(to) {
                *inst = Trunc::new(value, to).into();
            }
        }
    }

    /// `ty` is the old type of what it accesses.
    fn follow_access(
        &self,
        function: &FunctionMut<'_>,
        id: InstId,
        inst: &mut Inst,
        ty: TypeId,
        [natural, least]: [Align; 2],
    ) -> Result<(), Cause> {
        let (module, types) = (function.module(), self.types);
        let size = types.facts(module, types.get(ty)).map(|facts| facts.store_size());
        let (align, is_atomic) = match inst {
            Inst::Load(load) => (&mut load.align, load.atomic.is_some()),
            Inst::Store(store) => (&mut store.align, store.atomic.is_some()),
            Inst::CmpXchg(exchange) => (&mut exchange.align, true),
            Inst::AtomicRmw(update) => (&mut update.align, true),
            // A user's instruction states its own size and alignment.
            _ => {
                let mut accesses = function.memory_accesses(id, &types.layout);
                if !accesses.clone().all(|access| Some(access.size) == size.map(AccessSize::Fixed)) {
                    return Err(Cause::Length);
                }
                return if accesses.all(|access| access.align <= natural) { Ok(()) } else { Err(Cause::Alignment) };
            }
        };
        let old = align.unwrap_or_else(|| types.abi_align(module, ty));
        let new = match module.ty(ty).children().next() {
            _ if old < types.abi_align(module, ty) => old.min(least),
            // A vector may have had its alignment by chance, in an array of its lanes.
            Some(_) => old.min(natural),
            None => natural,
        };
        if align.is_some() || new < types.abi_align(module, types.get(ty)) {
            *align = Some(new);
        }
        if is_atomic && size.is_some_and(|size| new.bytes() < size) { Err(Cause::Alignment) } else { Ok(()) }
    }

    pub fn erase_empty_casts(casts: &[(FunctionId, InstId)], module: &mut Module) {
        for &(function, id) in casts {
            // A hook may have changed or erased either.
            if !module.has_global(function) || !module.function(function).has_inst(id) {
                continue;
            }
            let mut function = module.edit(function);
            let Some(&BitCast { value, to, .. }) = function.get(id) else { continue };
            // Gcov counts a line by its instructions.
            if value != id && function.type_of(value) == to && !function.view().awaits_gcov() {
                function.replace_and_erase(id, value);
            }
        }
    }
}

/// The type that a value of `body` has there.
pub(super) fn type_in(module: &Module, body: &Body, value: Value) -> TypeId {
    match (value.as_inst(), value.as_param()) {
        (Some(inst), _) => body.result_type(inst),
        (_, Some(param)) => body.param_type(param),
        _ if value.is_constant() => module.type_of(value),
        _ => TypeId::METADATA,
    }
}

/// A length that is a multiple of the old size of `unit`, as that multiple of the new.
fn scaled(function: &mut FunctionMut<'_>, call: InstId, length: Value, unit: Bytes) -> Option<Value> {
    if unit.old == unit.new {
        return Some(length);
    }
    let ty = function.type_of(length);
    let module = function.module_mut();
    let &Type::Int(bits) = module.ty(ty) else { return None };
    let fits = |&number: &u64| u64::BITS - number.leading_zeros() < bits;
    if let Some(exact) = module.integer(length) {
        let new = (exact.to_u64()? / unit.old).checked_mul(unit.new).filter(fits)?;
        return Some(module.const_int(ty, new));
    }
    let old = module.const_int(ty, Some(unit.old).filter(fits)?);
    let new = module.const_int(ty, Some(unit.new).filter(fits)?);
    let mut builder = function.at(Position::before(call));
    let count = builder.insert(UDiv::new(length, old));
    Some(builder.mul(count, new).into())
}

/// What was said of a result was said for its old type, and TBAA names the old types and their offsets.
fn drop_attachments(function: &mut FunctionMut<'_>, id: InstId, is_changed: bool, is_moved: bool) {
    if function.attachments(id) == AttachmentsId::EMPTY {
        return;
    }
    if is_changed {
        function.retain_attachments(id, |module, attachment| {
            AttachmentInfo::of(module.symbol(attachment.kind)).about != About::Result
        });
    }
    if is_moved {
        function.set_attachment(id, AttachmentKind::Tbaa, None);
    }
}
