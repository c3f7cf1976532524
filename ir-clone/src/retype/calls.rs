//! Fitting the attributes of functions, and the attributes and arguments of calls.

use ir_core::inst::Alloca;
use ir_core::spec::attributes::StringAttr;
use ir_core::spec::retyping::KERNEL_TYPE_ATTACHMENTS;
use ir_core::{
    Align, AttachmentsId, AttrKind, AttrListId, AttrSlot, Attribute, Body, FunctionId, FunctionMut, Inst, InstId,
    Module, Position, Type, TypeId, Value,
};

use super::insts::{Rewriter, type_in};

impl Rewriter<'_, '_> {
    pub fn rewrite_header(&mut self, module: &mut Module, id: FunctionId) {
        let mut attrs = self.attrs(module, module.global(id).attrs, module.global(id).value_type());
        for position in 0..module.function(id).params().len() {
            let slot = AttrSlot::Param(position);
            let promise = self.memory.promises.get(&(id, position)).filter(|&&align| align > Align::ONE);
            if let Some(align) = promise.filter(|_| !module.attrs(attrs, slot).has(AttrKind::Align)) {
                attrs = module.with_attr(attrs, slot, Attribute::Int(AttrKind::Align, align.bytes()));
            }
        }
        // With no limit stated, x86 passes vectors of any width in the widest registers that it has.
        let limit = StringAttr::MinLegalVectorWidth.keyword();
        if module.attrs(attrs, AttrSlot::Function).string(limit).is_some_and(|bits| bits != "0") {
            attrs = module.without_attr(attrs, AttrSlot::Function, limit);
        }
        module.global_mut(id).attrs = attrs;
        if module.global(id).attachments() != AttachmentsId::EMPTY {
            KERNEL_TYPE_ATTACHMENTS.iter().for_each(|kind| module.set_global_attachment(id, kind, None));
        }
    }

    /// The attributes of a function or a call, less the promises about old sizes. Beside `byval` and its like, `align`
    /// becomes that of the new type.
    fn attrs(&mut self, module: &mut Module, old: AttrListId, ty: TypeId) -> AttrListId {
        let (retyped, types) = (&self.cloner.known.retyped, self.types);
        *self.attr_lists.entry((old, ty)).or_insert_with(|| {
            let mut list = retyped.without_old_promises(module, old, ty);
            for (slot, set) in module.attr_slots(list).collect::<Vec<_>>() {
                let set = module.attr_set(set);
                let pointee = set.known().iter().find_map(|attribute| match *attribute {
                    Attribute::Type(_, ty) if retyped.reshaped.contains(&ty) => Some(ty),
                    _ => None,
                });
                if let Some(pointee) = pointee.filter(|_| set.has(AttrKind::Align)) {
                    let align = if types.has_misaligned_fields { Align::ONE } else { types.abi_align(module, pointee) };
                    list = module.with_attr(list, slot, Attribute::Int(AttrKind::Align, align.bytes()));
                }
            }
            list
        })
    }

    pub fn follow_call(&mut self, function: &mut FunctionMut<'_>, old: &Body, id: InstId, inst: &mut Inst) {
        let is_marker = inst.intrinsic(function.module()).is_some_and(|intrinsic| intrinsic.is_lifetime_marker());
        let is_intrinsic = inst.is_intrinsic_call(function.module());
        let (before, call) = old.inst(id).call_site().zip(inst.call_site_mut()).expect("both are calls");
        let Some(fixed) =
            function.module().ty(*call.function_type).as_function().map(|signature| signature.params.len())
        else {
            return;
        };
        for (position, &arg) in before.args.iter().enumerate() {
            let ty = type_in(function.module(), old, arg);
            if !self.types.changes(ty) {
                continue;
            }
            if is_intrinsic && before.attr(function.module(), AttrSlot::Param(position), AttrKind::ImmArg).is_some() {
                // It selects what the intrinsic does, and is no value of the program.
                call.args[position] = arg;
                *call.function_type = with_param(function.module_mut(), *call.function_type, position, ty);
            } else if position >= fixed {
                call.args[position] = converted_back(function, id, call.args[position], ty);
            }
        }
        *call.attrs = self.attrs(function.module_mut(), *call.attrs, *call.function_type);
        // Before LLVM 22, a marker has the size of its object, or -1 for all of it.
        if let (true, [size, object]) = (is_marker, &mut call.args[..]) {
            let slot = object.as_inst().and_then(|slot| old.get::<Alloca>(slot));
            if slot.is_none_or(|slot| self.types.is_reshaped(slot.ty)) {
                let bytes = slot.filter(|slot| slot.count.is_none()).and_then(|slot| self.types.size(slot.ty));
                let ty = function.type_of(*size);
                *size = function.module_mut().const_int(ty, bytes.map_or(-1, |bytes| i128::from(bytes.new)));
            }
        }
    }
}

fn with_param(module: &mut Module, function_type: TypeId, position: usize, ty: TypeId) -> TypeId {
    let Some(mut signature) = module.ty(function_type).as_function().cloned() else {
        return function_type;
    };
    signature.params.iter_mut().skip(position).take(1).for_each(|param| *param = ty);
    module.intern_type(Type::Function(signature))
}

/// A variadic argument in its old type, which is what the callee will read. One that cannot be converted is an obstacle.
fn converted_back(function: &mut FunctionMut<'_>, call: InstId, arg: Value, ty: TypeId) -> Value {
    let module = function.module();
    let (from, to) = (module.ty(function.type_of(arg)), module.ty(ty));
    let lanes = [function.type_of(arg), ty].map(|ty| module.ty(module.scalar_type(ty)));
    match lanes {
        _ if from.vector_len() != to.vector_len() => arg,
        [Type::Float(from), Type::Float(to)] if from.bits() != to.bits() => {
            function.at(Position::before(call)).fpext_or_trunc(arg, ty)
        }
        [Type::Int(from), Type::Int(to)] if from > to => function.at(Position::before(call)).zext_or_trunc(arg, ty),
        _ => arg,
    }
}
