//! Changing types in a whole module, in place: `double` to `float`, one width of integer to another, one address space to
//! another, or a target's type to one of LLVM's.
//!
//! ```
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse(
//!     "@pair = internal global [2 x double] [double 0.5, double 1.5], align 8
//!      define double @second() {
//!        %x = load double, ptr getelementptr (i8, ptr @pair, i64 8), align 8
//!        ret double %x
//!      }",
//! )?;
//! ir_clone::retype::retype(&mut module, |_, ty| (ty == TypeId::DOUBLE).then_some(TypeId::FLOAT))?;
//! assert!(module.to_string().contains("load float, ptr getelementptr (i8, ptr @pair, i64 4), align 4"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The mapper gives every type its new one (`types`). Three checks then read the old module: `memory` for what depends on
// a layout, `values` for what depends on a width or on bits, and `outside` for what other modules have fixed. Only then
// are debug info, globals and bodies changed (`debug_*`, `globals`, `insts`), in a transaction. Each step is one pass,
// and only the functions that mention a changed type, or point to one, are copied.

mod calls;
mod debug_types;
mod debug_values;
mod error;
mod globals;
mod insts;
mod memory;
mod outside;
mod padding;
mod types;
mod values;
mod widths;

use hashbrown::HashSet;
use ir_core::{FunctionId, GlobalId, InstId, Item, Module, Operands, TypeId, Value};

pub use self::error::{Cause, Obstacle, Place, RetypeError};
use self::insts::{Copied, Rewriter};
use self::types::TypeMap;
use crate::map::{Cloner, Hooks, Memo, MetadataPolicy, Translator};

/// What a change of types has touched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RetypeReport {
    /// The definitions that mention a type which changed, or point to one.
    pub functions: Vec<FunctionId>,
    /// The variables, aliases and ifuncs whose type, address space or initialiser changed.
    pub globals: Vec<GlobalId>,
}

/// Changes types in the whole module. `map` gives the type that takes the place of one, or `None` for a type that is
/// rebuilt from what its parts become. It is asked once about each type that the module has, used or not.
///
/// The ids of globals, blocks, parameters and instructions stay valid. Only casts that become empty are erased, and
/// declarations of intrinsics and maths functions that others replace. Other modules that use this one's definitions
/// must be retyped alike.
///
/// # Errors
/// If something depends on the old size or bits. The module is then as it was.
#[doc(alias("mutateType", "ValueMapTypeRemapper"))]
pub fn retype(
    module: &mut Module,
    map: impl FnMut(&mut Module, TypeId) -> Option<TypeId>,
) -> Result<RetypeReport, RetypeError> {
    run(module, &mut MapTypes { map, known: Vec::new() }, None)
}

/// Like [`retype`], but `mend` is asked about each obstacle, once the module has its new types. It returns `true` if it
/// has mended the place, or knows it to be right as it is. What follows from a mended place is not checked again, except
/// by the verifier.
///
/// ```
/// use ir_clone::retype::{Cause, Place, retype_with};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse("declare void @plot(double)  define void @f() { call void @plot(double 0.5)  ret void }")?;
/// let narrow = |_: &mut Module, ty| (ty == TypeId::DOUBLE).then_some(TypeId::FLOAT);
/// retype_with(&mut module, narrow, |module, obstacle| match (obstacle.place, &obstacle.cause) {
///     (Place::Global(plot), Cause::Outside) => module.rename_global(plot, "plotf").is_ok(),
///     _ => false,
/// })?;
/// assert!(module.to_string().contains("call void @plotf(float 5.000000e-01)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `mend` returns `false`, or leaves the module invalid. The module is then as it was, as it is after a panic.
pub fn retype_with(
    module: &mut Module,
    map: impl FnMut(&mut Module, TypeId) -> Option<TypeId>,
    mut mend: impl FnMut(&mut Module, &Obstacle) -> bool,
) -> Result<RetypeReport, RetypeError> {
    run(module, &mut MapTypes { map, known: Vec::new() }, Some(&mut mend))
}

type Mend<'a> = &'a mut dyn FnMut(&mut Module, &Obstacle) -> bool;

/// The user's closure as the mapper's hook.
struct MapTypes<F> {
    map: F,
    /// The floating-point types that it has replaced.
    known: Vec<(TypeId, TypeId)>,
}

impl<F: FnMut(&mut Module, TypeId) -> Option<TypeId>> Hooks for MapTypes<F> {
    fn remap_type(&mut self, module: &mut Module, old: TypeId) -> Option<TypeId> {
        let new = (self.map)(module, old)?;
        self.known.extend(outside::float_names(module, old).map(|_| (old, new)));
        Some(new)
    }

    /// Rounds a float that has no exact equal.
    fn materialize(&mut self, module: &mut Module, value: Value) -> Option<Value> {
        let &(old, new) = self.known.iter().find(|&&(old, _)| old == module.type_of(value))?;
        let rounded = module.constant(value)?.convert_rounding(module.ty(old), module.ty(new))?;
        Some(module.intern_constant(new, rounded))
    }
}

/// Takes out the structs that were made since it was, unless it is told to keep them. A transaction does not.
struct NewStructs<'m> {
    module: &'m mut Module,
    old_count: Option<usize>,
}

impl Drop for NewStructs<'_> {
    fn drop(&mut self) {
        let new =
            self.old_count.and_then(|count| self.module.identified_structs().get(count..)).unwrap_or_default().to_vec();
        self.module.erase_structs(&new);
    }
}

fn run(module: &mut Module, hooks: &mut dyn Hooks, mend: Option<Mend<'_>>) -> Result<RetypeReport, RetypeError> {
    let mut guard = NewStructs { old_count: Some(module.identified_structs().len()), module };
    let mut cloner = Cloner::new().hooks(hooks).metadata(MetadataPolicy::Share);
    let outcome = guard.module.transaction(|module| change(module, &mut cloner, mend));
    if outcome.is_ok() {
        guard.old_count = None;
    }
    drop(guard);
    let (report, types, has_mended) = outcome.map_err(|obstacle| RetypeError::new(module, obstacle))?;
    globals::erase_old_structs(module, &types, has_mended);
    Ok(report)
}

/// Also gives the types, and whether the hook has run.
fn change(
    module: &mut Module,
    cloner: &mut Cloner<'_>,
    mend: Option<Mend<'_>>,
) -> Result<(RetypeReport, TypeMap, bool), Obstacle> {
    let mut memo = Memo::default();
    let types = TypeMap::new(&mut Translator::new(module, cloner, &mut memo));
    let outside = outside::plan(module, &types);
    // With no hook the first obstacle is enough, and these are the cheapest to find.
    if let (None, Some(first)) = (&mend, outside.obstacles.first()) {
        return Err(first.clone());
    }
    let memory = memory::plan(module, &types);
    let values = values::plan(module, &types, &memory);
    let mut obstacles = [outside.obstacles, values.obstacles, memory.obstacles.clone()].concat();
    if let (None, Some(first)) = (&mend, obstacles.first()) {
        return Err(first.clone());
    }

    let mut kept = module.keep_attrs();
    debug_values::follow(&mut kept, &types, &memory);
    globals::set_types(&mut kept, &types, &values.globals);
    let mut translator = Translator::new(&mut kept, cloner, &mut memo);
    globals::move_offsets(&mut translator, &memory.offsets);
    values.globals.iter().for_each(|&id| globals::set_operands(&mut translator, id, &mut obstacles));
    globals::set_node_constants(&mut translator, &types);
    let mut copies = Vec::new();
    let mut intrinsics = Vec::new();
    for (id, changed) in &values.functions {
        // The calls of an intrinsic go to another overload.
        if translator.module.function(*id).is_intrinsic() {
            intrinsics.push(id.global());
            continue;
        }
        let old = globals::copy_in_place(&mut translator, *id);
        let changed = changed.iter().copied().filter(|&inst| old.has_inst(inst)).collect::<Vec<_>>();
        obstacles.extend(changed.iter().filter_map(|&inst| unfit_constant(&mut translator, &old, *id, inst)));
        copies.push(Copied { id: *id, old, changed });
    }
    let mut rewriter = Rewriter::new(cloner, &types, &memory);
    rewriter.rewrite(&mut kept, &copies, &mut obstacles);
    outside::rename(&mut kept, &outside.renames, &mut obstacles);
    drop(kept);

    let has_mended = !obstacles.is_empty();
    offer(module, obstacles, mend)?;
    Rewriter::erase_empty_casts(&rewriter.empty_casts, &mut module.keep_attrs());
    intrinsics.retain(|&id| module.has_global(id) && module.global_uses(id).is_empty());
    module.erase_globals(&intrinsics).expect("nothing uses them");

    let is_data = |&id: &GlobalId| module.has_global(id) && module.as_function(id).is_none();
    let report = RetypeReport {
        functions: copies.iter().filter(|copy| !copy.old.is_declaration()).map(|copy| copy.id).collect(),
        globals: values.globals.iter().copied().filter(is_data).collect(),
    };
    if has_mended || report != RetypeReport::default() {
        verify(module)?;
    }
    Ok((report, types, has_mended))
}

fn unfit_constant(
    translator: &mut Translator<'_, '_>,
    old: &ir_core::Body,
    function: FunctionId,
    inst: InstId,
) -> Option<Obstacle> {
    let mut constants = old.inst(inst).operands().filter(|value| value.is_constant());
    let unfit = constants.find(|&value| translator.try_translate_constant(value).is_none())?;
    Some(Obstacle { place: Place::Inst(function, inst), cause: Cause::Constant(unfit) })
}

/// Offers each obstacle to the hook once, unless an earlier call has erased its place.
fn offer(module: &mut Module, obstacles: Vec<Obstacle>, mut mend: Option<Mend<'_>>) -> Result<(), Obstacle> {
    let mut offered = HashSet::new();
    let mut places = HashSet::new();
    for obstacle in obstacles {
        let is_there = match obstacle.place {
            Place::Inst(function, inst) => module.has_global(function) && module.function(function).has_inst(inst),
            Place::Global(global) => module.has_global(global),
            Place::Module => true,
        };
        // What the verifier would say of a place only follows from its other causes.
        let is_first = places.insert(obstacle.place);
        let is_new = (is_first || !matches!(obstacle.cause, Cause::Invalid(_))) && offered.insert(obstacle.clone());
        if is_there && is_new && !mend.as_mut().is_some_and(|mend| mend(module, &obstacle)) {
            return Err(obstacle);
        }
    }
    Ok(())
}

/// The verifier has the rules that no check here repeats, such as which types an attribute or an intrinsic takes.
fn verify(module: &Module) -> Result<(), Obstacle> {
    let Err(errors) = ir_core::verify(module) else { return Ok(()) };
    let fault = &errors.faults()[0];
    let place = match (fault.global(), fault.global().and_then(|global| module.as_function(global)), fault.item()) {
        (_, Some(function), Some(Item::Inst(inst))) => Place::Inst(function, inst),
        (Some(global), ..) => Place::Global(global),
        (None, ..) => Place::Module,
    };
    Err(Obstacle { place, cause: Cause::Invalid(fault.message().to_owned()) })
}
