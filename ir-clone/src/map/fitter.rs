//! Fitting an instruction to the new types that it has been given, or saying why it cannot have them.

use hashbrown::HashMap;
use ir_core::analysis::DataLayout;
use ir_core::inst::{BitCast, FPExt, FPTrunc, GetElementPtr};
use ir_core::{
    Align, AttachmentsId, Constant, FunctionId, FunctionMut, FunctionRef, Inst, InstId, Intrinsic, Module, Opcode,
    Operands, Type, TypeId, Value,
};

use super::retype::Retyped;

pub(crate) struct Fitter<'r> {
    retyped: &'r Retyped,
    layout: Option<DataLayout>,
    /// The overload of each declared intrinsic for each function type.
    overloads: HashMap<(FunctionId, TypeId), FunctionId>,
    /// Declarations of intrinsics whose names do not fit their types, each with the one that replaces it.
    pub(super) misnamed: Vec<(FunctionId, FunctionId)>,
}

impl<'r> Fitter<'r> {
    pub fn new(retyped: &'r Retyped, module: &Module) -> Self {
        Self { retyped, layout: DataLayout::of(module).ok(), overloads: HashMap::new(), misnamed: Vec::new() }
    }

    /// Fits an instruction of a copy, where nothing is known of the memory that most pointers lead to.
    pub(super) fn fit(&mut self, function: &mut FunctionMut<'_>, id: InstId) -> Result<(), String> {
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
