//! Inlining at custom calls and through custom returns. Each is first *made plain*: replaced by LLVM's instruction and
//! the *glue* code that keeps its other effects. So no later phase needs to know of custom instructions.

use ir_core::inst::Effects;
use ir_core::{FunctionId, Inst, Module};

use super::callee::Callee;
use super::site::InlineSite;
use super::{Illegal, InlineError, InlineOptions, Inlined, inline_checked};
use crate::map::KeepIds;

/// How an exception of a user's instruction could be sent to the handler of an inlined `invoke`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CustomUnwind {
    /// No exception leaves its function.
    #[default]
    Never,
    /// It can be made a plain call, and then an `invoke`.
    AsPlainCall,
    Uncatchable,
}

impl CustomUnwind {
    pub fn of(module: &Module, inst: &Inst) -> Self {
        if inst.unwind_index().is_some() || !inst.effects(module).contains(Effects::UNWINDS) {
            Self::Never
        } else if inst.has_plain_form(module) && !inst.own_effects(module).contains(Effects::UNWINDS) {
            Self::AsPlainCall
        } else {
            Self::Uncatchable
        }
    }
}

/// `None` if the site can take the callee as it is. Otherwise, whether its custom calls must be made plain too.
fn glued_form(callee: &Callee, site: &InlineSite) -> Option<bool> {
    let catches = callee.info.custom_unwind == CustomUnwind::AsPlainCall && site.handler().is_some();
    (catches || callee.info.has_custom_return).then_some(catches)
}

/// Inlines a call that has passed the checks. Glue only runs here, so its code may still fail them.
#[inline]
pub(super) fn inline_site(
    module: &mut Module,
    site: &InlineSite,
    callee: &Callee,
    options: &InlineOptions,
) -> Result<Inlined, InlineError> {
    let module = &mut *module.keep_attrs();
    if !site.is_custom && glued_form(callee, site).is_none() {
        return Ok(inline_checked(module, site, callee, options));
    }
    let (site, callee) = module.transaction(|module| apply_glue(module, site, callee, options))?;
    Ok(inline_checked(module, &site, callee, options))
}

#[cold]
fn apply_glue<'c>(
    module: &mut Module,
    &InlineSite { caller, call, .. }: &InlineSite,
    callee: &'c Callee,
    options: &InlineOptions,
) -> Result<(InlineSite, &'c Callee), InlineError> {
    let call = module.edit(caller).make_plain(call).unwrap_or(call);
    let site = InlineSite::check(module, caller, call, &callee.info, options)?;
    let Some(catches) = glued_form(callee, &site) else { return Ok((site, callee)) };
    let check = |module: &Module, glued: &Callee| {
        let site = InlineSite::check(module, caller, call, &glued.info, options)?;
        // Glue that writes more of what needs glue might never end.
        if glued_form(glued, &site).is_none() { Ok(site) } else { Err(InlineError::from(Illegal::MissingGlue)) }
    };
    let known = &callee.glued[usize::from(catches)];
    if let Some(glued) = known.get() {
        return Ok((check(module, glued)?, glued));
    }
    // Cache the glued callee only if it passes, since a failure undoes the declarations that its glue added.
    let glued = glued(module, site.callee, callee, catches);
    Ok((check(module, &glued)?, known.get_or_init(|| Box::new(glued))))
}

/// The callee with plain returns and, if their exceptions are to be caught, plain calls. Glue is written in the
/// function that it belongs to, which then gets its own body back.
fn glued(module: &mut Module, id: FunctionId, callee: &Callee, catches: bool) -> Callee {
    let current = module.shared_body(id);
    let body = &callee.template.body;
    body.copy_into(id, &mut KeepIds(module));
    let (mut function, mut plain_forms) = (module.edit(id), Vec::new());
    for old in body.insts() {
        let inst = body.inst(old);
        if inst.is_return() || catches && CustomUnwind::of(function.module(), inst) == CustomUnwind::AsPlainCall {
            plain_forms.extend(function.make_plain(old).map(|plain| (old, plain)));
        }
    }
    let mut glued = Callee::for_many_calls(module, id);
    current.copy_into(id, &mut KeepIds(module));
    glued.info.must_move &= callee.info.must_move;
    Callee { original: Some(body.clone()), plain_forms, ..glued }
}
