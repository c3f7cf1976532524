//! Copying a function under a new name.

mod into;
pub mod multiversion;
pub(crate) mod prune;
pub(crate) mod specialize;

use ir_core::analysis::compare_functions;
use ir_core::spec::intrinsics::is_reserved;
use ir_core::{
    Constant, FunctionId, FunctionMut, FunctionRef, GlobalKind, GlobalOperand, GlobalUse, InstId, Linkage, Location,
    Mapper, MdId, Module, Operands, TypeId,
};

use crate::abi::counters;
use crate::abi::entry_point::{self, Derivation};
use crate::check;
use crate::error::CloneError;
use crate::map::{Cloner, OnlyMetadata, Translator, ValueMap};

/// A new function, and the map from the original to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClonedFunction {
    /// The new function.
    pub function: FunctionId,
    /// From the original's parameters, blocks and instructions to its own.
    pub map: ValueMap,
}

/// Copies a function under a new name, to the end of its module.
///
/// The copy has its own blocks, block addresses, subprogram and other distinct metadata. Globals are shared, so
/// a recursive call still calls the original. The copy of an `external` or `private` function has that
/// linkage; any other is `internal`, since no other module defines it. It leaves the original's comdat. An `external`
/// copy of a kernel is a kernel; no other copy is an entry point, and none takes an export name.
///
/// # Errors
/// If the name is taken or starts with `llvm.`, the function is a declaration, or a second copy of its body would not
/// work: see [`CloneError`].
///
/// ```
/// use ir_core::Module;
///
/// let mut module = Module::parse("define i32 @f(i32 %x) {\n  ret i32 %x\n}")?;
/// let f = module.find_function("f").unwrap();
/// let g = ir_clone::clone_function(&mut module, f, "g")?;
///
/// let x = g.map.param(module.function(f).params()[0]).unwrap();
/// module.edit(g.function).set_name(x, "y");
/// assert!(module.to_string().contains("define i32 @g(i32 %y)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "CloneFunction")]
#[track_caller]
pub fn clone_function(
    module: &mut Module,
    source: FunctionId,
    name: impl AsRef<[u8]>,
) -> Result<ClonedFunction, CloneError> {
    check::can_duplicate(module.function(source))?;
    let function = declare_copy(module, source, name.as_ref(), module.global(source).value_type())?;
    let (mut map, mut cloner) = (ValueMap::new(source, function), Cloner::new());
    cloner.copy_whole_body(module, &mut map);
    cloner.copy_operands(module, &mut map);
    cloner.copy_metadata_but_identity(module, &mut map);
    entry_point::restrict(module, function, Derivation::of_copy(module.function(function)));
    entry_point::annotate_copy(module, source, function, None);
    Ok(ClonedFunction { function, map })
}

/// Adds an empty function with the properties that a copy of `source` has in the same module.
pub(crate) fn declare_copy(
    module: &mut Module,
    source: FunctionId,
    name: &[u8],
    ty: TypeId,
) -> Result<FunctionId, CloneError> {
    if is_reserved(name) {
        return Err(CloneError::ReservedName);
    }
    let original = module.global(source);
    let mut props = original.props().clone();
    let addr_space = original.addr_space();
    props.comdat = None;
    if !matches!(props.linkage, Linkage::External | Linkage::Private) {
        props.make_internal();
    }
    let copy = module.add_global(name, GlobalKind::Function, ty, addr_space)?;
    *module.global_mut(copy) = props;
    let copy = module.as_function(copy).expect("it was added as a function");
    if counters::needs_comdat(module.function(source)) {
        counters::give_comdat(module, copy);
    }
    Ok(copy)
}

/// The roots, then the functions that they reach by direct calls, breadth first. It enters only what `follow` accepts.
pub(crate) fn reached_by_calls(
    module: &Module,
    roots: impl IntoIterator<Item = FunctionId>,
    follow: impl Fn(FunctionRef<'_>) -> bool,
) -> Vec<FunctionId> {
    let mut seen = hashbrown::HashSet::new();
    let mut functions: Vec<_> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut next = 0;
    while let Some(caller) = functions.get(next).map(|&id| module.function(id)) {
        next += 1;
        let callees = caller.calls().filter_map(|(_, call)| call.called_function(module));
        functions.extend(callees.filter(|&callee| seen.insert(callee) && follow(module.function(callee))));
    }
    functions
}

/// The location of an instruction, or line 0 of its function if it has none and the function has debug info.
pub(crate) fn location_or_line_zero(function: &mut FunctionMut<'_>, inst: InstId) -> Option<MdId> {
    function.location(inst).or_else(|| {
        let scope = function.subprogram()?;
        Some(function.module_mut().intern_location(Location::new(0, 0, scope)))
    })
}

impl Cloner<'_> {
    /// Gives the destination a copy of the source's parameters and body, with the same ids.
    pub(crate) fn copy_whole_body(&mut self, module: &mut Module, map: &mut ValueMap) {
        let source = self.source(module).function(map.source());
        let function = map.destination();
        let subprogram = source.subprogram();
        let addresses = check::own_block_addresses(source);
        let body = source.module().shared_body(source.id());
        for (address, block) in addresses {
            let new = module.intern_constant(module.type_of(function), Constant::BlockAddress { function, block });
            map.insert(address, new);
        }
        let mut translator = Translator::new(module, self, &mut map.memo);
        translator.renew_subprogram(subprogram);
        let ids = if translator.changes_only_metadata() {
            body.copy_into(function, &mut OnlyMetadata(&mut translator))
        } else {
            let was_refused = translator.is_refused();
            let ids = body.copy_into(function, &mut translator);
            if translator.is_refused() {
                // Only the constants of instructions count, and not those of debug records.
                translator.refuse_only_if(was_refused);
                let operands = body.insts().flat_map(|inst| body.inst(inst).operands());
                operands.filter(|value| value.is_constant()).for_each(|value| _ = translator.value(value));
            }
            ids
        };
        map.set_copied_ids(ids);
    }

    /// Copies the source's personality, prefix and prologue.
    pub(crate) fn copy_operands(&mut self, module: &mut Module, map: &mut ValueMap) {
        let destination = map.destination();
        for (which, value) in self.source(module).global(map.source()).operands() {
            let value = Translator::new(module, self, &mut map.memo).value(value);
            module.set_global_operand(destination, which, Some(value));
            // Prefix or prologue data names its function to compute an offset from itself, so it must name the copy.
            if self.foreign.is_none() && which != GlobalOperand::Personality && value.names_global() {
                let is_in_copy = |_: &Module, site: &GlobalUse| match *site {
                    GlobalUse::Global { user, operand, .. } => (user, operand) == (destination.into(), which),
                    _ => false,
                };
                module.replace_global_uses_where(&[(map.source().into(), destination.into())], is_in_copy);
            }
        }
    }
}

/// Makes the direct calls of `original` call `copy`, which has its signature, and returns how many there were.
/// Other uses, such as its address in a table, stay. If `copy` has other code, the calls and the callers lose the
/// attributes that it does not have, such as `memory(none)`.
///
/// # Errors
/// If the two differ in type, calling convention or address space, or the linker may replace `original`.
///
/// # Examples
/// ```
/// let mut module = ir_core::Module::parse("define void @f() { ret void }  define void @main() { call void @f()  ret void }")?;
/// let f = module.find_function("f").unwrap();
/// let g = ir_clone::clone_function(&mut module, f, "g")?.function;
/// assert_eq!(ir_clone::redirect_calls(&mut module, f, g)?, 1);
/// assert!(module.to_string().contains("call void @g()"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[track_caller]
pub fn redirect_calls(module: &mut Module, original: FunctionId, copy: FunctionId) -> Result<usize, CloneError> {
    let (old, new) = (module.global(original), module.global(copy));
    // The local copy of a kernel is an ordinary function.
    let conv_fits = [old.calling_conv, entry_point::callable(old.calling_conv)].contains(&new.calling_conv);
    if (old.value_type(), old.addr_space()) != (new.value_type(), new.addr_space()) || !conv_fits {
        return Err(CloneError::SignaturesDiffer);
    }
    if module.global(original).is_interposable() {
        return Err(CloneError::Interposable);
    }
    if module.keeps_attrs() || compare_functions(module.function(original), module.function(copy)).is_ok() {
        return Ok(replace_callee(&mut module.keep_attrs(), original, copy));
    }
    Ok(replace_callee(module, original, copy))
}

fn replace_callee(module: &mut Module, original: FunctionId, copy: FunctionId) -> usize {
    let conv = module.global(copy).calling_conv;
    let changes_conv = module.global(original).calling_conv != conv;
    let mut calls = Vec::new();
    module.replace_global_uses_where(&[(original.into(), copy.into())], |_, site| {
        let GlobalUse::Call { function, inst } = *site else { return false };
        calls.push((function, inst));
        true
    });
    for &(caller, call) in calls.iter().filter(|_| changes_conv) {
        module.edit(caller).edit_any(call, |inst| inst.call_site_mut().map(|call| *call.calling_conv = conv));
    }
    calls.len()
}
