//! What follows when a hook remaps types: fitting the copied instructions to their new types, or refusing the copy.
//!
//! A hook's answers are only known as the copy is made, so a copy with hooks runs with an undo log.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::DataLayout;
use ir_core::inst::{BitCast, FPExt, FPTrunc, GetElementPtr};
use ir_core::{
    Align, AttachmentsId, AttrKind, AttrListId, AttrSlot, Attribute, BodyMark, Constant, FunctionId, FunctionMut,
    FunctionRef, GlobalId, Inst, InstId, Intrinsic, Module, Opcode, Operands, Type, TypeId, Value,
};

use super::{Cloner, ValueMap};
use crate::error::CloneError;

/// What remapping has done to types in all the copies of one cloner.
#[derive(Clone, Default)]
pub(crate) struct Retyped {
    /// The types of the source that have changed, and whether each is *reshaped*: its layout or its numbers differ, not
    /// only the name of a struct.
    pub sources: HashMap<TypeId, bool>,
    /// The new types: those that replace others, or have a part that does.
    pub types: HashSet<TypeId>,
    /// The new types that are reshaped.
    pub reshaped: HashSet<TypeId>,
    /// The variables that are shared with the original, though their types are remapped to reshaped ones.
    pub shared_variables: HashSet<GlobalId>,
}

impl Retyped {
    pub fn note(&mut self, old: TypeId, new: TypeId, is_reshaped: bool) {
        self.sources.insert(old, is_reshaped);
        self.types.insert(new);
        if is_reshaped {
            self.reshaped.insert(new);
        }
    }

    pub fn fitter(&self, module: &Module) -> Fitter<'_> {
        Fitter { retyped: self, layout: DataLayout::of(module).ok(), overloads: HashMap::new(), misnamed: Vec::new() }
    }

    /// The attributes of a function or a call of type `ty`, less the promises that were made of the old types. What is normal
    /// or finite in one format need not be in another, and any pointer may lead to an object whose size is new.
    pub fn without_old_promises(&self, module: &mut Module, mut list: AttrListId, ty: TypeId) -> AttrListId {
        let Some(signature) = module.ty(ty).as_function().cloned() else { return list };
        let params = signature.params.iter().enumerate().map(|(position, &ty)| (AttrSlot::Param(position), ty));
        for (slot, ty) in params.chain([(AttrSlot::Return, signature.ret)]) {
            let attrs = module.attrs(list, slot);
            // Beside `byval` and its like, `align` is part of the convention.
            let is_in_memory = attrs.as_slice().iter().any(|attribute| matches!(attribute, Attribute::Type(..)));
            let is_reshaped = !self.reshaped.is_empty();
            let stale = [
                (AttrKind::NoFpClass, self.types.contains(&ty)),
                (AttrKind::NonNull, self.types.contains(&ty)),
                (AttrKind::Dereferenceable, is_reshaped),
                (AttrKind::DereferenceableOrNull, is_reshaped),
                (AttrKind::Initializes, is_reshaped),
                (AttrKind::Align, is_reshaped && !is_in_memory),
            ];
            for (kind, _) in stale.into_iter().filter(|&(_, is_stale)| is_stale) {
                list = module.without_attr(list, slot, kind);
            }
        }
        list
    }
}

/// What one copy with hooks has done so far.
#[derive(Default)]
pub(crate) struct Attempt {
    /// The first reason to refuse it.
    pub refusal: Option<CloneError>,
    /// The functions that it gave whole bodies.
    pub bodies: Vec<FunctionId>,
    /// The identified structs that it rebuilt.
    pub structs: Vec<TypeId>,
}

impl Cloner<'_> {
    /// Runs a copy into the destination of `map`, or of whole globals. If a hook remaps a type so that the copy cannot
    /// be right, the module, the map and the cloner are put back as they were.
    #[inline]
    pub(crate) fn attempt<T, E: From<CloneError>>(
        &mut self,
        module: &mut Module,
        mut map: Option<&mut ValueMap>,
        copy: impl FnOnce(&mut Self, &mut Module, Option<&mut ValueMap>) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.hooks.is_none() || self.attempt.is_some() {
            return copy(self, module, map);
        }
        let old_known = self.known.clone();
        let assembly_lines = module.assembly.len();
        let old_map = map.as_deref().cloned();
        let host = map.as_ref().map(|map| (map.destination(), module.function(map.destination()).mark()));
        self.attempt = Some(Attempt::default());
        let result = module.transaction(|module| {
            let copied = copy(self, module, map.as_deref_mut())?;
            self.fit_copies(&mut module.keep_attrs(), map.as_deref_mut(), host)?;
            Ok(copied)
        });
        let attempt = self.attempt.take().expect("it was set above");
        if result.is_err() {
            module.erase_structs(&attempt.structs);
            module.assembly.truncate(assembly_lines);
            self.known = old_known;
            if let Some((map, old)) = map.zip(old_map) {
                *map = old;
            }
        }
        result
    }

    /// Like [`attempt`](Self::attempt), for a copy that has a map.
    #[inline]
    pub(crate) fn attempt_into<T, E: From<CloneError>>(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        copy: impl FnOnce(&mut Self, &mut Module, &mut ValueMap) -> Result<T, E>,
    ) -> Result<T, E> {
        self.attempt(module, Some(map), |cloner, module, map| copy(cloner, module, map.expect("it was given")))
    }

    /// `host` is the function that was copied into, with a mark from before the copy.
    fn fit_copies(
        &mut self,
        module: &mut Module,
        mut map: Option<&mut ValueMap>,
        host: Option<(FunctionId, BodyMark)>,
    ) -> Result<(), CloneError> {
        let attempt = self.attempt.as_mut().expect("a copy is being attempted");
        if let Some(refusal) = attempt.refusal.take() {
            return Err(refusal);
        }
        if self.known.retyped.types.is_empty() {
            return Ok(());
        }
        let mut fitter = self.known.retyped.fitter(module);
        for (id, mark) in attempt.bodies.iter().map(|&id| (id, BodyMark::START)).chain(host) {
            if mark.items_made() == 0 {
                let (attrs, ty) = (module.global(id).attrs, module.global(id).value_type());
                module.global_mut(id).attrs = fitter.retyped.without_old_promises(module, attrs, ty);
            }
            let mut function = module.edit(id);
            for inst in function.insts_since(mark).collect::<Vec<_>>() {
                fitter.fit(&mut function, inst).map_err(|reason| CloneError::UnfitInstruction {
                    inst: function.display_inst(inst).to_string().trim().to_owned(),
                    reason,
                })?;
            }
        }
        // An intrinsic that was imported has the new type and the old name.
        for (old, new) in fitter.misnamed {
            if module.has_global(old) && module.global_uses(old).is_empty() {
                module.erase_globals(&[old.into()]).expect("nothing uses it");
                let memos = [Some(&mut self.known.imported), map.as_deref_mut().map(|map| &mut map.memo)];
                for value in memos.into_iter().flatten().flat_map(|memo| memo.constants.values_mut()) {
                    if *value == old {
                        *value = new.into();
                    }
                }
            }
        }
        Ok(())
    }
}

/// Fits instructions to the types that they have been given.
pub(crate) struct Fitter<'r> {
    retyped: &'r Retyped,
    layout: Option<DataLayout>,
    /// The overload of each declared intrinsic for each function type.
    overloads: HashMap<(FunctionId, TypeId), FunctionId>,
    /// Declarations of intrinsics whose names do not fit their types, each with the one that replaces it.
    misnamed: Vec<(FunctionId, FunctionId)>,
}

impl Fitter<'_> {
    /// Fits an instruction of a copy, where nothing is known of the memory that most pointers lead to.
    fn fit(&mut self, function: &mut FunctionMut<'_>, id: InstId) -> Result<(), String> {
        let mut inst = function.inst(id).clone();
        // The caller mends a return of another type.
        if inst.is_return() {
            return Ok(());
        }
        self.fit_operation(function, &mut inst)?;
        self.fit_alignment(function.view(), &mut inst);
        self.check_memory(function.view(), &inst)?;
        self.commit(function, id, inst)
    }

    /// Makes the indices, the opcode of a cast and the callee of an intrinsic suit the new types.
    pub fn fit_operation(&mut self, function: &mut FunctionMut<'_>, inst: &mut Inst) -> Result<(), String> {
        restore_indices(function.module_mut(), inst);
        self.fit_cast(function.view(), inst);
        self.fit_call(function, inst)?;
        self.check_shift(function.view(), inst)
    }

    /// Puts `inst` in the place of `id` if it is valid there, less the metadata that made promises of the old types.
    pub fn commit(&self, function: &mut FunctionMut<'_>, id: InstId, inst: Inst) -> Result<(), String> {
        let result = inst.check(function.view()).and_then(|()| inst.result_type(function.view()));
        let ty = function.result_type(id);
        if !result.map_err(|error| error.to_string())?.is(ty, function.module()) {
            return Err("its result has another type than its operands give".into());
        }
        if inst != *function.inst(id) {
            function.replace(id, inst);
        }
        if function.attachments(id) == AttachmentsId::EMPTY {
            return Ok(());
        }
        let of_value = ["range", "nofpclass"].into_iter().filter(|_| self.retyped.types.contains(&ty));
        let of_pointee = ["align", "dereferenceable", "dereferenceable_or_null", "tbaa.struct"];
        for kind in of_value.chain(of_pointee.into_iter().filter(|_| !self.retyped.reshaped.is_empty())) {
            if function.attachment(id, kind).is_some() {
                function.set_attachment(id, kind, None);
            }
        }
        Ok(())
    }

    /// A conversion that keeps the value may now go the other way, or nowhere.
    fn fit_cast(&self, function: FunctionRef<'_>, inst: &mut Inst) {
        let (value, to) = match inst {
            Inst::FPExt(cast) => (cast.value, cast.to),
            Inst::FPTrunc(cast) => (cast.value, cast.to),
            Inst::SExt(cast) => (cast.value, cast.to),
            Inst::AddrSpaceCast(cast) => (cast.value, cast.to),
            _ => return,
        };
        if function.type_of(value) == to {
            *inst = BitCast::new(value, to).into();
        } else if inst.check(function).is_err() {
            match inst {
                Inst::FPExt(_) => *inst = FPTrunc::new(value, to).into(),
                Inst::FPTrunc(_) => *inst = FPExt::new(value, to).into(),
                _ => {}
            }
        }
    }

    fn fit_call(&mut self, function: &mut FunctionMut<'_>, inst: &mut Inst) -> Result<(), String> {
        let Some(call) = inst.call_site_mut() else { return Ok(()) };
        let (module, ty) = (function.module_mut(), *call.function_type);
        *call.attrs = self.retyped.without_old_promises(module, *call.attrs, ty);
        if !self.retyped.types.contains(&ty) {
            return Ok(());
        }
        let Some(object) = call.callee.as_global().and_then(|callee| module.aliasee_object(callee)) else {
            return Ok(());
        };
        let declared = object.value_type();
        match object.as_function().filter(|&callee| module.function(callee).is_intrinsic()) {
            Some(old) if self.overloads.contains_key(&(old, ty)) => *call.callee = self.overloads[&(old, ty)].into(),
            Some(old) => {
                let new = module.redeclare_intrinsic(old, ty).ok_or("the intrinsic does not take these types")?;
                self.overloads.insert((old, ty), new);
                if new != old && declared == ty {
                    self.misnamed.push((old, new));
                }
                *call.callee = new.into();
            }
            None if declared != ty && self.retyped.reshaped.contains(&ty) => {
                return Err("its callee still has the old types; map it to a function that has the new".into());
            }
            None => {}
        }
        Ok(())
    }

    /// An access may have been over-aligned for where it lay among the old types, so none claims more than its type.
    fn fit_alignment(&self, function: FunctionRef<'_>, inst: &mut Inst) {
        let (ty, align, is_atomic) = match inst {
            _ if self.retyped.reshaped.is_empty() => return,
            Inst::Alloca(slot) if self.retyped.reshaped.contains(&slot.ty) => {
                let (module, layout) = (function.module(), self.layout.as_ref());
                slot.align = slot.align.map(|align| raised_alignment(module, layout, slot.ty, align));
                return;
            }
            Inst::Load(load) => (load.ty, &mut load.align, load.atomic.is_some()),
            Inst::Store(store) => (function.type_of(store.value), &mut store.align, store.atomic.is_some()),
            Inst::CmpXchg(exchange) => (function.type_of(exchange.new), &mut exchange.align, true),
            Inst::AtomicRmw(update) => (function.type_of(update.value), &mut update.align, true),
            _ => return,
        };
        let facts = self.layout.as_ref().and_then(|layout| layout.type_layout(function.module(), ty).ok());
        let natural = facts.as_ref().and_then(|facts| Align::new(facts.store_size())).filter(|_| is_atomic);
        let most = natural.or(facts.map(|facts| facts.abi_align())).unwrap_or(Align::ONE);
        *align = align.map(|align| align.min(most));
    }

    /// Refuses what still counts in the old type's bytes, where the underlying object is known.
    fn check_memory(&self, function: FunctionRef<'_>, inst: &Inst) -> Result<(), String> {
        let (module, reshaped) = (function.module(), &self.retyped.reshaped);
        let global_of = |pointer| {
            let object = function.underlying_object(pointer);
            object.is_constant().then(|| module.base_global(object)).flatten()
        };
        let is_reshaped = |pointer| match function.underlying_object(pointer).as_inst().map(|id| function.inst(id)) {
            Some(Inst::Alloca(slot)) => reshaped.contains(&slot.ty),
            _ => global_of(pointer).is_some_and(|global| reshaped.contains(&module.global(global).value_type())),
        };
        let (pointer, ty) = match inst {
            Inst::Load(load) => (load.ptr, load.ty),
            Inst::Store(store) => (store.ptr, function.type_of(store.value)),
            Inst::CmpXchg(exchange) => (exchange.ptr, function.type_of(exchange.new)),
            Inst::AtomicRmw(update) => (update.ptr, function.type_of(update.value)),
            Inst::GetElementPtr(address) => (address.base, address.source_type),
            _ => {
                let moves_bytes = matches!(
                    inst.intrinsic(module),
                    Some(
                        Intrinsic::Memcpy
                            | Intrinsic::MemcpyInline
                            | Intrinsic::Memmove
                            | Intrinsic::Memset
                            | Intrinsic::MemsetInline
                    )
                );
                if moves_bytes && inst.operands().skip(1).take(2).any(is_reshaped) {
                    return Err("its length counts the bytes of the old type".into());
                }
                return Ok(());
            }
        };
        if reshaped.contains(&ty) && global_of(pointer).is_some_and(|to| self.retyped.shared_variables.contains(&to)) {
            return Err("the variable still has the old type; copy it too, or map it to one that has the new".into());
        }
        if ty == TypeId::I8 && !reshaped.contains(&ty) && inst.opcode() == Opcode::GetElementPtr && is_reshaped(pointer)
        {
            return Err("its offset counts the bytes of the old type".into());
        }
        Ok(())
    }

    fn check_shift(&self, function: FunctionRef<'_>, inst: &Inst) -> Result<(), String> {
        let is_shift = matches!(inst.opcode(), Opcode::Shl | Opcode::LShr | Opcode::AShr);
        if !is_shift {
            return Ok(());
        }
        let amount = inst.operand(1).filter(|&amount| self.retyped.types.contains(&function.type_of(amount)));
        match amount.and_then(|amount| function.module().uniform_integer(amount)) {
            Some(amount) if amount.to_u64().is_none_or(|by| by >= amount.bits().into()) => {
                Err("it shifts by the width of its new type, or more".into())
            }
            _ => Ok(()),
        }
    }
}

/// The alignment of a slot or a variable of a reshaped type, which is no less than accesses of that type assume.
pub(super) fn raised_alignment(module: &Module, layout: Option<&DataLayout>, ty: TypeId, align: Align) -> Align {
    let facts = layout.and_then(|layout| layout.type_layout(module, ty).ok());
    facts.map_or(align, |facts| align.max(facts.abi_align()))
}

/// The index of a struct's field and the mask of a shuffle are `i32`, whatever has become of that type.
pub(super) fn restore_indices(module: &mut Module, inst: &mut Inst) {
    match inst {
        Inst::GetElementPtr(address) => restore_field_indices(module, address),
        Inst::ShuffleVector(shuffle) => shuffle.mask = as_i32(module, shuffle.mask).unwrap_or(shuffle.mask),
        _ => {}
    }
}

fn restore_field_indices(module: &mut Module, address: &mut GetElementPtr) {
    let mut ty = address.source_type;
    for index in address.indices.iter_mut().skip(1) {
        let mut member = 0;
        if module.ty(ty).struct_body().is_some() {
            *index = as_i32(module, *index).unwrap_or(*index);
            member = module.uniform_integer(*index).and_then(|field| field.to_u64()).unwrap_or(0);
        }
        let Some(next) = module.ty(ty).member(member) else { return };
        ty = next;
    }
}

/// A constant integer, or a vector of them, with `i32` for its type or that of its lanes.
fn as_i32(module: &mut Module, value: Value) -> Option<Value> {
    let constant = module.constant(value)?.clone();
    let old = module.type_of(value);
    let ty = match module.ty(old).vector_len() {
        Some(len) => module.intern_type(Type::Vector { len, element: TypeId::I32 }),
        None => TypeId::I32,
    };
    let constant = match constant {
        _ if ty == old => return Some(value),
        Constant::Aggregate(lanes) => {
            Constant::Aggregate(lanes.iter().map(|&lane| as_i32(module, lane)).collect::<Option<_>>()?)
        }
        Constant::Splat(lane) => Constant::Splat(as_i32(module, lane)?),
        Constant::Zero | Constant::Undef | Constant::Poison => constant,
        _ => constant.convert_exactly(module.ty(old), &Type::Int(32))?,
    };
    Some(module.intern_constant(ty, constant))
}
