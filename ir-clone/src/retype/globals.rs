//! Sending globals, constants and whole bodies through the mapper, each into its own place.

use hashbrown::HashSet;
use ir_core::inst::GetElementPtr;
use ir_core::{
    ConstExpr, Constant, FunctionId, GlobalId, GlobalKind, Integer, Mapper, MdId, MdKind, MdValue, Module, Operands,
    Reference, SharedBody, Type, TypeId, Value,
};

use super::error::{Cause, Obstacle, Place};
use super::types::TypeMap;
use crate::map::Translator;

/// Gives variables, aliases and ifuncs their new types, which must be in place before any constant is rebuilt around them.
pub(super) fn set_types(module: &mut Module, types: &TypeMap, globals: &[GlobalId]) {
    for &id in globals {
        let global = module.global(id);
        if global.kind() == GlobalKind::Function {
            continue;
        }
        let (ty, is_reshaped) = (types.get(global.value_type()), types.is_reshaped(global.value_type()));
        let space =
            if let Type::Ptr(space) = *module.ty(types.get(module.type_of(id))) { space } else { global.addr_space() };
        let align = if is_reshaped && global.kind() == GlobalKind::Variable {
            types.raised_align(module, ty, global.align)
        } else {
            global.align
        };
        module.set_global_type(id, ty, space);
        module.global_mut(id).align = align;
    }
}

/// Tells the mapper of the constant byte offsets that follow their fields.
pub(super) fn move_offsets(translator: &mut Translator<'_, '_>, offsets: &[(Value, i64)]) {
    let address_of = |module: &Module, value| match module.constant(value)? {
        Constant::Expr(expr) => expr.inst.get::<GetElementPtr>().cloned(),
        _ => None,
    };
    let module = &*translator.module;
    let base_of = |&value: &Value| {
        if let Constant::Expr(expr) = module.constant(value)? { expr.inst.pointer_base() } else { None }
    };
    let mut offsets = offsets.to_vec();
    // A base must be known before what is built on it.
    offsets.sort_by_cached_key(|&(value, _)| std::iter::successors(Some(value), base_of).count());
    for (old, offset) in offsets {
        let mut address = address_of(translator.module, old).expect("only an address has an offset");
        address.base = translator.value(address.base);
        let module = &mut *translator.module;
        address.indices[0] = index_constant(module, module.type_of(address.indices[0]), offset);
        let new =
            module.intern_constant(module.type_of(address.base), Constant::Expr(Box::new(ConstExpr::new(address))));
        translator.memo.constants.insert(old, new);
    }
}

/// An index of type `ty`, or of `i64` if that cannot hold it.
pub(super) fn index_constant(module: &mut Module, ty: TypeId, index: i64) -> Value {
    let fits = matches!(*module.ty(ty), Type::Int(bits) if Integer::new(bits, index.into()).to_i64() == Some(index));
    module.const_int(if fits { ty } else { TypeId::I64 }, index)
}

pub(super) fn set_operands(translator: &mut Translator<'_, '_>, id: GlobalId, obstacles: &mut Vec<Obstacle>) {
    for (which, old) in translator.module.global(id).operands() {
        let new = translator.value(old);
        let global = translator.module.global(id);
        let fits = global.kind() != GlobalKind::Variable || translator.module.type_of(new) == global.value_type();
        let ty = global.value_type();
        if !fits || translator.try_translate_constant(old).is_none() {
            obstacles.push(Obstacle { place: Place::Global(id), cause: Cause::Constant(old) });
        }
        let new = if fits { new } else { translator.module.const_poison(ty) };
        translator.module.set_global_operand(id, which, Some(new));
    }
}

/// Replaces a body with its copy, in which every id is the same, and gives the old one.
pub(super) fn copy_in_place(translator: &mut Translator<'_, '_>, id: FunctionId) -> SharedBody {
    let old = translator.module.shared_body(id);
    let signature = translator.module.function(id).signature().clone();
    old.copy_into(id, translator);
    let ret = translator.ty(signature.ret);
    let mut function = translator.module.edit(id);
    let params = function.params().to_vec();
    function.set_signature(ret, &params, signature.variadic).expect("no parameter is left out");
    let attrs = translator.attrs(translator.module.global(id).attrs);
    translator.module.global_mut(id).attrs = attrs;
    old
}

/// Rebuilds the constants of metadata that name globals or hold structs. A bare number belongs to the format of its node.
pub(super) fn set_node_constants(translator: &mut Translator<'_, '_>, types: &TypeMap) {
    let module = &*translator.module;
    let follows = |kind, value: Value| {
        let ty = module.type_of(value);
        let is_number =
            matches!(module.ty(ty), Type::Int(_)) || kind == MdKind::Tuple && module.ty(ty).scalar_bits().is_some();
        value.as_global().is_none() && (value.names_global() || types.changes(ty) && !is_number)
    };
    let mut found: Vec<(MdId, usize, Value)> = Vec::new();
    for node in module.nodes().filter(|node| node.kind() != MdKind::Location) {
        let constants =
            node.fields().enumerate().filter_map(|(index, field)| Some((node.id(), index, field.value.as_constant()?)));
        found.extend(constants.filter(|&(_, _, value)| follows(node.kind(), value)));
    }
    for fields in found.chunk_by(|left, right| left.0 == right.0) {
        let changed = |&(_, index, old): &(MdId, usize, Value)| {
            Some((index, translator.value(old))).filter(|&(_, new)| new != old)
        };
        let changed: Vec<_> = fields.iter().filter_map(changed).collect();
        if !changed.is_empty() {
            let set = |all: &mut Vec<ir_core::MdField>| {
                changed.iter().for_each(|&(index, new)| all[index].value = MdValue::Constant(new))
            };
            translator.module.edit_node(fields[0].0, set);
        }
    }
}

/// Erases the structs that were replaced, but for those that a replacement has in it or that a hook has used.
pub(super) fn erase_old_structs(module: &mut Module, types: &TypeMap, has_mended: bool) {
    let mut pending: Vec<TypeId> =
        types.old_types(module).filter(|&ty| types.changes(ty)).map(|ty| types.get(ty)).collect();
    if has_mended {
        pending.extend(module.globals().map(|global| global.value_type()));
        for function in module.functions() {
            for inst in function.insts() {
                pending.push(function.result_type(inst));
                function.inst(inst).visit(&mut |reference| {
                    if let Reference::Type(ty) = reference {
                        pending.push(ty);
                    }
                });
            }
        }
    }
    let mut used = HashSet::new();
    while let Some(ty) = pending.pop() {
        if used.insert(ty) {
            pending.extend(module.ty(ty).children());
        }
    }
    let old: Vec<_> =
        module.identified_structs().iter().copied().filter(|&ty| types.changes(ty) && !used.contains(&ty)).collect();
    module.erase_structs(&old);
}
