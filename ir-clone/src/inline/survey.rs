//! One pass over the callee, for all that the checks need to know of it.

use ir_core::__private::BodyShortCuts;
use ir_core::__private::ModuleShortCuts;
use ir_core::inst::Effects;
use ir_core::{AttrKind, AttrSlot, FunctionRef, Inst, TypeId};

use super::Illegal;
use crate::check;
use crate::info::{called_intrinsic, has_fixed_size};

#[derive(Default)]
pub(super) struct Survey {
    /// What binds the body to its own frame or labels.
    pub obstacle: Option<Illegal>,
    pub has_convergence_entry: bool,
    pub has_controlled_convergence: bool,
    pub has_uncontrolled_convergence: bool,
    /// The type of its landing pads and `resume`s.
    pub exception_type: Option<TypeId>,
    pub has_funclets: bool,
    pub has_catch_switch: bool,
    pub has_dynamic_allocas: bool,
    pub has_unwinding_custom: bool,
    pub has_no_duplicate: bool,
    /// It has a `noduplicate` call and one use, so its body can move there.
    pub must_move: bool,
    pub uses_comdat_local: bool,
    /// Whether a call passes or returns a vector, which goes in other registers with other target features.
    pub passes_vectors: bool,
    /// The same, of intrinsics too, which need vectors of their width to be legal.
    pub has_vector_calls: bool,
}

fn has_one_use(function: FunctionRef<'_>) -> bool {
    let (global, uses) = (function.global(), function.module().global_uses(function.id()));
    global.linkage.is_local() && global.comdat.is_none() && uses.iter().filter(|site| !site.is_metadata()).count() == 1
}

impl Survey {
    pub fn of(function: FunctionRef<'_>) -> Self {
        let (module, mut survey) = (function.module(), Self::default());
        if !function.address_taken_blocks().is_empty() {
            survey.obstacle = Some(Illegal::BlockAddress);
        }
        survey.has_no_duplicate = check::has_no_duplicate(function, function.insts());
        survey.must_move = survey.has_no_duplicate && has_one_use(function);
        survey.uses_comdat_local = check::uses_comdat_local(function);
        function.insts_since(0).for_each(|id| match function.inst(id) {
            Inst::IndirectBr(_) => survey.obstacle = Some(Illegal::BlockAddress),
            Inst::Alloca(alloca) => {
                survey.has_dynamic_allocas |=
                    function.block_of(id) != function.entry() || !has_fixed_size(module, alloca);
            }
            Inst::LandingPad(pad) => survey.exception_type = Some(pad.ty),
            Inst::Resume(resume) => survey.exception_type = Some(function.type_of(resume.exception)),
            Inst::CatchSwitch(_) => (survey.has_funclets, survey.has_catch_switch) = (true, true),
            Inst::CleanupPad(_) => survey.has_funclets = true,
            inst @ Inst::Custom(_) => survey.has_unwinding_custom |= inst.effects(module).contains(Effects::UNWINDS),
            inst => survey.note_call(function, inst),
        });
        survey
    }

    #[inline]
    fn note_call(&mut self, function: FunctionRef<'_>, inst: &Inst) {
        let (module, Some(call)) = (function.module(), inst.call_site()) else { return };
        let has = |kind| module.may_have_attr(kind) && call.has_attr(module, kind);
        match called_intrinsic(module, inst) {
            Some(name) if name.starts_with(b"va_start") => self.obstacle = Some(Illegal::VaStart),
            Some(b"localescape") => self.obstacle = Some(Illegal::FrameEscapes),
            Some(b"icall.branch.funnel") => self.obstacle = Some(Illegal::Naked),
            Some(name) if name.starts_with(b"experimental.convergence.") => {
                self.has_convergence_entry |= name.ends_with(b".entry");
                self.has_controlled_convergence = true;
                return;
            }
            intrinsic => {
                let is_vector = |ty| module.ty(ty).vector_len().is_some();
                let returns_vector =
                    module.ty(call.function_type).as_function().is_some_and(|signature| is_vector(signature.ret));
                if returns_vector || call.args.iter().any(|&arg| is_vector(function.type_of(arg))) {
                    self.has_vector_calls = true;
                    self.passes_vectors |= intrinsic.is_none();
                }
            }
        }
        if has(AttrKind::ReturnsTwice) && !function.attrs(AttrSlot::Function).has(AttrKind::ReturnsTwice) {
            self.obstacle = Some(Illegal::ReturnsTwice);
        }
        self.has_uncontrolled_convergence |=
            has(AttrKind::Convergent) && call.bundle(module, "convergencectrl").is_none();
    }
}
