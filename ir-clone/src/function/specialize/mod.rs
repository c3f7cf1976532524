//! Specialisation: copies of a function in which some parameters are *bound* to constants.
//!
//! The original is checked and analysed once, for any number of copies. For each set of bindings, a function without
//! the bound parameters is declared, the body is pruned into it, and each bound `byval` parameter gets a stack slot.
//! Calls are redirected in a separate step. After the analysis, a copy costs only what pruning keeps.

mod calls;

pub use calls::{SpecializeReport, specialize_calls};
use ir_core::analysis::DataLayout;
use ir_core::spec::attachments::About;
use ir_core::{
    AttrKind, AttrSlot, FunctionId, FunctionRef, FunctionType, InstId, Intrinsic, Module, ParamId, Position, Type,
    Value,
};

use crate::abi::byval_copy::ByValCopy;
use crate::abi::entry_point;
use crate::abi::params::attributes::{self, RemovedPointers};
use crate::abi::params::{self, ParamMap, is_musttail, metadata};
use crate::check;
use crate::error::CloneError;
use crate::function::declare_copy;
use crate::function::prune::Template;
use crate::info::ClonedCode;
use crate::map::{Cloner, ValueMap};

/// How a function is specialised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecializeOptions {
    prune: bool,
}

impl Default for SpecializeOptions {
    fn default() -> Self {
        Self { prune: true }
    }
}

impl SpecializeOptions {
    /// The default options, which prune.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether the copy is folded and pruned. If not, it has a copy of every block and instruction, as the
    /// copy of a function that [gcov is to count](FunctionRef::awaits_gcov) always has.
    #[must_use]
    pub fn prune(self, prune: bool) -> Self {
        Self { prune }
    }
}

/// A copy whose bound parameters have left its signature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Specialized {
    /// The new function.
    pub function: FunctionId,
    /// From the original's parameters, blocks and instructions to their counterparts in the copy.
    pub map: ValueMap,
    /// What the copy holds.
    pub code: ClonedCode,
    /// The constant of each parameter of the original, if it has one.
    bound: Vec<Option<Value>>,
    param_map: ParamMap,
    removed_pointers: RemovedPointers,
}

/// Copies a function with constants for some parameters, folds what that makes constant, and leaves
/// out what can no longer run. The copy is otherwise as [`clone_function`](crate::clone_function) makes it.
///
/// ```
/// use ir_clone::{SpecializeOptions, specialize};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define i32 @pick(i1 %first, i32 %a, i32 %b) {
///        %r = select i1 %first, i32 %a, i32 %b
///        ret i32 %r
///      }",
/// )?;
/// let pick = module.find_function("pick").unwrap();
/// let binding = (module.function(pick).params()[0], module.const_int(TypeId::I1, 0));
///
/// let second = specialize(&mut module, pick, &[binding], "second", &SpecializeOptions::new())?;
/// let text = module.function(second.function).to_string();
/// assert!(text.contains("@second(i32 %a, i32 %b) {\n  ret i32 %b\n}"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the function cannot be copied or is interposable, the name is taken, a value is no constant of its
/// parameter's type, or a parameter [must stay](can_bind).
#[track_caller]
pub fn specialize(
    module: &mut Module,
    source: FunctionId,
    bindings: &[(ParamId, Value)],
    name: impl AsRef<[u8]>,
    options: &SpecializeOptions,
) -> Result<Specialized, CloneError> {
    let original = Original::check(module, source, Template::for_one_copy(module.shared_body(source)))?;
    specialize_checked(module, &original, bindings, name.as_ref(), false, options)
}

/// A function that can be specialised, and the results of every pass over its body.
struct Original {
    function: FunctionId,
    template: Template,
    /// Whether it has a `musttail` call that needs its signature to stay.
    has_fixed_signature: bool,
}

impl Original {
    fn check(module: &Module, id: FunctionId, template: Template) -> Result<Self, CloneError> {
        let function = module.function(id);
        if !function.is_declaration() && function.global().is_interposable() {
            return Err(CloneError::Interposable);
        }
        check::can_duplicate(function)?;
        let has_fixed_signature = !params::pops_own_arguments(function.global().calling_conv)
            && function.insts().any(|inst| is_musttail(function, inst));
        Ok(Self { function: id, template, has_fixed_signature })
    }
}

fn specialize_checked(
    module: &mut Module,
    &Original { function: source, ref template, has_fixed_signature }: &Original,
    bindings: &[(ParamId, Value)],
    name: &[u8],
    make_internal: bool,
    options: &SpecializeOptions,
) -> Result<Specialized, CloneError> {
    let original = module.function(source);
    let bound = checked_bindings(original, bindings)?;
    if has_fixed_signature && !bindings.is_empty() {
        return Err(CloneError::MustTail);
    }
    let copies: Vec<_> =
        (0..bound.len()).map(|position| bound[position].and_then(|_| byval_copy(original, position))).collect();
    let signature = original.signature();
    let mut unused = 0..;
    let positions = bound.iter().map(|value| if value.is_none() { unused.next() } else { None }).collect();
    let param_map = ParamMap { positions, count: unused.start, same_result: true };
    let removed_pointers = RemovedPointers::of(module, original.global().attrs, &signature.params, &param_map);
    let params = signature.params.iter().zip(&bound).filter(|(_, value)| value.is_none()).map(|(ty, _)| *ty).collect();
    let ty = module.intern_type(Type::Function(FunctionType { params, ..*signature }));
    let function = declare_copy(module, source, name, ty)?;
    if make_internal {
        module.global_mut(function).make_internal();
    }

    let (body, mut map) = (&*template.body, ValueMap::new(source, function));
    let mut copy = module.edit(function);
    let mut kept = copy.params().to_vec().into_iter();
    let mut slots = Vec::new();
    for ((&param, value), byval) in body.params().iter().zip(&bound).zip(copies) {
        let replacement: Value = match (*value, byval) {
            (None, _) => kept.next().expect("one parameter for each that is not bound").into(),
            (Some(pointer), Some(byval)) => {
                let slot = copy.reserve(body.param_type(param));
                slots.push((slot, byval, pointer));
                slot.into()
            }
            (Some(constant), None) => constant,
        };
        if !replacement.is_constant() {
            copy.set_value_symbol(replacement, body.value_symbol(param));
        }
        map.insert(param, replacement);
    }
    let prunes = options.prune && !module.function(source).awaits_gcov();
    let module = &mut *module.keep_attrs();
    let code = Cloner::new().with_header(module, &mut map, |cloner, module, map| {
        if prunes { cloner.prune_body(module, map, template, None) } else { cloner.copy_body(module, map, body) }
    })?;

    let mut copy = module.edit(function);
    for (slot, byval, pointer) in slots {
        copy.define(slot, Position::Start(copy.entry()), byval.slot());
        byval.fill(&mut copy.at(Position::after(slot)), slot, pointer);
    }
    if !bindings.is_empty() {
        metadata::remove(module, function, About::Address);
    }
    entry_point::annotate_copy(module, source, function, Some(&param_map));
    Ok(Specialized { function, map, code, bound, param_map, removed_pointers })
}

/// Checks that [`specialize`] can take a parameter out of the signature.
///
/// # Errors
/// [`CloneError::Unbindable`] with the reason why it must stay, or [`CloneError::BadBinding`] if it is not in the
/// signature.
pub fn can_bind(function: FunctionRef<'_>, param: ParamId) -> Result<(), CloneError> {
    let params = function.params();
    // Until a signature changes, the ids of its parameters are their positions.
    let position = std::iter::once(param.index()).chain(0..params.len()).find(|&at| params.get(at) == Some(&param));
    can_bind_at(function, position.ok_or(CloneError::BadBinding(param.into()))?)
}

fn can_bind_at(function: FunctionRef<'_>, position: usize) -> Result<(), CloneError> {
    let attrs = function.attrs(AttrSlot::Param(position));
    let refuse_if =
        |applies: bool, reason| if applies { Err(CloneError::Unbindable { position, reason }) } else { Ok(()) };
    let is_naked = function.attrs(AttrSlot::Function).has(AttrKind::Naked);
    refuse_if(is_naked, "a naked function reads it from its register")?;
    refuse_if(entry_point::has_prologue_code(function), "its prologue may read it from its register")?;
    refuse_if(params::has_fixed_signature(function), "its calling convention fixes its signature")?;
    refuse_if(function.uses_intrinsic(Intrinsic::CoroIdAsync), "an async coroutine finds its context by its position")?;
    refuse_if(params::is_in_argument_area(function, position), "it is the caller's own argument area")?;
    refuse_if(attrs.has(AttrKind::SwiftError), "`swifterror` must be a parameter or an `alloca`")?;
    let lacks_slot = attrs.has(AttrKind::ByVal) && byval_copy(function, position).is_none();
    refuse_if(lacks_slot, "no stack slot can hold its `byval` copy")
}

fn byval_copy(function: FunctionRef<'_>, position: usize) -> Option<ByValCopy> {
    let module = function.module();
    let attrs = function.attrs(AttrSlot::Param(position));
    let ty = attrs.ty(AttrKind::ByVal)?;
    ByValCopy::plan(module, &DataLayout::of(module).ok()?, function.signature().params[position], ty, attrs.align())
}

/// The constant of each parameter, by position, if the bindings are sound.
fn checked_bindings(
    function: FunctionRef<'_>,
    bindings: &[(ParamId, Value)],
) -> Result<Vec<Option<Value>>, CloneError> {
    let positions: hashbrown::HashMap<ParamId, usize> = function.params().iter().copied().zip(0..).collect();
    let mut bound = vec![None; positions.len()];
    for &(param, value) in bindings {
        let fits = |_: &&usize| value.is_constant() && function.type_of(value) == function.type_of(param);
        let &position = positions.get(&param).filter(fits).ok_or(CloneError::BadBinding(param.into()))?;
        can_bind_at(function, position)?;
        if bound[position].replace(value).is_some_and(|earlier| earlier != value) {
            return Err(CloneError::Unbindable { position, reason: "it is given two values" });
        }
    }
    Ok(bound)
}

impl Specialized {
    /// Whether an instruction calls the original with the bound constants, in a way that the copy can take over.
    pub fn serves(&self, module: &Module, caller: FunctionId, call: InstId) -> bool {
        let (original, caller) = (self.map.source(), module.function(caller));
        caller.inst(call).call_site().is_some_and(|call| {
            call.called_function(module) == Some(original)
                && call.calling_conv == module.global(original).calling_conv
                && self.bound.iter().zip(call.args).all(|(bound, arg)| bound.is_none_or(|bound| bound == *arg))
        }) && !is_musttail(caller, call)
            && !module.global(original).is_interposable()
    }

    /// Makes one call go to the copy, without the bound arguments, if the copy [`serves`](Self::serves) it.
    /// Returns whether it did.
    pub fn redirect_call(&self, module: &mut Module, caller: FunctionId, call: InstId) -> bool {
        let function = module.function(caller);
        let Some(site) = function.inst(call).call_site().filter(|_| self.serves(module, caller, call)) else {
            return false;
        };
        let stays = |&(position, _): &(usize, _)| self.bound.get(position).is_none_or(Option::is_none);
        let args = site.args.iter().copied().enumerate().filter(stays).map(|(_, arg)| arg).collect();
        let attrs = attributes::shifted(module, &self.param_map, site.attrs);
        let attrs = self.removed_pointers.weaken(module, attrs);
        let ty = module.global(self.function).value_type();
        let conv = module.global(self.function).calling_conv;
        let redirect = |inst: &mut ir_core::Inst| {
            let site = inst.call_site_mut().expect("it is a call");
            (*site.callee, *site.function_type, *site.args, *site.attrs) = (self.function.into(), ty, args, attrs);
            *site.calling_conv = conv;
        };
        module.keep_attrs().edit(caller).edit_any(call, redirect);
        ir_core::weaken::for_redirected_call(module, caller, call);
        true
    }

    /// Makes every call that the copy [`serves`](Self::serves) go to it, and returns how many there were.
    pub fn redirect_calls(&self, module: &mut Module) -> usize {
        let calls = module.direct_calls(self.map.source());
        calls.into_iter().filter(|&(caller, call)| self.redirect_call(module, caller, call)).count()
    }
}
