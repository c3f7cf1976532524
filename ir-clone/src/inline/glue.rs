//! Inlining at users' calls and through their returns. Each becomes LLVM's own first, with its glue around, so that no
//! later step needs to know of them.

use ir_core::inst::Effects;
use ir_core::{Body, FunctionId, Inst, Module};

use super::callee::Callee;
use super::site::Site;
use super::{Illegal, InlineError, InlineOptions, Inlined, inline_checked};

/// How an exception of a user's instruction could be sent to the handler of an inlined `invoke`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Escapes {
    /// None leaves its function.
    #[default]
    Never,
    /// By making it LLVM's call, and that an `invoke`.
    AsPlainCall,
    Uncatchably,
}

impl Escapes {
    pub fn of(module: &Module, inst: &Inst) -> Self {
        if inst.unwind_index().is_some() || !inst.effects(module).contains(Effects::UNWINDS) {
            Self::Never
        } else if inst.has_plain_form(module) && !inst.own_effects(module).contains(Effects::UNWINDS) {
            Self::AsPlainCall
        } else {
            Self::Uncatchably
        }
    }
}

/// The callee's [`glued`] form that a call needs, by whether the calls in it are made plain too.
fn glued_form(callee: &Callee, site: &Site) -> Option<bool> {
    let catches = callee.info.escapes == Escapes::AsPlainCall && site.handler().is_some();
    (catches || callee.info.has_custom_return).then_some(catches)
}

/// Inlines a call that has passed the checks. What glue writes is only seen now, so that may yet fail them.
#[inline]
pub(super) fn inline_site(
    module: &mut Module,
    site: &Site,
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
    &Site { caller, call, .. }: &Site,
    callee: &'c Callee,
    options: &InlineOptions,
) -> Result<(Site, &'c Callee), InlineError> {
    let call = module.edit(caller).make_plain(call).unwrap_or(call);
    let site = Site::check(module, caller, call, &callee.info, options)?;
    let Some(catches) = glued_form(callee, &site) else { return Ok((site, callee)) };
    let check = |module: &Module, glued: &Callee| {
        let site = Site::check(module, caller, call, &glued.info, options)?;
        // Glue that writes more of what needs glue might never end.
        if glued_form(glued, &site).is_none() { Ok(site) } else { Err(InlineError::from(Illegal::MissingGlue)) }
    };
    let known = &callee.glued[usize::from(catches)];
    if let Some(glued) = known.get() {
        return Ok((check(module, glued)?, glued));
    }
    // It is kept only if it passes, since a failure takes back the globals that it declared.
    let glued = glued(module, site.callee, callee, catches);
    Ok((check(module, &glued)?, known.get_or_init(|| Box::new(glued))))
}

/// The callee with plain returns and, if their exceptions are to be caught, plain calls. Glue is written in the
/// function that it belongs to, which then gets its own body back.
fn glued(module: &mut Module, id: FunctionId, callee: &Callee, catches: bool) -> Callee {
    let (current, body) = (module.shared_body(id), &callee.template.body);
    module.set_body(id, Body::clone(body));
    let (mut function, mut plain_forms) = (module.edit(id), Vec::new());
    for old in body.insts() {
        let inst = body.inst(old);
        if inst.is_return() || catches && Escapes::of(function.module(), inst) == Escapes::AsPlainCall {
            plain_forms.extend(function.make_plain(old).map(|plain| (old, plain)));
        }
    }
    let mut glued = Callee::for_many_calls(module, id);
    module.set_body(id, Body::clone(&current));
    glued.info.must_move &= callee.info.must_move;
    Callee { original: Some(body.clone()), plain_forms, ..glued }
}
