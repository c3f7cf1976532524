//! The globals whose types something outside the module has fixed, and the library functions that have a form for each.

use ir_core::spec::libcalls::is_called_by_name;
use ir_core::spec::retyping::{FloatNames, OPENCL_VERSION};
use ir_core::{FunctionId, FunctionRef, GlobalKind, GlobalRef, Linkage, Module, Type, TypeId};

use super::error::{Cause, Obstacle, Place};
use super::types::TypeMap;

/// Whether what is used at run time comes from another module.
pub(super) fn is_defined_outside(global: GlobalRef<'_>) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally || global.kind() == GlobalKind::IFunc
}

#[derive(Default)]
pub(super) struct OutsidePlan {
    /// Declarations of maths functions, each with the name of its form for the new type.
    pub renames: Vec<(FunctionId, String)>,
    pub obstacles: Vec<Obstacle>,
}

pub(super) fn plan(module: &Module, types: &TypeMap) -> OutsidePlan {
    let mut plan = OutsidePlan::default();
    for global in module.globals() {
        let function = global.as_function().map(|id| module.function(id));
        let moves = function.is_none() && types.changes(module.type_of(global.id()));
        if !moves && !types.is_reshaped(global.value_type()) || function.is_some_and(|function| function.is_intrinsic())
        {
            continue;
        }
        let is_fixed = if is_defined_outside(global) {
            let renamed = function.and_then(|function| Some((function.id(), other_form(function, types)?)));
            let is_fixed = renamed.is_none() && module.global_uses(global.id()).iter().any(|site| !site.is_metadata());
            plan.renames.extend(renamed);
            is_fixed
        } else {
            function.is_some() && !global.linkage.is_local() && is_called_by_name(&global.name())
        };
        plan.obstacles
            .extend(is_fixed.then_some(Obstacle { place: Place::Global(global.id()), cause: Cause::Outside }));
    }
    plan
}

pub(super) fn float_names(module: &Module, ty: TypeId) -> Option<FloatNames> {
    if let Type::Float(kind) = module.ty(ty) { FloatNames::of(kind.keyword()) } else { None }
}

/// The name of the function that does the same for the new type, if only the one floating-point type of its signature changes.
fn other_form(function: FunctionRef<'_>, types: &TypeMap) -> Option<String> {
    let module = function.module();
    let parts = || module.ty(function.global().value_type()).children();
    let old = module.scalar_type(parts().find(|&part| types.changes(part))?);
    let follows = |part| match module.scalar_type(part) {
        lane if lane == old => !types.is_chosen(module, part) || part == old,
        lane => !types.changes(part) && float_names(module, lane).is_none(),
    };
    if !function.is_declaration() || !parts().all(follows) {
        return None;
    }
    let (from, to) = float_names(module, old).zip(float_names(module, types.get(old)))?;
    let name = function.name().to_string();
    if module.named_metadata(OPENCL_VERSION).is_empty() {
        from.c_function_for(to, &name)
    } else {
        from.opencl_function_for(to, &name)
    }
}

/// Gives each declaration its new name, or sends its uses to the declaration that has that name already.
pub(super) fn rename(module: &mut Module, renames: &[(FunctionId, String)], obstacles: &mut Vec<Obstacle>) {
    // One may take the name that another gives up.
    let old_names: Vec<_> = renames.iter().map(|&(id, _)| module.global(id).name().to_vec()).collect();
    renames.iter().for_each(|&(id, _)| module.rename_global(id, "").expect("any number of globals have no name"));
    for (&(id, ref name), old_name) in renames.iter().zip(old_names) {
        let Some(other) = module.find_global(name).map(|other| module.global(other)) else {
            module.rename_global(id, name).expect("the name is free");
            continue;
        };
        if other.is_declaration() && other.value_type() == module.global(id).value_type() {
            module.replace_global_uses(id, other.id());
            module.erase_globals(&[id.into()]).expect("nothing uses it");
        } else {
            let name = module.unused_name(old_name);
            module.rename_global(id, name).expect("the name is free");
            obstacles.push(Obstacle { place: Place::Global(id.into()), cause: Cause::Outside });
        }
    }
}
