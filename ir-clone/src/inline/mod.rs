//! Inlining one call by one level, or many within a budget.
//!
//! [`inline_call`] inlines one call *site* in four phases:
//!
//! 1. **Analyse** the callee in one pass. [`inline_calls`] and [`flatten()`] do this once for all its sites.
//! 2. **Check** the site, for what is [`Illegal`] and then against each [`Policy`]. Nothing has changed so far.
//! 3. **Copy** the callee's live code, folded with the arguments, into blocks of the caller that nothing reaches yet.
//!    Then adapt the copy to the site: locations, alias scopes, profiles, inner calls, allocas and unwind edges.
//! 4. **Splice** the copy in where the call was.
//!
//! After the analysis, the amortised cost of a site is that of its pruned copy, however large the caller is.

mod alias;
mod attributes;
mod callee;
mod callee_info;
mod calls;
mod context;
mod driver;
mod error;
mod flatten;
mod frame;
mod funclets;
mod glue;
mod memprof;
mod options;
mod policy;
mod profile;
mod site;
mod splice;
mod strict_fp;
mod subtarget;
mod unwind;

use ir_core::{FunctionId, FunctionMut, Inst, InstId, Intrinsic, MdId, MdKind, Module, Value};

use callee::Callee;
use callee_info::CalleeInfo;
pub use context::{CallContext, ContextProfile};
pub use driver::{InlineReport, SkippedCall, inline_calls};
pub use error::{Illegal, InlineError, Policy};
pub use flatten::flatten;
pub use options::InlineOptions;
pub use profile::update_profile_callee;
use site::{InlineSite, direct_callee};

use crate::function::location_or_line_zero;
use crate::function::prune::{Template, copy_live_code};
use crate::info::ClonedCode;
use crate::map::{Cloner, Copier, ValueMap};

/// What inlining put in the caller. The call is gone, and the caller's other ids are as valid as they were.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "InlineFunctionInfo")]
pub struct Inlined {
    /// The new calls and invokes, except those of intrinsics: what an inlining pass looks at next.
    pub call_sites: Vec<InstId>,
    /// The allocas that went to the caller's entry block, those for `byval` arguments included.
    pub static_allocas: Vec<InstId>,
    /// The new calls of `llvm.assume`.
    pub assumptions: Vec<InstId>,
    /// The value that replaced the call's result, unless that was `void`.
    pub result: Option<Value>,
    /// From the callee's parameters, blocks and instructions to their counterparts in the caller.
    pub map: ValueMap,
    /// Whether the callee was erased. That happens only to a local function with a `noduplicate` call, whose
    /// only use this was.
    pub callee_erased: bool,
}

/// Says whether [`inline_call`] would inline a call, and if not, why.
///
/// # Errors
/// If inlining would be [`Illegal`], or is against a [`Policy`] that the options do not ignore.
///
/// # Panics
/// If `caller` or `call` was erased.
#[doc(alias = "isInlineViable", alias = "areInlineCompatible")]
#[track_caller]
pub fn can_inline(
    module: &Module,
    caller: FunctionId,
    call: InstId,
    options: &InlineOptions,
) -> Result<(), InlineError> {
    let info = CalleeInfo::of(module.function(direct_callee(module, caller, call)?));
    InlineSite::check(module, caller, call, &info, options).map(drop)
}

/// Replaces a call with the body of its callee, folded with the arguments.
///
/// It makes every check of [`can_inline`] itself. Its amortised cost is linear in the size of the callee.
///
/// A local callee with a `noduplicate` call is [erased](Inlined::callee_erased) along with its only use, so a work
/// list of calls in several functions must skip the callers that [`Module::has_global`] no longer finds.
///
/// # Errors
/// Where [`can_inline`] fails, or if the code that the `glue` of a user's instruction writes fails those checks.
/// [`can_inline`] runs no glue, and so cannot foresee that. The module is then as it was.
///
/// # Panics
/// If `caller` or `call` was erased.
///
/// ```
/// use ir_clone::inline::{InlineOptions, inline_call};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define i32 @twice(i32 %x) {
///        %r = shl i32 %x, 1
///        ret i32 %r
///      }
///      define i32 @main() {
///        %r = call i32 @twice(i32 21)
///        ret i32 %r
///      }",
/// )?;
/// let main = module.find_function("main").unwrap();
/// let (call, _) = module.function(main).insts_of::<Call>().next().unwrap();
///
/// inline_call(&mut module, main, call, &InlineOptions::new())?;
/// assert!(module.function(main).to_string().contains("{\n  ret i32 42\n}"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "InlineFunction")]
#[track_caller]
pub fn inline_call(
    module: &mut Module,
    caller: FunctionId,
    call: InstId,
    options: &InlineOptions,
) -> Result<Inlined, InlineError> {
    let callee = Callee::for_one_call(module, direct_callee(module, caller, call)?);
    let site = InlineSite::check(module, caller, call, &callee.info, options)?;
    glue::inline_site(module, &site, &callee, options)
}

fn inline_checked(module: &mut Module, site: &InlineSite, callee: &Callee, options: &InlineOptions) -> Inlined {
    let &InlineSite { caller, call, .. } = site;
    let body = &*callee.template.body;
    attributes::adopt_runtime(module, caller, site.callee);
    if options.merge_attributes {
        attributes::merge(module, caller, site.callee, callee.info.has_vector_calls);
    }

    let mut map = ValueMap::new(site.callee, caller);
    map.reserve(body);
    body.params().iter().zip(&site.args).for_each(|(&param, &arg)| map.insert(param, arg));
    let location = location_or_line_zero(&mut module.edit(caller), call);
    let slots = frame::copy_byval_arguments(&mut module.edit(caller), site, body, &mut map, options);
    alias::renew_named_domains(module, &callee.named_domains, &mut map);
    let code = copy_callee(module, site, &callee.template, &mut map, location);
    for &(old, plain) in &callee.plain_forms {
        map.inst(plain).into_iter().for_each(|copy| map.insert(old, copy));
    }
    if options.update_profile {
        profile::move_counts(module, site, callee.original.as_deref().unwrap_or(body), &map, options.site_count);
    }

    let mut inlining = Inlining { function: module.edit(caller), site, options, code, location };
    inlining.add_missing_locations();
    inlining.propagate_access_metadata();
    inlining.scope_noalias_parameters(body, &map);
    inlining.extend_memprof_contexts();
    inlining.constrain_floats();
    inlining.update_calls(&mut map);
    let (static_allocas, saved_stack) = inlining.merge_frame(slots, &map);
    inlining.route_exceptions(saved_stack);

    let (mut call_sites, mut assumptions) = (Vec::new(), Vec::new());
    for &call in &inlining.code.calls {
        let module = inlining.function.module();
        let inst = inlining.function.inst(call);
        call_sites.extend((!inst.is_intrinsic_call(module)).then_some(call));
        assumptions.extend((inst.intrinsic(module) == Some(Intrinsic::Assume)).then_some(call));
    }
    let result = inlining.splice(&mut map);
    if site.consumes_callee {
        module.erase_globals(&[site.callee.into()]).expect("this was its only use");
    }
    Inlined { call_sites, static_allocas, assumptions, result, map, callee_erased: site.consumes_callee }
}

/// The copy of the callee inside the caller, before it is spliced in.
struct Inlining<'m> {
    function: FunctionMut<'m>,
    site: &'m InlineSite,
    options: &'m InlineOptions,
    /// Kept current by each step. `returns` has only those that return to the call.
    code: ClonedCode,
    /// The location of the call.
    location: Option<MdId>,
}

fn copy_callee(
    module: &mut Module,
    site: &InlineSite,
    template: &Template,
    map: &mut ValueMap,
    location: Option<MdId>,
) -> ClonedCode {
    // Distinct, so that two calls on one line stay two instances.
    let instance = location.map(|location| {
        let fields: smallvec::SmallVec<[_; 8]> = module.node(location).fields().collect();
        module.distinct_node(MdKind::Location, &fields)
    });
    let after = module.function(site.caller).block_of(site.call);
    let mut cloner = Cloner::new();
    let mut copier = Copier::new(module, &mut cloner, map, Some(&template.body));
    copier.translator.inline_at(instance);
    copy_live_code(copier, template, None, Some(after), &[]).clean_up(module, map)
}

impl Inlining<'_> {
    fn module(&self) -> &Module {
        self.function.module()
    }

    /// The copied instructions.
    fn insts(&self) -> Vec<InstId> {
        self.code.blocks.iter().flat_map(|&block| self.function.block_insts(block)).collect()
    }

    /// The code of a callee with no debug info takes the location of the call.
    fn add_missing_locations(&mut self) {
        if self.location.is_none() {
            return;
        }
        if self.module().function(self.site.callee).subprogram().is_some() {
            return self.function.locate_calls(self.code.calls.iter().copied());
        }
        for inst in self.insts() {
            // An alloca may move to the entry block, where that line would mislead.
            if self.function.location(inst).is_none() && !matches!(self.function.inst(inst), Inst::Alloca(_)) {
                self.function.set_location(inst, self.location);
            }
        }
    }
}
